//! The faults, the properties and the protocols, each on a design that needs it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use unavez_engine::{Limits, Source};
use unavez_live::{Live, Options};

use crate::support::*;

const REPEATS: &str = "crash duplicate late-request lost-reply";

#[test]
fn a_stable_key_holds_and_says_what_that_rests_on() {
    require_programs!();
    let (status, text) = Project::design("keyed", PAYMENTS).run("live app.toml --faults 2");
    assert!(
        status == 0 && text.contains("up to 2 faults") && text.contains("10 rounds of retries"),
        "{text}"
    );
}

#[test]
fn a_random_key_is_named_and_no_credential_is_shown() {
    require_programs!();
    let report = Project::design("random_key", PAYMENTS).json("live app.toml");
    assert_eq!(findings(&report), each("duplicate-action", REPEATS));
    assert_eq!(cause(&report, "crash"), "unstable-key");
    assert!(report.to_string().contains("random#2") && !report.to_string().contains("hunter2"), "{report}");
}

#[test]
fn two_ids_under_one_key_collide() {
    require_programs!();
    let report =
        Project::design("one_key", &format!("{PAYMENTS}{}", orders(2))).json("live app.toml --faults 0");
    assert_eq!((findings(&report), cause(&report, "")), (vec!["false-confirmation".into()], "key-collision"));
}

#[test]
fn two_calls_are_one_action_twice_unless_they_are_parts() {
    require_programs!();
    assert_eq!(Project::design("two_parts", PAYMENTS).findings("--faults 0"), ["duplicate-action"]);
    let parts = Project::design("two_parts", &format!("{PAYMENTS}parts = ['deposit', 'balance']"));
    let findings = parts.findings("--faults 2 --without duplicate,lost-request,lost-reply,late-request");
    assert_eq!(findings, ["stuck crash give-up"]);
}

#[test]
fn a_key_from_the_clock_changes_however_quick_the_retry_is() {
    require_programs!();
    let project = Project::design("key_from_clock", PAYMENTS);
    let findings = project.findings("--without duplicate,lost-request,lost-reply,late-request");
    assert_eq!(findings, ["duplicate-action crash"]);
}

#[test]
fn a_call_that_the_application_drops_can_still_arrive() {
    require_programs!();
    let findings = Project::design("cancels", PAYMENTS).findings("--without lost-reply,late-request");
    assert_eq!(findings, ["false-rejection lost-request"]);
}

#[test]
fn a_loop_that_polls_is_followed_until_it_gives_up() {
    require_programs!();
    let project = Project::design("loses_patience", &format!("{CACHE}{PAYMENTS}"));
    let without = "--without crash,lost-request,lost-reply,late-request";
    project.write("saved.json", &project.json(&format!("live app.toml {without}")).to_string());
    assert_eq!(findings(&project.read("saved.json").parse().unwrap()), ["duplicate-action duplicate"]);
    assert_eq!(project.json("live app.toml --replay saved.json")["traces"][0]["result"], "reproduced");
}

#[test]
fn a_lock_that_is_never_given_back_is_stuck() {
    require_programs!();
    let project = Project::design("leaks_a_lock", &format!("{DATABASE}{PAYMENTS}"));
    assert_eq!(project.findings("--without duplicate,lost-reply,late-request"), ["stuck lost-request"]);
}

#[test]
fn only_serializable_repairs_a_check_and_an_insert() {
    require_programs!();
    for (level, expected) in [("REPEATABLE READ", "duplicate"), ("SERIALIZABLE", "")] {
        let project =
            Project::design("serializable", &format!("env.ISOLATION = '{level}'\n{DATABASE}{ORDERS}"));
        assert_eq!(
            project.findings("--without lost-request,lost-reply,late-request"),
            each("duplicate-action", expected)
        );
    }
}

#[test]
fn what_a_restarted_process_does_is_part_of_the_run() {
    require_programs!();
    let invariant = "invariants.untouched = 'SELECT bool_and(NOT done) FROM claims'\n";
    let relays_at_start =
        Project::design("outbox starting", &format!("may = ['payments']\n{DATABASE}{invariant}{PAYMENTS}"));
    assert_eq!(relays_at_start.findings(""), ["invariant:untouched crash"]);
}

#[test]
fn a_refund_has_promises_of_its_own() {
    require_programs!();
    let refund = "[[request]]\nid = 'order-1'\nname = 'refund'\nsend = 'POST /'\nundoes = ['payments']\n\
                  json = { order = 'refund order-1' }\n";
    let file = format!("{PAYMENTS}undoes = 'POST /refunds'\n{}{refund}", orders(1));
    assert_eq!(Project::design("refunds", &file).findings("--faults 0"), ["false-confirmation"]);
    assert_eq!(
        Project::design("refunds", &format!("{file}after = 'order-1'")).findings("--without late-request"),
        [""; 0]
    );
}

#[test]
fn a_lookup_misses_a_late_request() {
    require_programs!();
    let findings = Project::design("looks_first", PAYMENTS).findings("");
    assert_eq!(findings, each("duplicate-action", "duplicate late-request"));
}

#[test]
fn statuses_are_answers_unless_the_file_says_otherwise() {
    require_programs!();
    let findings = Project::design("timeout_as_failure", PAYMENTS).findings("");
    assert_eq!(findings, each("false-rejection", "late-request lost-reply"));
    let retried = Project::design("timeout_as_failure", &format!("{PAYMENTS}[answers]\n402 = 'RETRY'"));
    assert_eq!(retried.findings(""), [""; 0]);
    assert_eq!(Project::design("refuses", PAYMENTS).findings(""), ["never-done"]);
}

#[test]
fn what_a_process_remembers_lasts_for_one_run() {
    require_programs!();
    let findings = Project::design("remembers", PAYMENTS).findings("");
    assert_eq!(findings, each("false-confirmation", "late-request lost-request"));
    let findings = Project::design("remembers_failures", PAYMENTS).findings("--without crash,duplicate");
    assert_eq!(findings, each("duplicate-action", "late-request lost-reply"));
}

#[test]
fn a_call_on_a_timer_after_the_response_belongs_to_its_attempt() {
    require_programs!();
    let findings = Project::design("afterwards", PAYMENTS).findings("--without duplicate,late-request");
    assert_eq!(findings, each("stuck", "crash lost-request"));
}

#[test]
fn calls_side_by_side_are_separate_steps() {
    require_programs!();
    assert_eq!(Project::design("side_by_side", PAYMENTS).findings(""), [""; 0]);
}

#[test]
fn a_row_lock_makes_a_rival_wait_through_a_pipeline_a_savepoint_and_a_copy() {
    require_programs!();
    assert_eq!(Project::design("row_lock", &format!("{DATABASE}{ORDERS}")).findings(""), [""; 0]);
}

#[test]
fn setup_goes_through_the_proxy_and_leaves_the_first_state() {
    require_programs!();
    let setup = "setup = 'psql \"$DATABASE_URL\" -v ON_ERROR_STOP=1 -f schema.sql -f rows.sql'";
    let invariant = "invariants.seeded = \"SELECT count(*) = 1 FROM orders WHERE reference = 'old'\"";
    let project = Project::design(
        "row_lock",
        &format!("{setup}\n[postgres.db]\nenv = 'DATABASE_URL'\n{ORDERS}{invariant}"),
    );
    project.write("rows.sql", "COPY orders (reference) FROM stdin;\nold\n\\.\n");
    assert_eq!(project.findings("--faults 0"), [""; 0]);
}

#[test]
fn one_statement_can_race_with_itself() {
    require_programs!();
    for (table, expected) in [("orders", "duplicate late-request"), ("claims", "")] {
        let file = format!("env.TABLE = '{table}'\n{DATABASE}{}", ORDERS.replace("orders", table));
        assert_eq!(Project::design("one_statement", &file).findings(""), each("duplicate-action", expected));
    }
}

#[test]
fn a_deadlock_has_the_victim_that_closed_it() {
    require_programs!();
    let project = Project::design("lock_order", &format!("{DATABASE}{ORDERS}{}", orders(2)));
    let (status, text) = project.run("live app.toml --faults 0");
    assert!(status == 1 && text.contains("waits") && text.contains("deadlock detected"), "{text}");
}

#[test]
fn an_invariant_sees_a_lost_update() {
    require_programs!();
    let invariant = "invariants.paid_for = \"SELECT sum(balance) + 10 * (SELECT count(*) FROM orders) = 200 FROM accounts\"\n";
    let project = Project::design("lost_update", &format!("{DATABASE}{invariant}{}", orders(2)));
    assert_eq!(project.findings("--faults 0"), ["invariant:paid_for"]);
}

#[test]
fn a_lease_in_a_row_needs_time_to_pass() {
    require_programs!();
    let options = "live app.toml --without duplicate,lost-request,lost-reply,late-request";
    let (status, text) = Project::design("row_lease", &format!("{DATABASE}{PAYMENTS}")).run(options);
    assert!(status == 1 && text.contains("set `time_passes` under [postgres.db]"), "{text}");
    let ages = "time_passes = \"UPDATE claims SET until = until - interval '1 hour'\"\n";
    let (status, text) = Project::design("row_lease", &format!("{DATABASE}{ages}{PAYMENTS}")).run(options);
    assert!(status == 0 && text.contains("survived: crash, pause"), "{text}");
}

#[test]
fn a_job_keeps_a_promise_for_later() {
    require_programs!();
    let outbox =
        |job: &str| Project::design("outbox", &format!("later = ['payments']\n{job}\n{DATABASE}{PAYMENTS}"));
    assert_eq!(outbox("").findings("--faults 0"), ["stuck"]);
    assert_eq!(outbox("job = 'POST /relay'").findings(""), [""; 0]);
    let unkeyed = outbox("job = 'python3 app.py outbox once'");
    unkeyed.write("app.toml", &unkeyed.read("app.toml").replace("key = ", "# "));
    let findings = unkeyed.findings("--without duplicate,lost-request,lost-reply,late-request");
    assert_eq!(findings, ["duplicate-action crash"]);
}

#[test]
fn a_redis_lock_runs_out_under_its_holder() {
    require_programs!();
    let project = Project::design("redis_lock", &format!("{CACHE}{PAYMENTS}"));
    let report =
        project.json("live app.toml --faults 2 --without crash,lost-request,lost-reply,late-request");
    assert_eq!(findings(&report), ["duplicate-action duplicate pause"]);
    assert_eq!(cause(&report, "duplicate"), "expired-lease");
}

#[test]
fn a_key_expires_between_rounds_and_never_by_the_clock() {
    require_programs!();
    let claim =
        |lives: u64| Project::design("redis_claim", &format!("env.LIVES = '{lives}'\n{CACHE}{PAYMENTS}"));
    assert_eq!(claim(5).findings(""), [""; 0]);
    let (status, text) =
        claim(86_400_000).run("live app.toml --without lost-request,lost-reply,late-request");
    assert!(status == 1 && text.contains("has 1day left to live"), "{text}");
}

#[test]
fn a_mock_can_stand_for_the_provider() {
    require_programs!();
    let mock = TcpListener::bind("127.0.0.1:0").unwrap();
    let provider =
        format!("{PAYMENTS}upstream = 'http://{}'\nreset = 'echo >> resets'", mock.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in mock.incoming().flatten() {
            _ = BufReader::new(&socket).lines().map_while(Result::ok).find(|line| line == "0");
            _ = socket
                .write_all(b"HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n7\r\n0\r\n\r\n");
            _ = std::io::copy(&mut socket, &mut std::io::sink());
        }
    });
    let project = Project::design("unguarded", &provider);
    assert_eq!(project.findings(""), each("duplicate-action", REPEATS));
    assert!(project.read("resets").len() > 4);
}

#[test]
fn an_application_that_does_not_repeat_itself_is_inconclusive() {
    require_programs!();
    let (status, text) =
        Project::design("unrepeatable", &format!("env.COUNTER = 'counter'\n{PAYMENTS}")).run("live app.toml");
    assert!(
        status == 3 && text.contains("did not do the same twice") && text.contains("GET /charges"),
        "{text}"
    );
}

#[test]
fn the_reductions_lose_no_finding() {
    require_programs!();
    for design in ["looks_first", "timeout_as_failure", "side_by_side"] {
        let project = Project::design(design, PAYMENTS);
        let source = Source { name: design.into(), text: project.read("app.toml"), built_in: false };
        let [reduced, plain] = [false, true].map(|is_plain| {
            let options = Options { is_plain, ..Options::default() };
            let mut live = Live::load(&source, project.folder.path(), &options).unwrap();
            let report = live.check(&Limits::default()).unwrap();
            assert!(report.complete(), "{report:?}");
            (
                Vec::from_iter(
                    report.findings.into_iter().map(|it| (it.property, it.faults, it.trace.len())),
                ),
                report.states,
            )
        });
        assert!(reduced.0 == plain.0 && reduced.1 < plain.1, "{design}: {reduced:?} and {plain:?}");
    }
}
