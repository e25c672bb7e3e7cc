//! What a process builds when it starts.

use std::collections::BTreeMap;
use std::panic::{Location, resume_unwind};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::value::{hash_of, lock};
use crate::{Harness, attempt, system};

/// A value that each process builds when it starts, and builds anew after a crash.
///
/// ```
/// use std::time::SystemTime;
/// use unavez_harness::{Answer, Harness};
///
/// let mut harness = Harness::new();
/// let payments = harness.provider("payments");
/// let started = harness.on_start(SystemTime::now);
/// let charge = async move |request: unavez_harness::Request| {
///     payments.act_with_key(&request, format!("{:?} {}", started.get(), request.id)).await?;
///     Ok(Answer::Done)
/// };
/// harness.handler("charge", charge).does(payments);
/// harness.request("order-1").processes(1).max_faults(1);
/// # #[cfg(target_os = "linux")]
/// assert!(harness.explore().findings().iter().any(|found| found.faults == ["crash"]));
/// ```
pub struct PerProcess<T>(Arc<Built<T>>);

struct Built<T> {
    /// Tells its random numbers from those of other constructors.
    number: usize,
    constructor: Box<dyn Fn() -> T + Send + Sync>,
    /// By the number of the process. Every replay gets the same one, so a change to it shows.
    values: Mutex<BTreeMap<usize, Arc<T>>>,
}

impl<T> Clone for PerProcess<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Harness {
    /// Adds a constructor that runs when a process starts, and again after each crash: for a service that
    /// draws an id or reads the clock as it is built. What attempts change belongs in a
    /// [`memory`](Self::memory).
    pub fn on_start<T: Send + Sync>(
        &mut self,
        constructor: impl Fn() -> T + Send + Sync + 'static,
    ) -> PerProcess<T> {
        self.constructors += 1;
        PerProcess(Arc::new(Built {
            number: self.constructors,
            constructor: Box::new(constructor),
            values: Mutex::default(),
        }))
    }
}

impl<T: Send + Sync> PerProcess<T> {
    /// The value of this attempt's process.
    ///
    /// # Panics
    ///
    /// Outside a handler, a job or a task.
    #[track_caller]
    pub fn get(&self) -> Arc<T> {
        let process = attempt::process(Location::caller());
        lock(&self.0.values).entry(process).or_insert_with(|| self.build(process)).clone()
    }

    /// On a thread of its own, since a generator such as `rand::rng()` is seeded once on each.
    fn build(&self, process: usize) -> Arc<T> {
        thread_local!(static STARTED: std::cell::Cell<Duration> = const { std::cell::Cell::new(Duration::ZERO) });
        let build = || {
            STARTED.set(Duration::from_hours(24 * process as u64));
            let seed = hash_of(&("process", process, self.0.number));
            system::simulating(seed, || system::BEFORE + STARTED.get(), || Arc::new((self.0.constructor)()))
        };
        thread::scope(|scope| scope.spawn(build).join()).unwrap_or_else(|panic| resume_unwind(panic))
    }
}
