//! The verdict, and what it rests on.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use unavez_engine::{Assumption, Cut, Growth, Report, RoleKind, Spec, Verdict};

use crate::run::{example, model_name};
use crate::style::{FrontEnd, Lang, Style};
use crate::words::Noun;

/// What a search concluded, in words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// The name of the model's file.
    pub model: String,
    /// The result.
    pub verdict: Verdict,
    /// `holds`, `inconclusive` or `2 ways to fail`.
    pub headline: String,
    /// What the verdict means; for a search that was cut short, why, and what to do about it.
    pub meaning: Vec<String>,
    /// The bounds and assumptions and, for a design that holds, what the search met.
    pub scope: Vec<String>,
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
    let mut scope = vec![explored(spec, report, style)];
    scope.extend(spec.max_faults_because.as_deref().map(|reason| lang.budget_because(clause(reason))));
    scope.extend(spec.assumptions.iter().map(|assumption| assumed(spec, assumption, lang)));
    scope.extend(spec.assumptions.is_empty().then(|| lang.assumed_nothing()));
    let meaning = match report.cut {
        Some(cut) => cut_short(report, cut, style),
        None if verdict == Verdict::Holds => {
            scope.extend(coverage(spec, report, style));
            vec![lang.nothing_breaks()]
        }
        None => Vec::new(),
    };
    Summary { model: model_name(spec).to_owned(), verdict, headline, meaning, scope }
}

/// A reason as part of a sentence.
fn clause(reason: &str) -> &str {
    reason.trim().trim_end_matches('.')
}

fn explored(spec: &Spec, report: &Report, style: &Style) -> String {
    let lang = style.lang;
    let unit = if report.cut == Some(Cut::Sampled) { Noun::Step } else { Noun::State };
    let own = || format!("{} ({})", bounds(spec, lang), lang.count(report.states, unit));
    let bounds = style.bounds.clone().unwrap_or_else(own);
    match report.cut {
        None => lang.explored(bounds),
        Some(Cut::Sampled) => lang.sampled(bounds),
        Some(_) => lang.explored_in_part(bounds),
    }
}

fn bounds(spec: &Spec, lang: Lang) -> String {
    let operations: BTreeSet<&str> = spec.requests.iter().map(|request| &*request.id).collect();
    let mut parts = Vec::new();
    if !operations.is_empty() {
        parts.push(lang.count(operations.len() as u64, Noun::Operation));
    }
    if spec.requests.len() > operations.len() {
        parts.push(lang.count(spec.requests.len() as u64, Noun::Request));
    }
    parts.extend(spec.roles.iter().map(|role| {
        let workers = lang.count(role.workers as u64, Noun::Worker);
        let alone = role.kind == RoleKind::Handler && spec.roles.len() == 1;
        if alone { workers } else { lang.workers_of(workers, &role.name) }
    }));
    parts.push(match spec.max_faults {
        0 => lang.no_faults(),
        most => lang.up_to(lang.count(most.into(), Noun::Fault)),
    });
    parts.join(", ")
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

/// How far a complete search that found nothing can be trusted.
fn coverage(spec: &Spec, report: &Report, style: &Style) -> Vec<String> {
    let lang = style.lang;
    let more = match style.front_end {
        _ if report.any_number_of_faults => lang.any_number_of_faults(),
        FrontEnd::CommandLine if spec.max_faults < unavez_engine::MAX_FAULTS => {
            format!("{} {}", lang.more_faults_untried(), lang.try_faults(spec.max_faults + 1))
        }
        _ => lang.more_faults_untried(),
    };
    let list = |kinds: &[String]| if kinds.is_empty() { lang.none_of_them() } else { kinds.join(", ") };
    let mut notes = vec![more, lang.faults_met(list(&report.faults_met))];
    notes.extend(
        (!report.faults_not_met.is_empty()).then(|| lang.faults_not_met(list(&report.faults_not_met))),
    );
    notes.push(if report.may_need_a_person { lang.person_needed() } else { lang.no_person_needed() });
    if !report.unreached.is_empty() {
        notes.push(lang.unreached(unreached(spec, report, lang)));
    } else if !spec.statements.is_empty() {
        notes.push(lang.all_reached());
    }
    notes
}

/// `lines 4 and 9-11; line 2 of shared.once`.
fn unreached(spec: &Spec, report: &Report, lang: Lang) -> String {
    let mut files: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
    for site in &report.unreached {
        files.entry(site.file).or_default().insert(site.line);
    }
    let places = files.into_iter().map(|(file, lines)| {
        let lines = Vec::from_iter(lines);
        let ranges = lines.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        });
        let place = format!("{} {}", lang.noun(Noun::Line, lines.len() as u64), lang.all_of(ranges));
        match spec.sources.get(file as usize).filter(|_| file > 0) {
            Some(source) => lang.in_file(place, &source.name),
            None => place,
        }
    });
    places.collect::<Vec<_>>().join("; ")
}

fn cut_short(report: &Report, cut: Cut, style: &Style) -> Vec<String> {
    let lang = style.lang;
    let (reason, option) = match cut {
        Cut::Timeout => (lang.cut_by_time(), Some("--timeout")),
        Cut::Memory => (lang.cut_by_memory(), Some("--max-memory")),
        Cut::Interrupted => (lang.cut_by_caller(), None),
        Cut::Endless => (lang.cut_as_endless(), None),
        Cut::Sampled => (lang.cut_by_sampling(), None),
    };
    let worth = if report.findings.is_empty() { lang.proves_nothing() } else { lang.may_be_more() };
    let mut notes = vec![format!("{reason} {worth}")];
    match (&report.growth, option) {
        (Some(growth), _) => notes.extend(growing(growth, style)),
        (None, Some(option)) if style.front_end == FrontEnd::CommandLine => {
            notes.push(format!("{} {}", lang.shrink_bounds(), lang.raise_limit(option)));
        }
        (None, Some(_)) => notes.push(lang.shrink_bounds()),
        (None, None) => {}
    }
    notes
}

fn growing(growth: &Growth, style: &Style) -> [String; 2] {
    let lang = style.lang;
    let value = match &growth.field {
        Some(field) if growth.in_service => format!("{}.{field}", growth.owner),
        Some(variable) => lang.variable_of(variable, &growth.owner),
        None => lang.state_of(&growth.owner),
    };
    let examples: Vec<String> = growth.examples.iter().map(example).collect();
    let end = if examples.is_empty() { ".".to_owned() } else { format!(": {}, …", examples.join(", ")) };
    let advice = match style.front_end {
        _ if growth.in_service => lang.bound_service(),
        FrontEnd::Rust => lang.bound_future(),
        FrontEnd::CommandLine | FrontEnd::Lab => lang.bound_attempt(),
    };
    [lang.keeps_growing(value, lang.count(growth.states, Noun::State)) + &end, advice]
}
