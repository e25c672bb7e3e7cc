//! Judges a run that was recorded elsewhere, by the same rules as a search.

use crate::monitor::{Breach, Entry, Monitor};
use crate::report::Property;
use crate::spec::{Spec, Target};
use crate::trace::{Action, Ending, Snapshot, Step};

/// What a recorded run comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    /// What the first violating step breaks, each with the label of the request that comes to harm.
    /// One run cannot show `stuck`; [`Snapshot::settled`] says whether this one finished.
    pub violated: Vec<(Property, Option<String>)>,
    /// How many steps count: those up to the first violation.
    pub steps: usize,
    /// Where the requests stand after them. It knows nothing of services' states or of attempts.
    pub end: Snapshot,
}

/// Judges the answers, effects and failed assertions of `steps`.
///
/// # Panics
/// If a step names a request, service or role that `spec` lacks.
pub fn judge(spec: &Spec, steps: &[Step]) -> Judgement {
    let monitor = Monitor::new(spec);
    let mut ledger = monitor.opening();
    let broken = |ledger: &_| -> Vec<_> {
        let named = |breach: Breach| (breach.violation.property.clone(), monitor.harmed(&breach).0);
        monitor.status(ledger).breaches.into_iter().map(named).collect()
    };
    let (mut violated, mut taken) = (broken(&ledger), 0);
    while let Some(step) = steps.get(taken).filter(|_| violated.is_empty()) {
        entries(&monitor, spec, step).into_iter().for_each(|entry| monitor.enter(&mut ledger, entry));
        violated = broken(&ledger);
        if violated.is_empty() && matches!(step.ending, Some(Ending::Assertion { .. })) {
            violated.push((Property::Assertion, None));
        }
        taken += 1;
    }
    let end = Snapshot {
        requests: monitor.standings(&ledger),
        settled: monitor.status(&ledger).settled,
        ..Snapshot::default()
    };
    Judgement { violated, steps: taken, end }
}

fn entries(monitor: &Monitor, spec: &Spec, step: &Step) -> Vec<Entry> {
    let request = |label: &str| number(spec.requests.iter().map(|request| &request.label), label);
    let service =
        || number(spec.services.iter().map(|service| &service.name), step.service().unwrap_or_default());
    let deeds = step.effects.iter().map(|effect| {
        let target = Target { name: effect.part.clone(), ..usize::from(request(&effect.request)).into() };
        monitor.entry(service().into(), effect.deed, &target)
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
