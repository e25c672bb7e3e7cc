//! Takes steps and faults out of a failing run for as long as it fails in the same way.

use super::play::{Agent, Decision, Sample, from_decisions};
use crate::machine::{Faults, Transition};
use crate::run::Cursor;

/// The most candidates to play for one run. Those that need a proof of `stuck` cost far more.
const TRIES: usize = 4000;
const TRIES_WITH_PROOF: usize = 300;

struct Shrinker<'a> {
    origin: &'a Cursor<'a>,
    best: Sample,
    tries: usize,
}

pub fn shrink(origin: &Cursor, run: &Sample) -> Sample {
    let mut shrinker =
        Shrinker { origin, best: run.clone(), tries: if run.is_lost() { TRIES_WITH_PROOF } else { TRIES } };
    loop {
        let before = shrinker.best.cost();
        shrinker.cut_tail();
        shrinker.drop_requests();
        shrinker.drop_faults();
        shrinker.drop_stretches();
        if shrinker.best.cost() == before {
            return shrinker.best;
        }
    }
}

impl Shrinker<'_> {
    /// Whether the changed run is cheaper and still fails. If so, it is kept.
    fn attempt(&mut self, change: impl FnOnce(&mut Vec<Decision>)) -> bool {
        if self.tries == 0 || self.origin.machine.budget.poll().is_some() {
            return false;
        }
        self.tries -= 1;
        let mut decisions = self.best.decisions.clone();
        change(&mut decisions);
        let sample = from_decisions(self.origin, &decisions, &self.best);
        let better = sample.failure == self.best.failure && sample.cost() < self.best.cost();
        if better {
            self.best = sample;
        }
        better
    }

    /// Looks for the first point of no return that can be proved.
    fn cut_tail(&mut self) {
        let mut cut = if self.best.is_lost() { self.best.decisions.len().next_power_of_two() } else { 0 };
        while cut > 0 {
            if cut <= self.best.decisions.len() {
                self.attempt(|decisions| decisions.truncate(decisions.len() - cut));
            }
            cut /= 2;
        }
    }

    /// Without its starts, all the steps of a request or a job fall away.
    fn drop_requests(&mut self) {
        let mut agents = Vec::new();
        for decision in &self.best.decisions {
            if matches!(decision.agent, Agent::Other(Transition::Start(_)))
                && !agents.contains(&decision.agent)
            {
                agents.push(decision.agent);
            }
        }
        for agent in agents {
            self.attempt(|decisions| decisions.retain(|decision| decision.agent != agent));
        }
    }

    fn drop_faults(&mut self) {
        for at in (0..self.best.decisions.len()).rev() {
            if self.best.decisions.get(at).is_some_and(|decision| decision.faults.count > 0) {
                let _ = self.attempt(|decisions| _ = decisions.remove(at))
                    || self.attempt(|decisions| {
                        (decisions[at].faults, decisions[at].variant) = (Faults::NONE, 0)
                    });
            }
        }
    }

    fn drop_stretches(&mut self) {
        let mut length = self.best.decisions.len().div_ceil(2);
        while length > 0 {
            let mut at = 0;
            while at + length <= self.best.decisions.len() {
                if !self.attempt(|decisions| _ = decisions.drain(at..at + length)) {
                    at += length;
                }
            }
            length /= 2;
        }
    }
}
