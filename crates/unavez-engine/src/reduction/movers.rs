//! Steps that a service says [commute](crate::Hint::Commutes) are put off, as the right movers of Lipton's reduction.
//!
//! Such a step is moved to just before its attempt's next, past those of all others. They lose nothing by that,
//! apart from waiting for a lock that it takes. So a transaction is one block from each statement that others can
//! see to the next. If the run ends before the attempt's next step, the step is left out. One that leaves its
//! caller waiting is always left out, since the method runs again from its start.
//!
//! Two things do depend on a lock that was taken in such a step:
//!
//! - *A deadlock.* Each attempt in it holds one lock and wants another. So the state is stored before a step that
//!   locks, if one that was put off has locked too. It is also stored if the attempt cannot go on.
//! - *An event that strikes the attempt,* such as its connection dropping. Those are tried after each step that
//!   is put off. The crash of a process would be another, so a model with processes has no movers.
//!
//! The [stable calls](super::stability) are then claimed and validated of the system whose steps are these blocks.

use super::Mutant;
use super::merging::Block;
use crate::machine::{Edge, Instance, Location, LocationId, Machine, State, Visitor};

pub const EVERY_STEP_COMMUTES: Mutant =
    Mutant("a step that takes a lock is put off although it does not commute");
pub const SKIPS_EVERY_WAIT: Mutant =
    Mutant("a step that leaves its caller waiting is left out although it matters");
pub const LOCKS_AT_ONCE: Mutant = Mutant("a block takes two locks with no state between them");
pub const NEVER_INTERRUPTED: Mutant = Mutant("no event strikes between two steps of a block");

#[inline]
pub fn commutes(machine: &Machine, edge: &Edge) -> bool {
    edge.served
        .is_some_and(|it| it.branch.commutes || it.branch.locks && machine.variant.is(EVERY_STEP_COMMUTES))
}

/// Whether a step only tells the service that its caller waits, and nothing depends on that.
#[inline]
pub fn only_waits(machine: &Machine, edge: &Edge) -> bool {
    let is_moot = |it: &Instance| it.branch.commutes || machine.variant.is(SKIPS_EVERY_WAIT);
    edge.served.is_some_and(|it| it.branch.leaves_waiting() && is_moot(&it)) && edge.is_clean()
}

/// Whether the state must be stored between the steps that were put off and this one.
#[inline]
pub fn must_be_seen_waiting(machine: &Machine, put_off: Option<&Block>, edge: &Edge) -> bool {
    let locks = |edge: &Edge| edge.served.is_some_and(|it| it.branch.locks);
    locks(edge) && put_off.is_some_and(|block| block.steps().any(locks)) && !machine.variant.is(LOCKS_AT_ONCE)
}

/// Visits the events that strike an attempt, of the service that it has just called from `location`.
pub fn interruptions<'m>(
    machine: &'m Machine,
    state: &mut State,
    (at, location): (usize, LocationId),
    allowance: u32,
    visit: Visitor<'_, 'm>,
) {
    let Location::Calling { service, .. } = *machine.location(location).0 else { return };
    let Some(attempt) = state.actors()[at].identity else { return };
    if allowance > 0 && !machine.variant.is(NEVER_INTERRUPTED) {
        machine.events(state, service.into(), allowance, &mut |state, edge| {
            if edge.served.is_some_and(|it| it.needs_running(state, attempt)) {
                visit(state, edge);
            }
        });
    }
}
