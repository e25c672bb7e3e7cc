//! The proxy's side of one connection to Redis.

use std::cell::RefCell;
use std::rc::Rc;

use bytes::BytesMut;
use unavez_engine::{Access, Outcome, Value};

use super::resp::{self, Command};
use super::{Store, field_of};
use crate::services::{Held, Lease, Progress, Reply, Session, Taken, list, refuse_tls, text_or_hex, unknown};
use crate::stop::{Result, Stop};
use crate::system::Wire;

/// These concern only the connection, or what the server knows of itself.
const SETUP: [&str; 14] = [
    "auth", "client", "command", "config", "echo", "hello", "info", "ping", "quit", "readonly", "script",
    "select", "time", "unwatch",
];
/// These push messages or wait on the server's clock, and so are not one call with one reply.
const UNSUPPORTED: [&str; 16] = [
    "blmove",
    "blmpop",
    "blpop",
    "brpop",
    "brpoplpush",
    "bzmpop",
    "bzpopmax",
    "bzpopmin",
    "monitor",
    "psubscribe",
    "psync",
    "replicaof",
    "shutdown",
    "slaveof",
    "ssubscribe",
    "subscribe",
];

pub struct Connection {
    store: Rc<RefCell<Store>>,
    server: Option<Wire>,
    database: i64,
    request: Vec<u8>,
    /// The commands of the call: one, or those of a transaction.
    commands: Vec<Command>,
    /// The commands since `MULTI`.
    queued: Option<Vec<Command>>,
    /// The keys under `WATCH`, each with the number of writes to the store at the time.
    watched: Vec<(Vec<u8>, usize)>,
}

fn name(command: &Command) -> String {
    String::from_utf8_lossy(&command[0]).to_lowercase()
}

impl Connection {
    pub fn new(store: Rc<RefCell<Store>>) -> Self {
        let (server, database, request, commands, queued, watched) = Default::default();
        Self { store, server, database, request, commands, queued, watched }
    }

    fn wire(&mut self) -> Result<&mut Wire> {
        Ok(match &mut self.server {
            Some(server) => server,
            none => none.insert(self.store.borrow().connect()?),
        })
    }

    fn refuse_unsupported(&self, command: &Command) -> Result<()> {
        let (name, has) =
            (name(command), |word: &[u8]| command.iter().any(|it| it.eq_ignore_ascii_case(word)));
        let is_unsupported = UNSUPPORTED.contains(&name.as_str())
            || name.starts_with("xread") && has(b"block")
            || name == "client" && (has(b"reply") || has(b"tracking"))
            || name == "config" && has(b"set");
        if !is_unsupported {
            return Ok(());
        }
        let service = &self.store.borrow().name;
        Err(Stop::new(format!("the application sent `{service}` {}, which cannot be scheduled", name.to_uppercase()))
            .help("turn off subscribers and blocking consumers for the check, and run one pass of a consumer as `job`"))
    }

    /// Whether the command is a step. A script's hash is replaced by its text, since clients differ
    /// from run to run in which of the two they send.
    fn is_step(&mut self, command: &mut Command) -> Result<bool> {
        let name = name(command);
        let store = &mut *self.store.borrow_mut();
        match (name.as_str(), &command[1..]) {
            ("select", [number]) => {
                self.database = String::from_utf8_lossy(number).parse().unwrap_or(self.database);
                store.databases.extend((0..16).contains(&self.database).then_some(self.database));
            }
            ("unwatch" | "discard", _) => self.watched.clear(),
            ("script", [load, script]) if load.eq_ignore_ascii_case(b"load") => store.learn(script)?,
            ("eval" | "eval_ro", [script, ..]) => store.learn(script)?,
            ("evalsha" | "evalsha_ro", [hash, ..]) => match store.scripts.get(&hash.to_ascii_lowercase()) {
                Some(script) => (command[0], command[1]) = (name.replace("sha", "").into(), script.clone()),
                None => return Ok(false),
            },
            _ => {}
        }
        Ok(!SETUP.contains(&name.as_str()))
    }

    fn held(&self) -> Result<Held> {
        let words =
            |command: &Command| Vec::from_iter(command[1..].iter().map(|it| Value::from(text_or_hex(it))));
        let (method, arguments) = match &self.commands[..] {
            [command] if name(command) != "exec" => (name(command), words(command)),
            all => {
                let queued = all[..all.len() - 1].iter();
                (
                    "multi".to_owned(),
                    queued.map(|command| Value::Record(name(command), words(command))).collect(),
                )
            }
        };
        let mut lasts = false;
        for command in &self.commands {
            lasts |= !self.store.borrow_mut().only_reads(&name(command))?;
        }
        Ok(Held {
            method,
            shape: Vec::from_iter(self.commands.iter().map(name)).join(" "),
            digest: format!("{} {}", self.database, list(arguments.clone())),
            arguments,
            lasts,
            holds: false,
        })
    }
}

impl Session for Connection {
    fn take(&mut self, input: &mut BytesMut, _: bool) -> Result<Option<Taken>> {
        refuse_tls(input, &self.store.borrow().name)?;
        let parsed = resp::command(input)
            .ok_or_else(|| unknown(&self.store.borrow().name, "a Redis command", input))?;
        let Some((mut command, length)) = parsed else { return Ok(None) };
        self.request = input.split_to(length).to_vec();
        self.refuse_unsupported(&command)?;
        let is_step = self.is_step(&mut command)?;
        self.commands = match (name(&command).as_str(), &mut self.queued) {
            // The server has no password, and a client may have been built with one.
            ("auth", _) => return Ok(Some(Taken::Answered(b"+OK\r\n".to_vec()))),
            // The proxy's own script must stay.
            ("script", _) if command.get(1).is_some_and(|it| it.eq_ignore_ascii_case(b"flush")) => {
                return Ok(Some(Taken::Answered(b"+OK\r\n".to_vec())));
            }
            ("quit", _) => return Ok(Some(Taken::Last(b"+OK\r\n".to_vec()))),
            ("multi" | "discard", queued) => {
                *queued = (name(&command) == "multi").then(Vec::new);
                Vec::new()
            }
            ("exec", queued) => queued.take().into_iter().flatten().chain([command]).collect(),
            (_, Some(queued)) => {
                queued.push(command);
                Vec::new()
            }
            (_, None) => Vec::from_iter(is_step.then_some(command)),
        };
        if !self.commands.is_empty() {
            return Ok(Some(Taken::Call(self.held()?)));
        }
        let request = std::mem::take(&mut self.request);
        self.wire()?.send(&request)?;
        Ok(Some(Taken::Answered(resp::reply(self.wire()?)?.1)))
    }

    /// The script follows in the same write, so that the server runs it before any key can expire.
    fn send(&mut self) -> Result<()> {
        let request = [&self.request[..], &self.store.borrow().listing()].concat();
        Ok(self.wire()?.send(&request)?)
    }

    fn progress(&mut self) -> Result<Progress> {
        let ((frame, mut bytes), (listing, _)) = (resp::reply(self.wire()?)?, resp::reply(self.wire()?)?);
        let store = &mut *self.store.borrow_mut();
        let (first, mut value) = (&self.commands[0], resp::value(&frame));
        let lease = |key: &Vec<u8>| Lease { database: self.database, key: key.clone() };
        let named = self.commands.iter().filter_map(|command| match name(command).as_str() {
            "eval" | "eval_ro" | "fcall" => command.get(3).filter(|_| command[2] != b"0"),
            _ => command.get(1),
        });
        let read = |key: &Vec<u8>| {
            let found = store.keys.get(&lease(key)).map(|entry| entry.value.clone());
            Access::read(&field_of(self.database), Some(text_or_hex(key).into()), found)
        };
        let is_blind =
            matches!(name(first).as_str(), "set" | "setex" | "psetex" | "del" | "expire" | "pexpire")
                && !first
                    .iter()
                    .skip(3)
                    .any(|word| word.eq_ignore_ascii_case(b"nx") || word.eq_ignore_ascii_case(b"get"));
        let mut accesses = Vec::from_iter(named.filter(|_| !is_blind).map(read));
        match (name(first).as_str(), first.get(1).and_then(|key| store.keys.get(&lease(key))?.lives)) {
            (unit @ ("ttl" | "pttl"), Some(left)) if self.commands.len() == 1 => {
                let left = if unit == "ttl" { left.as_secs() as i64 } else { left.as_millis() as i64 };
                (value, bytes) = (left.into(), format!(":{left}\r\n").into_bytes());
            }
            ("watch", _) => {
                self.watched.extend(first[1..].iter().map(|key| (key.clone(), store.written.len())))
            }
            _ if self.commands.last().is_some_and(|last| name(last) == "exec") => self.watched.clear(),
            _ => {}
        }
        let (writes, leases) = store.update(&listing)?;
        // A write that changes nothing still breaks a watch.
        let may_write = |command: &&Command| store.reads.get(&name(command)) != Some(&true);
        let written = Vec::from_iter(self.commands.iter().filter(may_write).flat_map(|it| it[1..].to_vec()));
        store.written.extend(written);
        accesses.extend(writes);
        let (outcome, shape) = match resp::error(&frame) {
            Some(message) => (Outcome::Raised(Value::symbol(message)), "error"),
            None if value == Value::Absent => (Outcome::Returned(Value::Absent), "nil"),
            None => (Outcome::Returned(value.clone()), "value"),
        };
        let mut reply = Reply::new(bytes, outcome, shape.to_owned(), value.to_string());
        (reply.audit.accesses, reply.leases) = (accesses, leases);
        Ok(Progress::Done(reply))
    }

    fn describe(&self) -> String {
        let written = &self.store.borrow().written;
        let watch = |(key, since): &(Vec<u8>, usize)| {
            let writes = written.iter().skip(*since).filter(|other| *other == key).count();
            format!("watches {} {writes} ", text_or_hex(key))
        };
        self.watched.iter().map(watch).collect()
    }
}
