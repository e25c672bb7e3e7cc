//! One round trip: the statements that a client sends before it waits, and what comes back.

use std::collections::{HashMap, VecDeque};

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::{Header, Message};
use postgres_protocol::message::frontend;
use unavez_engine::{Brackets, Outcome, Value};

use super::client::{columns, part};
use super::frontend::{Sent, is_binary};
use super::sql::{self, Sql};
use super::tables::Change;
use super::values::decode;
use crate::services::{list, text_or_hex};
use crate::stop::Result;

/// The most rows that a trace shows of one result.
const ROWS_SHOWN: usize = 2;

/// A statement with its parameters.
#[derive(Clone, Default)]
pub struct Bound {
    pub sql: Sql,
    pub parameters: Vec<Value>,
    /// The prepared statement that it comes from.
    statement: Option<String>,
    binary_results: Vec<bool>,
}

#[derive(Default)]
struct Prepared {
    sql: Sql,
    parameter_kinds: Vec<u32>,
    column_kinds: Vec<u32>,
}

/// What a connection has prepared and bound.
#[derive(Default)]
pub struct Statements {
    prepared: HashMap<String, Prepared>,
    portals: HashMap<String, Bound>,
}

/// What the server still owes for one message.
enum Owed {
    Acknowledgement,
    /// Of this prepared statement or, without a name, of a portal.
    Description(Option<String>),
    /// The result of the statement with this index.
    Result(usize),
    Ready,
}

#[derive(Default)]
pub struct Trip {
    pub request: Vec<u8>,
    pub statements: Vec<Bound>,
    /// The rows of a `COPY`.
    pub copied: String,
    /// It ends with a sync or a simple query, which commits unless a transaction is open.
    pub syncs: bool,
    owed: VecDeque<Owed>,

    pub reply: Vec<u8>,
    /// The tag and the rows of each statement that has completed.
    pub results: Vec<(String, Vec<Value>)>,
    /// The code and the message.
    pub error: Option<(String, String)>,
    /// That error as it came.
    pub error_message: Vec<u8>,
    pub changes: Vec<Change>,
    /// The status of the transaction afterwards, if the server has said.
    pub status: Option<u8>,
    /// The server waits for the rows of a `COPY`.
    pub wants_rows: bool,
    pub pid: Option<i32>,
    rows: Vec<Value>,
    /// The type of each column of the rows that are coming.
    kinds: Option<Vec<u32>>,
}

impl Trip {
    /// One that the server ends by saying that it is ready.
    pub fn startup(request: Vec<u8>) -> Self {
        Self { request, owed: [Owed::Ready].into(), ..Self::default() }
    }

    /// A statement of the proxy's own. A simple query would drop the client's unnamed prepared statement.
    pub fn own(statement: &str) -> Result<Self> {
        const NAME: &str = "unavez";
        let mut request = BytesMut::new();
        frontend::close(b'S', NAME, &mut request)?;
        frontend::parse(NAME, statement, [], &mut request)?;
        let bound = frontend::bind("", NAME, [], [(); 0], |(), _| Ok(IsNull::Yes), [], &mut request);
        assert!(bound.is_ok(), "it has no parameter");
        frontend::execute("", 0, &mut request)?;
        frontend::sync(&mut request);
        let statements = vec![Bound { sql: sql::split(statement).remove(0), ..Bound::default() }];
        Ok(Self { statements, syncs: true, ..Self::startup(request.to_vec()) })
    }

    pub fn new(request: Vec<u8>, messages: Vec<Sent>, known: &mut Statements) -> Self {
        let mut trip = Self { request, ..Self::default() };
        messages.into_iter().for_each(|message| trip.add(message, known));
        trip
    }

    fn add(&mut self, message: Sent, known: &mut Statements) {
        let owed = match message {
            Sent::Query(query) => {
                self.statements
                    .extend(sql::split(&query).into_iter().map(|sql| Bound { sql, ..Bound::default() }));
                Owed::Ready
            }
            Sent::Parse { name, query, kinds } => {
                let sql = sql::split(&query).into_iter().next().unwrap_or_default();
                known
                    .prepared
                    .insert(name, Prepared { sql, parameter_kinds: kinds, column_kinds: Vec::new() });
                Owed::Acknowledgement
            }
            Sent::Bind { portal, statement, parameters, binary_results } => {
                let Prepared { sql, parameter_kinds, .. } =
                    known.prepared.entry(statement.clone()).or_default();
                let value = |(at, (bytes, is_binary)): (usize, &(Option<bytes::Bytes>, bool))| {
                    decode(bytes.as_deref(), parameter_kinds.get(at).copied().unwrap_or(0), *is_binary)
                };
                let parameters = parameters.iter().enumerate().map(value).collect();
                let bound =
                    Bound { sql: sql.clone(), parameters, statement: Some(statement), binary_results };
                known.portals.insert(portal, bound);
                Owed::Acknowledgement
            }
            Sent::Describe { is_portal, name } => Owed::Description((!is_portal).then_some(name)),
            Sent::Execute { portal } => {
                // A portal that was not bound here is a cursor that was declared in SQL.
                let fetch = || Bound { sql: sql::split("FETCH").remove(0), ..Bound::default() };
                self.statements.push(known.portals.get(&portal).cloned().unwrap_or_else(fetch));
                Owed::Result(self.statements.len() - 1)
            }
            Sent::Close => Owed::Acknowledgement,
            Sent::Sync => Owed::Ready,
            Sent::CopyData(rows) => return self.copied += &text_or_hex(&rows),
            Sent::CopyEnd | Sent::Flush | Sent::Password(_) | Sent::Terminate => return,
        };
        self.syncs = matches!(owed, Owed::Ready);
        self.owed.push_back(owed);
    }

    /// After an error the server skips all up to the next sync.
    pub fn skip_to_sync(&mut self) {
        self.owed.retain(|owed| matches!(owed, Owed::Ready));
    }

    /// Takes the server's messages from `input`, and says whether the reply is complete.
    pub fn receive(&mut self, input: &mut BytesMut, known: &mut Statements) -> Result<bool> {
        while !self.owed.is_empty() {
            let Some(header) = Header::parse(input)? else { return Ok(false) };
            let Some(bytes) = input.get(..=header.len() as usize).map(<[u8]>::to_vec) else {
                return Ok(false);
            };
            match Message::parse(input)? {
                Some(Message::NoticeResponse(notice)) if let Some(change) = Change::noticed(&notice)? => {
                    self.changes.push(change);
                    continue;
                }
                Some(message) => self.note(message, known)?,
                None => {}
            }
            if header.tag() == b'E' {
                self.error_message.clone_from(&bytes);
            }
            self.reply.extend(bytes);
        }
        Ok(true)
    }

    fn note(&mut self, message: Message, known: &mut Statements) -> Result<()> {
        let described = match self.owed.front() {
            Some(Owed::Description(Some(name))) => known.prepared.get_mut(name),
            _ => None,
        };
        let is_last = match message {
            Message::ParseComplete | Message::BindComplete | Message::CloseComplete | Message::NoData => true,
            Message::ParameterDescription(body) => {
                if let Some(prepared) = described {
                    prepared.parameter_kinds = body.parameters().collect()?;
                }
                false
            }
            Message::RowDescription(body) => {
                let kinds = body.fields().map(|field| Ok(field.type_oid())).collect()?;
                match described {
                    Some(prepared) => prepared.column_kinds = kinds,
                    None => self.kinds = Some(kinds),
                }
                true
            }
            Message::DataRow(row) => {
                let bound = match self.owed.front() {
                    Some(&Owed::Result(index)) => self.statements.get(index),
                    _ => None,
                };
                let prepared = bound.and_then(|bound| known.prepared.get(bound.statement.as_ref()?));
                let kinds = self.kinds.as_ref().or(prepared.map(|prepared| &prepared.column_kinds));
                let value = |(at, bytes)| {
                    let binary = bound.is_some_and(|bound| is_binary(&bound.binary_results, at));
                    decode(bytes, kinds.and_then(|kinds| kinds.get(at).copied()).unwrap_or(0), binary)
                };
                let mut values = Vec::from_iter(columns(&row)?.into_iter().enumerate().map(value));
                let is_single = values.len() == 1;
                self.rows.push(if is_single {
                    values.remove(0)
                } else {
                    Value::Sequence(Brackets::Tuple, values)
                });
                false
            }
            Message::CopyData(body) => {
                self.rows.push(text_or_hex(body.data()).into());
                false
            }
            Message::CommandComplete(body) => self.complete(body.tag()?),
            Message::PortalSuspended => self.complete(&format!("SELECT {}", self.rows.len())),
            Message::EmptyQueryResponse => self.complete(""),
            Message::ErrorResponse(body) => {
                self.error = Some((part(body.fields(), b'C')?, part(body.fields(), b'M')?));
                self.skip_to_sync();
                false
            }
            Message::CopyInResponse(_) => {
                self.wants_rows = true;
                self.owed.clear();
                false
            }
            Message::BackendKeyData(body) => {
                self.pid = Some(body.process_id());
                false
            }
            Message::ReadyForQuery(body) => {
                self.status = Some(body.status());
                self.owed.clear();
                false
            }
            _ => false,
        };
        self.owed.pop_front_if(|owed| is_last && !matches!(owed, Owed::Ready));
        Ok(())
    }

    /// The rows of a `COPY` that began as a simple query are followed by no sync.
    pub fn await_ready(&mut self) {
        self.syncs = true;
        self.owed = [Owed::Ready].into();
    }

    fn complete(&mut self, tag: &str) -> bool {
        self.kinds = None;
        self.results.push((tag.to_owned(), std::mem::take(&mut self.rows)));
        true
    }

    /// The error, or the row count and the first rows of each of the statements with these indices.
    pub fn outcome(&self, shown: &[usize]) -> Outcome {
        if let Some((code, message)) = &self.error {
            return Outcome::Raised(Value::Record(format!("Error{code}"), vec![message.as_str().into()]));
        }
        let result = |(tag, rows): &(String, Vec<Value>)| match tag.rsplit(' ').next().map(str::parse::<i64>)
        {
            Some(Ok(0)) => Value::Spelled("0 rows".to_owned(), Box::new(Value::Absent)),
            Some(Ok(count)) => {
                let mut text = format!("{count} row{}", if count == 1 { "" } else { "s" });
                let first = Vec::from_iter(rows.iter().take(ROWS_SHOWN).cloned());
                if first.is_empty() {
                    return Value::Spelled(text, Box::new(count.into()));
                }
                text.push(' ');
                match &first[..] {
                    [Value::Sequence(_, columns)] => Value::Record(text, columns.clone()),
                    _ => Value::Record(text, first),
                }
            }
            _ => Value::symbol(tag),
        };
        let mut results =
            Vec::from_iter(shown.iter().filter_map(|&index| self.results.get(index)).map(result));
        Outcome::Returned(if results.len() > 1 {
            list(results)
        } else {
            results.pop().unwrap_or(Value::Absent)
        })
    }
}
