//! The exhaustive search of a model with timing.
//!
//! One search proves the design, or learns what fails. Only then a second one keeps the kinds of fault
//! apart, for the minimal sets and their shortest runs.

use super::loss::Moments;
use super::search::{Search, Witness};
use crate::error::{ModelError, RunError};
use crate::report::{Finding, Property, Report};
use crate::run::{Failure, Run};

/// Explores every continuation of a run that has not ended.
pub fn check(run: &Run) -> Result<Report, RunError> {
    let (machine, start) = (run.machine(), run.timeline().expect("the model has timing"));
    let mut search = Search::new(machine, start, run.faults_left());
    let explored = search.explore(usize::MAX);
    let (states, met) = (search.by_mode.iter().map(Vec::len).sum::<usize>() as u64, search.met);
    if let Some(error) = search.witnesses.iter().find(|witness| witness.failure == Failure::Error) {
        finding(run, error)?;
    }
    let mut losses = Vec::new();
    if explored && let Some(frozen) = search.frozen() {
        refuse_frozen_time(run, &search, &frozen)?;
        losses = search.losses(run.faults() == 0).unwrap_or_default();
    }
    let mut witnesses = search.witnesses.clone();
    if machine.budget.cut().is_none() {
        minimise(&mut search, &losses);
        witnesses.retain(|old| search.witnesses.iter().all(|new| new.failure != old.failure));
        witnesses.append(&mut search.witnesses);
    }
    let never_done = Failure::from(Property::NeverDone);
    if !run.findings().is_empty()
        || witnesses.iter().any(|it| it.faults.count == 0 && it.failure != never_done)
    {
        witnesses.retain(|witness| witness.failure != never_done);
    }
    let mut findings = run.findings().to_vec();
    for witness in &witnesses {
        findings.extend(finding(run, witness)?);
    }
    let cut = machine.budget.cut();
    let mut report = Report { states, findings, cut, ..machine.report(met, cut.is_none()) };
    report.sort_findings();
    Ok(report)
}

fn minimise(search: &mut Search, losses: &[(Property, Moments)]) {
    let lost = losses.iter().map(|(property, _)| Failure::from(property.clone()));
    let failures: Vec<_> = search.witnesses.iter().map(|it| it.failure.clone()).chain(lost).collect();
    search.minimises = true;
    search.restart();
    while let Some(at) = search.next().filter(|_| search.machine.budget.poll().is_none()) {
        let (mode, faults) = (search.nodes[at].mode, search.nodes[at].faults);
        let can_show = |failure: &Failure| faults.count == 0 || *failure != Property::NeverDone.into();
        for (property, moments) in losses {
            let failure = property.clone().into();
            if can_show(&failure) && moments.common(mode, &search.nodes[at].zone).is_some() {
                search.note(failure, faults, at, None);
            }
        }
        if failures.iter().any(|failure| can_show(failure) && !search.is_settled(failure, at)) {
            search.expand(at);
        }
    }
}

/// `None` if the run cannot happen, which only a search that was cut short can have missed.
fn finding(start: &Run, witness: &Witness) -> Result<Option<Finding>, RunError> {
    let run = follow(start, &witness.path)?;
    Ok(run.map(|run| run.finding_of(&witness.failure)))
}

fn follow<'m>(start: &Run<'m>, path: &[usize]) -> Result<Option<Run<'m>>, RunError> {
    let (mut run, timeline) = (start.clone(), start.timeline().expect("the model has timing"));
    let Some(moves) = timeline.follow(start.machine(), path) else { return Ok(None) };
    moves.into_iter().try_for_each(|chosen| run.make([chosen]))?;
    Ok(Some(run))
}

/// A run in which time stands still would hide all that happens later.
fn refuse_frozen_time(start: &Run, search: &Search, frozen: &Moments) -> Result<(), RunError> {
    let first = search.nodes.iter().position(|node| frozen.common(node.mode, &node.zone).is_some());
    let Some(mut run) = first.map_or(Ok(None), |node| follow(start, &search.path(node)))? else {
        return Ok(());
    };
    run.timeline().and_then(|it| frozen.common(it.mode, &it.zone)).and_then(|part| run.play_from(part));
    Err(run.error(&ModelError::new("this loop keeps time from passing").help(
        "calls to a local service take no time, so `sleep` in the loop; an event that is `due` must remove what made it due",
    )))
}
