//! A value of the user's, as a front end hands it over for traces and explanations.
//!
//! The search never sees one: it works on [`Packed`](crate::Packed) bytes. Whoever explains a run
//! asks a value for its structure, and formats it only to show it.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter, Write};
use std::hash::{Hash, Hasher};

/// What a service was given, held or gave back. It displays as a model would write it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// `None`.
    Absent,
    /// `True` or `False`.
    Boolean(bool),
    /// A whole number.
    Integer(i128),
    /// Any other number.
    Float(Float),
    /// A string.
    Text(String),
    /// A string with opaque values in it, as its pieces: `"lock-random#1"`.
    Joined(Vec<Value>),
    /// A list, a tuple or a set.
    Sequence(Brackets, Vec<Value>),
    /// Keys with their values.
    Map(Vec<(Value, Value)>),
    /// A constructor with its arguments: `Declined("card")`.
    Record(String, Vec<Value>),
    /// A keyword argument, or a field of a record: `key="a"`.
    Named(String, Box<Value>),
    /// A name that stands for itself: an answer, a service, a class.
    Symbol(String),
    /// An opaque random value, numbered from 1 in order of appearance in the run.
    Random(u32),
    /// The opaque identity of the attempt with this name.
    Attempt(String),
    /// The request with this label.
    Request(String),
    /// A value that its own language writes differently, with that text: Rust's `Some(true)`.
    Spelled(String, Box<Value>),
}

/// What sort of [`Value::Sequence`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Brackets {
    /// `[a, b]`.
    List,
    /// `(a, b)`.
    Tuple,
    /// `{a, b}`.
    Set,
}

/// A float that equals only the one with the same bits.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

impl Value {
    /// A value of which only its text is known, such as one from a saved report.
    pub fn symbol(text: impl Into<String>) -> Self {
        Self::Symbol(text.into())
    }

    /// The value without its keyword or its spelling.
    pub fn plain(&self) -> &Value {
        match self {
            Self::Named(_, value) | Self::Spelled(_, value) => value.plain(),
            value => value,
        }
    }

    /// The values directly inside this one.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Value> {
        let (items, entries): (&[Value], &[(Value, Value)]) = match self.plain() {
            Self::Joined(items) | Self::Sequence(_, items) | Self::Record(_, items) => (items, &[]),
            Self::Map(entries) => (&[], entries),
            _ => (&[], &[]),
        };
        items.iter().chain(entries.iter().flat_map(|(key, value)| [key, value]))
    }

    /// This value and all those inside it, each one [plain](Self::plain).
    pub fn parts(&self) -> impl Iterator<Item = &Value> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().rev());
            Some(next.plain())
        })
    }

    /// Whether it is `None` or `()`: what a method with nothing to say returns.
    pub fn is_nothing(&self) -> bool {
        matches!(self.plain(), Self::Absent) || *self.plain() == Self::Sequence(Brackets::Tuple, Vec::new())
    }

    /// Whether it is a sequence or a map with nothing in it.
    pub fn is_empty_collection(&self) -> bool {
        matches!(self.plain(), Self::Sequence(..) | Self::Map(_)) && self.children().next().is_none()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Boolean(truth)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number.into())
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("None"),
            Self::Boolean(truth) => f.write_str(if *truth { "True" } else { "False" }),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number}"),
            Self::Text(_) => quoted(f, std::slice::from_ref(self)),
            Self::Joined(pieces) => quoted(f, pieces),
            Self::Sequence(Brackets::List, items) => listed(f, "[", items, "]"),
            Self::Sequence(Brackets::Tuple, items) => {
                listed(f, "(", items, if items.len() == 1 { ",)" } else { ")" })
            }
            Self::Sequence(Brackets::Set, items) if items.is_empty() => f.write_str("set()"),
            Self::Sequence(Brackets::Set, items) => listed(f, "{", items, "}"),
            Self::Map(entries) => {
                listed(f, "{", entries.iter().map(|(key, value)| format!("{key}: {value}")), "}")
            }
            Self::Record(name, items) => listed(f, &format!("{name}("), items, ")"),
            Self::Named(name, value) => write!(f, "{name}={value}"),
            Self::Symbol(text) | Self::Request(text) | Self::Spelled(text, _) => f.write_str(text),
            Self::Random(number) => write!(f, "random#{number}"),
            Self::Attempt(name) => write!(f, "attempt {name}"),
        }
    }
}

fn listed(
    f: &mut Formatter,
    open: &str,
    items: impl IntoIterator<Item: Display>,
    close: &str,
) -> fmt::Result {
    f.write_str(open)?;
    for (at, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if at == 0 { "" } else { ", " })?;
    }
    f.write_str(close)
}

fn quoted(f: &mut Formatter, pieces: &[Value]) -> fmt::Result {
    f.write_char('"')?;
    for piece in pieces {
        match piece {
            Value::Text(text) => text.chars().try_for_each(|c| write_escaped(f, c, '"'))?,
            opaque => write!(f, "{opaque}")?,
        }
    }
    f.write_char('"')
}

/// Writes a character as Python does in a string between these quotes.
pub fn write_escaped(out: &mut impl Write, c: char, quote: char) -> fmt::Result {
    // Rust and CPython agree on what is printable. After a letter, Rust leaves combining marks alone too.
    let is_printable =
        || if c.is_ascii() { !c.is_ascii_control() } else { format!("a{c}").escape_debug().count() == 2 };
    match (c, u32::from(c)) {
        ('\n' | '\r' | '\t' | '\\', _) => write!(out, "{}", c.escape_default()),
        _ if c == quote => write!(out, "\\{c}"),
        _ if is_printable() => out.write_char(c),
        (_, code @ ..0x100) => write!(out, "\\x{code:02x}"),
        (_, code @ ..0x1_0000) => write!(out, "\\u{code:04x}"),
        (_, code) => write!(out, "\\U{code:08x}"),
    }
}

/// As Python's `repr`. Rust picks the same digits and switches to an exponent at the same sizes.
impl Display for Float {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = format!("{:?}", self.0).to_lowercase();
        match text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
            Some((digits, power)) => write!(f, "{digits}e{power:+03}"),
            None => f.write_str(&text),
        }
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_displays_as_a_model_would_write_it() {
        let key = Value::Joined(vec!["a\"\n".into(), Value::Random(2)]);
        let row = Value::Sequence(Brackets::Tuple, vec![Value::Attempt("B".into())]);
        let named = Value::Named("rows".into(), Box::new(Value::Map(vec![(key, row)])));
        assert_eq!(named.to_string(), r#"rows={"a\"\nrandom#2": (attempt B,)}"#);
        assert_eq!(named.parts().count(), 6);
    }

    #[test]
    fn a_float_displays_as_in_python() {
        let shown = [9.99, 1.0, 1e16, 1.5e-7, f64::NAN, f64::NEG_INFINITY].map(|it| Float(it).to_string());
        assert_eq!(shown, ["9.99", "1.0", "1e+16", "1.5e-07", "nan", "-inf"]);
    }
}
