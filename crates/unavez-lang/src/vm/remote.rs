//! Calls that cross into a service: from an attempt, which is suspended, or from the top level.

use unavez_engine::{Halt, Packed, Stop, View};

use super::{Frame, Machine, Mode};
use crate::value::{Exc, Heap, Kind, Name, Packer, Res, Sharing, Trap, Unpacker, Value, refuse};

/// A call to a service, as it travels.
pub struct Call {
    pub method: Name,
    /// Whether the caller is in a `with` block on the service.
    pub within: bool,
    /// A bit for each built-in exception class that the caller would catch.
    pub caught: usize,
    /// What the caller has read, for a table that watches for lost updates; otherwise `Unbound`.
    pub reads: Value,
    /// The names of the last arguments.
    pub names: Vec<Value>,
    pub arguments: Vec<Value>,
}

impl Call {
    pub(super) fn write(&self, packer: &mut Packer) -> Res<()> {
        for number in [self.method.0 as usize, self.within.into(), self.caught, self.names.len()] {
            packer.number(number);
        }
        [&self.reads]
            .into_iter()
            .chain(&self.names)
            .chain(&self.arguments)
            .try_for_each(|&value| packer.value(value))
    }

    pub fn unpack(view: View, heap: &mut Heap) -> Res<Self> {
        let mut unpacker = Unpacker::new(view);
        let [method, within, caught, named] = std::array::from_fn(|_| unpacker.number());
        let reads = unpacker.value(heap)?;
        let names = (0..named).map(|_| unpacker.value(heap)).collect::<Res<_>>()?;
        let mut arguments = Vec::new();
        while !unpacker.is_done() {
            arguments.push(unpacker.value(heap)?);
        }
        Ok(Self { method: Name(method as u32), within: within != 0, caught, reads, names, arguments })
    }
}

impl<'a> Machine<'a> {
    pub(super) fn pack(&self, sharing: Sharing, write: impl Fn(&mut Packer) -> Res<()>) -> Res<Packed> {
        Packer::pack(&self.heap, self.unit, sharing, write)
    }

    pub(super) fn call_service(
        &mut self,
        service: u32,
        method: Name,
        count: usize,
        names: &[Value],
    ) -> Res<()> {
        let arguments = self.stack.split_off(self.stack.len() - count);
        self.pop();
        if let Some(client) = self.client(service) {
            return self.enter_client(service, client, method, names, Some(&arguments));
        }
        self.send(service, method, names.to_vec(), arguments, false)
    }

    /// Makes a call, past the service's client. A late copy of a `harmless` one cannot matter.
    pub(super) fn send(
        &mut self,
        service: u32,
        method: Name,
        names: Vec<Value>,
        arguments: Vec<Value>,
        harmless: bool,
    ) -> Res<()> {
        let within = self.stack.contains(&Value::Guard(service));
        let reads = if self.watches_updates(service) { self.reads } else { Value::Unbound };
        let call = Call { method, within, caught: self.caught_mistakes(), reads, names, arguments };
        match self.mode {
            Mode::Attempt(_) if self.is_in_closed_block(service) => self.time_out(),
            Mode::Attempt(role) => Err(Box::new(Trap::Suspend(Stop::Call {
                service: service as usize,
                call: self.pack(Sharing::Functions, |packer| call.write(packer))?,
                local: self
                    .pack(Sharing::Constants, |packer| self.write_attempt(role, Some(service), packer))?,
                site: self.unit.site(self.place_of_call().unwrap_or_default()),
                inert: harmless || self.is_inert(service, &call),
            }))),
            Mode::TopLevel => self.call_from_top_level(service, &call),
            Mode::Predicate => Err(refuse(
                "an invariant or a goal cannot call a service's methods",
                "read its attributes instead, as in `db.rows.get(key)`",
            )),
            _ => Err(refuse(
                "a service cannot call another",
                "make both calls from the handler, a job or a task",
            )),
        }
    }

    /// The programming errors that an `except` clause around this point would catch.
    fn caught_mistakes(&self) -> usize {
        let regions = self.frames.iter().flat_map(|frame| frame.code.regions_at(frame.current()));
        let mut caught = 0;
        for global in regions.flat_map(|region| &region.catches) {
            let named =
                global.map_or(Value::Class(Exc::BaseException as u32), |it| self.world.globals[it as usize]);
            let classes =
                if named.is(Kind::Tuple) { self.heap.parts(named) } else { std::slice::from_ref(&named) };
            for &class in classes {
                if let Value::Class(class) = class
                    && Exc::is_mistake(class)
                {
                    let covered = (0..Exc::ALL.len() as u32).filter(|&exc| self.world.inherits(exc, class));
                    caught |= covered.fold(0, |bits, exc| bits | 1 << exc);
                }
            }
        }
        caught
    }

    /// Runs a method, whose arguments are copies already, to its end.
    pub(super) fn run_method(&mut self, service: u32, call: &Call) -> Res<Value> {
        let floor = self.frames.len();
        (self.within, self.reads) = (call.within, call.reads);
        self.push(Value::Unbound);
        self.stack.extend(&call.arguments);
        let function = self.world.class_of(service).member(call.method).unwrap_or(Value::None);
        if let Err(trap) = self.enter_method(service, function, call.arguments.len(), &call.names) {
            self.unwind(*trap, floor)?;
        }
        self.run(floor)
    }

    fn call_from_top_level(&mut self, service: u32, call: &Call) -> Res<()> {
        let packed = self.pack(Sharing::Functions, |packer| call.write(packer))?;
        let call = Call::unpack(packed.view(), &mut self.heap)?;
        self.mode = Mode::Setup(service);
        let result = self.run_method(service, &call);
        self.mode = Mode::TopLevel;
        match result.map_err(|trap| *trap) {
            Ok(result) => self.copy(result).map(|copy| self.push(copy)),
            Err(Trap::Raise(exception)) => Err(Box::new(Trap::Raise(self.copy(exception)?))),
            Err(Trap::Halt(Halt::Blocked) | Trap::Block) => Err(refuse(
                "this call blocks, and nothing else runs at the top level",
                "make it from a `@task`",
            )),
            Err(other) => Err(Box::new(other)),
        }
    }

    pub(super) fn copy(&mut self, value: Value) -> Res<Value> {
        let packed = self.pack(Sharing::Functions, |packer| packer.value(value))?;
        self.heap.spend(packed.bytes.len())?;
        Unpacker::new(packed.view()).value(&mut self.heap)
    }

    /// One that sleeps calls no service.
    pub(super) fn write_attempt(&self, role: usize, service: Option<u32>, packer: &mut Packer) -> Res<()> {
        packer.number(role);
        packer.number(service.map_or(0, |service| service as usize + 1));
        packer.value(self.reads)?;
        let ends = self.frames.iter().skip(1).map(|frame| frame.base - 1).chain([self.stack.len()]);
        for (frame, end) in self.frames.iter().zip(ends) {
            let (variables, operands) = self.stack[frame.base..end].split_at(frame.code.variables.len());
            [frame.code.index, frame.pc, operands.len()].into_iter().for_each(|number| packer.number(number));
            let live = self.unit.live(frame.code.index, frame.pc).filter(variables);
            live.chain(operands.iter().copied()).try_for_each(|value| packer.value(value))?;
        }
        Ok(())
    }

    /// Returns the service that the attempt is calling, unless it sleeps.
    pub(super) fn unpack_attempt(&mut self, local: View) -> Res<Option<u32>> {
        let mut unpacker = Unpacker::new(local);
        self.mode = Mode::Attempt(unpacker.number());
        let service = (unpacker.number() as u32).checked_sub(1);
        self.reads = unpacker.value(&mut self.heap)?;
        while !unpacker.is_done() {
            let [code, pc, operands] = std::array::from_fn(|_| unpacker.number());
            let code = &self.unit.codes[code];
            self.push(Value::Unbound);
            self.frames.push(Frame { code, pc, base: self.stack.len() });
            for _ in 0..code.variables.len() + operands {
                let value = unpacker.value(&mut self.heap)?;
                self.push(value);
            }
        }
        Ok(service)
    }
}
