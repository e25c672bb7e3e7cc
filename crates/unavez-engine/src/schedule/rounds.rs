//! The end of a run: with no more faults, the sender retries and the jobs run, one at a time.

use super::Schedule;
use crate::spec::{RoleKind, Spec};

/// What [`settle`] needs of a front end.
pub trait Rounds {
    /// Why a run cannot go on.
    type Error;

    /// Lends the schedule that its attempts are recorded in.
    fn with_schedule<T>(&mut self, work: impl FnOnce(&mut Schedule) -> T) -> T;

    /// Called before each round, where time can pass. `false` says that no round can change anything.
    fn begin_round(&mut self) -> Result<bool, Self::Error> {
        Ok(true)
    }

    /// Runs one attempt of a role to its end, with no fault. `false` says that it never gets there.
    fn attempt(&mut self, role: usize, request: Option<usize>) -> Result<bool, Self::Error>;
}

/// Runs rounds until nothing is owed. If something still is after `most` of them, the run is `stuck`.
///
/// The first runs in any case, because a job can still do harm when all is settled.
pub fn settle<R: Rounds>(spec: &Spec, most: usize, run: &mut R) -> Result<(), R::Error> {
    let mut rounds = Vec::new();
    while rounds.len() < most {
        let first_step = run.with_schedule(|schedule| schedule.steps.len());
        if !run.begin_round()? {
            break;
        }
        rounds.push(first_step);
        let has_ended = round(spec, run)?;
        let judgement = run.with_schedule(|schedule| schedule.judge(spec));
        if !has_ended || judgement.is_over || judgement.end.settled {
            break;
        }
    }
    run.with_schedule(|schedule| schedule.rounds = Some(rounds));
    Ok(())
}

fn round<R: Rounds>(spec: &Spec, run: &mut R) -> Result<bool, R::Error> {
    for (number, request) in spec.requests.iter().enumerate() {
        let is_due = run.with_schedule(|it| it.is_open(&request.label) && it.may_deliver(spec, number));
        if is_due && !run.attempt(request.handler, Some(number))? {
            return Ok(false);
        }
    }
    for (number, _) in spec.roles.iter().enumerate().filter(|(_, role)| role.kind == RoleKind::Job) {
        if !run.attempt(number, None)? {
            return Ok(false);
        }
    }
    Ok(true)
}
