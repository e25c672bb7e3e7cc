//! Several calls at once, cancelled calls, and destructors.

use std::cell::RefCell;

use futures_util::future::join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use unavez_harness::*;

use crate::{assert_refused, findings, task};

fn never(harness: &mut Harness, db: Table<u32>, name: &str, keys: &'static [&str]) {
    harness.invariant(name, move |world| !db.rows(world).keys().eq(keys));
}

#[test]
fn joined_calls_arrive_in_either_order_and_awaited_ones_in_one() {
    let writing = |joined: bool| {
        let (mut harness, db) = task(async move |db| {
            let (a, b) = (db.put("a", 1), db.put("b", 1));
            let (a, b) = if joined { tokio::join!(a, b) } else { (a.await, b.await) };
            Ok(a.and(b)?)
        });
        never(&mut harness, db, "b first", &["b"]);
        findings(harness)
    };
    assert_eq!(writing(false), [""; 0]);
    assert_eq!(writing(true), ["invariant:b first"]);
}

#[test]
fn replies_can_come_back_in_another_order_than_their_calls_arrived() {
    let (harness, _) = task(async |db| {
        let heard = RefCell::new(Vec::new());
        let claim = async |row| {
            let won = db.insert("k", row).await;
            heard.borrow_mut().push(won);
        };
        tokio::join!(claim(1), claim(2));
        assert_eq!(heard.borrow()[0], Ok(true));
        Ok(())
    });
    assert_eq!(findings(harness), ["assertion"]);
}

#[test]
fn equal_calls_at_once_each_get_their_own_reply() {
    let (harness, _) = task(async |db| {
        let claims = join_all([1, 1, 1].map(|row| db.insert("k", row))).await;
        assert_eq!(claims.iter().filter(|won| **won == Ok(true)).count(), 1);
        Ok(())
    });
    harness.check();
}

#[test]
fn the_call_that_loses_a_select_may_or_may_not_take_effect() {
    for (expected, finding) in [(1, "assertion"), (2, "assertion"), (0, "")] {
        let (harness, _) = task(async move |db| {
            tokio::select! { _ = db.put("a", 1) => {}, _ = db.put("b", 1) => {} }
            assert_ne!(db.scan().await?.len(), expected);
            Ok(())
        });
        assert_eq!(findings(harness).concat(), finding);
    }
}

#[test]
fn a_call_that_try_join_drops_can_land_after_the_clean_up() {
    let cleaning = |waits_for_both: bool| {
        let (mut harness, db) = task(async move |db| {
            let refused = async { db.get("a").await.and(Err::<(), _>(Timeout)) };
            if waits_for_both {
                _ = tokio::join!(refused, db.put("b", 1));
            } else {
                _ = tokio::try_join!(refused, db.put("b", 1));
            }
            Ok(db.delete("b").await?)
        });
        harness.eventually("clean", move |world| db.rows(world).is_empty());
        findings(harness)
    };
    assert_eq!(cleaning(true), [""; 0]);
    assert_eq!(cleaning(false), ["unmet-goal"]);
}

struct Release(Table<u32>);

impl Drop for Release {
    fn drop(&mut self) {
        self.0.delete("lock").detach();
    }
}

#[test]
fn a_destructor_runs_on_return_and_on_an_error_but_not_in_a_crash_or_a_pause() {
    let guarded = |faults, fails: bool| {
        let (mut harness, db) = task(async move |db| {
            if !db.insert("lock", 1).await? {
                return Ok(());
            }
            let _release = Release(db);
            assert_eq!(db.get("lock").await?, Some(1));
            if fails && choose([true, false]) { Err("out of stock".into()) } else { Ok(()) }
        });
        harness.max_faults(faults).assume_no([Fault::LostRequest, Fault::LostReply, Fault::LateRequest], "");
        harness.eventually("released", move |world| db.rows(world).is_empty());
        findings(harness)
    };
    assert_eq!(guarded(0, false), [""; 0]);
    assert_eq!(guarded(0, true), [""; 0]);
    assert_eq!(guarded(1, false), ["unmet-goal with crash"]);
}

#[test]
fn a_destructor_that_panics_counts_only_where_it_really_runs() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("neither committed nor rolled back");
        }
    }
    let (mut harness, _) = task(async |db| {
        let bomb = Bomb;
        db.put("k", 1).await?;
        std::mem::forget(bomb);
        Ok(())
    });
    harness.max_faults(1).assume_no([Fault::LostReply, Fault::LateRequest], "");
    assert_eq!(findings(harness), ["assertion with lost-request"]);
}

#[test]
fn a_destructor_that_blocks_on_a_call_is_refused() {
    struct Blocking(Table<u32>);
    impl Drop for Blocking {
        fn drop(&mut self) {
            _ = pollster::block_on(self.0.delete("lock"));
        }
    }
    let (mut harness, _) = task(async |db| {
        let _guard = Blocking(db);
        Ok(db.put("lock", 1).await?)
    });
    harness.timeout(std::time::Duration::from_secs(3));
    assert_refused(harness, "A destructor can send a call with `detach`");
}

#[test]
fn what_cannot_be_explored_at_once_is_refused() {
    let (harness, _) = task(async |db| Ok(_ = join_all((0..7).map(|key| db.get(key))).await));
    assert_refused(harness, "more than 6 calls under way");

    let (harness, _) = task(async |db| Ok(tokio::join!(biased; db.put("k", 1), async { checkpoint(()) }).0?));
    assert_refused(harness, "a checkpoint is reached while another call");
}

#[test]
fn spawned_tasks_and_unordered_futures_race_like_joined_ones() {
    let (mut spawning, db) = task(async |db| {
        let (a, b) = (tokio::spawn(db.put("a", 1)), tokio::spawn(db.put("b", 1)));
        let heartbeat = tokio::spawn(tokio::time::sleep(std::time::Duration::from_secs(1)));
        a.await?.and(b.await?)?;
        heartbeat.abort();
        Ok(())
    });
    never(&mut spawning, db, "b first", &["b"]);
    assert_eq!(findings(spawning), ["invariant:b first"]);

    let (mut unordered, db) = task(async |db| {
        let mut writes = FuturesUnordered::from_iter([db.put("a", 1), db.put("b", 1)]);
        while writes.next().await.is_some() {
            db.get("a").await?;
        }
        Ok(())
    });
    never(&mut unordered, db, "b first", &["b"]);
    assert_eq!(findings(unordered), ["invariant:b first"]);
}

#[test]
fn a_call_that_waits_does_not_hold_up_the_others() {
    let joining = |opens: bool| {
        let (mut harness, _) = task(async |_| Ok(()));
        let gate = harness.service("gate", false);
        let pass = move || gate.call("pass", (), |open, context, ()| context.wait(*open));
        let set = move || gate.call("set", opens, |open, _, opens| *open = opens);
        harness.task("join", async move || Ok(_ = tokio::join!(pass(), set())));
        findings(harness)
    };
    assert_eq!(joining(true), [""; 0]);
    assert_eq!(joining(false), ["stuck"]);
}
