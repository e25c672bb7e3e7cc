//! Names the bug in a trace, from what its steps read, wrote and did.
//!
//! A pattern may compare two names or two values, but never asks what a name spells. It may rely on
//! the trace being short: a fault or a step in it is there because the failure needs it.

mod cells;
mod claims;
mod clue;
mod deadlock;
mod halves;
mod history;
mod keys;
mod lookups;
mod news;
mod races;
mod refusals;
mod values;

use std::fmt;

use serde::{Deserialize, Serialize};
use unavez_engine::{Finding, Spec};

use crate::run::Run;
use crate::style::Lang;
pub(crate) use clue::clue;
use history::History;
pub(crate) use values::{attempts_in, is_private, is_token, is_unit};

/// A bug with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Two overlapping attempts both saw a key as free before either claimed it.
    CheckThenInsert,
    /// The action happened, and the news of it was not recorded or did not arrive.
    LostConfirmation,
    /// `DONE` rested on a mark that was written before the action.
    ConfirmedTooEarly,
    /// A claim outlived its attempt, nothing was done, and nothing frees it.
    OrphanedReservation,
    /// An unknown outcome was answered as `REJECTED`.
    TimeoutAsFailure,
    /// One operation reached the provider under two keys.
    UnstableKey,
    /// Two operations shared one key.
    KeyCollision,
    /// A known key hid a different payload.
    ChangedPayload,
    /// A key was forgotten before the last retry.
    ExpiredKey,
    /// A lease ran out under a running holder.
    ExpiredLease,
    /// A search that lagged behind was taken as proof of absence.
    StaleRead,
    /// A search was taken as proof of absence while a call was still on its way.
    LateRequest,
    /// One of two writes that belong together happened.
    DualWrite,
    /// A retry took its own earlier write for someone else's.
    OwnWriteAsConflict,
    /// One attempt reversed what another had done.
    WrongUndo,
    /// The result depends on which of two requests arrived first.
    OutOfOrder,
    /// A write that was based on an old read erased another.
    LostUpdate,
    /// Each of several attempts waits for what another holds.
    Deadlock,
}

impl Cause {
    /// Every cause.
    pub const ALL: [Cause; 18] = [
        Self::CheckThenInsert,
        Self::LostConfirmation,
        Self::ConfirmedTooEarly,
        Self::OrphanedReservation,
        Self::TimeoutAsFailure,
        Self::UnstableKey,
        Self::KeyCollision,
        Self::ChangedPayload,
        Self::ExpiredKey,
        Self::ExpiredLease,
        Self::StaleRead,
        Self::LateRequest,
        Self::DualWrite,
        Self::OwnWriteAsConflict,
        Self::WrongUndo,
        Self::OutOfOrder,
        Self::LostUpdate,
        Self::Deadlock,
    ];

    /// Its name in reports: `check-then-insert`.
    pub fn name(self) -> &'static str {
        match self {
            Self::CheckThenInsert => "check-then-insert",
            Self::LostConfirmation => "lost-confirmation",
            Self::ConfirmedTooEarly => "confirmed-too-early",
            Self::OrphanedReservation => "orphaned-reservation",
            Self::TimeoutAsFailure => "timeout-as-failure",
            Self::UnstableKey => "unstable-key",
            Self::KeyCollision => "key-collision",
            Self::ChangedPayload => "changed-payload",
            Self::ExpiredKey => "expired-key",
            Self::ExpiredLease => "expired-lease",
            Self::StaleRead => "stale-read",
            Self::LateRequest => "late-request",
            Self::DualWrite => "dual-write",
            Self::OwnWriteAsConflict => "own-write-as-conflict",
            Self::WrongUndo => "wrong-undo",
            Self::OutOfOrder => "out-of-order",
            Self::LostUpdate => "lost-update",
            Self::Deadlock => "deadlock",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A cause, and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnosis {
    /// The bug.
    pub cause: Cause,
    /// The service in which it shows.
    pub service: String,
    /// The steps that prove it, as indices into the trace followed by the epilogue.
    pub steps: Vec<usize>,
    /// The argument. It counts the steps from 1.
    pub why: String,
}

/// The patterns, the most specific first.
const PATTERNS: &[fn(&History) -> Option<Diagnosis>] = &[
    deadlock::for_ever,
    deadlock::detected,
    keys::changed_payload,
    keys::collision,
    keys::unstable,
    lookups::stale,
    lookups::overtaken,
    claims::expired_lease,
    keys::expired,
    keys::disregarded,
    lookups::lagging_copy,
    refusals::undone_action,
    refusals::released_claim,
    refusals::own_write,
    refusals::timeout_as_failure,
    races::lost_update,
    races::check_then_insert,
    halves::half_acted,
    news::early_mark,
    halves::skipped,
    halves::cut_between,
    claims::orphaned,
    races::out_of_order,
    news::repeated_action,
    news::unrecorded_action,
    news::repeated_write,
];

/// The name of a finding's bug, if a pattern fits.
pub fn cause(spec: &Spec, finding: &Finding) -> Option<Cause> {
    diagnose(spec, finding, Lang::En).map(|diagnosis| diagnosis.cause)
}

/// The name of a finding's bug with its evidence, if a pattern fits.
pub fn diagnose(spec: &Spec, finding: &Finding, lang: Lang) -> Option<Diagnosis> {
    examine(&Run::new(spec, finding, lang))
}

pub(crate) fn examine(run: &Run) -> Option<Diagnosis> {
    let history = History::new(run);
    PATTERNS.iter().find_map(|pattern| pattern(&history))
}
