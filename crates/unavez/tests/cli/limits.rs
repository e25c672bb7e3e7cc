//! Searches that a limit cuts short.

use serde_json::Value;

use crate::models::{SWITCH, built_in, endless, endless_with_duplicate};
use crate::project::{Project, findings};

fn project() -> Project {
    let project = Project::with(&["no_guard"]);
    project
        .write("endless.once", endless())
        .write("duplicate.once", endless_with_duplicate())
        .write("holds.once", SWITCH);
    project
}

#[track_caller]
fn assert_cut(report: &Value, verdict: &str, cut: &str) {
    assert_eq!([&report["verdict"], &report["cut"]], [verdict, cut]);
    assert_eq!(report["complete"], false);
}

#[test]
fn a_limit_is_inconclusive_and_names_what_grows() {
    let project = project();
    assert_cut(
        &project.run("check endless.once --timeout 0.2 --format json").exits(3).json(),
        "inconclusive",
        "timeout",
    );
    let text = project.run("check endless.once --max-memory 100M").exits(3).prints("counter.runs").stdout;
    assert!(!text.contains("holds"), "{text}");
}

#[test]
fn no_time_at_all_proves_nothing() {
    assert_cut(
        &project().run("check holds.once --timeout 0 --format json").exits(3).json(),
        "inconclusive",
        "timeout",
    );
}

#[test]
fn a_crash_is_found_although_the_states_without_faults_never_run_out() {
    let report = project().run("check duplicate.once --max-memory 40M --format json").exits(1).json();
    assert_cut(&report, "violated", "memory");
    assert_eq!(findings(&report["findings"]), ["duplicate-action crash"]);
}

#[test]
fn a_finding_outranks_an_inconclusive_search_which_outranks_holds() {
    let project = project();
    project.run("check endless.once holds.once --max-memory 40M").exits(3);
    project.run("check no_guard.once endless.once --max-memory 40M").exits(1);
}

#[test]
fn the_memory_of_one_model_does_not_count_against_the_next() {
    let project = project();
    project.write("larger.once", built_in("reconcile_with_key").to_owned() + "request('other')\n");
    let ran =
        project.run("check endless.once endless.once larger.once --max-memory 60M --format json").exits(3);
    let [first, second, last] = ran.json_lines().try_into().unwrap();
    assert_cut(&first, "inconclusive", "memory");
    assert!(second["states"].as_u64().unwrap() * 3 > first["states"].as_u64().unwrap(), "{first}\n{second}");
    assert_eq!(last["verdict"], "holds");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_this_search_and_the_later_ones() {
    use std::io::{BufRead, BufReader};
    use std::process::Command;

    let project = project();
    let arguments = "check no_guard.once endless.once holds.once --format json --max-memory 500M";
    let mut child = project.command(arguments).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut reports = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(reports.next().unwrap()["complete"], true);
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    assert_cut(&reports.next().unwrap(), "inconclusive", "interrupted");
    assert_cut(&reports.next().unwrap(), "inconclusive", "interrupted");
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
