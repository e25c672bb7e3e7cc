//! The cached blocks of one shared state.

use super::key::{Bag, Member};
use super::{FIRST_ALLOWANCE_STANDS, PartyId, SharedId};
use crate::machine::{FaultKinds, Faults, Machine, Next, Source};
use crate::space::summary::Summary;

/// Stands for no renaming, no breaches, and the like.
pub const NONE: u32 = u32::MAX;
/// A block that leaves more parties than this in place of its own is not cached.
pub const MOST_PARTIES: usize = 3;

/// It is in few pieces, since fetching each takes long.
#[derive(Default)]
pub struct Cache {
    /// An agent may have several, with ever larger allowances.
    entries: Vec<Entry>,
    blocks: Vec<Cached>,
}

/// Whose blocks an entry has.
#[derive(Clone, Copy)]
pub enum Agent {
    Party(PartyId),
    Outside(Source),
    /// What is due at once in a party after a block of others.
    Due(PartyId),
    /// No step, but this permutation of the operations.
    Permutation(u32),
}

#[derive(Clone, Copy)]
struct Entry {
    agent: u32,
    /// Its blocks, which are sorted by their number of faults.
    start: u32,
    len: u16,
    allowance: u8,
    is_cacheable: bool,
}

/// Only the whole state can tell what happens.
pub struct Whole;

/// A block, and what it leaves of the shared state and of its agent.
#[derive(Clone, Copy)]
pub struct Cached {
    pub kinds: FaultKinds,
    pub shared: SharedId,
    pub renaming: u32,
    /// Their number.
    pub breaches: u32,
    pub parties: [Member; MOST_PARTIES],
    /// Tells the first steps of an entry's blocks apart.
    pub first: u16,
    pub count: u8,
    pub flags: u8,
}

impl Cached {
    pub const ENDS: u8 = 1;
    pub const SERVED: u8 = 2;
    pub const SHUFFLED: u8 = 4;
    pub const REPEAT: u8 = 8;
    pub const DUE: u8 = 16;

    /// Whether an earlier block leads to the same with other kinds of fault, and no more of them.
    #[inline]
    pub fn is_repeat(&self) -> bool {
        self.flags & Self::REPEAT != 0
    }

    /// Whether it follows another's block at once.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.flags & Self::DUE != 0
    }

    #[inline]
    pub fn is_clean(&self) -> bool {
        self.breaches == NONE && self.flags & Self::ENDS == 0
    }

    #[inline]
    pub fn first(&self) -> u32 {
        self.first.into()
    }

    /// The summary of a block that goes on with this one.
    #[inline(always)]
    pub fn after<'m>(&self, machine: &'m Machine, before: &Summary<'m>) -> Summary<'m> {
        Summary {
            faults: before.faults + Faults { kinds: self.kinds, count: self.count.into() },
            breaches: if self.breaches == NONE { &[] } else { machine.numbered_breaches(self.breaches) },
            next: if self.flags & Self::ENDS == 0 { Next::Continues } else { Next::Ends },
            is_served: self.flags & Self::SERVED != 0,
            is_shuffled: before.is_shuffled || self.flags & Self::SHUFFLED != 0,
            first: before.first,
        }
    }

    #[inline(always)]
    pub fn added_to(&self, others: Bag) -> Bag {
        let [first, second, third] = self.parties;
        if second == Member::NONE { others.with(first) } else { others.with(first).with(second).with(third) }
    }
}

impl Agent {
    /// A number that no other has.
    #[inline(always)]
    pub fn code(self) -> u32 {
        let (kind, number) = match self {
            Self::Party(party) => (0, party),
            Self::Due(party) => (1, party),
            Self::Permutation(permutation) => (2, permutation),
            Self::Outside(Source::Start { request: Some(request), is_duplicate, .. }) => {
                (3, u32::from(request) * 2 + u32::from(is_duplicate))
            }
            Self::Outside(Source::Start { role, .. }) => (4, role.into()),
            Self::Outside(Source::GiveUp { request }) => (5, request.into()),
            Self::Outside(Source::Events) => (6, 0),
            Self::Outside(Source::Actor(_) | Source::Restart { .. }) => unreachable!("those are not cached"),
        };
        number * 7 + kind
    }
}

impl Cache {
    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether an entry has an agent's blocks for this allowance.
    #[inline(always)]
    pub fn fits(&self, machine: &Machine, entry: u32, agent: u32, allowance: u32) -> bool {
        self.entries.get(entry as usize).is_some_and(|entry| {
            entry.agent == agent
                && (entry.allowance >= narrow(allowance) || machine.variant.is(FIRST_ALLOWANCE_STANDS))
        })
    }

    #[inline]
    pub fn find(&self, machine: &Machine, agent: u32, allowance: u32) -> Option<u32> {
        (0..self.entries.len() as u32).find(|&entry| self.fits(machine, entry, agent, allowance))
    }

    /// Some may have more faults than were asked for.
    #[inline(always)]
    pub fn blocks(&self, entry: u32) -> Result<&[Cached], Whole> {
        let Entry { start, len, is_cacheable, .. } = self.entries[entry as usize];
        is_cacheable.then(|| &self.blocks[start as usize..][..len.into()]).ok_or(Whole)
    }

    /// Returns the number of the entry.
    pub fn add(&mut self, agent: u32, allowance: u32, blocks: Option<&[Cached]>) -> u32 {
        let blocks = blocks.filter(|blocks| blocks.len() <= u16::MAX.into());
        let (start, len) = (self.blocks.len() as u32, blocks.map_or(0, |blocks| blocks.len() as u16));
        self.entries.push(Entry {
            agent,
            start,
            len,
            allowance: narrow(allowance),
            is_cacheable: blocks.is_some(),
        });
        self.blocks.extend_from_slice(blocks.unwrap_or_default());
        self.entries.len() as u32 - 1
    }

    /// Adds the entries of another from this one on.
    pub fn add_from(&mut self, other: &Self, first: usize) {
        let (start, end) = (other.entries[first].start, self.blocks.len() as u32);
        let moved = |entry: &Entry| Entry { start: entry.start - start + end, ..*entry };
        self.entries.extend(other.entries[first..].iter().map(moved));
        self.blocks.extend_from_slice(&other.blocks[start as usize..]);
    }

    pub fn copy(&mut self, other: &Self) {
        self.entries.clone_from(&other.entries);
        self.blocks.clone_from(&other.blocks);
    }
}

/// No cached block has more faults than a byte can count.
#[inline(always)]
fn narrow(allowance: u32) -> u8 {
    allowance.try_into().unwrap_or(u8::MAX)
}
