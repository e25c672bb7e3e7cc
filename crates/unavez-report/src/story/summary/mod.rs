//! The verdict, and the bounds and assumptions that it rests on.

mod coverage;
mod incomplete;

use std::collections::BTreeSet;

use serde::Serialize;
use unavez_engine::{Assumption, Cut, Report, RoleKind, Spec, Verdict};

use super::durations;
use crate::run::{model_name, shorten};
use crate::style::{Lang, Style};
use crate::words::Noun;

/// What a search concluded, in words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// The name of the model's file.
    pub model: String,
    /// The result.
    pub verdict: Verdict,
    /// `holds`, `inconclusive` or `2 ways to fail`, and any constants that differ from the source.
    pub headline: String,
    /// What the verdict means; for a search that was cut short, why, and what to do about it.
    pub meaning: Vec<String>,
    /// The bounds and assumptions and, for a design that holds, what the search met.
    pub scope: Vec<String>,
}

impl Summary {
    /// A heading, with the constants that differ from the source: `holds with WORKERS=3`.
    pub(crate) fn heading(text: String, spec: &Spec, lang: Lang) -> String {
        if spec.settings.is_empty() {
            return text;
        }
        lang.with_settings(text, lang.all_of(settings(spec).into_iter().map(shorten)))
    }
}

/// Sums up a report, which tells this many [`stories`](crate::stories).
pub fn summary(spec: &Spec, report: &Report, stories: usize, style: &Style) -> Summary {
    let lang = style.lang;
    let ways = lang.ways_to_fail(lang.count(stories as u64, Noun::Way));
    let verdict = report.verdict();
    let headline = match verdict {
        Verdict::Holds => lang.holds(),
        Verdict::Inconclusive => lang.inconclusive(),
        Verdict::Violated if report.complete() => ways,
        Verdict::Violated => lang.at_least(ways),
    };
    let headline = Summary::heading(headline, spec, lang);
    let mut scope = vec![explored(spec, report, style)];
    scope.extend((!spec.settings.is_empty()).then(|| lang.settings(settings(spec).join(", "))));
    scope.extend(spec.max_faults_because.as_deref().map(|reason| lang.budget_because(clause(reason))));
    scope.extend(spec.assumptions.iter().map(|assumption| assumed(spec, assumption, lang)));
    scope.extend(spec.assumptions.is_empty().then(|| lang.assumed_nothing()));
    scope.extend(durations::scope(spec, report, lang));
    if verdict != Verdict::Violated {
        scope
            .extend(report.bounds_reached.iter().map(|it| lang.bound_reached(&it.service, clause(&it.what))));
    }
    let mut meaning = match report.cut {
        Some(cut) => incomplete::notes(spec, report, cut, style),
        None if verdict == Verdict::Holds => {
            scope.extend(coverage::notes(spec, report, style));
            vec![lang.nothing_breaks()]
        }
        None => Vec::new(),
    };
    scope.extend(report.notes.iter().cloned());
    meaning.extend(report.thresholds.iter().map(|threshold| durations::threshold(threshold, lang)));
    Summary { model: model_name(spec).to_owned(), verdict, headline, meaning, scope }
}

fn settings(spec: &Spec) -> Vec<String> {
    spec.settings.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

/// A reason as part of a sentence.
fn clause(reason: &str) -> &str {
    reason.trim().trim_end_matches('.')
}

fn explored(spec: &Spec, report: &Report, style: &Style) -> String {
    let lang = style.lang;
    let unit = if report.cut == Some(Cut::Sampled) { Noun::Step } else { Noun::State };
    let own = || {
        let mut parts = Vec::from_iter(bounds(spec, lang).into_iter().map(|bound| bound.text));
        parts.push(up_to(spec.max_faults, lang));
        format!("{} ({})", parts.join(", "), lang.count(report.states, unit))
    };
    let bounds = style.bounds.clone().unwrap_or_else(own);
    match report.cut {
        None => lang.explored(bounds),
        Some(Cut::Sampled) => lang.sampled(bounds),
        Some(_) => lang.explored_in_part(bounds),
    }
}

/// `up to 2 faults`, or `no faults`.
fn up_to(faults: u32, lang: Lang) -> String {
    if faults == 0 { lang.no_faults() } else { lang.up_to(lang.count(faults.into(), Noun::Fault)) }
}

/// How many the model has of something.
struct Bound {
    number: usize,
    /// `2 workers of relay`.
    text: String,
}

/// The bounds other than the fault budget.
fn bounds(spec: &Spec, lang: Lang) -> Vec<Bound> {
    let bound = |number: usize, noun| Bound { number, text: lang.count(number as u64, noun) };
    let operations = BTreeSet::from_iter(spec.requests.iter().map(|request| &request.id)).len();
    let mut bounds = Vec::from_iter((operations > 0).then(|| bound(operations, Noun::Operation)));
    bounds.extend((spec.requests.len() > operations).then(|| bound(spec.requests.len(), Noun::Request)));
    bounds.extend(spec.roles.iter().map(|role| {
        let workers = bound(role.workers, Noun::Worker);
        let alone = role.kind == RoleKind::Handler && spec.roles.len() == 1;
        if alone { workers } else { Bound { text: lang.workers_of(workers.text, &role.name), ..workers } }
    }));
    let processes = |number| if number == 1 { lang.one_process() } else { lang.processes(number) };
    bounds.extend(spec.processes.map(|number| Bound { number, text: processes(number) }));
    bounds
}

fn assumed(spec: &Spec, assumption: &Assumption, lang: Lang) -> String {
    let mut text = lang.assumed(lang.one_of(&assumption.kinds));
    if let Some(service) = assumption.at.and_then(|index| spec.services.get(index)) {
        text = lang.at_service(text, &service.name);
    }
    if let Some(reason) = &assumption.because {
        text = lang.because(text, clause(reason));
    }
    text + "."
}
