//! The boundary between the engine and a front end.
//!
//! A front end runs code; it never decides what happens next. Every function of [`Program`] must
//! be deterministic, given its arguments and the answers of its [`Env`]. The engine calls it again
//! for each other answer, and caches the results.

use crate::env::Env;
use crate::error::ModelError;
use crate::spec::{Answer, Site, Spec};
use crate::symmetry::Symmetry;
use crate::timing::Seconds;
use crate::trace::{Field, Outcome};
use crate::value::Value;

/// A value that can only be compared for equality: a random key or the identity of an attempt.
///
/// The number means nothing outside one call of a [`Program`] function, and no result may depend
/// on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opaque(pub u32);

/// A value in the front end's own encoding, with its opaque values kept apart.
///
/// `bytes` refers to an opaque value by its position in `opaques`, so the engine renames them
/// without reading the bytes. Values that behave alike should have equal bytes, and the bytes must
/// not depend on the order in which the engine happened to call the front end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Packed {
    /// Everything but the opaque values.
    pub bytes: Vec<u8>,
    /// Each opaque value once, in order of first mention.
    pub opaques: Vec<Opaque>,
}

/// A borrowed [`Packed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View<'a> {
    /// Everything but the opaque values.
    pub bytes: &'a [u8],
    /// Each opaque value once, in order of first mention.
    pub opaques: &'a [Opaque],
}

impl Packed {
    /// Borrows the value.
    pub fn view(&self) -> View<'_> {
        View { bytes: &self.bytes, opaques: &self.opaques }
    }
}

/// What a trace calls an opaque value.
pub type Labels<'a> = &'a dyn Fn(Opaque) -> Value;

/// The code of a design: its attempts, its services, and the predicates on them.
///
/// Roles, requests, services, events and predicates are indices into the [`Spec`].
pub trait Program: Attempts + Services {
    /// What the model declares.
    fn spec(&self) -> &Spec;

    /// The numbers that [`with_constant`](Self::with_constant) can replace, by name.
    fn constants(&self) -> Vec<(String, f64)> {
        Vec::new()
    }

    /// The same design with another value for a constant, unless that is a mistake.
    fn with_constant(&self, _name: &str, _value: f64) -> Option<Box<dyn Program>> {
        None
    }

    /// How to rename operations, if some are interchangeable.
    fn symmetry(&self) -> Option<&dyn Symmetry> {
        None
    }

    /// Evaluates a predicate on the states of all services. It must announce each service that it
    /// looks at with [`Env::reads`].
    fn predicate(&self, predicate: usize, states: &[View], env: &mut dyn Env) -> Result<bool, Halt>;
}

/// Handlers, jobs and tasks. They meet [`Services`] only in the bytes of calls and replies, so those of one
/// front end can call the services of another.
pub trait Attempts: Sync {
    /// Runs a new attempt to its first stop. Only a handler has a request.
    fn start(&self, role: usize, request: Option<usize>, env: &mut dyn Env) -> Result<Stop, Halt>;

    /// Runs a suspended attempt to its next stop. No reply means that its call timed out.
    fn resume(&self, local: View, reply: Option<View>, env: &mut dyn Env) -> Result<Stop, Halt>;

    /// The variables of a suspended attempt.
    fn show_local(&self, local: View, labels: Labels) -> Vec<Field>;
}

/// State that outlives attempts, with its methods and events.
pub trait Services: Sync {
    /// Runs one method, without interruption.
    fn serve(&self, service: usize, state: View, call: View, env: &mut dyn Env) -> Result<Served, Halt>;

    /// Runs one event and returns the service's next state.
    fn event(&self, service: usize, event: usize, state: View, env: &mut dyn Env) -> Result<Packed, Halt>;

    /// The call that tells a service with connections that one which it knows is closed. `closed` is its new name,
    /// and `late` the call that is still in flight on it.
    fn disconnect(&self, service: usize, closed: Opaque, late: Option<View>) -> Result<Packed, ModelError>;

    /// The method's name and its arguments, as the caller wrote them: `"a"`, `key="a"`.
    fn show_call(&self, service: usize, call: View, labels: Labels) -> (String, Vec<Value>);

    /// What a method returned or raised.
    fn show_reply(&self, reply: View, labels: Labels) -> Outcome;

    /// The attributes of a service.
    fn show_state(&self, service: usize, state: View, labels: Labels) -> Vec<Field>;
}

/// Where an attempt stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It is about to call a service.
    Call {
        /// The service that it calls.
        service: usize,
        /// The method and a copy of its arguments.
        call: Packed,
        /// All that the attempt needs in order to go on.
        local: Packed,
        /// The innermost line of the user's code.
        site: Site,
        /// Whether the call is certain, in every state of the service, to write nothing, perform no
        /// action and meet no assertion or error. `false` is always safe.
        inert: bool,
    },
    /// It sleeps, in a model with timing. It is resumed with no reply.
    Sleep {
        /// For how long.
        duration: Seconds,
        /// All that the attempt needs in order to go on.
        local: Packed,
        /// The innermost line of the user's code.
        site: Site,
    },
    /// It is about to return.
    Return {
        /// A handler's answer; `None` for a job or a task.
        answer: Option<Answer>,
        /// The line that returns.
        site: Site,
    },
    /// A timeout or an exception of the model's own was not caught.
    Raised {
        /// The exception, for a reader. It may be empty unless [`Env::recording`].
        exception: String,
        /// The name of its class, recording or not.
        class: String,
        /// The innermost line of the user's code that it came from.
        site: Option<Site>,
    },
}

/// The result of a method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    /// The service's next state.
    pub state: Packed,
    /// What it returned or raised. With `None` the change stays, but the caller goes on waiting
    /// and the method will run again from its start: a blocked call that others can see.
    pub reply: Option<Packed>,
    /// The error to report if the reply reaches nobody, because it is a programming error that the
    /// caller would not have caught.
    pub error_if_late: Option<Box<ModelError>>,
}

/// Why code did not reach a stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A method or an event cannot run now. Nothing that it did counts.
    Blocked,
    /// An assertion failed.
    Assertion {
        /// What failed, for a reader. It may be empty unless [`Env::recording`].
        message: String,
        /// The innermost line of the user's code; `None` stands for the line of the call.
        site: Option<Site>,
    },
    /// The model is wrong. An error without a place gets the line of the call.
    Error(Box<ModelError>),
}

impl From<ModelError> for Halt {
    fn from(error: ModelError) -> Self {
        Halt::Error(Box::new(error))
    }
}
