//! The monitor: it keeps the ledger of a run, and says what follows from it. Every front end is judged by it.

mod ledger;
mod promises;

use std::hash::BuildHasher;

pub use ledger::{Act, ActionId, Entry, Ledger, PartId, Subject};

use crate::error::ModelError;
use crate::memo::Memo;
use crate::report::Property;
use crate::spec::{Answer, Deed, PredicateKind, Promised, RoleKind, Spec, Target};
use crate::trace::Standing;
use ledger::{Heard, insert};
use promises::Terms;

/// A property, with the service that it is violated for. Each has its own minimal sets of faults.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Violation {
    pub property: Property,
    pub of: Option<u16>,
}

impl From<Property> for Violation {
    fn from(property: Property) -> Self {
        Self { property, of: None }
    }
}

/// A violation, with the first request and part that show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Breach {
    pub violation: Violation,
    pub request: Option<u16>,
    pub part: Option<PartId>,
}

impl From<Property> for Breach {
    fn from(property: Property) -> Self {
        Self { violation: property.into(), request: None, part: None }
    }
}

/// What follows from a ledger.
#[derive(Debug)]
pub struct Status {
    /// What is untrue of the subjects that have not been violated before.
    pub breaches: Vec<Breach>,
    pub settled: bool,
    pub given_up: bool,
    pub carried_out: bool,
}

pub struct Monitor<'p> {
    spec: &'p Spec,
    /// For each request.
    terms: Vec<Terms>,
    /// The run ends once all of these have been violated.
    subjects: Vec<Subject>,
    /// For each service, whether it may repeat, and the subject of what it does unpromised.
    services: Vec<(bool, u16)>,
    parts: Memo<String, ()>,
}

impl<'p> Monitor<'p> {
    pub fn new(spec: &'p Spec) -> Self {
        let invariants = (0..).zip(&spec.predicates).filter(|(_, it)| it.kind == PredicateKind::Invariant);
        let services = spec.subjects().into_iter().map(|service| Subject::Service(service as u16));
        let mut monitor = Self {
            spec,
            terms: Vec::new(),
            subjects: services.chain(invariants.map(|(number, _)| Subject::Invariant(number))).collect(),
            services: (0..spec.services.len())
                .map(|at| (spec.may_repeat(at), spec.subject_of(at) as u16))
                .collect(),
            parts: Memo::default(),
        };
        monitor.terms = Terms::of_all(&monitor);
        monitor
    }

    /// The ledger before the first step.
    pub fn opening(&self) -> Ledger {
        let mut ledger = Ledger {
            heard: vec![Heard::default(); self.spec.requests.len()].into(),
            returned: vec![0; self.spec.roles.len()].into(),
            ..Ledger::default()
        };
        for (service, deed, target) in &self.spec.initial_deeds {
            self.enter(&mut ledger, self.entry(*service, *deed, target));
        }
        ledger
    }

    /// Refuses an action that nothing would check.
    pub fn permit_action(&self, service: usize) -> Result<(), ModelError> {
        let mut handlers = self.spec.handlers().peekable();
        if handlers.peek().is_none() || handlers.any(|handler| handler.promises.names(service)) {
            return Ok(());
        }
        let name = &self.spec.services[service].name;
        Err(ModelError::new(format!("`{name}` performs an action, but no handler lists it")).help(format!(
            "add `{name}` to `does` if DONE promises its action, to `later` if that comes after the answer, to \
             `may` if it is optional, or to `may_repeat` if repeating it is harmless"
        )))
    }

    /// What a service's deed enters in the ledger.
    pub fn entry(&self, service: usize, deed: Deed, target: &Target) -> Entry {
        let terms = target.request.map(|request| &self.terms[request]);
        let operation = terms.map(|terms| terms.operation);
        let action = || self.action(operation, service, target.name.as_deref());
        match deed {
            Deed::Act => Entry::Act(Act { action: action(), payload: terms.map(|terms| terms.payload) }),
            Deed::Undo => Entry::Undo(action()),
            Deed::Escalate => Entry::Escalate { operation },
        }
    }

    /// Whether delivering a request changes the ledger.
    #[inline]
    pub fn notes_delivery(&self, request: u16) -> bool {
        !self.terms[usize::from(request)].undoes.is_empty()
    }

    pub fn enter(&self, ledger: &mut Ledger, entry: Entry) {
        match entry {
            Entry::Delivery { request } if self.notes_delivery(request) => {
                ledger.heard[usize::from(request)].deliver();
            }
            Entry::Delivery { .. } | Entry::Answer { answer: Answer::Retry, .. } => {}
            Entry::Answer { request, answer } => ledger.heard[usize::from(request)].hear(answer),
            Entry::GiveUp { request } => {
                ledger.heard[usize::from(request)].give_up();
                for (later, request) in self.spec.requests.iter().enumerate() {
                    if request.after.is_some_and(|earlier| ledger.heard[earlier].given_up()) {
                        ledger.heard[later].give_up();
                    }
                }
            }
            Entry::TaskReturned { role } => ledger.returned[usize::from(role)] += 1,
            Entry::Act(act) => {
                let (may_repeat, subject) = self.services[usize::from(act.action.service)];
                // A run goes on after a duplicate, so counting further ones would never end.
                let most = if may_repeat || ledger.is_violated(Subject::Service(subject)) { 1 } else { 2 };
                if ledger.acts.iter().filter(|&&standing| standing == act).count() < most {
                    ledger.acts.insert(ledger.acts.partition_point(|&standing| standing < act), act);
                }
            }
            Entry::Undo(action) => {
                let stood = ledger.acts.iter().any(|act| act.action == action);
                ledger.acts.retain(|act| act.action != action);
                if stood && self.undoers(ledger, action).next().is_some() {
                    insert(&mut ledger.reversed, action);
                }
            }
            Entry::Escalate { operation } => {
                operation.into_iter().for_each(|it| insert(&mut ledger.escalated, it))
            }
            Entry::Violated(subject) => insert(&mut ledger.violated, subject),
        }
    }

    pub fn status(&self, ledger: &Ledger) -> Status {
        let requests = || 0..self.terms.len();
        let mut breaches: Vec<Breach> = Vec::new();
        let broken_promises = requests().flat_map(|request| self.broken_promises(ledger, request));
        for breach in self.duplicates(ledger).into_iter().chain(broken_promises) {
            let counts = breach.violation.of.is_some_and(|of| !ledger.is_violated(Subject::Service(of)));
            if counts && breaches.iter().all(|known| known.violation != breach.violation) {
                breaches.push(breach);
            }
        }
        breaches.sort_by(|a, b| a.violation.cmp(&b.violation));
        let mut roles = self.spec.roles.iter().zip(&ledger.returned);
        let tasks_returned =
            roles.all(|(role, &count)| role.kind != RoleKind::Task || role.workers == count.into());
        Status {
            breaches,
            settled: tasks_returned && requests().all(|request| self.settled(ledger, request)),
            given_up: ledger.heard.iter().any(|heard| heard.given_up()),
            carried_out: requests().all(|request| self.carried_out(ledger, request)),
        }
    }

    /// Whether a person owns a request's operation.
    pub fn is_escalated(&self, ledger: &Ledger, request: usize) -> bool {
        ledger.escalated.contains(&self.terms[request].operation)
    }

    /// Whether the run ends now that this subject has been entered as violated.
    pub fn ends_run(&self, ledger: &Ledger, subject: Subject) -> bool {
        self.subjects.contains(&subject) && self.subjects.iter().all(|&subject| ledger.is_violated(subject))
    }

    /// The label of the request that a breach harms, or the name of an action that nobody requested; and the part.
    pub fn harmed(&self, breach: &Breach) -> (Option<String>, Option<String>) {
        let name = breach.part.map(|part| self.parts.key(part).clone());
        match breach.request {
            Some(request) => (Some(self.spec.requests[usize::from(request)].label.clone()), name),
            None => (name, None),
        }
    }

    pub fn standings(&self, ledger: &Ledger) -> Vec<Standing> {
        let standing = |(number, terms): (usize, &Terms)| {
            let mut actions: Vec<_> = (ledger.acts_for(Some(terms.operation)).iter())
                .map(|act| (act.action.service, act.action.part.map(|part| self.parts.key(part))))
                .collect();
            actions.sort();
            let show = |(service, part): (u16, Option<&String>)| {
                let name = &self.spec.services[usize::from(service)].name;
                part.map_or_else(|| name.clone(), |part| format!("{name}({part})"))
            };
            Standing {
                request: self.spec.requests[number].label.clone(),
                answers: Answer::ALL.into_iter().filter(|&answer| ledger.heard[number].has(answer)).collect(),
                given_up: ledger.heard[number].given_up(),
                actions: actions.into_iter().map(show).collect(),
                escalated: self.is_escalated(ledger, number),
                settled: self.settled(ledger, number),
            }
        };
        self.terms.iter().enumerate().map(standing).collect()
    }

    /// A hash of all that a ledger says about the operation with these requests, but not of which one it is.
    pub fn signature(&self, ledger: &Ledger, requests: &[usize], hasher: &impl BuildHasher) -> u64 {
        let operation = self.terms[requests[0]].operation;
        let action = |action: &ActionId| {
            hasher.hash_one((action.service, action.part.map(|part| self.parts.key(part))))
        };
        let acts = ledger.acts_for(Some(operation)).iter().map(|act| action(&act.action));
        let reversed = ledger.reversed.iter().filter(|it| it.operation == Some(operation)).map(action);
        let heard: Vec<_> = requests.iter().map(|&request| ledger.heard[request]).collect();
        let actions = (acts.fold(0, u64::wrapping_add), reversed.fold(0, u64::wrapping_add));
        hasher.hash_one((heard, actions, ledger.escalated.contains(&operation)))
    }

    fn action(&self, operation: Option<u16>, service: usize, part: Option<&str>) -> ActionId {
        let part = part.map(|part| self.parts.find_or(part, || (part.to_owned(), ())).0);
        ActionId { operation, part, service: service as u16 }
    }

    fn alternatives(&self, operation: u16, promised: &Promised) -> Box<[ActionId]> {
        promised.0.iter().map(|it| self.action(Some(operation), it.service, it.part.as_deref())).collect()
    }
}
