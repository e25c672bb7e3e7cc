//! Runs the engine on a harness, and weighs what comes back.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use unavez_engine::{self as engine, Limits, ModelError, Report, RoleKind, RunError, Sampling, Spec};

use crate::attempt::was_called_from_outside;
use crate::program::Model;
use crate::{Harness, Outcome, Request, mistakes};

/// How long code may run without reaching a call, and the least that a short timeout makes of that.
const PATIENCE: Duration = Duration::from_secs(20);
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const STACK: usize = 16 << 20;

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
        self.search(|model, limits| engine::check(model, limits))
    }

    /// Tries random runs, for bounds too large to exhaust. The outcome never holds.
    pub fn sample(self, seed: u64, runs: u64) -> Outcome {
        self.search(move |model, limits| engine::sample(model, &Sampling { seed, runs }, limits))
    }

    fn search(
        mut self,
        search: impl FnOnce(&Model, &Limits) -> Result<Report, RunError> + Send + 'static,
    ) -> Outcome {
        self.complete();
        let model = Arc::new(self.model);
        let result = match self.mistake {
            Some(mistake) => Err(untraced(mistake)),
            None => supervise(&model, self.limits, search),
        };
        let spec = Spec { sources: model.sources.load(), ..model.spec.clone() };
        Outcome::new(spec, result, model.gave_up.get().cloned(), None)
    }

    /// Fills in the defaults, and looks for what is missing.
    fn complete(&mut self) {
        let has_handler = self.model.spec.roles.iter().any(|role| role.kind == RoleKind::Handler);
        if self.model.roles.is_empty() {
            self.refuse(
                self.origin,
                ModelError::new("there is nothing to check").help("add a handler, a job or a task"),
            );
        } else if !has_handler && !self.model.requests.0.is_empty() {
            self.refuse(self.origin, ModelError::new("there are requests, but no handler receives them"));
        } else if has_handler && self.model.requests.0.is_empty() {
            self.model.requests.0 = ["order-1", "order-2"].map(Request::new).into();
        }
        if let Some(place) = self.promises_nothing {
            let mistake = ModelError::new("the handler does not say what `Done` promises");
            self.refuse(
                place,
                mistake.help("add `.does(provider)`, or `.does_nothing()` if it performs no action"),
            );
        }
        match self.model.requests.declare() {
            Ok(requests) => {
                let handler = self.model.spec.roles.iter().position(|role| role.kind == RoleKind::Handler);
                let received = |request| engine::Request { handler: handler.unwrap_or_default(), ..request };
                self.model.spec.requests = requests.into_iter().map(received).collect();
            }
            Err(mistake) => self.refuse(self.origin, mistake),
        }
    }
}

/// Searches on another thread, so that code that hangs fails the test instead of hanging it. That
/// thread is also outside any runtime that the test has entered.
fn supervise(
    model: &Arc<Model>,
    limits: Limits,
    search: impl FnOnce(&Model, &Limits) -> Result<Report, RunError> + Send + 'static,
) -> Result<Report, RunError> {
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
            return Err(untraced(model.at(work.place, mistakes::spins(&work.name))));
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
