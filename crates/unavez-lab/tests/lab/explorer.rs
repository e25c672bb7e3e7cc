//! Any model: its findings, its errors and its saved runs.

use std::fs;

use serde_json::{Value, json};
use unavez_engine::{Limits, Replayed};
use unavez_lab::Settings;
use unavez_lang::{Model, Options};

use crate::client::{Client, draft, example, last_line, list};

/// The saved run among the files of an export.
fn trace(lab: &Client, position: &Value) -> String {
    let export = lab.ask("export", position);
    let (_, text) =
        export["files"].as_object().unwrap().iter().find(|(name, _)| name.ends_with(".json")).unwrap();
    text.as_str().unwrap().to_owned()
}

fn replay(source: &str, trace: &str) -> Replayed {
    let saved = unavez_report::read_saved(trace).unwrap();
    let model = Model::from_source("model.once", source, None, &Options::default()).unwrap();
    unavez_engine::replay(&model, &saved[0].runs[0].trace, &Limits::default()).unwrap()
}

#[test]
fn each_finding_can_be_stepped_to_saved_and_replayed() {
    let lab = Client::plain();
    for name in
        ["check_then_insert", "dual_write", "lease_and_lookup", "lock_order", "lost_update", "random_key"]
    {
        let checked = lab.check(&draft(example(name), &json!([])));
        assert_eq!(checked["summary"]["verdict"], "violated", "{name}");
        for finding in list(&checked["findings"]) {
            let (position, property) =
                (draft(example(name), &finding["position"]["path"]), &finding["story"]["property"]);
            assert_eq!(lab.ask("scene", &position)["story"]["property"], *property, "{name}");
            let Replayed::Violated(again) = replay(example(name), &trace(&lab, &position)) else {
                panic!("{name}: {property} does not replay");
            };
            assert_eq!(*property, again[0].property.to_string());
        }
    }
}

#[test]
fn a_run_that_breaks_nothing_replays_clean() {
    let trace = trace(&Client::plain(), &draft(example("no_guard"), &json!([0, 0, 0])));
    assert!(matches!(replay(example("no_guard"), &trace), Replayed::Clean(steps) if steps.len() == 3));
}

#[test]
fn a_scene_shows_the_services_and_where_each_attempt_stands() {
    let scene = Client::plain().ask("scene", &draft(example("reserve_act_record"), &json!([0, 0])));
    assert!(scene["state"]["services"][0].to_string().contains("reserved"));
    assert_eq!(scene["state"]["attempts"][0]["site"]["line"], 11);
}

#[test]
fn errors_come_with_their_line() {
    let lab = Client::plain();
    let unreadable = example("no_guard").replace("def charge(req):", "def charge(req)");
    assert_eq!(last_line(lab.post("scene", &draft(&unreadable, &json!([]))))["detail"]["line"], 7);

    let wrong = example("no_guard").replace("return DONE", "return {}[req.id]");
    let mistake = &lab.ask("check", &draft(&wrong, &json!([])))["refusal"]["detail"];
    assert_eq!(mistake["line"], 9);
    assert!(mistake["diagram"]["es"].is_string(), "{mistake}");
}

#[test]
fn a_choice_that_is_not_offered_is_refused() {
    let lab = Client::plain();
    for path in [json!([99]), json!(vec![0; 5000])] {
        assert_eq!(lab.post("scene", &draft(example("no_guard"), &path)).status(), 400);
    }
}

#[test]
fn the_options_apply_to_the_users_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.once");
    fs::write(&path, "").unwrap();
    let options = Options { faults: Some(0), ..Options::default() };
    let lab = Client::start(Settings { model: Some(path), options, ..Settings::default() });
    let verdict = |position| lab.check(&position)["summary"]["verdict"].clone();
    assert_eq!(verdict(lab.over_file(example("no_guard"))), "holds");
    assert_eq!(verdict(draft(example("no_guard"), &json!([]))), "violated");
}

#[test]
fn an_edited_model_imports_from_its_own_folder_only() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("models");
    fs::create_dir(&folder).unwrap();
    for path in [folder.join("model.once"), folder.join("beside.once"), outer.path().join("outside.once")] {
        fs::write(path, "VALUE = 1\n").unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(outer.path().join("outside.once"), folder.join("link.once")).unwrap();

    let lab = Client::with_model(&folder.join("model.once"));
    let importing = |name: &str| format!("from {name} import VALUE\n{}", example("no_guard"));
    assert_eq!(lab.post("scene", &lab.over_file(&importing("beside"))).status(), 200);
    for name in ["outside", "..outside", "link"] {
        assert_eq!(lab.post("scene", &lab.over_file(&importing(name))).status(), 422, "{name}");
    }
    assert_eq!(lab.post("scene", &draft(&importing("beside"), &json!([]))).status(), 422);
}

#[test]
fn a_verdict_states_the_constants_that_were_set() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.once");
    let text =
        format!("KEYED = False\n{}", example("random_key").replace("unique()", "req.id if KEYED else None"));
    fs::write(&path, &text).unwrap();
    let options = Options { set: vec![("KEYED".into(), "True".into())], ..Options::default() };
    let lab = Client::start(Settings { model: Some(path), options, ..Settings::default() });
    let changes = &lab.ask("text", &lab.file())["changes"];
    let link = json!({ "from": "link", "name": "model", "changes": changes });
    for request in [lab.over_file(&text), json!({ "subject": { "draft": { "origin": link, "text": text } } })]
    {
        let summary = &lab.check(&request)["summary"];
        assert_eq!(summary["verdict"], "holds");
        assert!(summary["headline"].as_str().unwrap().contains("KEYED=True"), "{summary}");
    }
}

#[test]
fn an_answer_says_which_version_of_an_import_it_is_about() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) =
        (folder.path().join("model.once"), format!("from beside import A\n{}", example("no_guard")));
    fs::write(&path, &text).unwrap();
    let lab = Client::with_model(&path);
    let stamps = ["A = 1", "A = 1", "A = 2"].map(|beside| {
        fs::write(folder.path().join("beside.once"), beside).unwrap();
        lab.ask("scene", &lab.over_file(&text))["stamp"].take()
    });
    assert!(stamps[0] == stamps[1] && stamps[1] != stamps[2], "{stamps:?}");
}
