//! Searches a changed design, within a number of states.
//!
//! Under a restriction it takes single steps. [Blocks](crate::reduction::merging) assume that any enabled step
//! may come next, which a restriction makes untrue. It does so with goals too, which a stuck block could hide.

use std::collections::BTreeSet;

use super::rerun::Design;
use super::restriction::Gate;
use crate::machine::{Next, Reach, is_subset};
use crate::monitor::Violation;
use crate::reduction::merging::Granularity;
use crate::report::Property;
use crate::space::{Expander, Traversal};

/// About how many states in single steps one stands for that is reached in blocks. It counts as that many.
const STATES_OF_A_BLOCK: usize = 3;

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
    let merges = design.restriction.is_none() && !design.start.machine().spec.has_goals();
    let mut granularity = if merges { Granularity::BLOCKS } else { Granularity::STEPS };
    loop {
        match search_in(granularity, design, kinds, limit, &ends) {
            Ok(searched) => return searched,
            Err(finer) => granularity = finer,
        }
    }
}

/// The same, unless it needs another granularity.
fn search_in(
    granularity: Granularity,
    design: &Design,
    kinds: Option<&[String]>,
    limit: usize,
    ends: &impl Fn(&Violation) -> bool,
) -> Result<Searched, Granularity> {
    let (machine, mut sound) = (design.start.machine(), granularity);
    let weight = if granularity == Granularity::STEPS { 1 } else { STATES_OF_A_BLOCK };
    let bits = |kinds: &[String]| {
        kinds.iter().flat_map(|kind| machine.kinds.fault(kind)).fold(0, |all, it| all | it.kinds)
    };
    let allowed = kinds.map_or(u64::MAX, bits);
    let budget = if allowed == 0 { 0 } else { machine.spec.max_faults };
    let (mut seen, mut expander) =
        (Traversal::from(&design.start.key()), Expander::new(machine, granularity));
    let (mut searched, mut reach) = (Searched::default(), Vec::new());
    let mut layers = vec![Vec::new(); budget as usize + 1];
    layers[0].push(0);
    for faults in 0..=budget {
        // The nodes of this layer, and the steps without faults that leave them, as `(to, from)`.
        let (mut own, mut free, mut midway) = (Vec::new(), Vec::new(), BTreeSet::new());
        while let Some(&node) = layers[faults as usize].get(own.len()) {
            own.push(node);
            searched.states = seen.len() * weight;
            reach.resize(seen.len(), Reach::default());
            let state = expander.load(seen.key(node));
            let gate = design.restriction.as_ref().map(|restriction| restriction.gate(state));
            midway.extend(gate.as_ref().is_some_and(Gate::is_midway).then_some(node));
            if gate.as_ref().is_some_and(|gate| gate.is_void) {
                continue;
            }
            reach[node] = machine.ends(state).inspect_err(|_| searched.erred = true).unwrap_or_default();
            expander.successors(budget - faults, |mut successor| {
                let (edge, struck) = (*successor.block.last, successor.block.faults);
                if !is_subset(struck.kinds, allowed) || gate.as_ref().is_some_and(|gate| !gate.allows(&edge))
                {
                    return;
                }
                searched.found.extend(edge.breaches.iter().map(|breach| breach.violation.clone()));
                sound = sound.after(machine, edge.breaches, edge.served.is_some());
                match edge.next {
                    Next::Continues => {
                        let spent = faults + struck.count;
                        let (next, is_new) = seen.reach(successor.key(), node, spent);
                        layers[spent as usize].extend(is_new.then_some(next));
                        free.extend((spent == faults).then_some((next, node)));
                    }
                    Next::Ends if struck.count == 0 => reach[node] = Reach::ALL,
                    Next::Ends => {}
                    Next::Error(_) => searched.erred = true,
                }
            });
            if searched.erred
                || searched.found.iter().any(ends)
                || seen.len() * weight > limit
                || machine.budget.poll().is_some()
            {
                return Ok(searched);
            }
            if sound != granularity {
                return Err(sound);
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
        if searched.found.iter().any(ends) {
            return Ok(searched);
        }
    }
    Ok(Searched { complete: true, ..searched })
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
