//! `unavez stubs`. `tests/tools/run` gives them to pyright.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use crate::models::SWITCH;
use crate::project::{Project, repository};

fn files(folder: &Path) -> BTreeMap<String, String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|it| (it.file_name().into_string().unwrap(), fs::read_to_string(it.path()).unwrap()))
        .collect()
}

#[test]
fn the_stubs_of_the_wheel_are_current() {
    let project = Project::with(&[]);
    project.run("stubs .").exits(0);
    let (written, shipped) =
        (files(&project.path("typings")), repository("crates/unavez/python/unavez/typings"));
    if env::var_os("UNAVEZ_UPDATE_DOCS").is_some() {
        files(&shipped).keys().for_each(|name| fs::remove_file(shipped.join(name)).unwrap());
        written.iter().for_each(|(name, text)| fs::write(shipped.join(name), text).unwrap());
    }
    assert!(written["__builtins__.pyi"].contains("from prelude import Table as Table"));
    assert!(files(&shipped) == written, "to refresh {shipped:?}, run this test with UNAVEZ_UPDATE_DOCS=1");
}

#[test]
fn a_file_that_models_import_gets_a_stub_beside_it() {
    let project = Project::with(&[]);
    project
        .write("unavez.toml", "")
        .write("shared/keys.once", "def key_of(req, salt=''):\r\n\t'Its key.'\r\n\treturn req.id")
        .write("models/m.once", format!("from shared.keys import key_of\n{SWITCH}"));
    project.run("stubs models").exits(0).prints("1 stub beside");
    assert!(project.read("models/pyrightconfig.json").contains(r#"["./.."]"#));
    project.write("models/pyrightconfig.json", "{}").run("stubs models").exits(0);
    assert_eq!(project.read("models/pyrightconfig.json"), "{}");
    assert!(
        project
            .read("shared/keys.pyi")
            .contains("def key_of(req: Any, salt: Any = '') -> Any:\n    'Its key.'")
    );
}

#[test]
fn it_overwrites_no_file_of_the_users() {
    let project = Project::with(&[]);
    project.write("typings/stripe.pyi", "api_key: str\n").run("stubs .").refuses("did not write it");
    assert_eq!(Vec::from_iter(files(&project.path("typings")).into_values()), ["api_key: str\n"]);
    project.run("stubs nowhere").refuses("no such folder");
}
