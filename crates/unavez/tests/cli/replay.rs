//! `unavez replay`.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::models::{SWITCH, built_in};
use crate::project::{Project, Ran};

/// A project with the model as `m.once`, and its report as `saved.json`.
fn saved(model: &str, options: &str) -> Project {
    let project = Project::with(&[]);
    let report = project.write("m.once", model).run(&format!("check m.once --format json {options}"));
    project.write("saved.json", report.stdout);
    project
}

fn results(project: &Project, arguments: &str, status: i32) -> Vec<String> {
    let replayed = project.run(&format!("replay {arguments} --format json")).exits(status).json();
    replayed["traces"]
        .as_array()
        .unwrap()
        .iter()
        .map(|trace| trace["result"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn traces_reproduce_after_comments_are_added_and_lines_move() {
    for name in ["check_then_insert", "lease_and_lookup", "random_key", "lock_order", "dual_write"] {
        let project = saved(built_in(name), "");
        project.write(
            "moved.once",
            format!("# A comment.\n\n{}", built_in(name).replace(":\n", ":\n# More.\n")),
        );
        let results = results(&project, "moved.once saved.json", 1);
        assert!(
            !results.is_empty() && results.iter().all(|result| result == "reproduced"),
            "{name}: {results:?}"
        );
    }
}

#[test]
fn traces_pass_on_a_repair_that_makes_the_same_calls() {
    let project = saved(built_in("no_guard"), "");
    project.write("fixed.once", built_in("provider_key").to_owned() + "assume_no('key-expiry')\n");
    assert_eq!(results(&project, "fixed.once saved.json", 0), ["passed"; 4]);
}

#[test]
fn a_trace_diverges_at_a_named_step() {
    let project = saved(built_in("no_guard"), "--without crash --without lost-reply --without late-request");
    project.write("other.once", built_in("check_then_act"));
    insta::assert_snapshot!(project.run("replay other.once saved.json").exits(3).stdout);
    let replayed = project.run("replay other.once saved.json --format json").exits(3).json();
    assert_eq!([&replayed["traces"][0]["result"], &replayed["passed"]], [&json!("diverged"), &json!(false)]);
}

#[test]
fn the_recorded_options_apply_unless_others_are_given() {
    let project = saved(SWITCH, "--set KEYED=False");
    assert_eq!(results(&project, "m.once saved.json --set WORKERS=3", 1), ["reproduced"; 4]);
    assert_eq!(results(&project, "m.once saved.json --set KEYED=True", 0), ["passed"; 4]);
    assert_eq!(results(&project, "m.once saved.json --faults 0", 3), ["diverged"; 4]);
    project
        .write("other.once", built_in("no_guard"))
        .run("replay other.once saved.json")
        .refuses("comes from");
}

#[test]
fn a_report_may_be_saved_by_any_editor_or_shell() {
    let project = saved(built_in("no_guard"), "");
    let line = project.read("saved.json");
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&line).unwrap()).unwrap();
    let windows = format!("\u{feff}{}\r\n\r\n", pretty.replace('\n', "\r\n"));
    let powershell: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = project.run("replay m.once saved.json").exits(1);
    for bytes in [pretty.as_bytes(), windows.as_bytes(), &powershell] {
        assert_eq!(project.write("saved.json", bytes).run("replay m.once saved.json"), plain);
    }
    let input = std::fs::File::open(project.path("saved.json")).unwrap();
    assert_eq!(Ran::from(project.command("replay m.once -").stdin(input).output().unwrap()), plain);
}

#[test]
fn of_several_models_reports_only_this_ones_are_replayed() {
    let project = Project::with(&["provider_key"]);
    project.write("a/m.once", built_in("no_guard")).write("b/m.once", built_in("check_then_insert"));
    project.write("all.json", project.run("check a/m.once b/m.once --format json").stdout);
    assert_eq!(results(&project, "./a/m.once all.json", 1), ["reproduced"; 4]);
    assert_eq!(results(&project, "b/m.once all.json", 1), ["reproduced"; 5]);
    project.run("replay provider_key.once all.json").refuses("a/m.once, b/m.once");
}

#[test]
fn nothing_to_replay_is_not_a_pass() {
    let ran = saved(SWITCH, "").run("replay m.once saved.json").exits(3);
    assert!(ran.stderr.contains("nothing to replay"), "{}", ran.stderr);
    saved(SWITCH, "").run("replay absent.once saved.json").refuses("absent.once");
}

#[test]
fn what_is_not_a_report_is_refused() {
    let project = saved(built_in("no_guard"), "");
    let line = project.read("saved.json");
    let future = line.replace(r#""schema":1"#, r#""schema":2"#);
    for bytes in
        [&b""[..], b"{}", b"holds", b"\xff\x00", &line.as_bytes()[..200], future.as_bytes(), &[b'['; 100_000]]
    {
        project.write("bad.json", bytes).run("replay m.once bad.json").refuses("bad.json");
    }
}

/// The JSON pointer of every value inside this one.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, child)| (format!("{at}/{name}"), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, child)| (format!("{at}/{index}"), child)).collect()
        }
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(at, child)| pointers(child, &at).into_iter().chain([at])).collect()
}

/// Replaces a value with another of the report that has the same name or place, or with an odd one.
fn mutate(report: &mut Value, (target, source, odd): (Index, Index, Option<Index>)) {
    let all = pointers(report, "");
    let target = target.get(&all);
    let shape = |pointer: &str| pointer.replace(|c: char| c.is_ascii_digit(), "");
    let alike = Vec::from_iter(all.iter().filter(|other| shape(other) == shape(target)));
    let oddities =
        [json!(null), json!(""), json!("\u{1b}[2J\n"), json!([]), json!(0), json!(u32::MAX), json!(-1)];
    let value = odd
        .map_or_else(|| report.pointer(source.get::<&String>(&alike)).unwrap(), |odd| odd.get(&oddities))
        .clone();
    *report.pointer_mut(target).unwrap() = value;
}

#[test]
fn a_damaged_report_never_causes_a_panic() {
    for name in ["lease_and_lookup", "check_then_insert"] {
        let project = saved(built_in(name), "");
        let original: Value = serde_json::from_str(&project.read("saved.json")).unwrap();
        let mutation = (any::<Index>(), any::<Index>(), prop::option::weighted(0.2, any::<Index>()));
        let config =
            Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&prop::collection::vec(mutation, 1..8), |mutations| {
            let mut report = original.clone();
            mutations.into_iter().for_each(|mutation| mutate(&mut report, mutation));
            let ran = project.write("bad.json", report.to_string()).run("replay m.once bad.json");
            prop_assert!(matches!(ran.status, Some(0..=3)), "{}", ran.stderr);
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn a_step_that_the_bounds_forbid_says_which_bound() {
    let project = saved(built_in("no_guard"), "--without duplicate,lost-reply,late-request");
    project.run("replay m.once saved.json --faults 0").exits(3).prints("1 fault, and the bound is now 0");
    project.run("replay m.once saved.json --without crash").exits(3).prints("that there is no crash");
    project.write("m.once", format!("{}\nrequest('other')\n", built_in("no_guard")));
    project.run("replay m.once saved.json").exits(3).prints("has no request order-1");
}

#[test]
fn a_saved_order_of_keys_is_a_hint_and_no_requirement() {
    let model = "db = Table()\nmax_faults(0)\n@task\ndef work():\n    for n in range(3):\n        db.put(unique(), n)\n    \
                 assert list(db.scan().values()) != choose([[2, 0, 1], []])\n";
    let project = saved(model, "");
    assert_eq!(results(&project, "m.once saved.json", 1), ["reproduced"]);
    let report = project.run("check m.once --format json").stdout;
    assert!(report.contains("the order random#3, random#1, random#2"));
    project.write("saved.json", report.replace("the order random#3, ", "the order "));
    assert_eq!(results(&project, "m.once saved.json", 1), ["reproduced"]);
}

#[test]
fn a_trace_goes_on_without_a_services_own_step_only_to_a_violation() {
    let gate = |is_open: &str, event: &str| {
        format!(
            "@service\nclass Gate:\n    def __init__(self):\n        self.is_open = {is_open}\n{event}    \
             def enter(self):\n        return self.is_open\ngate = Gate()\n\
             @task\ndef work():\n    assert not gate.enter()\n"
        )
    };
    let project =
        saved(&gate("False", "    @event\n    def opens(self):\n        self.is_open = True\n"), "");
    project.write("open.once", gate("True", "")).write("shut.once", gate("False", ""));
    assert_eq!(results(&project, "open.once saved.json", 1), ["reproduced"]);
    assert_eq!(results(&project, "shut.once saved.json", 3), ["diverged"]);
}
