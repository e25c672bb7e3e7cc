//! The order of keys: the one in which a table stores them, and what the order of a loop depends on.

use std::cmp::Ordering;

use super::float::number_order;
use super::{Heap, Kind, Value, has_mark, marked};

/// The sort of a key, and its place among those of its sort if a number says it all.
pub(super) fn rank(key: Value) -> (u8, i64) {
    match key {
        Value::None | Value::Unbound => (0, 0),
        Value::Bool(b) => (1, b.into()),
        Value::Int(n) => (1, n),
        Value::Float(x) => (1, x.0 as i64),
        Value::Str(_) => (2, 0),
        Value::Obj(Kind::Tuple, _) => (3, 0),
        Value::Request(n) => (4, n.into()),
        Value::Service(n) | Value::Guard(n) => (5, n.into()),
        Value::Answer(answer) => (6, answer as i64),
        Value::Obj(..) => (7, 0),
        Value::Class(n) => (8, n.into()),
        Value::Builtin(builtin) => (9, builtin as i64),
        Value::Name(name) => (10, name.0.into()),
        Value::Opaque(_) => (11, 0),
    }
}

/// Where two keys first differ, if one of them has an opaque value there.
pub enum Contest {
    Opaques(u32, u32),
    /// An opaque value against what is plain, as bytes that sort as plain keys do. `swapped` says that
    /// the opaque value is in the second key.
    Mixed {
        opaque: u32,
        plain: Vec<u8>,
        swapped: bool,
    },
}

impl Heap<'_> {
    /// The order in which keys are stored. Opaque values come last, by their numbers.
    #[inline]
    pub(super) fn key_order(&self, a: Value, b: Value) -> Ordering {
        match (a, b) {
            (Value::Str(a), Value::Str(b)) if a.word == b.word && a.word != 0 => Ordering::Equal,
            (Value::Str(a), Value::Str(b)) => self.whole_str(a).cmp(self.whole_str(b)),
            (Value::Name(a), Value::Name(b)) => a.cmp(&b),
            (Value::Opaque(a), Value::Opaque(b)) => a.cmp(&b),
            (Value::Obj(_, a), Value::Obj(_, b)) if a == b => Ordering::Equal,
            (Value::Obj(x, a), Value::Obj(y, b)) if x == y => self.row_order(self.items(a), self.items(b)),
            (Value::Float(_), _) | (_, Value::Float(_)) if let Some(order) = number_order(a, b) => order,
            _ => rank(a).cmp(&rank(b)),
        }
    }

    fn row_order(&self, a: &[Value], b: &[Value]) -> Ordering {
        let mut orders = a.iter().zip(b).map(|(&a, &b)| self.key_order(a, b));
        orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
    }

    /// Whether the order in which keys are stored is the only one that a loop can have. If not, the engine decides.
    pub fn sorts_for_certain(&self) -> bool {
        self.opaques.is_empty() && self.ids().is_none()
    }

    /// How two keys sort, or what that depends on.
    pub fn sorted_order(&self, a: Value, b: Value) -> Result<Ordering, Contest> {
        let mixed = |opaque, swapped, write: &dyn Fn(&mut Vec<u8>)| {
            let mut plain = Vec::new();
            write(&mut plain);
            Err(Contest::Mixed { opaque, plain, swapped })
        };
        match (a, b) {
            (Value::Opaque(a), Value::Opaque(b)) if a == b => Ok(Ordering::Equal),
            (Value::Opaque(a), Value::Opaque(b)) => Err(Contest::Opaques(a, b)),
            (Value::Opaque(opaque), other) | (other, Value::Opaque(opaque)) => {
                mixed(opaque, other == a, &|bytes| self.write_plain(other, bytes))
            }
            (Value::Str(x), Value::Str(y)) => {
                let (x, y) = (self.str(x), self.str(y));
                let differences = x.char_indices().zip(y.chars()).find(|((_, x), y)| x != y);
                match differences.map(|((at, x), y)| (at, marked(x), marked(y))) {
                    Some((_, Some(x), Some(y))) => Err(Contest::Opaques(x, y)),
                    Some((at, Some(opaque), _)) => mixed(opaque, false, &|bytes| write_text(&y[at..], bytes)),
                    Some((at, _, Some(opaque))) => mixed(opaque, true, &|bytes| write_text(&x[at..], bytes)),
                    _ => Ok(x.cmp(y)),
                }
            }
            (Value::Obj(x, a), Value::Obj(y, b)) if x == y => {
                let (a, b) = (self.items(a), self.items(b));
                let mut orders = a.iter().zip(b).map(|(&a, &b)| self.sorted_order(a, b));
                orders
                    .find(|order| !matches!(order, Ok(Ordering::Equal)))
                    .unwrap_or(Ok(a.len().cmp(&b.len())))
            }
            _ => Ok(self.key_order(a, b)),
        }
    }

    /// Appends bytes that sort as the key does, and in which all opaque values look alike.
    fn write_plain(&self, key: Value, bytes: &mut Vec<u8>) {
        if let Value::Str(text) = key {
            return write_text(self.str(text), bytes);
        }
        let (sort, number) = rank(key);
        bytes.push(sort + 1);
        if let Some((nearest, exact)) = key.magnitude() {
            let bits = nearest.to_bits();
            bytes.extend((if nearest < 0.0 { !bits } else { bits | 1 << 63 }).to_be_bytes());
            bytes.extend((exact ^ i128::MIN).to_be_bytes());
        } else if let Value::Obj(_, id) = key {
            self.items(id).iter().for_each(|&item| self.write_plain(item, bytes));
            bytes.push(0);
        } else {
            bytes.extend(number.to_be_bytes());
        }
    }

    pub fn mentions_opaque(&self, key: Value) -> bool {
        match key {
            Value::Opaque(_) => true,
            Value::Str(text) => !text.ascii && has_mark(self.whole_str(text)),
            _ => self.parts(key).iter().any(|&part| self.mentions_opaque(part)),
        }
    }
}

/// UTF-8 has no byte 0xFF, so each can be raised by one to leave 0 for the end.
fn write_text(text: &str, bytes: &mut Vec<u8>) {
    let alike: String = text.chars().map(|c| marked(c).map_or(c, |_| char::MAX)).collect();
    bytes.push(3);
    bytes.extend(alike.bytes().map(|byte| byte + 1));
    bytes.push(0);
}
