//! The twins of the handler.

use std::mem;

use unavez_protocol::machine::{Command, Event, Handler, Machine, Next};
use unavez_protocol::{Call, Policy, Record, Reply, Request, State, Time, Write};

use crate::Design;

/// The handler of a [`Design`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TwinHandler {
    design: Design,
    request: Request,
    real: Handler,
    detour: Detour,
}

/// The command under way that the real handler did not ask for, or not in this order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Detour {
    None,
    Checking(Record),
    InsertingBlindly,
    ActingEarly(Record),
    ReservingLate(Event),
    Reserving(Record),
    RecordingEarly(Call),
    ActingLate,
}

impl Design {
    /// The machine for one delivery of `request`.
    pub fn handler(self, policy: &Policy, request: Request) -> TwinHandler {
        TwinHandler {
            design: self,
            real: Handler::new(policy, request.clone()),
            request,
            detour: Detour::None,
        }
    }
}

impl TwinHandler {
    fn run(&mut self, command: Command, detour: Detour) -> Next<Reply> {
        self.detour = detour;
        Next::Run(command)
    }

    fn forward(&mut self, event: Event, now: Time) -> Next<Reply> {
        match (self.real.step(event, now), self.design) {
            (Next::Run(Command::Insert(record)), Design::CheckThenInsert) => {
                self.run(Command::Load(record.key.clone()), Detour::Checking(record))
            }
            (Next::Run(Command::Insert(record)), Design::ActBeforeReserve) => {
                let call = Call { request: self.request.clone(), repeat: false, deadline: now };
                self.run(Command::Act(call), Detour::ActingEarly(record))
            }
            (Next::Run(Command::Insert(record)), Design::RecordBeforeAct) => {
                self.run(Command::Insert(record.clone()), Detour::Reserving(record))
            }
            (next, _) => next,
        }
    }

    fn record_early(&mut self, reserved: Record, call: Call) -> Next<Reply> {
        let version = reserved.version;
        let record = Record { version: version + 1, state: State::Confirmed("assumed".into()), ..reserved };
        self.run(Command::Replace { version, record }, Detour::RecordingEarly(call))
    }
}

impl Machine for TwinHandler {
    type Output = Reply;

    fn step(&mut self, event: Event, now: Time) -> Next<Reply> {
        match (mem::replace(&mut self.detour, Detour::None), event) {
            (Detour::Checking(record), Event::Loaded(None)) => {
                self.run(Command::Insert(record), Detour::InsertingBlindly)
            }
            (Detour::Checking(_), Event::Loaded(Some(stored))) => {
                self.forward(Event::Wrote(Write::Refused(Box::new(stored))), now)
            }
            (Detour::InsertingBlindly, Event::Wrote(_)) => self.forward(Event::Wrote(Write::Done), now),

            (Detour::ActingEarly(record), acted) => {
                self.run(Command::Insert(record), Detour::ReservingLate(acted))
            }
            (Detour::ReservingLate(acted), event) => match self.forward(event, now) {
                Next::Run(Command::Act(_)) => self.forward(acted, now),
                next => next,
            },

            (Detour::Reserving(record), event) => match self.forward(event, now) {
                Next::Run(Command::Act(call)) => self.record_early(record, call),
                next => next,
            },
            (Detour::RecordingEarly(call), Event::Wrote(_)) => {
                self.run(Command::Act(call), Detour::ActingLate)
            }
            (Detour::RecordingEarly(_), _) => Next::Unavailable,
            (Detour::ActingLate, Event::Acted(outcome)) => Next::Done(State::from(outcome).reply()),
            (Detour::ActingLate, _) => Next::Done(Reply::Uncertain),

            (_, Event::Failed) if self.design == Design::TimeoutAsNotSent => {
                self.forward(Event::NotSent, now)
            }
            (_, event) => self.forward(event, now),
        }
    }
}
