//! Orders the entries of a table without regard to the numbers of their opaque values.

use super::order::rank;
use super::{Heap, Value, marked};

impl Heap<'_> {
    /// A hash of a value's first levels in which an opaque value counts only by its colour.
    ///
    /// It only orders entries. A collision may give one state two encodings, never two states one.
    pub fn shape(&self, value: Value, colour: &dyn Fn(u32) -> u64, depth: usize) -> u64 {
        match value {
            Value::Opaque(opaque) => mix(1, colour(opaque)),
            Value::Str(text) => {
                let letter = |c| marked(c).map_or(c.into(), |opaque| !colour(opaque));
                self.whole_str(text).chars().take(200).map(letter).fold(2, mix)
            }
            Value::Obj(kind, id) => {
                let row = self.items(id);
                let shown = if depth < 4 && row.len() <= 24 { row } else { &[] };
                // A table's entries are summed, since their order depends on the numbers.
                let entries = shown.chunks(if kind.is_table() { kind.stride() } else { row.len().max(1) });
                let hash = |entry: &[Value]| {
                    entry.iter().map(|&item| self.shape(item, colour, depth + 1)).fold(3, mix)
                };
                mix(mix(kind as u64, row.len() as u64), entries.map(hash).fold(0, u64::wrapping_add))
            }
            _ => {
                let (sort, number) = rank(value);
                mix(mix(sort.into(), matches!(value, Value::Bool(_)).into()), number as u64)
            }
        }
    }
}

pub fn mix(hash: u64, word: u64) -> u64 {
    let mixed = (hash.rotate_left(23) ^ word).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ mixed >> 32
}
