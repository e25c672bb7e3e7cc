//! Generated deliveries, payloads, faults and schedules, under a clock that runs and keys that expire.

mod bank;
mod script;
mod show;
mod world;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestError, TestRng, TestRunner};
use unavez_engine::Transit;
use unavez_twins::Design;

use world::{Move, ORDERS, PAYLOADS, play};

const CASES: u32 = 1500;

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let transit = prop_oneof![
        6 => Just(Transit::Delivered),
        1 => Just(Transit::LostRequest),
        1 => Just(Transit::LostReply),
        1 => Just(Transit::LateRequest),
    ];
    // Within a lease, past it, within the margin of a key, and past its life.
    let minutes = prop::sample::select(&[0, 2, 20, 23 * 60 - 2, 25 * 60][..]);
    let one = prop_oneof![
        12 => (0..4_usize, transit, prop::bool::weighted(0.25)).prop_map(|(attempt, transit, grudging)| Move::Step { attempt, transit, grudging }),
        4 => (0..ORDERS.len(), 0..PAYLOADS.len()).prop_map(|(order, payload)| Move::Deliver { order, payload }),
        2 => Just(Move::Reconcile),
        3 => prop::sample::select(&[Transit::LostRequest, Transit::LostReply][..]).prop_map(|transit| Move::Pass { transit }),
        2 => (0..2_usize).prop_map(|case| Move::TryAgain { case }),
        2 => minutes.prop_map(|minutes| Move::Wait { minutes }),
        1 => (0..4_usize).prop_map(|attempt| Move::Crash { attempt }),
        1 => (0..2_usize).prop_map(|call| Move::Arrive { call }),
    ];
    prop::collection::vec(one, 0..60)
}

/// A failing case from which no move can be left out, if one is found.
fn smallest_failure(design: Design, keys: bool) -> Option<Vec<Move>> {
    let fails = |moves: &[Move]| play(design, keys, moves).failure().is_some();
    let config =
        Config { cases: CASES, failure_persistence: None, max_shrink_iters: 10_000, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result =
        runner.run(&moves(), |moves| if fails(&moves) { Err(TestCaseError::fail("")) } else { Ok(()) });
    let TestError::Fail(_, mut moves) = result.err()? else { panic!("no case is rejected") };
    // Proptest drops single moves, and before it simplifies the rest. Some go only together.
    while let Some(shorter) = shorter(&moves).find(|moves| fails(moves)) {
        moves = shorter;
    }
    Some(moves)
}

/// The moves without any one or two of them.
fn shorter(moves: &[Move]) -> impl Iterator<Item = Vec<Move>> + use<> {
    let (moves, count) = (moves.to_vec(), moves.len());
    let pairs = (0..count).flat_map(move |one| (one..count).map(move |other| [one, other]));
    pairs.map(move |pair| (0..count).filter(|at| !pair.contains(at)).map(|at| moves[at]).collect())
}

fn shown(design: Design, keys: bool, moves: &[Move]) -> String {
    let listed: String = moves.iter().map(|one| format!("{one:?}\n")).collect();
    format!("{listed}\n{}", play(design, keys, moves).story())
}

#[test]
fn the_protocol_holds() {
    for keys in [false, true] {
        let failure = smallest_failure(Design::Sound, keys).map(|moves| shown(Design::Sound, keys, &moves));
        assert!(failure.is_none(), "{}", failure.unwrap_or_default());
    }
}

#[test]
fn each_twin_shrinks_to_a_minimal_failure() {
    for design in Design::TWINS.into_iter().chain(Design::RETRY_TWINS) {
        let moves = smallest_failure(design, false).unwrap_or_else(|| panic!("{design:?} is not caught"));
        insta::assert_snapshot!(format!("{design:?}"), shown(design, false, &moves));
    }
}
