//! One more call without a key: after one that never left, and on the owner's word.

use unavez_protocol::machine::Resolver;
use unavez_protocol::*;

use crate::world::{Mishap::*, *};

/// Reconciles until the owner has the case, and waits out the last lease.
fn next_case(world: &World) -> Case {
    while world.next_pass().escalated == 0 {}
    set_clock(world.open().lease_ends.0 + 1);
    world.desk.0.borrow_mut().pop().unwrap()
}

#[test]
fn a_call_that_never_left_is_made_again() {
    for world in [World::without_keys, World::with_keys].map(|world| world([Refused, Refused])) {
        set_clock(0);
        assert_eq!(world.deliver(), Reply::Uncertain);
        assert_eq!([world.next_pass().postponed, world.next_pass().settled], [1, 1]);
        assert_eq!((world.deliver(), world.calls_and_charges()), (confirmed(), (3, 1)));
    }
}

#[test]
fn once_a_call_may_have_left_there_is_no_other() {
    let world = World::without_keys([Refused, LostRequest]);
    _ = world.deliver();
    let seen: Vec<_> = next_case(&world).evidence.into_iter().map(|evidence| evidence.saw).collect();
    assert_eq!(seen[..3], [Observation::NotSent, Observation::CallingAgain, Observation::NoAnswer]);
    assert_eq!(world.calls_and_charges(), (2, 0));
}

#[test]
fn a_reconciler_that_crashes_has_used_the_call() {
    let world = World::without_keys([Refused]);
    _ = world.deliver();
    world.skip_to_next_check();
    world.reconciler_after(3);
    assert_eq!(world.next_pass().settled, 1);
    assert_eq!(world.calls_and_charges(), (2, 1));
}

#[test]
fn a_provider_that_is_never_reached_ends_with_the_owner() {
    let world = World::without_keys([(); 4].map(|()| Refused));
    _ = world.deliver();
    let case = next_case(&world);
    assert_eq!(Some(&case), world.record().case().as_ref());
    assert_eq!((case.reason, world.calls_and_charges()), (Reason::AttemptsExhausted, (4, 0)));
}

#[test]
fn a_case_allows_one_call_however_often_it_is_tried_again() {
    let world = World::without_keys([LostRequest, LostRequest]);
    _ = world.deliver();
    let case = next_case(&world);
    for _ in 0..2 {
        assert_eq!(world.try_again(&case).unwrap(), Resolution::Recorded);
    }
    let second = next_case(&world);
    assert_eq!(world.try_again(&case).unwrap(), Resolution::Reopened);
    assert_eq!(world.calls_and_charges(), (2, 0));
    assert_eq!(world.try_again(&second).unwrap(), Resolution::Recorded);
    assert_eq!(world.reconcile().unwrap().settled, 1);
    assert_eq!(world.try_again(&second).unwrap(), Resolution::NotEscalated(confirmed()));
}

#[test]
fn the_owner_can_try_again_after_the_key_has_expired_but_not_while_a_call_may_start() {
    let world = World::with_keys([LostRequest]);
    _ = world.deliver();
    set_clock(30 * HOUR);
    assert_eq!(world.reconcile().unwrap().escalated, 1);
    let case = world.record().case().unwrap();
    assert_eq!(world.try_again(&case).unwrap(), Resolution::TooEarly { lease_ends: case.lease_ends });
    set_clock(31 * HOUR);
    assert_eq!(world.try_again(&case).unwrap(), Resolution::Recorded);
    assert_eq!(world.reconcile().unwrap().settled, 1);
}

#[test]
fn what_was_learnt_before_trying_again_declines_nothing_after_it() {
    let world = World::without_keys([Decline, LostReply]);
    world.provider.search_lags.set(true);
    let slow = world.handler_after(2);
    let case = next_case(&world);
    let colleague = Paused::after(&world, Resolver::new(key(), declined()), 1);
    assert_eq!(world.try_again(&case).unwrap(), Resolution::Recorded);
    next_case(&world);
    assert_eq!(slow.finish(), Reply::Escalated { owner: "billing".into() });
    assert_eq!(colleague.finish(), Resolution::Reopened);
    assert_eq!(world.calls_and_charges(), (2, 1));
}

#[test]
fn the_new_evidence_has_a_stable_form() {
    let seen = [Observation::NotSent, Observation::TryAgain, Observation::CallingAgain];
    assert_eq!(serde_json::to_string(&seen).unwrap(), r#"["not_sent","try_again","calling_again"]"#);
}
