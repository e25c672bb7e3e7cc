//! Rust data as values of the model language, by way of its JSON form.

use std::any::type_name;
use std::fmt::{Debug, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use unavez_engine::{Brackets, Float, Value};

use crate::{attempt, mistakes};

/// To Rust code, an opaque value such as a receipt handle is a text: `<opaque 0>`.
const NAME: &str = "<opaque ";
/// The language's whole numbers end at `i64::MAX`, so a larger one is a text that begins so.
const LARGE: &str = "<u64> ";

pub(crate) fn has_a_name(value: &dyn Debug) -> bool {
    format!("{value:?}").contains(NAME)
}

/// A text, with the opaque values that it names.
pub(crate) fn text(text: impl Display) -> Value {
    let text = text.to_string();
    let mut parts = text.split(NAME);
    let mut pieces = vec![Value::from(parts.next().unwrap_or_default())];
    for part in parts {
        match part.split_once('>').and_then(|(at, rest)| Some((at.parse().ok()?, rest))) {
            Some((at, rest)) => pieces.extend([Value::Random(at), rest.into()]),
            None => return text.into(),
        }
    }
    pieces.retain(|piece| *piece != "".into());
    match &pieces[..] {
        [] | [Value::Text(_)] => text.into(),
        [opaque] => opaque.clone(),
        _ => Value::Joined(pieces),
    }
}

pub(super) fn encode<T: Serialize>(data: T) -> Value {
    let json = serde_json::to_value(data);
    from_json(json.unwrap_or_else(|error| attempt::refuse(mistakes::not_data(type_name::<T>(), &error))))
}

pub(super) fn decode<T: DeserializeOwned>(value: &Value) -> T {
    let data = serde_json::from_value(to_json(value));
    data.unwrap_or_else(|error| attempt::refuse(mistakes::other_type(type_name::<T>(), value, &error)))
}

fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Absent,
        Json::Bool(truth) => truth.into(),
        Json::Number(number) if let Some(number) = number.as_i64() => number.into(),
        Json::Number(number) if number.is_u64() => {
            format!("{LARGE}{number:0>20}", number = number.to_string()).into()
        }
        Json::Number(number) => Value::Float(Float(number.as_f64().unwrap_or(f64::NAN))),
        Json::String(string) => text(string),
        Json::Array(items) => Value::Sequence(Brackets::Tuple, items.into_iter().map(from_json).collect()),
        Json::Object(fields) => {
            Value::Map(fields.into_iter().map(|(name, it)| (text(name), from_json(it))).collect())
        }
    }
}

fn to_json(value: &Value) -> Json {
    match value.plain() {
        Value::Absent => Json::Null,
        Value::Boolean(truth) => (*truth).into(),
        Value::Integer(number) => (*number as i64).into(),
        Value::Float(number) => number.0.into(),
        Value::Text(text) if let Some(Ok(number)) = text.strip_prefix(LARGE).map(str::parse::<u64>) => {
            number.into()
        }
        Value::Sequence(_, items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => {
            Json::Object(entries.iter().map(|(key, it)| (string(key), to_json(it))).collect())
        }
        other => string(other).into(),
    }
}

pub(crate) fn string(value: &Value) -> String {
    match value.plain() {
        Value::Text(text) => text.clone(),
        Value::Random(at) => format!("{NAME}{at}>"),
        Value::Joined(pieces) => pieces.iter().map(string).collect(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_comes_back_as_it_was() {
        let json = serde_json::json!({"a": [u64::MAX, -1, 1.5, null, true], "<opaque 2>": "x<opaque 1>", "": "<opaque x"});
        assert_eq!(decode::<Json>(&encode(&json)), json);
        assert_eq!(text("<opaque 3>"), Value::Random(3));
    }
}
