//! Two workers and a reconciler on threads, around the crate's own store, crashed at each point.

use unavez_loom::loom::sync::Mutex;
use unavez_loom::{Attempt, Threads};
use unavez_protocol::blocking::{Desk, Driver, Provider, Store};
use unavez_protocol::*;
use unavez_twins::{Design, impatient_policy};

use crate::{Row, answer, operation, order};

const ID: &str = "order-1";

/// The store, the provider and the desk, as one attempt reaches them.
#[derive(Clone, Copy)]
pub struct Outside<'a> {
    pub records: &'a Mutex<Records>,
    pub attempt: &'a Attempt<'a>,
}

impl Lock for Outside<'_> {
    fn with<T>(&self, work: impl FnOnce(&mut Records) -> T) -> T {
        let mut records = self.records.lock().unwrap();
        let row = |records: &Records| records.iter().next().cloned().map(Row);
        let (before, result, after) = (row(&records), work(&mut records), row(&records));
        self.attempt.read(ID, before.as_ref());
        if before != after {
            self.attempt.wrote(ID, before, after);
        }
        result
    }
}

impl Outside<'_> {
    #[track_caller]
    fn write(&self, method: &str, record: &Record, write: impl FnOnce() -> Write) -> Result<Write, Failure> {
        let refusal = self.attempt.call("store", method, (ID, Row(record.clone())), || match write() {
            Write::Done => None,
            Write::Refused(stored) => Some(Row(*stored)),
        })?;
        Ok(refusal.map_or(Write::Done, |Row(stored)| Write::Refused(Box::new(stored))))
    }

    fn store(self) -> MemoryStore<Self> {
        MemoryStore::with_lock(self)
    }
}

impl Store for Outside<'_> {
    fn insert(&self, record: &Record) -> Result<Write, Failure> {
        self.write("insert", record, || self.store().insert(record).unwrap())
    }

    fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        self.write("replace", record, || self.store().replace(version, record).unwrap())
    }

    fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        let row = self.attempt.call("store", "load", ID, || self.store().load(key).unwrap().map(Row))?;
        Ok(row.map(|row| row.0))
    }

    fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        let due = || self.store().list_due(now, limit).unwrap().into_iter().map(Row).collect::<Vec<_>>();
        Ok(self.attempt.call("store", "list_due", (), due)?.into_iter().map(|row| row.0).collect())
    }
}

impl Provider for Outside<'_> {
    fn act(&self, Call { request, .. }: &Call) -> Result<Outcome, Failure> {
        self.attempt.act("payments", operation(request))?;
        Ok(Outcome::Confirmed("receipt".into()))
    }

    fn search(&self, request: &Request) -> Result<Option<Payload>, Failure> {
        Ok(self.attempt.find("payments", request.key.id())?.then(|| "receipt".into()))
    }
}

impl Desk for Outside<'_> {
    fn notify(&self, case: &Case) -> Result<(), Failure> {
        Ok(self.attempt.escalate("desk", case.key.id())?)
    }
}

fn driver(outside: Outside) -> Driver<Outside, Outside, Outside> {
    let policy = impatient_policy(false);
    Driver { policy, store: outside, provider: outside, desk: outside, clock: || Time(0) }
}

fn threads(design: Design) -> Threads<Mutex<Records>> {
    Threads::new(Mutex::default)
        .does("payments")
        .handler("charge", move |records, attempt, request| {
            let driver = driver(Outside { records, attempt });
            Ok(answer(&driver.run(design.handler(&driver.policy, order(request)))?))
        })
        .job("reconcile", move |records, attempt| {
            let driver = driver(Outside { records, attempt });
            driver.run(design.reconciler(&driver.policy))?;
            Ok(())
        })
}

#[track_caller]
fn caught(design: Design, expected: &str) -> unavez_loom::Outcome {
    let outcome = threads(design).explore();
    assert!(
        outcome.findings().iter().any(|found| found.to_string().starts_with(expected)),
        "{:?}\n{outcome}",
        outcome.findings()
    );
    outcome
}

#[test]
fn the_protocol_holds() {
    threads(Design::Sound).check();
}

#[test]
fn check_then_insert() {
    insta::assert_snapshot!(caught(
        Design::CheckThenInsert,
        "duplicate-action with duplicate (check-then-insert)"
    ));
}

#[test]
fn act_before_reserve() {
    insta::assert_snapshot!(caught(
        Design::ActBeforeReserve,
        "duplicate-action with crash (lost-confirmation)"
    ));
}

#[test]
fn record_before_act() {
    insta::assert_snapshot!(caught(
        Design::RecordBeforeAct,
        "false-confirmation with crash (confirmed-too-early)"
    ));
}

#[test]
fn no_reconciler() {
    insta::assert_snapshot!(caught(Design::NoReconciler, "stuck with crash (lost-confirmation)"));
}

#[test]
fn empty_search_as_absence() {
    insta::assert_snapshot!(caught(Design::EmptySearchAsAbsence, "duplicate-action"));
}
