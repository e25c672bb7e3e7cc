//! Small random models with durations of a few seconds.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

/// No model compares moments by more seconds than this.
pub const LONGEST: f64 = 3.0;

const SERVICES: &str = r#"
@service
class Cell:
    def __init__(self):
        self.first = self.second = self.ends = None
        self.open = False
    def stamp(self):
        self.first, self.second = self.second, now()
    def keep(self, moment):
        self.first = moment
    def gap(self, limit):
        return None not in (self.first, self.second) and self.second - self.first >= limit
    def aged(self, limit):
        return self.second is not None and now() - self.second > limit
    def lock(self, limit):
        wait(self.ends is None)
        self.ends = expiry(limit)
    def unlock(self):
        self.ends = None
    def set(self):
        self.open = True
    def is_set(self):
        return self.open
    def until_set(self):
        wait(self.open)
    @event
    def runs_out(self):
        wait(self.ends is not None)
        due(self.ends)
        self.ends = None

cell = Cell()
first = request("x")
"#;

/// `#` stands for a duration.
const TESTS: [&str; 9] = [
    "cell.gap(#)",
    "cell.aged(#)",
    "cell.is_set()",
    "now() - began >= #",
    "now() - began > #",
    "rows.insert('k', 0, lease=#)",
    "rows.insert('k', 0, lease=#)",
    "rows.get('k') is None",
    "pay.find(first)",
];

const STATEMENTS: [&str; 13] = [
    "pay.act(first)",
    "pay.act(first, key='k')",
    "pay.act(first, key='k')",
    "rows.put('k', 1)",
    "cell.stamp()",
    "cell.keep(now())",
    "cell.lock(#)",
    "cell.unlock()",
    "cell.set()",
    "cell.until_set()",
    "sleep(#)",
    "cell.stamp()\nsleep(#)\ncell.stamp()\nsleep(#)\nassert cell.gap(#)",
    "cell.stamp()\nwhile cell.aged(#):\n    sleep(1)",
];

const KINDS: [&str; 7] =
    ["duplicate", "crash", "lost-request", "lost-reply", "late-request", "give-up", "pause"];

fn with_durations(texts: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(texts), vec(1..=LONGEST as u8, 3)).prop_map(|(text, all)| {
        all.iter().fold(text.to_owned(), |text, it| text.replacen('#', &it.to_string(), 1))
    })
}

fn indent(block: &str) -> String {
    block.lines().map(|line| format!("    {line}\n")).collect()
}

fn body(exits: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    let test = || {
        (select(&["", "not "][..]), with_durations(&TESTS)).prop_map(|(not, test)| format!("{not}({test})"))
    };
    let then = prop_oneof![with_durations(&STATEMENTS), with_durations(exits)];
    let statement = prop_oneof![
        4 => with_durations(&STATEMENTS),
        4 => (test(), then).prop_map(|(test, then)| format!("if {test}:\n{}", indent(&then))),
        1 => test().prop_map(|test| format!("assert {test}")),
    ];
    (vec(statement, 1..=most), select(exits))
        .prop_map(|(statements, exit)| indent(&format!("began = now()\n{}\n{exit}", statements.join("\n"))))
}

fn bounds() -> impl Strategy<Value = String> {
    let limit = |name: &'static str, chance| {
        weighted(chance, 1..=LONGEST as u8)
            .prop_map(move |it| it.map(|it| format!(", {name}={it}")).unwrap_or_default())
    };
    let timing = [limit("late", 0.7), limit("pause", 0.7), limit("retries_for", 0.5)];
    let services = [limit("pruned", 0.2), limit("keys_last", 0.7)];
    (timing, services, 0..=1, subsequence(&KINDS[..], 3..=6)).prop_map(|(timing, [rows, pay], faults, kinds)| {
        format!(
            "rows = Table(replicated=False{rows})\npay = Provider(declines=False{pay})\ntiming(call=1{})\n\
             max_faults({faults})\nassume_no('stale-read', 'key-expiry', *{kinds:?})\n",
            timing.concat()
        )
    })
}

fn roles() -> impl Strategy<Value = String> {
    let answers = &["return DONE", "return DONE", "return UNKNOWN", "return ACCEPTED", "return RETRY"];
    let handler = (select(&["does=[pay]", "does=[], may=[pay]"][..]), 1..=2, body(answers, 3)).prop_map(
        |(does, workers, body)| format!("@handler({does}, workers={workers})\ndef serve(req):\n{body}"),
    );
    let helper = (with_durations(&["@job(every=#)", "@job(every=#)", "@job", "@task"]), body(&["return"], 2))
        .prop_map(|(decorator, body)| format!("{decorator}\ndef helper():\n{body}"));
    (handler, weighted(0.5, helper)).prop_map(|(handler, helper)| handler + &helper.unwrap_or_default())
}

/// Models for what few generated ones meet: a task's body, and that of a job.
pub fn rare_models() -> impl Iterator<Item = String> {
    let bodies = [
        (
            "cell.stamp()\nsleep(2)\ncell.stamp()\nsleep(3)\nassert cell.gap(2)\nassert cell.is_set()",
            "return",
        ),
        ("cell.stamp()\nsleep(1)\nwhile cell.aged(2):\n    sleep(1)", "return"),
        ("cell.stamp()\nwhile choose([True, False]):\n    sleep(1)\nassert not cell.aged(3)", "return"),
        ("cell.stamp()\nassert not cell.aged(1)", "return"),
        ("sleep(3)\nassert cell.is_set()", "cell.set()"),
    ];
    let services = SERVICES.replace("first = request(\"x\")", "timing(call=1)\nmax_faults(0)");
    bodies.into_iter().map(move |(task, job)| {
        format!("{services}@task\ndef work():\n{}@job(every=1)\ndef helper():\n{}", indent(task), indent(job))
    })
}

/// The text of a model.
pub fn model() -> impl Strategy<Value = String> {
    let goal = weighted(0.15, Just("@eventually\ndef is_set():\n    return cell.open\n"));
    (bounds(), roles(), goal)
        .prop_map(|(bounds, roles, goal)| [SERVICES, &bounds, &roles, goal.unwrap_or("")].concat())
}
