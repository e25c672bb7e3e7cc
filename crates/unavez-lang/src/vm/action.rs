//! What an action is for: a request, its id, a part of its operation, or something that nobody requested.

use std::cell::RefCell;

use unavez_engine::{Deed, Target};

use super::{Machine, Mode};
use crate::value::{Kind, Printer, Res, Value, refuse, truncate};
use crate::world::Placed;

/// A value as `effect`, `undo`, `escalate` and `operation` understand it.
struct Action {
    /// A request of its operation.
    request: Option<usize>,
    /// The names of the part, or the value that nobody requested.
    names: Vec<Value>,
    id: Value,
}

impl Machine<'_> {
    fn action(&mut self, value: Value) -> Res<Action> {
        let value = if value.is(Kind::Operation) { self.heap.parts(value)[2] } else { value };
        if let Some(request) = self.request_for(value)? {
            return Ok(self.whole(request));
        }
        if value == Value::None
            || value.is_callable()
            || matches!(value, Value::Service(_))
            || !self.heap.is_key(value)
        {
            return Err(refuse(
                format!("an action cannot be for {}", self.show(value)),
                "pass a request, its id, a part such as `(req, \"receipt\")`, or a name such as `\"digest-monday\"`",
            ));
        }
        if value.is(Kind::Tuple)
            && let [first, names @ ..] = &self.heap.copied(value.id())?[..]
            && !names.is_empty()
            && let Some(request) = self.request_for(*first)?
        {
            let id = self.heap.make(Kind::Tuple, &[&[self.whole(request).id], names].concat())?;
            let part = Action { request: Some(request), names: names.to_vec(), id };
            return Ok(self.request_for(id)?.map_or(part, |declared| self.whole(declared)));
        }
        Ok(Action { request: None, names: vec![value], id: value })
    }

    fn whole(&self, request: usize) -> Action {
        Action { request: Some(request), names: Vec::new(), id: self.world.requests[request].id() }
    }

    /// The request that a value is, or the first one whose id it is.
    fn request_for(&self, value: Value) -> Res<Option<usize>> {
        if let Value::Request(request) = value {
            return Ok(Some(request as usize));
        }
        let mut first = None;
        for (at, request) in self.world.requests.iter().enumerate() {
            if self.heap.equal(request.id(), value)?
                && !self
                    .heap
                    .equal(self.world.requests[*first.get_or_insert(at)].payload(), request.payload())?
            {
                return Err(refuse(
                    format!(
                        "the requests with the id {} have different payloads, so the id does not say which is meant",
                        self.show(value)
                    ),
                    "store and pass the request itself",
                ));
            }
        }
        Ok(first)
    }

    /// `operation(value)`
    pub(super) fn operation(&mut self, value: Value) -> Res<Value> {
        let Action { request, names, id } = self.action(value)?;
        match request.map_or(Value::None, |request| Value::Request(request as u32)) {
            request @ Value::Request(_) if names.is_empty() => Ok(request),
            _ if value.is(Kind::Operation) => Ok(value),
            request => self.heap.make(Kind::Operation, &[id, request, value]),
        }
    }

    /// The request behind what `operation` gave, if there is one.
    fn request_of(&self, operation: Value) -> Option<u32> {
        let request = self.heap.parts(operation).get(1).copied().unwrap_or(operation);
        if let Value::Request(request) = request { Some(request) } else { None }
    }

    /// The payload of what `operation` gave.
    pub(super) fn payload(&self, operation: Value) -> Value {
        let Some(request) = self.request_of(operation) else { return Value::None };
        if self.heap.ids().is_some_and(|ids| ids.stand_in(request).is_some()) {
            self.heap.tells_apart.set(true);
        }
        self.world.requests[request as usize].payload()
    }

    /// A value that equals another's just when their payloads are equal, and tells no operations apart.
    pub(super) fn stand_in(&self, operation: Value) -> Value {
        let request = self.request_of(operation).and_then(|request| self.heap.ids()?.stand_in(request));
        request.map_or_else(|| self.payload(operation), Value::Request)
    }

    /// Whether `operation(value)` is certain to succeed.
    pub(super) fn is_plain_action(&self, value: Value) -> bool {
        let first = self.heap.parts(value).first().copied().filter(|_| value.is(Kind::Tuple));
        let is_name = |name: Value| matches!(name, Value::Str(_) | Value::Int(_) | Value::Request(_));
        let no_tuple_ids = || self.world.requests.iter().all(|request| !request.id().is(Kind::Tuple));
        let head = first.unwrap_or(value);
        is_name(head)
            && self.request_for(head).is_ok()
            && (first.is_none() || self.heap.is_key(value) && no_tuple_ids())
    }

    /// The id of the whole operation that an action belongs to.
    pub(super) fn operation_id(&mut self, value: Value) -> Res<Value> {
        let action = self.action(value)?;
        Ok(action.request.map_or(action.id, |request| self.whole(request).id))
    }

    pub(super) fn target(&mut self, value: Value) -> Res<Target> {
        let Action { request, names, .. } = self.action(value)?;
        let opaques = RefCell::new(Vec::new());
        let names = names.into_iter().map(|name| self.plainest(name)).collect::<Res<Vec<_>>>()?;
        let labels = |opaque| {
            opaques.borrow_mut().push(opaque);
            self.env.label(opaque)
        };
        let printer = Printer { labels: Some(&labels), ..self.printer() };
        let shown = names.iter().map(|&name| printer.repr(name)).collect::<Res<Vec<_>>>()?;
        Ok(Target { request, name: (!shown.is_empty()).then(|| shown.join(", ")), opaques: opaques.take() })
    }

    /// The text of a part's names, as [`Target::name`] has it.
    pub(super) fn part_name(&mut self, names: &[Value]) -> Res<String> {
        let shown = names.iter().map(|&name| self.plainest(name).map(|name| self.show(name)));
        Ok(shown.collect::<Res<Vec<_>>>()?.join(", "))
    }

    /// One spelling for keys that are equal, such as `1`, `1.0` and `True`.
    fn plainest(&mut self, key: Value) -> Res<Value> {
        match key {
            Value::Bool(b) => Ok(Value::Int(b.into())),
            Value::Float(x) if x.get().fract() == 0.0 => Ok(truncate(x.get()).unwrap_or(key)),
            Value::Obj(kind, id) => {
                let items = self.heap.copied(id)?.into_iter().map(|item| self.plainest(item));
                let items = items.collect::<Res<Vec<_>>>()?;
                self.heap.make(kind, &items)
            }
            _ => Ok(key),
        }
    }

    pub(super) fn deed(&mut self, deed: Deed, value: Value) -> Res<()> {
        let target = self.target(value)?;
        let Mode::Setup(service) = self.mode else { return Ok(self.env.deed(deed, target)?) };
        // What the value means is known only once all requests are declared.
        let deed = Placed { item: (service as usize, deed, value), place: self.place() };
        self.world.to_mut().deeds.push(deed);
        Ok(())
    }

    /// What the services did at the top level.
    pub fn initial_deeds(&mut self) -> Res<Vec<(usize, Deed, Target)>> {
        let deeds = self.world.deeds.clone();
        let resolve = |Placed { item: (service, deed, value), place }| match self.target(value) {
            Ok(target) => Ok((service, deed, target)),
            Err(trap) => Err(self.unit.locate(crate::load::error_in(*trap), place).into()),
        };
        deeds.into_iter().map(resolve).collect()
    }
}
