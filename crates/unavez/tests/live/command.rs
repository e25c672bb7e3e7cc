//! The command around the check: formats, `expect`, replay, `new` and interruptions.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

const CRASHES: &str = "--without duplicate,lost-request,lost-reply,late-request";

#[test]
fn every_format_tells_the_finding() {
    require_programs!();
    let project = Project::design("unguarded", PAYMENTS);
    for (format, mark) in [
        ("text", "payments.post(\"/charges\""),
        ("html", "<svg"),
        ("mermaid", "sequenceDiagram"),
        ("junit", "<failure"),
        ("github", "::error file=app.toml"),
        ("sarif", "\"ruleId\""),
    ] {
        let (status, text) = project.run(&format!("live app.toml {CRASHES} --format {format}"));
        assert!(status == 1 && text.contains(mark), "{format}: {text}");
    }
}

#[test]
fn expect_makes_it_a_regression_test_however_the_file_was_saved() {
    require_programs!();
    let project = Project::design("unguarded", PAYMENTS);
    let file = project.read("app.toml");
    for (expect, status, words) in [
        ("{ property = 'duplicate-action', faults = ['crash'], of = 'payments' }", 0, "1 expected finding"),
        ("['duplicate-action', 'crash'], ['stuck']", 1, "missing: stuck with no fault"),
        ("", 1, "unexpected: duplicate-action with crash"),
    ] {
        project.write(
            "app.toml",
            format!("\u{feff}expect = [{expect}] # café\n{file}").replace('\n', "\r\n").trim_end(),
        );
        let result = project.run(&format!("live app.toml {CRASHES}"));
        assert!(result.0 == status && result.1.contains(words), "{result:?}");
    }
}

#[test]
fn a_saved_trace_fails_again_until_the_application_is_repaired() {
    require_programs!();
    let project = Project::design("unguarded", PAYMENTS);
    project.write("saved.json", &project.json("live app.toml").to_string());
    let file = project.read("app.toml");
    for (design, result) in [("unguarded", "reproduced"), ("keyed", "passed"), ("looks_first", "diverged")] {
        project.write("app.toml", &file.replace("unguarded", design));
        let report = project.json("live app.toml --replay saved.json");
        let results =
            Vec::from_iter(report["traces"].as_array().unwrap().iter().map(|trace| &trace["result"]));
        assert_eq!(results, [result; 4], "{design}");
    }
}

#[test]
fn the_new_file_is_valid_and_overwrites_nothing() {
    let project = Project::new("designs", "mine");
    assert_eq!((project.run("new --live app.toml").0, project.read("app.toml")), (2, "mine".to_owned()));
    let (status, text) = project.run("new --live shop.toml");
    assert!(status == 0 && text.contains("unavez live shop.toml"), "{text}");
    let source = unavez_engine::Source { text: project.read("shop.toml"), ..Default::default() };
    assert_eq!(unavez_live::Live::load(&source, project.folder.path(), &Default::default()).err(), None);
}

#[test]
fn a_search_that_is_cut_short_is_inconclusive() {
    require_programs!();
    let (status, text) = Project::design("keyed", PAYMENTS).run("live app.toml --timeout 0");
    assert!(status == 3 && text.contains("inconclusive"), "{text}");
}

#[test]
fn a_daemon_is_ended_too_and_a_private_temporary_folder_is_no_obstacle() {
    require_programs!();
    let project = Project::design(
        "row_lock",
        &format!("setup = '(setsid sleep 300 &); sleep 0.2'\n{DATABASE}{ORDERS}"),
    );
    std::fs::set_permissions(project.scratch.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .unwrap();
    assert_eq!(project.findings("--faults 0"), [""; 0]);
}

fn until(what: &str, done: impl Fn() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn nothing_outlives_ctrl_c_or_a_kill() {
    require_programs!();
    for (signal, status) in [("INT", Some(3)), ("KILL", None)] {
        let project =
            Project::design("hangs", &format!("setup = 'touch ready'\n{DATABASE}{CACHE}{PAYMENTS}"));
        let mut unavez = project.command("live app.toml").stdout(Stdio::null()).spawn().unwrap();
        until("the servers run", || project.folder.path().join("ready").exists());
        assert!(project.leftovers().len() > 4);
        Command::new("sh").args(["-c", &format!("kill -s {signal} {}", unavez.id())]).status().unwrap();
        assert_eq!(unavez.wait().unwrap().code(), status);
        until("all is gone", || project.leftovers().is_empty());
    }
}
