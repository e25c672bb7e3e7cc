//! PostgreSQL, with tables of typed rows.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::marker::PhantomData;
use std::panic::Location;

use serde::Serialize;
use serde::de::DeserializeOwned;
use unavez_engine::{Brackets, Value};

use super::data::{decode, encode, string, text};
use super::{Arguments, Contract, ContractError, handle, ignore, outcome};
use crate::value::AnyValue;
use crate::{Call, Harness, Operation, World, attempt, mistakes};

type Statement<T> = Call<T, ContractError>;

/// A connection pool to PostgreSQL: the `postgres` contract, with its transactions, locks and dropped
/// connections. A statement outside a [`Transaction`] commits by itself.
///
/// ```
/// use unavez_harness::{Answer, Harness};
///
/// let mut harness = Harness::new();
/// let db = harness.postgres("db");
/// let place = async move |request: unavez_harness::Request| {
///     let transaction = db.begin().await?;
///     if transaction.table("orders").insert_or_ignore(&request.id, &"placed".to_owned()).await? {
///         transaction.act(&request).await?;
///     }
///     transaction.commit().await?;
///     Ok(Answer::Done)
/// };
/// harness.handler("place", place).does(db);
/// harness.request("order-1");
/// harness.check();
/// ```
pub struct Postgres(Contract);

/// One table, whose rows are `R`s under a primary key.
pub struct Relation<R>(Contract, &'static str, PhantomData<fn() -> R>);

handle!(Postgres);
handle!(Relation<R>);

/// The isolation level of every transaction and statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// PostgreSQL's default: each statement sees what was committed when it began.
    ReadCommitted,
    /// A transaction sees what was committed when its first statement began.
    RepeatableRead,
    /// What commits is as if run one at a time.
    Serializable,
}

impl Harness {
    /// Adds an empty [`Postgres`] at read committed.
    #[track_caller]
    pub fn postgres(&mut self, name: &str) -> Postgres {
        self.postgres_at(name, Isolation::ReadCommitted)
    }

    /// Adds an empty [`Postgres`] at this level.
    #[track_caller]
    pub fn postgres_at(&mut self, name: &str, isolation: Isolation) -> Postgres {
        let level = ["read committed", "repeatable read", "serializable"][isolation as usize];
        Postgres(self.contract(name, "postgres", &format!("Postgres(isolation={level:?})")))
    }

    /// Gives a table a row before the first step.
    #[track_caller]
    pub fn row<R: Serialize + DeserializeOwned>(
        &mut self,
        table: Relation<R>,
        key: impl Display,
        row: &R,
    ) -> &mut Self {
        self.prepare(table, "insert", table.keyed(key).value(encode_row(row)))
    }
}

/// For a contract that was made with further options, such as `Postgres(pool=False)`.
impl From<Contract> for Postgres {
    fn from(contract: Contract) -> Self {
        Self(contract)
    }
}

impl Postgres {
    /// The table of this name. Every table exists, and is empty at first.
    pub fn table<R>(&self, name: &'static str) -> Relation<R> {
        Relation(self.0, name, PhantomData)
    }

    /// BEGIN. An attempt has one connection, so until the transaction ends it is the only way to the database.
    #[track_caller]
    pub fn begin(&self) -> impl Future<Output = Result<Transaction, ContractError>> + Send + use<> {
        let (contract, place) = (self.0, Location::caller());
        let begin = contract.send("transaction", Arguments::new(), ignore);
        let inside = Postgres(Contract { in_block: true, ..contract });
        let rollback = inside.exit(false);
        async move {
            attempt::open_transaction(contract.id.index, place);
            let mut transaction = Transaction { inside, rollback: Some(rollback) };
            // One that has failed needs no ROLLBACK, but one that is cancelled may have begun.
            begin.await.inspect_err(|_| transaction.rollback = None)?;
            Ok(transaction)
        }
    }

    /// The action for the operation is this transaction's own change: it counts when that commits.
    #[track_caller]
    pub fn act(&self, operation: impl Into<Operation>) -> Statement<()> {
        self.0.send("act", Arguments::new().operation(operation), ignore)
    }

    /// The sequence's next number, from 1. No rollback returns it.
    #[track_caller]
    pub fn nextval(&self, sequence: &str) -> Statement<i64> {
        self.0.call("nextval", Arguments::new().with(sequence))
    }

    /// `pg_advisory_xact_lock`: waits for the lock, and holds it until the transaction ends.
    #[track_caller]
    pub fn advisory_xact_lock(&self, key: impl Display) -> Statement<()> {
        self.0.send("advisory_xact_lock", Arguments::new().value(text(key)), ignore)
    }

    /// `pg_try_advisory_xact_lock`: the same, but false instead of waiting.
    #[track_caller]
    pub fn try_advisory_xact_lock(&self, key: impl Display) -> Statement<bool> {
        self.0.call("try_advisory_xact_lock", Arguments::new().value(text(key)))
    }

    /// `pg_try_advisory_lock`: the lock belongs to the connection, which the pool may keep.
    #[track_caller]
    pub fn try_advisory_lock(&self, key: impl Display) -> Statement<bool> {
        self.0.call("try_advisory_lock", Arguments::new().value(text(key)))
    }

    /// `pg_advisory_unlock`: false if this connection did not hold the lock.
    #[track_caller]
    pub fn advisory_unlock(&self, key: impl Display) -> Statement<bool> {
        self.0.call("advisory_unlock", Arguments::new().value(text(key)))
    }

    #[track_caller]
    fn exit(&self, commits: bool) -> Statement<()> {
        let error = if commits { Value::Absent } else { Value::Record("Exception".to_owned(), Vec::new()) };
        self.0.send(
            "__exit__",
            Arguments::new().value(error.clone()).value(error).value(Value::Absent),
            ignore,
        )
    }
}

/// An open transaction, which has the methods of [`Postgres`]. Dropping it sends a ROLLBACK.
pub struct Transaction {
    inside: Postgres,
    rollback: Option<Statement<()>>,
}

impl std::ops::Deref for Transaction {
    type Target = Postgres;

    fn deref(&self) -> &Postgres {
        &self.inside
    }
}

impl Transaction {
    /// COMMIT. One that times out may have happened. After an error in the transaction, it rolls back.
    #[track_caller]
    pub fn commit(self) -> impl Future<Output = Result<(), ContractError>> + Send {
        let commit = self.inside.exit(true);
        self.end(commit)
    }

    /// ROLLBACK.
    #[track_caller]
    pub fn rollback(self) -> impl Future<Output = Result<(), ContractError>> + Send {
        let rollback = self.inside.exit(false);
        self.end(rollback)
    }

    async fn end(mut self, last: Statement<()>) -> Result<(), ContractError> {
        let result = last.await;
        self.rollback = None;
        result
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.rollback.take().into_iter().for_each(Call::detach);
        attempt::close_transaction(self.inside.0.id.index);
    }
}

fn encode_row(row: impl Serialize) -> Value {
    Some(encode(row))
        .filter(|row| *row != Value::Absent)
        .unwrap_or_else(|| attempt::refuse(mistakes::null_row()))
}

/// The rows of one table among these.
fn rows<R: DeserializeOwned>(rows: &Value, table: Option<&str>) -> BTreeMap<String, R> {
    let Value::Map(entries) = rows.plain() else { unreachable!("the contract keeps rows in a dict") };
    let row = |(key, row): &(Value, Value)| match &key.children().map(string).collect::<Vec<_>>()[..] {
        [name, key] if table.is_none_or(|table| table == name) => Some((key.clone(), decode(row))),
        _ => None,
    };
    entries.iter().filter_map(row).collect()
}

fn read_rows<R: DeserializeOwned>(reply: Option<AnyValue>) -> Result<BTreeMap<String, R>, ContractError> {
    outcome(reply).map(|found| rows(&found, None))
}

/// Conditions and changes are functions that capture nothing, and get what they need as `given`. They run in
/// the database, within the statement.
impl<R: Serialize + DeserializeOwned> Relation<R> {
    fn keyed(&self, key: impl Display) -> Arguments {
        Arguments::new().value(Value::Sequence(Brackets::Tuple, vec![self.1.into(), text(key)]))
    }

    /// SELECT by key. It never waits.
    #[track_caller]
    pub fn get(&self, key: impl Display) -> Statement<Option<R>> {
        self.0.call("get", self.keyed(key)).only_reading()
    }

    /// SELECT FOR UPDATE by key. A row that does not exist cannot be locked.
    #[track_caller]
    pub fn get_for_update(&self, key: impl Display) -> Statement<Option<R>> {
        self.0.call("get", self.keyed(key).named("for_update", true)).only_reading()
    }

    /// Begins a SELECT of several rows, in the order of their keys.
    pub fn select(&self) -> Select<R> {
        Select { table: *self, arguments: Arguments::new().with(self.1) }
    }

    /// INSERT. It fails with `UniqueViolation` if the key exists, and waits while that is undecided.
    #[track_caller]
    pub fn insert(&self, key: impl Display, row: &R) -> Statement<()> {
        self.0.send("insert", self.keyed(key).value(encode_row(row)), ignore)
    }

    /// INSERT ON CONFLICT DO NOTHING. True if it wrote.
    #[track_caller]
    pub fn insert_or_ignore(&self, key: impl Display, row: &R) -> Statement<bool> {
        self.0.call("insert", self.keyed(key).value(encode_row(row)).named("on_conflict", "nothing"))
    }

    /// INSERT ON CONFLICT DO UPDATE, which replaces the row.
    #[track_caller]
    pub fn upsert(&self, key: impl Display, row: &R) -> Statement<()> {
        self.0.send("insert", self.keyed(key).value(encode_row(row)).named("on_conflict", "update"), ignore)
    }

    /// UPDATE to a given row. True if the key exists.
    #[track_caller]
    pub fn update(&self, key: impl Display, row: &R) -> Statement<bool> {
        self.0.call("update", self.keyed(key).value(encode_row(row)))
    }

    /// UPDATE SET WHERE RETURNING: `change` makes the new row from the old, or `None` to leave it.
    #[track_caller]
    pub fn update_with<A, F>(&self, key: impl Display, given: A, change: F) -> Statement<Option<R>>
    where
        A: crate::Value,
        F: Fn(R, &A) -> Option<R> + Copy + Send + Sync + 'static,
    {
        let arguments = self.keyed(key).function(given.clone(), change);
        let arguments =
            arguments.function(given, move |row, given| change(row, given).is_some()).called("where");
        self.0.call("update", arguments.named("returning", true))
    }

    /// DELETE. True if the key existed.
    #[track_caller]
    pub fn delete(&self, key: impl Display) -> Statement<bool> {
        self.0.call("delete", self.keyed(key))
    }

    /// The committed rows, for an invariant or a goal.
    pub fn rows(&self, world: &World) -> BTreeMap<String, R> {
        rows(world.attribute(self.0.id, "rows"), Some(self.1))
    }
}

/// A SELECT that is being put together.
#[must_use = "nothing is selected until `fetch` is awaited"]
pub struct Select<R> {
    table: Relation<R>,
    arguments: Arguments,
}

impl<R: DeserializeOwned> Select<R> {
    /// WHERE. The condition must capture nothing.
    pub fn filter<A: crate::Value>(
        self,
        given: A,
        condition: impl Fn(R, &A) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { arguments: self.arguments.function(given, condition).called("where"), ..self }
    }

    /// FOR UPDATE.
    pub fn for_update(self) -> Self {
        Self { arguments: self.arguments.named("for_update", true), ..self }
    }

    /// SKIP LOCKED, after [`for_update`](Self::for_update).
    pub fn skip_locked(self) -> Self {
        Self { arguments: self.arguments.named("skip_locked", true), ..self }
    }

    /// LIMIT.
    pub fn limit(self, rows: usize) -> Self {
        Self { arguments: self.arguments.named("limit", rows), ..self }
    }

    /// The rows by their keys.
    #[track_caller]
    pub fn fetch(self) -> Statement<BTreeMap<String, R>> {
        self.table.0.send("scan", self.arguments, read_rows).only_reading()
    }
}
