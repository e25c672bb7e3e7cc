//! The sender, the faults and the properties of unavez, and the searches over them.
//!
//! A front end implements [`Program`]. The engine returns findings as data, and knows nothing of
//! languages, terminals or files.
//!
//! | To | Call |
//! |---|---|
//! | Explore every run | [`check`] |
//! | Try random runs | [`sample`] |
//! | Take a saved run again | [`replay`] |
//! | Choose each step yourself | [`simulate`] |
//! | Get every state of a small model | [`graph`] |
//! | Judge runs that are scheduled elsewhere | [`Schedule`] |

mod counterfactual;
mod env;
mod error;
mod graph;
mod host;
mod machine;
mod memo;
mod monitor;
mod program;
mod reduction;
mod replay;
mod report;
mod run;
mod sample;
mod schedule;
mod search;
mod space;
mod spec;
mod symmetry;
mod time;
mod timing;
mod trace;
mod value;
mod what_if;

pub use counterfactual::{CallSite, Change, ChangeKind, Counterfactuals, Rerun, Variation, WhatIf};
pub use env::{Env, Hint, Rival};
pub use error::{ModelError, RunError};
pub use graph::{Arrow, NoGraph, Node, StateGraph};
pub use host::{Budget, Host, Limits, Progress, Threads};
#[cfg(feature = "native")]
pub use host::{Native, default_max_memory, release_freed_memory};
pub use program::{Attempts, Halt, Labels, Opaque, Packed, Program, Served, Services, Stop, View};
pub use replay::Replayed;
pub use report::{BoundReached, Cut, Finding, Growth, Property, Report, Uncaught, Verdict};
pub use run::{Choice, Outlook, Run};
pub use sample::Sampling;
pub use schedule::{Findings, Judgement, Rounds, Schedule, settle};
#[cfg(feature = "reference")]
pub use search::reference;
pub use spec::*;
pub use symmetry::{Component, MOST_NAMED, Symmetry};
#[cfg(feature = "reference")]
pub use time::ticks;
pub use time::{Clock, Moment};
pub use timing::{Outlasted, Seconds, StepTime, Threshold, Timing};
pub use trace::*;
pub use value::{Brackets, Float, Value, write_escaped};

use host::Workers;
use machine::Machine;
use reduction::Variant;

/// Explores every run within the bounds, and reports each finding with its shortest run and its
/// [`Counterfactuals`].
pub fn check(program: &dyn Program, limits: &Limits) -> Result<Report, RunError> {
    simulate(program, limits, |run| run.check().map(|report| run.explain(report)))
}

/// Tries random runs, and shrinks those that fail. The report is never complete.
pub fn sample(program: &dyn Program, sampling: &Sampling, limits: &Limits) -> Result<Report, RunError> {
    simulate(program, limits, |run| sample::sample(&run, *sampling).map(|report| run.explain(report)))
}

/// Takes the steps of a saved trace again.
pub fn replay(program: &dyn Program, steps: &[Step], limits: &Limits) -> Result<Replayed, RunError> {
    simulate(program, limits, |run| match replay::replay(run.clone(), steps)? {
        Replayed::Violated(findings) => {
            Ok(Replayed::Violated(run.explain(Report { findings, ..Report::default() }).findings))
        }
        other => Ok(other),
    })
}

/// The state graph, if it has at most `max_states` states.
pub fn graph(
    program: &dyn Program,
    max_states: usize,
    limits: &Limits,
) -> Result<Result<StateGraph, NoGraph>, RunError> {
    simulate(program, limits, |run| graph::graph(&run, max_states))
}

/// Gives `steer` a run before its first step. The limits apply to all that it does with it.
pub fn simulate<T>(
    program: &dyn Program,
    limits: &Limits,
    steer: impl FnOnce(Run) -> Result<T, RunError>,
) -> Result<T, RunError> {
    simulate_variant(program, limits, Variant::Real, steer)
}

fn simulate_variant<T>(
    program: &dyn Program,
    limits: &Limits,
    variant: Variant,
    steer: impl FnOnce(Run) -> Result<T, RunError>,
) -> Result<T, RunError> {
    let (machine, workers) =
        (Machine::new(program, Budget::new(limits).into(), variant), Workers::new(limits));
    steer(Run::new(&machine, &workers)?)
}
