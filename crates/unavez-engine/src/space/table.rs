//! A set of packed states. Whole keys are compared, so no collision can hide a state.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

use crate::machine::Reach;

/// A table with no more slots is not worth warming.
const CACHED_SLOTS: usize = 512;

/// The word before each key: its length, and what a search knows about the state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    /// How the search reached the state.
    pub link: u32,
    pub faults: u8,
    pub reach: Reach,
    /// Twenty bits, which is more than a front end's limit on the size of a value can fill.
    pub len: u32,
}

impl Header {
    #[inline]
    pub fn pack(self) -> u64 {
        u64::from(self.link) << 32
            | u64::from(self.faults) << 24
            | u64::from(self.reach.0) << 20
            | u64::from(self.len)
    }

    #[inline]
    pub fn unpack(word: u64) -> Self {
        Self {
            link: (word >> 32) as u32,
            faults: (word >> 24) as u8,
            reach: Reach((word >> 20) as u8 & 0xf),
            len: word as u32 & 0xf_ffff,
        }
    }
}

/// A state is known by the position of its header in `words`.
#[derive(Default)]
pub struct Table {
    /// Open addressing, so that [`Self::warm`] knows where a key will be looked for. A slot has the low
    /// half of the hash above the position plus one, or is 0.
    slots: Vec<u64>,
    words: Vec<u64>,
    len: usize,
}

#[inline]
pub fn hash(key: &[u64]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    key.iter().for_each(|&word| hasher.write_u64(word));
    hasher.finish()
}

/// Keys are a few words long, which a call to `memcmp` would not repay.
#[inline]
pub fn same(a: &[u64], b: &[u64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

impl Table {
    /// How many keys to [`warm`](Self::warm) at a time.
    pub const BATCH: usize = 64;

    pub fn len(&self) -> usize {
        self.len
    }

    /// The position that the next state would get.
    pub fn end(&self) -> usize {
        self.words.len()
    }

    pub fn positions(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().filter_map(|&slot| (slot as u32).checked_sub(1))
    }

    #[inline]
    pub fn key(&self, at: u32) -> &[u64] {
        &self.words[at as usize + 1..][..self.header(at).len as usize]
    }

    #[inline]
    pub fn header(&self, at: u32) -> Header {
        Header::unpack(self.words[at as usize])
    }

    #[inline]
    pub fn update(&mut self, at: u32, change: impl FnOnce(&mut Header)) {
        let mut header = self.header(at);
        change(&mut header);
        self.words[at as usize] = header.pack();
    }

    #[inline]
    pub fn find(&self, key: &[u64]) -> Option<u32> {
        if self.slots.is_empty() { None } else { self.probe(hash(key) as u32, key).ok() }
    }

    /// The state's position, and whether it is new. A new one has a blank header.
    #[inline]
    pub fn insert(&mut self, key: &[u64]) -> (u32, bool) {
        self.insert_hashed(hash(key), key)
    }

    #[inline]
    pub fn insert_hashed(&mut self, hash: u64, key: &[u64]) -> (u32, bool) {
        if self.len * 8 >= self.slots.len() * 5 {
            self.grow();
        }
        let hash = hash as u32;
        match self.probe(hash, key) {
            Ok(at) => (at, false),
            Err(free) => {
                let after = u32::try_from(self.words.len() + 1).expect("the memory limit comes first");
                self.slots[free] = u64::from(hash) << 32 | u64::from(after);
                self.len += 1;
                self.words.push(Header { len: key.len() as u32, ..Header::default() }.pack());
                key.iter().for_each(|&word| self.words.push(word));
                (after - 1, true)
            }
        }
    }

    /// Loads what looking up the keys with these hashes will read, so that the cache misses overlap.
    #[inline]
    pub fn warm(&self, hashes: &[u64]) {
        if self.slots.len() > CACHED_SLOTS {
            let slot = |hash: u64, further: usize| {
                self.slots[(hash as u32 as usize + further) & (self.slots.len() - 1)]
            };
            std::hint::black_box(hashes.iter().fold(0, |sum, &hash| sum ^ slot(hash, 0) ^ slot(hash, 2)));
            let position = |hash: u64| {
                let matching = |slot: u64| {
                    std::hint::select_unpredictable(slot >> 32 == hash & 0xffff_ffff, slot as u32, 0)
                };
                (0..3).fold(0, |found, further| found.max(matching(slot(hash, further)))) as usize
            };
            let ends =
                |at: usize| self.words[at.saturating_sub(1)] ^ self.words[(at + 1).min(self.words.len() - 1)];
            std::hint::black_box(hashes.iter().fold(0, |sum, &hash| sum ^ ends(position(hash))));
        }
    }

    /// The key's position, or else the slot for it.
    #[inline]
    fn probe(&self, hash: u32, key: &[u64]) -> Result<u32, usize> {
        let mut index = hash as usize;
        loop {
            index &= self.slots.len() - 1;
            let slot = self.slots[index];
            let at = (slot as u32).checked_sub(1).ok_or(index)?;
            if (slot >> 32) as u32 == hash && same(self.key(at), key) {
                return Ok(at);
            }
            index += 1;
        }
    }

    #[cold]
    fn grow(&mut self) {
        let mut slots = vec![0; (self.slots.len() * 2).max(16)];
        let mask = slots.len() - 1;
        for &slot in self.slots.iter().filter(|&&slot| slot != 0) {
            let mut index = (slot >> 32) as usize & mask;
            while slots[index] != 0 {
                index = (index + 1) & mask;
            }
            slots[index] = slot;
        }
        self.slots = slots;
    }
}
