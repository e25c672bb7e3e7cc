//! The minimal sets of faults among the findings of many schedules, each with its shortest run.

use std::collections::{BTreeMap, BTreeSet};

use super::Schedule;
use crate::report::{Cut, Finding, Property, Report};
use crate::spec::{Deed, Spec};

/// Gives the name of a finding's bug, if it has one.
type Namer = fn(&Spec, &Finding) -> Option<String>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    property: Property,
    of: Option<String>,
    faults: Vec<String>,
    name: Option<String>,
}

impl Way {
    fn covers(&self, property: &Property, of: Option<&str>, faults: &[String]) -> bool {
        self.property == *property
            && self.of.as_deref() == of
            && self.faults.iter().all(|kind| faults.contains(kind))
    }

    /// Whether it needs fewer kinds of fault, or the same and has a name where the other has none.
    /// Any failure without faults explains why an operation is never done.
    fn outranks(&self, other: &Self) -> bool {
        let is_better = self.faults.len() < other.faults.len() || self.name.is_some() && other.name.is_none();
        is_better && self.covers(&other.property, other.of.as_deref(), &other.faults)
            || other.property == Property::NeverDone
                && self.property != Property::NeverDone
                && self.faults.is_empty()
    }
}

/// What the schedules so far have shown.
#[derive(Default)]
pub struct Findings {
    namer: Option<Namer>,
    shortest: BTreeMap<Way, Finding>,
    schedules: u64,
    faults_met: BTreeSet<String>,
    escalates: bool,
}

impl Findings {
    /// Keeps a run for each name that `namer` gives, where the default keeps one for each set of faults.
    pub fn named_by(namer: Namer) -> Self {
        Self { namer: Some(namer), ..Self::default() }
    }

    /// Judges a whole schedule.
    pub fn add(&mut self, spec: &Spec, schedule: &Schedule) {
        self.schedules += 1;
        self.faults_met.extend(schedule.steps.iter().flat_map(|step| &step.faults).cloned());
        self.escalates |=
            schedule.steps.iter().flat_map(|step| &step.effects).any(|it| it.deed == Deed::Escalate);
        for finding in schedule.judge(spec).findings {
            let name = self.namer.and_then(|namer| namer(spec, &finding));
            let way = Way {
                property: finding.property.clone(),
                of: finding.of.clone(),
                faults: finding.faults.clone(),
                name,
            };
            let size =
                |finding: &Finding| (finding.fault_count, finding.trace.len() + finding.epilogue.len());
            if self.shortest.get(&way).is_none_or(|known| size(&finding) < size(known)) {
                self.shortest.insert(way, finding);
            }
        }
    }

    /// How many schedules have been added.
    pub fn schedules(&self) -> u64 {
        self.schedules
    }

    /// Whether none of them has failed.
    pub fn is_empty(&self) -> bool {
        self.shortest.is_empty()
    }

    /// Whether one has broken this property, for this service, with these kinds of fault or fewer.
    pub fn covers(&self, property: &Property, of: Option<&str>, faults: &[String]) -> bool {
        self.shortest.keys().any(|way| way.covers(property, of, faults))
    }

    /// Its `states` are the schedules.
    pub fn report(&self, cut: Option<Cut>) -> Report {
        let minimal =
            self.shortest.iter().filter(|(way, _)| !self.shortest.keys().any(|other| other.outranks(way)));
        let mut report = Report {
            findings: minimal.map(|(_, finding)| finding.clone()).collect(),
            cut,
            states: self.schedules,
            faults_met: self.faults_met.iter().cloned().collect(),
            may_need_a_person: self.escalates,
            ..Report::default()
        };
        report.sort_findings();
        report
    }
}
