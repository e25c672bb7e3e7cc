//! Arithmetic, comparisons and the operators of collections.

use std::cmp::Ordering;

use ruff_python_ast::{CmpOp, Operator, UnaryOp};

use super::Machine;
use crate::value::{
    Exc, Heap, Kind, Progression, Res, Value, arithmetic, divide, float_arithmetic, has_mark, number_order,
    refuse, throw,
};
use crate::world::Helper;

impl Machine<'_> {
    pub(super) fn unary(&self, op: UnaryOp, value: Value) -> Res<Value> {
        match (op, value.as_int()) {
            (UnaryOp::Not, _) => Ok(Value::Bool(!self.heap.truth(value))),
            (UnaryOp::UAdd, Some(n)) => Ok(Value::Int(n)),
            (UnaryOp::USub, Some(n)) => arithmetic(Operator::Sub, 0, n).map(Value::Int),
            (UnaryOp::UAdd, None) if let Value::Float(_) = value => Ok(value),
            (UnaryOp::USub, None) if let Value::Float(x) = value => Value::float(-x.get()),
            (UnaryOp::Invert, Some(n)) => Ok(Value::Int(!n)),
            _ => Err(throw(
                Exc::TypeError,
                format!("bad operand type for unary {op}: '{}'", self.type_name(value)),
            )),
        }
    }

    pub(super) fn binary(&mut self, op: Operator, a: Value, b: Value) -> Res<Value> {
        use Operator::{Add, BitAnd, BitOr, BitXor, Mod, Mult, Sub};
        if let (Some(x), Some(y)) = (a.as_int(), b.as_int())
            && !(op == Operator::Pow && y < 0)
        {
            if op == Operator::Div {
                return divide(x, y);
            }
            let logical = matches!((op, a, b), (BitAnd | BitOr | BitXor, Value::Bool(_), Value::Bool(_)));
            return arithmetic(op, x, y).map(|n| if logical { Value::Bool(n != 0) } else { Value::Int(n) });
        }
        if let Some(result) = a.as_float().zip(b.as_float()).and_then(|(x, y)| float_arithmetic(op, x, y)) {
            return result;
        }
        if a.is_temporal() || b.is_temporal() && !matches!(a, Value::Str(_)) {
            return self.heap.temporal_arithmetic(op, a, b);
        }
        let is_view = |value: Value| matches!(value.kind(), Some(Kind::Keys | Kind::Items));
        match (op, a, b) {
            (Add, Value::Str(_), Value::Str(_)) => self.heap.join(&[a, b]),
            (Add, Value::Obj(x @ (Kind::Tuple | Kind::List), a), Value::Obj(y, b)) if x == y => {
                self.heap.make(x, &[self.heap.items(a), self.heap.items(b)].concat())
            }
            (BitOr, Value::Obj(Kind::Dict, _), Value::Obj(Kind::Dict, _)) => {
                let entries = [self.pairs(a)?, self.pairs(b)?].concat();
                self.new_dict(&entries)
            }
            (Mult, sequence, times) | (Mult, times, sequence)
                if let Some(times) = times.as_int()
                    && matches!(sequence, Value::Str(_) | Value::Obj(Kind::Tuple | Kind::List, _)) =>
            {
                self.repeat(sequence, times.max(0) as usize)
            }
            (Mod, Value::Str(template), _) => self.percent_format(template, b),
            (BitAnd | BitOr | BitXor | Sub, ..) if is_view(a) || is_view(b) => {
                self.combine(op, Kind::Set, a, b)
            }
            (BitAnd | BitOr | BitXor | Sub, Value::Obj(x, _), Value::Obj(y, _))
                if x.is_set_like() && y.is_set_like() =>
            {
                self.combine(op, x, a, b)
            }
            (BitOr, Value::Builtin(_) | Value::Class(_), _)
            | (BitOr, _, Value::Builtin(_) | Value::Class(_)) => {
                Err(refuse("`|` between types is not supported", "use a tuple: `(int, str)`"))
            }
            (_, Value::Opaque(_), _) | (_, _, Value::Opaque(_)) => Err(refuse(
                format!("`{}` cannot be applied to an opaque value", op.as_str()),
                "to put it in a string, use an f-string or `str(...)`",
            )),
            _ => {
                let (symbol, a, b) = (op.as_str(), self.type_name(a), self.type_name(b));
                let message = match (op, a) {
                    (Add, "str" | "list" | "tuple") => {
                        format!("can only concatenate {a} (not \"{b}\") to {a}")
                    }
                    _ => format!("unsupported operand type(s) for {symbol}: '{a}' and '{b}'"),
                };
                Err(throw(Exc::TypeError, message))
            }
        }
    }

    fn repeat(&mut self, sequence: Value, times: usize) -> Res<Value> {
        if let Value::Str(text) = sequence {
            Heap::check_length(self.heap.str(text).len().saturating_mul(times))?;
            return self.heap.string(&self.heap.str(text).repeat(times));
        }
        let row = self.heap.parts(sequence);
        Heap::check_length(row.len().saturating_mul(times))?;
        self.heap.make(sequence.kind().unwrap_or(Kind::List), &row.repeat(times))
    }

    /// The members of an iterable, as a set.
    pub(super) fn as_set(&mut self, source: Value) -> Res<Value> {
        if matches!(source.kind(), Some(Kind::Set | Kind::FrozenSet)) {
            return Ok(source);
        }
        let items = self.collect(source, false)?;
        self.heap.build(Kind::Set, &items)
    }

    /// The union, intersection or difference of two iterables.
    pub(super) fn combine(&mut self, op: Operator, kind: Kind, a: Value, b: Value) -> Res<Value> {
        let (a, b) = (self.as_set(a)?, self.as_set(b)?);
        let select = |from: Value, other: Value, shared: bool| -> Res<Vec<Value>> {
            let wanted =
                |&item: &Value| self.heap.has_key(other, item).map(|has| (has == shared).then_some(item));
            self.heap.parts(from).iter().filter_map(|item| wanted(item).transpose()).collect()
        };
        let members = match op {
            Operator::BitOr => [self.heap.parts(a), self.heap.parts(b)].concat(),
            // Of two equal members, such as 1 and True, CPython keeps the one from the smaller set.
            Operator::BitAnd if self.heap.length(b) > self.heap.length(a) => select(a, b, true)?,
            Operator::BitAnd => select(b, a, true)?,
            Operator::BitXor => [select(a, b, false)?, select(b, a, false)?].concat(),
            _ => select(a, b, false)?,
        };
        self.heap.build(kind, &members)
    }

    pub(super) fn in_place(&mut self, op: Operator, target: Value, operand: Value) -> Res<Value> {
        let is_set = matches!(operand.kind(), Some(Kind::Set | Kind::FrozenSet));
        match (op, target) {
            (Operator::Add, Value::Obj(Kind::List, id)) => {
                let items = self.collect(operand, true)?;
                self.heap.append(id, &items)?;
            }
            (Operator::BitOr, Value::Obj(Kind::Dict, _)) => self.update_dict(target, operand)?,
            (Operator::BitOr, Value::Obj(Kind::Set, _)) if is_set => self.update_set(op, target, operand)?,
            (_, Value::Obj(kind, id))
                if kind == Kind::List && op == Operator::Mult || kind == Kind::Set && is_set =>
            {
                let result = self.binary(op, target, operand)?;
                self.heap.replace((kind, id), &self.heap.copied(result.id())?)?;
            }
            _ => return self.binary(op, target, operand),
        }
        Ok(target)
    }

    /// `target += generator`, where the generator sees each item as it is added.
    pub(super) fn extend_lazily(&mut self, op: Operator) -> Res<()> {
        let target = self.peek(1);
        if matches!(
            (op, target.kind()),
            (Operator::Add, Some(Kind::List)) | (Operator::BitOr, Some(Kind::Dict))
        ) {
            self.push(target);
            return self.call_helper(Helper::Extend, 3, &[]);
        }
        let generator = self.pop();
        let result = self.binary(op, target, generator)?;
        self.pop();
        self.push(result);
        Ok(())
    }

    pub(super) fn compare(&mut self, op: CmpOp, a: Value, b: Value) -> Res<bool> {
        self.deciding(|this| this.try_to_compare(op, a, b))
    }

    #[inline]
    fn try_to_compare(&mut self, op: CmpOp, a: Value, b: Value) -> Res<bool> {
        let holds = match op {
            CmpOp::Eq | CmpOp::NotEq => return Ok(self.heap.equal(a, b)? == op.is_eq()),
            CmpOp::Is | CmpOp::IsNot => return Ok(self.heap.identical(a, b)? == op.is_is()),
            CmpOp::In | CmpOp::NotIn => return Ok(self.contains(b, a)? == op.is_in()),
            _ if a.is_temporal() || b.is_temporal() => return self.compare_times(op, a, b),
            CmpOp::Lt => Ordering::is_lt,
            CmpOp::LtE => Ordering::is_le,
            CmpOp::Gt => Ordering::is_gt,
            CmpOp::GtE => Ordering::is_ge,
        };
        Ok(self.heap.compare(a, b, op.as_str())?.is_some_and(holds))
    }

    fn contains(&mut self, container: Value, item: Value) -> Res<bool> {
        match (container, item) {
            (Value::Obj(Kind::Dict | Kind::Set | Kind::FrozenSet | Kind::Keys, _), _) => {
                self.heap.has_key(container, item)
            }
            (Value::Obj(Kind::Tuple | Kind::List, id), _) => {
                Ok(self.heap.position(self.heap.items(id), item)?.is_some())
            }
            (Value::Obj(Kind::Items, _), _) => {
                Ok(item.is(Kind::Tuple) && self.heap.has_pair(container, self.heap.parts(item), 0)?)
            }
            (Value::Obj(Kind::Range, id), _) => {
                let whole = item.as_int().or_else(|| Some(item.as_float()? as i64));
                let equal = whole.filter(|&n| number_order(item, Value::Int(n)).is_some_and(Ordering::is_eq));
                Ok(equal.is_some_and(|n| Progression::of(self.heap.items(id)).contains(n)))
            }
            (Value::Obj(Kind::Values, _), _) => {
                let values = self.collect(container, false)?;
                Ok(self.heap.position(&values, item)?.is_some())
            }
            (Value::Obj(Kind::Cursor | Kind::Scan, _), _) => {
                while let Some(next) = self.advance(container)? {
                    if self.deciding(|this| this.heap.equal(next, item))? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            (Value::Str(text), Value::Str(part)) => {
                let (string, wanted) = (self.heap.str(text), self.heap.str(part));
                self.heap.spend(string.len() / 64)?;
                // What is found is there whatever the opaque values are; what is not may be inside one.
                Ok(string.contains(wanted) || !has_mark(wanted) && self.heap.plain(text).map(|_| false)?)
            }
            (Value::Str(_), _) => {
                let message =
                    format!("'in <string>' requires string as left operand, not {}", self.type_name(item));
                Err(throw(Exc::TypeError, message))
            }
            _ => Err(self.not_a_collection(
                container,
                format!("argument of type '{}' is not iterable", self.type_name(container)),
            )),
        }
    }
}
