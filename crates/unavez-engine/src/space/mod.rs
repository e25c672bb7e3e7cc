//! The state space: the one way from a stored state to its successors, which every search configures.

mod codec;
pub mod liveness;
pub mod table;
mod traversal;

pub use codec::Codec;
pub use traversal::Traversal;

use crate::machine::{Machine, State};
use crate::reduction::merging::{Block, Granularity};
use crate::reduction::{Reductions, answers, late_calls, operations};

/// Expands states on one thread.
pub struct Expander<'m> {
    pub machine: &'m Machine<'m>,
    granularity: Granularity,
    state: State,
    packer: Packer<'m>,
    shuffles: bool,
}

/// A block of steps, and the state after it.
pub struct Successor<'a, 'm> {
    pub block: &'a Block<'a, 'm>,
    pub state: &'a mut State,
    packer: &'a mut Packer<'m>,
}

/// Gives a state the key of the one that stands for it under some reductions.
pub struct Packer<'m> {
    machine: &'m Machine<'m>,
    reductions: Reductions,
    codec: Codec,
    key: Vec<u64>,
}

impl<'m> Expander<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: impl Into<Reductions>) -> Self {
        let reductions = reductions.into();
        let (granularity, packer) = (reductions.granularity, Packer::new(machine, reductions));
        Self { machine, granularity, state: State::default(), packer, shuffles: reductions.symmetric }
    }

    /// Goes to a stored state.
    #[inline]
    pub fn load(&mut self, key: &[u64]) -> &State {
        Codec::decode(self.machine, key, &mut self.state);
        self.state.shuffles = self.shuffles;
        &self.state
    }

    /// The key that the state where it stands would be stored under.
    pub fn key(&mut self) -> &[u64] {
        self.packer.key(&mut self.state)
    }

    /// Visits each successor that takes at most `allowance` faults.
    #[inline]
    pub fn successors(&mut self, allowance: u32, mut visit: impl FnMut(Successor<'_, 'm>)) {
        let Self { machine, granularity, state, packer, .. } = self;
        granularity
            .blocks(machine, state, allowance, |state, block| visit(Successor { block, state, packer }));
    }
}

impl Successor<'_, '_> {
    /// Packing is the costly part, so it is only done on request.
    #[inline]
    pub fn key(&mut self) -> &[u64] {
        self.packer.key(self.state)
    }
}

impl<'m> Packer<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: Reductions) -> Self {
        Self { machine, reductions, codec: Codec::default(), key: Vec::new() }
    }

    #[inline]
    pub fn key(&mut self, state: &mut State) -> &[u64] {
        let Self { machine, reductions, codec, key } = self;
        state.trying(|state| {
            if reductions.relies_on_stability() {
                late_calls::drop_dead(machine, state);
                answers::forget_moot(machine, state);
            }
            if let Some(symmetry) = reductions.symmetric.then(|| machine.program.symmetry()).flatten() {
                operations::canonicalise(machine, symmetry, state);
            }
            codec.encode(machine, state, key);
        });
        key
    }
}
