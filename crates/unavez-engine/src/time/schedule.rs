//! A time for each step of a run: the earliest that all its guards and deadlines allow.

use super::timeline::Timeline;
use super::zone::{Constraint, NOW, Var};
use crate::machine::Machine;
use crate::timing::{Outlasted, Seconds, StepTime};

/// The start of the run.
const START: Var = 0;
/// Times are worked out in this many parts of a microsecond, which leaves room between any two bounds.
const FINE: i128 = 1_000_000;

/// The moments of a whole run, and what it says about them.
struct Problem {
    constraints: Vec<Constraint>,
    /// For each moment, the step that it belongs to, counted from 1.
    steps: Vec<usize>,
    /// The moment of each variable of the current mode.
    vars: Vec<Var>,
}

impl Timeline {
    /// The time of each step so far.
    pub fn schedule(&self, machine: &Machine) -> Vec<StepTime> {
        let first = self.path.first().map_or(self.mode, |&(mode, _)| mode);
        let mut problem =
            Problem { constraints: Vec::new(), steps: vec![0], vars: vec![START; machine.mode(first).size] };
        let mut taken = Vec::new();
        for count in 0..=self.path.len() {
            let mode = machine.mode(self.path.get(count).map_or(self.mode, |&(mode, _)| mode));
            if let Some((_, zone)) = self.waypoint.as_ref().filter(|&&(after, _)| after == count) {
                problem.wait(count, (!mode.overdue).then_some(&mode.invariant));
                problem.require(zone.constraints());
            }
            let Some(switch) = self.path.get(count).map(|&(id, number)| machine.switch(id, number)) else {
                break;
            };
            problem.wait(count + 1, (!mode.overdue).then_some(&mode.invariant));
            let reply = problem.moment(count + 1);
            problem.vars.push(reply);
            let guard = problem.require(switch.guard.iter().copied());
            taken.push((problem.vars[NOW], problem.vars[switch.until], guard..guard + switch.asked));
            problem.vars = switch.sources.iter().map(|&var| problem.vars[var]).collect();
        }
        let times = problem.solve();
        let time = |(at, until, asked): (Var, Var, std::ops::Range<usize>)| {
            let waited = problem.constraints[asked].iter().filter(|it| it.bound.limit() < Seconds::ZERO);
            let outlasted = |it: &Constraint| Outlasted {
                limit: -it.bound.limit(),
                since: times[it.left],
                step: problem.steps[it.left],
            };
            let mut outlasts: Vec<_> = waited.map(outlasted).collect();
            outlasts.dedup();
            StepTime { at: times[at], until: times[until], outlasts }
        };
        taken.into_iter().map(time).collect()
    }
}

impl Problem {
    fn moment(&mut self, step: usize) -> Var {
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// Lets time pass, up to some deadlines, or not at all.
    fn wait(&mut self, step: usize, deadlines: Option<&Vec<Constraint>>) {
        let (before, now) = (self.vars[NOW], self.moment(step));
        self.vars[NOW] = now;
        self.constraints.push(Constraint::ordered(before, now));
        match deadlines {
            Some(deadlines) => _ = self.require(deadlines.iter().copied()),
            None => self.constraints.push(Constraint::ordered(now, before)),
        }
    }

    /// Adds constraints on the current variables. Returns the position of the first.
    fn require(&mut self, constraints: impl Iterator<Item = Constraint>) -> usize {
        let first = self.constraints.len();
        self.constraints.extend(constraints.map(|it| it.renamed(|var| self.vars[var])));
        first
    }

    /// A moment that must be strictly later than another is so by a second, or by the largest tenth,
    /// hundredth and so on that fits.
    fn solve(&self) -> Vec<Seconds> {
        let earliest = self.earliest();
        let gaps = std::iter::successors(Some(1_000_000 * FINE), |gap| Some(gap / 10).filter(|&gap| gap > 0));
        let mut schedules =
            gaps.map(|gap| earliest.iter().map(|&(time, gaps)| time * FINE + gaps * gap).collect());
        let fits = |times: &Vec<i128>| {
            self.constraints.iter().all(|it| {
                let room = i128::from(it.bound.limit().micros()) * FINE - (times[it.left] - times[it.right]);
                room >= i128::from(it.bound.is_strict())
            })
        };
        let times = schedules.find(fits).expect("the zone of the run is not empty");
        times.iter().map(|time| Seconds::from_micros(((time - times[START]) / FINE) as i64)).collect()
    }

    /// The least solution, in microseconds and infinitely small gaps, by Bellman and Ford.
    fn earliest(&self) -> Vec<(i128, i128)> {
        let mut times = vec![(0, 0); self.steps.len()];
        for _ in 0..self.steps.len() {
            let mut has_moved = false;
            for it in self.constraints.iter().chain(self.constraints.iter().rev()) {
                let (time, gaps) = times[it.left];
                let least =
                    (time - i128::from(it.bound.limit().micros()), gaps + i128::from(it.bound.is_strict()));
                has_moved |= least > times[it.right];
                times[it.right] = times[it.right].max(least);
            }
            if !has_moved {
                break;
            }
        }
        times
    }
}
