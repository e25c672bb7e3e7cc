//! The declarations of a check.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use unavez_engine::{
    self as engine, Answer, Assumption, DEFAULT_MAX_FAULTS, Limits, MAX_FAULTS, MAX_SERVICES, ModelError,
    Packed, Predicate, PredicateKind, RoleKind, Spec,
};

use crate::program::{Condition, Declared, Model};
use crate::roles::{Handler, HandlerBody, Worker, WorkerBody};
use crate::service::{State, erase};
use crate::shared::{Place, Requests, Sources};
use crate::{Context, Failure, Fake, Fault, Request, Service, ServiceId, Value, World, mistakes};

const DEFAULT_MAX_CALLS: usize = 200;

/// One check: its fakes, the code that calls them, and what must hold. See the [crate]'s example.
///
/// A wrong declaration is reported when the check runs, with its line.
#[must_use = "nothing is checked until `check` is called"]
pub struct Harness {
    pub(crate) model: Model,
    pub(crate) limits: Limits,
    pub(crate) origin: Place,
    /// The place of a handler that has not said what `Done` promises.
    pub(crate) promises_nothing: Option<Place>,
    /// The first wrong declaration.
    pub(crate) mistake: Option<ModelError>,
}

impl Default for Harness {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl Harness {
    /// A check with nothing in it, and up to 3 faults in a run.
    #[track_caller]
    pub fn new() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (origin, limits) = (Location::caller(), Limits::default());
        let model = Model {
            id: MADE.fetch_add(1, Ordering::Relaxed),
            spec: Spec { max_faults: DEFAULT_MAX_FAULTS, ..Spec::default() },
            requests: Requests::default(),
            roles: Vec::new(),
            services: Vec::new(),
            predicates: Vec::new(),
            max_calls: DEFAULT_MAX_CALLS,
            sources: Sources::new(origin),
            values: Default::default(),
            tree: Default::default(),
            watchdog: Default::default(),
            familiar: Default::default(),
            cancel: limits.cancel.clone(),
            gave_up: Default::default(),
            unsteady: Default::default(),
        };
        Self { model, limits, origin, promises_nothing: None, mistake: None }
    }

    /// Adds a fake of your own, with its first state.
    #[track_caller]
    pub fn service<S: Value>(&mut self, name: &str, initial: S) -> Service<S> {
        let index = self.model.services.len();
        self.require(index < MAX_SERVICES, format!("there are more than {MAX_SERVICES} services"));
        self.require_new(name, self.model.spec.services.iter().any(|service| service.name == name));
        let initial = Packed { bytes: self.model.values.pack(State::new(initial)), opaques: Vec::new() };
        self.model.spec.services.push(engine::Service {
            name: name.to_owned(),
            initial,
            ..Default::default()
        });
        self.model.services.push(Declared { place: Location::caller(), body: Vec::new() });
        Service::new(ServiceId { harness: self.model.id, index })
    }

    /// Adds something that can happen in a service by itself, at any time: a lease runs out, a
    /// replica catches up.
    #[track_caller]
    pub fn event<S: Value>(
        &mut self,
        service: Service<S>,
        name: &str,
        event: impl Fn(&mut S, &mut Context) + Send + Sync + 'static,
    ) -> &mut Self {
        if let Some(index) = self.index(&service) {
            self.require_new(name, self.model.spec.services[index].events.iter().any(|event| event == name));
            self.model.spec.services[index].events.push(name.to_owned());
            self.model.services[index].body.push(erase(event));
        }
        self
    }

    /// Adds a request: an id, or a [`Request`]. With none, a handler gets `order-1` and `order-2`.
    pub fn request(&mut self, request: impl Into<Request>) -> &mut Self {
        self.model.requests.0.push(request.into());
        self
    }

    /// Sets the function that receives the requests, on up to 2 attempts at once. An `Err` ends its
    /// attempt with no answer, so the sender tries again.
    ///
    /// Go on with [`does`](Handler::does), to say what [`Answer::Done`] promises.
    #[track_caller]
    pub fn handler(
        &mut self,
        name: &str,
        handler: impl AsyncFn(Request) -> Result<Answer, Failure> + Send + Sync + 'static,
    ) -> Handler<'_> {
        let is_first = self.model.spec.roles.iter().all(|role| role.kind != RoleKind::Handler);
        self.require(is_first, "there is already a handler; let it tell the requests apart");
        self.promises_nothing = Some(Location::caller());
        Handler(Worker::add(self, name, RoleKind::Handler, Box::new(HandlerBody(handler))))
    }

    /// Adds a function that starts again and again, for ever: a reconciler, a relay, a consumer.
    #[track_caller]
    pub fn job(
        &mut self,
        name: &str,
        job: impl AsyncFn() -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Worker<'_> {
        Worker::add(self, name, RoleKind::Job, Box::new(WorkerBody(job)))
    }

    /// Adds a function that each worker runs until it has returned `Ok` once.
    #[track_caller]
    pub fn task(
        &mut self,
        name: &str,
        task: impl AsyncFn() -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Worker<'_> {
        Worker::add(self, name, RoleKind::Task, Box::new(WorkerBody(task)))
    }

    /// Adds a condition that must be true in every state.
    #[track_caller]
    pub fn invariant(
        &mut self,
        name: &str,
        holds: impl Fn(&World) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.predicate(name, PredicateKind::Invariant, Box::new(holds))
    }

    /// Adds a goal: some settled state in which it is true must always stay within reach.
    #[track_caller]
    pub fn eventually(
        &mut self,
        name: &str,
        holds: impl Fn(&World) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.predicate(name, PredicateKind::Eventually, Box::new(holds))
    }

    /// Assumes that these faults do not happen. Every report repeats that, with the reason.
    pub fn assume_no(&mut self, kinds: impl IntoIterator<Item = Fault>, because: &str) -> &mut Self {
        self.assume(None, kinds, because)
    }

    /// Assumes that these faults do not happen in calls to one service, or inside it.
    #[track_caller]
    pub fn assume_no_at(
        &mut self,
        service: impl Fake,
        kinds: impl IntoIterator<Item = Fault>,
        because: &str,
    ) -> &mut Self {
        let at = self.index(&service);
        self.assume(at, kinds, because)
    }

    /// Sets the most faults in one run, of all kinds together.
    #[track_caller]
    pub fn max_faults(&mut self, faults: u32) -> &mut Self {
        self.require(faults <= MAX_FAULTS, format!("a run can have at most {MAX_FAULTS} faults"));
        self.model.spec.max_faults = faults;
        self
    }

    /// Sets after how many calls and choices one attempt counts as endless, which makes the result
    /// inconclusive. The default is 200. See [`checkpoint`](crate::checkpoint).
    pub fn max_calls(&mut self, calls: usize) -> &mut Self {
        self.model.max_calls = calls;
        self
    }

    /// Ends the search after this time, as inconclusive unless it has a finding.
    pub fn timeout(&mut self, timeout: Duration) -> &mut Self {
        self.limits.timeout = Some(timeout);
        self
    }

    /// Ends the search when the whole process holds this many bytes. The default is 4 GiB, or half
    /// of what is free.
    pub fn max_memory(&mut self, bytes: u64) -> &mut Self {
        self.limits.max_memory = Some(bytes);
        self
    }

    #[track_caller]
    fn predicate(&mut self, name: &str, kind: PredicateKind, body: Condition) -> &mut Self {
        self.require_new(name, self.model.spec.predicates.iter().any(|predicate| predicate.name == name));
        self.model.spec.predicates.push(Predicate {
            name: name.to_owned(),
            kind,
            site: None,
            code: String::new(),
        });
        self.model.predicates.push(Declared { place: Location::caller(), body });
        self
    }

    fn assume(
        &mut self,
        at: Option<usize>,
        kinds: impl IntoIterator<Item = Fault>,
        because: &str,
    ) -> &mut Self {
        let kinds = kinds.into_iter().map(|kind| kind.name().to_owned()).collect();
        let because = (!because.is_empty()).then(|| because.to_owned());
        self.model.spec.assumptions.push(Assumption { kinds, at, because });
        self
    }

    /// A report says so if a kind that is named here strikes in no run.
    pub(crate) fn may_have(&mut self, kind: Fault) {
        self.model.spec.service_faults.push(kind.name().to_owned());
    }

    /// `None`, and a mistake, for another harness's service.
    #[track_caller]
    pub(crate) fn index(&mut self, service: &dyn Fake) -> Option<usize> {
        let ServiceId { harness, index } = service.id();
        if harness != self.model.id {
            self.refuse(Location::caller(), mistakes::foreign_fake());
        }
        (harness == self.model.id).then_some(index)
    }

    #[track_caller]
    pub(crate) fn require_new(&mut self, name: &str, taken: bool) {
        self.require(!taken, format!("the name `{name}` is already taken"));
    }

    #[track_caller]
    pub(crate) fn require(&mut self, condition: bool, otherwise: impl Into<String>) {
        if !condition {
            self.refuse(Location::caller(), ModelError::new(otherwise));
        }
    }

    pub(crate) fn refuse(&mut self, place: Place, mistake: ModelError) {
        self.mistake.get_or_insert(self.model.at(place, mistake));
    }
}
