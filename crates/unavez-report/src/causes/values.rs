//! The little that a pattern may know about a value.

use std::borrow::Cow;

use unavez_engine::{Brackets, Call, Value};

/// Whether a result says that nothing is there. For what a cell holds, ask its touch.
pub(super) fn is_free(value: Option<&Value>) -> bool {
    value.is_none_or(is_falsy)
}

pub(super) fn is_falsy(value: &Value) -> bool {
    match value.plain() {
        Value::Absent | Value::Boolean(false) => true,
        Value::Text(text) => text.is_empty(),
        value => value.is_empty_collection(),
    }
}

/// The numbers in a value.
pub(super) fn numbers(value: &Value) -> impl Iterator<Item = &Value> {
    value.parts().filter(|part| matches!(part, Value::Integer(_) | Value::Float(_)))
}

/// Whether a value looks like one that builds up: it has a number, a list, a set or a map in it.
pub(super) fn accumulates(value: &Value) -> bool {
    let grows =
        |part: &Value| matches!(part, Value::Sequence(Brackets::List | Brackets::Set, _) | Value::Map(_));
    numbers(value).next().is_some() || value.parts().any(grows)
}

/// The names of the attempts whose identity a value holds.
pub(crate) fn attempts_in(value: &Value) -> impl Iterator<Item = &str> {
    value.parts().filter_map(|part| if let Value::Attempt(name) = part { Some(&**name) } else { None })
}

/// Whether a value holds a random token.
pub(crate) fn is_token(value: Option<&Value>) -> bool {
    value.is_some_and(|value| value.parts().any(|part| matches!(part, Value::Random(_))))
}

/// What a value adds to a string that is built from it, as in `f"lock:{order}"`.
fn spelling(value: &Value) -> Option<Cow<'_, str>> {
    match value.plain() {
        Value::Text(text) | Value::Symbol(text) | Value::Request(text) => Some(text.into()),
        Value::Integer(number) => Some(number.to_string().into()),
        _ => None,
    }
}

/// Whether a value is made from this word: it holds it, or a string that has it as a whole word.
pub(super) fn has_word(value: &Value, word: &str) -> bool {
    let is_border = |c: Option<char>| !c.is_some_and(char::is_alphanumeric);
    let within = |text: Cow<str>| {
        text.match_indices(word).any(|(at, _)| {
            is_border(text[..at].chars().next_back()) && is_border(text[at + word.len()..].chars().next())
        })
    };
    !word.is_empty() && value.parts().filter_map(spelling).any(within)
}

/// Whether a value holds another, or is made from it.
pub(super) fn mentions(whole: &Value, value: &Value) -> bool {
    match spelling(value) {
        Some(word) => has_word(whole, &word),
        None => whole.parts().any(|part| part == value.plain()),
    }
}

/// Whether a call has this value: as an argument, within one, or made from one.
pub(super) fn passes(call: &Call, value: &Value) -> bool {
    call.arguments.iter().any(|argument| mentions(argument, value) || mentions(value, argument))
}
