//! Finds the value at which a constant changes the verdict, by searching the model again with others.
//!
//! It goes outwards from the present value in growing strides, and then narrows the gap. All of it happens on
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
/// A constant is left alone if its share of those would not pay for this many searches.
const FEWEST_SEARCHES: u64 = 4;
/// What loading the model again counts as.
const LOADING: usize = 100;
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
    /// What the last search cost that failed, and the last that held.
    costs: [i64; 2],
}

/// The thresholds of the constants that can be durations, as far as the effort reaches.
pub fn thresholds(machine: &Machine, report: &Report) -> Vec<Threshold> {
    let mut constants = machine.program.constants();
    constants
        .retain(|&(_, value)| report.complete() && report.states > 0 && (0.0..=LARGEST).contains(&value));
    let (mut found, mut left) = (Vec::new(), EFFORT);
    for (done, (name, value)) in constants.iter().enumerate() {
        let share = left / (constants.len() - done);
        if (share as u64) < FEWEST_SEARCHES * report.states {
            continue;
        }
        let mut trials =
            Trials { machine, name, holds: report.verdict() == Verdict::Holds, effort: share, costs: [1, 1] };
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
            // A search that fails mostly ends early, so a guess on that side is the cheaper one.
            let (cost, gap) = (self.costs[usize::from(!self.holds)], (far - near) / unit);
            let sixteenths =
                (16 * (self.costs[0] + self.costs[1] - cost) / (self.costs[0] + self.costs[1])).clamp(1, 15);
            let middle = near + gap.signum() * (gap.abs() * sixteenths / 16).clamp(1, gap.abs() - 1) * unit;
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
        let mut verdict = judge(&mut search, self.effort);
        if verdict != Some(true) && search.witnesses.is_empty() && search.horizons.is_stale {
            verdict = judge(&mut search, self.effort).filter(|&holds| holds || !search.horizons.is_stale);
        }
        self.effort = self.effort.saturating_sub(LOADING + search.work);
        verdict.inspect(|&holds| self.costs[usize::from(holds)] = (LOADING + search.work) as i64)
    }
}

fn judge(search: &mut Search, effort: usize) -> Option<bool> {
    let explored = search.explore_until(effort, true);
    match search.witnesses.first() {
        Some(first) if first.failure == Failure::Error => None,
        Some(first) => search.start.follow(search.machine, &first.path).map(|_| false),
        None if explored && search.frozen()?.is_empty() => Some(search.losses(true)?.is_empty()),
        None => None,
    }
}

fn number(millionths: i64) -> Float {
    Float(millionths as f64 / ONE as f64)
}
