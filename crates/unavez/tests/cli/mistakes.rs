//! Models that are wrong.

use std::fs;

use crate::project::{Project, repository};

#[test]
fn every_mistake_exits_2_and_names_the_line_in_its_first_comment() {
    let paths = fs::read_dir(repository("tests/mistakes")).unwrap().map(|entry| entry.unwrap().path());
    let files = Vec::from_iter(paths.filter(|path| path.extension() == Some("once".as_ref())));
    assert!(files.len() >= 9);
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        let (line, _) = text.strip_prefix("# error at line ").unwrap().split_once(':').unwrap();
        let project = Project::with(&[]);
        for format in ["text", "json"] {
            let ran = project.write("m.once", &text).run(&format!("check m.once --format {format}"));
            assert_eq!(ran.refuses(&format!("m.once:{line}:")).stdout, "", "{}", file.display());
        }
    }
}

#[test]
fn every_command_shows_the_run_that_leads_to_an_error() {
    let project = Project::with(&["no_guard"]);
    project.write("m.once", fs::read(repository("tests/mistakes/rare_key_error.once")).unwrap());
    for command in
        ["check", "test", "test --update", "sample", "diff no_guard.once", "graph --max-states 100000"]
    {
        project.run(&format!("{command} m.once")).refuses("KeyError").refuses("receives order-");
    }
}

#[test]
fn what_is_not_a_model_is_refused_by_name() {
    let project = Project::with(&[]);
    project.write("binary.once", [0xff, 0xfe, 0, 1, 0x80]).write("empty.once", "").write("folder/a.once", "");
    for name in ["binary.once", "empty.once", "folder", "absent.once"] {
        project.run(&format!("check {name}")).refuses(name);
    }
}

#[test]
fn a_missing_model_is_met_with_what_may_have_been_meant() {
    let project = Project::with(&[]);
    project.write("shop/charge.once", "");
    for command in ["check", "test", "sample", "graph"] {
        for name in ["charge", "chrage.once", "charge.onc"] {
            project.run(&format!("{command} shop/{name}")).refuses("did you mean `charge.once`?");
        }
    }
    project.run("check models/no_guard.once").refuses("unavez new no_guard.once --from no_guard");
    assert!(!project.run("check shop/unheard_of.once").refuses("no such file").stderr.contains("help"));
}

#[test]
fn files_are_not_alike_just_because_both_end_in_once() {
    let project = Project::with(&[]);
    project.write("a.once", "").write("b.once", "").run("check a").refuses("did you mean `a.once`?");
}
