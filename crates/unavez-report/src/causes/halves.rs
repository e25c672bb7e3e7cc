//! Two things that belong together, of which only the first happens.

use unavez_engine::{Action, Answer, Deed, Property, RoleKind, Suspended, Transit};

use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use super::{Cause, Suspect};
use crate::run::StepExt;

/// Some of the promised actions happened, their attempt was cut off, and the others never do.
pub(super) fn half_acted<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let victim = h
        .victim()
        .filter(|victim| h.deeds(Deed::Undo).all(|undo| h.work_for(victim).any(|it| it.step == undo)))?;
    let missing = h.missing(victim).into_iter().next()?;
    let act = h.work_for(victim).find(|act| h.loss(act.step).is_some())?;
    // A confirmation is this bug only if it rests on the first action, and not on a separate mark.
    let finds_it =
        |read: &Touch| read.finds() && h.cells.source(read).is_some_and(|write| write.step == act.step);
    let fits = match h.finding.property {
        Property::FalseConfirmation => h.cells.of(h.so_far(h.answered(Answer::Done)?)).any(finds_it),
        _ => h.violates(Property::Stuck),
    };
    h.suspect(
        Cause::DualWrite,
        act.service,
        fits,
        Facts::HalfActed { act: act.step, missing: missing.names() },
    )
}

/// An attempt wrote and was cut off. Its retry found that write, wrote nothing and finished.
pub(super) fn skipped<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let has_jobs = h.spec.roles.iter().any(|role| role.kind != RoleKind::Handler);
    let handed_on = h.violates(Property::Stuck) && has_jobs;
    if !handed_on && !h.violates(Property::UnmetGoal) {
        return None;
    }
    let finishes_idle = |step: usize| {
        let is_success = |end: usize| {
            let returns = matches!(h.steps[end].action, Action::Return { .. });
            returns && !h.answers(end, Answer::Retry) && !h.answers(end, Answer::Rejected)
        };
        h.end(step).is_some_and(is_success) && !h.onward(step).iter().any(|&next| h.cells.changed_by(next))
    };
    h.cells.touches.iter().filter(|touch| touch.changes()).find_map(|write| {
        let loss = h.loss(write.step).filter(|&loss| h.in_trace(loss) && h.cells.lasts(write))?;
        let readers =
            || h.cells.after(write).filter(|read| read.informs() && h.rivals(read.step, write.step));
        let skip = readers().find(|read| h.same_role(read.step, write.step) && finishes_idle(read.step))?;
        // If a job looks at the record, it is meant to finish the work from it: that is a claim.
        let watched = readers().any(|read| !h.same_role(read.step, write.step));
        let went_on =
            h.first_deed(write.step).is_some() || h.onward(write.step).iter().any(|&s| h.cells.changed_by(s));
        let facts = Facts::HalfWritten { write: write.step, loss, skip: skip.step };
        h.suspect(Cause::DualWrite, write.cell.service, !handed_on || !watched && !went_on, facts)
    })
}

/// The point of no return is the very mishap that comes between an attempt's write and its next.
pub(super) fn cut_between<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let loss = h.finding.trace.len().checked_sub(1)?;
    let step = h.steps[loss];
    let is_lost = step.transit() == Some(Transit::LostRequest);
    let write =
        h.cells.of(h.so_far(loss)).rfind(|touch| touch.changes()).filter(|write| h.cells.lasts(write))?;
    // Somebody else waits for a write that never came.
    let starves = |waiter: &Suspended| {
        let service = waiter.call.as_ref().map(|call| &*call.service).filter(|_| waiter.blocked);
        let other_role = step.attempt.as_ref().is_some_and(|attempt| attempt.role != waiter.attempt.role);
        let fed = h.cells.touches.iter().any(|touch| touch.changes() && Some(touch.cell.service) == service);
        service.is_some() && other_role && !fed && (step.action == Action::Crash || step.service() == service)
    };
    let fits = match h.finding.property {
        Property::Stuck => {
            // If the write turns every retry away, it is a claim.
            let turns_away = |look: &Touch| {
                look.finds() && h.end(look.step).is_some_and(|end| h.answers(end, Answer::Retry))
            };
            (is_lost || step.action == Action::Crash)
                && h.finding.end.attempts.iter().any(starves)
                && !h.cells.after(write).any(turns_away)
        }
        Property::UnmetGoal => {
            is_lost && !h.cells.since(loss).iter().any(|t| t.changes() && h.same_method(t.step, loss))
        }
        _ => false,
    };
    h.suspect(Cause::DualWrite, write.cell.service, fits, Facts::HalfLost { write: write.step, loss })
}

/// An attempt removed the note of some work, as by an acknowledgement, and was cut off before the work.
pub(super) fn removed_first<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let losses = (0..h.finding.trace.len())
        .filter(|&step| !h.finding.property.is_safety() && h.loss(step) == Some(step));
    losses.rev().find_map(|loss| {
        let last = *h.so_far(loss).iter().rfind(|&&step| h.cells.changed_by(step))?;
        let removal = h.cells.at(last).iter().find(|touch| touch.frees() && h.cells.lasts(touch))?;
        let fits = !h.has_acted(loss) && h.forgone(loss).into_iter().any(|step| h.never_does(step));
        h.suspect(Cause::DualWrite, removal.cell.service, fits, Facts::RemovedFirst { removal: last, loss })
    })
}

/// `DONE` followed from finding a mark that the operation had left before an action that never came.
pub(super) fn early_mark<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let answer = h.answered(Answer::Done).filter(|_| h.violates(Property::FalseConfirmation))?;
    let missing = Vec::from_iter(h.missing(h.victim()?).into_iter().flat_map(|promise| promise.services()));
    let is_missing = |step: usize| h.steps[step].service().is_some_and(|service| missing.contains(&service));
    if h.deeds(Deed::Undo).any(|undo| is_missing(undo) && h.one_operation(undo, answer)) {
        return None;
    }
    let learns = |read: &&Touch| read.informs() && !read.was_free && h.is_heard(read.step);
    h.cells.of(h.so_far(answer)).rev().filter(learns).find_map(|read| {
        let mark =
            h.cells.source(read).filter(|mark| h.one_operation(mark.step, answer) && !h.raises(mark.step))?;
        let facts = Facts::EarlyMark { mark: *mark, read: read.step, answer };
        h.suspect(Cause::ConfirmedTooEarly, mark.cell.service, h.unaware(mark.step, answer), facts)
    })
}
