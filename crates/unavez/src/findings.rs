//! What makes two findings the same, whatever their traces.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use unavez_engine::{Finding, Property, Report, Spec};
use unavez_report::{Alert, AlertKind, Style, alerts, stories, summary};

/// A property and a set of kinds of fault. It sorts as its `expect` line does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Identity {
    pub property: String,
    pub faults: BTreeSet<String>,
}

impl Identity {
    pub fn new(property: &Property, faults: &[String]) -> Self {
        Self { property: property.to_string(), faults: faults.iter().cloned().collect() }
    }

    pub fn of(finding: &Finding) -> Self {
        Self::new(&finding.property, &finding.faults)
    }

    pub fn all(report: &Report) -> BTreeSet<Self> {
        report.findings.iter().map(Self::of).collect()
    }

    /// `crash + key-expiry`.
    pub fn kinds(&self) -> String {
        let kinds = Vec::from_iter(self.faults.iter().map(String::as_str));
        if kinds.is_empty() { "no fault".to_owned() } else { kinds.join(" + ") }
    }

    /// Whether it breaks the same property as `other` with the same kinds of fault, or fewer.
    pub fn covers(&self, other: &Self) -> bool {
        self.property == other.property && self.faults.is_subset(&other.faults)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {}", self.property, self.kinds())
    }
}

/// The text of a report with only some of its findings.
pub fn text_of(some: &[Identity], spec: &Spec, report: &Report, style: &Style) -> String {
    unavez_report::text(spec, &only(some, report), style)
}

/// The alerts of some of a report's findings, and one if its search is incomplete.
pub fn alerts_of(some: &[Identity], spec: &Spec, report: &Report, style: &Style) -> Vec<Alert> {
    let mut alerts = alerts(spec, &only(some, report), style);
    // With findings left out, "holds" would be untrue.
    alerts.retain(|alert| alert.kind() != AlertKind::Passed || report.findings.is_empty());
    alerts
}

fn only(some: &[Identity], report: &Report) -> Report {
    let mut part = report.clone();
    part.findings.retain(|finding| some.contains(&Identity::of(finding)));
    part
}

/// Why a search is incomplete, and what to do about it.
pub fn why_incomplete(spec: &Spec, report: &Report, style: &Style) -> String {
    summary(spec, report, stories(spec, report, style.lang).len(), style).meaning.join(" ")
}
