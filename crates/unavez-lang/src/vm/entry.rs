//! The executions that the loader and the engine ask for.

use std::borrow::Cow;

use unavez_engine::{Halt, ModelError, Packed, RoleKind, Served, Stop, View};

use super::observe::Observer;
use super::{Call, Machine, Mode, Outside};
use crate::compiler::{Op, Unit};
use crate::load::error_in;
use crate::value::{Exc, Heap, Kind, Res, Sharing, Store, Trap, Unpacker, Value};
use crate::world::World;

const ANSWERS: &str = "return DONE, ACCEPTED, REJECTED or RETRY";

impl<'a> Machine<'a> {
    /// Runs the top level of a file.
    pub fn top_level(unit: &Unit, world: &mut World, store: &mut Store, code: usize) -> Result<(), Halt> {
        Self::at_top_level(unit, world, store, |machine| {
            let function = machine.heap.make(Kind::Function, &[Value::count(code)])?;
            machine.run_function(function, &[]).map(drop)
        })
    }

    /// Does work that may still change the world and its constants.
    pub fn at_top_level<T>(
        unit: &Unit,
        world: &mut World,
        store: &mut Store,
        work: impl FnOnce(&mut Machine) -> Res<T>,
    ) -> Result<T, Halt> {
        let (heap, outside) = (Heap::top_level(std::mem::take(store)), &mut Outside);
        let mut machine = Machine::with(unit, Cow::Owned(std::mem::take(world)), heap, outside);
        let result = work(&mut machine).map_err(|trap| machine.halt(*trap));
        (*world, *store) = (machine.world.into_owned(), machine.heap.into_store());
        result
    }

    /// Runs one of the functions below, and turns what else ends it into a [`Halt`].
    pub fn execute<T>(mut self, execution: impl FnOnce(&mut Self) -> Res<T>) -> Result<T, Halt> {
        let result = execution(&mut self).map_err(|trap| self.halt(*trap));
        if self.heap.tells_apart.get() {
            self.env.tells_apart();
        }
        result
    }

    pub(super) fn run_function(&mut self, function: Value, arguments: &[Value]) -> Res<Value> {
        self.push(function);
        self.stack.extend(arguments);
        self.call(arguments.len(), &[])?;
        self.run(0)
    }

    pub fn start(&mut self, role: usize, request: Option<usize>) -> Res<Stop> {
        self.mode = Mode::Attempt(role);
        let request = request.map(|request| Value::Request(request as u32));
        let result = self.run_function(self.world.roles[role].function, request.as_slice());
        self.stop(result)
    }

    pub fn resume(&mut self, local: View, reply: Option<View>) -> Res<Stop> {
        let result = self.run_on(local, reply);
        self.stop(result)
    }

    pub(super) fn run_on(&mut self, local: View, reply: Option<View>) -> Res<Value> {
        let service = self.unpack_attempt(local)?;
        let reply = match (reply, service) {
            (Some(reply), _) => {
                let (outcome, reads) = unpack_whole_reply(reply, &mut self.heap)?;
                self.reads = reads.or(self.reads);
                outcome
            }
            (None, None) => Ok(Value::None),
            (None, Some(service)) => {
                self.close_blocks(service);
                Err(self.new_exception(Exc::Timeout as u32, &[])?)
            }
        };
        match reply {
            Ok(result) => {
                self.push(result);
                self.run(0)
            }
            Err(exception) => self.unwind(Trap::Raise(exception), 0).and_then(|()| self.run(0)),
        }
    }

    fn stop(&self, result: Res<Value>) -> Res<Stop> {
        match result.map_err(|trap| *trap) {
            Ok(result) => self.returned(result),
            Err(Trap::Suspend(stop)) => Ok(stop),
            Err(Trap::Raise(exception)) if !Exc::is_mistake(self.heap.class_of(exception)) => {
                let class = self.world.class(self.heap.class_of(exception)).name.clone();
                let place = self.origin(exception).map(|(code, pc)| code.place_of(pc));
                let site = place.or(self.raised.map(|(_, place)| place)).map(|place| self.unit.site(place));
                let exception =
                    if self.env.recording() { self.show_exception(exception) } else { String::new() };
                Ok(Stop::Raised { exception, class, site })
            }
            Err(other) => Err(Box::new(other)),
        }
    }

    fn show_exception(&self, exception: Value) -> String {
        self.for_reader(|printer| printer.show_exception(exception))
    }

    fn returned(&self, result: Value) -> Res<Stop> {
        let (Mode::Attempt(role), Some(frame)) = (self.mode, self.ended) else {
            unreachable!("an attempt has ended")
        };
        let place = frame.code.place_of(frame.current());
        let answer = match result {
            _ if self.world.roles[role].spec.kind != RoleKind::Handler => None,
            Value::Answer(answer) => Some(answer),
            _ if frame.code.ops[frame.current()] == Op::Finish => {
                let error =
                    ModelError::new("the handler reached its end without returning an answer").help(ANSWERS);
                return Err(self.unit.locate(error, Some(frame.code.place)).into());
            }
            _ => {
                let what = result
                    .given()
                    .map_or("no answer".to_owned(), |it| format!("{}, which is no answer", self.show(it)));
                let error = ModelError::new(format!("the handler returned {what}")).help(ANSWERS);
                return Err(self.unit.locate(error, Some(place)).into());
            }
        };
        let place =
            self.answered.filter(|&(given, _)| Some(given) == answer).map_or(place, |(_, place)| place);
        Ok(Stop::Return { answer, site: self.unit.site(place) })
    }

    /// Unpacks the service that is about to run, and returns its attributes.
    fn open_service(&mut self, mode: Mode, service: u32, state: View) -> Res<Value> {
        self.mode = mode;
        let attributes = self.heap.unpack_state(state)?;
        self.heap.watch_changes();
        self.unpacked.push((service, attributes));
        if self.env.recording() {
            self.observer = Some(Box::new(Observer::new(self, attributes)));
        }
        Ok(attributes)
    }

    pub(super) fn pack_state(&self, attributes: Value) -> Res<Packed> {
        let built_in =
            self.mode.service().is_none_or(|service| self.world.class_of(service).has_library_code);
        self.pack(Sharing::Constants, |packer| packer.attributes(attributes, built_in))
    }

    fn next_state(&self, attributes: Value, before: View) -> Res<Packed> {
        if self.heap.has_changed {
            return self.pack_state(attributes);
        }
        Ok(Packed { bytes: before.bytes.to_vec(), opaques: before.opaques.to_vec() })
    }

    pub fn serve(&mut self, service: u32, state: View, call: View) -> Res<Served> {
        let attributes = self.open_service(Mode::Method(service), service, state)?;
        let call = Call::unpack(call, &mut self.heap)?;
        let (raised, value) = match self.run_method(service, &call).map_err(|trap| *trap) {
            Ok(result) => (false, result),
            Err(Trap::Raise(exception)) => (true, exception),
            Err(Trap::Block) => {
                return Ok(Served {
                    state: self.next_state(attributes, state)?,
                    reply: None,
                    error_if_late: None,
                });
            }
            Err(other) => return Err(Box::new(other)),
        };
        self.note_result(value);
        let reply = self.pack(Sharing::Functions, |packer| {
            packer.number(raised.into());
            packer.value(value)?;
            packer.value(self.reads)
        })?;
        let class = self.heap.class_of(value);
        let unheard = raised && Exc::is_mistake(class) && call.caught >> class & 1 == 0;
        let error_if_late = unheard.then(|| Box::new(self.uncaught(value)));
        Ok(Served { state: self.next_state(attributes, state)?, reply: Some(reply), error_if_late })
    }

    pub fn event(&mut self, service: u32, event: usize, state: View) -> Res<Packed> {
        let attributes = self.open_service(Mode::Event(service), service, state)?;
        let function =
            self.world.class_of(service).events().nth(event).map_or(Value::None, |event| event.value);
        match self.run_function(function, &[Value::Service(service)]).map_err(|trap| *trap) {
            Ok(_) => {}
            Err(Trap::Raise(exception)) if !Exc::is_mistake(self.heap.class_of(exception)) => {
                let help = "an event has no caller to catch it; use `wait(condition)` or `return`";
                return Err(self.uncaught(exception).help(help).into());
            }
            Err(other) => return Err(Box::new(other)),
        }
        self.next_state(attributes, state)
    }

    pub fn predicate(&mut self, predicate: usize, states: &'a [View<'a>]) -> Res<bool> {
        (self.mode, self.states) = (Mode::Predicate, states);
        self.heap.tells_apart.set(self.heap.ids().is_some_and(|ids| ids.are_in_predicates));
        let result = self.run_function(self.world.predicates[predicate].function, &[])?;
        let place = self.ended.map(|frame| frame.code.place_of(frame.current()));
        self.verdict(result).map_err(|trap| self.unit.locate(error_in(*trap), place).into())
    }

    /// The heap of a suspended attempt, and the variables of the user's code in it that still matter.
    pub fn variables(mut self, local: View) -> Res<(Heap<'a>, Vec<(&'a str, Value)>)> {
        self.unpack_attempt(local)?;
        let mut variables = Vec::new();
        for frame in self.frames.iter().filter(|frame| self.unit.is_users(frame.code)) {
            for (name, &value) in frame.code.variables.iter().zip(&self.stack[frame.base..]) {
                let value = if value.is(Kind::Cell) { self.heap.parts(value)[0] } else { value };
                if !name.is_empty() && value != Value::Unbound && !variables.contains(&(name.as_str(), value))
                {
                    variables.push((name.as_str(), value));
                }
            }
        }
        Ok((self.heap, variables))
    }
}

/// What a method returned, or else what it raised.
pub fn unpack_reply(reply: View, heap: &mut Heap) -> Res<Result<Value, Value>> {
    unpack_whole_reply(reply, heap).map(|(outcome, _)| outcome)
}

/// The same, with all that the caller has read by now, if the service watches for lost updates.
fn unpack_whole_reply(reply: View, heap: &mut Heap) -> Res<(Result<Value, Value>, Value)> {
    let mut unpacker = Unpacker::new(reply);
    let (raised, value) = (unpacker.number() != 0, unpacker.value(heap)?);
    Ok((if raised { Err(value) } else { Ok(value) }, unpacker.value(heap)?))
}
