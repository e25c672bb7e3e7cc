//! The state space: the one way from a stored state to its successors, which every search configures.

mod codec;
pub mod liveness;
pub mod parties;
mod summary;
pub mod table;
mod traversal;

pub use codec::Codec;
pub use summary::Summaries;
pub use traversal::Traversal;

use crate::error::ModelError;
use crate::machine::{FaultKinds, Machine, Reach, State};
use crate::reduction::merging::{Block, Granularity};
use crate::reduction::{Reductions, operations};
use parties::{Composer, Split, Splitter};
use summary::Summariser;

/// Expands states on one thread.
pub struct Expander<'m> {
    pub machine: &'m Machine<'m>,
    granularity: Granularity,
    state: State,
    packer: Packer<'m>,
    /// Only where states are split.
    composer: Option<Composer<'m>>,
    summaries: Summaries<'m>,
}

/// A block of steps, and the state after it.
pub struct Successor<'a, 'm> {
    pub block: &'a Block<'a, 'm>,
    pub state: &'a mut State,
    packer: &'a mut Packer<'m>,
}

/// Why a search asks for successors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To visit every state. What the blocks meet is noted, and a successor may come with one of its sets of faults.
    Exploring,
    /// For those with exactly as many faults as are allowed, and every set of these kinds.
    Labelling(FaultKinds),
    /// For those whose faults are of these kinds.
    Within(FaultKinds),
    /// For each at least once.
    Looking,
}

/// Gives a state the key of the one that stands for it under some reductions.
pub struct Packer<'m> {
    machine: &'m Machine<'m>,
    reductions: Reductions,
    codec: Codec,
    splitter: Splitter,
    key: Vec<u64>,
}

impl<'m> Expander<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: impl Into<Reductions>) -> Self {
        let (reductions, mut state) = (reductions.into(), State::default());
        state.shuffles = reductions.symmetric;
        Self {
            machine,
            granularity: reductions.granularity,
            state,
            packer: Packer::new(machine, reductions),
            composer: reductions.splits.then(|| Composer::new(machine, reductions)),
            summaries: Summaries::default(),
        }
    }

    /// Goes to a stored state.
    #[inline]
    pub fn load(&mut self, key: &[u64]) -> &State {
        Codec::decode(self.machine, key, &mut self.state);
        &self.state
    }

    /// The key that the state where it stands would be stored under.
    pub fn key(&mut self) -> &[u64] {
        self.packer.key(&mut self.state)
    }

    /// Visits each successor of the state where it stands that takes at most `allowance` faults.
    #[inline]
    pub fn successors(&mut self, allowance: u32, mut visit: impl FnMut(Successor<'_, 'm>)) {
        let Self { machine, granularity, state, packer, .. } = self;
        granularity
            .blocks(machine, state, allowance, &mut |state, block| visit(Successor { block, state, packer }));
    }

    /// The good ends that a stored state is, and its successors, for a search that needs no more than their
    /// keys. Those of a split state come from the cache.
    #[inline]
    pub fn expand(
        &mut self,
        key: &[u64],
        allowance: u32,
        purpose: Purpose,
    ) -> (Result<Reach, &'m ModelError>, &Summaries<'m>) {
        let Self { machine, granularity, state, packer, composer, summaries } = self;
        let machine = *machine;
        let mut add = |summariser: &mut Summariser<'m>,
                       out: &mut Summaries<'m>,
                       state: &mut State,
                       block: &Block<'_, 'm>| {
            let summary = summariser.of(block);
            out.push(summary, |words| {
                words.extend(if summary.continues() { packer.key(state) } else { &[] })
            });
        };
        let summariser = |out: &Summaries| match purpose {
            Purpose::Exploring => Summariser::noting(machine, allowance).after(out.mark()),
            Purpose::Labelling(_) | Purpose::Within(_) | Purpose::Looking => {
                Summariser::silent().after(out.mark())
            }
        };
        summaries.clear(purpose, allowance);
        let Some((composer, split)) = composer.as_mut().and_then(|it| Some((it, Split::decode(key)?))) else {
            Codec::decode(machine, key, state);
            let mut summariser = summariser(summaries);
            granularity.blocks(machine, state, allowance, &mut |state, block| {
                add(&mut summariser, summaries, state, block)
            });
            return (machine.ends(state), summaries);
        };
        composer.compose(split, allowance, summaries, &mut |source, out| {
            Codec::decode(machine, key, state);
            let mut summariser = summariser(out);
            granularity.blocks_from(machine, state, source, allowance, &mut |state, block| {
                add(&mut summariser, out, state, block)
            });
        });
        (composer.ends(split.shared), summaries)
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
        Self { machine, reductions, codec: Codec::default(), splitter: Splitter::default(), key: Vec::new() }
    }

    #[inline]
    pub fn key(&mut self, state: &mut State) -> &[u64] {
        let Self { machine, reductions, codec, splitter, key } = self;
        if !reductions.splits {
            codec.encode(machine, state, key);
            return key;
        }
        state.trying(|state| {
            reductions.simplify(machine, state);
            if reductions.symmetric {
                operations::canonicalise(machine, state, true);
            }
            key.clear();
            match splitter.split(machine, state) {
                Some(split) => split.encode(key),
                None => codec.encode(machine, state, key),
            }
        });
        key
    }
}
