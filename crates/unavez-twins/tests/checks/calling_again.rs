//! One more call without a key, under the harness and under loom: after a call that never left, not after one
//! that got no answer, and on the owner's word.

use unavez_harness::{Fault, Harness, Outcome as Checked, Rows};
use unavez_loom::Threads;
use unavez_loom::loom::sync::Mutex;
use unavez_protocol::*;
use unavez_twins::{Design, impatient_policy};

use crate::on_harness::Fakes;
use crate::under_loom::Outside;
use crate::{Row, answer, order};

/// A provider as one attempt reaches it. Its searches miss.
#[derive(Clone, Copy)]
enum Line<P> {
    Open(P),
    Refused,
    LosesReplies(P),
}

impl<P: blocking::Provider> blocking::Provider for Line<P> {
    fn act(&self, call: &Call) -> Result<Outcome, Failure> {
        match self {
            Self::Open(provider) => provider.act(call),
            Self::Refused => Err(NotSent::because("connection refused")),
            Self::LosesReplies(provider) => provider.act(call).and(Err("timed out".into())),
        }
    }

    fn search(&self, _: &Request) -> Result<Option<Payload>, Failure> {
        Ok(None)
    }
}

impl asynchronous::Provider for Line<Fakes> {
    async fn act(&self, call: &Call) -> Result<Outcome, Failure> {
        match self {
            Self::Open(provider) | Self::LosesReplies(provider) => provider.act(call).await,
            Self::Refused => Err(NotSent::because("connection refused")),
        }
    }

    async fn search(&self, _: &Request) -> Result<Option<Payload>, Failure> {
        Ok(None)
    }
}

fn policy() -> Policy {
    Policy { max_attempts: 2, ..impatient_policy(false) }
}

/// The record of an order whose calls never left, and which is with its owner.
fn escalated() -> Record {
    struct Deaf;
    impl blocking::Desk for Deaf {
        fn notify(&self, _: &Case) -> Result<(), Failure> {
            Ok(())
        }
    }
    let (policy, store, provider) = (impatient_policy(false), MemoryStore::new(), Line::<Outside>::Refused);
    let (driver, order) = (
        blocking::Driver { policy, store, provider, desk: Deaf, clock: || Time(0) },
        order(&"order-1".into()),
    );
    _ = driver.handle(order.clone()).unwrap();
    assert_eq!(driver.reconcile().unwrap().escalated, 1);
    driver.load(&order.key).unwrap().unwrap()
}

/// The harness loses replies by itself, and its timers end calls at their deadline.
fn on_harness(design: Design, twin: Design) -> Checked {
    let mut harness = Harness::new();
    let mut rows = Rows::new("rows");
    if twin == Design::DecisionUsedTwice {
        rows.insert("order-1".to_owned(), Row(escalated()));
    }
    let (store, payments, desk) =
        (harness.service("store", rows), harness.provider("payments"), harness.operator("desk"));
    let fakes = Fakes { store, payments, desk, keys: false };
    let driver = move |provider, now| asynchronous::Driver {
        policy: policy(),
        store: fakes,
        provider,
        desk: fakes,
        clock: move || Time(now),
    };
    let line = if twin == Design::UnsentCallKept { Line::Refused } else { Line::Open(fakes) };
    let charge = async move |request| {
        Ok(answer(&driver(line, 0).run(design.handler(&policy(), order(&request))).await?))
    };
    // A reconciler that overtakes the handler cannot know that its call never left, and calls a person.
    harness
        .request(unavez_harness::Request::new("order-1").may_reject())
        .max_faults(1)
        .handler("charge", charge)
        .does(payments)
        .workers(1);
    harness.job("reconcile", async move || {
        let driver = driver(Line::Open(fakes), 0);
        _ = if design == Design::Sound {
            driver.reconcile().await
        } else {
            driver.run(design.reconciler(&policy())).await
        }?;
        Ok(())
    });
    if twin == Design::DecisionUsedTwice {
        let case = escalated().case().unwrap();
        harness
            .task("owner", async move || Ok(_ = driver(line, 1).run(design.try_again(&case)).await?))
            .workers(2);
    }
    harness.assume_no([Fault::KeyExpiry], "there are no keys");
    harness.explore()
}

fn under_loom(design: Design, twin: Design) -> Checked {
    let record = (twin == Design::DecisionUsedTwice).then(escalated);
    let case = record.as_ref().and_then(Record::case);
    let setup = move || {
        let mut records = Records::default();
        record.iter().for_each(|record| _ = records.insert(record));
        Mutex::new(records)
    };
    let policy = move || if twin == Design::DecisionUsedTwice { impatient_policy(false) } else { policy() };
    Threads::new(setup)
        .does("payments")
        .workers(1)
        .handler("charge", move |records, attempt, request| {
            let outside = Outside { records, attempt };
            let provider =
                if twin == Design::UnsentCallKept { Line::Refused } else { Line::LosesReplies(outside) };
            let driver = blocking::Driver {
                policy: policy(),
                store: outside,
                provider,
                desk: outside,
                clock: || Time(0),
            };
            Ok(answer(&driver.run(design.handler(&driver.policy, order(request)))?))
        })
        .job("reconcile", move |records, attempt| {
            let outside = Outside { records, attempt };
            let provider = if case.is_some() { Line::LosesReplies(outside) } else { Line::Open(outside) };
            let at = |now| blocking::Driver {
                policy: policy(),
                store: outside,
                provider,
                desk: outside,
                clock: move || Time(now),
            };
            if let Some(case) = &case {
                _ = at(1).run(design.try_again(case))?;
            }
            at(0).run(design.reconciler(&policy()))?;
            Ok(())
        })
        .explore()
}

fn tells_the_protocol_from_each_twin(check: fn(Design, Design) -> Checked) {
    for twin in Design::RETRY_TWINS {
        check(Design::Sound, twin).assert_holds();
        let broken = check(twin, twin);
        let acts_twice =
            |found: &unavez_harness::Found| found.property == unavez_harness::Property::DuplicateAction;
        assert!(broken.findings().iter().any(acts_twice), "{twin:?}: {broken}");
    }
}

#[test]
fn the_harness_tells_the_protocol_from_each_twin() {
    tells_the_protocol_from_each_twin(on_harness);
}

#[test]
fn loom_tells_the_protocol_from_each_twin() {
    tells_the_protocol_from_each_twin(under_loom);
}

#[test]
fn a_call_that_ends_at_its_deadline_may_have_been_sent() {
    let twin = Design::TimeoutAsNotSent;
    assert!(on_harness(twin, twin).findings().iter().any(|found| found.faults == ["pause"]));
}
