//! Calls, returns and closures.

use super::args::{Args, unexpected};
use super::{Frame, Machine};
use crate::compiler::Code;
use crate::limits;

use crate::value::{Builtin, Exc, Kind, Res, Trap, Value, refuse, throw};
use crate::world::Helper;

impl<'a> Machine<'a> {
    /// Calls the value under `count` arguments, the last of which have these names. Either a frame is
    /// pushed, or the result replaces them all.
    pub(super) fn call(&mut self, count: usize, names: &[Value]) -> Res<()> {
        let callee = self.peek(count);
        let has_generator = self.stack[self.stack.len() - count..].iter().any(|arg| arg.is(Kind::Generator));
        match (callee, self.heap.parts(callee)) {
            (Value::Obj(Kind::Function, _), _) => self.enter(count, names),
            (Value::Obj(Kind::Method, _), &[Value::Service(service), Value::Name(name), function]) => {
                if self.mode.service() == Some(service) {
                    return self.enter_method(service, function, count, names);
                }
                if self.world.class_of(service).member(name) != Some(function) {
                    return Err(refuse(
                        "only the service itself can call a method that it overrides",
                        "call it in one of its methods",
                    ));
                }
                let positional = &self.stack[self.stack.len() - count..self.stack.len() - names.len()];
                if positional.iter().any(|arg| arg.is(Kind::Generator)) {
                    return self.call_drained(count, names);
                }
                self.call_service(service, name, count, names)
            }
            (
                Value::Obj(Kind::Method, _),
                &[Value::Service(service), Value::Name(method), keywords, arguments],
            ) => self.send_for_client(service, method, [keywords, arguments], count, names),
            (Value::Obj(Kind::Method, _), &[receiver, Value::Name(name)]) => {
                self.call_method(receiver, self.unit.name(name), count, names)
            }
            (Value::Builtin(builtin), _)
                if has_generator && self.consumes(builtin, count - names.len(), count) =>
            {
                self.call_drained(count, names)
            }
            (Value::Builtin(builtin), _) => {
                self.native(builtin.name(), count, names, |this, args| this.builtin(builtin, args))
            }
            (Value::Class(class), _) => self.instantiate(class, count, names),
            _ => Err(throw(Exc::TypeError, format!("'{}' object is not callable", self.type_name(callee)))),
        }
    }

    /// Whether a built-in takes all the items of a generator that is its first argument.
    fn consumes(&self, builtin: Builtin, positional: usize, count: usize) -> bool {
        use Builtin::{Choose, Dict, FrozenSet, List, Set, Tuple};
        matches!(builtin, Choose | Dict | FrozenSet | List | Set | Tuple)
            && positional > 0
            && self.peek(count - 1).is(Kind::Generator)
    }

    fn call_method(&mut self, receiver: Value, name: &str, count: usize, names: &[Value]) -> Res<()> {
        let start = self.stack.len() - count;
        // `str.lower(text)` is `text.lower()`.
        if let Value::Builtin(class) = receiver
            && name != "fromkeys"
        {
            if count == names.len() || self.stack[start].type_name() != class.name() {
                return Err(throw(
                    Exc::TypeError,
                    format!("{0}.{name}() needs a {0} as its first argument", class.name()),
                ));
            }
            let receiver = self.stack.remove(start);
            self.stack[start - 1] =
                self.heap.make(Kind::Method, &[receiver, self.heap.parts(self.stack[start - 1])[1]])?;
            return self.call(count - 1, names);
        }
        let lazy =
            self.stack[start..self.stack.len() - names.len()].iter().any(|arg| arg.is(Kind::Generator));
        if name == "sort" {
            self.stack[start - 1] = receiver;
            return self.call_helper(Helper::Sort, count + 1, names);
        }
        if lazy && count == 1 && matches!(name, "extend" | "update") {
            self.stack[start - 1] = receiver;
            self.push(Value::None);
            return self.call_helper(Helper::Extend, 3, &[]);
        }
        if lazy && super::methods::takes_iterables(name) {
            return self.call_drained(count, names);
        }
        self.native(name, count, names, |this, args| this.method(receiver, args))
    }

    /// Calls a function that is written in Rust.
    pub(super) fn native(
        &mut self,
        name: &str,
        count: usize,
        names: &[Value],
        function: impl Fn(&mut Self, &Args) -> Res<Value>,
    ) -> Res<()> {
        let mut values = std::mem::take(&mut self.scratch);
        values.clear();
        values.extend(self.stack.drain(self.stack.len() - count..));
        let (positional, named) = values.split_at(count - names.len());
        let result =
            self.deciding(|this| function(this, &Args { function: name, positional, names, named }))?;
        self.scratch = values;
        self.pop();
        self.push(result);
        Ok(())
    }

    /// Calls a function of `intrinsics.once` on the top `count` values.
    pub(super) fn call_helper(&mut self, helper: Helper, count: usize, names: &[Value]) -> Res<()> {
        self.stack.insert(self.stack.len() - count, self.world.helpers[helper as usize]);
        self.enter(count, names)
    }

    /// Makes the same call again, with each generator argument run into a list.
    fn call_drained(&mut self, count: usize, names: &[Value]) -> Res<()> {
        let named = self.stack.split_off(self.stack.len() - names.len());
        let pairs: Vec<Value> = names.iter().zip(named).flat_map(|(&name, value)| [name, value]).collect();
        let positional = self.stack.split_off(self.stack.len() - (count - names.len()));
        let operands = [self.heap.make(Kind::Tuple, &positional)?, self.heap.dict_in_order(&pairs)?];
        self.stack.extend(operands);
        self.call_helper(Helper::Drained, 3, &[])
    }

    pub(super) fn call_spread(&mut self) -> Res<()> {
        let [positional, named] = self.operands();
        let (positional, named) = (self.heap.parts(positional), self.heap.parts(named));
        self.heap.spend(positional.len() + named.len() * named.len())?;
        let names: Vec<Value> = named.iter().step_by(2).copied().collect();
        for (at, &name) in names.iter().enumerate() {
            let Value::Str(text) = name else {
                return Err(throw(Exc::TypeError, "keywords must be strings"));
            };
            if self.heap.position(&names[..at], name)?.is_some() {
                let message =
                    format!("got multiple values for keyword argument '{}'", self.heap.plain(text)?);
                return Err(throw(Exc::TypeError, message));
            }
        }
        self.stack.extend(positional.iter().chain(named.iter().skip(1).step_by(2)));
        self.call(positional.len() + names.len(), &names)
    }

    /// Calls a function of a service from inside it.
    pub(super) fn enter_method(
        &mut self,
        service: u32,
        function: Value,
        count: usize,
        names: &[Value],
    ) -> Res<()> {
        let callee = self.stack.len() - count - 1;
        self.stack[callee] = Value::Service(service);
        self.stack.insert(callee, function);
        self.enter(count + 1, names)
    }

    pub(super) fn code_of(&self, function: Value) -> &'a Code {
        &self.unit.codes[self.heap.parts(function)[0].index()]
    }

    fn enter(&mut self, count: usize, names: &[Value]) -> Res<()> {
        let base = self.stack.len() - count;
        let function = std::mem::replace(&mut self.stack[base - 1], Value::Unbound);
        let code = self.code_of(function);
        let signature = &code.signature;
        if !names.is_empty()
            || count != signature.positional
            || count != signature.named
            || signature.variadic
        {
            self.match_arguments(function, base, names)?;
        }
        self.heap.spend(code.variables.len() / 8)?;
        self.stack.resize(base + code.variables.len(), Value::Unbound);
        for &slot in &code.cells {
            let at = base + slot as usize;
            self.stack[at] = self.heap.make(Kind::Cell, &self.stack[at..=at])?;
        }
        for (capture, &cell) in
            code.captures.iter().zip(&self.heap.parts(function)[1 + signature.defaults.len()..])
        {
            self.stack[base + capture.inner as usize] = cell;
        }
        if !code.is_generator {
            return self.push_frame(Frame { code, pc: 0, base });
        }
        self.stack.splice(base - 1..base, [Value::count(code.index), Value::count(0)]);
        let generator = self.heap.make(Kind::Generator, &self.stack[base - 1..])?;
        self.stack.truncate(base - 1);
        self.push(generator);
        Ok(())
    }

    pub(super) fn push_frame(&mut self, frame: Frame<'a>) -> Res<()> {
        if self.frames.len() == limits::FRAMES {
            let message = format!("calls are nested more than {} deep", limits::FRAMES);
            return Err(refuse(message, "if this function calls itself to try again, use a `while` loop"));
        }
        if self.stack.len() > limits::CELLS {
            return Err(Box::new(Trap::Exhausted));
        }
        self.frames.push(frame);
        Ok(())
    }

    /// Rearranges the arguments from `base` on into one value for each parameter.
    fn match_arguments(&mut self, function: Value, base: usize, names: &[Value]) -> Res<()> {
        let code = self.code_of(function);
        let (signature, parameters) = (&code.signature, &code.variables[..code.signature.named]);
        let constructed = code.class.filter(|_| code.name == "__init__");
        let callee = constructed.map_or(&code.name, |class| &self.unit.classes[class as usize].name);
        let mistake = |what: String| throw(Exc::TypeError, format!("{callee}() {what}"));
        let named = self.stack.split_off(self.stack.len() - names.len());
        let given = self.stack.len() - base;
        let extra = self.stack.split_off(base + given.min(signature.positional));
        self.stack.resize(base + signature.named, Value::Unbound);
        if signature.variadic {
            let rest = self.heap.make(Kind::Tuple, &extra)?;
            self.push(rest);
        } else if !extra.is_empty() {
            let (most, s) = (signature.positional, if signature.positional == 1 { "" } else { "s" });
            return Err(mistake(format!("takes {most} positional argument{s} but {given} were given")));
        }
        for (&name, value) in names.iter().zip(named) {
            let name = self.keyword(name);
            let mut by_name = parameters.iter().enumerate().skip(signature.positional_only);
            let Some((slot, _)) = by_name.find(|(_, parameter)| *parameter == name) else {
                return Err(mistake(unexpected(
                    name,
                    parameters[signature.positional_only..].iter().map(String::as_str),
                )));
            };
            if self.stack[base + slot] != Value::Unbound {
                return Err(mistake(format!("got multiple values for argument '{name}'")));
            }
            self.stack[base + slot] = value;
        }
        for (&slot, &default) in signature.defaults.iter().zip(&self.heap.parts(function)[1..]) {
            let argument = &mut self.stack[base + slot as usize];
            *argument = argument.or(default);
        }
        match parameters.iter().zip(&self.stack[base..]).find(|(_, value)| **value == Value::Unbound) {
            Some((name, _)) => Err(mistake(format!("missing a required argument: '{name}'"))),
            None => Ok(()),
        }
    }

    pub(super) fn closure(&mut self, code: usize, base: usize) -> Res<()> {
        let code = &self.unit.codes[code];
        let start = self.stack.len() - code.signature.defaults.len();
        self.stack.insert(start, Value::count(code.index));
        for capture in &code.captures {
            self.push(self.stack[base + capture.outer as usize]);
        }
        let function = self.heap.make(Kind::Function, &self.stack[start..])?;
        self.stack.truncate(start);
        self.push(function);
        Ok(())
    }

    /// Ends the running function.
    pub(super) fn leave(&mut self, result: Value) -> Res<()> {
        if self.frame().code.starts_over() {
            self.rewind_generator()?;
            self.end_driving_loop();
        } else if self.pop_frame()?.code.is_generator {
            self.end_driving_loop();
        } else {
            self.push(result);
        }
        Ok(())
    }

    /// Drops the running frame. If it is a generator's, that has ended for good.
    pub(super) fn pop_frame(&mut self) -> Res<Frame<'a>> {
        let frame = *self.frame();
        self.frames.pop();
        self.stack.truncate(frame.base - 1);
        self.ended = Some(frame);
        if frame.code.is_generator {
            self.heap
                .replace((Kind::Generator, self.driving_loop().0.id()), &[Value::count(frame.code.index)])?;
        }
        Ok(frame)
    }
}
