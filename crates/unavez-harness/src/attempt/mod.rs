//! An `async fn` as a state machine.
//!
//! A future cannot be copied or compared, but a deterministic one is identified by its history:
//! what it was told each time that it paused. To take a step from a history, the function is run
//! from its start and told the same again.

mod ambient;
mod audit;
mod awaited;
mod call;
mod errand;
mod executor;
mod local;
mod node;
mod pause;
mod probe;
mod replay;
mod schedule;
mod stored;
mod tree;

use std::pin::Pin;

use unavez_engine::Answer;

pub use call::{Call, Timeout, checkpoint, choose};
pub(crate) use call::{close_transaction, open_transaction, process, refuse, was_called_from_outside};
pub(crate) use errand::{DEFAULT_CLOCK_STEP, Utilities};
pub(crate) use local::{Attempt, Local};
use pause::{Delays, Input, Pause, Remark, Reply, Revision, Sent, Why};
pub(crate) use schedule::MAX_TICKS;
pub(crate) use tree::Tree;

use crate::{Failure, Request};

/// A running attempt. Only a handler has an answer.
pub(crate) type Running<'a> = Pin<Box<dyn Future<Output = Result<Option<Answer>, Failure>> + 'a>>;

/// The code of a handler, a job or a task.
pub(crate) trait Body: Send + Sync {
    fn start(&self, request: Option<Request>) -> Running<'_>;
}

/// Whom an attempt works for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Duty {
    pub role: usize,
    pub request: Option<usize>,
}

/// A history: each pause, with what the attempt was told.
type Script<'a> = Vec<(&'a Pause, &'a Input)>;
