//! Steps that a service says [commute](crate::Hint::Commutes) are put off, as the right movers of Lipton's reduction.
//!
//! Such a step is moved to just before its attempt's next, past those of all others. They lose nothing by that,
//! apart from waiting for a lock that it takes. So a transaction is one block from each statement that others can
//! see to the next. If the run ends before the attempt's next step, the step is left out.
//!
//! Two things do depend on a lock that was taken in such a step:
//!
//! - *A deadlock.* Each attempt in it holds one lock and wants another. So the state is stored before a step that
//!   locks, if one that was put off has locked too. It is also stored if the attempt cannot go on.
//! - *An event that strikes the attempt,* such as its connection dropping. [Those](super::interruptions) are tried after each step that
//!   is put off. The crash of a process would be another, so a model with processes has no movers.
//!
//! The [stable calls](super::stability) are then claimed and validated of the system whose steps are these blocks.

use super::Mutant;
use super::merging::Block;
use crate::env::Hint;
use crate::machine::{Edge, Machine};

pub const EVERY_STEP_COMMUTES: Mutant =
    Mutant("a step that takes a lock is put off although it does not commute");
pub const LOCKS_AT_ONCE: Mutant = Mutant("a block takes two locks with no state between them");

#[inline]
pub fn commutes(machine: &Machine, edge: &Edge) -> bool {
    edge.hints(Hint::Commutes) || edge.hints(Hint::Locks) && machine.variant.is(EVERY_STEP_COMMUTES)
}

/// Whether the state must be stored between the steps that were put off and this one.
#[inline]
pub fn must_be_seen_waiting(machine: &Machine, put_off: Option<&Block>, edge: &Edge) -> bool {
    let locks = |edge: &Edge| edge.hints(Hint::Locks);
    locks(edge) && put_off.is_some_and(|block| block.steps().any(locks)) && !machine.variant.is(LOCKS_AT_ONCE)
}
