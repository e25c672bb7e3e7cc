//! Redis: a real server whose keys never expire by the clock, with a proxy for RESP2 and RESP3.

mod resp;
mod session;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redis_protocol::resp3::types::OwnedFrame as Frame;
use unavez_engine::{Access, Value};

use super::{Lease, Service, Session, text_or_hex};
use crate::stop::{Result, Stop};
use crate::system::{Folder, Group, Launch, Wire, find_program};

const START: &str = r#"exec "$SERVER" --port 0 --unixsocket "$PWD/socket" --save '' --appendonly no"#;
const KEYS: &str = include_str!("keys.lua");
/// Times to live are counted from this far ahead.
const FAR: Duration = Duration::from_secs(200 * 365 * 24 * 3600);

pub struct Redis(Rc<RefCell<Store>>);

#[derive(Clone, PartialEq)]
struct Entry {
    value: Value,
    lives: Option<Duration>,
}

/// What the connections share.
struct Store {
    name: String,
    retries_for: Duration,
    group: Group,
    folder: Folder,
    control: Option<Wire>,
    /// In milliseconds since 1970.
    far: String,
    /// The hash of `keys.lua`.
    lister: Vec<u8>,
    databases: BTreeSet<i64>,
    keys: BTreeMap<Lease, Entry>,
    first_keys: BTreeMap<Lease, Entry>,
    /// The commands that bring the first keys back.
    restore: Vec<resp::Command>,
    /// Each script by its hash.
    scripts: HashMap<Vec<u8>, Vec<u8>>,
    /// Whether the server says of a command that it only reads.
    reads: HashMap<String, bool>,
    /// The arguments of this run's writing commands, in order.
    written: Vec<Vec<u8>>,
}

impl Redis {
    pub fn start(name: &str, retries_for: Duration) -> Result<Self> {
        let program =
            find_program("redis-server").or_else(|| find_program("valkey-server")).ok_or_else(|| {
                Stop::new("Redis is not installed: there is no `redis-server` or `valkey-server` on the PATH")
                    .help(
                        "install it, as with `apt install redis-server` or `dnf install valkey`; \
                 unavez starts a server of its own",
                    )
            })?;
        let folder = Folder::new(None)?;
        let group = Launch::new(START, folder.path()).with("SERVER", program).start()?;
        let far = (SystemTime::now() + FAR).duration_since(UNIX_EPOCH).unwrap_or(FAR).as_millis().to_string();
        let (control, lister, keys, first_keys, restore, scripts, reads, written) = Default::default();
        let (name, databases) = (name.to_owned(), BTreeSet::from([0]));
        Ok(Self(Rc::new(RefCell::new(Store {
            name,
            retries_for,
            group,
            folder,
            control,
            far,
            lister,
            databases,
            keys,
            first_keys,
            restore,
            scripts,
            reads,
            written,
        }))))
    }
}

/// The name of a database in a step's reads and writes.
fn field_of(database: i64) -> String {
    if database == 0 { "keys".to_owned() } else { format!("keys{database}") }
}

fn bytes(frame: &Frame) -> Vec<u8> {
    if let Frame::BlobString { data, .. } = frame { data.clone() } else { Vec::new() }
}

impl Store {
    fn connect(&self) -> Result<Wire> {
        Ok(Wire::new(UnixStream::connect(self.folder.path().join("socket"))?)?)
    }

    fn ask(&mut self, words: &[&[u8]]) -> Result<Frame> {
        self.ask_encoded(&resp::encode(words))
    }

    fn ask_encoded(&mut self, command: &[u8]) -> Result<Frame> {
        let control = self.control.as_mut().expect("the service was prepared");
        control.send(command)?;
        Ok(resp::reply(control)?.0)
    }

    fn learn(&mut self, script: &[u8]) -> Result<()> {
        if !self.scripts.values().any(|known| known == script) {
            let hash = bytes(&self.ask(&[b"SCRIPT", b"LOAD", script])?);
            self.scripts.insert(hash, script.to_vec());
        }
        Ok(())
    }

    fn only_reads(&mut self, command: &str) -> Result<bool> {
        if !self.reads.contains_key(command) {
            let flags = resp::value(&self.ask(&[b"COMMAND", b"INFO", command.as_bytes()])?);
            let reads = command == "watch" || flags.parts().any(|flag| *flag == Value::symbol("readonly"));
            self.reads.insert(command.to_owned(), reads);
        }
        Ok(self.reads[command])
    }

    /// The command that stops every key's clock and lists them.
    fn listing(&self) -> Vec<u8> {
        let databases = Vec::from_iter(self.databases.iter().map(i64::to_string));
        let words = [b"EVALSHA", &self.lister[..], b"0", self.far.as_bytes()];
        resp::encode(&Vec::from_iter(words.into_iter().chain(databases.iter().map(String::as_bytes))))
    }

    /// Takes a new listing. Returns the writes since the last, and the keys whose time to live was set.
    fn update(&mut self, listing: &Frame) -> Result<(Vec<Access>, Vec<Lease>)> {
        let unreadable =
            || Stop::new(format!("cannot list the keys of `{}`: {}", self.name, resp::value(listing)));
        let Frame::Array { data: entries, .. } = listing else { return Err(unreadable()) };
        let (mut keys, mut renewed) = (BTreeMap::new(), Vec::new());
        for entry in entries {
            let Frame::Array { data, .. } = entry else { return Err(unreadable()) };
            let [
                Frame::Number { data: database, .. },
                key,
                value,
                Frame::Number { data: left, .. },
                is_renewed,
            ] = &data[..]
            else {
                return Err(unreadable());
            };
            let lease = Lease { database: *database, key: bytes(key) };
            renewed.extend((resp::value(is_renewed) == 1.into()).then(|| lease.clone()));
            let lives = u64::try_from(*left).ok().map(Duration::from_millis);
            keys.insert(lease, Entry { value: resp::value(value), lives });
        }
        let before = std::mem::replace(&mut self.keys, keys);
        let all: BTreeSet<&Lease> = before.keys().chain(self.keys.keys()).collect();
        let write = |lease: &Lease| {
            let [before, after] =
                [&before, &self.keys].map(|keys| keys.get(lease).map(|entry| entry.value.clone()));
            let key = Some(text_or_hex(&lease.key).into());
            (before != after).then(|| Access::write(&field_of(lease.database), key, before, after))
        };
        Ok((all.into_iter().filter_map(write).collect(), renewed))
    }

    fn refresh(&mut self) -> Result<Vec<Access>> {
        let listing = self.ask_encoded(&self.listing())?;
        Ok(self.update(&listing)?.0)
    }
}

impl Service for Redis {
    fn url(&self, port: u16) -> String {
        format!("redis://127.0.0.1:{port}")
    }

    fn prepare(&self) -> Result<()> {
        let store = &mut *self.0.borrow_mut();
        while store.control.is_none() {
            if store.group.status().is_some() {
                return Err(store.group.failure("Redis did not start"));
            }
            std::thread::sleep(Duration::from_millis(2));
            store.control = store.connect().ok();
        }
        store.lister = bytes(&store.ask(&[b"SCRIPT", b"LOAD", KEYS.as_bytes()])?);
        Ok(())
    }

    fn open(&self) -> Box<dyn Session> {
        Box::new(session::Connection::new(self.0.clone()))
    }

    fn keep(&self) -> Result<()> {
        let store = &mut *self.0.borrow_mut();
        store.first_keys = store.keys.clone();
        for (Lease { database, key }, entry) in store.keys.clone() {
            let select = vec![b"SELECT".to_vec(), database.to_string().into()];
            store.ask(&[&select[0], &select[1]])?;
            let dump = bytes(&store.ask(&[b"DUMP", &key])?);
            let lives = entry.lives.unwrap_or_default().as_millis().to_string();
            store.restore.extend([select, vec![b"RESTORE".to_vec(), key, lives.into(), dump]]);
        }
        Ok(())
    }

    fn reset(&self) -> Result<()> {
        let store = &mut *self.0.borrow_mut();
        store.ask(&[b"FLUSHALL"])?;
        for command in store.restore.clone() {
            store.ask(&Vec::from_iter(command.iter().map(Vec::as_slice)))?;
        }
        store.written.clear();
        store.refresh().map(drop)
    }

    fn describe(&self) -> String {
        let Store { keys, first_keys, .. } = &*self.0.borrow();
        let changed = keys.iter().filter(|(lease, entry)| first_keys.get(lease) != Some(entry));
        let changed = changed.map(|(lease, entry)| (lease, format!("{} {:?}", entry.value, entry.lives)));
        let gone = first_keys
            .keys()
            .filter(|lease| !keys.contains_key(lease))
            .map(|lease| (lease, "gone".to_owned()));
        changed
            .chain(gone)
            .map(|(it, what)| format!("{} {} {what}\n", it.database, text_or_hex(&it.key)))
            .collect()
    }

    fn leases(&self) -> Vec<Lease> {
        let Store { keys, retries_for, .. } = &*self.0.borrow();
        let short = keys.iter().filter(|(_, entry)| entry.lives.is_some_and(|left| left <= *retries_for));
        short.map(|(lease, _)| lease.clone()).collect()
    }

    fn expire(&self, lease: &Lease) -> Result<Vec<Access>> {
        let store = &mut *self.0.borrow_mut();
        store.ask(&[b"SELECT", lease.database.to_string().as_bytes()])?;
        store.ask(&[b"DEL", &lease.key])?;
        store.written.push(lease.key.clone());
        store.refresh()
    }

    fn notes_on_time(&self) -> Vec<String> {
        let Store { name, keys, retries_for, .. } = &*self.0.borrow();
        let long = keys
            .iter()
            .filter_map(|(lease, entry)| Some((lease, entry.lives.filter(|left| left > retries_for)?)));
        let note = |(lease, left): (&Lease, Duration)| {
            let [left, retries] = [left, *retries_for].map(humantime::format_duration);
            let key = Value::from(text_or_hex(&lease.key));
            format!(
                "The key {key} in {name} has {left} left to live, and the sender retries for only {retries}."
            )
        };
        long.map(note).collect()
    }
}
