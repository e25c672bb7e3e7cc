//! What makes two findings the same, whatever their traces.

use std::collections::BTreeSet;

use serde::Serialize;
use unavez_engine::{Finding, Property, Report, Spec};
use unavez_report::{Alert, AlertKind, Style, alerts, stories, summary};

/// A property, its subject and a set of kinds of fault. It sorts as its `expect` line does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Identity {
    pub property: String,
    /// The service whose action it is about.
    pub of: Option<String>,
    pub faults: BTreeSet<String>,
}

/// Whether findings must say which service they are about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subjects {
    One,
    Several,
}

impl Subjects {
    pub fn of(spec: &Spec) -> Self {
        // With no handler to list them, any service can be one.
        let number =
            if spec.handlers().next().is_some() { spec.subjects().len() } else { spec.services.len() };
        if number > 1 { Self::Several } else { Self::One }
    }
}

impl Identity {
    pub fn new(property: &Property, of: Option<&str>, faults: &[String]) -> Self {
        Self {
            property: property.to_string(),
            of: of.map(str::to_owned),
            faults: faults.iter().cloned().collect(),
        }
    }

    pub fn of(finding: &Finding) -> Self {
        Self::new(&finding.property, finding.of.as_deref(), &finding.faults)
    }

    pub fn all(report: &Report) -> BTreeSet<Self> {
        report.findings.iter().map(Self::of).collect()
    }

    /// Its service, where it has to be named.
    pub fn service(&self, subjects: Subjects) -> Option<&str> {
        self.of.as_deref().filter(|_| subjects == Subjects::Several)
    }

    /// `duplicate-action of mail with crash`.
    pub fn text(&self, subjects: Subjects) -> String {
        let of = self.service(subjects).map_or_else(String::new, |service| format!(" of {service}"));
        format!("{}{of} with {}", self.property, self.kinds())
    }

    /// `crash + key-expiry`.
    pub fn kinds(&self) -> String {
        let kinds = Vec::from_iter(self.faults.iter().map(String::as_str));
        if kinds.is_empty() { "no fault".to_owned() } else { kinds.join(" + ") }
    }

    /// Whether it breaks the same property of the same subject as `other`, with the same kinds of fault or fewer.
    pub fn covers(&self, other: &Self) -> bool {
        self.property == other.property && self.of == other.of && self.faults.is_subset(&other.faults)
    }

    /// What an `expect` line means. One that names no service is about the only one with such a finding.
    /// If the search was not `complete`, that finding may have more kinds of fault than it needs.
    pub fn among(mut self, found: &BTreeSet<Self>, complete: bool) -> Self {
        let fits = |it: &&Self| {
            it.property == self.property
                && if complete { self.faults == it.faults } else { self.faults.is_subset(&it.faults) }
        };
        let services = BTreeSet::from_iter(found.iter().filter(fits).map(|it| &it.of));
        if let (None, [only]) = (&self.of, &Vec::from_iter(services)[..]) {
            self.of.clone_from(only);
        }
        self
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
    let is_kept = |index: &usize| some.contains(&Identity::of(&report.findings[*index]));
    let kept = Vec::from_iter((0..report.findings.len()).filter(is_kept));
    let mut findings = Vec::from_iter(kept.iter().map(|&index| report.findings[index].clone()));
    // A what-if knows the other findings by their places.
    for what_if in findings.iter_mut().flat_map(|finding| &mut finding.counterfactuals.what_if) {
        what_if.remaining = what_if.remaining.iter().filter_map(|it| kept.binary_search(it).ok()).collect();
    }
    Report { findings, ..report.clone() }
}

/// Why a search is incomplete, and what to do about it.
pub fn why_incomplete(spec: &Spec, report: &Report, style: &Style) -> String {
    summary(spec, report, stories(spec, report, style.lang).len(), style).meaning.join(" ")
}
