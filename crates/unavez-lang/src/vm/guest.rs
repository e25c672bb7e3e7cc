//! Calls that another front end's attempts make, and the functions that they pass.

use std::cell::RefCell;

use unavez_engine::{Brackets, Opaque, Stop, Value as Foreign, View};

use super::client::CLOSED;
use super::{Machine, Mode, no_such_method};
use crate::hosted::{Invocation, Progress, Raised, Session};
use crate::value::{
    Builtin, Exc, Kind, Printer, Res, Sharing, Trap, Unpacker, Value, mark, overflow, refuse,
};

/// The hosted service is the only one.
const SERVICE: u32 = 0;

impl Machine<'_> {
    pub fn call_for_guest(
        &mut self,
        call: &Invocation,
        session: &Session,
        known: &mut Vec<Opaque>,
    ) -> Res<Progress> {
        self.mode = Mode::Attempt(0);
        if !session.reads.is_empty() {
            self.reads = Unpacker::new(View { bytes: &session.reads, opaques: &[] }).value(&mut self.heap)?;
        }
        let Some((name, function)) = self.special(SERVICE, call.method) else {
            return Err(no_such_method(self.unit, self.world.class_of(SERVICE), call.method).into());
        };
        let (mut positional, mut named) = (Vec::new(), Vec::new());
        for argument in call.arguments {
            match argument {
                Foreign::Named(name, value) => {
                    named.extend([self.heap.string(name)?, self.import(value, known)?])
                }
                value => positional.push(self.import(value, known)?),
            }
        }
        let guard = match call.in_block {
            true if session.is_closed => Value::Guard(SERVICE + CLOSED),
            true if call.method != "__exit__" => Value::Guard(SERVICE),
            _ => Value::None,
        };
        let method = self.bound_method(SERVICE, name, function)?;
        let arguments =
            [method, self.heap.make(Kind::Tuple, &positional)?, self.heap.dict_in_order(&named)?, guard];
        let result = self.run_function(self.defined("_call"), &arguments);
        self.progress(result, known)
    }

    pub fn go_on_for_guest(
        &mut self,
        client: View,
        reply: Option<View>,
        known: &mut Vec<Opaque>,
    ) -> Res<Progress> {
        let result = self.run_on(client, reply);
        self.progress(result, known)
    }

    /// `_foreign(name, arguments)`. The function may pass opaque values on, but has none of its own.
    pub(super) fn call_guest(&mut self, name: Value, arguments: Value) -> Res<Value> {
        let (Some(guest), Value::Str(name)) = (&self.world.guest, name) else {
            unreachable!("only a guest's values call this")
        };
        let mut known = Vec::new();
        let arguments: Vec<Foreign> =
            self.heap.parts(arguments).iter().map(|&it| self.export(it, &mut known)).collect();
        let result = guest.call(self.heap.str(name), &arguments);
        self.import(&result, &known)
    }

    fn defined(&self, name: &str) -> Value {
        self.world.globals
            [self.unit.globals.iter().rposition(|it| it == name).expect("the hosted text defines it")]
    }

    fn progress(&mut self, result: Res<Value>, known: &mut Vec<Opaque>) -> Res<Progress> {
        let ended = match result.map_err(|trap| *trap) {
            Ok(ended) => ended,
            Err(Trap::Suspend(Stop::Call { call, local, inert, .. })) => {
                return Ok(Progress::Sends { call, client: local, inert });
            }
            Err(other) => return Err(Box::new(other)),
        };
        let &[has_raised, value, guard] = self.heap.parts(ended) else {
            unreachable!("`_call` returns three")
        };
        let result = if has_raised == Value::Bool(false) {
            Ok(self.export(value, known))
        } else {
            let class = self.heap.class_of(value);
            if Exc::is_mistake(class) {
                return Err(Box::new(Trap::Raise(value)));
            }
            let classes =
                self.world.lineage(class).chain(self.world.class(class).other_ancestors.iter().copied());
            let arguments =
                self.heap.parts(self.heap.parts(value)[1]).iter().map(|&it| self.export(it, known));
            Err(Raised {
                classes: classes.map(|it| self.world.class(it).name.clone()).collect(),
                arguments: arguments.collect(),
            })
        };
        let reads = self.pack(Sharing::Functions, |packer| packer.value(self.reads))?;
        if !reads.opaques.is_empty() {
            return Err(refuse(
                "a table's key holds a value that another service has made",
                "use a key of your own",
            ));
        }
        let reads = if self.reads == Value::Unbound { Vec::new() } else { reads.bytes };
        Ok(Progress::Ends(result, Session { is_closed: guard == Value::Guard(SERVICE + CLOSED), reads }))
    }

    fn export(&self, value: Value, known: &mut Vec<Opaque>) -> Foreign {
        let known = RefCell::new(known);
        let labels = |opaque| {
            let mut known = known.borrow_mut();
            if !known.contains(&opaque) {
                known.push(opaque);
            }
            Foreign::Random(known.iter().take_while(|&&it| it != opaque).count() as u32)
        };
        Printer { labels: Some(&labels), ..self.printer() }.reflect(value)
    }

    fn import(&mut self, value: &Foreign, known: &[Opaque]) -> Res<Value> {
        let children = value.children().map(|it| self.import(it, known)).collect::<Res<Vec<_>>>()?;
        Ok(match value.plain() {
            Foreign::Absent => Value::None,
            Foreign::Boolean(truth) => Value::Bool(*truth),
            Foreign::Integer(number) => Value::Int((*number).try_into().map_err(|_| overflow())?),
            Foreign::Float(number) => Value::float(number.0)?,
            Foreign::Text(text) => self.heap.string(text)?,
            Foreign::Joined(_) => {
                let pieces = children.into_iter().map(|piece| match piece {
                    Value::Opaque(opaque) => mark(opaque).to_string(),
                    Value::Str(text) => self.heap.str(text).to_owned(),
                    _ => unreachable!("a piece is one of those"),
                });
                self.heap.string(&pieces.collect::<String>())?
            }
            Foreign::Sequence(brackets, _) => self
                .heap
                .make(if *brackets == Brackets::List { Kind::List } else { Kind::Tuple }, &children)?,
            Foreign::Map(_) => self.heap.build(Kind::Dict, &children)?,
            Foreign::Random(at) if let Some(&opaque) = known.get(*at as usize) => {
                Value::Opaque(self.heap.opaque(opaque)?)
            }
            Foreign::Request(label)
                if let Some(at) = self.world.requests.iter().position(|it| it.spec.label == *label) =>
            {
                Value::Request(at as u32)
            }
            Foreign::Record(name, _) if name == "function" => {
                let arguments = [vec![Value::Builtin(Builtin::Foreign)], children].concat();
                let floor = self.frames.len();
                self.push(self.defined("_function"));
                self.stack.extend(&arguments);
                self.call(arguments.len(), &[])?;
                self.run(floor)?
            }
            Foreign::Record(name, _) if name == "Exception" => {
                self.new_exception(Exc::Exception as u32, &[])?
            }
            other => {
                return Err(refuse(
                    format!("{other} means nothing to this service"),
                    "pass data, or what it has returned to this attempt",
                ));
            }
        })
    }
}
