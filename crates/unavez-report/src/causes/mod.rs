//! Names the bug in a trace, from what its steps read, wrote and did.
//!
//! | Stage | Where |
//! |---|---|
//! | One account of the run: what happened before what, which read saw which write, what each cell is for | [`history`], [`cells`], [`uses`] |
//! | A pattern finds [`facts`] in it | the other files |
//! | The cause passes its test, or is not given | [`proof`] |
//! | Words | [`prose`], [`remedy`], [`advice`] |
//!
//! A pattern may compare two names or two values, but never asks what a name spells.

mod advice;
mod cells;
mod claims;
mod clue;
mod cursors;
mod deadlock;
mod facts;
mod halves;
mod history;
mod keys;
mod lookups;
mod proof;
mod prose;
mod races;
mod refusals;
mod remedy;
mod repeats;
mod signals;
mod uses;
mod values;

use std::fmt;

use serde::{Deserialize, Serialize};
use unavez_engine::{ChangeKind, Finding, Spec};

use crate::run::Run;
use crate::style::Lang;
pub(crate) use advice::how_to;
pub(crate) use clue::{clue, plain_remedy};
use facts::Facts;
use history::History;
use prose::Writer;
pub(crate) use values::{attempts_in, is_token};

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
    /// Nothing looked before acting again.
    NoGuard,
    /// A decision rested on a read that another attempt made untrue.
    CheckThenAct,
    /// One attempt parked work just as another looked and found none.
    LostWakeup,
    /// A message was handled before the data that it announces was visible.
    PublishedBeforeCommit,
    /// A position moved past work that was not done.
    SkippedByCursor,
    /// A retry started from the top and repeated a finished part.
    ReplayedStep,
    /// The guard was in memory, and a restart or another replica lacked it.
    VolatileGuard,
    /// A call from an earlier attempt landed in a later one's work.
    UnfencedRequest,
}

impl Cause {
    /// Every cause.
    pub const ALL: [Cause; 26] = [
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
        Self::NoGuard,
        Self::CheckThenAct,
        Self::LostWakeup,
        Self::PublishedBeforeCommit,
        Self::SkippedByCursor,
        Self::ReplayedStep,
        Self::VolatileGuard,
        Self::UnfencedRequest,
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
            Self::NoGuard => "no-guard",
            Self::CheckThenAct => "check-then-act",
            Self::LostWakeup => "lost-wakeup",
            Self::PublishedBeforeCommit => "published-before-commit",
            Self::SkippedByCursor => "skipped-by-cursor",
            Self::ReplayedStep => "replayed-step",
            Self::VolatileGuard => "volatile-guard",
            Self::UnfencedRequest => "unfenced-request",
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
    /// What to change in this design.
    pub remedy: String,
    /// The kinds of change that answer it.
    #[serde(skip)]
    pub answered_by: Vec<ChangeKind>,
}

/// A cause that fits a run.
#[derive(Clone, Debug)]
struct Suspect<'a> {
    cause: Cause,
    service: &'a str,
    facts: Facts<'a>,
}

impl<'a> History<'_, 'a> {
    /// This cause, if its pattern fits and it passes its test.
    fn suspect(&self, cause: Cause, service: &'a str, fits: bool, facts: Facts<'a>) -> Option<Suspect<'a>> {
        Some(Suspect { cause, service, facts }).filter(|suspect| fits && self.proves(suspect))
    }
}

type Pattern = for<'a> fn(&History<'_, 'a>) -> Option<Suspect<'a>>;

/// Several causes can pass their tests, and then the one that says most is named. A guard that was
/// there and was defeated says more than a race, a race more than an attempt that was cut off, and
/// that more than the absence of any guard.
const PATTERNS: &[Pattern] = &[
    deadlock::for_ever,
    deadlock::detected,
    // The guard misled.
    repeats::volatile_guard,
    keys::changed_payload,
    cursors::below_mark,
    keys::collision,
    keys::collision_of_parts,
    keys::unstable,
    lookups::stale,
    claims::unfenced_elsewhere,
    lookups::overtaken,
    claims::expired_lease,
    keys::expired,
    keys::disregarded,
    lookups::lagging_copy,
    claims::unfenced,
    refusals::undone_action,
    refusals::released_claim,
    refusals::own_write,
    refusals::timeout_as_failure,
    // Attempts overlapped.
    cursors::behind,
    signals::published_before_commit,
    races::lost_update,
    races::check_then_insert,
    signals::lost_wakeup,
    // An attempt was cut off.
    cursors::past_unfinished,
    halves::half_acted,
    halves::early_mark,
    halves::skipped,
    halves::cut_between,
    claims::orphaned,
    halves::removed_first,
    // What is left of each.
    races::check_then_act,
    races::out_of_order,
    claims::superseded,
    repeats::replayed_step,
    repeats::repeated_action,
    repeats::unrecorded_action,
    repeats::repeated_write,
    races::take_then_act,
    repeats::no_guard,
];

/// The name of a finding's bug, if one fits and passes its test.
pub fn cause(spec: &Spec, finding: &Finding) -> Option<Cause> {
    prime_suspect(&History::new(&Run::new(spec, finding, Lang::En))).map(|suspect| suspect.cause)
}

/// The same, with its evidence.
pub fn diagnose(spec: &Spec, finding: &Finding, lang: Lang) -> Option<Diagnosis> {
    examine(&Run::new(spec, finding, lang))
}

fn prime_suspect<'a>(history: &History<'_, 'a>) -> Option<Suspect<'a>> {
    PATTERNS.iter().find_map(|pattern| pattern(history))
}

pub(crate) fn examine(run: &Run) -> Option<Diagnosis> {
    let history = History::new(run);
    let suspect = prime_suspect(&history)?;
    let writer = Writer::new(&history);
    Some(Diagnosis {
        cause: suspect.cause,
        service: suspect.service.to_owned(),
        why: writer.argument(&suspect),
        steps: writer.cited(),
        remedy: remedy::remedy(&history, &suspect),
        answered_by: proof::test(&suspect.facts).1.into_iter().filter_map(proof::Remedy::kind).collect(),
    })
}
