//! Runs as data, in the model's own terms.
//!
//! All text is the user's, and is not escaped.

use serde::Serialize;

use crate::spec::{Answer, Deed, RoleKind, Site};
use crate::timing::{Seconds, StepTime};
use crate::value::Value;

/// One uninterrupted step of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Who takes it. The sender's steps and a service's events have no attempt.
    pub attempt: Option<Attempt>,
    /// What happens.
    pub action: Action,
    /// The kind of each fault that strikes in it.
    pub faults: Vec<String>,
    /// The line of the call or the return.
    pub site: Option<Site>,
    /// What each `choose` picked, in the method and then in its caller.
    pub picks: Vec<Pick>,
    /// What the method or event read and wrote, in order.
    pub accesses: Vec<Access>,
    /// What the service did in the real world.
    pub effects: Vec<Effect>,
    /// How the attempt ended within this step, other than by [`Action::Return`] or [`Action::Crash`].
    pub ending: Option<Ending>,
    /// If it ends on an exception, the line that this came from.
    pub raised_at: Option<Site>,
    /// The process that crashes, or in whose memory an event happens, counted from 1.
    pub process: Option<u32>,
    /// The younger attempts that vanish with the step's own when their process crashes.
    pub also_crashed: Vec<Attempt>,
    /// When it happens, in a model with timing. A step that is only offered has no time yet.
    pub time: Option<StepTime>,
}

impl Step {
    /// A step with no fault, line or notes.
    pub fn new(attempt: Option<Attempt>, action: Action) -> Self {
        Self {
            attempt,
            action,
            faults: Vec::new(),
            site: None,
            picks: Vec::new(),
            accesses: Vec::new(),
            effects: Vec::new(),
            ending: None,
            raised_at: None,
            process: None,
            also_crashed: Vec::new(),
            time: None,
        }
    }

    /// The service that the step calls or happens in.
    pub fn service(&self) -> Option<&str> {
        match &self.action {
            Action::Call { call, .. } | Action::Arrive { call, .. } => Some(&call.service),
            Action::Event { service, .. } => Some(service),
            _ => None,
        }
    }
}

/// One execution of a handler, job or task.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attempt {
    /// `A`, `B`, ... in order of starting; never reused within a run.
    pub name: String,
    /// The function that it runs.
    pub role: String,
    /// What sort of function that is.
    pub kind: RoleKind,
    /// The label of the request that a handler received.
    pub request: Option<String>,
    /// The process that it runs in, counted from 1, if the model has local services.
    pub process: Option<u32>,
}

impl Attempt {
    /// The name of the attempt that starts after `earlier` others: `A` to `Z`, then `AA`, `AB`...
    pub fn name_for(earlier: usize) -> String {
        let prefix = (earlier / 26).checked_sub(1).map_or_else(String::new, Self::name_for);
        format!("{prefix}{}", char::from(b'A' + (earlier % 26) as u8))
    }
}

/// What happens in a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// A handler receives its request, or a job or task starts, and runs up to its first call.
    Start,
    /// The attempt calls a service, and runs on up to its next call.
    Call {
        /// The call.
        call: Call,
        /// What the network does with it.
        transit: Transit,
        /// What the method gave, even if the reply was lost. `None` if it did not run to its end.
        outcome: Option<Outcome>,
    },
    /// The attempt's next call is held up by a `pause` fault, before or after it takes effect.
    Pause,
    /// The attempt wakes from a sleep, and runs on up to its next call.
    Sleep {
        /// How long it has slept.
        duration: Seconds,
    },
    /// A late call arrives. The step's attempt made it, and may have ended since.
    Arrive {
        /// The call.
        call: Call,
        /// What the method gave, which nobody hears.
        outcome: Option<Outcome>,
    },
    /// Something happens in a service by itself.
    Event {
        /// The service.
        service: String,
        /// The name of the event's method.
        event: String,
    },
    /// A handler or task returns. With a `lost-reply` fault, the sender misses the answer.
    Return {
        /// A handler's answer.
        answer: Option<Answer>,
    },
    /// The attempt vanishes, before the call or the return at the step's line. Where there are
    /// processes, one of them restarts: the step's attempt is its oldest, if it had any.
    Crash,
    /// The sender stops for good.
    GiveUp {
        /// The label of the request.
        request: String,
    },
}

/// A call to a service.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The service's name.
    pub service: String,
    /// The method's name.
    pub method: String,
    /// Each argument as the caller passed it: `"a"`, `key="a"`.
    pub arguments: Vec<Value>,
}

/// What the network does with a call. In all but the first case the caller gets a timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transit {
    /// It arrives and its reply comes back.
    Delivered,
    /// It never arrives.
    LostRequest,
    /// It takes effect, but the reply is lost.
    LostReply,
    /// It may still arrive later.
    LateRequest,
}

/// How a method ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With this value.
    Returned(Value),
    /// With this exception.
    Raised(Value),
    /// It is blocked, and others can see that.
    Waits,
}

impl Outcome {
    /// What it returned or raised.
    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Returned(value) | Self::Raised(value) => Some(value),
            Self::Waits => None,
        }
    }
}

/// How an attempt or a run ended in the middle of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// A job reached its end.
    Finished,
    /// This exception was not caught.
    Raised(String),
    /// An assertion failed.
    Assertion {
        /// What failed.
        message: String,
        /// Where.
        site: Option<Site>,
    },
}

/// What a `choose` picked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pick {
    /// The item.
    pub value: Value,
    /// How many items there were.
    pub among: usize,
}

impl Pick {
    /// How the text starts, in stored reports too, if what was picked is an order of opaque keys.
    pub const ORDER: &str = "the order ";
}

/// A read or a write of a service's state.
///
/// An entry of a mapping has its key. A member of a set or a list is a key whose value is `True`.
/// A plain attribute, or a collection taken as a whole, has no key. A value of `None` means absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// The attribute.
    pub field: String,
    /// The keys that lead from it to a nested collection: `"a"` in `earlier["a"]`.
    pub path: Vec<Value>,
    /// The entry.
    pub key: Option<Value>,
    /// Whether it is a write.
    pub write: bool,
    /// What was read or written.
    pub value: Option<Value>,
    /// What a write replaced.
    pub before: Option<Value>,
}

impl Access {
    /// A read of an attribute, or of one entry of it.
    pub fn read(field: &str, key: Option<Value>, value: Option<Value>) -> Self {
        Self { field: field.to_owned(), path: Vec::new(), key, write: false, value, before: None }
    }

    /// A write that replaces `before` with `value`.
    pub fn write(field: &str, key: Option<Value>, before: Option<Value>, value: Option<Value>) -> Self {
        Self { write: true, before, ..Self::read(field, key, value) }
    }

    /// Whether it is to what a service keeps for one attempt, such as its open transaction. The members
    /// of a set of attempts are not: others can see who is in it.
    pub fn is_private(&self) -> bool {
        let is_member = [&self.value, &self.before].contains(&&Some(Value::Boolean(true)));
        self.path
            .iter()
            .chain(self.key.iter().filter(|_| !is_member))
            .any(|key| matches!(key, Value::Attempt(_)))
    }
}

/// Something that a step's service did in the real world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    /// What it did.
    pub deed: Deed,
    /// The label of the request, or the name of an action that nobody requested.
    pub request: String,
    /// The part of the request's operation that it is for.
    pub part: Option<String>,
}

/// A named value, for a reader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The attribute or variable.
    pub name: String,
    /// Its value.
    pub value: Value,
}

/// A state of a run, for a reader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// Each service's name and attributes. Among several processes, a local one is `name@1`, `name@2`...
    pub services: Vec<(String, Vec<Field>)>,
    /// What the sender knows, and what really happened, for each request.
    pub requests: Vec<Standing>,
    /// The running attempts, oldest first.
    pub attempts: Vec<Suspended>,
    /// The late calls that may still arrive.
    pub in_flight: Vec<Call>,
    /// Whether nothing more is owed.
    pub settled: bool,
    /// In a settled state, the goals that are false.
    pub unmet_goals: Vec<String>,
}

/// Where a request stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Standing {
    /// Its label.
    pub request: String,
    /// The final answers that the sender has received.
    pub answers: Vec<Answer>,
    /// Whether the sender has stopped.
    pub given_up: bool,
    /// The service of each standing action for its id, with any part: `mail("receipt")`. A harmless
    /// repeat is listed once.
    pub actions: Vec<String>,
    /// Whether a person owns its id.
    pub escalated: bool,
    /// Whether nothing more is owed for it.
    pub settled: bool,
}

/// An attempt between two steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspended {
    /// Which one.
    pub attempt: Attempt,
    /// The line of its next call or its return.
    pub site: Site,
    /// Its next call, which is `time.sleep` while it sleeps; `None` if it is about to return.
    pub call: Option<Call>,
    /// Whether that call cannot go through now.
    pub blocked: bool,
    /// Its variables.
    pub locals: Vec<Field>,
}

impl Suspended {
    /// Whether it is in a `sleep`.
    pub fn is_asleep(&self) -> bool {
        self.call.as_ref().is_some_and(|call| (&*call.service, &*call.method) == ("time", "sleep"))
    }
}
