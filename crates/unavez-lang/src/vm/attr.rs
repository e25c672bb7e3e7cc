//! Attributes, and who may see them.

use unavez_engine::ModelError;

use super::{Machine, Mode, methods};
use crate::compiler::Unit;
use crate::suggest::{did_you_mean, nearest_or_all};
use crate::value::{Builtin, Exc, Kind, Name, Res, Trap, Value, refuse, throw};
use crate::world::{Class, Delivery};

fn public_methods<'a>(unit: &'a Unit, class: &Class) -> Vec<&'a str> {
    let methods = class.members.iter().filter(|member| member.value.is(Kind::Function) && !member.is_event);
    methods.map(|member| unit.name(member.name)).filter(|it| !it.starts_with('_')).collect()
}

/// The error for a method that a service's class does not have.
pub fn no_such_method(unit: &Unit, class: &Class, name: &str) -> ModelError {
    let public = public_methods(unit, class);
    let error = ModelError::new(format!("{} has no method `{name}`", class.name));
    ModelError { help: nearest_or_all(name, &public, "its methods are:"), ..error }
}

impl Machine<'_> {
    pub(super) fn type_name(&self, value: Value) -> &str {
        match value {
            Value::Service(service) => &self.world.class_of(service).name,
            Value::Obj(Kind::Exception, _) => &self.world.class(self.heap.class_of(value)).name,
            _ => value.type_name(),
        }
    }

    /// CPython's `TypeError` for a value that is used as a collection; for a service, what to use instead.
    pub(super) fn not_a_collection(&self, value: Value, message: String) -> Box<Trap> {
        let Value::Service(service) = value else { return throw(Exc::TypeError, message) };
        let class = self.world.class_of(service);
        let methods = public_methods(self.unit, class);
        let help = if matches!(self.mode, Mode::Attempt(_) | Mode::TopLevel) && !methods.is_empty() {
            format!("call one of its methods: {}", methods.join(", "))
        } else {
            "use one of its attributes, as in `db.rows`".to_owned()
        };
        ModelError::new(format!("{} is a service, not a collection", class.name)).help(help).into()
    }

    #[inline]
    pub(super) fn attribute(&mut self, object: Value, name: Name) -> Res<Value> {
        match object {
            Value::Service(service) => self.service_attribute(service, name),
            _ => self.plain_attribute(object, name),
        }
    }

    fn plain_attribute(&mut self, object: Value, name: Name) -> Res<Value> {
        let text = self.unit.name(name);
        match object {
            Value::Request(_) if text == "payload" && self.misses_payload() => Err(refuse(
                "this reads `payload`, but no request declares one, so it is always None",
                "declare the requests, as in `request(\"order-1\", payload=100)`",
            )),
            Value::Request(_) | Value::Obj(Kind::Operation, _) if text == "payload" => {
                Ok(self.payload(object))
            }
            Value::Obj(Kind::Operation, id) if text == "id" => Ok(self.heap.items(id)[0]),
            Value::Request(request) => {
                let request = &self.world.requests[request as usize];
                request.field(text).ok_or_else(|| {
                    let fields: Vec<&str> = request.fields.iter().map(|(field, _)| field.as_str()).collect();
                    let error =
                        ModelError::new(format!("the request {} has no field `{text}`", request.spec.label));
                    ModelError { help: nearest_or_all(text, &fields, "its fields are:"), ..error }.into()
                })
            }
            Value::Obj(Kind::Exception, id) if text == "args" => Ok(self.heap.items(id)[1]),
            Value::Class(class) if let Some(member) = self.world.class(class).member(name) => Ok(member),
            _ if methods::of(object).contains(&text) => {
                self.heap.make(Kind::Method, &[object, Value::Name(name)])
            }
            _ => Err(self.no_attribute(object, text)),
        }
    }

    /// Services read the payload whether or not there is one. An attempt that does counts on it.
    fn misses_payload(&self) -> bool {
        !self.world.declares_payload && matches!(self.mode, Mode::Attempt(_)) && self.runs_for_user()
    }

    fn no_attribute(&self, object: Value, name: &str) -> Box<Trap> {
        let what = self.type_name(object);
        if object == Value::None || methods::belongs_elsewhere(object, name) {
            return throw(Exc::AttributeError, format!("'{what}' object has no attribute '{name}'"));
        }
        let help = match object.kind() {
            Some(Kind::Operation) => Some("it has an `id` and a `payload`".to_owned()),
            _ if Delivery::FIELDS.contains(&name) => Some(
                "that is a field of a request: pass `req` itself, or read it from `operation(x)`".to_owned(),
            ),
            Some(Kind::Exception) => Some("what it was raised with is in `args`".to_owned()),
            Some(Kind::Dict) => did_you_mean(name, methods::of(object).iter().copied())
                .or_else(|| Some(format!("to read an entry, write `[\"{name}\"]`"))),
            _ => nearest_or_all(name, methods::of(object), "its methods are:"),
        };
        ModelError { help, ..ModelError::new(format!("a value of type {what} has no attribute `{name}`")) }
            .into()
    }

    /// The attributes of a service, if the running code may see them.
    #[inline]
    pub(super) fn attributes(&mut self, service: u32) -> Res<Option<Value>> {
        match self.unpacked.iter().find(|(unpacked, _)| *unpacked == service) {
            Some(&(_, attributes)) => Ok(Some(attributes)),
            None => self.other_attributes(service),
        }
    }

    fn other_attributes(&mut self, service: u32) -> Res<Option<Value>> {
        let initial = self.world.services[service as usize].attributes;
        match self.mode {
            Mode::TopLevel => Ok(Some(initial)),
            Mode::Setup(running) if running == service => Ok(Some(initial)),
            Mode::Attempt(_) if self.in_client() => Ok(Some(initial)),
            Mode::Predicate if self.world.class_of(service).local => Err(refuse(
                format!(
                    "each process has its own {}, so an invariant or a goal cannot read it",
                    self.world.services[service as usize].name
                ),
                "check it with an `assert` in one of its methods",
            )),
            Mode::Predicate => {
                self.env.reads(service as usize);
                let first = self.heap.next_id();
                let attributes = self.heap.unpack_state(self.states[service as usize])?;
                self.heap.lock_since(first);
                self.unpacked.push((service, attributes));
                Ok(Some(attributes))
            }
            _ => Ok(None),
        }
    }

    fn service_attribute(&mut self, service: u32, name: Name) -> Res<Value> {
        let attributes = self.attributes(service)?;
        if let Some(value) = attributes.and_then(|attributes| self.heap.attribute(attributes, name)) {
            return Ok(value);
        }
        // The top level may set the first state, but calls a method from outside, as an attempt does.
        let inside = attributes.is_some() && self.mode != Mode::TopLevel;
        let may_see = inside || !self.unit.name(name).starts_with('_');
        match self.world.class_of(service).member(name) {
            Some(function @ Value::Obj(Kind::Function, _)) if may_see => {
                self.bound_method(service, name, function)
            }
            Some(constant) if attributes.is_some() && !constant.is(Kind::Function) => Ok(constant),
            _ => Err(self.hidden_attribute(service, name, attributes).into()),
        }
    }

    pub(super) fn bound_method(&mut self, service: u32, name: Name, function: Value) -> Res<Value> {
        self.heap.make(Kind::Method, &[Value::Service(service), Value::Name(name), function])
    }

    fn hidden_attribute(&self, service: u32, name: Name, visible: Option<Value>) -> ModelError {
        let (class, text) = (self.world.class_of(service), self.unit.name(name));
        let member = class.member(name);
        if member.is_some_and(|member| member.is(Kind::Function)) {
            return ModelError::new(format!(
                "`{text}` starts with `_`, so only the service itself can call it"
            ))
            .help("call one of its other methods, or rename this one");
        }
        if let Some(attributes) = visible {
            let stored = self.heap.attributes(attributes).map(|(name, _)| name);
            let names = stored.chain(class.members.iter().map(|member| member.name));
            let help = did_you_mean(text, names.map(|name| self.unit.name(name)));
            return ModelError::new(format!("{} has no attribute `{text}`", class.name))
                .help(help.unwrap_or_else(|| "give it a first value in `__init__`".to_owned()));
        }
        if member.is_none()
            && self.heap.attribute(self.world.services[service as usize].attributes, name).is_none()
        {
            return no_such_method(self.unit, class, text);
        }
        ModelError::new(format!("`{text}` is state of the service, which only it and predicates can see"))
            .help("call a method that returns it")
    }

    /// Sets an attribute, or deletes it.
    pub(super) fn store_attribute(&mut self, object: Value, name: Name, value: Option<Value>) -> Res<()> {
        let text = self.unit.name(name);
        let attributes = match object {
            Value::Service(service) => self.attributes(service)?.ok_or_else(|| {
                refuse(format!("only the service itself can change `{text}`"), "call a method that does it")
            })?,
            _ => {
                let message =
                    format!("the attributes of a value of type {} cannot be changed", self.type_name(object));
                return Err(refuse(message, "only a service has attributes of its own; use a dict"));
            }
        };
        let (table, key) = ((Kind::Instance, attributes.id()), Value::Name(name));
        match value {
            Some(value) => self.heap.insert(table, &[key, value]),
            None => self.heap.remove(table, key)?.map(drop).ok_or_else(|| {
                throw(
                    Exc::AttributeError,
                    format!("'{}' object has no attribute '{text}'", self.type_name(object)),
                )
            }),
        }
    }

    /// `super().name`, in a method of that `class` statement.
    pub(super) fn inherited(&mut self, this: Value, definition: u32, name: Name) -> Res<Value> {
        let misused =
            || refuse("`super()` needs `self` to be a service of this class", "do not assign to `self`");
        let Value::Service(service) = this else { return Err(misused()) };
        let mut lineage =
            self.world.lineage(self.world.services[service as usize].class).map(|it| self.world.class(it));
        let class = lineage.find(|class| class.definition == Some(definition)).ok_or_else(misused)?;
        let base = class.base.map(|base| self.world.class(base));
        drop(lineage);
        match (base.and_then(|base| base.member(name)), self.unit.name(name)) {
            (Some(function @ Value::Obj(Kind::Function, _)), _) => self.bound_method(service, name, function),
            (Some(constant), _) => Ok(constant),
            (None, "__init__") => Ok(Value::Builtin(Builtin::EmptyInit)),
            (None, text) => Err(match base {
                Some(base) => no_such_method(self.unit, base, text).into(),
                None => refuse(format!("{} has no base class", class.name), "call the method on `self`"),
            }),
        }
    }
}
