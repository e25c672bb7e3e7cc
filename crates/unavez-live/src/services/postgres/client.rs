//! The connection on which unavez inspects and resets a database.

use std::collections::BTreeSet;
use std::io;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, ErrorFields, Message};
use postgres_protocol::message::frontend;

use super::tables::Change;
use crate::stop::{Result, Stop};
use crate::system::Wire;

pub const USER: &str = "unavez";
pub const DATABASE: &str = "postgres";

/// The columns of each row as text, which is empty for `NULL`.
pub type Rows = Vec<Vec<String>>;

pub struct Client {
    wire: Wire,
    /// The tables that its statements have changed.
    pub changed: BTreeSet<u32>,
}

impl Client {
    pub fn new(mut wire: Wire) -> Result<Self> {
        let mut startup = BytesMut::new();
        frontend::startup_message([("user", USER), ("database", DATABASE)], &mut startup)?;
        wire.send(&startup)?;
        let mut client = Self { wire, changed: BTreeSet::new() };
        client.results()?;
        Ok(client)
    }

    /// The rows of all the statements in `sql`.
    pub fn query(&mut self, sql: &str) -> Result<Rows> {
        let mut message = BytesMut::new();
        frontend::query(sql, &mut message)?;
        self.wire.send(&message)?;
        self.results()
    }

    /// The first column of the first row.
    pub fn value(&mut self, sql: &str) -> Result<String> {
        Ok(self.query(sql)?.into_iter().flatten().next().unwrap_or_default())
    }

    fn results(&mut self) -> Result<Rows> {
        let (mut rows, mut error) = (Vec::new(), None);
        loop {
            match Message::parse(&mut self.wire.input)? {
                None => self.wire.expect_more("PostgreSQL")?,
                Some(Message::DataRow(row)) => {
                    let text =
                        |column: Option<&[u8]>| String::from_utf8_lossy(column.unwrap_or_default()).into();
                    rows.push(columns(&row)?.into_iter().map(text).collect());
                }
                Some(Message::ErrorResponse(body)) => error = Some(Stop::new(part(body.fields(), b'M')?)),
                Some(Message::NoticeResponse(body)) => {
                    self.changed.extend(Change::noticed(&body)?.map(|change| change.table));
                }
                Some(Message::CopyInResponse(_)) => {
                    let mut message = BytesMut::new();
                    frontend::copy_fail("load it with psql, in `setup`", &mut message)?;
                    self.wire.send(&message)?;
                }
                Some(Message::ReadyForQuery(_)) => return error.map_or(Ok(rows), Err),
                Some(_) => {}
            }
        }
    }
}

pub fn columns(row: &DataRowBody) -> io::Result<Vec<Option<&[u8]>>> {
    row.ranges().map(|range| Ok(range.map(|range| &row.buffer()[range]))).collect()
}

/// One part of an error or a notice: `C` is its code, and `M` its message.
pub fn part(mut fields: ErrorFields, wanted: u8) -> io::Result<String> {
    let field = fields.find(|field| Ok(field.type_() == wanted))?;
    Ok(field.map(|field| String::from_utf8_lossy(field.value_bytes()).into_owned()).unwrap_or_default())
}
