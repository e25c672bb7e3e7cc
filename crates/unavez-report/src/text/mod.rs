//! Text for a terminal.

mod errors;
mod page;
mod table;

use unavez_engine::{Finding, Report, Spec, Step, Verdict};

pub use errors::{model_error, run_error};
use page::{Ink, Page};

use crate::story::{Story, lines, stories, story, summary};
use crate::style::{FrontEnd, Style};

/// How far the body of a finding is indented.
const INDENT: usize = 3;

/// The whole report: the verdict, each way to fail, the bounds and the assumptions.
pub fn text(spec: &Spec, report: &Report, style: &Style) -> String {
    let stories = stories(spec, report, style.lang);
    let summary = summary(spec, report, stories.len(), style);
    let ink = match summary.verdict {
        Verdict::Holds => Ink::Good,
        Verdict::Violated => Ink::Bad,
        Verdict::Inconclusive => Ink::Warning,
    };
    let mut page = Page::new(style);
    page.put(Ink::Strong, &format!("{}: ", summary.model)).put(ink, &summary.headline).end_line();
    for (index, story) in stories.iter().enumerate() {
        page.end_line();
        tell(&mut page, &format!("{}. ", index + 1), story);
    }
    for notes in [&summary.meaning, &summary.scope].into_iter().filter(|notes| !notes.is_empty()) {
        page.end_line();
        notes.iter().for_each(|note| page.paragraph(0, Ink::Plain, note));
    }
    page.finish()
}

/// One finding with its explanation, and nothing about the search.
pub fn text_finding(spec: &Spec, finding: &Finding, style: &Style) -> String {
    let mut page = Page::new(style);
    tell(&mut page, "", &story(spec, finding, style.lang));
    page.finish()
}

/// Any steps, in the order given, with a column for each actor.
pub fn text_steps(spec: &Spec, steps: &[Step], style: &Style) -> String {
    let mut page = Page::new(style);
    table::write(&mut page, &lines(spec, steps, style.lang), |_| Vec::new());
    page.finish()
}

fn tell(page: &mut Page, number: &str, story: &Story) {
    let lang = page.style.lang;
    page.put(Ink::Strong, number).flow(number.len(), Ink::Strong, &story.headline());
    page.flush_right(INDENT, Ink::Warning, &story.needs(lang));
    page.end_line();
    if !story.lines.is_empty() {
        table::write(page, &story.lines, |index| story.captions(index, lang));
        page.end_line();
    }

    let unseen = story.accounts.iter().filter(|account| account.harmed && story.no_return.is_some());
    let mut facts: Vec<String> = unseen.map(|a| lang.account(&a.request, &a.sender, &a.reality)).collect();
    facts.extend(story.remains.iter().cloned());
    if !facts.is_empty() {
        page.paragraph(INDENT, Ink::Plain, &format!("{}:", lang.in_the_end()));
        for fact in &facts {
            page.tab(INDENT + 2).flow(INDENT + 4, Ink::Plain, fact).end_line();
        }
        page.end_line();
    }

    page.paragraph(INDENT, Ink::Plain, &story.why);
    if let Some(remedy) = &story.remedy {
        page.paragraph(INDENT, Ink::Remedy, &lang.remedy_is(remedy));
    }
    if let Some(advice) = &story.what_if {
        page.paragraph(INDENT, Ink::Remedy, &format!("{} {}", advice.sentence, advice.how));
    }
    if let Some(alternatives) = story.alternatives(lang) {
        page.paragraph(INDENT, Ink::Warning, &alternatives);
    }
    if matches!(page.style.front_end, FrontEnd::CommandLine | FrontEnd::Live) {
        let property = story.property.to_string();
        let name = story.cause.map_or(property.split(':').next().unwrap_or_default(), |cause| cause.name());
        page.paragraph(INDENT, Ink::Faint, &lang.read_more(name));
    }
}
