//! Markdown with Mermaid diagrams, to paste into a pull request.

use std::ops::Range;

use unavez_engine::{Report, Spec};

use super::diagram::{Arrow, Diagram, Tip};
use super::glossary::glossary;
use super::tried;
use crate::escape::printable;
use crate::story::{Story, stories, summary};
use crate::style::{Lang, Style};

/// Mermaid refuses a longer diagram. It counts UTF-16 units, of which a text never has more than bytes.
const MOST_CHARACTERS: usize = 50_000;
/// The most characters of a label and the most notes on a step, with which any one step fits a diagram.
const MOST_LABEL: usize = 300;
const MOST_NOTES: usize = 20;

/// The report as Markdown, with a fenced Mermaid sequence diagram for each way to fail.
pub fn mermaid(spec: &Spec, report: &Report, style: &Style) -> String {
    let lang = style.lang;
    let stories = stories(spec, report, lang);
    let summary = summary(spec, report, stories.len(), style);
    let mut blocks = vec![format!("### {}: {}", markdown(&summary.model), markdown(&summary.headline))];
    for (index, story) in stories.iter().enumerate() {
        blocks.push(format!(
            "**{}. {}** ({})",
            index + 1,
            markdown(&story.headline()),
            markdown(&story.needs(lang))
        ));
        blocks.extend(diagrams(story, 0..story.lines.len(), lang));
        let glossary = glossary(&story.lines, lang);
        blocks.extend((!glossary.is_empty()).then(|| markdown(&glossary.join(" · "))));
        let remedy = story.remedy.as_ref().map(|remedy| lang.remedy_is(remedy));
        let notes =
            [Some(story.why.clone()), remedy, story.what_if.as_ref().map(tried), story.alternatives(lang)];
        blocks.extend(notes.iter().flatten().map(|note| markdown(note)));
    }
    let notes = summary.meaning.iter().chain(&summary.scope).map(|note| format!("- {}", markdown(note)));
    blocks.push(notes.collect::<Vec<_>>().join("\n"));
    blocks.join("\n\n") + "\n"
}

/// The blocks that show these of a story's lines: one diagram, or as many as Mermaid needs.
fn diagrams(story: &Story, part: Range<usize>, lang: Lang) -> Vec<String> {
    if part.is_empty() {
        return Vec::new();
    }
    let text = sequence(story, part.clone(), lang);
    if text.len() > MOST_CHARACTERS && part.len() > 1 {
        let middle = part.start.midpoint(part.end);
        return [part.start..middle, middle..part.end].map(|half| diagrams(story, half, lang)).concat();
    }
    let heading = (part.len() < story.lines.len()).then(|| lang.continued(part.start + 1, part.end));
    heading.into_iter().chain([format!("```mermaid\n{text}```")]).collect()
}

fn sequence(story: &Story, part: Range<usize>, lang: Lang) -> String {
    let diagram = Diagram::new(&story.lines[part.clone()], lang);
    let lanes = diagram.lanes.iter().enumerate();
    let mut lines: Vec<String> =
        lanes.map(|(index, lane)| format!("participant p{index} as {}", label(&lane.name))).collect();
    let everyone =
        if diagram.lanes.len() > 1 { format!("p0,p{}", diagram.lanes.len() - 1) } else { "p0".to_owned() };
    // A caption stands before its line, so only the last part has one after its end.
    for index in part.start..part.end + usize::from(part.end == story.lines.len()) {
        lines.extend(
            story.captions(index, lang).iter().map(|text| format!("Note over {everyone}: {}", label(text))),
        );
        let Some(row) = diagram.rows.get(index - part.start) else { break };
        let text = format!("{}. {}", row.line.number, label(&row.label));
        let mut notes: Vec<String> = row.line.marks.iter().map(|mark| label(&mark.label())).collect();
        if notes.len() > MOST_NOTES {
            notes.splice(MOST_NOTES - 2..notes.len() - 1, ["…".to_owned()]);
        }
        match row.arrow {
            Some(arrow) => lines.push(message(arrow, "-", &text)),
            None => notes.insert(0, text),
        }
        let result = label(row.line.result.as_deref().unwrap_or_default());
        lines.extend(row.reply.map(|arrow| message(arrow, "--", &result)));
        lines.extend((!notes.is_empty()).then(|| format!("Note over p{}: {}", row.lane, notes.join("<br>"))));
    }
    lines.iter().fold("sequenceDiagram\n".to_owned(), |text, line| text + "    " + line + "\n")
}

fn message(arrow: Arrow, stroke: &str, text: &str) -> String {
    let tip = match arrow.tip {
        Tip::Arrives => ">>",
        Tip::Lost => "x",
        Tip::Underway => ")",
    };
    format!("p{}{stroke}{tip}p{}: {text}", arrow.from, arrow.to)
}

/// Text in a diagram. Whatever Mermaid might read as syntax becomes one of its entity codes.
fn label(text: &str) -> String {
    let is_plain = |c: char| !c.is_ascii_punctuation() || "()[],.-_=/+!?'\"".contains(c);
    let text = printable(text);
    let cut = text.chars().nth(MOST_LABEL).map(|_| '…');
    (text.chars().take(MOST_LABEL).chain(cut))
        .map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) })
        .collect()
}

/// Text in Markdown, where a backslash makes any punctuation plain.
fn markdown(text: &str) -> String {
    let mut plain = String::new();
    for (index, c) in printable(text).chars().enumerate() {
        if "\\`*_[]<>&~|#$@!".contains(c) || index == 0 && "-+=".contains(c) {
            plain.push('\\');
        }
        plain.push(c);
    }
    plain
}
