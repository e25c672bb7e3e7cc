//! Judges each schedule, and keeps the shortest of each way to fail.

use std::collections::{BTreeMap, BTreeSet};

use unavez_engine::{Cut, Deed, Finding, Judgement, Property, Report, Service, Spec, Step, judge};

use crate::caps::Caps;
use crate::execution::{Abort, Duty};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    property: Property,
    kinds: usize,
    faults: Vec<String>,
    cause: Option<String>,
}

impl Way {
    /// Whether it needs fewer kinds of fault, or the same and has a name where the other has none.
    fn outranks(&self, other: &Self) -> bool {
        self.property == other.property
            && self.faults.iter().all(|kind| other.faults.contains(kind))
            && (self.kinds < other.kinds || self.cause.is_some() && other.cause.is_none())
    }
}

pub struct Findings {
    /// With every service that has been met.
    pub spec: Spec,
    pub schedules: u64,
    /// The most crash points that a thread with each duty has passed.
    pub crash_points: BTreeMap<Duty, usize>,
    faults_met: BTreeSet<String>,
    escalates: bool,
    shortest: BTreeMap<Way, Finding>,
}

impl Findings {
    pub fn new(spec: Spec) -> Self {
        let (crash_points, faults_met, shortest) = Default::default();
        Self { spec, schedules: 0, crash_points, faults_met, escalates: false, shortest }
    }

    /// `enough` is the count of schedules at which to stop if there is a finding.
    pub fn reason_to_stop(&self, caps: &Caps, enough: u64) -> Option<Abort> {
        let is_enough = !self.shortest.is_empty() && self.schedules >= enough;
        caps.reached(self.schedules).map(Abort::Capped).or(is_enough.then_some(Abort::Enough))
    }

    pub fn passed(&mut self, duty: Duty, crash_points: usize) {
        let most = self.crash_points.entry(duty).or_default();
        *most = crash_points.max(*most);
    }

    /// Whether the run has settled or broken a promise.
    pub fn is_over(&mut self, steps: &[Step]) -> bool {
        let judgement = self.judgement(steps);
        judgement.end.settled || !judgement.violated.is_empty()
    }

    /// Takes a whole schedule, with the first step of each round of retries.
    pub fn judge(&mut self, mut steps: Vec<Step>, rounds: &[usize]) {
        self.count(&steps);
        let Judgement { violated, steps: taken, end } = self.judgement(&steps);
        steps.truncate(taken);
        for (property, request) in &violated {
            self.keep(Finding {
                request: request.clone(),
                end: end.clone(),
                ..finding(property.clone(), steps.clone())
            });
        }
        if violated.is_empty() && !end.settled {
            let (until, repeats_from) = first_repetition(&steps, rounds);
            steps.truncate(until);
            let epilogue = steps.split_off(rounds[0]);
            let loops_from = repeats_from.map(|step| step - rounds[0]).filter(|&step| step < epilogue.len());
            let request = end
                .requests
                .iter()
                .find(|standing| !standing.settled)
                .map(|standing| standing.request.clone());
            self.keep(Finding { epilogue, loops_from, request, end, ..finding(Property::Stuck, steps) });
        }
    }

    /// Takes a schedule in which no thread can go on.
    pub fn deadlock(&mut self, steps: Vec<Step>) {
        self.count(&steps);
        let end = self.judgement(&steps).end;
        self.keep(Finding { end, ..finding(Property::Stuck, steps) });
    }

    pub fn report(&self, cut: Option<Cut>) -> Report {
        let minimal =
            self.shortest.iter().filter(|(way, _)| !self.shortest.keys().any(|other| other.outranks(way)));
        Report {
            findings: minimal.map(|(_, finding)| finding.clone()).collect(),
            cut,
            states: self.schedules,
            faults_met: self.faults_met.iter().cloned().collect(),
            may_need_a_person: self.escalates,
            ..Report::default()
        }
    }

    fn count(&mut self, steps: &[Step]) {
        self.schedules += 1;

        self.faults_met.extend(steps.iter().flat_map(|step| &step.faults).cloned());
        self.escalates |=
            steps.iter().flat_map(|step| &step.effects).any(|effect| effect.deed == Deed::Escalate);
    }

    fn judgement(&mut self, steps: &[Step]) -> Judgement {
        for name in steps.iter().filter_map(Step::service) {
            if self.spec.services.iter().all(|service| service.name != name) {
                self.spec.services.push(Service { name: name.to_owned(), ..Service::default() });
            }
        }
        judge(&self.spec, steps)
    }

    fn keep(&mut self, finding: Finding) {
        let cause = unavez_report::cause(&self.spec, &finding).map(|cause| cause.to_string());
        let way = Way {
            property: finding.property.clone(),
            kinds: finding.faults.len(),
            faults: finding.faults.clone(),
            cause,
        };
        let size = |finding: &Finding| (finding.fault_count, finding.trace.len() + finding.epilogue.len());
        if self.shortest.get(&way).is_none_or(|known| size(&finding) < size(known)) {
            self.shortest.insert(way, finding);
        }
    }
}

fn finding(property: Property, trace: Vec<Step>) -> Finding {
    let struck: Vec<&String> = trace.iter().flat_map(|step| &step.faults).collect();
    let fault_count = struck.len() as u32;
    let faults = struck.into_iter().collect::<BTreeSet<_>>().into_iter().cloned().collect();
    let (epilogue, loops_from, request, end) = Default::default();
    Finding {
        property,
        of: None,
        part: None,
        faults,
        fault_count,
        trace,
        epilogue,
        loops_from,
        request,
        end,
        counterfactuals: Default::default(),
    }
}

/// If the last rounds are all alike: the end and the start of the first of them. Otherwise the end
/// of the run.
fn first_repetition(steps: &[Step], rounds: &[usize]) -> (usize, Option<usize>) {
    let bounds: Vec<usize> = rounds.iter().copied().chain([steps.len()]).collect();
    let actions = |round: &[usize]| steps[round[0]..round[1]].iter().map(|step| &step.action);
    let last = &bounds[bounds.len() - 2..];
    let alike = bounds.windows(2).rev().take_while(|round| actions(round).eq(actions(last)));
    alike.skip(1).last().map_or((steps.len(), None), |round| (round[1], Some(round[0])))
}
