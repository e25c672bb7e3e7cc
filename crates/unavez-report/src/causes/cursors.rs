//! Positions that move past work which is not done.

use unavez_engine::{Answer, Property};

use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use super::proof::Remedy;
use super::uses::Use;
use super::values::numbers;
use super::{Cause, Suspect};
use crate::run::StepExt;

/// The writes that move a cursor.
fn advances<'h, 'a>(h: &'h History<'_, 'a>) -> impl Iterator<Item = &'h Touch<'a>> {
    let leaves_work = !h.finding.property.is_safety() || h.breaks_own_rule();
    h.cells
        .touches
        .iter()
        .filter(move |write| leaves_work && write.changes() && h.use_of(write) == Use::Cursor)
}

/// An attempt listed its input and saved its place. An entry that the list lacked appeared afterwards,
/// and those that start from that place pass it over.
pub(super) fn behind<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    advances(h).find_map(|advance| {
        let mut scans = h.cells.of(h.so_far(advance.step)).filter(|scan| scan.broad && scan.misses());
        scans.find_map(|scan| {
            let entry =
                h.cells.after(scan).find(|entry| entry.claims() && !h.same_role(entry.step, scan.step))?;
            // The entry's writer was under way when the list was made, so its place was already fixed.
            let is_slow = h.start(entry.step) < scan.step;
            let last = h.cells.after(advance).filter(|read| read.finds()).last();
            let is_passed_over = last.is_some_and(|read| {
                let is_work =
                    |it: &Touch<'a>| it.changes() && it.cell != read.cell && h.use_of(it) != Use::Counter;
                h.first_deed(read.step).is_none() && !h.cells.of(h.attempt(read.step)).any(is_work)
            });
            let facts = Facts::BehindCursor { advance: *advance, scan: scan.step, entry: entry.step };
            h.suspect(Cause::SkippedByCursor, advance.cell.service, is_slow && is_passed_over, facts)
        })
    })
}

/// An attempt was cut off before some work, the saved place is past it, and nobody makes that call again.
pub(super) fn past_unfinished<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    advances(h).find_map(|advance| {
        // Whoever goes on must go by the cursor, and not by some other note of its function's.
        let goes_by_cursor = |read: &Touch| {
            let mut others = h.cells.of(h.attempt(read.step)).filter(|it| it.finds() && it.cell != read.cell);
            !others.any(|it| !it.broad && h.cells.source(it).is_some_and(|write| is_note(h, write, it)))
        };
        let resumes = h.cells.after(advance).filter(|read| read.finds()).all(goes_by_cursor);
        let mut losses = (0..h.finding.trace.len()).filter(|&step| h.loss(step) == Some(step));
        losses.find_map(|loss| {
            let is_dropped = match &h.forgone(loss)[..] {
                [] => h.steps[loss].runs_in().is_none() && is_never_made(h, loss),
                steps => {
                    steps.iter().any(|&step| advance.cell.change_in(step).is_none() && h.never_does(step))
                }
            };
            let is_own = h.same_role(loss, advance.step) || h.steps[advance.step].attempt.is_none();
            let facts = Facts::PastUnfinished { advance: *advance, loss };
            h.suspect(Cause::SkippedByCursor, advance.cell.service, resumes && is_own && is_dropped, facts)
        })
    })
}

fn is_never_made(h: &History, loss: usize) -> bool {
    let call = h.steps[loss].call();
    call.is_some() && (0..h.steps.len()).all(|step| h.steps[step].call() != call || h.is_idle(step))
}

fn is_note(h: &History, write: &Touch, read: &Touch) -> bool {
    h.same_role(write.step, read.step)
        && h.rivals(write.step, read.step)
        && !h.same_method(write.step, read.step)
}

/// A request was taken for a repeat because another operation had raised a high-water mark past it.
pub(super) fn below_mark<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let answer = h.answered(Answer::Done).filter(|_| h.violates(Property::FalseConfirmation))?;
    let did_nothing = h.attempt(answer).iter().all(|&step| h.steps[step].effects.is_empty());
    h.cells.of(h.so_far(answer)).filter(|read| read.finds() && !read.broad).find_map(|read| {
        let advance = h.cells.source(read).filter(|write| !h.one_operation(write.step, answer))?;
        // Under a shared key both would leave the same mark. Here the first leaves the higher one.
        let alone = h.reruns(Remedy::WithoutAttempt(advance.step)).flatten();
        let mut own =
            alone.filter_map(|step| read.cell.change_in(step)?[1]).map(|it| Vec::from_iter(numbers(it)));
        let stored = Vec::from_iter(numbers(advance.after?));
        let is_mark = h.steps[advance.step].effects.is_empty()
            && own.any(|own| !own.is_empty() && own < stored)
            || h.advances(advance);
        let facts = Facts::BelowMark { advance: *advance, read: read.step };
        h.suspect(Cause::SkippedByCursor, read.cell.service, did_nothing && is_mark, facts)
    })
}
