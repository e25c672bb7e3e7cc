//! PostgreSQL: a real server, with a proxy for its simple and extended protocols.

mod client;
mod frontend;
mod server;
mod session;
mod sql;
mod tables;
mod trip;
mod values;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use postgres_protocol::escape::escape_literal;
use toml::Spanned;
use unavez_engine::Deed;

use super::{Audit, Service, Session, Target};
use crate::file::{self, File};
use crate::stop::{Result, Stop};
use crate::system::procfs;
use client::{Client, DATABASE, USER};
use server::Server;
use sql::Sql;
use tables::Tables;

/// Longer than the server's `deadlock_timeout`.
const DEADLOCK_CHECK: Duration = Duration::from_millis(2);

pub struct Postgres {
    database: Rc<RefCell<Database>>,
    file: Rc<File>,
    declared: file::Postgres,
    /// For each id, how many actions stand.
    actions: RefCell<Vec<u64>>,
}

/// What the connections share.
struct Database {
    name: String,
    /// Other users of the machine can reach the proxy's port, and the account can run programs.
    password: String,
    ids: Vec<String>,
    server: Server,
    client: Option<Client>,
    tables: Tables,
    /// Changes may have been committed since the last audit.
    is_stale: bool,
    /// Every reply of this run. It is part of the state once transactions have kept snapshots.
    order: String,
    last_error: Option<String>,
    has_snapshots: bool,
    has_timeouts: bool,
    compares_times: bool,
    may_have_new_tables: bool,
}

impl Postgres {
    pub fn start(name: &str, declared: &file::Postgres, file: &Rc<File>) -> Result<Self> {
        let database = Database {
            name: name.to_owned(),
            password: std::iter::repeat_with(fastrand::alphanumeric).take(24).collect(),
            ids: file.ids(),
            server: Server::start()?,
            client: None,
            tables: Tables::default(),
            is_stale: false,
            order: String::new(),
            last_error: None,
            has_snapshots: false,
            has_timeouts: false,
            compares_times: false,
            may_have_new_tables: false,
        };
        let database = Rc::new(RefCell::new(database));
        Ok(Self { database, file: file.clone(), declared: declared.clone(), actions: RefCell::default() })
    }

    /// The value of a query of the user's. An error in it is shown at its line.
    fn ask(&self, query: &Spanned<String>, text: &str) -> Result<String> {
        self.database.borrow_mut().client().value(text).map_err(|stop| self.file.blame(query, stop))
    }

    fn count_actions(&self) -> Result<Vec<u64>> {
        let Some(query) = &self.declared.acts else { return Ok(Vec::new()) };
        let count = |id: &String| {
            let count = self.ask(query, &query.get_ref().replace("$1", &escape_literal(id)))?;
            let wrong = || Stop::new(format!("`acts` must give a count, and gave \"{count}\""));
            count.parse().map_err(|_| self.file.blame(query, wrong().help("begin it with SELECT count(*)")))
        };
        self.file.ids().iter().map(count).collect()
    }

    fn broken_invariants(&self) -> Result<Vec<String>> {
        let mut broken = Vec::new();
        for (name, query) in &self.declared.invariants {
            match self.ask(query, query.get_ref())?.as_str() {
                // As in a CHECK constraint, NULL passes: it is what `bool_and` gives for no rows.
                "t" | "" => {}
                "f" => broken.push(name.clone()),
                other => {
                    let wrong =
                        Stop::new(format!("an invariant must give true or false, and gave \"{other}\""));
                    return Err(self.file.blame(query, wrong));
                }
            }
        }
        Ok(broken)
    }
}

impl Service for Postgres {
    fn url(&self, port: u16) -> String {
        let scheme = self.declared.scheme.as_deref().unwrap_or("postgresql");
        format!("{scheme}://{USER}:{}@127.0.0.1:{port}/{DATABASE}", self.database.borrow().password)
    }

    fn password(&self) -> Option<String> {
        Some(self.database.borrow().password.clone())
    }

    fn prepare(&self) -> Result<()> {
        let database = &mut *self.database.borrow_mut();
        database.client = Some(database.server.client()?);
        let Some(path) = &self.declared.schema else { return Ok(()) };
        // On a connection of its own, because a dump changes settings such as the search path.
        let applied = database.server.client()?.query(&self.file.read_beside(path)?);
        applied.map(drop).map_err(|stop| self.file.blame(path, stop))
    }

    fn open(&self) -> Box<dyn Session> {
        Box::new(session::Connection::new(self.database.clone()))
    }

    fn keep(&self) -> Result<()> {
        {
            let database = &mut *self.database.borrow_mut();
            database.tables = Tables::keep(database.client())?;
            let defaults = database.client().query("SELECT setconfig FROM pg_db_role_setting")?;
            database.note_settings(&defaults.concat().concat());
        }
        if let Some((query, id)) =
            self.declared.acts.as_ref().zip(self.count_actions()?.iter().position(|&it| it > 0))
        {
            let id = &self.file.ids()[id];
            let early = Stop::new(format!("`acts` counts an action for {id} before any request is sent"));
            return Err(self
                .file
                .blame(query, early.help("count only the rows that the request makes or changes")));
        }
        match self.broken_invariants()?.first() {
            Some(name) => Err(self.file.blame(
                &self.declared.invariants[name],
                Stop::new(format!("the invariant `{name}` is false before any request is sent")),
            )),
            None => Ok(()),
        }
    }

    fn reset(&self) -> Result<()> {
        self.database.borrow_mut().last_error = None;
        let Database { client: Some(client), tables, is_stale, order, may_have_new_tables, .. } =
            &mut *self.database.borrow_mut()
        else {
            return Ok(());
        };
        if std::mem::take(may_have_new_tables) {
            tables.refuse_new(client)?;
        }
        (*is_stale, *order) = Default::default();
        self.actions.replace(vec![0; self.file.ids().len()]);
        tables.reset(client)
    }

    fn describe(&self) -> String {
        let database = self.database.borrow();
        database.tables.describe() + if database.has_snapshots { &database.order } else { "" }
    }

    fn audit(&self) -> Result<Audit> {
        let mut audit = Audit::default();
        match &mut *self.database.borrow_mut() {
            Database { client: Some(client), tables, ids, is_stale: is_stale @ true, .. } => {
                *is_stale = false;
                audit.accesses = tables.refresh(client, ids)?;
            }
            _ => return Ok(audit),
        }
        let counts = self.count_actions()?;
        for ((id, before), &now) in
            self.file.ids().into_iter().zip(self.actions.replace(counts.clone())).zip(&counts)
        {
            let id = Target { id, part: None };
            // An undo reverses every action, so those that remain are done again.
            audit.deeds.extend((now < before).then(|| (Deed::Undo, id.clone())));
            let new = if now < before { now } else { now - before };
            audit.deeds.extend((0..new.min(2)).map(|_| (Deed::Act, id.clone())));
        }
        audit.broken = self.broken_invariants()?;
        Ok(audit)
    }

    fn pass_time(&self) -> Result<bool> {
        let Some(statement) = &self.declared.time_passes else { return Ok(false) };
        // A lock that a run has leaked must not hold this up for ever. The user's triggers do fire.
        let settings = "SET LOCAL lock_timeout = '1s'; SET LOCAL session_replication_role = origin";
        self.ask(statement, &format!("{settings}; {}", statement.get_ref()))?;
        self.database.borrow_mut().is_stale = true;
        Ok(true)
    }

    fn notes_on_time(&self) -> Vec<String> {
        let database = self.database.borrow();
        let may_need_it = self.declared.time_passes.is_none()
            && (database.compares_times || crate::volatile::has_time(&database.tables.describe()));
        let note = format!(
            "The rows of {0} may hold timestamps. If the design waits for one to grow old, it is stuck only because \
             no time passed: set `time_passes` under [postgres.{0}] to a statement that ages them.",
            database.name
        );
        Vec::from_iter(may_need_it.then_some(note))
    }

    fn last_error(&self) -> Option<String> {
        self.database.borrow().last_error.clone()
    }

    fn waits_may_time_out(&self) -> bool {
        self.database.borrow().has_timeouts
    }
}

impl Database {
    fn client(&mut self) -> &mut Client {
        self.client.as_mut().expect("the service was prepared")
    }

    /// Looks for the settings that change what the scheduler may assume.
    fn note_settings(&mut self, text: &str) {
        let text = text.to_lowercase();
        self.has_snapshots |= text.contains("serializable") || text.contains("repeatable");
        self.has_timeouts |= text.contains("lock_timeout") || text.contains("statement_timeout");
    }

    fn note_statement(&mut self, sql: &Sql) {
        self.may_have_new_tables |= sql.has(&["create", "do"]) && sql.verb() != "insert";
        self.compares_times |= sql.has(&["interval"]);
    }

    fn holds_advisory_locks(&mut self, pid: i32) -> Result<bool> {
        let query = format!("SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND pid = {pid}");
        Ok(self.client().value(&query)? == "t")
    }

    /// Whether a backend waits for a lock, and will go on waiting until some other call is made.
    fn stays_blocked(&mut self, pid: i32) -> Result<bool> {
        if !self.is_blocked(pid)? {
            return Ok(false);
        }
        // Its one look for a deadlock must be over, or that could find a cycle that another closes later.
        std::thread::sleep(DEADLOCK_CHECK);
        Ok(procfs::asleep(pid).is_some() && self.is_blocked(pid)?)
    }

    /// A backend in a cycle is not blocked: the server is about to end one of them.
    fn is_blocked(&mut self, pid: i32) -> Result<bool> {
        let pairs = self.client().query(
            "SELECT pid, unnest(pg_blocking_pids(pid) || pg_safe_snapshot_blocking_pids(pid)) FROM pg_stat_activity",
        )?;
        let mut blockers: HashMap<&str, Vec<&str>> = HashMap::new();
        pairs.iter().for_each(|pair| blockers.entry(&pair[0]).or_default().push(&pair[1]));
        let (pid, mut reached) = (pid.to_string(), HashSet::new());
        let mut pending = vec![pid.as_str()];
        while let Some(waiter) = pending.pop() {
            pending
                .extend(blockers.get(waiter).into_iter().flatten().filter(|&&holder| reached.insert(holder)));
        }
        Ok(!reached.is_empty() && !reached.contains(pid.as_str()))
    }

    fn terminate(&mut self, pid: i32) -> Result<()> {
        self.client().query(&format!("SELECT pg_terminate_backend({pid})")).map(drop)
    }
}
