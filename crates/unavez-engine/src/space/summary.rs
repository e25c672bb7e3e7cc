//! What a search needs to know of a block, whether it was just taken or comes from a cache.

use super::Purpose;
use crate::machine::{FaultKinds, Faults, Machine, Next, Transition};
use crate::monitor::Breach;
use crate::reduction::merging::Block;
use crate::run::Failure;

#[derive(Clone, Copy)]
pub struct Summary<'m> {
    pub faults: Faults,
    /// What its last step violates.
    pub breaches: &'m [Breach],
    pub next: Next<'m>,
    /// Whether a method or an event ran in that step.
    pub is_served: bool,
    /// Whether it rests on the order of a shuffled loop.
    pub is_shuffled: bool,
    /// The same for the blocks from a state that begin with the same transition.
    pub first: u32,
}

impl Summary<'_> {
    /// Of no step.
    pub const EMPTY: Self = Self {
        faults: Faults::NONE,
        breaches: &[],
        next: Next::Continues,
        is_served: false,
        is_shuffled: false,
        first: 0,
    };

    #[inline]
    pub fn continues(&self) -> bool {
        matches!(self.next, Next::Continues)
    }

    #[inline]
    pub fn is_clean(&self) -> bool {
        self.continues() && self.breaches.is_empty()
    }

    pub fn failures(&self) -> impl Iterator<Item = Failure> {
        Failure::among(self.breaches, self.next)
    }
}

/// Sums up the blocks from one state, in the order in which they are visited.
pub struct Summariser<'m> {
    /// Where to note what they meet, and the faults that it took to reach the state.
    coverage: Option<(&'m Machine<'m>, u32)>,
    /// The first step of the last block, and its number.
    opening: Option<Transition>,
    first: u32,
}

impl<'m> Summariser<'m> {
    pub fn silent() -> Self {
        Self { coverage: None, opening: None, first: 0 }
    }

    /// For the blocks from a state that some run reaches with this allowance left.
    pub fn noting(machine: &'m Machine<'m>, allowance: u32) -> Self {
        Self {
            coverage: Some((machine, machine.spec.max_faults.saturating_sub(allowance))),
            ..Self::silent()
        }
    }

    /// For blocks that are added to others.
    pub fn after(self, mark: Mark) -> Self {
        Self { first: mark.first(0), ..self }
    }

    #[inline]
    pub fn of(&mut self, block: &Block<'_, 'm>) -> Summary<'m> {
        let (last, mut is_shuffled, mut opening) = (block.last, false, block.last.transition);
        for prefix in block.prefixes() {
            (is_shuffled, opening) = (is_shuffled || prefix.last.is_shuffled(), prefix.last.transition);
            if let Some((machine, spent)) = self.coverage {
                machine.coverage.step(prefix.last, spent + prefix.faults.count);
                machine.coverage.meet(prefix.faults.kinds);
            }
        }
        self.first = self.first.wrapping_add((self.opening.replace(opening) != Some(opening)).into());
        let (faults, is_served, first) = (block.faults, last.served.is_some(), self.first);
        Summary { faults, breaches: last.breaches, next: last.next, is_served, is_shuffled, first }
    }
}

/// The successors of one state.
#[derive(Default)]
pub struct Summaries<'m> {
    /// Each with the end of its key among the words. One that ends the run has no key.
    blocks: Vec<(Summary<'m>, u32)>,
    words: Vec<u64>,
    /// Whether blocks may be left out that differ from another only in their kinds of fault.
    any_kind_will_do: bool,
    /// The fewest faults of a block that is wanted.
    least: u32,
    unwanted: FaultKinds,
}

/// How much some [`Summaries`] held.
#[derive(Clone, Copy)]
pub struct Mark {
    blocks: usize,
    words: usize,
    /// Above the first step of each.
    first: u32,
}

impl Mark {
    /// Numbers a first step of the blocks that are added next.
    #[inline]
    pub fn first(self, own: u32) -> u32 {
        self.first.wrapping_add(own)
    }
}

impl<'m> Summaries<'m> {
    pub fn clear(&mut self, purpose: Purpose, allowance: u32) {
        self.blocks.clear();
        self.words.clear();
        self.any_kind_will_do = matches!(purpose, Purpose::Exploring | Purpose::Looking);
        self.unwanted =
            if let Purpose::Within(kinds) | Purpose::Labelling(kinds) = purpose { !kinds } else { 0 };
        self.least = if matches!(purpose, Purpose::Labelling(_)) { allowance } else { 0 };
    }

    /// Whether a block that has these kinds of fault may be wanted, and so is worth finishing.
    #[inline]
    pub fn may_want(&self, kinds: FaultKinds, is_repeat: bool) -> bool {
        kinds & self.unwanted == 0 && !(is_repeat && self.any_kind_will_do)
    }

    /// `key` appends the successor's.
    #[inline]
    pub fn push(&mut self, summary: Summary<'m>, key: impl FnOnce(&mut Vec<u64>)) {
        if summary.faults.count >= self.least && summary.faults.kinds & self.unwanted == 0 {
            key(&mut self.words);
            self.blocks.push((summary, self.words.len() as u32));
        }
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { blocks: self.blocks.len(), words: self.words.len(), first: (self.blocks.len() as u32) << 16 }
    }

    pub fn take_back(&mut self, mark: Mark) {
        self.blocks.truncate(mark.blocks);
        self.words.truncate(mark.words);
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&Summary<'m>, &[u64])> {
        self.blocks.iter().scan(0, |start, (summary, end)| {
            Some((summary, &self.words[std::mem::replace(start, *end as usize)..*end as usize]))
        })
    }
}
