//! The stores and providers behind the proxies, as the scheduler sees them.

pub mod http;
pub mod postgres;
pub mod redis;

use bytes::BytesMut;
use unavez_engine::{Access, Deed, Outcome, Value};

use crate::stop::{Result, Stop};

/// A server or a fake. All connections to it share its state.
pub trait Service {
    /// The URL of a proxy on this port.
    fn url(&self, port: u16) -> String;

    /// The password in that URL.
    fn password(&self) -> Option<String> {
        None
    }

    /// Waits for the server, which began to start when the service was made, and applies the schema.
    fn prepare(&self) -> Result<()> {
        Ok(())
    }

    /// The other end of a new connection.
    fn open(&self) -> Box<dyn Session>;

    /// Makes the present state the first of every run.
    fn keep(&self) -> Result<()>;

    /// Goes back to that state. No session holds a lock.
    fn reset(&self) -> Result<()>;

    /// All that later calls could find here, but for what its sessions describe.
    fn describe(&self) -> String;

    /// What has become visible since the last audit and was in no [`Reply`]. No call is running.
    fn audit(&self) -> Result<Audit> {
        Ok(Audit::default())
    }

    /// The keys whose time to live is within the sender's retries.
    fn leases(&self) -> Vec<Lease> {
        Vec::new()
    }

    /// Removes one of [`leases`](Self::leases).
    fn expire(&self, _lease: &Lease) -> Result<Vec<Access>> {
        Ok(Vec::new())
    }

    /// Lets time pass in a store that has its own way to do that. Says whether it has one.
    fn pass_time(&self) -> Result<bool> {
        Ok(false)
    }

    /// What the reader of a stuck run should know about time here.
    fn notes_on_time(&self) -> Vec<String> {
        Vec::new()
    }

    /// The last error that it gave the application in this run, whether or not that was in a step.
    fn last_error(&self) -> Option<String> {
        None
    }

    /// Whether an idempotency key of this run holds the time in whole seconds.
    fn has_keys_by_the_second(&self) -> bool {
        false
    }

    /// Whether a call that waits for a lock may be ended by a timeout of the server's.
    fn waits_may_time_out(&self) -> bool {
        false
    }
}

/// One connection to a service.
pub trait Session {
    /// Takes one round trip off the front of `input`, if all of it is there. `is_complete` says that
    /// the client is asleep, and so will add nothing to it.
    fn take(&mut self, input: &mut BytesMut, is_complete: bool) -> Result<Option<Taken>>;

    /// Passes on the call that was taken last.
    fn send(&mut self) -> Result<()>;

    /// Likewise, for a client that is waiting. A call that is not atomic may stop halfway, and give the rest
    /// as [`Reply::rest`].
    fn send_first_half(&mut self) -> Result<()> {
        self.send()
    }

    /// What became of that call. It may be asked again until it is [`Progress::Done`].
    fn progress(&mut self) -> Result<Progress>;

    /// Ends the connection. When it returns, the server has let go of all that the connection held.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }

    /// Likewise, while a call is blocked.
    fn abort(&mut self) -> Result<()> {
        self.close()
    }

    /// The transaction and the locks that it has open. Empty if it is as good as new.
    fn describe(&self) -> String {
        String::new()
    }

    /// Whether it has a transaction open that may have locked rows.
    fn is_writing(&self) -> bool {
        false
    }

    /// Whether it may stay open from one run to the next.
    fn is_pooled(&self) -> bool {
        true
    }
}

pub enum Taken {
    /// It only set up the connection or prepared a statement, and has this reply. It is no step.
    Answered(Vec<u8>),
    /// Likewise, and the client then waits for the connection to end.
    Last(Vec<u8>),
    Call(Held),
}

/// A call that waits for its turn.
#[derive(Clone, Debug, Default)]
pub struct Held {
    pub method: String,
    pub arguments: Vec<Value>,
    /// The call without its values, which is the same on every run of a schedule.
    pub shape: String,
    /// All of the call that can matter, which may be more than a trace shows.
    pub digest: String,
    /// It may do something that outlasts its connection. If not, a lost reply is like a lost request.
    pub lasts: bool,
    /// Its connection holds locks, which a late request would keep for longer.
    pub holds: bool,
}

pub enum Progress {
    Running,
    /// The server says that it waits for a lock.
    Blocked,
    Done(Box<Reply>),
}

pub struct Reply {
    pub bytes: Vec<u8>,
    pub outcome: Outcome,
    /// The reply without its values, as [`Held::shape`].
    pub shape: String,
    /// As [`Held::digest`].
    pub digest: String,
    /// It may have made changes that the next audit finds.
    pub commits: bool,
    /// The server ends the connection after it.
    pub closes: bool,
    /// What remains of the call, if it has stopped halfway. The client hears nothing until that has run.
    pub rest: Option<Held>,
    /// The leases whose time to live it has set.
    pub leases: Vec<Lease>,
    pub audit: Audit,
}

impl Reply {
    fn new(bytes: Vec<u8>, outcome: Outcome, shape: String, digest: String) -> Box<Self> {
        let (commits, closes, rest, leases, audit) = Default::default();
        Box::new(Self { bytes, outcome, shape, digest, commits, closes, rest, leases, audit })
    }
}

#[derive(Default)]
pub struct Audit {
    pub accesses: Vec<Access>,
    pub deeds: Vec<(Deed, Target)>,
    /// The invariants that are false.
    pub broken: Vec<String>,
}

/// What a deed is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub id: String,
    pub part: Option<String>,
}

/// A key that will expire.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lease {
    pub database: i64,
    pub key: Vec<u8>,
}

/// Whether `word` occurs in `text`, and not as a piece of a longer one.
pub fn mentions(text: &str, word: &str) -> bool {
    let is_border = |c: Option<char>| !c.is_some_and(char::is_alphanumeric);
    text.match_indices(word).any(|(at, _)| {
        is_border(text[..at].chars().next_back()) && is_border(text[at + word.len()..].chars().next())
    })
}

/// Refuses input that begins a TLS handshake.
fn refuse_tls(input: &[u8], service: &str) -> Result<()> {
    if input.starts_with(&[0x16, 0x03]) { Err(asks_for_tls(service)) } else { Ok(()) }
}

fn asks_for_tls(service: &str) -> Stop {
    Stop::new(format!("the application asks `{service}` for TLS, which its proxy does not speak"))
        .help("turn TLS off for this connection: it stays on loopback")
}

fn unknown(service: &str, protocol: &str, input: &[u8]) -> Stop {
    let start = input[..input.len().min(16)].escape_ascii();
    Stop::new(format!("the application sent `{service}` something that is not {protocol}: \"{start}\""))
}

/// Bytes as a value: text if they are, and otherwise their hex digits.
pub fn text_or_hex(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(|c: char| c.is_control() && !c.is_whitespace()) => text.to_owned(),
        _ => bytes.iter().fold("\\x".to_owned(), |text, byte| text + &format!("{byte:02x}")),
    }
}

/// JSON as a value. What a field with the name of a credential holds is left out.
fn json_value(json: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::Absent,
        Json::Bool(truth) => (*truth).into(),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::symbol(number.to_string()), Value::from)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => list(items.iter().map(json_value)),
        Json::Object(fields) => {
            Value::Map(fields.iter().map(|(name, it)| field(name, json_value(it))).collect())
        }
    }
}

fn field(name: &str, value: Value) -> (Value, Value) {
    const SECRETS: [&str; 9] = [
        "password",
        "passwd",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "authorization",
        "credential",
        "signature",
    ];
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
    let is_secret =
        matches!(&*letters, "key" | "sig" | "auth") || SECRETS.iter().any(|it| letters.contains(it));
    (name.into(), if is_secret { Value::symbol("***") } else { value })
}

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Value::Sequence(unavez_engine::Brackets::List, items.into_iter().collect())
}
