//! Notes what a method reads and writes, for a trace.
//!
//! It looks at the operands of each instruction from outside, so the rest of the machine knows
//! nothing of it and a step that is not recorded pays nothing.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ruff_python_ast::CmpOp;
use unavez_engine::{Access, Value as Reflected};

use super::{Frame, Machine};
use crate::compiler::Op;
use crate::value::{Builtin, Id, Kind, Name, Res, Value};

/// How many collections deep the parts of an attribute get names of their own.
const DEEPEST: usize = 6;
/// The entries that one step's notes may look at. The rest of a larger step goes unnoted.
const MOST_WORK: usize = 200_000;

pub struct Observer {
    attributes: Value,
    /// The name of each collection in the service's state: `rows`, `earlier["a"]`.
    paths: HashMap<Id, Path>,
    last: Option<Access>,
    work: usize,
}

/// An attribute, and the keys that lead from it to a collection.
#[derive(Clone, Default)]
struct Path(String, Vec<Reflected>);

/// An entry's key, and its value if it has one.
type Entry = (Reflected, Option<Reflected>);

/// What an instruction is about to do to a collection.
#[derive(Clone, Copy, Default)]
struct Touch {
    key: Option<Value>,
    reads: bool,
    /// It may change the collection.
    changes: bool,
    /// It writes the key, even if the value stays the same.
    sets: bool,
}

const READ: Touch = Touch { key: None, reads: true, changes: false, sets: false };
const CHANGE: Touch = Touch { key: None, reads: false, changes: true, sets: false };

fn is_collection(value: Value) -> bool {
    matches!(value.kind(), Some(Kind::Dict | Kind::Set | Kind::List))
}

fn copies(count: usize) -> Option<Value> {
    (count > 0).then(|| if count == 1 { Value::Bool(true) } else { Value::count(count) })
}

impl Observer {
    pub fn new(machine: &Machine, attributes: Value) -> Self {
        let mut observer = Self { attributes, paths: HashMap::default(), last: None, work: 0 };
        observer.name_attributes(machine);
        observer
    }

    fn name_attributes(&mut self, machine: &Machine) {
        for (name, value) in machine.heap.attributes(self.attributes) {
            self.name(machine, value, &|| Path(machine.unit.name(name).to_owned(), Vec::new()), 0);
        }
    }

    /// Names a collection and those in it. The first name that one gets stays.
    fn name(&mut self, machine: &Machine, value: Value, path: &dyn Fn() -> Path, depth: usize) {
        if (is_collection(value) || value.is(Kind::Tuple))
            && depth < DEEPEST
            && !self.paths.contains_key(&value.id())
        {
            self.paths.insert(value.id(), path());
            self.name_parts(machine, value, depth);
        }
    }

    fn name_parts(&mut self, machine: &Machine, value: Value, depth: usize) {
        let Path(field, keys) = self.paths[&value.id()].clone();
        for (at, entry) in machine.heap.parts(value).chunks(value.kind().map_or(1, Kind::stride)).enumerate()
        {
            let key = if value.is(Kind::Dict) { entry[0] } else { Value::count(at) };
            self.name(
                machine,
                entry[entry.len() - 1],
                &|| Path(field.clone(), [&keys[..], &[machine.reflect(key)]].concat()),
                depth + 1,
            );
        }
    }
}

impl Machine<'_> {
    #[cold]
    pub(super) fn observed_step(&mut self, op: Op, frame: Frame) -> Res<()> {
        let attribute = match op {
            Op::Attr(name) | Op::StoreAttr(name) | Op::DeleteAttr(name)
                if matches!(self.peek(0), Value::Service(_)) =>
            {
                Some((name, self.own_attribute(name)))
            }
            _ => None,
        };
        let mut changing = None;
        for (collection, touch) in self.touches(op) {
            let Some(collection) = self.tracked(collection) else { continue };
            if touch.reads {
                self.note_read(collection, touch.key);
            }
            if touch.changes {
                changing = Some((collection, touch, self.entries(collection, touch.key)));
            }
        }
        self.step(op, frame)?;
        if let Some((collection, touch, before)) = changing {
            self.note_changes(collection, touch, before);
        }
        if let Some((name, before)) = attribute {
            self.note_attribute(name, before, !matches!(op, Op::Attr(_)));
        }
        self.observer.take_if(|observer| observer.work > MOST_WORK);
        Ok(())
    }

    fn touches(&self, op: Op) -> Vec<(Value, Touch)> {
        let whole = |count: u32| (0..count as usize).rev().map(|depth| (self.peek(depth), READ)).collect();
        let keyed = |collection: Value, key: Value, touch: Touch| {
            vec![(collection, Touch { key: Some(key).filter(|_| collection.is(Kind::Dict)), ..touch })]
        };
        match op {
            Op::Index => keyed(self.peek(1), self.peek(0), READ),
            Op::StoreIndex | Op::DeleteIndex => {
                keyed(self.peek(1), self.peek(0), Touch { sets: true, ..CHANGE })
            }
            Op::Compare(CmpOp::In) if !self.peek(0).is(Kind::Values) && !self.peek(0).is(Kind::Items) => {
                vec![(self.peek(0), Touch { key: Some(self.peek(1)), ..READ })]
            }
            Op::Compare(CmpOp::Is | CmpOp::IsNot) => Vec::new(),
            Op::InPlace(_) => vec![(self.peek(0), READ), (self.peek(1), CHANGE)],
            Op::Compare(_) | Op::Binary(_) | Op::Format(_) => whole(2),
            Op::Iter { .. } | Op::Unary(_) | Op::JumpIf(..) | Op::JumpOrPop(..) | Op::Unpack { .. } => {
                whole(1)
            }
            Op::Extend | Op::ExtendPairs => whole(1),
            Op::Call(count) => self.call_touches(&self.stack[self.stack.len() - 1 - count as usize..]),
            Op::CallNamed(count) => self.call_touches(&self.stack[self.stack.len() - 2 - count as usize..]),
            Op::CallSpread => self.call_touches(&[&[self.peek(2)], self.heap.parts(self.peek(1))].concat()),
            _ => Vec::new(),
        }
    }

    fn call_touches(&self, call: &[Value]) -> Vec<(Value, Touch)> {
        let (callee, arguments) = (call[0], &call[1..]);
        let mut touches: Vec<_> = arguments.iter().map(|&argument| (argument, READ)).collect();
        let (receiver, name) = match (callee, self.heap.parts(callee)) {
            (Value::Obj(Kind::Method, _), &[receiver, Value::Name(name)]) => (receiver, self.unit.name(name)),
            (Value::Builtin(builtin), _) if builtin != Builtin::IsInstance => return touches,
            _ => return Vec::new(),
        };
        let key = arguments.first().copied();
        let touch = match name {
            "get" | "count" => Touch { key, ..READ },
            "setdefault" => Touch { key, reads: true, ..CHANGE },
            "pop" if receiver.is(Kind::Dict) => Touch { key, reads: !self.result_is_dropped(), ..CHANGE },
            "pop" | "popitem" => Touch { reads: true, ..CHANGE },
            "add" | "append" => Touch { key, sets: true, ..CHANGE },
            "keys" | "values" | "items" | "sort" => return Vec::new(),
            "remove" | "discard" => Touch { key, ..CHANGE },
            "insert" | "extend" | "clear" | "reverse" => CHANGE,
            _ if name.ends_with("update") => CHANGE,
            _ => READ,
        };
        touches.truncate(if super::methods::takes_iterables(name) { usize::MAX } else { 0 });
        touches.push((receiver, touch));
        touches
    }

    fn result_is_dropped(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.code.ops[frame.pc] == Op::Pop)
    }

    /// The collection of the service's that a value is, or is a view of.
    fn tracked(&self, value: Value) -> Option<Value> {
        let value = self.heap.table_of(value);
        (is_collection(value) && self.observer.as_ref()?.paths.contains_key(&value.id())).then_some(value)
    }

    fn own_attribute(&self, name: Name) -> Option<Value> {
        self.heap.attribute(self.observer.as_ref()?.attributes, name)
    }

    /// A dict's value for a key. For a member it is `True`, or its count if a list repeats it.
    fn entry(&self, collection: Value, key: Value) -> Option<Value> {
        self.heap.free_of_charge(|| match collection.kind() {
            Some(Kind::Dict) => self.heap.lookup(collection, key).ok()?,
            Some(Kind::Set) => self.heap.lookup(collection, key).ok()?.map(|_| Value::Bool(true)),
            _ => {
                let same = |&&item: &&Value| self.heap.equal(item, key).unwrap_or(false);
                copies(self.heap.parts(collection).iter().filter(same).count())
            }
        })
    }

    /// One entry of a collection, or all of them.
    fn entries(&self, collection: Value, key: Option<Value>) -> Vec<Entry> {
        let (row, shown) =
            (self.heap.parts(collection), |value: Option<Value>| value.map(|it| self.reflect(it)));
        if let Some(key) = key {
            return vec![(self.reflect(key), shown(self.entry(collection, key)))];
        }
        if collection.is(Kind::Dict) {
            return row.chunks(2).map(|entry| (self.reflect(entry[0]), shown(Some(entry[1])))).collect();
        }
        let mut members: Vec<Reflected> = row.iter().map(|&member| self.reflect(member)).collect();
        members.sort();
        members.chunk_by(Reflected::eq).map(|same| (same[0].clone(), shown(copies(same.len())))).collect()
    }

    fn note(&mut self, access: Access) {
        // A contract's `_attribute_` only serves a reduction, and would mean nothing to a reader.
        let in_contract = self.mode.service().is_some_and(|it| self.world.class_of(it).has_library_code);
        let is_hidden = in_contract && access.field.starts_with('_') && access.field.ends_with('_');
        let Some(observer) = self.observer.as_mut().filter(|_| !is_hidden) else { return };
        if access.write || observer.last.as_ref() != Some(&access) {
            observer.last = Some(access.clone());
            self.env.note_access(access);
        }
    }

    fn path(&self, collection: Value) -> Path {
        self.observer.as_ref().map(|observer| observer.paths[&collection.id()].clone()).unwrap_or_default()
    }

    fn note_read(&mut self, collection: Value, key: Option<Value>) {
        let value = key.map_or(Some(collection), |key| self.entry(collection, key));
        self.charge(if key.is_none() { self.heap.parts(collection).len() } else { 1 });
        let (key, value) = (key.map(|key| self.reflect(key)), value.map(|value| self.reflect(value)));
        let Path(field, path) = self.path(collection);
        self.note(Access { path, ..Access::read(&field, key, value) });
    }

    fn note_changes(&mut self, collection: Value, touch: Touch, before: Vec<Entry>) {
        let mut entries = BTreeMap::<Reflected, [Option<Reflected>; 2]>::new();
        for (side, listed) in [before, self.entries(collection, touch.key)].into_iter().enumerate() {
            listed.into_iter().for_each(|(key, value)| entries.entry(key).or_default()[side] = value);
        }
        self.charge(entries.len());
        for (key, [before, value]) in entries {
            if before != value || touch.sets && touch.key.is_some() {
                let Path(field, path) = self.path(collection);
                self.note(Access { path, ..Access::write(&field, Some(key), before, value) });
            }
        }
        let written = touch
            .key
            .map(|key| self.entry(collection, key).filter(|_| collection.is(Kind::Dict)).unwrap_or(key));
        if written.is_none_or(|written| written.kind().is_some()) {
            self.charge(self.heap.parts(collection).len() / 16);
            self.rename(|observer, machine| observer.name_parts(machine, collection, 0));
        }
    }

    fn charge(&mut self, work: usize) {
        self.observer.iter_mut().for_each(|observer| observer.work += work);
    }

    fn rename(&mut self, update: impl FnOnce(&mut Observer, &Self)) {
        if let Some(mut observer) = self.observer.take() {
            update(&mut observer, self);
            self.observer = Some(observer);
        }
    }

    fn note_attribute(&mut self, name: Name, before: Option<Value>, write: bool) {
        let now = self.own_attribute(name);
        // Fetching a collection reads nothing yet, and `self.held -= ...` stores the same one again.
        if now == before && now.is_none_or(is_collection) {
            return;
        }
        let (value, before) =
            (now.map(|it| self.reflect(it)), before.filter(|_| write).map(|it| self.reflect(it)));
        self.note(Access { write, before, ..Access::read(self.unit.name(name), None, value) });
        if write {
            self.rename(Observer::name_attributes);
        }
    }

    /// A method that returns a whole attribute has read it.
    pub(super) fn note_result(&mut self, result: Value) {
        let Some(collection) = self.tracked(result) else { return };
        if self.path(collection).1.is_empty() {
            self.note_read(collection, None);
        }
    }
}
