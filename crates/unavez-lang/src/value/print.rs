//! Values as text: for the model, as CPython writes them, and for the reader of a trace.

use unavez_engine::{Labels, write_escaped};

use super::heap::deeper;
use super::moment::no_text;
use super::{Exc, Heap, Id, Kind, Res, Value, float_repr, mark, marked, refuse};
use crate::compiler::Unit;
use crate::world::World;

pub struct Printer<'a> {
    pub heap: &'a Heap<'a>,
    pub unit: &'a Unit,
    pub world: &'a World,
    /// Set for a reader, who gets double quotes and names for opaque values.
    pub labels: Option<Labels<'a>>,
}

/// Text under way, and the collections that are open in it.
#[derive(Default)]
struct Page {
    text: String,
    open: Vec<Id>,
}

impl Printer<'_> {
    pub fn repr(&self, value: Value) -> Res<String> {
        let mut page = Page::default();
        self.write(&mut page, value)?;
        Ok(page.text)
    }

    pub fn str(&self, mut value: Value) -> Res<String> {
        let mut depth = 0;
        while let (Some(Kind::Exception), &[Value::Class(class), args, _]) =
            (value.kind(), self.heap.parts(value))
        {
            depth = deeper(depth)?;
            value = match *self.heap.parts(args) {
                [] => return Ok(String::new()),
                [key] if self.world.inherits(class, Exc::KeyError as u32) => return self.repr(key),
                [only] => only,
                _ => args,
            };
        }
        match value {
            Value::Str(text) if self.labels.is_some() => Ok(self
                .heap
                .str(text)
                .chars()
                .map(|c| marked(c).map_or(c.into(), |n| self.opaque(n)))
                .collect()),
            Value::Str(text) => Ok(self.heap.str(text).to_owned()),
            _ => self.repr(value),
        }
    }

    /// Like `repr`, but a value that is too large is cut short.
    pub fn show(&self, value: Value) -> String {
        let mut page = Page::default();
        if self.write(&mut page, value).is_err() {
            page.text.truncate(page.text.floor_char_boundary(1000));
            page.text.push('…');
        }
        page.text
    }

    /// An exception, without brackets if it has no arguments.
    pub fn show_exception(&self, exception: Value) -> String {
        self.reflect_exception(exception).to_string()
    }

    fn opaque(&self, opaque: u32) -> String {
        self.labels
            .map_or(mark(opaque).into(), |labels| labels(self.heap.opaques[opaque as usize]).to_string())
    }

    fn write(&self, page: &mut Page, value: Value) -> Res<()> {
        self.heap.spend(1)?;
        Heap::check_length(page.text.len())?;
        let out = &mut page.text;
        match value {
            Value::None | Value::Unbound => out.push_str("None"),
            Value::Bool(b) => out.push_str(if b { "True" } else { "False" }),
            Value::Int(n) => out.push_str(&n.to_string()),
            Value::Float(x) => out.push_str(&float_repr(x.get())),
            Value::Str(text) => self.quote(out, self.heap.str(text))?,
            Value::Opaque(opaque) => out.push_str(&self.opaque(opaque)),
            Value::Answer(answer) => out.push_str(answer.name()),
            Value::Request(request) => {
                self.heap.tells_apart.set(true);
                out.push_str(&self.world.requests[request as usize].spec.label);
            }
            Value::Service(n) | Value::Guard(n) => out.push_str(&self.world.services[n as usize].name),
            Value::Name(name) => out.push_str(self.unit.name(name)),
            Value::Class(class) => out.push_str(self.for_reader(value, &self.world.class(class).name)?),
            Value::Builtin(builtin) => out.push_str(self.for_reader(value, builtin.name())?),
            Value::Obj(kind, id) => {
                deeper(page.open.len())?;
                let again = kind.has_identity() && page.open.contains(&id);
                page.open.push(id);
                match kind {
                    Kind::List if again => page.text.push_str("[...]"),
                    Kind::Dict if again => page.text.push_str("{...}"),
                    _ => self.write_object(page, kind, id)?,
                }
                page.open.pop();
            }
        }
        Ok(())
    }

    /// CPython's text for these values has an address or a module's name in it.
    fn for_reader<'t>(&self, value: Value, text: &'t str) -> Res<&'t str> {
        let refusal = || {
            let message = format!("a value of type {} cannot be turned into a string", value.type_name());
            refuse(message, "call it, or turn it into a list, first")
        };
        self.labels.map(|_| text).ok_or_else(refusal)
    }

    fn write_object(&self, page: &mut Page, kind: Kind, id: Id) -> Res<()> {
        let (value, row) = (Value::Obj(kind, id), self.heap.items(id));
        let plain = |page: &mut Page, entry: &[Value]| self.write(page, entry[0]);
        let pair = |page: &mut Page, entry: &[Value]| self.join(page, "(", entry.chunks(1), ")", plain);
        match kind {
            Kind::Tuple => {
                self.join(page, "(", row.chunks(1), if row.len() == 1 { ",)" } else { ")" }, plain)
            }
            Kind::List => self.join(page, "[", row.chunks(1), "]", plain),
            Kind::Set if row.is_empty() => self.join(page, "set(", [], ")", plain),
            Kind::FrozenSet if row.is_empty() => self.join(page, "frozenset(", [], ")", plain),
            Kind::Set => self.join(page, "{", self.entries(value), "}", plain),
            Kind::FrozenSet => self.join(page, "frozenset({", self.entries(value), "})", plain),
            Kind::Dict => self.join(page, "{", self.entries(value), "}", |page, entry| {
                self.write(page, entry[0])?;
                page.text.push_str(": ");
                self.write(page, entry[1])
            }),
            Kind::Keys => self.join(page, "dict_keys([", self.entries(row[0]), "])", plain),
            Kind::Items => self.join(page, "dict_items([", self.entries(row[0]), "])", pair),
            Kind::Values => self.join(page, "dict_values([", self.entries(row[0]), "])", |page, entry| {
                self.write(page, entry[1])
            }),
            Kind::Range => {
                let shown = if row[2] == Value::Int(1) { 2 } else { 3 };
                self.join(page, "range(", row[..shown].chunks(1), ")", plain)
            }
            Kind::Exception => {
                page.text.push_str(&self.world.class(self.heap.class_of(value)).name);
                self.join(page, "(", self.heap.parts(row[1]).chunks(1), ")", plain)
            }
            Kind::Part => self.join(page, "part(", row.chunks(1), ")", plain),
            Kind::Operation => self.write(page, row[2]),
            Kind::Moment | Kind::Elapsed => {
                let labels = self.labels.ok_or_else(no_text)?;
                let label = |base: Option<_>| base.map_or("start".to_owned(), |it| labels(it).to_string());
                page.text.push_str(&self.heap.describe_time(value, label));
                Ok(())
            }
            Kind::Function => {
                page.text.push_str(self.for_reader(value, &self.unit.codes[row[0].index()].name)?);
                Ok(())
            }
            Kind::Method => {
                self.for_reader(value, "")?;
                self.write(page, row[0])?;
                page.text.push('.');
                self.write(page, row[1])
            }
            _ => {
                page.text.push_str(&format!("<{}>", self.for_reader(value, kind.name())?));
                Ok(())
            }
        }
    }

    /// The entries of a table, in the order in which they are shown.
    pub(super) fn entries(&self, table: Value) -> Vec<&[Value]> {
        let (row, kind) = (self.heap.parts(table), table.kind().unwrap_or(Kind::Set));
        if self.labels.is_none() {
            let arranged = self.heap.arranged.get(&table.id()).cloned();
            let places = arranged.unwrap_or_else(|| self.heap.places(kind, table.id()));
            return places.into_iter().map(|at| &row[at..at + kind.stride()]).collect();
        }
        let mut entries: Vec<_> = row.chunks(kind.stride()).collect();
        if entries.iter().any(|entry| self.heap.mentions_opaque(entry[0])) {
            entries.sort_by_cached_key(|entry| self.show(entry[0]));
        }
        entries
    }

    fn join<'v>(
        &self,
        page: &mut Page,
        open: &str,
        entries: impl IntoIterator<Item = &'v [Value]>,
        close: &str,
        write: impl Fn(&mut Page, &[Value]) -> Res<()>,
    ) -> Res<()> {
        page.text.push_str(open);
        for (at, entry) in entries.into_iter().enumerate() {
            page.text.push_str(if at == 0 { "" } else { ", " });
            write(page, entry)?;
        }
        page.text.push_str(close);
        Ok(())
    }

    fn quote(&self, out: &mut String, text: &str) -> Res<()> {
        self.heap.spend(text.len() / 8)?;
        let double = self.labels.is_some() || text.contains('\'') && !text.contains('"');
        let quote = if double { '"' } else { '\'' };
        out.push(quote);
        for c in text.chars() {
            match marked(c) {
                Some(opaque) => out.push_str(&self.opaque(opaque)),
                None => write_escaped(out, c, quote).expect("a string takes any text"),
            }
        }
        out.push(quote);
        Ok(())
    }
}

impl Heap<'_> {
    /// The class of an exception.
    pub fn class_of(&self, exception: Value) -> u32 {
        match self.parts(exception).first() {
            Some(&Value::Class(class)) => class,
            _ => Exc::BaseException as u32,
        }
    }
}
