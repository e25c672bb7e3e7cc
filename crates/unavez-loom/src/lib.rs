//! Checks threaded Rust under [`loom`] at every crash point, and prints the run that breaks it.
//!
//! Build your store from loom's locks and atomics, wrap each call to it in [`Attempt::call`], and
//! call [`Threads::check`]. It needs no `cfg` flag.
//!
//! ```
//! use std::collections::HashSet;
//! use unavez_loom::loom::sync::Mutex;
//! use unavez_loom::{Answer, Threads};
//!
//! #[derive(Default)]
//! struct Seen(Mutex<HashSet<String>>);
//!
//! impl Seen {
//!     /// The lock is let go between the look and the write.
//!     fn claim(&self, id: &str) -> bool {
//!         let is_free = !self.0.lock().unwrap().contains(id);
//!         self.0.lock().unwrap().insert(id.to_owned());
//!         is_free
//!     }
//! }
//!
//! let threads = Threads::new(Seen::default).does("mail").handler("send", |seen, attempt, request| {
//!     if attempt.call("seen", "claim", &request.id, || seen.claim(&request.id))? {
//!         attempt.act("mail", request)?;
//!     }
//!     Ok(Answer::Unknown)
//! });
//!
//! // `threads.check()` would fail the test with the trace.
//! assert_eq!(threads.explore().findings()[0].to_string(), "duplicate-action with duplicate");
//! ```
//!
//! Loom sees only its own primitives, so a store that uses none never holds unless it is declared
//! [`atomic`](Threads::atomic). The faults are one crash and duplicate deliveries; `unavez-harness` has the rest.

mod attempt;
mod caps;
mod execution;
mod explore;
mod finish;
mod log;
mod sight;
mod threads;

pub use attempt::{Attempt, Crashed};
pub use loom;
pub use threads::Threads;
pub use unavez_harness::{Answer, Cause, Failure, Found, Operation, Outcome, Property, Request, Verdict};
