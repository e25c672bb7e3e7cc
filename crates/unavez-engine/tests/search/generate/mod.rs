//! Small random models that use every feature that a reduction could get wrong.

mod cells;
mod contracts;
pub mod corners;
mod operations;
pub mod outcomes;
mod systems;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

const KINDS: [&str; 8] = [
    "duplicate",
    "crash",
    "lost-request",
    "lost-reply",
    "late-request",
    "give-up",
    "stale-read",
    "key-expiry",
];

/// The text of a model.
pub fn model() -> impl Strategy<Value = String> {
    prop_oneof![
        12 => cells::model(),
        9 => systems::model(),
        6 => operations::model(),
        3 => contracts::model(),
        6 => outcomes::model(),
    ]
}

fn indent(block: &str) -> String {
    block.lines().map(|line| format!("    {line}\n")).collect()
}

fn one_of(texts: &'static [&'static str]) -> BoxedStrategy<String> {
    select(texts).prop_map(str::to_owned).boxed()
}

fn joined<const N: usize>(parts: [BoxedStrategy<String>; N]) -> BoxedStrategy<String> {
    parts.prop_map(|parts| parts.join("\n")).boxed()
}

/// A budget, and all kinds of fault assumed away but a few.
fn faults(most: u32) -> BoxedStrategy<String> {
    let text = |(faults, kinds): (u32, Vec<&str>)| {
        let kinds: Vec<_> = kinds.iter().map(|kind| format!("{kind:?}")).collect();
        format!("max_faults({faults})\nassume_no({})\n", kinds.join(", "))
    };
    (0..=most, subsequence(&KINDS[..], 1..=6)).prop_map(text).boxed()
}

/// A function's indented statements: calls in each kind of control flow, and idioms. It ends in an exit.
fn body(
    call: BoxedStrategy<String>,
    idioms: &'static [&'static str],
    exits: &'static [&'static str],
    most: usize,
) -> BoxedStrategy<String> {
    let (call, exit) = (|| call.clone(), || one_of(exits));
    let simple = || prop_oneof![call(), exit()];
    let statement = prop_oneof![
        5 => call(),
        2 => one_of(idioms),
        3 => (select(&["", "not "][..]), call(), simple()).prop_map(|(not, test, then)| format!("if {not}{test}:\n    {then}")),
        2 => (call(), simple()).prop_map(|(tried, then)| format!("try:\n    {tried}\nexcept Timeout:\n    {then}")),
        1 => call().prop_map(|tried| format!("while True:\n    try:\n        {tried}\n        break\n    except Timeout:\n        pass")),
        1 => call().prop_map(|test| format!("assert not {test}")),
    ];
    let text = |(statements, exit): (Vec<String>, String)| {
        indent(&format!("key = unique()\n{}\n{exit}", statements.join("\n")))
    };
    (vec(statement, 1..=most), exit()).prop_map(text).boxed()
}
