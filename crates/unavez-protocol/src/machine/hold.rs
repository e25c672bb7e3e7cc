//! The right to call the provider.

use crate::{Call, Evidence, Observation, Open, Record, Request, State, Time};

/// A version of an open record that its holder wrote, and what it has learnt since.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hold {
    pub record: Record,
    pub open: Open,
    /// Whether no earlier call can take effect.
    pub is_first: bool,
}

impl Hold {
    pub fn request(&self) -> Request {
        Request { key: self.record.key.clone(), payload: self.open.payload.clone() }
    }

    /// The call that the holder may start now. The write that gave the hold may have been slow,
    /// so this is asked after it.
    pub fn call(&self, now: Time) -> Option<Call> {
        let Open { repeat_before, lease_ends, .. } = self.open;
        let repeat = !self.is_first;
        let deadline = match repeat_before {
            Some(_) if self.key_is_near_expiry(now) => return None,
            Some(end) => end.min(lease_ends),
            None if repeat => return None,
            None => lease_ends,
        };
        (now <= deadline).then(|| Call { request: self.request(), repeat, deadline })
    }

    pub fn key_is_near_expiry(&self, now: Time) -> bool {
        self.open.repeat_before.is_some_and(|end| now >= end)
    }

    pub fn note(&mut self, saw: Observation, at: Time) {
        self.open.evidence.push(Evidence { at, saw });
    }

    /// The next version, which leaves the operation to a later attempt.
    pub fn postpone(self, next_check: Time) -> Record {
        self.record.then(State::Uncertain(Open { next_check, ..self.open }))
    }
}
