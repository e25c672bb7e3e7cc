//! What is stored. The serialised form is stable: a new field needs a default, and an old one
//! keeps its meaning.

use serde::{Deserialize, Serialize};

use crate::{Case, Fingerprint, Key, Outcome, Payload, Reply, Time};

/// Everything that is known about one operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    /// Which operation.
    pub key: Key,
    /// Which payload the key was first used with.
    pub fingerprint: Fingerprint,
    /// 1 when reserved, and one more with each write.
    pub version: u32,
    /// When the first request came.
    pub reserved_at: Time,
    /// Where the operation stands.
    pub state: State,
}

/// Where an operation stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// A handler holds it, or did until it crashed.
    Reserved(Open),
    /// The provider may have acted, or may still act. This is not a failure.
    Uncertain(Open),
    /// It is still uncertain, and a person owns it. The reconciler calls the provider no more.
    Escalated {
        /// Who.
        owner: String,
        /// Why.
        reason: Reason,
        /// What is known.
        open: Open,
    },
    /// The provider acted, and gave this receipt.
    Confirmed(Payload),
    /// The provider did not act and will not, for this reason.
    Declined(Payload),
}

/// What is kept until an operation has an outcome.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Open {
    /// What the request asks for.
    pub payload: Payload,
    /// When the provider's key is near its expiry. `None` if the call must not be repeated at all.
    pub repeat_before: Option<Time>,
    /// The end of the last lease. No holder so far starts a call after it.
    pub lease_ends: Time,
    /// When the reconciler takes the operation up next.
    pub next_check: Time,
    /// How many attempts the reconciler has begun, including those in which it crashed.
    pub attempts: u32,
    /// What the provider said, oldest first.
    pub evidence: Vec<Evidence>,
}

/// Something that was seen of the provider.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Evidence {
    /// When.
    pub at: Time,
    /// What.
    pub saw: Observation,
}

/// Something that happened and settled nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observation {
    /// A call to act got no clear answer.
    NoAnswer,
    /// A search found nothing. Searches lag and calls arrive late, so that proves nothing.
    EmptySearch,
    /// A search got no answer.
    FailedSearch,
    /// The provider gave this receipt for an operation that was recorded as declined.
    Receipt(Payload),
    /// A call to act certainly never left.
    NotSent,
    /// The owner found that nothing has happened or will, and decided to try again.
    TryAgain,
    /// The reconciler took up the one more call that either of those allows.
    CallingAgain,
}

/// Why a person owns an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The reconciler has used all its attempts.
    AttemptsExhausted,
    /// One more call might find the key forgotten, and act again.
    KeyNearExpiry,
    /// The provider acted although the operation was recorded as declined.
    Contradiction,
}

impl Record {
    /// When the reconciler should take this record up, unless it has an outcome. Index it.
    pub fn next_check(&self) -> Option<Time> {
        self.state.open().map(|open| open.next_check)
    }

    /// What the owner is told, if the operation is escalated.
    pub fn case(&self) -> Option<Case> {
        let State::Escalated { owner, reason, open } = &self.state else { return None };
        Some(self.case_of(owner, *reason, open))
    }

    pub(crate) fn case_of(&self, owner: &str, reason: Reason, open: &Open) -> Case {
        let Open { attempts, evidence, lease_ends, next_check, .. } = open.clone();
        let (key, owner, reserved_at) = (self.key.clone(), owner.to_owned(), self.reserved_at);
        Case { key, owner, reason, reserved_at, attempts, evidence, lease_ends, next_check }
    }

    /// The next version.
    pub(crate) fn then(&self, state: State) -> Self {
        Self { key: self.key.clone(), version: self.version.wrapping_add(1), state, ..*self }
    }

    /// Whether this record explains why `refused` was refused: it is a later version of the same
    /// reservation. Writing again over anything else could loop, or hit a key that was deleted
    /// and used anew.
    pub(crate) fn supersedes(&self, refused: &Self) -> bool {
        let reservation = |record: &Self| (record.fingerprint, record.reserved_at);
        reservation(self) == reservation(refused) && self.version >= refused.version
    }
}

impl Open {
    /// Whether a call without a key is allowed, because no earlier one can take effect.
    ///
    /// Without keys there is one right to call. The handler has it first, and whoever knows that it
    /// went unused puts it back as the last evidence. The next claim takes it out, in the same write.
    pub(crate) fn allows_a_call(&self) -> bool {
        self.repeat_before.is_none()
            && self
                .evidence
                .last()
                .is_some_and(|last| matches!(last.saw, Observation::NotSent | Observation::TryAgain))
    }
}

/// How often the owner has decided to try again. What was learnt before that says nothing of later calls.
pub(crate) fn restarts(evidence: &[Evidence]) -> usize {
    evidence.iter().filter(|evidence| evidence.saw == Observation::TryAgain).count()
}

impl State {
    /// The stored name: `reserved`, `uncertain`, `escalated`, `confirmed` or `declined`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Reserved(_) => "reserved",
            Self::Uncertain(_) => "uncertain",
            Self::Escalated { .. } => "escalated",
            Self::Confirmed(_) => "confirmed",
            Self::Declined(_) => "declined",
        }
    }

    /// What is kept while there is no outcome.
    pub fn open(&self) -> Option<&Open> {
        match self {
            Self::Reserved(open) | Self::Uncertain(open) | Self::Escalated { open, .. } => Some(open),
            Self::Confirmed(_) | Self::Declined(_) => None,
        }
    }

    /// What a request with the right payload is told.
    pub fn reply(&self) -> Reply {
        match self {
            Self::Reserved(_) => Reply::InProgress,
            Self::Uncertain(_) => Reply::Uncertain,
            Self::Escalated { owner, .. } => Reply::Escalated { owner: owner.clone() },
            Self::Confirmed(receipt) => Reply::Confirmed(receipt.clone()),
            Self::Declined(reason) => Reply::Declined(reason.clone()),
        }
    }
}

impl From<Outcome> for State {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Confirmed(receipt) => Self::Confirmed(receipt),
            Outcome::Declined(reason) => Self::Declined(reason),
        }
    }
}
