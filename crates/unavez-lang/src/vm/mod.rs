//! Runs bytecode: the top level, an attempt up to its next stop, a method or a predicate.
//!
//! All state is in the stack and the heap, never on Rust's own stack, so an attempt can be packed
//! into bytes at any call to a service.

mod action;
mod args;
mod attr;
mod builtins;
mod call;
mod class;
mod client;
mod declare;
mod entry;
mod generator;
mod guest;
mod handler;
mod index;
mod inert;
mod iter;
mod lost_update;
mod methods;
mod observe;
mod operators;
mod order;
mod outside;
mod primitives;
mod remote;
mod rename;
mod run;
mod template;
mod time;
mod unwind;

pub use attr::no_such_method;
pub use entry::unpack_reply;
pub use inert::Shapes;
pub use lost_update::ACTIONS;
pub use outside::Outside;
pub use remote::Call;
pub use time::NEEDS_TIMING;

use std::borrow::Cow;

use unavez_engine::{Answer, Env, View};

use self::observe::Observer;
use self::unwind::Spin;
use crate::compiler::{Code, Place, Unit};
use crate::value::{Heap, Printer, Store, Value};
use crate::world::World;

/// A loaded model: all that its executions share.
#[derive(Debug)]
pub struct Image {
    pub unit: Unit,
    pub world: World,
    pub constants: Store,
    pub shapes: Shapes,
}

/// What is running, which decides what it may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    TopLevel,
    /// A method of this service that the top level called.
    Setup(u32),
    /// An attempt of this role.
    Attempt(usize),
    Method(u32),
    Event(u32),
    Predicate,
}

impl Mode {
    /// The service whose code is running.
    fn service(self) -> Option<u32> {
        match self {
            Mode::Setup(service) | Mode::Method(service) | Mode::Event(service) => Some(service),
            _ => None,
        }
    }
}

/// A call in progress. On the stack it has a spare place, its variables, then its operands.
#[derive(Clone, Copy)]
struct Frame<'a> {
    code: &'a Code,
    /// The next instruction.
    pc: usize,
    /// Where its first variable is.
    base: usize,
}

impl Frame<'_> {
    /// The instruction that is running.
    fn current(self) -> usize {
        self.pc.saturating_sub(1)
    }
}

pub struct Machine<'a> {
    unit: &'a Unit,
    /// Only the top level changes it.
    world: Cow<'a, World>,
    heap: Heap<'a>,
    env: &'a mut dyn Env,
    shapes: Option<&'a Shapes>,
    mode: Mode,
    stack: Vec<Value>,
    frames: Vec<Frame<'a>>,
    /// The attributes of the services that are unpacked.
    unpacked: Vec<(u32, Value)>,
    /// For a predicate, the states of all services.
    states: &'a [View<'a>],
    /// For a method, whether its caller is in a `with` block on its service.
    within: bool,
    /// What the attempt has read of the tables that watch for lost updates, or `Unbound`.
    reads: Value,
    /// The `return` that gave the answer which is being passed on, if that was since the last stop.
    answered: Option<(Answer, Place)>,
    /// The exception that was raised last, and where.
    raised: Option<(Value, Place)>,
    /// The order of opaque keys that the trace was told of last.
    noted_order: String,
    /// The frame that ended last.
    ended: Option<Frame<'a>>,
    spin: Spin,
    observer: Option<Box<Observer>>,
    /// Room for the arguments of a built-in.
    scratch: Vec<Value>,
}

impl<'a> Machine<'a> {
    pub fn new(image: &'a Image, env: &'a mut dyn Env) -> Self {
        let machine = Self::with(&image.unit, Cow::Borrowed(&image.world), Heap::new(&image.constants), env);
        Self { shapes: Some(&image.shapes), ..machine }
    }

    fn with(unit: &'a Unit, world: Cow<'a, World>, heap: Heap<'a>, env: &'a mut dyn Env) -> Self {
        Self {
            unit,
            world,
            heap,
            env,
            shapes: None,
            mode: Mode::TopLevel,
            stack: Vec::with_capacity(60),
            frames: Vec::with_capacity(8),
            unpacked: Vec::new(),
            states: &[],
            within: false,
            reads: Value::Unbound,
            answered: None,
            raised: None,
            noted_order: String::new(),
            ended: None,
            spin: Spin::default(),
            observer: None,
            scratch: Vec::new(),
        }
    }

    #[inline]
    fn push(&mut self, value: Value) {
        self.stack.push(value);
    }

    #[inline]
    fn pop(&mut self) -> Value {
        self.stack.pop().expect("the compiler balances the stack")
    }

    /// The value that many places under the top.
    #[inline]
    fn peek(&self, depth: usize) -> Value {
        self.stack[self.stack.len() - 1 - depth]
    }

    #[inline]
    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    /// The innermost frame of the user's code.
    fn users_frame(&self) -> Option<Frame<'a>> {
        self.frames.iter().rev().find(|frame| self.unit.is_users(frame.code)).copied()
    }

    fn place(&self) -> Option<Place> {
        self.users_frame().map(|frame| frame.code.place_of(frame.current()))
    }

    /// Prints as CPython does.
    fn printer(&self) -> Printer<'_> {
        Printer { heap: &self.heap, unit: self.unit, world: &self.world, labels: None }
    }

    /// Prints for a reader.
    fn for_reader<T>(&self, print: impl FnOnce(&Printer) -> T) -> T {
        let labels = |opaque| {
            if self.env.recording() {
                self.env.label(opaque)
            } else {
                unavez_engine::Value::symbol("<opaque>")
            }
        };
        self.heap.free_of_charge(|| print(&Printer { labels: Some(&labels), ..self.printer() }))
    }

    fn show(&self, value: Value) -> String {
        self.for_reader(|printer| printer.show(value))
    }

    fn reflect(&self, value: Value) -> unavez_engine::Value {
        self.for_reader(|printer| printer.reflect(value))
    }
}
