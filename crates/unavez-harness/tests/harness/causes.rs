//! No cause depends on the types that the code uses, or on whose service it calls.

use unavez_harness::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Status {
    Reserved,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Row {
    version: u8,
    status: Status,
}

/// The causes of all findings, each once.
fn causes(harness: Harness) -> Vec<Option<String>> {
    let mut causes: Vec<_> =
        harness.explore().findings().into_iter().map(|found| found.cause.map(|it| it.to_string())).collect();
    causes.dedup();
    causes
}

fn reservation<V: Value + Copy>([reserved, done]: [V; 2]) -> Harness {
    let mut harness = Harness::new();
    let (orders, payments) = (harness.table("orders"), harness.provider("payments"));
    let charge = async move |request: Request| {
        if !orders.insert(&request.id, reserved).await? {
            return Ok(if orders.get(&request.id).await? == Some(done) {
                Answer::Done
            } else {
                Answer::Retry
            });
        }
        payments.act(&request).await?;
        orders.put(&request.id, done).await?;
        Ok(Answer::Done)
    };
    harness.request("order-1").max_faults(1).handler("charge", charge).does(payments);
    harness
}

fn counter<V: Value>(store: fn(usize) -> V) -> Harness {
    let mut harness = Harness::new();
    let counts = harness.table("counts");
    let count = async move || {
        let row = counts.get("n").await?;
        let seen = (1..3).find(|&n| row == Some(store(n))).unwrap_or(0);
        Ok(counts.put("n", store(seen + 1)).await?)
    };
    harness.max_faults(0).task("count", count).workers(2);
    harness.eventually("both", move |world| counts.rows(world).get("n") == Some(&store(2)));
    harness
}

#[test]
fn a_mark_can_be_of_any_type() {
    let rows = [Row { version: 1, status: Status::Reserved }, Row { version: 2, status: Status::Done }];
    for harness in [
        reservation(["reserved", "done"]),
        reservation([1, 2]),
        reservation([0, 1]),
        reservation([false, true]),
        reservation([Status::Reserved, Status::Done]),
        reservation(rows),
    ] {
        assert_eq!(causes(harness), [Some("orphaned-reservation".to_owned())]);
    }
}

#[test]
fn and_so_can_a_count() {
    for harness in [
        counter(|n| n),
        counter(|n| (n,)),
        counter(|n| "x".repeat(n)),
        counter(|n| Row { version: n as u8, status: Status::Done }),
    ] {
        assert_eq!(causes(harness), [Some("lost-update".to_owned())]);
    }
}

#[test]
fn a_service_of_ones_own_gets_the_same_cause() {
    let mut harness = Harness::new();
    let counts = harness.service("counts", Rows::<u8, u8>::new("rows"));
    let count = async move || {
        let seen = counts.call("load", (), |rows, _, ()| rows.get(&0).copied()).await?;
        Ok(counts.call("save", seen.unwrap_or(0) + 1, |rows, _, n| _ = rows.insert(0, n)).await?)
    };
    harness.max_faults(0).task("count", count).workers(2);
    harness.eventually("both", move |world| counts.state(world).get(&0) == Some(&2));
    assert_eq!(causes(harness), [Some("lost-update".to_owned())]);
}
