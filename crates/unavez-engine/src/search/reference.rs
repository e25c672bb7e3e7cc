//! The plain search that tests compare the real one with.
//!
//! It has no cache, symmetry between workers, merged step, layer or dominance. It builds the whole graph of
//! states and fault counts, and then tries every set of kinds of fault on it. It shares with the real one
//! the rules of a step, and two things without which few models are finite: opaque values are renumbered,
//! and the front end clears dead variables.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hashbrown::{HashMap, HashSet};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, Reversed};

use crate::error::RunError;
use crate::host::{Budget, Limits};
use crate::machine::{FaultKinds, Faults, Machine, Next, Reach, State};
use crate::monitor::{Breach, Violation};
use crate::program::Program;
pub use crate::reduction::Mutant;
use crate::reduction::Variant;
use crate::reduction::merging::Granularity;
use crate::report::{Property, Report};
use crate::space::{Codec, Expander};

/// A property, its subject, and a minimal set of kinds of fault.
pub type Claim = (Property, Option<String>, Vec<String>);

/// What both searches must agree on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Essence {
    /// Each finding, with the faults and the steps of its shortest run.
    Findings(BTreeMap<Claim, (u32, usize)>),
    /// Some run meets an error in the model.
    Error,
}

impl From<Result<Report, RunError>> for Essence {
    fn from(result: Result<Report, RunError>) -> Self {
        let Ok(report) = result else { return Self::Error };
        let findings = report.findings.into_iter();
        Self::Findings(
            findings.map(|f| ((f.property, f.of, f.faults), (f.fault_count, f.trace.len()))).collect(),
        )
    }
}

/// Every wrong variant.
pub fn mutants() -> Vec<Mutant> {
    let own = [
        super::explore::FIRST_COUNT_STANDS,
        super::fault_sets::ONE_SET_FOR_EACH_STATE,
        super::transversals::ONE_TRANSVERSAL,
    ];
    [&crate::machine::MUTANTS[..], &crate::reduction::MUTANTS, &crate::space::parties::MUTANTS, &own].concat()
}

/// The real search, with every reduction from the first state on.
pub fn optimistic(program: &dyn Program, limits: &Limits) -> Result<Report, RunError> {
    crate::simulate_variant(program, limits, Variant::Optimistic, |run| run.check())
}

/// The same, with one thing done wrong.
pub fn mutated(program: &dyn Program, limits: &Limits, mutant: Mutant) -> Result<Report, RunError> {
    crate::simulate_variant(program, limits, Variant::Mutant(mutant), |run| run.check())
}

struct Node {
    key: Vec<u64>,
    faults: u32,
    reach: Reach,
    /// What the step into it violated.
    violated: Vec<Violation>,
    ended: bool,
}

type Graph = DiGraph<Node, Faults>;

/// `None` if the graph has more than `max_states` nodes, or its values take more than a kilobyte for each of those.
pub fn search(program: &dyn Program, max_states: usize) -> Option<Essence> {
    let machine = Machine::new(program, Budget::new(&Limits::default()).into(), Variant::Plain);
    let Ok(mut graph) = build(&machine, max_states)? else { return Some(Essence::Error) };
    spread_reach(&mut graph);
    let used = graph.edge_weights().fold(0, |used, faults| used | faults.kinds);
    let mut sets: Vec<FaultKinds> = (0..=used).filter(|set| set & !used == 0).collect();
    sets.sort_by_key(|set| set.count_ones());
    let mut found: Vec<(Violation, FaultKinds, (u32, usize))> = Vec::new();
    for set in sets.into_iter().filter(|set| set.count_ones() <= machine.spec.max_faults) {
        for (violation, cost) in cheapest(&graph, set) {
            if !found.iter().any(|(known, subset, _)| *known == violation && subset & !set == 0) {
                found.push((violation, set, cost));
            }
        }
    }
    if found.iter().filter(|(_, set, _)| *set == 0).count() > 1 {
        found.retain(|(violation, ..)| violation.property != Property::NeverDone);
    }
    let named = found.into_iter().map(|(Violation { property, of }, set, cost)| {
        let of = of.map(|service| machine.spec.services[usize::from(service)].name.clone());
        ((property, of, machine.kinds.names(set)), cost)
    });
    Some(Essence::Findings(named.collect()))
}

/// `Err` if the model has an error.
fn build(machine: &Machine, max_states: usize) -> Option<Result<Graph, ()>> {
    let (mut graph, mut known, mut codec, mut erred) =
        (Graph::new(), HashMap::new(), Codec::default(), false);
    let mut node = |graph: &mut Graph, state: &State, faults: u32, (breaches, next): (&[Breach], Next)| {
        let (reach, ended) = match (next, machine.ends(state)) {
            (Next::Ends, _) => (Reach::ALL, true),
            (Next::Continues, Ok(reach)) => (reach, false),
            _ => return None,
        };
        let violated: Vec<_> = breaches.iter().map(|breach| breach.violation.clone()).collect();
        let key = codec.key(machine, state);
        let entry = known.entry((key.clone(), faults, violated.clone()));
        Some(*entry.or_insert_with(|| graph.add_node(Node { key, faults, reach, violated, ended })))
    };
    let mut state = machine.initial();
    if machine.judge_initial(&mut state).ok().and_then(|judged| node(&mut graph, &state, 0, judged)).is_none()
    {
        return Some(Err(()));
    }
    let mut expander = Expander::new(machine, Granularity::STEPS);
    for from in (0..max_states).map(NodeIndex::new).take_while(|_| machine.shape_bytes() / 1024 < max_states)
    {
        let Some(&Node { ref key, faults, ended, .. }) = graph.node_weight(from) else {
            return Some(Ok(graph));
        };
        if !ended {
            expander.load(key);
            expander.successors(machine.spec.max_faults - faults, |successor| {
                let edge = successor.block.last;
                match node(
                    &mut graph,
                    successor.state,
                    faults + edge.faults.count,
                    (edge.breaches, edge.next),
                ) {
                    Some(to) => _ = graph.add_edge(from, to, edge.faults),
                    None => erred = true,
                }
            });
        }
        if erred {
            return Some(Err(()));
        }
    }
    None
}

/// Gives each node the good ends of all that it reaches without faults.
fn spread_reach(graph: &mut Graph) {
    for end in [Reach::SETTLED, Reach::GOALS_MET, Reach::CARRIED_OUT] {
        let free = EdgeFiltered::from_fn(&*graph, |edge| edge.weight().count == 0);
        let mut search = Dfs::empty(Reversed(&free));
        search.stack.extend(graph.node_indices().filter(|&node| graph[node].reach.covers(end)));
        let reaching: BTreeSet<_> = std::iter::from_fn(|| search.next(Reversed(&free))).collect();
        reaching.into_iter().for_each(|node| graph[node].reach = graph[node].reach | end);
    }
}

/// For each violation that these kinds can cause, the fewest faults and then the fewest steps.
fn cheapest(graph: &Graph, kinds: FaultKinds) -> BTreeMap<Violation, (u32, usize)> {
    let (mut cheapest, mut seen) = (BTreeMap::new(), HashSet::<_>::from([NodeIndex::new(0)]));
    let mut waiting = VecDeque::from([(NodeIndex::new(0), 0)]);
    while let Some((at, steps)) = waiting.pop_front() {
        let Node { faults, reach, violated, .. } = &graph[at];
        for violation in
            violated.iter().cloned().chain(reach.violation(Reach::needed(*faults)).map(Violation::from))
        {
            let cost = cheapest.entry(violation).or_insert((*faults, steps));
            *cost = (*faults, steps).min(*cost);
        }
        let allowed = graph.edges(at).filter(|edge| edge.weight().kinds & !kinds == 0);
        waiting
            .extend(allowed.filter(|edge| seen.insert(edge.target())).map(|edge| (edge.target(), steps + 1)));
    }
    cheapest
}
