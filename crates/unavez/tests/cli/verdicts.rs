//! What a verdict says that it rests on.

use serde_json::json;

use crate::models::{SWITCH, endless};
use crate::project::Project;

/// The words of an output, whatever its line breaks.
fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[track_caller]
fn assert_says(text: &str, wanted: &str) {
    assert!(words(text).contains(wanted), "no {wanted:?} in:\n{text}");
}

#[test]
fn every_command_and_format_states_what_was_set() {
    let project = Project::with(&[]);
    project.write("m.once", SWITCH.replace("KEYED = True", "KEYED = False"));
    project.write("saved.json", project.run("check m.once --format json").exits(1).stdout);
    for (command, formats) in [
        ("check m.once", "text json html mermaid github sarif"),
        ("sample m.once --runs 5", "text json html mermaid github sarif"),
        ("test m.once", "text json junit github sarif"),
        ("diff m.once m.once", "text json github sarif"),
        ("replay m.once saved.json", "text json"),
        ("graph m.once --faults 0", "dot json"),
    ] {
        for format in formats.split(' ') {
            let output = project.run(&format!("{command} --format {format} --set KEYED=True")).stdout;
            let stated = if format == "json" { r#""set":[["KEYED","True"]]"# } else { "KEYED=True" };
            assert!(output.contains(stated), "{command} --format {format}:\n{output}");
        }
    }
    let ran = project.run("check m.once --set KEYED=False --set KEYED=True").exits(0);
    assert_eq!(ran.stdout.lines().next(), Some("m.once: holds with KEYED=True"));
}

#[test]
fn holds_states_the_uncaught_exceptions_and_which_need_no_fault() {
    let project = Project::with(&[]);
    let model = r#"
class Busy(Exception): pass
db = Table()
max_faults(1)

@handler(does=[])
def touch(req):
    if db.insert("first", req.id):
        raise Busy()
    return DONE
"#;
    let text = project.write("m.once", model).run("check m.once").exits(0).stdout;
    assert_says(&text, "need no fault, so expect them in normal use: Busy in touch (line 9).");
    assert_says(&text, "need a fault: Timeout in touch (line 8).");
    let wanted = json!([
        {"role": "touch", "exception": "Busy", "file": 0, "line": 9, "needs_fault": false},
        {"role": "touch", "exception": "Timeout", "file": 0, "line": 8, "needs_fault": true},
    ]);
    assert_eq!(project.run("check m.once --format json").json()["uncaught"], wanted);
    assert!(!words(&project.run("check m.once --faults 0").stdout).contains("Timeout"));
}

#[test]
fn holds_states_a_bound_only_if_some_run_reached_it() {
    let project = Project::with(&[]);
    let model = "COPIES = 2\nqueue = Queue(copies=COPIES)\nmax_faults(0)\n\n@task(workers=3)\ndef send(): queue.send('m')\n";
    project.write("m.once", model).run("check m.once").exits(0).prints("Bound reached in queue: ");
    let reached = |options| {
        project.run(&format!("check m.once --format json {options}")).json()["bounds_reached"].take()
    };
    assert_eq!(reached("")[0]["service"], "queue");
    assert_eq!(reached("--set COPIES=3"), json!([]));
}

/// Small with up to two faults, and with three far too large for its memory, but not endless.
const LARGE: &str = r#"
@service
class Dice:
    def __init__(self):
        self.faults, self.thrown = 0, ()

    @event
    def shake(self):
        wait(self.faults < 3 and fault("shake"))
        self.faults += 1

    @event
    def throw(self):
        wait(self.faults == 3 and len(self.thrown) < 8)
        self.thrown += (choose(range(12)),)

dice = Dice()
db = Table()
assume_no("crash", "lost-request", "lost-reply", "late-request")

@task(workers=2)
def look(): db.get("key")
"#;

#[test]
fn a_large_model_is_told_what_holds_and_what_to_reduce() {
    let project = Project::with(&[]);
    let text = project.write("m.once", LARGE).run("check m.once --max-memory 60M").exits(3).stdout;
    assert_says(&text, "m.once: inconclusive");
    assert_says(&text, "It holds with up to 2 faults");
    assert_says(&text, "use fewer than 2 workers of look or 3 faults. The largest service is dice");
    assert!(!words(&text).contains("keeps growing"), "{text}");
    let report = project.run("check m.once --max-memory 60M --format json").exits(3).json();
    assert_eq!([&report["complete_up_to"], &report["growth"]], [&json!(2), &json!(null)]);
    project.run("check m.once --faults 2").exits(0);
}

#[test]
fn an_endless_model_with_no_options_names_what_grows() {
    let project = Project::with(&[]);
    let text = project.write("m.once", endless()).run("check m.once").exits(3).stdout;
    assert_says(&text, "counter.runs keeps growing");
    assert_says(&text, "give --timeout or --max-memory");
    project.write("m.once", crate::models::endless_with_duplicate());
    let report = project.run("check m.once --format json").exits(1).json();
    assert_eq!([&report["cut"], &report["findings"][0]["faults"]], [&json!("endless"), &json!(["crash"])]);
}

#[test]
fn json_states_the_timing_and_the_threshold() {
    let model = r#"LEASE = 30
claims = Table()
mail = Provider()
request("order-17")
timing(call=10)
max_faults(1)
assume_no("crash", "lost-request", "lost-reply", "late-request", "pause")

@handler(does=[mail])
def send(req):
    if claims.insert(req.id, "running", lease=LEASE):
        mail.act(req)
        claims.put(req.id, "done")
    return DONE if claims.get(req.id) == "done" else RETRY
"#;
    let project = Project::with(&[]);
    let ran = project.write("m.once", model).run("check m.once --format json").exits(1);
    let report = ran.json();
    assert_eq!(
        report["timing"],
        json!({"call": 10.0, "late": null, "pause": null, "retries_for": null, "every": {}})
    );
    assert_eq!(report["thresholds"], json!([{"name": "LEASE", "holds_at": 30.001, "fails_at": 30.0}]));
    project.write("saved.json", ran.stdout).run("replay m.once saved.json").exits(1);
    project.run("replay m.once saved.json --set LEASE=31").exits(3);

    project.write("quick.once", model.replace("call=10", "call=1"));
    project.run("diff m.once quick.once").exits(1).prints("call in timing: 10 s → 1 s");
    project.write("untimed.once", model.replace("timing(call=10)", ""));
    assert_eq!(project.run("check untimed.once --format json").json()["ignores_durations"], true);
}
