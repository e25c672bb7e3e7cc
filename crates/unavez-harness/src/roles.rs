//! Handlers, jobs and tasks, and what can be said about them.

use std::panic::Location;

use unavez_engine::{Answer, MAX_WORKERS, Promised, Promises, Role, RoleKind};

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

/// The handler that has just been set.
pub struct Handler<'h>(pub(crate) Worker<'h>);

impl Handler<'_> {
    /// [`Answer::Done`] promises that this service has acted, once. Repeat it for each service.
    #[track_caller]
    pub fn does(self, service: impl Fake) -> Self {
        self.does_one_of(&[&service])
    }

    /// [`Answer::Done`] promises one action that any of these may perform, as in a failover.
    #[track_caller]
    pub fn does_one_of(self, services: &[&dyn Fake]) -> Self {
        let harness = &mut *self.0.0;
        harness.require(!services.is_empty(), "`does_one_of` needs a service");
        let mut members = Vec::new();
        for service in services {
            let Some(index) = harness.index(*service) else { continue };
            let promised = promises(harness).does.iter().flat_map(|action| &action.0).map(|it| &it.service);
            let is_new = !promised.chain(&members).any(|&known| known == index);
            harness.require(is_new, "this service's action is already promised");
            members.push(index);
        }
        promises(harness).does.extend((!members.is_empty()).then(|| Promised::whole(members)));
        self.does_nothing()
    }

    /// [`Answer::Done`] promises no action: invariants and goals say what must hold.
    pub fn does_nothing(self) -> Self {
        self.0.0.promises_nothing = None;
        self
    }

    /// This service's action is harmless to repeat.
    #[track_caller]
    pub fn may_repeat(self, service: impl Fake) -> Self {
        let index = self.0.0.index(&service);
        promises(self.0.0).may_repeat.extend(index);
        self
    }

    /// Sets how many attempts run at once. The default is 2.
    #[track_caller]
    pub fn workers(self, workers: usize) -> Self {
        Self(self.0.workers(workers))
    }
}

fn promises(harness: &mut Harness) -> &mut Promises {
    &mut harness.model.spec.roles.last_mut().expect("one has just been added").promises
}
