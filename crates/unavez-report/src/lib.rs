//! Names the cause of a trace, and renders findings.
//!
//! Everything here is a function of a [`Spec`](unavez_engine::Spec) and of what a search returned.
//! It does not matter which front end ran the code, or which search found the run.
//!
//! | To get | Call |
//! |---|---|
//! | The name of a bug | [`cause`], or [`diagnose`] for the steps that it rests on |
//! | A report as data | [`stories`], [`story`], [`summary`], [`lines`] |
//! | Text for a terminal | [`text`], [`text_finding`], [`text_steps`], [`model_error`], [`run_error`] |
//! | The stored format | [`json`], [`json_run`], [`json_error`], and [`read_saved`] to load it |
//! | Pictures | [`html`], [`svg`], [`svg_story`], [`Drawing`], [`margin_notes`], [`mermaid`], [`dot`] |
//! | Results for CI | [`junit`]; [`alerts`] for [`github`] and [`sarif`] |
//! | Whether a changed model asks for less | [`terms`] |
//! | What a name means | [`topics`], [`topic`] |
//!
//! Each renderer returns a `String` that ends with a line end, and escapes the model's text for its
//! own format. The data is not escaped: pass it through [`printable`] before it meets a terminal.
//! A [`Style`] says which language, how wide, whether in colour, and for which front end.

mod actions;
mod catalogue;
mod causes;
mod ci;
mod escape;
mod json;
mod pictures;
mod run;
mod story;
mod style;
pub mod terms;
mod text;
mod words;

pub use catalogue::{Topic, TopicKind, topic, topics};
pub use causes::{Cause, Diagnosis, cause, diagnose};
pub use ci::{Alert, AlertKind, Case, CaseResult, alerts, github, junit, sarif};
pub use escape::printable;
pub use json::{
    JsonState, JsonStep, Overrides, ReadError, SCHEMA, Saved, SavedRun, json, json_error, json_line,
    json_run, read_saved,
};
pub use pictures::{Drawing, MarginKind, MarginNote, dot, html, margin_notes, mermaid, svg, svg_story};
pub use story::{
    Account, Advice, Line, Mark, MarkKind, Place, Story, Summary, lines, stories, story, story_as_taken,
    summary,
};
pub use style::{FrontEnd, Lang, Style};
pub use text::{model_error, run_error, text, text_finding, text_steps};
