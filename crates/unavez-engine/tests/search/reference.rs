//! The real search against the plain one. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try more models.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use unavez_engine::reference::{self, Essence};
use unavez_engine::{Limits, Replayed, Report, Sampling, check, replay, sample};

use crate::{generate, load, load_with_faults, one_thread};

/// Larger models are left out, to keep the test quick.
const MOST_STATES: usize = 3000;

fn config() -> Config {
    let config = Config::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    Config { rng_seed, max_global_rejects: u32::MAX, failure_persistence: None, ..config }
}

fn plain(text: &str) -> Option<Essence> {
    reference::search(&load(text), MOST_STATES)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn both_searches_give_the_same_findings(text in generate::model()) {
        let expected = plain(&text);
        prop_assume!(expected.is_some());
        let model = load(&text);
        prop_assert_eq!(&Some(check(&model, &one_thread()).into()), &expected, "{}", text);
        prop_assert_eq!(&Some(reference::optimistic(&model, &one_thread()).into()), &expected, "optimistic:\n{}", text);
    }

    /// The plain search shares the contract with the real one, so what the contract itself leaves out is compared here.
    /// It lets a lost reply stand for a late first statement, so findings that need a late request count only
    /// where each transaction begins with a read.
    #[test]
    fn postgres_gives_the_same_findings_where_the_model_could_see_more(text in generate::outcomes::model(), reads_first: bool) {
        prop_assume!(text.contains("(db."));
        let begin = "with db.transaction():\n";
        let text = if reads_first { text.replace(begin, &format!("{begin}            db.get(0)\n")) } else { text };
        let claims = |watcher: &str| {
            let model = load(&format!("{text}def watcher():\n    return {watcher}\n"));
            let findings = reference::optimistic(&model, &one_thread()).unwrap().findings.into_iter();
            let timely = findings.filter(|it| reads_first || it.faults.iter().all(|kind| kind != "late-request"));
            BTreeSet::from_iter(timely.map(|finding| (finding.property, finding.faults, finding.fault_count)))
        };
        let everything = claims("db.locks");
        for watcher in ["None", "db.try_advisory_lock"] {
            prop_assert_eq!(&claims(watcher), &everything, "{}\n{}", watcher, text);
        }
    }

    #[test]
    fn every_trace_replays_and_every_sample_is_real(text in generate::model()) {
        let (model, limits) = (load(&text), one_thread());
        prop_assume!(plain(&text).is_some_and(|essence| essence != Essence::Error));
        let all = check(&model, &limits).unwrap().findings;
        let sampled = sample(&model, &Sampling { seed: 7, runs: 8 }, &limits).unwrap().findings;
        for finding in all.iter().chain(&sampled) {
            let Replayed::Violated(again) = replay(&model, &finding.trace, &limits).unwrap() else {
                return Err(TestCaseError::fail(format!("{finding:?} does not replay on\n{text}")));
            };
            prop_assert!(again.iter().any(|f| f.property == finding.property && f.trace == finding.trace), "{}", text);
            let within = |kind| finding.faults.contains(kind);
            prop_assert!(all.iter().any(|f| f.property == finding.property && f.faults.iter().all(within)), "{}", text);
        }
    }

    #[test]
    fn a_design_that_holds_for_any_number_of_faults_holds_with_more(text in generate::model()) {
        if plain(&text).is_some() && reference::optimistic(&load(&text), &Limits::default()).is_ok_and(|r| r.any_number_of_faults) {
            let more = reference::search(&load_with_faults(&text, Some(4)), MOST_STATES);
            prop_assert!(more.is_none_or(|essence| essence == Essence::Findings([].into())), "{}", text);
        }
    }
}

#[test]
fn both_searches_agree_on_the_examples_with_one_fault() {
    let mut compared = 0;
    // This plain search has no clock. Models with timing have their own.
    for example in unavez_models::ALL.iter().filter(|example| !example.text.contains("\ntiming(")) {
        let model = load_with_faults(example.text, Some(1));
        if let Some(expected) = reference::search(&model, MOST_STATES) {
            assert_eq!(Essence::from(check(&model, &one_thread())), expected, "{}", example.path);
            assert_eq!(
                Essence::from(reference::optimistic(&model, &one_thread())),
                expected,
                "{}",
                example.path
            );
            compared += 1;
        }
    }
    assert!(compared * 2 > unavez_models::ALL.len(), "only {compared} were small enough");
}

#[test]
fn the_comparison_catches_each_reduction_done_wrong() {
    let mut uncaught = reference::mutants();
    let (mut runner, models) = (TestRunner::new(config()), generate::model());
    let limits = Limits { timeout: Some(Duration::from_secs(1)), ..one_thread() };
    let generated = (0..5000).map(|_| models.new_tree(&mut runner).unwrap().current());
    for text in generate::corners::MODELS.map(str::to_owned).into_iter().chain(generated) {
        let (model, Some(expected)) = (load(&text), plain(&text)) else { continue };
        assert_eq!(Essence::from(reference::optimistic(&model, &one_thread())), expected, "{text}");
        // A variant that only panics, or makes the model endless, has not shown that a wrong answer would be seen.
        uncaught.retain(|&mutant| {
            let result = catch_unwind(AssertUnwindSafe(|| reference::mutated(&model, &limits, mutant)));
            let is_cut =
                |result: &Result<Report, _>| result.as_ref().is_ok_and(|report| report.cut.is_some());
            result.map_or(true, |result| is_cut(&result) || Essence::from(result) == expected)
        });
        if uncaught.is_empty() {
            return;
        }
    }
    panic!("no generated model tells these from the real search: {uncaught:?}");
}

#[test]
fn a_point_of_no_return_is_not_judged_by_a_state_that_took_a_fault() {
    let text = r#"
pay, mail = Provider(), Provider()
order = request("x")
other = request("x", path=2)
max_faults(1)
assume_no("key-expiry")
@handler(does=[(pay, mail)], workers=1)
def place(req):
    pay.act(req, key=req.id)
    return DONE
@handler(receives=[other], undoes=[pay], workers=1)
def amend(req):
    try:
        pay.act(req, key=req.id)
    except Timeout:
        pay.act(req)
    return REJECTED
"#;
    let expected = plain(text).unwrap();
    assert_eq!(Essence::from(check(&load(text), &one_thread())), expected);
    assert_eq!(Essence::from(reference::optimistic(&load(text), &one_thread())), expected);
}
