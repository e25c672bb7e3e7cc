//! The whole check. It begins again whenever it learns that it assumed too much of the application.

mod calibrate;
mod explore;
mod graph;

use std::time::Duration;

use unavez_engine::{Cut, Findings, Report, Spec};

use crate::file;
use crate::rig::{Rig, works_by_itself};
use crate::run::LONGEST_POLL;
use crate::stop::{Result, Stop};
use explore::Explorer;

/// A call that comes later than this after a response is not waited for.
const LONGEST_LINGER: Duration = Duration::from_secs(10);
const MOST_RESTARTS: usize = 4;

/// Returns the report, with the spec as the search came to understand it.
pub fn check(mut rig: Rig, is_plain: bool) -> Result<(Spec, Report)> {
    let (mut is_calibrated, mut restarts) = (false, 0);
    loop {
        let (mut explorer, mut findings) = (Explorer::new(is_plain), Findings::default());
        let mut result = if is_calibrated { Ok(()) } else { calibrate::calibrate(&mut rig) };
        is_calibrated = result.is_ok();
        rig.spec.processes = rig.remembers.then_some(rig.file.app.get_ref().workers);
        result =
            result.and_then(|()| explorer.explore(&mut rig)).and_then(|()| calibrate::end_vigil(&mut rig));
        let begins_again = match &result {
            Err(Stop::Differs(_)) => is_calibrated && !rig.remembers,
            Err(Stop::Lingers(_) | Stop::Mistake(_)) => true,
            _ => false,
        };
        if !begins_again {
            rig.is_finishing = true;
            result = explorer.confirm(&mut rig, &mut findings).and(result);
            rig.is_finishing = false;
        }
        let (cut, note) = match result {
            Ok(()) => (None, None),
            Err(Stop::Cut(cut)) => (Some(cut), None),
            Err(Stop::Differs(_)) if is_calibrated && !rig.remembers => {
                rig.remembers = true;
                continue;
            }
            Err(Stop::Lingers(delay)) => {
                linger_longer(&mut rig, delay, &mut restarts)?;
                is_calibrated = false;
                continue;
            }
            Err(Stop::Differs(note)) => (Some(Cut::Unrepeatable), Some(note)),
            Err(Stop::HungUp(call)) => {
                let note = format!(
                    "The application kept giving up on `{call}` while it was held: raise its timeout for that."
                );
                (Some(Cut::Unrepeatable), Some(note))
            }
            Err(Stop::TooLong(note)) => (Some(Cut::TooLong), Some(note)),
            Err(mistake @ Stop::Mistake(_)) => return Err(mistake),
        };
        let report = report(&rig, explorer, &findings, cut, note);
        return Ok((rig.spec.clone(), report));
    }
}

/// Learns how long to wait after a response, as a check does, so that a replay sees the same calls.
pub fn prepare_replay(rig: &mut Rig) -> Result<()> {
    let mut restarts = 0;
    loop {
        match calibrate::calibrate(rig).and_then(|()| calibrate::end_vigil(rig)) {
            Err(Stop::Lingers(delay)) => linger_longer(rig, delay, &mut restarts)?,
            result => return result,
        }
    }
}

fn linger_longer(rig: &mut Rig, delay: Duration, restarts: &mut usize) -> Result<()> {
    *restarts += 1;
    if delay > LONGEST_LINGER || *restarts > MOST_RESTARTS {
        return Err(works_by_itself().help("or, if it is work for the request, set `linger` there"));
    }
    rig.linger += delay * 5 / 4;
    let mut processes = rig.slots.iter_mut().chain([&mut rig.sentinel]).filter_map(Option::take);
    processes.try_for_each(|process| process.kill().map(drop))
}

fn report(
    rig: &Rig,
    explorer: Explorer,
    findings: &Findings,
    cut: Option<Cut>,
    note: Option<String>,
) -> Report {
    let mut report = Report { states: explorer.graph.nodes.len() as u64, ..findings.report(cut) };
    let met =
        if report.states > 0 { explorer.graph.kinds_met(rig.spec.max_faults) } else { Default::default() };
    report.faults_met = met.iter().map(|&kind| kind.to_owned()).collect();
    report.faults_not_met =
        file::kinds().filter(|it| !met.contains(it) && rig.spec.allows(it, None)).map(String::from).collect();
    report.faults_not_met.sort();
    report.may_need_a_person = rig.has_escalated;
    let is_clean = report.findings.is_empty() && cut.is_some_and(|cut| cut != Cut::Unrepeatable);
    report.complete_up_to = explorer.complete_up_to.filter(|_| is_clean);

    let (runs, rounds) = (rig.runs, rig.file.app.get_ref().rounds);
    report.notes.extend(note);
    report.notes.push(format!(
        "It took {runs} runs of real processes. After its faults, a run had {rounds} rounds of retries in which to settle."
    ));
    report.notes.extend(
        rig.remembers.then(|| "Processes may keep state in memory, so every run had fresh ones.".to_owned()),
    );
    if !rig.linger.is_zero() {
        report
            .notes
            .push(format!("Calls up to {:.1} s after a response were waited for.", rig.linger.as_secs_f64()));
    }
    let endless = |calls| {
        format!(
            "A loop on `{calls}` went on for {} s, and was taken never to give up.",
            LONGEST_POLL.as_secs()
        )
    };
    report.notes.extend(rig.endless.iter().map(endless));
    let unused =
        |name| format!("No run called {name}. If the application does use it, it is using the real one.");
    report.notes.extend(rig.unused.iter().filter(|_| cut.is_none()).map(unused));
    report.notes.extend(explorer.notes);
    report
}
