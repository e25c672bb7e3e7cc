use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use pollster::block_on;
use unavez_protocol::asynchronous::{Desk, Driver, Provider, Store};
use unavez_protocol::*;

use crate::world::{declined, key, order};

/// A provider that never answers, a desk, and a store that fails, which count their calls together.
#[derive(Default)]
struct Outside(AtomicU32);

impl Outside {
    fn fail<T>(&self) -> Result<T, Failure> {
        self.0.fetch_add(1, SeqCst);
        Err("cannot send `20 EUR`".into())
    }
}

impl Provider for &Outside {
    async fn act(&self, _: &Call) -> Result<Outcome, Failure> {
        self.fail()
    }

    async fn search(&self, _: &Request) -> Result<Option<Payload>, Failure> {
        self.fail()
    }
}

impl Desk for &Outside {
    async fn notify(&self, _: &Case) -> Result<(), Failure> {
        self.0.fetch_add(1, SeqCst);
        Ok(())
    }
}

impl Store for &Outside {
    async fn insert(&self, _: &Record) -> Result<Write, Failure> {
        self.fail()
    }

    async fn replace(&self, _: u32, _: &Record) -> Result<Write, Failure> {
        self.fail()
    }

    async fn load(&self, _: &Key) -> Result<Option<Record>, Failure> {
        self.fail()
    }

    async fn list_due(&self, _: Time, _: u32) -> Result<Vec<Record>, Failure> {
        self.fail()
    }
}

fn driver<S>(store: S, outside: &Outside) -> Driver<S, &Outside, &Outside> {
    let policy = Policy { backoff: Duration::ZERO, max_attempts: 1, ..Policy::new("billing") };
    Driver { policy, store, provider: outside, desk: outside, clock: || Time(0) }
}

/// Awaits on another thread, which needs the future to be `Send`.
fn spawned<T: Send>(future: impl Future<Output = T> + Send) -> T {
    std::thread::scope(|scope| scope.spawn(|| block_on(future)).join().unwrap())
}

#[test]
fn the_async_driver_takes_an_operation_from_its_request_to_its_owner_across_threads() {
    let outside = Outside::default();
    let mut driver = driver(MemoryStore::new(), &outside);
    assert_eq!(spawned(driver.handle(order())).unwrap(), Reply::Uncertain);
    assert_eq!(spawned(driver.reconcile()).unwrap(), Summary { escalated: 1, ..Summary::default() });
    driver.clock = Time::now;
    assert_eq!(spawned(driver.resolve(key(), declined())).unwrap(), Resolution::Recorded);
    assert_eq!(outside.0.load(SeqCst), 3, "one call, one search and one message");
}

#[test]
fn a_failing_store_ends_each_machine_and_its_words_are_only_in_the_cause() {
    let outside = Outside::default();
    let driver = driver(&outside, &outside);
    for error in [
        block_on(driver.handle(order())).unwrap_err(),
        block_on(driver.reconcile()).unwrap_err(),
        block_on(driver.resolve(key(), declined())).unwrap_err(),
    ] {
        assert_eq!(error.cause().unwrap().to_string(), "cannot send `20 EUR`");
        let logged = format!("{error} {error:?} {error:#?}") + &format!("{:?}", anyhow::Error::from(error));
        assert!(logged.contains("`Store::") && !logged.contains("EUR"), "{logged}");
    }
    assert_eq!(outside.0.load(SeqCst), 3);
}
