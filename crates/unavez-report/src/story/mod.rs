//! A report as data: everything that a renderer shows, already in words and not yet escaped.

mod ending;
mod harm;
mod lines;
mod order;
mod summary;

use std::collections::BTreeSet;

use serde::Serialize;
use unavez_engine::{BUILT_IN_FAULTS, Finding, Property, Report, Spec};

pub use ending::Account;
pub(crate) use ending::state_notes;
pub use lines::{Line, Mark, MarkKind, Place, lines};
pub use summary::{Summary, summary};

use crate::causes::{self, Cause};
use crate::run::{Run, StepExt};
use crate::style::Lang;

/// One way to fail, explained.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Story {
    /// What is violated.
    pub property: Property,
    /// The name of the bug, if a pattern fits.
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
    /// What the sender knows and what really happened, for each request of the run.
    pub accounts: Vec<Account>,
    /// What is left at the end: who waits, what is on its way, what the services hold.
    pub remains: Vec<String>,
}

impl Story {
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
    let (why, cited) = diagnosis.map_or_else(|| harm::plain_why(&run), |found| (found.why, found.steps));

    let mut lines = lines::describe(spec, order.iter().map(|&index| run.steps[index]), lang);
    for (line, index) in lines.iter_mut().zip(&order) {
        line.cited = cited.contains(index);
    }
    let property = || crate::topic(&finding.property.to_string(), lang).first().map_or("", |t| t.title);
    Story {
        property: finding.property.clone(),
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
        remedy: cause.and_then(|cause| cause.topic(lang).remedy).map(str::to_owned),
        accounts: ending::accounts(&run),
        remains: ending::remains(&run),
    }
}

/// Explains a report's findings. Those that tell the same story become one, the simplest first.
pub fn stories(spec: &Spec, report: &Report, lang: Lang) -> Vec<Story> {
    let mut simplest: Vec<usize> = (0..report.findings.len()).collect();
    simplest.sort_by_cached_key(|&index| {
        let finding = &report.findings[index];
        let rank = |kind: &String| BUILT_IN_FAULTS.iter().position(|k| k == kind).unwrap_or(usize::MAX);
        let mut ranks: Vec<usize> = finding.faults.iter().map(rank).collect();
        ranks.sort_unstable();
        (&finding.property, finding.fault_count, ranks, finding.trace.len())
    });

    let mut told: Vec<(Plot, Story)> = Vec::new();
    for index in simplest {
        let finding = &report.findings[index];
        let plot = Plot::of(spec, finding);
        match told.iter_mut().find(|(known, story)| *known == plot && story.property == finding.property) {
            Some((_, story)) => {
                story.also_with.push(finding.faults.clone());
                story.findings.push(index);
            }
            None => told.push((plot, Story { findings: vec![index], ..story(spec, finding, lang) })),
        }
    }
    told.into_iter().map(|(_, story)| story).collect()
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
