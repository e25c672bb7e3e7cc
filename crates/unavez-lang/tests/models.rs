//! Every model gives exactly its `expect` lines.

mod common;

use std::collections::BTreeSet;
use std::path::Path;

use unavez_engine::Property;
use unavez_lang::{Expectation, Model, Options};

fn disagreement(path: &Path, prepare: fn(Model) -> Model) -> Result<(), String> {
    let model =
        prepare(Model::load(path, &Options::default()).map_err(|failure| format!("{:?}", failure.error))?);
    let expectations = model.expectations().map_err(|failure| format!("{:?}", failure.error))?;
    let report =
        unavez_engine::check(&model, &common::limits()).map_err(|failure| format!("{:?}", failure.error))?;
    let line = |property: &Property, faults: &[String], of: Option<&String>| {
        format!("{property} {faults:?}{}", of.map(|of| format!(" of {of}")).unwrap_or_default())
    };
    // A line without `of` stands for one finding, whatever its subject.
    let subject = |expected: &Expectation| {
        let alike = report
            .findings
            .iter()
            .find(|it| it.property == expected.property && it.faults == expected.faults);
        expected.of.clone().or_else(|| alike?.of.clone())
    };
    let expected: BTreeSet<String> =
        expectations.iter().map(|it| line(&it.property, &it.faults, subject(it).as_ref())).collect();
    let found: BTreeSet<String> =
        report.findings.iter().map(|it| line(&it.property, &it.faults, it.of.as_ref())).collect();
    if found == expected && report.complete() {
        return Ok(());
    }
    Err(format!("expected {expected:?}, found {found:?}, cut {:?}", report.cut))
}

fn assert_as_expected(paths: impl IntoIterator<Item = std::path::PathBuf>, prepare: fn(Model) -> Model) {
    let failure = |path: std::path::PathBuf| {
        disagreement(&path, prepare).err().map(|why| format!("{}: {why}", path.display()))
    };
    let failures: Vec<String> = paths.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn examples() {
    assert_as_expected(common::models_in("models"), |model| model);
}

#[test]
fn semantics() {
    assert_as_expected(common::models_in("tests/semantics"), |model| model);
}

#[test]
fn contracts() {
    assert_as_expected(common::models_in("tests/contracts"), |model| model);
}

#[test]
fn clearing_dead_variables_and_unseen_orders_changes_no_finding() {
    let small =
        common::models_in("models").into_iter().filter(|path| !path.parent().unwrap().ends_with("recipes"));
    assert_as_expected(small.chain(common::models_in("tests/semantics")), Model::keeping_dead_variables);
}

#[test]
fn a_trace_says_in_which_order_a_loop_met_opaque_keys() {
    let picks = |unwanted: &str| {
        let text = format!(
            "db = Table()\nmax_faults(0)\n@task\ndef work():\n    db.put(unique(), 1)\n    db.put(unique(), 2)\n    \
             rows = db.scan()\n    assert list(rows.values()) != {unwanted} or not list(rows)"
        );
        let report = common::check(&text).unwrap();
        Vec::from_iter(
            report.findings[0].trace.iter().flat_map(|step| &step.picks).map(|it| it.value.to_string()),
        )
    };
    assert_eq!(picks("[2, 1]"), ["the order random#2, random#1"]);
    assert_eq!(picks("[1, 2]"), [""; 0]);
}

#[test]
fn an_answer_and_an_exception_are_traced_to_their_own_lines() {
    let text = "\
class Failed(Exception): pass
db = Table()
def answer(req):
    if choose([False, True]):
        raise Failed()
    return DONE
@handler(does=[db])
def serve(req):
    try:
        return answer(req)
    except Failed:
        db.get(0)
        raise
max_faults(0)";
    let report = common::check(text).unwrap();
    assert_eq!(report.findings[0].trace.last().unwrap().site.unwrap().line, 6);
    let report = common::check(&text.replace("does=[db]", "does=[]")).unwrap();
    assert_eq!(Vec::from_iter(report.uncaught.iter().map(|it| it.site.unwrap().line)), [5]);
}
