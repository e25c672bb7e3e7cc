//! Writing an outcome down, over whatever others wrote meanwhile.

use super::hold::Hold;
use super::{Command, Event};
use crate::record::restarts;
use crate::{Observation, Open, Outcome, Policy, Reason, Record, State, Time, Write};

/// An outcome on its way to the store.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Recording {
    hold: Hold,
    pub outcome: Outcome,
    /// The write that is under way.
    writing: Record,
}

pub(super) enum Progress {
    Retry(Command),
    /// The store holds this, and there is nothing more to write.
    Stored(State),
    Failed,
}

impl Recording {
    pub fn start(hold: Hold, outcome: Outcome) -> (Self, Command) {
        let writing = hold.record.then(outcome.clone().into());
        let command = Command::replace(writing.clone());
        (Self { hold, outcome, writing }, command)
    }

    pub fn step(&mut self, event: Event, policy: &Policy, now: Time) -> Progress {
        let stored = match event {
            Event::Wrote(Write::Done) => return Progress::Stored(self.writing.state.clone()),
            Event::Wrote(Write::Refused(stored)) if stored.supersedes(&self.writing) => stored,
            _ => return Progress::Failed,
        };
        let Some(state) = self.state_after(&stored.state, policy, now) else {
            return Progress::Stored(stored.state);
        };
        self.writing = stored.then(state);
        Progress::Retry(Command::replace(self.writing.clone()))
    }

    /// What should replace `stored`, if anything.
    fn state_after(&self, stored: &State, policy: &Policy, now: Time) -> Option<State> {
        match (stored, &self.outcome) {
            (State::Confirmed(_) | State::Escalated { reason: Reason::Contradiction, .. }, _) => None,
            (State::Declined(_), Outcome::Declined(_)) => None,
            (State::Declined(_), Outcome::Confirmed(receipt)) => {
                let mut hold = self.hold.clone();
                hold.note(Observation::Receipt(receipt.clone()), now);
                let open = Open { next_check: now, ..hold.open };
                Some(State::Escalated { owner: policy.owner.clone(), reason: Reason::Contradiction, open })
            }
            (_, Outcome::Declined(_)) if stored.open().is_some_and(|open| self.is_overtaken(open)) => None,
            _ => Some(self.outcome.clone().into()),
        }
    }

    /// A refusal of the first call speaks for that call alone, so it settles nothing once the
    /// reconciler may have made another. No refusal speaks for a call that the owner allowed later.
    fn is_overtaken(&self, stored: &Open) -> bool {
        self.hold.is_first && stored.attempts > 0 && stored.repeat_before.is_some()
            || restarts(&stored.evidence) != restarts(&self.hold.open.evidence)
    }
}
