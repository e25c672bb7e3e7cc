//! A late call that can change nothing is not kept in flight.
//!
//! The front end proves that the method cannot write, act, assert or fail. Its arrival would then only
//! remove it from the state. At an ordered service it is kept, because later calls wait behind it.

use super::Mutant;
use crate::machine::Machine;

pub const DROPS_WRITES: Mutant = Mutant("a late call is dropped even if it writes");

#[inline]
pub fn is_harmless(machine: &Machine, service: u16, inert: bool) -> bool {
    inert && !machine.spec.services[usize::from(service)].ordered && !machine.variant.is_plain()
        || machine.variant.is(DROPS_WRITES)
}
