//! A store in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use crate::{Failure, Key, Record, Time, Write, asynchronous, blocking};

/// The contents of a [`MemoryStore`], as a plain value with the methods of a
/// [`Store`](blocking::Store).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Records {
    by_key: BTreeMap<Key, Record>,
    /// The open records, so that a pass does not grow with the settled ones.
    by_next_check: BTreeSet<(Time, Key)>,
}

impl Records {
    /// Stores `record` if its key is free.
    pub fn insert(&mut self, record: &Record) -> Write {
        match self.load(&record.key) {
            Some(stored) => Write::Refused(Box::new(stored.clone())),
            None => self.put(record),
        }
    }

    /// Stores `record` if the stored one has this `version`. `None` if there is no stored one.
    pub fn replace(&mut self, version: u32, record: &Record) -> Option<Write> {
        let stored = self.load(&record.key)?;
        Some(if stored.version == version {
            self.put(record)
        } else {
            Write::Refused(Box::new(stored.clone()))
        })
    }

    /// The record with this key.
    pub fn load(&self, key: &Key) -> Option<&Record> {
        self.by_key.get(key)
    }

    /// Up to `limit` records whose next check is `now` or earlier, earliest first.
    pub fn list_due(&self, now: Time, limit: u32) -> Vec<Record> {
        let due = self.by_next_check.iter().take_while(|(next_check, _)| *next_check <= now);
        due.take(limit as usize).map(|(_, key)| self.by_key[key].clone()).collect()
    }

    /// Every record, in the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.by_key.values()
    }

    fn put(&mut self, record: &Record) -> Write {
        let entry = |record: &Record| Some((record.next_check()?, record.key.clone()));
        if let Some(old) = self.by_key.insert(record.key.clone(), record.clone()).as_ref().and_then(entry) {
            self.by_next_check.remove(&old);
        }
        self.by_next_check.extend(entry(record));
        Write::Done
    }
}

/// Exclusive access to [`Records`]. Another lock, such as loom's, can stand in for the standard one.
pub trait Lock {
    /// Runs `work` while nobody else has the records.
    fn with<T>(&self, work: impl FnOnce(&mut Records) -> T) -> T;
}

impl Lock for Mutex<Records> {
    fn with<T>(&self, work: impl FnOnce(&mut Records) -> T) -> T {
        // No method of `Records` panics half-way, so a poisoned lock guards sound records.
        work(&mut self.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A thread-safe store for both drivers. It forgets nothing while its process lives, and everything
/// when that ends, so it guards only against retries within one process.
///
/// ```
/// use unavez_protocol::{Key, MemoryStore, blocking::Store};
///
/// let store = MemoryStore::new();
/// assert_eq!(store.load(&Key::new("account-7", "charge", "order-1")?)?, None);
/// # Ok::<(), unavez_protocol::Failure>(())
/// ```
#[derive(Debug, Default)]
pub struct MemoryStore<L = Mutex<Records>>(L);

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<L: Lock> MemoryStore<L> {
    /// A store of the records behind `lock`.
    pub fn with_lock(lock: L) -> Self {
        Self(lock)
    }
}

impl<L: Lock> blocking::Store for MemoryStore<L> {
    fn insert(&self, record: &Record) -> Result<Write, Failure> {
        Ok(self.0.with(|records| records.insert(record)))
    }

    fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        self.0.with(|records| records.replace(version, record)).ok_or_else(|| "no record has this key".into())
    }

    fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        Ok(self.0.with(|records| records.load(key).cloned()))
    }

    fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        Ok(self.0.with(|records| records.list_due(now, limit)))
    }
}

impl<L: Lock + Send + Sync> asynchronous::Store for MemoryStore<L> {
    async fn insert(&self, record: &Record) -> Result<Write, Failure> {
        blocking::Store::insert(self, record)
    }

    async fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        blocking::Store::replace(self, version, record)
    }

    async fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        blocking::Store::load(self, key)
    }

    async fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        blocking::Store::list_due(self, now, limit)
    }
}
