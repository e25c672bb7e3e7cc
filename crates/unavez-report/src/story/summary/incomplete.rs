//! Why a search was cut short, what it did prove, and how to finish it.

use std::cmp::Reverse;

use unavez_engine::{Cut, Growth, Report, Spec};

use super::{bounds, up_to};
use crate::run::{example, shorten};
use crate::style::{FrontEnd, Style};
use crate::words::Noun;

pub(super) fn notes(spec: &Spec, report: &Report, cut: Cut, style: &Style) -> Vec<String> {
    let lang = style.lang;
    let (reason, option) = match cut {
        Cut::Timeout => (lang.cut_by_time(), Some("--timeout")),
        Cut::Memory => (lang.cut_by_memory(), Some("--max-memory")),
        Cut::Endless => (lang.cut_by_growth(), None),
        Cut::Interrupted => (lang.cut_by_caller(), None),
        Cut::Sampled => (lang.cut_by_sampling(), None),
        Cut::Unrepeatable => (lang.cut_as_unrepeatable(), None),
        Cut::TooLong => (lang.cut_as_too_long(), None),
    };
    let worth = if report.findings.is_empty() { lang.proves_nothing() } else { lang.may_be_more() };
    let mut notes = vec![format!("{reason} {worth}")];
    // Beside a failure, "holds" would only confuse.
    let finished = report.complete_up_to.filter(|_| report.findings.is_empty());
    notes.extend(finished.map(|faults| lang.holds_with(up_to(faults, lang))));
    let has_options = style.front_end == FrontEnd::CommandLine;
    match (&report.growth, option) {
        (Some(growth), _) => {
            notes.extend(growing(growth, style));
            notes.extend((has_options && cut == Cut::Endless).then(|| lang.search_on()));
        }
        (None, Some(option)) => {
            notes.push(what_to_reduce(spec, report, style));
            notes.extend(has_options.then(|| lang.raise_limit(option)));
            notes.extend((style.front_end == FrontEnd::Live).then(|| lang.raise_only(option)));
        }
        (None, None) => {}
    }
    notes
}

/// The bounds that can be lower, the largest first, and the service with the most states.
fn what_to_reduce(spec: &Spec, report: &Report, style: &Style) -> String {
    let lang = style.lang;
    let mut bounds = bounds(spec, lang);
    bounds.sort_by_key(|bound| Reverse(bound.number));
    let mut parts = Vec::from_iter(bounds.into_iter().filter(|it| it.number > 1).map(|it| it.text));
    parts.extend((spec.max_faults > 0).then(|| lang.count(spec.max_faults.into(), Noun::Fault)));
    let mut sentences = Vec::from_iter((!parts.is_empty()).then(|| lang.reduce(lang.one_of(parts))));
    sentences.extend(
        (report.largest_service.iter())
            .map(|(service, states)| lang.largest_service(service, lang.count(*states, Noun::State))),
    );
    if sentences.is_empty() { lang.reduce_values() } else { sentences.join(" ") }
}

fn growing(growth: &Growth, style: &Style) -> [String; 2] {
    let lang = style.lang;
    let value = match &growth.field {
        Some(field) if growth.in_service => format!("{}.{field}", growth.owner),
        Some(variable) => lang.variable_of(variable, &growth.owner),
        None => lang.state_of(&growth.owner),
    };
    let examples = Vec::from_iter(growth.examples.iter().map(|it| shorten(example(it))));
    let end = if examples.is_empty() { ".".to_owned() } else { format!(": {}, …", examples.join(", ")) };
    let advice = match style.front_end {
        _ if growth.in_service => lang.bound_service(),
        FrontEnd::Rust => lang.bound_future(),
        _ => lang.bound_attempt(),
    };
    [lang.keeps_growing(value, lang.count(growth.states, Noun::State)) + &end, advice]
}
