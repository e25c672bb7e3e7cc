//! Searches that a limit ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use unavez_engine::{Cut, Limits, Outlook, Progress, Property, Report, Verdict, check, simulate};

use crate::{example, load};

const ENDLESS: &str = "
@service
class Counter:
    def __init__(self):
        self.runs = 0
        self.name = 'steady'
    def count(self):
        self.runs += 1

counter = Counter()
seen = Table()
payments = Provider()
request('order-1')
assume_no('duplicate', 'lost-request', 'lost-reply', 'late-request', 'give-up', 'key-expiry')

@job
def tick():
    counter.count()

@handler(does=[payments], workers=1)
def charge(req):
";

fn endless(body: &str) -> Result<Report, unavez_engine::RunError> {
    check(&load(&format!("{ENDLESS}{body}")), &Limits::default())
}

/// Cancels by the number of states, so that the speed of the machine does not matter.
fn cancelled_after(states: u64, text: &str) -> Report {
    let cancel = Arc::new(AtomicBool::new(false));
    let flag = cancel.clone();
    let progress = move |progress: Progress| _ = flag.fetch_or(progress.states > states, Ordering::Relaxed);
    check(&load(text), &Limits { cancel, progress: Some(Arc::new(progress)), ..Limits::default() }).unwrap()
}

fn essence(report: &Report) -> Vec<(Property, Vec<String>)> {
    report.findings.iter().map(|finding| (finding.property.clone(), finding.faults.clone())).collect()
}

#[test]
fn endless_states_are_inconclusive_and_the_growing_value_is_named() {
    let report = endless("    payments.act(req, key=req.id)\n    return DONE").unwrap();
    assert_eq!((report.verdict(), report.cut), (Verdict::Inconclusive, Some(Cut::Endless)));
    let growth = report.growth.unwrap();
    assert_eq!((growth.owner.as_str(), growth.field.as_deref()), ("counter", Some("runs")));
}

#[test]
fn a_bug_that_needs_a_crash_is_found_above_an_endless_layer() {
    let report = endless("    payments.act(req)\n    return DONE").unwrap();
    assert_eq!(essence(&report), [(Property::DuplicateAction, vec!["crash".to_owned()])]);
    assert!(!report.complete());
}

#[test]
fn a_broken_promise_is_found_above_an_endless_layer() {
    let report =
        endless("    if seen.insert(req.id, 1):\n        payments.act(req)\n    return DONE").unwrap();
    assert_eq!(essence(&report), [(Property::FalseConfirmation, vec!["crash".to_owned()])]);
}

#[test]
fn a_bug_that_lies_deep_above_an_endless_layer_is_found() {
    let body =
        "    for step in range(12):\n        seen.put('step', step)\n    payments.act(req)\n    return DONE";
    assert_eq!(essence(&endless(body).unwrap()), [(Property::DuplicateAction, vec!["crash".to_owned()])]);
}

#[test]
fn a_look_ahead_gives_up_on_a_service_that_keeps_growing() {
    let text = "log = Table()\n@job\ndef note():\n    log.put(unique(), 'a line of the log' * 20)\n\
                @task\ndef wait_for_ever():\n    while not log.get('done'):\n        pass\n";
    let outlook = simulate(&load(text), &Limits::default(), |run| Ok(run.outlook(1_000_000)));
    assert_eq!(outlook.unwrap(), Outlook::Unknown);
}

#[test]
fn an_error_is_found_above_an_endless_layer() {
    let body =
        "    if not seen.insert(req.id, 1):\n        return {}[0]\n    payments.act(req)\n    return DONE";
    assert!(endless(body).unwrap_err().error.message.contains("KeyError"));
}

#[test]
fn unexplored_states_are_not_taken_for_stuck_ones() {
    let report = endless("    return RETRY").unwrap();
    assert_eq!(report.verdict(), Verdict::Inconclusive);
}

#[test]
fn a_search_with_no_time_does_not_hold() {
    let limits = Limits { timeout: Some(std::time::Duration::ZERO), ..Limits::default() };
    let report = check(&example("reconcile_with_key"), &limits).unwrap();
    assert_eq!((report.verdict(), report.cut), (Verdict::Inconclusive, Some(Cut::Timeout)));
}

#[test]
fn a_growing_list_or_variable_is_named_too() {
    let list = "log = Table()\n@job\ndef note():\n    log.put('all', (log.get('all') or []) + ['line'])\n";
    let variable = "db = Table()\n@job\ndef poll():\n    n = 0\n    while not db.get(1):\n        n += 1\n    db.put(1, n)\n";
    for (text, named) in [(list, ("log", "rows")), (variable, ("poll", "n"))] {
        let growth = check(
            &load(&format!(
                "max_faults(0)\n{text}@invariant\ndef fine():\n    return 2 not in {}.rows\n",
                &text[..text.find(' ').unwrap()]
            )),
            &Limits::default(),
        );
        let growth = growth.unwrap().growth.unwrap();
        assert_eq!((growth.owner.as_str(), growth.field.unwrap().as_str()), named);
    }
}

#[test]
fn a_counter_with_a_high_cap_is_explored_to_its_end() {
    let capped = ENDLESS.replace("self.runs += 1", "self.runs = min(self.runs + 1, 15000)");
    let text = format!("{capped}    payments.act(req, key=req.id)\n    return DONE");
    assert_eq!(check(&load(&text), &Limits::default()).unwrap().verdict(), Verdict::Holds);
}

#[test]
fn a_model_that_is_only_large_names_no_growth_and_says_how_far_it_got() {
    let requests: String = (0..7).map(|n| format!("request({n}, payload={n})\n")).collect();
    let text = format!(
        "db = Table()\npay = Provider()\nassume_no('key-expiry')\nmax_faults(9)\n{requests}\
         @handler(does=[pay], workers=1)\ndef charge(req):\n    db.put('last', req.id)\n    pay.act(req, key=req.id)\n    return DONE\n"
    );
    let report = cancelled_after(130_000, &text);
    assert_eq!((report.cut, &report.growth), (Some(Cut::Interrupted), &None));
    assert_eq!(report.largest_service.unwrap().0, "pay");
    assert!(report.complete_up_to.is_some_and(|faults| faults < 9));
}
