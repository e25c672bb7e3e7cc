//! The attempt that is running on this thread, as calls, choices and clocks find it.

use std::cell::RefCell;
use std::mem;
use std::task::Waker;
use std::time::Duration;

use unavez_engine::ModelError;

use super::replay::Variant;
use super::{Input, Pause, Remark, Reply, Sent, Why};
use crate::service::Message;
use crate::shared::Place;
use crate::value::{AnyValue, hash_of};

thread_local! {
    pub static CURRENT: RefCell<Option<Ambient>> = const { RefCell::new(None) };
}

/// `None` outside an attempt, and for a user's `Eq` or `Drop` that the harness itself is running.
pub fn with<T>(work: impl FnOnce(&mut Ambient) -> T) -> Option<T> {
    CURRENT.try_with(|current| current.try_borrow_mut().ok()?.as_mut().map(work)).ok().flatten()
}

/// A call whose future is alive, and has not yet returned the reply.
struct Flight {
    ticket: usize,
    sent: Sent,
    /// `Some(None)` is a timeout.
    reply: Option<Option<AnyValue>>,
    waker: Option<Waker>,
}

#[derive(Default)]
pub struct Ambient {
    pub harness: u64,
    /// The address of the attempt's waker.
    pub waker: usize,
    pub polled_by_another: crate::watchdog::Suspicion,
    variant: Variant,
    /// What is left of the history.
    script: std::vec::IntoIter<(Pause, Input)>,
    flights: Vec<Flight>,
    tickets: usize,
    cancelled: Vec<Sent>,
    detached: Vec<Message>,
    /// The last reading of the wall clock, plus the time slept since.
    wall: Duration,
    /// Whether nothing has happened since that reading, so that it still stands.
    wall_is_current: bool,
    process: Option<usize>,
    /// The services on which it has a transaction open.
    pub transactions: Vec<usize>,
    /// The first pause that the history does not have. Nothing that the code does after it counts,
    /// which is why the destructors of a suspended attempt have no effect.
    pub end: Option<End>,
    /// How often the code has asked for something since then.
    pub overrun: usize,
}

pub struct End {
    pub pause: Pause,
    /// What the history has in its place, unless it was used up.
    pub expected: Option<Pause>,
    /// How often it had drawn random bytes.
    pub draws: u32,
    /// Whether it may have a timer.
    pub has_timer: bool,
}

impl End {
    /// What should have come in place of its pause, if the history was to lead to `end` and did not.
    pub fn deviation<'a>(&'a self, end: &'a Pause) -> Option<&'a Pause> {
        self.expected.as_ref().or((self.pause != *end).then_some(end))
    }
}

impl Ambient {
    pub fn new(harness: u64, variant: Variant, script: Vec<(Pause, Input)>) -> Self {
        Self { harness, variant, script: script.into_iter(), ..Self::default() }
    }

    /// How many steps of the history are left.
    pub fn steps_left(&self) -> usize {
        self.script.len()
    }

    /// An executor of the attempt's own blocks the thread on its call. Only the watchdog can tell that
    /// from a combinator with a waker of its own, by waiting.
    pub fn note_poll(&mut self, place: Place, waker: &Waker) {
        if waker.data().addr() != self.waker {
            *crate::value::lock(&self.polled_by_another) = Some(place);
        }
    }

    pub fn activity(&self) -> [usize; 4] {
        [self.tickets + self.detached.len(), self.flights.len(), self.script.len(), self.end.iter().count()]
    }

    pub fn has_flights(&self) -> bool {
        !self.flights.is_empty()
    }

    pub fn send(&mut self, message: Message) -> usize {
        let mut sent = Sent { message, copy: 0 };
        while self.flights.iter().any(|flight| flight.sent == sent) {
            sent.copy += 1;
        }
        self.tickets += 1;
        self.flights.push(Flight { ticket: self.tickets, sent, reply: None, waker: None });
        self.tickets
    }

    pub fn detach(&mut self, message: Message) {
        self.detached.push(message);
    }

    pub fn take_reply(&mut self, ticket: usize, waker: &Waker) -> Option<Option<AnyValue>> {
        let at = self.flights.iter().position(|flight| flight.ticket == ticket)?;
        if self.flights[at].reply.is_none() {
            self.flights[at].waker = Some(waker.clone());
            return None;
        }
        self.flights.remove(at).reply
    }

    /// The wakers of the calls that have their reply, or with `all`, of every call.
    pub fn take_wakers(&mut self, all: bool) -> Vec<Waker> {
        let due = self.flights.iter_mut().filter(|flight| all || flight.reply.is_some());
        due.filter_map(|flight| flight.waker.take()).collect()
    }

    /// Returns the call's waker, which may own other calls and so must be dropped outside.
    pub fn cancel(&mut self, ticket: usize) -> Option<Waker> {
        let flight = self.flights.extract_if(.., |flight| flight.ticket == ticket).next()?;
        self.cancelled.extend(flight.reply.is_none().then_some(flight.sent));
        flight.waker
    }

    /// The function has ended, so nobody waits for the calls that it leaked.
    pub fn cancel_all(&mut self) -> Vec<Waker> {
        (1..=self.tickets).filter_map(|ticket| self.cancel(ticket)).collect()
    }

    /// Where the oldest call under way was made.
    pub fn place(&self) -> Option<Place> {
        self.flights.first().map(|flight| flight.sent.message.place)
    }

    pub fn mistake(&mut self, place: Option<Place>, mistake: ModelError) {
        self.pause(Why::Mistake(place, mistake));
    }

    pub fn read_clock(&mut self) -> Duration {
        if !self.wall_is_current
            && let Some(Input::Time(time)) = self.pause(Why::ReadsClock(Remark(self.wall)))
        {
            (self.wall, self.wall_is_current) = (time, true);
        }
        self.wall + self.variant.wall_shift
    }

    pub fn slept(&mut self, span: Duration) {
        self.wall += span;
    }

    pub fn process(&mut self, place: Place) -> usize {
        if self.process.is_none()
            && let Some(Input::Number(process)) = self.pause(Why::NeedsProcess(place))
        {
            self.process = Some(process);
        }
        self.process.unwrap_or(0)
    }

    /// Goes on as the history says, and returns what that holds for this pause. `None` at its end.
    pub fn pause(&mut self, why: Why) -> Option<Input> {
        if self.end.is_some() {
            self.overrun += 1;
            return None;
        }
        let waiting = self.flights.iter().filter(|flight| flight.reply.is_none());
        let pause = Pause {
            why,
            waiting: sorted(waiting.map(|flight| flight.sent.clone()).collect()),
            cancelled: sorted(mem::take(&mut self.cancelled)),
            detached: sorted(mem::take(&mut self.detached)),
        };
        match self.script.next() {
            Some((expected, input))
                if expected == pause || self.variant.is_lenient && expected.shape() == pause.shape() =>
            {
                self.wall_is_current &= pause.why != Why::Waits;
                if let Input::Reply(reply) = &input {
                    self.deliver(reply);
                }
                Some(input)
            }
            next => {
                self.end = Some(End {
                    pause,
                    expected: next.map(|(expected, _)| expected),
                    draws: 0,
                    has_timer: false,
                });
                None
            }
        }
    }

    /// Only a lenient replay can lack the very call, and then has one of its shape.
    fn deliver(&mut self, Reply { sent, value, .. }: &Reply) {
        let waiting = self.flights.iter_mut().filter(|flight| flight.reply.is_none());
        let alike = waiting.filter(|flight| flight.sent.message.shape() == sent.message.shape());
        if let Some(flight) = alike.min_by_key(|flight| flight.sent != *sent) {
            flight.reply = Some(value.clone());
        }
    }
}

/// The order in which a `select!` polls its branches may be random, and means nothing.
pub fn sorted<T: std::hash::Hash>(mut items: Vec<T>) -> Vec<T> {
    if items.len() > 1 {
        items.sort_by_cached_key(hash_of);
    }
    items
}
