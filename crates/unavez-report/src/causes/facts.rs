//! What a cause rests on, as data. A step is named by its index in the run.

use unavez_engine::Answer;

use super::cells::Touch;

/// The shape that a run has, with the steps and cells that fill it.
#[derive(Clone, Debug)]
pub(super) enum Facts<'a> {
    /// Two attempts saw the same before either wrote.
    Race { one: Touch<'a>, other: Touch<'a> },
    /// A write that rests on `read` erased `lost`.
    Overwritten { read: usize, lost: usize, write: Touch<'a> },
    /// Another attempt made `change` between a read and the step that rests on it.
    Outdated { read: Touch<'a>, change: usize, act: usize },
    /// One attempt left work because of `check`, just after the other had looked for some.
    Parked { check: usize, park: Touch<'a>, look: usize },
    /// The attempt that got word of `write` looked for it before it was there.
    Announced { publish: usize, look: Touch<'a>, write: Option<usize> },
    /// Two requests took turns at one cell.
    Reordered { early: Touch<'a>, late: Touch<'a> },
    /// Each of these holds is what another attempt waits for.
    Cycle { holds: Vec<Touch<'a>> },

    /// Something was done, its attempt was cut off, and it was done again.
    Repeated { first: usize, loss: usize, second: usize },
    /// The same, but the first call took effect only after the second was made.
    RepeatedLate { call: usize, repeat: usize, arrival: usize },
    /// The same, for a change of data.
    Rewritten { write: Touch<'a>, loss: usize, again: usize },
    /// Everything was done, and nobody ever hears of it.
    Unrecorded { act: usize, loss: usize },
    /// A part was finished, a later one failed, and the retry did the first again.
    Replayed { first: usize, failure: usize, second: usize },
    /// Something was done twice, with no look in between.
    Unguarded { first: usize, second: usize },
    /// `miss` looked for `write` in a memory that never had it.
    Volatile { write: Touch<'a>, miss: usize, restart: Option<usize> },
    /// `DONE` followed from reading a mark.
    EarlyMark { mark: Touch<'a>, read: usize, answer: usize },

    /// A claim was left behind.
    Orphan { claim: Touch<'a>, loss: usize },
    /// A claim ended under its holder.
    LostLease { claim: usize, expiry: usize, takeover: usize },
    /// A call of an earlier attempt changed what a later one had done.
    Unfenced { call: usize, work: usize, arrival: usize },

    /// One operation was looked for under two keys.
    TwoKeys { one: Touch<'a>, other: Touch<'a> },
    /// The harmed request found the key of another operation.
    SharedKey { owner: &'a str, write: usize, read: Touch<'a> },
    /// One part of it found the key of another part.
    SharedByParts { write: usize, read: Touch<'a> },
    /// It found the key of another request of its own operation.
    HiddenPayload { other: &'a str, write: usize, read: Touch<'a>, promise: Answer },
    /// A key was stored, dropped and missed.
    ForgottenKey { write: Touch<'a>, expiry: usize, miss: usize },
    /// A lookup did not show an earlier write.
    Stale { search: usize, write: usize },
    /// A lookup came between a call and its arrival.
    Overtaken { call: usize, search: usize, arrival: usize },

    /// One promised action happened, and these services never act.
    HalfActed { act: usize, missing: Vec<String> },
    /// The retry found the first of two writes, and skipped the second.
    HalfWritten { write: usize, loss: usize, skip: usize },
    /// Nothing tries the second of two writes again.
    HalfLost { write: usize, loss: usize },
    /// The note of some work was removed, and the work never done.
    RemovedFirst { removal: usize, loss: usize },
    /// An entry appeared behind a position that had been saved.
    BehindCursor { advance: Touch<'a>, scan: usize, entry: usize },
    /// A position was saved although the work up to it was cut off.
    PastUnfinished { advance: Touch<'a>, loss: usize },
    /// The harmed request was skipped since a later one had moved a position.
    BelowMark { advance: Touch<'a>, read: usize },

    /// A refusal followed a timeout.
    TimeoutRejected { timeout: usize, answer: usize, act: usize },
    /// A refusal followed a note that was written after a timeout.
    TimeoutNoted { timeout: usize, note: usize, answer: usize, act: usize },
    /// A retry ran into its own write.
    OwnWrite { write: usize, read: Touch<'a> },
    /// One attempt reversed the action of another.
    Undone { act: usize, undo: usize },
    /// One attempt removed the claim of another, and a third got in.
    Released { claim: Touch<'a>, removal: usize },
    /// One attempt removed the record of another.
    Removed { write: Touch<'a>, removal: usize },
}
