//! Rust values and functions inside a service of the model language, which knows each by a name.

use std::any::TypeId;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use unavez_engine::Value;
use unavez_lang::Guest;

use super::data::{decode, encode};
use crate::show;
use crate::value::{AnyValue, Interner};

/// A name begins with this character, which is for private use.
const MARK: char = '\u{e000}';

/// A call is made without its harness at hand, so all checks share the names. Equal values have one.
static NAMED: LazyLock<Interner> = LazyLock::new(Interner::default);

fn name(value: impl crate::Value) -> String {
    let bytes = NAMED.pack(value).try_into().expect("a name has 16 bytes");
    format!("{MARK}{:x}", u128::from_le_bytes(bytes))
}

fn named(name: &str) -> Option<AnyValue> {
    NAMED.find(&u128::from_str_radix(name.strip_prefix(MARK)?, 16).ok()?.to_le_bytes())
}

/// Any value, as one that a service can keep and compare.
pub(crate) fn blob(value: impl crate::Value) -> Value {
    Value::Spelled(format!("{value:?}"), Box::new(name(value).into()))
}

/// The value that was passed as a [`blob`]. `None` for the language's `None`.
pub(crate) fn unblob<T: crate::Value>(value: &Value) -> Option<T> {
    let Value::Spelled(_, inner) = value else { return None };
    let Value::Spelled(name, _) = &**inner else { return None };
    named(name).map(|value| value.get::<T>().clone())
}

/// A value as the text of a model has it.
pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Spelled(_, inner) => inner.to_string(),
        value => value.to_string(),
    }
}

#[derive(Clone)]
struct Function {
    code: TypeId,
    given: AnyValue,
    run: Arc<dyn Fn(&Value) -> Value + Send + Sync>,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        (self.code, &self.given) == (other.code, &other.given)
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.code, &self.given).hash(state);
    }
}

impl Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<function of {:?}>", self.given)
    }
}

pub(super) fn function<T, A, R, F>(given: A, function: F) -> Value
where
    T: DeserializeOwned,
    A: crate::Value,
    R: Serialize,
    F: Fn(T, &A) -> R + Send + Sync + 'static,
{
    const { assert!(size_of::<F>() == 0, "the function must capture nothing: pass values as its argument") };
    let (code, key) = (TypeId::of::<F>(), AnyValue::new(given.clone()));
    let function =
        Function { code, given: key, run: Arc::new(move |value| encode(function(decode(value), &given))) };
    let spelling = format!("{function:?}");
    Value::Spelled(spelling, Box::new(Value::Record("function".to_owned(), vec![name(function).into()])))
}

#[derive(Debug)]
pub(super) struct Rust;

impl Guest for Rust {
    /// The name stays inside the spelling, for [`unblob`].
    fn show(&self, text: &str) -> Option<Value> {
        let Value::Spelled(spelling, structure) = show::value(&named(text)?) else { return None };
        Some(Value::Spelled(spelling, Box::new(Value::Spelled(text.to_owned(), structure))))
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Value {
        let function = named(name).expect("`function` made the name");
        (function.get::<Function>().run)(arguments.first().unwrap_or(&Value::Absent))
    }
}
