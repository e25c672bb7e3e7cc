//! The harness, as its users meet it.

mod causes;
mod concurrent;
mod contracts;
mod declarations;
mod fakes;
mod loops;
mod panics;
mod refusals;
mod systems;
#[cfg(target_os = "linux")]
mod time;

use unavez_harness::{Failure, Harness, Table};

/// Each finding without its cause. Empty means that the code holds.
#[track_caller]
fn findings(harness: Harness) -> Vec<String> {
    let found = harness.explore().findings().into_iter();
    found.map(|found| unavez_harness::Found { cause: None, ..found }.to_string()).collect()
}

/// Requires that the code cannot be checked, for this reason.
#[track_caller]
fn assert_refused(harness: Harness, reason: &str) {
    let outcome = harness.explore();
    assert_eq!(outcome.verdict(), None, "{outcome}");
    assert!(outcome.to_string().contains(reason), "{outcome}");
}

/// A table, and one task that uses it, without faults.
#[track_caller]
fn task(
    code: impl AsyncFn(Table<u32>) -> Result<(), Failure> + Send + Sync + 'static,
) -> (Harness, Table<u32>) {
    let mut harness = Harness::new();
    let db = harness.table("db");
    harness.max_faults(0).task("work", async move || code(db).await);
    (harness, db)
}
