//! Finds the value at which a constant changes the verdict, by searching the model again with others.
//!
//! It goes outwards from the present value in growing strides, and then halves the gap. All of it happens on
//! one thread and within a number of zones, so the result is the same everywhere.

use super::search::Search;
use super::timeline::Timeline;
use crate::machine::Machine;
use crate::report::{Report, Verdict};
use crate::run::Failure;
use crate::timing::Threshold;
use crate::value::Float;

/// The zones that the searches for one report may make together.
const EFFORT: usize = 150_000;
/// How far it looks from the present value, as factors.
const STRIDES: [i64; 4] = [2, 32, 1 << 10, 1 << 17];
/// Values are counted in millionths.
const ONE: i64 = 1_000_000;
/// The largest constant that it varies.
const LARGEST: f64 = 1e10;

struct Trials<'a> {
    machine: &'a Machine<'a>,
    name: &'a str,
    /// Whether the model holds as it is.
    holds: bool,
    effort: usize,
}

/// The thresholds of the constants that can be durations, as far as the effort reaches.
pub fn thresholds(machine: &Machine, report: &Report) -> Vec<Threshold> {
    let mut constants = machine.program.constants();
    constants
        .retain(|&(_, value)| report.complete() && report.states > 0 && (0.0..=LARGEST).contains(&value));
    let (mut found, mut left) = (Vec::new(), EFFORT);
    for (done, (name, value)) in constants.iter().enumerate() {
        let share = left / (constants.len() - done);
        let mut trials = Trials { machine, name, holds: report.verdict() == Verdict::Holds, effort: share };
        found.extend(trials.around((value * ONE as f64).round() as i64));
        left -= share - trials.effort;
    }
    found
}

impl Trials<'_> {
    fn around(&mut self, value: i64) -> Vec<Threshold> {
        let unit = if value % ONE == 0 { ONE } else { ONE / 1000 };
        // What has to be whole, such as a number of workers, is no duration.
        if self.machine.program.with_constant(self.name, number(value + unit / 1000).0).is_none() {
            return Vec::new();
        }
        let up = STRIDES.map(|factor| value.max(unit).saturating_mul(factor).min(LARGEST as i64 * ONE));
        let down = STRIDES.map(|factor| (value / factor / unit * unit).max(unit));
        [up, down].into_iter().filter_map(|strides| self.along(value, strides, unit)).collect()
    }

    fn along(&mut self, mut near: i64, strides: [i64; 4], unit: i64) -> Option<Threshold> {
        let mut strides = strides.into_iter();
        let mut far = loop {
            match strides.next()? {
                stride if stride != near && self.differs(stride)? => break stride,
                stride => near = stride,
            }
        };
        while (far - near).abs() >= 2 * unit {
            let middle = near + (far - near) / unit / 2 * unit;
            *(if self.differs(middle)? { &mut far } else { &mut near }) = middle;
        }
        let (holds_at, fails_at) = if self.holds { (near, far) } else { (far, near) };
        let just_past = fails_at + (holds_at - fails_at).signum() * unit / 1000;
        let is_strict = self.verdict(just_past) == Some(true);
        let just_short = holds_at - (just_past - fails_at);
        let fails_at =
            if !is_strict && self.verdict(just_short) == Some(false) { just_short } else { fails_at };
        let holds_at = if is_strict { just_past } else { holds_at };
        Some(Threshold {
            name: self.name.to_owned(),
            holds_at: number(holds_at),
            fails_at: number(fails_at),
            is_strict,
        })
    }

    fn differs(&mut self, value: i64) -> Option<bool> {
        self.verdict(value).map(|holds| holds != self.holds)
    }

    /// Whether the model holds with this value. `None` if it has an error then, or the effort runs out.
    fn verdict(&mut self, value: i64) -> Option<bool> {
        let program =
            self.machine.program.with_constant(self.name, number(value).0).filter(|_| self.effort > 0)?;
        let machine = Machine::new(&*program, self.machine.budget.clone(), self.machine.variant);
        let mut state = machine.initial();
        if !machine.judge_initial(&mut state).ok()?.0.is_empty() {
            return Some(false);
        }
        let start = Timeline::new(&machine, &state)?;
        let mut search = Search::new(&machine, &start, machine.spec.max_faults);
        let explored = search.explore_until(self.effort, |_| true);
        self.effort = self.effort.saturating_sub(search.work);
        match search.witnesses.first() {
            Some(first) => {
                start.follow(&machine, &first.path).filter(|_| first.failure != Failure::Error).map(|_| false)
            }
            None if explored && search.frozen()?.is_empty() => Some(search.losses(true)?.is_empty()),
            None => None,
        }
    }
}

fn number(millionths: i64) -> Float {
    Float(millionths as f64 / ONE as f64)
}
