//! How long the searches that improve a finding go on. They outlast a limit by a moment.

use std::time::Duration;

use crate::host::Budget;

const GRACE: Duration = Duration::from_millis(200);
/// The states to expand where there may be no end to them.
const BOUNDED: usize = 50_000;

#[derive(Clone, Copy)]
pub struct Effort {
    states: usize,
    states_after_cut: usize,
    grace: Duration,
    cut_at: Option<Duration>,
}

impl Effort {
    /// After a cut it stays small beside the exploration, whose states may have filled the memory.
    pub fn after_exploring(states: u64) -> Self {
        let states_after_cut = (states as usize / 64).clamp(2000, BOUNDED);
        Self { states: usize::MAX, states_after_cut, grace: GRACE, cut_at: None }
    }

    pub fn bounded(self) -> Self {
        Self { states: BOUNDED, ..self }
    }

    /// For a run that may not exist. To go on would cost more than to explore these states again without symmetry.
    pub fn confirming(self, explored: u64) -> Self {
        Self { states: 4 * BOUNDED + explored as usize / 2, ..self }
    }

    /// For one of several searches that follow each other.
    pub fn shared_by(self, searches: usize) -> Self {
        Self { grace: self.grace / searches.max(1) as u32, ..self }
    }

    /// Whether it may go on after one more state.
    pub fn spend(&mut self, budget: &Budget) -> bool {
        self.states -= 1;
        if budget.poll().is_some() {
            self.states_after_cut -= 1;
            if budget.elapsed() > *self.cut_at.get_or_insert_with(|| budget.elapsed()) + self.grace {
                return false;
            }
        }
        self.states > 0 && self.states_after_cut > 0
    }
}
