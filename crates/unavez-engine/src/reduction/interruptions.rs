//! Events that strike a running attempt, such as its connection dropping.
//!
//! One that is [like a timeout](crate::Hint::LikeTimeout) is left out while the attempt's next call is to that service.
//! The attempt would take no step before it heard of the event in that call. So let the call be made or lost in
//! place of the event: the others find the service as they would have, and the attempt can wait afterwards. It
//! only runs its own code sooner. That shows if the code violates something, or ends an attempt that something
//! else knows, and then the event is tried after all.
//!
//! Which call is next is not a part of the shared state, so these events are among the blocks of their attempt.

use super::Mutant;
use crate::machine::{Enabled, Location, Machine, State, Visitor};

pub const NEVER_INTERRUPTED: Mutant = Mutant("no event strikes between two steps of a block");
pub const ALWAYS_LIKE_TIMEOUTS: Mutant =
    Mutant("a timeout stands for an event although the next call goes elsewhere");
pub const KNOWN_ATTEMPTS_TIME_OUT: Mutant =
    Mutant("a timeout stands for an event although the attempt is known");
pub const FAILING_TIMEOUTS_STAND: Mutant = Mutant("a timeout stands for an event although it ends the run");

/// Where an attempt stands.
#[derive(Clone, Copy)]
pub struct Target {
    pub at: usize,
    /// Whether its last step was put off, so that no search sees this state with all its events.
    pub is_in_block: bool,
    /// Whether one of its next steps violates something.
    pub may_fail: bool,
}

/// Visits the events that strike an attempt and are not tried elsewhere.
#[inline]
pub fn each<'m>(
    machine: &'m Machine,
    state: &mut State,
    target: Target,
    allowance: u32,
    visit: Visitor<'_, 'm>,
) {
    let actor = state.actors()[target.at];
    let Some(attempt) = actor.identity.filter(|_| allowance > 0 && actor.assignment.is_some()) else {
        return;
    };
    let is_in_block = target.is_in_block;
    for slot in 0..state.services().len() {
        if !state.service_holds(slot, attempt) || is_in_block && machine.variant.is(NEVER_INTERRUPTED) {
            continue;
        }
        let is_next = matches!(*machine.location(actor.location).0, Location::Calling { service, .. } if usize::from(service) == slot);
        let times_out = (is_next || machine.variant.is(ALWAYS_LIKE_TIMEOUTS))
            && (!target.may_fail || machine.variant.is(FAILING_TIMEOUTS_STAND))
            && (!is_known_elsewhere(state, target.at, slot) || machine.variant.is(KNOWN_ATTEMPTS_TIME_OUT));
        if times_out && !is_in_block {
            continue;
        }
        let wanted = |event: &Enabled| if event.is_like_timeout { !times_out } else { is_in_block };
        machine.events(state, slot..slot + 1, allowance, wanted, &mut |state, edge| {
            if edge.faults.count > 0 && edge.served.is_some_and(|it| it.needs_running(state, attempt)) {
                visit(state, edge);
            }
        });
    }
}

/// Whether anything but one service and the attempt itself holds its identity.
fn is_known_elsewhere(state: &State, at: usize, slot: usize) -> bool {
    let identity = state.actors()[at].identity;
    let holds = |names| state.names(names).iter().any(|&name| Some(name) == identity);
    let services = state.services().iter().enumerate().filter(|&(other, _)| other != slot);
    let actors = state.actors().iter().enumerate().filter(|&(other, _)| other != at);
    services.into_iter().any(|(_, part)| holds(part.names))
        || actors.into_iter().any(|(_, actor)| actor.identity == identity || holds(actor.names))
}
