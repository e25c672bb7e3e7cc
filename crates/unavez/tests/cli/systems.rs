//! Models with several handlers, subjects or processes, through every command.

use serde_json::{Value, json};

use crate::project::Project;

/// Charges once, and may send its receipt twice.
const SHOP: &str = r#"KEYED = True
payments = Provider()
mail = Provider()
request("order-1")
assume_no("key-expiry", "duplicate", "lost-request", "lost-reply", "late-request", "give-up")

@handler(does=[payments, mail])
def checkout(req):
    payments.act(req, key=req.id if KEYED else None)
    mail.act(req)
    return DONE
"#;

const REFUNDS: &str = r#"payments = Provider()
seen = Memory()
order = request("order-1")
refund = request("order-1", after=order, kind="refund")
assume_no("key-expiry", "duplicate", "lost-request", "lost-reply", "late-request")

@handler(receives=[order], does=[payments])
def checkout(req):
    if not seen.get(req.id):
        payments.act(req)
        seen.put(req.id, True)
    return DONE

@handler(receives=[refund], undoes=[payments], workers=1)
def give_back(req):
    payments.cancel(req)
    return DONE
"#;

fn subjects(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|finding| finding["of"].as_str().unwrap()).collect()
}

fn unkeyed(text: &str) -> String {
    text.replace("KEYED = True", "KEYED = False")
}

#[test]
fn after_a_repeated_mail_is_accepted_a_new_double_charge_fails() {
    let project = Project::with(&[]);
    project.write("old.once", SHOP).run("test old.once --update").exits(0).prints("of mail with crash");
    assert_eq!(project.read("old.once"), format!("{SHOP}expect(\"duplicate-action\", \"crash\", of=mail)\n"));
    project.run("test old.once").exits(0);

    project.write("new.once", unkeyed(&project.read("old.once")));
    project.run("test new.once").exits(1).prints("unexpected: duplicate-action of payments with crash");
    assert_eq!(subjects(&project.run("test new.once --format json").json()["unexpected"]), ["payments"]);
    let difference = project.run("diff old.once new.once --format json").exits(1).json();
    assert_eq!(
        [subjects(&difference["introduced"]), subjects(&difference["kept"])],
        [["payments"], ["mail"]]
    );
}

#[test]
fn a_line_without_a_subject_matches_only_if_one_service_has_the_finding() {
    let project = Project::with(&[]);
    let text = format!("{SHOP}expect('duplicate-action', 'crash')\n");
    project.write("m.once", &text).run("test m.once").exits(0);
    project.write("m.once", unkeyed(&text)).run("test m.once").exits(1).prints("of payments");
    project.run("test m.once --update").exits(0);
    let lines = ["mail", "payments"].map(|of| format!("expect(\"duplicate-action\", \"crash\", of={of})\n"));
    assert_eq!(project.read("m.once"), unkeyed(SHOP) + &lines.concat());
    project.write("m.once", format!("{SHOP}{}", lines[1])).run("test m.once").exits(1).prints("missing");
}

#[test]
fn update_names_a_service_that_the_line_cannot_see() {
    let project = Project::with(&[]);
    project.write("m.once", format!("expect('stuck')\n{SHOP}")).run("test m.once --update").exits(0);
    project.run("test m.once").exits(0).prints("1 expected finding");
}

#[test]
fn a_trace_reproduces_only_for_its_own_subject() {
    let project = Project::with(&[]);
    let saved = project.write("m.once", SHOP).run("check m.once --format json").exits(1).stdout;
    project.write("saved.json", saved);
    project.run("replay m.once saved.json").exits(1).prints("of mail with crash: reproduces");
    project.write("m.once", unkeyed(SHOP).replace("mail.act(req)", "mail.act(req, key=req.id)"));
    let replayed = project.run("replay m.once saved.json --format json").exits(1).json();
    let trace = &replayed["traces"][0];
    assert_eq!([&trace["of"], &trace["result"]], ["mail", "violated"]);
    assert_eq!(subjects(&trace["violations"]), ["payments"]);
}

#[test]
fn renaming_a_service_fixes_nothing_and_asks_for_no_less() {
    let project = Project::with(&[]);
    project.write("old.once", SHOP).write("new.once", SHOP.replace("mail", "receipts"));
    project
        .run("diff old.once new.once")
        .exits(0)
        .prints("0 fixed, 0 introduced, 1 kept")
        .prints("mail → receipts");
}

#[test]
fn every_command_takes_handlers_and_processes() {
    let project = Project::with(&[]);
    project.write("m.once", REFUNDS);
    project.run("check m.once").exits(1).prints("1 worker of give_back").prints("2 processes");
    let report = project.run("check m.once --format json").exits(1);
    assert_eq!(subjects(&report.json()["findings"]), ["payments"]);
    assert_eq!(report.json()["processes"], 2);
    project.write("saved.json", report.stdout).run("replay m.once saved.json").exits(1).prints("reproduces");

    let sampled = project.run("sample m.once --runs 500 --format json").exits(1);
    project.write("saved.json", sampled.stdout).run("replay m.once saved.json").exits(1).prints("reproduces");
    let graph = project.run("graph m.once --faults 1 --format json").exits(1).json();
    assert!(
        graph["nodes"].as_array().unwrap().iter().any(|node| node["violated"] == json!(["duplicate-action"]))
    );

    project.write("one.once", format!("{REFUNDS}processes(1)\n"));
    project.run("diff m.once one.once").exits(1).prints("--allow processes");
    project.run("explain Memory").exits(0).prints("process");
}
