//! The reductions, which leave out states that cannot matter.
//!
//! Each file holds one reduction, the argument that it loses nothing, and its mutants: wrong variants that
//! the comparison with the plain search must catch. The caches and the dominance rules of the searches
//! keep theirs in the same way, beside their code.

pub mod answers;
pub mod interruptions;
pub mod late_calls;
pub mod merging;
pub mod movers;
pub mod operations;
pub mod stability;
pub mod workers;

use merging::Granularity;

use crate::machine::{Machine, State};

/// The reductions that rest on what an exploration sees only pay in a model with more states than this.
const WORTH_REDUCING: u64 = 10_000;

/// Which reductions a search uses, beyond those that are always on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reductions {
    pub granularity: Granularity,
    /// Whether operations are interchangeable.
    pub symmetric: bool,
    /// Whether states are stored as [parties](crate::space::parties), whose blocks are cached.
    pub splits: bool,
    /// The services that are taken never to reverse an action, as bits.
    pub never_undoing: u64,
}

impl From<Granularity> for Reductions {
    fn from(granularity: Granularity) -> Self {
        Self { granularity, symmetric: false, splits: false, never_undoing: 0 }
    }
}

impl Reductions {
    /// With all that a large model pays for, as far as what has been seen allows.
    pub fn optimistic(mut self, machine: &Machine) -> Self {
        (self.granularity.owing_returns, self.granularity.movers) = (true, true);
        let symmetric = machine.program.symmetry().is_some() && !machine.is_told_apart();
        Self { symmetric, splits: true, never_undoing: u64::MAX, ..self.relying_on_stability(true) }
    }

    /// Drops from a state what cannot matter.
    #[inline]
    pub fn simplify(self, machine: &Machine, state: &mut State) {
        self.drop_dead(machine, state);
        answers::forget_moot(machine, state, self.never_undoing);
    }

    #[inline]
    pub fn drop_dead(self, machine: &Machine, state: &mut State) {
        if self.relies_on_stability() {
            late_calls::drop_dead(machine, state);
        }
    }

    pub fn relies_on_stability(self) -> bool {
        self.granularity.stable
    }

    pub fn relying_on_stability(mut self, relies: bool) -> Self {
        self.granularity.stable = relies;
        self
    }

    /// Without what rests on an exploration that has seen every state.
    pub fn unchecked(self) -> Self {
        self.relying_on_stability(false).granularity.into()
    }

    /// Whether it has added runs, in which a loop has another order than its own.
    pub fn has_shuffled(self, machine: &Machine) -> bool {
        self.symmetric && machine.has_shuffled()
    }
}

/// A reduction done wrong, with what is wrong about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mutant(pub &'static str);

#[cfg(feature = "reference")]
pub const MUTANTS: [Mutant; 30] = [
    answers::FORGETS_ACCEPTED,
    answers::FORGETS_ESCALATIONS,
    answers::IGNORES_UNDOING,
    interruptions::NEVER_INTERRUPTED,
    interruptions::ALWAYS_LIKE_TIMEOUTS,
    interruptions::KNOWN_ATTEMPTS_TIME_OUT,
    interruptions::FAILING_TIMEOUTS_STAND,
    late_calls::DROPS_ESCALATIONS,
    late_calls::DROPS_WRITES,
    late_calls::DROPS_KNOWN_CALLERS,
    merging::KNOWN_ATTEMPTS_RETURN,
    merging::UNTRUE_ANSWERS_RETURN,
    merging::BROKEN_ANSWERS_RETURN,
    merging::OWING_ANSWERS_RETURN,
    merging::STUCK_HIDES_GOALS,
    merging::SKIPS_BLOCKED_STARTS,
    merging::PUTS_OFF_REFUNDS,
    merging::KNOWN_ATTEMPTS_CALL,
    merging::FAILING_CALLS_GO_FIRST,
    movers::EVERY_STEP_COMMUTES,
    movers::LOCKS_AT_ONCE,
    operations::IGNORES_DIFFERENCES,
    operations::KEEPS_THE_LEDGER,
    operations::ONE_NAMING,
    operations::ONE_ORDER,
    operations::ANY_ORDER_WILL_DO,
    operations::NEVER_CONFIRMED,
    stability::NEVER_VALIDATED,
    workers::MERGES_TWINS,
    workers::FORGETS_IDENTITIES,
];

/// Which engine runs. Without the feature `reference` it is always the real one, and the others compile to nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(not(feature = "reference"), expect(dead_code))]
pub enum Variant {
    #[default]
    Real,
    /// No cached executions, no symmetry, and nothing dropped.
    Plain,
    /// Every reduction from the first state on, so that small models test them too.
    Optimistic,
    /// The same, with one done wrong.
    Mutant(Mutant),
}

impl Variant {
    /// The states after which an exploration starts again with the optimistic reductions.
    pub fn patience(self) -> u64 {
        if self == Self::Real { WORTH_REDUCING } else { 0 }
    }

    #[inline]
    pub fn is_plain(self) -> bool {
        cfg!(feature = "reference") && matches!(self, Self::Plain)
    }

    #[inline]
    pub fn is(self, mutant: Mutant) -> bool {
        cfg!(feature = "reference") && matches!(self, Self::Mutant(own) if own == mutant)
    }
}
