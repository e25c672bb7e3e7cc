//! A report as data: everything that a renderer shows, already in words and not yet escaped.

mod durations;
mod ending;
mod harm;
mod lines;
mod order;
mod summary;
mod what_if;

use std::collections::BTreeSet;

use serde::Serialize;
use unavez_engine::{BUILT_IN_FAULTS, Finding, Property, Report, Spec, WhatIf};

pub use ending::Account;
pub(crate) use ending::state_notes;
pub use lines::{Line, Mark, MarkKind, Place, lines};
pub use summary::{Summary, summary};
pub use what_if::Advice;
pub(crate) use what_if::{Left, advice, preferred};

use crate::causes::{self, Cause};
use crate::run::{Run, StepExt};
use crate::style::Lang;

/// One way to fail, explained.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Story {
    /// What is violated.
    pub property: Property,
    /// The service whose action it is about, if it is about one.
    pub of: Option<String>,
    /// The name of the bug, if one fits and passes its test.
    pub cause: Option<Cause>,
    /// The cause in words, or else the property.
    pub title: String,
    /// What goes wrong: `payments acted twice for order-1`.
    pub harm: String,
    /// The kinds of fault in the run that is shown.
    pub faults: Vec<String>,
    /// The other sets of kinds that lead to the same story.
    pub also_with: Vec<Vec<String>>,
    /// The findings that tell it, as indices into the report's; the first is the one shown.
    pub findings: Vec<usize>,
    /// The trace and its epilogue, in an order that switches actor rarely and is still a real run.
    pub lines: Vec<Line>,
    /// If the loss is not seen at once, the number of lines up to the point of no return.
    pub no_return: Option<usize>,
    /// The index of the first of the lines that repeat for ever.
    pub loops_from: Option<usize>,
    /// Why it fails, with the numbers of the steps.
    pub why: String,
    /// What to change, if the cause is known.
    pub remedy: Option<String>,
    /// The smallest change that the checker found to remove it.
    pub what_if: Option<Advice>,
    /// What the sender knows and what really happened, for each request of the run.
    pub accounts: Vec<Account>,
    /// What is left at the end: who waits, what is on its way, what the services hold.
    pub remains: Vec<String>,
}

impl Story {
    fn advise(&mut self, advice: Advice) {
        for line in &mut self.lines {
            line.marked =
                line.step.call().is_some() && line.place.as_ref().is_some_and(|it| advice.lines.contains(it));
        }
        self.what_if = Some(advice);
    }

    /// `title: harm`.
    pub fn headline(&self) -> String {
        format!("{}: {}", self.title, self.harm)
    }

    /// `needs: crash + stale-read`.
    pub fn needs(&self, lang: Lang) -> String {
        lang.needs(fault_set(&self.faults, lang))
    }

    /// `also with: lost-reply, late-request`, if other faults lead to the same story.
    pub fn alternatives(&self, lang: Lang) -> Option<String> {
        let sets: Vec<String> = self.also_with.iter().map(|set| fault_set(set, lang)).collect();
        (!sets.is_empty()).then(|| lang.also_with(sets.join(", ")))
    }

    /// The captions that stand before the line with this index, or after the last line.
    pub fn captions(&self, index: usize, lang: Lang) -> Vec<String> {
        let caption = match (self.no_return == Some(index), self.loops_from == Some(index)) {
            (true, true) => Some(lang.no_return_loop()),
            (true, false) if index < self.lines.len() => Some(lang.no_return_then()),
            (true, false) => Some(lang.no_return()),
            (false, repeats) => repeats.then(|| lang.repeats_from_here()),
        };
        caption.into_iter().collect()
    }
}

fn fault_set(kinds: &[String], lang: Lang) -> String {
    if kinds.is_empty() { lang.no_fault() } else { kinds.join(" + ") }
}

/// Explains one finding.
pub fn story(spec: &Spec, finding: &Finding, lang: Lang) -> Story {
    tell(spec, finding, order::readable(spec, finding), lang)
}

/// The same with the steps in the order in which they were taken, for somebody who chose that order.
pub fn story_as_taken(spec: &Spec, finding: &Finding, lang: Lang) -> Story {
    tell(spec, finding, (0..finding.trace.len() + finding.epilogue.len()).collect(), lang)
}

fn tell(spec: &Spec, finding: &Finding, order: Vec<usize>, lang: Lang) -> Story {
    let run = Run::new(spec, finding, lang).numbered(&order);
    let diagnosis = causes::examine(&run);
    let cause = diagnosis.as_ref().map(|diagnosis| diagnosis.cause);
    let remedy = diagnosis.as_ref().map(|found| found.remedy.clone()).or_else(|| causes::plain_remedy(&run));
    let (why, cited) = diagnosis.map_or_else(|| harm::plain_why(&run), |found| (found.why, found.steps));
    let why = durations::explain(spec, finding, lang).map_or(why.clone(), |sums| format!("{why} {sums}"));

    let mut lines = lines::describe(spec, order.iter().map(|&index| run.steps[index]), lang);
    for (line, index) in lines.iter_mut().zip(&order) {
        line.cited = cited.contains(index);
    }
    let property = || crate::topic(&finding.property.to_string(), lang).first().map_or("", |t| t.title);
    let mut story = Story {
        property: finding.property.clone(),
        of: finding.of.clone(),
        cause,
        title: cause.map_or_else(property, |cause| cause.topic(lang).title).to_owned(),
        harm: harm::harm(&run),
        faults: finding.faults.clone(),
        also_with: Vec::new(),
        findings: vec![0],
        lines,
        no_return: (!finding.property.is_safety()).then_some(finding.trace.len()),
        loops_from: finding.loops_from.map(|index| finding.trace.len() + index),
        why,
        remedy,
        what_if: None,
        accounts: ending::accounts(&run),
        remains: ending::remains(&run),
    };
    if let Some(what_if) = preferred(spec, finding).first() {
        story.advise(advice(&run, what_if, &Left::default()));
    }
    story
}

/// Explains a report's findings. Those that tell the same story become one, the simplest first.
pub fn stories(spec: &Spec, report: &Report, lang: Lang) -> Vec<Story> {
    let mut simplest: Vec<usize> = (0..report.findings.len()).collect();
    simplest.sort_by_cached_key(|&index| {
        let finding = &report.findings[index];
        let rank = |kind: &String| BUILT_IN_FAULTS.iter().position(|k| k == kind).unwrap_or(usize::MAX);
        let mut ranks: Vec<usize> = finding.faults.iter().map(rank).collect();
        ranks.sort_unstable();
        (&finding.property, &finding.of, finding.fault_count, ranks, finding.trace.len())
    });

    let mut told: Vec<(Plot, Story)> = Vec::new();
    for index in simplest {
        let finding = &report.findings[index];
        let plot = Plot::of(spec, finding);
        let is_same = |story: &Story| (&story.property, &story.of) == (&finding.property, &finding.of);
        match told.iter_mut().find(|(known, story)| *known == plot && is_same(story)) {
            Some((_, story)) => {
                story.also_with.push(finding.faults.clone());
                story.findings.push(index);
            }
            None => told.push((plot, Story { findings: vec![index], ..story(spec, finding, lang) })),
        }
    }
    let mut stories: Vec<Story> = told.into_iter().map(|(_, story)| story).collect();
    for number in 0..stories.len() {
        let finding = &report.findings[stories[number].findings[0]];
        let tried =
            preferred(spec, finding).into_iter().map(|it| (it, left(report, &stories, number, it, lang)));
        // One that removes the whole story comes before one that does not.
        if let Some((what_if, left)) = tried.min_by_key(|(it, left)| (!it.searched, left.own.len())) {
            stories[number].advise(advice(&Run::new(spec, finding, lang), what_if, &left));
        }
    }
    stories
}

/// What remains of the stories after a change that was found for one of them.
fn left(report: &Report, stories: &[Story], own: usize, what_if: &WhatIf, lang: Lang) -> Left {
    let remaining = |story: &Story| {
        Vec::from_iter(story.findings.iter().copied().filter(|it| what_if.remaining.contains(it)))
    };
    let others = (0..stories.len()).filter(|&other| other != own && !remaining(&stories[other]).is_empty());
    let own =
        remaining(&stories[own]).into_iter().map(|index| fault_set(&report.findings[index].faults, lang));
    Left { others: others.map(|other| other + 1).collect(), own: own.collect() }
}

/// What two findings of one property must share to be the same story.
#[derive(PartialEq)]
enum Plot<'a> {
    /// The same bug in the same service.
    Named(Cause, String),
    /// The same methods and events ran.
    Unnamed(BTreeSet<[&'a str; 2]>),
}

impl<'a> Plot<'a> {
    fn of(spec: &Spec, finding: &'a Finding) -> Self {
        let ran = finding.trace.iter().filter_map(|step| Some([step.runs_in()?, step.method()?]));
        match causes::diagnose(spec, finding, Lang::En) {
            Some(diagnosis) => Self::Named(diagnosis.cause, diagnosis.service),
            None => Self::Unnamed(ran.collect()),
        }
    }
}
