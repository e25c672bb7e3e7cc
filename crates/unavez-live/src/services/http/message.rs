//! HTTP/1.1 requests and responses, read from a buffer.

use httparse::{EMPTY_HEADER, Header, Status};

const MOST_HEADERS: usize = 256;

/// The bytes are not HTTP/1.
pub struct Malformed;

type Parsed<T> = Result<Option<T>, Malformed>;

#[derive(Default)]
pub struct Message {
    /// Of a request.
    pub method: String,
    /// Of a request: its path and query.
    pub target: String,
    /// Of a response.
    pub status: u16,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Without the framing of chunks. `None` until all of it has come.
    pub body: Option<Vec<u8>>,
    /// The bytes that it takes up.
    pub length: usize,
    /// Its sender ends the connection after this exchange.
    pub closes: bool,
}

impl Message {
    /// The request at the front of `input`, if its head is complete.
    pub fn request(input: &[u8]) -> Parsed<Self> {
        let mut headers = [EMPTY_HEADER; MOST_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let Status::Complete(length) = head.parse(input).map_err(|_| Malformed)? else { return Ok(None) };
        let mut message = Self::new(head.headers, head.version, length);
        (message.method, message.target) =
            (head.method.unwrap_or_default().into(), head.path.unwrap_or("/").into());
        message.read_body(input, Some(0))?;
        Ok(Some(message))
    }

    /// The final response to a request with this method, if all of it has come.
    pub fn response(input: &[u8], method: &str, is_closed: bool) -> Parsed<Self> {
        let mut headers = [EMPTY_HEADER; MOST_HEADERS];
        let mut head = httparse::Response::new(&mut headers);
        let Status::Complete(length) = head.parse(input).map_err(|_| Malformed)? else { return Ok(None) };
        let mut message =
            Self { status: head.code.unwrap_or(0), ..Self::new(head.headers, head.version, length) };
        if message.status < 200 {
            let last = Self::response(&input[length..], method, is_closed)?;
            return Ok(last.map(|last| Self { length: length + last.length, ..last }));
        } else if method == "HEAD" || matches!(message.status, 204 | 304) {
            message.body = Some(Vec::new());
        } else {
            message.closes |= is_closed;
            message.read_body(input, is_closed.then_some(input.len() - length))?;
        }
        Ok(message.body.is_some().then_some(message))
    }

    fn new(headers: &[Header], version: Option<u8>, length: usize) -> Self {
        let text = |header: &Header| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        let mut message = Self { headers: headers.iter().map(text).collect(), length, ..Self::default() };
        message.closes = version == Some(0) || message.says("connection", "close");
        message
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub fn says(&self, header: &str, word: &str) -> bool {
        self.header(header).is_some_and(|value| value.to_lowercase().contains(word))
    }

    /// `unstated` is the length of a body for which the headers give none.
    fn read_body(&mut self, input: &[u8], unstated: Option<usize>) -> Result<(), Malformed> {
        let rest = &input[self.length..];
        let found = if self.says("transfer-encoding", "chunked") {
            chunks(rest)?
        } else {
            let stated = self.header("content-length").map(str::parse).transpose().map_err(|_| Malformed)?;
            stated.or(unstated).and_then(|length| Some((rest.get(..length)?.to_vec(), length)))
        };
        if let Some((body, length)) = found {
            (self.body, self.length) = (Some(body), self.length + length);
        }
        Ok(())
    }
}

/// The joined chunks, and their length with framing and trailers.
fn chunks(input: &[u8]) -> Parsed<(Vec<u8>, usize)> {
    let (mut body, mut rest) = (Vec::new(), input);
    loop {
        let Status::Complete((start, size)) = httparse::parse_chunk_size(rest).map_err(|_| Malformed)? else {
            return Ok(None);
        };
        rest = &rest[start..];
        if size == 0 {
            return Ok(
                match httparse::parse_headers(rest, &mut [EMPTY_HEADER; MOST_HEADERS])
                    .map_err(|_| Malformed)?
                {
                    Status::Complete((trailers, _)) => Some((body, input.len() - rest.len() + trailers)),
                    Status::Partial => None,
                },
            );
        }
        let Some((chunk, [_, _, after @ ..])) = rest.split_at_checked(size as usize) else { return Ok(None) };
        body.extend(chunk);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_complete_only_with_its_last_byte() {
        let chunked =
            b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n\
                        2\r\nab\r\n1;x=y\r\nc\r\n0\r\nTrailer: 1\r\n\r\n";
        let read = |bytes| Message::response(bytes, "POST", false).ok().unwrap();
        assert!((0..chunked.len()).all(|end| read(&chunked[..end]).is_none()));
        let whole = read(chunked).unwrap();
        assert_eq!((whole.status, whole.body.unwrap(), whole.length), (201, b"abc".to_vec(), chunked.len()));
    }
}
