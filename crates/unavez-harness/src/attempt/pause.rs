//! What can be seen of an attempt that has paused, and what it can be told.

use std::time::Duration;

use unavez_engine::{Answer, ModelError, Spec};

use crate::service::Message;
use crate::shared::{Panic, Place};
use crate::value::{AnyValue, hash_of};

/// A call that is under way. `copy` tells equal ones apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sent {
    pub message: Message,
    pub copy: usize,
}

/// What came of a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reply {
    pub sent: Sent,
    /// `None` is a timeout.
    pub value: Option<AnyValue>,
    /// Whether a fault has struck it, so that it may take any time at no further cost.
    pub is_slow: bool,
}

/// What an attempt is told when it has paused.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Reply(Reply),
    /// The item that it chose, or the number of its process.
    Number(usize),
    /// The wall clock.
    Time(Duration),
    /// Time passes until a timer fires.
    Tick,
    Proceed,
    /// In place of going on: it would have paused otherwise, had this been so all along.
    Revise(Revision),
}

/// Something that is decided only when it first makes a difference.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Revision {
    /// Its random numbers are those of this seed.
    Seed(u32),
    /// These replies took this long.
    Delays(Delays),
}

/// Steps of a history, each with a span.
pub type Delays = Vec<(usize, Duration)>;

/// All that can be seen of an attempt that has paused.
#[derive(Clone, Debug, PartialEq)]
pub struct Pause {
    pub why: Why,
    /// The calls that have no reply yet, sorted.
    pub waiting: Vec<Sent>,
    /// The calls that were dropped without a reply since the last pause, sorted.
    pub cancelled: Vec<Sent>,
    /// The calls that were sent since the last pause, for nobody to wait for, sorted.
    pub detached: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Why {
    Waits,
    /// It was told that time passes, and has no timer.
    Stalls,
    Chooses(Place, Vec<String>),
    /// By its own count, it is at least this late.
    ReadsClock(Remark<Duration>),
    /// It wants what its process built when it started.
    NeedsProcess(Place),
    Checkpoint(Place, AnyValue),
    Returns(Option<Answer>),
    Fails(Remark<String>),
    Panics(Remark<Panic>),
    /// It did something that the harness cannot check.
    Mistake(Option<Place>, ModelError),
}

/// What may differ between two replays and changes nothing about a run, such as words for a reader.
#[derive(Clone, Debug)]
pub struct Remark<T>(pub T);

impl<T> PartialEq for Remark<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Pause {
    /// The way that the code has taken: all but the arguments of its calls.
    pub fn shape(&self) -> u64 {
        let shapes = |messages: &mut dyn Iterator<Item = &Message>| {
            messages.map(Message::shape).fold(0, u64::wrapping_add)
        };
        let answer = if let Why::Returns(answer) = self.why { answer } else { None };
        let calls =
            [&self.waiting, &self.cancelled].map(|calls| shapes(&mut calls.iter().map(|sent| &sent.message)));
        hash_of(&(std::mem::discriminant(&self.why), answer, calls, shapes(&mut self.detached.iter())))
    }

    /// The calls that are yet to be sent.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.waiting.iter().chain(&self.cancelled).map(|sent| &sent.message).chain(&self.detached)
    }

    /// What the attempt does, to follow "it".
    pub fn describe(&self, spec: &Spec) -> String {
        let call =
            |message: &Message| format!("`{}.{:?}`", spec.services[message.service].name, message.method);
        let waiting: Vec<String> = self.waiting.iter().map(|sent| call(&sent.message)).collect();
        let mut deeds: Vec<String> =
            self.detached.iter().map(|sent| format!("detaches {}", call(sent))).collect();
        deeds.extend(self.cancelled.iter().map(|sent| format!("drops {}", call(&sent.message))));
        deeds.push(match &self.why {
            Why::Waits | Why::Stalls => match self.place() {
                Some(place) => format!("calls {} (line {})", waiting.join(" and "), place.line()),
                None => "sleeps".to_owned(),
            },
            Why::Chooses(_, items) => format!("chooses among [{}]", items.join(", ")),
            Why::ReadsClock(_) => "reads the clock".to_owned(),
            Why::NeedsProcess(_) => "gets what its process has built".to_owned(),
            Why::Checkpoint(_, state) => format!("reaches the checkpoint {state:?}"),
            Why::Returns(Some(answer)) => format!("answers {}", answer.name()),
            Why::Returns(None) => "returns".to_owned(),
            Why::Fails(Remark(error)) => format!("fails with {error:?}"),
            Why::Panics(Remark(panic)) => format!("panics with {:?}", panic.message),
            Why::Mistake(_, mistake) => format!("cannot be checked ({mistake})"),
        });
        deeds.join(" and ")
    }

    pub fn place(&self) -> Option<Place> {
        match self.why {
            Why::Chooses(place, _) | Why::Checkpoint(place, _) | Why::NeedsProcess(place) => Some(place),
            Why::Mistake(Some(place), _) => Some(place),
            _ => self.waiting.iter().map(|sent| sent.message.place).min(),
        }
    }
}
