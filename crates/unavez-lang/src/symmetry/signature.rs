//! What a value says about each interchangeable operation, as a hash that ignores which one it is.
//!
//! It only orders operations. A collision may give one state two encodings, never two states one.

use crate::value::{Heap, Value, marked, mix};

const DEPTH: usize = 8;

impl Heap<'_> {
    /// Adds the context of each mention to its operation's signature, and returns a hash of the value in
    /// which all those operations look alike.
    pub(super) fn sign(&self, value: Value, context: u64, depth: usize, signatures: &mut [u64]) -> u64 {
        let Some(ids) = self.ids() else { return 0 };
        let mut mention = |operation: usize, how: u64| {
            if let Some(signature) = signatures.get_mut(operation) {
                *signature = signature.wrapping_add(mix(context, how));
            }
        };
        match value {
            Value::Request(request) if let Some(operation) = ids.operation_of(request) => {
                let place = mix(1, ids.place_of(request).unwrap_or(0) as u64);
                mention(operation, place);
                place
            }
            Value::Str(text) => {
                let (text, mut hash, mut read) = (self.whole_str(text), 2, 0);
                let letters = |hash, text: &str| {
                    text.chars().map(|c| marked(c).map_or(c.into(), |_| 0)).fold(hash, mix)
                };
                for (operation, word) in ids.find(text) {
                    (hash, read) = (letters(hash, &text[read..word.start]), word.end);
                    mention(operation, hash);
                }
                letters(hash, &text[read..])
            }
            Value::Obj(kind, id) if depth < DEPTH && !(self.is_constant(id) && kind.has_identity()) => {
                let row = self.items(id);
                if !kind.is_table() {
                    let items = (1..)
                        .zip(row)
                        .map(|(at, &item)| self.sign(item, mix(context, at), depth + 1, signatures));
                    return items.fold(kind as u64, mix);
                }
                // A table's entries are summed, since their order depends on the ids.
                let entries = row.chunks(kind.stride()).map(|entry| {
                    let whole = entry.iter().map(|&item| self.sign(item, 0, depth + 1, &mut [])).fold(3, mix);
                    for (at, &item) in (1..).zip(entry).filter(|_| !signatures.is_empty()).collect::<Vec<_>>()
                    {
                        self.sign(item, mix(mix(context, whole), at), depth + 1, signatures);
                    }
                    whole
                });
                entries.fold(kind as u64, u64::wrapping_add)
            }
            Value::Obj(kind, _) => kind as u64,
            _ => self.shape(value, &|_| 0, 0),
        }
    }
}
