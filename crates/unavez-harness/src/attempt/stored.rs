//! Whether a service may have kept something that an attempt made from its random numbers or from the clock.
//!
//! If none has, the next attempt can have the same numbers and the clock need not move, which is what
//! makes a polling job finite.

use std::collections::BTreeMap;

use super::probe::Taint;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Stored {
    for_good: Taint,
    /// For each service that a job has written such a thing to, the hash of its state before that. A service
    /// that is back in that state, as when a lock is released, has kept nothing.
    since: BTreeMap<usize, (u64, Taint)>,
}

impl Stored {
    pub fn watches(&self, service: usize) -> bool {
        self.since.contains_key(&service)
    }

    /// A watched call has taken a service from one state to another. `None` is a timeout.
    ///
    /// Only a job runs for ever, so only for one is it worth the states to remember a hash.
    pub fn note(&mut self, service: usize, taint: Taint, states: Option<[u64; 2]>, is_job: bool) {
        match states {
            Some([before, after]) if before == after => {}
            Some([_, after]) if self.since.get(&service).is_some_and(|&(first, _)| first == after) => {
                self.since.remove(&service);
            }
            _ if taint == Taint::default() => {}
            Some([before, _]) if is_job => self.since.entry(service).or_insert((before, taint)).1.add(taint),
            _ => self.for_good.add(taint),
        }
    }

    pub fn taint(&self) -> Taint {
        let mut all = self.for_good;
        self.since.values().for_each(|&(_, taint)| all.add(taint));
        all
    }

    /// The clock has been told.
    pub fn forget_time(&mut self) {
        self.for_good.time = false;
        self.since.values_mut().for_each(|(_, taint)| taint.time = false);
    }
}
