//! A durable key-value store.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::marker::PhantomData;

use unavez_engine::Value as Plain;

use super::{nothing, returned, truth};
use crate::contracts::{blob, handle, string, text, unblob};
use crate::value::AnyValue;
use crate::{Arguments, Call, Contract, Fake, Harness, Operation, Timeout, Value, World};

/// A durable key-value store with rows of type `V`. Each method is one atomic statement.
///
/// ```
/// use unavez_harness::{Answer, Harness};
///
/// let mut harness = Harness::new();
/// let orders = harness.table("orders");
/// // The row is itself the action, so one statement does it exactly once.
/// let place = async move |request: unavez_harness::Request| {
///     orders.insert_acting(&request.id, "placed", &request).await?;
///     Ok(Answer::Done)
/// };
/// harness.handler("place", place).does(orders);
/// harness.invariant("no third order", move |world| orders.rows(world).len() <= 2);
/// harness.check();
/// ```
pub struct Table<V>(Contract, PhantomData<fn() -> V>);

handle!(Table<V>);

/// What a [`Table`] starts with, and what else can go wrong in it.
#[derive(Clone, Debug)]
pub struct TableOptions<V> {
    /// The rows before the first step.
    pub rows: Vec<(&'static str, V)>,
    /// Whether any row can vanish, as a [`Fault::KeyExpiry`](crate::Fault::KeyExpiry).
    pub pruned: bool,
    /// Whether it has a replica that can lag, as a [`Fault::StaleRead`](crate::Fault::StaleRead).
    pub replicated: bool,
}

impl<V> Default for TableOptions<V> {
    fn default() -> Self {
        Self { rows: Vec::new(), pruned: false, replicated: false }
    }
}

/// The language watches a table for lost updates if it sees code that reads it and then acts by a `put`.
const MAY_LOSE_UPDATES: &str = "def _update(req):\n    hosted.put(0, hosted.get(0), does=req)";

impl Harness {
    /// Adds an empty [`Table`].
    #[track_caller]
    pub fn table<V: Value>(&mut self, name: &str) -> Table<V> {
        self.table_with(name, TableOptions::default())
    }

    /// Adds a [`Table`] that has rows already, is pruned, or has a replica.
    #[track_caller]
    pub fn table_with<V: Value>(&mut self, name: &str, options: TableOptions<V>) -> Table<V> {
        let [pruned, replicated] = [options.pruned, options.replicated].map(Plain::from);
        let table =
            self.contract(name, "prelude", &format!("Table(pruned={pruned}, replicated={replicated})"));
        self.add_line(table, MAY_LOSE_UPDATES);
        for (key, row) in options.rows {
            self.prepare(table, "put", keyed(key).value(blob(row)));
        }
        Table(table, PhantomData)
    }

    /// Adds a [`Table`] in the memory of a process: a cache, a set of what has been seen. Each of the
    /// [`processes`](Self::processes) has its own, a crash empties it, and a call to it never times out.
    #[track_caller]
    pub fn memory<V: Value>(&mut self, name: &str) -> Table<V> {
        Table(self.contract(name, "prelude", "Memory()"), PhantomData)
    }
}

fn keyed(key: impl Display) -> Arguments {
    Arguments::new().value(text(key))
}

fn acting(arguments: Arguments, operation: impl Into<Operation>) -> Arguments {
    arguments.operation(operation).called("does")
}

fn swapping<V: Value>(key: impl Display, old: Option<V>, new: V) -> Arguments {
    keyed(key).value(old.map_or(Plain::Absent, blob)).value(blob(new))
}

fn row<V: Value>(reply: Option<AnyValue>) -> Result<Option<V>, Timeout> {
    returned(reply).map(|row| unblob(&row))
}

fn rows<V: Value>(rows: &Plain) -> BTreeMap<String, V> {
    let Plain::Map(entries) = rows else { unreachable!("the prelude keeps rows in a dict") };
    entries.iter().filter_map(|(key, row)| Some((string(key), unblob(row)?))).collect()
}

impl<V: Value> Table<V> {
    /// The row under `key`.
    #[track_caller]
    pub fn get(&self, key: impl Display) -> Call<Option<V>> {
        self.0.send("get", keyed(key), row).inert()
    }

    /// The row under `key`, or anything that it held before. The table must be
    /// [replicated](TableOptions::replicated).
    #[track_caller]
    pub fn get_from_replica(&self, key: impl Display) -> Call<Option<V>> {
        self.0.send("get_from_replica", keyed(key), row).only_reading()
    }

    /// Every row.
    #[track_caller]
    pub fn scan(&self) -> Call<BTreeMap<String, V>> {
        self.0.send("scan", Arguments::new(), |reply| returned(reply).map(|found| rows(&found))).inert()
    }

    /// Writes, whatever was there.
    #[track_caller]
    pub fn put(&self, key: impl Display, row: V) -> Call<()> {
        self.0.send("put", keyed(key).value(blob(row)), nothing)
    }

    /// Writes only if the key is free, and says whether it did.
    #[track_caller]
    pub fn insert(&self, key: impl Display, row: V) -> Call<bool> {
        self.0.send("insert", keyed(key).value(blob(row)), truth)
    }

    /// Like [`insert`](Self::insert), but the row expires unless it is rewritten: at any time after
    /// its attempt has ended, and before that as a [`Fault::Pause`](crate::Fault::Pause).
    #[track_caller]
    pub fn insert_leased(&self, key: impl Display, row: V) -> Call<bool> {
        self.0.send("insert", keyed(key).value(blob(row)).named("lease", true), truth)
    }

    /// Writes only if the key holds `old`, and says whether it did.
    #[track_caller]
    pub fn swap(&self, key: impl Display, old: Option<V>, new: V) -> Call<bool> {
        self.0.send("swap", swapping(key, old, new), truth)
    }

    /// Frees the key.
    #[track_caller]
    pub fn delete(&self, key: impl Display) -> Call<()> {
        self.0.send("delete", keyed(key), nothing)
    }

    /// A [`put`](Self::put) that is itself the action for the operation. If it rests on a read that is out
    /// of date, it reverses the actions of other ids that it wipes out.
    #[track_caller]
    pub fn put_acting(&self, key: impl Display, row: V, operation: impl Into<Operation>) -> Call<()> {
        self.0.send("put", acting(keyed(key).value(blob(row)), operation), nothing)
    }

    /// An [`insert`](Self::insert) that, if it writes, is itself the action for the operation.
    #[track_caller]
    pub fn insert_acting(&self, key: impl Display, row: V, operation: impl Into<Operation>) -> Call<bool> {
        self.0.send("insert", acting(keyed(key).value(blob(row)), operation), truth)
    }

    /// A [`swap`](Self::swap) that, if it writes, is itself the action for the operation.
    #[track_caller]
    pub fn swap_acting(
        &self,
        key: impl Display,
        old: Option<V>,
        new: V,
        operation: impl Into<Operation>,
    ) -> Call<bool> {
        self.0.send("swap", acting(swapping(key, old, new), operation), truth)
    }

    /// The rows, for an invariant or a goal.
    pub fn rows<'w>(&self, world: &'w World) -> &'w BTreeMap<String, V> {
        world.decoded(self.id(), "rows", rows)
    }
}
