//! Classes, their instances, and `with` blocks.

use unavez_engine::MAX_SERVICES;

use super::client::{CLOSED, UNUSED};
use super::{Machine, Mode};
use crate::limits;
use crate::value::{Exc, Kind, Res, Value, refuse, throw};
use crate::world::{Class, Instance, Member};

impl Machine<'_> {
    pub(super) fn define_class(&mut self, definition: u32) -> Res<()> {
        let def = &self.unit.classes[definition as usize];
        let values = self.stack.split_off(self.stack.len() - def.members.len());
        let [base, ordered, local] = self.operands();
        let (base, other_ancestors) = self.split_bases(base)?;
        let base = match base {
            Value::Unbound => None,
            Value::Class(base) if self.world.lineage(base).count() < limits::DEPTH => Some(base),
            Value::Class(_) => {
                return Err(refuse("this class has too many ancestors", "flatten the hierarchy"));
            }
            _ => {
                return Err(refuse(
                    "a base class must be a service or an exception class",
                    "use a dict for plain data",
                ));
            }
        };
        let inherited = base.map(|base| self.world.class(base).clone());
        self.heap.spend(100 + inherited.as_ref().map_or(0, |base| base.members.len()) + values.len())?;
        let is_service = inherited.as_ref().map_or(def.decorated, |base| base.is_service);
        if !is_service && base.is_none() {
            let help = "write `@service` above it, derive it from `Exception`, or use a dict for plain data";
            return Err(refuse(
                format!("the class {} is neither a service nor an exception", def.name),
                help,
            ));
        }
        if !is_service && def.decorated {
            return Err(refuse(
                "an exception class cannot be a service",
                "remove `@service`, or the base class",
            ));
        }
        if !is_service && !values.is_empty() {
            let help = "make its body `pass`; what it is raised with is in `args`";
            return Err(refuse("an exception class cannot have methods or attributes", help));
        }
        let mut class = Class {
            name: def.name.clone(),
            base,
            definition: Some(definition),
            is_service,
            ..inherited.unwrap_or_default()
        };
        class.other_ancestors.extend(other_ancestors);
        class.other_ancestors.sort_unstable();
        class.other_ancestors.dedup();
        class.ordered = self.heap.truth(ordered.or(Value::Bool(class.ordered)));
        class.local = self.heap.truth(local.or(Value::Bool(class.local)));
        class.has_library_code |= !self.runs_for_user();
        class.has_users_code |= self.runs_for_user();
        for (&(name, is_event), value) in def.members.iter().zip(values) {
            let member = Member { name, value, is_event };
            match class.members.iter_mut().find(|member| member.name == name) {
                Some(overridden) => *overridden = member,
                None => class.members.push(member),
            }
        }
        self.push(Value::Class(self.world.classes.len() as u32));
        self.world.to_mut().classes.push(class);
        Ok(())
    }

    /// The first base, and every class that the further ones stand for.
    fn split_bases(&self, bases: Value) -> Res<(Value, Vec<u32>)> {
        let [first, further @ ..] = (if bases.is(Kind::Tuple) { self.heap.parts(bases) } else { &[] }) else {
            return Ok((bases, Vec::new()));
        };
        let exception = |&base: &Value| match base {
            Value::Class(class) if !self.world.class(class).is_service => Ok(class),
            _ => Err(refuse("only an exception class can have several bases", "keep one of them")),
        };
        exception(first)?;
        let mut ancestors = Vec::new();
        for base in further {
            let class = exception(base)?;
            ancestors
                .extend(self.world.lineage(class).chain(self.world.class(class).other_ancestors.clone()));
            self.heap.spend(ancestors.len())?;
        }
        Ok((*first, ancestors))
    }

    pub(super) fn instantiate(&mut self, class: u32, count: usize, names: &[Value]) -> Res<()> {
        if !self.world.class(class).is_service {
            return self.native("an exception", count, names, |this, args| {
                this.new_exception(class, args.unnamed()?)
            });
        }
        if self.mode != Mode::TopLevel {
            return Err(refuse(
                "a service can be made only at the top level",
                "make it there, and use its name here",
            ));
        }
        if self.world.services.len() == MAX_SERVICES {
            return Err(refuse(
                format!("a model can have at most {MAX_SERVICES} services"),
                "merge some of them",
            ));
        }
        let service = self.world.services.len() as u32;
        let attributes = self.heap.make(Kind::Instance, &[])?;
        let instance =
            Instance { name: String::new(), class, attributes, watches_updates: false, place: self.place() };
        self.world.to_mut().services.push(instance);
        if self.call_special(service, "__init__", count, names)? {
            if self.peek(0) != Value::None {
                return Err(throw(Exc::TypeError, "__init__() should return None"));
            }
        } else if count > 0 {
            return Err(throw(
                Exc::TypeError,
                format!("{}() takes no arguments", self.world.class(class).name),
            ));
        }
        self.pop();
        self.push(Value::Service(service));
        Ok(())
    }

    pub(super) fn special(&self, service: u32, name: &str) -> Option<(crate::value::Name, Value)> {
        let name = self.unit.find_name(name)?;
        let function = self.world.class_of(service).member(name)?;
        function.is(Kind::Function).then_some((name, function))
    }

    /// Calls one of the methods that the language itself calls, if the service has it.
    fn call_special(&mut self, service: u32, name: &str, count: usize, names: &[Value]) -> Res<bool> {
        let Some((name, function)) = self.special(service, name) else { return Ok(false) };
        let callee = self.stack.len() - count - 1;
        self.stack[callee] = self.bound_method(service, name, function)?;
        self.call(count, names).map(|()| true)
    }

    pub(super) fn enter_block(&mut self) -> Res<()> {
        match self.peek(0) {
            Value::Service(service) if self.special(service, "__exit__").is_some() => {
                self.call_special(service, "__enter__", 0, &[]).map(drop)
            }
            other => Err(refuse(
                format!(
                    "`with` needs a service that has an `__exit__` method, not {}",
                    self.type_name(other)
                ),
                "use `try` and `finally`, or let the method return `self` and give the service an `__exit__`",
            )),
        }
    }

    pub(super) fn exit_block(&mut self, guard: usize) -> Res<()> {
        let Value::Guard(service) = std::mem::replace(&mut self.stack[guard], Value::Unbound) else {
            unreachable!("a block is closed once")
        };
        let (error, service) = (self.pop(), service % UNUSED);
        if let Some(service) = service.checked_sub(CLOSED) {
            return self.exit_closed_block(service, error);
        }
        let class = error.given().map_or(Value::None, |error| Value::Class(self.heap.class_of(error)));
        self.stack.extend([Value::Unbound, class, error, Value::None]);
        self.call_special(service, "__exit__", 3, &[]).map(drop)
    }
}
