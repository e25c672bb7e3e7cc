//! The recipes are no safer than they look: without a guard, or with slower retries, there is a finding.

use std::fs;

use unavez_engine::{BUILT_IN_FAULTS, Program};
use unavez_lang::{Model, Options};

use crate::common;

/// What is taken out, what stands there instead, and the finding: its property, then its faults.
const GUARDS: [(&str, &str, &str); 13] = [
    (", idempotency_key=id", "", "duplicate-action"),
    (" off_session=True,", "", "false-confirmation authentication"),
    ("    db.insert((\"orders\", req.id), \"pending\", on_conflict=\"nothing\")\n", "", "stuck"),
    (", on_conflict=\"nothing\"", "", "stuck"),
    ("with db.transaction():", "if True:", "stuck crash"),
    (", where=lambda status: status == \"pending\"", "", "stuck"),
    ("    except IdempotencyKeyInUse:\n        return RETRY\n", "", "never-done"),
    ("        desk.review(id)\n", "", "stuck server-error"),
    ("ACCEPTED if refunding", "DONE if refunding", "false-confirmation"),
    ("in (\"paid\", \"refunding\")", "== \"paid\"", "false-rejection duplicate"),
    ("            pay(id)\n", "            pass\n", "stuck crash give-up webhook-expiry"),
    (", key=id", "", "duplicate-action crash"),
    (
        "        mail.act(id, key=id)\n        db.delete((\"outbox\", id))\n",
        "        db.delete((\"outbox\", id))\n        mail.act(id, key=id)\n",
        "stuck crash",
    ),
];

#[test]
fn removing_any_one_guard_from_the_checkout_gives_a_finding() {
    let recipe = fs::read_to_string(common::repository().join("models/recipes/checkout.once")).unwrap();
    let own_kinds = common::load(&recipe).unwrap().spec().service_faults.clone();
    for (guard, instead, finding) in GUARDS {
        assert_eq!(recipe.matches(guard).count(), 1, "the recipe must have `{guard}` once");
        // Only the faults that the finding needs are on, which keeps the search small.
        let needed: Vec<_> = finding.split(' ').skip(1).collect();
        let kinds = BUILT_IN_FAULTS.into_iter().chain(own_kinds.iter().map(String::as_str));
        let without = kinds.filter(|kind| !needed.contains(kind)).map(str::to_owned).collect();
        let options = Options { faults: Some(needed.len() as u32), without, ..Options::default() };
        let model =
            Model::from_source("checkout.once", &recipe.replace(guard, instead), None, &options).unwrap();
        let report = unavez_engine::check(&model, &common::limits()).unwrap();
        let found: Vec<_> = (report.findings.iter())
            .map(|it| [&[it.property.to_string()], &it.faults[..]].concat().join(" "))
            .collect();
        assert!(found.iter().any(|it| it == finding), "without `{guard}`: {found:?}");
    }
}

#[test]
fn the_timed_recipes_assume_nothing_and_fail_when_their_retries_outlast_the_key() {
    let slower = [
        ("stripe_charge", "RECONCILE_EVERY = 4 * HOUR", "RECONCILE_EVERY = DAY"),
        ("powertools", "RETRIES_FOR = 6 * HOUR", "RETRIES_FOR = 3 * DAY"),
        ("saga", "RESUME_EVERY = 4 * HOUR", "RESUME_EVERY = DAY"),
    ];
    for (name, quick, slow) in slower {
        let recipe =
            fs::read_to_string(common::repository().join(format!("models/recipes/{name}.once"))).unwrap();
        assert!(recipe.contains(quick) && !recipe.contains("assume_no"), "{name}");
        let report =
            common::check(&recipe.replace(quick, slow).replace("max_faults(2", "max_faults(1")).unwrap();
        let found = common::findings(&report);
        assert!(found.iter().any(|it| it.starts_with("duplicate-action")), "{name}: {found:?}");
    }
}
