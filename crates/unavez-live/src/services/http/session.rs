//! The provider's side of one HTTP connection.

use std::net::TcpStream;
use std::rc::Rc;
use std::time::Duration;

use bytes::BytesMut;
use unavez_engine::{Access, Deed, Outcome, Value};

use super::{Message, Shared};
use crate::file::Route;
use crate::services::{
    Audit, Held, Progress, Reply, Session, Taken, Target, field, json_value, mentions, refuse_tls,
    text_or_hex, unknown,
};
use crate::stop::{Result, Stop};
use crate::system::Wire;

/// What a call means to the provider.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Deed(Deed),
    Finds,
    Other,
}

pub struct Connection {
    provider: Rc<Shared>,
    request: Message,
    /// The request as it came, for a mock.
    bytes: Vec<u8>,
    mock: Option<Wire>,
    /// The client has been told to send the body that it announced.
    is_continuing: bool,
}

impl Connection {
    pub fn new(provider: Rc<Shared>) -> Self {
        let (request, bytes, mock, is_continuing) = Default::default();
        Self { provider, request, bytes, mock, is_continuing }
    }

    fn path(&self) -> &str {
        self.request.target.split('?').next().unwrap_or_default()
    }

    fn body(&self) -> &[u8] {
        self.request.body.as_deref().unwrap_or_default()
    }

    fn key(&self) -> Option<&str> {
        self.request.header(self.provider.declared.key.as_ref()?)
    }

    fn is_at(&self, route: &Route) -> bool {
        route.matches(&self.request.method, self.path())
    }

    fn meaning(&self) -> Meaning {
        let declared = &self.provider.declared;
        let routes = [
            (&declared.acts, Meaning::Deed(Deed::Act)),
            (&declared.undoes, Meaning::Deed(Deed::Undo)),
            (&declared.escalates, Meaning::Deed(Deed::Escalate)),
            (&declared.finds, Meaning::Finds),
        ];
        let found =
            routes.into_iter().find(|(route, _)| route.as_ref().is_some_and(|route| self.is_at(route)));
        found.map_or(Meaning::Other, |(_, meaning)| meaning)
    }

    /// The only one of these words or, of several, the one that occurs in the call.
    fn one_of(&self, mut words: Vec<String>, noun: &str) -> Result<String> {
        if words.len() > 1 {
            let text = format!(
                "{} {} {}",
                self.request.target,
                text_or_hex(self.body()),
                self.key().unwrap_or_default()
            );
            let decoded =
                String::from_iter(form_urlencoded::parse(text.as_bytes()).map(|(a, b)| format!("{a} {b} ")));
            words.retain(|word| mentions(&text, word) || mentions(&decoded, word));
        }
        let call = format!("{} {} to `{}`", self.request.method, self.path(), self.provider.name);
        let problem = match &words[..] {
            [word] => return Ok(word.clone()),
            [] => format!("{call} names none of the {noun}"),
            several => format!("{call} names several {noun}: {}", several.join(", ")),
        };
        Err(Stop::new(problem).help("exactly one must be a whole word in its path, body or key"))
    }

    fn id(&self) -> Result<String> {
        self.one_of(self.provider.file.ids(), "ids")
    }

    fn target(&self) -> Result<Target> {
        let parts = self.provider.declared.parts.clone();
        let has_part = !parts.is_empty() && self.meaning() != Meaning::Deed(Deed::Escalate);
        Ok(Target { id: self.id()?, part: has_part.then(|| self.one_of(parts, "parts")).transpose()? })
    }

    fn held(&self) -> Held {
        let request = &self.request;
        let mut arguments = vec![Value::from(self.path())];
        arguments.extend(request.target.split_once('?').map(|(_, query)| form(query.as_bytes())));
        arguments.extend(content(request));
        arguments.extend(self.key().map(|key| Value::Named("key".to_owned(), Box::new(key.into()))));
        let plain = |segment: &&str| segment.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        Held {
            method: request.method.to_lowercase(),
            shape: format!(
                "{} {}",
                request.method,
                Vec::from_iter(self.path().split('/').filter(plain)).join("/")
            ),
            digest: format!("{} {} {:?}", request.target, text_or_hex(self.body()), self.key()),
            arguments,
            lasts: match self.meaning() {
                Meaning::Deed(_) => true,
                _ => self.provider.declared.upstream.is_some() && !matches!(&*request.method, "GET" | "HEAD"),
            },
            holds: false,
        }
    }

    /// The status and the body that the file gives for a call, before it takes effect.
    fn fake_reply(&self) -> Result<(u16, Vec<u8>)> {
        let Shared { name, declared, records, .. } = &*self.provider;
        let listed = declared.replies.iter().find(|(route, _)| self.is_at(route)).map(|(_, reply)| reply);
        let (status, body) = match self.meaning() {
            Meaning::Finds if records.borrow().done.contains(&self.target()?) => {
                (200, declared.found.as_ref().or(declared.reply.as_ref()))
            }
            Meaning::Finds => (if declared.missing.is_some() { 200 } else { 404 }, declared.missing.as_ref()),
            Meaning::Deed(Deed::Act) => (declared.status.unwrap_or(200), declared.reply.as_ref()),
            Meaning::Other if declared.acts.is_none() => (200, listed.or(declared.reply.as_ref())),
            Meaning::Other if listed.is_none() => {
                let call = format!("{} {}", self.request.method, self.path());
                return Err(Stop::new(format!(
                    "the application sent `{name}` {call}, and the file has no reply for that"
                ))
                .help(format!("if it is the action, set acts = \"{call}\" under [http.{name}]"))
                .help(format!("if not, add replies = {{ \"{call}\" = '{{}}' }} there")));
            }
            _ => (200, listed),
        };
        let mut body = body.map_or("{}", String::as_str).to_owned();
        if body.contains("{{id}}") {
            body = body.replace("{{id}}", &self.id()?);
        }
        if body.contains("{{n}}") {
            records.borrow_mut().numbered += 1;
            body = body.replace("{{n}}", &records.borrow().numbered.to_string());
        }
        Ok((status, body.into_bytes()))
    }

    /// The first reply to this call's key.
    fn replayed(&self) -> Option<Vec<u8>> {
        let (key, records) = (self.key()?, self.provider.records.borrow());
        let known = records.keys.iter().find(|(known, route, _)| known == key && route == self.path());
        known.map(|(.., body)| body.clone())
    }

    /// Records what a call has done, given its reply.
    fn perform(&self, reply: &Message) -> Result<Audit> {
        let (meaning, is_replay, mut audit) = (self.meaning(), self.replayed().is_some(), Audit::default());
        if meaning == Meaning::Other || meaning != Meaning::Finds && !(200..300).contains(&reply.status) {
            return Ok(audit);
        }
        let (target, records) = (self.target()?, &mut *self.provider.records.borrow_mut());
        let name =
            target.part.as_ref().map_or_else(|| target.id.clone(), |part| format!("{} {part}", target.id));
        let (cell, before) = (Some(Value::from(name)), records.done.contains(&target).then_some(true.into()));
        let Meaning::Deed(deed) = meaning else {
            audit.accesses.push(Access::read("done", cell, before));
            return Ok(audit);
        };
        if let Some(key) = self.key() {
            audit.accesses.push(Access::read("keys", Some(key.into()), is_replay.then_some(true.into())));
            if is_replay {
                return Ok(audit);
            }
            audit.accesses.push(Access::write("keys", Some(key.into()), None, Some(true.into())));
            records.keys.push((
                key.to_owned(),
                self.path().to_owned(),
                reply.body.clone().unwrap_or_default(),
            ));
        }
        match deed {
            Deed::Act => _ = records.done.insert(target.clone()),
            Deed::Undo if !records.done.remove(&target) => return Ok(audit),
            Deed::Undo | Deed::Escalate => {}
        }
        let after = records.done.contains(&target).then_some(true.into());
        audit.accesses.extend((deed != Deed::Escalate).then(|| Access::write("done", cell, before, after)));
        audit.deeds.push((deed, target));
        Ok(audit)
    }

    /// The reply's bytes, if the mock has sent all of them.
    fn mock_reply(&mut self) -> Result<Option<Vec<u8>>> {
        let mock = self.mock.as_mut().expect("the call was sent");
        mock.fill_within(Duration::from_millis(20))?;
        match Message::response(&mock.input, &self.request.method, mock.closed) {
            Ok(Some(reply)) => Ok(Some(mock.input[..reply.length].to_vec())),
            Ok(None) if !mock.closed => Ok(None),
            _ => Err(Stop::new(format!("the mock behind `{}` gave no HTTP response", self.provider.name))),
        }
    }
}

impl Session for Connection {
    fn take(&mut self, input: &mut BytesMut, _: bool) -> Result<Option<Taken>> {
        refuse_tls(input, &self.provider.name)?;
        let parsed = Message::request(input).map_err(|_| unknown(&self.provider.name, "HTTP/1.1", input))?;
        let Some(request) = parsed else { return Ok(None) };
        if request.body.is_none() {
            let waits =
                request.says("expect", "100-continue") && !std::mem::replace(&mut self.is_continuing, true);
            return Ok(waits.then(|| Taken::Answered(b"HTTP/1.1 100 Continue\r\n\r\n".to_vec())));
        }
        (self.bytes, self.request, self.is_continuing) =
            (input.split_to(request.length).to_vec(), request, false);
        Ok(Some(Taken::Call(self.held())))
    }

    fn send(&mut self) -> Result<()> {
        let Some(upstream) = &self.provider.declared.upstream else { return Ok(()) };
        let socket = TcpStream::connect(upstream.0).map_err(|error| {
            Stop::new(format!(
                "cannot reach the mock behind `{}` at {}: {error}",
                self.provider.name, upstream.0
            ))
            .help("start it before unavez, and leave it running")
        })?;
        Ok(self.mock.insert(Wire::new(socket)?).send(&self.bytes)?)
    }

    fn progress(&mut self) -> Result<Progress> {
        let bytes = if self.mock.is_some() {
            let Some(bytes) = self.mock_reply()? else { return Ok(Progress::Running) };
            bytes
        } else {
            let replayed = self.replayed().map(|body| (self.provider.declared.status.unwrap_or(200), body));
            let (status, body) = replayed.map_or_else(|| self.fake_reply(), Ok)?;
            let kind = if body.starts_with(b"<") { "text/xml" } else { "application/json" };
            let body = if self.request.method == "HEAD" || status == 204 { Vec::new() } else { body };
            let head = format!(
                "HTTP/1.1 {status} OK\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            [head.into_bytes(), body].concat()
        };
        let is_mock = self.mock.take().is_some();
        let response =
            Message::response(&bytes, &self.request.method, is_mock).ok().flatten().unwrap_or_default();
        let digest =
            format!("{} {}", response.status, text_or_hex(response.body.as_deref().unwrap_or_default()));
        let held = self.held();
        if is_mock && held.lasts {
            self.provider.records.borrow_mut().forwarded += &format!("{} {digest}\n", held.digest);
        }
        let shown = match content(&response).filter(|body| !body.is_empty_collection()) {
            Some(body) => Value::Record(format!("{} ", response.status), vec![body]),
            None => i64::from(response.status).into(),
        };
        let mut reply = Reply::new(bytes, Outcome::Returned(shown), response.status.to_string(), digest);
        let is_framed = response.header("content-length").or(response.header("transfer-encoding")).is_some();
        reply.closes = self.request.closes || response.says("connection", "close") || !is_framed;
        reply.audit = self.perform(&response)?;
        Ok(Progress::Done(reply))
    }

    /// Some clients repeat a call by themselves only if its connection has been used before.
    fn is_pooled(&self) -> bool {
        false
    }
}

/// A message's body for a trace.
fn content(message: &Message) -> Option<Value> {
    let body = message.body.as_deref().filter(|body| !body.is_empty())?;
    Some(match serde_json::from_slice(body) {
        Ok(json) => json_value(&json),
        Err(_) if message.says("content-type", "urlencoded") => form(body),
        // Nothing tells which part of it is a credential.
        Err(_) => Value::symbol(format!("{} bytes", body.len())),
    })
}

fn form(text: &[u8]) -> Value {
    Value::Map(
        form_urlencoded::parse(text).map(|(name, value)| field(&name, value.as_ref().into())).collect(),
    )
}
