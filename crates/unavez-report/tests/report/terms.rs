//! Which changes to a model ask for less.

use unavez_engine::{Program, Spec};
use unavez_lang::{Model, Options};
use unavez_report::Lang;
use unavez_report::terms::{asks_for_less, changes};

const MODEL: &str = r#"
db = Table()
pay = Provider()
spare = Provider()
first = request("a", payload=1)
request("b", payload=2)
max_faults(3)
assume_no("key-expiry")

@handler(does=[pay, db], workers=2)
def charge(req):
    db.put(req.id, req.payload)
    assert db.get(req.id)
    return DONE

@job(workers=2)
def sweep(): db.scan()

@task(workers=2)
def migrate(): db.scan()

@invariant
def small(): return len(db.rows) < 3

@eventually
def full(): return len(db.rows) == 2
"#;

fn spec(text: &str) -> Spec {
    let model = Model::from_source("model.once", text, None, &Options::default());
    model.unwrap_or_else(|error| panic!("{error} in {text}")).spec().clone()
}

fn edited(old: &str, new: &str) -> Spec {
    assert!(MODEL.contains(old), "{old}");
    spec(&MODEL.replace(old, new).replace("bankload", "payload"))
}

fn weaker(old: &Spec, new: &Spec) -> Vec<String> {
    asks_for_less(old, new).into_iter().map(|change| change.name).collect()
}

#[test]
fn each_weakening_is_named_and_its_reverse_asks_for_no_less() {
    for (old, new, name) in [
        ("max_faults(3)", "max_faults(0)", "max_faults"),
        ("db], workers=2", "db], workers=1", "handler"),
        ("@job(workers=2)", "@job", "job:sweep"),
        ("@task(workers=2)", "@task", "task:migrate"),
        ("@task(workers=2)", "", "task:migrate"),
        ("request(\"b\", payload=2)", "", "request:b"),
        ("payload=2", "payload=2, may_reject=True", "request:b"),
        ("payload=2", "payload=2, after=first", "request:b"),
        (", payload=2", "", "request:b"),
        ("\"key-expiry\"", "\"key-expiry\", \"crash\"", "assume_no:crash"),
        ("max_faults(3)", "assume_no('lost-reply', at=db)", "assume_no:lost-reply@db"),
        ("[pay, db]", "[pay]", "does:db"),
        ("[pay, db]", "[(pay, spare), db]", "does:pay"),
        ("[pay, db]", "[pay, db], may_repeat=[pay]", "may_repeat:pay"),
        ("assert db.get", "db.get", "assert:charge"),
        ("@invariant", "", "invariant:small"),
        ("@eventually", "", "goal:full"),
    ] {
        let (before, after) = (spec(MODEL), edited(old, new));
        assert_eq!(weaker(&before, &after), [name], "{new}");
        assert_eq!(weaker(&after, &before), [""; 0], "the reverse of {new}");
    }
}

#[test]
fn a_change_of_design_or_of_names_asks_for_no_less() {
    for (old, new) in [
        ("@job(workers=2)", ""),
        ("def charge", "def pay_once"),
        ("def small():", "def tiny():  # The same.\n   "),
        ("pay", "bank"),
        ("payload=2)", "payload=2)\nrequest('b', payload=3)"),
        ("request(\"b\"", "request(\"order-2\""),
        ("\"key-expiry\"", "\"key-expiry\", at=pay"),
        ("\"key-expiry\"", "\"key-expiry\", because='keys last'"),
        ("@handler(does=[pay, db]", "log = Provider()\n@handler(does=[db, pay], may_repeat=[log]"),
    ] {
        assert_eq!(weaker(&spec(MODEL), &edited(old, new)), [""; 0], "{new}");
    }
}

#[test]
fn a_predicate_that_means_something_else_may_ask_for_less() {
    let with = |helpers: &str, test: &str| {
        spec(
            &MODEL.replace("@invariant", &format!("{helpers}\n@invariant")).replace("len(db.rows) < 3", test),
        )
    };
    let (limit, helper) = ("LIMIT = 3", "def fits(n, most=3): return n < most");
    for (old, new) in [
        (with("", "len(db.rows) < 3"), with("", "len(db.rows) < 4")),
        (with("", "len(db.rows) < 3"), with("", "len(db.leases) < 3")),
        (with(limit, "len(db.rows) < LIMIT"), with("LIMIT = 30", "len(db.rows) < LIMIT")),
        (with(helper, "fits(len(db.rows))"), with(&helper.replace('<', "<="), "fits(len(db.rows))")),
        (with(helper, "fits(len(db.rows))"), with(&helper.replace('3', "9"), "fits(len(db.rows))")),
        (with("", "all(k < 'c' for k in db.rows)"), with("", "all(k < 'd' for k in db.rows)")),
    ] {
        assert_eq!(weaker(&old, &new), ["invariant:small"]);
    }
    assert_eq!(
        changes(&with("", "len(db.rows) < 3"), &with(&format!("{limit}\n{helper}"), "len(db.rows) < LIMIT")),
        []
    );
}

#[test]
fn a_limit_of_time_that_is_new_or_shorter_asks_for_less() {
    let timed = |timing: &str, job: &str| {
        let model = MODEL.replace("assume_no(\"key-expiry\")", timing);
        spec(&model.replace("@job(workers=2)", &format!("@job(workers=2, {job})")))
    };
    let usual = timed("timing(call=10, late=MINUTE)", "every=HOUR");
    for (new, name) in [
        (timed("timing(call=9.5, late=MINUTE)", "every=HOUR"), "timing:call"),
        (timed("timing(call=10, late=59)", "every=HOUR"), "timing:late"),
        (timed("timing(call=10, late=60, retries_for=DAY)", "every=HOUR"), "timing:retries_for"),
        (timed("timing(call=10, late=60, pause=DAY)", "every=HOUR"), "timing:pause"),
        (timed("timing(call=10, late=60)", "every=60"), "every:sweep"),
    ] {
        assert_eq!(weaker(&usual, &new), [name]);
        assert_eq!(weaker(&new, &usual), [""; 0]);
    }
    assert_eq!(weaker(&timed("", ""), &usual), ["timing:call", "every:sweep", "timing:late"]);
    assert_eq!(weaker(&usual, &timed("", "")), [""; 0]);
}

const SYSTEM: &str = r#"
pay = Provider()
mail = Provider()
seen = Memory()
order = request("a")
again = request("b")
refund = request("a", after=order, kind="refund")
processes(2)

@handler(receives=[order, again], does=[pay], later=[part(mail, "receipt")])
def checkout(req): return RETRY

@handler(receives=[refund], undoes=[pay], may=[mail], workers=2)
def give_back(req): return RETRY
"#;

#[test]
fn promises_are_compared_for_the_handler_that_each_request_reaches() {
    let moved = SYSTEM.replace("[order, again]", "[order]").replace("[refund]", "[refund, again]");
    let split = |promises| {
        format!("{}@handler({promises})\ndef other(req): return RETRY", SYSTEM.replace(", again]", "]"))
    };
    for (new, names) in [
        (SYSTEM.replace("processes(2)", "processes(1)"), &["processes"][..]),
        (SYSTEM.replace("workers=2", "workers=1"), &["handler:give_back"]),
        (SYSTEM.replace("does=[pay], later=[", "does=[], later=[pay, "), &["does:pay@checkout"]),
        (SYSTEM.replace("later=[part(mail, \"receipt\")]", "may=[mail]"), &["later:mail/receipt@checkout"]),
        (SYSTEM.replace("undoes=[pay]", "does=[]"), &["undoes:pay@give_back"]),
        (moved, &["request:b"]),
        (split("does=[pay]"), &["request:b"]),
        (split("does=[pay, part(mail, 'receipt')]"), &[]),
        (SYSTEM.replace("does=[pay], later=[", "does=[pay, "), &[]),
        (SYSTEM.replace("def checkout", "def buy"), &[]),
        (
            SYSTEM.replace("def give_back", "def undo_it").replace("workers=2", "workers=1"),
            &["handler:give_back"],
        ),
    ] {
        assert_eq!(weaker(&spec(SYSTEM), &spec(&new)), names, "{new}");
    }
}

#[test]
fn a_change_is_told_in_both_languages() {
    let [change] = changes(&spec(MODEL), &edited("[pay, db]", "[pay]")).try_into().unwrap();
    assert_eq!(change.text(Lang::En), "removed promised action of db");
    assert_eq!(change.text(Lang::Es), "se quitó la acción prometida de db");
}
