//! Whether a term that differs asks for less. In doubt it does, and a person decides.

use std::collections::{BTreeSet, HashMap};

use unavez_engine::{Request, Role, Spec};

use super::term::{PromiseList, Term, Terms, Value};

pub(super) struct Comparison<'a> {
    pub old: Terms<'a>,
    pub new: Terms<'a>,
    /// For each old request, the new one that stands for it.
    successors: Vec<Option<usize>>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: Terms<'a>, new: Terms<'a>) -> Self {
        let successors = if only_renames_requests(old.spec, new.spec) {
            (0..old.spec.requests.len()).map(Some).collect()
        } else {
            let place = |request: &Request| new.spec.requests.iter().position(|it| it.label == request.label);
            old.spec.requests.iter().map(place).collect()
        };
        Self { old, new, successors }
    }

    pub fn is_weaker(&self, term: &Term) -> bool {
        match (term, self.old.values.get(term), self.new.values.get(term)) {
            (Term::Assumption { kind, at }, None, _) => {
                let everywhere = Term::Assumption { kind: kind.clone(), at: None };
                !self.old.values.contains_key(&everywhere) && !at.as_ref().is_some_and(|it| self.is_added(it))
            }
            (Term::MayRepeat(service), None, _) => !self.is_added(service),
            (Term::Every(job), None, _) => self.old.values.contains_key(&Term::Job(job.clone())),
            (Term::Timing(_), None, _) => true,
            (_, Some(Value::Duration(old)), new) => matches!(new, Some(Value::Duration(new)) if new < old),
            (Term::Assumption { .. } | Term::MayRepeat(_), ..) | (_, None, _) => false,

            (_, Some(Value::Number(old)), Some(Value::Number(new)))
            | (_, Some(Value::Workers(old)), Some(Value::Workers(new))) => new < old,
            // Jobs and memory are parts of the design, and nothing waits for them.
            (Term::Job(_) | Term::Processes, _, None) => false,
            (Term::Request(label), ..) => self.is_easier(label),
            (Term::Handler(name), Some(Value::Workers(workers)), None) => {
                !self.heirs_all(name.as_ref(), |heir| heir.workers >= *workers)
            }
            (Term::Promise { handler, list, actions }, ..) => {
                !self.heirs_all(handler.as_ref(), |heir| self.promises(heir, *list, actions))
            }
            (Term::Invariant(_) | Term::Goal(_), Some(code), None) => {
                let same_kind = |other: &Term| std::mem::discriminant(other) == std::mem::discriminant(term);
                let renamed = self.new.values.iter().any(|(other, it)| same_kind(other) && it == code);
                !renamed || *code == Value::Code(String::new())
            }
            (Term::Assertion { text, .. }, ..) => self.new.spec.assertions.iter().all(|(_, it)| it != text),
            _ => true,
        }
    }

    fn is_added(&self, service: &String) -> bool {
        !self.old.services.contains(service)
            && self.old.services.iter().all(|it| self.new.services.contains(it))
    }

    /// Whether some handlers now receive the requests of this old one, and all of them pass the test.
    fn heirs_all(&self, handler: Option<&String>, test: impl Fn(&'a Role) -> bool) -> bool {
        let (old, new) = (self.old.spec, self.new.spec);
        let received = |request: &Request| handler.is_none_or(|it| old.roles[request.handler].name == *it);
        let pairs = old.requests.iter().zip(&self.successors).filter(|(request, _)| received(request));
        let mut heirs = BTreeSet::from_iter(pairs.filter_map(|(_, it)| Some(new.requests[(*it)?].handler)));
        if heirs.is_empty() {
            let is_same = |role: &Role| handler.is_none_or(|name| role.name == *name);
            heirs.extend(new.requests.iter().map(|it| it.handler).filter(|&it| is_same(&new.roles[it])));
        }
        !heirs.is_empty() && heirs.into_iter().all(|heir| test(&new.roles[heir]))
    }

    /// Whether a new handler promises this, or more.
    fn promises(&self, handler: &'a Role, list: PromiseList, actions: &BTreeSet<String>) -> bool {
        self.new.promises(handler).any(|(new_list, new)| match (list, new_list) {
            (PromiseList::Undoes, PromiseList::Undoes) => new == *actions,
            (PromiseList::Does | PromiseList::Later, PromiseList::Does)
            | (PromiseList::Later, PromiseList::Later) => new.is_subset(actions),
            _ => false,
        })
    }

    /// Whether an old request is gone, or has become easier to satisfy.
    fn is_easier(&self, label: &str) -> bool {
        let mut pairs = self.old.spec.requests.iter().zip(&self.successors);
        let Some((old, &Some(new))) = pairs.find(|(request, _)| request.label == label) else { return true };
        let new = &self.new.spec.requests[new];
        let other_payload = old.payload != "None" && new.payload != old.payload;
        let waits = new.after.is_some() && new.after != old.after.and_then(|first| self.successors[first]);
        let (from, to) = (&self.old.spec.roles[old.handler], &self.new.spec.roles[new.handler]);
        // If its handler has gone, that handler's own terms say so.
        let moved = from.name != to.name && self.new.spec.handlers().any(|it| it.name == from.name);
        let kept = || self.old.promises(from).all(|(list, actions)| self.promises(to, list, &actions));
        other_payload
            || waits
            || new.may_reject && !old.may_reject
            || moved && (to.workers < from.workers || !kept())
    }
}

/// Whether the new requests begin with the old ones, of which some have other labels.
fn only_renames_requests(old: &Spec, new: &Spec) -> bool {
    let (mut forth, mut back) = (HashMap::new(), HashMap::new());
    let same = |(a, b): (&Request, &Request)| {
        let one_to_one = *forth.entry(a.id.clone()).or_insert(b.id.clone()) == b.id
            && *back.entry(b.id.clone()).or_insert(a.id.clone()) == a.id;
        // A label also changes when a second request comes to share the id.
        let was_alone = || old.requests.iter().filter(|other| other.id == a.id).count() == 1;
        let relabelled = || new.request(&a.label).is_none() && (a.id != b.id || was_alone());
        one_to_one && a.payload == b.payload && (a.label == b.label || relabelled())
    };
    old.requests.len() <= new.requests.len() && old.requests.iter().zip(&new.requests).all(same)
}
