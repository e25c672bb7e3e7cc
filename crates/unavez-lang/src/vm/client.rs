//! The caller's side of a service: its `__client__`, and the connection that a timeout closes.

use unavez_engine::MAX_SERVICES;

use super::args::Args;
use super::{Frame, Machine, Mode};
use crate::compiler::Place;
use crate::value::{Exc, Kind, Name, Res, Trap, Value};

/// Added to the service of a [`Value::Guard`] once its block has lost its connection.
pub(super) const CLOSED: u32 = MAX_SERVICES as u32;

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
        let keywords = self.heap.make(Kind::Tuple, names)?;
        let values = arguments.map_or(Ok(Value::None), |values| self.heap.make(Kind::Tuple, values))?;
        let send = self
            .heap
            .make(Kind::Method, &[Value::Service(service), Value::Name(method), keywords, values])?;
        let by_name = self.by_name(service, method, names, arguments.unwrap_or_default())?;
        let method = self.heap.string(self.unit.name(method))?;
        self.stack.extend([Value::Unbound, send, method, by_name]);
        self.enter_method(service, client, 3, &[])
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

    /// A client calls its `send`, which holds the call's keywords and arguments.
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
        let harmless = self.heap.truth(harmless.or(Value::Bool(false)));
        self.send(
            service,
            method,
            self.heap.parts(keywords).to_vec(),
            self.heap.parts(arguments).to_vec(),
            harmless,
        )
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
