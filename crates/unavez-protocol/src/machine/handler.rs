//! Reserve, act, record.

use std::mem;

use super::hold::Hold;
use super::recording::{Progress, Recording};
use super::{Command, Event, Machine, Next};
use crate::{Fingerprint, Open, Outcome, Policy, Record, Reply, Request, State, Time, Write};

/// Handles one delivery of a request. Only the delivery that reserves the key calls the provider.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handler {
    policy: Policy,
    phase: Phase,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Phase {
    New(Request),
    Reserving(Hold),
    Acting(Hold),
    Recording(Box<Recording>),
    Doubting(Fingerprint),
    Ended,
}

impl Handler {
    /// A handler that has done nothing yet.
    pub fn new(policy: &Policy, request: Request) -> Self {
        Self { policy: policy.clone(), phase: Phase::New(request) }
    }

    fn run(&mut self, command: Command, phase: Phase) -> Next<Reply> {
        self.phase = phase;
        Next::Run(command)
    }

    fn reserve(&mut self, Request { key, payload }: Request, now: Time) -> Next<Reply> {
        if self.policy.validate().is_err() {
            return Next::Unavailable;
        }
        let fingerprint = Fingerprint::of(&key, &payload);
        let lease_ends = now.plus(self.policy.lease);
        let open = Open {
            payload,
            repeat_before: self.policy.repeat_before(now),
            lease_ends,
            next_check: lease_ends,
            attempts: 0,
            evidence: Vec::new(),
        };
        let state = State::Reserved(open.clone());
        let record = Record { key, fingerprint, version: 1, reserved_at: now, state };
        self.run(Command::Insert(record.clone()), Phase::Reserving(Hold { record, open, is_first: true }))
    }

    fn reserved(&mut self, hold: Hold, event: Event, now: Time) -> Next<Reply> {
        match event {
            Event::Wrote(Write::Done) => match hold.call(now) {
                Some(call) => self.run(Command::Act(call), Phase::Acting(hold)),
                None => Next::Done(Reply::InProgress),
            },
            Event::Wrote(Write::Refused(stored)) => Next::Done(reply(&stored, hold.record.fingerprint)),
            _ => Next::Unavailable,
        }
    }

    fn acted(&mut self, mut hold: Hold, event: Event, now: Time) -> Next<Reply> {
        if let Event::Acted(outcome) = event {
            let (recording, command) = Recording::start(hold, outcome);
            return self.run(command, Phase::Recording(Box::new(recording)));
        }
        hold.note(event.observation(), now);
        let record = hold.postpone(now.plus(self.policy.wait_after(0)));
        let phase = Phase::Doubting(record.fingerprint);
        self.run(Command::replace(record), phase)
    }

    fn recorded(&mut self, mut recording: Box<Recording>, event: Event, now: Time) -> Next<Reply> {
        Next::Done(match (recording.step(event, &self.policy, now), &recording.outcome) {
            (Progress::Retry(command), _) => return self.run(command, Phase::Recording(recording)),
            // Every delivery gets the same receipt.
            (Progress::Stored(State::Confirmed(receipt)), _) => Reply::Confirmed(receipt),
            // An action is a fact, recorded or not. A refusal is final only once it is recorded,
            // because until then the reconciler may call again.
            (_, Outcome::Confirmed(receipt)) => Reply::Confirmed(receipt.clone()),
            (Progress::Stored(state), Outcome::Declined(_)) => state.reply(),
            (Progress::Failed, Outcome::Declined(_)) => Reply::Uncertain,
        })
    }
}

impl Machine for Handler {
    type Output = Reply;

    fn step(&mut self, event: Event, now: Time) -> Next<Reply> {
        match mem::replace(&mut self.phase, Phase::Ended) {
            Phase::New(request) => self.reserve(request, now),
            Phase::Reserving(hold) => self.reserved(hold, event, now),
            Phase::Acting(hold) => self.acted(hold, event, now),
            Phase::Recording(recording) => self.recorded(recording, event, now),
            Phase::Doubting(fingerprint) => Next::Done(match event {
                Event::Wrote(Write::Refused(stored)) => reply(&stored, fingerprint),
                _ => Reply::Uncertain,
            }),
            Phase::Ended => Next::Unavailable,
        }
    }
}

fn reply(stored: &Record, fingerprint: Fingerprint) -> Reply {
    if stored.fingerprint == fingerprint { stored.state.reply() } else { Reply::Mismatch }
}
