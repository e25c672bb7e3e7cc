//! Applications on real frameworks, drivers and SDKs.

use crate::support::*;

/// Checks a file against its own `expect`, and returns the report.
fn passes(folder: &str, name: &str) -> serde_json::Value {
    let report = Project::new(folder, "").json(&format!("live {name}.toml"));
    assert_eq!(report["result"], "passed", "{report}");
    report
}

#[test]
fn flask_and_psycopg() {
    require_programs!();
    assert_eq!(cause(&passes("flask_orders", "racy"), "duplicate"), "check-then-insert");
    assert_eq!(passes("flask_orders", "sound")["verdict"], "holds");
}

#[test]
fn express_and_node_postgres_have_the_findings_of_their_model() {
    require_programs!();
    let model = Project::new("express_checkout", "");
    for (name, key) in [("unkeyed", "None"), ("keyed", "req.id")] {
        let text = format!(
            "db = Table()\npayments = Provider()\nrequest('order-17')\nmax_faults(1)\nassume_no('key-expiry')\n\
             @handler(does=[payments])\ndef checkout(req):\n    if not db.get(req.id):\n        \
             payments.act(req, key={key})\n        db.insert(req.id, True)\n    return DONE\n"
        );
        model.write("model.once", &text);
        assert_eq!(findings(&passes("express_checkout", name)), findings(&model.json("check model.once")));
    }
}

#[test]
fn a_published_middleware_on_fastapi_and_redis() {
    require_programs!();
    assert_eq!(cause(&passes("fastapi_middleware", "invite"), "crash"), "orphaned-reservation");
}

/// The racy design must have these findings, and the sound one none.
fn racy_and_sound(start: &str, services: &str, expected: &str) {
    require_programs!();
    let request = "[[request]]\nid = 'order-17'\nsend = 'POST /orders'\njson = { reference = 'order-17' }";
    for (design, expected) in [("racy", each("duplicate-action", expected)), ("sound", Vec::new())] {
        let text = format!("max_faults = 1\n[app]\nstart = 'DESIGN={design} {start}'\n{services}\n{request}");
        assert_eq!(Project::new("drivers", &text).findings(""), expected, "{design}");
    }
}

const RACES: &str = "duplicate late-request";

#[test]
fn asyncpg() {
    racy_and_sound("uvicorn with_asyncpg:app --port $PORT", &format!("{DATABASE}{ORDERS}"), RACES);
}

#[test]
fn sqlalchemy() {
    let database = format!("[postgres.db]\nenv = 'DATABASE_URL'\nscheme = 'postgresql+psycopg'\n{ORDERS}");
    racy_and_sound("flask --app with_sqlalchemy run --port $PORT", &database, RACES);
}

#[test]
fn django() {
    racy_and_sound(
        "python3 with_django.py runserver --noreload $PORT",
        &format!("{DATABASE}{ORDERS}"),
        RACES,
    );
}

/// Its own retry repeats its own key, which covers a lost reply from Stripe but not one to the sender.
#[test]
fn an_sdk_that_retries_by_itself() {
    let stripe =
        "[http.stripe]\nenv = 'STRIPE_URL'\nacts = 'POST /v1/payment_intents'\nkey = 'Idempotency-Key'";
    racy_and_sound("flask --app with_stripe run --port $PORT", stripe, "crash duplicate lost-reply");
}
