//! The reductions, which leave out states that cannot matter.
//!
//! Each file holds one reduction, the argument that it loses nothing, and its mutants: wrong variants that
//! the comparison with the plain search must catch. The caches and the dominance rules of the searches
//! keep theirs in the same way, beside their code.

pub mod late_calls;
pub mod merging;
pub mod workers;

/// A reduction done wrong, with what is wrong about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mutant(pub &'static str);

#[cfg(feature = "reference")]
pub const MUTANTS: [Mutant; 8] = [
    late_calls::DROPS_WRITES,
    merging::KNOWN_ATTEMPTS_RETURN,
    merging::UNTRUE_ANSWERS_RETURN,
    merging::BROKEN_ANSWERS_RETURN,
    merging::SKIPS_BLOCKED_STARTS,
    merging::PUTS_OFF_REFUNDS,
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
    Mutant(Mutant),
}

impl Variant {
    #[inline]
    pub fn is_plain(self) -> bool {
        cfg!(feature = "reference") && matches!(self, Self::Plain)
    }

    #[inline]
    pub fn is(self, mutant: Mutant) -> bool {
        cfg!(feature = "reference") && matches!(self, Self::Mutant(own) if own == mutant)
    }
}
