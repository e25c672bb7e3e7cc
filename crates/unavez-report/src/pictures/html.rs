//! The report as one page that needs no other file and runs no script.

use std::collections::BTreeMap;

use unavez_engine::{Report, Source, Spec, Verdict};

use super::margin::{MarginKind, margin_notes};
use super::svg::svg_story;
use super::{timed, tried};
use crate::escape::markup;
use crate::story::{Line, Story, stories, summary};
use crate::style::{Lang, Style};

const STYLE_SHEET: &str = include_str!("report.css");
/// In a longer file, only the lines near a step are shown.
const WHOLE_FILE: usize = 36;
const NEAR: usize = 6;

/// The whole report, with a sequence diagram and the source for each way to fail.
pub fn html(spec: &Spec, report: &Report, style: &Style) -> String {
    let lang = style.lang;
    let stories = stories(spec, report, lang);
    let summary = summary(spec, report, stories.len(), style);
    let (model, headline) = (markup(&summary.model), markup(&summary.headline));
    let verdict = match summary.verdict {
        Verdict::Holds => "holds",
        Verdict::Violated => "violated",
        Verdict::Inconclusive => "inconclusive",
    };
    let link = |(index, story): (usize, &Story)| {
        format!("<li><a href=\"#finding-{}\">{}</a></li>", index + 1, markup(&story.headline()))
    };
    let contents: String = stories.iter().enumerate().filter(|_| stories.len() > 1).map(link).collect();
    let mut sections: String =
        stories.iter().enumerate().map(|(index, story)| section(spec, index + 1, story, lang)).collect();
    if stories.is_empty() {
        let (unreached, remark) =
            (report.unreached.iter().filter(|site| site.file == 0), lang.never_reached());
        let marks = unreached.map(|site| (site.line as usize, (MarginKind::Used, &*remark))).collect();
        sections = spec.sources.first().map(|source| listing(source, &marks, usize::MAX)).unwrap_or_default();
    }
    format!(
        "<!doctype html>\n<html lang=\"{}\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{model}: {headline}</title>\n<style>\n{STYLE_SHEET}</style>\n</head>\n<body>\n\
         <header>\n<p class=\"brand\">{}</p>\n<h1>{model} <span class=\"verdict {verdict}\">{headline}</span></h1>\n\
         {}{}<ul class=\"scope\">{}</ul>\n</header>\n<main>\n{sections}</main>\n</body>\n</html>\n",
        lang.code(),
        lang.page_title(),
        each("p", &summary.meaning),
        if contents.is_empty() { contents } else { format!("<ol class=\"contents\">{contents}</ol>\n") },
        each("li", &summary.scope),
    )
}

/// An element for each text.
fn each<T: AsRef<str>>(tag: &str, texts: impl IntoIterator<Item = T>) -> String {
    texts.into_iter().map(|text| format!("<{tag}>{}</{tag}>", markup(text.as_ref()))).collect()
}

fn section(spec: &Spec, number: usize, story: &Story, lang: Lang) -> String {
    let names = [Some(story.property.to_string()), story.cause.map(|cause| cause.to_string())];
    let faults = [Some(story.needs(lang)), story.alternatives(lang)];
    let note = |class, heading: String, text: &str| {
        format!("<div class=\"{class}\"><h3>{heading}</h3><p>{}</p></div>", markup(text))
    };
    let remedy = story.remedy.as_ref().map(|remedy| note("remedy", lang.remedy_heading(), remedy));
    let what_if =
        story.what_if.as_ref().map(|advice| note("what-if", lang.what_if_heading(), &tried(advice)));
    format!(
        "<section id=\"finding-{number}\">\n<h2>{number}. {}</h2>\n<p class=\"tags\">{}{}</p>\n\
         <div class=\"notes\">{}{}{}</div>\n<div class=\"run\">\n<figure tabindex=\"0\">{}</figure>\n<div class=\"beside\">{}{}</div>\n</div>\n\
         <details><summary>{}</summary><ol>{}</ol></details>\n</section>\n",
        markup(&story.headline()),
        each("code", names.iter().flatten()),
        each("span", faults.iter().flatten()),
        note("why", lang.why_heading(), &story.why),
        remedy.unwrap_or_default(),
        what_if.unwrap_or_default(),
        svg_story(story, lang),
        accounts(story, lang),
        sources(spec, story, lang),
        lang.steps_heading(),
        each("li", story.lines.iter().map(spoken)),
    )
}

/// A step for those who cannot see the diagram.
fn spoken(line: &Line) -> String {
    let marks = line.marks.iter().map(|mark| mark.label());
    [timed(line, &format!("{}: {}", line.actor, line.sentence()))]
        .into_iter()
        .chain(marks)
        .collect::<Vec<_>>()
        .join(" ")
}

fn accounts(story: &Story, lang: Lang) -> String {
    let rows = story.accounts.iter().map(|account| {
        let class = if account.harmed { " class=\"harmed\"" } else { "" };
        let sender = lang.the_sender(&account.sender);
        format!(
            "<tr{class}><th scope=\"row\">{}</th>{}</tr>",
            markup(&account.request),
            each("td", [&sender, &account.reality])
        )
    });
    let mut html = String::new();
    if !story.accounts.is_empty() {
        let head = each("th", [lang.in_the_end(), lang.sender_knows(), lang.really_happened()]);
        html += &format!(
            "<table class=\"accounts\"><thead><tr>{head}</tr></thead><tbody>{}</tbody></table>\n",
            rows.collect::<String>()
        );
    }
    if !story.remains.is_empty() {
        html += &format!("<ul class=\"remains\">{}</ul>\n", each("li", &story.remains));
    }
    html
}

/// The model's file and every other that the story has a note on.
fn sources(spec: &Spec, story: &Story, lang: Lang) -> String {
    let notes = margin_notes(spec, story, lang);
    let listings = spec.sources.iter().enumerate().filter_map(|(file, source)| {
        let name = (file > 0).then_some(&source.name);
        let here = notes.iter().filter(|note| note.place.file.as_ref() == name);
        let marks: Marks = here.map(|note| (note.place.line as usize, (note.kind, &*note.text))).collect();
        (file == 0 || !marks.is_empty()).then(|| listing(source, &marks, WHOLE_FILE))
    });
    listings.collect()
}

/// Remarks, by the number of their line.
type Marks<'a> = BTreeMap<usize, (MarginKind, &'a str)>;

/// A file with a remark beside some lines. Past `most` lines, only those near a remark are shown.
fn listing(source: &Source, marks: &Marks, most: usize) -> String {
    if source.text.is_empty() {
        return String::new();
    }
    let whole = source.text.lines().count() <= most;
    let mut rows = String::new();
    let mut previous = 0;
    for (number, text) in (1_usize..).zip(source.text.lines()) {
        if !whole && marks.range(number.saturating_sub(NEAR)..=number + NEAR).next().is_none() {
            continue;
        }
        if std::mem::replace(&mut previous, number) + 1 < number {
            rows += "<tr><td>⋮</td><td></td><td></td></tr>";
        }
        let (class, mark) = match marks.get(&number) {
            None => ("", ""),
            Some((MarginKind::Used, mark)) => (" class=\"used\"", *mark),
            Some((MarginKind::WhatIf, mark)) => (" class=\"used what-if\"", *mark),
            Some((MarginKind::Broken, mark)) => (" class=\"broken\"", *mark),
        };
        let text = text.replace('\t', "    ");
        // A line that wraps goes on under its own indentation.
        let indent = text.len() - text.trim_start_matches(' ').len();
        rows += &format!(
            "<tr{class}><td>{number}</td><td style=\"--indent:{indent}\">{}</td><td>{}</td></tr>\n",
            markup(&text),
            markup(mark)
        );
    }
    format!(
        "<table class=\"source\"><caption>{}</caption><tbody>\n{rows}</tbody></table>\n",
        markup(&source.name)
    )
}
