//! What the sender has heard and what has really been done: the part of a state that the properties read.

use crate::spec::Answer;

/// What the sender knows of one request, as bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Heard(u8);

impl Heard {
    const ANSWERS: u8 = (1 << Answer::ALL.len()) - 1;
    /// Only kept for a request that undoes something, since it matters to no other.
    const DELIVERED: u8 = 1 << 6;
    const GIVEN_UP: u8 = 1 << 7;

    pub fn given_up(self) -> bool {
        self.0 & Self::GIVEN_UP != 0
    }

    /// Whether it has a final answer.
    pub fn answered(self) -> bool {
        self.0 & Self::ANSWERS != 0
    }

    pub fn has(self, answer: Answer) -> bool {
        self.0 & 1 << answer as u8 != 0
    }

    pub(super) fn delivered(self) -> bool {
        self.0 & Self::DELIVERED != 0
    }

    pub fn hear(&mut self, answer: Answer) {
        self.0 |= 1 << answer as u8;
    }

    pub fn forget(&mut self, answer: Answer) {
        self.0 &= !(1 << answer as u8);
    }

    pub(super) fn deliver(&mut self) {
        self.0 |= Self::DELIVERED;
    }

    pub(super) fn give_up(&mut self) {
        self.0 |= Self::GIVEN_UP;
    }
}

/// The number of an interned name of a part, or of an action that nobody requested.
pub type PartId = u32;

/// A service, and what it acts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ActionId {
    /// The first request with the operation's id. `None` if nobody requested it.
    pub operation: Option<u16>,
    pub part: Option<PartId>,
    pub service: u16,
}

/// An action that has not been undone, with the first request that has its id and payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Act {
    pub action: ActionId,
    pub payload: Option<u16>,
}

/// What a violation is about. Only its first in a run counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Service(u16),
    /// An index into the predicates.
    Invariant(u32),
}

/// A change to the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Delivery { request: u16 },
    Answer { request: u16, answer: Answer },
    GiveUp { request: u16 },
    TaskReturned { role: u16 },
    Act(Act),
    Undo(ActionId),
    Escalate { operation: Option<u16> },
    Violated(Subject),
}

/// Its lists are sorted, so that equal histories are equal ledgers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ledger {
    /// For each request.
    pub heard: Box<[Heard]>,
    /// For each role, how many workers of a task have returned.
    pub returned: Box<[u8]>,
    /// A repeat is listed once more, unless it is harmless or its subject has been violated.
    pub(super) acts: Vec<Act>,
    /// The actions that were reversed after a request to undo them had been delivered.
    pub(super) reversed: Vec<ActionId>,
    pub(super) escalated: Vec<u16>,
    pub(super) violated: Vec<Subject>,
}

impl Ledger {
    pub fn is_violated(&self, subject: Subject) -> bool {
        self.violated.contains(&subject)
    }

    /// The ledger with request `to[n]` wherever it has request `n`.
    pub fn renamed(&self, to: &[u16]) -> Self {
        let Self { heard, returned, acts, reversed, escalated, violated } = self;
        let request = |request: u16| to[usize::from(request)];
        let action = |action: &ActionId| ActionId { operation: action.operation.map(request), ..*action };
        let mut renamed = Self {
            heard: heard.clone(),
            returned: returned.clone(),
            acts: acts
                .iter()
                .map(|act| Act { action: action(&act.action), payload: act.payload.map(request) })
                .collect(),
            reversed: reversed.iter().map(action).collect(),
            escalated: escalated.iter().copied().map(request).collect(),
            violated: violated.clone(),
        };
        heard.iter().zip(to).for_each(|(&heard, &to)| renamed.heard[usize::from(to)] = heard);
        renamed.acts.sort();
        renamed.reversed.sort();
        renamed.escalated.sort();
        renamed
    }

    /// The standing actions for an operation and its parts.
    pub(super) fn acts_for(&self, operation: Option<u16>) -> &[Act] {
        let rest = &self.acts[self.acts.partition_point(|act| act.action.operation < operation)..];
        &rest[..rest.partition_point(|act| act.action.operation == operation)]
    }
}

pub(super) fn insert<T: Ord>(set: &mut Vec<T>, item: T) {
    if let Err(at) = set.binary_search(&item) {
        set.insert(at, item);
    }
}
