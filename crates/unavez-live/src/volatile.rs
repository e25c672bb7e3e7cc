//! Random ids and timestamps, which differ from run to run and must not tell states apart.
//!
//! A random id can only be compared for equality, so it is numbered by first mention. A timestamp of
//! this run can also be ordered, so it is numbered by rank. What is not recognised here stays as it
//! is, which costs states but merges none.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{SystemTime, UNIX_EPOCH};

use unavez_engine::Value;

const SECOND: i64 = 1_000_000;
/// A number or a date further than this from today is no reading of the clock.
const HORIZON: i64 = 400 * 24 * 3600 * SECOND;

#[derive(Debug, PartialEq, Eq)]
enum Piece<'a> {
    Plain(&'a str),
    Token(&'a str),
    /// In microseconds since 1970.
    Time(i64),
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64)
}

/// Whether `text` has the form of `pattern`, in which `9` is a digit, `f` a hex digit and `?` anything.
fn begins_like(text: &[u8], pattern: &[u8]) -> bool {
    let fits = |(byte, wanted): (&u8, &u8)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'f' => byte.is_ascii_hexdigit(),
        b'?' => true,
        _ => byte == wanted,
    };
    text.len() >= pattern.len() && text.iter().zip(pattern).all(fits)
}

/// Hex digits, a long run of letters and digits, or Base64 for URLs.
fn looks_random(word: &[u8]) -> bool {
    let count = |fits: fn(&u8) -> bool| word.iter().filter(|byte| fits(byte)).count();
    let (digits, lower, upper) =
        (count(u8::is_ascii_digit), count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase));
    let is_long = word.len() >= 8 && count(u8::is_ascii_hexdigit) == word.len()
        || word.len() >= 16 && digits + lower + upper == word.len()
        || word.len() >= 20 && lower >= 4 && upper >= 4;
    // A `\x` begins bytes that could not be read, and may be anything.
    let is_unread = word.starts_with(b"x") && count(u8::is_ascii_hexdigit) == word.len() - 1;
    // A name in camel case has few capitals, and no digit.
    is_long && (digits > 0 || lower.min(upper) >= 7) && lower + upper > 0 && !is_unread
}

/// What the word at the front of `text` is, and its length.
fn word(text: &str) -> (Piece<'_>, usize) {
    let bytes = text.as_bytes();
    let run = |from: usize, fits: fn(&u8) -> bool| {
        from + bytes[from..].iter().take_while(|byte| fits(byte)).count()
    };
    let with_fraction =
        |end: usize| if begins_like(&bytes[end..], b".9") { run(end + 1, u8::is_ascii_digit) } else { end };
    let length = run(0, u8::is_ascii_alphanumeric);
    let (time, end) = if begins_like(bytes, b"ffffffff-ffff-ffff-ffff-ffffffffffff") {
        return (Piece::Token(&text[..36]), 36);
    } else if begins_like(bytes, b"9999-99-99?99:99:99") {
        let end = with_fraction(19);
        let time = humantime::parse_rfc3339_weak(&text[..end])
            .ok()
            .and_then(|it| it.duration_since(UNIX_EPOCH).ok());
        (time.map(|since| since.as_micros() as i64), end)
    } else if length == run(0, u8::is_ascii_digit) && matches!(length, 10 | 13 | 16 | 19) {
        let end = with_fraction(length);
        let digits = format!("{:0<16}", text[..end].replace('.', ""));
        (digits[..16].parse().ok(), end)
    } else {
        let joined = run(0, |byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
        return match [joined, length].into_iter().find(|&end| looks_random(&bytes[..end])) {
            Some(end) => (Piece::Token(&text[..end]), end),
            None => (Piece::Plain(&text[..length]), length),
        };
    };
    (time.filter(|time| (time - now()).abs() < HORIZON).map_or(Piece::Plain(&text[..end]), Piece::Time), end)
}

fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match text.bytes().position(|byte| byte.is_ascii_alphanumeric()) {
            _ if text.is_empty() => return None,
            Some(0) => word(text),
            start => (Piece::Plain(&text[..start.unwrap_or(text.len())]), start.unwrap_or(text.len())),
        };
        text = &text[length..];
        Some(piece)
    })
}

pub fn has_time(text: &str) -> bool {
    pieces(text).any(|piece| matches!(piece, Piece::Time(_)))
}

pub fn has_whole_seconds(text: &str) -> bool {
    pieces(text).any(|piece| matches!(piece, Piece::Time(time) if time % SECOND == 0))
}

/// The words that look random.
pub fn tokens(text: &str) -> HashSet<String> {
    pieces(text)
        .filter_map(|piece| if let Piece::Token(token) = piece { Some(token.to_owned()) } else { None })
        .collect()
}

/// What is volatile in one run.
pub struct Volatile {
    /// Words that look random and are not.
    constants: HashSet<String>,
    start: i64,
    /// What each time was called when it was first seen, since it draws nearer afterwards.
    times: RefCell<HashMap<i64, String>>,
    /// The random ids that the trace has shown.
    shown: Vec<String>,
}

impl Volatile {
    pub fn new(constants: HashSet<String>) -> Self {
        Self { constants, start: now(), times: RefCell::default(), shown: Vec::new() }
    }

    /// `earlier`, `now`, or roughly how far ahead.
    fn name(&self, time: i64) -> String {
        let name = || match (time - now() + SECOND - 1) / SECOND {
            // Whole seconds are rounded down.
            _ if time < self.start - if time % SECOND == 0 { SECOND } else { SECOND / 1000 } => {
                "earlier".to_owned()
            }
            ..=0 => "now".to_owned(),
            ahead @ ..=120 => format!("now+{}s", (ahead + 4) / 5 * 5),
            ahead => format!("now+{}m", (ahead + 59) / 60),
        };
        self.times.borrow_mut().entry(time).or_insert_with(name).clone()
    }

    fn pieces<'a>(&self, text: &'a str) -> impl Iterator<Item = Piece<'a>> {
        pieces(text).map(|piece| match piece {
            Piece::Token(token) if self.constants.contains(token) => Piece::Plain(token),
            piece => piece,
        })
    }

    /// The text with all random ids alike, and all times.
    pub fn blank(&self, text: &str) -> String {
        self.pieces(text).map(|piece| if let Piece::Plain(plain) = piece { plain } else { "#" }).collect()
    }

    /// A text that is the same for two that differ only in which ids were drawn, and when.
    pub fn canonical(&self, text: &str) -> String {
        let pieces = Vec::from_iter(self.pieces(text));
        // Whether two readings in whole seconds are equal is chance, so they get no rank.
        let is_ranked = |time: i64| time % SECOND != 0 && self.name(time) != "earlier";
        let times =
            pieces.iter().filter_map(|piece| if let Piece::Time(time) = *piece { Some(time) } else { None });
        let times = BTreeSet::from_iter(times.filter(|&time| is_ranked(time)));
        let (mut tokens, mut canonical) = (Vec::new(), String::new());
        for piece in pieces {
            match piece {
                Piece::Plain(plain) => canonical += plain,
                Piece::Token(token) => canonical += &format!("\0{}\0", number(&mut tokens, token)),
                Piece::Time(time) => {
                    let rank = times.contains(&time).then(|| times.range(..time).count());
                    canonical += &format!("\0{} {rank:?}\0", self.name(time));
                }
            }
        }
        canonical
    }

    /// Makes a value read the same on every run.
    pub fn show(&mut self, value: &mut Value) {
        match value {
            Value::Text(text) => {
                let mut parts = self.parts(text);
                *value =
                    if parts.len() > 1 { Value::Joined(parts) } else { parts.pop().unwrap_or("".into()) };
            }
            Value::Symbol(text) => {
                let spell = |part: Value| if let Value::Text(text) = part { text } else { part.to_string() };
                *text = self.parts(text).into_iter().map(spell).collect();
            }
            Value::Integer(number) => {
                if let (Piece::Time(time), _) = word(&number.abs().to_string()) {
                    *value = Value::symbol(self.name(time));
                }
            }
            Value::Sequence(_, items) | Value::Record(_, items) => {
                items.iter_mut().for_each(|item| self.show(item))
            }
            Value::Map(entries) => {
                entries.iter_mut().flat_map(|(key, it)| [key, it]).for_each(|it| self.show(it))
            }
            Value::Named(_, inner) => self.show(inner),
            _ => {}
        }
    }

    fn parts(&mut self, text: &str) -> Vec<Value> {
        let (mut parts, mut follows_time) = (Vec::new(), false);
        for piece in Vec::from_iter(self.pieces(text)) {
            let is_zone = follows_time && matches!(piece, Piece::Plain("Z" | "+" | "00" | ":"));
            follows_time = is_zone || matches!(piece, Piece::Time(_));
            let plain = match piece {
                _ if is_zone => continue,
                Piece::Plain(plain) => plain.to_owned(),
                Piece::Time(time) => self.name(time),
                Piece::Token(token) => {
                    parts.push(Value::Random(number(&mut self.shown, token)));
                    continue;
                }
            };
            match parts.last_mut() {
                Some(Value::Text(last)) => *last += &plain,
                _ => parts.push(plain.into()),
            }
        }
        parts
    }
}

/// Counted from 1, in order of first mention.
fn number(known: &mut Vec<String>, token: &str) -> u32 {
    let at = known.iter().position(|other| other == token).unwrap_or_else(|| {
        known.push(token.to_owned());
        known.len() - 1
    });
    at as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: &str = "0b7f3c52-6f0e-4a57-9d0a-3c1d2e4f5a6b";
    const OTHER: &str = "9f86d081884c7d659a2feaa0c55ad015";

    #[test]
    fn random_ids_differ_only_in_which_are_equal() {
        let volatile = Volatile::new(HashSet::new());
        let canonical = |[a, b, c]: [&str; 3]| volatile.canonical(&format!("lock:{a} {b} é{c}"));
        assert_eq!(canonical([ONE, OTHER, ONE]), canonical([OTHER, ONE, OTHER]));
        assert_ne!(canonical([ONE, OTHER, ONE]), canonical([ONE, OTHER, OTHER]));
        assert_ne!(volatile.canonical("order-17 100000"), volatile.canonical("order-17 200000"));
        assert_eq!(
            volatile.blank("9f86d081 V1StGXR8_Z5jdHi6B-myT payment_intent_v2_succeeded"),
            "# # payment_intent_v2_succeeded"
        );
        let volatile = Volatile::new(tokens(ONE));
        assert_ne!(volatile.canonical(ONE), volatile.canonical(OTHER));
    }

    #[test]
    fn times_keep_their_order_and_whether_they_are_ahead() {
        let mut volatile = Volatile::new(HashSet::new());
        volatile.start -= 10 * SECOND;
        let base = now() / SECOND * SECOND - 5 * SECOND;
        let canonical = |a: i64, b: i64| volatile.canonical(&format!("{} {}", base + a, base + b));
        assert_eq!(canonical(1, 2), canonical(5, 900));
        assert_ne!(canonical(1, 2), canonical(2, 1));
        assert_ne!(canonical(1, 2), canonical(1, 1));
        assert_ne!(canonical(1, 2), canonical(1, 600 * SECOND + 2));
        let time = humantime::format_rfc3339_micros(SystemTime::now());
        let mut value = Value::from(format!("{ONE} at {time}"));
        volatile.show(&mut value);
        assert_eq!(value.to_string(), "\"random#1 at now\"");
    }
}
