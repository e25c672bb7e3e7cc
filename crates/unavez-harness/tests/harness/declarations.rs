//! A wrong declaration is an error with its place.

use unavez_harness::*;

use crate::{assert_refused, task};

fn acting_for(operation: impl Into<Operation>, requests: &[Request]) -> Harness {
    let (mut harness, operation) = (Harness::new(), operation.into());
    let mail = harness.provider("mail");
    for request in requests {
        harness.request(request.clone());
    }
    harness
        .handler("send", async move |_| Ok(mail.act(operation.clone()).await.map(|()| Answer::Done)?))
        .does(mail);
    harness
}

#[test]
fn a_handler_must_say_what_it_promises() {
    let mut harness = Harness::new();
    harness.handler("send", async |_| Ok(Answer::Done));
    insta::assert_snapshot!(harness.explore());
}

#[test]
fn an_action_must_be_for_one_declared_request() {
    let [cheap, dear] = [20, 30].map(|amount| Request::new("order").with_payload(amount));
    assert_refused(acting_for(("misspelt", ""), &[]), "the requests are: order-1, order-2");
    assert_refused(acting_for(("order", 25), std::slice::from_ref(&cheap)), "no request asks for order (25)");
    assert_refused(acting_for("order", &[cheap.clone(), dear.clone()]), "have different payloads");
    assert_refused(acting_for("order", &[cheap.clone(), cheap.clone()]), "declared twice");
    assert_refused(acting_for("order", &[cheap.after(&dear)]), "is not declared before it");
}

#[test]
fn each_wrong_declaration_is_named() {
    let refused = |reason, declare: fn(&mut Harness)| {
        let (mut harness, _) = task(async |_| Ok(()));
        declare(&mut harness);
        assert_refused(harness, reason);
    };
    assert_refused(Harness::new(), "nothing to check");
    refused("no handler receives them", |harness| _ = harness.request("order-1"));
    refused("`db` is already taken", |harness| _ = harness.provider("db"));
    refused("`work` is already taken", |harness| _ = harness.job("work", async || Ok(())));
    refused("1 to 64 workers", |harness| _ = harness.job("idle", async || Ok(())).workers(0));
    refused("at most 250 faults", |harness| _ = harness.max_faults(u32::MAX));
    refused("more than 64 services", |harness| (0..70).for_each(|n| _ = harness.operator(&n.to_string())));
    refused("already a handler", |harness| {
        for name in ["one", "two"] {
            harness.handler(name, async |_| Ok(Answer::Done)).does_nothing();
        }
    });
    refused("another harness", |harness| _ = harness.assume_no_at(Harness::new().provider("mail"), [], ""));
    refused("another harness", |harness| {
        let foreign = Harness::new().table::<bool>("foreign");
        harness.task("read", async move || Ok(_ = foreign.get("k").await?));
    });
    refused("has no replica", |harness| {
        let plain = harness.table::<bool>("plain");
        harness.task("read", async move || Ok(_ = plain.get_from_replica("k").await?));
    });
    refused("returns a `Caller`", |harness| {
        let lock = harness.service("lock", ());
        harness.task("ask", async move || {
            Ok(_ = lock.call("who", (), |(), context, ()| context.caller()).await?)
        });
    });
    refused("no handler lists it", |harness| {
        let mail = harness.provider("mail");
        harness
            .handler("send", async move |request| Ok(mail.act(&request).await.map(|()| Answer::Done)?))
            .does_nothing();
    });
}
