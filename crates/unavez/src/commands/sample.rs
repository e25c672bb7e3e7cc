//! `unavez sample`: random runs.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use serde::Serialize;
use unavez_engine::{Cut, Program, Sampling};

use crate::budget::Budget;
use crate::console::Console;
use crate::format::ReportFormat;
use crate::mistake::Result;
use crate::options::{self, Changes, Resources};
use crate::status::Status;

#[derive(Args)]
#[command(
    after_help = "It never says that a model holds: the exit status is 1 with a finding, and 3 without."
)]
pub struct Sample {
    /// The .once file to sample
    #[arg(value_hint = ValueHint::FilePath)]
    model: PathBuf,

    #[command(flatten)]
    draw: Draw,

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    changes: Changes,

    #[command(flatten)]
    resources: Resources,
}

/// Which runs to try.
#[derive(Args, Serialize)]
struct Draw {
    /// The same seed gives the same runs; give each CI job its own
    #[arg(long, value_name = "N", default_value_t = Sampling::default().seed, allow_negative_numbers = true)]
    #[arg(value_parser = options::seed)]
    seed: u64,

    /// How many runs to try
    #[arg(long, value_name = "N", default_value_t = Sampling::default().runs, allow_negative_numbers = true)]
    #[arg(value_parser = options::positive::<u64>)]
    runs: u64,
}

impl Sample {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        let Draw { seed, runs } = self.draw;
        let model = self.changes.load(&self.model)?;
        let sampling = Sampling { seed, runs };
        let mut report = Budget::new(&self.resources)
            .spend(&model, "steps", |limits| unavez_engine::sample(&model, &sampling, limits))?;
        let early = if report.cut == Some(Cut::Sampled) { "" } else { ", until it was cut short" };
        if self.format != ReportFormat::Json {
            // The words and the advice for other cuts are those of a full search.
            report.cut = Some(Cut::Sampled);
        }
        let text = self.format.render(model.spec(), &report, &self.changes, &console.style);
        match self.format {
            ReportFormat::Text => {
                console.line(&format!("{text}It ran with --seed {seed} --runs {runs}{early}."))
            }
            ReportFormat::Json => console.json_with(&text, &self.draw),
            _ => console.print(&text),
        }
        Ok(report.verdict().into())
    }
}
