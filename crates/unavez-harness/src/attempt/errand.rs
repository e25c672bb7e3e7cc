//! The calls that the harness makes for an attempt: to the clock, to the source of random numbers, and
//! to its process. They are services like any other, and are added to a check that turns out to need them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use unavez_engine::{Halt, ModelError};

use super::Duty;
use crate::program::Model;
use crate::service::Message;
use crate::{Caller, Context, Fault, Harness, Service};

/// Longer than any lease or lifetime is likely to be.
pub(crate) const DEFAULT_CLOCK_STEP: Duration = Duration::from_hours(24 * 400);

/// What an attempt needs from those services, or gives back to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Errand {
    DrawSeed,
    /// No service has kept anything that was made from this seed.
    ReturnSeed(u32),
    /// By the attempt's own count, it is at least this late.
    ReadClock(Moment),
    /// With its last reading, if a service has kept anything that was made from one.
    LeaveClock(Option<Moment>),
    /// Whether a `pause` has made an earlier call slow. Only a service can have a fault.
    Stall,
    FindProcess,
    NumberProcess,
    StartProcess(u32),
}

/// The time since the start of the run.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Moment(pub Duration);

impl fmt::Debug for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DAY: u64 = 86_400;
        let days = self.0.as_secs() / DAY;
        write!(f, "day {days}")?;
        let rest = self.0 - Duration::from_secs(days * DAY);
        if rest.is_zero() { Ok(()) } else { write!(f, " + {rest:?}") }
    }
}

/// The wall clock. It moves only when someone could tell: if a reading is stored, or an attempt that
/// has one is running. For that attempt it is a pause, as when a lease runs out under its holder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Clock {
    now: Moment,
    steps: Vec<Moment>,
    readers: Vec<Caller>,
    is_stored: bool,
}

impl Clock {
    fn now(&mut self, context: &mut Context, at_least: Moment) -> Moment {
        // One that has ended without leaving has crashed, and may have stored its reading.
        self.is_stored |= self.readers.extract_if(.., |reader| !context.is_running(*reader)).count() > 0;
        let passes = match self.readers.is_empty() {
            true => self.is_stored && context.choose(["no time passes", "time passes"]) == "time passes",
            false => context.fault(Fault::Pause),
        };
        if passes {
            let step = if let [step] = self.steps[..] { step } else { context.choose(self.steps.clone()) };
            (self.now, self.is_stored) = (Moment(self.now.max(at_least).0 + step.0), false);
            let steps: Vec<String> = self.steps.iter().map(|step| humanly(step.0)).collect();
            context.bound_reached(&format!("the clock moves by {} or not at all", steps.join(" or ")));
        }
        let caller = context.caller();
        if !self.readers.contains(&caller) {
            self.readers.push(caller);
        }
        self.now.max(at_least)
    }

    fn leave(&mut self, context: &mut Context, stored: Option<Moment>) {
        let caller = context.caller();
        self.readers.retain(|reader| *reader != caller);
        if let Some(stored) = stored {
            (self.now, self.is_stored) = (self.now.max(stored), true);
        }
    }
}

fn humanly(span: Duration) -> String {
    let units = [(86_400, "days"), (3600, "hours"), (60, "minutes")];
    let fits = |&(unit, _): &(u64, _)| {
        span.as_secs() > unit && span.as_nanos().is_multiple_of(u128::from(unit) * 1_000_000_000)
    };
    units
        .into_iter()
        .find(fits)
        .map_or(format!("{span:?}"), |(unit, name)| format!("{} {name}", span.as_secs() / unit))
}

/// The seeds that are in use, for each duty, and under `None` the numbers of processes. Each attempt
/// gets the lowest that is free, so its random values differ from all that are anywhere.
type Seeds = BTreeMap<Option<Duty>, BTreeSet<u32>>;

/// An argument that a trace leaves out.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Unshown<T>(T);

impl<T> fmt::Debug for Unshown<T> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

fn draw(seeds: &mut Seeds, _: &mut Context, (Unshown(duty),): (Unshown<Option<Duty>>,)) -> u32 {
    let used = seeds.entry(duty).or_default();
    (0..).find(|&seed| used.insert(seed)).unwrap_or_default()
}

fn give_back(seeds: &mut Seeds, _: &mut Context, (seed, Unshown(duty)): (u32, Unshown<Option<Duty>>)) {
    seeds.entry(duty).or_default().remove(&seed);
    seeds.retain(|_, used| !used.is_empty());
}

/// Those that the check has.
#[derive(Default)]
pub(crate) struct Utilities {
    clock: Option<Service<Clock>>,
    random: Option<Service<Seeds>>,
    process: Option<Service<Option<u32>>>,
}

const CLOCK: u8 = 1;
const RANDOM: u8 = 2;
const PROCESS: u8 = 4;

impl Errand {
    /// An error ends the search, which then starts again with the service that it lacked.
    pub fn message(self, model: &Model, duty: Duty) -> Result<Message, Halt> {
        let lacks = |service| {
            model.lacks.fetch_or(service, Relaxed);
            ModelError::new("the check lacks a service")
        };
        let clock = || model.utilities.clock.ok_or_else(|| lacks(CLOCK));
        let random = || model.utilities.random.ok_or_else(|| lacks(RANDOM));
        let process = || model.utilities.process.ok_or_else(|| lacks(PROCESS | RANDOM));
        let message = match self {
            Self::DrawSeed => random()?.message("seed", (Unshown(Some(duty)),), draw),
            Self::ReturnSeed(seed) => random()?.message("unused", (seed, Unshown(Some(duty))), give_back),
            Self::ReadClock(at_least) => {
                clock()?
                    .message("now", (Unshown(at_least),), |clock, context, (it,)| clock.now(context, it.0))
            }
            Self::LeaveClock(stored) => {
                clock()?
                    .message("done", (Unshown(stored),), |clock, context, (it,)| clock.leave(context, it.0))
            }
            Self::Stall => clock()?.message("was_slow", (), |_, context, ()| context.fault(Fault::Pause)),
            Self::FindProcess => process()?.message("number", (), |number, _, ()| *number),
            Self::NumberProcess => random()?.message("seed", (Unshown(None),), draw),
            Self::StartProcess(number) => {
                process()?.message("start", number, |first, _, it| *first.get_or_insert(it))
            }
        };
        Ok(Message { place: model.roles[duty.role].place, ..message })
    }
}

impl Harness {
    /// Adds the services that the last search lacked, and says whether there were any.
    pub(crate) fn add_utilities(&mut self) -> bool {
        let lacks = self.model.lacks.swap(0, Relaxed);
        let network = [Fault::LostRequest, Fault::LostReply, Fault::LateRequest];
        if lacks & CLOCK != 0 {
            let steps = self.clock_steps.iter().copied().map(Moment).collect();
            let clock = Clock { now: Moment::default(), steps, readers: Vec::new(), is_stored: false };
            let clock = self.service(&self.free_name("clock"), clock);
            self.assume_no_at(clock, network, "the system's clock is read inside the process");
            self.model.utilities.clock = Some(clock);
        }
        if lacks & RANDOM != 0 && self.model.utilities.random.is_none() {
            let random = self.service(&self.free_name("random"), Seeds::new());
            self.assume_no_at(random, network, "random numbers are made inside the process");
            self.model.utilities.random = Some(random);
        }
        if lacks & PROCESS != 0 {
            self.model.utilities.process = Some(self.local_service(&self.free_name("process"), None));
        }
        lacks != 0
    }

    fn free_name(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.model.spec.services.iter().any(|service| service.name == name) {
            name.insert_str(0, "system_");
        }
        name
    }
}
