//! A what-if is true of the model, and a cause needs its proof.

use unavez_engine::{ChangeKind, Counterfactuals, Finding, Variation, Verdict};
use unavez_report::{Lang, Overrides, stories};

use crate::support::{Checked, cause_name, corpus, example};

/// `Alone 9 12` for each what-if, with `!` if the design would hold.
fn changes(finding: &Finding) -> Vec<String> {
    let all = finding.counterfactuals.what_if.iter().map(|it| {
        let lines: String = it.change.calls.iter().map(|call| format!(" {}", call.site.line)).collect();
        format!("{:?}{lines}{}", it.change.kind, if it.holds { "!" } else { "" })
    });
    all.collect()
}

#[test]
fn each_kind_of_change_is_found_where_it_works() {
    for (model, expected) in [
        ("lost_update", &["Alone 9 10!"][..]),
        ("reserve_act_record", &["AllOrNone 9 11 12!"]),
        ("no_guard", &["HarmlessToRepeat 8!"]),
        ("causes/job_runs_before_commit", &["Reordered 21 19!", "Alone 21 19!"]),
        ("causes/checkout_deleted_under_request", &["Alone 25 27!"]),
        ("incidents/cleanup_before_late_commit", &["NeverLate 20!", "AllOrNone 18 20!"]),
        ("causes/reports/delete_under_new_link", &["Alone 18 20 21 26 28!"]),
        ("key_without_account", &[]),
        ("causes/decline_ignored", &[]),
    ] {
        assert_eq!(changes(&example(model).report.findings[0]), expected, "{model}");
    }
}

#[test]
fn a_change_that_trades_one_bug_for_another_is_not_offered() {
    // To acknowledge before acting would lose the message instead.
    let checked = example("recipes/outbox_inbox_tempting");
    let tried = &checked.report.findings[0].counterfactuals;
    let is_move = |it: &Variation| matches!(it, Variation::Changed(it) if it.kind == ChangeKind::Reordered);
    assert!(tried.reruns.iter().flatten().any(|it| is_move(&it.variation)));
    assert!(tried.what_if.iter().all(|it| it.change.kind != ChangeKind::Reordered));
}

/// The code is edited as the advice says, and checked by the main search.
#[test]
fn what_is_said_to_remain_does_once_the_advice_is_followed() {
    let racy = example("check_then_insert");
    let told = stories(racy.spec(), &racy.report, Lang::En);
    let advice = told[0].what_if.as_ref().unwrap();
    assert_eq!(
        advice.sentence,
        "If lines 9 to 12 ran alone, this would be gone, and finding 2 would remain."
    );
    assert!(advice.how.starts_with("ops.insert"));
    assert!(advice.lines.iter().map(|place| place.line).eq(9..=12));
    let marked = told[0].lines.iter().filter(|line| line.marked).map(|line| line.step.site.unwrap().line);
    assert_eq!(marked.collect::<Vec<_>>(), [9, 9, 12, 12]);

    let claim = "if not ops.insert(req.id, \"reserved\"):\n        return RETRY";
    let edited = Checked::new("edited", &racy.text.replace("ops.put(req.id, \"reserved\")", claim));
    let kinds = |finding: &Finding| (finding.property.clone(), finding.faults.clone());
    let remaining = told[1].findings.iter().map(|&index| kinds(&racy.report.findings[index]));
    let mut remaining: Vec<_> = remaining.collect();
    remaining.sort();
    assert_eq!(edited.report.findings.iter().map(kinds).collect::<Vec<_>>(), remaining);

    let early = example("causes/job_runs_before_commit");
    let moved = Checked::new("moved", &early.text.replace("        queue.send(req)", "    queue.send(req)"));
    assert_eq!(moved.report.verdict(), Verdict::Holds);
}

#[test]
fn where_the_effort_runs_out_the_one_run_is_tested_and_the_report_says_so() {
    // Every run repeats the action at once. Only the repaired design gets as far as the long loop.
    let text = r#"
db = Table()
card = Provider()
request("m-1")
max_faults(0)
@handler(does=[card], workers=1)
def charge(req):
    card.act(req)
    if db.insert("tried", True):
        return RETRY
    for n in range(40_000):
        db.put("n", n)
    return DONE
"#;
    let wide = Checked::new("wide", text);
    let what_if = &wide.report.findings[0].counterfactuals.what_if[0];
    assert_eq!(
        (what_if.change.kind, what_if.searched, what_if.holds),
        (ChangeKind::HarmlessToRepeat, false, false)
    );
    assert!(wide.plain().contains("this run would pass"), "{}", wide.plain());
}

#[test]
fn a_cause_whose_remedy_does_not_remove_the_run_is_not_given() {
    let mut tested = 0;
    for checked in corpus() {
        for finding in checked.report.findings.iter().filter(|finding| finding.property.is_safety()) {
            let counterfactuals = Counterfactuals { what_if: Vec::new(), reruns: Some(Vec::new()) };
            let unproven = Finding { counterfactuals, ..finding.clone() };
            assert_eq!(cause_name(checked.spec(), &unproven), "none", "{}", checked.name);
            tested += usize::from(cause_name(checked.spec(), finding) != "none");
        }
    }
    assert!(tested > 100, "only {tested} had a cause");
}

#[test]
fn a_recorded_run_gets_its_cause_from_the_one_run() {
    let (mut same, mut all) = (0, 0);
    for checked in corpus() {
        for finding in &checked.report.findings {
            let recorded = Finding { counterfactuals: Counterfactuals::default(), ..finding.clone() };
            same += usize::from(cause_name(checked.spec(), &recorded) == cause_name(checked.spec(), finding));
            all += 1;
        }
    }
    assert!(same * 100 >= all * 93, "only {same} of {all} keep their cause");
}

#[test]
fn no_advice_asks_for_a_key_that_is_there_or_a_transaction_that_is_open() {
    for checked in corpus() {
        for story in stories(checked.spec(), &checked.report, Lang::En) {
            let Some(advice) = story.what_if else { continue };
            let code =
                |place: &unavez_report::Place| checked.text.lines().nth(place.line as usize - 1).unwrap();
            let code: String = advice.lines.iter().filter(|place| place.file.is_none()).map(code).collect();
            for (asked, present) in [
                ("Pass key=", "key="),
                ("Pass idempotency_key=", "key="),
                ("one transaction and", "transaction()"),
            ] {
                assert!(
                    !(advice.how.contains(asked) && code.contains(present)),
                    "{}: {}",
                    checked.name,
                    advice.how
                );
            }
        }
    }
}

#[test]
fn a_swallowed_serialization_failure_is_to_be_retried_and_needs_no_lock() {
    let model = |isolation: &str, arguments: &str, actor: &str, answer: &str| {
        let text = format!(
            r#"from postgres import Postgres, SerializationFailure
db = Postgres(isolation="{isolation}", rows={{"n": 0}})
psp = Provider()
request("a")
request("b")
max_faults(0)

@handler(does=[{actor}])
def add(req):
    try:
        with db.transaction():
            if db.insert(req, "done", on_conflict="nothing"):
                n = db.get("n"{arguments})
                {actor}.act(req)
                db.update("n", n + 1)
    except SerializationFailure:
        return {answer}
    return DONE
"#
        );
        Checked::new("conflict", &text)
    };
    let asks_for_a_retry = |checked: Checked| {
        let told = stories(checked.spec(), &checked.report, Lang::En);
        told[0].what_if.as_ref().unwrap().how.contains("run the whole transaction again")
    };
    for isolation in ["repeatable read", "serializable"] {
        for arguments in ["", ", for_update=True"] {
            assert!(asks_for_a_retry(model(isolation, arguments, "db", "DONE")), "{isolation}{arguments}");
            assert_eq!(model(isolation, arguments, "db", "RETRY").report.verdict(), Verdict::Holds);
        }
        // A retry would repeat what the provider has done.
        assert!(!asks_for_a_retry(model(isolation, "", "psp", "REJECTED")), "{isolation}");
    }
}

#[test]
fn every_failing_recipe_is_told_what_to_change() {
    let recipes =
        unavez_models::ALL.iter().filter(|it| it.path.ends_with("_tempting") && !it.path.contains("webhook"));
    for checked in recipes.map(|recipe| example(recipe.path)) {
        for story in stories(checked.spec(), &checked.report, Lang::En) {
            assert!(
                story.remedy.is_some() || story.what_if.is_some(),
                "{}: {}",
                checked.name,
                story.headline()
            );
        }
    }
}

#[test]
fn two_actions_that_one_attempt_means_to_perform_lead_to_parts() {
    let text = "mail = Provider()\nrequest(\"m-1\")\nmax_faults(0)\n@handler(does=[mail])\ndef order(req):\n    \
                mail.act(req, key=\"confirmation\")\n    mail.act(req, key=\"receipt\")\n    return DONE\n";
    let twice = Checked::new("twice", text);
    let story = stories(twice.spec(), &twice.report, Lang::En).remove(0);
    assert_eq!((story.cause, story.what_if), (None, None));
    assert!(story.remedy.unwrap().contains(r#"does=[mail, part(mail, "receipt")]"#));

    let text = text.replace("does=[mail]", r#"does=[mail, part(mail, "receipt")]"#);
    let parts =
        Checked::new("parts", &text.replace("(req, key=\"receipt", "((req, \"receipt\"), key=\"receipt"));
    assert_eq!(parts.report.verdict(), Verdict::Holds);
}

#[test]
fn json_lists_them_and_is_empty_where_none_works() {
    let first = |model| {
        let checked = example(model);
        let line = unavez_report::json(checked.spec(), &checked.report, &Overrides::default());
        serde_json::from_str::<serde_json::Value>(&line).unwrap()["findings"][0]["what_if"].take()
    };
    assert_eq!(first("key_without_account"), serde_json::json!([]));
    let alone = &first("check_then_insert")[0];
    assert_eq!((&alone["change"], &alone["searched"]), (&"alone".into(), &true.into()));
    assert_eq!((&alone["lines"], &alone["remaining"]), (&[9, 10, 11, 12].into(), &[1, 2, 3, 4].into()));
}

#[test]
fn a_trace_shows_the_line_that_raised() {
    let checked = example("causes/batch_retry_mails_everyone");
    let story = stories(checked.spec(), &checked.report, Lang::En).remove(0);
    let marks: Vec<&str> = story.lines[1].marks.iter().map(|mark| &*mark.text).collect();
    assert_eq!(marks, ["picks True", "then raises BadRecord on line 29: the attempt ends"]);
}
