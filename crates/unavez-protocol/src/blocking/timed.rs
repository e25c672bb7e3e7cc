//! A timeout for blocking calls that have none.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::{Desk, Provider, Store};
use crate::{Call, Case, Failure, Key, NotSent, Outcome, Payload, Record, Request, Time, TimedOut, Write};

/// So that a party that hangs for good does not use up the system's threads.
const MAX_UNDER_WAY: usize = 1000;

/// A store, a provider or a desk whose calls end in time. Each runs on a thread of its own, which is
/// left behind if it hangs. While 1,000 are under way, no more are sent.
#[derive(Debug)]
pub struct Timed<T> {
    inner: Arc<T>,
    limit: Duration,
}

impl<T: Send + Sync + 'static> Timed<T> {
    /// Each call gets `limit`, which should be no longer than the policy's lease.
    pub fn new(inner: T, limit: Duration) -> Self {
        Self { inner: Arc::new(inner), limit }
    }

    fn call<A: Clone + Send + 'static, R: Send + 'static>(
        &self,
        argument: &A,
        method: impl FnOnce(&T, &A) -> Result<R, Failure> + Send + 'static,
    ) -> Result<R, Failure> {
        if Arc::strong_count(&self.inner) > MAX_UNDER_WAY {
            return Err(NotSent::because(format!("{MAX_UNDER_WAY} earlier calls have not ended")));
        }
        let (inner, argument) = (self.inner.clone(), argument.clone());
        let (reply, replied) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || _ = reply.send(method(&inner, &argument)))
            .map_err(NotSent::because)?;
        replied.recv_timeout(self.limit).map_err(|error| match error {
            RecvTimeoutError::Timeout => Failure::from(TimedOut(self.limit)),
            RecvTimeoutError::Disconnected => "the call panicked".into(),
        })?
    }
}

impl<T: Store + Send + Sync + 'static> Store for Timed<T> {
    fn insert(&self, record: &Record) -> Result<Write, Failure> {
        self.call(record, T::insert)
    }

    fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        self.call(record, move |store, record| store.replace(version, record))
    }

    fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        self.call(key, T::load)
    }

    fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        self.call(&now, move |store, &now| store.list_due(now, limit))
    }
}

impl<T: Provider + Send + Sync + 'static> Provider for Timed<T> {
    fn act(&self, call: &Call) -> Result<Outcome, Failure> {
        self.call(call, T::act)
    }

    fn search(&self, request: &Request) -> Result<Option<Payload>, Failure> {
        self.call(request, T::search)
    }
}

impl<T: Desk + Send + Sync + 'static> Desk for Timed<T> {
    fn notify(&self, case: &Case) -> Result<(), Failure> {
        self.call(case, T::notify)
    }
}
