//! Claims that end too soon or never, and attempts that write after their time.

use unavez_engine::{Deed, Property, Suspended};

use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use super::uses::Use;
use super::values::is_token;
use super::{Cause, Suspect};
use crate::actions::Act;
use crate::run::StepExt;

/// A service took a claim away from an attempt that was still running, and another took over.
pub(super) fn expired_lease<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let changes = h.cells.touches.iter().filter(|touch| touch.changes() && h.in_trace(touch.step));
    changes.filter(|expiry| h.by_itself(expiry.step) && !expiry.was_free).find_map(|expiry| {
        let claim = h.cells.source(expiry).filter(|claim| h.running(claim.step, expiry.step))?;
        let takeover = takeover(h, claim, expiry)?;
        let facts = Facts::LostLease { claim: claim.step, expiry: expiry.step, takeover };
        h.suspect(Cause::ExpiredLease, claim.cell.service, true, facts)
    })
}

/// The step in which another attempt gets what a claim held, if that claim is a lease.
fn takeover<'a>(h: &History<'_, 'a>, claim: &Touch<'a>, expiry: &Touch<'a>) -> Option<usize> {
    let has_holder = h.names_attempt(expiry.step, claim.step);
    let by_rival = |touch: &&Touch| touch.write && h.rivals(touch.step, claim.step);
    let takeover = if h.has_acted(claim.step) && !has_holder {
        None
    } else if h.steps[expiry.step].who().is_some() {
        let is_lock = has_holder || is_token(claim.after) || is_token(expiry.after);
        Some(expiry).filter(by_rival).filter(|touch| is_lock && !touch.is_free)
    } else if has_holder {
        h.cells.since(expiry.step).iter().filter(by_rival).find(|touch| touch.cell.same_field(&expiry.cell))
    } else {
        // With no holder on record, an operation's own key that a fault removes is just a key.
        let is_key = !h.steps[expiry.step].faults.is_empty()
            && h.is_keyed_by_operation(claim)
            && !is_token(claim.after);
        h.cells.after(expiry).find(by_rival).filter(|touch| touch.read && expiry.frees() && !is_key)
    };
    takeover.map(|touch| touch.step)
}

/// An attempt took something and was cut off before it did anything, and others cannot get past it.
pub(super) fn orphaned<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    if !h.violates(Property::Stuck) {
        return None;
    }
    let is_claim = |touch: &&Touch| {
        let is_refusal = h.raises(touch.step) || h.steps[touch.step].has_service_fault();
        let is_mark = touch.changes() && !touch.is_free && !is_refusal && h.use_of(touch) != Use::Counter;
        is_mark && (touch.claims() || touch.informs() || has_looked(h, touch)) && h.end(touch.step).is_some()
    };
    h.cells.touches.iter().filter(is_claim).find_map(|claim| {
        let loss = h.loss(claim.step).filter(|&loss| h.in_trace(loss) && h.cells.lasts(claim))?;
        let is_own =
            |act: &Act| h.same_attempt(act.step, claim.step) || h.one_operation(act.step, claim.step);
        let done = h.standing.iter().any(|act| h.in_trace(act.step) && is_own(act));
        let fits = !done && is_in_the_way(h, claim, loss);
        h.suspect(Cause::OrphanedReservation, claim.cell.service, fits, Facts::Orphan { claim: *claim, loss })
    })
}

/// Whether the last to touch the cell before a write was the same attempt, which looked at it.
fn has_looked<'a>(h: &History<'_, 'a>, write: &Touch<'a>) -> bool {
    h.cells.before(write).next().is_some_and(|look| look.informs() && h.same_attempt(look.step, write.step))
}

fn is_in_the_way<'a>(h: &History<'_, 'a>, claim: &Touch<'a>, loss: usize) -> bool {
    let gets_as_far =
        |step: usize| loss > claim.step && h.onward(step).iter().any(|&next| h.same_method(next, loss));
    let turned_away =
        |touch: &Touch| touch.informs() && h.rivals(touch.step, claim.step) && !gets_as_far(touch.step);
    let waits = |one: &Suspended| {
        one.blocked && one.call.as_ref().is_some_and(|call| call.service == claim.cell.service)
    };
    h.cells.after(claim).any(turned_away) || h.finding.end.attempts.iter().any(waits)
}

/// A call that had timed out arrived after later work from another line, and changed it.
pub(super) fn unfenced_elsewhere<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    late_change(h, |arrival, work| !h.steps[arrival].is_from_same_line(h.steps[work]))
}

/// The same, after any later call but its own repeat.
pub(super) fn unfenced<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    late_change(h, |arrival, work| h.steps[arrival].call() != h.steps[work].call())
}

fn late_change<'a>(h: &History<'_, 'a>, differ: impl Fn(usize, usize) -> bool) -> Option<Suspect<'a>> {
    h.cells.touches.iter().filter(|late| late.changes()).find_map(|late| {
        let (call, arrival) = (h.departure(late.step)?, late.step);
        let work =
            h.cells.source(late).filter(|work| work.step > call && h.steps[work.step].who().is_some())?.step;
        let acts = h.steps[arrival].effects.iter().any(|effect| effect.deed == Deed::Act);
        let fits = differ(arrival, work) && !(acts && h.violates(Property::DuplicateAction));
        h.suspect(Cause::UnfencedRequest, late.cell.service, fits, Facts::Unfenced { call, work, arrival })
    })
}

/// An attempt that a later one for the same request had overtaken wrote over that one's work.
pub(super) fn superseded<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    h.cells.touches.iter().filter(|late| late.changes() && h.is_heard(late.step)).find_map(|late| {
        let work = h.cells.source(late).filter(|work| h.start(work.step) > h.start(late.step))?.step;
        let [old, new] = [late.step, work].map(|step| h.steps[step]);
        let fits = old.handles().is_some() && old.handles() == new.handles() && old.call() != new.call();
        let facts = Facts::Unfenced { call: late.step, work, arrival: late.step };
        h.suspect(Cause::UnfencedRequest, late.cell.service, fits && h.breaks_own_rule(), facts)
    })
}
