//! `--format github` and `--format sarif`. `tests/tools/run` validates the latter against its schema.

use serde_json::{Value, json};

use crate::models::{SWITCH, bare, built_in};
use crate::project::Project;

fn line_of(text: &str, code: &str) -> usize {
    text.lines().position(|line| line.contains(code)).unwrap() + 1
}

/// The level and the properties of each annotation.
fn heads(output: &str) -> Vec<&str> {
    output.lines().map(|line| line.split("::").nth(1).unwrap()).collect()
}

fn results(log: &Value) -> &[Value] {
    log["runs"][0]["results"].as_array().unwrap()
}

#[test]
fn github_marks_the_line_that_does_the_harm() {
    let project = Project::with(&["check_then_act"]);
    let line = line_of(built_in("check_then_act"), "payments.act");
    let ran = project.run("check ./check_then_act.once --format github").exits(1);
    let head = |title| format!("error file=check_then_act.once,line={line},title={title}");
    assert_eq!(heads(&ran.stdout), [head("check-then-insert race"), head("lost confirmation")]);
    ran.prints("::Finding 2: ")
        .prints("%0AIf lines ")
        .prints("%0AFix: ")
        .prints("%0A6. attempt B: payments.act(order-1)");
}

#[test]
fn github_tells_holds_from_inconclusive_and_from_a_mistake() {
    let project = Project::with(&[]);
    project.write("holds.once", SWITCH).write("wrong.once", "\nimport time\n");
    let check = |arguments| project.run(&format!("check {arguments} --format github"));
    assert_eq!(heads(&check("holds.once").exits(0).stdout), ["notice file=holds.once,line=1,title=holds"]);
    check("holds.once --timeout 0").exits(3).prints("::warning file=holds.once,line=1,title=inconclusive::");
    check("wrong.once").exits(2).prints("::error file=wrong.once,line=2,");
}

#[test]
fn a_models_text_stays_text() {
    let project = Project::with(&[]);
    let text = bare("no_guard") + r#"request("100%\n::error::[a](b) {0}")"#;
    project.write("a,b ñ.once", text);
    let ran = project.run("check 'a,b ñ.once' --format github").exits(1);
    assert!(
        ran.prints("100%25\\n").stdout.lines().all(|line| line.starts_with("::error file=a%2Cb ñ.once,"))
    );
    let ran = project.run("check 'a,b ñ.once' --format sarif").prints("\"a%2Cb%20%C3%B1.once\"");
    assert!(!ran.prints("[a] (b) {{0}}").stdout.contains("]("));
}

#[test]
fn sarif_is_one_log_with_each_trace_as_a_code_flow() {
    let project = Project::with(&["check_then_act", "lock_order"]);
    let check = |format| project.run(&format!("check check_then_act.once lock_order.once --format {format}"));
    let findings: usize =
        check("json").json_lines().iter().map(|it| it["findings"].as_array().unwrap().len()).sum();
    let log = check("sarif").exits(1).json();
    let flows = results(&log).iter().flat_map(|result| result["codeFlows"].as_array().unwrap());
    assert_eq!(flows.count(), findings);
    let race = &results(&log)[0];
    assert_eq!(race["ruleId"], "check-then-insert");
    let steps = race["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let lines = steps.iter().map(|step| step["location"]["physicalLocation"]["region"]["startLine"].clone());
    let [get, act] = ["seen.get", "payments.act"].map(|code| line_of(built_in("check_then_act"), code));
    assert_eq!(Value::from_iter(lines), json!([get, get, act, get, get, act]));
}

#[test]
fn sarif_with_no_results_succeeds_only_if_the_model_holds() {
    let project = Project::with(&[]);
    project.write("holds.once", SWITCH).write("wrong.once", "import time\n");
    for (command, status) in [
        ("check holds.once", 0),
        ("check holds.once --timeout 0", 3),
        ("check holds.once wrong.once", 2),
        ("sample holds.once --runs 5", 3),
        ("test holds.once --timeout 0", 3),
        ("diff holds.once holds.once --timeout 0", 3),
    ] {
        let log = project.run(&format!("{command} --format sarif")).exits(status).json();
        assert!(results(&log).is_empty());
        assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], status == 0, "{command}");
    }
}

#[test]
fn test_and_diff_mark_only_what_fails_them() {
    let project = Project::with(&["no_guard"]);
    assert_eq!(project.run("test no_guard.once --format github").exits(0).stdout, "");
    assert_eq!(project.run("diff no_guard.once no_guard.once --format github").exits(0).stdout, "");

    let text = built_in("no_guard").replace("\"duplicate-action\", \"crash\"", "\"stuck\", \"crash\"");
    project.write("new.once", text.clone() + "max_faults(2)\n");
    let ran = project.run("test new.once --format github").exits(1).prints("(needs: crash)");
    let [act, stale] = ["payments.act", "stuck"].map(|code| line_of(&text, code));
    assert_eq!(
        heads(&ran.stdout),
        [
            format!("error file=new.once,line={act},title=lost confirmation"),
            format!("error file=new.once,line={stale},title=missing finding")
        ]
    );
    let ran = project.run("diff no_guard.once new.once --format github").exits(1);
    assert_eq!(heads(&ran.stdout), ["error file=new.once,line=1,title=asks for less"]);
}
