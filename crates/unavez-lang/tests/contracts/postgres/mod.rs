//! The contract `postgres` against a PostgreSQL server.

mod anomalies;
mod connections;
mod contract;
mod schedule;
mod server;
mod statement;

use std::cell::RefCell;
use std::collections::BTreeSet;

use self::contract::allows;
use self::schedule::{History, any_schedule};
use self::server::Database;
use crate::runs::Contract;
use crate::servers::{assert_all, refutes};

const LEVELS: [&str; 3] = ["read committed", "repeatable read", "serializable"];

/// `rare` is what the schedules must meet at this level, besides what they must meet at all.
fn compare(level: &str, rare: &[&str]) {
    let Some(database) = Database::create() else { return };
    let contract = Contract::built_in("postgres");
    let met = RefCell::new(BTreeSet::new());
    assert_all(&any_schedule(), |schedule| {
        let history = database.run(level, schedule);
        for round in &history.rounds {
            let waited = round.replies.keys().any(|&session| session != round.session);
            met.borrow_mut().extend(round.replies.values().cloned().chain(waited.then(|| "a wait".into())));
        }
        allows(&contract, level, &history)
    });
    for &outcome in
        ["a wait", "UniqueViolation", "InFailedSqlTransaction", "DeadlockDetected", "LockNotAvailable"]
            .iter()
            .chain(rare)
    {
        assert!(met.borrow().contains(outcome), "no schedule met {outcome}");
    }
}

#[test]
fn read_committed_allows_what_the_server_does() {
    compare(LEVELS[0], &[]);
}

#[test]
fn repeatable_read_allows_what_the_server_does() {
    compare(LEVELS[1], &["SerializationFailure"]);
}

#[test]
fn serializable_allows_what_the_server_does() {
    compare(LEVELS[2], &["SerializationFailure"]);
}

fn assert_textbook_levels(shows: impl Fn(&str, &anomalies::Anomaly) -> bool) {
    for anomaly in anomalies::all() {
        let shown: Vec<_> = LEVELS.into_iter().filter(|level| shows(level, &anomaly)).collect();
        assert_eq!(shown, LEVELS[..anomaly.levels], "{}", anomaly.name);
    }
}

#[test]
fn the_server_shows_each_anomaly_at_exactly_its_levels() {
    let Some(database) = Database::create() else { return };
    assert_textbook_levels(|level, anomaly| database.run(level, &anomaly.schedule()) == anomaly.history);
}

#[test]
fn the_contract_shows_each_anomaly_at_exactly_its_levels() {
    let contract = Contract::built_in("postgres");
    assert_textbook_levels(|level, anomaly| allows(&contract, level, &anomaly.history).is_ok());
}

#[test]
fn a_twin_that_ignores_dangerous_reads_shows_an_anomaly_at_serializable() {
    let twin = Contract::built_in("postgres").broken("if self._is_anomaly(txn, []):", "if False:");
    let shown = |history: &History| allows(&twin, LEVELS[2], history).is_ok();
    let names: Vec<_> = anomalies::all().iter().filter(|it| shown(&it.history)).map(|it| it.name).collect();
    assert_eq!(names, ["write skew", "write skew on a predicate", "read-only anomaly"]);
}

#[test]
fn the_server_refutes_each_broken_twin() {
    let Some(database) = Database::create() else { return };
    let contract = Contract::built_in("postgres");
    let twin = |flaw: &str, level: usize, right: &str, wrong: &str| {
        let (twin, level) = (contract.broken(right, wrong), LEVELS[level]);
        let compare = |schedule: &_| allows(&twin, level, &database.run(level, schedule));
        assert!(refutes(&any_schedule(), compare), "no schedule notices that {flaw}");
    };
    twin(
        "an insert does not wait",
        0,
        "            self._wait_for(txn, key, afresh=True)\n",
        "            return self._finish(txn, False)\n",
    );
    twin("WHERE is not tested again", 0, "return row if _matches(row, where) else NO_ROW", "return row");
    twin("SKIP LOCKED waits", 0, "if if_locked == \"skip\" and not self._is_free(key):", "if False:");
    twin("NOWAIT waits", 0, "self._fail(LockNotAvailable())", "pass");
    twin("a function sees no row", 0, "row(deepcopy(found))", "row(0)");
    twin("RETURNING gives the old row", 0, "found if row == NO_ROW else row", "found");
    twin("the second index allows duplicates", 0, "self._fail(UniqueViolation(entry[-1]))", "pass");
    twin(
        "a value that is being removed is free",
        0,
        "self._entries(key, self._latest(txn, key)):\n",
        "[]:\n",
    );
    twin("DO NOTHING covers only the key", 0, "return list(rivals)", "pass");
    twin(
        "a savepoint keeps its locks",
        0,
        "self._unlock(txn[\"locks\"] - saved[\"locks\"])",
        "saved[\"locks\"] = txn[\"locks\"]",
    );
    twin("an error outlasts its savepoint", 0, "            self.failed.pop(attempt(), None)\n", "");
    twin("deadlocks last", 0, "self._fail(DeadlockDetected())", "pass");
    twin("actions are dropped", 0, "effect(req)", "pass");
    twin("there is no snapshot", 1, "return self.isolation != \"read committed\"", "return False");
    twin("serializable never raises a false alarm", 2, "if txn[\"reads\"] and", "if False and");
}
