//! The declarations of a check.

use std::panic::Location;

use unavez_engine::{ModelError, Promised, Role, RoleKind, Service, Spec};
use unavez_harness::shared::{Place, Requests};

use crate::{Answer, Attempt, Failure, Outcome, Request};

/// Loom runs five threads, and keeps one for itself.
const MAX_THREADS: usize = 4;

type HandlerCode<S> = Box<dyn Fn(&S, &Attempt, &Request) -> Result<Answer, Failure> + Send + Sync>;
type JobCode<S> = Box<dyn Fn(&S, &Attempt) -> Result<(), Failure> + Send + Sync>;

pub(crate) struct Function<C> {
    pub name: String,
    pub place: Place,
    pub code: C,
}

/// One check: what the threads share, and what each of them runs. See the [crate]'s example.
///
/// Each worker delivers one request and each job makes one pass, all at once. Loom tries every
/// schedule of that without a crash, and then with each crash in turn. After each schedule the
/// sender retries and the jobs run again, one at a time, and everything must settle.
#[must_use = "nothing is checked until `check` is called"]
pub struct Threads<S> {
    pub(crate) origin: Place,
    pub(crate) setup: Box<dyn Fn() -> S + Send + Sync>,
    pub(crate) requests: Requests,
    pub(crate) handlers: Vec<Function<HandlerCode<S>>>,
    pub(crate) jobs: Vec<Function<JobCode<S>>>,
    pub(crate) workers: usize,
    pub(crate) rounds: usize,
    pub(crate) atomic: Vec<String>,
    does: Vec<String>,
}

impl<S: Send + Sync + 'static> Threads<S> {
    /// A check of threads that share what `setup` makes, anew for each schedule. It outlives a
    /// crash, as a store does.
    #[track_caller]
    pub fn new(setup: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let (requests, handlers, jobs, does, atomic) = Default::default();
        Self {
            origin: Location::caller(),
            setup: Box::new(setup),
            requests,
            handlers,
            jobs,
            does,
            atomic,
            workers: 2,
            rounds: 10,
        }
    }

    /// Adds a request: an id, or a [`Request`]. With none, there is `order-1`. The workers take the
    /// requests in turn, so two workers with one request race for it.
    pub fn request(mut self, request: impl Into<Request>) -> Self {
        self.requests.0.push(request.into());
        self
    }

    /// [`Answer::Done`] promises that this provider has [acted](Attempt::act), once.
    pub fn does(mut self, provider: &str) -> Self {
        self.does.push(provider.to_owned());
        self
    }

    /// Says that each call to this service is one indivisible step. Without that, a service that uses
    /// none of loom's primitives never holds, since a race inside one of its calls would be missed.
    pub fn atomic(mut self, service: &str) -> Self {
        self.atomic.push(service.to_owned());
        self
    }

    /// Sets the function that receives a request. An `Err` ends its attempt with no answer.
    #[track_caller]
    pub fn handler(
        mut self,
        name: &str,
        code: impl Fn(&S, &Attempt, &Request) -> Result<Answer, Failure> + Send + Sync + 'static,
    ) -> Self {
        self.handlers.push(Function {
            name: name.to_owned(),
            place: Location::caller(),
            code: Box::new(code),
        });
        self
    }

    /// Adds one pass of something that runs again and again, such as a reconciler.
    #[track_caller]
    pub fn job(
        mut self,
        name: &str,
        code: impl Fn(&S, &Attempt) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Self {
        self.jobs.push(Function { name: name.to_owned(), place: Location::caller(), code: Box::new(code) });
        self
    }

    /// Sets how many threads run the handler. The default is 2. With the jobs, there can be 4.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    /// Sets after how many rounds of retries and jobs an unsettled run is `stuck`. The default is 10.
    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    /// Explores every schedule and crash.
    ///
    /// # Panics
    ///
    /// With the report, if there is a finding or loom was capped.
    #[track_caller]
    pub fn check(self) {
        self.explore().assert_holds();
    }

    /// Explores every schedule and crash, and returns what it found.
    pub fn explore(mut self) -> Outcome {
        if self.requests.0.is_empty() {
            self = self.request("order-1");
        }
        crate::explore::explore(self)
    }

    /// It lists only the services in `does`. The others are added as they are met.
    pub(crate) fn spec(&self) -> Result<Spec, ModelError> {
        let mut requests = self.requests.declare()?;
        // All threads start at once, so no run is known to be the fault-free one that `never-done` is about.
        requests.iter_mut().for_each(|request| request.may_reject = true);
        let problems = [
            (self.handlers.len() != 1, "there must be exactly one handler"),
            (self.does.is_empty(), "nothing says what `Done` promises; add `.does(\"provider\")`"),
            (
                self.does.iter().enumerate().any(|(at, name)| self.does[..at].contains(name)),
                "`does` names a provider twice",
            ),
            (self.workers < requests.len(), "each request needs a worker; raise `workers`"),
            (
                self.workers.saturating_add(self.jobs.len()) > MAX_THREADS,
                "loom can run 4 workers and jobs in all",
            ),
            (self.rounds == 0, "there must be at least one round of retries"),
            (
                requests.iter().any(|request| request.after.is_some()),
                "workers start at once, so no request can come `after` another",
            ),
        ];
        if let Some((_, problem)) = problems.into_iter().find(|&(is_so, _)| is_so) {
            return Err(ModelError::new(problem));
        }
        let mut handler = Role::new(&self.handlers[0].name, RoleKind::Handler, self.workers);
        handler.promises.does = (0..self.does.len()).map(|service| Promised::whole([service])).collect();
        let jobs = self.jobs.iter().map(|job| Role::new(&job.name, RoleKind::Job, 1));
        Ok(Spec {
            services: self
                .does
                .iter()
                .map(|name| Service { name: name.clone(), ..Service::default() })
                .collect(),
            roles: [handler].into_iter().chain(jobs).collect(),
            requests,
            max_faults: self.workers as u32,
            ..Spec::default()
        })
    }
}
