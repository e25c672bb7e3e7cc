//! `unavez graph`: every state of a small model.

use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};
use serde::Serialize;
use unavez_engine::{NoGraph, Program, Property, StateGraph};
use unavez_report::{JsonState, JsonStep, Overrides};
use unavez_report::{SCHEMA, json_line};

use crate::budget::Budget;
use crate::console::Console;
use crate::mistake::{Mistake, Result};
use crate::options::{self, Changes, Resources};
use crate::status::Status;

const SHRINK: &str = "shrink the model: --faults 1 or 0, one request(...), workers=1, or --without KIND";

#[derive(Args)]
#[command(after_help = "To draw it, with Graphviz:\n  unavez graph MODEL --faults 1 | dot -Tsvg > graph.svg")]
pub struct Graph {
    /// The .once file to draw
    #[arg(value_hint = ValueHint::FilePath)]
    model: PathBuf,

    /// Refuse a graph with more states than this
    #[arg(long, value_name = "N", default_value_t = 1000, allow_negative_numbers = true)]
    #[arg(value_parser = options::positive::<usize>)]
    max_states: usize,

    /// How to write the graph
    #[arg(long, value_enum, default_value_t)]
    format: GraphFormat,

    #[command(flatten)]
    changes: Changes,

    #[command(flatten)]
    resources: Resources,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum GraphFormat {
    #[default]
    #[value(alias = "text")]
    Dot,
    Json,
}

impl Graph {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        let model = self.changes.load(&self.model)?;
        let budget = Budget::new(&self.resources);
        let graph =
            budget.spend(&model, "states", |limits| unavez_engine::graph(&model, self.max_states, limits))?;
        let graph = match graph {
            Ok(graph) => graph,
            Err(NoGraph::Cut(_)) => {
                let stopped = Mistake::cannot("draw", &self.model, "the search was cut short");
                console.complain(&stopped.help(SHRINK));
                return Ok(Status::Inconclusive);
            }
            Err(NoGraph::TooLarge) => {
                let reason = format!("it has more than {} states, too many to read", self.max_states);
                return Err(Mistake::cannot("draw", &self.model, reason)
                    .help(SHRINK)
                    .help("or raise --max-states"));
            }
        };
        console.print(&match self.format {
            GraphFormat::Dot => unavez_report::dot(model.spec(), &graph, console.style.lang),
            GraphFormat::Json => {
                json_line(&Document::new(&model.spec().sources[0].name, self.changes.overrides(), &graph))
            }
        });
        let holds = graph.node_weights().all(|node| node.violated.is_empty());
        Ok(if holds { Status::Passed } else { Status::Finding })
    }
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u64,
    model: &'a str,
    options: Overrides,
    nodes: Vec<Node<'a>>,
    edges: Vec<Edge>,
}

#[derive(Serialize)]
struct Node<'a> {
    faults: u32,
    violated: &'a [Property],
    state: JsonState,
}

#[derive(Serialize)]
struct Edge {
    from: usize,
    to: usize,
    bad: bool,
    step: JsonStep,
}

impl<'a> Document<'a> {
    fn new(model: &'a str, options: Overrides, graph: &'a StateGraph) -> Self {
        let nodes = graph.node_weights();
        let nodes = nodes.map(|node| Node {
            faults: node.faults,
            violated: &node.violated,
            state: (&node.state).into(),
        });
        let edges = graph.raw_edges().iter().map(|edge| Edge {
            from: edge.source().index(),
            to: edge.target().index(),
            bad: edge.weight.bad,
            step: (&edge.weight.step).into(),
        });
        Self { schema: SCHEMA, model, options, nodes: nodes.collect(), edges: edges.collect() }
    }
}
