//! Notices code that never gives its thread back.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::shared::Place;
use crate::value::lock;

/// Users' code that is running.
#[derive(Clone)]
pub(crate) struct Work {
    pub name: String,
    pub place: Place,
    pub suspicion: Suspicion,
    since: Instant,
}

/// The last call that something other than the harness has polled.
pub(crate) type Suspicion = Arc<Mutex<Option<Place>>>;

#[derive(Default)]
pub(crate) struct Watchdog(Mutex<HashMap<ThreadId, Work>>);

pub(crate) struct Busy<'a> {
    watchdog: &'a Watchdog,
    pub suspicion: Suspicion,
}

impl Watchdog {
    /// This thread runs users' code until the result is dropped.
    pub fn busy(&self, name: &str, place: Place) -> Busy<'_> {
        let suspicion = Suspicion::default();
        let work = Work { name: name.to_owned(), place, suspicion: suspicion.clone(), since: Instant::now() };
        lock(&self.0).insert(thread::current().id(), work);
        Busy { watchdog: self, suspicion }
    }

    pub fn overdue(&self, patience: Duration) -> Option<Work> {
        lock(&self.0).values().find(|work| work.since.elapsed() > patience).cloned()
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        lock(&self.watchdog.0).remove(&thread::current().id());
    }
}
