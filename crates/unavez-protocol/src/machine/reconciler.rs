//! One pass over the operations that are due.

use std::collections::VecDeque;
use std::mem;

use super::review::{End, Review, Turn};
use super::{Command, Event, Machine, Next};
use crate::{Policy, Record, Summary, Time};

/// Makes one attempt at each operation that is due. Any number may run at once.
///
/// An attempt repeats the call if the provider's key makes that safe or no call has been sent, and
/// then searches. When the
/// attempts are used up or the key is near its expiry, the operation goes to its owner.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reconciler {
    policy: Policy,
    phase: Phase,
    waiting: VecDeque<Record>,
    summary: Summary,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Phase {
    New,
    Given,
    Listing,
    Reviewing(Box<Review>),
    Ended,
}

impl Reconciler {
    /// A pass that has done nothing yet.
    pub fn new(policy: &Policy) -> Self {
        Self {
            policy: policy.clone(),
            phase: Phase::New,
            waiting: VecDeque::new(),
            summary: Summary::default(),
        }
    }

    /// The part of a pass that is about one record, so that several can go on side by side.
    pub fn of(policy: &Policy, record: Record) -> Self {
        Self { phase: Phase::Given, waiting: [record].into(), ..Self::new(policy) }
    }

    /// The command of this turn. If the turn ends its review instead, that is counted.
    fn take(&mut self, turn: Turn) -> Option<Command> {
        let count = match turn {
            Turn::Run(command, review) => {
                self.phase = Phase::Reviewing(review);
                return Some(command);
            }
            Turn::End(End::Settled) => &mut self.summary.settled,
            Turn::End(End::Postponed) => &mut self.summary.postponed,
            Turn::End(End::Escalated) => &mut self.summary.escalated,
            Turn::End(End::Skipped) => &mut self.summary.skipped,
            Turn::End(End::Failed) => &mut self.summary.failed,
        };
        *count += 1;
        None
    }

    fn next_operation(&mut self, now: Time) -> Next<Summary> {
        while let Some(record) = self.waiting.pop_front() {
            if let Some(command) = self.take(Review::start(record, &self.policy, now)) {
                return Next::Run(command);
            }
        }
        Next::Done(self.summary)
    }
}

impl Machine for Reconciler {
    type Output = Summary;

    fn step(&mut self, event: Event, now: Time) -> Next<Summary> {
        match (mem::replace(&mut self.phase, Phase::Ended), event) {
            _ if self.policy.validate().is_err() => Next::Unavailable,
            (Phase::Given, _) => self.next_operation(now),
            (Phase::New, _) => {
                self.phase = Phase::Listing;
                Next::Run(Command::ListDue { now, limit: self.policy.batch.max(1) })
            }
            (Phase::Listing, Event::Listed(records)) => {
                self.waiting = records.into();
                self.next_operation(now)
            }
            (Phase::Reviewing(review), event) => match self.take(review.step(event, &self.policy, now)) {
                Some(command) => Next::Run(command),
                None => self.next_operation(now),
            },
            (Phase::Listing | Phase::Ended, _) => Next::Unavailable,
        }
    }
}
