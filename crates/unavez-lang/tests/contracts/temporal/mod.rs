//! The contract `temporal` against Temporal's development server.

use std::io::Write;
use std::process::{Command, Stdio};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use unavez_engine::{Action, Step};

use crate::runs::{Contract, after};
use crate::servers;

const SCHEDULES: usize = 64;
/// The reply to a command that has nothing to act on, and so is left out.
const WAITS: &str = "'waits'";

/// The name of a function, in `driver.py` and in the model below, and its arguments.
type Order = Vec<&'static str>;

const MODEL: &str = r#"
temporal = Temporal()
assume_no("crash", "lost-request", "lost-reply", "late-request", "key-expiry")
max_faults(100)

def work(info):
    pass

def flow():
    log = []
    while (message := temporal.next_signal()) != "finish":
        if message == "fail":
            raise ApplicationError()
        if message == "renew":
            temporal.continue_as_new()
        try:
            temporal.execute_activity(work, maximum_attempts=2 if message == "work twice" else None)
            log.append("done")
        except ActivityError:
            log.append("failed")
    return log

def start(tries, reuse, conflict):
    temporal.start_workflow(flow, id="w", id_reuse_policy=reuse, id_conflict_policy=conflict)

def signal(tries, message):
    temporal.signal_workflow("w", message)

def signal_with_start(tries, message):
    temporal.signal_with_start(flow, id="w", message=message)

def update(tries, message, update_id):
    temporal.update_workflow("w", message, update_id)

def terminate(tries):
    temporal.terminate_workflow("w")

def describe(tries):
    return temporal.describe_workflow("w")

def result(tries):
    return temporal.get_result("w")

def poll(tries):
    tries.append(temporal.poll_activity_task())
    keys = [(it["info"]["run_id"], it["info"]["activity_id"]) for it in tries]
    return keys.index(keys[-1])

def complete(tries, age):
    temporal.complete_activity(tries[-int(age)]["token"])

def fail(tries, age):
    temporal.fail_activity(tries[-int(age)]["token"], "refused")

def gives(expected, command, *arguments):
    try:
        assert command(*arguments) == expected
    except TemporalError as error:
        assert expected in (NotFound, WorkflowAlreadyStartedError, WorkflowFailureError) and isinstance(error, expected)

@task
def client():
    tries = []
"#;

/// What few random schedules reach: an old try that reports, a last try, a repeated update and a new run.
const RARE: &str = "start,allow_duplicate,fail; signal,work twice; poll; time_out; poll; complete,2; time_out; \
    update,work,u1; poll; complete,1; update,work,u1; signal,renew; signal,work; poll; complete,1; signal,finish; result";

fn any_schedule() -> impl Strategy<Value = Vec<Order>> {
    let message = || select(&["work", "work", "work twice", "work twice", "finish", "fail", "renew"][..]);
    let reuse = || select(&["allow_duplicate", "allow_duplicate_failed_only", "reject_duplicate"][..]);
    let start = prop_oneof![
        3 => (reuse(), select(&["fail", "use_existing"][..])),
        1 => Just(("allow_duplicate", "terminate_existing")),
    ];
    let report = || (select(&["complete", "complete", "fail"][..]), select(&["1", "1", "2"][..]));
    let piece = prop_oneof![
        4 => start.prop_map(|(reuse, conflict)| vec![vec!["start", reuse, conflict]]),
        3 => message().prop_map(|message| vec![vec!["signal", message]]),
        2 => message().prop_map(|message| vec![vec!["signal_with_start", message]]),
        3 => (select(&["work", "work twice"][..]), select(&["u1", "u1", "u2"][..]))
            .prop_map(|(message, id)| vec![vec!["update", message, id]]),
        1 => Just(vec![vec!["terminate"]]),
        1 => Just(vec![vec!["describe"], vec!["result"]]),
        3 => report().prop_map(|(how, age)| vec![vec!["poll"], vec![how, age]]),
        2 => Just(vec![vec!["poll"], vec!["time_out"], vec!["poll"]]),
    ];
    // The end shows how many activities are left, what the workflow has recorded, and whether its id is free.
    let drain = [vec!["poll"], vec!["complete", "1"]];
    let end = [&[vec!["signal", "finish"]], &drain[..], &drain, &drain, &[vec!["describe"], vec!["result"]]]
        .concat();
    (vec(piece, 3..10), reuse()).prop_map(move |(pieces, reuse)| {
        [pieces.concat(), end.clone(), vec![vec!["start", reuse, "fail"]]].concat()
    })
}

/// The server's replies to each schedule.
fn run(port: u16, schedules: &[Vec<Order>]) -> Vec<Vec<String>> {
    let python =
        std::env::var("UNAVEZ_TEST_TEMPORAL_PYTHON").expect("tests/servers names a Python with the SDK");
    let mut driver = Command::new(python)
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/contracts/temporal/driver.py"), &port.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let input: String = schedules.iter().map(|schedule| format!("{schedule:?}\n")).collect();
    driver.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = driver.wait_with_output().unwrap();
    assert!(output.status.success(), "the driver failed");
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// `Err` names the first command to which the contract gives another reply.
fn agrees(contract: &Contract, schedule: &[Order], replies: &[String]) -> Result<(), String> {
    let history: Vec<_> = schedule.iter().zip(replies).filter(|(_, reply)| *reply != WAITS).collect();
    let mut model = MODEL.to_owned();
    for (order, reply) in history.iter().filter(|(order, _)| order[0] != "time_out") {
        model += &format!("    gives({reply}, {}, tries, *{:?})\n", order[0], &order[1..]);
    }
    contract.simulate(&model, |run| {
        let mut runs = after(&run, |step| step.action == Action::Start);
        for (number, (order, _)) in history.iter().enumerate() {
            let wanted = |step: &Step| match step.action {
                Action::Event { .. } => order[0] == "time_out",
                Action::Call { .. } => order[0] != "time_out" && step.ending.is_none(),
                _ => false,
            };
            runs = runs.iter().flat_map(|run| after(run, wanted)).collect();
            if runs.is_empty() {
                return Err(format!("the contract does not allow the last of {:?}", &history[..=number]));
            }
        }
        Ok(())
    })
}

#[test]
fn the_contract_does_what_the_server_does_and_no_broken_twin_does() {
    let Some(server) = servers::find("UNAVEZ_TEST_TEMPORAL_PORT") else { return };
    let mut runner = TestRunner::deterministic();
    let mut schedules: Vec<_> =
        (0..SCHEDULES).map(|_| any_schedule().new_tree(&mut runner).unwrap().current()).collect();
    schedules.push(RARE.split("; ").map(|order| order.split(',').collect()).collect());
    let replies = run(server.port, &schedules);
    assert_eq!(replies.len(), schedules.len());
    let compare = |contract: &Contract| {
        schedules.iter().zip(&replies).try_for_each(|(schedule, replies)| agrees(contract, schedule, replies))
    };
    let contract = Contract::built_in("temporal");
    assert_eq!(compare(&contract), Ok(()));

    let twin = |flaw: &str, right: &str, wrong: &str| {
        assert!(compare(&contract.broken(right, wrong)).is_err(), "no schedule notices that {flaw}");
    };
    twin("a second start joins the first", "id_conflict_policy == \"use_existing\"", "True");
    twin("a closed id is never used again", "and id_reuse_policy != \"allow_duplicate\"", "");
    twin("a completed run counts as failed", " or status == \"completed\":", ":");
    twin("an old try can report", " or self.tries[token[0]][1] != token", "");
    twin("tries have no limit", "maximum_attempts or None", "None");
    twin("each activity has the same key", "run[\"scheduled\"] += 1", "pass");
    twin("a new run keeps its keys", "self._start_run(id, unique(),", "self._start_run(id, run[\"run_id\"],");
    twin("update ids are not remembered", "[\"updates\"].add(update_id)", "");
}
