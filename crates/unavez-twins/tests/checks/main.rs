//! The protocol crate and its twins, under each checker.

mod calling_again;
mod generated;
mod on_harness;
mod under_loom;

use std::fmt;

use unavez_harness::Answer;
use unavez_protocol::{Key, Record, Reply, Request};

/// A record as traces show it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Row(Record);

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} v{}", self.0.state.name(), self.0.version)
    }
}

fn order(request: &unavez_harness::Request) -> Request {
    Request::new(Key::new("account-7", "charge", &request.id).unwrap(), request.payload.as_str())
}

/// The id and the payload.
fn operation(request: &Request) -> (&str, &str) {
    (request.key.id(), str::from_utf8(request.payload.as_bytes()).unwrap())
}

/// What each reply promises.
fn answer(reply: &Reply) -> Answer {
    match reply {
        Reply::Confirmed(_) => Answer::Done,
        Reply::Declined(_) | Reply::Mismatch => Answer::Rejected,
        Reply::InProgress | Reply::Uncertain => Answer::Retry,
        Reply::Escalated { .. } => Answer::Accepted,
    }
}
