//! A store, a provider, a desk and a clock, and machines that can be paused among them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use unavez_protocol::blocking::{Desk, Driver, Provider, Store};
use unavez_protocol::machine::{Command, Event, Handler, Machine, Next, Reconciler};
use unavez_protocol::*;

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;

pub fn key() -> Key {
    Key::new("account-7", "charge", "order-1").unwrap()
}

pub fn order() -> Request {
    Request::new(key(), "20 EUR")
}

pub fn confirmed() -> Reply {
    Reply::Confirmed("receipt 1".into())
}

pub fn declined() -> Outcome {
    Outcome::Declined("no funds".into())
}

/// What becomes of a call to act.
pub enum Mishap {
    LostRequest,
    LostReply,
    Decline,
    Refused,
}

#[derive(Default)]
pub struct Bank {
    honours_keys: bool,
    pub mishaps: RefCell<VecDeque<Mishap>>,
    pub search_lags: Cell<bool>,
    pub calls: RefCell<Vec<Call>>,
    pub searches: Cell<u32>,
    pub charges: RefCell<Vec<Key>>,
}

impl Bank {
    fn receipt(&self, key: &Key) -> Option<Payload> {
        let position = self.charges.borrow().iter().position(|charged| charged == key)?;
        Some(format!("receipt {}", position + 1).into())
    }

    pub fn charge(&self, key: &Key) -> Outcome {
        if !self.honours_keys || self.receipt(key).is_none() {
            self.charges.borrow_mut().push(key.clone());
        }
        Outcome::Confirmed(self.receipt(key).unwrap())
    }
}

impl Provider for Bank {
    fn act(&self, call: &Call) -> Result<Outcome, Failure> {
        self.calls.borrow_mut().push(call.clone());
        match self.mishaps.borrow_mut().pop_front() {
            None => return Ok(self.charge(&call.request.key)),
            Some(Mishap::Decline) => return Ok(declined()),
            Some(Mishap::LostReply) => drop(self.charge(&call.request.key)),
            Some(Mishap::Refused) => return Err(NotSent::because("connection refused")),
            Some(Mishap::LostRequest) => {}
        }
        Err("timeout".into())
    }

    fn search(&self, request: &Request) -> Result<Option<Payload>, Failure> {
        self.searches.update(|searches| searches + 1);
        Ok(self.receipt(&request.key).filter(|_| !self.search_lags.get()))
    }
}

#[derive(Default)]
pub struct Inbox(pub RefCell<Vec<Case>>);

impl Desk for Inbox {
    fn notify(&self, case: &Case) -> Result<(), Failure> {
        self.0.borrow_mut().push(case.clone());
        Ok(())
    }
}

thread_local!(static NOW: Cell<Time> = const { Cell::new(Time(0)) });

pub fn set_clock(millis: i64) {
    NOW.set(Time(millis));
}

pub struct World(pub Driver<MemoryStore, Bank, Inbox>);

impl std::ops::Deref for World {
    type Target = Driver<MemoryStore, Bank, Inbox>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl World {
    pub fn without_keys(mishaps: impl IntoIterator<Item = Mishap>) -> Self {
        set_clock(0);
        Self(Driver {
            policy: Policy { max_attempts: 3, ..Policy::new("billing") },
            store: MemoryStore::new(),
            provider: Bank { mishaps: RefCell::new(mishaps.into_iter().collect()), ..Bank::default() },
            desk: Inbox::default(),
            clock: || NOW.get(),
        })
    }

    pub fn with_keys(mishaps: impl IntoIterator<Item = Mishap>) -> Self {
        let mut world = Self::without_keys(mishaps);
        world.0.provider.honours_keys = true;
        world.0.policy.key_lifetime = Some(Duration::from_hours(24));
        world
    }

    pub fn deliver(&self) -> Reply {
        self.handle(order()).unwrap()
    }

    pub fn record(&self) -> Record {
        self.store.load(&key()).unwrap().unwrap()
    }

    pub fn open(&self) -> Open {
        self.record().state.open().unwrap().clone()
    }

    pub fn calls_and_charges(&self) -> (usize, usize) {
        (self.provider.calls.borrow().len(), self.provider.charges.borrow().len())
    }

    pub fn skip_to_next_check(&self) {
        NOW.set(self.open().next_check);
    }

    /// Waits for the order's next check, and reconciles.
    pub fn next_pass(&self) -> Summary {
        self.skip_to_next_check();
        self.reconcile().unwrap()
    }

    /// A handler that has had this many commands carried out.
    pub fn handler_after(&self, commands: usize) -> Paused<'_, Handler> {
        Paused::after(self, Handler::new(&self.policy, order()), commands)
    }

    pub fn reconciler_after(&self, commands: usize) -> Paused<'_, Reconciler> {
        Paused::after(self, Reconciler::new(&self.policy), commands)
    }
}

/// A machine that has not yet heard `event`. To drop it is to crash it.
pub struct Paused<'a, M> {
    world: &'a World,
    machine: M,
    pub event: Event,
}

impl<'a, M: Machine> Paused<'a, M> {
    pub fn after(world: &'a World, machine: M, commands: usize) -> Self {
        let mut paused = Self { world, machine, event: Event::Start };
        for _ in 0..commands {
            let command = paused.next_command();
            paused.carry_out(command);
        }
        paused
    }

    pub fn next_command(&mut self) -> Command {
        match self.machine.step(std::mem::replace(&mut self.event, Event::Failed), NOW.get()) {
            Next::Run(command) => command,
            _ => panic!("the machine has ended"),
        }
    }

    pub fn carry_out(&mut self, command: Command) {
        self.event = self.world.run(OneCommand(Some(command))).unwrap();
    }

    /// The next command never arrives.
    pub fn losing_a_command(mut self) -> Self {
        self.next_command();
        self
    }

    pub fn finish(mut self) -> M::Output {
        loop {
            match self.machine.step(self.event.clone(), NOW.get()) {
                Next::Run(command) => self.carry_out(command),
                Next::Done(output) => return output,
                Next::Unavailable => panic!("the store did not answer"),
            }
        }
    }
}

struct OneCommand(Option<Command>);

impl Machine for OneCommand {
    type Output = Event;

    fn step(&mut self, event: Event, _: Time) -> Next<Event> {
        self.0.take().map_or(Next::Done(event), Next::Run)
    }
}
