//! A change that would remove a finding, in words.

use std::collections::BTreeSet;

use serde::Serialize;
use unavez_engine::{Change, ChangeKind, Finding, Site, Spec, WhatIf};

use super::lines::Place;
use crate::causes::{diagnose, how_to};
use crate::run::Run;
use crate::style::Lang;
use crate::words::Noun;

/// A change that the checker has tried, and that removes a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Advice {
    /// `If lines 9 to 12 ran alone, this would be gone, and finding 2 would remain.`
    pub sentence: String,
    /// How to get that with the service in question.
    pub how: String,
    /// Each line of the code that it is about.
    pub lines: Vec<Place>,
}

/// What a change leaves of a report.
#[derive(Default)]
pub(crate) struct Left {
    /// The numbers under which a reader sees the other findings that remain.
    pub others: BTreeSet<usize>,
    /// The other sets of faults with which this story remains.
    pub own: Vec<String>,
}

/// A finding's what-ifs: first those that leave nothing, then those that answer its cause, then the smallest.
pub(crate) fn preferred<'a>(spec: &Spec, finding: &'a Finding) -> Vec<&'a WhatIf> {
    let mut all: Vec<&WhatIf> = finding.counterfactuals.what_if.iter().collect();
    let kinds = (all.len() > 1).then(|| diagnose(spec, finding, Lang::En)).flatten().map(|it| it.answered_by);
    all.sort_by_key(|it| {
        (!it.searched, !it.holds, !kinds.as_ref().is_some_and(|kinds| kinds.contains(&it.change.kind)))
    });
    all
}

pub(crate) fn advice(run: &Run, what_if: &WhatIf, left: &Left) -> Advice {
    let (lang, change) = (run.lang, &what_if.change);
    let gone = match &left.own[..] {
        _ if !what_if.searched => lang.this_run_would_pass(),
        [] => lang.this_would_be_gone(),
        sets => lang.gone_but_for(lang.one_of(sets)),
    };
    let rest = match left.others.len() {
        _ if what_if.holds => lang.and_it_would_hold(),
        _ if !what_if.searched => String::new(),
        0 => String::new(),
        1 => lang.and_one_would_remain(lang.all_of(&left.others)),
        _ => lang.and_some_would_remain(lang.all_of(&left.others)),
    };
    let caveat =
        if what_if.searched { String::new() } else { format!(" {}", lang.only_this_run_was_tried()) };
    let sites =
        change.passages().into_iter().flat_map(|(file, lines)| lines.map(move |line| Site { file, line }));
    Advice {
        sentence: format!("{}, {gone}{rest}.{caveat}", condition(run.spec, change, lang)),
        how: how_to(run, change),
        lines: sites.filter_map(|site| Place::of(run.spec, site)).collect(),
    }
}

fn condition(spec: &Spec, change: &Change, lang: Lang) -> String {
    let line =
        |at: usize| Place::of(spec, change.calls[at].site).map(|place| place.label(lang)).unwrap_or_default();
    let call = |at: usize| match &*change.calls[at].method {
        "__exit__" => lang.end_of_block_on(line(at)),
        method => lang.call_on(format!("{}.{method}", change.calls[at].service), line(at)),
    };
    match change.kind {
        ChangeKind::Alone => match &change.halves()[..] {
            [one, other] => lang.if_each_alone(passages(spec, one, lang), passages(spec, other, lang)),
            _ => lang.if_alone(passages(spec, change, lang)),
        },
        ChangeKind::AllOrNone => lang.if_all_or_none(passages(spec, change, lang)),
        ChangeKind::HarmlessToRepeat => lang.if_harmless(call(0)),
        ChangeKind::Reordered => lang.if_reordered(call(0), call(1)),
        ChangeKind::NeverLate => lang.if_never_late(call(0)),
    }
}

/// `lines 9 to 12 and 20`.
fn passages(spec: &Spec, change: &Change, lang: Lang) -> String {
    let passages = change.passages();
    let in_file = passages.chunk_by(|a, b| a.0 == b.0).map(|passages| {
        let count = passages.iter().map(|(_, lines)| u64::from(lines.end() - lines.start()) + 1).sum();
        let ranges = passages.iter().flat_map(|(_, lines)| match lines.end() - lines.start() {
            0 | 1 => lines.clone().map(|line| line.to_string()).collect(),
            _ => vec![lang.line_range(lines.start(), lines.end())],
        });
        let lines = format!("{} {}", lang.noun(Noun::Line, count), lang.all_of(ranges));
        let lines = if count == 1 { lang.calls_on_one(lines) } else { lang.several(lines) };
        match spec.sources.get(passages[0].0 as usize).filter(|_| passages[0].0 > 0) {
            Some(source) => lang.in_file(lines, &source.name),
            None => lines,
        }
    });
    lang.all_of(in_file)
}
