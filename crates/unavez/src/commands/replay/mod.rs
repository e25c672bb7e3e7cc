//! `unavez replay`: saved traces, on a model that may have changed.

mod outcome;
mod saved;

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use serde::Serialize;
use unavez_engine::Program;
use unavez_report::{SCHEMA, json_line};

use crate::budget::Budget;
use crate::console::{Console, STRONG, count, paint, shown};
use crate::files::{has_extension, is_model};
use crate::mistake::{Mistake, Result};
use crate::options::{Changes, Format, Resources};
use crate::status::Status;
pub use outcome::Outcome;
use outcome::Record;
pub use saved::{options, reports};

#[derive(Args)]
#[command(after_help = "The report's own --faults, --without and --set apply, unless you give others.")]
pub struct Replay {
    /// The .once file to run the traces on
    #[arg(value_hint = ValueHint::FilePath)]
    model: PathBuf,

    /// A report saved with --format json, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    trace: PathBuf,

    /// How to write the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    changes: Changes,

    #[command(flatten)]
    resources: Resources,
}

impl Replay {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        if has_extension(&self.model, "json") && is_model(&self.trace) {
            return Err(Mistake::new("the model and the saved report are the wrong way round")
                .help("the model comes first: unavez replay MODEL TRACE"));
        }
        let reports = saved::reports(&self.trace, &self.model)?;
        let budget = Budget::new(&self.resources);
        let (mut outcomes, mut notes) = (Vec::new(), Vec::new());
        for report in &reports {
            let changes = saved::options(&report.options, &self.changes);
            let model = changes.load(&self.model).map_err(|mistake| self.blame_options(mistake))?;
            notes.extend(changes.note());
            for run in &report.runs {
                let replayed = budget
                    .spend(&model, "states", |limits| unavez_engine::replay(&model, &run.trace, limits))?;
                outcomes.push(Outcome::new(model.spec(), run, replayed, &changes, &console.style));
            }
        }
        if outcomes.is_empty() {
            self.changes.load(&self.model)?;
        }
        let (model, trace) = (&self.model, &self.trace);
        Ok(Results { model, trace, outcomes, notes, command: "unavez check" }.print(self.format, console))
    }

    /// Says so if the model fails to load only because of options that the user did not type.
    fn blame_options(&self, mistake: Mistake) -> Mistake {
        match self.changes.load(&self.model) {
            Ok(_) => mistake.help(format!("the option comes from \"options\" in {}", self.trace.display())),
            Err(_) => mistake,
        }
    }
}

/// What became of the traces in a file.
pub struct Results<'a> {
    pub model: &'a Path,
    pub trace: &'a Path,
    pub outcomes: Vec<Outcome>,
    pub notes: Vec<String>,
    /// What tries every run.
    pub command: &'a str,
}

impl Results<'_> {
    pub fn print(mut self, format: Format, console: &mut Console) -> Status {
        if self.outcomes.is_empty() {
            console.warn(&format!("There is nothing to replay: {} has no trace.\n", shown(self.trace)));
        }
        let status = self.outcomes.iter().map(Outcome::status).max().unwrap_or(Status::Inconclusive);
        self.notes.dedup();
        match format {
            Format::Text => self.print_text(console),
            Format::Json => console.print(&json_line(&Document {
                schema: SCHEMA,
                model: &self.model.to_string_lossy(),
                passed: status == Status::Passed,
                traces: self.outcomes.iter().map(|outcome| &outcome.record).collect(),
            })),
        }
        status
    }

    fn print_text(&self, console: &mut Console) {
        let Self { outcomes, notes, command, .. } = self;
        if !outcomes.is_empty() {
            console.line(&paint(
                STRONG,
                &format!("{}: {} replayed", self.model.display(), count(outcomes.len(), "trace")),
            ));
        }
        notes.iter().for_each(|note| console.paragraph(0, note));
        for (index, outcome) in outcomes.iter().enumerate() {
            console.print(&format!("\n{}. {}", index + 1, outcome.text));
        }
        if outcomes.iter().any(|outcome| outcome.status() != Status::Finding) {
            console.line("");
            console.paragraph(
                0,
                &format!("A replay tries only the saved runs. To try them all, use `{command}`."),
            );
        }
    }
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u64,
    model: &'a str,
    passed: bool,
    traces: Vec<&'a Record>,
}
