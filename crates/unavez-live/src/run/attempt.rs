//! What is known of one attempt: which request it has, and what its calls have told it.

use unavez_engine::{self as engine, Answer};

use crate::services::Lease;
use crate::system::Wire;

/// The most calls in one round of a loop that is recognised as polling.
const LONGEST_LOOP: usize = 4;

pub struct Attempt {
    pub who: engine::Attempt,
    /// `None` for the job.
    pub request: Option<usize>,
    /// The sender's connection, until the response has come.
    pub wire: Option<Wire>,
    /// The status of the response, or 0 if the connection broke or the job's command ended.
    pub status: Option<u16>,
    /// What that tells the sender.
    pub answer: Option<Answer>,
    /// The sender has had the answer, or has missed it. Calls can still follow.
    pub has_returned: bool,
    /// It has made no move since it started.
    pub is_new: bool,
    pub is_struck: bool,
    pub has_written: bool,
    /// The leases that it took, each with its service.
    pub leases: Vec<(usize, Lease)>,
    pub history: Vec<Exchange>,
    /// Its first held call, without what is volatile.
    pub next: Option<String>,
}

/// A call with its reply.
pub struct Exchange {
    pub shape: String,
    pub digest: String,
    /// The digest without what is volatile, or `None` if the call changed something or met a fault.
    pub idle: Option<String>,
}

impl Attempt {
    pub fn new(who: engine::Attempt, request: Option<usize>) -> Self {
        let (wire, status, answer, has_returned, is_struck, has_written, leases, history, next) =
            Default::default();
        Self {
            who,
            request,
            wire,
            status,
            answer,
            has_returned,
            is_new: true,
            is_struck,
            has_written,
            leases,
            history,
            next,
        }
    }

    /// The length of a stretch of idle calls that its history ends with this many times.
    fn period(&self, times: usize) -> Option<usize> {
        (1..=LONGEST_LOOP).find(|period| {
            let Some(start) = self.history.len().checked_sub(period * times) else { return false };
            let tail = &self.history[start..];
            tail.iter().zip(&tail[*period..]).all(|(one, other)| one.idle.is_some() && one.idle == other.idle)
        })
    }

    /// The loop that it seems to be in: calls that it has repeated with the same replies, and is about to again.
    pub fn polls(&self) -> Option<String> {
        let round = &self.history[self.history.len() - self.period(2)?..];
        round[0].idle.as_ref()?.strip_prefix(self.next.as_ref()?)?.strip_prefix(" → ")?;
        let mut shapes = Vec::from_iter(round.iter().map(|exchange| exchange.shape.as_str()));
        shapes.sort();
        Some(shapes.join("; "))
    }

    /// Adds to its history, which keeps two rounds of a loop. Says whether it dropped a third.
    pub fn hear(&mut self, exchange: Exchange) -> bool {
        self.history.push(exchange);
        self.period(3).map(|period| self.history.truncate(self.history.len() - period)).is_some()
    }

    /// Once it makes no more calls, its history matters only to a process that remembers.
    pub fn describe(&self, with_history: bool) -> String {
        let history =
            self.history.iter().filter(|_| with_history).map(|exchange| format!("{}\n", exchange.digest));
        let Self { request, answer, has_returned, is_new, .. } = self;
        format!("{request:?} {answer:?} {has_returned} {is_new}\n{}", String::from_iter(history))
    }
}
