//! Tests for a store of your own.
//!
//! They write some thousands of records under an account of their own, and leave them there. Give
//! them a store that no reconciler works on.
//!
//! ```
//! use std::sync::Arc;
//! use unavez_protocol::{MemoryStore, testing};
//!
//! let store = Arc::new(MemoryStore::new());
//! testing::check_blocking_store(|| store.clone())?;
//! # Ok::<(), testing::Flaw>(())
//! ```

mod alone;
mod races;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{panic, process, thread};

use tokio::runtime::Handle;

use crate::{Failure, Fingerprint, Key, Open, Payload, Record, State, Time, Write, asynchronous, blocking};

/// A guarantee that a store does not keep.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    /// It did something that it must not.
    #[error("{0}")]
    Broken(String),
    /// It returned an error where it must work.
    #[error("the store failed")]
    Failed(#[from] Failure),
}

/// Tests each method alone, and then races the writes on several threads. `connect` is called on
/// each of them, and must lead to the same records every time.
///
/// A race is a test and no proof, and nothing here shows that a write is durable.
pub fn check_blocking_store<S: blocking::Store>(connect: impl Fn() -> S + Sync) -> Result<(), Flaw> {
    let samples = Samples::new();
    alone::check(&connect(), &samples)?;
    races::check(&connect, &samples)
}

/// The same tests for an async store, on any runtime.
pub async fn check_store(store: impl asynchronous::Store + 'static) -> Result<(), Flaw> {
    let store = Arc::new(Blocked { store, runtime: Handle::try_current().ok() });
    let (ending, ended) = tokio::sync::oneshot::channel::<()>();
    let tests = thread::spawn(move || {
        let _ending = ending;
        check_blocking_store(|| store.clone())
    });
    // Meanwhile this thread may have to drive the store's sockets.
    _ = ended.await;
    tests.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
}

struct Blocked<S> {
    store: S,
    runtime: Option<Handle>,
}

impl<S> Blocked<S> {
    fn wait<T>(&self, call: impl Future<Output = T>) -> T {
        match &self.runtime {
            Some(runtime) => runtime.block_on(call),
            None => pollster::block_on(call),
        }
    }
}

impl<S: asynchronous::Store> blocking::Store for Blocked<S> {
    fn insert(&self, record: &Record) -> Result<Write, Failure> {
        self.wait(async { self.store.insert(record).await })
    }

    fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        self.wait(async { self.store.replace(version, record).await })
    }

    fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        self.wait(async { self.store.load(key).await })
    }

    fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        self.wait(async { self.store.list_due(now, limit).await })
    }
}

fn require(holds: bool, rule: &str) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(Flaw::Broken(rule.to_owned())) }
}

/// Makes records that no earlier run has stored.
struct Samples {
    account: String,
}

impl Samples {
    fn new() -> Self {
        static RUNS: AtomicU32 = AtomicU32::new(0);
        let run = RUNS.fetch_add(1, Ordering::Relaxed);
        Self { account: format!("test-{}-{}-{run}", Time::now().0, process::id()) }
    }

    fn key(&self, operation: &str, id: &str) -> Key {
        Key::new(&self.account, operation, id).expect("no part is empty")
    }
}

/// A first version, which `mark` tells from others under its key.
fn settled(key: Key, mark: impl Into<Payload>) -> Record {
    let fingerprint = Fingerprint::of(&key, &Payload::default());
    Record { key, fingerprint, version: 1, reserved_at: Time(0), state: State::Confirmed(mark.into()) }
}

fn due_at(next_check: Time) -> State {
    let payload = (0..=255).collect::<Vec<u8>>().into();
    let (lease_ends, evidence) = (Time(0), Vec::new());
    State::Uncertain(Open {
        payload,
        repeat_before: Some(Time(i64::MAX)),
        lease_ends,
        next_check,
        attempts: 1,
        evidence,
    })
}
