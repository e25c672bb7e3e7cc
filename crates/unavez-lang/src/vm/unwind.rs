//! Exceptions, failed assertions and the places of errors.

use std::cmp::Reverse;

use unavez_engine::{Halt, ModelError};

use super::{Frame, Machine, Mode};
use crate::compiler::{Code, Op, Place, Unit};
use crate::limits;
use crate::value::{Exc, Kind, Res, Trap, Value, throw};

/// Finds the loop to blame when the fuel runs out: the outermost one that went round lately.
#[derive(Default)]
pub struct Spin {
    jumps: u64,
    /// The outermost loop since the count last doubled, and the one for the period before.
    outermost: [Option<Loop>; 2],
}

#[derive(Clone, Copy)]
struct Loop {
    /// The depth of its frame, then how late in the function it ends.
    nesting: (usize, Reverse<usize>),
    place: Place,
}

impl Spin {
    pub(super) fn note(&mut self, depth: usize, frame: Frame, unit: &Unit) {
        self.jumps += 1;
        if self.jumps.is_power_of_two() {
            self.outermost = [None, self.outermost[0]];
        }
        let nesting = (depth, Reverse(frame.pc));
        if self.outermost[0].is_none_or(|known| nesting < known.nesting) && unit.is_users(frame.code) {
            self.outermost[0] = Some(Loop { nesting, place: frame.code.place_of(frame.current()) });
        }
    }

    fn culprit(&self) -> Option<Place> {
        let busy = self.outermost.iter().flatten().filter(|_| self.jumps > 10);
        busy.min_by_key(|found| found.nesting).map(|found| found.place)
    }
}

impl Machine<'_> {
    /// Goes to the handler of an exception. Anything else, or one that is not caught, is passed on.
    pub(super) fn unwind(&mut self, trap: Trap, floor: usize) -> Res<()> {
        let handled = match trap {
            Trap::Throw(class, message) => {
                self.exception(class, &message).and_then(|it| self.handle(it, floor))
            }
            Trap::Raise(exception) => self.handle(exception, floor),
            other => Err(Box::new(other)),
        };
        handled.map_err(|trap| match *trap {
            Trap::Exhausted | Trap::Halt(Halt::Error(_)) => self.halt(*trap).into(),
            _ => trap,
        })
    }

    fn handle(&mut self, mut exception: Value, floor: usize) -> Res<()> {
        self.stamp(exception);
        if self.raised.is_none_or(|(known, _)| known != exception) {
            self.raised = self.place_of_call().map(|place| (exception, place));
        }
        while self.frames.len() > floor {
            let frame = *self.frame();
            if let Some(region) = frame.code.regions_at(frame.current()).next() {
                self.stack.truncate(frame.base + frame.code.variables.len());
                self.push(exception);
                self.frame().pc = region.handler as usize;
                return Ok(());
            }
            let stops = self.is_instance_of(exception, Exc::StopIteration as u32);
            if frame.code.starts_over() {
                self.rewind_generator()?;
                if stops {
                    self.end_driving_loop();
                    return Ok(());
                }
                continue;
            }
            if frame.code.is_generator && stops {
                exception = self.exception(Exc::RuntimeError, "generator raised StopIteration")?;
                self.stamp(exception);
            }
            self.pop_frame()?;
        }
        Err(Box::new(Trap::Raise(exception)))
    }

    /// Notes where a programming error was first raised, or an exception that the attempt's own `raise` has
    /// made. Others do not say, so that where a timeout struck does not tell states apart.
    fn stamp(&mut self, exception: Value) {
        let is_own = |frame: &Frame| {
            let raises_new =
                matches!(frame.code.ops[..frame.pc], [.., Op::Call(_) | Op::LoadGlobal(_), Op::Raise]);
            raises_new
                && self.unit.is_users(frame.code)
                && matches!(self.mode, Mode::Attempt(_))
                && !self.in_client()
        };
        let matters = Exc::is_mistake(self.heap.class_of(exception))
            || self.frames.last().is_some_and(is_own)
            || !matches!(self.mode, Mode::Attempt(_) | Mode::Method(_));
        if let Some(frame) = self.users_frame().filter(|_| matters)
            && let Ok([_, _, origin @ Value::None]) = self.heap.items_mut(exception.id())
        {
            *origin = Value::Int((frame.code.index as i64) << 32 | frame.current() as i64);
        }
    }

    /// The instruction that an exception is stamped with.
    pub(super) fn origin(&self, exception: Value) -> Option<(&Code, usize)> {
        let at = self.heap.parts(exception)[2].as_int()?;
        Some((&self.unit.codes[(at >> 32) as usize], at as u32 as usize))
    }

    pub(super) fn exception(&mut self, class: Exc, message: &str) -> Res<Value> {
        let message = self.heap.string(message)?;
        self.new_exception(class as u32, &[message])
    }

    pub(super) fn new_exception(&mut self, class: u32, args: &[Value]) -> Res<Value> {
        let args = self.heap.make(Kind::Tuple, args)?;
        self.heap.make(Kind::Exception, &[Value::Class(class), args, Value::None])
    }

    pub(super) fn key_error<T>(&mut self, key: Value) -> Res<T> {
        Err(Box::new(Trap::Raise(self.new_exception(Exc::KeyError as u32, &[key])?)))
    }

    /// What a `raise` statement raises.
    pub(super) fn raise(&mut self) -> Res<Box<Trap>> {
        let exception = match self.pop() {
            exception @ Value::Obj(Kind::Exception, _) => exception,
            Value::Class(class) if !self.world.class(class).is_service => self.new_exception(class, &[])?,
            _ => return Ok(throw(Exc::TypeError, "exceptions must derive from BaseException")),
        };
        Ok(Box::new(Trap::Raise(exception)))
    }

    fn is_instance_of(&self, exception: Value, class: u32) -> bool {
        self.world.inherits(self.heap.class_of(exception), class)
    }

    pub(super) fn matches(&self, exception: Value, classes: Value) -> Res<bool> {
        let listed =
            if classes.is(Kind::Tuple) { self.heap.parts(classes) } else { std::slice::from_ref(&classes) };
        listed.iter().try_fold(false, |found, class| match *class {
            Value::Class(class) if !self.world.class(class).is_service => {
                Ok(found || self.is_instance_of(exception, class))
            }
            _ => Err(throw(
                Exc::TypeError,
                "catching classes that do not inherit from BaseException is not allowed",
            )),
        })
    }

    pub(super) fn failed_assertion(&mut self) -> Box<Trap> {
        let (detail, frame) = (self.pop(), *self.frame());
        let message = if detail == Value::Unbound {
            let place = frame.code.place_of(frame.current());
            let text = self.unit.files[place.file as usize].text(place.range);
            text.split_whitespace().collect::<Vec<_>>().join(" ")
        } else {
            self.for_reader(|printer| printer.str(detail).unwrap_or_else(|_| printer.show(detail)))
        };
        if matches!(self.mode, Mode::TopLevel | Mode::Setup(_)) {
            return ModelError::new(format!("an assertion fails at the top level: {message}")).into();
        }
        Halt::Assertion { message, site: self.place().map(|place| self.unit.site(place)) }.into()
    }

    /// How an execution ends that nothing else has dealt with.
    pub(super) fn halt(&self, trap: Trap) -> Halt {
        let error = match trap {
            Trap::Halt(Halt::Error(error)) => self.name_constant(*error),
            Trap::Halt(halt) => return halt,
            Trap::Throw(class, message) => ModelError::new(format!("{}: {message}", class.name())),
            Trap::Raise(exception) => self.uncaught(exception),
            Trap::Exhausted => self.exhausted(),
            Trap::Suspend(_) | Trap::Block => unreachable!("attempts and methods deal with these"),
        };
        self.unit.locate(error, self.place()).into()
    }

    /// Says which constant it was that the model tried to change.
    fn name_constant(&self, mut error: ModelError) -> ModelError {
        let holds = |value: &Value| {
            self.heap.refused.is_some_and(|id| self.heap.objects_in([*value]).iter().any(|it| it.id() == id))
        };
        let mut data =
            self.world.globals.iter().zip(&self.unit.globals).filter(|(it, _)| !it.is(Kind::Function));
        if let Some(rest) = error.message.strip_prefix("this value is defined at the top level")
            && let Some((_, name)) = data.find(|(value, _)| holds(value))
        {
            error.message = format!("`{name}` is defined at the top level{rest}");
        }
        error
    }

    /// The error for an exception that nothing catches.
    pub(super) fn uncaught(&self, exception: Value) -> ModelError {
        let class = self.heap.class_of(exception);
        let name = &self.world.class(class).name;
        let detail = self.for_reader(|printer| printer.str(exception).unwrap_or_default());
        let mut error =
            ModelError::new(if detail.is_empty() { name.clone() } else { format!("{name}: {detail}") });
        let origin = self.origin(exception);
        let help = match (Exc::ALL.get(class as usize), origin.map(|(code, pc)| code.ops[pc])) {
            (Some(Exc::KeyError), Some(Op::Index)) => {
                Some("test for the key with `in`, or read it with `get`")
            }
            (Some(Exc::UnboundLocalError), _) => Some(
                "a name that a function assigns is its own variable; what the top level defines is constant, \
                 so keep shared state in a service",
            ),
            (Some(_), Some(Op::Raise)) if matches!(self.mode, Mode::Attempt(_) | Mode::Method(_)) => Some(
                "if this failure is part of the design, raise a class of your own: `class Failed(Exception): pass`",
            ),
            _ => None,
        };
        error.help = help.map(str::to_owned);
        self.unit.locate(error, origin.map(|(code, pc)| code.place_of(pc)))
    }

    fn exhausted(&self) -> ModelError {
        let culprit = self.spin.culprit();
        let message = match (culprit, self.mode) {
            (Some(_), Mode::Attempt(_)) => "this loop never reaches a call to a service",
            (Some(_), _) => "this loop does not end",
            (None, _) => "this takes too much time or memory",
        };
        let advice = match self.mode {
            Mode::Attempt(_) => {
                "nothing else can happen between two calls, so to wait, call a service in the loop"
            }
            Mode::Method(_) | Mode::Event(_) => {
                "a method runs without interruption, so to wait, use `wait(condition)`"
            }
            _ => "use smaller values",
        };
        let limit = format!(
            "one step can take at most {} million operations and make {} million items",
            limits::FUEL / 1_000_000,
            limits::CELLS / 1_000_000
        );
        self.unit.locate(ModelError::new(message).help(format!("{advice}; {limit}")), culprit)
    }
}
