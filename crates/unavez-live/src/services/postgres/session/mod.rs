//! The proxy's side of one connection to PostgreSQL.

mod halves;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use postgres_protocol::message::frontend::startup_message;
use unavez_engine::{Access, Value};

use super::Database;
use super::client::{DATABASE, USER};
use super::frontend::{self, Malformed, Sent};
use super::sql::Reach;
use super::trip::{Bound, Statements, Trip};
use crate::services::{Held, Progress, Reply, Session, Taken, asks_for_tls, mentions, refuse_tls, unknown};
use crate::stop::{Result, Stop};
use crate::system::Wire;
use halves::Half;

const VERSION_3: u32 = 3 << 16;
const CANCEL: u32 = 80_877_102;
const ASKS_FOR_TLS: u32 = 80_877_103;
const ASKS_FOR_GSS: u32 = 80_877_104;
const ASK_FOR_PASSWORD: &[u8] = b"R\0\0\0\x08\0\0\0\x03";
/// How long to wait for a reply before asking the server whether it is blocked.
const GLANCE: Duration = Duration::from_millis(3);

#[derive(Default)]
enum Phase {
    #[default]
    New,
    RefusedTls,
    /// With the startup message for the server.
    AskedForPassword(Vec<u8>),
    Open,
}

pub struct Connection {
    database: Rc<RefCell<Database>>,
    phase: Phase,
    server: Option<Wire>,
    pid: i32,
    known: Statements,
    trip: Trip,
    /// The indices of the statements for which the trip is a step.
    steps: Vec<usize>,
    state: State,
    half: Option<Half>,
}

/// What the server keeps for the connection.
#[derive(Default)]
struct State {
    in_transaction: bool,
    /// The steps since the last commit or rollback, and the most that one of them can do.
    uncommitted: String,
    reach: Option<Reach>,
    has_changes: bool,
    /// It may hold advisory locks that outlast a transaction.
    session_locks: bool,
    /// An error makes the server skip all up to the next sync.
    skipping: bool,
    /// The `COPY` whose rows the server waits for, and whether it was a simple query.
    copying: Option<(Bound, bool)>,
}

impl Connection {
    pub fn new(database: Rc<RefCell<Database>>) -> Self {
        let (phase, server, pid, known, trip, steps, state, half) = Default::default();
        Self { database, phase, server, pid, known, trip, steps, state, half }
    }

    fn unknown(&self, input: &[u8]) -> Stop {
        unknown(&self.database.borrow().name, "PostgreSQL's protocol", input)
    }

    fn greet(&mut self, input: &mut BytesMut) -> Result<Option<Taken>> {
        refuse_tls(input, &self.database.borrow().name)?;
        let mut head = &input[..];
        let (Ok(length), Ok(code)) = (head.try_get_u32(), head.try_get_u32()) else { return Ok(None) };
        if !(8..10_000).contains(&length) {
            return Err(self.unknown(input));
        } else if input.len() < length as usize {
            return Ok(None);
        }
        let message = input.split_to(length as usize).freeze();
        let reply: &[u8] = match code {
            CANCEL => return Ok(Some(Taken::Last(Vec::new()))),
            ASKS_FOR_GSS => b"N",
            ASKS_FOR_TLS => {
                self.phase = Phase::RefusedTls;
                b"N"
            }
            VERSION_3 => {
                let mut body = message.slice(8..);
                let given =
                    std::iter::from_fn(|| frontend::string(&mut body).zip(frontend::string(&mut body)));
                let given = Vec::from_iter(given.filter(|(name, _)| name != "user" && name != "database"));
                self.database.borrow_mut().note_settings(&format!("{given:?}"));
                let given = given.iter().map(|(name, value)| (name.as_str(), value.as_str()));
                let mut startup = BytesMut::new();
                startup_message(given.chain([("user", USER), ("database", DATABASE)]), &mut startup)?;
                self.phase = Phase::AskedForPassword(startup.to_vec());
                ASK_FOR_PASSWORD
            }
            _ => return Err(self.unknown(&message)),
        };
        Ok(Some(Taken::Answered(reply.to_vec())))
    }

    /// The messages up to the point at which the client waits for the server, and their length.
    fn messages(&self, input: &[u8], is_complete: bool) -> Result<Option<(Vec<Sent>, usize)>> {
        let (mut messages, mut length) = (Vec::new(), 0);
        let malformed = |Malformed| self.unknown(input);
        while let Some((message, size)) = frontend::parse(&input[length..]).map_err(malformed)? {
            length += size;
            let is_last = match message {
                Sent::Query(_) | Sent::Sync | Sent::Password(_) | Sent::Terminate => true,
                Sent::CopyEnd => matches!(self.state.copying, Some((_, true))),
                // A sync may be about to follow, and the step must not depend on when we look.
                Sent::Flush => is_complete && length == input.len(),
                _ => false,
            };
            messages.push(message);
            if is_last {
                return Ok(Some((messages, length)));
            }
        }
        Ok(None)
    }

    fn log_in(&mut self, startup: Vec<u8>, messages: &[Sent]) -> Result<Taken> {
        let database = self.database.borrow();
        if !matches!(messages, [Sent::Password(given)] if *given == database.password) {
            return Err(Stop::new(format!(
                "the application did not give `{}` the password in its URL",
                database.name
            )));
        }
        self.server = Some(database.server.connect()?);
        drop(database);
        (self.phase, self.trip) = (Phase::Open, Trip::startup(startup));
        let taken = self.answer_at_once()?;
        self.pid = self.trip.pid.unwrap_or_default();
        Ok(taken)
    }

    fn answer_at_once(&mut self) -> Result<Taken> {
        self.send()?;
        while !self.receive()? {
            self.wire().expect_more("PostgreSQL")?;
        }
        self.follow()?;
        Ok(Taken::Answered(std::mem::take(&mut self.trip.reply)))
    }

    fn wire(&mut self) -> &mut Wire {
        self.server.as_mut().expect("calls come after the startup")
    }

    fn receive(&mut self) -> Result<bool> {
        let server = self.server.as_mut().expect("calls come after the startup");
        Ok(self.trip.receive(&mut server.input, &mut self.known)? || server.closed)
    }

    /// The trip as a call, unless no other connection could tell when it runs.
    fn as_call(&mut self) -> Option<Held> {
        let (database, state) = (self.database.borrow(), &self.state);
        let (mut reach, mut in_transaction, mut lasts) = (state.reach, state.in_transaction, false);
        self.steps.clear();
        for (index, Bound { sql, .. }) in self.trip.statements.iter().enumerate() {
            let own = sql.reach(&database.tables);
            let is_step = match own {
                Reach::Connection => sql.unlocks_all() && state.session_locks,
                Reach::Ends => reach.is_some(),
                Reach::Reads | Reach::Writes => true,
            };
            if is_step {
                self.steps.push(index);
                reach = reach.max(Some(own));
            }
            in_transaction |= matches!(sql.verb(), "begin" | "start");
            lasts |= matches!(sql.verb(), "commit" | "end" | "prepare") && reach == Some(Reach::Writes);
            in_transaction &= own != Reach::Ends || sql.has(&["to", "chain"]);
        }
        // Outside a transaction, a sync commits the statements that came before it.
        let commits = self.trip.syncs && !in_transaction;
        let only_rolls_back =
            self.steps.iter().all(|&at| matches!(self.trip.statements[at].sql.verb(), "rollback" | "abort"));
        lasts |= commits && reach == Some(Reach::Writes) && (!only_rolls_back || !state.in_transaction);
        if self.steps.is_empty() && !(commits && reach == Some(Reach::Writes)) {
            return None;
        }
        let statements = || self.steps.iter().map(|&index| &self.trip.statements[index]);
        let mut arguments = Vec::new();
        for Bound { sql, parameters, .. } in
            statements().filter(|bound| bound.sql.words.len() > 1 || self.steps.len() > 1)
        {
            arguments.push(Value::symbol(sql.abridged()));
            arguments.extend(parameters.iter().cloned());
        }
        let named = |bound: &Bound| bound.sql.has(&["savepoint", "to"]) && bound.sql.verb() == "rollback";
        let digest = |bound: &Bound| match named(bound) {
            true => bound.sql.shape.clone(),
            false => format!("{} {}", bound.sql.text, crate::services::list(bound.parameters.clone())),
        };
        Some(Held {
            method: statements().next().map_or("sync", |bound| bound.sql.verb()).to_owned(),
            shape: Vec::from_iter(statements().map(|bound| bound.sql.shape.as_str())).join("; "),
            digest: statements().map(digest).chain([self.trip.copied.clone()]).collect(),
            arguments,
            lasts,
            holds: reach == Some(Reach::Writes) || state.session_locks,
        })
    }

    /// Keeps track of what the server holds after a trip. Says whether changes may have been committed.
    fn follow(&mut self) -> Result<bool> {
        let (database, state, trip) = (&mut *self.database.borrow_mut(), &mut self.state, &self.trip);
        if let Some((_, message)) = &trip.error {
            database.last_error = Some(message.clone());
        }
        for Bound { sql, .. } in &trip.statements {
            database.note_settings(&sql.text);
            database.note_statement(sql);
        }
        for sql in self.steps.iter().map(|&index| &trip.statements[index].sql) {
            state.reach = state.reach.max(Some(sql.reach(&database.tables)));
            state.uncommitted += &sql.shape;
        }
        if trip.statements.iter().any(|it| it.sql.uses_session_lock() || it.sql.unlocks_all())
            || state.session_locks
        {
            state.session_locks = database.holds_advisory_locks(self.pid)?;
        }
        database.tables.written.extend(trip.changes.iter().map(|change| change.table));
        state.has_changes |= !trip.changes.is_empty();
        state.skipping = trip.status.is_none() && (state.skipping || trip.error.is_some());
        state.copying = trip
            .statements
            .last()
            .filter(|_| trip.wants_rows)
            .map(|it| (it.clone(), trip.request[0] == b'Q'));
        let ends = |bound: &Bound| bound.sql.reach(&database.tables) == Reach::Ends;
        let commits = state.has_changes && (trip.status == Some(b'I') || trip.statements.iter().any(ends));
        state.in_transaction = trip.status.map_or_else(
            || {
                state.in_transaction
                    || trip.statements.iter().any(|it| matches!(it.sql.verb(), "begin" | "start"))
            },
            |status| status != b'I',
        );
        if trip.status == Some(b'I') {
            *state = State { session_locks: state.session_locks, ..State::default() };
        }
        database.is_stale |= commits;
        Ok(commits)
    }

    /// What the statements looked at: in each table that they name, the rows of each id that they name.
    fn reads(&self) -> Vec<Access> {
        let Database { tables, ids, .. } = &*self.database.borrow();
        let mut reads = Vec::new();
        for &index in &self.steps {
            let Bound { sql, parameters, .. } = &self.trip.statements[index];
            let is_blind =
                sql.verb() == "insert" && !sql.has(&["conflict", "select"]) && self.trip.error.is_none();
            let text = format!("{} {}", sql.text, crate::services::list(parameters.clone()));
            let named = Vec::from_iter(ids.iter().filter(|id| mentions(&text, id)));
            for table in tables.named(&sql.words).filter(|_| !is_blind) {
                let found = |id: &&String| {
                    Access::read(table, Some(id.as_str().into()), tables.rows_for(table, id, ids))
                };
                reads.extend(named.iter().map(found));
                reads.extend(named.is_empty().then(|| Access::read(table, None, None)));
            }
        }
        reads
    }

    fn reply(&mut self) -> Result<Box<Reply>> {
        let (reads, commits) = (self.reads(), self.follow()?);
        let trip = &mut self.trip;
        let results = Vec::from_iter(self.steps.iter().filter_map(|&index| trip.results.get(index)));
        let code = trip.error.as_ref().map_or("", |(code, _)| code);
        let shape = results.iter().map(|(tag, _)| tag.as_str()).chain([code]).collect::<String>();
        let rows = results.iter().flat_map(|(_, rows)| rows).map(Value::to_string);
        let digest = rows
            .chain(trip.changes.iter().map(|change| change.row.clone()))
            .fold(shape.clone(), |all, it| all + " " + &it);
        let mut reply = Reply::new(Vec::new(), trip.outcome(&self.steps), shape, digest);
        (reply.bytes, reply.commits, reply.audit.accesses) =
            (std::mem::take(&mut trip.reply), commits, reads);
        reply.closes = self.wire().closed;
        self.database.borrow_mut().order += &format!("{}\n", reply.digest);
        Ok(reply)
    }
}

impl Session for Connection {
    fn take(&mut self, input: &mut BytesMut, is_complete: bool) -> Result<Option<Taken>> {
        if matches!(self.phase, Phase::New | Phase::RefusedTls) {
            return self.greet(input);
        }
        let Some((messages, length)) = self.messages(input, is_complete)? else { return Ok(None) };
        let request = input.split_to(length).to_vec();
        if let Some(Sent::Terminate) = messages.last() {
            return Ok(Some(Taken::Last(Vec::new())));
        } else if let Phase::AskedForPassword(startup) = &self.phase {
            return self.log_in(startup.clone(), &messages).map(Some);
        }
        self.trip = Trip::new(request, messages, &mut self.known);
        if let Some((copy, _)) = self.state.copying.take() {
            self.trip.statements.insert(0, copy);
            self.trip.await_ready();
        } else if self.state.skipping {
            self.trip.skip_to_sync();
        }
        self.as_call().map_or_else(|| self.answer_at_once(), |call| Ok(Taken::Call(call))).map(Some)
    }

    fn send(&mut self) -> Result<()> {
        let server = self.server.as_mut().expect("calls come after the startup");
        Ok(server.send(&self.trip.request)?)
    }

    fn send_first_half(&mut self) -> Result<()> {
        self.open_first_half()?;
        self.send()
    }

    fn progress(&mut self) -> Result<Progress> {
        while !self.receive()? {
            if self.wire().fill_within(GLANCE)? {
                continue;
            }
            let is_blocked = self.database.borrow_mut().stays_blocked(self.pid)?;
            if !self.wire().fill()? {
                return Ok(if is_blocked { Progress::Blocked } else { Progress::Running });
            }
        }
        self.reply_to_half().map(Progress::Done)
    }

    fn close(&mut self) -> Result<()> {
        if let Phase::RefusedTls = self.phase {
            return Err(asks_for_tls(&self.database.borrow().name));
        }
        // A backend keeps its socket open until it has rolled back and given up its locks.
        if let Some(mut server) = self.server.take().filter(|_| !self.describe().is_empty()) {
            server.shut();
            while !server.closed {
                server.expect_more("PostgreSQL")?;
            }
        }
        self.state = State::default();
        Ok(())
    }

    fn abort(&mut self) -> Result<()> {
        self.database.borrow_mut().terminate(self.pid)?;
        self.state.uncommitted += "aborted";
        self.close()
    }

    fn is_writing(&self) -> bool {
        self.state.reach == Some(Reach::Writes)
    }

    fn describe(&self) -> String {
        format!("{}{}", self.state.uncommitted, if self.state.session_locks { " locks" } else { "" })
    }
}
