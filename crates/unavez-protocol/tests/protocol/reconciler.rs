use std::time::Duration;

use unavez_protocol::blocking::Store;
use unavez_protocol::machine::Command;
use unavez_protocol::*;

use crate::world::{Mishap::*, *};

#[test]
fn with_keys_a_crash_at_any_point_ends_in_one_action() {
    for (handler, reconciler) in
        (1..=2).flat_map(|handler| (0..=2).map(move |reconciler| (handler, reconciler)))
    {
        let world = World::with_keys([]);
        world.handler_after(handler);
        world.skip_to_next_check();
        world.reconciler_after(reconciler);
        assert_eq!(world.next_pass().settled, 1);
        assert_eq!(world.deliver(), confirmed());
        assert_eq!(world.calls_and_charges().1, 1);
    }
}

#[test]
fn a_running_holder_is_left_alone() {
    let world = World::with_keys([]);
    world.handler_after(1);
    set_clock(MINUTE - 1);
    assert_eq!(world.reconcile().unwrap(), Summary::default());
}

#[test]
fn without_keys_an_empty_search_is_not_absence_and_a_late_request_is_found() {
    let world = World::without_keys([LostRequest]);
    assert_eq!(world.deliver(), Reply::Uncertain);
    assert_eq!(world.next_pass().postponed, 1);
    world.provider.charge(&key());
    assert_eq!(world.next_pass().settled, 1);
    assert_eq!(world.deliver(), confirmed());
    assert_eq!(world.calls_and_charges(), (1, 1));
}

#[test]
fn a_provider_that_keeps_failing_a_key_is_searched() {
    let world = World::with_keys([LostReply, LostReply]);
    assert_eq!(world.deliver(), Reply::Uncertain);
    assert_eq!(world.next_pass().settled, 1);
    assert_eq!(world.provider.searches.get(), 1);
}

#[test]
fn a_repeated_call_says_so_and_its_refusal_is_recorded() {
    let world = World::with_keys([LostRequest, Decline]);
    assert_eq!(world.deliver(), Reply::Uncertain);
    assert_eq!(world.next_pass().settled, 1);
    assert_eq!(world.deliver(), Reply::Declined("no funds".into()));
    let call = |repeat, deadline| Call { request: order(), repeat, deadline: Time(deadline) };
    assert_eq!(*world.provider.calls.borrow(), [call(false, MINUTE), call(true, 10 * SECOND + MINUTE)]);
}

#[test]
fn the_wait_doubles_up_to_its_limit() {
    let mut world = World::without_keys([LostRequest]);
    world.0.policy =
        Policy { max_attempts: 200, max_backoff: Duration::from_mins(1), ..world.policy.clone() };
    assert_eq!(world.deliver(), Reply::Uncertain);
    let mut waits = Vec::new();
    for _ in 0..200 {
        waits.push((world.open().next_check.0 - (world.clock)().0) / SECOND);
        world.next_pass();
    }
    assert_eq!(waits[..3], [10, 20, 40]);
    assert_eq!(waits[3..], [60; 197]);
}

#[test]
fn an_attempt_that_crashes_counts_and_backs_off() {
    let world = World::with_keys([]);
    world.handler_after(1);
    for attempts in 1..=3 {
        world.skip_to_next_check();
        world.reconciler_after(2);
        assert_eq!(world.open().attempts, attempts);
        assert_eq!(world.open().next_check, Time((world.clock)().0 + MINUTE + (10 << attempts) * SECOND));
    }
    assert_eq!(world.next_pass().escalated, 1);
    assert_eq!(world.calls_and_charges(), (0, 0));
}

#[test]
fn of_two_reconcilers_with_one_list_only_one_makes_the_attempt() {
    let world = World::with_keys([]);
    world.handler_after(1);
    world.skip_to_next_check();
    let (second, first) = (world.reconciler_after(1), world.reconciler_after(2));
    assert_eq!(second.finish(), Summary { skipped: 1, ..Summary::default() });
    assert_eq!(first.finish(), Summary { settled: 1, ..Summary::default() });
    assert_eq!(world.calls_and_charges(), (1, 1));
}

#[test]
fn the_last_call_starts_just_before_the_margin_and_must_be_sent_by_then() {
    let world = World::with_keys([]);
    world.handler_after(1);
    set_clock(23 * HOUR - 1);
    assert_eq!(world.reconcile().unwrap().settled, 1);
    assert_eq!(world.provider.calls.borrow()[0].deadline, Time(23 * HOUR));
}

#[test]
fn a_key_that_nears_its_expiry_during_the_claim_is_not_used() {
    let world = World::with_keys([]);
    world.handler_after(1);
    set_clock(23 * HOUR - 1);
    let reconciler = world.reconciler_after(2);
    set_clock(23 * HOUR);
    assert_eq!(reconciler.finish().escalated, 1);
    assert_eq!(world.desk.0.borrow()[0].reason, Reason::KeyNearExpiry);
    assert_eq!(world.calls_and_charges(), (0, 0));
}

#[test]
fn a_changed_policy_never_extends_the_life_of_a_key() {
    let hours = |hours| Some(Duration::from_hours(hours));
    for (before, after) in
        [(None, hours(24)), (hours(24), None), (hours(2), hours(24)), (hours(24), hours(2))]
    {
        let mut world = World::without_keys([]);
        world.0.policy.key_lifetime = before;
        world.handler_after(1);
        world.0.policy.key_lifetime = after;
        set_clock(HOUR);
        assert!(matches!(world.reconciler_after(2).next_command(), Command::Search(_)));
    }
}

#[test]
fn a_pass_takes_the_earliest_up_to_its_batch_and_survives_one_failed_write() {
    let mut world = World::with_keys([LostRequest, LostRequest, LostRequest]);
    world.0.policy.batch = 2;
    let keys = ["c", "b", "a"].map(|id| Key::new("account-7", "charge", id).unwrap());
    for (key, now) in keys.iter().zip(0..) {
        set_clock(now);
        assert_eq!(world.handle(Request::new(key.clone(), "")).unwrap(), Reply::Uncertain);
    }
    set_clock(HOUR);
    let summary = world.reconciler_after(1).losing_a_command().finish();
    assert_eq!(summary, Summary { settled: 1, failed: 1, ..Summary::default() });
    let due = world.store.list_due(Time(HOUR), 9).unwrap();
    assert_eq!(due.iter().map(|record| record.key.id()).collect::<Vec<_>>(), ["c", "a"]);
}

#[test]
fn extreme_times_and_durations_saturate() {
    for (now, span) in
        [i64::MIN, 0, i64::MAX].into_iter().flat_map(|now| [(now, Duration::ZERO), (now, Duration::MAX)])
    {
        let mut world = World::without_keys([LostReply]);
        world.0.policy = Policy {
            lease: span,
            backoff: span,
            max_backoff: span,
            remind_after: span,
            ..world.policy.clone()
        };
        world.provider.search_lags.set(true);
        set_clock(now);
        assert_eq!(world.deliver(), Reply::Uncertain);
        for _ in 0..3 {
            assert!(world.open().next_check >= (world.clock)());
            world.next_pass();
        }
        assert_eq!(world.record().state.name(), "escalated");
    }
}
