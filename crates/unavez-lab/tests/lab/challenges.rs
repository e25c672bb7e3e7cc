//! The built-in challenges.

use serde_json::{Value, json};

use crate::client::{Client, list};

/// Each challenge that can be won, with the cause that its shortest win names.
pub const CAUSES: [(&str, &str); 13] = [
    ("01-no-guard", "lost-confirmation"),
    ("02-lost-confirmation", "lost-confirmation"),
    ("03-check-then-insert", "check-then-insert"),
    ("04-confirmed-too-early", "confirmed-too-early"),
    ("05-orphaned-reservation", "orphaned-reservation"),
    ("06-lease", "expired-lease"),
    ("07-random-key", "unstable-key"),
    ("08-webhook", "unstable-key"),
    ("09-timeout", "timeout-as-failure"),
    ("10-expired-key", "expired-key"),
    ("12-refund", "out-of-order"),
    ("13-memory", "volatile-guard"),
    ("14-seconds", "expired-lease"),
];

fn at(id: &str, path: &[Value]) -> Value {
    json!({ "subject": { "challenge": id }, "path": path })
}

#[test]
fn the_shortest_way_wins_at_its_last_step_and_names_the_cause() {
    let lab = Client::plain();
    assert_eq!(lab.lessons("en").len(), CAUSES.len() + 1);
    for (id, cause) in CAUSES {
        let hint = lab.ask("hint", &at(id, &[]));
        let way = list(&hint["then"]);
        assert_eq!(lab.ask("scene", &at(id, &way[..way.len() - 1]))["won"], false, "{id}");
        let end = lab.ask("scene", &at(id, way));
        assert_eq!((&end["won"], &end["story"]["cause"]), (&json!(true), &json!(cause)), "{id}");
    }
}

#[test]
fn the_last_challenge_is_proved_unwinnable() {
    let hint = Client::plain().ask("hint", &at("11-unbreakable", &[]));
    assert_eq!((&hint["kind"], &hint["summary"]["en"]["verdict"]), (&json!("no-way"), &json!("holds")));
}

#[test]
fn up_to_the_unbreakable_one_each_repair_is_the_next_challenge_and_no_listing_gives_the_answer_away() {
    let without = |code: &Value, change: &str| {
        let kept = list(code).iter().filter(|line| line["change"] != change && line["text"] != "");
        Vec::from_iter(kept.map(|line| line["text"].to_string()))
    };
    for pair in Client::plain().lessons("en")[..11].windows(2) {
        assert_eq!(without(&pair[0]["repair"], "removed"), without(&pair[1]["code"], "removed"));
        assert_eq!(without(&pair[0]["repair"], "added"), without(&pair[0]["code"], "added"));
        assert!(!pair[0]["code"].to_string().contains("expect("));
    }
}

#[test]
fn every_text_is_in_both_languages() {
    let lab = Client::plain();
    for (en, es) in lab.lessons("en").iter().zip(lab.lessons("es")) {
        for field in ["title", "task", "story", "hint", "lesson"] {
            assert!(
                en[field].is_string() && es[field].is_string() && en[field] != es[field],
                "{field}: {en}"
            );
        }
    }
}

#[test]
fn hints_lead_to_a_win_after_any_false_start() {
    let lab = Client::plain();
    let mut undone = 0;
    for (id, _) in CAUSES {
        let mut path = Vec::new();
        for turn in 0..8 {
            let scene = lab.ask("scene", &at(id, &path));
            let moves = Vec::from_iter(list(&scene["movers"]).iter().flat_map(|mover| list(&mover["moves"])));
            if scene["story"].is_null() && !moves.is_empty() {
                path.push(moves[turn * 7 % moves.len()]["position"].clone());
            }
        }
        let hint = lab.ask("hint", &at(id, &path));
        let undo = hint["undo"].as_u64().unwrap() as usize;
        if undo > 0 {
            undone += 1;
            assert_eq!(lab.ask("hint", &at(id, &path[..=path.len() - undo]))["undo"], 1, "{id}");
        }
        path.truncate(path.len() - undo);
        path.extend_from_slice(list(&hint["then"]));
        assert_eq!(lab.ask("scene", &at(id, &path))["won"], true, "{id}: {path:?}");
    }
    assert!(undone > 0, "no false start was a dead end");
}
