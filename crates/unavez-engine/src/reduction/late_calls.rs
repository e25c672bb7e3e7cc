//! A late call that can change nothing is not kept in flight. Its arrival would only remove it from the state.
//!
//! It is *harmless* from the start if the front end proves that the method cannot write, act, assert or fail.
//! It is *dead* once it is [stable](super::stability), which is claimed of a caller and of opaque values that
//! the service does not know: so nothing else may hold those, or the service could still come to know them.
//! One that would hand an operation to a person does so as it is dropped.
//! At an ordered service both are kept, because later calls wait behind them.

use smallvec::SmallVec;

use super::Mutant;
use super::stability::{self, Need};
use crate::machine::{Actor, Location, Machine, Name, State};

pub const DROPS_WRITES: Mutant = Mutant("a late call is dropped even if it writes");
pub const DROPS_ESCALATIONS: Mutant = Mutant("a late call is dropped although it would call a person");
pub const DROPS_KNOWN_CALLERS: Mutant = Mutant("a late call is dropped although its caller is known");

#[inline]
pub fn is_harmless(machine: &Machine, service: u16, inert: bool) -> bool {
    inert && !machine.spec.services[usize::from(service)].ordered || machine.variant.is(DROPS_WRITES)
}

#[inline]
pub fn drop_dead(machine: &Machine, state: &mut State) {
    let late = |actor: &Actor| actor.assignment.is_none() && !actor.is_gone();
    if !state.actors().iter().any(late) {
        return;
    }
    let names =
        |at: usize| state.names(state.actors()[at].names).iter().copied().chain(state.actors()[at].identity);
    let in_service = |name: Name| (0..state.services().len()).any(|slot| state.service_holds(slot, name));
    let strangers = |at: usize| !names(at).any(in_service) || machine.variant.is(DROPS_KNOWN_CALLERS);
    let is_stable = |&at: &usize| match *machine.location(state.actors()[at].location).0 {
        Location::Late { service, call, .. }
            if !machine.spec.services[usize::from(service)].ordered && strangers(at) =>
        {
            stability::relies_on(machine, state.services()[usize::from(service)].shape, call, Need::NoChange)
        }
        _ => false,
    };
    let everyone = 0..state.actors().len();
    let mut dead: SmallVec<[usize; 4]> =
        everyone.clone().filter(|&at| late(&state.actors()[at])).filter(is_stable).collect();
    // Dead calls may share names, since none of them will ever hand one over.
    let is_shared = |at: usize, dead: &[usize]| {
        let mut others = everyone.clone().filter(|other| !dead.contains(other));
        others.any(|other| names(other).any(|name| names(at).any(|own| own == name)))
    };
    while let Some(kept) =
        dead.iter().position(|&at| is_shared(at, &dead) && !machine.variant.is(DROPS_KNOWN_CALLERS))
    {
        dead.remove(kept);
    }
    for at in dead {
        if let Location::Late { service, call, .. } = *machine.location(state.actors()[at].location).0
            && let Some(entry) =
                stability::escalation(machine, state.services()[usize::from(service)].shape, call)
            && !machine.variant.is(DROPS_ESCALATIONS)
        {
            machine.enter(state, entry);
        }
        state.set_actor(at, Actor::GONE);
    }
}
