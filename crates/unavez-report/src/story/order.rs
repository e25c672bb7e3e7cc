//! Reorders independent steps, so that a trace switches actor rarely and stays a real run.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use unavez_engine::{Action, Finding, PredicateKind, Spec, Step};

use crate::causes::{attempts_in, is_token};
use crate::run::StepExt;

/// The indices of a finding's steps, in the order in which to show them.
///
/// The step that does the harm stays last in the trace, and none enters or leaves the loop.
pub(super) fn readable(spec: &Spec, finding: &Finding) -> Vec<usize> {
    let steps: Vec<&Step> = finding.trace.iter().chain(&finding.epilogue).collect();
    // Without the services' states the run was recorded elsewhere, and its steps may share memory.
    // With timing, their order is that of their times.
    if spec.timing.is_some() || spec.services.iter().all(|service| service.initial.bytes.is_empty()) {
        return (0..steps.len()).collect();
    }
    let end = finding.trace.len();
    let repeats = finding.loops_from.map_or(steps.len(), |index| (end + index).min(steps.len()));
    let borders = [0, end.saturating_sub(1), end, repeats, steps.len()];
    borders.windows(2).flat_map(|pair| part(spec, &steps, pair[0]..pair[1])).collect()
}

fn part(spec: &Spec, steps: &[&Step], range: Range<usize>) -> Vec<usize> {
    let graph = precedence(spec, &steps[range.clone()]);
    let before = range.start.checked_sub(1).map(|index| actor(steps[index]));
    let sorted: Vec<usize> = schedule(&graph, before).into_iter().map(|index| range.start + index).collect();
    let original: Vec<usize> = range.collect();
    let switches =
        |order: &[usize]| order.windows(2).filter(|w| actor(steps[w[0]]) != actor(steps[w[1]])).count();
    if switches(&sorted) < switches(&original) { sorted } else { original }
}

/// Something that makes the order of two steps matter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource<'a> {
    Attempt(&'a str),
    Service(&'a str),
    /// The workers of a role and, for the handler, what the sender knows.
    Role(&'a str),
    /// Whether an attempt is running, which a service can ask.
    Life(&'a str),
    /// Attempts and random values are named in the order in which they appear.
    Names,
    /// The actions that stand, which the properties compare with the answers.
    World,
    /// The services' states taken together, which an invariant sees.
    States,
    /// Everything.
    Run,
}

fn actor(step: &Step) -> Resource<'_> {
    step.who().map(Resource::Attempt).or(step.service().map(Resource::Service)).unwrap_or(Resource::Run)
}

/// What a step needs to itself, and what it may share with steps that also only share it.
#[derive(Default)]
struct Needs<'a> {
    exclusive: Vec<Resource<'a>>,
    shared: Vec<Resource<'a>>,
}

fn undoes(spec: &Spec) -> bool {
    spec.handlers().any(|handler| !handler.promises.undoes.is_empty())
}

fn needs<'a>(spec: &Spec, step: &'a Step, watched: bool) -> Needs<'a> {
    let mut needs = Needs { exclusive: vec![actor(step)], shared: vec![Resource::Run] };
    if let Some(service) = step.service() {
        needs.exclusive.push(Resource::Service(service));
        needs.exclusive.extend(watched.then_some(Resource::States));
        needs.exclusive.extend((!step.effects.is_empty()).then_some(Resource::World));
        needs.shared.extend(step.values().flat_map(attempts_in).map(Resource::Life));
    }
    needs.exclusive.extend(step.values().any(|value| is_token(Some(value))).then_some(Resource::Names));
    match (&step.action, &step.attempt) {
        (Action::Event { .. }, _) => needs.exclusive.push(Resource::Run),
        (Action::Crash, _) if step.process.is_some() => needs.exclusive.push(Resource::Run),
        (Action::Start, Some(attempt)) => {
            needs.exclusive.extend([Resource::Names, Resource::Role(&attempt.role)]);
            // A request can wait for the answer of another handler, and a refund's delivery changes promises.
            needs
                .shared
                .extend((spec.handlers().nth(1).is_some() || undoes(spec)).then_some(Resource::World));
        }
        (Action::Return { answer: Some(_) }, _) => needs.exclusive.push(Resource::World),
        _ => {}
    }
    if let Some(attempt) = step.attempt.as_ref().filter(|_| step.ends_attempt()) {
        needs.exclusive.push(Resource::Life(&attempt.name));
        needs.shared.push(Resource::Role(&attempt.role));
    }
    needs
}

/// A node for each step, which holds its actor, and a path to every later step that depends on it.
fn precedence<'a>(spec: &Spec, steps: &[&'a Step]) -> DiGraph<Resource<'a>, ()> {
    #[derive(Default)]
    struct Users {
        owner: Option<NodeIndex>,
        sharers: Vec<NodeIndex>,
    }
    let watched = spec.predicates.iter().any(|predicate| predicate.kind == PredicateKind::Invariant);
    let mut graph = DiGraph::new();
    let mut users: HashMap<Resource, Users> = HashMap::new();
    for step in steps {
        let node = graph.add_node(actor(step));
        let needs = needs(spec, step, watched);
        let mut earlier = BTreeSet::new();
        for resource in needs.shared {
            let users = users.entry(resource).or_default();
            earlier.extend(users.owner);
            users.sharers.push(node);
        }
        for resource in needs.exclusive {
            let users = users.entry(resource).or_default();
            earlier.extend(users.owner.replace(node));
            earlier.extend(users.sharers.drain(..));
        }
        for from in earlier.into_iter().filter(|&from| from != node) {
            graph.add_edge(from, node, ());
        }
    }
    graph
}

/// A topological order that stays with one actor for as long as it can go on.
fn schedule<'a>(graph: &DiGraph<Resource<'a>, ()>, mut current: Option<Resource<'a>>) -> Vec<usize> {
    let incoming = |node| graph.neighbors_directed(node, Direction::Incoming).count();
    let mut waiting: Vec<usize> = graph.node_indices().map(incoming).collect();
    let mut ready: BTreeSet<NodeIndex> = graph.externals(Direction::Incoming).collect();
    let mut order = Vec::new();
    while let Some(&node) = ready.iter().find(|&&node| Some(graph[node]) == current).or(ready.first()) {
        ready.remove(&node);
        current = Some(graph[node]);
        order.push(node.index());
        for next in graph.neighbors(node) {
            waiting[next.index()] -= 1;
            if waiting[next.index()] == 0 {
                ready.insert(next);
            }
        }
    }
    order
}
