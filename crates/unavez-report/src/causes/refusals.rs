//! Attempts that turn against work which had succeeded.

use unavez_engine::{Answer, Deed, Property};

use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use super::{Cause, Suspect};
use crate::run::StepExt;

/// One attempt reversed the action of another, and it is missing in the end.
pub(super) fn undone_action<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    if h.violates(Property::DuplicateAction) || h.violates(Property::FalseRejection) {
        return None;
    }
    // A refund that was asked for is no mistake, whoever carries it out.
    let undos = h.reversals().rev().filter(|undo| h.in_trace(undo.step) && !h.is_requested(undo));
    undos.filter(|undo| h.concerns(undo.service)).find_map(|undo| {
        let act = h.deeds_of(Deed::Act).rfind(|act| act.step < undo.step && act.is_same(h.spec, &undo))?.step;
        // To overwrite the row that was the action is a lost update, not a decision to reverse it.
        let overwrites =
            h.cells.at(undo.step).iter().any(|it| it.write && !it.was_free && !it.is_free && h.is_behind(it));
        let fits = h.rivals(act, undo.step)
            && !overwrites
            && !h.standing.iter().any(|again| again.is_same(h.spec, &undo));
        h.suspect(Cause::WrongUndo, undo.service, fits, Facts::Undone { act, undo: undo.step })
    })
}

/// One attempt removed what another had put there.
pub(super) fn released_claim<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    if !h.violates(Property::DuplicateAction) && !h.breaks_own_rule() {
        return None;
    }
    h.cells.touches.iter().filter(|touch| touch.frees()).find_map(|removal| {
        let claim = h.cells.source(removal).filter(|claim| h.rivals(claim.step, removal.step))?;
        let retakes = |next: &Touch| {
            next.claims() && h.same_method(next.step, claim.step) && h.rivals(next.step, claim.step)
        };
        let next = h.cells.after(removal).find(|touch| touch.changes());
        // A queue's entry is there to be taken. A claim is something that its maker checks for.
        let lets_in = claim.claims()
            && claim.read
            && (claim.informs() || !h.takes_work(removal.step))
            && h.running(claim.step, removal.step)
            && next.is_some_and(retakes);
        // It tried to write the same, did not, and cleaned up as if it had.
        let failed = |&step: &usize| {
            let same_key = claim.cell.key.is_none_or(|key| h.given(step, key));
            h.same_method(step, claim.step) && same_key && !h.cells.changed_by(step)
        };
        // It took the record of a finished action for the claim that it had seen there before.
        let is_record = h.has_acted(claim.step)
            && h.violates(Property::DuplicateAction)
            && h.first_deed(removal.step).is_none();
        let is_cleanup = h.so_far(removal.step).iter().rev().take(NEARBY).any(failed);
        let (fits, facts) = match lets_in && h.in_trace(removal.step) {
            true => (true, Facts::Released { claim: *claim, removal: removal.step }),
            false => {
                let fits = is_record && h.is_behind(removal) || is_cleanup;
                (fits, Facts::Removed { write: *claim, removal: removal.step })
            }
        };
        h.suspect(Cause::WrongUndo, claim.cell.service, fits, facts)
    })
}

/// How many steps a cleanup may lie after the failure that it answers.
const NEARBY: usize = 8;

/// The last step on which a refusal can rest: those after it only clean up.
fn ground(h: &History, answer: usize) -> Option<usize> {
    let tells = |step: usize| h.raises(step) || h.is_lookup(step) && !h.cells.at(step).is_empty();
    h.so_far(answer)
        .iter()
        .copied()
        .rfind(|&step| h.steps[step].times_out() || h.is_heard(step) && tells(step))
}

/// The last timeout of an attempt before this step, unless a later reply has cleared it up.
fn open_timeout(h: &History, step: usize) -> Option<usize> {
    let earlier = h.so_far(step).iter().copied().filter(|&index| index < step);
    let timeout = earlier.clone().rfind(|&index| h.steps[index].times_out())?;
    let settles = |index: usize| {
        index > timeout && h.is_heard(index) && (h.same_method(index, timeout) || h.raises(index))
    };
    (!earlier.into_iter().any(settles)).then_some(timeout)
}

/// The refusal follows a timeout, or a note that another attempt left after one.
pub(super) fn timeout_as_failure<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let answer = h.answered(Answer::Rejected).filter(|_| h.violates(Property::FalseRejection))?;
    let act = h.work_for(h.victim()?).find(|act| h.concerns(act.service))?;
    // An error from the very call that acts says no more than a timeout does.
    let error = Some(h.origin(act.step)).filter(|&call| h.raises(call) && h.same_attempt(call, answer));
    let error = error.filter(|&call| h.steps[call].has_service_fault() && ground(h, answer) == Some(call));
    if let Some(timeout) = open_timeout(h, answer).or(error) {
        let facts = Facts::TimeoutRejected { timeout, answer, act: act.step };
        return h.suspect(Cause::TimeoutAsFailure, act.service, true, facts);
    }
    let found = h.cells.at(ground(h, answer)?).iter().filter(|read| read.finds());
    found.filter_map(|read| h.cells.source(read)).find_map(|note| {
        let timeout = open_timeout(h, note.step)?;
        let facts = Facts::TimeoutNoted { timeout, note: note.step, answer, act: act.step };
        h.suspect(Cause::TimeoutAsFailure, act.service, true, facts)
    })
}

/// A retry was refused because of what the same operation had written.
pub(super) fn own_write<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let [write, read] =
        if h.violates(Property::FalseRejection) { refused(h) } else { retried(h).or_else(|| tripped(h)) }?;
    h.suspect(
        Cause::OwnWriteAsConflict,
        read.cell.service,
        true,
        Facts::OwnWrite { write: write.step, read: *read },
    )
}

/// The write that the ground of a refusal runs into.
fn refused<'h, 'a>(h: &'h History<'_, 'a>) -> Option<[&'h Touch<'a>; 2]> {
    let ground = ground(h, h.answered(Answer::Rejected)?).filter(|&step| h.steps[step].faults.is_empty())?;
    let victim = h.victim()?;
    h.cells.at(ground).iter().filter(|read| read.read).find_map(|read| {
        let write = h.cells.source(read).filter(|write| write.changes() && h.unaware(write.step, ground))?;
        let is_own = h.subject(write.step).is_some_and(|request| h.same_wish(request, victim));
        let is_work = !h.steps[write.step].effects.is_empty()
            || h.same_role(write.step, ground) && !follows_failure(h, write.step);
        // Another request's write that comes between this attempt's look and its call is a race.
        let is_retry = h.subject(write.step) == Some(victim) || !h.is_behind(read);
        (is_own && is_work && is_retry).then_some([write, read])
    })
}

/// Whether a write is, or comes after, a failure of its attempt, which it may well record.
fn follows_failure(h: &History, write: usize) -> bool {
    let fails = |&step: &usize| {
        h.raises(step) || step < write && !h.steps[step].faults.is_empty() && h.steps[step].call().is_some()
    };
    h.departure(write).is_none() && h.so_far(write).iter().any(fails)
}

/// An assertion that fails on what the same work wrote in a call that had seemed to fail.
fn tripped<'h, 'a>(h: &'h History<'_, 'a>) -> Option<[&'h Touch<'a>; 2]> {
    let last = h
        .finding
        .trace
        .len()
        .checked_sub(1)
        .filter(|&last| h.violates(Property::Assertion) && h.is_idle(last))?;
    h.cells.at(last).iter().find_map(|read| {
        let write = h.cells.source(read).filter(|write| write.changes() && !h.is_heard(write.step))?;
        (h.same_role(write.step, last) && h.subject(write.step) == h.subject(last)).then_some([write, read])
    })
}

/// A call that an attempt repeats after a timeout, and that fails only because the first one worked.
fn retried<'h, 'a>(h: &'h History<'_, 'a>) -> Option<[&'h Touch<'a>; 2]> {
    h.cells.touches.iter().filter(|read| !read.write && h.is_heard(read.step)).find_map(|read| {
        let write =
            h.cells.source(read).filter(|write| write.changes() && h.same_attempt(write.step, read.step))?;
        let (first, second) = (h.steps[write.step], h.steps[read.step]);
        let fails =
            first.call() == second.call() && first.outcome() != second.outcome() && h.is_idle(read.step);
        (fails && !h.is_heard(write.step)).then_some([write, read])
    })
}
