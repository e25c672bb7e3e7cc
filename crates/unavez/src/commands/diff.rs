//! `unavez diff`: what a change did to the findings.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};
use serde::Serialize;
use unavez_engine::{Program, Report, Spec, Verdict};
use unavez_report::terms::{self, Change};
use unavez_report::{Alert, AlertKind, Style};

use crate::budget::Budget;
use crate::console::{BAD, Console, FAINT, GOOD, STRONG, WARNING, paint};
use crate::findings::{Identity, Subjects, alerts_of, text_of, why_incomplete};
use crate::format::Ci;
use crate::mistake::Result;
use crate::options::{Changes, Resources};
use crate::status::Status;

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
        let old = Side { spec: old.spec(), report: Budget::new(&self.resources).check(&old)? };
        let new = Side { spec: new.spec(), report: Budget::new(&self.resources).check(&new)? };
        let difference = Difference::between(&old, &new, &self.allow);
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
struct Reviewed {
    #[serde(flatten)]
    change: Change,
    /// Whether it asks for less, and `--allow` names it.
    allowed: bool,
}

impl Reviewed {
    fn new(change: Change, allow: &[String]) -> Self {
        Self { allowed: change.weaker && allow.contains(&change.name), change }
    }

    fn is_refused(&self) -> bool {
        self.change.weaker && !self.allowed
    }

    fn text(&self, style: &Style) -> String {
        let text = self.change.text(style.lang);
        match (self.change.weaker, self.allowed) {
            (false, _) => text,
            (true, true) => format!("{text} (asks for less; allowed)"),
            (true, false) => {
                let name = shlex::try_quote(&self.change.name).unwrap_or_default();
                format!("{text} (to accept it: --allow {name})")
            }
        }
    }
}

#[derive(Serialize)]
struct Outline<'a> {
    model: &'a str,
    verdict: Verdict,
    complete: bool,
    states: u64,
}

impl<'a> Difference<'a> {
    fn between(old: &'a Side, new: &Side, allow: &[String]) -> Self {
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
            changes: terms::changes(old.spec, new.spec)
                .into_iter()
                .map(|it| Reviewed::new(it, allow))
                .collect(),
        }
    }

    /// The changes that ask for less, and were not allowed.
    fn refused(&self) -> impl Iterator<Item = &Reviewed> {
        self.changes.iter().filter(|change| change.is_refused())
    }

    fn alerts(&self, old: &Side, new: &Side, style: &Style) -> Vec<Alert> {
        let mut alerts = alerts_of(&self.introduced, new.spec, &new.report, style);
        let at_top =
            |kind, rule, title, message: String| Alert::new(kind, rule, title, &message, new.name(), 1);
        for change in self.refused() {
            alerts.push(at_top(AlertKind::Failure, "asks-for-less", "asks for less", change.text(style)));
        }
        if !old.report.complete() {
            let why = why_incomplete(old.spec, &old.report, style);
            alerts.push(at_top(AlertKind::Incomplete, "inconclusive", "the old model is inconclusive", why));
        }
        alerts
    }

    fn print(&self, old: &Side, new: &Side, note: Option<String>, console: &mut Console) {
        console.line(&paint(STRONG, &format!("{} → {}", old.name(), new.name())));
        let [fixed, introduced, kept] = [&self.fixed, &self.introduced, &self.kept].map(Vec::len);
        console.line(&format!("{fixed} fixed, {introduced} introduced, {kept} kept."));
        note.iter().for_each(|note| console.paragraph(0, note));
        let name = |finding: &Identity| finding.text(self.subjects);
        let easier = |old: &&Identity| self.introduced.iter().any(|new| new.covers(old));
        let worse = self.fixed.iter().filter(easier).count();
        if worse > 0 {
            let text =
                format!("Of those fixed, {worse} only got worse: fewer kinds of fault are needed now.");
            console.line(&paint(BAD, &text));
        }
        if self.refused().next().is_some() {
            console.line(&paint(
                BAD,
                "The new model asks for less, which can hide a finding without fixing it.",
            ));
        }
        let changes = |refused: bool| {
            let some = self.changes.iter().filter(|change| change.is_refused() == refused);
            Vec::from_iter(some.map(|change| change.text(&console.style)))
        };
        let introduced = if self.old.complete { "Introduced:" } else { "Not seen in the old model:" };
        let groups = [
            (
                GOOD,
                "Fixed:",
                Vec::from_iter(
                    self.fixed.iter().map(|finding| self.related(finding, &self.introduced, "now")),
                ),
            ),
            (
                BAD,
                introduced,
                Vec::from_iter(
                    self.introduced.iter().map(|finding| self.related(finding, &self.fixed, "was")),
                ),
            ),
            (FAINT, "Kept:", Vec::from_iter(self.kept.iter().map(name))),
            (WARNING, "Undecided:", Vec::from_iter(self.undecided.iter().map(name))),
            (BAD, "Asks for less:", changes(true)),
            (WARNING, "Bounds and assumptions:", changes(false)),
        ];
        for (ink, title, lines) in groups.iter().filter(|(_, _, lines)| !lines.is_empty()) {
            console.line(&format!("\n{}", paint(*ink, title)));
            lines.iter().for_each(|line| console.paragraph(2, line));
        }
        if self.changes.is_empty() {
            console.line("\nThe bounds and assumptions are the same.");
        }
        for side in [old, new].into_iter().filter(|side| !side.report.complete()) {
            console.line(&format!(
                "\n{}",
                paint(WARNING, &format!("The search of {} is incomplete:", side.name()))
            ));
            console.paragraph(2, &why_incomplete(side.spec, &side.report, &console.style));
        }
        if !self.introduced.is_empty() {
            console.print(&format!("\n{}", text_of(&self.introduced, new.spec, &new.report, &console.style)));
        }
    }

    /// A finding, and the one on the other side that needs more or fewer of the same faults.
    fn related(&self, finding: &Identity, others: &[Identity], when: &str) -> String {
        let text = finding.text(self.subjects);
        match others.iter().find(|other| other.covers(finding) || finding.covers(other)) {
            Some(other) => format!("{text} ({when} with {})", other.kinds()),
            None => text,
        }
    }
}
