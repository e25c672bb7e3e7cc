//! `unavez diff`.

use serde_json::json;

use crate::models::{SWITCH, built_in, endless, endless_with_duplicate};
use crate::project::{Project, findings};

#[test]
fn it_sorts_findings_into_fixed_introduced_and_kept() {
    let project = Project::with(&["check_then_act", "check_then_insert"]);
    let difference =
        project.run("diff check_then_act.once check_then_insert.once --format json").exits(1).json();
    let kinds = ["crash", "late-request", "lost-reply", "lost-request"];
    assert_eq!(findings(&difference["fixed"]), kinds.map(|kind| format!("duplicate-action {kind}")));
    assert_eq!(findings(&difference["introduced"]), kinds.map(|kind| format!("stuck {kind}")));
    assert_eq!(findings(&difference["kept"]), ["duplicate-action duplicate"]);
    assert_eq!(
        [&difference["old"]["model"], &difference["model"]],
        ["check_then_act.once", "check_then_insert.once"]
    );
}

#[test]
fn it_passes_when_nothing_is_introduced() {
    let project = Project::with(&["check_then_insert", "reserve_act_record"]);
    project
        .run("diff check_then_insert.once check_then_insert.once")
        .exits(0)
        .prints("0 fixed, 0 introduced, 5 kept");
    insta::assert_snapshot!(
        project.run("diff check_then_insert.once reserve_act_record.once").exits(0).stable()
    );
    project.run("diff reserve_act_record.once check_then_insert.once").exits(1).prints("receives order-1");
}

#[test]
fn a_finding_that_needs_other_faults_than_before_says_which() {
    let project = Project::with(&["no_guard", "provider_key"]);
    project
        .run("diff no_guard.once provider_key.once")
        .exits(1)
        .prints("crash + key-expiry (was with crash)");
}

#[test]
fn it_shows_a_fix_that_only_assumes_the_fault_away() {
    let project = Project::with(&["no_guard"]);
    let weaker = built_in("no_guard").replace("does=[payments]", "does=[payments], workers=1");
    project.write(
        "new.once",
        weaker + "assume_no('crash', because='luck')\nmax_faults(1)\nrequest('order-1')\n",
    );
    let changes = project.run("diff no_guard.once new.once --format json").exits(1).json()["changes"].take();
    let wanted = json!([
        {"what": "assumption \"no crash\"", "old": null, "new": "luck",
         "name": "assume_no:crash", "weaker": true, "allowed": false},
        {"what": "handler", "old": "workers=2", "new": "workers=1",
         "name": "handler", "weaker": true, "allowed": false},
        {"what": "max_faults", "old": "3", "new": "1", "name": "max_faults", "weaker": true, "allowed": false},
        {"what": "request order-2", "old": "", "new": null,
         "name": "request:order-2", "weaker": true, "allowed": false},
    ]);
    assert_eq!(changes, wanted);
    project
        .run("diff no_guard.once new.once")
        .prints("added assumption \"no crash\": luck")
        .prints("max_faults: 3 → 1");
}

#[test]
fn asking_for_less_fails_until_each_change_is_allowed_by_name() {
    let project = Project::with(&["no_guard"]);
    project.write("new.once", built_in("no_guard").to_owned() + "max_faults(0)\nrequest('order-1')\n");
    let diff = |options| project.run(&format!("diff no_guard.once new.once {options}"));
    diff("").exits(1).prints("4 fixed").prints("asks for less").prints("--allow max_faults");
    diff("--allow max_faults").exits(1).prints("--allow request:order-2");
    diff("--allow max_faults --allow request").exits(1);
    diff("--faults 2 --allow request:order-2").exits(1).prints("0 fixed").prints("max_faults: 3 → 0");
    diff("--allow max_faults --allow request:order-2").exits(0).prints("3 → 0 (asks for less; allowed)");
    project.run("diff no_guard.once no_guard.once --allow max_faults").exits(0);
}

#[test]
fn it_never_passes_on_an_incomplete_search() {
    let project = Project::with(&["no_guard"]);
    project
        .write("holds.once", SWITCH)
        .write("endless.once", endless())
        .write("duplicate.once", endless_with_duplicate());
    let allowed = "--allow request:order-2 --allow assume_no:key-expiry";
    let diff = |models| project.run(&format!("diff {models} {allowed} --max-memory 40M --format json"));
    let unsure = diff("no_guard.once endless.once").exits(3).json();
    assert_eq!(
        [unsure["fixed"].as_array().unwrap().len(), unsure["undecided"].as_array().unwrap().len()],
        [0, 4]
    );
    diff("endless.once holds.once").exits(3);
    diff("holds.once duplicate.once").exits(1);
}

#[test]
fn a_finding_that_needs_fewer_faults_than_before_is_called_worse() {
    let project = Project::with(&["no_guard", "provider_key"]);
    project.run("diff provider_key.once no_guard.once").exits(1).prints("4 only got worse");
    assert!(!project.run("diff no_guard.once provider_key.once").stdout.contains("worse"));
}
