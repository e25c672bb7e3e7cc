//! Goes on from a point of no return, without faults, until the loss can be seen.
//!
//! That is a terminal component of the graph: a state where all is quiet, or a loop. Requests
//! that have played no part stay undelivered for as long as the loss shows without them.

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::Run;
use crate::machine::{Assignment, Machine, State, Transition};
use crate::reduction::merging::Granularity;
use crate::report::Property;
use crate::space::{Codec, Expander, Traversal};

/// The states that one look ahead expands.
const HORIZON: usize = 400;
/// How often it moves to the edge of what it sees, and looks again.
const HOPS: usize = 12;

#[derive(Default)]
pub struct Loss {
    /// The position, among the run's steps, of the first that repeats for ever.
    pub loops_from: Option<usize>,
    pub request: Option<usize>,
}

/// Extends the run. If the states ahead have no end, it stays where the loss was last in sight.
pub fn play(run: &mut Run, property: &Property) -> Loss {
    let (machine, requests) = (run.machine(), 0..run.machine().spec.requests.len());
    let harmed = |state: &State, request: usize| match property {
        Property::NeverDone => !machine.monitor.carried_out(machine.ledger(state).0, request),
        _ => !machine.monitor.settled(machine.ledger(state).0, request),
    };
    let mut involved = vec![false; requests.len()];
    for label in run.steps.iter().filter_map(|step| step.attempt.as_ref()?.request.as_ref()) {
        machine
            .spec
            .requests
            .iter()
            .zip(&mut involved)
            .for_each(|(request, involved)| *involved |= request.label == *label);
    }
    requests.clone().for_each(|request| {
        involved[request] |= machine.ledger(&run.cursor.state).0.heard[request].given_up()
    });
    loop {
        let Some((lookahead, home)) =
            enter_terminal_component(run, &involved, *property == Property::UnmetGoal)
        else {
            let request = requests
                .clone()
                .filter(|&request| harmed(&run.cursor.state, request))
                .min_by_key(|&r| !involved[r]);
            return Loss { loops_from: None, request };
        };
        let state = &run.cursor.state;
        let waits_for_outsider =
            |request: usize| machine.spec.requests[request].after.is_some_and(|earlier| !involved[earlier]);
        let request = requests.clone().find(|&r| involved[r] && harmed(state, r) && !waits_for_outsider(r));
        if let (None, Some(next)) = (request, requests.clone().find(|&r| !involved[r] && harmed(state, r))) {
            involved[next] = true;
            continue;
        }
        let start = run.steps.len();
        let loops = lookahead.loop_from(home, request).is_some_and(|path| lookahead.follow(run, &path));
        return Loss { loops_from: loops.then_some(start), request };
    }
}

/// Moves the run to the quietest state of the nearest terminal component.
fn enter_terminal_component(
    run: &mut Run,
    involved: &[bool],
    prefers_settled: bool,
) -> Option<(Lookahead, NodeIndex)> {
    let mut ahead = run.clone();
    for _ in 0..HOPS {
        let lookahead = Lookahead::from(&ahead, involved);
        let home = lookahead.terminal_state(prefers_settled);
        let target = home.unwrap_or(NodeIndex::new(lookahead.graph.node_count() - 1));
        lookahead.follow(&mut ahead, &lookahead.path(NodeIndex::new(0), target)?).then_some(())?;
        if let Some(home) = home {
            *run = ahead;
            return Some((lookahead, home));
        }
    }
    None
}

struct Place {
    actors: usize,
    settled: bool,
}

/// The nearest fault-free continuations, in breadth-first order. An edge has its attempt's assignment.
struct Lookahead {
    states: Traversal,
    /// Its nodes have the numbers of the traversal's.
    graph: DiGraph<Place, Option<Assignment>>,
}

impl Lookahead {
    fn from(run: &Run, involved: &[bool]) -> Self {
        let machine = run.machine();
        let (mut states, mut graph) = (Traversal::from(&run.key()), DiGraph::new());
        let mut expander = Expander::new(machine, Granularity::STEPS);
        graph.add_node(place(machine, &run.cursor.state));
        for from in 0..HORIZON {
            let Some((_, key)) = states.get(from) else { break };
            let assignments: Vec<_> =
                expander.load(key).actors().iter().map(|actor| actor.assignment).collect();
            expander.successors(0, |mut successor| {
                let edge = successor.block.last;
                let assignment = match edge.transition {
                    Transition::Start(assignment) => Some(assignment),
                    other => other.actor().and_then(|at| assignments[at]),
                };
                if edge.continues()
                    && assignment.and_then(|it| it.request).is_none_or(|it| involved[it as usize])
                {
                    let (to, new) = states.reach(successor.key(), from, 0);
                    if new {
                        graph.add_node(place(machine, successor.state));
                    }
                    graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), assignment);
                }
            });
        }
        Self { states, graph }
    }

    fn terminal_state(&self, prefers_settled: bool) -> Option<NodeIndex> {
        let parts = kosaraju_scc(&self.graph);
        let mut part_of = vec![0; self.graph.node_count()];
        parts
            .iter()
            .enumerate()
            .for_each(|(part, nodes)| nodes.iter().for_each(|node| part_of[node.index()] = part));
        let stays = |node: &NodeIndex| {
            node.index() < HORIZON
                && self.graph.neighbors(*node).all(|next| part_of[next.index()] == part_of[node.index()])
        };
        let closed = parts.iter().filter(|nodes| nodes.iter().all(stays));
        let homes = closed
            .filter_map(|nodes| nodes.iter().copied().min_by_key(|&node| (self.graph[node].actors, node)));
        homes.min_by_key(|&node| (prefers_settled && !self.graph[node].settled, node))
    }

    /// The shortest way round that shows the harmed request being tried, or else any attempt.
    fn loop_from(&self, home: NodeIndex, request: Option<usize>) -> Option<Vec<NodeIndex>> {
        let distances = petgraph::algo::dijkstra(&self.graph, home, None, |_| 1);
        let edges = self.graph.edge_references().filter(|edge| distances.contains_key(&edge.source()));
        let edge = edges.min_by_key(|edge| {
            let serves = edge.weight().and_then(|assignment| assignment.request).map(usize::from);
            (
                request.is_none() || serves != request,
                edge.weight().is_none(),
                distances[&edge.source()],
                edge.id(),
            )
        })?;
        let mut path = self.path(home, edge.source())?;
        path.push(edge.target());
        path.extend(self.path(edge.target(), home)?);
        Some(path)
    }

    /// The states after `from` on a shortest path.
    fn path(&self, from: NodeIndex, to: NodeIndex) -> Option<Vec<NodeIndex>> {
        let (_, mut path) = astar(&self.graph, from, |node| node == to, |_| 1, |_| 0)?;
        path.remove(0);
        Some(path)
    }

    /// False if the run met an error on the way.
    fn follow(&self, run: &mut Run, path: &[NodeIndex]) -> bool {
        let (machine, mut codec) = (run.machine(), Codec::default());
        path.iter().all(|&node| {
            let mut chosen = None;
            run.cursor.steps(&mut |state, edge| {
                if chosen.is_none()
                    && edge.faults.count == 0
                    && edge.continues()
                    && codec.key(machine, state) == self.states.key(node.index())
                {
                    chosen = Some(edge.to_move());
                }
            });
            chosen.is_some() && run.make(chosen).is_ok()
        })
    }
}

fn place(machine: &Machine, state: &State) -> Place {
    let actors = state.actors().iter().filter(|actor| !actor.is_gone()).count();
    Place { actors, settled: machine.ledger(state).1.settled }
}
