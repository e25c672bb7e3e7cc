//! `unavez diff`: what a change did to the findings.

mod review;
mod show;

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};
use serde::Serialize;
use unavez_engine::{Program, Report, Spec, Verdict};
use unavez_report::terms;

use crate::budget::Budget;
use crate::console::Console;
use crate::findings::{Identity, Subjects};
use crate::format::Ci;
use crate::mistake::Result;
use crate::options::{Changes, Resources};
use crate::status::Status;
use review::{Reviewed, review};

#[derive(Args)]
#[command(after_help = "It passes if both searches are complete, and the change neither introduces a \
    finding nor asks for less.")]
pub struct Diff {
    /// The model before the change
    #[arg(value_hint = ValueHint::FilePath)]
    old: PathBuf,

    /// The model after the change
    #[arg(value_hint = ValueHint::FilePath)]
    new: PathBuf,

    /// Accept that the new model asks for less in this term, such as max_faults (repeatable)
    #[arg(long, value_name = "NAME")]
    allow: Vec<String>,

    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: DiffFormat,

    #[command(flatten)]
    changes: Changes,

    #[command(flatten)]
    resources: Resources,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
}

impl Diff {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        let (old, new) = (self.changes.load(&self.old)?, self.changes.load(&self.new)?);
        let changes = self.review([old.spec(), new.spec()]);
        let old = Side {
            spec: old.spec(),
            report: Budget::new(&self.resources).check_explaining_if(&old, |_| false)?,
        };
        let new = Side { spec: new.spec(), report: Budget::new(&self.resources).check(&new)? };
        let difference = Difference::between(&old, &new, changes);
        match self.format {
            DiffFormat::Text => difference.print(&old, &new, self.changes.note(), console),
            DiffFormat::Github => Ci::Github.print(&difference.alerts(&old, &new, &console.style), console),
            DiffFormat::Sarif => Ci::Sarif.print(&difference.alerts(&old, &new, &console.style), console),
            DiffFormat::Json => {
                let report = unavez_report::json(new.spec, &new.report, &self.changes.overrides());
                console.json_with(&report, &difference);
            }
        }
        Ok(if !difference.introduced.is_empty() || difference.refused().next().is_some() {
            Status::Finding
        } else if old.report.complete() && new.report.complete() {
            Status::Passed
        } else {
            Status::Inconclusive
        })
    }

    fn review(&self, checked: [&Spec; 2]) -> Vec<Reviewed> {
        let plain = Changes::default();
        let load = |path| (self.changes != plain).then(|| plain.load(path).ok()).flatten();
        let written = load(&self.old).zip(load(&self.new));
        review(checked, written.as_ref().map(|(old, new)| [old.spec(), new.spec()]), &self.allow)
    }
}

struct Side<'a> {
    spec: &'a Spec,
    report: Report,
}

impl Side<'_> {
    fn name(&self) -> &str {
        &self.spec.sources[0].name
    }
}

#[derive(Serialize)]
struct Difference<'a> {
    old: Outline<'a>,
    fixed: Vec<Identity>,
    introduced: Vec<Identity>,
    kept: Vec<Identity>,
    /// The findings of one side that an incomplete search cannot place.
    undecided: Vec<Identity>,
    changes: Vec<Reviewed>,
    #[serde(skip)]
    subjects: Subjects,
}

#[derive(Serialize)]
struct Outline<'a> {
    model: &'a str,
    verdict: Verdict,
    complete: bool,
    states: u64,
}

impl<'a> Difference<'a> {
    fn between(old: &'a Side, new: &Side, changes: Vec<Reviewed>) -> Self {
        let renamed = terms::renamed_services(old.spec, new.spec);
        let rename = |mut finding: Identity| {
            finding.of = finding.of.map(|name| renamed.get(&name).cloned().unwrap_or(name));
            finding
        };
        let before = BTreeSet::from_iter(Identity::all(&old.report).into_iter().map(rename));
        let after = Identity::all(&new.report);
        let complete = new.report.complete();
        let (fixed, mut undecided): (Vec<_>, Vec<_>) =
            before.difference(&after).cloned().partition(|_| complete);
        // An incomplete search may meet an old finding with more faults than it needs.
        let is_new = |finding: &Identity| complete || !before.iter().any(|old| old.covers(finding));
        let (introduced, unsure): (Vec<_>, Vec<_>) = after.difference(&before).cloned().partition(is_new);
        undecided.extend(unsure);
        let Report { states, .. } = old.report;
        Self {
            old: Outline {
                model: old.name(),
                verdict: old.report.verdict(),
                complete: old.report.complete(),
                states,
            },
            fixed,
            introduced,
            kept: before.intersection(&after).cloned().collect(),
            undecided,
            subjects: Subjects::of(old.spec).max(Subjects::of(new.spec)),
            changes,
        }
    }

    /// The changes that ask for less, and were not allowed.
    fn refused(&self) -> impl Iterator<Item = &Reviewed> {
        self.changes.iter().filter(|change| change.is_refused())
    }
}
