//! What a client sends. `postgres-protocol` writes these messages but does not read them.

use bytes::{Buf, Bytes};
use postgres_protocol::message::backend::Header;

/// A message after the startup.
pub enum Sent {
    Query(String),
    Parse {
        name: String,
        query: String,
        kinds: Vec<u32>,
    },
    Bind {
        portal: String,
        statement: String,
        parameters: Vec<(Option<Bytes>, bool)>,
        binary_results: Vec<bool>,
    },
    Describe {
        is_portal: bool,
        name: String,
    },
    Execute {
        portal: String,
    },
    Close,
    Sync,
    Flush,
    CopyData(Bytes),
    CopyEnd,
    Password(String),
    Terminate,
}

/// The bytes are not of this protocol.
pub struct Malformed;

/// The first message of `input` and its length, if all of it is there.
pub fn parse(input: &[u8]) -> Result<Option<(Sent, usize)>, Malformed> {
    let Some(header) = Header::parse(input).map_err(|_| Malformed)? else { return Ok(None) };
    if !b"QPBDECSHdcfpX".contains(&header.tag()) {
        return Err(Malformed);
    }
    let length = header.len() as usize + 1;
    let Some(body) = input.get(5..length) else { return Ok(None) };
    Ok(Some((message(header.tag(), &mut Bytes::copy_from_slice(body)).ok_or(Malformed)?, length)))
}

fn message(tag: u8, body: &mut Bytes) -> Option<Sent> {
    Some(match tag {
        b'Q' => Sent::Query(string(body)?),
        b'P' => Sent::Parse {
            name: string(body)?,
            query: string(body)?,
            kinds: counted(body, |it| it.try_get_u32().ok())?,
        },
        b'B' => {
            let (portal, statement, formats) = (string(body)?, string(body)?, formats(body)?);
            let values = counted(body, |body| match usize::try_from(body.try_get_i32().ok()?) {
                Ok(length) => (length <= body.len()).then(|| Some(body.split_to(length))),
                Err(_) => Some(None),
            })?;
            let parameters =
                values.into_iter().enumerate().map(|(at, it)| (it, is_binary(&formats, at))).collect();
            Sent::Bind { portal, statement, parameters, binary_results: self::formats(body)? }
        }
        b'D' => Sent::Describe { is_portal: body.try_get_u8().ok()? == b'P', name: string(body)? },
        b'E' => Sent::Execute { portal: string(body)? },
        b'C' => Sent::Close,
        b'S' => Sent::Sync,
        b'H' => Sent::Flush,
        b'd' => Sent::CopyData(body.clone()),
        b'c' | b'f' => Sent::CopyEnd,
        b'p' => Sent::Password(string(body)?),
        _ => Sent::Terminate,
    })
}

/// One format stands for every value.
pub fn is_binary(formats: &[bool], at: usize) -> bool {
    formats.get(at).or(formats.first()).is_some_and(|&binary| binary)
}

fn formats(body: &mut Bytes) -> Option<Vec<bool>> {
    counted(body, |body| Some(body.try_get_u16().ok()? == 1))
}

fn counted<T>(body: &mut Bytes, item: impl Fn(&mut Bytes) -> Option<T>) -> Option<Vec<T>> {
    (0..body.try_get_u16().ok()?).map(|_| item(body)).collect()
}

pub fn string(body: &mut Bytes) -> Option<String> {
    let text = body.split_to(body.iter().position(|&byte| byte == 0)?);
    body.advance(1);
    Some(String::from_utf8_lossy(&text).into_owned())
}
