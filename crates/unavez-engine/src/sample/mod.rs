//! Random runs, for bounds too large to exhaust.
//!
//! Each run depends only on the seed and its own number, so the result does not depend on threads.

mod play;
mod shrink;

use crate::error::RunError;
use crate::report::{Cut, Finding, Report};
use crate::run::{Cursor, Failure, Run};
use play::Sample;

/// The runs between two looks at what has been found.
const BLOCK: u64 = 256;
/// In large bounds most results are never needed again, so the caches are emptied past this many.
const MOST_CACHED: usize = 200_000;

/// Which random runs to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// The same seed gives the same runs, and different seeds unrelated ones.
    pub seed: u64,
    /// How many.
    pub runs: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { seed: 0, runs: 10_000 }
    }
}

/// `start` has taken no step.
pub fn sample(start: &Run, sampling: Sampling) -> Result<Report, RunError> {
    let mut machine = start.machine().renewed();
    let mut seeds = fastrand::Rng::with_seed(sampling.seed);
    let (mut found, mut steps, mut met) = (Vec::<Sample>::new(), 0, 0);
    let mut left = if start.has_ended() { 0 } else { sampling.runs };
    while left > 0 && machine.budget.poll().is_none() {
        if machine.cached() > MOST_CACHED {
            machine = machine.renewed();
        }
        let origin = &Cursor::new(&machine).expect("the run began in the same way").0;
        let seeds: Vec<_> = (0..left.min(BLOCK)).map(|_| seeds.u64(..)).collect();
        left -= seeds.len() as u64;
        let mut runs = start.workers().map(true, seeds, |seed| play::randomly(origin, seed, &found));
        steps += runs.iter().map(|run| run.decisions.len() as u64).sum::<u64>();
        met = runs.iter().fold(met, |met, run| met | run.faults.kinds);
        runs.sort_by_key(|run| (run.faults.kinds.count_ones(), run.cost()));
        for run in runs.iter().filter(|run| run.failure.is_some()) {
            if !found.iter().any(|known| known.covers(run)) {
                let shrunk = shrink::shrink(origin, run);
                if shrunk.failure == Some(Failure::Error) {
                    return Err(narrate(start, &shrunk).expect_err("the run meets its error"));
                }
                found.retain(|known| !shrunk.covers(known));
                found.push(shrunk);
            }
        }
        machine.budget.advance(steps, machine.spec.max_faults);
    }
    let mut report =
        Report { states: steps, findings: start.findings().to_vec(), ..machine.report(met, false) };
    for sample in &found {
        report.findings.push(narrate(start, sample)?);
    }
    report.sort_findings();
    report.cut = Some(machine.budget.cut().unwrap_or(Cut::Sampled));
    Ok(report)
}

/// A failing run as a finding, or its error.
fn narrate(start: &Run, sample: &Sample) -> Result<Finding, RunError> {
    let mut run = start.clone();
    for decision in &sample.decisions {
        run.make(decision.resolve(run.cursor()))?;
    }
    Ok(run.finding_of(sample.failure.as_ref().expect("the run fails")))
}
