//! The protocol as state machines with no I/O.
//!
//! A machine takes an [`Event`] and the time, and returns the next [`Command`]. The drivers do
//! nothing else than carry commands out, and you can do the same by hand:
//!
//! ```
//! use unavez_protocol::machine::{Command, Event, Handler, Machine, Next};
//! use unavez_protocol::{Key, Policy, Reply, Request, Time, Write};
//!
//! let request = Request::new(Key::new("account-7", "charge", "order-1")?, "20 EUR");
//! let mut handler = Handler::new(&Policy::new("billing on-call"), request);
//! let mut step = |event| handler.step(event, Time(0));
//!
//! assert!(matches!(step(Event::Start), Next::Run(Command::Insert(_))));
//! assert!(matches!(step(Event::Wrote(Write::Done)), Next::Run(Command::Act(_))));
//! // The provider times out, which is recorded as uncertain rather than failed.
//! assert!(matches!(step(Event::Failed), Next::Run(Command::Replace { .. })));
//! assert_eq!(step(Event::Wrote(Write::Done)), Next::Done(Reply::Uncertain));
//! # Ok::<(), unavez_protocol::EmptyKeyPart>(())
//! ```
//!
//! A machine may be dropped between any two steps: that is a crash, and the reconciler takes over.
//! Under a clock that takes finitely many values, machines and records have finitely many states.

#![expect(clippy::large_enum_variant, reason = "one value for each call to the outside, matched by pattern")]

mod handler;
mod hold;
mod reading;
mod reconciler;
mod recording;
mod resolver;
mod review;

pub use handler::Handler;
pub(crate) use reading::{Listing, Loading};
pub use reconciler::Reconciler;
pub use resolver::Resolver;

use crate::{Call, Case, Key, Observation, Outcome, Payload, Record, Request, Time, Write};

/// A part of the protocol, from its first command to its result.
pub trait Machine {
    /// The result.
    type Output;

    /// Takes [`Event::Start`] first, and then the event that answers each command. Read `now`
    /// after the event has happened.
    ///
    /// An event that does not answer the last command counts as [`Event::Failed`]. A machine that
    /// has ended gives no more commands, and answers [`Next::Unavailable`].
    fn step(&mut self, event: Event, now: Time) -> Next<Self::Output>;
}

/// What a machine wants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub enum Next<T> {
    /// Carry this out, and come back with its event.
    Run(Command),
    /// It has ended with this result.
    Done(T),
    /// It has ended without one, because the store did not answer or the policy is
    /// [invalid](crate::Policy::validate).
    Unavailable,
}

/// One call to the store, the provider or the desk. See [`blocking`](crate::blocking) for what
/// each must guarantee.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Command {
    /// Store the record if its key is free. Answer [`Event::Wrote`].
    Insert(Record),
    /// Store the record if the stored one has this version. Answer [`Event::Wrote`].
    Replace {
        /// The version to replace.
        version: u32,
        /// The new record.
        record: Record,
    },
    /// Read a record. Answer [`Event::Loaded`].
    Load(Key),
    /// List the records whose next check has come, earliest first. Answer [`Event::Listed`].
    ListDue {
        /// The latest next check to include.
        now: Time,
        /// The most records.
        limit: u32,
    },
    /// Make the provider act. Answer [`Event::Acted`].
    Act(Call),
    /// Look for the action at the provider. Answer [`Event::Searched`].
    Search(Request),
    /// Tell the owner. Answer [`Event::Notified`].
    Notify(Case),
}

/// What came of a command.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// There has been no command yet.
    Start,
    /// The store made or refused the write.
    Wrote(Write),
    /// The record, if there is one.
    Loaded(Option<Record>),
    /// The records that are due.
    Listed(Vec<Record>),
    /// The provider's definite answer.
    Acted(Outcome),
    /// The receipt, if the search found the action.
    Searched(Option<Payload>),
    /// The owner has the case.
    Notified,
    /// There was no answer. The command may have taken effect, and may still do so.
    Failed,
    /// The call to act certainly never left.
    NotSent,
}

impl Command {
    /// The write that puts `record` in the place of the version before it.
    fn replace(record: Record) -> Self {
        Self::Replace { version: record.version.wrapping_sub(1), record }
    }
}

impl Event {
    /// The evidence from a call to act that has no outcome.
    fn observation(&self) -> Observation {
        if *self == Self::NotSent { Observation::NotSent } else { Observation::NoAnswer }
    }
}
