//! Python's own built-in functions, as far as they need not call back into the model.

use ruff_python_ast::Operator;

use super::Machine;
use super::args::Args;
use crate::limits;
use crate::value::{
    Builtin, Exc, Kind, Res, Value, overflow, parse_float, parse_int, refuse, round, throw, truncate,
};

impl Machine<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, args: &Args) -> Res<Value> {
        let only = || args.take(1).map(|[value]| value);
        match builtin {
            Builtin::Abs if let [Value::Float(x)] = args.unnamed()? => Value::float(x.get().abs()),
            Builtin::Abs => only()?.int()?.checked_abs().map(Value::Int).ok_or_else(overflow),
            Builtin::Bool => args.take(0).map(|[value]| Value::Bool(self.heap.truth(value))),
            Builtin::Callable => Ok(Value::Bool(only()?.is_callable())),
            Builtin::Operation => self.bind(args, 1, ["x"]).and_then(|[value]| self.operation(value)),
            Builtin::StandIn => Ok(self.stand_in(only()?)),
            Builtin::HasRead => {
                let [key, current] = args.take(0)?;
                self.has_read(key, current != Value::Bool(false)).map(|()| Value::None)
            }
            Builtin::HasWritten => {
                let [key, does, unconditional] = args.take(3)?;
                self.has_written(key, does.given(), self.heap.truth(unconditional)).map(|()| Value::None)
            }
            _ if let Some(hint) = builtin.hint() => self.hint(hint, args),
            Builtin::Foreign => args.take(2).and_then(|[name, arguments]| self.call_guest(name, arguments)),
            Builtin::Len => self.len(only()?).map(Value::Int),
            Builtin::Int => self.int(args),
            Builtin::Float => args.take(0).and_then(|[value]| self.float(value.or(Value::Int(0)))),
            Builtin::Round => {
                let [number, digits] = self.bind(args, 1, ["number", "ndigits"])?;
                round(number, digits.given().map(Value::int).transpose()?)
            }
            Builtin::Divmod => {
                let [a, b] = args.take(2)?;
                let parts = [self.binary(Operator::FloorDiv, a, b)?, self.binary(Operator::Mod, a, b)?];
                self.heap.make(Kind::Tuple, &parts)
            }
            Builtin::Str | Builtin::Repr => {
                let (required, conversion) =
                    if builtin == Builtin::Repr { (1, Some('r')) } else { (0, None) };
                let [value] = args.take(required)?;
                let text =
                    if value == Value::Unbound { String::new() } else { self.stringify(value, conversion)? };
                self.heap.string(&text)
            }
            Builtin::List => self.collection(Kind::List, args),
            Builtin::Tuple => self.collection(Kind::Tuple, args),
            Builtin::Set => self.collection(Kind::Set, args),
            Builtin::FrozenSet => self.collection(Kind::FrozenSet, args),
            Builtin::Dict => {
                let dict = self.new_dict(&[])?;
                self.update_dict_with(dict, args).map(|()| dict)
            }
            Builtin::Range => self.range(args),
            Builtin::Reversed => self.reversed(only()?),
            Builtin::IsInstance => {
                args.take(2).and_then(|[value, of]| self.is_instance(value, of, 0)).map(Value::Bool)
            }
            Builtin::Iter => self.iterate(only()?, true),
            Builtin::AnyOrder => self.iterate(only()?, false),
            Builtin::IsGenerator => Ok(Value::Bool(only()?.is(Kind::Generator))),
            Builtin::IsIterator => match only()? {
                Value::Obj(kind, _) if kind.is_iterator() => Ok(Value::None),
                other => Err(throw(
                    Exc::TypeError,
                    format!("'{}' object is not an iterator", self.type_name(other)),
                )),
            },
            Builtin::Sort => {
                args.take(3).and_then(|[items, keys, reverse]| self.sorted(items, keys, reverse.int()? != 0))
            }
            Builtin::Missing | Builtin::EmptyInit => args.take(0).map(|[]| Value::None),
            _ => self.primitive(builtin, args),
        }
    }

    fn collection(&mut self, kind: Kind, args: &Args) -> Res<Value> {
        let items = match args.take(0)? {
            [Value::Unbound] => Vec::new(),
            [source] => self.collect(source, !kind.is_table())?,
        };
        self.heap.build(kind, &items)
    }

    fn int(&mut self, args: &Args) -> Res<Value> {
        match self.bind(args, 0, ["", "base"])? {
            [Value::Str(text), base] => {
                let base = base.or(Value::Int(10)).int()?;
                if !(2..=36).contains(&base) {
                    return Err(refuse("the base of `int` must be from 2 to 36", "name the base"));
                }
                let string = self.heap.plain(text)?;
                self.heap.spend(string.len())?;
                let Some(number) = parse_int(string, base as u32)? else {
                    let shown = self.printer().repr(Value::Str(text))?;
                    return Err(throw(
                        Exc::ValueError,
                        format!("invalid literal for int() with base {base}: {shown}"),
                    ));
                };
                Ok(Value::Int(number))
            }
            [Value::Opaque(_), _] => Err(refuse("an opaque value is not a number", "compare it with `==`")),
            [Value::Float(x), Value::Unbound] => truncate(x.get()),
            [value, Value::Unbound] => value.or(Value::Int(0)).int().map(Value::Int),
            _ => Err(throw(Exc::TypeError, "int() can't convert non-string with explicit base")),
        }
    }

    fn float(&self, value: Value) -> Res<Value> {
        let Value::Str(text) = value else { return Value::float(value.real()?) };
        let string = self.heap.plain(text)?;
        self.heap.spend(string.len())?;
        if string.chars().any(|c| !c.is_ascii() && c.is_numeric()) {
            return Err(refuse("`float` reads only ASCII digits", "write the number with 0 to 9"));
        }
        let Some(number) = parse_float(string) else {
            let shown = self.printer().repr(value)?;
            return Err(throw(Exc::ValueError, format!("could not convert string to float: {shown}")));
        };
        Value::float(number)
    }

    fn range(&mut self, args: &Args) -> Res<Value> {
        let [start, stop, step] = match args.take(1)? {
            [stop, Value::Unbound, _] => [0, stop.int()?, 1],
            [start, stop, step] => [start.int()?, stop.int()?, step.or(Value::Int(1)).int()?],
        };
        if step == 0 {
            return Err(throw(Exc::ValueError, "range() arg 3 must not be zero"));
        }
        self.heap.make(Kind::Range, &[start, stop, step].map(Value::Int))
    }

    fn is_instance(&self, value: Value, of: Value, depth: usize) -> Res<bool> {
        use Builtin::{Bool, Dict, Float, FrozenSet, Int, List, Range, Set, Str, Tuple};
        self.heap.spend(1)?;
        match (of, value) {
            (Value::Builtin(Int), _) => Ok(value.as_int().is_some()),
            (
                Value::Builtin(of @ (Bool | Dict | Float | FrozenSet | List | Range | Set | Str | Tuple)),
                _,
            ) => Ok(value.type_name() == of.name()),
            (Value::Class(of), Value::Service(it)) => {
                Ok(self.world.inherits(self.world.services[it as usize].class, of))
            }
            (Value::Class(of), _) => {
                Ok(value.is(Kind::Exception) && self.world.inherits(self.heap.class_of(value), of))
            }
            (Value::Obj(Kind::Tuple, id), _) if depth < limits::DEPTH => {
                let mut classes = self.heap.items(id).iter();
                classes.try_fold(false, |found, &of| Ok(found || self.is_instance(value, of, depth + 1)?))
            }
            _ => Err(refuse(
                "the second argument of `isinstance` must be a type, or a tuple of types",
                "use bool, int, float, str, tuple, list, dict, set, frozenset, range or a class",
            )),
        }
    }

    fn sorted(&mut self, items: Value, keys: Value, reverse: bool) -> Res<Value> {
        let row = self.heap.parts(items);
        // Reversing before and after keeps equal items in their order.
        let mut indices: Vec<usize> =
            (0..row.len()).map(|at| if reverse { row.len() - 1 - at } else { at }).collect();
        self.heap.sort(self.heap.parts(keys), &mut indices)?;
        if reverse {
            indices.reverse();
        }
        let sorted: Vec<Value> = indices.into_iter().map(|at| row[at]).collect();
        self.heap.make(Kind::List, &sorted)
    }
}
