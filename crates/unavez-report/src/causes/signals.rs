//! Word that comes too early, or never.

use unavez_engine::{ChangeKind, Property};

use super::cells::{Cell, Touch};
use super::facts::Facts;
use super::history::History;
use super::proof::Remedy;
use super::uses::Use;
use super::{Cause, Suspect};
use crate::run::StepExt;

/// An attempt got word from another, and looked for data that the other had yet to make visible.
pub(super) fn published_before_commit<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let looks = h
        .cells
        .touches
        .iter()
        .rev()
        .filter(|look| look.informs() && !look.changes() && h.is_heard(look.step));
    looks.filter(|look| h.in_trace(look.step)).find_map(|look| {
        let heard = h.cells.of(h.so_far(look.step)).filter(|it| it.read && it.step < look.step);
        let mut words = heard.filter_map(|receipt| Some((receipt, h.cells.source(receipt)?)));
        words.find_map(|(receipt, message)| {
            let publish = Some(h.cause_of(message.step)).filter(|&it| h.rivals(it, look.step))?;
            // A claim is not a message: whoever finds one has not been told that anything is ready.
            let is_claim = message.informs() && h.steps[message.step].effects.is_empty();
            let is_message = message.changes()
                && !message.frees()
                && (receipt.changes() || !is_claim)
                && !(is_claim && h.use_of(message) == Use::Counter);
            if !is_message || h.same_role(publish, look.step) && h.subject(publish) == h.subject(look.step) {
                return None;
            }
            let is_data =
                |write: &&Touch| write.changes() && !write.frees() && h.same_attempt(write.step, publish);
            let write = h.cells.after(look).find(is_data).map(|write| write.step);
            let acts = write.is_some_and(|write| !h.steps[write].effects.is_empty());
            let fits = h.running(publish, look.step)
                && look.cell != message.cell
                && (write.is_some() && (receipt.changes() || !acts) || would_write(h, publish, look));
            h.suspect(
                Cause::PublishedBeforeCommit,
                look.cell.service,
                fits,
                Facts::Announced { publish, look: *look, write },
            )
        })
    })
}

/// Whether the attempt that takes `publish` goes on to write what a look missed, after the run has ended.
fn would_write(h: &History, publish: usize, look: &Touch) -> bool {
    let is_sought =
        |cell: Cell| cell == look.cell || look.cell.key.is_none() && cell.collection() == look.cell;
    let has_written = h.cells.of(h.attempt(publish)).any(|touch| touch.changes() && is_sought(touch.cell));
    let mut later = h.all_runs().skip(1).flatten().filter(|step| step.who() == h.steps[publish].who());
    let mut writes = |step: &unavez_engine::Step| {
        let mut shared = step.writes().filter(|write| !write.is_private() && write.value.is_some());
        step.effects.is_empty() && shared.any(|write| is_sought(Cell::of(step, write, look.cell.memory)))
    };
    !has_written && later.any(&mut writes)
}

/// Each of two attempts looked before the other's write, so that each left the work to the other.
pub(super) fn lost_wakeup<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    if !h.violates(Property::Stuck) && !h.violates(Property::UnmetGoal) {
        return None;
    }
    // A read is there to decide something if its call only looks, or is the write that goes with it.
    let decides = |read: usize, write: usize| h.is_idle(read) || read == write;
    let parks = h.cells.touches.iter().filter(|park| park.changes() && !park.frees() && h.cells.lasts(park));
    parks.filter(|park| h.loss(h.start(park.step)).is_none()).find_map(|park| {
        let is_miss = |look: &&Touch| look.informs() && look.before != park.after && !look.changes();
        let mut looks = h.cells.before(park).filter(is_miss).filter(|look| h.rivals(look.step, park.step));
        looks.find_map(|look| {
            // What the parker saw, the other attempt then changed: the slot, the flag, the condition.
            let is_outdated = |check: &&Touch<'a>| {
                let change = h.cells.after(check).find(|touch| touch.changes());
                let is_lookers = |change: &Touch| {
                    h.same_attempt(change.step, look.step) && decides(look.step, change.step)
                };
                check.cell != park.cell && decides(check.step, park.step) && change.is_some_and(is_lookers)
            };
            let mut checks = h.cells.of(h.attempt(park.step)).filter(|check| check.read && !check.changes());
            let check = checks.rfind(is_outdated)?;
            // Had either seen the other's write, more would have been done. If less, both decided too much.
            let mut in_turn = [check.step, look.step]
                .into_iter()
                .flat_map(|it| h.reruns(Remedy::Change(ChangeKind::Alone, it)));
            let waits = h.violates(Property::Stuck)
                || in_turn.any(|rerun| rerun.iter().any(|step| h.never_does(step)));
            let facts = Facts::Parked { check: check.step, park: *park, look: look.step };
            h.suspect(Cause::LostWakeup, park.cell.service, waits, facts)
        })
    })
}
