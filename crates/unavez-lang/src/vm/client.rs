//! The caller's side of a service: its `__client__`, and the connection that a timeout closes.

use unavez_engine::{MAX_SERVICES, Opaque, Packed, View};

use super::args::Args;
use super::{Call, Frame, Machine, Mode};
use crate::compiler::Place;
use crate::value::{Exc, Kind, Name, Res, Sharing, Trap, Value, refuse};

/// Added to the service of a [`Value::Guard`] once its block has lost its connection.
pub(super) const CLOSED: u32 = MAX_SERVICES as u32;
/// Added to it until the block's first call, if the service has a client.
pub(super) const UNUSED: u32 = 2 * CLOSED;

fn is_client(frame: &Frame) -> bool {
    frame.code.class.is_some() && frame.code.name == "__client__"
}

impl Machine<'_> {
    pub(super) fn in_client(&self) -> bool {
        self.frames.last().is_some_and(is_client)
    }

    /// The `__client__` that the running code's calls to this service go through.
    pub(super) fn client(&self, service: u32) -> Option<Value> {
        let applies = matches!(self.mode, Mode::Attempt(_)) && !self.in_client();
        self.special(service, "__client__").filter(|_| applies).map(|(_, function)| function)
    }

    /// The innermost line of the user's code, outside any client.
    pub(super) fn place_of_call(&self) -> Option<Place> {
        let callers = self.frames.split(is_client).next()?;
        let frame = callers.iter().rev().find(|frame| self.unit.is_users(frame.code))?;
        Some(frame.code.place_of(frame.current()))
    }

    /// Calls `client(send, method, arguments)`. With no `arguments`, `send` times out at once.
    pub(super) fn enter_client(
        &mut self,
        service: u32,
        client: Value,
        method: Name,
        names: &[Value],
        arguments: Option<&[Value]>,
    ) -> Res<()> {
        let is_first = Value::Bool(self.use_blocks(service));
        let keywords = self.heap.make(Kind::Tuple, &[&[is_first], names].concat())?;
        let values = arguments.map_or(Ok(Value::None), |values| self.heap.make(Kind::Tuple, values))?;
        let send = self
            .heap
            .make(Kind::Method, &[Value::Service(service), Value::Name(method), keywords, values])?;
        let by_name = self.by_name(service, method, names, arguments.unwrap_or_default())?;
        let method = self.heap.string(self.unit.name(method))?;
        self.stack.extend([Value::Unbound, send, method, by_name]);
        self.enter_method(service, client, 3, &[])
    }

    /// What marks a `with` block on this service on the stack.
    pub(super) fn new_guard(&self, service: u32) -> Value {
        Value::Guard(if self.client(service).is_some() { service + UNUSED } else { service })
    }

    /// Notes a call in the open blocks on this service. Returns whether it is the first in all of them.
    fn use_blocks(&mut self, service: u32) -> bool {
        let was_used = self.stack.contains(&Value::Guard(service));
        let unused = self.stack.iter_mut().filter(|value| **value == Value::Guard(service + UNUSED));
        unused.map(|guard| *guard = Value::Guard(service)).count() > 0 && !was_used
    }

    /// The given arguments of a call, as a dict by the names of their parameters.
    fn by_name(&mut self, service: u32, method: Name, names: &[Value], arguments: &[Value]) -> Res<Value> {
        let code = self.code_of(self.world.class_of(service).member(method).expect("the method was found"));
        let (positional, named) = arguments.split_at(arguments.len() - names.len());
        let mut pairs = Vec::new();
        for (parameter, &value) in code.variables[1..code.signature.positional].iter().zip(positional) {
            pairs.extend([self.heap.string(parameter)?, value]);
        }
        pairs.extend(names.iter().zip(named).flat_map(|(&name, &value)| [name, value]));
        self.heap.build(Kind::Dict, &pairs)
    }

    /// A client calls its `send`, which holds whether the call is its block's first, its keywords and its arguments.
    pub(super) fn send_for_client(
        &mut self,
        service: u32,
        method: Name,
        [keywords, arguments]: [Value; 2],
        count: usize,
        names: &[Value],
    ) -> Res<()> {
        let options = self.stack.split_off(self.stack.len() - count);
        self.pop();
        let (positional, named) = options.split_at(count - names.len());
        let [harmless] = self.bind(&Args { function: "send", positional, names, named }, 0, ["harmless"])?;
        if arguments == Value::None {
            return self.time_out();
        }
        let (&is_first, keywords) = self.heap.parts(keywords).split_first().expect("a client was entered");
        let harmless = match harmless {
            Value::Unbound => false,
            Value::Bool(harmless) => harmless,
            Value::Str(text) if self.heap.str(text) == "in a block" => {
                self.stack.contains(&Value::Guard(service))
            }
            Value::Str(text) if self.heap.str(text) == "first in a block" => is_first == Value::Bool(true),
            other => {
                let help = r#"use True, False, "in a block" or "first in a block""#;
                return Err(refuse(format!("`harmless` cannot be {}", self.show(other)), help));
            }
        };
        self.send(service, method, keywords.to_vec(), self.heap.parts(arguments).to_vec(), harmless)
    }

    /// The call `__disconnect__(closed, late)`. It is within a block if the late one is.
    pub fn disconnect(&mut self, service: u32, closed: Opaque, late: Option<View>) -> Res<Packed> {
        let (method, _) = self.special(service, "__disconnect__").expect("the service has connections");
        let (closed, mut within) = (Value::Opaque(self.heap.opaque(closed)?), false);
        let late = late.map_or(Ok(Value::Bool(false)), |late| {
            let late = Call::unpack(late, &mut self.heap)?;
            let name = self.heap.string(self.unit.name(late.method))?;
            let arguments = self.by_name(service, late.method, &late.names, &late.arguments)?;
            within = late.within;
            self.heap.make(Kind::Tuple, &[name, arguments])
        })?;
        let (names, arguments) = (Vec::new(), vec![closed, late]);
        let call = Call { method, within, caught: 0, reads: Value::Unbound, names, arguments };
        self.pack(Sharing::Functions, |packer| call.write(packer))
    }

    pub(super) fn time_out(&mut self) -> Res<()> {
        Err(Box::new(Trap::Raise(self.new_exception(Exc::Timeout as u32, &[])?)))
    }

    /// A call has timed out. If the service has connections, its open blocks have lost theirs.
    pub(super) fn close_blocks(&mut self, service: u32) {
        if self.special(service, "__disconnect__").is_some() {
            let open = self.stack.iter_mut().filter(|value| **value == Value::Guard(service));
            open.for_each(|guard| *guard = Value::Guard(service + CLOSED));
        }
    }

    pub(super) fn is_in_closed_block(&self, service: u32) -> bool {
        self.stack.contains(&Value::Guard(service + CLOSED))
    }

    /// Leaves a block that has lost its connection: no call is made, and it cannot end well.
    pub(super) fn exit_closed_block(&mut self, service: u32, error: Value) -> Res<()> {
        if error != Value::None {
            self.push(Value::None);
            return Ok(());
        }
        match self.client(service).zip(self.special(service, "__exit__")) {
            Some((client, (exit, _))) => self.enter_client(service, client, exit, &[], None),
            None => self.time_out(),
        }
    }
}
