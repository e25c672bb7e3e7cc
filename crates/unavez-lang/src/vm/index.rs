//! Subscripts and slices.

use super::Machine;
use crate::value::{Exc, Kind, Progression, Res, Text, Value, overflow, refuse, throw};

impl Machine<'_> {
    pub(super) fn len(&self, value: Value) -> Res<i64> {
        let len = match value {
            Value::Str(text) if text.ascii => self.heap.str(text).len() as u64,
            Value::Str(text) => self.heap.plain(text)?.chars().count() as u64,
            _ => self.heap.length(value).ok_or_else(|| {
                self.not_a_collection(
                    value,
                    format!("object of type '{}' has no len()", self.type_name(value)),
                )
            })?,
        };
        i64::try_from(len).map_err(|_| overflow())
    }

    /// Where an index, perhaps negative, points in a sequence.
    pub(super) fn place_in(&self, sequence: Value, index: Value, what: &str) -> Res<usize> {
        let Some(index) = index.as_int() else {
            let (sequence, index) = (sequence.type_name(), self.type_name(index));
            return Err(throw(
                Exc::TypeError,
                format!("{sequence} indices must be integers or slices, not {index}"),
            ));
        };
        let len = self.len(sequence)?;
        let at = if index < 0 { index + len } else { index };
        if (0..len).contains(&at) {
            Ok(at as usize)
        } else {
            Err(throw(Exc::IndexError, format!("{what} index out of range")))
        }
    }

    fn selection(&self, sequence: Value, slice: Value) -> Res<Progression> {
        Progression::slice(self.heap.parts(slice), self.len(sequence)? as u64)
    }

    pub(super) fn index(&mut self, container: Value, key: Value) -> Res<Value> {
        match container {
            Value::Obj(Kind::Dict, _) => {
                self.heap.lookup(container, key)?.map_or_else(|| self.key_error(key), Ok)
            }
            Value::Obj(kind @ (Kind::Tuple | Kind::List), id) if key.is(Kind::Slice) => {
                let row = self.heap.items(id);
                let items: Vec<Value> = self.selection(container, key)?.indices().map(|at| row[at]).collect();
                self.heap.make(kind, &items)
            }
            Value::Obj(Kind::Range, id) if key.is(Kind::Slice) => {
                let (range, part) = (Progression::of(self.heap.items(id)), self.selection(container, key)?);
                let row = [range.at(part.start), range.at(part.stop), range.step * part.step];
                let row = row.map(|n| i64::try_from(n).map(Value::Int).map_err(|_| overflow()));
                self.heap.make(Kind::Range, &row.into_iter().collect::<Res<Vec<_>>>()?)
            }
            Value::Obj(kind @ (Kind::Tuple | Kind::List | Kind::Range), _) => {
                let what = if kind == Kind::Range { "range object" } else { kind.name() };
                Ok(self.nth(container, self.place_in(container, key, what)?).unwrap_or(Value::None))
            }
            Value::Str(text) => self.substring(text, key),
            Value::Opaque(_) => Err(refuse("an opaque value cannot be taken apart", "compare it with `==`")),
            Value::Builtin(_) => {
                Err(refuse("a generic type is not supported as a value", "use it only in annotations"))
            }
            _ => Err(self.not_a_collection(
                container,
                format!("'{}' object is not subscriptable", self.type_name(container)),
            )),
        }
    }

    fn substring(&mut self, text: Text, key: Value) -> Res<Value> {
        let whole = Value::Str(text);
        let selected = if key.is(Kind::Slice) {
            self.selection(whole, key)?
        } else {
            let start = self.place_in(whole, key, "string")? as i128;
            Progression { start, stop: start + 1, step: 1 }
        };
        let string = self.heap.str(text);
        let part: String = if text.ascii {
            selected.indices().map(|at| char::from(string.as_bytes()[at])).collect()
        } else {
            let characters: Vec<char> = string.chars().collect();
            selected.indices().map(|at| characters[at]).collect()
        };
        self.heap.string(&part)
    }

    pub(super) fn store_index(&mut self, container: Value, key: Value, value: Value) -> Res<()> {
        match container {
            Value::Obj(Kind::Dict, id) => self.insert_entries(id, &[key, value]),
            Value::Obj(Kind::List, id) if key.is(Kind::Slice) => {
                let (part, items) = (self.selection(container, key)?, self.collect(value, true)?);
                if part.step == 1 {
                    let range = part.start as usize..part.stop.max(part.start) as usize;
                    return self.heap.splice((Kind::List, id), range, &items);
                }
                let (given, wanted) = (items.len() as u64, part.len());
                if given != wanted {
                    let message = format!(
                        "attempt to assign sequence of size {given} to extended slice of size {wanted}"
                    );
                    return Err(throw(Exc::ValueError, message));
                }
                let row = self.heap.items_mut(id)?;
                part.indices().zip(items).for_each(|(at, item)| row[at] = item);
                Ok(())
            }
            Value::Obj(Kind::List, id) => {
                let at = self.place_in(container, key, "list assignment")?;
                self.heap.items_mut(id).map(|row| row[at] = value)
            }
            _ => Err(self.not_a_collection(
                container,
                format!("'{}' object does not support item assignment", self.type_name(container)),
            )),
        }
    }

    pub(super) fn delete_index(&mut self, container: Value, key: Value) -> Res<()> {
        match container {
            Value::Obj(Kind::Dict, id) => {
                self.heap.remove((Kind::Dict, id), key)?.map_or_else(|| self.key_error(key), |_| Ok(()))
            }
            Value::Obj(Kind::List, id) if key.is(Kind::Slice) => {
                let (part, row) = (self.selection(container, key)?, self.heap.copied(id)?);
                let kept: Vec<Value> =
                    (0..row.len()).filter(|&at| !part.contains(at as i64)).map(|at| row[at]).collect();
                self.heap.replace((Kind::List, id), &kept)
            }
            Value::Obj(Kind::List, id) => {
                let at = self.place_in(container, key, "list assignment")?;
                self.heap.splice((Kind::List, id), at..at + 1, &[])
            }
            _ => Err(self.not_a_collection(
                container,
                format!("'{}' object doesn't support item deletion", self.type_name(container)),
            )),
        }
    }
}
