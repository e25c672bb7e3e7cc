//! A folder of lessons.

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use unavez_lab::{Lab, Settings};

use crate::client::{Client, example};

const WORDS: &str = "[es]\ntitle = \"Mío\"\ntask = \"Rompelo.\"\n";

fn folder(sheet: &str, model: &str) -> (TempDir, Settings) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), sheet).unwrap();
    fs::write(folder.path().join("mine.once"), model).unwrap();
    let settings = Settings { lessons: Some(folder.path().to_owned()), ..Settings::default() };
    (folder, settings)
}

fn error(sheet: &str, model: &str) -> String {
    let (_folder, settings) = folder(sheet, model);
    Lab::bind(settings).err().unwrap_or_else(|| panic!("accepted: {sheet}")).to_string()
}

#[test]
fn a_lesson_is_a_model_and_a_text_file_in_one_language() {
    let sheet = format!("\u{feff}goal = \"duplicate-action\"\nfaults = [\"crash\"]\nmax_faults = 1\n{WORDS}");
    let (_folder, settings) = folder(&sheet.replace('\n', "\r\n"), example("no_guard"));
    let lab = Client::start(settings);
    let lesson = lab.lessons("en").pop().unwrap();
    assert_eq!(lesson["title"], "Mío");
    let subject = json!({ "challenge": lesson["id"] });
    let way = lab.ask("hint", &json!({ "subject": subject }));
    let end = lab.ask("scene", &json!({ "subject": subject, "path": way["then"] }));
    assert_eq!(
        [&end["won"], &end["faults_left"], &end["story"]["faults"]],
        [&json!(true), &json!(0), &json!(["crash"])]
    );
}

#[test]
fn the_lesson_in_the_manual_works() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/teaching.md")).unwrap();
    let block = |language: &str| {
        manual.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let (_folder, settings) = folder(block("toml"), block("python"));
    assert_eq!(Client::start(settings).lessons("en").pop().unwrap()["id"], "class-mine");
}

#[test]
fn a_wrong_text_file_is_told_where_and_why() {
    for (head, words) in [
        ("goal = duplicate-action", "line 1"),
        ("", "missing field `goal`"),
        ("goal = \"stuck\"\nfautls = []", "unknown field `fautls`"),
        ("goal = \"twice\"", "`twice` is not a goal; use one of duplicate-action"),
        (
            "goal = \"stuck\"\nfaults = [\"crush\"]",
            "`crush` is not a fault of its model, which has duplicate, crash",
        ),
        ("goal = \"stuck\"\nrepair = \"gone\"", "there is no gone.once beside it"),
        ("goal = \"stuck\"", "no run violates `stuck`; the goals within reach: duplicate-action"),
        ("goal = \"duplicate-action\"\nfaults = []", "nobody can win"),
        ("goal = \"duplicate-action\"\nrepair = \"check_then_act\"", "check_then_act.once has the same bug"),
        ("goal = \"duplicate-action\"\nrepair = \"mine\"", "mine.once has the same bug"),
        ("goal = \"none\"\n[en]\ntitle = \" \"\ntask = \"Go.\"", "the `title` under [en] is empty"),
        ("goal = \"none\"\n[en]\ntitle = \"Mine\"\ntask = \"\"", "the `task` under [en] is empty"),
        ("goal = \"none\"", "can be broken: duplicate-action"),
    ] {
        let error = error(&format!("{head}\n{WORDS}"), example("no_guard"));
        assert!(error.contains("mine.toml: ") && error.contains(words), "{error}");
    }
    assert!(error("goal = \"none\"", "").contains("add an [en] or an [es] section"));
}

#[test]
fn a_wrong_model_is_told_at_its_line() {
    for (old, new, place) in
        [("(req):", "(req)", "mine.once:7"), ("return DONE", "return {}[1]", "mine.once:9")]
    {
        let error = error(&format!("goal = \"stuck\"\n{WORDS}"), &example("no_guard").replace(old, new));
        assert!(error.contains(place), "{error}");
    }
}

#[test]
fn a_folder_without_lessons_is_an_error() {
    let empty = tempfile::tempdir().unwrap();
    let settings = Settings { lessons: Some(empty.path().to_owned()), ..Settings::default() };
    assert!(Lab::bind(settings).err().unwrap().to_string().contains("there is no lesson in this folder"));
}

#[test]
fn a_lesson_that_needs_no_move_is_refused() {
    let never = example("no_guard").replace("return DONE", "return RETRY").replace("act(req)", "find(req)");
    let false_at_once =
        format!("{}\n@invariant\ndef busy():\n    return len(payments.done) > 0\n", example("no_guard"));
    for (goal, model) in [("stuck", never), ("invariant:busy", false_at_once)] {
        let error = error(&format!("goal = \"{goal}\"\n{WORDS}"), &model);
        assert!(error.contains("won before the first step"), "{error}");
    }
}

#[test]
fn a_file_that_would_be_skipped_is_refused() {
    for name in ["x.TOML", "x.Toml", "x.toml.txt"] {
        let (folder, settings) =
            folder(&format!("goal = \"duplicate-action\"\n{WORDS}"), example("no_guard"));
        fs::write(folder.path().join(name), "").unwrap();
        let error = Lab::bind(settings).err().unwrap().to_string();
        assert!(error.contains(&format!("{name}: it would be skipped")), "{error}");
    }
}

#[test]
fn numbers_in_names_count_and_a_doubtful_repair_may_be_the_next_lesson() {
    let folder = tempfile::tempdir().unwrap();
    for (name, head) in [
        ("lesson2", "model = 'no_guard'\nrepair = 'check_then_act'"),
        ("lesson10", "model = 'check_then_act'"),
    ] {
        let sheet = format!("{head}\ngoal = 'duplicate-action'\n{WORDS}");
        fs::write(folder.path().join(format!("{name}.toml")), sheet).unwrap();
    }
    let lab = Client::start(Settings { lessons: Some(folder.path().to_owned()), ..Settings::default() });
    let ids = Vec::from_iter(lab.lessons("en").into_iter().map(|mut lesson| lesson["id"].take()));
    assert!(ids.ends_with(&["class-lesson2".into(), "class-lesson10".into()]), "{ids:?}");
}

#[test]
fn another_lesson_under_the_same_name_has_another_record() {
    let records = ["no_guard", "no_guard", "check_then_act"].map(|model| {
        let (_folder, settings) = folder(&format!("goal = \"duplicate-action\"\n{WORDS}"), example(model));
        Client::start(settings).lessons("en").pop().unwrap()["record"].take()
    });
    assert!(records[0] == records[1] && records[1] != records[2], "{records:?}");
}
