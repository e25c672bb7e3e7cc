//! The protocol over `async` calls, for any runtime or none.
//!
//! The traits are those of [`blocking`], with the same guarantees. Their futures are `Send`, so
//! generic code can spawn the driver's; [`local`] has them without that. Dropping one of the driver's
//! futures is as safe as a crash: the reconciler takes over.
//!
//! A call to act ends at its deadline, and any other after one lease. Within a tokio runtime that
//! takes its timers, which must be enabled.
//!
//! ```
//! use unavez_protocol::asynchronous::{Desk, Driver, Provider};
//! use unavez_protocol::{Call, Case, Failure, Key, MemoryStore, Outcome, Payload, Policy, Reply, Request, Time};
//!
//! struct Mail;
//!
//! impl Provider for Mail {
//!     async fn act(&self, _call: &Call) -> Result<Outcome, Failure> {
//!         Err("timed out".into())
//!     }
//!     async fn search(&self, _request: &Request) -> Result<Option<Payload>, Failure> {
//!         Ok(None)
//!     }
//! }
//!
//! struct Pager;
//!
//! impl Desk for Pager {
//!     async fn notify(&self, _case: &Case) -> Result<(), Failure> {
//!         Ok(())
//!     }
//! }
//!
//! let policy = Policy::new("support");
//! let driver = Driver { policy, store: MemoryStore::new(), provider: Mail, desk: Pager, clock: Time::now };
//! let invoice = Request::new(Key::new("account-7", "mail", "invoice-17")?, "Dear customer");
//! assert_eq!(pollster::block_on(driver.handle(invoice))?, Reply::Uncertain);
//! # Ok::<(), Failure>(())
//! ```
//!
//! [`blocking`]: crate::blocking

mod deadline;
mod traits;

use futures_util::{StreamExt, stream};

pub use traits::{Desk, DynDesk, DynProvider, DynStore, Provider, Store, local};

use crate::machine::{Command, Event, Handler, Listing, Loading, Machine, Reconciler, Resolver};
use crate::report::{Run, Step};
use crate::{
    Case, DriverError, Failure, Key, Outcome, Policy, Record, Reply, Report, Request, Resolution, Summary,
    Time,
};

/// How many operations a pass works on at once.
const AT_ONCE: usize = 16;

/// Runs the protocol in futures.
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

impl<S: local::Store, P: local::Provider, D: local::Desk, C: Fn() -> Time> Driver<S, P, D, C> {
    /// Handles one delivery of a request. See [`Handler`].
    pub async fn handle(&self, request: Request) -> Result<Reply, DriverError> {
        self.handle_reporting(request).await.result
    }

    /// Like [`handle`](Self::handle), with the errors behind a reply such as [`Reply::Uncertain`].
    pub async fn handle_reporting(&self, request: Request) -> Report<Reply> {
        self.report(Handler::new(&self.policy, request)).await
    }

    /// Makes one pass over the operations that are due, 16 at a time. See [`Reconciler`]. It is an
    /// error if the store failed and no operation got anywhere.
    pub async fn reconcile(&self) -> Result<Summary, DriverError> {
        self.reconcile_reporting().await.result
    }

    /// Like [`reconcile`](Self::reconcile), with the error of each call that failed.
    pub async fn reconcile_reporting(&self) -> Report<Summary> {
        let (mut summary, mut failures) = (Summary::default(), Vec::new());
        let due = match self.run(Listing(self.policy.batch)).await {
            Ok(due) => due,
            Err(error) => return Report { result: Err(error), failures },
        };
        let reviews = stream::iter(due).map(|record| self.report(Reconciler::of(&self.policy, record)));
        let mut reviews = reviews.buffer_unordered(AT_ONCE);
        while let Some(review) = reviews.next().await {
            summary += review.result.unwrap_or(Summary { failed: 1, ..Summary::default() });
            failures.extend(review.failures);
        }
        Report { result: Ok(summary), failures }.of_pass()
    }

    /// Records what an owner found out. See [`Resolver`].
    pub async fn resolve(&self, key: Key, outcome: Outcome) -> Result<Resolution, DriverError> {
        self.run(Resolver::new(key, outcome)).await
    }

    /// Records an owner's decision to call once more. See [`Resolver::try_again`].
    pub async fn try_again(&self, case: &Case) -> Result<Resolution, DriverError> {
        self.run(Resolver::try_again(case)).await
    }

    /// The record of an operation.
    pub async fn load(&self, key: &Key) -> Result<Option<Record>, DriverError> {
        self.run(Loading(key.clone())).await
    }

    /// Runs any machine to its end.
    pub async fn run<M: Machine>(&self, machine: M) -> Result<M::Output, DriverError> {
        self.report(machine).await.result
    }

    async fn report<M: Machine>(&self, machine: M) -> Report<M::Output> {
        let mut run = Run::new(machine);
        loop {
            let now = (self.clock)();
            let command = match run.step(&self.policy, now) {
                Step::Call(command) => command,
                Step::End(report) => return report,
            };
            let limit = match &command {
                Command::Act(call) => now.until(call.deadline),
                _ => self.policy.lease,
            };
            run.hear(&command, deadline::within(limit, self.execute(&command)).await);
        }
    }

    async fn execute(&self, command: &Command) -> Result<Event, Failure> {
        let Self { store, provider, desk, .. } = self;
        Ok(match command {
            Command::Insert(record) => Event::Wrote(store.insert(record).await?),
            Command::Replace { version, record } => Event::Wrote(store.replace(*version, record).await?),
            Command::Load(key) => Event::Loaded(store.load(key).await?),
            Command::ListDue { now, limit } => Event::Listed(store.list_due(*now, *limit).await?),
            Command::Act(call) => Event::Acted(provider.act(call).await?),
            Command::Search(request) => Event::Searched(provider.search(request).await?),
            Command::Notify(case) => desk.notify(case).await.map(|()| Event::Notified)?,
        })
    }
}
