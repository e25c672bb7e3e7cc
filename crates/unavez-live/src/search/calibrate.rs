//! The first runs, which have no faults and show what kind of application this is.

use std::time::{Duration, Instant};

use unavez_engine::{Action, Answer, Property};

use crate::rig::Rig;
use crate::run::{Move, Run};
use crate::stop::{Result, Stop};
use crate::volatile;

/// The first process is watched for at least this long after its last answer.
const VIGIL: Duration = Duration::from_secs(1);
/// And for this long if the answer promised something that has not happened, and no job could do it.
const LONG_VIGIL: Duration = Duration::from_secs(5);

/// What a run without faults did.
struct Plain {
    shapes: Vec<String>,
    transcript: String,
    blank: String,
}

/// Runs the requests on two fresh processes, and then again on the second of them.
pub fn calibrate(rig: &mut Rig) -> Result<()> {
    let first = plain_run(rig, true)?;
    rig.has_keys_by_the_second = rig.services.iter().any(|service| service.has_keys_by_the_second());
    rig.sentinel = rig.slots[0].take();
    // Its locks must not stand in the way of later runs.
    for connection in rig.sentinel.iter_mut().flat_map(|process| &mut process.connections) {
        if !connection.session.describe().is_empty() {
            connection.session.close()?;
            connection.client = None;
        }
    }
    rig.stock_up(rig.file.app.get_ref().workers)?;
    let second = plain_run(rig, true)?;
    if let Some((one, other)) = first.shapes.iter().zip(&second.shapes).find(|(one, other)| one != other) {
        return Err(Stop::Differs(format!(
            "With no fault, one fresh process had `{one}` where another had `{other}`."
        )));
    }
    rig.constants.extend(
        volatile::tokens(&first.transcript).intersection(&volatile::tokens(&second.transcript)).cloned(),
    );
    if !rig.remembers {
        let third = plain_run(rig, false)?;
        // A value that fresh processes agree on and a used one does not, such as a counter, comes from memory.
        rig.remembers =
            third.shapes != second.shapes || first.blank == second.blank && third.blank != second.blank;
    }
    Ok(())
}

fn plain_run(rig: &mut Rig, is_fresh: bool) -> Result<Plain> {
    let is_first = rig.runs == 0;
    let mut run = Run::new(rig, is_fresh)?;
    run.make(&Move::Start { slot: 0, request: Some(0) })?;
    run.finish_attempts(true)?;
    if is_first {
        judge_first_attempt(&mut run)?;
    }
    run.settle()?;
    Ok(Plain {
        shapes: run.shapes.clone(),
        transcript: run.transcript.clone(),
        blank: run.blank_transcript(),
    })
}

fn judge_first_attempt(run: &mut Run) -> Result<()> {
    let has_called = run.schedule.steps().iter().any(|step| step.service().is_some());
    let retries =
        run.schedule.steps().iter().any(|step| step.action == Action::Return { answer: Some(Answer::Retry) });
    let (route, status) = (run.rig.file.requests[0].send.clone(), run.last_status);
    let answered =
        if status == 0 { "a broken connection".to_owned() } else { format!("the status {status}") };
    let judgement = run.judgement();
    let is_owed = !judgement.end.requests[0].settled
        || judgement.findings.iter().any(|it| it.property == Property::FalseConfirmation);
    if (200..300).contains(&status) && is_owed && run.rig.file.app.get_ref().job.is_none() {
        let since = run.rig.slots[0].as_ref().and_then(|process| process.idle_since);
        keep_vigil(run.rig, since, if has_called || status == 202 { LONG_VIGIL } else { VIGIL })?;
    }
    let Some(process) = &run.rig.slots[0] else { return Ok(()) };
    let error = run.rig.services.iter().find_map(|service| service.last_error());
    if let Some(error) = error.filter(|_| !(200..300).contains(&status)) {
        let message = format!(
            "with no fault, the application answered {route} with {answered}, after the error: {error}"
        );
        return Err(process
            .group
            .failure(message)
            .help("the database starts empty: `schema` or `setup` must fill it"));
    } else if !has_called {
        let variables =
            Vec::from_iter(run.rig.file.services().map(|(_, variable)| variable.get_ref().as_str()));
        let message =
            format!("the application answered {route} with {answered}, and made no call to any proxy");
        return Err(process.group.failure(message).help(format!(
            "it is probably using its real stores, so no other request was sent. Make it read {}, and check the request",
            variables.join(", ")
        )));
    } else if retries && !(1..500).contains(&status) {
        return Err(process
            .group
            .failure(format!("with no fault, the application answered {route} with {answered}")));
    }
    Ok(())
}

/// Stops if an idle process makes a call before this long has passed.
fn keep_vigil(rig: &mut Rig, since: Option<Instant>, length: Duration) -> Result<()> {
    loop {
        rig.refuse_late_calls()?;
        if since.is_none_or(|since| since.elapsed() >= length) {
            return Ok(());
        }
        rig.poll()?;
        std::thread::sleep(VIGIL / 100);
    }
}

/// Stops if the first process has made a call since its last answer, waiting for that if need be.
pub fn end_vigil(rig: &mut Rig) -> Result<()> {
    let since = rig.sentinel.as_ref().and_then(|process| process.idle_since);
    keep_vigil(rig, since, VIGIL)
}
