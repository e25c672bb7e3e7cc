//! The result of testing one model, in each format.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use unavez_engine::{Report, Source, Spec};
use unavez_report::{Alert, AlertKind, CaseResult, Style};

use super::rewrite::ExpectLine;
use crate::console::{BAD, Console, FAINT, GOOD, WARNING, count, paint, shown, wrapped};
use crate::findings::{Identity, Subjects, alerts_of, text_of, why_incomplete};
use crate::mistake::Result;
use crate::options::Changes;
use crate::status::Status;

/// The width of the column of grades.
const MARGIN: usize = 14;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Passed,
    Updated,
    Failed,
    Inconclusive,
    Invalid,
}

impl Grade {
    pub fn status(self) -> Status {
        match self {
            Self::Passed | Self::Updated => Status::Passed,
            Self::Failed => Status::Finding,
            Self::Inconclusive => Status::Inconclusive,
            Self::Invalid => Status::Mistake,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Updated => "updated",
            Self::Failed => "failed",
            Self::Inconclusive => "inconclusive",
            Self::Invalid => "invalid",
        }
    }
}

/// Whether each finding has its line.
pub fn expects_all(lines: &[ExpectLine], report: &Report) -> bool {
    let found = Identity::all(report);
    let expected =
        lines.iter().filter_map(|line| Some(line.identity.clone()?.among(&found, report.complete())));
    found.is_subset(&expected.collect())
}

/// A model's findings beside what it expects.
pub struct Comparison {
    pub spec: Spec,
    pub report: Report,
    pub updated: bool,
    unexpected: Vec<Identity>,
    missing: Vec<Identity>,
    /// With the subject that each stands for.
    pub lines: Vec<ExpectLine>,
}

impl Comparison {
    /// An incomplete search may miss an expected finding, or meet it with more faults than it needs.
    /// Neither counts against the model.
    pub fn new(spec: Spec, report: Report, mut lines: Vec<ExpectLine>) -> Self {
        let (found, complete) = (Identity::all(&report), report.complete());
        for line in &mut lines {
            line.identity = line.identity.take().map(|identity| identity.among(&found, complete));
        }
        let expected: BTreeSet<Identity> = lines.iter().filter_map(|line| line.identity.clone()).collect();
        let surprising = |finding: &&Identity| complete || !expected.iter().any(|line| line.covers(finding));
        let unexpected = found.difference(&expected).filter(surprising).cloned().collect();
        let missing = expected.difference(&found).filter(|_| complete).cloned().collect();
        Self { spec, report, updated: false, unexpected, missing, lines }
    }

    pub fn grade(&self) -> Grade {
        if self.updated {
            Grade::Updated
        } else if !(self.unexpected.is_empty() && self.missing.is_empty()) {
            Grade::Failed
        } else if self.report.complete() {
            Grade::Passed
        } else {
            Grade::Inconclusive
        }
    }

    fn differences(&self) -> impl Iterator<Item = String> {
        let [more, fewer] = if self.updated { ["added", "removed"] } else { ["unexpected", "missing"] };
        let line = |word, finding: &Identity| format!("{word}: {}", finding.text(Subjects::of(&self.spec)));
        let unexpected = self.unexpected.iter().map(move |finding| line(more, finding));
        unexpected.chain(self.missing.iter().map(move |finding| line(fewer, finding)))
    }

    /// The unexpected findings, and each `expect` line that no finding matches.
    fn alerts(&self, style: &Style) -> Vec<Alert> {
        let spec = &self.spec;
        let mut alerts = alerts_of(&self.unexpected, spec, &self.report, style);
        alerts.retain(|alert| alert.kind() != AlertKind::Passed);
        let Source { name, text, .. } = &spec.sources[0];
        for ExpectLine { identity, span } in &self.lines {
            let Some(missing) = identity.as_ref().filter(|it| self.missing.contains(it)) else { continue };
            let missing = missing.text(Subjects::of(spec));
            let mend = if name.ends_with(".toml") {
                "remove it from `expect`"
            } else {
                "run `unavez test --update`"
            };
            let message = format!("missing: {missing}. If that is right, {mend}.");
            let line = text[..span.start].replace("\r\n", "\n").split(['\r', '\n']).count() as u32;
            alerts.push(Alert::new(AlertKind::Failure, "missing", "missing finding", &message, name, line));
        }
        alerts
    }

    /// Each difference, why the search is incomplete, and the traces of what was not expected.
    fn details(&self, indent: usize, style: &Style) -> String {
        let (spec, report) = (&self.spec, &self.report);
        let mut text: String = self.differences().map(|line| wrapped(indent, &line, style)).collect();
        if self.updated {
            return text;
        }
        if !self.unexpected.is_empty() {
            text += &format!("\n{}\n", text_of(&self.unexpected, spec, report, style));
        } else if !report.complete() {
            text += &wrapped(indent, &why_incomplete(spec, report, style), style);
        }
        text
    }
}

pub struct Case {
    pub path: PathBuf,
    pub result: Result<Comparison>,
}

#[derive(Serialize)]
struct Fields<'a> {
    result: Grade,
    unexpected: &'a [Identity],
    missing: &'a [Identity],
}

impl Case {
    pub fn grade(&self) -> Grade {
        self.result.as_ref().map_or(Grade::Invalid, Comparison::grade)
    }

    pub fn print_text(&self, changes: &Changes, console: &mut Console) {
        let grade = self.grade();
        let ink = match grade.status() {
            Status::Passed => GOOD,
            Status::Inconclusive => WARNING,
            Status::Finding | Status::Mistake => BAD,
        };
        let mut text = paint(ink, &format!("{:MARGIN$}", grade.word())) + &shown(&self.path);
        match &self.result {
            Ok(comparison) if grade == Grade::Passed => {
                let note = match comparison.report.findings.len() {
                    0 => "holds".to_owned(),
                    findings => count(findings, "expected finding"),
                };
                let note = changes.as_typed().map_or_else(|| note.clone(), |it| format!("{note} with {it}"));
                text += &format!(" {}\n", paint(FAINT, &format!("({note})")));
            }
            Ok(comparison) => text += &format!("\n{}", comparison.details(MARGIN, &console.style)),
            Err(_) => text.push('\n'),
        }
        console.print(&text);
    }

    pub fn print_json(&self, changes: &Changes, console: &mut Console) {
        let result = self.grade();
        match &self.result {
            Ok(Comparison { spec, report, unexpected, missing, .. }) => {
                let line = unavez_report::json(spec, report, &changes.overrides());
                console.json_with(&line, &Fields { result, unexpected, missing });
            }
            Err(mistake) => {
                console
                    .json_with(&mistake.json(&self.path), &Fields { result, unexpected: &[], missing: &[] });
            }
        }
    }

    pub fn alerts(&self, changes: &Changes, style: &Style) -> Vec<Alert> {
        let name = self.path.to_string_lossy();
        let passed = |note: String| Alert::new(AlertKind::Passed, "passed", "passed", &note, &name, 1);
        match &self.result {
            Ok(_) if self.grade().status() == Status::Passed => Vec::from_iter(changes.note().map(passed)),
            Ok(comparison) => comparison.alerts(style),
            Err(mistake) => vec![mistake.alert(&self.path)],
        }
    }

    pub fn junit(&self, changes: &Changes, time: Duration) -> unavez_report::Case {
        let style = Style::default();
        let (result, message) = match (&self.result, self.grade()) {
            (Err(mistake), _) => (CaseResult::Error, mistake.message().to_owned()),
            (Ok(found), Grade::Failed) => {
                (CaseResult::Failed, Vec::from_iter(found.differences()).join("; "))
            }
            (Ok(_), Grade::Inconclusive) => (CaseResult::Error, "the search was incomplete".to_owned()),
            (Ok(_), _) => (CaseResult::Passed, String::new()),
        };
        let details = match &self.result {
            Ok(comparison) => comparison.details(0, &style),
            Err(mistake) => mistake.text(&style),
        };
        let path = self.path.to_string_lossy();
        let name = changes.as_typed().map_or_else(|| path.to_string(), |options| format!("{path} {options}"));
        unavez_report::Case { name, result, message, details, time }
    }
}
