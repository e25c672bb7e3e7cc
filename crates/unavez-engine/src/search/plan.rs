//! Which reductions an exploration uses, and when it starts again with others.

use super::Witness;
use crate::host::Workers;
use crate::machine::Machine;
use crate::monitor::Violation;
use crate::reduction::answers::IGNORES_UNDOING;
use crate::reduction::merging::Granularity;
use crate::reduction::operations::IGNORES_DIFFERENCES;
use crate::reduction::{Reductions, stability};
use crate::report::Property;
use crate::run::Failure;

/// Each refutation costs an exploration, so after this many no call is taken for stable.
const MOST_REFUTATIONS: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    pub reductions: Reductions,
    /// Whether the optimistic reductions have been switched on, whatever became of them.
    has_tried: bool,
    refutations: u32,
}

impl Plan {
    pub const FIRST: Self = Self {
        reductions: Reductions {
            granularity: Granularity::BLOCKS,
            symmetric: false,
            splits: false,
            never_undoing: 0,
        },
        has_tried: false,
        refutations: 0,
    };

    /// The plan for an exploration that has got this far, and has these witnesses.
    pub fn after(mut self, machine: &Machine, states: u64, witnesses: &[Witness]) -> Self {
        if !self.has_tried && states > machine.variant.patience() {
            (self.reductions, self.has_tried) = (self.reductions.optimistic(machine), true);
        }
        for witness in witnesses {
            if let Failure::Violation(Violation { property, .. }) = &witness.failure
                && !property.is_safety()
            {
                self.reductions.granularity = self.reductions.granularity.after_loss(machine, property);
            }
        }
        let told_apart = machine.is_told_apart() && !machine.variant.is(IGNORES_DIFFERENCES);
        // Shuffled loops may invent these, or hide a lost goal behind them, and a run would not show that.
        let is_in_doubt =
            |witness: &Witness| witness.failure == Property::Stuck.into() && machine.spec.has_goals();
        let is_suspect =
            machine.has_shuffled() && (witnesses.iter().any(is_in_doubt) || machine.coverage.raises_freely());
        self.reductions.symmetric &= !told_apart && !is_suspect;
        if !machine.variant.is(IGNORES_UNDOING) {
            self.reductions.never_undoing &= !machine.coverage.undoing();
        }
        self
    }

    pub fn without_symmetry(self) -> Self {
        Self { reductions: Reductions { symmetric: false, ..self.reductions }, ..self }
    }

    pub fn after_refutation(self) -> Self {
        let reductions = self.reductions.relying_on_stability(self.refutations < MOST_REFUTATIONS);
        Self { reductions, refutations: self.refutations + 1, ..self }
    }

    /// Clears what an earlier exploration has left in the machine, and draws its lessons.
    pub fn prepare(self, machine: &Machine, workers: &Workers) {
        machine.coverage.forget_runs();
        machine.parties.forget_blocks();
        stability::forget(machine);
        if self.reductions.relies_on_stability() {
            stability::learn(machine, workers);
        }
    }
}
