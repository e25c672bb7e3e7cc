//! An answer that no property can tell from its absence is forgotten.
//!
//! Two things are read of the answers to a request: what they promise, and whether the request is settled.
//! `UNKNOWN` promises nothing, and beside another answer does not decide that. `ACCEPTED` only asks for what a
//! person who has taken over makes moot, and a person never hands an operation back. So then it says no more
//! than `UNKNOWN` does.

use super::Mutant;
use crate::machine::{Machine, State};
use crate::memo::Memo;
use crate::spec::Answer;

pub const FORGETS_ACCEPTED: Mutant = Mutant("ACCEPTED is forgotten although no person has taken over");

/// For each ledger, the one that stands for it.
pub type Simplified = Memo<u32, u32>;

#[inline]
pub fn forget_moot(machine: &Machine, state: &mut State) {
    let before = state.ledger;
    state.ledger = *machine.simplified.find_or(&before, || (before, simplify(machine, before))).1;
}

#[cold]
fn simplify(machine: &Machine, ledger: u32) -> u32 {
    let mut ledger = machine.interned_ledger(ledger).clone();
    for request in 0..ledger.heard.len() {
        let is_moot = machine.monitor.is_escalated(&ledger, request) || machine.variant.is(FORGETS_ACCEPTED);
        let heard = &mut ledger.heard[request];
        if heard.answered() {
            heard.forget(Answer::Unknown);
            if is_moot {
                heard.forget(Answer::Accepted);
            }
            if !heard.answered() {
                heard.hear(Answer::Unknown);
            }
        }
    }
    machine.intern_ledger(&ledger)
}
