//! Freeing a closed connection's locks at once, where the model cannot see them, changes no finding.

use std::fs;

use crate::common;

/// Reads `locks`, so that the contract keeps them.
const WATCHER: &str = "\ndef never_called(db):\n    return db.locks\n";

fn postgres_model(name: &str) -> String {
    fs::read_to_string(common::repository().join(format!("tests/contracts/postgres/{name}.once"))).unwrap()
}

#[test]
fn the_findings_are_the_same_and_the_states_fewer() {
    let (mut lean_states, mut full_states) = (0, 0);
    for path in common::models_in("tests/contracts/postgres") {
        let text = fs::read_to_string(&path).unwrap();
        let [lean, full] = ["", WATCHER].map(|extra| common::check(&format!("{text}{extra}")).unwrap());
        assert_eq!(common::findings(&lean), common::findings(&full), "{path:?}");
        (lean_states, full_states) = (lean_states + lean.states, full_states + full.states);
    }
    assert!(lean_states < full_states, "{lean_states} states, and {full_states} with the locks kept");
}

#[test]
fn a_model_that_can_see_a_lock_would_lose_findings() {
    let findings = |text: &str| common::findings(&common::check(text).unwrap());
    let by_name = postgres_model("nowait");
    let by_place = by_name.replace("for_update=True, nowait=True", "True, True");
    assert_eq!(findings(&by_place), findings(&by_name));
    assert_ne!(findings(&format!("{by_name}\ndb._is_watched = False")), findings(&by_name));
}

#[test]
fn a_late_first_statement_is_kept_where_no_reply_can_be_lost() {
    let text = postgres_model("closed_holder").replace("\"late-request\")", "\"crash\")");
    let findings = common::check(&text).unwrap().findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.faults.join("+"))), ["late-request"]);
}

#[test]
fn no_trace_tells_of_the_note_that_stands_for_a_closed_connection() {
    let findings = common::check(&postgres_model("closed_holder")).unwrap().findings;
    let steps = format!("{:?}", findings[0].trace);
    assert!(steps.contains("\"rows\"") && !steps.contains("lingering"), "{steps}");
}
