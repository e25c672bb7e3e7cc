//! Finds the minimal sets of faults of a large model by dualization, so that few runs need labels.
//!
//! The [labelled search](super::fault_sets) is kept to the kinds of fault that some run to the failure is known to
//! have. A minimal set that it has not found contains none of those that it has. So that set avoids a *transversal*:
//! some kind of each. For each minimal transversal, the runs that avoid it are searched without labels, on all
//! threads and from the cache. If one has the failure, the labelled search gets its kinds too. If none has, the
//! sets are all there are.

use super::explore::Exploration;
use super::fault_sets::{self, Query};
use super::{Origin, Witness};
use crate::machine::{FaultKinds, Machine, is_subset};
use crate::reduction::Mutant;
use crate::run::Failure;

pub const ONE_TRANSVERSAL: Mutant = Mutant("one transversal of the known sets of faults stands for all");

/// With more than this for one failure, every kind gets a label.
const MOST_TRANSVERSALS: usize = 24;

/// A witness for each set. `query` has the kinds of a run to each failure, and the exploration is complete.
pub fn search(
    machine: &Machine,
    origin: &Origin,
    exploration: &Exploration,
    mut query: Query,
) -> Vec<Witness> {
    // No run that avoids these kinds has this failure.
    let mut cleared: Vec<(FaultKinds, Failure)> = Vec::new();
    'widening: loop {
        let sets = fault_sets::search(machine, origin, query.clone());
        let mut open = Vec::new();
        for failure in query.failures.iter().filter(|_| query.kinds != FaultKinds::MAX) {
            let own = sets.iter().filter(|set| set.failure == *failure).map(|set| set.kinds);
            let Some(mut transversals) = minimal_transversals(own) else {
                query.kinds = FaultKinds::MAX;
                continue 'widening;
            };
            transversals.truncate(if machine.variant.is(ONE_TRANSVERSAL) { 1 } else { usize::MAX });
            open.extend(transversals.into_iter().map(|transversal| (transversal, failure)));
        }
        open.sort_by_key(|(transversal, _)| transversal.count_ones());
        for &(avoided, failure) in &open {
            if cleared.iter().any(|(less, same)| same == failure && is_subset(*less, avoided)) {
                continue;
            }
            let is_new = |failure: &&Failure| {
                sets.iter().all(|set| set.failure != **failure || set.kinds & avoided != 0)
            };
            let wanted: Vec<_> = query.failures.iter().filter(is_new).cloned().collect();
            match exploration.find(&wanted, !avoided) {
                _ if machine.budget.cut().is_some() => return sets,
                Some(kinds) => {
                    query.kinds =
                        if is_subset(kinds, query.kinds) { FaultKinds::MAX } else { query.kinds | kinds };
                    continue 'widening;
                }
                None => cleared.extend(wanted.into_iter().map(|failure| (avoided, failure))),
            }
        }
        return sets;
    }
}

/// The smallest sets that share a kind with each of these, by Berge's method. `None` if there are too many.
fn minimal_transversals(mut sets: impl Iterator<Item = FaultKinds>) -> Option<Vec<FaultKinds>> {
    sets.try_fold(vec![0], |known, set| {
        let kinds = (0..FaultKinds::BITS).map(|bit| 1 << bit).filter(|kind| set & kind != 0);
        let mut wider: Vec<_> = kinds.flat_map(|kind| known.iter().map(move |it| it | kind)).collect();
        wider.sort_by_key(|it| it.count_ones());
        let mut minimal: Vec<FaultKinds> = Vec::new();
        for candidate in wider {
            if !minimal.iter().any(|&less| is_subset(less, candidate)) {
                minimal.push(candidate);
            }
        }
        (minimal.len() <= MOST_TRANSVERSALS).then_some(minimal)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transversals_are_minimal_and_an_empty_set_has_none() {
        let of = |sets: &[FaultKinds]| minimal_transversals(sets.iter().copied());
        assert_eq!(of(&[0b011, 0b110]), Some(vec![0b010, 0b101]));
        assert_eq!(of(&[0b01, 0b10]), Some(vec![0b11]));
        assert_eq!((of(&[]), of(&[0])), (Some(vec![0]), Some(vec![])));
        assert_eq!(of(&[0b111, 0b111 << 3, 0b111 << 6]), None);
    }
}
