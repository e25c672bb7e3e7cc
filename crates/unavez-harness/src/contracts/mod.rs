//! The services of the model language as fakes. Their `.once` definitions run, clients included.

mod data;
mod guest;
mod postgres;
mod redis;
mod sqs;
mod stripe;

use std::fmt::{self, Debug, Display};
use std::panic::Location;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use unavez_engine::{self as engine, ModelError};
use unavez_lang::{Hosted, Raised};

pub(crate) use data::{has_a_name, string, text};
pub(crate) use guest::{blob, unblob};
pub use postgres::{Isolation, Postgres, Relation, Select, Transaction};
pub use redis::Redis;
pub use sqs::{ReceiptHandle, Sqs};
pub use stripe::{Stripe, StripeObject};

use crate::program::ServiceBody;
use crate::service::{Message, Method};
use crate::shared::Requests;
use crate::value::AnyValue;
use crate::{Call, Fake, Harness, Operation, ServiceId, World};

/// A handle on any service of the model language. Data goes to it and comes back through `serde`.
///
/// ```
/// use unavez_harness::{Arguments, Harness};
///
/// let mut harness = Harness::new();
/// let items = harness.contract("items", "dynamodb", "DynamoDB()");
/// harness.task("write", async move || {
///     items.call::<()>("put_item", Arguments::new().with("k").with(7)).await?;
///     let read = Arguments::new().with("k").named("consistent_read", true);
///     assert_eq!(items.call::<Option<u32>>("get_item", read).await?, Some(7));
///     Ok(())
/// });
/// harness.check();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Contract {
    id: ServiceId,
    in_block: bool,
}

impl Fake for Contract {
    fn id(&self) -> ServiceId {
        self.id
    }
}

/// What a contract has raised. It has the name that the service's Python client gives it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ContractError(Raised);

impl ContractError {
    /// Whether it is of this class, such as `"UniqueViolation"`, or of one that derives from it.
    pub fn is(&self, class: &str) -> bool {
        self.0.classes.iter().any(|it| it == class)
    }

    /// Whether there was no reply. The call may have taken effect, and may still do so.
    pub fn is_timeout(&self) -> bool {
        self.is("Timeout")
    }
}

impl Debug for ContractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Display for ContractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ContractError {}

/// The arguments of a call to a [`Contract`].
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Arguments {
    items: Vec<(Option<&'static str>, Argument)>,
    pub(crate) in_block: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Argument {
    Value(engine::Value),
    Operation(Operation),
    /// Its payload does not matter.
    Id(Operation),
}

impl Arguments {
    /// No arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one.
    pub fn with(self, data: impl Serialize) -> Self {
        self.value(data::encode(data))
    }

    /// Adds one by its name. Those come last.
    pub fn named(self, name: &'static str, data: impl Serialize) -> Self {
        self.with(data).called(name)
    }

    /// Adds what an action is for, where a model passes its request.
    pub fn operation(self, operation: impl Into<Operation>) -> Self {
        self.add(Argument::Operation(operation.into()))
    }

    /// Adds a function of one value, such as a condition. Like a [method](crate::Service::call), it must
    /// capture nothing, and gets what it needs as `given`.
    pub fn function<T, A, R, F>(self, given: A, function: F) -> Self
    where
        T: DeserializeOwned,
        A: crate::Value,
        R: Serialize,
        F: Fn(T, &A) -> R + Send + Sync + 'static,
    {
        self.value(guest::function(given, function))
    }

    /// Gives the last argument a name: `.operation(id).called("does")`.
    pub fn called(mut self, name: &'static str) -> Self {
        self.items.last_mut().expect("`called` follows an argument").0 = Some(name);
        self
    }

    pub(crate) fn value(self, value: engine::Value) -> Self {
        self.add(Argument::Value(value))
    }

    pub(crate) fn add(mut self, argument: Argument) -> Self {
        self.items.push((None, argument));
        self
    }

    /// The arguments as the language takes them.
    pub(crate) fn resolve(&self, requests: &Requests) -> Result<Vec<engine::Value>, ModelError> {
        let resolve = |(name, argument): &(Option<&str>, Argument)| {
            let value = match argument {
                Argument::Value(value) => value.clone(),
                Argument::Operation(operation) => requests.value(operation, true)?,
                Argument::Id(operation) => requests.value(operation, false)?,
            };
            Ok(name
                .iter()
                .fold(value, |value, name| engine::Value::Named((*name).to_owned(), Box::new(value))))
        };
        self.items.iter().map(resolve).collect()
    }
}

impl Debug for Arguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.items.iter().map(|(name, argument)| {
            let name = name.map(|name| format!("{name}=")).unwrap_or_default();
            match argument {
                Argument::Value(value) => format!("{name}{value}"),
                Argument::Operation(operation) | Argument::Id(operation) => format!("{name}{operation:?}"),
            }
        });
        write!(f, "({})", shown.collect::<Vec<_>>().join(", "))
    }
}

/// What a call to a contract came to.
pub(crate) fn outcome(reply: Option<AnyValue>) -> Result<engine::Value, ContractError> {
    let reply = reply.expect("a contract's client turns a timeout into an exception");
    reply.get::<Result<engine::Value, Raised>>().clone().map_err(ContractError)
}

fn read<T: DeserializeOwned>(reply: Option<AnyValue>) -> Result<T, ContractError> {
    outcome(reply).map(|value| data::decode(&value))
}

fn ignore(reply: Option<AnyValue>) -> Result<(), ContractError> {
    outcome(reply).map(drop)
}

impl Contract {
    /// Calls a method, and reads what it returns as a `T`.
    #[track_caller]
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &'static str,
        arguments: Arguments,
    ) -> Call<T, ContractError> {
        self.send(method, arguments, read)
    }

    /// One of its attributes, for an invariant or a goal.
    pub fn attribute<T: DeserializeOwned>(&self, world: &World, name: &str) -> T {
        data::decode(world.attribute(self.id, name))
    }

    #[track_caller]
    pub(crate) fn send<T, E>(
        &self,
        method: &'static str,
        arguments: Arguments,
        read: fn(Option<AnyValue>) -> Result<T, E>,
    ) -> Call<T, E> {
        let method = Method::hosted(method, Arguments { in_block: self.in_block, ..arguments });
        Call::reading(self.id, Message::new(Location::caller(), self.id.index, method), read)
    }
}

impl Harness {
    /// Adds any service of the model language, as in `contract("events", "sqs", "FifoQueue()")`. `module` is
    /// what a model would import it from, or `"prelude"`.
    #[track_caller]
    pub fn contract(&mut self, name: &str, module: &str, constructor: &str) -> Contract {
        let class = constructor.split('(').next().unwrap_or_default().trim();
        let text = format!("from {module} import {class}\nhosted = {constructor}\n");
        Contract { id: self.add_service(name, Default::default(), ServiceBody::Text(text)), in_block: false }
    }

    /// Calls a method of a contract before the first step, to give it its first rows or messages.
    #[track_caller]
    pub fn prepare(
        &mut self,
        contract: impl Into<Contract>,
        method: &str,
        arguments: Arguments,
    ) -> &mut Self {
        let contract = contract.into();
        let is_data = arguments.items.iter().all(|(_, it)| matches!(it, Argument::Value(_)));
        self.require(is_data, "only data can be passed before the first step");
        let arguments = arguments.resolve(&Requests::default()).unwrap_or_default();
        let arguments: Vec<String> = arguments.iter().map(guest::literal).collect();
        self.add_line(contract, &format!("hosted.{method}({})", arguments.join(", ")));
        self
    }

    #[track_caller]
    pub(crate) fn add_line(&mut self, contract: Contract, line: &str) {
        if let Some(index) = self.index(&contract)
            && let ServiceBody::Text(text) = &mut self.model.services[index].body
        {
            text.extend([line, "\n"]);
        }
    }

    /// They are loaded once the requests are known.
    pub(crate) fn load_contracts(&mut self) {
        for index in 0..self.model.services.len() {
            let (place, spec) = (self.model.services[index].place, &mut self.model.spec);
            let ServiceBody::Text(text) = &self.model.services[index].body else { continue };
            let name = spec.services[index].name.clone();
            match Hosted::load(&name, text, &spec.requests, Arc::new(guest::Rust)) {
                Ok(hosted) => {
                    let (service, faults) = hosted.declaration();
                    spec.services[index] = engine::Service { name, ..service.clone() };
                    spec.service_faults.extend_from_slice(faults);
                    self.model.services[index].body = ServiceBody::Hosted(Box::new(hosted));
                }
                Err(failure) => self.refuse(place, ModelError { site: None, span: None, ..failure.error }),
            }
        }
    }
}

/// Makes a typed handle a [`Fake`], and gives the [`Contract`] inside it for the methods that it lacks.
macro_rules! handle {
    ($name:ident $(<$row:ident>)?) => {
        impl$(<$row>)? Clone for $name$(<$row>)? {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl$(<$row>)? Copy for $name$(<$row>)? {}

        impl$(<$row>)? std::fmt::Debug for $name$(<$row>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&$crate::Fake::id(self).index).finish()
            }
        }

        impl$(<$row>)? $crate::Fake for $name$(<$row>)? {
            fn id(&self) -> $crate::ServiceId {
                $crate::Fake::id(&self.0)
            }
        }

        impl$(<$row>)? From<$name$(<$row>)?> for $crate::Contract {
            fn from(handle: $name$(<$row>)?) -> Self {
                handle.0
            }
        }
    };
}

pub(crate) use handle;
