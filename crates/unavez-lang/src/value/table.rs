//! Dicts and sets: rows that are sorted by key, so that equal contents are equal rows.

use super::heap::deeper;
use super::{Exc, Heap, Id, Kind, Name, Order, Res, Value, refuse, throw};

impl Heap<'_> {
    /// Checks that a value can be a key. That also bounds the cost of comparing it.
    #[inline]
    pub(super) fn check_key(&self, key: Value, depth: usize) -> Res<()> {
        match key {
            Value::Str(text) => self.spend(1 + text.len as usize / 256),
            Value::Obj(kind, id) => self.check_object_key(kind, id, depth),
            _ => self.spend(1),
        }
    }

    fn check_object_key(&self, kind: Kind, id: Id, depth: usize) -> Res<()> {
        self.spend(1)?;
        match kind {
            Kind::Tuple | Kind::FrozenSet => {
                let depth = deeper(depth)?;
                self.items(id).iter().try_for_each(|&item| self.check_key(item, depth))
            }
            Kind::List | Kind::Dict | Kind::Set | Kind::Keys | Kind::Items => {
                Err(throw(Exc::TypeError, format!("unhashable type: '{}'", kind.name())))
            }
            _ => Err(refuse(
                format!("a value of type {} cannot be a key or a member of a set", kind.name()),
                "use a string, a number or a tuple that stands for it",
            )),
        }
    }

    pub fn is_key(&self, key: Value) -> bool {
        self.check_key(key, 0).is_ok()
    }

    /// Where in the row a key is, or where it belongs.
    fn search(&self, (kind, id): (Kind, Id), key: Value) -> Res<Result<usize, usize>> {
        // As in CPython, a set can be looked up among frozen sets.
        let key = match key {
            Value::Obj(Kind::Set, set) if kind != Kind::Dict => Value::Obj(Kind::FrozenSet, set),
            _ => key,
        };
        self.check_key(key, 0)?;
        let row = self.items(id);
        Ok(if kind.stride() == 2 {
            let found = row.as_chunks::<2>().0.binary_search_by(|entry| self.key_order(entry[0], key));
            found.map(|at| at * 2).map_err(|at| at * 2)
        } else {
            row.binary_search_by(|&member| self.key_order(member, key))
        })
    }

    /// A dict's value for a key, or a set's equal member.
    pub fn lookup(&self, table: Value, key: Value) -> Res<Option<Value>> {
        let Value::Obj(kind, id) = table else { return Ok(None) };
        Ok(self.search((kind, id), key)?.ok().map(|at| self.items(id)[at + kind.stride() - 1]))
    }

    /// The dict behind a view, or the value itself.
    pub fn table_of(&self, value: Value) -> Value {
        match value {
            Value::Obj(Kind::Keys | Kind::Values | Kind::Items, id) => self.items(id)[0],
            _ => value,
        }
    }

    /// The attributes of a service, by name.
    pub fn attributes(&self, instance: Value) -> impl Iterator<Item = (Name, Value)> {
        self.parts(instance).chunks(2).filter_map(|entry| match *entry {
            [Value::Name(name), value] => Some((name, value)),
            _ => None,
        })
    }

    #[inline]
    pub fn attribute(&self, instance: Value, wanted: Name) -> Option<Value> {
        let entries = self.parts(instance).as_chunks::<2>().0;
        let name = |entry: &[Value; 2]| if let Value::Name(name) = entry[0] { name } else { wanted };
        entries.binary_search_by_key(&wanted, name).ok().map(|at| entries[at][1])
    }

    /// Whether a dict, a set or a `keys()` view has a key.
    pub fn has_key(&self, table: Value, key: Value) -> Res<bool> {
        Ok(self.lookup(self.table_of(table), key)?.is_some())
    }

    /// Adds a member, or a key with its value. An equal key that is there already stays.
    pub fn insert(&mut self, table: (Kind, Id), entry: &[Value]) -> Res<()> {
        if entry[0].is(Kind::Set) {
            self.check_key(entry[0], 0)?;
        }
        match self.search(table, entry[0])? {
            Ok(at) => self.items_mut(table.1)?[at + 1..at + entry.len()].copy_from_slice(&entry[1..]),
            Err(at) => {
                self.splice(table, at..at, entry)?;
                self.note_entry(table.1, at, true)?;
            }
        }
        Ok(())
    }

    /// Adds many entries, in time that does not depend on their order.
    pub fn insert_all(&mut self, (kind, id): (Kind, Id), entries: &[Value]) -> Res<()> {
        if entries.len() < 1000 {
            return entries.chunks(kind.stride()).try_for_each(|entry| self.insert((kind, id), entry));
        }
        if let Order::Inserted(_) = self.order(id) {
            let known = self.places(kind, id).into_iter().flat_map(|at| &self.items(id)[at..at + 2]);
            return self.refill_in_order(id, &known.chain(entries).copied().collect::<Vec<_>>());
        }
        let row = self.table_row(kind, &[self.items(id), entries].concat())?;
        self.replace((kind, id), &row)
    }

    /// Removes a key and returns what [`Heap::lookup`] would have.
    pub fn remove(&mut self, (kind, id): (Kind, Id), key: Value) -> Res<Option<Value>> {
        self.writable(id)?;
        let Ok(at) = self.search((kind, id), key)? else { return Ok(None) };
        let value = self.items(id)[at + kind.stride() - 1];
        self.splice((kind, id), at..at + kind.stride(), &[])?;
        self.note_entry(id, at, false)?;
        Ok(Some(value))
    }

    /// The row of a table with these entries. Of equal keys the first stays, with the last value.
    pub fn table_row(&self, kind: Kind, entries: &[Value]) -> Res<Vec<Value>> {
        let keys = || entries.iter().step_by(kind.stride()).copied();
        keys().try_for_each(|key| self.check_key(key, 0))?;
        if keys().is_sorted_by(|&a, &b| self.key_order(a, b).is_lt()) {
            return Ok(entries.to_vec());
        }
        let mut sorted: Vec<&[Value]> = entries.chunks(kind.stride()).collect();
        sorted.sort_by(|a, b| self.key_order(a[0], b[0]));
        let mut row = Vec::with_capacity(entries.len());
        for equal in sorted.chunk_by(|a, b| self.key_order(a[0], b[0]).is_eq()) {
            row.push(equal[0][0]);
            row.extend(&equal[equal.len() - 1][1..]);
        }
        Ok(row)
    }

    /// A new object of any kind. A table forgets the order of the entries.
    pub fn build(&mut self, kind: Kind, entries: &[Value]) -> Res<Value> {
        if !kind.is_table() {
            return self.make(kind, entries);
        }
        let row = self.table_row(kind, entries)?;
        self.make(kind, &row)
    }
}
