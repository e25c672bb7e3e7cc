//! Broken variants of `unavez-protocol`, which the tests of each checker must catch.
//!
//! A twin is the real machine with its commands tampered with, so either driver runs it:
//! `driver.run(design.handler(&driver.policy, request))`. A provider that honours keys hides most
//! of these bugs, so check the twins against one that does not.

mod handler;
mod owner;
mod reconciler;

use std::time::Duration;

use unavez_protocol::Policy;

pub use handler::TwinHandler;
pub use owner::TwinResolver;
pub use reconciler::TwinReconciler;

/// The protocol, or one way to get it wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Design {
    /// The protocol as it is.
    Sound,
    /// It loads the key, and if that is free, inserts it and acts without heeding the insert.
    CheckThenInsert,
    /// It acts, and only then reserves and records.
    ActBeforeReserve,
    /// It reserves, records a confirmation, and only then acts.
    RecordBeforeAct,
    /// Its reconciler does nothing.
    NoReconciler,
    /// Its reconciler acts when a search finds nothing.
    EmptySearchAsAbsence,
    /// Its handler takes a call that got no answer, or that ended at its deadline, for one that never left.
    TimeoutAsNotSent,
    /// Its reconciler makes the call that never left, without first storing that it does.
    UnsentCallKept,
    /// It applies an owner's decision to try again to whichever case is open by then.
    DecisionUsedTwice,
}

impl Design {
    /// The twins of calling again without a key.
    pub const RETRY_TWINS: [Self; 3] =
        [Self::TimeoutAsNotSent, Self::UnsentCallKept, Self::DecisionUsedTwice];

    /// The twins of reserving, acting, recording and reconciling.
    pub const TWINS: [Self; 5] = [
        Self::CheckThenInsert,
        Self::ActBeforeReserve,
        Self::RecordBeforeAct,
        Self::NoReconciler,
        Self::EmptySearchAsAbsence,
    ];
}

/// A policy for a clock that stands still, under which every delay is explored.
///
/// Each lease both lets its holder act and has already run out for everyone else. The reconciler
/// makes one attempt. `keys` says whether the provider honours keys, which then never expire.
pub fn impatient_policy(keys: bool) -> Policy {
    Policy {
        key_lifetime: keys.then_some(Duration::MAX),
        lease: Duration::ZERO,
        max_attempts: 1,
        backoff: Duration::ZERO,
        remind_after: Duration::ZERO,
        ..Policy::new("on-call")
    }
}
