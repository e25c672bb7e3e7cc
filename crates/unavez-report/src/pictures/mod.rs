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

/// A what-if as one paragraph.
fn tried(advice: &crate::story::Advice) -> String {
    format!("{} {}", advice.sentence, advice.how).trim_end().to_owned()
}
