//! Attempts that get in each other's way with no help from a service's faults.

use std::collections::HashMap;

use unavez_engine::{Action, Answer, Property, Step};

use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use super::values::accumulates;
use super::{Cause, Suspect};
use crate::run::StepExt;

/// The last look that an attempt took at a cell before it touches it again.
fn last_look<'h, 'a>(h: &'h History<'_, 'a>, touch: &Touch<'a>) -> Option<&'h Touch<'a>> {
    let started = *h.attempt(touch.step).first()?;
    let mut earlier = h.cells.before(touch).take_while(|look| look.step > started);
    let shows =
        |look: &Touch| h.result(look.step).zip(look.before).is_some_and(|(result, value)| result == value);
    let is_look = |look: &&Touch| !look.write && (h.is_lookup(look.step) || shows(look));
    earlier.find(|own| h.same_attempt(own.step, touch.step) && (own.write || is_look(own))).filter(is_look)
}

/// Whether a write's value is one that its attempt has passed since an earlier step.
fn is_given(h: &History, since: usize, write: &Touch) -> bool {
    let mut steps = h.so_far(write.step).iter().rev().take_while(|&&step| step > since);
    write.after.is_some_and(|value| steps.any(|&step| h.given(step, value)))
}

/// An attempt wrote back a value that another had changed since it read it.
pub(super) fn lost_update<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    if h.violates(Property::DuplicateAction) {
        return None;
    }
    h.cells.touches.iter().filter(|touch| touch.write).find_map(|write| {
        let lost = h.cells.source(write).filter(|lost| h.rivals(lost.step, write.step))?;
        let read = last_look(h, write).filter(|read| read.step < lost.step && read.before != write.before)?;
        // A value that the service works out itself does not come from the caller's old read.
        let is_callers = is_given(h, read.step, write);
        // One after the other, the second attempt builds on a count but gives way to a claim. With no
        // rerun to show which, the value is all there is to go by.
        let is_untried = h.finding.counterfactuals.reruns.is_none();
        let accumulates = h.moves_on(write) || is_untried && write.after.is_some_and(accumulates);
        // A status that replaces another may rest on anything. It counts only if the model judges the data.
        let updates = accumulates || h.breaks_own_rule() && !read.was_free && write.changes();
        let facts = Facts::Overwritten { read: read.step, lost: lost.step, write: *write };
        h.suspect(Cause::LostUpdate, write.cell.service, is_callers && updates, facts)
    })
}

/// Two attempts looked at one key and saw the same, and both went ahead.
pub(super) fn check_then_insert<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let [one, other] = match h.repeated() {
        Some([first, second]) => both_acted(h, first.step, second.step),
        None => both_wrote(h),
    }?;
    h.suspect(Cause::CheckThenInsert, one.cell.service, true, Facts::Race { one: *one, other: *other })
}

/// Whether the later of two looks came while the other attempt was under way, and saw the same.
fn overlap<'a>(h: &History<'_, 'a>, one: &Touch<'a>, other: &Touch<'a>) -> bool {
    let [early, late] = if one.step < other.step { [one, other] } else { [other, one] };
    let under_way =
        h.running(early.step, late.step) && h.loss(early.step).is_none_or(|loss| loss > late.step);
    under_way && !h.cells.after(early).take_while(|touch| touch.step < late.step).any(Touch::changes)
}

/// The looks that two attempts took at one guard, before their two actions.
fn both_acted<'h, 'a>(h: &'h History<'_, 'a>, first: usize, second: usize) -> Option<[&'h Touch<'a>; 2]> {
    let looks = |act: usize| h.cells.of(h.so_far(act)).filter(|touch| h.is_lookup(touch.step));
    let writes = |look: &Touch<'a>| {
        let mut own = h.all_runs().flatten().filter(|step| step.who() == h.steps[look.step].who());
        h.cells.after(look).any(|touch| touch.write && h.same_attempt(touch.step, look.step))
            || own.any(|step| look.cell.change_in(step).is_some())
    };
    // The last look at each value of a cell. One that a later look contradicts may have been acted on.
    let others: HashMap<_, &Touch> = looks(second).map(|look| ((look.cell, look.before), look)).collect();
    looks(first).rev().filter(|_| h.rivals(first, second)).find_map(|one| {
        let other = *others.get(&(one.cell, one.before)).filter(|other| overlap(h, one, other))?;
        // The trace ends at the second action, so it may not show the write that the look guards.
        let is_guard = if one.was_free {
            writes(one) || writes(other) || h.is_keyed_by_operation(one)
        } else {
            writes(one) && (writes(other) || h.same_role(one.step, other.step))
        };
        is_guard.then_some([one, other])
    })
}

/// The looks after which two attempts each put their mark on one cell.
fn both_wrote<'h, 'a>(h: &'h History<'_, 'a>) -> Option<[&'h Touch<'a>; 2]> {
    let marks = |touch: &&Touch| touch.write && !touch.is_free;
    h.cells.touches.iter().filter(marks).find_map(|second| {
        let first = h.cells.source(second).filter(marks).filter(|first| h.rivals(first.step, second.step))?;
        let [one, other] = [last_look(h, first)?, last_look(h, second)?];
        (overlap(h, one, other) && (one.was_free || !h.breaks_own_rule())).then_some([one, other])
    })
}

/// An attempt read something, another changed it, and the first went on as if it had not.
pub(super) fn check_then_act<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    outdated(h, |read| !read.changes())
}

/// The same, where the read also took what it found.
pub(super) fn take_then_act<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    outdated(h, |read| read.changes() && !read.was_free && !read.is_free)
}

fn outdated<'a>(h: &History<'_, 'a>, counts: impl Fn(&Touch) -> bool) -> Option<Suspect<'a>> {
    let reads = h.cells.touches.iter().rev().filter(|read| read.informs() && counts(read));
    reads.filter(|read| h.is_heard(read.step) && h.in_trace(read.step)).find_map(|read| {
        let change =
            h.cells.after(read).find(|touch| touch.changes() && h.rivals(touch.step, read.step))?.step;
        let decides = |&&step: &&usize| {
            let answers =
                matches!(h.steps[step].action, Action::Return { answer: Some(it) } if it != Answer::Retry);
            let fails = h.steps[step].fails_assertion();
            step > change && (h.steps[step].call().is_some() && !h.is_idle(step) || answers || fails)
        };
        let act = *h.onward(read.step).iter().find(decides)?;
        h.suspect(Cause::CheckThenAct, read.cell.service, true, Facts::Outdated { read: *read, change, act })
    })
}

/// Two requests took turns at one cell, and the order of their turns decides.
pub(super) fn out_of_order<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let trace = &h.finding.trace;
    let chooses = |step: &Step| step.handles().is_some() && step.picks.iter().any(|pick| pick.among > 1);
    let reorders = |kind: &String| kind == "duplicate" || kind == "late-request";
    let fits = match h.finding.property {
        Property::DuplicateAction | Property::FalseRejection => false,
        Property::UnmetGoal | Property::Invariant(_) => true,
        _ => h.finding.faults.iter().all(reorders),
    };
    if !fits || trace.iter().any(chooses) {
        return None;
    }
    // The goal was within reach at first, and nothing has happened since but deliveries.
    let only_deliveries = trace.iter().all(|step| step.handles().is_some() && step.faults.is_empty());
    let decided = h.violates(Property::UnmetGoal) && !trace.is_empty() && only_deliveries;

    let rank = |touch: &Touch| {
        let label = h.subject(touch.step).filter(|_| !touch.broad)?;
        h.spec.requests.iter().position(|request| request.label == label)
    };
    h.cells.touches.iter().rev().filter(|late| late.changes()).find_map(|late| {
        let own = rank(late)?;
        let early = h.cells.before(late).find(|touch| rank(touch).is_some_and(|other| other != own))?;
        // Among equally short runs the search prefers the declared order, so that order must work.
        let overrules = (early.misses() || early.write)
            && (late.frees() || is_given(h, 0, late) || h.has_acted(late.step));
        let is_inverted = rank(early)? > own && overrules;
        if !(is_inverted || decided) || !take_turns(h, early, late) {
            return None;
        }
        h.suspect(Cause::OutOfOrder, late.cell.service, true, Facts::Reordered { early: *early, late: *late })
    })
}

/// Whether one attempt was done with the cell, unharmed, before the other began on it.
fn take_turns<'a>(h: &History<'_, 'a>, early: &Touch<'a>, late: &Touch<'a>) -> bool {
    let began = h.cells.before(early).any(|touch| h.same_attempt(touch.step, late.step));
    let resumed = h.cells.after(late).any(|touch| h.same_attempt(touch.step, early.step));
    h.rivals(early.step, late.step) && h.loss(early.step).is_none() && !began && !resumed
}
