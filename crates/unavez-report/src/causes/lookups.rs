//! Searches whose empty result proves nothing.

use std::collections::{HashMap, HashSet};

use unavez_engine::{Action, Answer, Deed, Step, Transit, Value};

use super::cells::{Cell, Touch};
use super::facts::Facts;
use super::history::History;
use super::values::is_free;
use super::{Cause, Suspect};
use crate::run::StepExt;

fn stale_read<'a>(h: &History<'_, 'a>, search: usize, write: usize) -> Option<Suspect<'a>> {
    let service = h.steps[search].service()?;
    h.suspect(Cause::StaleRead, service, true, Facts::Stale { search, write })
}

/// A fault or a choice inside a lookup made it answer with nothing, or with an older value.
pub(super) fn stale<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let is_faulty = |step: usize| h.steps[step].has_service_fault();
    let picks_result = |step: usize| {
        h.steps[step].picks.iter().any(|pick| pick.among > 1 && h.result(step) == Some(&pick.value))
    };
    let mut searches =
        (0..h.finding.trace.len()).filter(|&s| (is_faulty(s) || picks_result(s)) && h.is_search(s));
    searches.find_map(|search| {
        let seen = h.result(search);
        let hidden = |write: &Touch| {
            let outdated = if is_free(seen) { !write.is_free } else { write.before == seen };
            let sought = h.cells.at(search).iter().any(|read| read.cell == write.cell)
                || write.cell.key.map_or(is_faulty(search), |key| h.given(search, key));
            write.changes() && outdated && sought
        };
        let acted = |step: usize| is_faulty(search) && is_free(seen) && !h.steps[step].effects.is_empty();
        let mut earlier =
            (0..search).rev().filter(|&step| h.steps[step].runs_in() == h.steps[search].service());
        stale_read(h, search, earlier.find(|&step| acted(step) || h.cells.at(step).iter().any(hidden))?)
    })
}

/// A lookup read a copy that only the service's own events fill, and the entry had not got there.
pub(super) fn lagging_copy<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let by_call = |touch: &&Touch| touch.write && h.steps[touch.step].who().is_some();
    let writes = || h.cells.touches.iter().filter(by_call);
    let written: HashSet<Cell> = writes().map(|write| write.cell.collection()).collect();
    // Had the attempt been cut off in this service, a call of its own might have filled the copy.
    let is_whole = |write: &&Touch| {
        let cut_off = |loss: usize| loss > write.step && h.steps[loss].service() == Some(write.cell.service);
        write.changes()
            && !write.is_free
            && h.has_acted(write.step)
            && !h.loss(write.step).is_some_and(cut_off)
    };
    let originals: HashMap<(&str, &Value), &Touch> = writes()
        .filter(is_whole)
        .filter_map(|write| Some(((write.cell.service, write.cell.key?), write)))
        .collect();

    let searches = h.cells.touches.iter().filter(|touch| touch.misses() && h.in_trace(touch.step));
    searches.filter(|read| h.is_lookup(read.step) && is_free(h.result(read.step))).find_map(|read| {
        let service = h.spec.services.iter().find(|service| service.name == read.cell.service)?;
        let original =
            originals.get(&(read.cell.service, read.cell.key?)).filter(|write| write.step < read.step)?;
        let is_copy = !service.events.is_empty() && !written.contains(&read.cell.collection());
        let consulted = h.cells.at(read.step).iter().any(|touch| touch.cell == original.cell);
        stale_read(h, read.step, original.step).filter(|_| is_copy && !consulted && h.cells.lasts(original))
    })
}

/// Whether a step gives a final answer, fails an assertion, or makes a call that may still act.
fn is_final(step: &Step) -> bool {
    matches!(step.action, Action::Return { answer } if answer != Some(Answer::Retry))
        || step.fails_assertion()
        || step.transit() == Some(Transit::LateRequest)
}

/// A lookup ran while a call was on its way, and saw what that call then changed.
pub(super) fn overtaken<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    (0..h.steps.len()).find_map(|arrival| {
        let call = h.departure(arrival)?;
        // If only a record is late and an action has been reversed meanwhile, the reversal did the harm.
        if h.steps[arrival].effects.is_empty() && h.deeds(Deed::Undo).any(|undo| undo < arrival) {
            return None;
        }
        let is_search = |step: usize| {
            let own_business = h.steps[step].handles().is_none() || h.one_operation(call, step);
            let matters = |&next: &usize| !h.is_idle(next) || is_final(h.steps[next]);
            let goes_on = || is_final(h.steps[step]) || h.onward(step).iter().any(matters);
            h.in_trace(step) && own_business && h.is_search(step) && goes_on()
        };
        let search = h.cells.at(arrival).iter().filter(|write| write.write).find_map(|write| {
            let is_seen = |read: &&Touch| read.cell == write.cell || Some(read.cell) == write.cell.parent();
            let between = h.cells.since(call + 1).iter().rev().filter(|read| read.step < arrival);
            between.filter(is_seen).find(|read| read.before != write.after && is_search(read.step))
        })?;
        h.suspect(
            Cause::LateRequest,
            search.cell.service,
            true,
            Facts::Overtaken { call, search: search.step, arrival },
        )
    })
}
