//! The explored states, in shards that threads fill side by side.

use crate::machine::Reach;
use crate::space::parties::Split;
use crate::space::table::{Header, Table, hash};

const SHARD_BITS: u32 = 5;
pub const SHARDS: usize = 1 << SHARD_BITS;
/// Past this many words in a shard, its positions might not fit an [`Id`].
pub const SHARD_WORDS: usize = 15 << (u32::BITS - SHARD_BITS - 4);

/// A shard, and a position in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub u32);

impl Id {
    #[inline]
    pub fn new(shard: usize, at: u32) -> Self {
        Self(at << SHARD_BITS | shard as u32)
    }

    #[inline]
    pub fn shard(self) -> usize {
        self.0 as usize % SHARDS
    }

    #[inline]
    fn split(self) -> (usize, u32) {
        (self.shard(), self.0 >> SHARD_BITS)
    }
}

/// The shards differ in size by up to two to one, so their tables double at different times and
/// memory grows smoothly. Split states go by their shared state, whose cached blocks then stay with one thread.
#[inline]
pub fn shard_of(key: &[u64]) -> usize {
    let x = Split::shared_of(key).map_or_else(|| hash(key) >> 32, |shared| hash(&[shared.into()])) & 0xffff;
    (((x * (2 << 16) + x * x) / 3 * SHARDS as u64) >> 32) as usize
}

/// A header's link is the state that it was reached from; the root's is its own.
#[derive(Default)]
pub struct Store {
    pub shards: [Table; SHARDS],
}

impl Store {
    pub fn len(&self) -> u64 {
        self.shards.iter().map(|shard| shard.len() as u64).sum()
    }

    pub fn insert_root(&mut self, key: &[u64]) -> Id {
        let shard = shard_of(key);
        let (at, _) = self.shards[shard].insert(key);
        self.shards[shard].update(at, |header| header.link = Id::new(shard, at).0);
        Id::new(shard, at)
    }

    pub fn find(&self, key: &[u64]) -> Option<Id> {
        let shard = shard_of(key);
        Some(Id::new(shard, self.shards[shard].find(key)?))
    }

    /// Loads these states, so that the cache misses overlap.
    #[inline]
    pub fn warm(&self, states: &[Id]) {
        std::hint::black_box(states.iter().fold(0, |sum, &id| sum ^ self.header(id).len));
    }

    #[inline]
    pub fn key(&self, id: Id) -> &[u64] {
        let (shard, at) = id.split();
        self.shards[shard].key(at)
    }

    #[inline]
    pub fn header(&self, id: Id) -> Header {
        let (shard, at) = id.split();
        self.shards[shard].header(at)
    }

    #[inline]
    pub fn extend_reach(&mut self, id: Id, reach: Reach) {
        let (shard, at) = id.split();
        self.shards[shard].update(at, |header| header.reach = header.reach | reach);
    }

    /// The keys on the way to a state, without the root's.
    pub fn path(&self, mut id: Id) -> Vec<Vec<u64>> {
        let mut keys = Vec::new();
        while self.header(id).link != id.0 {
            keys.push(self.key(id).to_vec());
            id = Id(self.header(id).link);
        }
        keys.reverse();
        keys
    }
}
