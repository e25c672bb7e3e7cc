//! Iteration.

use super::Machine;
use crate::value::{Exc, Heap, Kind, Order, Progression, Res, Value, refuse, throw};

impl Machine<'_> {
    /// The keys of a dict, a set or a view.
    fn keys(&mut self, source: Value, ordered: bool) -> Res<Vec<Value>> {
        let table = self.heap.table_of(source);
        if let Value::Obj(kind, id) = table
            && (!ordered || self.heap.sorts_for_certain())
            && !matches!(self.heap.order(id), Order::Inserted(_))
        {
            self.heap.spend(self.heap.items(id).len() / 4)?;
            return Ok(self.heap.items(id).iter().step_by(kind.stride()).copied().collect());
        }
        let places = self.places(table, ordered)?;
        Ok(places.into_iter().map(|at| self.heap.parts(table)[at]).collect())
    }

    /// What a dict, a set or a view gives for a key.
    pub(super) fn item_for(&mut self, source: Value, key: Value) -> Res<Value> {
        let changed = || throw(Exc::RuntimeError, "dictionary keys changed during iteration");
        let value = self.heap.lookup(self.heap.table_of(source), key)?.ok_or_else(changed)?;
        match source.kind() {
            Some(Kind::Values) => Ok(value),
            Some(Kind::Items) => self.heap.make(Kind::Tuple, &[key, value]),
            _ => Ok(key),
        }
    }

    pub(super) fn iterate(&mut self, source: Value, ordered: bool) -> Res<Value> {
        match source {
            Value::Obj(kind, _) if kind.is_iterator() => Ok(source),
            Value::Obj(Kind::Tuple | Kind::List | Kind::Range, _) => {
                self.heap.make(Kind::Cursor, &[source, Value::Int(0), Value::Int(1)])
            }
            _ if self.is_keyed(source) => {
                let keys = self.keys(source, ordered)?;
                self.scan(source, keys.into_iter().rev())
            }
            _ => {
                let items = self.collect(source, ordered)?;
                let items = self.heap.make(Kind::Tuple, &items)?;
                self.iterate(items, ordered)
            }
        }
    }

    pub(super) fn is_keyed(&self, source: Value) -> bool {
        self.heap.table_of(source).kind().is_some_and(Kind::is_table)
    }

    fn scan(&mut self, source: Value, last_first: impl ExactSizeIterator<Item = Value>) -> Res<Value> {
        let row: Vec<Value> =
            [source, Value::count(last_first.len())].into_iter().chain(last_first).collect();
        self.heap.make(Kind::Scan, &row)
    }

    pub(super) fn reversed(&mut self, source: Value) -> Res<Value> {
        match source {
            Value::Obj(Kind::Dict | Kind::Keys | Kind::Values | Kind::Items, _) => {
                let keys = self.keys(source, true)?;
                self.scan(source, keys.into_iter())
            }
            Value::Obj(Kind::Tuple | Kind::List | Kind::Range, _) => {
                let last = self.len(source)? - 1;
                self.heap.make(Kind::Cursor, &[source, Value::Int(last), Value::Int(-1)])
            }
            Value::Str(_) => {
                let characters = self.collect(source, true)?;
                let characters = self.heap.make(Kind::Tuple, &characters)?;
                self.reversed(characters)
            }
            _ => Err(throw(Exc::TypeError, format!("'{}' object is not reversible", self.type_name(source)))),
        }
    }

    /// The next item of an iterator that is not a generator.
    pub(super) fn advance(&mut self, iterator: Value) -> Res<Option<Value>> {
        let id = iterator.id();
        match (iterator.is(Kind::Cursor), self.heap.items(id)) {
            (true, &[source, Value::Int(at), Value::Int(step)]) => {
                let item = usize::try_from(at).ok().and_then(|at| self.nth(source, at));
                self.heap.items_mut(id)?[1] = Value::Int(if item.is_some() { at + step } else { -1 });
                Ok(item)
            }
            (false, &[source, len, ref keys @ ..]) => {
                if self.heap.length(source) != Some(len.index() as u64) {
                    let what = if source.is(Kind::Set) { "Set" } else { "dictionary" };
                    return Err(throw(Exc::RuntimeError, format!("{what} changed size during iteration")));
                }
                let (key, end) = (keys.last().copied(), keys.len() + 2);
                self.heap.splice((Kind::Scan, id), if key.is_some() { end - 1..end } else { 0..end }, &[])?;
                // A loop over a sorted table that has not changed need not search for its next key.
                let table = self.heap.table_of(source);
                let stride = table.kind().map_or(1, Kind::stride);
                let row = self.heap.parts(table);
                match (key, &row[row.len() - (end - 2) * stride..], source.kind()) {
                    (Some(key), &[next, value, ..], Some(Kind::Values)) if next == key => Ok(Some(value)),
                    (Some(key), &[next, value, ..], Some(Kind::Items)) if next == key => {
                        self.heap.make(Kind::Tuple, &[key, value]).map(Some)
                    }
                    (Some(key), &[next, ..], _) if next == key => Ok(Some(key)),
                    _ => key.map(|key| self.item_for(source, key)).transpose(),
                }
            }
            _ => Ok(None),
        }
    }

    /// An item of a tuple, a list or a range.
    pub(super) fn nth(&self, sequence: Value, at: usize) -> Option<Value> {
        let row = self.heap.parts(sequence);
        if !sequence.is(Kind::Range) {
            return row.get(at).copied();
        }
        let range = Progression::of(row);
        ((at as u64) < range.len()).then(|| Value::Int(range.at(at as i128) as i64))
    }

    /// All the items of an iterable. Unless `ordered`, the caller must ignore their order.
    pub(super) fn collect(&mut self, source: Value, ordered: bool) -> Res<Vec<Value>> {
        match source {
            Value::Obj(Kind::Tuple | Kind::List, id) => self.heap.copied(id),
            Value::Obj(Kind::Values | Kind::Items, _) => {
                let table = self.heap.table_of(source);
                let places = self.places(table, ordered)?;
                let item = |at: usize| match self.heap.parts(table)[at..] {
                    [key, value, ..] if source.is(Kind::Items) => self.heap.make(Kind::Tuple, &[key, value]),
                    _ => Ok(self.heap.parts(table)[at + 1]),
                };
                places.into_iter().map(item).collect()
            }
            _ if self.is_keyed(source) => self.keys(source, ordered),
            Value::Str(text) => {
                let text = self.heap.plain(text)?.to_owned();
                self.heap.spend(text.len())?;
                text.chars().map(|c| self.heap.string(c.encode_utf8(&mut [0; 4]))).collect()
            }
            Value::Obj(Kind::Range, id) => {
                let range = Progression::of(self.heap.items(id));
                let len = range.len() as usize;
                Heap::check_length(len).and_then(|()| self.heap.spend(len))?;
                let (start, step) = (range.start as i64, range.step as i64);
                Ok((0..len as i64).map(|at| Value::Int(start.wrapping_add(at.wrapping_mul(step)))).collect())
            }
            Value::Obj(Kind::Cursor | Kind::Scan, _) => {
                let (iterator, mut items) = (self.iterate(source, ordered)?, Vec::new());
                while let Some(item) = self.advance(iterator)? {
                    items.push(item);
                    Heap::check_length(items.len())?;
                }
                self.heap.spend(items.len()).map(|()| items)
            }
            Value::Obj(Kind::Generator, _) => {
                Err(refuse("a generator is not supported here", "wrap it in `list(...)`"))
            }
            Value::Opaque(_) => Err(refuse("an opaque value cannot be taken apart", "compare it with `==`")),
            _ => {
                Err(self
                    .not_a_collection(source, format!("'{}' object is not iterable", self.type_name(source))))
            }
        }
    }

    pub(super) fn unpack(&mut self, count: usize, star: Option<usize>) -> Res<()> {
        let source = self.pop();
        let mut items = self.collect(source, true).map_err(|trap| match *trap {
            crate::value::Trap::Throw(Exc::TypeError, _) => {
                throw(Exc::TypeError, format!("cannot unpack non-iterable {} object", self.type_name(source)))
            }
            _ => trap,
        })?;
        let (least, got) = (count - usize::from(star.is_some()), items.len());
        if got < least {
            let expected = if star.is_some() { format!("at least {least}") } else { least.to_string() };
            return Err(throw(
                Exc::ValueError,
                format!("not enough values to unpack (expected {expected}, got {got})"),
            ));
        }
        if let Some(star) = star {
            let rest = star..star + got - least;
            let list = self.heap.make(Kind::List, &items[rest.clone()])?;
            items.splice(rest, [list]);
        } else if got > count {
            return Err(throw(Exc::ValueError, format!("too many values to unpack (expected {count})")));
        }
        self.stack.extend(items.iter().rev());
        Ok(())
    }
}
