//! Turns the failures that an exploration has met into their minimal sets of faults, each with its shortest run.

use super::effort::Effort;
use super::explore::Exploration;
use super::fault_sets::{self, Query};
use super::{Origin, Witness, shortest, transversals};
use crate::machine::FaultKinds;
use crate::reduction::operations::NEVER_CONFIRMED;
use crate::run::{Failure, Run};

/// The findings of a model with fewer states are shortened on one thread.
const WORTH_SHARING: u64 = 20_000;

/// The minimal, shortest witnesses of the exploration's failures, as far as the limits allow. If one of
/// them is an error, it is the only one. `None` if one that rests on shuffled loops has no real run.
pub fn minimise(run: &Run, origin: &Origin, exploration: &Exploration) -> Option<Vec<Witness>> {
    let (machine, reductions, states) =
        (run.machine(), exploration.checked_reductions(), exploration.states());
    let effort = Effort::after_exploring(states);
    // An error ends the exploration early, and the layers below it may have no end.
    let error = exploration.error().map(|error| exploration.finished_layers() >= error.faults);
    let mut known = exploration.witnesses.clone();
    known.retain(|witness| error.is_none() || witness.failure == Failure::Error);
    let failures: Vec<_> = known.iter().map(|witness| witness.failure.clone()).collect();
    let knows_reach = failures.iter().any(Failure::is_point_of_no_return) && exploration.is_judged();
    let judged = knows_reach.then_some(exploration);

    let sets_effort = if error == Some(false) { effort.bounded() } else { effort };
    let query =
        Query { failures, kinds: FaultKinds::MAX, reductions, exploration: judged, effort: sets_effort };
    let mut witnesses = if reductions.splits && error.is_none() && machine.budget.cut().is_none() {
        let kinds = known.iter().fold(0, |kinds, witness| kinds | witness.kinds);
        transversals::search(machine, origin, exploration, Query { kinds, ..query })
    } else {
        fault_sets::search(machine, origin, query)
    };

    let is_shuffled = reductions.has_shuffled(machine);
    let stand_ins = |witnesses: &[Witness]| -> Vec<_> {
        let missing = known.iter().filter(|old| witnesses.iter().all(|new| new.failure != old.failure));
        missing.map(|old| Witness { kinds: FaultKinds::MAX, ..old.clone() }).collect()
    };
    witnesses.extend(stand_ins(&witnesses));
    let effort = if is_shuffled { effort.confirming(states) } else { effort }.shared_by(witnesses.len());
    let shorten = |known: Witness| {
        shortest::shorten(machine, origin, &known, reductions, judged, effort)
            .or((!is_shuffled).then_some(known))
    };
    let shortened = run.workers().map(states > WORTH_SHARING, witnesses, shorten);
    if shortened.iter().any(Option::is_none)
        && machine.budget.cut().is_none()
        && !machine.variant.is(NEVER_CONFIRMED)
    {
        return None;
    }
    let mut witnesses: Vec<_> = shortened.into_iter().flatten().collect();
    witnesses.extend(stand_ins(&witnesses));
    Some(witnesses)
}
