//! The methods of strings and collections.

mod dict;
mod list;
mod search;
mod set;
mod text;

use super::Machine;
use super::args::Args;
use crate::value::{Builtin, Kind, Res, Value};

/// The names of a value's methods.
pub fn of(value: Value) -> &'static [&'static str] {
    match value {
        Value::Str(_) => text::METHODS,
        Value::Float(_) => &["is_integer"],
        Value::Obj(Kind::List, _) => list::METHODS,
        Value::Obj(Kind::Tuple, _) => &["count", "index"],
        Value::Obj(Kind::Dict, _) => dict::METHODS,
        Value::Obj(Kind::Set, _) => set::METHODS,
        Value::Obj(Kind::FrozenSet, _) => &set::METHODS[set::CHANGING..],
        Value::Obj(Kind::Keys | Kind::Items, _) => &["isdisjoint"],
        Value::Builtin(Builtin::Str) => text::METHODS,
        Value::Builtin(Builtin::List) => list::METHODS,
        Value::Builtin(Builtin::Dict) => dict::METHODS,
        Value::Builtin(Builtin::Set) => set::METHODS,
        _ => &[],
    }
}

/// Whether a plain value lacks this method in CPython too, because it is another type's.
pub fn belongs_elsewhere(value: Value, name: &str) -> bool {
    let plain = value.as_float().is_some() || matches!(value, Value::Str(_)) || of(value).len() > 1;
    plain && [text::METHODS, list::METHODS, dict::METHODS, set::METHODS].iter().any(|all| all.contains(&name))
}

/// Whether a method's arguments are collections whose items it takes.
pub fn takes_iterables(name: &str) -> bool {
    matches!(name, "join" | "extend" | "fromkeys")
        || name.ends_with("update")
        || set::METHODS[set::CHANGING..].contains(&name)
}

impl Machine<'_> {
    pub(super) fn method(&mut self, receiver: Value, args: &Args) -> Res<Value> {
        match receiver {
            Value::Str(text) => self.text_method(text, args),
            Value::Float(x) => args.take(0).map(|[]| Value::Bool(x.get().fract() == 0.0)),
            Value::Obj(Kind::List | Kind::Tuple, id) => self.list_method(receiver, id, args),
            Value::Obj(Kind::Dict, _) | Value::Builtin(_) => self.dict_method(receiver, args),
            _ => self.set_method(receiver, args),
        }
    }
}
