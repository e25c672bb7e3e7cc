//! The files of the static site. `tests/browser` runs them.

use std::fs;

use serde_json::json;
use unavez_engine::Limits;
use unavez_lab::{Library, Question};

use crate::client::example;

#[test]
fn its_library_has_a_teachers_lesson_with_its_imports_and_needs_their_folder_no_more() {
    let (project, site) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let model = format!("from shared.names import ID\nrequest(ID)\n{}", example("no_guard"));
    for (name, text) in [
        ("unavez.toml", ""),
        ("checker.wasm", "\0asm"),
        ("shared/names.once", "ID = 'imported-7'"),
        ("week/mine.once", &model),
        ("week/answers.once", "# for the teacher alone"),
        ("week/mine.toml", "goal = 'duplicate-action'\n[en]\ntitle = 'Mine'\ntask = 'Go.'"),
    ] {
        let path = project.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let [checker, lessons] = ["checker.wasm", "week"].map(|name| project.path().join(name));
    unavez_lab::write_site(site.path(), &checker, Some(&lessons)).unwrap();
    let place = project.path().to_string_lossy().into_owned();
    project.close().unwrap();

    let read = |name: &str| fs::read_to_string(site.path().join(name)).unwrap();
    assert!(
        read("backend.js").contains("backends/site.js") && read("index.html").contains("default-src 'none'")
    );
    assert!(!read("library.json").contains(&place) && !read("library.json").contains("teacher alone"));
    let library: Library = serde_json::from_str(&read("library.json")).unwrap();
    let question = Question::new("scene", json!({ "subject": { "challenge": "class-mine" } })).unwrap();
    assert_eq!(
        library.answer(question, Limits::default()).unwrap()["state"]["requests"][0]["request"],
        "imported-7"
    );
}
