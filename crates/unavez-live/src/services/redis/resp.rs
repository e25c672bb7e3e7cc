//! RESP2 and RESP3 frames, from a server and as values.

use redis_protocol::resp3::types::OwnedFrame as Frame;
use redis_protocol::{resp2, resp3};
use unavez_engine::{Brackets, Value};

use crate::services::{list, text_or_hex};
use crate::stop::{Result, Stop};
use crate::system::Wire;

pub type Command = Vec<Vec<u8>>;

/// The first command of `input` and its length, if all of it is there. `None` if it is not a command.
pub fn command(input: &[u8]) -> Option<Option<(Command, usize)>> {
    use resp2::types::OwnedFrame::{Array, BulkString};
    match resp2::decode::decode(input).ok()? {
        None => Some(None),
        Some((Array(words), length)) if !words.is_empty() => {
            let words =
                words.into_iter().map(|word| if let BulkString(bytes) = word { Some(bytes) } else { None });
            Some(Some((words.collect::<Option<_>>()?, length)))
        }
        Some(_) => None,
    }
}

pub fn encode(words: &[&[u8]]) -> Vec<u8> {
    let mut bytes = format!("*{}\r\n", words.len()).into_bytes();
    for word in words {
        bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
    bytes
}

/// The server's next reply, and its bytes.
pub fn reply(server: &mut Wire) -> Result<(Frame, Vec<u8>)> {
    loop {
        // Each version has forms of null that the other lacks, and a connection can change its version.
        let decoded = resp2::decode::decode(&server.input)
            .map(|found| found.map(|(frame, length)| (frame.into_resp3(), length)))
            .or_else(|_| resp3::decode::complete::decode(&server.input))
            .map_err(|error| Stop::new(format!("cannot read a reply from Redis: {error}")))?;
        match decoded {
            Some((frame, length)) => return Ok((frame, server.input.split_to(length).to_vec())),
            None => server.expect_more("Redis")?,
        }
    }
}

pub fn error(frame: &Frame) -> Option<String> {
    match frame {
        Frame::SimpleError { data, .. } => Some(data.clone()),
        Frame::BlobError { data, .. } => Some(text_or_hex(data)),
        _ => None,
    }
}

pub fn value(frame: &Frame) -> Value {
    // The library keeps maps and sets in a random order.
    fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        items.sort();
        items
    }
    match frame {
        Frame::BlobString { data, .. } | Frame::VerbatimString { data, .. } => text_or_hex(data).into(),
        Frame::SimpleString { data, .. } | Frame::BigNumber { data, .. } => Value::symbol(text_or_hex(data)),
        Frame::Boolean { data, .. } => (*data).into(),
        Frame::Number { data, .. } => (*data).into(),
        Frame::Double { data, .. } => Value::symbol(data.to_string()),
        Frame::Array { data, .. } | Frame::Push { data, .. } => list(data.iter().map(value)),
        Frame::Set { data, .. } => Value::Sequence(Brackets::Set, sorted(data.iter().map(value))),
        Frame::Map { data, .. } => Value::Map(sorted(data.iter().map(|(key, it)| (value(key), value(it))))),
        _ => error(frame).map_or(Value::Absent, Value::symbol),
    }
}
