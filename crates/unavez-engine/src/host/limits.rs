//! What a search may spend, and how it keeps track.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::Host;
use crate::report::{Cut, Property};

/// Learning the host's limit on memory takes a while, and a search this short cannot use much.
const BEFORE_INSPECTIONS: Duration = Duration::from_millis(10);
const BETWEEN_INSPECTIONS: Duration = Duration::from_millis(2);
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);
/// The part of the memory limit that is kept for building traces, and for growth between two inspections.
const MEMORY_RESERVE: u64 = 16;

/// What a search may spend. By default: every core, any time, and the host's own limit on memory.
#[derive(Clone)]
pub struct Limits {
    /// 0 means one for each core. The result does not depend on it.
    pub threads: usize,
    /// Building the traces of what was found can take a moment more.
    pub timeout: Option<Duration>,
    /// The bytes of the whole process.
    pub max_memory: Option<u64>,
    /// Whether to go on to those limits although a value keeps growing.
    pub persist: bool,
    /// Set it from any thread to end the search.
    pub cancel: Arc<AtomicBool>,
    /// Called about ten times a second, from any of the search's threads.
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// The operating system, if the feature `native` is on.
    pub host: Arc<dyn Host>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            threads: 0,
            timeout: None,
            max_memory: None,
            persist: false,
            cancel: Arc::default(),
            progress: None,
            host: super::default_host(),
        }
    }
}

/// How far a search has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The states stored, or the steps sampled.
    pub states: u64,
    /// The number of faults of the runs that it is exploring.
    pub faults: u32,
    /// Since it began.
    pub elapsed: Duration,
    /// The resident bytes of the process.
    pub memory: u64,
    /// The first violation that it has met. It goes on, to find the others and the shortest run for each.
    pub violated: Option<Property>,
}

/// The limits of one search, and what it has spent.
pub struct Budget {
    pub(crate) limits: Limits,
    start: Duration,
    cut: OnceLock<Cut>,
    max_memory: OnceLock<u64>,
    next_inspection: Alarm,
    next_report: Alarm,
    states: AtomicU64,
    faults: AtomicU32,
    violated: OnceLock<Property>,
}

/// A moment in microseconds, which only one of several threads finds due.
struct Alarm(AtomicU64);

impl Alarm {
    fn after(period: Duration) -> Self {
        Self(AtomicU64::new(period.as_micros() as u64))
    }

    fn rings(&self, now: Duration, period: Duration) -> bool {
        let next = |due| (now.as_micros() as u64 >= due).then(|| (now + period).as_micros() as u64);
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, next).is_ok()
    }
}

impl Budget {
    /// Starts the clock.
    pub fn new(limits: &Limits) -> Self {
        let budget = Self {
            limits: limits.clone(),
            start: limits.host.now(),
            cut: OnceLock::new(),
            max_memory: OnceLock::new(),
            next_inspection: Alarm::after(if limits.max_memory.is_some() {
                BETWEEN_INSPECTIONS
            } else {
                BEFORE_INSPECTIONS
            }),
            next_report: Alarm::after(BETWEEN_REPORTS),
            states: AtomicU64::new(0),
            faults: AtomicU32::new(0),
            violated: OnceLock::new(),
        };
        budget.poll();
        budget
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.limits.host.now().saturating_sub(self.start)
    }

    /// The limit that has ended the search, as of the last [`poll`](Self::poll).
    #[inline]
    pub fn cut(&self) -> Option<Cut> {
        self.cut.get().copied()
    }

    /// Looks at the limits, and reports progress. Every loop that may be long calls it.
    pub fn poll(&self) -> Option<Cut> {
        let (limits, elapsed) = (&self.limits, self.elapsed());
        if limits.cancel.load(Ordering::Relaxed) {
            self.stop(Cut::Interrupted);
        }
        if limits.timeout.is_some_and(|timeout| elapsed >= timeout) {
            self.stop(Cut::Timeout);
        }
        if self.next_inspection.rings(elapsed, BETWEEN_INSPECTIONS) {
            self.inspect(elapsed);
        }
        self.cut()
    }

    pub(crate) fn stop(&self, cut: Cut) {
        self.cut.get_or_init(|| cut);
    }

    /// Sets what the next report of progress says.
    pub fn advance(&self, states: u64, faults: u32) {
        self.states.store(states, Ordering::Relaxed);
        self.faults.store(faults, Ordering::Relaxed);
    }

    pub(crate) fn note_violation(&self, property: &Property) {
        self.violated.get_or_init(|| property.clone());
    }

    fn inspect(&self, elapsed: Duration) {
        let Limits { host, max_memory, progress, .. } = &self.limits;
        let memory = host.memory();
        let most = *self.max_memory.get_or_init(|| max_memory.unwrap_or_else(|| host.default_max_memory()));
        if memory > most - most / MEMORY_RESERVE {
            self.stop(Cut::Memory);
        }
        if let Some(progress) = progress.as_ref().filter(|_| self.next_report.rings(elapsed, BETWEEN_REPORTS))
        {
            let (states, faults) = (self.states.load(Ordering::Relaxed), self.faults.load(Ordering::Relaxed));
            progress(Progress { states, faults, elapsed, memory, violated: self.violated.get().cloned() });
        }
    }
}
