//! What is wrong with a model, a file or the command line.

use std::path::Path;

use unavez_engine::{ModelError, RunError, Source, Spec};
use unavez_lang::LoadError;
use unavez_report::{Alert, Style};

pub type Result<T> = std::result::Result<T, Mistake>;

/// An error with all that is needed to show it.
#[derive(Debug)]
pub struct Mistake {
    cause: RunError,
    spec: Box<Spec>,
}

impl Mistake {
    /// One that has no place in a model.
    pub fn new(message: impl Into<String>) -> Self {
        LoadError { error: ModelError::new(message), sources: Vec::new() }.into()
    }

    /// "cannot `verb` `path`: `reason`".
    pub fn cannot(verb: &str, path: &Path, reason: impl std::fmt::Display) -> Self {
        Self::new(format!("cannot {verb} {}: {reason}", path.display()))
    }

    /// One that a run of the model met.
    pub fn in_run(cause: RunError, spec: &Spec) -> Self {
        Self { cause, spec: Box::new(spec.clone()) }
    }

    /// Adds a line of advice.
    pub fn help(mut self, advice: impl Into<String>) -> Self {
        let help = &mut self.cause.error.help;
        *help = Some(help.take().map_or_else(String::new, |earlier| earlier + "\n") + &advice.into());
        self
    }

    pub fn message(&self) -> &str {
        &self.cause.error.message
    }

    /// The files of the model that had been read.
    pub fn sources(&self) -> &[Source] {
        &self.spec.sources
    }

    pub fn text(&self, style: &Style) -> String {
        unavez_report::run_error(&self.cause, &self.spec, style)
    }

    pub fn alert(&self, model: &Path) -> Alert {
        Alert::of_error(&model.to_string_lossy(), &self.cause.error, self.sources())
    }

    /// The line that stands in for the report of this model.
    pub fn json(&self, model: &Path) -> String {
        let RunError { error, trace } = &self.cause;
        unavez_report::json_error(&model.to_string_lossy(), error, self.sources(), trace)
    }
}

impl From<LoadError> for Mistake {
    fn from(LoadError { error, sources }: LoadError) -> Self {
        let cause = RunError { error: Box::new(error), trace: Vec::new() };
        Self { cause, spec: Box::new(Spec { sources, ..Spec::default() }) }
    }
}
