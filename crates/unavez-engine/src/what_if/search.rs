//! Searches a changed design, within a number of states.
//!
//! It takes single steps. The reductions of the main search assume that any enabled step may come
//! next, which a restriction makes untrue.

use std::collections::BTreeSet;

use super::rerun::Design;
use super::restriction::Gate;
use crate::machine::{Next, Reach, is_subset};
use crate::monitor::Violation;
use crate::reduction::merging::Granularity;
use crate::report::Property;
use crate::space::{Expander, Traversal};

#[derive(Default)]
pub struct Searched {
    pub found: BTreeSet<Violation>,
    /// Whether some run meets an error in the model.
    pub erred: bool,
    pub complete: bool,
    pub states: usize,
}

impl Searched {
    /// Whether no run has this violation.
    pub fn lacks(&self, violation: &Violation) -> bool {
        self.complete && !self.found.contains(violation)
    }
}

/// Explores the runs with these kinds of fault, or with any, fewest faults first, until it finds one that `ends` it.
pub fn search(
    design: &Design,
    kinds: Option<&[String]>,
    limit: usize,
    ends: impl Fn(&Violation) -> bool,
) -> Searched {
    let machine = design.start.machine();
    let bits = |kinds: &[String]| {
        kinds.iter().flat_map(|kind| machine.kinds.fault(kind)).fold(0, |all, it| all | it.kinds)
    };
    let allowed = kinds.map_or(u64::MAX, bits);
    let budget = if allowed == 0 { 0 } else { machine.spec.max_faults };
    let (mut seen, mut expander) =
        (Traversal::from(&design.start.key()), Expander::new(machine, Granularity::STEPS));
    let (mut searched, mut reach) = (Searched::default(), Vec::new());
    let mut layers = vec![Vec::new(); budget as usize + 1];
    layers[0].push(0);
    for faults in 0..=budget {
        // The nodes of this layer, and the steps without faults that leave them, as `(to, from)`.
        let (mut own, mut free, mut midway) = (Vec::new(), Vec::new(), BTreeSet::new());
        while let Some(&node) = layers[faults as usize].get(own.len()) {
            own.push(node);
            searched.states = seen.len();
            reach.resize(seen.len(), Reach::default());
            let state = expander.load(seen.key(node));
            let gate = design.restriction.as_ref().map(|restriction| restriction.gate(state));
            midway.extend(gate.as_ref().is_some_and(Gate::is_midway).then_some(node));
            if gate.as_ref().is_some_and(|gate| gate.is_void) {
                continue;
            }
            reach[node] = machine.ends(state).inspect_err(|_| searched.erred = true).unwrap_or_default();
            expander.successors(budget - faults, |mut successor| {
                let edge = *successor.block.last;
                if !is_subset(edge.faults.kinds, allowed)
                    || gate.as_ref().is_some_and(|gate| !gate.allows(&edge))
                {
                    return;
                }
                searched.found.extend(edge.breaches.iter().map(|breach| breach.violation.clone()));
                match edge.next {
                    Next::Continues => {
                        let spent = faults + edge.faults.count;
                        let (next, is_new) = seen.reach(successor.key(), node, spent);
                        layers[spent as usize].extend(is_new.then_some(next));
                        free.extend((spent == faults).then_some((next, node)));
                    }
                    Next::Ends if edge.faults.count == 0 => reach[node] = Reach::ALL,
                    Next::Ends => {}
                    Next::Error(_) => searched.erred = true,
                }
            });
            if searched.erred
                || searched.found.iter().any(&ends)
                || seen.len() > limit
                || machine.budget.poll().is_some()
            {
                return searched;
            }
        }
        spread(&mut reach, free);
        own.retain(|node| !midway.contains(node));
        let mut lost: BTreeSet<_> =
            own.iter().filter_map(|&node| reach[node].violation(Reach::needed(faults))).collect();
        if lost.len() > 1 || !searched.found.is_empty() {
            lost.remove(&Property::NeverDone);
        }
        searched.found.extend(lost.into_iter().map(Violation::from));
        if searched.found.iter().any(&ends) {
            return searched;
        }
    }
    Searched { complete: true, ..searched }
}

/// Gives each node the good ends of all that its steps lead to.
fn spread(reach: &mut [Reach], mut steps: Vec<(usize, usize)>) {
    steps.sort_unstable();
    let mut changed: Vec<usize> = steps.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0).collect();
    while let Some(node) = changed.pop() {
        let into =
            steps[steps.partition_point(|step| step.0 < node)..].iter().take_while(|step| step.0 == node);
        for &(_, from) in into {
            if !reach[from].covers(reach[node]) {
                reach[from] = reach[from] | reach[node];
                changed.push(from);
            }
        }
    }
}
