//! Runs the engine on a harness, and weighs what comes back.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use unavez_engine::{
    self as engine, BoundReached, DEFAULT_PROCESSES, Limits, ModelError, Report, RoleKind, RunError,
    Sampling, Spec,
};

use crate::attempt::{MAX_TICKS, was_called_from_outside};
use crate::program::Model;
use crate::{Harness, Outcome, Request, mistakes, system};

/// How long code may run without reaching a call, and the least that a short timeout makes of that.
const PATIENCE: Duration = Duration::from_secs(20);
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
pub(crate) const STACK: usize = 16 << 20;

impl Harness {
    /// Explores every interleaving and fault.
    ///
    /// # Panics
    ///
    /// With the report, unless the search was complete and found nothing.
    #[track_caller]
    pub fn check(self) {
        self.explore().assert_holds();
    }

    /// Explores every interleaving and fault, and returns what it found.
    pub fn explore(self) -> Outcome {
        self.search(|model: &Model, limits: &Limits| engine::check(model, limits))
    }

    /// Tries random runs, for bounds too large to exhaust. The outcome never holds.
    pub fn sample(self, seed: u64, runs: u64) -> Outcome {
        self.search(move |model: &Model, limits: &Limits| {
            engine::sample(model, &Sampling { seed, runs }, limits)
        })
    }

    fn search(mut self, search: impl Search) -> Outcome {
        if let Some(read) = system::stop_watching() {
            let mistake = self.model.at_read(self.origin, &read, mistakes::read_while_declaring(read.what));
            self.refuse(self.origin, mistake);
        }
        self.complete();
        loop {
            let has_memory = self.model.spec.services.iter().any(|service| service.local);
            self.model.spec.processes = has_memory.then_some(self.processes.unwrap_or(DEFAULT_PROCESSES));
            let model = Arc::new(std::mem::take(&mut self.model));
            let result = match self.mistake.take() {
                Some(mistake) => Err(untraced(mistake)),
                None => supervise(&model, self.limits.clone(), search),
            };
            // A thread that hangs still has the model.
            self.model = match Arc::try_unwrap(model) {
                Ok(model) => model,
                Err(model) => return outcome(&model, result),
            };
            if !self.add_utilities() {
                return outcome(&self.model, result);
            }
        }
    }

    /// Fills in the defaults, and looks for what is missing.
    fn complete(&mut self) {
        if self.model.roles.is_empty() {
            self.refuse(
                self.origin,
                ModelError::new("there is nothing to check").help("add a handler, a job or a task"),
            );
        }
        let default_handler = self.default_handler();
        if let Some(&handler) = self.promise_nothing.first() {
            let mistake = ModelError::new("the handler does not say what `Done` promises");
            let help = "add `.does(provider)`, or `.does_nothing()` if it performs no action";
            self.refuse(self.model.roles[handler].place, mistake.help(help));
        }
        match self.model.requests.declare() {
            Ok(requests) => self.model.spec.requests = requests,
            Err(mistake) => self.refuse(self.origin, mistake),
        }
        for (at, request) in self.model.spec.requests.iter_mut().enumerate() {
            request.handler = self.receivers.get(&at).copied().or(default_handler).unwrap_or_default();
        }
        self.load_contracts();
    }

    /// The handler of the requests that none has claimed.
    fn default_handler(&mut self) -> Option<usize> {
        let is_default = |role: &usize| {
            self.model.spec.roles[*role].kind == RoleKind::Handler
                && !self.receivers.values().any(|it| it == role)
        };
        let handlers: Vec<usize> = (0..self.model.roles.len()).filter(is_default).collect();
        let has_rest = self.model.requests.0.len() > self.receivers.len();
        let receives = "say which requests it gets, as in `.receives([Request::new(\"order-1\").with_envelope(\"refund\")])`";
        match handlers[..] {
            [] if has_rest => {
                self.refuse(self.origin, ModelError::new("there are requests, but no handler receives them"))
            }
            [_] if self.model.requests.0.is_empty() => {
                self.model.requests.0 = ["order-1", "order-2"].map(Request::new).into()
            }
            [handler] if !has_rest => {
                self.refuse(
                    self.model.roles[handler].place,
                    ModelError::new("no request is left for this handler").help(receives),
                );
            }
            [_, second, ..] => {
                self.refuse(
                    self.model.roles[second].place,
                    ModelError::new("there is already a handler for all requests").help(receives),
                );
            }
            _ => {}
        }
        handlers.first().copied()
    }
}

trait Search: Fn(&Model, &Limits) -> Result<Report, RunError> + Copy + Send + 'static {}

impl<F: Fn(&Model, &Limits) -> Result<Report, RunError> + Copy + Send + 'static> Search for F {}

fn outcome(model: &Model, mut result: Result<Report, RunError>) -> Outcome {
    let unseen = [
        model
            .has_cut_timers
            .load(Ordering::Relaxed)
            .then(|| format!("at most {MAX_TICKS} timers fire during one call")),
        model
            .leaks_because
            .as_ref()
            .map(|because| format!("what attempts leave in memory is not checked ({because})")),
        (!system::counts_blocks())
            .then(|| "work that is left in a channel is not seen without the allocator".to_owned()),
        (!system::is_simulated())
            .then(|| "the standard clocks and random numbers are real on this system".to_owned()),
    ];
    if let Ok(report) = &mut result {
        report.bounds_reached.extend(
            unseen.into_iter().flatten().map(|what| BoundReached { service: "harness".to_owned(), what }),
        );
    }
    let spec = Spec { sources: model.sources.load(), ..model.spec.clone() };
    Outcome::new(spec, result, model.gave_up.get().cloned(), None)
}

/// Searches on another thread, so that code that hangs fails the test instead of hanging it. That
/// thread is also outside any runtime that the test has entered.
fn supervise(model: &Arc<Model>, limits: Limits, search: impl Search) -> Result<Report, RunError> {
    let patience = limits.timeout.unwrap_or(PATIENCE).clamp(LEAST_PATIENCE, PATIENCE);
    let (running, ended) = mpsc::channel::<()>();
    let searched = model.clone();
    let searcher = thread::Builder::new().stack_size(STACK).spawn(move || {
        let _running = running;
        let report = search(&searched, &limits)?;
        searched.tree.audit(&searched).map_err(untraced)?;
        Ok(report)
    });
    let searcher = searcher.expect("the system can start a thread");
    while ended.recv_timeout(LEAST_PATIENCE / 10) == Err(RecvTimeoutError::Timeout) {
        if let Some(work) = model.watchdog.overdue(patience) {
            model.cancel.store(true, Ordering::Relaxed);
            return Err(untraced(match *crate::value::lock(&work.suspicion) {
                Some(call) => model.at(call, mistakes::other_executor()),
                None => model.at(work.place, mistakes::spins(&work.name)),
            }));
        }
    }
    let result: thread::Result<Result<Report, RunError>> = searcher.join();
    let stray = was_called_from_outside(model.id).map(|place| model.at(place, mistakes::outside_attempt()));
    match (result, stray.or_else(|| model.unsteady.get().cloned())) {
        (Ok(Err(traced)), Some(mistake)) if *traced.error == mistake => Err(traced),
        (_, Some(mistake)) => Err(untraced(mistake)),
        (result, None) => result.unwrap_or_else(|bug| panic::resume_unwind(bug)),
    }
}

fn untraced(mistake: ModelError) -> RunError {
    RunError { error: Box::new(mistake), trace: Vec::new() }
}
