//! What the sessions will send, and what came of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use proptest::collection::vec;
use proptest::prelude::*;

use super::statement::{Statement, any_call};

#[derive(Clone, Debug)]
pub struct Schedule {
    /// Each session's statements. The last is always `Close`.
    pub sessions: Vec<Vec<Statement>>,
    /// Whose turn it is. One that waits or has closed passes it on to the next.
    pub turns: Vec<usize>,
    /// Whether the table has a second unique index.
    pub indexed: bool,
}

/// One statement is sent, and the server comes to rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    pub session: usize,
    pub statement: Statement,
    /// The value or the error of each session whose statement ended. The others go on waiting.
    pub replies: BTreeMap<usize, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub rounds: Vec<Round>,
    /// The committed rows at the end, as a dict.
    pub rows: String,
    /// The sessions whose action was committed.
    pub acted: BTreeSet<usize>,
    pub indexed: bool,
}

impl fmt::Display for History {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (number, Round { session, statement, replies }) in self.rounds.iter().enumerate() {
            writeln!(out, "{number}: session {session} {statement:?} -> {replies:?}")?;
        }
        writeln!(out, "rows {}, actions {:?}, second index {}", self.rows, self.acted, self.indexed)
    }
}

/// Two or three sessions, most of them one transaction. Some schedules keep to what contends.
pub fn any_schedule() -> impl Strategy<Value = Schedule> {
    prop_oneof![
        3 => schedule_of(|_| true),
        3 => schedule_of(|call| {
            matches!(call, Statement::Update { key: 1 | 2, .. } | Statement::Delete { key: 1, .. } | Statement::Scan { .. })
        }),
        2 => schedule_of(|call| {
            matches!(call, Statement::Insert { key: 2 | 3, .. } | Statement::Delete { key: 2, .. } | Statement::Get { .. })
        }),
        1 => schedule_of(|call| matches!(call, Statement::Advisory { .. } | Statement::Update { key: 1, .. })),
    ]
}

fn schedule_of(wanted: fn(&Statement) -> bool) -> impl Strategy<Value = Schedule> {
    let calls = |most| vec(any_call().prop_filter("another theme", wanted), 1..=most);
    let end = prop_oneof![8 => Just(Some(Statement::Commit)), 1 => Just(Some(Statement::Rollback)), 1 => Just(None)];
    let leave = prop_oneof![Just(Statement::Release), Just(Statement::RollbackToSavepoint)];
    let savepoint = (calls(2), leave)
        .prop_map(|(calls, leave)| [vec![Statement::Savepoint], calls, vec![leave]].concat());
    let pieces = vec(prop_oneof![7 => calls(1), 1 => savepoint], 1..=4);
    let transaction = (pieces, end)
        .prop_map(|(pieces, end)| [Statement::Begin].into_iter().chain(pieces.concat()).chain(end).collect());
    let session = prop_oneof![5 => transaction, 1 => calls(3)]
        .prop_map(|statements| [statements, vec![Statement::Close]].concat());
    (vec(session, 2..=3), vec(0..6usize, 21), proptest::bool::weighted(0.3))
        .prop_map(|(sessions, turns, indexed)| Schedule { sessions, turns, indexed })
}
