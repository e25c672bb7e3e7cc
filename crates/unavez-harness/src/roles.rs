//! Handlers, jobs and tasks, and what can be said about them.

use std::fmt::Display;
use std::panic::Location;

use unavez_engine::{Alternative, Answer, MAX_WORKERS, Promised, Promises, Role, RoleKind, Value};

use crate::attempt::{Body, Running};
use crate::program::Declared;
use crate::{Failure, Fake, Harness, Request};

pub(crate) struct HandlerBody<F>(pub F);

impl<F: AsyncFn(Request) -> Result<Answer, Failure> + Send + Sync> Body for HandlerBody<F> {
    fn start(&self, request: Option<Request>) -> Running<'_> {
        Box::pin(async { self.0(request.expect("a handler has a request")).await.map(Some) })
    }
}

pub(crate) struct WorkerBody<F>(pub F);

impl<F: AsyncFn() -> Result<(), Failure> + Send + Sync> Body for WorkerBody<F> {
    fn start(&self, _: Option<Request>) -> Running<'_> {
        Box::pin(async { self.0().await.map(|()| None) })
    }
}

/// A job or a task that has just been added.
pub struct Worker<'h>(&'h mut Harness);

impl<'h> Worker<'h> {
    #[track_caller]
    pub(crate) fn add(harness: &'h mut Harness, name: &str, kind: RoleKind, body: Box<dyn Body>) -> Self {
        harness.require_new(name, harness.model.spec.roles.iter().any(|role| role.name == name));
        let workers = if kind == RoleKind::Handler { 2 } else { 1 };
        harness.model.spec.roles.push(Role::new(name, kind, workers));
        harness.model.roles.push(Declared { place: Location::caller(), body });
        Self(harness)
    }

    /// Sets how many attempts run at once. The default is 1.
    #[track_caller]
    pub fn workers(self, workers: usize) -> Self {
        self.0.require(
            (1..=MAX_WORKERS).contains(&workers),
            format!("there can be 1 to {MAX_WORKERS} workers"),
        );
        self.0.model.spec.roles.last_mut().expect("one has just been added").workers = workers;
        self
    }
}

/// A handler that has just been added.
pub struct Handler<'h>(pub(crate) Worker<'h>);

/// What a handler can promise: a fake's action for the whole operation, or a [`part`] of it.
pub trait Action {
    #[doc(hidden)]
    fn action(&self) -> (&dyn Fake, Option<&str>);
}

impl<T: Fake> Action for T {
    fn action(&self) -> (&dyn Fake, Option<&str>) {
        (self, None)
    }
}

struct Part<F>(F, String);

impl<F: Fake> Action for Part<F> {
    fn action(&self) -> (&dyn Fake, Option<&str>) {
        (&self.0, Some(&self.1))
    }
}

/// A service's action for one [part](Request::part) of an operation, as in `.later(part(mail, "receipt"))`.
pub fn part(service: impl Fake, name: impl Display) -> impl Action {
    Part(service, name.to_string())
}

impl Handler<'_> {
    /// Adds requests that go to this handler. One handler may leave this out, and gets those of
    /// [`Harness::request`].
    pub fn receives(self, requests: impl IntoIterator<Item: Into<Request>>) -> Self {
        let harness = &mut *self.0.0;
        for request in requests {
            harness.receivers.insert(harness.model.requests.0.len(), harness.model.roles.len() - 1);
            harness.request(request);
        }
        self
    }

    /// [`Answer::Done`] promises that this service has acted, once. Repeat it for each action.
    #[track_caller]
    pub fn does(self, action: impl Action) -> Self {
        self.promise(|promises| &mut promises.does, vec![action.action()])
    }

    /// [`Answer::Done`] promises one action that any of these may perform, as in a failover.
    #[track_caller]
    pub fn does_one_of(self, services: &[&dyn Fake]) -> Self {
        self.0.0.require(!services.is_empty(), "`does_one_of` needs a service");
        self.promise(|promises| &mut promises.does, services.iter().map(|&service| (service, None)).collect())
    }

    /// [`Answer::Done`] promises that this service will act, once, or that a person takes over.
    #[track_caller]
    pub fn later(self, action: impl Action) -> Self {
        self.promise(|promises| &mut promises.later, vec![action.action()])
    }

    /// [`Answer::Done`] promises that this action does not stand for the request's id, now or later.
    #[track_caller]
    pub fn undoes(self, action: impl Action) -> Self {
        self.promise(|promises| &mut promises.undoes, vec![action.action()])
    }

    /// [`Answer::Done`] promises no action: invariants and goals say what must hold.
    pub fn does_nothing(self) -> Self {
        let role = self.0.0.model.roles.len() - 1;
        self.0.0.promise_nothing.retain(|&handler| handler != role);
        self
    }

    /// This service may act, once for each action, without any promise.
    #[track_caller]
    pub fn may(self, service: impl Fake) -> Self {
        let index = self.0.0.index(&service);
        promises(self.0.0).may.extend(index);
        self
    }

    /// This service's action is harmless to repeat.
    #[track_caller]
    pub fn may_repeat(self, service: impl Fake) -> Self {
        let index = self.0.0.index(&service);
        promises(self.0.0).may_repeat.extend(index);
        self
    }

    /// Sets how many attempts run at once, in all processes together. The default is 2.
    #[track_caller]
    pub fn workers(self, workers: usize) -> Self {
        Self(self.0.workers(workers))
    }

    #[track_caller]
    fn promise(
        self,
        list: fn(&mut Promises) -> &mut Vec<Promised>,
        actions: Vec<(&dyn Fake, Option<&str>)>,
    ) -> Self {
        let harness = &mut *self.0.0;
        let mut alternatives = Vec::new();
        for (service, part) in actions {
            let Some(service) = harness.index(service) else { continue };
            let action = Alternative { service, part: part.map(|name| Value::from(name).to_string()) };
            let is_new = !promises(harness)
                .actions()
                .flat_map(|it| &it.0)
                .chain(&alternatives)
                .any(|it| *it == action);
            harness.require(is_new, "this service's action is already promised");
            alternatives.push(action);
        }
        list(promises(harness)).extend((!alternatives.is_empty()).then_some(Promised(alternatives)));
        self.does_nothing()
    }
}

fn promises(harness: &mut Harness) -> &mut Promises {
    &mut harness.model.spec.roles.last_mut().expect("one has just been added").promises
}
