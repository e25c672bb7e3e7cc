//! Runs loom once without a crash, and once for each crash point.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, mpsc};
use std::{mem, thread};

use unavez_engine::{Action, Cut, Ending, Findings, ModelError, RunError, Service, Spec, Step};
use unavez_harness::shared::{Panic, Sources, Unwound, catch, lock};

use crate::execution::{Abort, Crash, Shared};
use crate::{Outcome, Threads, caps, sight};

/// Once there is a finding, each crash point gets at most this many schedules.
const SCHEDULES_IF_BROKEN: u64 = 300;

pub fn explore<S: Send + Sync + 'static>(threads: Threads<S>) -> Outcome {
    let sources = Sources::new(threads.origin);
    let spec = match threads.spec() {
        Ok(spec) => spec,
        Err(mistake) => {
            let error = Box::new(ModelError { site: Some(sources.site(threads.origin)), ..mistake });
            let spec = Spec { sources: sources.load(), ..Spec::default() };
            return Outcome::new(spec, Err(RunError { error, trace: Vec::new() }), None, None);
        }
    };
    let findings =
        Findings::named_by(|spec, finding| unavez_report::cause(spec, finding).map(|it| it.to_string()));
    let (ended, end) = mpsc::channel();
    let shared = Arc::new(Shared {
        spec,
        requests: threads.requests.clone(),
        sources,
        log: Mutex::default(),
        sight: Mutex::default(),
        findings: Mutex::new(findings),
        crash_points: Mutex::default(),
        ended,
    });
    let threads = Arc::new(threads);
    let all = (threads.clone(), shared.clone());
    thread::spawn(move || {
        let _counting = tracing::subscriber::set_default(sight::Counter);
        all.1.ended.send(guard(|| every_crash(&all.0, &all.1)).flatten()).is_ok()
    });
    let ended = end.recv().expect("`shared` holds a sender");

    let (mut gave_up, mut mistake, cut) = (None, None, ended.is_err().then_some(Cut::Interrupted));
    match ended {
        Ok(()) | Err(Abort::Enough) => {}
        Err(Abort::Capped(variable)) => gave_up = Some(caps::capped_by(variable)),
        Err(Abort::Panic(panic, _))
            if panic.message.starts_with("Model exceeded maximum number of branches") =>
        {
            gave_up = Some(caps::too_long());
        }
        Err(Abort::Panic(panic, who)) => mistake = weigh_panic(&shared, panic, who.as_deref()),
        Err(Abort::Mistake(error)) => mistake = Some(error),
    }
    let (findings, count) = (lock(&shared.findings), threads.duties().len());
    if cut.is_none() && findings.is_empty() && count > 1 {
        gave_up = lock(&shared.sight).blind_spot::<S>(&threads.atomic);
    }
    let result = mistake.map_or_else(
        || Ok(findings.report(cut)),
        |error| Err(RunError { error: Box::new(error), trace: lock(&shared.log).schedule.steps().to_vec() }),
    );
    let mut spec = Spec { sources: shared.sources.load(), ..shared.spec.clone() };
    let traces =
        result.iter().flat_map(|report| &report.findings).flat_map(|it| it.trace.iter().chain(&it.epilogue));
    for name in traces.filter_map(Step::service) {
        if spec.services.iter().all(|service| service.name != name) {
            spec.services.push(Service { name: name.to_owned(), ..Service::default() });
        }
    }
    let assumed = String::from_iter(
        threads.atomic.iter().map(|name| format!(", with each call to {name} as one step")),
    );
    let bounds = match cut {
        None => format!(
            "{count} threads under loom{assumed}, at {} crash points ({} schedules)",
            lock(&shared.crash_points).values().sum::<usize>(),
            findings.schedules()
        ),
        Some(_) => format!("{count} threads under loom"),
    };
    Outcome::new(spec, result, gave_up, Some(bounds))
}

fn guard<T>(code: impl FnOnce() -> T) -> Result<T, Abort> {
    catch(code).map_err(|unwound| match unwound {
        Unwound::Stopped(abort) => abort,
        Unwound::Panicked(panic) => Abort::Panic(panic, None),
    })
}

fn every_crash<S: Send + Sync + 'static>(
    threads: &Arc<Threads<S>>,
    shared: &Arc<Shared>,
) -> Result<(), Abort> {
    let (builder, caps) = caps::builder();
    let mut incomplete = caps.pruning().map(Abort::Capped);
    let mut every_schedule = |crash| loop {
        let all = (threads.clone(), shared.clone());
        let enough = lock(&shared.findings).schedules() + SCHEDULES_IF_BROKEN;
        let schedule = move || {
            let (threads, shared) = all.clone();
            let count = lock(&shared.findings).schedules();
            let is_enough = count >= enough && !lock(&shared.findings).is_empty();
            if let Some(why) = caps.reached(count).map(Abort::Capped).or(is_enough.then_some(Abort::Enough)) {
                resume_unwind(Box::new(why));
            }
            // This is the first thread that loom tears down after a panic outside the attempts.
            if let Err(why) = guard(|| threads.execute(shared, crash)) {
                all.1.abandon(why);
            }
        };
        match guard(|| builder.check(schedule)) {
            Err(Abort::Enough) => _ = incomplete.get_or_insert(Abort::Enough),
            Err(why) => return Err(why),
            Ok(()) => {}
        }
        if !lock(&shared.sight).widen() {
            return Ok(());
        }
    };
    every_schedule(None)?;
    // Up to its crash a thread runs as it does without one, so every crash point has been met.
    let crash_points = lock(&shared.crash_points).clone();
    for (duty, points) in crash_points {
        // Threads with one duty are alike, so only the first of them needs to crash.
        let thread =
            threads.duties().iter().position(|&other| other == duty).expect("a thread had this duty");
        (0..points).try_for_each(|after| every_schedule(Some(Crash { thread, after })))?;
    }
    incomplete.map_or(Ok(()), Err)
}

/// A panic in an attempt and a deadlock are findings. Any other panic is a mistake.
fn weigh_panic(shared: &Shared, panic: Panic, who: Option<&unavez_engine::Attempt>) -> Option<ModelError> {
    let (mut log, mut findings) = (lock(&shared.log), lock(&shared.findings));
    if panic.message.starts_with("deadlock; threads") {
        for mut step in mem::take(&mut log.open) {
            if let Action::Call { outcome, .. } = &mut step.action {
                *outcome = Some(unavez_engine::Outcome::Waits);
            }
            log.schedule.push(step);
        }
        log.schedule.deadlock();
        findings.add(&shared.spec, &log.schedule);
        return None;
    }
    let site = panic.site(&shared.sources);
    let Some(who) = who else {
        return Some(ModelError {
            site,
            ..ModelError::new(format!("a panic outside the attempts: {}", panic.message))
        });
    };
    log.end_within(who, Ending::Assertion { message: panic.message, site });
    findings.add(&shared.spec, &log.schedule);
    None
}
