//! The memory of one execution, on top of the constants that all executions share.
//!
//! Nothing is freed before the execution ends, so values are plain handles, cycles are harmless and
//! no drop is recursive. [`limits`] bounds the total.

use std::cell::Cell;
use std::ops::Range;

use unavez_engine::Opaque;

use super::moment::Comparisons;
use super::recent::Recent;
use super::words::Words;
use super::{Id, Kind, Order, Res, Text, Trap, Value, has_mark, refuse};
use crate::limits;
use crate::symmetry::Ids;

/// Strings and objects, each kind in one allocation.
#[derive(Debug, Default)]
pub struct Store {
    text: String,
    cells: Vec<Value>,
    objects: Vec<Object>,
    /// How many keys have been put into dicts that keep their order.
    insertions: i64,
    /// Only in the constants.
    words: Words,
    /// In the constants of a loaded model, the states that its executions have unpacked lately.
    recent: Recent,
    /// In the same, its interchangeable operations.
    pub ids: Option<Ids>,
}

impl Store {
    /// Becomes a copy of another's strings and objects, with room for what a step usually adds.
    pub(super) fn copy_from(&mut self, other: &Store) {
        fn copy<T: Copy>(to: &mut Vec<T>, from: &[T], spare: usize) {
            to.clear();
            to.reserve(from.len() + spare);
            to.extend_from_slice(from);
        }
        self.text.clear();
        self.text.push_str(&other.text);
        copy(&mut self.cells, &other.cells, 256);
        copy(&mut self.objects, &other.objects, 96);
        self.insertions = other.insertions;
    }
}

#[derive(Clone, Copy, Debug)]
struct Object {
    start: u32,
    len: u32,
    capacity: u32,
    order: Order,
}

impl Object {
    fn cells(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

static NOTHING: Store = Store {
    text: String::new(),
    cells: Vec::new(),
    objects: Vec::new(),
    insertions: 0,
    words: Words::NONE,
    recent: Recent::new(),
    ids: None,
};

pub struct Heap<'a> {
    constants: &'a Store,
    own: Store,
    pub(super) fuel: Cell<usize>,
    /// The objects that a predicate may only read.
    locked: Vec<Range<u32>>,
    /// How many of its first objects are watched.
    watched: usize,
    /// Whether one of those may have changed.
    pub has_changed: bool,
    /// The object whose change was refused last.
    pub refused: Option<Id>,
    /// The engine's name for each [`Value::Opaque`].
    pub opaques: Vec<Opaque>,
    pub comparisons: Comparisons,
    /// For a table that is about to be printed, where its entries are, in the order of a loop.
    pub arranged: foldhash::HashMap<Id, Vec<usize>>,
    /// The operations to put in place of the interchangeable ones while unpacking.
    pub renaming: Option<&'a [u8]>,
    /// Whether code has done what could depend on which of those operations is which.
    pub tells_apart: Cell<bool>,
}

impl<'a> Heap<'a> {
    /// A heap for one step of a run.
    pub fn new(constants: &'a Store) -> Self {
        let own = Store {
            text: String::with_capacity(256),
            cells: Vec::with_capacity(60),
            objects: Vec::with_capacity(32),
            ..Store::default()
        };
        Self { constants, ..Self::top_level(own) }
    }

    /// A heap for the top level, where nothing is constant yet.
    pub fn top_level(own: Store) -> Self {
        Self {
            constants: &NOTHING,
            own,
            fuel: Cell::new(limits::FUEL),
            locked: Vec::new(),
            watched: 0,
            has_changed: false,
            refused: None,
            opaques: Vec::new(),
            comparisons: Comparisons::default(),
            arranged: foldhash::HashMap::default(),
            renaming: None,
            tells_apart: Cell::new(false),
        }
    }

    pub fn into_store(self) -> Store {
        self.own
    }

    pub(super) fn is_empty(&self) -> bool {
        self.own.objects.is_empty() && self.own.text.is_empty() && self.opaques.is_empty()
    }

    pub(super) fn own_mut(&mut self) -> &mut Store {
        &mut self.own
    }

    pub(super) fn recent(&self) -> &'a Recent {
        &self.constants.recent
    }

    /// Starts to watch the objects that exist now.
    pub fn watch_changes(&mut self) {
        (self.watched, self.has_changed) = (self.own.objects.len(), false);
    }

    /// Pays for work.
    #[inline]
    pub fn spend(&self, work: usize) -> Res<()> {
        let left = self.fuel.get().checked_sub(work).ok_or_else(|| Box::new(Trap::Exhausted))?;
        self.fuel.set(left);
        Ok(())
    }

    /// Does work on fuel of its own, so that a recorded step ends as any other does.
    pub fn free_of_charge<T>(&self, work: impl FnOnce() -> T) -> T {
        let fuel = self.fuel.replace(limits::FUEL);
        let result = work();
        self.fuel.set(fuel);
        result
    }

    pub fn is_constant(&self, id: Id) -> bool {
        (id.0 as usize) < self.constants.objects.len()
    }

    pub(super) fn is_top_level(&self) -> bool {
        std::ptr::eq(self.constants, &NOTHING)
    }

    /// The value for one of the engine's opaque values.
    pub fn opaque(&mut self, opaque: Opaque) -> Res<u32> {
        if let Some(known) = self.opaques.iter().position(|&known| known == opaque) {
            return Ok(known as u32);
        }
        if self.opaques.len() == limits::OPAQUES {
            let message = format!("more than {} opaque values are in use", limits::OPAQUES);
            return Err(refuse(message, "a few keys show the same bugs as many"));
        }
        self.opaques.push(opaque);
        Ok(self.opaques.len() as u32 - 1)
    }

    pub fn ids(&self) -> Option<&'a Ids> {
        self.constants.ids.as_ref()
    }

    /// Any use of a string's text may tell operations apart by their ids.
    #[inline]
    pub fn str(&self, text: Text) -> &str {
        let string = self.whole_str(text);
        self.watch_ids(string);
        string
    }

    #[inline]
    fn watch_ids(&self, string: &str) {
        if self.ids().is_some_and(|ids| ids.find(string).next().is_some()) {
            self.tells_apart.set(true);
        }
    }

    /// A string that is only stored, or compared for equality.
    #[inline]
    pub fn whole_str(&self, text: Text) -> &str {
        let (start, len) = (text.start as usize, text.len as usize);
        match start.checked_sub(self.constants.text.len()) {
            Some(start) => &self.own.text[start..start + len],
            None => &self.constants.text[start..start + len],
        }
    }

    /// A string that is about to be taken apart.
    pub fn plain(&self, text: Text) -> Res<&str> {
        let string = self.str(text);
        if !text.ascii {
            self.spend(string.len() / 16)?;
            if has_mark(string) {
                return Err(refuse(
                    "this string holds an opaque value, so it cannot be ordered, measured or taken apart",
                    "keep the parts in a tuple, such as `(req.id, unique())`",
                ));
            }
        }
        Ok(string)
    }

    /// A new string. To spell out an id is to single out its operation.
    pub fn string(&mut self, string: &str) -> Res<Value> {
        self.watch_ids(string);
        self.stored_string(string)
    }

    /// The strings among these values, one after the other.
    pub fn join(&mut self, pieces: &[Value]) -> Res<Value> {
        let texts = || {
            pieces.iter().filter_map(|piece| {
                if let Value::Str(text) = *piece { Some(self.whole_str(text)) } else { None }
            })
        };
        Self::check_length(texts().map(str::len).sum())?;
        let whole: String = texts().collect();
        if self.ids().is_some_and(|ids| !ids.joins_cleanly(texts(), &whole)) {
            self.tells_apart.set(true);
        }
        self.stored_string(&whole)
    }

    /// A string that some code had made before.
    pub(super) fn stored_string(&mut self, string: &str) -> Res<Value> {
        Self::check_length(string.len())?;
        if self.own.text.len() + string.len() > limits::TEXT_BYTES {
            return Err(Box::new(Trap::Exhausted));
        }
        let start = (self.constants.text.len() + self.own.text.len()) as u32;
        self.own.text.push_str(string);
        let text =
            Text { start, len: string.len() as u32, ascii: string.is_ascii(), word: 0, is_shared: false };
        let word = if self.is_top_level() {
            self.own.words.add(string, text)
        } else {
            self.constants.words.number(string)
        };
        Ok(Value::Str(Text { word, ..text }))
    }

    #[inline]
    pub(super) fn word(&self, word: usize) -> Text {
        if self.is_top_level() { &self.own } else { self.constants }.words.text(word)
    }

    #[inline]
    pub(super) fn same_text(&self, a: Text, b: Text) -> bool {
        a.word == b.word && (a.word != 0 || self.whole_str(a) == self.whole_str(b))
    }

    #[inline]
    pub fn check_length(length: usize) -> Res<()> {
        if length <= limits::LENGTH {
            return Ok(());
        }
        Err(too_large())
    }

    #[inline]
    pub fn items(&self, id: Id) -> &[Value] {
        match (id.0 as usize).checked_sub(self.constants.objects.len()) {
            Some(own) => &self.own.cells[self.own.objects[own].cells()],
            None => &self.constants.cells[self.constants.objects[id.0 as usize].cells()],
        }
    }

    pub fn order(&self, id: Id) -> Order {
        match (id.0 as usize).checked_sub(self.constants.objects.len()) {
            Some(own) => self.own.objects[own].order,
            None => self.constants.objects[id.0 as usize].order,
        }
    }

    pub(super) fn set_order(&mut self, id: Id, order: Order) -> Res<()> {
        self.writable(id).map(|own| self.own.objects[own].order = order)
    }

    /// The first of `count` numbers that are higher than any before.
    pub(super) fn next_insertions(&mut self, count: usize) -> i64 {
        self.own.insertions += count as i64;
        self.own.insertions - count as i64
    }

    /// The row of a value that is an object; nothing for any other.
    #[inline]
    pub fn parts(&self, value: Value) -> &[Value] {
        if let Value::Obj(_, id) = value { self.items(id) } else { &[] }
    }

    /// A copy of an object's row, at a price in fuel.
    pub fn copied(&self, id: Id) -> Res<Vec<Value>> {
        self.spend(self.items(id).len() / 4)?;
        Ok(self.items(id).to_vec())
    }

    #[inline]
    pub fn make(&mut self, kind: Kind, items: &[Value]) -> Res<Value> {
        let id = self.add_object(kind, items.len())?;
        self.own.cells.extend_from_slice(items);
        Ok(Value::Obj(kind, id))
    }

    /// A new object whose row is still to be filled in, and where that starts, for [`Heap::fill`].
    #[inline]
    pub(super) fn blank(&mut self, kind: Kind, len: usize) -> Res<(Id, usize)> {
        let (id, start) = (self.add_object(kind, len)?, self.own.cells.len());
        self.own.cells.resize(start + len, Value::Unbound);
        Ok((id, start))
    }

    #[inline]
    pub(super) fn fill(&mut self, cell: usize, value: Value) {
        self.own.cells[cell] = value;
    }

    /// An object whose row the caller must now add to the cells.
    #[inline]
    fn add_object(&mut self, kind: Kind, len: usize) -> Res<Id> {
        if len > limits::LENGTH {
            Self::check_length(len / kind.stride())?;
        }
        let (id, start) = (self.next_id(), self.room_for(len)?);
        self.own.objects.push(Object { start, len: len as u32, capacity: len as u32, order: Order::ByKey });
        Ok(id)
    }

    /// Where that many more cells would start.
    #[inline]
    fn room_for(&self, cells: usize) -> Res<u32> {
        let start = self.own.cells.len();
        if start + cells + self.own.objects.len() > limits::CELLS {
            return Err(Box::new(Trap::Exhausted));
        }
        Ok(start as u32)
    }

    pub fn next_id(&self) -> Id {
        Id((self.constants.objects.len() + self.own.objects.len()) as u32)
    }

    /// Forbids changes to every object made since `first`.
    pub fn lock_since(&mut self, first: Id) {
        self.locked.push(first.0..self.next_id().0);
    }

    /// Where a changeable object is in this execution's own store.
    #[inline]
    pub fn writable(&mut self, id: Id) -> Res<usize> {
        if self.is_constant(id) {
            self.refused = Some(id);
            return Err(refuse(
                "this value is defined at the top level and is constant",
                "keep such state in a service: `Memory()` is what one process remembers until it restarts, and \
                 `Table()` is a database; both have `get`, `put` and `insert`",
            ));
        }
        if self.locked.iter().any(|range| range.contains(&id.0)) {
            return Err(refuse(
                "an invariant or a goal must change nothing",
                "read with `get` instead of `setdefault` or `pop`, use `sorted`, or change a copy",
            ));
        }
        let own = id.0 as usize - self.constants.objects.len();
        self.has_changed |= own < self.watched;
        Ok(own)
    }

    #[inline]
    pub fn items_mut(&mut self, id: Id) -> Res<&mut [Value]> {
        let own = self.writable(id)?;
        Ok(&mut self.own.cells[self.own.objects[own].cells()])
    }

    /// Replaces part of an object's row.
    pub fn splice(&mut self, (kind, id): (Kind, Id), range: Range<usize>, with: &[Value]) -> Res<()> {
        let own = self.writable(id)?;
        let mut object = self.own.objects[own];
        let old = object.len as usize;
        let len = old - range.len() + with.len();
        Self::check_length(len / kind.stride())?;
        self.spend(with.len() / 4 + (old - range.end) / 512)?;
        if len > object.capacity as usize {
            let capacity = len.max(old * 2).max(4);
            let start = self.room_for(capacity)?;
            self.own.cells.resize(start as usize + capacity, Value::Unbound);
            self.own.cells.copy_within(object.cells(), start as usize);
            object = Object { start, capacity: capacity as u32, ..object };
        }
        let row = &mut self.own.cells[object.start as usize..];
        row.copy_within(range.end..old, range.start + with.len());
        row[range.start..range.start + with.len()].copy_from_slice(with);
        self.own.objects[own] = Object { len: len as u32, ..object };
        Ok(())
    }

    /// Adds to the end of a list.
    pub fn append(&mut self, list: Id, items: &[Value]) -> Res<()> {
        let end = self.items(list).len();
        self.splice((Kind::List, list), end..end, items)
    }

    /// Replaces an object's whole row.
    pub fn replace(&mut self, (kind, id): (Kind, Id), items: &[Value]) -> Res<()> {
        self.splice((kind, id), 0..self.items(id).len(), items)
    }

    /// Each object that can be reached from the roots, once.
    pub fn objects_in(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let (mut seen, mut found) = (foldhash::HashSet::default(), Vec::new());
        let mut pending: Vec<Value> = roots.into_iter().collect();
        while let Some(value) = pending.pop() {
            if let Value::Obj(_, id) = value
                && seen.insert(id)
            {
                found.push(value);
                pending.extend(self.items(id));
            }
        }
        found
    }
}

#[cold]
fn too_large() -> Box<Trap> {
    let message = format!("this value is too large: the limit is {} items or bytes", limits::LENGTH);
    refuse(message, "a model needs only a few items of each kind to show a bug")
}

/// The depth inside one more collection.
#[inline]
pub(super) fn deeper(depth: usize) -> Res<usize> {
    if depth < limits::DEPTH {
        return Ok(depth + 1);
    }
    Err(too_deep())
}

#[cold]
fn too_deep() -> Box<Trap> {
    let message = format!("this value contains itself, or is nested more than {} deep", limits::DEPTH);
    refuse(message, "keep a flat list or dict instead")
}
