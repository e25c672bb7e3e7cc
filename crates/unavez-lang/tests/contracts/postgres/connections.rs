//! What outlives a call or an attempt: a statement on a connection that timed out, and a pool.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use postgres::NoTls;

use super::server::{Database, reply, rows};
use super::statement::{Conflict, Locking, ROWS, Statement};
use crate::runs::{Contract, dict};
use crate::servers::HOST;

const INSERT: Statement =
    Statement::Insert { key: 3, value: 30, on_conflict: Conflict::FAILS, returning: false };

fn advisory(function: &'static str) -> Statement {
    Statement::Advisory { function, key: 1 }
}

/// A statement that the network holds back, and the connection that it was sent on.
struct Held(Vec<u8>, TcpStream, JoinHandle<io::Result<u64>>);

impl Held {
    /// Lets it arrive, and waits until the server has closed the connection.
    fn release(mut self) {
        self.1.write_all(&self.0).unwrap();
        self.1.shutdown(Shutdown::Write).unwrap();
        // The proxy stops copying replies once it finds the client gone.
        _ = self.2.join().unwrap();
        io::copy(&mut self.1, &mut io::sink()).unwrap();
    }
}

/// Sends the statements through a proxy that keeps the last one, and breaks the client's connection.
fn time_out(database: &Database, statements: &[Statement]) -> Held {
    let (last, earlier) = statements.split_last().unwrap();
    let listener = TcpListener::bind((HOST, 0)).unwrap();
    let config = database.through(listener.local_addr().unwrap().port());
    let mut server = TcpStream::connect((HOST, database.port())).unwrap();
    let marker = last.sql(0);
    let proxy = thread::spawn(move || {
        let mut client = listener.accept().unwrap().0;
        let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        let replies = thread::spawn(move || io::copy(&mut from, &mut to));
        let mut buffer = [0; 4096];
        loop {
            let count = client.read(&mut buffer).unwrap();
            assert!(count > 0, "the last statement never came");
            if buffer[..count].windows(marker.len()).any(|window| window == marker.as_bytes()) {
                client.shutdown(Shutdown::Both).unwrap();
                return Held(buffer[..count].to_vec(), server, replies);
            }
            server.write_all(&buffer[..count]).unwrap();
        }
    });
    let mut client = config.connect(NoTls).unwrap();
    earlier.iter().for_each(|&statement| _ = reply(&mut client, statement, 0));
    assert_eq!(reply(&mut client, *last, 0), "ConnectionFailure");
    proxy.join().unwrap()
}

/// The findings of a task that breaks an invariant if it returns `seen` and the rows are as given.
fn findings(contract: &Contract, task: &str, seen: &str, rows: &str) -> Vec<String> {
    let model = format!(
        r#"
db = Postgres(rows={first})
notes = Table()
assume_no("crash")
max_faults(1)
{task}

@invariant
def never():
    return notes.rows.get("seen") != [{seen}] or db.rows != {rows}
"#,
        first = dict(ROWS)
    );
    contract.findings(&model).into_iter().filter(|finding| finding.starts_with("invariant")).collect()
}

#[test]
fn a_new_connection_overtakes_the_one_that_timed_out() {
    let Some(database) = Database::create() else { return };
    let contract = Contract::built_in("postgres");
    let one_connection = contract
        .broken("@service\n", "@service(ordered=True)\n")
        .broken("def __disconnect__(", "def _disconnect(");
    let (get, lock) = (Statement::Get { key: 3, locking: Locking::None }, advisory("try_advisory_xact_lock"));
    let cases = [
        (vec![INSERT], get, "None"),
        (vec![Statement::Begin, INSERT, Statement::Commit], get, "None"),
        (vec![Statement::Begin, lock, INSERT, Statement::Commit], lock, "False"),
        (vec![advisory("advisory_lock"), INSERT], advisory("advisory_unlock"), "False"),
    ];
    for (first, next, expected) in cases {
        let mut new = database.reset(false);
        let held = time_out(&database, &first);
        let seen = reply(&mut new, next, 0);
        held.release();
        let rows = rows(&mut new);
        assert_eq!((seen.as_str(), rows.as_str()), (expected, "{1: 10, 2: 20, 3: 30}"));

        let calls: Vec<_> = first.iter().filter_map(|statement| statement.call(0)).collect();
        let block = if first[0] == Statement::Begin { "with db.transaction()" } else { "if True" };
        let task = format!(
            r#"
@task
def client():
    try:
        {block}:
            {}
    except OperationalError:
        notes.put("seen", [{}])"#,
            calls.join("; "),
            next.call(0).unwrap()
        );
        assert!(
            findings(&contract, &task, &seen, &rows).contains(&"invariant:never late-request".into()),
            "{task}"
        );
        assert_eq!(findings(&one_connection, &task, &seen, &rows), [""; 0], "{task}");
    }
}

#[test]
fn a_pooled_connection_keeps_its_session_locks() {
    let Some(database) = Database::create() else { return };
    let contract = Contract::built_in("postgres");
    let no_pool = contract.broken("self.pool = pool", "self.pool = False");
    let calls = ["try_advisory_lock", "advisory_unlock", "advisory_unlock"].map(advisory);
    let (mut clean, mut pooled) = (database.reset(false), database.connect());
    // A pool ends an open transaction when it takes a connection back, and does no more.
    for statement in [Statement::Begin, advisory("advisory_lock"), Statement::Rollback] {
        reply(&mut pooled, statement, 0);
    }
    let [on_clean, on_pooled] =
        [&mut clean, &mut pooled].map(|client| calls.map(|call| reply(client, call, 0)).join(", "));
    assert_eq!([&on_clean, &on_pooled], ["False, False, False", "True, True, True"]);

    let task = format!(
        r#"
first = request("first")
request("second", after=first)
assume_no("duplicate", "lost-request", "lost-reply", "late-request")

@handler(does=[])
def client(req):
    if req == first:
        db.advisory_lock(1)
    else:
        notes.put("seen", [{}])
    return DONE"#,
        calls.map(|call| call.call(0).unwrap()).join(", ")
    );
    let rows = dict(ROWS);
    assert_eq!(findings(&contract, &task, &on_clean, &rows), ["invariant:never"]);
    assert_eq!(findings(&contract, &task, &on_pooled, &rows), ["invariant:never"]);
    assert_eq!(findings(&no_pool, &task, &on_pooled, &rows), [""; 0]);
}
