//! "Now fix it": what is accepted, what is broken again, and what does not count.

use std::fs;

use serde_json::{Value, json};
use unavez_lab::Settings;

use crate::challenges::CAUSES;
use crate::client::{Client, list};

/// The result of checking a lesson's code with each of these texts replaced.
fn judge(lab: &Client, id: &str, edits: &[(&str, &str)]) -> Value {
    let origin = json!({ "from": "fix", "name": id });
    let mut text = lab.ask("text", &origin)["text"].as_str().unwrap().to_owned();
    for (old, new) in edits {
        assert!(text.contains(old), "{id} has no {old}");
        text = text.replacen(old, new, 1);
    }
    let mut last = lab.ask("check", &json!({ "subject": { "draft": { "origin": origin, "text": text } } }));
    assert!(last["result"].is_object(), "{id}: {last}");
    last["result"].take()
}

const KEYED: (&str, &str) = ("payments.act(req)", "payments.act(req, key=req.id)");
const BY_HAND: &str = "    if ops.insert(req.id, req):
        payments.act(req)
        return DONE
    return ACCEPTED

ops = Table()
desk = Operator()

@job
def reconcile():
    for req in ops.scan().values():
        if not payments.find(req):
            desk.review(req)
";

#[test]
fn every_challenge_fails_as_it_is_and_can_be_fixed() {
    let lab = Client::plain();
    for (id, _) in CAUSES {
        let fix: &[_] = match &id[..2] {
            "03" => &[("ops.put(req.id, \"reserved\")", "if not ops.insert(req.id, 0): return RETRY")],
            "04" => &[("if seen.insert(req.id, True):", "if True:"), KEYED],
            "05" => &[("\"reserved\")", "\"reserved\", lease=True)"), KEYED],
            "07" => &[("unique()", "req.id")],
            "08" => &[("key=req.event", "key=req.id")],
            "09" => &[("return REJECTED", "return RETRY")],
            "10" => &[("    payments.act(req, key=req.id)\n    return DONE\n", BY_HAND)],
            "13" => &[("Memory", "Table")],
            "14" => &[("LEASE = 25", "LEASE = 31")],
            _ => &[KEYED],
        };
        assert!(list(&judge(&lab, id, &[])["en"]["findings"])[0]["position"].is_object(), "{id}");
        let fixed = judge(&lab, id, fix);
        assert_eq!(fixed["en"]["summary"]["verdict"], "holds", "{id}: {fixed}");
        assert!(!fixed.to_string().contains("--without"), "{fixed}");
    }
}

#[test]
fn doing_nothing_is_no_fix() {
    let lab = Client::plain();
    for answer in ["DONE", "REJECTED", "ACCEPTED", "RETRY", "UNKNOWN"] {
        let idle = format!("return {answer}");
        let result = judge(&lab, "01-no-guard", &[("payments.act(req)\n    return DONE", &idle)]);
        assert_eq!(result["en"]["summary"]["verdict"], "violated", "{answer}");
    }
}

#[test]
fn asking_for_less_does_not_count() {
    let lab = Client::plain();
    let own_provider = "@service
class Provider:
    def __init__(self):
        self.done = set()

    def act(self, req):
        if req.id not in self.done:
            self.done.add(req.id)
            effect(req)

payments =";
    for (old, new, words) in [
        ("payments =", "max_faults(0)\npayments =", "max_faults"),
        ("payments =", "assume_no('crash', 'lost-reply')\npayments =", "no crash"),
        ("payments =", "request('order-1')\npayments =", "order-2"),
        ("does=[payments]", "does=[payments], may_repeat=[payments]", "may_repeat"),
        ("does=[payments]", "does=[payments], workers=1", "workers"),
        ("payments =", own_provider, "\"redefined\":[\"payments\"]"),
    ] {
        let result = judge(&lab, "01-no-guard", &[(old, new)]);
        assert!(result["weakened"].to_string().contains(words) && result["en"].is_null(), "{new}: {result}");
    }
}

#[test]
fn a_lease_must_be_long_enough_and_the_world_cannot_be_made_faster_or_smaller() {
    let lab = Client::plain();
    assert_eq!(judge(&lab, "14-seconds", &[("25", "30")])["en"]["summary"]["verdict"], "violated");
    for (id, edit) in [
        ("14-seconds", ("call=10", "call=1")),
        ("14-seconds", ("call=10", "call=10, retries_for=1")),
        ("14-seconds", ("timing(call=10)", "")),
        ("13-memory", ("ops =", "processes(1)\nops =")),
        ("12-refund", ("undoes=[payments]", "does=[]")),
    ] {
        assert!(judge(&lab, id, &[edit])["weakened"].is_object(), "{id}: {edit:?}");
    }
}

#[test]
fn a_condition_must_mean_what_it_did() {
    let model = "LIMIT = 1
stock = Table()

def sold():
    return len(stock.rows)

@invariant
def in_stock():
    return sold() <= LIMIT

@task(workers=2)
def buy():
    if not stock.scan():
        key = unique()
        stock.put(key, True)
        assert key is not None
";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("shop.once"), model).unwrap();
    let sheet = "goal = 'invariant:in_stock'\nfaults = []\n[en]\ntitle = 'Shop'\ntask = 'Oversell.'";
    fs::write(folder.path().join("shop.toml"), sheet).unwrap();
    let lab = Client::start(Settings { lessons: Some(folder.path().to_owned()), ..Settings::default() });
    for edit in [
        ("LIMIT = 1", "LIMIT = 2"),
        ("len(stock.rows)", "len(stock.rows) - 1"),
        ("<= LIMIT", "<= LIMIT + 1"),
        ("assert key is not None", "pass"),
    ] {
        assert!(judge(&lab, "class-shop", &[edit])["weakened"].is_object(), "{edit:?}");
    }
    let fix = [("stock.put(key, True)", "stock.insert('only', True)"), ("LIMIT = 1", "LIMIT  =  1  # one")];
    assert_eq!(judge(&lab, "class-shop", &fix)["en"]["summary"]["verdict"], "holds");
}
