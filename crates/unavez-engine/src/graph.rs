//! The state graph of a small model, for a reader.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::error::RunError;
use crate::report::{Cut, Property};
use crate::run::{Outlook, Run};
use crate::trace::{Snapshot, Step};

/// Every state within the budget. Node 0 is the first.
///
/// A state names its attempts as the first run that reached it did, and so do the steps out of it.
pub type StateGraph = DiGraph<Node, Arrow>;

/// Why there is no graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoGraph {
    /// It has more states than were asked for.
    TooLarge,
    /// A limit ended the search.
    Cut(Cut),
}

/// A state.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it looks like.
    pub state: Snapshot,
    /// The fewest faults that reach it.
    pub faults: u32,
    /// What is violated in it, or lost from here on.
    pub violated: Vec<Property>,
}

/// A step.
#[derive(Clone, Debug)]
pub struct Arrow {
    /// What happens.
    pub step: Step,
    /// Whether it is on the trace of a finding.
    pub bad: bool,
}

/// A state's key, and what the step into it violated.
type Identity = (Vec<u64>, Vec<Property>);

struct Reachable<'m> {
    /// The cheapest run to each state, fewest faults first.
    runs: Vec<Run<'m>>,
    nodes: HashMap<Identity, NodeIndex>,
}

pub fn graph(start: &Run, max_states: usize) -> Result<Result<StateGraph, NoGraph>, RunError> {
    let Some(Reachable { runs, nodes }) = reachable(start, max_states)? else {
        return Ok(Err(start.machine().budget.poll().map_or(NoGraph::TooLarge, NoGraph::Cut)));
    };
    let report = start.check()?;
    let mut graph = StateGraph::new();
    for run in &runs {
        let mut violated = run.last_violations();
        if let Outlook::Lost(property) = run.outlook(max_states) {
            violated.extend(
                report.findings.iter().any(|finding| finding.property == property).then_some(property),
            );
        }
        graph.add_node(Node { state: run.snapshot(), faults: run.faults(), violated });
    }
    for (from, run) in runs.iter().enumerate() {
        for (step, next) in successors(run)? {
            graph.add_edge(NodeIndex::new(from), nodes[&identity(&next)], Arrow { step, bad: false });
        }
    }
    for finding in &report.findings {
        let mut run = start.clone();
        for step in &finding.trace {
            let from = nodes[&identity(&run)];
            let Some(choice) =
                run.choices().into_iter().find(|choice| choice.step == Step { time: None, ..step.clone() })
            else {
                break;
            };
            run.take(&choice)?;
            let twins = graph.edges_connecting(from, nodes[&identity(&run)]);
            let twins = twins.filter(|edge| edge.weight().step.faults == step.faults);
            if let Some(edge) = twins.map(|edge| edge.id()).min() {
                graph[edge].bad = true;
            }
        }
    }
    Ok(start.machine().budget.poll().map_or(Ok(graph), |cut| Err(NoGraph::Cut(cut))))
}

/// `None` if there are too many states, or a limit ends the search.
fn reachable<'m>(start: &Run<'m>, most: usize) -> Result<Option<Reachable<'m>>, RunError> {
    let (mut runs, mut nodes) = (Vec::new(), HashMap::new());
    let mut waiting = BTreeMap::from([((0, 0, 0), start.clone())]);
    let mut queued = HashMap::<Identity, u32>::new();
    let mut arrivals = 0;
    while let Some((_, run)) = waiting.pop_first() {
        if nodes.contains_key(&identity(&run)) {
            continue;
        }
        for (_, next) in successors(&run)? {
            let fewest = queued.entry(identity(&next)).or_insert(u32::MAX);
            if next.faults() < *fewest {
                (*fewest, arrivals) = (next.faults(), arrivals + 1);
                waiting.insert((next.faults(), next.steps().len(), arrivals), next);
            }
        }
        nodes.insert(identity(&run), NodeIndex::new(runs.len()));
        runs.push(run);
        if runs.len().max(queued.len()) > most || start.machine().budget.poll().is_some() {
            return Ok(None);
        }
    }
    Ok(Some(Reachable { runs, nodes }))
}

fn successors<'m>(run: &Run<'m>) -> Result<Vec<(Step, Run<'m>)>, RunError> {
    let take = |choice: crate::run::Choice| {
        let mut next = run.clone();
        next.take(&choice)?;
        Ok((choice.step, next))
    };
    run.choices().into_iter().map(take).collect()
}

fn identity(run: &Run) -> Identity {
    let time = run.timeline().into_iter().flat_map(|timeline| timeline.words());
    (run.key().into_iter().chain(time).collect(), run.last_violations())
}
