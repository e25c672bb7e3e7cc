//! Attempts that wait, in a circle, for what the others hold.

use std::collections::{BTreeMap, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use unavez_engine::{Call, Outcome, Property};

use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use super::uses::Use;
use super::values::passes;
use super::{Cause, Suspect};
use crate::run::StepExt;

/// An attempt at a call that does not go through.
struct Waiter<'a> {
    who: &'a str,
    call: &'a Call,
    /// Otherwise it tries the call again and again.
    blocked: bool,
}

/// The run ends in the circle.
pub(super) fn for_ever<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let left = h.finding.end.attempts.iter().filter(|_| h.violates(Property::Stuck));
    let waiters = left.filter_map(|one| {
        Some(Waiter { who: &one.attempt.name, call: one.call.as_ref()?, blocked: one.blocked })
    });
    circle(h, &waiters.collect::<Vec<_>>(), h.steps.len())
}

/// The service sees the circle, and fails the call that closes it.
pub(super) fn detected<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let failure = (0..h.steps.len()).rfind(|&step| h.raises(step) && h.steps[step].faults.is_empty())?;
    let latest: BTreeMap<&str, usize> =
        (0..=failure).filter_map(|step| Some((h.steps[step].who()?, step))).collect();
    let waiting = latest
        .into_iter()
        .filter(|&(_, step)| step == failure || h.steps[step].outcome() == Some(&Outcome::Waits));
    let waiters =
        waiting.filter_map(|(who, step)| Some(Waiter { who, call: h.steps[step].call()?, blocked: true }));
    circle(h, &waiters.collect::<Vec<_>>(), failure)
}

/// What attempts hold before a step: each one's last change of each cell, unless another has
/// changed it since. A counter is held by all who have moved it.
fn holdings<'h, 'a>(h: &'h History<'_, 'a>, until: usize) -> Vec<&'h Touch<'a>> {
    let changes = h.cells.touches.iter().filter(|touch| touch.changes() && touch.step < until);
    let last: HashMap<_, &Touch> = changes.map(|touch| ((h.name(touch.step), touch.cell), touch)).collect();
    let stays = |hold: &Touch<'a>| {
        h.cells.after(hold).find(|next| next.changes()).is_none_or(|next| next.step >= until)
    };
    let mut held: Vec<&Touch> =
        last.into_values().filter(|hold| stays(hold) || h.use_of(hold) == Use::Counter).collect();
    held.sort_by_key(|hold| (hold.step, hold.cell.field, hold.cell.key));
    held
}

fn circle<'a>(h: &History<'_, 'a>, waiters: &[Waiter], until: usize) -> Option<Suspect<'a>> {
    if waiters.len() < 2 {
        return None;
    }
    let held = holdings(h, until);
    let mut waits_for = DiGraph::<(), &Touch>::new();
    let nodes: Vec<NodeIndex> = waiters.iter().map(|_| waits_for.add_node(())).collect();
    for (waiter, &from) in waiters.iter().zip(&nodes) {
        for (holder, &to) in waiters.iter().zip(&nodes).filter(|(_, to)| **to != from) {
            let mut theirs = held.iter().filter(|hold| h.name(hold.step) == holder.who);
            if let Some(hold) = theirs.find(|hold| wants(h, waiter, hold, &held)) {
                waits_for.add_edge(from, to, hold);
            }
        }
    }
    let circle = kosaraju_scc(&waits_for).into_iter().find(|component| component.len() > 1)?;
    let inside = waits_for
        .edge_references()
        .filter(|edge| circle.contains(&edge.source()) && circle.contains(&edge.target()));
    let claims: BTreeMap<usize, &Touch> =
        inside.map(|edge| (h.number(edge.weight().step), *edge.weight())).collect();
    let service = claims.values().map(|claim| claim.cell.service).min()?;
    h.suspect(Cause::Deadlock, service, true, Facts::Cycle { holds: claims.into_values().copied().collect() })
}

/// Whether a waiter's call is after what another holds.
fn wants(h: &History, waiter: &Waiter, hold: &Touch, held: &[&Touch]) -> bool {
    let takes_alike = h.steps[hold.step].method() == Some(&waiter.call.method);
    let shares = held.iter().any(|own| own.cell.same_field(&hold.cell) && h.name(own.step) == waiter.who);
    waiter.call.service == hold.cell.service
        && match h.named_key(hold) {
            Some(key) => passes(waiter.call, key) && (waiter.blocked || takes_alike && hold.claims()),
            None => waiter.blocked && (takes_alike || !shares && hold.claims()),
        }
}
