//! Truth, equality, identity and `<`, as in CPython.

use std::cmp::Ordering;

use super::float::number_order;
use super::heap::deeper;
use super::{Exc, Heap, Kind, Progression, Res, Value, refuse, throw};

impl Heap<'_> {
    #[inline]
    pub fn truth(&self, value: Value) -> bool {
        match value {
            Value::Bool(b) => b,
            Value::None | Value::Unbound => false,
            Value::Int(n) => n != 0,
            Value::Float(x) => x.get() != 0.0,
            Value::Str(text) => text.len > 0,
            _ => self.length(value) != Some(0),
        }
    }

    /// The number of items in a collection.
    pub fn length(&self, value: Value) -> Option<u64> {
        let Value::Obj(kind, id) = value else { return None };
        let items = self.items(id);
        match kind {
            Kind::Tuple | Kind::List | Kind::Set | Kind::FrozenSet => Some(items.len() as u64),
            Kind::Dict => Some(items.len() as u64 / 2),
            Kind::Keys | Kind::Values | Kind::Items => self.length(items[0]),
            Kind::Range => Some(Progression::of(items).len()),
            _ => None,
        }
    }

    pub fn equal(&self, a: Value, b: Value) -> Res<bool> {
        self.equal_at(a, b, 0)
    }

    fn equal_at(&self, a: Value, b: Value, depth: usize) -> Res<bool> {
        self.spend(1)?;
        match (a, b) {
            (Value::Str(a), Value::Str(b)) => {
                self.spend(a.len.min(b.len) as usize / 256)?;
                Ok(self.same_text(a, b))
            }
            (Value::Obj(Kind::Values, _), Value::Obj(Kind::Values, _)) => {
                Err(refuse("`values()` never equals another `values()`", "compare `list(...)` of each"))
            }
            _ if a == b => Ok(true),
            _ if a.is_temporal() || b.is_temporal() => self.temporal_equality(a, b),
            (Value::Obj(x, a), Value::Obj(y, b)) if x == y && x == Kind::Range => {
                Ok(Progression::of(self.items(a)).same_items(Progression::of(self.items(b))))
            }
            (Value::Obj(x, _), Value::Obj(y, _)) if x.is_set_like() && y.is_set_like() => {
                Ok(self.length(a) == self.length(b) && self.subset(a, b, depth)?)
            }
            (Value::Obj(x, a), Value::Obj(y, b)) if x == y => match x {
                Kind::Tuple | Kind::List | Kind::Dict | Kind::Part | Kind::Operation => {
                    self.rows_equal(self.items(a), self.items(b), depth)
                }
                Kind::Method => Ok(self.items(a) == self.items(b)),
                _ => Ok(false),
            },
            _ => Ok(number_order(a, b).is_some_and(Ordering::is_eq)),
        }
    }

    /// Whether two keys are the same to the letter, unlike `1` and `True`.
    pub fn is_spelled_alike(&self, a: Value, b: Value) -> bool {
        match (a, b) {
            (Value::Str(a), Value::Str(b)) => self.same_text(a, b),
            (Value::Obj(x, a), Value::Obj(y, b)) => {
                let (a, b) = (self.items(a), self.items(b));
                x == y && a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.is_spelled_alike(a, b))
            }
            _ => a == b,
        }
    }

    fn rows_equal(&self, a: &[Value], b: &[Value], depth: usize) -> Res<bool> {
        Ok(a.len() == b.len() && self.first_difference(a, b, depth)?.is_none())
    }

    fn first_difference(&self, a: &[Value], b: &[Value], depth: usize) -> Res<Option<usize>> {
        let depth = deeper(depth)?;
        for (at, (&a, &b)) in a.iter().zip(b).enumerate() {
            if !self.equal_at(a, b, depth)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// Whether every member of one set or view is in another.
    fn subset(&self, a: Value, b: Value, depth: usize) -> Res<bool> {
        let depth = deeper(depth)?;
        let (table, stride) = match a.kind() {
            Some(Kind::Keys | Kind::Items) => (self.parts(a)[0], 2),
            _ => (a, 1),
        };
        for entry in self.parts(table).chunks(stride) {
            let found = match (a.is(Kind::Items), b.is(Kind::Items)) {
                (true, true) => self.has_pair(b, entry, depth)?,
                (false, true) => entry[0].is(Kind::Tuple) && self.has_pair(b, self.parts(entry[0]), depth)?,
                (false, false) => self.has_key(b, entry[0])?,
                (true, false) => self.has_tuple(b, entry, depth)?,
            };
            if !found {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_tuple(&self, set: Value, row: &[Value], depth: usize) -> Res<bool> {
        let (table, stride) = if set.is(Kind::Keys) { (self.parts(set)[0], 2) } else { (set, 1) };
        for &member in self.parts(table).iter().step_by(stride) {
            if member.is(Kind::Tuple) && self.rows_equal(self.parts(member), row, depth)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether an `items()` view has this key with this value.
    pub fn has_pair(&self, view: Value, pair: &[Value], depth: usize) -> Res<bool> {
        let &[key, value] = pair else { return Ok(false) };
        match self.lookup(self.parts(view)[0], key)? {
            Some(found) => self.equal_at(found, value, depth),
            None => Ok(false),
        }
    }

    /// The first place of an item in a row.
    pub fn position(&self, row: &[Value], item: Value) -> Res<Option<usize>> {
        for (at, &other) in row.iter().enumerate() {
            if self.equal(other, item)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// `a is b`. Between equal numbers, strings or tuples CPython's answer is an accident.
    pub fn identical(&self, a: Value, b: Value) -> Res<bool> {
        let by_value = match (a, b) {
            (Value::Int(_), Value::Int(_)) | (Value::Float(_), Value::Float(_)) => true,
            (Value::Str(x), Value::Str(y)) => x != y || x.is_shared,
            (Value::Obj(x, _), Value::Obj(y, _)) => x == y && !x.has_identity() && a != b,
            _ => false,
        };
        if by_value && self.equal(a, b)? {
            let message =
                format!("`is` has no reliable answer for two equal values of type {}", a.type_name());
            return Err(refuse(message, "use `==`"));
        }
        Ok(a == b)
    }

    /// How two values are ordered; `None` for sets of which neither contains the other.
    pub fn compare(&self, a: Value, b: Value, symbol: &str) -> Res<Option<Ordering>> {
        self.compare_at(a, b, symbol, 0)
    }

    fn compare_at(&self, a: Value, b: Value, symbol: &str, depth: usize) -> Res<Option<Ordering>> {
        if let Some(order) = number_order(a, b) {
            return Ok(Some(order));
        }
        match (a, b) {
            (Value::Str(a), Value::Str(b)) => {
                self.spend(a.len.min(b.len) as usize / 256)?;
                Ok(Some(self.plain(a)?.cmp(self.plain(b)?)))
            }
            (Value::Obj(x @ (Kind::Tuple | Kind::List), a), Value::Obj(y, b)) if x == y => {
                let (a, b) = (self.items(a), self.items(b));
                match self.first_difference(a, b, depth)? {
                    Some(at) => self.compare_at(a[at], b[at], symbol, depth + 1),
                    None => Ok(Some(a.len().cmp(&b.len()))),
                }
            }
            (Value::Obj(x, _), Value::Obj(y, _)) if x.is_set_like() && y.is_set_like() => {
                let order = self.length(a).cmp(&self.length(b));
                let (small, large) = if order.is_le() { (a, b) } else { (b, a) };
                Ok(self.subset(small, large, depth)?.then_some(order))
            }
            _ if a.is_temporal() || b.is_temporal() => self.temporal_order(a, b, symbol).map(Some),
            (Value::Opaque(_), _) | (_, Value::Opaque(_)) => Err(refuse(
                format!("an opaque value has no order, so `{symbol}` cannot compare it"),
                "compare with `==`; for tokens that grow, keep a counter in a service",
            )),
            _ => {
                let (a, b) = (a.type_name(), b.type_name());
                Err(throw(
                    Exc::TypeError,
                    format!("'{symbol}' not supported between instances of '{a}' and '{b}'"),
                ))
            }
        }
    }

    /// A stable merge sort of indices into `keys`. The library's sorts cannot pass on an error.
    pub fn sort(&self, keys: &[Value], indices: &mut [usize]) -> Res<()> {
        if indices.len() < 2 {
            return Ok(());
        }
        self.spend(indices.len() / 2)?;
        let middle = indices.len() / 2;
        self.sort(keys, &mut indices[..middle])?;
        self.sort(keys, &mut indices[middle..])?;
        let left = indices[..middle].to_vec();
        let (mut out, mut right) = (0, middle);
        for index in left {
            while right < indices.len() && self.sorts_before(keys[indices[right]], keys[index])? {
                indices[out] = indices[right];
                (out, right) = (out + 1, right + 1);
            }
            indices[out] = index;
            out += 1;
        }
        Ok(())
    }

    fn sorts_before(&self, a: Value, b: Value) -> Res<bool> {
        match self.compare(a, b, "<")? {
            Some(order) => Ok(order.is_lt()),
            None => {
                Err(refuse("these sets have no order: neither contains the other", "sort with `key=sorted`"))
            }
        }
    }
}
