//! No cause depends on a name.

use std::collections::BTreeMap;

use regex::{Captures, Regex};
use unavez_engine::{Action, BUILT_IN_FAULTS, Call, Finding, Spec, Variation};

use crate::support::{Checked, cause_name, corpus};

/// The words that belong to the language, rather than to a model or the prelude.
const LANGUAGE: &str = "and as assert break class continue def del elif else except finally for if in is lambda \
    not or pass raise return try while None True False f _ __init__ super Exception TypeError ValueError Timeout \
    service event request handler job task invariant eventually assume_no max_faults expect choose unique \
    attempt sleep running wait fault effect undo escalate DONE ACCEPTED REJECTED UNKNOWN RETRY \
    id payload may_reject after does workers may_repeat at because \
    receives later may undoes part operation local processes callable isinstance tuple heard of \
    expiry due now timing bound_reached _any_order int \
    any all enumerate len list max min next range set sorted sum tuple \
    add index append count discard get items keys pop remove setdefault values";

/// Renames every variable, string, service, method and fault, and keeps strings in their order.
fn disguise(source: &str) -> String {
    let token = Regex::new(r#"(?s)""".*?"""|#[^\n]*|f"[^"]*"|"[^"]*"|\b[A-Za-z_]\w*"#).unwrap();
    let field = Regex::new(r"\{[^}]*\}").unwrap();
    let renamed = token.replace_all(source, |found: &Captures| match &found[0] {
        text if text.starts_with(r#"""""#) || text.starts_with('#') => text.to_owned(),
        text if text.starts_with("f\"") => {
            field.replace_all(text, |code: &Captures| disguise(&code[0])).into_owned()
        }
        text if BUILT_IN_FAULTS.contains(&text.trim_matches('"')) => text.to_owned(),
        text if text.starts_with('"') => format!("\"zz{}", &text[1..]),
        word if LANGUAGE.split_whitespace().any(|known| known == word) => word.to_owned(),
        word if word.starts_with('_') => format!("_zz{word}"),
        word => format!("zz{word}"),
    });
    renamed.into_owned()
}

/// The cause of each finding, under its undisguised property and faults.
fn causes(checked: &Checked) -> BTreeMap<String, &'static str> {
    let key = |finding: &Finding| {
        let mut faults: Vec<String> = finding.faults.iter().map(|kind| kind.replace("zz", "")).collect();
        faults.sort();
        format!("{} {:?} {faults:?}", finding.property, finding.of).replace("zz", "")
    };
    checked.report.findings.iter().map(key).zip(checked.causes()).collect()
}

#[test]
fn a_renamed_model_with_its_own_copy_of_the_prelude_gets_the_same_causes() {
    let (_, prelude) = unavez_lang::LIBRARY.iter().find(|(name, _)| name.starts_with("prelude")).unwrap();
    // Only the library can tell the engine what a write rests on, so a copy lacks the findings that follow from it.
    let prelude = format!("def _has_read(*_):\n    pass\ndef _has_written(*_):\n    pass\n{prelude}");
    let prelude = format!("def _stand_in(req):\n    return req.payload\n{prelude}");
    let mut compared = 0;
    for checked in corpus().filter(|checked| !checked.text.contains(" import ")) {
        let code: Vec<&str> = checked.text.lines().filter(|line| !line.starts_with("expect(")).collect();
        let renamed = Checked::new("renamed", &disguise(&format!("{prelude}\n{}\n", code.join("\n"))));
        assert!(renamed.text.contains("class zzTable"));
        let original = causes(checked);
        for (finding, cause) in causes(&renamed) {
            assert_eq!(original.get(&finding).unwrap_or(&cause), &cause, "{}: {finding}", checked.name);
            compared += usize::from(original.contains_key(&finding));
        }
    }
    assert!(compared > 250, "only {compared} findings were compared");
}

/// The source keeps names such as `get`, which are also Python's. In the trace, none needs to.
#[test]
fn a_trace_with_other_names_for_its_methods_and_attributes_gets_the_same_cause() {
    let other = |name: &mut String| *name = name.chars().rev().collect::<String>() + "q";
    for checked in corpus() {
        let mut spec: Spec = checked.spec().clone();
        spec.sources.clear();
        for original in &checked.report.findings {
            let mut finding = original.clone();
            let waiting = finding.end.attempts.iter_mut().filter_map(|attempt| attempt.call.as_mut());
            waiting.for_each(|call: &mut Call| other(&mut call.method));
            let mut rerun_steps = Vec::new();
            for rerun in finding.counterfactuals.reruns.iter_mut().flatten() {
                if let Variation::Changed(change) = &mut rerun.variation {
                    change.calls.iter_mut().for_each(|call| other(&mut call.method));
                }
                rerun_steps.extend(&mut rerun.steps);
            }
            for step in finding.trace.iter_mut().chain(&mut finding.epilogue).chain(rerun_steps) {
                match &mut step.action {
                    Action::Call { call, .. } | Action::Arrive { call, .. } => other(&mut call.method),
                    Action::Event { event, .. } => other(event),
                    _ => {}
                }
                for access in &mut step.accesses {
                    access.field.insert(0, 'q');
                }
            }
            assert_eq!(cause_name(&spec, &finding), cause_name(checked.spec(), original), "{}", checked.name);
        }
    }
}
