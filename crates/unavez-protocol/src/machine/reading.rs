//! Machines that only read the store.

use super::{Command, Event, Machine, Next};
use crate::{Key, Record, Time};

/// Reads one record.
pub(crate) struct Loading(pub Key);

impl Machine for Loading {
    type Output = Option<Record>;

    fn step(&mut self, event: Event, _: Time) -> Next<Self::Output> {
        match event {
            Event::Start => Next::Run(Command::Load(self.0.clone())),
            Event::Loaded(record) => Next::Done(record),
            _ => Next::Unavailable,
        }
    }
}

/// Lists up to this many records that are due.
pub(crate) struct Listing(pub u32);

impl Machine for Listing {
    type Output = Vec<Record>;

    fn step(&mut self, event: Event, now: Time) -> Next<Self::Output> {
        match event {
            Event::Start => Next::Run(Command::ListDue { now, limit: self.0.max(1) }),
            Event::Listed(records) => Next::Done(records),
            _ => Next::Unavailable,
        }
    }
}
