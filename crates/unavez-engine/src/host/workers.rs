//! Shares work among the host's threads, which start when there is first enough of it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Host, Limits, Threads};

pub struct Workers {
    host: Arc<dyn Host>,
    wanted: usize,
    threads: OnceLock<Option<Box<dyn Threads>>>,
}

impl Workers {
    pub fn new(limits: &Limits) -> Self {
        Self { host: limits.host.clone(), wanted: limits.threads, threads: OnceLock::new() }
    }

    /// How many threads [`for_each`](Self::for_each) would use.
    pub fn count(&self, worthwhile: bool) -> usize {
        self.threads(worthwhile).map_or(1, Threads::count)
    }

    /// Does the work for each item, in any order: on all threads if that is `worthwhile`, or else on this one.
    ///
    /// The threads take turns at the items, and help each other only at the end. So an item mostly goes to the
    /// same one each time, which has it in its cache.
    pub fn for_each<T: Send>(
        &self,
        worthwhile: bool,
        items: impl Iterator<Item = T>,
        work: impl Fn(T) + Sync,
    ) {
        let Some(threads) = self.threads(worthwhile) else { return items.for_each(work) };
        let items: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
        let take = |item: &Mutex<Option<T>>| item.lock().unwrap_or_else(PoisonError::into_inner).take();
        threads.broadcast(&|thread| {
            let own = items.iter().skip(thread).step_by(threads.count());
            own.chain(items.iter().rev()).filter_map(take).for_each(&work);
        });
    }

    /// The same, with the results in the order of the items.
    pub fn map<T: Send, R: Send>(
        &self,
        worthwhile: bool,
        items: Vec<T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let mut results: Vec<_> = items.iter().map(|_| None).collect();
        let worthwhile = worthwhile && items.len() > 1;
        self.for_each(worthwhile, items.into_iter().zip(&mut results), |(item, result)| {
            *result = Some(work(item))
        });
        results.into_iter().flatten().collect()
    }

    fn threads(&self, worthwhile: bool) -> Option<&dyn Threads> {
        (worthwhile && self.wanted != 1)
            .then(|| self.threads.get_or_init(|| self.host.threads(self.wanted)))?
            .as_deref()
    }
}
