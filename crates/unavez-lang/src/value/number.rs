//! Python's integers, as far as they fit in 64 bits, and its ranges.

use std::num::IntErrorKind;

use ruff_python_ast::Operator;

use super::{Exc, Res, Trap, Value, refuse, throw};

pub fn overflow() -> Box<Trap> {
    refuse("this number does not fit in 64 bits", "small numbers show the same bugs")
}

/// An operator on integers that gives an integer.
pub fn arithmetic(op: Operator, a: i64, b: i64) -> Res<i64> {
    let (wide_a, wide_b) = (i128::from(a), i128::from(b));
    let floor = || wide_a / wide_b - i128::from(wide_a % wide_b != 0 && (a < 0) != (b < 0));
    let wide = match op {
        Operator::Add => wide_a + wide_b,
        Operator::Sub => wide_a - wide_b,
        Operator::Mult => wide_a * wide_b,
        Operator::FloorDiv if b == 0 => {
            return Err(throw(Exc::ZeroDivisionError, "integer division or modulo by zero"));
        }
        Operator::Mod if b == 0 => return Err(throw(Exc::ZeroDivisionError, "integer modulo by zero")),
        Operator::FloorDiv => floor(),
        Operator::Mod => wide_a - floor() * wide_b,
        Operator::Pow => wide_a.checked_pow(b.min(64 + b % 2) as u32).ok_or_else(overflow)?,
        Operator::LShift | Operator::RShift if b < 0 => {
            return Err(throw(Exc::ValueError, "negative shift count"));
        }
        Operator::LShift => wide_a << b.min(64),
        Operator::RShift => wide_a >> b.min(64),
        Operator::BitOr => wide_a | wide_b,
        Operator::BitXor => wide_a ^ wide_b,
        Operator::BitAnd => wide_a & wide_b,
        Operator::Div | Operator::MatMult => unreachable!("`/` gives a float, and the compiler refuses `@`"),
    };
    i64::try_from(wide).map_err(|_| overflow())
}

/// `int(text, base)`; `None` if the text is no number.
pub fn parse_int(text: &str, base: u32) -> Res<Option<i64>> {
    if text.chars().any(|c| !c.is_ascii() && c.is_numeric()) {
        return Err(refuse("`int` reads only ASCII digits", "write the number with 0 to 9"));
    }
    let text = text.trim().to_ascii_lowercase();
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let prefix = [(2, "0b"), (8, "0o"), (16, "0x")].iter().find(|(of, _)| *of == base);
    let digits = match prefix.and_then(|(_, prefix)| digits.strip_prefix(prefix)) {
        Some(rest) => rest.strip_prefix('_').unwrap_or(rest),
        None => digits,
    };
    if digits.split('_').any(|group| group.is_empty() || !group.chars().all(|c| c.is_digit(base))) {
        return Ok(None);
    }
    match i64::from_str_radix(&format!("{sign}{}", digits.replace('_', "")), base) {
        Err(error) if matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
            Err(overflow())
        }
        parsed => Ok(parsed.ok()),
    }
}

/// A range, or the indices that a slice selects.
#[derive(Clone, Copy)]
pub struct Progression {
    pub start: i128,
    pub stop: i128,
    pub step: i128,
}

impl Progression {
    /// Reads the row of a range.
    pub fn of(row: &[Value]) -> Self {
        let part = |at: usize| i128::from(row[at].as_int().unwrap_or(0));
        Self { start: part(0), stop: part(1), step: part(2) }
    }

    /// The indices that the row of a slice selects among `len` items.
    pub fn slice(row: &[Value], len: u64) -> Res<Self> {
        let part = |at: usize| match row[at].given().map(Value::as_int) {
            Some(None) => Err(throw(Exc::TypeError, "slice indices must be integers or None")),
            part => Ok(part.flatten().map(i128::from)),
        };
        let (len, step) = (i128::from(len), part(2)?.unwrap_or(1));
        if step == 0 {
            return Err(throw(Exc::ValueError, "slice step cannot be zero"));
        }
        let (low, high) = if step < 0 { (-1, len - 1) } else { (0, len) };
        let (first, last) = if step < 0 { (high, low) } else { (low, high) };
        let clamp = |at: i128| (if at < 0 { at + len } else { at }).clamp(low, high);
        Ok(Self { start: part(0)?.map_or(first, clamp), stop: part(1)?.map_or(last, clamp), step })
    }

    pub fn len(self) -> u64 {
        let distance = (self.stop - self.start) * self.step.signum();
        if distance <= 0 { 0 } else { ((distance - 1) / self.step.abs() + 1) as u64 }
    }

    pub fn at(self, index: i128) -> i128 {
        self.start.saturating_add(index.saturating_mul(self.step))
    }

    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(move |index| self.at(index.into()) as usize)
    }

    pub fn contains(self, n: i64) -> bool {
        let offset = i128::from(n) - self.start;
        offset % self.step == 0 && (0..self.len().into()).contains(&(offset / self.step))
    }

    pub(super) fn same_items(self, other: Self) -> bool {
        let len = self.len();
        len == other.len() && (len == 0 || self.start == other.start && (len == 1 || self.step == other.step))
    }
}
