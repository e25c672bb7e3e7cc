//! Finds out what a pause owes to time and to randomness, by replaying its history with those changed.
//!
//! Trying every delay at every reply, or giving every attempt random numbers of its own, would
//! multiply the states of code that does not care. So each is decided at the first pause to which it
//! makes a difference. Nothing before that pause could tell, so nothing is lost by deciding late.

use std::collections::HashSet;
use std::time::Duration;

use super::ambient::End;
use super::replay::{Variant, replay};
use super::{Delays, Duty, Input, Pause, Script, Why};
use crate::program::Model;
use crate::service::Message;

/// Delays are tried on a ladder from 1 ms to over a year, each rung a quarter above the last.
const TOP_RUNG: i32 = 109;
/// Moves of the wall clock that show in a timestamp of any precision. A small one is likelier to leave
/// the way through the code as it was.
const SHIFTS: [Duration; 3] =
    [Duration::new(400 * 86_400 + 3661, 1_001_001), Duration::new(1, 1_001_001), Duration::new(0, 1_001_001)];

fn span(rung: i32) -> Duration {
    Duration::from_millis(1.25_f64.powi(rung) as u64)
}

/// For each reply that could still have been slow, the highest rung that has made no difference so far.
pub type Unnoticed = Vec<(usize, i32)>;

/// What the arguments of a call are made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Taint {
    pub random: bool,
    pub time: bool,
}

impl Taint {
    pub fn add(&mut self, other: Self) {
        *self = Self { random: self.random || other.random, time: self.time || other.time };
    }
}

/// A history, and the pause that it has led to.
pub struct Probe<'a> {
    pub model: &'a Model,
    pub duty: Duty,
    pub script: &'a Script<'a>,
    pub variant: &'a Variant,
    pub pause: &'a Pause,
}

/// The code takes another way with other random numbers, or they have few values.
pub struct TossesACoin;

impl Probe<'_> {
    /// Adds the history's last step, if that is a reply.
    pub fn note_last_step(&self, unnoticed: &mut Unnoticed) {
        if let Some((_, Input::Reply(_))) = self.script.last() {
            unnoticed.push((self.script.len() - 1, TOP_RUNG));
        }
    }

    fn run(&self, variant: Variant) -> End {
        replay(self.model, self.duty, self.script, &variant)
    }

    /// Where the history leads with these delays too, if that is elsewhere.
    fn delayed(&self, more: &[(usize, i32)]) -> Option<End> {
        let delays = [self.variant.delays.clone(), spans(more)].concat();
        let end = self.run(Variant { delays, uptime: SHIFTS[0], ..self.variant.clone() });
        end.deviation(self.pause).is_some().then_some(end)
    }

    /// Whether the history leads to the same pause later on, with every reply as slow as it may be.
    pub fn ignores_delays(&self, unnoticed: &Unnoticed) -> bool {
        self.delayed(unnoticed).is_none()
    }

    /// Whether it matters where the monotonic clock stands, and not only how far it moves. Each attempt has its
    /// own, so nothing could be said of two attempts' readings.
    pub fn heeds_uptime(&self) -> bool {
        self.delayed(&[]).is_some()
    }

    /// The least delay for each other way that the code can take at this pause. Lowers `unnoticed`.
    pub fn delays_that_matter(&self, unnoticed: &mut Unnoticed) -> Vec<Delays> {
        let way = |delays: &[(usize, i32)]| {
            let end = self.delayed(delays).filter(|end| end.expected.is_none());
            end.map(|end| end.pause.shape())
        };
        let (mut found, mut ways) = (Vec::new(), HashSet::new());
        for (step, highest) in unnoticed.iter_mut() {
            let mut changes = Vec::new();
            let at = |rung| way(&[(*step, rung)]);
            bisect((-1, None), (*highest, at(*highest)), &at, &mut changes);
            *highest = changes.first().map_or(*highest, |&(rung, _)| rung - 1);
            // Which reply was the slow one matters only in whether that costs a fault.
            let is_new =
                |&(_, way): &(i32, Option<u64>)| way.is_some() && ways.insert((way, self.is_slow(*step)));
            found.extend(changes.into_iter().filter(is_new).map(|(rung, _)| spans(&[(*step, rung)])));
        }
        unnoticed.retain(|&(_, highest)| highest >= 0);
        if unnoticed.len() > 1
            && way(unnoticed).is_some_and(|way| ways.iter().all(|(known, _)| *known != Some(way)))
        {
            found.push(spans(unnoticed));
        }
        found
    }

    /// Whether a fault has struck the call that this step answers.
    pub fn is_slow(&self, step: usize) -> bool {
        matches!(self.script[step].1, Input::Reply(reply) if reply.is_slow)
    }

    /// The calls whose arguments are others under other seeds. `None` if the pause is the same.
    ///
    /// Code may compare a reply with its own random value, which under any other seed is unequal. So it
    /// is the other seeds that must agree on the way, and the history's own only while it is unsettled.
    pub fn random_calls(&self, tries: u32) -> Result<Option<Vec<Message>>, TossesACoin> {
        let seeded =
            |nth| self.run(Variant { seed: Some(u32::MAX - nth), is_lenient: true, ..self.variant.clone() });
        let ends: Vec<End> = (0..tries).map(seeded).collect();
        let way = |end: &End| (end.expected.as_ref().map(Pause::shape), end.pause.shape());
        let usual = if self.variant.seed.is_some() { way(&ends[0]) } else { (None, self.pause.shape()) };
        if ends.iter().any(|end| way(end) != usual) {
            return Err(TossesACoin);
        }
        if ends.iter().all(|end| end.deviation(self.pause).is_none()) {
            return Ok(None);
        }
        let repeated = (0..ends.len()).filter(|&at| ends[..at].iter().any(|end| end.pause == ends[at].pause));
        if self.variant.seed.is_none() && repeated.count() > ends.len() / 2 {
            return Err(TossesACoin);
        }
        Ok(Some(self.calls_not_in(Some(&ends[0]))))
    }

    /// The calls whose arguments are others at another time.
    pub fn timed_calls(&self) -> Vec<Message> {
        let has_read_clock = self.script.iter().any(|(_, input)| matches!(input, Input::Time(_)));
        if !has_read_clock || self.pause.messages().all(|message| message.only_reads) {
            return Vec::new();
        }
        let shifted = |wall_shift| self.run(Variant { wall_shift, is_lenient: true, ..self.variant.clone() });
        let mut ends = SHIFTS.into_iter().map(shifted);
        self.calls_not_in(
            ends.find(|end| end.expected.is_none() && end.pause.shape() == self.pause.shape()).as_ref(),
        )
    }

    fn calls_not_in(&self, other: Option<&End>) -> Vec<Message> {
        let other = other.filter(|end| end.expected.is_none() && !matches!(end.pause.why, Why::Mistake(..)));
        let is_in = |message| other.is_some_and(|end| end.pause.messages().any(|it| it == message));
        self.pause.messages().filter(|&message| !message.only_reads && !is_in(message)).cloned().collect()
    }
}

fn spans(rungs: &[(usize, i32)]) -> Delays {
    rungs.iter().map(|&(step, rung)| (step, span(rung))).collect()
}

/// Adds each rung above `low` at which `at` changes, with its new value, lowest first.
fn bisect<T: Copy + Eq>(low: (i32, T), high: (i32, T), at: &impl Fn(i32) -> T, changes: &mut Vec<(i32, T)>) {
    if low.1 == high.1 {
    } else if high.0 - low.0 == 1 {
        changes.push(high);
    } else {
        let middle = low.0.midpoint(high.0);
        let middle = (middle, at(middle));
        bisect(low, middle, at, changes);
        bisect(middle, high, at, changes);
    }
}
