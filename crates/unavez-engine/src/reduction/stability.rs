//! Calls that have become stable: they change nothing, and will give the same replies in every later state.
//!
//! A repeated call with a known key is one, and so is a read of a final value. No front end can prove that,
//! so it is assumed and checked afterwards, as in optimistic reduction. A *claim* is that some call, once it has
//! given these replies without any change, always will. The exploration relies on each claim that has not been
//! refuted, and notes in which states of the service. [`validate`] follows every change of the service that was
//! seen from there. If the call behaves otherwise anywhere, the claim is refuted and the exploration starts again.
//!
//! To hand an operation to a person counts as no change. It breaks no promise, is never taken back, and only
//! makes more states settled. So whoever can do it now has the good ends of the state in which it is done.
//!
//! If no claim is refuted, all were true. For take a shortest real run in which a call that was relied on behaves
//! otherwise. Up to that point the reductions lose nothing, so the exploration has seen all the service's changes
//! in that run, and the validation has followed them to the state in which the claim fails.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hashbrown::{HashMap, HashSet};

use super::{Mutant, operations};
use crate::host::Workers;
use crate::machine::{Machine, Replies, ShapeId};
use crate::memo::Memo;
use crate::monitor::Entry;

pub const NEVER_VALIDATED: Mutant = Mutant("a call that changes nothing now is taken to be stable");

/// What is relied on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Need {
    /// That the call never changes anything: enough where nobody hears the reply.
    NoChange,
    /// That it also never waits, and keeps its replies.
    SameReplies,
}

const NEEDS: [Need; 2] = [Need::NoChange, Need::SameReplies];

/// What a call does in one state of its service, for a caller that the service does not know.
struct Observation {
    /// `None` if it may change something.
    claim: Option<u32>,
    relied_on: [AtomicBool; 2],
}

#[derive(Default)]
pub struct Claims {
    /// By the state and the call.
    observations: Memo<(ShapeId, ShapeId), Observation>,
    /// By the call and its replies, whether each need has been refuted.
    claims: Memo<(ShapeId, Replies), [AtomicBool; 2]>,
}

/// Whether a call may be taken for stable from this state of its service on. If so, that is noted.
#[inline]
pub fn relies_on(machine: &Machine, state: ShapeId, call: ShapeId, need: Need) -> bool {
    let observation = observe(machine, state, call);
    let holds = observation
        .claim
        .is_some_and(|claim| !machine.claims.claims.get(claim).1[need as usize].load(Relaxed));
    if holds && !observation.relied_on[need as usize].load(Relaxed) {
        observation.relied_on[need as usize].store(true, Relaxed);
    }
    holds
}

/// What a stable call enters in the ledger.
pub fn escalation(machine: &Machine, state: ShapeId, call: ShapeId) -> Option<Entry> {
    machine.claims.claims.key(observe(machine, state, call).claim?).1.escalation
}

#[inline]
fn observe<'m>(machine: &'m Machine, state: ShapeId, call: ShapeId) -> &'m Observation {
    let claim = |replies: Replies| {
        let (refuted, key) = ([false, !replies.are_certain].map(AtomicBool::new), (call, replies));
        machine.claims.claims.find_or(&key, || (key.clone(), refuted)).0
    };
    let make = || Observation {
        claim: machine.replies_without_change(state, call).map(claim),
        relied_on: Default::default(),
    };
    machine.claims.observations.find_or(&(state, call), || ((state, call), make())).1
}

/// Tries every claim that the calls made so far suggest, so that the first exploration to rely on them
/// starts without the plainly false ones.
pub fn learn(machine: &Machine, workers: &Workers) {
    for (state, call) in machine.calls_without_change() {
        NEEDS.into_iter().for_each(|need| _ = relies_on(machine, state, call, need));
    }
    validate(machine, workers);
    forget(machine);
}

/// Forgets what was relied on, before an exploration starts again.
pub fn forget(machine: &Machine) {
    let observations = &machine.claims.observations;
    let flags = (0..observations.len() as u32).flat_map(|number| &observations.get(number).1.relied_on);
    flags.for_each(|flag| flag.store(false, Relaxed));
}

/// Refutes the claims that were relied on and are false. Says whether there was none. After a cut that means nothing.
pub fn validate(machine: &Machine, workers: &Workers) -> bool {
    if machine.variant.is(NEVER_VALIDATED) {
        return true;
    }
    let mut roots = HashMap::<(u32, Need), Vec<(ShapeId, ShapeId)>>::new();
    for number in 0..machine.claims.observations.len() as u32 {
        let (&pair, observation) = machine.claims.observations.get(number);
        for need in NEEDS.into_iter().filter(|&need| observation.relied_on[need as usize].load(Relaxed)) {
            roots.entry((observation.claim.expect("it was relied on"), need)).or_default().push(pair);
        }
    }
    if roots.is_empty() {
        return true;
    }
    let (changes, renamings) = (machine.service_changes(), operations::service_renamings(machine));
    let stays = |&(claim, need): &(u32, Need), roots: Vec<(ShapeId, ShapeId)>| {
        let (mut seen, mut waiting): (HashSet<_>, _) = (roots.iter().copied().collect(), roots);
        while let Some((state, call)) = waiting.pop().filter(|_| machine.budget.cut().is_none()) {
            let before = observe(machine, state, call).claim;
            for &next in changes.get(&state).into_iter().flatten() {
                let after = observe(machine, next, call).claim;
                let is_kept = match need {
                    Need::NoChange => {
                        after.is_some() && escalation(machine, next, call) == escalation(machine, state, call)
                    }
                    Need::SameReplies => after == before,
                };
                if !is_kept {
                    machine.claims.claims.get(claim).1[need as usize].store(true, Relaxed);
                    return false;
                }
                waiting.extend(seen.insert((next, call)).then_some((next, call)));
            }
            // The run goes on from a renamed state, in which the call has another name too.
            for &(permutation, renamed) in renamings.get(&state).into_iter().flatten() {
                let pair = (renamed, operations::renamed_call(machine, call, permutation));
                waiting.extend(seen.insert(pair).then_some(pair));
            }
        }
        true
    };
    let results =
        workers.map(changes.len() > 1000, roots.into_iter().collect(), |(claim, roots)| stays(&claim, roots));
    results.into_iter().all(|stays| stays)
}
