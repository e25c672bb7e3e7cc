//! A map whose reads and writes appear in traces.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use unavez_engine::{Access, Value};

/// A map for the state of a service. It notes each read and write, from which a report works out
/// the cause of a bug. Any other collection is checked as well, but its bugs may go unnamed.
///
/// ```
/// let mut stock = unavez_harness::Rows::new("stock");
/// assert_eq!(stock.insert("bolts", 3), None);
/// assert_eq!(stock.get("bolts"), Some(&3));
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rows<K, V> {
    name: &'static str,
    entries: BTreeMap<K, V>,
}

thread_local! {
    /// `Some` while a step runs for a trace.
    static NOTES: RefCell<Option<Vec<Access>>> = const { RefCell::new(None) };
}

/// Runs `code`, which must not unwind, and returns what it read and wrote.
pub(crate) fn noting<T>(wanted: bool, code: impl FnOnce() -> T) -> (T, Vec<Access>) {
    NOTES.set(wanted.then(Vec::new));
    (code(), NOTES.take().unwrap_or_default())
}

fn note(access: impl FnOnce() -> Access) {
    // A user's `Debug` may itself read rows, which are then not noted.
    if let Some(mut notes) = NOTES.take() {
        notes.push(access());
        NOTES.set(Some(notes));
    }
}

fn shown(value: Option<impl Debug>) -> Option<Value> {
    value.map(|value| crate::show::value(&value))
}

impl<K: Ord + Debug, V: Debug> Rows<K, V> {
    /// An empty map, which traces call `name`.
    pub fn new(name: &'static str) -> Self {
        Self { name, entries: BTreeMap::new() }
    }

    /// The value under `key`.
    pub fn get<Q: Ord + Debug + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        let value = self.entries.get(key);
        note(|| self.read(Some(key), value));
        value
    }

    /// Stores `value`, and returns what it replaced.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        note(|| self.write(&key, Some(&value)));
        self.entries.insert(key, value)
    }

    /// Frees `key`, and returns what it held.
    pub fn remove<Q: Ord + Debug + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        note(|| self.write(key, None));
        self.entries.remove(key)
    }

    /// Every entry, in the order of the keys.
    pub fn all(&self) -> &BTreeMap<K, V> {
        note(|| self.read(None::<&K>, Some(&self.entries)));
        &self.entries
    }

    fn read(&self, key: Option<impl Debug>, value: Option<impl Debug>) -> Access {
        Access::read(self.name, shown(key), shown(value))
    }

    fn write<Q: Ord + Debug + ?Sized>(&self, key: &Q, value: Option<&V>) -> Access
    where
        K: Borrow<Q>,
    {
        Access { write: true, before: shown(self.entries.get(key)), ..self.read(Some(key), value) }
    }
}

impl<K: Debug, V: Debug> Debug for Rows<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}
