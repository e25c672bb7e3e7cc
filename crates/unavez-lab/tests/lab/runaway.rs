//! A check that would never end.

use std::io::{BufRead, BufReader};

use serde_json::json;
use unavez_lab::Settings;

use crate::client::{Client, draft, example};

const ENDLESS: &str = "
@service
class Counter:
    def __init__(self):
        self.count = 0

    @event
    def tick(self):
        self.count += 1

counter = Counter()

@job
def idle():
    pass
";

fn verdict(lab: &Client, text: &str) -> serde_json::Value {
    lab.check(&draft(text, &json!([])))["summary"]["verdict"].clone()
}

#[test]
fn it_leaves_others_their_turn_and_when_stopped_says_what_grows() {
    let lab = Client::start(Settings { max_memory: Some(2 << 30), ..Settings::default() });
    let mut lines =
        BufReader::new(lab.post("check", &draft(ENDLESS, &json!([]))).into_body().into_reader()).lines();
    assert_eq!(verdict(&lab, example("no_guard")), "violated");
    let mut reports =
        lines.by_ref().map(|line| serde_json::from_str::<serde_json::Value>(&line.unwrap()).unwrap());
    // It takes many values to tell one that grows from one that is only large.
    let report = reports.find(|report| report["progress"]["states"].as_u64() > Some(100_000)).unwrap();
    lab.ask("stop", &report["job"]);
    let last = lines.last().unwrap().unwrap();
    assert!(last.contains("inconclusive") && last.contains("counter.count"), "{last}");
}

/// The process is over this ceiling from the start, as it can be after a large search.
#[test]
fn it_stops_at_the_memory_ceiling_and_small_checks_still_finish() {
    let lab = Client::start(Settings { max_memory: Some(1), ..Settings::default() });
    assert_eq!(verdict(&lab, ENDLESS), "inconclusive");
    assert_eq!(verdict(&lab, example("reconcile_with_operator")), "holds");
}
