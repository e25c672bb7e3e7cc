//! Models past the size at which the optimistic reductions begin, and past the limits of a split state.

use unavez_engine::reference::{self, Essence};
use unavez_engine::{Limits, Property, Report, Verdict, check};

use crate::{load, load_with_faults, one_thread};

const OUTBOX: &str = include_str!("../../../unavez-bench/models/scale/outbox_two_orders.once");
const CONSUMERS: &str = include_str!("../../../unavez-bench/models/scale/consumer_group.once");

fn with(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old}");
    text.replace(old, new)
}

fn optimistic(text: &str) -> Report {
    reference::optimistic(&load(text), &one_thread()).unwrap()
}

fn properties(report: &Report) -> Vec<Property> {
    report.findings.iter().map(|finding| finding.property.clone()).collect()
}

#[test]
fn transactions_and_operations_that_are_alike_take_few_states() {
    for (text, most) in [(OUTBOX, 25_000), (CONSUMERS, 12_000)] {
        let report = check(&load_with_faults(text, Some(2)), &one_thread()).unwrap();
        assert_eq!(report.verdict(), Verdict::Holds);
        assert!(report.states < most, "{}", report.states);
    }
}

#[test]
fn a_failing_design_has_the_same_findings_and_traces_on_any_number_of_threads() {
    let deletes_first = with(
        OUTBOX,
        "queue.send_message(req)\n        shop.delete(key)",
        "shop.delete(key)\n        queue.send_message(req)",
    );
    for text in [deletes_first, with(CONSUMERS, "AUTO_COMMIT = False", "AUTO_COMMIT = True")] {
        let model = load(&text);
        let [alone, shared] =
            [1, 3].map(|threads| check(&model, &Limits { threads, ..Limits::default() }).unwrap());
        assert!(alone.complete() && alone.states > 20_000 && !alone.findings.is_empty());
        assert_eq!(alone.findings, shared.findings);
    }
}

#[test]
fn more_actors_or_names_than_a_split_state_has_room_for_are_searched_whole() {
    let counter = "@service\nclass Counter:\n    def __init__(self):\n        self.seen = []\n    \
                   def note(self, key, most):\n        wait(len(self.seen) < most)\n        self.seen.append(key)\n    \
                   def wait_for(self, count):\n        wait(len(self.seen) == count)\ncounter = Counter()\nmax_faults(0)\n";
    let crowd = "@task(workers=17)\ndef guest():\n    counter.note(1, 17)\n    counter.wait_for(17)\n    assert False\n";
    let keys = "@task\ndef maker():\n    for _ in range(70):\n        counter.note(unique(), 70)\n    assert False\n";
    for (roles, steps) in [(crowd, 17 * 2 + 1), (keys, 71)] {
        let report = optimistic(&format!("{counter}{roles}"));
        assert_eq!(properties(&report), [Property::Assertion]);
        assert_eq!(report.findings[0].trace.len(), steps);
    }
}

#[test]
fn no_step_of_a_subclass_of_a_contract_is_put_off() {
    let text = r#"
from postgres import Postgres
class Counting(Postgres):
    def __init__(self):
        super().__init__()
        self.pending = 0
    def act(self, req):
        super().act(req)
        self.pending += 1
    def settle(self):
        self.pending -= 1
db = Counting()
max_faults(0)
@task(workers=2)
def writer():
    with db.transaction():
        db.act(unique())
        db.settle()
@invariant
def one_at_a_time():
    return db.pending < 2
"#;
    let report = optimistic(text);
    assert_eq!(properties(&report), [Property::Invariant("one_at_a_time".to_owned())]);
    assert_eq!(Some(Essence::from(Ok(report))), reference::search(&load(text), 1000));
}
