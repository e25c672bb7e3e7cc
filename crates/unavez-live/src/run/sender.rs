//! Attempts from start to end: the request, the wait for the next call, the answer and the crash.

use std::net::TcpStream;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use unavez_engine::{Action, Answer, Ending, Step, Transit};

use super::Run;
use super::attempt::Attempt;
use crate::file::{Request, Route};
use crate::rig::Wait;
use crate::services::http::Message;
use crate::stop::{Result, Stop};
use crate::system::Wire;

/// The bytes of a request, or of the job's route.
fn encode(route: &Route, request: Option<&Request>) -> Vec<u8> {
    let (kind, body) = match request {
        Some(Request { json: Some(json), .. }) => (Some("application/json"), json.to_string()),
        Some(Request { form: Some(form), .. }) => {
            let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
            (Some("application/x-www-form-urlencoded"), body)
        }
        _ => (None, request.and_then(|request| request.body.clone()).unwrap_or_default()),
    };
    let mut headers =
        Vec::from_iter(request.iter().flat_map(|it| &it.headers).map(|(name, it)| (&**name, &**it)));
    let length = body.len().to_string();
    let usual =
        [("Host", "localhost"), ("Connection", "close"), ("Content-Length", &length), ("Accept", "*/*")];
    for (name, value) in usual.into_iter().chain(kind.map(|kind| ("Content-Type", kind))) {
        if !headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
            headers.push((name, value));
        }
    }
    let headers = String::from_iter(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    let escape =
        |byte: u8| if byte.is_ascii() { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    let path = String::from_iter(route.path.bytes().map(escape));
    format!("{} {path} HTTP/1.1\r\n{headers}\r\n{body}", route.method).into_bytes()
}

impl Run<'_> {
    /// Delivers a request to a slot or, with `None`, starts a pass of the job there.
    pub(super) fn start(&mut self, slot: usize, request: Option<usize>) -> Result<()> {
        if self.rig.has_keys_by_the_second && !self.schedule.steps().is_empty() {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            std::thread::sleep(Duration::from_secs(1) - Duration::from_nanos(now.subsec_nanos().into()));
        }
        let (spec, file) = (&self.rig.spec, self.rig.file.clone());
        let process = (self.rig.remembers && request.is_some()).then_some(slot as u32 + 1);
        let role = request.map_or(spec.roles.len() - 1, |request| spec.requests[request].handler);
        let who = self.schedule.start(spec, role, request, process);
        self.shapes.push("start".to_owned());
        self.attempts[slot] = Some(Attempt::new(who, request));
        let declared = request.map(|request| &file.requests[request]);
        let Some(route) = declared.map(|it| it.send.clone()).or_else(|| self.rig.job_route()) else {
            self.rig.slots[slot] = Some(self.rig.job_process()?);
            return self.await_attempt(slot);
        };
        if self.rig.slots[slot].is_none() {
            self.restart(slot)?;
        }
        let process = self.process(slot);
        let socket = TcpStream::connect(process.address.expect("it is ready"));
        let socket = socket
            .map_err(|error| process.group.failure(format!("cannot reach the application: {error}")))?;
        self.attempt(slot).wire.insert(Wire::new(socket)?).send(&encode(&route, declared))?;
        self.await_attempt(slot)
    }

    /// What a process does while it starts, such as recovering from a crash, counts as its first attempt's.
    fn restart(&mut self, slot: usize) -> Result<()> {
        self.rig.slots[slot] = Some(self.rig.fresh_process()?);
        loop {
            let mut process = self.rig.slots[slot].take().expect("it was put there");
            let is_ready = self.rig.await_boot(&mut process);
            self.rig.slots[slot] = Some(process);
            if is_ready? {
                return Ok(());
            }
            let blocked = || {
                Stop::new("a restarted process waits for a lock before it listens")
                    .help("check it with workers = 1")
            };
            let connection = *self.held(slot).first().ok_or_else(blocked)?;
            self.send(slot, connection, Transit::Delivered)?;
            self.collect_replies()?;
        }
    }

    /// Waits until an attempt has made every call that it makes without a reply, or is over.
    pub(super) fn await_attempt(&mut self, slot: usize) -> Result<()> {
        let (mut wait, mut idle_since) = (Wait::new(), None);
        loop {
            self.rig.poll()?;
            let process = self.rig.slots[slot].as_mut().expect("a running attempt has a process");
            let is_quiet = process.is_quiet(&self.rig.services)?;
            if let Some(status) = process.group.status() {
                return self.exited(slot, status);
            }
            // It has dropped these in answer to our move, as when one of several calls fails. They were sent, though.
            let (abandoned, has_calls) = (process.take_abandoned(), process.has_calls());
            let who = self.attempt(slot).who.clone();
            self.orphans.extend(abandoned.into_iter().map(|connection| (who.clone(), connection)));
            self.read_response(slot)?;
            if is_quiet && has_calls {
                let next =
                    self.held(slot).first().and_then(|&at| self.process(slot).connections[at].call.clone());
                self.attempt(slot).next = next.map(|call| self.volatile.blank(&call.digest));
                return Ok(());
            } else if is_quiet && self.attempt(slot).status.is_some() {
                if idle_since.get_or_insert_with(Instant::now).elapsed() >= self.rig.linger {
                    self.conclude(slot);
                    return Ok(());
                }
            } else if wait.elapsed() > self.rig.timeout().saturating_add(self.rig.linger) {
                let process = self.rig.slots[slot].as_ref().expect("it was there above");
                return Err(self.rig.hangs(process, "the application neither answered nor made a call"));
            }
            wait.on(self.process(slot));
        }
    }

    fn read_response(&mut self, slot: usize) -> Result<()> {
        let attempt = self.attempts[slot].as_mut().expect("it is running");
        let Some(wire) = &mut attempt.wire else { return Ok(()) };
        wire.fill()?;
        let method = attempt.request.map_or("POST", |request| &self.rig.file.requests[request].send.method);
        let status = match Message::response(&wire.input, method, wire.closed) {
            Ok(Some(response)) => response.status,
            Ok(None) if wire.closed => 0,
            Ok(None) => return Ok(()),
            Err(_) => {
                return Err(self
                    .process(slot)
                    .group
                    .failure("the application's answer is not plain HTTP/1.1"));
            }
        };
        let unknown = || {
            let advice = format!("say what it means to the sender: {status} = \"DONE\" under [answers]");
            Stop::new(format!("the application answered with the status {status}")).help(advice)
        };
        let answer =
            || if status == 0 { Ok(Answer::Retry) } else { self.rig.file.answer(status).ok_or_else(unknown) };
        attempt.answer = attempt.request.map(|_| answer()).transpose()?;
        (attempt.wire, attempt.status, self.last_status) = (None, Some(status), status);
        Ok(())
    }

    /// An attempt has responded and makes no more calls. Unless a fault can still change anything, it is over.
    fn conclude(&mut self, slot: usize) {
        let restart_matters = self.rig.remembers || self.rig.boots;
        match self.attempt(slot) {
            Attempt { has_returned: true, .. } => self.retire(slot),
            Attempt { answer: Some(Answer::Retry), .. } if !restart_matters => self.answer(slot, false),
            Attempt { request: None, status, .. } => {
                let failure = status.filter(|status| !(200..300).contains(status));
                self.end(slot, failure.map(|status| format!("status {status}")));
            }
            _ => {}
        }
    }

    fn exited(&mut self, slot: usize, status: std::process::ExitStatus) -> Result<()> {
        let is_command = self.attempt(slot).request.is_none() && self.rig.job_route().is_none();
        // An application may die of a broken connection, and then its supervisor restarts it.
        if !(is_command && status.success() || self.has_met_a_fault()) {
            let who = if is_command { "the job failed" } else { "the application ended" };
            return Err(self.process(slot).group.failure(format!("{who} in a run with no fault ({status})")));
        }
        self.kill(slot)?;
        self.read_response(slot)?;
        match self.attempt(slot) {
            Attempt { has_returned: true, .. } => self.retire(slot),
            Attempt { status: Some(1..), request: Some(_), .. } => self.answer(slot, false),
            _ => self.end(slot, (!is_command || !status.success()).then(|| status.to_string())),
        }
        Ok(())
    }

    fn end(&mut self, slot: usize, failure: Option<String>) {
        let who = self.attempt(slot).who.clone();
        self.schedule.end(&who, failure.map_or(Ending::Finished, Ending::Raised));
        self.retire(slot);
    }

    /// The sender gets the response, or misses it.
    pub(super) fn answer(&mut self, slot: usize, is_lost: bool) {
        let attempt = self.attempt(slot);
        (attempt.has_returned, attempt.is_new) = (true, false);
        let mut step = Step::new(Some(attempt.who.clone()), Action::Return { answer: attempt.answer });
        step.faults.extend(is_lost.then(|| "lost-reply".to_owned()));
        let shape = format!("answers {}", attempt.answer.map_or("", Answer::name));
        self.record(step, &shape);
        if !self.rig.slots[slot].as_ref().is_some_and(|process| process.has_calls()) {
            self.retire(slot);
        }
    }

    pub(super) fn crash(&mut self, slot: usize) -> Result<()> {
        self.kill(slot)?;
        let attempt = self.attempt(slot);
        attempt.is_struck = true;
        let (faults, process) = (vec!["crash".to_owned()], attempt.who.process);
        let step = Step { faults, process, ..Step::new(Some(attempt.who.clone()), Action::Crash) };
        self.record(step, "crash");
        self.retire(slot);
        Ok(())
    }

    fn kill(&mut self, slot: usize) -> Result<()> {
        let (who, process) = (self.attempt(slot).who.clone(), self.rig.slots[slot].take());
        let working = process.expect("a running attempt has a process").kill()?;
        self.orphans.extend(working.into_iter().map(|connection| (who.clone(), connection)));
        Ok(())
    }
}
