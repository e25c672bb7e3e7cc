//! The terms of one model, by names that do not depend on the order of its declarations.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use unavez_engine::{PredicateKind, Request, RoleKind, Spec};

use crate::style::Lang;

/// A bound, an assumption or a promise.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    /// The most faults in one run.
    MaxFaults,
    /// The workers of a handler. It has no name where neither model has several.
    Handler(Option<String>),
    /// The workers of a job.
    Job(String),
    /// The workers of a task.
    Task(String),
    /// The request with this label.
    Request(String),
    /// That a kind of fault does not happen.
    Assumption {
        /// The kind.
        kind: String,
        /// The only service for which it is assumed.
        at: Option<String>,
    },
    /// That one of these services acts.
    Does(BTreeSet<String>),
    /// That this service's action is harmless to repeat.
    MayRepeat(String),
    /// The invariant with this name.
    Invariant(String),
    /// The goal with this name.
    Goal(String),
}

impl Term {
    /// The term as one word.
    pub fn name(&self) -> String {
        match self {
            Self::MaxFaults => "max_faults".to_owned(),
            Self::Handler(None) => "handler".to_owned(),
            Self::Handler(Some(name)) => format!("handler:{name}"),
            Self::Job(name) => format!("job:{name}"),
            Self::Task(name) => format!("task:{name}"),
            Self::Request(label) => format!("request:{label}"),
            Self::Assumption { kind, at: None } => format!("assume_no:{kind}"),
            Self::Assumption { kind, at: Some(service) } => format!("assume_no:{kind}@{service}"),
            Self::Does(services) => format!("does:{}", Vec::from_iter(services.iter().cloned()).join("+")),
            Self::MayRepeat(service) => format!("may_repeat:{service}"),
            Self::Invariant(name) => format!("invariant:{name}"),
            Self::Goal(name) => format!("goal:{name}"),
        }
    }

    /// The term in words.
    pub fn text(&self, lang: Lang) -> String {
        match self {
            Self::MaxFaults | Self::Handler(_) | Self::Job(_) | Self::Task(_) => {
                self.name().replace(':', " ")
            }
            Self::Request(label) => lang.term_request(label),
            Self::Assumption { kind, at: None } => lang.term_assumption(kind),
            Self::Assumption { kind, at: Some(service) } => {
                lang.term_assumption(lang.at_service(kind, service))
            }
            Self::Does(services) => lang.term_does(lang.one_of(services)),
            Self::MayRepeat(service) => lang.term_may_repeat(service),
            Self::Invariant(name) => lang.term_invariant(name),
            Self::Goal(name) => lang.term_goal(name),
        }
    }
}

/// What a model says of a term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Number(u64),
    Workers(usize),
    Request(Conditions),
    /// A reason, or nothing.
    Text(String),
}

/// What a request's declaration says, but for its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Conditions {
    pub payload: Option<String>,
    pub may_reject: bool,
    pub after: Option<String>,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Workers(workers) => write!(f, "workers={workers}"),
            Self::Text(text) => f.write_str(text),
            Self::Request(Conditions { payload, may_reject, after }) => {
                let parts = [
                    payload.as_ref().map(|payload| format!("payload={payload}")),
                    may_reject.then(|| "may_reject=True".to_owned()),
                    after.as_ref().map(|label| format!("after={label}")),
                ];
                f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
            }
        }
    }
}

pub(super) struct Terms<'a> {
    pub spec: &'a Spec,
    pub values: BTreeMap<Term, Value>,
}

impl<'a> Terms<'a> {
    /// The terms of two models that are to be compared.
    pub fn of(specs: [&'a Spec; 2]) -> [Self; 2] {
        let handlers = |spec: &Spec| spec.roles.iter().filter(|role| role.kind == RoleKind::Handler).count();
        let several = specs.iter().any(|spec| handlers(spec) > 1);
        specs.map(|spec| Self { spec, values: values(spec, several) })
    }

    pub fn has(&self, term: &Term) -> bool {
        self.values.contains_key(term)
    }

    pub fn has_service(&self, name: &str) -> bool {
        self.spec.services.iter().any(|service| service.name == name)
    }
}

fn values(spec: &Spec, name_handlers: bool) -> BTreeMap<Term, Value> {
    let service = |index: &usize| spec.services[*index].name.clone();
    let present = || Value::Text(String::new());
    let mut values = BTreeMap::from([(Term::MaxFaults, Value::Number(spec.max_faults.into()))]);
    for role in &spec.roles {
        let term = match role.kind {
            RoleKind::Handler => Term::Handler(name_handlers.then(|| role.name.clone())),
            RoleKind::Job => Term::Job(role.name.clone()),
            RoleKind::Task => Term::Task(role.name.clone()),
        };
        values.insert(term, Value::Workers(role.workers));
    }
    for request in &spec.requests {
        values.insert(Term::Request(request.label.clone()), Value::Request(conditions(request, spec)));
    }
    for assumption in &spec.assumptions {
        for kind in &assumption.kinds {
            let term = Term::Assumption { kind: kind.clone(), at: assumption.at.as_ref().map(service) };
            values.insert(term, Value::Text(assumption.because.clone().unwrap_or_default()));
        }
    }
    for promises in spec.handlers().map(|handler| &handler.promises) {
        let does =
            promises.does.iter().map(|action| action.0.iter().map(|it| service(&it.service)).collect());
        values.extend(does.map(|services| (Term::Does(services), present())));
        values.extend(promises.may_repeat.iter().map(|index| (Term::MayRepeat(service(index)), present())));
    }
    values.extend(spec.predicates.iter().map(|predicate| match predicate.kind {
        PredicateKind::Invariant => (Term::Invariant(predicate.name.clone()), present()),
        PredicateKind::Eventually => (Term::Goal(predicate.name.clone()), present()),
    }));
    values
}

fn conditions(request: &Request, spec: &Spec) -> Conditions {
    Conditions {
        payload: Some(request.payload.to_string()).filter(|payload| payload != "None"),
        may_reject: request.may_reject,
        after: request.after.map(|index| spec.requests[index].label.clone()),
    }
}
