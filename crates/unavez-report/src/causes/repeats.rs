//! Work that is done twice.

use unavez_engine::{Ending, Property};

use super::cells::{Cell, Touch};
use super::facts::Facts;
use super::history::History;
use super::uses::Use;
use super::{Cause, Suspect};
use crate::actions::subject;
use crate::run::StepExt;

/// The same change of data twice: by one line, for one piece of work.
fn rewrites<'h, 'a>(h: &'h History<'_, 'a>) -> impl Iterator<Item = [&'h Touch<'a>; 2]> {
    let adds = |touch: &&Touch| touch.changes() && !touch.frees() && h.breaks_own_rule();
    h.cells.touches.iter().filter(adds).filter_map(move |again| {
        let mut earlier = h.cells.touches.iter().rev().filter(adds).filter(|write| write.step < again.step);
        let write = earlier.find(|write| {
            let (first, second) = (h.steps[write.step], h.steps[again.step]);
            let is_next = h.cells.source(again).is_some_and(|source| source.step == write.step);
            // A second entry beside the first, under a key that the service or the attempt made up.
            let is_beside =
                write.cell.same_field(&again.cell) && again.claims() && write.after == again.after;
            let same_work =
                h.same_role(write.step, again.step) && h.subject(write.step) == h.subject(again.step);
            // Two workers that each do their share repeat nothing.
            let is_retry = h.subject(write.step).is_some()
                || h.loss(write.step).is_some()
                || h.end(write.step)
                    .is_some_and(|end| matches!(h.steps[end].ending, Some(Ending::Raised { .. })));
            let same_call = first.call() == second.call();
            let is_made_up = first.is_from_same_line(second)
                && (h.has_token(again) || h.rivals(write.step, again.step) && first.handles().is_some());
            let fits = if write.cell == again.cell {
                is_next && (same_call || first.is_from_same_line(second))
            } else {
                is_beside && h.cells.lasts(write) && (same_call || is_made_up)
            };
            fits && same_work && is_retry && h.same_method(write.step, again.step)
        })?;
        Some([write, again]).filter(|_| h.use_of(again) != Use::Cursor)
    })
}

/// The steps that do one thing twice, be it an action or a change of data.
fn repeats<'h>(h: &'h History) -> impl Iterator<Item = [usize; 2]> + 'h {
    let acts = h.repeated().map(|acts| acts.map(|act| act.step));
    acts.into_iter().chain(rewrites(h).map(|writes| writes.map(|write| write.step)).collect::<Vec<_>>())
}

fn service<'a>(h: &History<'_, 'a>, step: usize) -> &'a str {
    subject(h.spec, h.steps[step].service().unwrap_or_default())
}

/// The attempt behind one of two actions never got to pass on the news of it.
pub(super) fn repeated_action<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let [first, second] = h.repeated()?.map(|act| act.step);
    let late = [[first, second], [second, first]].into_iter().find_map(|[arrival, repeat]| {
        Some(Facts::RepeatedLate { call: h.departure(arrival)?, repeat, arrival })
    });
    let cut_off = || Some(Facts::Repeated { first, loss: h.loss(first).filter(|&it| it < second)?, second });
    h.suspect(Cause::LostConfirmation, service(h, first), true, late.or_else(cut_off)?)
}

/// The same, for a change of data.
pub(super) fn repeated_write<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    rewrites(h).find_map(|[write, again]| {
        let loss = h.departure(again.step).or(h.loss(write.step)).filter(|&loss| loss < again.step)?;
        let facts = Facts::Rewritten { write: *write, loss, again: again.step };
        h.suspect(Cause::LostConfirmation, again.cell.service, true, facts)
    })
}

/// All was done, but the attempt was cut off before it said so, and nothing ever will.
pub(super) fn unrecorded_action<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let victim = h.victim().filter(|victim| h.violates(Property::Stuck) && h.missing(victim).is_empty())?;
    let act = h.work_for(victim).last()?;
    h.suspect(
        Cause::LostConfirmation,
        act.service,
        true,
        Facts::Unrecorded { act: act.step, loss: h.loss(act.step)? },
    )
}

/// An attempt finished one part of its work and failed at another, and the retry did the first again.
pub(super) fn replayed_step<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    repeats(h).filter(|&[first, _]| h.is_heard(first) && !h.raises(first)).find_map(|[first, second]| {
        let failure =
            h.loss(first).or(h.end(first).filter(|&end| h.gives_up(end))).filter(|&it| it < second)?;
        let between = h.onward(first).iter().take_while(|&&step| step <= failure).map(|&step| h.steps[step]);
        let next = h.forgone(failure).into_iter().next();
        // What fails is no part of the work if it only records the first part, or acknowledges it.
        let is_part = |step: &unavez_engine::Step| {
            !step.effects.is_empty() || step.call().is_some() && step.is_from_same_line(h.steps[first])
        };
        let is_consulted =
            |name| h.so_far(second).iter().any(|&step| step < second && h.steps[step].service() == name);
        let only_asks = next.is_some_and(|step| {
            step.call().is_some() && !step.does_something() && !is_consulted(step.service())
        });
        let by_itself = h.steps[failure].faults.is_empty()
            && !(h.raises(failure) && is_consulted(h.steps[failure].service()));
        let fits = by_itself || only_asks || between.chain(next).any(is_part);
        h.suspect(Cause::ReplayedStep, service(h, first), fits, Facts::Replayed { first, failure, second })
    })
}

/// The second attempt looked at nothing that could have told it of the first.
pub(super) fn no_guard<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    repeats(h).find_map(|[first, second]| {
        // A consumer that loops begins anew with each message.
        let fetch = h.so_far(second).iter().copied().rfind(|&step| step < second && h.fetches(step, second));
        let own = &h.so_far(second)[h.so_far(second).partition_point(|&step| Some(step) <= fetch)..];
        if !h.rivals(first, second) && fetch.is_none_or(|fetch| fetch < first) {
            return None;
        }
        let is_guard = |look: &Touch<'a>| {
            if look.step == second {
                let is_key = !h.steps[second].effects.is_empty() || h.is_keyed_by_operation(look);
                return is_key && look.claims() && look.informs() && h.named_key(look).is_some();
            }
            // Taking a message is how the work arrives, and a lock that was given back tells nothing.
            let is_lock = look.claims()
                && h.cells.source(look).is_some_and(|it| it.frees() && h.same_attempt(it.step, first));
            let could_tell =
                look.misses() && h.is_keyed_by_operation(look) || h.role_writes(first, look.cell);
            // Nor is it a guard to read the count that is about to be raised.
            let is_raised = |write: &Touch<'a>| {
                write.cell == look.cell && write.changes() && h.use_of(write) == Use::Counter
            };
            look.informs()
                && !h.cells.at(second).iter().any(is_raised)
                && could_tell
                && !is_lock
                && !h.takes_work(look.step)
        };
        // A look that failed is a guard too, although it touched nothing.
        let fails = |&step: &usize| step < second && (h.raises(step) || h.steps[step].times_out());
        let fits =
            !h.cells.of(own).any(is_guard) && !own.iter().any(fails) && !h.has_opaque_answer(own, second);
        h.suspect(Cause::NoGuard, service(h, first), fits, Facts::Unguarded { first, second })
    })
}

/// An attempt missed a note that another had left, since it looked in another copy of that memory.
pub(super) fn volatile_guard<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    // A mutex tells its caller nothing, but is given back.
    let is_lock = |look: &Touch<'a>| {
        let mut changes = h.all_runs().flatten().filter_map(|step| look.cell.change_in(step));
        look.read && look.claims() && changes.any(|change| change == [look.after, look.before])
    };
    let in_memory = h.cells.touches.iter().filter(|look| look.cell.memory.is_some());
    let looks = in_memory.filter(|look| look.informs() || is_lock(look));
    looks.filter(|look| h.cells.source(look).is_none()).find_map(|miss| {
        let is_elsewhere = |write: &&Touch| {
            let same_entry = Cell { memory: miss.cell.memory, ..write.cell };
            let is_sought = same_entry == miss.cell || same_entry.collection() == miss.cell;
            is_sought && write.cell.memory != miss.cell.memory && write.changes() && !write.frees()
        };
        let earlier = h.cells.touches.iter().filter(|write| write.step < miss.step).rfind(is_elsewhere);
        let write =
            earlier.filter(|write| h.cells.after(write).all(|it| it.step > miss.step || !it.frees()))?;
        let process = write.cell.memory?.process;
        let restart = (write.step..miss.step).find(|&step| h.steps[step].restarts() == Some(process));
        let restart = restart.filter(|_| miss.cell.memory.is_some_and(|memory| memory.process == process));
        h.suspect(
            Cause::VolatileGuard,
            miss.cell.service,
            true,
            Facts::Volatile { write: *write, miss: miss.step, restart },
        )
    })
}
