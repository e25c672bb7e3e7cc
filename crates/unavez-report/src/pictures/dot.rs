//! The state graph, for Graphviz.

use std::collections::HashSet;

use petgraph::dot::{Config, Dot};
use petgraph::visit::EdgeRef;
use unavez_engine::{Arrow, Node, Spec, StateGraph};

use crate::escape::{printable, wrap};
use crate::run::{model_name, shorten};
use crate::story::{MarkKind, Summary, lines, state_notes};
use crate::style::Lang;

/// The most columns of a label.
const LABEL: usize = 48;
const RED: &str = "\"#c22f36\"";

/// The graph as DOT. Faults are dashed; the traces of findings and the states that fail are red.
pub fn dot(spec: &Spec, graph: &StateGraph, lang: Lang) -> String {
    let bad = graph.edge_references().filter(|edge| edge.weight().bad);
    let on_bad_path: HashSet<_> = bad.flat_map(|edge| [edge.source(), edge.target()]).collect();
    let first = graph.node_weights().next();
    let attributes = graph.map(
        |index, node| state(node, first.filter(|_| index.index() > 0), on_bad_path.contains(&index), lang),
        |_, arrow| step(spec, arrow, lang),
    );
    let body = Dot::with_attr_getters(
        &attributes,
        &[Config::GraphContentOnly, Config::NodeNoLabel, Config::EdgeNoLabel],
        &|_, edge| edge.weight().clone(),
        &|_, (_, node)| node.clone(),
    );
    let title = Summary::heading(model_name(spec).to_owned(), spec, lang);
    format!(
        "digraph {{\n    graph [ label = {}, labelloc = t, fontname = monospace ]\n    \
         node [ shape = box, style = rounded, fontname = monospace, fontsize = 10 ]\n    \
         edge [ fontname = monospace, fontsize = 9 ]\n{body}}}\n",
        label([title, lang.graph_legend()], 2 * LABEL),
    )
}

/// A state's attributes. It shows only what differs from the first state.
fn state(node: &Node, first: Option<&Node>, on_bad_path: bool, lang: Lang) -> String {
    let mut notes: Vec<String> = node.violated.iter().map(|property| format!("✗ {property}")).collect();
    notes.extend(first.is_none().then(|| lang.graph_start()));
    notes.extend(state_notes(&node.state, first.map(|first| &first.state), lang));
    notes.extend(notes.is_empty().then(|| lang.graph_quiet()));
    let look = match (node.violated.is_empty(), on_bad_path) {
        (false, _) => format!(", style = \"rounded,filled\", color = {RED}, fillcolor = \"#fde3e3\""),
        (true, true) => format!(", color = {RED}"),
        (true, false) => String::new(),
    };
    let border = if node.state.settled && node.violated.is_empty() { ", peripheries = 2" } else { "" };
    format!("label = {}{look}{border} ", label(notes, LABEL))
}

fn step(spec: &Spec, arrow: &Arrow, lang: Lang) -> String {
    let line = lines(spec, std::slice::from_ref(&arrow.step), lang).remove(0);
    let who = arrow.step.attempt.as_ref().map(|attempt| format!("{}: ", attempt.name)).unwrap_or_default();
    let faults = line.marks.iter().filter(|mark| mark.kind == MarkKind::Fault).map(|mark| mark.label());
    let picks =
        arrow.step.picks.iter().filter(|pick| pick.among > 1).map(|pick| lang.picks(shorten(&pick.value)));
    let notes = [who + &line.sentence()].into_iter().chain(faults).chain(picks);
    let dashes = if arrow.step.faults.is_empty() { "" } else { ", style = dashed" };
    let colour =
        if arrow.bad { format!(", color = {RED}, fontcolor = {RED}, penwidth = 2.5") } else { String::new() };
    format!("label = {}{dashes}{colour} ", label(notes, LABEL))
}

/// Lines as a quoted string, flush left. Graphviz reads both escapes and entities in a label.
fn label(notes: impl IntoIterator<Item = String>, width: usize) -> String {
    let lines = notes.into_iter().flat_map(|note| wrap(&printable(&note), 0, 0, width));
    let escaped =
        lines.map(|line| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;") + "\\l");
    format!("\"{}\"", escaped.collect::<String>())
}
