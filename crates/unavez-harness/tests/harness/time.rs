//! Timers, clocks and random numbers, in code that knows nothing of the harness.

use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use tokio::time::{sleep, timeout};
use unavez_harness::*;
use uuid::Uuid;

use crate::{assert_refused, findings, task};

const LIMIT: Duration = Duration::from_secs(5);

fn seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

/// One order for one provider, whose keys last.
#[track_caller]
fn charging(
    code: impl AsyncFn(Provider, Request) -> Result<Answer, Failure> + Send + Sync + 'static,
) -> Harness {
    let mut harness = Harness::new();
    let payments = harness.provider("payments");
    harness.handler("charge", async move |request| code(payments, request).await).does(payments);
    harness
        .request(Request::new("order-1").may_reject())
        .max_faults(2)
        .assume_no([Fault::KeyExpiry], "keys last");
    harness
}

fn keyed_by(key: fn(&Request) -> String) -> Vec<String> {
    findings(charging(async move |payments, request| {
        payments.act_with_key(&request, key(&request)).await?;
        Ok(Answer::Done)
    }))
}

#[test]
fn a_key_from_the_clock_or_from_any_generator_is_unstable() {
    assert_eq!(keyed_by(|request| request.id.clone()), [""; 0]);
    let unstable: [fn(&Request) -> String; 5] = [
        |request| format!("{} {}", request.id, seconds()),
        |request| format!("{} {}", request.id, seconds() / 86_400),
        |_| Uuid::new_v4().to_string(),
        |_| rand::random::<u64>().to_string(),
        |_| old_rand::random::<u64>().to_string(),
    ];
    for key in unstable {
        let found = keyed_by(key);
        for fault in ["crash", "duplicate", "lost-reply"] {
            assert!(found.contains(&format!("duplicate-action with {fault}")), "{found:?}");
        }
    }
}

#[test]
fn an_id_that_is_drawn_at_the_start_is_new_after_a_restart() {
    let with = |uses_it: bool| {
        let mut harness = Harness::new();
        let (payments, instance) = (harness.provider("payments"), harness.on_start(Uuid::new_v4));
        let charge = async move |request: Request| {
            let key = format!("{} {:?}", request.id, Some(instance.get()).filter(|_| uses_it));
            payments.act_with_key(&request, key).await?;
            Ok(Answer::Done)
        };
        harness.handler("charge", charge).does(payments);
        harness.request("order-1").processes(1).max_faults(1).assume_no([Fault::KeyExpiry], "");
        findings(harness)
    };
    assert_eq!(with(false), [""; 0]);
    assert_eq!(with(true), ["duplicate-action with crash"]);
}

#[test]
fn what_is_drawn_once_for_all_runs_is_refused() {
    let (mut harness, db) = task(async |_| Ok(()));
    let (instance, line) = (Uuid::new_v4(), line!());
    harness.task("write", async move || Ok(db.put(instance, 1).await?));
    assert_refused(harness, &format!("time.rs:{line}"));

    let (harness, _) = task(async |_| Ok(()));
    let _started = SystemTime::now();
    assert_refused(harness, "the clock is read while the check is declared");

    let earlier = Uuid::new_v4();
    assert_refused(task(async move |db| Ok(db.put(earlier, 1).await?)).0, "a random number is read while");

    static ONCE: OnceLock<Uuid> = OnceLock::new();
    assert_refused(
        task(async |db| Ok(db.put(ONCE.get_or_init(Uuid::new_v4), 1).await?)).0,
        "only the first time",
    );
}

#[test]
fn giving_up_after_a_while_is_a_false_rejection_on_each_clock() {
    fn giving_up<T: Send + 'static>(start: fn() -> T, elapsed: fn(&T) -> Duration) -> Vec<String> {
        findings(charging(async move |payments, request| {
            let start = start();
            match payments.act_with_key(&request, &request.id).await {
                Ok(()) => Ok(Answer::Done),
                Err(_) if elapsed(&start) > LIMIT => Ok(Answer::Rejected),
                Err(_) => Ok(Answer::Retry),
            }
        }))
    }
    let lost_reply = "false-rejection with lost-reply".to_owned();
    assert!(giving_up(Instant::now, Instant::elapsed).contains(&lost_reply));
    assert!(giving_up(tokio::time::Instant::now, tokio::time::Instant::elapsed).contains(&lost_reply));
    let on_the_wall = giving_up(SystemTime::now, |start| start.elapsed().unwrap());
    assert!(on_the_wall.contains(&"false-rejection with lost-reply and pause".to_owned()), "{on_the_wall:?}");
}

#[test]
fn a_delay_is_found_wherever_it_shows_and_between_two_limits() {
    let (mut harness, _) = task(async |db| {
        let start = Instant::now();
        db.get("a").await?;
        let took = start.elapsed();
        db.get("b").await?;
        if took > 100 * LIMIT {
            return Ok(db.put("very slow", 1).await?);
        }
        db.get("c").await?;
        assert!(took < LIMIT);
        Ok(())
    });
    harness.max_faults(1);
    assert_eq!(findings(harness), ["assertion with pause"]);
}

#[test]
fn a_timeout_fires_at_any_call_that_it_covers() {
    let on_timeout = |answer| {
        findings(charging(async move |payments, request| {
            let charge = async {
                payments.find(&request).await?;
                payments.act_with_key(&request, &request.id).await
            };
            match timeout(LIMIT, charge).await {
                Ok(result) => Ok(result.map(|()| Answer::Done)?),
                Err(_) => Ok(answer),
            }
        }))
    };
    assert_eq!(on_timeout(Answer::Retry), [""; 0]);
    let found = on_timeout(Answer::Rejected);
    for fault in ["late-request", "lost-reply", "pause"] {
        assert!(found.contains(&format!("false-rejection with {fault}")), "{found:?}");
    }
}

#[test]
fn retrying_with_timeouts_sleeps_and_jitter_ends() {
    charging(async |payments, request| {
        while !matches!(timeout(LIMIT, payments.act_with_key(&request, &request.id)).await, Ok(Ok(()))) {
            sleep(Duration::from_millis(rand::random_range(1..100))).await;
        }
        Ok(Answer::Done)
    })
    .check();
}

#[test]
fn every_clock_moves_with_a_sleep() {
    let (harness, _) = task(async |_| {
        let (start, wall) = (Instant::now(), SystemTime::now());
        let task = tokio::spawn(async move { (sleep(LIMIT).await, start.elapsed()).1 });
        sleep(2 * LIMIT).await;
        assert_eq!([task.await?, start.elapsed(), wall.elapsed()?], [LIMIT, 2 * LIMIT, 2 * LIMIT]);
        Ok(())
    });
    harness.check();
}

#[test]
fn a_timeout_on_a_call_that_waits_needs_no_fault() {
    let (mut harness, db) = task(async |_| Ok(()));
    let queue = harness.queue::<u8>("queue");
    harness.task("idle", async move || {
        timeout(LIMIT, queue.receive()).await.unwrap_err();
        Ok(db.put("idle", 1).await?)
    });
    harness.eventually("idle", move |world| !db.rows(world).is_empty());
    harness.check();
}

#[test]
fn random_ids_differ_between_attempts_and_hold_a_lock() {
    let mut harness = Harness::new();
    let (locks, rows) = (harness.table("locks"), harness.table("rows"));
    let add = async move || {
        let token = Uuid::new_v4();
        let is_mine = locks.insert("lock", token).await?;
        assert_eq!(locks.get("lock").await? == Some(token), is_mine);
        assert!(rows.insert(Uuid::new_v4(), SystemTime::now()).await?);
        Ok(())
    };
    harness.task("add", add).workers(2);
    harness.max_faults(1);
    harness.check();
}

/// A handler that takes a lease of a minute, and a job that takes over once that has run out.
fn leasing() -> Harness {
    let mut harness = Harness::new();
    let (leases, payments) = (harness.table::<u64>("leases"), harness.provider("payments"));
    let charge = async move |id: &str| -> Result<(), Failure> {
        if !payments.find(id).await? {
            payments.act(id).await?;
        }
        Ok(leases.put(id, u64::MAX).await?)
    };
    let accept = async move |request: Request| {
        if leases.insert(&request.id, seconds() + 60).await? {
            charge(&request.id).await?;
        }
        Ok(Answer::Accepted)
    };
    harness.handler("accept", accept).does(payments);
    harness.job("sweep", async move || {
        let _trace_id = Uuid::new_v4();
        let now = seconds();
        for (id, until) in leases.scan().await? {
            if until < now && leases.swap(&id, Some(until), now + 60).await? {
                charge(&id).await?;
            }
        }
        sleep(LIMIT).await;
        Ok(())
    });
    harness.request("order-1").max_faults(2).assume_no([Fault::StaleRead, Fault::LateRequest], "");
    harness
}

#[test]
fn a_polling_job_that_reads_the_clock_ends_and_a_lease_runs_out_under_its_holder_only_in_a_pause() {
    assert_eq!(findings(leasing()), ["duplicate-action with pause"]);
    let mut harness = leasing();
    harness.assume_no([Fault::Pause], "");
    let outcome = harness.explore();
    outcome.assert_holds();
    assert!(outcome.to_string().contains("400 days"), "{outcome}");

    let mut harness = leasing();
    harness.clock_steps([]);
    assert_refused(harness, "the clock needs a step");
}

#[test]
fn a_coin_or_a_small_random_number_is_refused() {
    let coin = task(async |db| if rand::random() { Ok(db.delete("k").await?) } else { Ok(()) });
    assert_refused(coin.0, "Use `choose` for a coin");
    assert_refused(
        task(async |db| Ok(db.put("shard", rand::random_range(0..3)).await?)).0,
        "Use `choose` for a coin",
    );
    let after_an_id = task(async |db| {
        db.put(Uuid::new_v4(), 1).await?;
        if rand::random() { Ok(db.delete("k").await?) } else { Ok(()) }
    });
    assert_refused(after_an_id.0, "Use `choose` for a coin");
}

#[test]
fn a_method_that_reads_the_clock_is_refused() {
    let (mut harness, _) = task(async |_| Ok(()));
    let stamp = harness.service("stamp", 0);
    harness.task("stamp", async move || Ok(stamp.call("set", (), |at, _, ()| *at = seconds()).await?));
    assert_refused(harness, "`stamp.set` reads the clock");
}

#[test]
fn a_job_that_takes_and_releases_a_lock_in_each_round_ends() {
    let locking = |heeds_the_lock: bool| {
        let mut harness = Harness::new();
        let locks = harness.table("locks");
        let round = async move || {
            let mine = (Uuid::new_v4(), seconds() + 60);
            if locks.insert("lock", mine).await? || !heeds_the_lock {
                assert_eq!(locks.get("lock").await?, Some(mine));
                locks.delete("lock").await?;
            }
            Ok(())
        };
        harness.max_faults(0).job("round", round).workers(2);
        findings(harness)
    };
    assert_eq!(locking(true), [""; 0]);
    assert_eq!(locking(false), ["assertion"]);
}

#[test]
fn an_instant_that_means_something_outside_its_attempt_is_refused() {
    let as_key = task(async |db| Ok(db.put(format!("{:?}", Instant::now()), 1).await?));
    assert_refused(as_key.0, "passes an `Instant` on");
    let start = Instant::now();
    let since_start = task(async move |db| Ok(db.put("at", start.elapsed().as_secs() as u32).await?));
    assert_refused(since_start.0, "passes an `Instant` on");
}

#[test]
fn a_heartbeat_beside_the_work_ends() {
    let mut harness = Harness::new();
    let (beats, payments) = (harness.table("beats"), harness.provider("payments"));
    let charge = async move |request: Request| {
        let heartbeat = tokio::spawn(async move {
            let mut interval = tokio::time::interval(LIMIT);
            loop {
                interval.tick().await;
                _ = beats.put("alive", ()).await;
            }
        });
        let result = payments.act_with_key(&request, &request.id).await;
        heartbeat.abort();
        Ok(result.map(|()| Answer::Done)?)
    };
    harness.request("order-1").max_faults(1).handler("charge", charge).does(payments).workers(1);
    harness.assume_no([Fault::KeyExpiry], "").max_calls(60);
    harness.check();
}

#[test]
fn an_endless_loop_that_reads_the_clock_ends_at_a_checkpoint_or_a_timeout() {
    for has_checkpoint in [true, false] {
        let mut harness = Harness::new();
        let due = harness.table("due");
        harness.task("schedule", async move || Ok(_ = due.insert("mail", seconds() + 3600).await?));
        let poll = async move || -> Result<(), Failure> {
            loop {
                if has_checkpoint {
                    checkpoint(());
                }
                let now = seconds();
                if due.get("mail").await?.is_some_and(|at| at != 0 && at <= now) {
                    due.put("mail", 0).await?;
                }
                sleep(LIMIT).await;
            }
        };
        harness.job("poll", async move || {
            if has_checkpoint { poll().await } else { timeout(LIMIT + LIMIT / 2, poll()).await? }
        });
        harness.max_faults(1).eventually("sent", move |world| due.rows(world).get("mail") == Some(&0));
        harness.check();
    }
}
