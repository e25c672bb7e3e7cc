//! A user's own threaded store, sound and broken.

use std::collections::HashSet;
use std::env;
use std::process::Command;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use unavez_loom::loom::sync::atomic::AtomicBool;
use unavez_loom::loom::sync::{Arc, Condvar, Mutex};
use unavez_loom::*;

#[track_caller]
fn findings<S: Send + Sync + 'static>(threads: Threads<S>) -> Vec<String> {
    threads.explore().findings().into_iter().map(|found| Found { cause: None, ..found }.to_string()).collect()
}

/// Claims the order, and sends the mail at most once.
fn claiming<S: Default + Send + Sync + 'static>(claim: fn(&S) -> bool) -> Threads<S> {
    Threads::new(S::default).does("mail").handler("send", move |store, attempt, request| {
        if attempt.call("store", "claim", &request.id, || claim(store))? {
            attempt.act("mail", request)?;
        }
        Ok(Answer::Unknown)
    })
}

fn sound() -> Threads<AtomicBool> {
    claiming(|taken: &AtomicBool| !taken.swap(true, SeqCst))
}

#[test]
fn an_atomic_claim_holds() {
    sound().check();
}

#[test]
fn a_race_inside_one_call_is_found() {
    let racy = claiming(|taken: &Mutex<bool>| {
        let is_free = !*taken.lock().unwrap();
        *taken.lock().unwrap() = true;
        is_free
    });
    insta::assert_snapshot!(racy.explore());
}

#[test]
fn a_race_between_calls_is_found_even_in_a_store_that_loom_cannot_see() {
    let threads = Threads::new(std::sync::atomic::AtomicBool::default).does("mail");
    let threads = threads.handler("send", |taken, attempt, request| {
        if !attempt.call("store", "is_taken", (), || taken.load(SeqCst))? {
            attempt.call("store", "take", (), || taken.store(true, SeqCst))?;
            attempt.act("mail", request)?;
        }
        Ok(Answer::Unknown)
    });
    assert_eq!(findings(threads), ["duplicate-action with duplicate"]);
}

fn look_then_insert(seen: &std::sync::Mutex<HashSet<u8>>) -> bool {
    let is_free = !seen.lock().unwrap().contains(&1);
    seen.lock().unwrap().insert(1);
    is_free
}

#[test]
fn a_race_that_loom_cannot_see_never_holds() {
    #[derive(Default)]
    struct Hidden(std::sync::Mutex<HashSet<u8>>);
    let in_a_call = claiming(|store: &Hidden| look_then_insert(&store.0)).explore();
    let in_no_call = Threads::new(Hidden::default).does("mail").handler("send", |store, attempt, request| {
        if look_then_insert(&store.0) {
            attempt.act("mail", request)?;
        }
        Ok(Answer::Unknown)
    });
    let beside_looms =
        claiming(|(gate, seen): &(AtomicBool, _)| !gate.load(SeqCst) && look_then_insert(seen));
    for (outcome, reason) in [
        (in_a_call, "`store.claim` uses none of loom's primitives"),
        (in_no_call.explore(), "loom cannot see into"),
        (beside_looms.explore(), "loom cannot see into"),
    ] {
        assert_eq!(outcome.verdict(), Some(Verdict::Inconclusive), "{outcome}");
        assert!(outcome.to_string().contains(reason), "{outcome}");
    }
}

#[test]
fn a_store_that_loom_cannot_see_holds_if_its_calls_are_declared_atomic() {
    let outcome = claiming(|seen: &std::sync::Mutex<HashSet<u8>>| seen.lock().unwrap().insert(1))
        .atomic("store")
        .explore();
    outcome.assert_holds();
    assert!(outcome.to_string().contains("each call to store as one step"), "{outcome}");
}

#[test]
fn recording_steps_hides_no_missing_synchronisation() {
    let publishing = |store, load| {
        let threads = Threads::new(<[AtomicBool; 2]>::default).does("mail").workers(1);
        let threads = threads.handler("publish", move |[data, ready], attempt, request| {
            data.store(true, Relaxed);
            ready.store(true, store);
            attempt.act_with_key("mail", request, "key")?;
            Ok(Answer::Done)
        });
        findings(threads.job("read", move |[data, ready], attempt| {
            attempt.find("mail", "order-1")?;
            assert!(!ready.load(load) || data.load(Relaxed));
            Ok(())
        }))
    };
    assert_eq!(publishing(Release, Acquire), [""; 0]);
    assert_eq!(publishing(Relaxed, Relaxed), ["assertion"]);
}

#[test]
fn an_answer_races_with_an_action_that_shares_no_lock_with_it() {
    let threads = Threads::new(Mutex::<HashSet<String>>::default).does("mail").handler(
        "send",
        |seen, attempt, request| {
            if attempt
                .call("seen", "insert", &request.id, || seen.lock().unwrap().insert(request.id.clone()))?
            {
                attempt.act("mail", request)?;
            }
            Ok(Answer::Done)
        },
    );
    assert_eq!(findings(threads), ["false-confirmation with crash", "false-confirmation with duplicate"]);
}

#[test]
fn a_crash_before_the_answer_is_tried_and_so_is_each_request() {
    let threads = Threads::new(|| ()).does("mail").request("order-1").request("order-2");
    let threads = threads.handler("send", |(), attempt, request| {
        match request.id.as_str() {
            "order-1" => attempt.act_with_key("mail", request, "key")?,
            _ => attempt.act("mail", request)?,
        }
        Ok(Answer::Done)
    });
    assert_eq!(findings(threads), ["duplicate-action with crash"]);
}

#[test]
fn an_attempt_that_ignores_its_crash_does_nothing_more() {
    let threads = Threads::new(|| ()).does("mail").handler("send", |(), attempt, request| {
        while attempt.act_with_key("mail", request, "key").is_err() {}
        Ok(Answer::Done)
    });
    threads.check();
}

#[test]
fn a_panic_under_a_lock_is_a_finding() {
    let panicking = claiming(|taken: &Arc<Mutex<bool>>| {
        let mut taken = taken.lock().unwrap();
        assert!(!std::mem::replace(&mut *taken, true), "claimed twice");
        true
    });
    let outcome = panicking.explore();
    assert_eq!(outcome.findings()[0].property, Property::Assertion);
    assert!(outcome.to_string().contains("assertion fails"), "{outcome}");
}

#[test]
fn a_deadlock_is_a_finding() {
    let both = |first: &Mutex<()>, second: &Mutex<()>| drop((first.lock(), second.lock()));
    let threads = Threads::new(Arc::<[Mutex<()>; 2]>::default).does("mail").workers(1);
    let threads = threads.handler("send", move |locks, attempt, _| {
        attempt.call("locks", "both", (0, 1), || both(&locks[0], &locks[1]))?;
        Ok(Answer::Unknown)
    });
    let threads = threads.job("sweep", move |locks, attempt| {
        Ok(attempt.call("locks", "both", (1, 0), || both(&locks[1], &locks[0]))?)
    });
    insta::assert_snapshot!(threads.explore());
}

#[test]
fn so_is_one_that_shows_only_when_the_last_free_thread_ends() {
    let threads = Threads::new(<(Mutex<()>, Condvar)>::default).does("mail").workers(1);
    let threads = threads.handler("send", |_, _, _| Ok(Answer::Unknown));
    let threads = threads.job("wait", |(lock, never), _| {
        drop(never.wait(lock.lock().unwrap()));
        Ok(())
    });
    assert_eq!(findings(threads.job("idle", |_, _| Ok(()))), ["stuck"]);
}

#[test]
fn a_panic_in_the_setup_is_an_error() {
    let threads = Threads::<()>::new(|| panic!("no disk")).does("mail");
    let outcome = threads.handler("send", |_, _, _| Ok(Answer::Done)).explore();
    assert!(outcome.verdict().is_none() && outcome.to_string().contains("no disk"), "{outcome}");
}

#[test]
fn a_schedule_that_is_too_long_for_loom_is_inconclusive() {
    let outcome = claiming(|taken: &AtomicBool| {
        loop {
            taken.swap(true, SeqCst);
        }
    })
    .explore();
    assert_eq!(outcome.verdict(), Some(Verdict::Inconclusive), "{outcome}");
}

#[test]
fn a_run_that_any_of_looms_variables_caps_fails() {
    let run = |variable, value| {
        let mut command = Command::new(env::current_exe().unwrap());
        let output =
            command.args(["--exact", "an_atomic_claim_holds"]).env(variable, value).output().unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    };
    for (variable, value) in [
        ("LOOM_MAX_PERMUTATIONS", "3"),
        ("LOOM_MAX_DURATION", "0"),
        ("LOOM_MAX_PREEMPTIONS", "2"),
        ("LOOM_MAX_BRANCHES", "5"),
    ] {
        let (passed, printed) = run(variable, value);
        assert!(!passed && printed.contains("inconclusive") && printed.contains(variable), "{printed}");
    }
    let (passed, printed) = run("LOOM_MAX_PERMUTATIONS", "1000000");
    assert!(passed && printed.contains("1 passed"), "a cap that is not reached is none: {printed}");
}

#[test]
fn a_wrong_declaration_is_named() {
    let unlisted = sound().job("sweep", |_, attempt| Ok(attempt.act("post", "order-1")?));
    let unknown = sound().job("sweep", |_, attempt| Ok(attempt.escalate("desk", "order-9")?));
    for (threads, reason) in [
        (Threads::new(AtomicBool::default), "exactly one handler"),
        (sound().workers(5), "4 workers and jobs"),
        (sound().workers(0), "each request needs a worker"),
        (sound().rounds(0), "at least one round"),
        (sound().does("mail"), "a provider twice"),
        (unlisted, "add `.does(\"post\")`"),
        (unknown, "no request asks for order-9"),
    ] {
        let outcome = threads.explore();
        assert!(outcome.verdict().is_none() && outcome.to_string().contains(reason), "{outcome}");
    }
}
