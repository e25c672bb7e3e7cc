//! What the top level of a model has defined and declared. It is constant during a run.

use std::sync::Arc;

use unavez_engine::{Assumption, Deed, Predicate, Request, Role, RoleKind, Seconds, Timing};

use crate::compiler::Place;
use crate::hosted::Guest;
use crate::value::{Exc, Name, Value};

#[derive(Clone, Debug, Default)]
pub struct World {
    /// The top-level variables of all files.
    pub globals: Vec<Value>,
    pub classes: Vec<Class>,
    pub services: Vec<Instance>,
    pub requests: Vec<Delivery>,
    pub roles: Vec<Declared<Role>>,
    pub predicates: Vec<Declared<Predicate>>,
    /// The handler that gets the requests which no other lists.
    pub default_handler: Option<usize>,
    pub declares_payload: bool,
    pub processes: Option<usize>,
    /// What services did at the top level, and for what.
    pub deeds: Vec<Placed<(usize, Deed, Value)>>,
    pub assumptions: Vec<Placed<Assumption>>,
    pub max_faults: Option<Budget>,
    /// The arguments of each `expect`, if they were asked for.
    pub expected: Vec<Placed<Expected>>,
    /// For each of the unit's statements, its index in the spec. The top level strikes out what it runs.
    pub statements: Vec<Option<u32>>,
    /// The functions that [`Helper`] names.
    pub helpers: Vec<Value>,
    pub time: Time,
    /// The numbers that the model's own file has given names.
    pub numbers: Vec<(String, f64)>,
    /// The front end whose attempts call the one service, if the model is only there to host that.
    pub guest: Option<Arc<dyn Guest>>,
}

/// What the top level has said about time.
#[derive(Clone, Debug, Default)]
pub struct Time {
    pub timing: Option<Timing>,
    /// Whether an earlier load has shown that `timing` will be declared.
    pub is_foreseen: bool,
    /// The jobs that have a limit.
    pub every: Vec<(usize, Seconds)>,
    /// Where a method first made a moment.
    pub first_moment: Option<Option<Place>>,
    /// Whether a method has taken a limit for `True`, since there was no `timing` yet.
    pub has_ignored: bool,
}

/// The functions of `intrinsics.once` that the machine calls by itself.
#[derive(Clone, Copy)]
pub enum Helper {
    List,
    Drained,
    Contains,
    Extend,
    Sort,
}

impl Helper {
    pub const NAMES: [&str; 5] = ["_list", "_drained", "_contains", "_extend", "sort"];
}

#[derive(Clone, Debug)]
pub struct Placed<T> {
    pub item: T,
    pub place: Option<Place>,
}

/// The arguments of an `expect`.
#[derive(Clone, Debug)]
pub struct Expected {
    /// The property, then the kinds of fault.
    pub words: Vec<String>,
    /// Its `of`, if that is a service.
    pub service: Option<usize>,
    /// Its `of`, if that is the name of one.
    pub name: Option<String>,
}

/// A decorated function.
#[derive(Clone, Debug)]
pub struct Declared<T> {
    pub spec: T,
    pub function: Value,
}

#[derive(Clone, Debug)]
pub struct Budget {
    pub faults: u32,
    pub because: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Class {
    pub name: String,
    /// Its first base.
    pub base: Option<u32>,
    /// The ancestors that an exception class has only through further bases.
    pub other_ancestors: Vec<u32>,
    /// Which `class` statement made it; `None` for a built-in exception.
    pub definition: Option<u32>,
    /// Otherwise it is an exception class.
    pub is_service: bool,
    pub ordered: bool,
    pub local: bool,
    /// Whether it or an ancestor is defined in the prelude or a contract.
    pub has_library_code: bool,
    /// Whether it or a base is the user's.
    pub has_users_code: bool,
    /// Methods and constants, with the inherited ones.
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub name: Name,
    pub value: Value,
    pub is_event: bool,
}

impl Class {
    pub fn member(&self, name: Name) -> Option<Value> {
        self.members.iter().find(|member| member.name == name).map(|member| member.value)
    }

    pub fn events(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_event)
    }
}

/// A service.
#[derive(Clone, Debug)]
pub struct Instance {
    /// Empty until it is assigned to a variable.
    pub name: String,
    pub class: u32,
    /// Its attributes as the top level left them.
    pub attributes: Value,
    /// Whether it is a table that watches for lost updates.
    pub watches_updates: bool,
    pub place: Option<Place>,
}

/// A request.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub spec: Request,
    /// The role whose `receives` lists it.
    pub handler: Option<usize>,
    /// Its attributes: `id`, `payload`, `may_reject`, `after`, then the envelope.
    pub fields: Vec<(String, Value)>,
    pub place: Option<Place>,
}

impl Delivery {
    /// The fields that every request has.
    pub const FIELDS: [&str; 4] = ["id", "payload", "may_reject", "after"];

    pub fn new(spec: Request, values: [Value; 4], place: Option<Place>) -> Self {
        Self {
            spec,
            handler: None,
            fields: Self::FIELDS.map(str::to_owned).into_iter().zip(values).collect(),
            place,
        }
    }

    pub fn id(&self) -> Value {
        self.fields[0].1
    }

    pub fn payload(&self) -> Value {
        self.fields[1].1
    }

    pub fn field(&self, name: &str) -> Option<Value> {
        self.fields.iter().find(|(field, _)| field == name).map(|&(_, value)| value)
    }
}

impl World {
    /// A world with only the built-in exception classes.
    pub fn new() -> Self {
        let class = |exc: &Exc| Class {
            name: exc.name().to_owned(),
            base: exc.base().map(|base| base as u32),
            ..Class::default()
        };
        Self { classes: Exc::ALL.iter().map(class).collect(), ..Self::default() }
    }

    pub fn class(&self, class: u32) -> &Class {
        &self.classes[class as usize]
    }

    pub fn class_of(&self, service: u32) -> &Class {
        self.class(self.services[service as usize].class)
    }

    pub fn has_handler(&self) -> bool {
        self.roles.iter().any(|role| role.spec.kind == RoleKind::Handler)
    }

    /// A class, then its base, and so on.
    pub fn lineage(&self, class: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(class), |&class| self.class(class).base)
    }

    pub fn inherits(&self, class: u32, ancestor: u32) -> bool {
        self.lineage(class).any(|class| class == ancestor)
            || self.class(class).other_ancestors.contains(&ancestor)
    }
}
