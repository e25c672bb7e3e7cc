//! The textbook anomalies, each as the history that shows it.

use super::schedule::{History, Round, Schedule};
use super::statement::Statement::{self, Begin, Close, Commit, Rollback};
use super::statement::{Conflict, Locking};

pub struct Anomaly {
    pub name: &'static str,
    /// How many of the levels show it, counted from the weakest.
    pub levels: usize,
    pub history: History,
}

impl Anomaly {
    /// Each step is a session, its statement and the reply. The sessions begin first and close last.
    fn new(name: &'static str, levels: usize, steps: &[(usize, Statement, &str)], rows: &str) -> Self {
        let sessions = 0..=steps.iter().map(|&(session, ..)| session).max().unwrap();
        let begins = sessions.clone().map(|session| (session, Begin, "db"));
        let answered = begins.chain(steps.iter().copied()).map(|(session, statement, reply)| Round {
            session,
            statement,
            replies: [(session, reply.to_owned())].into(),
        });
        let closes = sessions.map(|session| Round { session, statement: Close, replies: [].into() });
        let history = History {
            rounds: answered.chain(closes).collect(),
            rows: rows.to_owned(),
            acted: [].into(),
            indexed: false,
        };
        Self { name, levels, history }
    }

    pub fn schedule(&self) -> Schedule {
        let mut sessions = Vec::new();
        for round in &self.history.rounds {
            sessions.resize(sessions.len().max(round.session + 1), Vec::new());
            sessions[round.session].push(round.statement);
        }
        Schedule {
            sessions,
            turns: self.history.rounds.iter().map(|round| round.session).collect(),
            indexed: false,
        }
    }
}

fn get(key: u8) -> Statement {
    Statement::Get { key, locking: Locking::None }
}

fn set(key: u8, value: u8) -> Statement {
    Statement::Update { key, value: Some(value), below: None, returning: false }
}

fn insert(key: u8, value: u8) -> Statement {
    Statement::Insert { key, value, on_conflict: Conflict::FAILS, returning: false }
}

const SCAN: Statement = Statement::Scan { below: None, locking: Locking::None, first_only: false };
const SMALL: Statement = Statement::Scan { below: Some(5), locking: Locking::None, first_only: false };
const OK: &str = "None";
const WROTE: &str = "True";

#[rustfmt::skip]
pub fn all() -> Vec<Anomaly> {
    vec![
        Anomaly::new("dirty write", 0, &[
            (0, set(1, 11), WROTE), (1, set(1, 12), WROTE), (0, Commit, OK), (1, Commit, OK),
        ], "{1: 12, 2: 20}"),
        Anomaly::new("dirty read", 0, &[
            (0, set(1, 11), WROTE), (1, get(1), "11"), (0, Rollback, OK), (1, Commit, OK),
        ], "{1: 10, 2: 20}"),
        Anomaly::new("non-repeatable read", 1, &[
            (0, get(1), "10"), (1, set(1, 11), WROTE), (1, Commit, OK), (0, get(1), "11"), (0, Commit, OK),
        ], "{1: 11, 2: 20}"),
        Anomaly::new("phantom", 1, &[
            (0, SMALL, "{}"), (1, insert(3, 1), WROTE), (1, Commit, OK), (0, SMALL, "{3: 1}"), (0, Commit, OK),
        ], "{1: 10, 2: 20, 3: 1}"),
        Anomaly::new("read skew", 1, &[
            (0, get(1), "10"), (1, set(1, 5), WROTE), (1, set(2, 25), WROTE), (1, Commit, OK),
            (0, get(2), "25"), (0, Commit, OK),
        ], "{1: 5, 2: 25}"),
        Anomaly::new("lost update", 1, &[
            (0, get(1), "10"), (1, get(1), "10"), (0, set(1, 11), WROTE), (0, Commit, OK),
            (1, set(1, 11), WROTE), (1, Commit, OK),
        ], "{1: 11, 2: 20}"),
        Anomaly::new("write skew", 2, &[
            (0, get(2), "20"), (1, get(1), "10"), (0, set(1, 0), WROTE), (1, set(2, 0), WROTE),
            (0, Commit, OK), (1, Commit, OK),
        ], "{1: 0, 2: 0}"),
        Anomaly::new("write skew on a predicate", 2, &[
            (0, SMALL, "{}"), (1, SMALL, "{}"), (0, insert(3, 1), WROTE), (1, insert(4, 1), WROTE),
            (0, Commit, OK), (1, Commit, OK),
        ], "{1: 10, 2: 20, 3: 1, 4: 1}"),
        Anomaly::new("read-only anomaly", 2, &[
            (0, SCAN, "{1: 10, 2: 20}"), (1, set(2, 25), WROTE), (1, Commit, OK),
            (2, SCAN, "{1: 10, 2: 25}"), (2, Commit, OK), (0, set(1, 0), WROTE), (0, Commit, OK),
        ], "{1: 0, 2: 25}"),
    ]
}
