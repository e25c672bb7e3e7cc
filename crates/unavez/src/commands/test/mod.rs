//! `unavez test`: findings against `expect` lines.

mod case;
mod rewrite;
mod update;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum, ValueHint};
use unavez_engine::{Program, Report};
use unavez_lang::Model;

use crate::budget::Budget;
use crate::console::Console;
use crate::discover;
use crate::format::Ci;
use crate::mistake::{Mistake, Result};
use crate::options::{Changes, Resources};
use crate::status::Status;
use case::Grade;
pub use case::{Case, Comparison};
pub use rewrite::ExpectLine;

#[derive(Args)]
#[command(after_help = "A model with no `expect` line must hold. An incomplete search never passes.")]
pub struct Test {
    /// Models, and folders to search for .once files
    #[arg(value_name = "PATH", required = true, value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,

    /// Rewrite each model's `expect` lines to match its findings
    #[arg(long)]
    update: bool,

    /// How to write the results
    #[arg(long, value_enum, default_value_t)]
    format: TestFormat,

    #[command(flatten)]
    changes: Changes,

    #[command(flatten)]
    resources: Resources,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum TestFormat {
    #[default]
    Text,
    Json,
    Junit,
    Github,
    Sarif,
}

impl Test {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        if self.update && self.changes != Changes::default() {
            return Err(Mistake::new("--update cannot be used with --faults, --without or --set")
                .help("`expect` lines describe the file as it is written")
                .help("put max_faults(...), assume_no(...) or the new value in the model instead"));
        }
        let mut tally = BTreeMap::<Grade, usize>::new();
        let (mut junit, mut alerts) = (Vec::new(), Vec::new());
        for discover::Found { path, model } in discover::models(&self.paths, &self.changes) {
            let start = Instant::now();
            let result = model.and_then(|model| self.test(model, &path));
            let case = Case { path, result };
            match self.format {
                TestFormat::Text => case.print_text(&self.changes, console),
                TestFormat::Json => case.print_json(&self.changes, console),
                TestFormat::Junit => junit.push(case.junit(&self.changes, start.elapsed())),
                TestFormat::Github | TestFormat::Sarif => {
                    alerts.extend(case.alerts(&self.changes, &console.style))
                }
            }
            if let Err(mistake) = &case.result {
                console.complain(mistake);
            }
            *tally.entry(case.grade()).or_default() += 1;
        }
        match self.format {
            TestFormat::Text => self.print_tally(&tally, console),
            TestFormat::Json => {}
            TestFormat::Junit => console.print(&unavez_report::junit(&junit)),
            TestFormat::Github => Ci::Github.print(&alerts, console),
            TestFormat::Sarif => Ci::Sarif.print(&alerts, console),
        }
        Ok(tally.keys().map(|grade| grade.status()).max().unwrap_or(Status::Mistake))
    }

    fn test(&self, model: Model, path: &Path) -> Result<Comparison> {
        let expected = match update::expect_lines(&model) {
            Err(_) if self.update => update::stale_lines(&model)?,
            lines => lines?,
        };
        let shown =
            |report: &Report| self.format == TestFormat::Json || !case::expects_all(&expected, report);
        let report = Budget::new(&self.resources).check_explaining_if(&model, shown)?;
        let readable = expected.iter().all(|line| line.identity.is_some());
        let mut comparison = Comparison::new(model.spec().clone(), report, expected);
        if self.update && comparison.report.complete() && !(readable && comparison.grade() == Grade::Passed) {
            update::update(path, &model, &comparison.lines, &comparison.report)?;
            comparison.updated = true;
        }
        Ok(comparison)
    }

    fn print_tally(&self, tally: &BTreeMap<Grade, usize>, console: &mut Console) {
        let parts = tally.iter().map(|(grade, number)| format!("{number} {}", grade.word()));
        console.line(&format!("\n{}.", Vec::from_iter(parts).join(", ")));
        self.changes.note().iter().for_each(|note| console.paragraph(0, note));
        if tally.contains_key(&Grade::Failed) && !self.update && self.changes == Changes::default() {
            console.line("If the findings are right, accept them with `unavez test --update`.");
        }
    }
}
