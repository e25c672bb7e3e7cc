//! The protocol over blocking calls.
//!
//! The traits here say what a store, a provider and a desk must guarantee. The crate's front page
//! has an example.
//!
//! A driver cannot take its thread back from a call. Put whatever has no timeout of its own in a [`Timed`].

mod pointers;
mod timed;

pub use timed::Timed;

use crate::machine::{Command, Event, Handler, Loading, Machine, Reconciler, Resolver};
use crate::report::{Run, Step};
use crate::{
    Call, Case, DriverError, Failure, Key, Outcome, Payload, Policy, Record, Reply, Report, Request,
    Resolution, Summary, Time, Write,
};

/// Durable records, one a key.
///
/// Each write tests its condition and takes effect in one atomic step, and is durable before it
/// returns. Keep a record with an outcome for as long as any sender may retry, and an open one
/// for ever.
pub trait Store {
    /// Stores `record` if its key is free, and otherwise returns the stored one.
    fn insert(&self, record: &Record) -> Result<Write, Failure>;

    /// Stores `record` if the stored one has this `version`, and otherwise returns the stored one.
    /// A missing record is a failure.
    fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure>;

    /// The record with this key.
    fn load(&self, key: &Key) -> Result<Option<Record>, Failure>;

    /// Up to `limit` records whose [`next_check`](Record::next_check) is `now` or earlier,
    /// earliest first. The list may be out of date.
    fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure>;
}

/// The outside system that performs the action.
pub trait Provider {
    /// Asks for the action. Unless the provider honours keys, send it once: turn off the retries
    /// of its client library. Return [`NotSent`](crate::NotSent) if it certainly never left.
    fn act(&self, call: &Call) -> Result<Outcome, Failure>;

    /// The receipt of the action for this request's key, if one can be found. `None` is never
    /// taken for absence, so it is also the answer for a provider that has no search.
    fn search(&self, request: &Request) -> Result<Option<Payload>, Failure>;
}

/// The way to reach a person: a pager, a ticket queue.
pub trait Desk {
    /// Tells the owner. One case may be told many times, so merge them by key.
    fn notify(&self, case: &Case) -> Result<(), Failure>;
}

/// Runs the protocol on the calling thread. Share one between threads, or make one for each.
#[derive(Clone, Debug)]
pub struct Driver<S, P, D, C = fn() -> Time> {
    /// The limits and delays.
    pub policy: Policy,
    /// A [`Store`].
    pub store: S,
    /// A [`Provider`].
    pub provider: P,
    /// A [`Desk`].
    pub desk: D,
    /// [`Time::now`], outside tests.
    pub clock: C,
}

impl<S: Store, P: Provider, D: Desk, C: Fn() -> Time> Driver<S, P, D, C> {
    /// Handles one delivery of a request. See [`Handler`].
    pub fn handle(&self, request: Request) -> Result<Reply, DriverError> {
        self.handle_reporting(request).result
    }

    /// Like [`handle`](Self::handle), with the errors behind a reply such as [`Reply::Uncertain`].
    pub fn handle_reporting(&self, request: Request) -> Report<Reply> {
        self.report(Handler::new(&self.policy, request))
    }

    /// Makes one pass over the operations that are due. See [`Reconciler`]. It is an error if the
    /// store failed and no operation got anywhere.
    pub fn reconcile(&self) -> Result<Summary, DriverError> {
        self.reconcile_reporting().result
    }

    /// Like [`reconcile`](Self::reconcile), with the error of each call that failed.
    pub fn reconcile_reporting(&self) -> Report<Summary> {
        self.report(Reconciler::new(&self.policy)).of_pass()
    }

    /// Records what an owner found out. See [`Resolver`].
    pub fn resolve(&self, key: Key, outcome: Outcome) -> Result<Resolution, DriverError> {
        self.run(Resolver::new(key, outcome))
    }

    /// Records an owner's decision to call once more. See [`Resolver::try_again`].
    pub fn try_again(&self, case: &Case) -> Result<Resolution, DriverError> {
        self.run(Resolver::try_again(case))
    }

    /// The record of an operation.
    pub fn load(&self, key: &Key) -> Result<Option<Record>, DriverError> {
        self.run(Loading(key.clone()))
    }

    /// Runs any machine to its end.
    pub fn run<M: Machine>(&self, machine: M) -> Result<M::Output, DriverError> {
        self.report(machine).result
    }

    fn report<M: Machine>(&self, machine: M) -> Report<M::Output> {
        let mut run = Run::new(machine);
        loop {
            match run.step(&self.policy, (self.clock)()) {
                Step::Call(command) => run.hear(&command, self.execute(&command)),
                Step::End(report) => return report,
            }
        }
    }

    fn execute(&self, command: &Command) -> Result<Event, Failure> {
        match command {
            Command::Insert(record) => self.store.insert(record).map(Event::Wrote),
            Command::Replace { version, record } => self.store.replace(*version, record).map(Event::Wrote),
            Command::Load(key) => self.store.load(key).map(Event::Loaded),
            Command::ListDue { now, limit } => self.store.list_due(*now, *limit).map(Event::Listed),
            Command::Act(call) => self.provider.act(call).map(Event::Acted),
            Command::Search(request) => self.provider.search(request).map(Event::Searched),
            Command::Notify(case) => self.desk.notify(case).map(|()| Event::Notified),
        }
    }
}
