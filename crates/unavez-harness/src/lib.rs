//! Checks ordinary async Rust under every interleaving, crash and timeout, from one `#[test]`.
//!
//! Write the code against your own traits, implement those for the harness's fakes, and call
//! [`Harness::check`]. It needs no macro and no `cfg` flag, and takes charge of tokio's timers, the
//! clocks and random numbers.
//!
//! ```
//! use unavez_harness::{Answer, Failure, Harness, Provider, Table};
//!
//! // Your code.
//! trait Orders {
//!     async fn exists(&self, id: &str) -> Result<bool, Failure>;
//!     async fn save(&self, id: &str) -> Result<(), Failure>;
//! }
//! trait Bank {
//!     async fn charge(&self, id: &str) -> Result<(), Failure>;
//! }
//! async fn checkout(orders: &impl Orders, bank: &impl Bank, id: &str) -> Result<(), Failure> {
//!     if !orders.exists(id).await? {
//!         bank.charge(id).await?;
//!         orders.save(id).await?;
//!     }
//!     Ok(())
//! }
//!
//! // Your test.
//! impl Orders for Table<bool> {
//!     async fn exists(&self, id: &str) -> Result<bool, Failure> {
//!         Ok(self.get(id).await?.is_some())
//!     }
//!     async fn save(&self, id: &str) -> Result<(), Failure> {
//!         Ok(self.put(id, true).await?)
//!     }
//! }
//! impl Bank for Provider {
//!     async fn charge(&self, id: &str) -> Result<(), Failure> {
//!         Ok(self.act(id).await?)
//!     }
//! }
//!
//! let mut harness = Harness::new();
//! let (orders, bank) = (harness.table("orders"), harness.provider("bank"));
//! harness
//!     .handler("checkout", async move |request| {
//!         checkout(&orders, &bank, &request.id).await?;
//!         Ok(Answer::Done)
//!     })
//!     .does(bank);
//!
//! // `harness.check()` would fail the test with a trace for each of these.
//! let findings: Vec<String> = harness.explore().findings().iter().map(ToString::to_string).collect();
//! assert!(findings.contains(&"duplicate-action with duplicate (check-then-insert)".to_owned()));
//! assert!(findings.contains(&"duplicate-action with crash (lost-confirmation)".to_owned()));
//! ```
//!
//! # What it cannot see
//!
//! Attempts meet only in fakes. Memory that they share in any other way, such as a `static` or an
//! `Arc<Mutex<_>>`, is outside the search: `unavez-loom` checks that. Your code is run many times
//! over, and must depend only on its request, its replies, the clock and random numbers. Where it is
//! seen not to, or awaits something other than a fake or a timer, the check fails and says so.

mod attempt;
mod context;
mod contracts;
mod envelope;
mod fakes;
mod fault;
mod harness;
mod mistakes;
mod process;
mod program;
mod roles;
mod rows;
mod search;
mod serve;
mod service;
#[doc(hidden)]
pub mod shared;
mod show;
mod system;
mod value;
mod watchdog;
mod world;

pub use attempt::{Call, Timeout, checkpoint, choose};
pub use context::{Caller, Context};
pub use contracts::{
    Arguments, Contract, ContractError, Isolation, Postgres, ReceiptHandle, Redis, Relation, Select, Sqs,
    Stripe, StripeObject, Transaction,
};
pub use fakes::{ActError, Counter, Operator, Provider, Queue, Table, TableOptions};
pub use fault::Fault;
pub use harness::Harness;
pub use process::PerProcess;
pub use roles::{Action, Handler, Worker, part};
pub use rows::Rows;
pub use service::{Fake, Service, ServiceId};
pub use shared::outcome::{Found, Outcome};
pub use shared::request::{Operation, Request};
pub use system::Counting;
pub use unavez_engine::{Answer, Property, Verdict};
pub use unavez_report::Cause;
pub use value::Value;
pub use world::World;

/// Any error, so that `?` works in a handler, a job or a task.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
