//! The workshop's buttons, and the sheet of its cases.

use serde_json::{Value, json};

use crate::client::{Client, list, text};

fn press(lab: &Client, scenario: &str, presses: &[&str]) -> Value {
    lab.ask("workshop", &json!({ "scenario": scenario, "presses": presses }))
}

fn counters(bench: &Value) -> [u64; 3] {
    ["attempts", "actions", "verifications"].map(|name| bench[name].as_u64().unwrap())
}

fn rows(lab: &Client, path: &str, delimiter: u8) -> Vec<csv::StringRecord> {
    let sheet = text(lab.get(path));
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .from_reader(sheet.as_bytes())
        .records()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn each_case_has_its_counters_and_its_reply() {
    let lab = Client::plain();
    for (scenario, presses, expected, reply, confirmation) in [
        ("normal", "send retry", [2, 1, 0], "reused", true),
        ("changed", "send retry", [2, 1, 0], "rejected", true),
        ("lost", "send", [1, 1, 0], "silence", false),
        ("lost", "send retry", [2, 1, 0], "held", false),
        ("lost", "send retry verify", [2, 1, 1], "found", true),
        ("lost", "send retry verify retry", [3, 1, 1], "reused", true),
        ("normal", "retry", [0, 0, 0], "too-early", false),
        ("normal", "verify", [0, 0, 1], "not-found", false),
    ] {
        let bench = press(&lab, scenario, &Vec::from_iter(presses.split(' ')));
        assert_eq!(counters(&bench), expected, "{scenario}: {presses}");
        assert_eq!(list(&bench["log"]).last().unwrap()["reply"], reply, "{scenario}: {presses}");
        assert_eq!(bench["confirmation"], confirmation, "{scenario}: {presses}");
    }
}

#[test]
fn every_order_of_presses_prepares_two_units_at_most_once() {
    let lab = Client::plain();
    for scenario in ["normal", "changed", "lost"] {
        for order in 0..81_usize {
            let presses = [1, 3, 9, 27].map(|place| ["send", "retry", "verify"][order / place % 3]);
            let bench = press(&lab, scenario, &presses);
            let [mut attempts, mut verifications] = [0, 0];
            for (pressed, entry) in presses.iter().zip(list(&bench["log"])) {
                attempts += u64::from(*pressed == "send" || *pressed == "retry" && attempts > 0);
                verifications += u64::from(*pressed == "verify");
                assert_eq!(
                    counters(entry),
                    [attempts, attempts.min(1), verifications],
                    "{scenario} {presses:?}"
                );
            }
            assert_eq!(bench["prepared"], if attempts > 0 { json!(["2"]) } else { json!([]) });
        }
    }
}

#[test]
fn the_lesson_counts_to_its_last_press_and_refuses_more() {
    let lab = Client::plain();
    let most = press(&lab, "normal", &[])["presses_left"].as_u64().unwrap();
    let mut presses = vec!["send"; most as usize];
    assert_eq!(counters(&press(&lab, "normal", &presses)), [most, 1, 0]);
    presses.push("send");
    assert_eq!(lab.post("workshop", &json!({ "scenario": "normal", "presses": presses })).status(), 400);
}

#[test]
fn the_sheets_counters_are_the_engines() {
    let lab = Client::plain();
    let cases: Vec<_> =
        rows(&lab, "cases.csv", b',').into_iter().filter(|row| row[0].starts_with("case")).collect();
    assert_eq!(cases.len(), 6);
    for row in cases {
        let bench = press(&lab, &row[1], &Vec::from_iter(row[4].split(", ")));
        assert_eq!(counters(&bench), [6, 7, 8].map(|column| row[column].parse::<u64>().unwrap()), "{row:?}");
    }
}

#[test]
fn the_sheet_suits_a_spreadsheet_and_names_real_models() {
    let lab = Client::plain();
    let sheet = text(lab.get("cases.csv"));
    assert!(sheet.starts_with('\u{feff}'));
    assert_eq!(sheet.matches('\n').count(), sheet.matches("\r\n").count());
    let all = rows(&lab, "cases.csv", b',');
    assert_eq!(all, rows(&lab, "cases.csv?separator=semicolon", b';'));
    assert_eq!(all.iter().filter(|row| row[0].starts_with("review")).count(), 6);
    for row in all {
        assert!(row.iter().all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "a formula in {row:?}");
        if !row[11].is_empty() {
            lab.ask("text", &json!({ "from": "example", "name": &row[11] }));
        }
    }
}

#[test]
fn the_workshops_model_holds() {
    let lab = Client::plain();
    let source = lab.ask("text", &json!({ "from": "example", "name": "workshop" }));
    let checked = lab.check(&crate::client::draft(source["text"].as_str().unwrap(), &json!([])));
    assert_eq!(checked["summary"]["verdict"], "holds", "{checked}");
}
