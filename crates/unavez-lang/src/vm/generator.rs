//! Generators, which run as frames on top of the loop that asks them for an item.

use super::{Frame, Machine};
use crate::compiler::Op;
use crate::value::{Exc, Kind, Res, Value, throw};

/// A generator's row is its code, its next instruction and its variables. While it runs, it is the
/// code and this.
const RUNNING: Value = Value::None;

impl Machine<'_> {
    /// The generator that the top frame's loop has asked for an item, and where that loop ends.
    pub(super) fn driving_loop(&self) -> (Value, usize) {
        let frame = self.frames[self.frames.len() - 1];
        let Op::Next(slot, done) = frame.code.ops[frame.current()] else {
            unreachable!("only loops run generators")
        };
        (self.stack[frame.base + slot as usize], done as usize)
    }

    /// Pushes an iterator's next item, or goes to `done`.
    pub(super) fn next(&mut self, iterator: Value, done: usize) -> Res<()> {
        let item = match (iterator, self.heap.parts(iterator)) {
            (Value::Obj(Kind::Generator, _), [_]) => None,
            (Value::Obj(Kind::Generator, _), [_, RUNNING]) => {
                return Err(throw(Exc::ValueError, "generator already executing"));
            }
            (Value::Obj(Kind::Generator, id), &[code, pc, ref variables @ ..]) => {
                self.stack.push(Value::Unbound);
                let frame =
                    Frame { code: &self.unit.codes[code.index()], pc: pc.index(), base: self.stack.len() };
                self.stack.extend(variables);
                self.heap.replace((Kind::Generator, id), &[code, RUNNING])?;
                return self.push_frame(frame);
            }
            _ => self.advance(iterator)?,
        };
        match item {
            Some(item) => self.push(item),
            None => self.frame().pc = done,
        }
        Ok(())
    }

    pub(super) fn pause_generator(&mut self) -> Res<()> {
        let item = self.pop();
        self.save_generator().map(|()| self.push(item))
    }

    /// Suspends a generator that [starts over](crate::compiler::Code::starts_over), at its start.
    pub(super) fn rewind_generator(&mut self) -> Res<()> {
        let frame = *self.frame();
        self.frame().pc = 0;
        self.stack.truncate(frame.base + frame.code.variables.len());
        self.save_generator()
    }

    /// Leaves the loop that has asked a generator for an item.
    pub(super) fn end_driving_loop(&mut self) {
        self.frame().pc = self.driving_loop().1;
    }

    fn save_generator(&mut self) -> Res<()> {
        let frame = *self.frame();
        self.frames.pop();
        self.stack[frame.base - 1] = Value::count(frame.pc);
        let generator = self.driving_loop().0.id();
        self.heap.splice((Kind::Generator, generator), 1..2, &self.stack[frame.base - 1..])?;
        self.stack.truncate(frame.base - 1);
        Ok(())
    }
}
