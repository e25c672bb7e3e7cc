//! The declarations of a check.

use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use unavez_engine::{
    self as engine, Answer, Assumption, DEFAULT_MAX_FAULTS, Limits, MAX_FAULTS, MAX_PROCESSES, MAX_SERVICES,
    ModelError, Packed, Predicate, PredicateKind, RoleKind, Spec,
};

use crate::attempt::DEFAULT_CLOCK_STEP;
use crate::program::{Condition, Declared, Model, ServiceBody};
use crate::roles::{Handler, HandlerBody, Worker, WorkerBody};
use crate::service::{State, erase};
use crate::shared::{Place, Sources};
use crate::{Context, Failure, Fake, Fault, Request, Service, ServiceId, Value, World, mistakes, system};

const DEFAULT_MAX_CALLS: usize = 200;

/// One check: its fakes, the code that calls them, and what must hold. See the [crate]'s example.
///
/// A wrong declaration is reported when the check runs, with its line.
#[must_use = "nothing is checked until `check` is called"]
pub struct Harness {
    pub(crate) model: Model,
    pub(crate) limits: Limits,
    pub(crate) origin: Place,
    /// The handlers that have not said what `Done` promises.
    pub(crate) promise_nothing: Vec<usize>,
    /// For each request that a handler has claimed, that handler.
    pub(crate) receivers: BTreeMap<usize, usize>,
    pub(crate) processes: Option<usize>,
    pub(crate) constructors: usize,
    pub(crate) clock_steps: Vec<Duration>,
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
            max_calls: DEFAULT_MAX_CALLS,
            sources: Sources::new(origin),
            cancel: limits.cancel.clone(),
            drawn_before: system::take_drawn(),
            ..Model::default()
        };
        let (promise_nothing, receivers, processes, constructors, mistake) = Default::default();
        let clock_steps = vec![DEFAULT_CLOCK_STEP];
        system::watch();
        Self {
            model,
            limits,
            origin,
            promise_nothing,
            receivers,
            processes,
            constructors,
            clock_steps,
            mistake,
        }
    }

    /// Adds a fake of your own, with its first state.
    #[track_caller]
    pub fn service<S: Value>(&mut self, name: &str, initial: S) -> Service<S> {
        let initial = Packed { bytes: self.model.values.pack(State::new(initial)), opaques: Vec::new() };
        Service::new(self.add_service(name, initial, ServiceBody::Rust(Vec::new())))
    }

    /// Adds a fake of your own in the memory of a process. Each of the [`processes`](Self::processes) has
    /// its own, a crash puts it back to `initial`, and a call to it never times out.
    #[track_caller]
    pub fn local_service<S: Value>(&mut self, name: &str, initial: S) -> Service<S> {
        let service = self.service(name, initial);
        self.model.spec.services[service.id().index].local = true;
        service
    }

    #[track_caller]
    pub(crate) fn add_service(&mut self, name: &str, initial: Packed, body: ServiceBody) -> ServiceId {
        let index = self.model.services.len();
        self.require(index < MAX_SERVICES, format!("there are more than {MAX_SERVICES} services"));
        self.require_new(name, self.model.spec.services.iter().any(|service| service.name == name));
        self.model.spec.services.push(engine::Service {
            name: name.to_owned(),
            initial,
            ..Default::default()
        });
        self.model.services.push(Declared { place: Location::caller(), body });
        ServiceId { harness: self.model.id, index }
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
            if let ServiceBody::Rust(events) = &mut self.model.services[index].body {
                events.push(erase(event));
            }
        }
        self
    }

    /// Adds a request: an id, or a [`Request`]. With none, a handler gets `order-1` and `order-2`.
    pub fn request(&mut self, request: impl Into<Request>) -> &mut Self {
        self.model.requests.0.push(request.into());
        self
    }

    /// Adds a function that receives requests, on up to 2 attempts at once. An `Err` ends its
    /// attempt with no answer, so the sender tries again.
    ///
    /// Go on with [`does`](Handler::does), to say what [`Answer::Done`] promises. Of several handlers,
    /// all but one say which requests they [receive](Handler::receives).
    #[track_caller]
    pub fn handler(
        &mut self,
        name: &str,
        handler: impl AsyncFn(Request) -> Result<Answer, Failure> + Send + Sync + 'static,
    ) -> Handler<'_> {
        self.promise_nothing.push(self.model.roles.len());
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

    /// Sets in how many processes the attempts run, if they have [memory](Self::memory) or something that
    /// is built [on start](Self::on_start). The default is 2.
    #[track_caller]
    pub fn processes(&mut self, processes: usize) -> &mut Self {
        self.require(
            (1..=MAX_PROCESSES).contains(&processes),
            format!("there can be 1 to {MAX_PROCESSES} processes"),
        );
        self.processes = Some(processes);
        self
    }

    /// Sets by how much the wall clock can move at once. Each is tried. The default is 400 days, after
    /// which every limit has run out; add a shorter step for a lease that ends before a record does.
    #[track_caller]
    pub fn clock_steps(&mut self, steps: impl IntoIterator<Item = Duration>) -> &mut Self {
        self.clock_steps = steps.into_iter().collect();
        let fits = |step: &Duration| !step.is_zero() && *step <= 100 * DEFAULT_CLOCK_STEP;
        let is_sound = !self.clock_steps.is_empty() && self.clock_steps.iter().all(fits);
        self.require(is_sound, "the clock needs a step, and each must be above zero and at most 40,000 days");
        self
    }

    /// Lets attempts leave memory behind, such as a log that the test keeps. Whatever they put there is
    /// not checked, and a report that says "holds" repeats the reason.
    pub fn allow_leaks(&mut self, because: &str) -> &mut Self {
        self.model.leaks_because = Some(because.to_owned());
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
