//! The stored format.

use serde_json::{Value, json as value};
use unavez_engine::{ModelError, Replayed, replay};
use unavez_report::{Overrides, json, json_error, json_run, read_saved};

use crate::support::{Checked, corpus, example, limits, load};

/// Written by schema 1. It never changes: every later version must go on reading it.
const FROZEN: &str = include_str!("../frozen/schema-1.json");
const FROZEN_MODEL: &str = include_str!("../frozen/schema-1.once");

#[test]
fn a_report_has_the_promised_fields() {
    let checked = example("check_then_act");
    let report: Value =
        serde_json::from_str(&json(checked.spec(), &checked.report, &Overrides::default())).unwrap();
    let head = ["schema", "model", "verdict", "complete"].map(|field| report[field].clone());
    assert_eq!(head, [value!(1), value!("check_then_act.once"), value!("violated"), value!(true)]);
    assert_eq!(report["states"], checked.report.states);
    let race = &report["findings"][1];
    let fields = ["property", "faults", "fault_count", "cause"].map(|field| race[field].clone());
    assert_eq!(
        fields,
        [value!("duplicate-action"), value!(["duplicate"]), value!(1), value!("check-then-insert")]
    );
    assert_eq!(race["trace"].as_array().unwrap().len(), 6);

    let unnamed = example("causes/decline_ignored");
    assert!(json(unnamed.spec(), &unnamed.report, &Overrides::default()).contains(r#""cause":null"#));
}

pub fn stored(steps: &[unavez_engine::Step]) -> Vec<unavez_report::JsonStep> {
    steps.iter().map(Into::into).collect()
}

#[test]
fn every_trace_and_option_comes_back() {
    let options =
        Overrides { faults: Some(2), without: vec!["crash".into()], set: vec![("N".into(), "'a'".into())] };
    let lines: String = corpus().map(|checked| json(checked.spec(), &checked.report, &options)).collect();
    let saved = read_saved(&lines).unwrap();
    assert_eq!(saved.len(), corpus().count());
    for (saved, checked) in saved.iter().zip(corpus()) {
        assert_eq!(saved.options, options);
        let found = checked.report.findings.iter().map(|finding| stored(&finding.trace));
        assert!(saved.runs.iter().map(|run| stored(&run.trace)).eq(found));
    }
}

#[test]
fn a_run_made_by_hand_comes_back() {
    let checked = example("check_then_act");
    let steps = &checked.report.findings[0].trace[..4];
    let saved = read_saved(&json_run(checked.spec(), steps, &Overrides::default())).unwrap();
    let run = &saved[0].runs[0];
    assert_eq!((&run.property, &run.faults[..]), (&None, &["crash".to_owned()][..]));
    assert_eq!(stored(&run.trace), stored(steps));
}

#[test]
fn the_frozen_report_still_reproduces_after_its_lines_have_moved() {
    let saved = read_saved(FROZEN).unwrap().remove(0);
    assert_eq!(saved.options.without, ["stale-read"]);
    assert!(saved.runs.len() > 5);
    let model = load("moved", &format!("# A new first line.\n{FROZEN_MODEL}"));
    for run in saved.runs {
        let Ok(Replayed::Violated(found)) = replay(&model, &run.trace, &limits()) else { panic!("{run:?}") };
        assert!(found.iter().any(|finding| Some(&finding.property) == run.property.as_ref()));
    }
}

#[test]
fn no_frozen_field_is_gone_or_has_another_type() {
    fn paths(value: &Value, path: &str, found: &mut std::collections::BTreeSet<String>) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, v)| paths(v, &format!("{path}.{name}"), found))
            }
            Value::Array(items) => items.iter().for_each(|item| paths(item, &format!("{path}[]"), found)),
            leaf => drop(found.insert(format!("{path}: {:?}", std::mem::discriminant(leaf)))),
        }
    }
    let [mut then, mut now] = Default::default();
    let checked = Checked::new("schema-1", &format!("{FROZEN_MODEL}assume_no(\"stale-read\")\n"));
    let options = read_saved(FROZEN).unwrap().remove(0).options;
    paths(&serde_json::from_str(FROZEN).unwrap(), "", &mut then);
    paths(&serde_json::from_str(&json(checked.spec(), &checked.report, &options)).unwrap(), "", &mut now);
    assert_eq!(then.difference(&now).collect::<Vec<_>>(), [] as [&String; 0]);
}

#[test]
fn a_reformatted_report_from_a_later_version_is_read() {
    let first = FROZEN.trim_end();
    let mut report: Value = serde_json::from_str(first).unwrap();
    report["new"] = value!({"field": 1});
    report["findings"][0]["trace"][0]["new"] = value!(true);
    let wrong = json_error("wrong.once", &ModelError::new("no"), &[], &[]);
    let text = format!("\u{feff}{wrong}\n{report:#}").replace('\n', "\r\n");
    assert_eq!(read_saved(&text), read_saved(first));
}

#[test]
fn what_is_not_a_report_gets_a_clear_error() {
    let first = FROZEN.trim_end();
    let texts = [
        " \n".to_owned(),
        "no_guard.once: 1 way to fail".to_owned(),
        first[..200].to_owned(),
        "[1, 2]".to_owned(),
        "[".repeat(100_000),
        format!("{first}\n\n{{\"schema\": 2}}"),
        r#"{"schema": 1, "model": "a.once"}"#.to_owned(),
        first.replacen(r#""action":"start""#, r#""action":"\u001bfly""#, 1),
        first.replacen("duplicate-action", "twice", 1),
    ];
    insta::assert_snapshot!(texts.map(|text| read_saved(&text).unwrap_err().to_string()).join("\n"));
}
