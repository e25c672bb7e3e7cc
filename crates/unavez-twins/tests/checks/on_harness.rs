//! The async driver under every fault, and the same protocol as a `.once` model.

use unavez_engine::{Finding, Limits, Report, check};
use unavez_harness::{ActError, Answer, Fault, Harness, Operator, Rows, Service};
use unavez_lang::{Model, Options};
use unavez_protocol::asynchronous::{Desk, Driver, Provider, Store};
use unavez_protocol::*;
use unavez_twins::{Design, impatient_policy};

use crate::{Row, answer, operation, order};

#[derive(Clone, Copy)]
pub struct Fakes {
    pub store: Service<Rows<String, Row>>,
    pub payments: unavez_harness::Provider,
    pub desk: Operator,
    pub keys: bool,
}

fn written(refusal: Option<Row>) -> Write {
    refusal.map_or(Write::Done, |Row(stored)| Write::Refused(Box::new(stored)))
}

/// Writes over this version, or with none, only where there is no row.
fn write(rows: &mut Rows<String, Row>, id: String, version: Option<u32>, row: Row) -> Option<Row> {
    match rows.get(&id) {
        Some(stored) if Some(stored.0.version) != version => Some(stored.clone()),
        _ => rows.insert(id, row).and(None),
    }
}

impl Store for Fakes {
    async fn insert(&self, record: &Record) -> Result<Write, Failure> {
        let arguments = (record.key.id().to_owned(), Row(record.clone()));
        Ok(written(
            self.store.call("insert", arguments, |rows, _, (id, row)| write(rows, id, None, row)).await?,
        ))
    }

    async fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        let arguments = (record.key.id().to_owned(), Some(version), Row(record.clone()));
        Ok(written(
            self.store
                .call("replace", arguments, |rows, _, (id, old, row)| write(rows, id, old, row))
                .await?,
        ))
    }

    async fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        let row = self.store.call("load", key.id().to_owned(), |rows, _, id| rows.get(&id).cloned()).await?;
        Ok(row.map(|row| row.0))
    }

    /// The clock stands still and every wait is zero, so each open record is due.
    async fn list_due(&self, _: Time, _: u32) -> Result<Vec<Record>, Failure> {
        let due = self.store.call("list_due", (), |rows, _, ()| {
            rows.all().values().filter(|row| row.0.next_check().is_some()).cloned().collect::<Vec<_>>()
        });
        Ok(due.await?.into_iter().map(|row| row.0).collect())
    }
}

impl Provider for Fakes {
    async fn act(&self, Call { request, .. }: &Call) -> Result<Outcome, Failure> {
        let call = match self.keys {
            true => self.payments.act_with_key(operation(request), request.key.id()),
            false => self.payments.act(operation(request)),
        };
        match call.await {
            Ok(()) => Ok(Outcome::Confirmed("receipt".into())),
            Err(ActError::Declined) => Ok(Outcome::Declined("no funds".into())),
            Err(error) => Err(error.into()),
        }
    }

    async fn search(&self, request: &Request) -> Result<Option<Payload>, Failure> {
        Ok(self.payments.find(request.key.id()).await?.then(|| "receipt".into()))
    }
}

impl Desk for Fakes {
    async fn notify(&self, case: &Case) -> Result<(), Failure> {
        Ok(self.desk.review(case.key.id()).await?)
    }
}

/// A twin has far more states than the protocol, and shows its bugs with fewer faults.
fn faults(design: Design) -> u32 {
    if design == Design::Sound { 3 } else { 1 }
}

fn harness(design: Design, keys: bool, declines: bool) -> Harness {
    let mut harness = Harness::new();
    let payments =
        if declines { harness.declining_provider("payments") } else { harness.provider("payments") };
    let fakes = Fakes {
        store: harness.service("store", Rows::new("rows")),
        payments,
        desk: harness.operator("desk"),
        keys,
    };
    let driver = move || Driver {
        policy: impatient_policy(keys),
        store: fakes,
        provider: fakes,
        desk: fakes,
        clock: || Time(0),
    };
    let charge = async move |request| {
        let driver = driver();
        Ok(match answer(&driver.run(design.handler(&driver.policy, order(&request))).await?) {
            // A slow refusal can close a case before its owner hears of it, and `Accepted` has no room for that.
            Answer::Accepted if declines => Answer::Unknown,
            answer => answer,
        })
    };
    harness.handler("charge", charge).does(payments);
    harness.job("reconcile", async move || {
        let driver = driver();
        driver.run(design.reconciler(&driver.policy)).await?;
        Ok(())
    });
    for payload in ["20 EUR", "30 EUR"] {
        harness.request(unavez_harness::Request::new("order-1").with_payload(payload).may_reject());
    }
    harness
        .max_faults(faults(design))
        .assume_no([Fault::KeyExpiry], "no call starts near the end of a key's life");
    harness.assume_no([Fault::Pause], "the model has no deadlines");
    harness
}

fn model(design: Design, keys: bool) -> Model {
    let name = match design {
        Design::Sound => "sound",
        Design::CheckThenInsert => "check-then-insert",
        Design::ActBeforeReserve => "act-before-reserve",
        Design::RecordBeforeAct => "record-before-act",
        Design::NoReconciler => "no-reconciler",
        Design::EmptySearchAsAbsence => "empty-search-as-absence",
        _ => unreachable!("the model makes no call that never leaves"),
    };
    let set = [("DESIGN", format!("{name:?}")), ("KEYS", if keys { "True" } else { "False" }.to_owned())];
    let options = Options {
        set: set.map(|(name, value)| (name.to_owned(), value)).into(),
        faults: Some(faults(design)),
        ..Options::default()
    };
    Model::from_source("model", unavez_models::find("protocol_crate").unwrap().text, None, &options).unwrap()
}

/// Each property with its kinds of fault, their number, and the length of its shortest run.
fn findings(report: &Report) -> Vec<String> {
    assert!(report.complete());
    let line = |found: &Finding| {
        format!(
            "{} {:?}: {} faults, {} steps",
            found.property,
            found.faults,
            found.fault_count,
            found.trace.len()
        )
    };
    report.findings.iter().map(line).collect()
}

#[test]
fn the_crate_and_its_model_have_the_same_findings_in_each_design() {
    let mut all = String::new();
    for keys in [false, true] {
        for design in [Design::Sound].into_iter().chain(Design::TWINS) {
            let of_crate = findings(harness(design, keys, false).explore().report().unwrap());
            let of_model = findings(&check(&model(design, keys), &Limits::default()).unwrap());
            assert_eq!(of_crate, of_model, "{design:?}, keys: {keys}");
            if design == Design::Sound || !keys {
                assert_eq!(of_crate.is_empty(), design == Design::Sound, "{design:?}: {of_crate:?}");
            }
            all += &format!("{design:?}, keys: {keys}\n");
            all.extend(of_crate.iter().map(|line| format!("  {line}\n")));
        }
    }
    insta::assert_snapshot!(all);
}

#[test]
fn the_protocol_holds_with_a_provider_that_declines() {
    harness(Design::Sound, false, true).check();
    harness(Design::Sound, true, true).check();
}

#[test]
fn a_pass_over_two_records_at_once_holds() {
    let mut harness = Harness::new();
    let (store, payments) = (harness.service("store", Rows::new("rows")), harness.provider("payments"));
    let fakes = Fakes { store, payments, desk: harness.operator("desk"), keys: true };
    let driver = move || Driver {
        policy: impatient_policy(true),
        store: fakes,
        provider: fakes,
        desk: fakes,
        clock: || Time(0),
    };
    let charge = async move |request| Ok(answer(&driver().handle(order(&request)).await?));
    harness.handler("charge", charge).does(payments);
    harness.job("reconcile", async move || Ok(_ = driver().reconcile().await?));
    harness.max_faults(0);
    harness.check();
}
