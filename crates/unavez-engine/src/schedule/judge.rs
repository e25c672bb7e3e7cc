//! What one schedule comes to, by the same monitor as a search.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Schedule;
use crate::monitor::{Breach, Entry, Ledger, Monitor, Subject};
use crate::report::{Finding, Property};
use crate::spec::{Deed, Spec, Target};
use crate::trace::{Action, Ending, Snapshot, Step};

/// What a recorded run comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    /// The first violation of each subject, in order, each with the steps up to it. `stuck` and
    /// `never-done` show only in a run that has been left to [`settle`](super::settle).
    pub findings: Vec<Finding>,
    /// Whether a violation has ended the run. Later steps do not count.
    pub is_over: bool,
    /// Whether all that the requests ask for is so.
    pub is_carried_out: bool,
    /// Where the requests stand. It knows nothing of services' states or of attempts.
    pub end: Snapshot,
    /// A hash of what the sender has heard and what has been done, but not of their order.
    pub ledger: u64,
}

impl Schedule {
    /// Judges its answers, effects, invariants and failed assertions.
    ///
    /// # Panics
    /// If it names a request, a role, an invariant or an acting service that `spec` lacks.
    pub fn judge(&self, spec: &Spec) -> Judgement {
        let monitor = Monitor::new(spec);
        let (mut ledger, mut findings, mut is_over) = (monitor.opening(), Vec::new(), false);
        for taken in 0..=self.steps.len() {
            let last = self.steps[..taken].last();
            last.into_iter()
                .flat_map(|step| entries(&monitor, spec, step))
                .for_each(|it| monitor.enter(&mut ledger, it));
            let breaches = self.breaches(&monitor, spec, &ledger, taken);
            for (_, breach) in &breaches {
                let (request, part) = monitor.harmed(breach);
                let of = breach.violation.of.map(|service| spec.services[usize::from(service)].name.clone());
                let found = finding(
                    breach.violation.property.clone(),
                    &self.steps[..taken],
                    snapshot(&monitor, &ledger),
                );
                findings.push(Finding { of, request, part, ..found });
            }
            for (subject, _) in breaches {
                monitor.enter(&mut ledger, Entry::Violated(subject));
                is_over |= monitor.ends_run(&ledger, subject);
            }
            if !is_over && last.is_some_and(|step| matches!(step.ending, Some(Ending::Assertion { .. }))) {
                findings.push(finding(
                    Property::Assertion,
                    &self.steps[..taken],
                    snapshot(&monitor, &ledger),
                ));
                is_over = true;
            }
            if is_over {
                break;
            }
        }
        let (end, is_carried_out) = (snapshot(&monitor, &ledger), monitor.status(&ledger).carried_out);
        match &self.rounds {
            _ if is_over => {}
            _ if self.is_deadlocked => findings.push(finding(Property::Stuck, &self.steps, end.clone())),
            Some(rounds) if !end.settled => findings.push(self.stuck(rounds, end.clone())),
            Some(_) if findings.is_empty() && self.steps.iter().all(|step| step.faults.is_empty()) => {
                let undone = (0..spec.requests.len()).find(|&request| !monitor.carried_out(&ledger, request));
                findings.extend(undone.map(|request| Finding {
                    request: Some(spec.requests[request].label.clone()),
                    ..finding(Property::NeverDone, &self.steps, end.clone())
                }));
            }
            _ => {}
        }
        let mut hasher = DefaultHasher::new();
        ledger.hash(&mut hasher);
        Judgement { findings, is_over, is_carried_out, end, ledger: hasher.finish() }
    }

    /// What is untrue after this many steps, of the subjects that have not been violated before.
    fn breaches(
        &self,
        monitor: &Monitor,
        spec: &Spec,
        ledger: &Ledger,
        taken: usize,
    ) -> Vec<(Subject, Breach)> {
        let of_actions = monitor.status(ledger).breaches.into_iter();
        let of_actions =
            of_actions.filter_map(|breach| Some((Subject::Service(breach.violation.of?), breach)));
        let invariants = self.broken.iter().filter(|(after, _)| *after == taken).map(|(_, name)| {
            let subject = Subject::Invariant(number(spec.predicates.iter().map(|it| &it.name), name).into());
            (subject, Property::Invariant(name.clone()).into())
        });
        of_actions.chain(invariants.filter(|(subject, _)| !ledger.is_violated(*subject))).collect()
    }

    /// The rounds are the epilogue. If the last of them are all alike, it ends with one of those.
    fn stuck(&self, rounds: &[usize], end: Snapshot) -> Finding {
        let bounds = [rounds, &[self.steps.len()]].concat();
        let actions = |round: &[usize]| self.steps[round[0]..round[1]].iter().map(|step| &step.action);
        let mut latest_first = bounds.windows(2).rev();
        let repeated = latest_first
            .next()
            .and_then(|last| latest_first.take_while(|it| actions(it).eq(actions(last))).last());
        let epilogue = self.steps[bounds[0]..repeated.map_or(self.steps.len(), |round| round[1])].to_vec();
        Finding {
            loops_from: repeated.map(|round| round[0] - bounds[0]).filter(|&step| step < epilogue.len()),
            request: end.requests.iter().find(|standing| !standing.settled).map(|it| it.request.clone()),
            epilogue,
            ..finding(Property::Stuck, &self.steps[..bounds[0]], end)
        }
    }
}

fn snapshot(monitor: &Monitor, ledger: &Ledger) -> Snapshot {
    Snapshot {
        requests: monitor.standings(ledger),
        settled: monitor.status(ledger).settled,
        ..Snapshot::default()
    }
}

fn finding(property: Property, trace: &[Step], end: Snapshot) -> Finding {
    let struck = || trace.iter().flat_map(|step| &step.faults);
    let (faults, fault_count) =
        (BTreeSet::from_iter(struck().cloned()).into_iter().collect(), struck().count() as u32);
    let (of, part, epilogue, loops_from, request, counterfactuals) = Default::default();
    Finding {
        property,
        of,
        part,
        faults,
        fault_count,
        trace: trace.to_vec(),
        epilogue,
        loops_from,
        request,
        end,
        counterfactuals,
    }
}

fn entries(monitor: &Monitor, spec: &Spec, step: &Step) -> Vec<Entry> {
    let request = |label: &str| number(spec.requests.iter().map(|request| &request.label), label);
    // It does not matter who escalates, so that service need not be declared.
    let service = |deed| match deed {
        Deed::Escalate => 0,
        _ => number(spec.services.iter().map(|service| &service.name), step.service().unwrap_or_default()),
    };
    let deeds = step.effects.iter().map(|effect| {
        let target = Target { name: effect.part.clone(), ..usize::from(request(&effect.request)).into() };
        monitor.entry(service(effect.deed).into(), effect.deed, &target)
    });
    let news = match (&step.action, &step.attempt) {
        (Action::GiveUp { request: label }, _) => Some(Entry::GiveUp { request: request(label) }),
        (Action::Start, Some(attempt)) => {
            attempt.request.as_ref().map(|label| Entry::Delivery { request: request(label) })
        }
        (Action::Return { answer }, Some(attempt)) if step.faults.is_empty() => {
            Some(match answer.zip(attempt.request.as_ref()) {
                Some((answer, label)) => Entry::Answer { request: request(label), answer },
                None => Entry::TaskReturned {
                    role: number(spec.roles.iter().map(|role| &role.name), &attempt.role),
                },
            })
        }
        _ => None,
    };
    deeds.chain(news).collect()
}

fn number<'a>(mut names: impl Iterator<Item = &'a String>, name: &str) -> u16 {
    names.position(|known| known == name).unwrap_or_else(|| panic!("the spec declares no `{name}`")) as u16
}
