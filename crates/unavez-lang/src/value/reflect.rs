//! Values as the engine takes them for a trace.

use std::cell::Cell;

use unavez_engine::{Brackets, Value as Reflected};

use super::heap::deeper;
use super::{Heap, Id, Kind, Printer, Res, Value, marked};

impl Printer<'_> {
    /// A value's structure. One that is too large is only the beginning of its text.
    pub fn reflect(&self, value: Value) -> Reflected {
        let mirror = Mirror { printer: self, size: Cell::new(0) };
        let whole = self.heap.free_of_charge(|| mirror.value(value, &mut Vec::new()));
        whole.unwrap_or_else(|_| Reflected::symbol(self.show(value)))
    }

    /// An exception with no arguments is just the name of its class.
    pub fn reflect_exception(&self, exception: Value) -> Reflected {
        match self.reflect(exception) {
            Reflected::Record(class, arguments) if arguments.is_empty() => Reflected::Symbol(class),
            reflected => reflected,
        }
    }
}

struct Mirror<'a> {
    printer: &'a Printer<'a>,
    /// The items and bytes so far. A value that shares its parts can be far larger than its heap.
    size: Cell<usize>,
}

impl Mirror<'_> {
    fn grow(&self, by: usize) -> Res<()> {
        self.size.set(self.size.get() + by);
        Heap::check_length(self.size.get())
    }

    /// `open` has the collections that the value is inside of.
    fn value(&self, value: Value, open: &mut Vec<Id>) -> Res<Reflected> {
        let Printer { heap, world, .. } = self.printer;
        self.grow(3)?;
        Ok(match value {
            Value::None | Value::Unbound => Reflected::Absent,
            Value::Bool(truth) => truth.into(),
            Value::Int(number) => number.into(),
            Value::Float(x) => Reflected::Float(unavez_engine::Float(x.get())),
            Value::Str(text) => self.text(heap.str(text))?,
            Value::Opaque(opaque) => self.opaque(opaque),
            Value::Request(request) => {
                Reflected::Request(world.requests[request as usize].spec.label.clone())
            }
            Value::Obj(Kind::List, id) if open.contains(&id) => Reflected::symbol("[...]"),
            Value::Obj(Kind::Dict, id) if open.contains(&id) => Reflected::symbol("{...}"),
            Value::Obj(kind, id) => {
                deeper(open.len())?;
                open.push(id);
                let object = self.object(kind, id, open)?;
                open.pop();
                object
            }
            _ => Reflected::symbol(self.printer.repr(value)?),
        })
    }

    fn object(&self, kind: Kind, id: Id, open: &mut Vec<Id>) -> Res<Reflected> {
        let Printer { heap, world, .. } = self.printer;
        let (value, row) = (Value::Obj(kind, id), heap.items(id));
        let mut all = |items: &[Value]| items.iter().map(|&it| self.value(it, open)).collect::<Res<Vec<_>>>();
        let sorted = || self.printer.entries(value).concat();
        Ok(match kind {
            Kind::Tuple => Reflected::Sequence(Brackets::Tuple, all(row)?),
            Kind::List => Reflected::Sequence(Brackets::List, all(row)?),
            Kind::Set => Reflected::Sequence(Brackets::Set, all(&sorted())?),
            Kind::FrozenSet => {
                let members = Reflected::Sequence(Brackets::Set, all(&sorted())?);
                Reflected::Spelled(self.printer.repr(value)?, Box::new(members))
            }
            Kind::Dict => {
                let mut items = all(&sorted())?.into_iter();
                Reflected::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
            }
            Kind::Operation => self.value(row[2], open)?,
            Kind::Exception => Reflected::Record(
                world.class(heap.class_of(value)).name.to_string(),
                all(heap.parts(row[1]))?,
            ),
            _ => Reflected::symbol(self.printer.repr(value)?),
        })
    }

    fn text(&self, text: &str) -> Res<Reflected> {
        self.grow(text.len())?;
        if !text.chars().any(|c| marked(c).is_some()) {
            let foreign = self.printer.world.guest.as_ref().and_then(|guest| guest.show(text));
            return Ok(foreign.unwrap_or_else(|| text.into()));
        }
        let mut pieces = Vec::new();
        for c in text.chars() {
            match (marked(c), pieces.last_mut()) {
                (Some(opaque), _) => pieces.push(self.opaque(opaque)),
                (None, Some(Reflected::Text(piece))) => piece.push(c),
                (None, _) => pieces.push(Reflected::Text(c.into())),
            }
        }
        Ok(Reflected::Joined(pieces))
    }

    fn opaque(&self, opaque: u32) -> Reflected {
        let Printer { heap, labels, .. } = self.printer;
        labels.map_or(Reflected::Absent, |labels| labels(heap.opaques[opaque as usize]))
    }
}
