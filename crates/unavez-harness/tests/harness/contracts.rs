//! The contracts as fakes: each with a design that it must let pass, and one that it must catch.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use unavez_harness::*;

use crate::{assert_refused, findings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Account {
    balance: u64,
}

/// Two tasks that each add one to a balance.
fn adding(
    isolation: Isolation,
    add: impl AsyncFn(Postgres) -> Result<(), Failure> + Send + Sync + 'static,
) -> Harness {
    let mut harness = Harness::new();
    let db = harness.postgres_at("db", isolation);
    let accounts = db.table("accounts");
    harness.row(accounts, "ana", &Account { balance: 0 });
    harness.max_faults(0).task("add", async move || add(db).await).workers(2);
    harness.eventually("two", move |world| accounts.rows(world)["ana"].balance == 2);
    harness
}

#[test]
fn an_update_is_lost_only_at_read_committed_without_a_lock() {
    let with = |isolation, locks: bool| {
        findings(adding(isolation, async move |db| {
            let transaction = db.begin().await?;
            let accounts = transaction.table::<Account>("accounts");
            let old = if locks { accounts.get_for_update("ana") } else { accounts.get("ana") }.await?;
            accounts.update("ana", &Account { balance: old.unwrap().balance + 1 }).await?;
            Ok(transaction.commit().await?)
        }))
    };
    assert_eq!(with(Isolation::ReadCommitted, false), ["unmet-goal"]);
    assert_eq!(with(Isolation::ReadCommitted, true), [""; 0]);
    assert_eq!(with(Isolation::RepeatableRead, false), [""; 0]);
}

#[test]
fn a_function_runs_inside_its_statement() {
    adding(Isolation::ReadCommitted, async |db| {
        let accounts = db.table::<Account>("accounts");
        assert_eq!(accounts.update_with("ana", (), |_, ()| None).await?, None);
        let new =
            accounts.update_with("ana", 1, |old, more| Some(Account { balance: old.balance + more })).await?;
        let rich = accounts
            .select()
            .filter(new.unwrap().balance, |row, least| row.balance >= *least)
            .fetch()
            .await?;
        assert_eq!(rich.len(), 1);
        assert!(accounts.select().filter((), |row, ()| row.balance > 2).fetch().await?.is_empty());
        Ok(())
    })
    .check();
}

#[test]
fn a_dropped_transaction_rolls_back_before_the_next_statement() {
    adding(Isolation::ReadCommitted, async |db| {
        let transaction = db.begin().await?;
        transaction.table("accounts").upsert("ana", &Account { balance: u64::MAX }).await?;
        let taken = transaction.table("accounts").insert("ana", &Account { balance: 7 }).await.unwrap_err();
        assert!(taken.is("UniqueViolation") && !taken.is_timeout());
        drop(transaction);
        db.table("accounts")
            .update_with("ana", (), |old: Account, ()| Some(Account { balance: old.balance + 1 }))
            .await?;
        Ok(())
    })
    .check();
}

#[test]
fn a_commit_that_times_out_may_have_happened_and_a_block_loses_its_connection() {
    let mut harness = Harness::new();
    let db = harness.postgres("db");
    let place = async move |request: Request| {
        let transaction = db.begin().await?;
        let has_failed = transaction.act(&request).await.is_err();
        let committed = transaction.commit().await;
        assert!(!has_failed || committed.is_err());
        Ok(if committed.is_ok() { Answer::Done } else { Answer::Rejected })
    };
    harness.handler("place", place).does(db);
    harness
        .request(Request::new("order-1").may_reject())
        .max_faults(1)
        .assume_no([Fault::Duplicate, Fault::Crash], "");
    let found = findings(harness);
    assert!(found.contains(&"false-rejection with late-request".to_owned()), "{found:?}");
    assert!(!found.concat().contains("assertion"), "{found:?}");
}

#[test]
fn what_a_contract_cannot_do_is_refused() {
    let refused = |code: fn(Postgres) -> Call<Option<bool>, ContractError>, reason| {
        assert_refused(adding(Isolation::ReadCommitted, async move |db| Ok(_ = code(db).await)), reason);
    };
    refused(|db| db.table("accounts").get("ana"), "which is no `core::option::Option<bool>`");
    refused(|db| Contract::from(db).call("gett", Arguments::new()), "did you mean `get`");
    refused(|db| Contract::from(db).call("get", Arguments::new()), "TypeError");
    let beside = adding(Isolation::ReadCommitted, async |db| {
        let _transaction = db.begin().await?;
        Ok(_ = db.nextval("ids").await)
    });
    assert_refused(beside, "is not in the transaction");
    let mut harness = adding(Isolation::ReadCommitted, async |_| Ok(()));
    harness.contract("cache", "reddis", "Redis()");
    assert_refused(harness, "redis");
}

#[test]
fn the_client_of_redis_resends_unless_that_is_turned_off() {
    let counting = |constructor| {
        let mut harness = Harness::new();
        let redis = Redis::from(harness.contract("redis", "redis", constructor));
        harness.task("count", async move || {
            assert_ne!(redis.incr("n").await, Ok(2));
            if redis.set_nx("lock", "mine", Some(Duration::from_secs(9))).await == Ok(true) {
                _ = redis.compare_and_delete("lock", "mine").await;
            }
            Ok(())
        });
        harness.max_faults(1).assume_no([Fault::Crash, Fault::LateRequest], "");
        findings(harness)
    };
    assert_eq!(counting("Redis()"), ["assertion with lost-reply"]);
    assert_eq!(counting("Redis(resends=False)"), [""; 0]);
}

#[test]
fn a_message_that_is_deleted_first_is_lost_in_a_crash() {
    let consuming = |deletes_first: bool| {
        let mut harness = Harness::new();
        let (queue, shipped) = (harness.sqs::<String>("queue"), harness.table("shipped"));
        let accept =
            async move |request: Request| Ok(queue.send(&request.id).await.map(|()| Answer::Accepted)?);
        harness.handler("accept", accept).does(shipped).workers(1);
        harness.job("ship", async move || {
            let (id, receipt) = queue.receive().await?;
            let receipt = receipt.to_string().parse()?;
            if deletes_first {
                queue.delete(&receipt).await?;
            }
            shipped.insert_acting(&id, true, &id).await?;
            Ok(queue.delete(&receipt).await?)
        });
        harness.request("order-1").max_faults(1);
        findings(harness)
    };
    assert_eq!(consuming(false), [""; 0]);
    assert!(consuming(true).contains(&"stuck with crash".to_owned()));
}

#[test]
fn stripe_charges_once_only_with_a_key() {
    let charging = |keyed: bool| {
        let mut harness = Harness::new();
        let stripe = harness.stripe("stripe");
        let charge = async move |request: Request| {
            let intent = stripe.create_payment_intent(&request, true, keyed.then_some(&request.id)).await?;
            assert_eq!(stripe.retrieve_payment_intent(&intent.id).await?.id, intent.id);
            Ok(if intent.status == "succeeded" { Answer::Done } else { Answer::Unknown })
        };
        harness.handler("charge", charge).does(stripe);
        harness.request("order-1").max_faults(1).assume_no([Fault::KeyExpiry], "");
        findings(harness).contains(&"duplicate-action with crash".to_owned())
    };
    assert_eq!([charging(true), charging(false)], [false, true]);
}

#[test]
fn a_table_finds_a_lost_update_without_an_invariant() {
    let mut harness = Harness::new();
    let totals = harness.table::<Vec<String>>("totals");
    let add = async move |request: Request| {
        let ids = totals.get("all").await?.unwrap_or_default();
        if !ids.contains(&request.id) {
            totals.put_acting("all", [ids, vec![request.id.clone()]].concat(), &request).await?;
        }
        Ok(Answer::Done)
    };
    harness.handler("add", add).does(totals);
    harness.max_faults(0);
    assert_eq!(findings(harness), ["false-confirmation"]);
}

#[test]
fn a_timeout_around_a_transaction_rolls_it_back_or_leaves_its_commit_open() {
    let on_timeout = |answer| {
        let mut harness = Harness::new();
        let db = harness.postgres("db");
        let place = async move |request: Request| {
            let work = async {
                let transaction = db.begin().await?;
                if transaction.table("orders").insert_or_ignore(&request.id, &true).await? {
                    transaction.act(&request).await?;
                }
                transaction.commit().await
            };
            match tokio::time::timeout(Duration::from_secs(5), work).await {
                Ok(result) => Ok(result.map(|()| Answer::Done)?),
                Err(_) => Ok(answer),
            }
        };
        harness.request(Request::new("order-1").may_reject()).max_faults(1).handler("place", place).does(db);
        findings(harness)
    };
    assert_eq!(on_timeout(Answer::Retry), [""; 0]);
    assert!(on_timeout(Answer::Rejected).contains(&"false-rejection with pause".to_owned()));
}

#[test]
fn two_relays_share_an_outbox_only_if_they_lock_its_rows() {
    let relaying = |locks: bool| {
        let mut harness = Harness::new();
        let (db, mail) = (harness.postgres("db"), harness.provider("mail"));
        let relay = async move || {
            let transaction = db.begin().await?;
            let outbox = transaction.table::<bool>("outbox");
            let due = if locks { outbox.select().for_update().skip_locked() } else { outbox.select() };
            for id in due.limit(1).fetch().await?.keys() {
                mail.act(id).await?;
                assert!(outbox.delete(id).await? || !locks);
            }
            Ok(transaction.commit().await?)
        };
        harness.row(db.table("outbox"), "welcome", &true).max_faults(0).job("relay", relay).workers(2);
        findings(harness)
    };
    assert_eq!(relaying(true), [""; 0]);
    assert_eq!(relaying(false), ["duplicate-action"]);
}

/// The handles name the contracts' methods and keywords as texts, which only a call can check.
#[test]
fn every_other_method_of_a_handle_fits_its_contract() {
    let mut harness = Harness::new();
    let (db, redis, fifo) = (
        harness.postgres_at("db", Isolation::Serializable),
        harness.redis("redis"),
        harness.sqs_fifo("fifo"),
    );
    let queue = harness.queue("queue");
    let calls = async move || {
        let transaction = db.begin().await?;
        transaction.advisory_xact_lock("a").await?;
        assert!(transaction.try_advisory_xact_lock("b").await?);
        assert_eq!(transaction.nextval("ids").await?, 1);
        transaction.rollback().await?;
        assert!(db.try_advisory_lock("a").await? && db.advisory_unlock("a").await?);

        redis.set("k", 7, None).await?;
        assert_eq!(redis.get("k").await?, Some(7));
        assert!(redis.pexpire("k", Duration::from_secs(9)).await? && redis.delete("k").await?);
        assert!(redis.set_nx("k", "mine", None).await? && !redis.set_nx("k", "theirs", None).await?);
        assert!(
            !redis.compare_and_delete("k", "theirs").await? && redis.compare_and_delete("k", "mine").await?
        );

        fifo.send_fifo(&7, "group", "first").await?;
        let (body, receipt) = fifo.receive().await?;
        fifo.delete(&receipt).await?;
        queue.send(body).await?;
        assert_eq!(queue.receive().await?, 7);
        queue.ack(7).await?;
        panic!("all is well");
    };
    harness.max_faults(0).task("calls", calls);
    let outcome = harness.explore();
    assert!(outcome.to_string().contains("all is well"), "{outcome}");

    let mut harness = Harness::new();
    let stripe = harness.stripe("stripe");
    let calls = async move |request: Request| {
        let unused = stripe.create_payment_intent(&request, false, None).await?;
        assert_eq!(stripe.cancel_payment_intent(&unused.id, None).await?.status, "canceled");
        let intent = stripe.create_payment_intent(&request, false, Some("create")).await?;
        let intent = stripe.confirm_payment_intent(&intent.id, Some("confirm")).await?;
        assert_eq!(stripe.list_payment_intents(&request).await?[0], intent);
        assert_eq!(stripe.search_payment_intents(&request).await?.len(), 2);
        stripe.create_refund(&request, Some("refund")).await?;
        assert_eq!(stripe.create_charge(&request, None).await?.status, "succeeded");
        panic!("all is well");
    };
    harness.request("order-1").max_faults(0).handler("calls", calls).does_nothing().may_repeat(stripe);
    let outcome = harness.explore();
    assert!(outcome.to_string().contains("all is well"), "{outcome}");
}
