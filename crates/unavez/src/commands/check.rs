//! `unavez check`: every run within the bounds.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use unavez_engine::Program;
use unavez_report::Alert;

use crate::budget::Budget;
use crate::console::Console;
use crate::format::ReportFormat;
use crate::mistake::{Mistake, Result};
use crate::options::{Changes, Resources};
use crate::status::Status;

#[derive(Args)]
pub struct Check {
    /// The .once files to check
    #[arg(value_name = "MODEL", required = true, value_hint = ValueHint::FilePath)]
    models: Vec<PathBuf>,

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
        let several = self.models.len() > 1;
        if several && self.format == ReportFormat::Html {
            return Err(Mistake::new("--format html writes one page, for one model")
                .help("run it once for each: unavez check MODEL --format html > MODEL.html"));
        }
        let (mut worst, mut alerts) = (Status::Passed, Vec::new());
        for (index, path) in self.models.iter().enumerate() {
            if index > 0 && matches!(self.format, ReportFormat::Text | ReportFormat::Mermaid) {
                console.line("");
            }
            worst = worst.max(self.check(path, &mut alerts, console).unwrap_or_else(|mistake| {
                if several && self.format == ReportFormat::Json {
                    console.print(&mistake.json(path));
                }
                alerts.push(mistake.alert(path));
                console.complain(&mistake)
            }));
        }
        if let Some(ci) = self.format.for_ci() {
            ci.print(&alerts, console);
        }
        Ok(worst)
    }

    fn check(&self, path: &Path, alerts: &mut Vec<Alert>, console: &mut Console) -> Result<Status> {
        let model = self.changes.load(path)?;
        let report = Budget::new(&self.resources).check(&model)?;
        match self.format.for_ci() {
            Some(_) => alerts.extend(unavez_report::alerts(model.spec(), &report, &console.style)),
            None => console.print(&self.format.render(model.spec(), &report, &self.changes, &console.style)),
        }
        Ok(report.verdict().into())
    }
}
