//! Writes the stored format.

use std::collections::BTreeMap;

use serde::Serialize;
use unavez_engine::{Cut, Finding, ModelError, Property, Report, Seconds, Site, Source, Spec, Step, Verdict};

use super::steps::json_steps;
use super::what_if::{WhatIf, what_ifs};
use super::{JsonStep, Overrides, SCHEMA};
use crate::causes::{Cause, diagnose};
use crate::escape::is_unsafe;
use crate::run::{example, model_name};
use crate::style::Lang;

#[derive(Serialize)]
struct Document<'a> {
    schema: u64,
    model: &'a str,
    verdict: Verdict,
    complete: bool,
    states: u64,
    findings: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Vec<JsonStep>>,
    options: &'a Overrides,
    files: Vec<&'a str>,
    max_faults: u32,
    processes: Option<usize>,
    timing: Option<Timing<'a>>,
    assumptions: Vec<Assumed<'a>>,
    cut: Option<Cut>,
    complete_up_to: Option<u32>,
    growth: Option<Growth<'a>>,
    largest_service: Option<Largest<'a>>,
    any_number_of_faults: bool,
    faults_met: &'a [String],
    faults_not_met: &'a [String],
    may_need_a_person: bool,
    unreached: &'a [Site],
    bounds_reached: Vec<Bound<'a>>,
    uncaught: Vec<Uncaught<'a>>,
    ignores_durations: bool,
    thresholds: Vec<Threshold<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
}

#[derive(Serialize)]
struct Entry<'a> {
    property: &'a Property,
    of: Option<&'a str>,
    faults: &'a [String],
    fault_count: u32,
    cause: Option<Cause>,
    request: Option<&'a str>,
    part: Option<&'a str>,
    why: Option<String>,
    what_if: Vec<WhatIf<'a>>,
    trace: Vec<JsonStep>,
    epilogue: Vec<JsonStep>,
    loops_from: Option<usize>,
}

#[derive(Serialize)]
struct Growth<'a> {
    owner: &'a str,
    in_service: bool,
    field: Option<&'a str>,
    states: u64,
    examples: Vec<String>,
}

#[derive(Serialize)]
struct Timing<'a> {
    call: Seconds,
    late: Option<Seconds>,
    pause: Option<Seconds>,
    retries_for: Option<Seconds>,
    every: BTreeMap<&'a str, Seconds>,
}

#[derive(Serialize)]
struct Threshold<'a> {
    name: &'a str,
    holds_at: f64,
    fails_at: f64,
}

#[derive(Serialize)]
struct Largest<'a> {
    service: &'a str,
    states: u64,
}

#[derive(Serialize)]
struct Bound<'a> {
    service: &'a str,
    what: &'a str,
}

#[derive(Serialize)]
struct Uncaught<'a> {
    role: &'a str,
    exception: &'a str,
    #[serde(flatten)]
    site: Option<Site>,
    needs_fault: bool,
}

#[derive(Serialize)]
struct Assumed<'a> {
    kinds: &'a [String],
    at: Option<&'a str>,
    because: Option<&'a str>,
}

#[derive(Serialize)]
struct Failure<'a> {
    schema: u64,
    model: &'a str,
    verdict: Verdict,
    complete: bool,
    states: u64,
    findings: [(); 0],
    error: Mistake<'a>,
}

#[derive(Serialize)]
struct Mistake<'a> {
    message: &'a str,
    help: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    trace: Vec<JsonStep>,
}

/// A report as one line, with its line end.
pub fn json(spec: &Spec, report: &Report, options: &Overrides) -> String {
    json_line(&document(spec, report, options))
}

/// A run that somebody made by hand, as a line that [`read_saved`](crate::read_saved) loads.
pub fn json_run(spec: &Spec, steps: &[Step], options: &Overrides) -> String {
    let nothing = Report::default();
    let empty = document(spec, &nothing, options);
    json_line(&Document {
        verdict: Verdict::Inconclusive,
        complete: false,
        run: Some(json_steps(steps)),
        ..empty
    })
}

/// The line for a model that is wrong. `trace` is the run that leads to the error, if there is one.
pub fn json_error(model: &str, error: &ModelError, sources: &[Source], trace: &[Step]) -> String {
    let error = Mistake {
        message: &error.message,
        help: error.help.as_deref(),
        file: error.site.and_then(|site| Some(&*sources.get(site.file as usize)?.name)),
        line: error.site.map(|site| site.line),
        trace: json_steps(trace),
    };
    json_line(&Failure {
        schema: SCHEMA,
        model,
        verdict: Verdict::Inconclusive,
        complete: false,
        states: 0,
        findings: [],
        error,
    })
}

fn document<'a>(spec: &'a Spec, report: &'a Report, options: &'a Overrides) -> Document<'a> {
    let assumptions = spec.assumptions.iter().map(|assumption| Assumed {
        kinds: &assumption.kinds,
        at: assumption.at.and_then(|index| Some(&*spec.services.get(index)?.name)),
        because: assumption.because.as_deref(),
    });
    let bounds = report.bounds_reached.iter().map(|it| Bound { service: &it.service, what: &it.what });
    let thresholds = report.thresholds.iter().map(|it| Threshold {
        name: &it.name,
        holds_at: it.holds_at.0,
        fails_at: it.fails_at.0,
    });
    let uncaught = report.uncaught.iter().map(|it| Uncaught {
        role: &it.role,
        exception: &it.exception,
        site: it.site,
        needs_fault: it.needs_fault,
    });
    Document {
        schema: SCHEMA,
        model: model_name(spec),
        verdict: report.verdict(),
        complete: report.complete(),
        states: report.states,
        findings: report.findings.iter().map(|finding| entry(spec, finding)).collect(),
        run: None,
        options,
        files: spec.sources.iter().map(|source| &*source.name).collect(),
        max_faults: spec.max_faults,
        processes: spec.processes,
        timing: timing(spec),
        assumptions: assumptions.collect(),
        cut: report.cut,
        complete_up_to: report.complete_up_to,
        growth: report.growth.as_ref().map(|growth| Growth {
            owner: &growth.owner,
            in_service: growth.in_service,
            field: growth.field.as_deref(),
            states: growth.states,
            examples: growth.examples.iter().map(example).collect(),
        }),
        largest_service: report
            .largest_service
            .as_ref()
            .map(|(service, states)| Largest { service, states: *states }),
        any_number_of_faults: report.any_number_of_faults,
        faults_met: &report.faults_met,
        faults_not_met: &report.faults_not_met,
        may_need_a_person: report.may_need_a_person,
        unreached: &report.unreached,
        bounds_reached: bounds.collect(),
        uncaught: uncaught.collect(),
        ignores_durations: report.ignores_durations,
        thresholds: thresholds.collect(),
        notes: &report.notes,
    }
}

fn timing(spec: &Spec) -> Option<Timing<'_>> {
    let timing = spec.timing.as_ref()?;
    let every =
        spec.roles.iter().zip(&timing.every).filter_map(|(role, every)| Some((&*role.name, (*every)?)));
    let &unavez_engine::Timing { call, late, pause, retries_for, .. } = timing;
    Some(Timing { call, late, pause, retries_for, every: every.collect() })
}

fn entry<'a>(spec: &Spec, finding: &'a Finding) -> Entry<'a> {
    let (cause, why) = diagnose(spec, finding, Lang::En).map(|found| (found.cause, found.why)).unzip();
    Entry {
        property: &finding.property,
        of: finding.of.as_deref(),
        faults: &finding.faults,
        fault_count: finding.fault_count,
        cause,
        request: finding.request.as_deref(),
        part: finding.part.as_deref(),
        why,
        what_if: what_ifs(spec, finding),
        trace: json_steps(&finding.trace),
        epilogue: json_steps(&finding.epilogue),
        loops_from: finding.loops_from,
    }
}

/// Any value with string keys, as one line that is safe for a terminal.
///
/// JSON allows some characters that steer a terminal or break a line. They occur only in strings,
/// where an escape means the same.
pub fn json_line(value: &impl Serialize) -> String {
    let text = serde_json::to_string(value).expect("a report has only string keys");
    let mut line = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if is_unsafe(c) { line += &format!("\\u{:04x}", u32::from(c)) } else { line.push(c) }
    }
    line + "\n"
}
