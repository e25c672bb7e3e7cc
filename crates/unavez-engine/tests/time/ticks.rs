//! The zones against plain ticks. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try more models.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use unavez_engine::ticks::{self, Findings};
use unavez_engine::{Program, Replayed, Report, RunError, Sampling, Seconds, reference, replay, sample};
use unavez_lang::Model;

use crate::{generate, limits, load, schedules, search};

/// Larger models are left out, to keep the test quick.
const MOST_STATES: usize = 6000;

fn config() -> Config {
    let config = Config::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { config.cases } else { 100 };
    Config { rng_seed, cases, failure_persistence: None, max_shrink_iters: 200, ..config }
}

fn plain(model: &Model, ticks_per_second: f64, most: usize) -> Option<Findings> {
    let seconds = |number: f64| Seconds::try_from(number).unwrap();
    ticks::search(model, seconds(1.0 / ticks_per_second), seconds(generate::LONGEST), most)
}

fn essence(result: Result<Report, RunError>) -> Findings {
    Some(result.ok()?.findings.into_iter().map(|f| ((f.property, f.of, f.faults), f.fault_count)).collect())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn zones_and_ticks_give_the_same_findings(text in generate::model()) {
        let model = load(&text, &[]);
        let coarse = plain(&model, 2.0, MOST_STATES);
        prop_assume!(coarse.is_some());
        let found = Some(essence(search(&model)));
        // Several strict comparisons in a row need finer ticks.
        if found != coarse {
            prop_assert_eq!(found, plain(&model, 4.0, 100 * MOST_STATES), "{}", text);
        }
    }

    #[test]
    fn every_trace_keeps_to_the_rules_and_replays(text in generate::model()) {
        let model = load(&text, &[]);
        prop_assume!(plain(&model, 1.0, MOST_STATES).is_some());
        let Ok(report) = search(&model) else { return Ok(()) };
        let sampled = sample(&model, &Sampling { seed: 7, runs: 4 }, &limits()).unwrap().findings;
        for finding in report.findings.iter().chain(&sampled) {
            prop_assert_eq!(schedules::check(model.spec(), finding), Ok(()), "{}", text);
            let again = replay(&model, &finding.trace, &limits()).unwrap();
            prop_assert!(matches!(again, Replayed::Violated(_)), "{:?} does not replay on\n{}", finding, text);
            let within = |kind| finding.faults.contains(kind);
            let mut all = report.findings.iter();
            prop_assert!(all.any(|f| f.property == finding.property && f.faults.iter().all(within)), "{}", text);
        }
    }
}

#[test]
fn the_comparison_catches_each_wrong_variant() {
    let mut uncaught = ticks::mutants();
    let (mut runner, models) = (TestRunner::new(config()), generate::model());
    let generated = (0..100).map(|_| models.new_tree(&mut runner).unwrap().current());
    for text in generate::rare_models().chain(generated) {
        let model = load(&text, &[]);
        let Some(expected) = plain(&model, 2.0, MOST_STATES).filter(|it| *it == essence(search(&model)))
        else {
            continue;
        };
        // A variant that only panics has not shown that a wrong answer would be seen.
        uncaught.retain(|&mutant| {
            let result = catch_unwind(AssertUnwindSafe(|| reference::mutated(&model, &limits(), mutant)));
            result.map_or(true, |result| essence(result) == expected)
        });
        if uncaught.is_empty() {
            return;
        }
    }
    panic!("no model tells these from the real search: {uncaught:?}");
}
