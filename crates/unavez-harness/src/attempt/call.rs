//! What an attempt can do with the harness: call, choose, and name its state.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::{Location, resume_unwind};
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll};

use unavez_engine::{Halt, ModelError};

use super::{Input, Why, ambient};
use crate::service::Message;
use crate::shared::Place;
use crate::value::{AnyValue, lock};
use crate::{ServiceId, Value, mistakes};

/// How many choices, checkpoints and refused calls code may pass after its history has ended.
const MAX_OVERRUN: usize = 100;

/// For each harness, where one of its fakes was called on a thread that runs no attempt.
static CALLED_FROM_OUTSIDE: Mutex<BTreeMap<u64, Place>> = Mutex::new(BTreeMap::new());

pub(crate) fn was_called_from_outside(harness: u64) -> Option<Place> {
    lock(&CALLED_FROM_OUTSIDE).get(&harness).copied()
}

/// A call got no reply. It may have taken effect, and may still do so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("Timeout")]
pub struct Timeout;

/// A call to a fake. It is sent when it is first polled. If it is dropped after that, it may or may
/// not take effect.
#[must_use = "a call is sent only when it is awaited or detached"]
pub struct Call<T, E = Timeout> {
    service: ServiceId,
    message: Message,
    ticket: Option<usize>,
    /// `None` is a timeout.
    read: fn(Option<AnyValue>) -> Result<T, E>,
}

impl<T: Value> Call<T> {
    pub(crate) fn new(service: ServiceId, message: Message) -> Self {
        Self::reading(service, message, |reply| Ok(reply.ok_or(Timeout)?.get::<T>().clone()))
    }
}

impl<T: Value, E: Value + From<Timeout>> Call<Result<T, E>> {
    /// Merges the method's own error and the timeout.
    pub fn flatten_err(mut self) -> Call<T, E> {
        let read = |reply: Option<AnyValue>| reply.ok_or(Timeout)?.get::<Result<T, E>>().clone();
        Call { service: self.service, message: self.message.clone(), ticket: self.ticket.take(), read }
    }
}

impl<T, E> Call<T, E> {
    pub(crate) fn reading(
        service: ServiceId,
        message: Message,
        read: fn(Option<AnyValue>) -> Result<T, E>,
    ) -> Self {
        Self { service, message, ticket: None, read }
    }

    /// The method is certain to change nothing and not to fail.
    pub(crate) fn inert(mut self) -> Self {
        self.message.inert = true;
        self.only_reading()
    }

    /// The method keeps none of its arguments, though it may lock or delete.
    pub(crate) fn only_reading(mut self) -> Self {
        self.message.only_reads = true;
        self
    }

    /// Sends the call without waiting for it, as a destructor that rolls back must. It arrives at
    /// any time before the attempt returns, or is lost or late like any other.
    pub fn detach(self) {
        if self.ticket.is_none() {
            self.in_attempt(|attempt| attempt.detach(self.message.clone()));
        }
    }

    /// Whether it is made through the transaction that is open on its service, or there is none.
    fn fits(&self, has_transaction: bool) -> bool {
        let method = &self.message.method;
        method.run.is_some()
            || method.name == "transaction"
            || method.arguments.get::<crate::Arguments>().in_block == has_transaction
    }

    /// `None` after a mistake, which ends the check.
    fn in_attempt<R>(&self, work: impl FnOnce(&mut ambient::Ambient) -> R) -> Option<R> {
        let place = self.message.place;
        let result = ambient::with(|attempt| {
            if attempt.harness != self.service.harness {
                attempt.mistake(Some(place), mistakes::foreign_fake());
                return None;
            }
            if self.ticket.is_none() && !self.fits(attempt.transactions.contains(&self.service.index)) {
                attempt.mistake(Some(place), mistakes::beside_transaction());
                return None;
            }
            Some(work(attempt))
        });
        if result.is_none() {
            lock(&CALLED_FROM_OUTSIDE).entry(self.service.harness).or_insert(place);
        }
        result.flatten()
    }
}

impl<T, E> Future for Call<T, E> {
    type Output = Result<T, E>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let mut ticket = self.ticket;
        let polled = self.in_attempt(|attempt| {
            attempt.note_poll(self.message.place, context.waker());
            let ticket = *ticket.get_or_insert_with(|| attempt.send(self.message.clone()));
            attempt.take_reply(ticket, context.waker())
        });
        self.ticket = ticket;
        leave_if_overrun();
        // Nothing would wake a call that is out of our hands.
        let reply = polled.unwrap_or_else(|| resume_unwind(Box::new(())));
        reply.map_or(Poll::Pending, |reply| Poll::Ready((self.read)(reply)))
    }
}

impl<T, E> Drop for Call<T, E> {
    fn drop(&mut self) {
        self.ticket.and_then(|ticket| ambient::with(|attempt| attempt.cancel(ticket)));
    }
}

/// Tries every item. It stands in for a coin, or whatever else an attempt cannot predict.
///
/// ```
/// use unavez_harness::{Harness, choose};
///
/// let mut harness = Harness::new();
/// harness.task("share", async || Ok(_ = 12 / choose([3, 2, 0])));
/// assert_eq!(harness.explore().findings()[0].to_string(), "assertion");
/// ```
///
/// # Panics
///
/// If there is no item, or outside a handler, a job or a task.
#[track_caller]
pub fn choose<T: Debug>(items: impl IntoIterator<Item = T>) -> T {
    let place = Location::caller();
    let mut items: Vec<T> = items.into_iter().collect();
    assert!(!items.is_empty(), "there is nothing to choose from");
    let shown = items.iter().map(|item| format!("{item:?}")).collect();
    let choice = ambient::with(|attempt| attempt.pause(Why::Chooses(place, shown)));
    let choice = choice.expect("`choose` is for handlers, jobs and tasks; a method has `Context::choose`");
    leave_if_overrun();
    items.swap_remove(if let Some(Input::Number(choice)) = choice { choice } else { 0 })
}

/// Promises that all that the attempt does from here on depends only on its request, on `state`
/// and on later replies. That makes a polling loop finite. Outside the harness it does nothing.
///
/// ```
/// use unavez_harness::{Harness, checkpoint};
///
/// let mut harness = Harness::new();
/// let flags = harness.table("flags");
/// harness.task("raise", async move || Ok(flags.put("ready", true).await?));
/// harness.task("wait", async move || {
///     while flags.get("ready").await?.is_none() {
///         checkpoint(());
///     }
///     Ok(())
/// });
/// harness.check();
/// ```
#[track_caller]
pub fn checkpoint(state: impl Value) {
    let (place, state) = (Location::caller(), AnyValue::new(state));
    ambient::with(|attempt| {
        if attempt.has_flights() {
            return attempt.mistake(Some(place), mistakes::checkpoint_in_flight());
        }
        attempt.pause(Why::Checkpoint(place, state));
    });
    leave_if_overrun();
}

/// The number of the attempt's process.
pub(crate) fn process(place: Place) -> usize {
    let process = ambient::with(|attempt| attempt.process(place));
    leave_if_overrun();
    process.expect("what a process has built is for handlers, jobs and tasks")
}

pub(crate) fn open_transaction(service: usize, place: Place) {
    ambient::with(|attempt| {
        if attempt.transactions.contains(&service) {
            attempt.mistake(Some(place), mistakes::beside_transaction());
        }
        attempt.transactions.push(service);
    });
}

pub(crate) fn close_transaction(service: usize) {
    ambient::with(|attempt| attempt.transactions.retain(|open| *open != service));
}

/// Leaves the running attempt, method or predicate, and ends the check with this mistake.
pub(crate) fn refuse(mistake: ModelError) -> ! {
    ambient::with(|attempt| attempt.mistake(None, mistake.clone()));
    assert!(crate::shared::panics::is_catching(), "{mistake}");
    resume_unwind(Box::new(Halt::from(mistake)))
}

/// Code whose history has ended runs on to its next `await`, unless it loops before that.
fn leave_if_overrun() {
    if ambient::with(|attempt| attempt.overrun > MAX_OVERRUN) == Some(true) && !std::thread::panicking() {
        resume_unwind(Box::new(()));
    }
}
