//! Finds the run with the fewest steps among those that have a witness's faults.
//!
//! It is breadth first, in single steps, in the order of declaration. So its result does not depend
//! on threads, and its cost depends on the length of the run rather than on the size of the model.
//! Of the states that have one representative it expands the first, since any run from a later one has its
//! counterpart from that, as long and earlier in the order.
//!
//! Its loops are never shuffled, so it also confirms what an exploration with shuffled loops has found.

use super::effort::Effort;
use super::explore::Exploration;
use super::{Origin, Witness};
use crate::machine::{Machine, is_subset};
use crate::reduction::Reductions;
use crate::reduction::merging::Granularity;
use crate::report::Property;
use crate::run::Failure;
use crate::space::liveness::Lookout;
use crate::space::{Expander, Packer, Traversal};

/// `exploration` knows the points of no return, if the failure is one. `None` if there is no such run, or the
/// effort ran out.
pub fn shorten(
    machine: &Machine,
    origin: &Origin,
    known: &Witness,
    explored_with: Reductions,
    exploration: Option<&Exploration>,
    mut effort: Effort,
) -> Option<Witness> {
    // Where the order of a loop depends on which operation is which, a representative cannot stand for a state.
    let is_shuffled = explored_with.has_shuffled(machine);
    let reductions = if is_shuffled { explored_with.unchecked() } else { explored_with };
    let (mut expander, mut seen) = (Expander::new(machine, Granularity::STEPS), Traversal::from(&origin.key));
    let (mut packer, mut representatives) = (Packer::new(machine, reductions), Traversal::from(&origin.key));
    let (mut lookout, mut translator) =
        (Lookout::new(machine, reductions), Expander::new(machine, explored_with));
    let exploration = exploration.filter(|_| known.failure.is_point_of_no_return());
    for number in (0..).take_while(|_| effort.spend(&machine.budget)) {
        let (node, key) = seen.get(number)?;
        let lost = exploration.filter(|_| node.faults == known.faults).and_then(|exploration| {
            let needed = origin.needed(node.faults);
            let explored = |key: &[u64]| {
                if !is_shuffled {
                    return exploration.reach(key, needed);
                }
                translator.load(key);
                exploration.reach(translator.key(), needed).filter(|reach| reach.covers(needed))
            };
            lookout.reach(key, needed, usize::MAX, explored)?.violation(needed)
        });
        let state = expander.load(key);
        let mut arrived = match &known.failure {
            Failure::Violation(violation) => lost.as_ref() == Some(&violation.property),
            Failure::Error => machine.ends(state).is_err(),
        };
        if !arrived && lost != Some(Property::Stuck) {
            expander.successors(known.faults - node.faults, |mut successor| {
                let edge = successor.block.last;
                if is_subset(edge.faults.kinds, known.kinds) {
                    arrived |= known.failure.is_in(edge);
                    let faults = node.faults + edge.faults.count;
                    if edge.continues()
                        && (!reductions.splits
                            || representatives.reach(packer.key(successor.state), 0, faults).1)
                    {
                        seen.reach(successor.key(), number, faults);
                    }
                }
            });
        }
        if arrived {
            let (failure, keys) = (known.failure.clone(), seen.path(number));
            return Some(Witness { failure, reductions: Granularity::STEPS.into(), keys, ..*known });
        }
    }
    None
}
