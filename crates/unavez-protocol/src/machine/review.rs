//! The reconciler's work on one operation.

use super::hold::Hold;
use super::recording::{Progress, Recording};
use super::{Command, Event};
use crate::{Observation, Open, Outcome, Policy, Reason, Record, State, Time, Write};

/// The command that is under way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Review {
    Claiming(Hold),
    Acting(Hold),
    Searching(Hold),
    Recording(Box<Recording>),
    Postponing,
    Escalating(Escalation),
    /// With the write that sets the reminder, unless that would change nothing.
    Notifying(Option<Record>),
    SettingReminder,
}

/// How a review ends.
pub(super) enum End {
    Settled,
    Postponed,
    Escalated,
    Skipped,
    Failed,
}

pub(super) enum Turn {
    Run(Command, Box<Review>),
    End(End),
}

fn run(command: Command, review: Review) -> Turn {
    Turn::Run(command, Box::new(review))
}

impl Review {
    pub fn start(record: Record, policy: &Policy, now: Time) -> Turn {
        let Some(open) = record.state.open().filter(|open| open.next_check <= now).cloned() else {
            return Turn::End(End::Skipped);
        };
        let hold = Hold { record, open, is_first: false };
        match hold.record.state.clone() {
            State::Escalated { owner, reason, .. } => Escalation { hold, owner, reason }.start(policy, now),
            _ if hold.open.attempts == 0 && hold.open.allows_a_call() => claim(hold, policy, now),
            _ if hold.open.attempts >= policy.max_attempts => {
                escalate(hold, Reason::AttemptsExhausted, policy, now)
            }
            _ => claim(hold, policy, now),
        }
    }

    pub fn step(self, event: Event, policy: &Policy, now: Time) -> Turn {
        match (self, event) {
            (Self::Claiming(hold), Event::Wrote(Write::Done)) => match hold.call(now) {
                Some(call) => run(Command::Act(call), Self::Acting(hold)),
                None => search(hold),
            },
            (Self::Acting(hold), Event::Acted(outcome)) => record(hold, outcome),
            (Self::Acting(hold), Event::NotSent) if hold.is_first => {
                doubt(hold, Observation::NotSent, policy, now)
            }
            (Self::Acting(mut hold), event) => {
                hold.note(event.observation(), now);
                search(hold)
            }
            (Self::Searching(hold), Event::Searched(Some(receipt))) => {
                record(hold, Outcome::Confirmed(receipt))
            }
            (Self::Searching(hold), Event::Searched(None)) => {
                doubt(hold, Observation::EmptySearch, policy, now)
            }
            (Self::Searching(hold), _) => doubt(hold, Observation::FailedSearch, policy, now),
            (Self::Recording(mut recording), event) => match recording.step(event, policy, now) {
                Progress::Retry(command) => run(command, Self::Recording(recording)),
                Progress::Stored(state) if state.open().is_none() => Turn::End(End::Settled),
                Progress::Stored(_) => Turn::End(End::Skipped),
                Progress::Failed => Turn::End(End::Failed),
            },
            (Self::Postponing, Event::Wrote(Write::Done)) => Turn::End(End::Postponed),
            (Self::Escalating(escalation), Event::Wrote(Write::Done)) => escalation.notify(policy, now),
            (Self::Notifying(Some(reminder)), Event::Notified) => {
                run(Command::replace(reminder), Self::SettingReminder)
            }
            (Self::Notifying(None), Event::Notified) | (Self::SettingReminder, _) => {
                Turn::End(End::Escalated)
            }
            (_, Event::Wrote(Write::Refused(_))) => Turn::End(End::Skipped),
            _ => Turn::End(End::Failed),
        }
    }
}

/// The attempt and its back-off are stored before the provider is called, so a crash counts.
fn claim(mut hold: Hold, policy: &Policy, now: Time) -> Turn {
    let is_first = hold.open.allows_a_call();
    if is_first {
        hold.note(Observation::CallingAgain, now);
    }
    let Hold { record, open, .. } = hold;
    let attempts = open.attempts + 1;
    let lease_ends = now.plus(policy.lease).max(open.lease_ends);
    // A policy that has changed since the reservation can shorten the key's life, never extend it.
    let allowed = policy.repeat_before(record.reserved_at).unwrap_or(record.reserved_at);
    let open = Open {
        attempts,
        lease_ends,
        next_check: lease_ends.plus(policy.wait_after(attempts)),
        repeat_before: open.repeat_before.map(|stored| stored.min(allowed)),
        ..open
    };
    let record = record.then(State::Uncertain(open.clone()));
    run(Command::replace(record.clone()), Review::Claiming(Hold { record, open, is_first }))
}

fn search(hold: Hold) -> Turn {
    run(Command::Search(hold.request()), Review::Searching(hold))
}

fn record(hold: Hold, outcome: Outcome) -> Turn {
    let (recording, command) = Recording::start(hold, outcome);
    run(command, Review::Recording(Box::new(recording)))
}

/// Ends an attempt that settled nothing.
fn doubt(mut hold: Hold, saw: Observation, policy: &Policy, now: Time) -> Turn {
    hold.note(saw, now);
    if hold.key_is_near_expiry(now) {
        escalate(hold, Reason::KeyNearExpiry, policy, now)
    } else if hold.open.attempts >= policy.max_attempts {
        escalate(hold, Reason::AttemptsExhausted, policy, now)
    } else {
        let next_check = now.plus(policy.wait_after(hold.open.attempts));
        run(Command::replace(hold.postpone(next_check)), Review::Postponing)
    }
}

fn escalate(hold: Hold, reason: Reason, policy: &Policy, now: Time) -> Turn {
    Escalation { hold, owner: policy.owner.clone(), reason }.start(policy, now)
}

/// The hand-over to a person.
///
/// It is stored first, so that no reconciler claims what a person has been given. It comes due
/// again after a lease until the owner has been told, so a crash cannot lose the message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Escalation {
    hold: Hold,
    owner: String,
    reason: Reason,
}

impl Escalation {
    fn start(mut self, policy: &Policy, now: Time) -> Turn {
        let Some(record) = self.due_at(now.plus(policy.lease)) else { return self.notify(policy, now) };
        run(Command::replace(record), Review::Escalating(self))
    }

    fn notify(mut self, policy: &Policy, now: Time) -> Turn {
        let next_check = now.plus(policy.remind_after).max(self.hold.open.next_check);
        let reminder = self.due_at(next_check);
        let case = self.hold.record.case_of(&self.owner, self.reason, &self.hold.open);
        run(Command::Notify(case), Review::Notifying(reminder))
    }

    /// Moves on to the version with this next check, unless that is the one in the store.
    fn due_at(&mut self, next_check: Time) -> Option<Record> {
        let Hold { record, open, .. } = &mut self.hold;
        open.next_check = next_check;
        let state = State::Escalated { owner: self.owner.clone(), reason: self.reason, open: open.clone() };
        (state != record.state).then(|| {
            *record = record.then(state);
            record.clone()
        })
    }
}
