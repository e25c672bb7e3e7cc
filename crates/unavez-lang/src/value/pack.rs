//! Encodes values as the canonical bytes that the engine stores.
//!
//! Objects with an identity are numbered as they are met, so aliases and cycles survive. Strings and
//! tuples are written out each time, so that it makes no difference how they came about.

use std::slice::Chunks;

use foldhash::{HashMap, HashSet};
use unavez_engine::Packed;

use super::heap::deeper;
use super::remaining::Remaining;
use super::{Heap, Id, Kind, Order, Res, Trap, Value, has_mark, mark, marked, refuse};
use crate::compiler::{Depths, Unit};
use crate::limits;

/// The first byte of a value.
pub(super) mod tag {
    pub const UNBOUND: u8 = 0;
    pub const NONE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const INT: u8 = 4;
    pub const STR: u8 = 5;
    /// A string with opaque values in it.
    pub const MARKED_STR: u8 = 6;
    pub const OPAQUE: u8 = 7;
    pub const ANSWER: u8 = 8;
    pub const REQUEST: u8 = 9;
    pub const SERVICE: u8 = 10;
    pub const CLASS: u8 = 11;
    pub const BUILTIN: u8 = 12;
    pub const NAME: u8 = 13;
    pub const GUARD: u8 = 14;
    /// An object that was written before.
    pub const AGAIN: u8 = 15;
    pub const FLOAT: u8 = 16;
    /// A dict, with its entries in the order of insertion.
    pub const INSERTED: u8 = 17;
    /// The dict that follows is sorted, and has forgotten its order of insertion.
    pub const FORGOTTEN: u8 = 18;
    /// A string, by its number.
    pub const WORD: u8 = 19;
    /// Plus the kind: an object and its row.
    pub const OBJECT: u8 = 32;
    /// Plus the kind: a table with opaque keys, whose entries must be sorted again.
    pub const UNSORTED: u8 = 64;
    /// Plus the kind: an object of the top level.
    pub const SHARED: u8 = 96;
}

/// Which objects are referred to, rather than written out.
#[derive(Clone, Copy)]
pub enum Sharing<'a> {
    /// Those of the top level: for the state of an attempt or a service.
    Constants,
    /// Only the top level's functions: for arguments and results, which are copies.
    Functions,
    /// These: for a service's first state, all of which was made by the top level.
    Only(&'a HashSet<Id>),
}

pub struct Packer<'a> {
    heap: &'a Heap<'a>,
    unit: &'a Unit,
    sharing: Sharing<'a>,
    bytes: Vec<u8>,
    seen: HashMap<Id, usize>,
    /// The heap's opaque values, in order of first mention.
    mentioned: Vec<u32>,
    /// The objects that were met more than once.
    aliased: HashSet<Id>,
    /// Whether entries were left out because they are tied.
    has_ties: bool,
    has_loops: bool,
    /// Whether a dict has forgotten its order in this pass.
    has_forgotten: bool,
    /// Where in the value that is being written code can see the order of a dict.
    visible: Depths,
    hints: Hints,
}

/// What an earlier pass has found.
#[derive(Default)]
struct Hints {
    /// The order of mention outside tied entries.
    mentioned: Option<Vec<u32>>,
    aliased: Option<HashSet<Id>>,
}

impl<'a> Packer<'a> {
    /// Packs what `write` writes. Three things take a further pass, if they occur.
    ///
    /// Entries that differ only in opaque values not yet mentioned are tied. The first pass leaves them
    /// out, and the order of mention in all the rest then breaks the ties.
    ///
    /// A loop keeps only the items to come, once a whole pass has shown that nothing else can reach,
    /// and so change, what it walks.
    ///
    /// A dict forgets its order where its attribute does not show it. That is taken back if the dict, or
    /// something around it, turns out to be reachable in another way too.
    pub fn pack(
        heap: &'a Heap,
        unit: &'a Unit,
        sharing: Sharing<'a>,
        write: impl Fn(&mut Self) -> Res<()>,
    ) -> Res<Packed> {
        let pass = |hints| {
            let mut packer = Self {
                heap,
                unit,
                sharing,
                bytes: Vec::with_capacity(128),
                seen: HashMap::default(),
                mentioned: Vec::new(),
                aliased: HashSet::default(),
                has_ties: false,
                has_loops: false,
                has_forgotten: false,
                visible: Depths::ALL,
                hints,
            };
            write(&mut packer).map(|()| packer)
        };
        let mut packer = pass(Hints::default())?;
        if packer.has_ties {
            packer = pass(Hints { mentioned: Some(packer.mentioned), aliased: None })?;
        }
        let forgot_too_much = packer.has_forgotten && !packer.aliased.is_empty();
        if (packer.has_loops || forgot_too_much) && !unit.keep_dead_variables {
            let mentioned = Some(packer.hints.mentioned.unwrap_or_default());
            packer = pass(Hints { mentioned, aliased: Some(packer.aliased) })?;
        }
        let opaques = packer.mentioned.iter().map(|&opaque| heap.opaques[opaque as usize]).collect();
        Ok(Packed { bytes: packer.bytes, opaques })
    }

    #[inline]
    pub fn number(&mut self, number: usize) {
        self.varint(number as u64);
    }

    #[inline]
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    #[inline(always)]
    fn tagged(&mut self, tag: u8, number: impl Into<u64>) {
        match number.into() {
            small @ ..0x80 => self.bytes.extend_from_slice(&[tag, small as u8]),
            large @ ..0x4000 => self.bytes.extend_from_slice(&[tag, large as u8 | 0x80, (large >> 7) as u8]),
            huge => {
                self.bytes.push(tag);
                self.varint(huge);
            }
        }
    }

    pub fn value(&mut self, value: Value) -> Res<()> {
        self.write(value, 0)
    }

    /// Writes the attributes of a service. `built_in` says whether library code is among its methods.
    pub fn attributes(&mut self, instance: Value, built_in: bool) -> Res<()> {
        let heap = self.heap;
        self.bytes.reserve(1000);
        self.seen.reserve(56);
        self.seen.insert(instance.id(), self.seen.len());
        self.tagged(tag::OBJECT + Kind::Instance as u8, heap.parts(instance).len() as u64);
        for (name, value) in heap.attributes(instance) {
            self.tagged(tag::NAME, name.0);
            self.visible = self.unit.visible_order(name, built_in);
            self.write(value, 1)?;
        }
        self.visible = Depths::ALL;
        Ok(())
    }

    /// The commonest values take no call.
    #[inline(always)]
    fn write(&mut self, value: Value, depth: usize) -> Res<()> {
        match value {
            Value::Str(text) if text.word != 0 => self.tagged(tag::WORD, text.word),
            Value::Obj(kind, id) => return self.object(kind, id, depth),
            _ => return self.scalar(value),
        }
        Ok(())
    }

    fn scalar(&mut self, value: Value) -> Res<()> {
        match value {
            Value::Unbound => self.bytes.push(tag::UNBOUND),
            Value::None => self.bytes.push(tag::NONE),
            Value::Bool(b) => self.bytes.push(if b { tag::TRUE } else { tag::FALSE }),
            Value::Int(n) => self.tagged(tag::INT, ((n << 1) ^ (n >> 63)) as u64),
            Value::Float(x) => self.tagged(tag::FLOAT, x.0.swap_bytes()),
            Value::Str(text) => self.string(self.heap.whole_str(text), text.ascii),
            Value::Opaque(opaque) => {
                let position = self.mention(opaque);
                self.tagged(tag::OPAQUE, position);
            }
            Value::Answer(answer) => self.tagged(tag::ANSWER, answer as u8),
            Value::Request(n) => self.tagged(tag::REQUEST, n),
            Value::Service(n) => self.tagged(tag::SERVICE, n),
            Value::Class(n) => self.tagged(tag::CLASS, n),
            Value::Builtin(builtin) => self.tagged(tag::BUILTIN, builtin as u8),
            Value::Name(name) => self.tagged(tag::NAME, name.0),
            Value::Guard(n) => self.tagged(tag::GUARD, n),
            Value::Obj(..) => unreachable!("an object is no scalar"),
        }
        self.check_size()
    }

    #[inline]
    fn check_size(&self) -> Res<()> {
        if self.bytes.len() > limits::PACKED_BYTES { Err(too_large()) } else { Ok(()) }
    }

    fn position(&self, opaque: u32) -> Option<usize> {
        self.mentioned.iter().position(|&known| known == opaque)
    }

    fn mention(&mut self, opaque: u32) -> u32 {
        self.position(opaque).unwrap_or_else(|| {
            self.mentioned.push(opaque);
            self.mentioned.len() - 1
        }) as u32
    }

    fn string(&mut self, text: &str, ascii: bool) {
        if ascii || !has_mark(text) {
            self.tagged(tag::STR, text.len() as u64);
            self.bytes.extend(text.as_bytes());
        } else {
            let renamed: String =
                text.chars().map(|c| marked(c).map_or(c, |n| mark(self.mention(n)))).collect();
            self.tagged(tag::MARKED_STR, renamed.len() as u64);
            self.bytes.extend(renamed.as_bytes());
        }
    }

    fn shares(&self, kind: Kind, id: Id) -> Res<bool> {
        Ok(match self.sharing {
            Sharing::Constants => self.heap.is_constant(id),
            Sharing::Functions if kind.is_iterator() => {
                return Err(refuse(
                    "an iterator cannot be sent to or from a service",
                    "wrap it in `list(...)`",
                ));
            }
            Sharing::Functions => {
                kind == Kind::Function && (self.heap.is_constant(id) || self.heap.is_top_level())
            }
            Sharing::Only(shared) => shared.contains(&id),
        })
    }

    fn object(&mut self, kind: Kind, id: Id, depth: usize) -> Res<()> {
        self.check_size()?;
        if kind.has_identity() {
            if self.shares(kind, id)? {
                self.tagged(tag::SHARED + kind as u8, id.0);
                return Ok(());
            }
            let next = self.seen.len();
            let number = *self.seen.entry(id).or_insert(next);
            if number != next {
                self.aliased.insert(id);
                self.tagged(tag::AGAIN, number as u64);
                return Ok(());
            }
        }
        let outer = self.visible;
        let is_data = matches!(kind, Kind::Dict | Kind::List | Kind::Tuple);
        let is_aliased = || self.hints.aliased.as_ref().is_some_and(|aliased| aliased.contains(&id));
        let visible = if outer == Depths::ALL || !is_data || is_aliased() { Depths::ALL } else { outer };
        self.visible = visible.inside();
        let written = self.contents(kind, id, visible.top(), deeper(depth)?);
        self.visible = outer;
        written
    }

    fn contents(&mut self, kind: Kind, id: Id, order_is_visible: bool, depth: usize) -> Res<()> {
        let heap = self.heap;
        self.has_loops |= matches!(kind, Kind::Cursor | Kind::Scan);
        if let Some(aliased) = &self.hints.aliased
            && let Some(rest) = Remaining::of(heap, kind, id)
            && rest.source.is_none_or(|source| !aliased.contains(&source) && !heap.is_constant(source))
        {
            return self.remaining(&rest, depth);
        }
        let row = heap.items(id);
        match if kind == Kind::Dict { heap.order(id) } else { Order::ByKey } {
            Order::ByKey => {}
            Order::Inserted(times) if order_is_visible => {
                self.tagged(tag::INSERTED, row.len() as u64);
                if heap.is_in_order(times) {
                    return row.iter().try_for_each(|&item| self.write(item, depth));
                }
                let mut entries = heap.places(kind, id).into_iter().flat_map(|at| &row[at..at + 2]);
                return entries.try_for_each(|&item| self.write(item, depth));
            }
            order => {
                self.has_forgotten |= order != Order::Forgotten;
                self.bytes.push(tag::FORGOTTEN);
            }
        }
        let opaque_keys = || row.iter().step_by(kind.stride()).any(|&key| heap.mentions_opaque(key));
        if kind.is_table() && row.len() > kind.stride() && !heap.opaques.is_empty() && opaque_keys() {
            self.tagged(tag::UNSORTED + kind as u8, row.len() as u64);
            return self.entries_by_shape(row.chunks(kind.stride()), depth);
        }
        self.tagged(tag::OBJECT + kind as u8, row.len() as u64);
        if let (Kind::Generator, [code, Value::Int(pc), variables @ ..]) = (kind, row) {
            row[..2].iter().try_for_each(|&item| self.write(item, depth))?;
            let live = self.unit.live(code.index(), *pc as usize);
            return live.filter(variables).try_for_each(|item| self.write(item, depth));
        }
        row.iter().try_for_each(|&item| self.write(item, depth))
    }

    /// Writes an iterator as one at the start of a tuple.
    fn remaining(&mut self, rest: &Remaining, depth: usize) -> Res<()> {
        let items = rest.items.chunks(1 + usize::from(rest.in_pairs));
        self.tagged(tag::OBJECT + Kind::Cursor as u8, 3_u8);
        self.tagged(tag::OBJECT + Kind::Tuple as u8, items.len() as u64);
        for item in items {
            if rest.in_pairs {
                self.tagged(tag::OBJECT + Kind::Tuple as u8, 2_u8);
            }
            item.iter().try_for_each(|&part| self.write(part, depth))?;
        }
        [0, 1].into_iter().try_for_each(|number| self.write(Value::Int(number), depth))
    }

    fn entries_by_shape(&mut self, entries: Chunks<Value>, depth: usize) -> Res<()> {
        let shape = |item: Value| self.heap.shape(item, &|opaque| self.colour(opaque), 0);
        let mut entries: Vec<([u64; 2], &[Value])> =
            entries.map(|entry| ([shape(entry[0]), 0], entry)).collect();
        entries.sort_by_key(|&(shape, _)| shape);
        // Values are larger than keys, and are looked at only where the keys are alike.
        for alike in entries.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
            alike
                .iter_mut()
                .for_each(|(shapes, entry)| shapes[1] = entry.get(1).map_or(0, |&value| shape(value)));
            alike.sort_by_key(|&(shape, _)| shape);
        }
        for alike in entries.chunk_by(|a, b| a.0 == b.0) {
            if alike.len() > 1 && self.hints.mentioned.is_none() {
                self.has_ties = true;
            } else {
                alike.iter().flat_map(|(_, entry)| *entry).try_for_each(|&item| self.write(item, depth))?;
            }
        }
        Ok(())
    }

    /// What tells an opaque value from others, without its number.
    fn colour(&self, opaque: u32) -> u64 {
        let elsewhere = || self.hints.mentioned.as_ref()?.iter().position(|&known| known == opaque);
        self.position(opaque).map(|at| 2 * at + 1).or_else(|| Some(2 * elsewhere()? + 2)).unwrap_or(0) as u64
    }
}

#[cold]
fn too_large() -> Box<Trap> {
    let message = format!("this state is too large: the limit is {} bytes", limits::PACKED_BYTES);
    refuse(message, "a model needs only a few items of each kind to show a bug")
}
