//! What a model declares, as plain data.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::program::{Opaque, Packed};
use crate::timing::Timing;

/// The kinds of fault that need no service, in the order in which a trace prefers them.
pub const BUILT_IN_FAULTS: [&str; 6] =
    ["duplicate", "crash", "lost-request", "lost-reply", "late-request", "give-up"];

/// The most faults in one run, unless the model says otherwise.
pub const DEFAULT_MAX_FAULTS: u32 = 3;
/// The largest fault budget.
pub const MAX_FAULTS: u32 = 250;
/// The most services in a model.
pub const MAX_SERVICES: usize = 64;
/// The most requests in a model.
pub const MAX_REQUESTS: usize = 1000;
/// The most workers of one handler, job or task.
pub const MAX_WORKERS: usize = 64;
/// The processes of a model that has a local service, unless it says otherwise.
pub const DEFAULT_PROCESSES: usize = 2;
/// The most processes.
pub const MAX_PROCESSES: usize = 16;

/// The declarations of a model. Its parts refer to each other by index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    /// The model's own file first, then what it imports.
    pub sources: Vec<Source>,
    /// In order of declaration, as are the lists below.
    pub services: Vec<Service>,
    /// What the sender delivers.
    pub requests: Vec<Request>,
    /// Handlers, jobs and tasks.
    pub roles: Vec<Role>,
    /// Invariants and goals.
    pub predicates: Vec<Predicate>,
    /// How many processes the attempts run in. `None` unless some service is local.
    pub processes: Option<usize>,
    /// How long things take. Without it the model has no clock.
    pub timing: Option<Timing>,
    /// Whether the top level names a duration although there is no timing.
    pub ignores_durations: bool,
    /// What services did before the first step, as `(service, deed, target)`.
    pub initial_deeds: Vec<(usize, Deed, Target)>,
    /// The faults that do not happen.
    pub assumptions: Vec<Assumption>,
    /// The constants that the command line replaced, each with its value as it was typed.
    pub settings: Vec<(String, String)>,
    /// The most faults in one run.
    pub max_faults: u32,
    /// The reason that the model gives for its budget.
    pub max_faults_because: Option<String>,
    /// The kinds of fault that the services' code names.
    pub service_faults: Vec<String>,
    /// The statements of the user's code that a run could reach.
    pub statements: Vec<Site>,
    /// Its assertions, each as its function's name and its text, so that a change to them can be noticed.
    pub assertions: Vec<(String, String)>,
}

impl Spec {
    pub(crate) fn has_goals(&self) -> bool {
        self.predicates.iter().any(|predicate| predicate.kind == PredicateKind::Eventually)
    }

    /// Whether this kind of fault can happen: in calls to a service or inside it, or elsewhere.
    pub fn allows(&self, kind: &str, at: Option<usize>) -> bool {
        !self.assumptions.iter().any(|assumption| assumption.rules_out(kind, at))
    }

    /// The request that a trace calls `label`.
    pub fn request(&self, label: &str) -> Option<&Request> {
        self.requests.iter().find(|request| request.label == label)
    }

    /// The roles that receive requests.
    pub fn handlers(&self) -> impl Iterator<Item = &Role> {
        self.roles.iter().filter(|role| role.kind == RoleKind::Handler)
    }

    /// What the answers to a request promise.
    pub fn promises(&self, request: &Request) -> &Promises {
        &self.roles[request.handler].promises
    }

    /// Whether some handler says that this service's actions are harmless to repeat.
    pub fn may_repeat(&self, service: usize) -> bool {
        self.handlers().any(|handler| handler.promises.may_repeat.contains(&service))
    }

    /// The services that findings can be about, in order of declaration. The first of several
    /// alternatives stands for them all. With no handler, any service can be one, and none is listed.
    pub fn subjects(&self) -> Vec<usize> {
        let promised = self.handlers().flat_map(|handler| handler.promises.actions()).map(Promised::subject);
        let optional = self.handlers().flat_map(|handler| &handler.promises.may);
        let subjects: BTreeSet<_> =
            promised.chain(optional.map(|&service| self.subject_of(service))).collect();
        subjects.into_iter().collect()
    }

    /// The subject of a finding about an action of this service that no handler promises.
    pub fn subject_of(&self, service: usize) -> usize {
        let promised = self.handlers().flat_map(|handler| handler.promises.actions());
        let naming = promised.filter(|promised| promised.0.iter().any(|action| action.service == service));
        naming.map(Promised::subject).min_by_key(|&subject| subject != service).unwrap_or(service)
    }
}

/// A file of the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// The name to show.
    pub name: String,
    /// The text, without a byte-order mark. It is empty when the front end does not have it.
    pub text: String,
    /// Whether it is part of unavez rather than the user's.
    pub built_in: bool,
}

/// A line of the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    /// An index into [`Spec::sources`].
    pub file: u32,
    /// Counted from 1.
    pub line: u32,
}

/// State that outlives attempts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Service {
    /// Unique in the model.
    pub name: String,
    /// The built-in class that it is or derives from, such as `Postgres`, or nothing. Only advice depends on it.
    pub class: String,
    /// The state before the first step. It holds no opaque value.
    pub initial: Packed,
    /// The names of the methods that can happen by themselves.
    pub events: Vec<String>,
    /// Whether one attempt's calls arrive in the order in which it made them, as on one connection.
    pub ordered: bool,
    /// Whether it is the memory of a process. Each has its own copy, and calls to it never time out.
    pub local: bool,
    /// Whether each attempt has a connection to it, which a timeout or a crash [closes](crate::Services::disconnect).
    pub has_connections: bool,
}

/// Something that the sender delivers at least once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// Unique in the model: the id, and what tells this request from others with the same id.
    pub label: String,
    /// Requests with equal ids are one operation.
    pub id: String,
    /// Equal payloads have equal text, and different ones different text.
    pub payload: String,
    /// Whether refusing it is legitimate.
    pub may_reject: bool,
    /// An earlier request that must have a final answer first.
    pub after: Option<usize>,
    /// The role that receives it.
    pub handler: usize,
}

/// A function that runs as attempts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Role {
    /// Unique in the model.
    pub name: String,
    /// When it starts.
    pub kind: RoleKind,
    /// The most attempts at once, in all processes together.
    pub workers: usize,
    /// What a handler's answers promise. A job or a task promises nothing.
    pub promises: Promises,
}

impl Role {
    /// A role that promises nothing.
    pub fn new(name: impl Into<String>, kind: RoleKind, workers: usize) -> Self {
        Self { name: name.into(), kind, workers, promises: Promises::default() }
    }
}

/// What the answers of one handler say about the actions for their operation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Promises {
    /// `DONE` says that each has been performed.
    pub does: Vec<Promised>,
    /// `DONE` says that each will be, or that a person takes over.
    pub later: Vec<Promised>,
    /// `DONE` says that none stands, now or later.
    pub undoes: Vec<Promised>,
    /// The services that may act, once for each action, without any promise.
    pub may: Vec<usize>,
    /// The services whose actions are harmless to repeat.
    pub may_repeat: Vec<usize>,
}

impl Promises {
    /// Everything in `does`, `later` and `undoes`.
    pub fn actions(&self) -> impl Iterator<Item = &Promised> {
        self.does.iter().chain(&self.later).chain(&self.undoes)
    }

    /// Whether any list has this service.
    pub fn names(&self, service: usize) -> bool {
        let promised = self.actions().flat_map(|promised| &promised.0).map(|action| &action.service);
        promised.chain(&self.may).chain(&self.may_repeat).any(|&named| named == service)
    }
}

/// One promised action, which any of these alternatives performs. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Promised(pub Vec<Alternative>);

impl Promised {
    /// The action of any one of these services for a whole operation.
    pub fn whole(services: impl IntoIterator<Item = usize>) -> Self {
        Self(services.into_iter().map(|service| Alternative { service, part: None }).collect())
    }

    /// The service that its findings are about.
    pub fn subject(&self) -> usize {
        self.0[0].service
    }
}

/// A service's action for an operation, or for a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alternative {
    /// Who acts.
    pub service: usize,
    /// The part, as [`Target::name`] has it.
    pub part: Option<String>,
}

/// What a deed is for: an operation, a part of one, or something that nobody requested.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// A request of the operation, which gives the payload. `None` if nobody requested it.
    pub request: Option<usize>,
    /// The part, or what nobody requested, for a reader: `"receipt"`. Equal names have equal text, and
    /// different ones different text, but an opaque value is written as [`Env::label`](crate::Env::label) gives it.
    pub name: Option<String>,
    /// The opaque values in the name, once for each mention.
    pub opaques: Vec<Opaque>,
}

impl From<usize> for Target {
    /// The whole operation of a request.
    fn from(request: usize) -> Self {
        Self { request: Some(request), ..Self::default() }
    }
}

/// When the attempts of a role start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoleKind {
    /// On each delivery of a request.
    Handler,
    /// Again and again, for ever.
    Job,
    /// Until each worker has returned once.
    Task,
}

/// A condition on the services' states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Predicate {
    /// Unique in the model.
    pub name: String,
    /// When it must be true.
    pub kind: PredicateKind,
    /// Where it is defined, if the front end knows.
    pub site: Option<Site>,
    /// Its tokens, so that a change to it can be noticed. Empty if the front end has none.
    pub code: String,
}

/// When a predicate must be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredicateKind {
    /// In every state.
    Invariant,
    /// In some settled state that stays within reach.
    Eventually,
}

/// Kinds of fault that do not happen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assumption {
    /// The kinds.
    pub kinds: Vec<String>,
    /// Only in calls to this service and inside it.
    pub at: Option<usize>,
    /// The reason, which every report repeats.
    pub because: Option<String>,
}

impl Assumption {
    /// Whether it removes this kind of fault at a service, or away from any.
    pub fn rules_out(&self, kind: &str, at: Option<usize>) -> bool {
        (self.at.is_none() || self.at == at) && self.kinds.iter().any(|own| own == kind)
    }
}

/// What a handler tells the sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Answer {
    /// Every promised action has happened.
    Done,
    /// They will happen, or a person will take over.
    Accepted,
    /// None of them has happened or will.
    Rejected,
    /// An error that the sender does not retry.
    Unknown,
    /// Not final: the sender delivers the request again.
    Retry,
}

impl Answer {
    /// Every answer.
    pub const ALL: [Answer; 5] = [Self::Done, Self::Accepted, Self::Rejected, Self::Unknown, Self::Retry];

    /// The name that a model uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "DONE",
            Self::Accepted => "ACCEPTED",
            Self::Rejected => "REJECTED",
            Self::Unknown => "UNKNOWN",
            Self::Retry => "RETRY",
        }
    }
}

/// What a service can do in the real world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Deed {
    /// It performed the action.
    Act,
    /// It reversed the action, however often that stood.
    Undo,
    /// It handed the whole operation to a person.
    Escalate,
}
