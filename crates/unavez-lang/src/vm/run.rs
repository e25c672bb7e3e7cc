//! The instruction loop.

use super::{Frame, Machine, Mode};
use crate::compiler::{Op, Slot};
use crate::value::{Exc, Kind, Res, Trap, Value, refuse, throw};
use crate::world::Helper;

impl Machine<'_> {
    /// Runs until only `floor` frames are left, and returns the result of the last.
    pub(super) fn run(&mut self, floor: usize) -> Res<Value> {
        while self.frames.len() > floor {
            let frame = self.frame();
            let op = frame.code.ops[frame.pc];
            frame.pc += 1;
            let frame = *frame;
            let stepped =
                if self.observer.is_some() { self.observed_step(op, frame) } else { self.step(op, frame) };
            if let Err(trap) = stepped {
                self.unwind(*trap, floor)?;
            }
        }
        Ok(self.pop())
    }

    /// The commonest instructions.
    #[inline(always)]
    pub(super) fn step(&mut self, op: Op, frame: Frame) -> Res<()> {
        self.heap.spend(1)?;
        let at = |slot: Slot| frame.base + slot as usize;
        match op {
            Op::Const(value) => self.push(value),
            Op::Load(slot) => self.push(bound(self.stack[at(slot)], frame, slot)?),
            Op::Store(slot) => self.stack[at(slot)] = self.pop(),
            Op::Reset(slot) => self.stack[at(slot)] = Value::Unbound,
            Op::LoadGlobal(global) => {
                let value = self.global(global)?;
                if let Value::Answer(named) = value {
                    self.answered.take_if(|(answer, _)| *answer == named);
                }
                self.push(value);
            }
            Op::Pop => _ = self.pop(),
            Op::Dup(count) => self.stack.extend_from_within(self.stack.len() - count as usize..),
            Op::Bury(depth) => {
                let start = self.stack.len() - 1 - depth as usize;
                self.stack[start..].rotate_right(1);
            }
            Op::Jump(target) => {
                if (target as usize) < frame.pc {
                    self.spin.note(self.frames.len(), frame, self.unit);
                }
                self.frame().pc = target as usize;
            }
            Op::JumpIf(truth, target) => {
                let value = self.pop();
                if self.heap.truth(value) == truth {
                    self.frame().pc = target as usize;
                }
            }
            Op::JumpOrPop(truth, target) if self.heap.truth(self.peek(0)) == truth => {
                self.frame().pc = target as usize
            }
            Op::JumpOrPop(..) => _ = self.pop(),
            Op::Next(slot, done) => self.next(self.stack[at(slot)], done as usize)?,
            Op::Call(count) => self.call(count as usize, &[])?,
            Op::Return => {
                let result = self.pop();
                if let Value::Answer(answer) = result
                    && self.answered.is_none_or(|(passed_on, _)| passed_on != answer)
                    && self.unit.is_users(frame.code)
                {
                    self.answered = Some((answer, frame.code.place_of(frame.current())));
                }
                self.leave(result)?;
            }
            Op::Finish => self.leave(Value::None)?,
            Op::Reach(statement) => self.reach(statement as usize),
            Op::Attr(name) => {
                let attribute = self.attribute(self.peek(0), name)?;
                self.replace_operands(1, attribute);
            }
            Op::Index => {
                let item = self.index(self.peek(1), self.peek(0))?;
                self.replace_operands(2, item);
            }
            Op::Compare(op) if !(op.is_in() && self.peek(0).is(Kind::Generator)) => {
                let truth = self.compare(op, self.peek(1), self.peek(0))?;
                self.replace_operands(2, Value::Bool(truth));
            }
            _ => self.step_on_values(op, frame)?,
        }
        Ok(())
    }

    /// Other instructions that replace their operands by one result.
    fn step_on_values(&mut self, op: Op, frame: Frame) -> Res<()> {
        let top = self.stack.last().copied().unwrap_or(Value::Unbound);
        let (operands, result) = match op {
            Op::Super(class, name) => (1, self.inherited(top, class, name)?),
            Op::Unary(op) => (1, self.unary(op, top)?),
            Op::Binary(op) => (2, self.binary(op, self.peek(1), top)?),
            Op::InPlace(op) if !top.is(Kind::Generator) => (2, self.in_place(op, self.peek(1), top)?),
            Op::Iter { ordered } => (1, self.iterate(top, ordered)?),
            Op::Build(Kind::Dict, count) if self.runs_for_user() => {
                (count, self.heap.dict_in_order(&self.stack[self.stack.len() - count as usize..])?)
            }
            Op::Build(kind, count) => {
                (count, self.heap.build(kind, &self.stack[self.stack.len() - count as usize..])?)
            }
            Op::Convert(Kind::List) => return Ok(()),
            Op::Convert(Kind::Dict) => (1, self.new_dict(&self.heap.copied(top.id())?)?),
            Op::Convert(kind) => (1, self.heap.build(kind, &self.heap.copied(top.id())?)?),
            Op::Format(conversion) => (2, self.format_field(self.peek(1), conversion, top)?),
            Op::Concat(count) => (count, self.concat(count as usize)?),
            Op::Matches => (2, Value::Bool(self.matches(self.peek(1), top)?)),
            Op::Override { global, word } => (2, self.replace_constant(global, word)?),
            _ => return self.step_with_effects(op, frame),
        };
        self.replace_operands(operands as usize, result);
        Ok(())
    }

    #[inline(always)]
    fn replace_operands(&mut self, count: usize, result: Value) {
        self.stack.truncate(self.stack.len() - count);
        self.push(result);
    }

    /// Instructions that change an object or start a call.
    fn step_with_effects(&mut self, op: Op, frame: Frame) -> Res<()> {
        match op {
            Op::StoreIndex => {
                let [value, container, key] = self.operands();
                self.store_index(container, key, value)
            }
            Op::DeleteIndex => {
                let [container, key] = self.operands();
                self.delete_index(container, key)
            }
            Op::StoreAttr(name) => {
                let [value, object] = self.operands();
                self.store_attribute(object, name, Some(value))
            }
            Op::DeleteAttr(name) => {
                let object = self.pop();
                self.store_attribute(object, name, None)
            }
            Op::Append(count) => {
                let start = self.stack.len() - count as usize;
                self.heap.append(self.stack[start - 1].id(), &self.stack[start..])?;
                self.stack.truncate(start);
                Ok(())
            }
            Op::Extend | Op::ExtendPairs => {
                let source = self.pop();
                let items = if op == Op::Extend { self.collect(source, true)? } else { self.pairs(source)? };
                self.heap.append(self.peek(0).id(), &items)
            }
            Op::Unpack { count, star } => self.unpack(count as usize, star.map(|at| at as usize)),
            Op::Drain(most) if self.peek(0).kind().is_some_and(Kind::is_iterator) => {
                self.push(most.map_or(Value::None, |most| Value::Int(most.into())));
                self.call_helper(Helper::List, 2, &[])
            }
            Op::Drain(_) => Ok(()),
            Op::Compare(_) => self.call_helper(Helper::Contains, 2, &[]),
            Op::InPlace(op) => self.extend_lazily(op),
            Op::CallNamed(count) => {
                let names = self.pop();
                self.call(count as usize, &self.heap.copied(names.id())?)
            }
            Op::CallSpread => self.call_spread(),
            Op::Closure(code) => self.closure(code as usize, frame.base),
            Op::Class(definition) => self.define_class(definition),
            Op::Yield => self.pause_generator(),
            Op::Raise => Err(self.raise()?),
            Op::Fail => Err(self.failed_assertion()),
            Op::Enter => self.enter_block(),
            Op::Exit(slot) => self.exit_block(frame.base + slot as usize),
            _ => self.step_on_variables(op, frame),
        }
    }

    /// The rarer instructions on variables.
    fn step_on_variables(&mut self, op: Op, frame: Frame) -> Res<()> {
        let at = |slot: Slot| frame.base + slot as usize;
        match op {
            Op::Delete(slot) => {
                _ = bound(std::mem::replace(&mut self.stack[at(slot)], Value::Unbound), frame, slot)?
            }
            Op::LoadCell(slot) => self.push(bound(self.heap.parts(self.stack[at(slot)])[0], frame, slot)?),
            Op::StoreCell(slot) => {
                self.heap.items_mut(self.stack[at(slot)].id())?[0] = self.stack.pop().unwrap_or(Value::None)
            }
            Op::DeleteCell(slot) => {
                let content = &mut self.heap.items_mut(self.stack[at(slot)].id())?[0];
                bound(std::mem::replace(content, Value::Unbound), frame, slot)?;
            }
            Op::ResetCell(slot) => self.stack[at(slot)] = self.heap.make(Kind::Cell, &[Value::Unbound])?,
            Op::StoreGlobal(global) => {
                let value = self.pop();
                self.store_global(global, value)?;
            }
            Op::DeleteGlobal(global) => {
                self.global(global)?;
                self.store_global(global, Value::Unbound)?;
            }
            Op::Guard(slot) => {
                if let Value::Service(service) = self.stack[at(slot)] {
                    self.stack[at(slot)] = self.new_guard(service);
                }
            }
            _ => unreachable!("{op:?} has an arm above"),
        }
        Ok(())
    }

    pub(super) fn operands<const N: usize>(&mut self) -> [Value; N] {
        let operands = std::array::from_fn(|at| self.peek(N - 1 - at));
        self.stack.truncate(self.stack.len() - N);
        operands
    }

    #[inline]
    fn global(&self, global: u32) -> Res<Value> {
        match self.world.globals[global as usize] {
            Value::Unbound => Err(self.undefined(global)),
            value => Ok(value),
        }
    }

    #[cold]
    fn undefined(&self, global: u32) -> Box<Trap> {
        throw(Exc::NameError, format!("name '{}' is not defined", self.unit.globals[global as usize]))
    }

    fn store_global(&mut self, global: u32, value: Value) -> Res<()> {
        let name = &self.unit.globals[global as usize];
        if !matches!(self.mode, Mode::TopLevel | Mode::Setup(_)) {
            let message = format!("`{name}` is defined at the top level and is constant");
            return Err(refuse(message, "keep such state in a service"));
        }
        let world = self.world.to_mut();
        world.globals[global as usize] = value;
        // The variable of a loop is no name for the services that it visits.
        if let Value::Service(service) = value
            && world.services[service as usize].name.is_empty()
            && !self.frames.last().is_some_and(|frame| frame.is_loop_target())
        {
            world.services[service as usize].name.clone_from(name);
        }
        Ok(())
    }

    fn reach(&mut self, statement: usize) {
        if matches!(self.mode, Mode::TopLevel | Mode::Setup(_)) {
            self.world.to_mut().statements[statement] = None;
        } else if let Some(index) = self.world.statements[statement] {
            self.env.reach(index);
        }
    }
}

impl Frame<'_> {
    fn is_loop_target(self) -> bool {
        self.pc >= 2 && matches!(self.code.ops[self.pc - 2], Op::Next(..))
    }
}

#[inline]
fn bound(value: Value, frame: Frame, slot: Slot) -> Res<Value> {
    if matches!(value, Value::Unbound) { Err(unbound(frame, slot)) } else { Ok(value) }
}

#[cold]
fn unbound(frame: Frame, slot: Slot) -> Box<Trap> {
    let name = &frame.code.variables[slot as usize];
    if frame.code.captures.iter().any(|capture| capture.inner == slot) {
        let message = format!(
            "cannot access free variable '{name}' where it is not associated with a value in enclosing scope"
        );
        return throw(Exc::NameError, message);
    }
    throw(
        Exc::UnboundLocalError,
        format!("cannot access local variable '{name}' where it is not associated with a value"),
    )
}
