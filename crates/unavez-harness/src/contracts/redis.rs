//! Redis.

use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use unavez_engine::Value;

use super::{Arguments, Contract, ContractError, handle, ignore, outcome, text};
use crate::value::AnyValue;
use crate::{Call, Harness};

/// The `redis` contract: a primary whose keys expire, can be evicted and can be lost in a failover. Its
/// client resends a command whose reply was lost.
pub struct Redis(Contract);

handle!(Redis);

impl Harness {
    /// Adds an empty [`Redis`].
    #[track_caller]
    pub fn redis(&mut self, name: &str) -> Redis {
        self.contract(name, "redis", "Redis()").into()
    }
}

/// For a contract that was made with options, such as `Redis(resends=False)`.
impl From<Contract> for Redis {
    fn from(contract: Contract) -> Self {
        Self(contract)
    }
}

fn keyed(key: impl Display) -> Arguments {
    Arguments::new().value(text(key))
}

fn with_ttl(arguments: Arguments, ttl: Option<Duration>) -> Arguments {
    ttl.into_iter().fold(arguments, |arguments, ttl| arguments.named("px", ttl.as_millis()))
}

/// Redis says yes by `True` or by a count.
fn succeeded(reply: Option<AnyValue>) -> Result<bool, ContractError> {
    outcome(reply).map(|value| matches!(value, Value::Boolean(true) | Value::Integer(1..)))
}

impl Redis {
    /// GET.
    #[track_caller]
    pub fn get<T: DeserializeOwned>(&self, key: impl Display) -> Call<Option<T>, ContractError> {
        self.0.call("get", keyed(key)).only_reading()
    }

    /// SET, with PX if there is a time to live.
    #[track_caller]
    pub fn set(
        &self,
        key: impl Display,
        value: impl Serialize,
        ttl: Option<Duration>,
    ) -> Call<(), ContractError> {
        self.0.send("set", with_ttl(keyed(key).with(value), ttl), ignore)
    }

    /// SET NX. True if it wrote.
    #[track_caller]
    pub fn set_nx(
        &self,
        key: impl Display,
        value: impl Serialize,
        ttl: Option<Duration>,
    ) -> Call<bool, ContractError> {
        self.0.send("set", with_ttl(keyed(key).with(value).named("nx", true), ttl), succeeded)
    }

    /// DEL. True if the key existed, whoever set it.
    #[track_caller]
    pub fn delete(&self, key: impl Display) -> Call<bool, ContractError> {
        self.0.send("delete", keyed(key), succeeded)
    }

    /// INCR.
    #[track_caller]
    pub fn incr(&self, key: impl Display) -> Call<i64, ContractError> {
        self.0.call("incr", keyed(key))
    }

    /// PEXPIRE. True if the key exists.
    #[track_caller]
    pub fn pexpire(&self, key: impl Display, ttl: Duration) -> Call<bool, ContractError> {
        self.0.send("pexpire", keyed(key).with(ttl.as_millis()), succeeded)
    }

    /// The script that releases a lock: DEL, only if the key holds this value.
    #[track_caller]
    pub fn compare_and_delete(&self, key: impl Display, value: impl Serialize) -> Call<bool, ContractError> {
        self.0.send("compare_and_delete", keyed(key).with(value), succeeded).only_reading()
    }
}
