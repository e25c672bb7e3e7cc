//! A table that gives each key a small number and a value, for good.
//!
//! Reading takes no lock, since nearly every lookup of a search is a hit.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::fast::FixedState;
use hashbrown::Equivalent;

const FIRST_SLOTS: usize = 64;
const GROWTH: usize = 4;

/// On cache lines of its own, so that writing it does not slow the readers of what is beside it.
#[derive(Default)]
#[repr(align(64))]
pub struct Apart<T>(pub T);

pub struct Memo<K, V> {
    records: boxcar::Vec<(K, V)>,
    /// Open-addressed indexes, each [`GROWTH`] times the size of the one before. Outgrown ones stay, because a reader
    /// may still be in them. A slot has the key's hash above its record's number plus one, or is 0.
    indexes: [OnceLock<Box<[AtomicU64]>>; 14],
    current: AtomicUsize,
    /// The number of records in the index. Writers hold its lock.
    indexed: Apart<Mutex<usize>>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self {
            records: boxcar::Vec::new(),
            indexes: std::array::from_fn(|_| OnceLock::new()),
            current: AtomicUsize::new(0),
            indexed: Apart(Mutex::new(0)),
        }
    }
}

impl<K, V> Memo<K, V> {
    #[inline]
    pub fn key(&self, number: u32) -> &K {
        &self.records[number as usize].0
    }

    #[inline]
    pub fn get(&self, number: u32) -> (&K, &V) {
        let (key, value) = &self.records[number as usize];
        (key, value)
    }

    pub fn len(&self) -> usize {
        self.records.count()
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.records.iter().map(|(_, record)| &record.0)
    }

    /// The number and the value of `key`. `make` runs unlocked, so two threads may both run it.
    #[inline]
    pub fn find_or<Q>(&self, key: &Q, make: impl FnOnce() -> (K, V)) -> (u32, &V)
    where
        Q: Hash + Equivalent<K> + ?Sized,
    {
        let hash = FixedState::default().hash_one(key) as u32;
        self.find(hash, key).unwrap_or_else(|| self.insert(hash, key, make))
    }

    /// Keeps a value that no lookup will find.
    pub fn keep(&self, key: K, value: V) -> (u32, &V) {
        let number = self.records.push((key, value));
        (number as u32, &self.records[number].1)
    }

    #[inline]
    fn find<Q: Equivalent<K> + ?Sized>(&self, hash: u32, key: &Q) -> Option<(u32, &V)> {
        let index = self.indexes[self.current.load(Ordering::Acquire)].get()?;
        let mut at = hash as usize;
        loop {
            let slot = index[at & (index.len() - 1)].load(Ordering::Acquire);
            let number = (slot as u32).checked_sub(1)?;
            if (slot >> 32) as u32 == hash
                && let (known, value) = self.get(number)
                && key.equivalent(known)
            {
                return Some((number, value));
            }
            at = at.wrapping_add(1);
        }
    }

    #[cold]
    fn insert<Q: Equivalent<K> + ?Sized>(
        &self,
        hash: u32,
        key: &Q,
        make: impl FnOnce() -> (K, V),
    ) -> (u32, &V) {
        let (owned, value) = make();
        let mut indexed = self.indexed.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = self.find(hash, key) {
            return found;
        }
        let number = self.records.push((owned, value));
        let level = self.current.load(Ordering::Relaxed);
        let index = self.indexes[level].get_or_init(|| empty(FIRST_SLOTS));
        place(index, u64::from(hash) << 32 | (number as u64 + 1));
        *indexed += 1;
        if *indexed > index.len() / 8 * 5 {
            let larger = self.indexes[level + 1].get_or_init(|| empty(index.len() * GROWTH));
            let slots = index.iter().map(|slot| slot.load(Ordering::Relaxed));
            slots.filter(|&slot| slot != 0).for_each(|slot| place(larger, slot));
            self.current.store(level + 1, Ordering::Release);
        }
        (number as u32, &self.records[number].1)
    }
}

fn empty(slots: usize) -> Box<[AtomicU64]> {
    (0..slots).map(|_| AtomicU64::new(0)).collect()
}

fn place(index: &[AtomicU64], slot: u64) {
    let mut at = (slot >> 32) as usize & (index.len() - 1);
    while index[at].load(Ordering::Relaxed) != 0 {
        at = (at + 1) & (index.len() - 1);
    }
    index[at].store(slot, Ordering::Release);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_agree_on_every_number() {
        let memo = Memo::<u64, u64>::default();
        let fill = || (0..20_000).map(|key| memo.find_or(&key, || (key, key * 2)).0).collect::<Vec<_>>();
        let (first, second) = std::thread::scope(|scope| {
            let other = scope.spawn(fill);
            (fill(), other.join().unwrap())
        });
        assert_eq!(first, second);
        assert_eq!(memo.keys().count(), 20_000);
        assert_eq!(memo.get(first[777]), (&777, &1554));
    }
}
