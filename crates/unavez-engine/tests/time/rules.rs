//! Each rule of time, at the number where it changes a verdict.

use unavez_engine::{Program, Replayed, Sampling, check, replay, sample};

use crate::{findings, limits, load, schedules, search};

const EXAMPLES: [&str; 4] = ["lease", "rescuer", "retries_outlast_the_key", "slow_reconciler"];

fn example(name: &str) -> &'static str {
    unavez_models::find(&format!("time/{name}")).expect("the model exists").text
}

/// The findings with a value for `N`. Their times keep to the rules.
fn with(text: &str, n: f64) -> Vec<String> {
    let model = load(&format!("N = {n}\n{text}"), &[]);
    let report = search(&model).unwrap_or_else(|error| panic!("{error} with {n}"));
    report.findings.iter().for_each(|finding| schedules::check(model.spec(), finding).unwrap());
    findings(&report)
}

#[track_caller]
fn flips(text: &str, holds_at: f64, fails_at: f64, expected: &[&str]) {
    assert_eq!(with(text, holds_at), [""; 0], "at {holds_at}");
    assert_eq!(with(text, fails_at), expected, "at {fails_at}");
}

fn error(text: &str) -> String {
    search(&load(text, &[])).expect_err("the model has an error").to_string()
}

#[test]
fn the_examples_have_their_thresholds() {
    let thresholds = EXAMPLES.map(|name| {
        let report = check(&load(example(name), &[]), &limits()).unwrap();
        let [found] = &report.thresholds[..] else { panic!("{name}: {:?}", report.thresholds) };
        (found.name.clone(), found.holds_at.0, found.fails_at.0)
    });
    let expected = [
        ("LEASE", 30.001, 30.0),
        ("LIMIT", 630.0, 629.999),
        ("RETRY_HOURS", 23.0, 24.0),
        ("EVERY_MINUTES", 479.0, 480.0),
    ];
    assert_eq!(thresholds, expected.map(|(name, holds, fails)| (name.to_owned(), holds, fails)));
}

#[test]
fn the_size_of_the_numbers_costs_nothing() {
    for name in EXAMPLES {
        let text = example(name);
        let units = "SECOND = 3600\nMINUTE = 60 * SECOND\nHOUR = 60 * MINUTE\nDAY = 24 * HOUR\n";
        let scaled = ["call=10", "LEASE = 30", "LIMIT = 360"]
            .iter()
            .fold(format!("{units}{text}"), |text, it| text.replace(it, &format!("{it} * SECOND")));
        let [plain, scaled] = [text, &scaled].map(|text| search(&load(text, &[])).unwrap());
        assert_eq!((plain.states, findings(&plain)), (scaled.states, findings(&scaled)), "{name}");
    }
    let states =
        |every| search(&load(example("slow_reconciler"), &[("EVERY_MINUTES", every)])).unwrap().states;
    assert!(states("0.01") < 2 * states("100"), "an idle job's rounds are not counted out");
}

#[test]
fn a_saved_run_replays_only_while_the_numbers_allow_it() {
    let trace = search(&load(example("lease"), &[])).unwrap().findings.remove(0).trace;
    let again = |lease| replay(&load(example("lease"), &[("LEASE", lease)]), &trace, &limits()).unwrap();
    assert!(matches!(again("25"), Replayed::Violated(_)));
    assert!(matches!(again("31"), Replayed::Diverged { .. }));
}

#[test]
fn sampling_keeps_to_the_numbers() {
    let sampled = |lease| {
        let model = load(example("lease"), &[("LEASE", lease)]);
        findings(&sample(&model, &Sampling { seed: 0, runs: 500 }, &limits()).unwrap())
    };
    assert_eq!(sampled("30"), ["duplicate-action duplicate"]);
    assert_eq!(sampled("31"), [""; 0]);
}

const STOPWATCH: &str = "
db = Table()
timing(call=10, pause=100, late=7)
assume_no('crash', 'lost-request', 'lost-reply', 'late-request')
";

fn stopwatch(declarations: &str, body: &str) -> String {
    format!(
        "{STOPWATCH}{declarations}\n@task\ndef work():\n    began = now()\n    {body}\n    assert now() - began <= N\n"
    )
}

#[test]
fn calls_sleeps_and_pauses_add_up() {
    flips(&stopwatch("max_faults(0)", "db.get(1); sleep(0.5); db.get(2)"), 20.5, 20.499, &["assertion"]);
    flips(&stopwatch("max_faults(1)", "db.get(1); db.get(2)"), 120.0, 119.0, &["assertion pause"]);
    flips(&stopwatch("max_faults(0)\nown = Memory()", "own.get(1); sleep(3)"), 3.0, 2.9, &["assertion"]);
}

#[test]
fn a_call_that_waits_runs_and_returns_within_a_call_each() {
    let gate = "max_faults(0)
@service
class Gate:
    def __init__(self):
        self.opens = now() + 100
    def lock(self):
        wait(self.opens is None)
    @event
    def open(self):
        wait(self.opens is not None)
        due(self.opens)
        self.opens = None
gate = Gate()";
    flips(&stopwatch(gate, "gate.lock()"), 120.0, 119.0, &["assertion"]);
}

#[test]
fn a_late_call_arrives_within_its_limit_or_never() {
    let text = "
db = Table()
timing(call=10, late=60)
max_faults(1)
assume_no('crash', 'pause')
@task
def work():
    try:
        db.put('k', 1)
    except Timeout:
        sleep(N)
        db.delete('k')
        assert db.get('k') is None
";
    flips(text, 60.001, 60.0, &["assertion late-request"]);
}

#[test]
fn a_message_comes_back_when_its_visibility_is_over() {
    let text = "
queue = Queue(visibility=N)
mail = Provider()
queue.send('hello')
timing(call=10)
max_faults(0)
@job(workers=2)
def consume():
    message = queue.receive()
    mail.act(message)
    queue.ack(message)
";
    flips(text, 30.001, 30.0, &["duplicate-action"]);
}

#[test]
fn a_row_is_pruned_no_sooner_than_its_limit_after_its_last_write() {
    let text = "
db = Table(pruned=N)
timing(call=1)
max_faults(0)
@task
def work():
    db.put('k', 1)
    sleep(50)
    db.put('k', 2)
    sleep(50)
    assert db.get('k') == 2
";
    flips(text, 52.5, 52.0, &["assertion"]);
}

#[test]
fn two_old_moments_still_compare_exactly() {
    let text = "
db = Table()
timing(call=1)
max_faults(0)
@task
def work():
    first = now()
    sleep(2)
    db.get(1)
    second = now()
    while choose([True, False]):
        sleep(5)
    assert second - first <= N and sorted([second, first]) == [first, second]
";
    flips(text, 3.0, 2.9, &["assertion"]);
}

#[test]
fn a_run_is_stuck_if_only_some_of_its_timings_are() {
    let text = "
@service
class Door:
    def knock(self):
        self.knocked = now()
    def enter(self):
        wait(now() - self.knocked <= N)
door = Door()
timing(call=10)
max_faults(0)
@task
def work():
    door.knock()
    sleep(1)
    door.enter()
";
    assert_eq!(with(text, 5.0), ["stuck"]);
    let polls = text
        .replace("wait(", "return (")
        .replace("    door.enter()", "    while not door.enter():\n        sleep(1)");
    flips(&polls, 21.0, 20.9, &["stuck"]);
}

#[test]
fn finishing_may_take_a_retry_past_the_limit_but_no_violation() {
    let text = "
claims = Table()
mail = Provider(keys_last=N)
request('a')
timing(call=1, retries_for=10)
max_faults(1)
assume_no('duplicate', 'lost-request', 'lost-reply', 'late-request', 'give-up', 'pause')
@handler(does=[mail])
def send(req):
    if not claims.insert(req.id, 1, lease=100):
        return RETRY
    mail.act(req, key=req.id)
    return DONE
";
    assert_eq!(with(text, 1000.0), [""; 0]);
    assert_eq!(with(&text.replace(", key=req.id", ""), 1000.0), ["stuck crash"]);
}

#[test]
fn a_loop_that_keeps_time_from_passing_is_an_error() {
    let spin =
        "flags = Memory()\ntiming(call=1)\n@task\ndef spin():\n    while not flags.get(1):\n        pass\n";
    assert_eq!(error(spin), "this loop keeps time from passing");
    assert_eq!(error(&spin.replace("pass", "sleep(0)")), "this loop keeps time from passing");
    assert!(search(&load(&spin.replace("pass", "sleep(1)"), &[])).is_ok());
}

#[test]
fn a_moment_has_no_number() {
    let misuse = |code: &str| error(&format!("timing(call=1)\n@task\ndef work():\n    x = {code}\n"));
    for code in ["now() * 2", "now() + now()", "now() > 5", "now() == 0", "(now() - now()) / 2"] {
        assert!(misuse(code).starts_with("a moment has no number"), "{code}: {}", misuse(code));
    }
    for code in ["int(now())", "str(now())", "{now(): 1}", "sleep(now())", "sleep(-1)", "now() + 1e300"] {
        assert!(!misuse(code).is_empty());
    }
    assert!(error("@task\ndef work():\n    x = now()\n").contains("needs `timing`"));
}

#[test]
fn without_timing_a_number_means_true_and_the_report_says_so() {
    let text = example("lease").replace("timing(call=10)", "").replace(", \"pause\"", "");
    let [number, truth] = ["30", "True"].map(|lease| search(&load(&text, &[("LEASE", lease)])).unwrap());
    assert_eq!((number.states, findings(&number)), (truth.states, findings(&truth)));
    assert_eq!((number.ignores_durations, truth.ignores_durations), (true, false));
}
