//! What no property can tell from its absence is forgotten: an answer, or that a person has taken over.
//!
//! Two things are read of the answers to a request: what they promise, and whether the request is settled.
//! `UNKNOWN` promises nothing, and beside another answer does not decide that. `ACCEPTED` only asks for what a
//! person who has taken over makes moot, and a person never hands an operation back. So then it says no more
//! than `UNKNOWN` does.
//!
//! A request that has all that it is owed keeps it, unless a service reverses an action. Then `DONE` is true for
//! good, and any answer settles the request, with or without a person. That no service does so is assumed, for each
//! until it is seen to, and then the exploration starts again. It is seen to if it can: up to the first reversal
//! in a run, nothing has been lost.

use super::Mutant;
use crate::machine::{Machine, State};
use crate::memo::Memo;
use crate::spec::Answer;

pub const FORGETS_ACCEPTED: Mutant = Mutant("ACCEPTED is forgotten although no person has taken over");
pub const FORGETS_ESCALATIONS: Mutant = Mutant("a person is forgotten although something is still owed");
pub const IGNORES_UNDOING: Mutant = Mutant("DONE is forgotten although its action can be reversed");

/// For each ledger and set of services that never reverse an action, the ledger that stands for it.
pub type Simplified = Memo<(u32, u64), u32>;

#[inline]
pub fn forget_moot(machine: &Machine, state: &mut State, never_undoing: u64) {
    let key = (state.ledger, never_undoing);
    state.ledger = *machine.simplified.find_or(&key, || (key, simplify(machine, key.0, never_undoing))).1;
}

#[cold]
fn simplify(machine: &Machine, ledger: u32, never_undoing: u64) -> u32 {
    let (monitor, before) = (&machine.monitor, machine.interned_ledger(ledger));
    let is_fulfilled = |request| monitor.is_fulfilled_for_good(before, request, never_undoing);
    let mut ledger = before.clone();
    for (request, heard) in ledger.heard.iter_mut().enumerate().filter(|(_, heard)| heard.answered()) {
        heard.forget(Answer::Unknown);
        if is_fulfilled(request) {
            heard.forget(Answer::Done);
        }
        if is_fulfilled(request)
            || monitor.is_escalated(before, request)
            || machine.variant.is(FORGETS_ACCEPTED)
        {
            heard.forget(Answer::Accepted);
        }
        if !heard.answered() {
            heard.hear(Answer::Unknown);
        }
    }
    monitor.relieve(&mut ledger, |request| is_fulfilled(request) || machine.variant.is(FORGETS_ESCALATIONS));
    machine.intern_ledger(&ledger)
}
