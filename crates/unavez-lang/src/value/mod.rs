//! Values: what they are, where they live, and how they are compared, printed and encoded.

mod builtin;
mod compare;
mod dict;
mod float;
mod format;
mod heap;
mod moment;
mod number;
mod order;
mod pack;
mod print;
mod recent;
mod reflect;
mod remaining;
mod shape;
mod table;
mod trap;
mod unpack;
mod words;

pub use builtin::Builtin;
pub use dict::Order;
pub use float::{Float, divide, float_arithmetic, float_repr, number_order, parse_float, round, truncate};
pub use format::FormatSpec;
pub use heap::{Heap, Store};
pub use number::{Progression, arithmetic, overflow, parse_int};
pub use order::Contest;
pub use pack::{Packer, Sharing};
pub use print::Printer;
pub use shape::mix;
pub use trap::{Exc, Res, Trap, refuse, throw};
pub use unpack::Unpacker;

use unavez_engine::Answer;

/// A value. Whatever does not fit here is in a [`Heap`]; `==` compares the handles, not the contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A variable with no value, or an argument that was left out.
    Unbound,
    None,
    Bool(bool),
    Int(i64),
    Float(Float),
    Str(Text),
    /// An index into the heap's opaque values, so that nothing depends on the engine's numbers.
    Opaque(u32),
    Answer(Answer),
    Request(u32),
    Service(u32),
    Class(u32),
    Builtin(Builtin),
    /// The name of an attribute. A model never sees one.
    Name(Name),
    /// Marks an open `with` block on this service. A model never sees one.
    Guard(u32),
    Obj(Kind, Id),
}

/// A string in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text {
    start: u32,
    len: u32,
    pub ascii: bool,
    /// Its number among the [words](words), or 0. Equal strings have the same.
    word: u16,
    /// Whether unpacking gives this handle for every equal string.
    is_shared: bool,
}

/// An object in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u32);

/// An interned attribute name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub u32);

/// Every object is a row of values. Its kind says how to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tuple,
    List,
    /// Keys and values in turn, sorted by key. Its [`Order`] says how a loop visits them.
    Dict,
    /// Sorted members.
    Set,
    /// Sorted members.
    FrozenSet,
    /// Start, stop, step.
    Range,
    /// Start, stop, step.
    Slice,
    /// The dict.
    Keys,
    /// The dict.
    Values,
    /// The dict.
    Items,
    /// The receiver, the method's name and, for a service, its function.
    Method,
    /// The code, the defaults, the captured cells.
    Function,
    /// A variable that a closure shares.
    Cell,
    /// The class, the arguments and, for a programming error, where it was raised.
    Exception,
    /// A service's attributes: names and values in turn, sorted by name.
    Instance,
    /// An iterator: the sequence, the next index, the step.
    Cursor,
    /// An iterator: the dict, set or view, its length, then the keys to come, last first.
    Scan,
    /// The code, the next instruction, then the variables. Only the code once it has ended.
    Generator,
    /// What `part` gives: the service, then the names.
    Part,
    /// What `operation` gives if not a request: the id, the request or `None`, and the value that it was given.
    Operation,
    /// What `now` gave, or `None` for the start of the run, and the microseconds after that.
    Moment,
    /// The difference of two moments: the later end, and what the other counts from.
    Elapsed,
}

impl Kind {
    const ALL: [Kind; 22] = {
        use Kind::*;
        [
            Tuple, List, Dict, Set, FrozenSet, Range, Slice, Keys, Values, Items, Method, Function, Cell,
            Exception, Instance, Cursor, Scan, Generator, Part, Operation, Moment, Elapsed,
        ]
    };

    /// Whether a model can tell two equal objects of this kind apart.
    pub fn has_identity(self) -> bool {
        use Kind::*;
        !matches!(
            self,
            Tuple
                | FrozenSet
                | Range
                | Slice
                | Keys
                | Values
                | Items
                | Method
                | Part
                | Operation
                | Moment
                | Elapsed
        )
    }

    pub fn is_iterator(self) -> bool {
        matches!(self, Kind::Cursor | Kind::Scan | Kind::Generator)
    }

    /// Whether its entries are sorted by key.
    pub fn is_table(self) -> bool {
        matches!(self, Kind::Dict | Kind::Set | Kind::FrozenSet)
    }

    /// Whether it compares as a set.
    pub fn is_set_like(self) -> bool {
        matches!(self, Kind::Set | Kind::FrozenSet | Kind::Keys | Kind::Items)
    }

    /// The values in one entry.
    pub fn stride(self) -> usize {
        if matches!(self, Kind::Dict | Kind::Instance) { 2 } else { 1 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Tuple => "tuple",
            Kind::List => "list",
            Kind::Dict => "dict",
            Kind::Set => "set",
            Kind::FrozenSet => "frozenset",
            Kind::Range => "range",
            Kind::Slice => "slice",
            Kind::Keys => "dict_keys",
            Kind::Values => "dict_values",
            Kind::Items => "dict_items",
            Kind::Method => "method",
            Kind::Function => "function",
            Kind::Cell => "cell",
            Kind::Exception => "exception",
            Kind::Instance => "service",
            Kind::Cursor | Kind::Scan => "iterator",
            Kind::Generator => "generator",
            Kind::Part => "part",
            Kind::Operation => "operation",
            Kind::Moment => "moment",
            Kind::Elapsed => "difference of moments",
        }
    }
}

impl Value {
    /// The number that an `int` or a `bool` stands for.
    pub fn as_int(self) -> Option<i64> {
        match self {
            Value::Int(n) => Some(n),
            Value::Bool(b) => Some(b.into()),
            _ => None,
        }
    }

    /// The same, where anything else is a `TypeError`.
    pub fn int(self) -> Res<i64> {
        self.as_int().ok_or_else(|| {
            throw(
                Exc::TypeError,
                format!("'{}' object cannot be interpreted as an integer", self.type_name()),
            )
        })
    }

    pub fn count(n: usize) -> Value {
        Value::Int(n as i64)
    }

    /// A number that the machine itself stored with [`Value::count`].
    pub fn index(self) -> usize {
        self.as_int().unwrap_or(0) as usize
    }

    /// This argument, or the default if it was left out.
    pub fn or(self, default: Value) -> Value {
        if self == Value::Unbound { default } else { self }
    }

    /// This argument, unless it was left out or is `None`.
    pub fn given(self) -> Option<Value> {
        (!matches!(self, Value::Unbound | Value::None)).then_some(self)
    }

    pub fn kind(self) -> Option<Kind> {
        if let Value::Obj(kind, _) = self { Some(kind) } else { None }
    }

    /// The handle of a value that the machine knows to be an object.
    pub fn id(self) -> Id {
        match self {
            Value::Obj(_, id) => id,
            _ => unreachable!("{self:?} is not an object"),
        }
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == Some(kind)
    }

    pub fn is_callable(self) -> bool {
        matches!(self, Value::Builtin(_) | Value::Class(_) | Value::Obj(Kind::Function | Kind::Method, _))
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Value::None | Value::Unbound => "NoneType",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Float(_) => "float",
            Value::Str(_) | Value::Name(_) => "str",
            Value::Opaque(_) => "opaque value",
            Value::Answer(_) => "answer",
            Value::Request(_) => "request",
            Value::Service(_) | Value::Guard(_) => "service",
            Value::Class(_) => "type",
            Value::Builtin(_) => "builtin_function_or_method",
            Value::Obj(kind, _) => kind.name(),
        }
    }
}

/// Inside a string, an opaque value is one character of Unicode's last private-use plane.
const FIRST_MARK: u32 = 0x10_0000;

/// The character that stands for an opaque value.
pub fn mark(opaque: u32) -> char {
    char::from_u32(FIRST_MARK + opaque).unwrap_or(char::MAX)
}

/// The opaque value that a character stands for.
pub fn marked(c: char) -> Option<u32> {
    u32::from(c).checked_sub(FIRST_MARK)
}

/// Whether a string holds an opaque value.
pub fn has_mark(text: &str) -> bool {
    text.as_bytes().contains(&0xF4)
}
