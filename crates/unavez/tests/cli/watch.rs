//! `unavez check --watch`.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::models::{SWITCH, endless};
use crate::project::Project;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

struct Watching {
    child: Child,
    lines: Receiver<String>,
}

impl Watching {
    fn start(project: &Project, arguments: &str) -> Self {
        let mut child = project.command(&format!("check {arguments} --watch --format json")).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    fn next(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).unwrap()).unwrap()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// Saves a file in one step, as many editors do.
fn save(project: &Project, name: &str, text: &str) {
    std::fs::rename(project.write("draft", text).path("draft"), project.path(name)).unwrap();
}

#[test]
fn it_checks_again_when_the_model_or_an_import_is_saved() {
    let project = Project::with(&[]);
    let watching = Watching::start(project.write("m.once", SWITCH), "m.once");
    assert_eq!(watching.next()["verdict"], "holds");
    save(&project, "m.once", &SWITCH.replace("KEYED = True", "from shared import KEYED"));
    assert!(watching.next()["error"]["message"].as_str().unwrap().contains("no shared.once"));
    save(&project, "shared.once", "KEYED = False\n");
    assert_eq!(watching.next()["verdict"], "violated");
    save(&project, "shared.once", "KEYED = True\n");
    assert_eq!(watching.next()["verdict"], "holds");
}

#[test]
fn a_search_that_is_out_of_date_is_dropped() {
    let project = Project::with(&["no_guard"]);
    let watching = Watching::start(project.write("m.once", endless()), "no_guard.once m.once --timeout 600");
    assert_eq!(watching.next()["model"], "no_guard.once");
    // Time for the endless search to begin. If it has not, the test passes without dropping one.
    thread::sleep(Duration::from_millis(500));
    save(&project, "m.once", SWITCH);
    let report = std::iter::repeat_with(|| watching.next()).find(|report| report["model"] == "m.once");
    assert_eq!(report.unwrap()["verdict"], "holds");
}

#[test]
fn it_is_refused_for_a_format_that_is_one_document_and_for_a_missing_file() {
    let project = Project::with(&["no_guard"]);
    project.run("check no_guard.once --watch --format html").refuses("--watch");
    project.run("check no_gard.once --watch").refuses("did you mean `no_guard.once`");
}
