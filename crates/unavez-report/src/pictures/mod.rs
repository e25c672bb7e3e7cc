//! Sequence diagrams, and the pages that hold them.

mod diagram;
mod dot;
mod glossary;
mod html;
mod margin;
mod mermaid;
mod svg;

pub use dot::dot;
pub use html::html;
pub use margin::{MarginKind, MarginNote, margin_notes};
pub use mermaid::mermaid;
pub use svg::{Drawing, svg, svg_story};

use crate::story::{Advice, Line};

/// A text about a step, after the step's time if it has one.
fn timed(line: &Line, text: &str) -> String {
    line.time.as_ref().map_or_else(|| text.to_owned(), |time| format!("{time} · {text}"))
}

/// A what-if as one paragraph.
fn tried(advice: &Advice) -> String {
    format!("{} {}", advice.sentence, advice.how).trim_end().to_owned()
}
