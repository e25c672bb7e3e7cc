//! Errors reach the caller and the log, and a call that hangs ends.

use std::future::pending;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use unavez_protocol::asynchronous::{Desk, Driver, Provider, Store};
use unavez_protocol::machine::{Event, Handler, Machine, Next};
use unavez_protocol::*;

use crate::world::{HOUR, World, key, order};

/// It hangs for the id `hung`, refuses the login for any other, and finds the action for `found`.
pub struct Moody;

impl Provider for Moody {
    async fn act(&self, call: &Call) -> Result<Outcome, Failure> {
        self.search(&call.request).await?;
        Err("401 for `20 EUR`".into())
    }

    async fn search(&self, request: &Request) -> Result<Option<Payload>, Failure> {
        match request.key.id() {
            "hung" => pending().await,
            id => Ok((id == "found").then(|| "receipt".into())),
        }
    }
}

impl Desk for Moody {
    async fn notify(&self, _: &Case) -> Result<(), Failure> {
        Ok(())
    }
}

/// A store that has filled its disk after the reservations.
struct Full(MemoryStore);

impl Store for Full {
    async fn insert(&self, record: &Record) -> Result<Write, Failure> {
        self.0.insert(record).await
    }

    async fn replace(&self, _: u32, _: &Record) -> Result<Write, Failure> {
        Err("no room for `20 EUR`".into())
    }

    async fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        self.0.load(key).await
    }

    async fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        self.0.list_due(now, limit).await
    }
}

fn driver<S>(store: S, now: &AtomicI64) -> Driver<S, Moody, Moody, impl Fn() -> Time> {
    Driver {
        policy: Policy::new("billing"),
        store,
        provider: Moody,
        desk: Moody,
        clock: || Time(now.load(SeqCst)),
    }
}

fn request(id: &str) -> Request {
    Request::new(Key::new("account-7", "charge", id).unwrap(), "20 EUR")
}

#[test]
fn the_providers_error_goes_to_the_caller_and_only_its_kind_to_the_log() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber =
        tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).with_max_level(tracing::Level::TRACE);
    // The other tests run meanwhile, and would switch off the events of a subscriber of one thread.
    tracing::subscriber::set_global_default(subscriber.finish()).unwrap();
    let report =
        pollster::block_on(driver(MemoryStore::new(), &0.into()).handle_reporting(request("logged")));
    assert_eq!(report.result.as_ref().unwrap(), &Reply::Uncertain);
    let [call] = &report.failures[..] else { panic!("{report:?}") };
    assert_eq!(
        (call.party, call.method, &*call.cause().to_string()),
        (Party::Provider, "act", "401 for `20 EUR`")
    );
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert!(log.lines().any(|line| line.contains("a call failed") && line.contains("logged")), "{log}");
    assert!(!format!("{log} {report:?} {call}").contains("EUR"));
}

#[tokio::test]
async fn a_pass_in_which_every_write_failed_is_an_error_with_its_cause() {
    let now = AtomicI64::new(0);
    let driver = driver(Full(MemoryStore::new()), &now);
    for id in ["1", "2"] {
        _ = driver.handle(request(id)).await.unwrap();
    }
    now.store(HOUR, SeqCst);
    let report = driver.reconcile_reporting().await;
    assert_eq!(report.result.unwrap_err().cause().unwrap().to_string(), "no room for `20 EUR`");
    assert_eq!(report.failures.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_hung_call_ends_at_its_deadline_and_holds_up_no_other_record() {
    let now = AtomicI64::new(0);
    let (driver, start) = (driver(MemoryStore::new(), &now), tokio::time::Instant::now());
    let report = driver.handle_reporting(request("hung")).await;
    assert!(report.failures[0].cause().is::<TimedOut>());
    assert_eq!((report.result.unwrap(), start.elapsed()), (Reply::Uncertain, driver.policy.lease));

    now.store(1, SeqCst);
    _ = driver.handle(request("found")).await.unwrap();
    now.store(HOUR, SeqCst);
    let meanwhile = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        driver.load(&request("found").key).await.unwrap().unwrap().state.name()
    };
    let (summary, state) = tokio::join!(driver.reconcile(), meanwhile);
    assert_eq!(
        (summary.unwrap(), state),
        (Summary { settled: 1, postponed: 1, ..Summary::default() }, "confirmed")
    );
}

#[test]
fn a_hung_call_also_ends_without_a_runtime() {
    let now = AtomicI64::new(0);
    let mut driver = driver(MemoryStore::new(), &now);
    driver.policy.lease = Duration::ZERO;
    assert_eq!(pollster::block_on(driver.handle(request("hung"))).unwrap(), Reply::Uncertain);
}

#[test]
fn a_blocking_call_that_hangs_is_left_behind() {
    struct Hung(Mutex<mpsc::Receiver<()>>);
    impl blocking::Desk for Hung {
        fn notify(&self, _: &Case) -> Result<(), Failure> {
            Ok(self.0.lock().unwrap().recv()?)
        }
    }
    let (_open, hung) = mpsc::channel();
    let World(blocking::Driver { policy, store, provider, .. }) =
        World::without_keys([crate::world::Mishap::LostRequest]);
    let (policy, desk) = (
        Policy { max_attempts: 0, ..policy },
        blocking::Timed::new(Hung(hung.into()), Duration::from_millis(10)),
    );
    let now = AtomicI64::new(0);
    let driver =
        blocking::Driver { policy, store: Arc::new(store), provider, desk, clock: || Time(now.load(SeqCst)) };
    _ = driver.handle(order()).unwrap();
    now.store(HOUR, SeqCst);
    let report = driver.reconcile_reporting();
    assert_eq!(report.result.unwrap().failed, 1);
    assert_eq!(report.failures[0].to_string(), format!("`Desk::notify` timed out for {:?}", key()));
}

#[test]
fn a_key_that_does_not_outlast_the_margin_is_refused_before_anything_is_stored() {
    for lifetime in
        [Duration::ZERO, Duration::from_hours(1), Duration::from_hours(1) + Duration::from_nanos(1)]
    {
        let mut world = World::with_keys([]);
        world.0.policy.key_lifetime = Some(lifetime);
        assert!(world.handle(order()).unwrap_err().to_string().contains("must exceed its key_margin"));
        assert!(matches!(world.reconcile(), Err(DriverError::Policy(_))));
        assert_eq!(Handler::new(&world.policy, order()).step(Event::Start, Time(0)), Next::Unavailable);
        assert_eq!(blocking::Store::load(&world.store, &key()).unwrap(), None);
    }
}
