//! Reserve, act, record, reconcile: an action at an outside provider that happens once, however
//! often it is requested and wherever a process dies.
//!
//! The protocol is a set of state [`machine`]s with no I/O. A [`blocking::Driver`] or an
//! [`asynchronous::Driver`] runs them against your store, your provider and whoever is on call.
//!
//! ```
//! use std::cell::Cell;
//! use unavez_protocol::blocking::{Desk, Driver, Provider};
//! use unavez_protocol::{Call, Case, Failure, Key, MemoryStore, Outcome, Payload, Policy, Reply, Request, Time};
//!
//! struct Bank { charges: Cell<u32> }
//!
//! impl Provider for Bank {
//!     fn act(&self, _call: &Call) -> Result<Outcome, Failure> {
//!         self.charges.set(self.charges.get() + 1);
//!         Ok(Outcome::Confirmed("receipt 1".into()))
//!     }
//!     fn search(&self, _request: &Request) -> Result<Option<Payload>, Failure> {
//!         Ok(None)
//!     }
//! }
//!
//! struct Pager;
//!
//! impl Desk for Pager {
//!     fn notify(&self, case: &Case) -> Result<(), Failure> {
//!         eprintln!("{case:?}");
//!         Ok(())
//!     }
//! }
//!
//! let driver = Driver {
//!     policy: Policy::new("billing on-call"),
//!     store: MemoryStore::new(),
//!     provider: Bank { charges: Cell::new(0) },
//!     desk: Pager,
//!     clock: Time::now,
//! };
//! let key = Key::new("account-7", "charge", "order-1")?;
//! let order = Request::new(key.clone(), "20 EUR");
//!
//! // A retry gets the stored confirmation, and a changed payload is refused.
//! assert_eq!(driver.handle(order.clone())?, Reply::Confirmed("receipt 1".into()));
//! assert_eq!(driver.handle(order)?, Reply::Confirmed("receipt 1".into()));
//! assert_eq!(driver.handle(Request::new(key, "30 EUR"))?, Reply::Mismatch);
//! assert_eq!(driver.provider.charges.get(), 1);
//!
//! // Call this on a timer. It finishes what crashes and timeouts left open.
//! driver.reconcile()?;
//! # Ok::<(), Failure>(())
//! ```

pub mod asynchronous;
pub mod blocking;
mod error;
mod key;
pub mod machine;
mod memory;
mod message;
mod payload;
mod policy;
#[cfg(feature = "postgres")]
pub mod postgres;
mod record;
mod report;
pub mod testing;
mod time;

pub use error::{
    DriverError, EmptyKeyPart, FailedCall, Failure, InvalidPolicy, NotSent, Party, StoreUnavailable, TimedOut,
};
pub use key::{Fingerprint, Key};
pub use memory::{Lock, MemoryStore, Records};
pub use message::{Call, Case, Outcome, Reply, Request, Resolution, Summary, Write};
pub use payload::Payload;
pub use policy::Policy;
pub use record::{Evidence, Observation, Open, Reason, Record, State};
pub use report::Report;
pub use time::Time;
