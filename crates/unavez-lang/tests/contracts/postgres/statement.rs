//! One step of a session, in SQL and in the contract's words.

use proptest::prelude::*;

use crate::runs::{or_none, truth};

/// The rows at the start. Key 3 is free.
pub const ROWS: [(u8, u8); 2] = [(1, 10), (2, 20)];
/// What the second unique index is on, in both languages. It has few values, for many conflicts.
pub const INDEXED: &str = "v % 4";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statement {
    Begin,
    Commit,
    Rollback,
    Savepoint,
    Release,
    RollbackToSavepoint,
    /// The client goes away, whatever it has open.
    Close,
    Get {
        key: u8,
        locking: Locking,
    },
    Scan {
        below: Option<u8>,
        locking: Locking,
        first_only: bool,
    },
    Insert {
        key: u8,
        value: u8,
        on_conflict: Conflict,
        returning: bool,
    },
    Update {
        key: u8,
        /// `None` adds one.
        value: Option<u8>,
        below: Option<u8>,
        returning: bool,
    },
    Delete {
        key: u8,
        below: Option<u8>,
        returning: bool,
    },
    Act,
    Nextval,
    /// One of the `pg_...` functions.
    Advisory {
        function: &'static str,
        key: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Locking {
    None,
    ForUpdate,
    SkipLocked,
    Nowait,
}

impl Locking {
    fn sql(self) -> &'static str {
        match self {
            Self::None => "",
            Self::ForUpdate => "FOR UPDATE",
            Self::SkipLocked => "FOR UPDATE SKIP LOCKED",
            Self::Nowait => "FOR UPDATE NOWAIT",
        }
    }

    fn arguments(self) -> &'static str {
        match self {
            Self::None => "",
            Self::ForUpdate => "for_update=True",
            Self::SkipLocked => "for_update=True, skip_locked=True",
            Self::Nowait => "for_update=True, nowait=True",
        }
    }
}

/// An `ON CONFLICT` clause, and the `on_conflict` that stands for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conflict(&'static str, &'static str);

impl Conflict {
    pub const FAILS: Self = Self("", "None");
    const ALL: [Self; 5] = [
        Self::FAILS,
        Self("ON CONFLICT DO NOTHING", "'nothing'"),
        Self("ON CONFLICT (k) DO NOTHING", "'nothing on key'"),
        Self("ON CONFLICT (k) DO UPDATE SET v = excluded.v", "'update'"),
        Self("ON CONFLICT (k) DO UPDATE SET v = t.v + 1", "lambda v: v + 1"),
    ];
}

impl Statement {
    /// Whether it is a write that gives its row.
    pub fn is_returning(self) -> bool {
        match self {
            Self::Insert { returning, .. }
            | Self::Update { returning, .. }
            | Self::Delete { returning, .. } => returning,
            _ => false,
        }
    }

    pub fn sql(self, session: usize) -> String {
        let filter = |below: Option<u8>| below.map_or("true".to_owned(), |limit| format!("v < {limit}"));
        let returning = if self.is_returning() { "RETURNING k, v" } else { "" };
        match self {
            Self::Begin => "BEGIN".into(),
            Self::Commit => "COMMIT".into(),
            Self::Rollback => "ROLLBACK".into(),
            Self::Savepoint => "SAVEPOINT p".into(),
            Self::Release => "RELEASE p".into(),
            Self::RollbackToSavepoint => "ROLLBACK TO p; RELEASE p".into(),
            Self::Close => unreachable!("closing is not SQL"),
            Self::Get { key, locking } => format!("SELECT k, v FROM t WHERE k = {key} {}", locking.sql()),
            Self::Scan { below, locking, first_only } => {
                let limit = if first_only { "1" } else { "ALL" };
                format!(
                    "SELECT k, v FROM t WHERE {} ORDER BY k LIMIT {limit} {}",
                    filter(below),
                    locking.sql()
                )
            }
            Self::Insert { key, value, on_conflict, .. } => {
                format!("INSERT INTO t VALUES ({key}, {value}) {} {returning}", on_conflict.0)
            }
            Self::Update { key, value, below, .. } => {
                let value = value.map_or("v + 1".to_owned(), |value| value.to_string());
                format!("UPDATE t SET v = {value} WHERE k = {key} AND {} {returning}", filter(below))
            }
            Self::Delete { key, below, .. } => {
                format!("DELETE FROM t WHERE k = {key} AND {} {returning}", filter(below))
            }
            Self::Act => format!("INSERT INTO actions VALUES ({session})"),
            Self::Nextval => "SELECT nextval('s')".into(),
            Self::Advisory { function, key } => format!("SELECT pg_{function}({key})"),
        }
    }

    /// The call, for a statement that is one.
    pub fn call(self, session: usize) -> Option<String> {
        let filter = |below: Option<u8>| or_none(below.map(|limit| format!("lambda v: v < {limit}")));
        let returning = truth(self.is_returning());
        Some(match self {
            Self::Begin | Self::Commit | Self::Rollback | Self::Close => return None,
            Self::Savepoint | Self::Release | Self::RollbackToSavepoint => return None,
            Self::Get { key, locking } => format!("db.get({key}, {})", locking.arguments()),
            Self::Scan { below, locking, first_only } => {
                let limit = or_none(first_only.then_some(1));
                format!("db.scan(where={}, limit={limit}, {})", filter(below), locking.arguments())
            }
            Self::Insert { key, value, on_conflict, .. } => {
                format!("db.insert({key}, {value}, on_conflict={}, returning={returning})", on_conflict.1)
            }
            Self::Update { key, value, below, .. } => {
                let value = value.map_or("lambda v: v + 1".to_owned(), |value| value.to_string());
                format!("db.update({key}, {value}, where={}, returning={returning})", filter(below))
            }
            Self::Delete { key, below, .. } => {
                format!("db.delete({key}, where={}, returning={returning})", filter(below))
            }
            Self::Act => format!("db.act(requests[{session}])"),
            Self::Nextval => "db.nextval('s')".into(),
            Self::Advisory { function, key } => format!("db.{function}({key})"),
        })
    }
}

/// A statement that is a call. Few keys make for many conflicts.
pub fn any_call() -> impl Strategy<Value = Statement> {
    let (key, value) = (|| 1..=3u8, || 1..30u8);
    let below = || proptest::option::weighted(0.4, Just(15u8));
    let returning = || proptest::bool::weighted(0.3);
    let locking =
        || prop_oneof![3 => Just(Locking::None), 3 => Just(Locking::ForUpdate), 1 => Just(Locking::Nowait)];
    let on_conflict = proptest::sample::select(&Conflict::ALL[..]);
    let function = proptest::sample::select(
        &[
            "advisory_xact_lock",
            "try_advisory_xact_lock",
            "advisory_lock",
            "try_advisory_lock",
            "advisory_unlock",
        ][..],
    );
    prop_oneof![
        4 => (key(), locking()).prop_map(|(key, locking)| Statement::Get { key, locking }),
        3 => (below(), prop_oneof![2 => locking(), 1 => Just(Locking::SkipLocked)], proptest::bool::weighted(0.3))
            .prop_map(|(below, locking, first_only)| Statement::Scan { below, locking, first_only }),
        4 => (key(), value(), on_conflict, returning())
            .prop_map(|(key, value, on_conflict, returning)| Statement::Insert { key, value, on_conflict, returning }),
        4 => (key(), proptest::option::weighted(0.7, value()), below(), returning())
            .prop_map(|(key, value, below, returning)| Statement::Update { key, value, below, returning }),
        2 => (key(), below(), returning())
            .prop_map(|(key, below, returning)| Statement::Delete { key, below, returning }),
        1 => Just(Statement::Act),
        1 => Just(Statement::Nextval),
        3 => (function, 1..=2u8).prop_map(|(function, key)| Statement::Advisory { function, key }),
    ]
}
