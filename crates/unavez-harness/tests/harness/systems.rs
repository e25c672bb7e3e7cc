//! Several handlers, parts, promises for later, refunds, and the memory of a process.

use unavez_harness::*;

use crate::{assert_refused, findings};

fn harness() -> (Harness, Provider, Provider) {
    let mut harness = Harness::new();
    let (payments, mail) = (harness.provider("payments"), harness.provider("mail"));
    harness.max_faults(1).assume_no([Fault::KeyExpiry], "keys last");
    (harness, payments, mail)
}

#[test]
fn a_refund_has_a_handler_of_its_own() {
    let refunding = |cancels: bool| {
        let (mut harness, payments, _) = harness();
        let order = Request::new("order-1");
        let refund = Request::new("order-1").with_envelope("refund").after(&order);
        let charge = async move |request: Request| {
            Ok(payments.act_with_key(&request, &request.id).await.map(|()| Answer::Done)?)
        };
        harness.request(order).handler("charge", charge).does(payments);
        let cancel = async move |request: Request| {
            if cancels {
                payments.cancel(&request).await?;
            }
            Ok(Answer::Done)
        };
        harness.handler("refund", cancel).receives([refund]).undoes(payments);
        findings(harness)
    };
    assert_eq!(refunding(true), [""; 0]);
    assert_eq!(refunding(false), ["false-confirmation"]);
}

#[test]
fn each_part_is_an_action_and_one_key_for_two_drops_one() {
    let mailing = |key: fn(&str) -> &str| {
        let (mut harness, _, mail) = harness();
        let send = async move |request: Request| {
            for name in ["buyer", "seller"] {
                mail.act_with_key(request.part(name), key(name)).await?;
            }
            Ok(Answer::Done)
        };
        harness.request("order-1").handler("send", send).does(part(mail, "buyer")).does(part(mail, "seller"));
        findings(harness)
    };
    assert_eq!(mailing(|name| name), [""; 0]);
    assert_eq!(mailing(|_| "one key"), ["false-confirmation"]);
}

#[test]
fn a_service_of_your_own_acts_for_parts_and_for_what_nobody_requested() {
    let (mut harness, _, _) = harness();
    let own = harness.service("own", ());
    let act = move |operation: Operation| own.call("act", operation, |(), context, it| context.effect(it));
    let send = async move |request: Request| Ok(act(request.part("receipt")).await.map(|()| Answer::Done)?);
    harness.request("order-1").max_faults(0).handler("send", send).does(part(own, "receipt"));
    harness.task("digest", async move || Ok(act("monday".into()).await?)).workers(2);
    let outcome = harness.explore();
    outcome.expect(["duplicate-action"]);
    assert!(outcome.to_string().contains("monday"), "{outcome}");
}

#[test]
fn what_is_promised_for_later_needs_someone_to_do_it() {
    let relaying = |has_relay: bool| {
        let (mut harness, _, mail) = harness();
        let orders = harness.table("orders");
        let place = async move |request: Request| {
            Ok(orders.insert_acting(&request.id, (), &request).await.map(|_| Answer::Done)?)
        };
        harness.request("order-1").handler("place", place).does(orders).later(mail);
        harness.job("relay", async move || {
            for id in orders.scan().await?.keys().filter(|_| has_relay) {
                mail.act_with_key(id, id).await?;
            }
            Ok(())
        });
        findings(harness)
    };
    assert_eq!(relaying(true), [""; 0]);
    assert_eq!(relaying(false), ["stuck"]);
}

fn two_bugs() -> Outcome {
    let (mut harness, payments, mail) = harness();
    let charge = async move |request: Request| {
        mail.act(&request).await?;
        payments.act(&request).await?;
        Ok(Answer::Done)
    };
    harness.request("order-1").handler("charge", charge).does(payments).may(mail);
    harness.assume_no(
        [Fault::Duplicate, Fault::LostRequest, Fault::LostReply, Fault::LateRequest, Fault::GiveUp],
        "",
    );
    harness.explore()
}

#[test]
fn no_finding_hides_another() {
    two_bugs().expect(["duplicate-action of mail with crash", "duplicate-action of payments with crash"]);
}

#[test]
#[should_panic = r#"not expected: ["duplicate-action of payments with crash"]"#]
fn accepting_one_finding_accepts_no_other() {
    two_bugs().expect(["duplicate-action of mail with crash"]);
}

#[test]
fn memory_guards_one_process_until_it_crashes() {
    let remembering = |processes| {
        let (mut harness, _, mail) = harness();
        let seen = harness.memory("seen");
        let send = async move |request: Request| {
            if seen.insert(&request.id, ()).await? {
                _ = mail.act(&request).await;
            }
            Ok(Answer::Done)
        };
        harness.request("order-1").processes(processes).handler("send", send).does_nothing().may(mail);
        findings(harness)
    };
    assert_eq!(remembering(1), ["duplicate-action with crash"]);
    assert!(remembering(2).contains(&"duplicate-action with duplicate".to_owned()));
}

#[test]
fn a_newcomers_slips_say_what_to_write() {
    let (mut two, payments, _) = harness();
    for name in ["charge", "refund"] {
        two.handler(name, async |_| Ok(Answer::Done)).does(payments);
    }
    assert_refused(two, ".receives([");

    let (mut peeking, _, _) = harness();
    let seen = peeking.memory::<()>("seen");
    peeking.task("idle", async || Ok(()));
    peeking.invariant("empty", move |world| seen.rows(world).is_empty());
    assert_refused(peeking, "reads the memory of a process");
}

#[test]
fn a_method_can_ask_whether_its_caller_hears_the_reply() {
    let (mut harness, _, _) = harness();
    let last = harness.service("last", true);
    harness.task("ask", async move || {
        assert_ne!(
            last.call("ask", (), |last, context, ()| (*last = context.is_heard(), *last).1).await,
            Ok(false)
        );
        Ok(())
    });
    harness.assume_no([Fault::LateRequest], "").invariant("heard", move |world| *last.state(world));
    assert_eq!(findings(harness), ["invariant:heard with lost-reply"]);
}
