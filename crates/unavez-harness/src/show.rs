//! Rust values as the engine takes them.
//!
//! A user's value need only implement `Debug`, so that is the one place to learn its structure from,
//! and this is the one place that reads it. The text is kept as it is, so a hand-written `Debug`
//! that the reader cannot take apart still shows as its author meant.

use std::fmt::Debug;

use unavez_engine::{Brackets, Field, Float, Outcome, Value};

/// How deep a value is taken apart.
const DEEPEST: usize = 16;

/// Any value, with its own spelling.
pub fn value(value: &dyn Debug) -> Value {
    spelled(&format!("{value:?}"))
}

/// The members of a tuple, or else the value itself.
pub fn arguments(value: &dyn Debug) -> Vec<Value> {
    let text = format!("{value:?}");
    inside(&text, "(", ")").map_or_else(|| vec![&*text], items).into_iter().map(spelled).collect()
}

/// An `Err` is what the method raised.
pub fn reply(value: &dyn Debug) -> Outcome {
    let text = format!("{value:?}");
    match inside(&text, "Err(", ")") {
        Some(error) => Outcome::Raised(spelled(error)),
        None => Outcome::Returned(spelled(inside(&text, "Ok(", ")").unwrap_or(&text))),
    }
}

/// What a service of the model language has answered, as its Rust handle gives it.
pub(crate) fn in_rust(outcome: Outcome) -> Outcome {
    match outcome {
        Outcome::Returned(Value::Boolean(truth)) => Outcome::Returned(value(&truth)),
        outcome => outcome,
    }
}

/// The fields of a struct, or else the value itself.
pub(crate) fn fields(value: &dyn Debug) -> Vec<Field> {
    let text = format!("{value:?}");
    let field = |(name, value): (&str, &str)| Field { name: name.to_owned(), value: spelled(value) };
    let fields = inside(split_name(&text).1, " { ", " }").and_then(pairs);
    fields.unwrap_or_else(|| vec![("state", &text)]).into_iter().map(field).collect()
}

pub(crate) fn spelled(text: &str) -> Value {
    Value::Spelled(text.to_owned(), Box::new(structure(text, 0)))
}

fn structure(text: &str, depth: usize) -> Value {
    scalar(text).or_else(|| compound(text, depth)).unwrap_or_else(|| Value::symbol(text))
}

fn scalar(text: &str) -> Option<Value> {
    let float = || Some(Value::Float(Float(text.parse().ok().filter(|_| text.contains('.'))?)));
    (text == "None")
        .then_some(Value::Absent)
        .or_else(|| text.parse().ok().map(Value::Boolean))
        .or_else(|| text.parse().ok().map(Value::Integer))
        .or_else(float)
        .or_else(|| inside(text, "\"", "\"").map(Value::from))
}

fn compound(text: &str, depth: usize) -> Option<Value> {
    let part = |text: &str| structure(text, depth + 1);
    let parts = |list: &str| items(list).into_iter().map(part).collect();
    let named = |(name, value): (&str, &str)| Value::Named(name.to_owned(), Box::new(part(value)));
    let (name, rest) = split_name(text);
    Some(match (name, rest.chars().next().filter(|_| depth < DEEPEST)?) {
        ("", '(') => Value::Sequence(Brackets::Tuple, parts(inside(rest, "(", ")")?)),
        ("", '[') => Value::Sequence(Brackets::List, parts(inside(rest, "[", "]")?)),
        ("", '{') => match pairs(inside(rest, "{", "}")?) {
            Some(entries) => Value::Map(entries.into_iter().map(|(key, it)| (part(key), part(it))).collect()),
            None => Value::Sequence(Brackets::Set, parts(inside(rest, "{", "}")?)),
        },
        ("Some", '(') => part(inside(rest, "(", ")")?),
        (_, '=') => named((name, &rest[1..])),
        (_, '(') => Value::Record(name.to_owned(), parts(inside(rest, "(", ")")?)),
        _ => Value::Record(
            name.to_owned(),
            pairs(inside(rest, " { ", " }")?)?.into_iter().map(named).collect(),
        ),
    })
}

/// The identifier that a text begins with, and the rest.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// The items of a list, if each is `key: value`.
fn pairs(list: &str) -> Option<Vec<(&str, &str)>> {
    let pair = |item| {
        let key = *split(item, ':').first()?;
        Some((key, str::strip_prefix(item, key)?.strip_prefix(": ")?))
    };
    items(list).into_iter().map(pair).collect()
}

fn inside<'t>(text: &'t str, open: &str, close: &str) -> Option<&'t str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn items(list: &str) -> Vec<&str> {
    split(list, ',')
}

/// Splits at the separators that are outside brackets and strings.
fn split(list: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    let separates = |c: char| {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => return c == separator && depth == 0,
        }
        false
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_tuple_is_taken_apart() {
        let shown = |value: &dyn Debug| arguments(value).iter().map(Value::to_string).collect::<Vec<_>>();
        assert_eq!(
            shown(&("a, \"(", [1, 2], format_args!("key=(3,)"))),
            [r#""a, \"(""#, "[1, 2]", "key=(3,)"]
        );
        assert_eq!(shown(&"(a, b)"), [r#""(a, b)""#]);
        assert_eq!(shown(&()), [""; 0]);
    }

    #[test]
    fn a_struct_has_fields_and_anything_else_is_one() {
        let names = |value: &dyn Debug| fields(value).into_iter().map(|field| field.name).collect::<Vec<_>>();
        assert_eq!(names(&Field { name: "a: b, c".into(), value: "}".into() }), ["name", "value"]);
        assert_eq!(names(&[1, 2]), ["state"]);
    }

    #[test]
    fn a_value_keeps_its_spelling_and_has_the_structure_of_a_models() {
        let rows = std::collections::BTreeMap::from([("a: b", (Some(true), 1.5, None::<u8>))]);
        let found = value(&rows);
        assert_eq!(found.to_string(), format!("{rows:?}"));
        assert_eq!(found.plain().to_string(), r#"{"a: b": (True, 1.5, None)}"#);
    }
}
