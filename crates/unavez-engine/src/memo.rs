//! A table that gives each key a small number and a value, for good.
//!
//! Reading takes no lock, since nearly every lookup of a search is a hit.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::fast::FixedState;
use hashbrown::Equivalent;

const FIRST_SLOTS: usize = 256;

struct Record<K, V> {
    hash: u32,
    key: K,
    value: V,
}

pub struct Memo<K, V> {
    records: boxcar::Vec<Record<K, V>>,
    /// Open-addressed indexes of record numbers plus one, each twice the size of the one before.
    /// Outgrown ones stay, because a reader may still be in them.
    indexes: [OnceLock<Box<[AtomicU32]>>; 26],
    current: AtomicUsize,
    writer: Mutex<()>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self {
            records: boxcar::Vec::new(),
            indexes: std::array::from_fn(|_| OnceLock::new()),
            current: AtomicUsize::new(0),
            writer: Mutex::new(()),
        }
    }
}

impl<K, V> Memo<K, V> {
    #[inline]
    pub fn key(&self, number: u32) -> &K {
        &self.records[number as usize].key
    }

    #[inline]
    pub fn get(&self, number: u32) -> (&K, &V) {
        let record = &self.records[number as usize];
        (&record.key, &record.value)
    }

    pub fn len(&self) -> usize {
        self.records.count()
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.records.iter().map(|(_, record)| &record.key)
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
        let number = self.records.push(Record { hash: 0, key, value });
        (number as u32, &self.records[number].value)
    }

    #[inline]
    fn find<Q: Equivalent<K> + ?Sized>(&self, hash: u32, key: &Q) -> Option<(u32, &V)> {
        let index = self.indexes[self.current.load(Ordering::Acquire)].get()?;
        let mut at = hash as usize;
        loop {
            let number = index[at & (index.len() - 1)].load(Ordering::Acquire).checked_sub(1)?;
            let record = &self.records[number as usize];
            if record.hash == hash && key.equivalent(&record.key) {
                return Some((number, &record.value));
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
        let _writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = self.find(hash, key) {
            return found;
        }
        let number = self.records.push(Record { hash, key: owned, value });
        let level = self.current.load(Ordering::Relaxed);
        let index = self.indexes[level].get_or_init(|| self.index(level));
        if number < index.len() / 2 {
            place(index, hash, number);
        } else {
            self.indexes[level + 1].get_or_init(|| self.index(level + 1));
            self.current.store(level + 1, Ordering::Release);
        }
        (number as u32, &self.records[number].value)
    }

    fn index(&self, level: usize) -> Box<[AtomicU32]> {
        let index: Box<[_]> = (0..FIRST_SLOTS << level).map(|_| AtomicU32::new(0)).collect();
        if level > 0 {
            self.records.iter().for_each(|(number, record)| place(&index, record.hash, number));
        }
        index
    }
}

fn place(index: &[AtomicU32], hash: u32, number: usize) {
    let mut at = hash as usize & (index.len() - 1);
    while index[at].load(Ordering::Relaxed) != 0 {
        at = (at + 1) & (index.len() - 1);
    }
    index[at].store(number as u32 + 1, Ordering::Release);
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
