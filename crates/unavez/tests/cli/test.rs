//! `unavez test`.

use crate::models::{SWITCH, bare, built_in, endless, endless_with_duplicate};
use crate::project::{Project, findings, repository};

#[test]
fn the_models_of_the_repository_give_exactly_their_expect_lines() {
    let project = Project::with(&[]);
    let output =
        project.command("test").args(["models", "tests/semantics"].map(repository)).output().unwrap();
    let ran = crate::project::Ran::from(output).exits(0);
    assert!(ran.stdout.lines().filter(|line| line.starts_with("passed")).count() >= 68, "{}", ran.stdout);
}

fn mixed() -> Project {
    let project = Project::with(&["no_guard"]);
    project.write("holds.once", SWITCH);
    project.write(
        "stale.once",
        built_in("no_guard").replace(r#""duplicate-action", "crash""#, r#""stuck", "crash""#),
    );
    project
}

#[test]
fn a_failure_names_what_is_unexpected_and_what_is_missing() {
    let project = mixed();
    insta::assert_snapshot!(project.run("test .").exits(1).stable());
    let lines = project.run("test . --format json").exits(1).json_lines();
    assert_eq!(Vec::from_iter(lines.iter().map(|line| &line["result"])), ["passed", "passed", "failed"]);
    assert_eq!(findings(&lines[2]["unexpected"]), ["duplicate-action crash"]);
    assert_eq!(findings(&lines[2]["missing"]), ["stuck crash"]);
    assert_eq!(lines[2]["verdict"], "violated");
}

#[test]
fn no_expect_line_means_that_it_must_hold() {
    Project::with(&[]).write("m.once", bare("no_guard")).run("test m.once").exits(1);
}

#[test]
fn a_finding_that_went_away_fails_too() {
    let text = format!("{SWITCH}expect('duplicate-action', 'crash')\n");
    Project::with(&[])
        .write("m.once", text)
        .run("test m.once")
        .exits(1)
        .prints("missing: duplicate-action with crash");
}

#[test]
fn the_order_of_kinds_does_not_matter() {
    let text = built_in("provider_key").replace(r#""crash", "key-expiry""#, r#""key-expiry", "crash""#);
    Project::with(&[]).write("m.once", text).run("test m.once").exits(0);
}

#[test]
fn a_misspelt_expect_line_is_a_mistake() {
    let text = format!("{SWITCH}expect('duplicate-acton', 'crash')\n");
    Project::with(&[]).write("m.once", text).run("test m.once").refuses("m.once:11");
}

#[test]
fn an_incomplete_search_never_passes() {
    let project = Project::with(&[]);
    let test = |text: String| project.write("m.once", text).run("test m.once --max-memory 40M");
    test(endless()).exits(3).prints("memory limit");
    test(endless_with_duplicate() + "expect('duplicate-action', 'crash')\n").exits(3);
    test(endless() + "expect('stuck', 'crash')\n").exits(3);
    test(endless_with_duplicate()).exits(1).prints("unexpected: duplicate-action with crash");
}

#[test]
fn junit_has_a_case_for_each_model() {
    let project = mixed();
    project.write("wrong <&>.once", "import time\n");
    let xml = project.run("test . --format junit").refuses("wrong <&>.once:1").stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let results = cases.map(|case| {
        let result = case.first_element_child().map_or("passed", |child| child.tag_name().name());
        format!("{} {result}", &case.attribute("name").unwrap()[2..])
    });
    assert_eq!(
        Vec::from_iter(results),
        ["holds.once passed", "no_guard.once passed", "stale.once failure", "wrong <&>.once error"]
    );
    project.run("test holds.once --timeout 0 --format junit").exits(3).prints("<error");
}

fn tested(project: &Project, paths: &str) -> Vec<String> {
    let lines = project.run(&format!("test {paths} --format json")).exits(0).json_lines();
    lines.iter().map(|line| line["model"].as_str().unwrap().replace('\\', "/")).collect()
}

#[test]
fn folders_are_searched_in_sorted_order_and_each_model_is_tested_once() {
    let project = Project::with(&[]);
    for name in ["m/z.once", "m/a/deep.once", "m/b.once"] {
        project.write(name, SWITCH);
    }
    project.write("m/notes.txt", "?").write("m/.hidden/x.once", "?").write("m/.#b.once", "?");
    assert_eq!(tested(&project, "m"), ["m/a/deep.once", "m/b.once", "m/z.once"]);
    assert_eq!(tested(&project, "m/z.once m ./m/a"), ["m/z.once", "m/a/deep.once", "m/b.once"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_round_a_loop() {
    let project = Project::with(&[]);
    project.write("m/a.once", SWITCH).write("elsewhere/b.once", SWITCH);
    let link = |target, name| std::os::unix::fs::symlink(target, project.path(name)).unwrap();
    link(".", "m/loop");
    link("../elsewhere", "m/more");
    link("nowhere", "m/broken");
    assert_eq!(tested(&project, "m"), ["m/a.once", "m/more/b.once"]);
    link("nowhere", "m/gone.once");
    project.run("test m").refuses("gone.once");
}

#[test]
fn a_path_with_no_model_is_a_mistake() {
    let project = Project::with(&["no_guard"]);
    project.write("empty/readme.md", "");
    project.run("test no_guard.once empty").refuses("no .once files in empty");
    project.run("test no_guard.once absent").refuses("absent");
}

#[test]
fn a_file_that_is_only_imported_is_not_tested() {
    let project = Project::with(&[]);
    project.write("m/keys.once", "def key_of(req):\n    return req.id\n");
    project.write(
        "m/charge.once",
        format!("from keys import key_of\n{}", SWITCH.replace("req.id", "key_of(req)")),
    );
    assert_eq!(tested(&project, "m"), ["m/charge.once"]);
    project.write("m/forgot_the_handler.once", "payments = Provider()\n");
    project.run("test m").refuses("forgot_the_handler.once");
}

#[test]
fn files_that_only_import_each_other_do_not_pass() {
    let project = Project::with(&[]);
    project.write("a.once", "from b import y\nx = 1\n").write("b.once", "from a import x\ny = 1\n");
    project.run("test .").refuses("a.once");
}

#[test]
fn a_what_if_speaks_only_of_the_findings_that_are_shown() {
    let project = Project::with(&[]);
    let ran = |accepted: &[&str]| {
        let lines = accepted.iter().map(|kind| format!("expect('duplicate-action', '{kind}')\n"));
        project.write("m.once", crate::models::bare("check_then_act") + &String::from_iter(lines));
        Vec::from_iter(project.run("test m.once").exits(1).stdout.split_whitespace()).join(" ")
    };
    let remains = "ran alone, this would be gone, and finding 2 would remain.";
    assert!(ran(&["crash", "late-request", "lost-reply"]).contains(remains));
    assert!(ran(&["crash", "late-request", "lost-reply", "lost-request"]).contains("this would be gone. "));
}
