//! Runs a schedule on a real PostgreSQL server.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};

use postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::schedule::{History, Round, Schedule};
use super::statement::{INDEXED, ROWS, Statement};
use crate::runs::{dict, or_none, truth};
use crate::servers::{self, HOST, until};

/// A database of its own, so that tests can run side by side.
pub struct Database(Config);

/// A connection, which is lent to a thread while a statement runs.
struct Session {
    pid: i32,
    idle: Option<Client>,
    busy: Option<JoinHandle<(Client, String)>>,
    sent: usize,
}

impl Database {
    pub fn create() -> Option<Self> {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let address = servers::find("UNAVEZ_TEST_POSTGRES_PORT")?;
        let mut config = Config::new();
        config.host(HOST).port(address.port).user("unavez").password(address.password).dbname("postgres");
        let name = format!("test_{}_{}", std::process::id(), CREATED.fetch_add(1, Ordering::Relaxed));
        config.connect(NoTls).unwrap().batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
        let tables = "CREATE TABLE t (k int PRIMARY KEY, v int); CREATE TABLE actions (session int); CREATE SEQUENCE s";
        config.dbname(&name).connect(NoTls).unwrap().batch_execute(tables).unwrap();
        Some(Self(config))
    }

    pub fn connect(&self) -> Client {
        self.0.connect(NoTls).unwrap()
    }

    /// How to connect through a proxy on this port of loopback.
    pub fn through(&self, port: u16) -> Config {
        let mut config = Config::new();
        config.host(HOST).port(port).user("unavez").dbname(self.0.get_dbname().unwrap());
        config.password(self.0.get_password().unwrap()).clone()
    }

    pub fn port(&self) -> u16 {
        self.0.get_ports()[0]
    }

    /// Puts back the first rows, and returns a connection.
    pub fn reset(&self, indexed: bool) -> Client {
        let mut client = self.connect();
        let rows = ROWS.map(|row| format!("{row:?}")).join(", ");
        client.batch_execute(&format!("DROP INDEX IF EXISTS second; DELETE FROM t; DELETE FROM actions; SELECT setval('s', 1, false); INSERT INTO t VALUES {rows}")).unwrap();
        if indexed {
            client.batch_execute(&format!("CREATE UNIQUE INDEX second ON t (({INDEXED}))")).unwrap();
        }
        client
    }

    pub fn run(&self, level: &str, schedule: &Schedule) -> History {
        let mut watcher = self.reset(schedule.indexed);
        let mut sessions: Vec<_> = schedule.sessions.iter().map(|_| self.open(level)).collect();
        let count = sessions.len();
        let mut rounds = Vec::new();
        for turn in schedule.turns.iter().copied().chain(std::iter::repeat(0)) {
            let mut in_turn = (turn..turn + count).map(|at| at % count);
            let Some(session) = in_turn.find(|&at| sessions[at].idle.is_some()) else { break };
            let statement = schedule.sessions[session][sessions[session].sent];
            sessions[session].send(statement, session, &mut watcher);
            let replies = come_to_rest(&mut sessions, &mut watcher);
            if statement == Statement::Savepoint && replies[&session] != "db" {
                // A block that could not be entered is skipped.
                let mut rest = schedule.sessions[session][sessions[session].sent..].iter();
                sessions[session].sent += 1 + rest.position(|it| it.call(session).is_none()).unwrap();
            }
            rounds.push(Round { session, statement, replies });
        }
        let acted = watcher.query("SELECT session FROM actions", &[]).unwrap();
        History {
            rounds,
            rows: rows(&mut watcher),
            indexed: schedule.indexed,
            acted: acted.iter().map(|row| row.get::<_, i32>(0) as usize).collect(),
        }
    }

    fn open(&self, level: &str) -> Session {
        let mut client = self.connect();
        client.batch_execute(&format!("SET default_transaction_isolation = '{level}'")).unwrap();
        let pid = client.query_one("SELECT pg_backend_pid()", &[]).unwrap().get(0);
        Session { pid, idle: Some(client), busy: None, sent: 0 }
    }
}

impl Session {
    fn send(&mut self, statement: Statement, number: usize, watcher: &mut Client) {
        let mut client = self.idle.take().expect("it is idle");
        self.sent += 1;
        if statement == Statement::Close {
            client.close().unwrap();
            let backend = "SELECT FROM pg_stat_get_activity($1)";
            return until("the backend has gone", || {
                watcher.query(backend, &[&self.pid]).unwrap().is_empty()
            });
        }
        self.busy = Some(thread::spawn(move || {
            let reply = reply(&mut client, statement, number);
            // An error is reported before the locks are freed, so wait for one more round trip.
            client.batch_execute("").unwrap();
            (client, reply)
        }));
    }
}

/// Collects replies until every busy session waits, directly or not, for idle ones alone.
fn come_to_rest(sessions: &mut [Session], watcher: &mut Client) -> BTreeMap<usize, String> {
    let mut replies = BTreeMap::new();
    until("every statement has ended or waits", || {
        for (number, session) in sessions.iter_mut().enumerate() {
            if let Some(thread) = session.busy.take_if(|thread| thread.is_finished()) {
                let (client, reply) = thread.join().unwrap();
                session.idle = Some(client);
                replies.insert(number, reply);
            }
        }
        let pids =
            |wanted: fn(&Session) -> bool| sessions.iter().filter(|it| wanted(it)).map(|it| it.pid).collect();
        let (mut still, mut busy): (Vec<i32>, Vec<i32>) =
            (pids(|it| it.idle.is_some()), pids(|it| it.busy.is_some()));
        // A deadlock never counts as rest: the server is about to break it.
        while let Some(at) = busy.iter().position(|pid| {
            let blockers: Vec<i32> = watcher.query_one("SELECT pg_blocking_pids($1)", &[pid]).unwrap().get(0);
            !blockers.is_empty() && blockers.iter().all(|blocker| still.contains(blocker))
        }) {
            still.push(busy.remove(at));
        }
        busy.is_empty()
    });
    replies
}

/// The committed rows, as a dict.
pub fn rows(client: &mut Client) -> String {
    let rows = client.query("SELECT k, v FROM t ORDER BY k", &[]).unwrap();
    dict(rows.iter().map(|row| (row.get::<_, i32>(0), row.get::<_, i32>(1))))
}

/// Runs a statement, and gives its value or its error in the contract's words.
pub fn reply(client: &mut Client, statement: Statement, session: usize) -> String {
    match client.simple_query(&statement.sql(session)) {
        Ok(messages) => value(statement, &messages),
        Err(error) => exception(&error).to_owned(),
    }
}

/// What the contract's method would return for this result.
fn value(statement: Statement, messages: &[SimpleQueryMessage]) -> String {
    let rows = || {
        messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row),
            _ => None,
        })
    };
    match statement {
        _ if statement.is_returning() || matches!(statement, Statement::Get { .. }) => {
            or_none(rows().next().and_then(|row| row.get(1)))
        }
        Statement::Scan { .. } => {
            dict(rows().map(|row| (row.get(0).unwrap(), row.get(1).unwrap())).collect::<BTreeMap<_, _>>())
        }
        Statement::Insert { .. } | Statement::Update { .. } | Statement::Delete { .. } => {
            truth(matches!(messages.last(), Some(SimpleQueryMessage::CommandComplete(1)))).to_owned()
        }
        Statement::Advisory { .. } => or_none(
            rows().next().and_then(|row| row.get(0)).filter(|it| !it.is_empty()).map(|it| truth(it == "t")),
        ),
        Statement::Nextval => or_none(rows().next().and_then(|row| row.get(0))),
        Statement::Begin | Statement::Savepoint => "db".to_owned(),
        _ => "None".to_owned(),
    }
}

fn exception(error: &postgres::Error) -> &'static str {
    match error.code().map(|state| state.code()) {
        Some("23505") => "UniqueViolation",
        Some("40001") => "SerializationFailure",
        Some("40P01") => "DeadlockDetected",
        Some("25P02") => "InFailedSqlTransaction",
        Some("55P03") => "LockNotAvailable",
        None => "ConnectionFailure",
        _ => panic!("the contract has no such error: {error:?}"),
    }
}
