//! `unavez check`: every run within the bounds.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Args, ValueHint};
use unavez_engine::{Program, Report};
use unavez_lang::Model;

use crate::budget::Budget;
use crate::console::Console;
use crate::files::require_file;
use crate::format::ReportFormat;
use crate::mistake::{Mistake, Result};
use crate::options::{Changes, Resources};
use crate::status::Status;
use crate::watch::watch;

#[derive(Args)]
pub struct Check {
    /// The .once files to check
    #[arg(value_name = "MODEL", required = true, value_hint = ValueHint::FilePath)]
    models: Vec<PathBuf>,

    /// Check again whenever a model or a file that it imports is saved
    #[arg(long)]
    watch: bool,

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    changes: Changes,

    #[command(flatten)]
    resources: Resources,
}

impl Check {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        if self.models.len() > 1 && self.format == ReportFormat::Html {
            return Err(Mistake::new("--format html writes one page, for one model")
                .help("run it once for each: unavez check MODEL --format html > MODEL.html"));
        }
        if self.watch {
            return self.keep_checking(console);
        }
        let results = self.models.iter().map(|path| self.check(path, &Budget::new(&self.resources)));
        Ok(self.print(results, console))
    }

    /// Ends only when nobody reads the results any more.
    fn keep_checking(&self, console: &mut Console) -> Result<Status> {
        if !matches!(self.format, ReportFormat::Text | ReportFormat::Json) {
            return Err(Mistake::new("--watch writes text or JSON"));
        }
        self.models.iter().try_for_each(|path| require_file(path))?;
        let mut status = Status::Inconclusive;
        watch(&self.models, &self.changes, |outdated: &Arc<AtomicBool>| {
            let is_current = || !outdated.load(Ordering::Relaxed);
            console.clear();
            let check = |path: &PathBuf| self.check(path, &Budget::until(&self.resources, outdated));
            status = self.print(self.models.iter().map(check).take_while(|_| is_current()), console);
            if is_current() {
                console.warn("\nWatching for changes. Press Ctrl-C to stop.\n\n");
            }
            console.is_open()
        });
        Ok(status)
    }

    fn check(&self, path: &Path, budget: &Budget) -> Result<(Model, Report)> {
        let model = self.changes.load(path)?;
        let report = budget.check(&model)?;
        Ok((model, report))
    }

    /// Writes the result of each model as it comes, and returns the worst status.
    fn print(&self, results: impl Iterator<Item = Result<(Model, Report)>>, console: &mut Console) -> Status {
        let (mut worst, mut alerts, ci) = (Status::Passed, Vec::new(), self.format.for_ci());
        for (index, (path, result)) in self.models.iter().zip(results).enumerate() {
            if index > 0 && matches!(self.format, ReportFormat::Text | ReportFormat::Mermaid) {
                console.line("");
            }
            worst = worst.max(match result {
                Ok((model, report)) if ci.is_some() => {
                    alerts.extend(unavez_report::alerts(model.spec(), &report, &console.style));
                    report.verdict().into()
                }
                Ok((model, report)) => {
                    console.print(&self.format.render(model.spec(), &report, &self.changes, &console.style));
                    report.verdict().into()
                }
                Err(mistake) => {
                    if self.format == ReportFormat::Json && (self.watch || self.models.len() > 1) {
                        console.print(&mistake.json(path));
                    }
                    alerts.push(mistake.alert(path));
                    console.complain(&mistake)
                }
            });
        }
        if let Some(ci) = ci {
            ci.print(&alerts, console);
        }
        worst
    }
}
