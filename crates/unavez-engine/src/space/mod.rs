//! The state space: the one way from a stored state to its successors, which every search configures.

mod codec;
pub mod liveness;
pub mod table;
mod traversal;

pub use codec::Codec;
pub use traversal::Traversal;

use crate::machine::{Machine, State};
use crate::reduction::merging::{Block, Granularity};

/// Expands states on one thread.
pub struct Expander<'m> {
    pub machine: &'m Machine<'m>,
    pub granularity: Granularity,
    state: State,
    codec: Codec,
    key: Vec<u64>,
}

/// A block of steps, and the state after it.
pub struct Successor<'a, 'm> {
    pub block: &'a Block<'a, 'm>,
    pub state: &'a State,
    machine: &'m Machine<'m>,
    codec: &'a mut Codec,
    key: &'a mut Vec<u64>,
}

impl<'m> Expander<'m> {
    pub fn new(machine: &'m Machine<'m>, granularity: Granularity) -> Self {
        Self { machine, granularity, state: State::default(), codec: Codec::default(), key: Vec::new() }
    }

    /// Goes to a stored state.
    #[inline]
    pub fn load(&mut self, key: &[u64]) -> &State {
        Codec::decode(self.machine, key, &mut self.state);
        &self.state
    }

    /// Visits each successor that takes at most `allowance` faults.
    #[inline]
    pub fn successors(&mut self, allowance: u32, mut visit: impl FnMut(Successor<'_, 'm>)) {
        let Self { machine, granularity, state, codec, key } = self;
        granularity.blocks(machine, state, allowance, |state, block| {
            visit(Successor { block, state, machine, codec, key });
        });
    }
}

impl Successor<'_, '_> {
    /// Packing is the costly part, so it is only done on request.
    #[inline]
    pub fn key(&mut self) -> &[u64] {
        self.codec.encode(self.machine, self.state, self.key);
        self.key
    }
}
