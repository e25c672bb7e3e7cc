//! The terms of one model, by names that do not depend on the order of its declarations.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use unavez_engine::{Alternative, PredicateKind, Promised, Request, Role, RoleKind, Seconds, Spec};

use crate::run::shorten;
use crate::style::Lang;

/// A bound, an assumption or a promise. A handler has no name where neither model has several.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    /// The most faults in one run.
    MaxFaults,
    /// The number of processes.
    Processes,
    /// The argument of `timing` with this name.
    Timing(&'static str),
    /// How often this job runs.
    Every(String),
    /// The workers of a handler.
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
    /// An entry of a handler's promises.
    Promise {
        /// Who promises.
        handler: Option<String>,
        /// In which list.
        list: PromiseList,
        /// The alternatives: each a service, or `service/part`.
        actions: BTreeSet<String>,
    },
    /// That this service's action is harmless to repeat.
    MayRepeat(String),
    /// The invariant with this name.
    Invariant(String),
    /// The goal with this name.
    Goal(String),
    /// An `assert` statement.
    Assertion {
        /// The function that it is in.
        function: String,
        /// The statement.
        text: String,
    },
    /// The name of a service that seems to have been renamed.
    Service(String),
}

/// An argument of `@handler` that promises something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PromiseList {
    /// `does`.
    Does,
    /// `later`.
    Later,
    /// `undoes`.
    Undoes,
}

impl Term {
    /// The term as one word.
    pub fn name(&self) -> String {
        match self {
            Self::MaxFaults => "max_faults".to_owned(),
            Self::Processes => "processes".to_owned(),
            Self::Timing(limit) => format!("timing:{limit}"),
            Self::Every(job) => format!("every:{job}"),
            Self::Handler(None) => "handler".to_owned(),
            Self::Handler(Some(name)) => format!("handler:{name}"),
            Self::Job(name) => format!("job:{name}"),
            Self::Task(name) => format!("task:{name}"),
            Self::Request(label) => format!("request:{label}"),
            Self::Assumption { kind, at: None } => format!("assume_no:{kind}"),
            Self::Assumption { kind, at: Some(service) } => format!("assume_no:{kind}@{service}"),
            Self::Promise { handler, list, actions } => {
                let list = match list {
                    PromiseList::Does => "does",
                    PromiseList::Later => "later",
                    PromiseList::Undoes => "undoes",
                };
                let by = handler.as_ref().map_or_else(String::new, |name| format!("@{name}"));
                format!("{list}:{}{by}", Vec::from_iter(actions.iter().cloned()).join("+"))
            }
            Self::MayRepeat(service) => format!("may_repeat:{service}"),
            Self::Invariant(name) => format!("invariant:{name}"),
            Self::Goal(name) => format!("goal:{name}"),
            Self::Assertion { function, .. } => format!("assert:{function}"),
            Self::Service(name) => format!("service:{name}"),
        }
    }

    /// The term in words.
    pub fn text(&self, lang: Lang) -> String {
        match self {
            Self::MaxFaults | Self::Processes | Self::Handler(_) | Self::Job(_) | Self::Task(_) => {
                self.name().replace(':', " ")
            }
            Self::Timing(limit) => lang.term_in(limit, "timing"),
            Self::Every(job) => lang.term_in("every", job),
            Self::Request(label) => lang.term_request(label),
            Self::Assumption { kind, at: None } => lang.term_assumption(kind),
            Self::Assumption { kind, at: Some(service) } => {
                lang.term_assumption(lang.at_service(kind, service))
            }
            Self::Promise { handler, list, actions } => {
                let text = match list {
                    PromiseList::Does => lang.term_does(lang.one_of(actions)),
                    PromiseList::Later => lang.term_later(lang.one_of(actions)),
                    PromiseList::Undoes => lang.term_undoes(lang.one_of(actions)),
                };
                handler.as_ref().map_or_else(|| text.clone(), |name| lang.term_in(&text, name))
            }
            Self::MayRepeat(service) => lang.term_may_repeat(service),
            Self::Invariant(name) => lang.term_invariant(name),
            Self::Goal(name) => lang.term_goal(name),
            Self::Assertion { function, text } => lang.term_in(format!("`{}`", shorten(text)), function),
            Self::Service(_) => lang.term_service_name(),
        }
    }
}

/// What a model says of a term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Number(usize),
    Workers(usize),
    Duration(Seconds),
    Request(Conditions),
    /// A reason, or nothing.
    Text(String),
    /// The code of a predicate, which is too long to show.
    Code(String),
}

/// What a request's declaration says, but for its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Conditions {
    pub payload: Option<String>,
    pub may_reject: bool,
    pub after: Option<String>,
    pub handler: Option<String>,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Workers(workers) => write!(f, "workers={workers}"),
            Self::Duration(duration) => write!(f, "{duration}"),
            Self::Text(text) => f.write_str(text),
            Self::Code(_) => Ok(()),
            Self::Request(Conditions { payload, may_reject, after, handler }) => {
                let parts = [
                    payload.as_ref().map(|payload| format!("payload={payload}")),
                    may_reject.then(|| "may_reject=True".to_owned()),
                    after.as_ref().map(|label| format!("after={label}")),
                    handler.as_ref().map(|name| format!("handler={name}")),
                ];
                f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
            }
        }
    }
}

pub(super) struct Terms<'a> {
    pub spec: &'a Spec,
    /// The name of each service, as the newer model has it.
    pub services: Vec<String>,
    names_handlers: bool,
    pub values: BTreeMap<Term, Value>,
}

impl<'a> Terms<'a> {
    pub fn new(spec: &'a Spec, renamed: &BTreeMap<String, String>, names_handlers: bool) -> Self {
        let services = spec.services.iter().map(|it| renamed.get(&it.name).unwrap_or(&it.name).clone());
        let mut terms = Self { spec, services: services.collect(), names_handlers, values: BTreeMap::new() };
        terms.values = terms.bounds().chain(terms.durations()).chain(terms.demands()).collect();
        terms
    }

    pub fn handler_name(&self, role: &Role) -> Option<String> {
        self.names_handlers.then(|| role.name.clone())
    }

    /// The entries of a role's promises.
    pub fn promises(&self, role: &'a Role) -> impl Iterator<Item = (PromiseList, BTreeSet<String>)> {
        let action = |Alternative { service, part }: &Alternative| match part {
            Some(part) => format!("{}/{}", self.services[*service], part.replace(['"', ' '], "")),
            None => self.services[*service].clone(),
        };
        let lists = [
            (PromiseList::Does, &role.promises.does),
            (PromiseList::Later, &role.promises.later),
            (PromiseList::Undoes, &role.promises.undoes),
        ];
        lists.into_iter().flat_map(move |(list, entries)| {
            entries
                .iter()
                .map(move |Promised(alternatives)| (list, alternatives.iter().map(action).collect()))
        })
    }

    /// Which runs there are.
    fn bounds(&self) -> impl Iterator<Item = (Term, Value)> {
        let spec = self.spec;
        let mut terms = vec![(Term::MaxFaults, Value::Number(spec.max_faults as usize))];
        terms.extend(spec.processes.map(|processes| (Term::Processes, Value::Number(processes))));
        for role in &spec.roles {
            let term = match role.kind {
                RoleKind::Handler => Term::Handler(self.handler_name(role)),
                RoleKind::Job => Term::Job(role.name.clone()),
                RoleKind::Task => Term::Task(role.name.clone()),
            };
            terms.push((term, Value::Workers(role.workers)));
        }
        for request in &spec.requests {
            terms.push((Term::Request(request.label.clone()), Value::Request(self.conditions(request))));
        }
        for assumption in &spec.assumptions {
            for kind in &assumption.kinds {
                let at = assumption.at.map(|service| self.services[service].clone());
                let reason = Value::Text(assumption.because.clone().unwrap_or_default());
                terms.push((Term::Assumption { kind: kind.clone(), at }, reason));
            }
        }
        terms.into_iter()
    }

    /// How long things can take in them. What has no limit has no term.
    fn durations(&self) -> impl Iterator<Item = (Term, Value)> {
        let limits = self.spec.timing.iter().flat_map(|timing| {
            let own = [
                ("call", Some(timing.call)),
                ("late", timing.late),
                ("pause", timing.pause),
                ("retries_for", timing.retries_for),
            ];
            let jobs = self.spec.roles.iter().map(|role| Term::Every(role.name.clone()));
            own.map(|(name, limit)| (Term::Timing(name), limit))
                .into_iter()
                .chain(jobs.zip(timing.every.clone()))
        });
        limits.filter_map(|(term, limit)| Some((term, Value::Duration(limit?))))
    }

    /// What must be true of them.
    fn demands(&self) -> impl Iterator<Item = (Term, Value)> {
        let mut terms = Vec::new();
        for role in self.spec.handlers() {
            let promise = |(list, actions)| Term::Promise { handler: self.handler_name(role), list, actions };
            terms.extend(self.promises(role).map(promise));
            terms.extend(
                role.promises.may_repeat.iter().map(|&it| Term::MayRepeat(self.services[it].clone())),
            );
        }
        let assertions = self.spec.assertions.iter().cloned();
        terms.extend(assertions.map(|(function, text)| Term::Assertion { function, text }));
        let predicates = self.spec.predicates.iter().map(|predicate| {
            let term = match predicate.kind {
                PredicateKind::Invariant => Term::Invariant(predicate.name.clone()),
                PredicateKind::Eventually => Term::Goal(predicate.name.clone()),
            };
            (term, Value::Code(predicate.code.clone()))
        });
        terms.into_iter().map(|term| (term, Value::Text(String::new()))).chain(predicates)
    }

    fn conditions(&self, request: &Request) -> Conditions {
        Conditions {
            payload: Some(request.payload.clone()).filter(|payload| payload != "None"),
            may_reject: request.may_reject,
            after: request.after.map(|index| self.spec.requests[index].label.clone()),
            handler: self.handler_name(&self.spec.roles[request.handler]),
        }
    }
}
