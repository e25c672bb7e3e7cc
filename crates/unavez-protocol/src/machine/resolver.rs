//! An owner's decision.

use std::mem;

use super::{Command, Event, Machine, Next};
use crate::record::restarts;
use crate::{
    Case, Evidence, Key, Observation, Open, Outcome, Reason, Record, Resolution, State, Time, Write,
};

/// Records what the owner of an escalated operation found out. It calls no provider.
///
/// [`Outcome::Declined`] promises that the action will never happen, which only the owner can know:
/// a call that timed out may still arrive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resolver {
    /// `None` is the decision to try again.
    outcome: Option<Outcome>,
    /// What the owner decided on. Without a case, that is the record as it is first read.
    basis: Option<Basis>,
    phase: Phase,
}

/// Why an operation was escalated, and after how many decisions to try again.
type Basis = (Reason, usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Phase {
    New(Key),
    Loading,
    Writing(Box<Record>),
    Ended,
}

impl Resolver {
    /// A decision that is not recorded yet.
    pub fn new(key: Key, outcome: Outcome) -> Self {
        Self { outcome: Some(outcome), basis: None, phase: Phase::New(key) }
    }

    /// The decision to hand the operation back to the reconciler, for one more call and a new count
    /// of attempts. Like a refusal, it promises that no earlier call has taken effect or will.
    ///
    /// A case allows one call, however often it is passed here.
    pub fn try_again(case: &Case) -> Self {
        let basis = Some((case.reason, restarts(&case.evidence)));
        Self { outcome: None, basis, phase: Phase::New(case.key.clone()) }
    }

    fn decide(&mut self, stored: &Record, now: Time) -> Next<Resolution> {
        let State::Escalated { reason, open, .. } = &stored.state else {
            return Next::Done(match self.is_in(&stored.state) {
                true => Resolution::Recorded,
                false => Resolution::NotEscalated(stored.state.reply()),
            });
        };
        let basis = (*reason, restarts(&open.evidence));
        let state = match &self.outcome {
            _ if *self.basis.get_or_insert(basis) != basis => return Next::Done(Resolution::Reopened),
            None if *reason == Reason::Contradiction => return Next::Done(Resolution::Reopened),
            None | Some(Outcome::Declined(_)) if now <= open.lease_ends => {
                return Next::Done(Resolution::TooEarly { lease_ends: open.lease_ends });
            }
            Some(outcome) => outcome.clone().into(),
            None => State::Uncertain(restarted(open.clone(), now)),
        };
        let record = stored.then(state);
        self.phase = Phase::Writing(Box::new(record.clone()));
        Next::Run(Command::replace(record))
    }

    /// Whether this decision has been stored already.
    fn is_in(&self, state: &State) -> bool {
        match (&self.outcome, state.open(), self.basis) {
            (Some(outcome), ..) => *state == State::from(outcome.clone()),
            (None, Some(open), Some((_, before))) => restarts(&open.evidence) > before,
            (None, ..) => false,
        }
    }
}

/// Nobody knows how long the provider will still keep the key, so the call is never repeated.
fn restarted(mut open: Open, now: Time) -> Open {
    open.evidence.push(Evidence { at: now, saw: Observation::TryAgain });
    Open { repeat_before: None, next_check: open.lease_ends, attempts: 0, ..open }
}

impl Machine for Resolver {
    type Output = Resolution;

    fn step(&mut self, event: Event, now: Time) -> Next<Resolution> {
        match (mem::replace(&mut self.phase, Phase::Ended), event) {
            (Phase::New(key), _) => {
                self.phase = Phase::Loading;
                Next::Run(Command::Load(key))
            }
            (Phase::Loading, Event::Loaded(None)) => Next::Done(Resolution::NotFound),
            (Phase::Loading, Event::Loaded(Some(stored))) => self.decide(&stored, now),
            (Phase::Writing(_), Event::Wrote(Write::Done)) => Next::Done(Resolution::Recorded),
            (Phase::Writing(record), Event::Wrote(Write::Refused(stored))) if stored.supersedes(&record) => {
                self.decide(&stored, now)
            }
            _ => Next::Unavailable,
        }
    }
}
