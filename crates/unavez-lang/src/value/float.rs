//! Python's floats. There is no NaN: it would not equal itself, so no state that held one would.

use std::cmp::Ordering;

use ruff_python_ast::Operator;

use super::{Exc, Res, Value, overflow, refuse, throw};

/// A float that is not NaN. `==` compares the bits, as [`Value`]'s compares handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float(pub(super) u64);

impl Float {
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl Value {
    pub fn float(x: f64) -> Res<Value> {
        if x.is_nan() {
            return Err(refuse("this gives NaN, which is not supported", "use `None` for a missing number"));
        }
        Ok(Value::Float(Float(x.to_bits())))
    }

    /// The float that a number is, or is nearest to.
    pub fn as_float(self) -> Option<f64> {
        match self {
            Value::Float(x) => Some(x.get()),
            _ => self.as_int().map(|n| n as f64),
        }
    }

    /// The same, where anything else is a `TypeError`.
    pub fn real(self) -> Res<f64> {
        self.as_float()
            .ok_or_else(|| throw(Exc::TypeError, format!("must be real number, not {}", self.type_name())))
    }

    /// For a number, a pair that sorts as it does: the nearest float, then the integer that was rounded.
    pub(super) fn magnitude(self) -> Option<(f64, i128)> {
        let x = self.as_float()?;
        Some((x + 0.0, self.as_int().map_or(x as i128, i128::from)))
    }
}

/// How two numbers of any type compare, exactly.
pub fn number_order(a: Value, b: Value) -> Option<Ordering> {
    a.magnitude()?.partial_cmp(&b.magnitude()?)
}

/// `None` for an operator that floats lack.
pub fn float_arithmetic(op: Operator, a: f64, b: f64) -> Option<Res<Value>> {
    let by_zero = |message| Some(Err(throw(Exc::ZeroDivisionError, message)));
    Some(Value::float(match op {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div if b == 0.0 => return by_zero("float division by zero"),
        Operator::FloorDiv if b == 0.0 => return by_zero("float floor division by zero"),
        Operator::Mod if b == 0.0 => return by_zero("float modulo"),
        Operator::Div => a / b,
        Operator::FloorDiv => floor_and_rest(a, b).0,
        Operator::Mod => floor_and_rest(a, b).1,
        Operator::Pow if a == 0.0 && b < 0.0 && b.is_finite() => {
            return by_zero("0.0 cannot be raised to a negative power");
        }
        Operator::Pow if a.is_finite() && b.is_finite() && !a.powf(b).is_finite() => {
            return Some(Err(refuse("this power is too large, or not a real number", "use smaller numbers")));
        }
        Operator::Pow => a.powf(b),
        _ => return None,
    }))
}

/// `divmod`: the rest has the divisor's sign, and the quotient is whole in spite of rounding.
fn floor_and_rest(a: f64, b: f64) -> (f64, f64) {
    let rest = a % b;
    let wraps = rest != 0.0 && (rest < 0.0) != (b < 0.0);
    let quotient = (a - rest) / b - f64::from(u8::from(wraps));
    let whole = quotient.floor() + f64::from(u8::from(quotient - quotient.floor() > 0.5));
    let whole = if quotient == 0.0 { 0_f64.copysign(a / b) } else { whole };
    (whole, if wraps { rest + b } else { rest.copysign(b) })
}

/// `a / b` for integers, rounded once even where they have more bits than a float.
pub fn divide(a: i64, b: i64) -> Res<Value> {
    if b == 0 {
        return Err(throw(Exc::ZeroDivisionError, "division by zero"));
    }
    let (top, bottom) = (u128::from(a.unsigned_abs()), u128::from(b.unsigned_abs()));
    let shift = top.leading_zeros().min(127);
    // The quotient has at least 64 bits, so its last can stand for the remainder.
    let quotient = ((top << shift) / bottom) | u128::from((top << shift) % bottom != 0);
    let size = quotient as f64 / (1_u128 << shift) as f64;
    Value::float(if (a < 0) != (b < 0) { -size } else { size })
}

/// `int(x)`
pub fn truncate(x: f64) -> Res<Value> {
    i64::try_from(x as i128).map(Value::Int).map_err(|_| overflow())
}

/// `round(number, digits)`: a half goes to the even neighbour.
pub fn round(number: Value, digits: Option<i64>) -> Res<Value> {
    let Value::Float(x) = number else {
        let n = i128::from(number.int()?);
        let unit = 10_i128.pow(digits.unwrap_or(0).clamp(-20, 0).unsigned_abs() as u32);
        return i64::try_from(nearest_multiple(n, unit, false)).map(Value::Int).map_err(|_| overflow());
    };
    let x = x.get();
    match digits {
        None => truncate(x.round_ties_even()),
        Some(digits @ 0..) => Value::float(format!("{x:.*}", digits.min(330) as usize).parse().unwrap_or(x)),
        Some(digits) => {
            let unit = 10_i128.pow(digits.max(-20).unsigned_abs() as u32);
            let whole = i128::from(truncate(x.floor())?.int()?);
            Value::float((nearest_multiple(whole, unit, x.fract() != 0.0) as f64).copysign(x))
        }
    }
}

/// With `and_a_bit`, of a number between `n` and the next.
fn nearest_multiple(n: i128, unit: i128, and_a_bit: bool) -> i128 {
    let (below, twice_the_rest) = (n.div_euclid(unit), 2 * n.rem_euclid(unit));
    let up = twice_the_rest > unit || twice_the_rest == unit && (and_a_bit || below % 2 != 0);
    (below + i128::from(up)) * unit
}

/// `float(text)`; `None` if the text is no number.
pub fn parse_float(text: &str) -> Option<f64> {
    let parts: Vec<&str> = text.trim().split('_').collect();
    let digit = |c: char| c.is_ascii_digit();
    let between_digits = parts.windows(2).all(|pair| pair[0].ends_with(digit) && pair[1].starts_with(digit));
    parts.concat().parse().ok().filter(|_| between_digits)
}

/// `repr(x)`
pub fn float_repr(x: f64) -> String {
    let sign = if x.is_sign_negative() { "-" } else { "" };
    format!("{sign}{}", float_digits(x.abs(), None, None, false))
}

/// A float without its sign, under a format code: `e`, `f`, `g`, `%` or none.
pub(super) fn float_digits(x: f64, code: Option<char>, precision: Option<usize>, alternate: bool) -> String {
    let places = precision.unwrap_or(6);
    let point = |digits: String| if alternate && !digits.contains('.') { digits + "." } else { digits };
    let scientific = |digits: String, exponent: i32| format!("{}e{exponent:+03}", point(digits));
    let split = |text: String| {
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, ""));
        (digits.to_owned(), exponent.parse().unwrap_or(0))
    };
    match (code, precision) {
        (Some('%'), _) => float_digits(x * 100.0, Some('f'), precision, alternate) + "%",
        _ if x.is_infinite() => "inf".to_owned(),
        (Some('f'), _) => point(format!("{x:.places$}")),
        (Some('e'), _) => {
            let (digits, exponent) = split(format!("{x:.places$e}"));
            scientific(digits, exponent)
        }
        (None, None) => match split(format!("{x:e}")) {
            (_, -4..16) => format!("{x:?}"),
            (digits, exponent) => scientific(digits, exponent),
        },
        _ => {
            let places = places.max(1) - 1;
            let trimmed = |digits: String| match digits.contains('.') && !alternate {
                true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
                false => digits,
            };
            let (digits, exponent): (_, i32) = split(format!("{x:.places$e}"));
            // With no code a fixed number ends in `.0`, which takes one of the places.
            if !(-4..places as i32 + i32::from(code.is_some())).contains(&exponent) {
                return scientific(trimmed(digits), exponent);
            }
            let fixed = trimmed(format!("{x:.*}", (places as i32 - exponent) as usize));
            if code.is_none() && !fixed.contains('.') { fixed + ".0" } else { point(fixed) }
        }
    }
}
