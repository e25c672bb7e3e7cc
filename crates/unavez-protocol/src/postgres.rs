//! A store in PostgreSQL, for the async driver. It needs the feature `postgres`.
//!
//! ```no_run
//! use unavez_protocol::postgres::PostgresStore;
//! use unavez_protocol::postgres::deadpool_postgres::{Config, Runtime, tokio_postgres::NoTls};
//!
//! # async fn example() -> anyhow::Result<()> {
//! let config = Config { url: Some(std::env::var("DATABASE_URL")?), ..Config::new() };
//! let store = PostgresStore::new(config.create_pool(Some(Runtime::Tokio1), NoTls)?, "operations");
//! store.create_table().await?;
//! # Ok(())
//! # }
//! ```

pub use deadpool_postgres;
use deadpool_postgres::tokio_postgres::Row;
use deadpool_postgres::tokio_postgres::types::{ToSql, Type};
use deadpool_postgres::{Object, Pool, PoolError};

use crate::asynchronous::Store;
use crate::{Failure, Key, Record, Time, Write};

/// The records in one table. Each write is one statement, and is as durable as the server's
/// `synchronous_commit` makes it. The pool must lead to the primary.
#[derive(Clone, Debug)]
pub struct PostgresStore {
    pool: Pool,
    table: String,
    index: String,
}

/// A connection that goes back to the pool only if its statement has ended. One that was given up
/// at its deadline may hang for good, and the next call would queue behind it.
struct Busy(Option<Object>);

impl Drop for Busy {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn record(row: &Row) -> Result<Record, Failure> {
    Ok(serde_json::from_str(row.try_get("record")?)?)
}

impl PostgresStore {
    /// A store in the table of this name, which is looked up on the connection's `search_path`.
    pub fn new(pool: Pool, table: &str) -> Self {
        Self { pool, table: quoted(table), index: quoted(&format!("due_{table}")) }
    }

    /// The statements that create the table unless it exists, for your migrations.
    pub fn schema(&self) -> String {
        let Self { table, index, .. } = self;
        // The record is text, since `jsonb` cannot hold every key.
        format!(
            "CREATE TABLE IF NOT EXISTS {table} (token text PRIMARY KEY, version bigint NOT NULL, next_check bigint, \
             record text NOT NULL);\n\
             CREATE INDEX IF NOT EXISTS {index} ON {table} (next_check) WHERE next_check IS NOT NULL;\n"
        )
    }

    /// Runs the [`schema`](Self::schema). Any number of processes may do so at once.
    pub async fn create_table(&self) -> Result<(), PoolError> {
        let one_at_a_time = "SELECT pg_advisory_xact_lock(hashtext('unavez-protocol'));";
        Ok(self.pool.get().await?.batch_execute(&format!("{one_at_a_time}{}", self.schema())).await?)
    }

    /// One round trip and no named statement, so that it also works through PgBouncer.
    async fn query(&self, sql: &str, values: &[(&(dyn ToSql + Sync), Type)]) -> Result<Vec<Row>, Failure> {
        let mut busy = Busy(None);
        let rows = busy.0.insert(self.pool.get().await?).query_typed(sql, values).await;
        drop(busy.0.take());
        Ok(rows?)
    }

    /// Runs a statement that returns a row if it wrote. `$5` is the version that it expects.
    async fn write(&self, sql: &str, record: &Record, expected: u32) -> Result<Write, Failure> {
        let (token, json) = (record.key.token(), serde_json::to_string(record)?);
        let (version, expected) = (i64::from(record.version), i64::from(expected));
        let next_check = record.next_check().map(|time| time.0);
        let values: [(&(dyn ToSql + Sync), Type); _] = [
            (&token, Type::TEXT),
            (&version, Type::INT8),
            (&next_check, Type::INT8),
            (&json, Type::TEXT),
            (&expected, Type::INT8),
        ];
        if !self.query(sql, &values).await?.is_empty() {
            return Ok(Write::Done);
        }
        Ok(Write::Refused(Box::new(self.load(&record.key).await?.ok_or("no record has this key")?)))
    }
}

impl Store for PostgresStore {
    async fn insert(&self, record: &Record) -> Result<Write, Failure> {
        let sql = format!(
            "INSERT INTO {} (token, version, next_check, record) VALUES ($1, $2, $3, $4) \
             ON CONFLICT (token) DO NOTHING RETURNING 1",
            self.table
        );
        self.write(&sql, record, 0).await
    }

    async fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        let sql = format!(
            "UPDATE {} SET version = $2, next_check = $3, record = $4 WHERE token = $1 AND version = $5 RETURNING 1",
            self.table
        );
        self.write(&sql, record, version).await
    }

    async fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        let sql = format!("SELECT record FROM {} WHERE token = $1", self.table);
        self.query(&sql, &[(&key.token(), Type::TEXT)]).await?.first().map(record).transpose()
    }

    /// A row that cannot be read is logged and passed over, so that it does not hold up the others.
    async fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        let sql = format!(
            "SELECT token, record FROM {} WHERE next_check <= $1 AND token <> ALL($3) ORDER BY next_check LIMIT $2",
            self.table
        );
        let mut unreadable: Vec<String> = Vec::new();
        loop {
            let values: [(&(dyn ToSql + Sync), Type); _] =
                [(&now.0, Type::INT8), (&i64::from(limit), Type::INT8), (&unreadable, Type::TEXT_ARRAY)];
            let rows = self.query(&sql, &values).await?;
            let mut due = Vec::new();
            for row in &rows {
                if let Ok(record) = record(row) {
                    due.push(record);
                } else {
                    let token: &str = row.try_get("token")?;
                    tracing::error!(token, "a stored record cannot be read");
                    unreadable.push(token.to_owned());
                }
            }
            if due.len() == rows.len() {
                return Ok(due);
            }
        }
    }
}
