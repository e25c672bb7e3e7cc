//! What passes between the protocol and its sender, store, provider and owner.

use serde::{Deserialize, Serialize};

use crate::{Evidence, Key, Payload, Reason, Record, Time};

/// What a sender asks for, perhaps many times.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    /// Which operation it is.
    pub key: Key,
    /// What the provider needs to perform it.
    pub payload: Payload,
}

impl Request {
    /// A request for `payload` under `key`.
    pub fn new(key: Key, payload: impl Into<Payload>) -> Self {
        Self { key, payload: payload.into() }
    }
}

/// What the sender is told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub enum Reply {
    /// The provider acted, and gave this receipt.
    Confirmed(Payload),
    /// The provider did not act and will not, for this reason.
    Declined(Payload),
    /// The key was first used with another payload. Nothing is done for this one.
    Mismatch,
    /// The operation is reserved and has no outcome yet. Ask again with the same key.
    InProgress,
    /// The provider may have acted. The reconciler will find out; ask again with the same key.
    Uncertain,
    /// The provider may have acted, and a person will find out.
    Escalated {
        /// Who.
        owner: String,
    },
}

/// A call that makes the provider act.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Send [`Key::token`] as the idempotency key, and as a reference that a search can find.
    pub request: Request,
    /// Whether an earlier call may have been made. See [`Outcome::Declined`].
    pub repeat: bool,
    /// The call must not be sent after this time, not by a client's own retries either.
    pub deadline: Time,
}

/// A definite answer of the provider. Anything less is a [`Failure`](crate::Failure).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// It acted, and gave this receipt.
    Confirmed(Payload),
    /// It refused for good, for this reason.
    ///
    /// For a [repeated](Call::repeat) call, that must hold for the earlier calls too: the
    /// provider keeps the refusal under the key. A rate limit, a failed login or "key in use"
    /// says nothing of them, and is a failure.
    Declined(Payload),
}

/// What a store did with a conditional write.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub enum Write {
    /// It is durable.
    Done,
    /// Nothing changed, because the store holds this record.
    Refused(Box<Record>),
}

/// An operation that the reconciler hands to a person.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    /// Which one. Its payload stays in the store.
    pub key: Key,
    /// Who owns it.
    pub owner: String,
    /// Why.
    pub reason: Reason,
    /// When the first request came.
    pub reserved_at: Time,
    /// How many attempts the reconciler began.
    pub attempts: u32,
    /// What the provider said, oldest first. A crashed attempt leaves nothing here.
    pub evidence: Vec<Evidence>,
    /// No call starts after this time. One that started before may still arrive.
    pub lease_ends: Time,
    /// When the owner is reminded, unless the case is resolved.
    pub next_check: Time,
}

/// What one pass of the reconciler did with the operations that were due.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Summary {
    /// They have an outcome now.
    pub settled: u32,
    /// They are still uncertain, and wait for another attempt.
    pub postponed: u32,
    /// Their owner was told, or reminded.
    pub escalated: u32,
    /// Someone else got there first.
    pub skipped: u32,
    /// The store or the desk did not answer. They come up again.
    pub failed: u32,
}

impl std::ops::AddAssign for Summary {
    fn add_assign(&mut self, Self { settled, postponed, escalated, skipped, failed }: Self) {
        self.settled += settled;
        self.postponed += postponed;
        self.escalated += escalated;
        self.skipped += skipped;
        self.failed += failed;
    }
}

/// What came of an owner's decision.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub enum Resolution {
    /// The decision is stored.
    Recorded,
    /// Nothing changed: the operation is not escalated, and stands like this.
    NotEscalated(Reply),
    /// Nothing changed: it cannot be declined or tried again while a call may still start.
    TooEarly {
        /// When that ends.
        lease_ends: Time,
    },
    /// Nothing changed: the operation has evidence that speaks against the decision, or that is newer.
    Reopened,
    /// There is no such operation.
    NotFound,
}
