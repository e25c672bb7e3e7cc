//! Code that the harness cannot check never holds.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Instant;

use tokio::sync::oneshot;

use crate::{assert_refused, task};

const UNCONTROLLED: &str = "that the harness does not control";
const DIFFERS: &str = "behaves differently when its history is replayed";

fn coin() -> bool {
    RandomState::new().hash_one(0).is_multiple_of(2)
}

#[test]
fn awaiting_anything_but_a_fake_or_a_timer_is_refused() {
    assert_refused(task(async |_| std::future::pending().await).0, UNCONTROLLED);
    assert_refused(task(async |_| Ok(tokio::task::spawn_blocking(|| ()).await?)).0, UNCONTROLLED);
    assert_refused(task(async |_| Ok(tokio::spawn(std::future::pending()).await?)).0, UNCONTROLLED);
    let yielding = task(async |_| {
        loop {
            tokio::task::yield_now().await
        }
    });
    assert_refused(yielding.0, "runs on without reaching a call");
}

#[test]
fn so_is_racing_a_fake_against_it_and_the_line_is_that_of_the_await() {
    let line = line!() + 3;
    let (harness, _) = task(async |db| {
        let (_sender, shutdown) = oneshot::channel::<()>();
        let shutdown = async { shutdown.await.ok() };
        tokio::select! { _ = db.get("k") => Ok(()), _ = shutdown => panic!("the harness would never get here") }
    });
    let report = harness.explore().to_string();
    assert!(report.contains(UNCONTROLLED) && report.contains(&format!("refusals.rs:{line}")), "{report}");
}

#[tokio::test]
async fn a_task_that_outlives_its_attempt_is_refused() {
    assert_refused(task(async |db| Ok(_ = tokio::spawn(db.put("k", 1)))).0, "is still running");
}

#[test]
fn work_that_is_left_in_a_channel_is_refused_at_its_line() {
    let (roomy, _receiver) = tokio::sync::mpsc::channel(10_000);
    let (harness, line) = (task(async move |_| Ok(roomy.send(7).await?)).0, line!());
    let report = harness.explore().to_string();
    assert!(report.contains("outlives it") && report.contains(&format!("refusals.rs:{line}")), "{report}");

    let (unbounded, _receiver) = std::sync::mpsc::channel();
    assert_refused(task(async move |_| Ok(unbounded.send(7)?)).0, "outlives it");
    let (small, _receiver) = tokio::sync::mpsc::channel(50);
    assert_refused(task(async move |_| Ok(small.send(7).await?)).0, UNCONTROLLED);
}

#[test]
fn output_is_no_leak_and_a_log_can_be_allowed() {
    let printing = task(async |_| {
        print!(" ");
        Ok(())
    });
    printing.0.check();
    let log = Mutex::new(Vec::new());
    let (mut harness, _) = task(async move |_| {
        log.lock().unwrap().push("ran".to_owned());
        Ok(())
    });
    harness.allow_leaks("it is the test's log");
    let outcome = harness.explore();
    outcome.assert_holds();
    assert!(outcome.to_string().contains("the test's log"), "{outcome}");
}

#[test]
fn a_call_from_another_thread_is_refused() {
    let (harness, _) =
        task(async |db| Ok(_ = std::thread::spawn(move || pollster::block_on(db.put("k", 1))).join()));
    assert_refused(harness, "outside the harness's control");
}

#[test]
fn yielding_is_harmless() {
    let (harness, _) = task(async |db| {
        tokio::task::yield_now().await;
        Ok(db.put("k", 1).await?)
    });
    harness.check();
}

#[test]
fn a_global_counter_is_refused_with_both_behaviours() {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let (harness, _) = task(async |db| {
        db.get("k").await?;
        Ok(db.put("k", NEXT.fetch_add(1, SeqCst)).await?)
    });
    let outcome = harness.explore();
    assert_eq!(outcome.verdict(), None);
    insta::assert_snapshot!(outcome);
}

#[test]
fn a_coin_is_refused_even_in_the_last_step() {
    for _ in 0..20 {
        assert_refused(task(async |_| if coin() { Ok(()) } else { Err("tails".into()) }).0, DIFFERS);
    }
}

#[test]
fn the_order_of_a_hash_map_is_refused() {
    let (harness, _) = task(async |db| {
        for (key, row) in HashMap::from([("a", 1), ("b", 2)]) {
            db.put(key, row).await?;
        }
        Ok(())
    });
    assert_refused(harness, DIFFERS);
}

#[test]
fn memory_that_attempts_share_is_refused() {
    let cache = Mutex::new(HashSet::new());
    let (harness, _) = task(async move |db| {
        let is_new = cache.lock().unwrap().insert("k");
        if is_new {
            db.put("k", 1).await?;
        }
        Ok(())
    });
    assert_refused(harness, DIFFERS);
}

#[test]
fn a_method_or_an_invariant_that_tosses_a_coin_is_refused() {
    let (mut harness, _) = task(async |_| Ok(()));
    let side = harness.service("side", false);
    harness.task("toss", async move || Ok(side.call("toss", (), |side, _, ()| *side = coin()).await?));
    assert_refused(harness, "`side.toss` behaves differently");

    let (mut harness, _) = task(async |_| Ok(()));
    harness.invariant("lucky", |_| coin());
    assert_refused(harness, "`lucky` behaves differently");
}

#[test]
fn the_words_of_an_error_may_vary() {
    let (mut harness, _) =
        task(async |db| db.get("k").await.map(drop).map_err(|_| format!("{:?}", Instant::now()).into()));
    harness.max_faults(1);
    harness.check();
}
