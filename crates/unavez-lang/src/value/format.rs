//! Format specifications: the `>8` of `f"{n:>8}"`.

use super::float::float_digits;
use super::{Exc, Heap, Res, Trap, refuse, throw};

/// The most digits after the point.
const MOST_PLACES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
    Centre,
    /// The padding goes between the sign and the digits.
    AfterSign,
}

#[derive(Default)]
pub struct FormatSpec {
    pub fill: Option<char>,
    pub align: Option<Align>,
    pub sign: Option<char>,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub code: Option<char>,
}

fn align(c: char) -> Option<Align> {
    match c {
        '<' => Some(Align::Left),
        '>' => Some(Align::Right),
        '^' => Some(Align::Centre),
        '=' => Some(Align::AfterSign),
        _ => None,
    }
}

fn eat(rest: &mut &str, any_of: &str) -> Option<char> {
    let first = rest.chars().next().filter(|&c| any_of.contains(c))?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

fn eat_number(rest: &mut &str) -> Res<Option<usize>> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    let number = (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX));
    Heap::check_length(number.unwrap_or(0))?;
    Ok(number)
}

fn invalid(what: &str) -> Box<Trap> {
    throw(Exc::ValueError, format!("Invalid format specifier for object of type '{what}'"))
}

impl FormatSpec {
    /// Reads a specification for a value of the named type.
    pub fn parse(mut rest: &str, what: &str) -> Res<Self> {
        let mut spec = Self::default();
        let mut chars = rest.chars();
        if let (Some(fill), Some(_)) = (chars.next(), chars.next().and_then(align)) {
            spec.fill = Some(fill);
            rest = &rest[fill.len_utf8()..];
        }
        spec.align = eat(&mut rest, "<>^=").and_then(align);
        spec.sign = eat(&mut rest, "+- ");
        spec.alternate = eat(&mut rest, "#").is_some();
        spec.zero = eat(&mut rest, "0").is_some();
        spec.width = eat_number(&mut rest)?.unwrap_or(0);
        spec.grouping = eat(&mut rest, ",_");
        if eat(&mut rest, ".").is_some() {
            spec.precision = Some(eat_number(&mut rest)?.ok_or_else(|| invalid(what))?);
        }
        spec.code = eat(&mut rest, "bcdeEfFgGnosxX%");
        if rest.is_empty() { Ok(spec) } else { Err(invalid(what)) }
    }

    /// Reads what follows a `%` in a template, and leaves the rest.
    pub fn parse_percent(rest: &mut &str) -> Res<Self> {
        let mut spec = Self { align: Some(Align::Right), ..Self::default() };
        while let Some(flag) = eat(rest, "-+ #0") {
            match flag {
                '-' => spec.align = Some(Align::Left),
                '#' => spec.alternate = true,
                '0' => spec.zero = true,
                _ => spec.sign = spec.sign.max(Some(flag)),
            }
        }
        spec.width = eat_number(rest)?.unwrap_or(0);
        if eat(rest, ".").is_some() {
            spec.precision = Some(eat_number(rest)?.unwrap_or(0));
        }
        spec.code = eat(rest, "srdioxXeEfFgG");
        if spec.code.is_none() || spec.precision.is_some() && !spec.is_real() && !spec.is_text() {
            let message = "`%` supports only %s, %r, %d, %o, %x, %e, %f, %g and %%, and no `.` for integers";
            return Err(refuse(message, "use an f-string"));
        }
        if spec.is_text() {
            let Self { align, width, precision, code, .. } = spec;
            return Ok(Self { align, width, precision, code, ..Self::default() });
        }
        spec.zero &= spec.align == Some(Align::Right);
        spec.align = spec.align.filter(|_| !spec.zero);
        spec.code = spec.code.filter(|&code| code != 'i');
        Ok(spec)
    }

    fn is_text(&self) -> bool {
        matches!(self.code, Some('s' | 'r'))
    }

    /// Whether its code is one for floats.
    pub fn is_real(&self) -> bool {
        self.code.is_some_and(|code| "eEfFgG%".contains(code))
    }

    fn filler(&self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    fn pad(&self, prefix: &str, body: &str, align: Align) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.chars().count());
        let fill = |count: usize| self.filler().to_string().repeat(count);
        match align {
            Align::Left => format!("{prefix}{body}{}", fill(missing)),
            Align::Right => format!("{}{prefix}{body}", fill(missing)),
            Align::Centre => format!("{}{prefix}{body}{}", fill(missing / 2), fill(missing - missing / 2)),
            Align::AfterSign => format!("{prefix}{}{body}", fill(missing)),
        }
    }

    pub fn text(&self, text: &str) -> Res<String> {
        let numeric = self.sign.is_some() || self.alternate || self.grouping.is_some();
        if numeric || self.align == Some(Align::AfterSign) || self.code.is_some_and(|code| code != 's') {
            return Err(invalid("str"));
        }
        let shown: String = text.chars().take(self.precision.unwrap_or(usize::MAX)).collect();
        Ok(self.pad("", &shown, self.align.unwrap_or(Align::Left)))
    }

    pub fn number(&self, n: i64) -> Res<String> {
        if self.is_real() {
            return self.float(n as f64);
        }
        let size = n.unsigned_abs();
        let (base, digits) = match self.code.unwrap_or('d') {
            'd' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0o", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            's' => return Err(invalid("int")),
            code => {
                return Err(refuse(format!("the format code `{code}` is not supported"), "use d, b, o or x"));
            }
        };
        if self.precision.is_some() || self.grouping == Some(',') && !base.is_empty() {
            return Err(invalid("int"));
        }
        Ok(self.signed(n < 0, base, &digits, ""))
    }

    pub fn float(&self, x: f64) -> Res<String> {
        if self.code == Some('n') || self.precision > Some(MOST_PLACES) {
            return Err(refuse("this format is not supported", "use one like `.2f`"));
        }
        if self.code.is_some() && !self.is_real() {
            return Err(invalid("float"));
        }
        let code = self.code.map(|code| code.to_ascii_lowercase());
        let text = float_digits(x.abs(), code, self.precision, self.alternate);
        let text = if code == self.code { text } else { text.to_uppercase() };
        let (whole, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        Ok(self.signed(x.is_sign_negative(), "", whole, rest))
    }

    /// A number with its sign, groups and padding. `rest` follows the digits of its whole part.
    fn signed(&self, negative: bool, base: &str, digits: &str, rest: &str) -> String {
        let sign = if negative { Some('-') } else { self.sign.filter(|&sign| sign != '-') };
        let prefix: String = sign.into_iter().chain(base.chars().filter(|_| self.alternate)).collect();
        let align = self.align.unwrap_or(if self.zero { Align::AfterSign } else { Align::Right });
        let zero_filled = align == Align::AfterSign && self.filler() == '0';
        let width = if zero_filled { self.width.saturating_sub(prefix.len() + rest.len()) } else { 0 };
        let digits = match self.grouping.filter(|_| !digits.is_empty()) {
            Some(separator) => grouped(digits, separator, if base.is_empty() { 3 } else { 4 }, width),
            None => digits.to_owned(),
        };
        self.pad(&prefix, &(digits + rest), align)
    }
}

/// Digits in groups, with leading zeros up to the width.
fn grouped(digits: &str, separator: char, group: usize, width: usize) -> String {
    let mut reversed = Vec::new();
    for (count, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
        if count >= digits.len() && reversed.len() >= width {
            break;
        }
        if count > 0 && count % group == 0 {
            reversed.push(separator);
        }
        reversed.push(digit);
    }
    reversed.iter().rev().collect()
}
