//! What each answer promises, and when nothing more is owed for a request.

use hashbrown::HashMap;

use super::{Act, ActionId, Breach, Ledger, Monitor, Violation};
use crate::report::Property;
use crate::spec::{Answer, Promised};

/// One promised action, which any of these performs.
type Alternatives = Box<[ActionId]>;

/// The promises of a request's handler, applied to its operation.
pub(super) struct Terms {
    /// The first request with its id.
    pub operation: u16,
    /// The first request with its id and its payload.
    pub payload: u16,
    /// In the first request of an operation, all of its requests.
    requests: Vec<usize>,
    does: Vec<Alternatives>,
    later: Vec<Alternatives>,
    pub undoes: Vec<Alternatives>,
}

impl Terms {
    pub fn of_all(monitor: &Monitor) -> Vec<Self> {
        let (mut all, mut operations, mut payloads) = (Vec::<Self>::new(), HashMap::new(), HashMap::new());
        for (number, request) in (0..).zip(&monitor.spec.requests) {
            let operation = *operations.entry(&request.id).or_insert(number);
            let promises = monitor.spec.promises(request);
            let apply =
                |list: &[Promised]| list.iter().map(|it| monitor.alternatives(operation, it)).collect();
            all.push(Self {
                operation,
                payload: *payloads.entry((&request.id, &request.payload)).or_insert(number),
                requests: Vec::new(),
                does: apply(&promises.does),
                later: apply(&promises.later),
                undoes: apply(&promises.undoes),
            });
            all[usize::from(operation)].requests.push(number.into());
        }
        all
    }

    fn owed(&self) -> impl Iterator<Item = &Alternatives> + Clone {
        self.does.iter().chain(&self.later)
    }

    /// Whether the action stands with this request's payload.
    fn kept(&self, ledger: &Ledger, action: &[ActionId]) -> bool {
        standing(ledger, action).any(|act| act.payload == Some(self.payload))
    }

    /// Whether any of what it undoes has been reversed since such a request was first delivered.
    fn reversed_any(&self, ledger: &Ledger) -> bool {
        self.undoes.iter().any(|action| was_reversed(ledger, action))
    }

    fn undid_all(&self, ledger: &Ledger) -> bool {
        !self.undoes.iter().any(|action| stands(ledger, action))
    }
}

impl Monitor<'_> {
    /// Whether nothing more is owed for a request.
    pub fn settled(&self, ledger: &Ledger, request: usize) -> bool {
        let (heard, terms) = (ledger.heard[request], &self.terms[request]);
        let escalated = self.is_escalated(ledger, request);
        let fulfilled =
            |action: &Alternatives| terms.kept(ledger, action) || self.waived(ledger, request, action);
        if heard.has(Answer::Accepted) {
            escalated || terms.owed().all(fulfilled) && terms.undid_all(ledger)
        } else if heard.has(Answer::Done) {
            escalated || terms.later.iter().all(fulfilled)
        } else if heard.has(Answer::Rejected) {
            true
        } else if heard.has(Answer::Unknown) || heard.given_up() {
            let mut owed = terms.owed().filter(|action| !self.waived(ledger, request, action));
            let all_or_none = owed.clone().all(|it| stands(ledger, it)) || !owed.any(|it| stands(ledger, it));
            escalated || all_or_none && (terms.undid_all(ledger) || !terms.reversed_any(ledger))
        } else {
            false
        }
    }

    /// Whether a request has all that it is owed, from services that are `never_undoing`, and undoes nothing.
    pub fn is_fulfilled_for_good(&self, ledger: &Ledger, request: usize, never_undoing: u64) -> bool {
        let terms = &self.terms[request];
        let is_final = |action: &Alternatives| action.iter().all(|it| never_undoing >> it.service & 1 == 1);
        terms.undoes.is_empty() && terms.owed().all(|action| is_final(action) && terms.kept(ledger, action))
    }

    /// Takes an operation back from a person if all its requests are `done_with`.
    pub fn relieve(&self, ledger: &mut Ledger, done_with: impl Fn(usize) -> bool) {
        ledger.escalated.retain(|&it| !self.requests_of(Some(it)).all(|(request, _)| done_with(request)));
    }

    /// Whether all that a request asks for is so, or the request may be refused.
    pub fn carried_out(&self, ledger: &Ledger, request: usize) -> bool {
        let terms = &self.terms[request];
        self.spec.requests[request].may_reject
            || terms.owed().all(|action| stands(ledger, action) || self.waived(ledger, request, action))
                && terms.undid_all(ledger)
    }

    /// What the answers to a request promised, and is untrue now.
    pub(super) fn broken_promises(&self, ledger: &Ledger, request: usize) -> Vec<Breach> {
        let (heard, terms) = (ledger.heard[request], &self.terms[request]);
        let breach = |property, action: &[ActionId]| breach(property, action[0], Some(request as u16));
        let mut breaches = Vec::new();
        if heard.has(Answer::Done) {
            let missing =
                terms.does.iter().filter(|it| !terms.kept(ledger, it) && !self.waived(ledger, request, it));
            let left = terms.undoes.iter().filter(|action| stands(ledger, action));
            breaches.extend(missing.chain(left).map(|action| breach(Property::FalseConfirmation, action)));
        }
        if heard.has(Answer::Rejected) {
            let performed = terms.owed().filter(|action| terms.kept(ledger, action));
            let reversed = terms.undoes.iter().filter(|action| was_reversed(ledger, action));
            breaches.extend(performed.chain(reversed).map(|action| breach(Property::FalseRejection, action)));
        }
        breaches
    }

    /// The actions that stand twice. Among the alternatives of one action, all that may repeat count as one.
    pub(super) fn duplicates(&self, ledger: &Ledger) -> Vec<Breach> {
        let mut breaches = Vec::new();
        for act in ledger.acts.iter().filter(|act| !self.services[usize::from(act.action.service)].0) {
            let ActionId { operation, service, .. } = act.action;
            let promised =
                self.requests_of(operation).flat_map(|(_, terms)| terms.owed().chain(&terms.undoes));
            let mut actions: Vec<_> =
                promised.filter(|action| action.contains(&act.action)).map(|it| (&it[..], it[0])).collect();
            if actions.is_empty() {
                let subject = ActionId { service: self.services[usize::from(service)].1, ..act.action };
                actions.push((std::slice::from_ref(&act.action), subject));
            }
            let twice = actions.into_iter().filter(|(action, _)| standing(ledger, action).count() > 1);
            breaches.extend(twice.map(|(_, subject)| breach(Property::DuplicateAction, subject, operation)));
        }
        // Parts are numbered as threads meet them, so only their text gives a stable order.
        breaches.sort_by_key(|breach| (breach.request, breach.part.map(|part| self.parts.key(part))));
        breaches
    }

    /// The delivered requests that undo an action.
    pub(super) fn undoers(&self, ledger: &Ledger, action: ActionId) -> impl Iterator<Item = (usize, &Terms)> {
        self.requests_of(action.operation).filter(move |&(request, terms)| {
            ledger.heard[request].delivered() && terms.undoes.iter().any(|undone| undone.contains(&action))
        })
    }

    /// Whether another request has asked to undo an action, and was not rejected with nothing reversed.
    fn waived(&self, ledger: &Ledger, request: usize, action: &[ActionId]) -> bool {
        action.iter().flat_map(|&alternative| self.undoers(ledger, alternative)).any(|(undoer, terms)| {
            undoer != request && (!ledger.heard[undoer].has(Answer::Rejected) || terms.reversed_any(ledger))
        })
    }

    fn requests_of(&self, operation: Option<u16>) -> impl Iterator<Item = (usize, &Terms)> {
        let requests = operation.into_iter().flat_map(|first| &self.terms[usize::from(first)].requests);
        requests.map(|&request| (request, &self.terms[request]))
    }
}

fn standing<'a>(ledger: &'a Ledger, action: &'a [ActionId]) -> impl Iterator<Item = &'a Act> {
    ledger.acts_for(action[0].operation).iter().filter(|act| action.contains(&act.action))
}

fn stands(ledger: &Ledger, action: &[ActionId]) -> bool {
    standing(ledger, action).next().is_some()
}

fn was_reversed(ledger: &Ledger, action: &[ActionId]) -> bool {
    action.iter().any(|alternative| ledger.reversed.contains(alternative))
}

fn breach(property: Property, subject: ActionId, request: Option<u16>) -> Breach {
    Breach { violation: Violation { property, of: Some(subject.service) }, request, part: subject.part }
}
