//! Proves that a call can have no consequence in any state of its service, so that the engine may
//! drop it when it is late.
//!
//! The method is run on its real arguments and an unknown state, along every path. Any instruction
//! that is not known to be harmless ends the proof.

use foldhash::HashSet;
use ruff_python_ast::{CmpOp, UnaryOp};

use super::{Call, Machine};
use crate::compiler::{Code, Op, Unit};
use crate::value::{Builtin, Kind, Name, Value};

/// The most instructions that a proof looks at.
const BUDGET: usize = 200;

/// Which attributes keep their first object, and which at least stay, for the whole of a run.
#[derive(Debug, Default)]
pub struct Shapes {
    assigned: HashSet<Name>,
    deleted: HashSet<Name>,
}

impl Shapes {
    pub fn of(unit: &Unit) -> Self {
        let is_constructor = |code: &Code| code.class.is_some() && code.name == "__init__";
        let init = unit.find_name("__init__");
        let names_init = |op: &Op| matches!(*op, Op::Attr(name) | Op::Super(_, name) if Some(name) == init);
        // Unless a constructor can get hold of another, or a method of one, they run only at the top level.
        let leaks = |code: &Code| {
            code.ops.iter().any(|op| names_init(op) && !(is_constructor(code) && matches!(op, Op::Super(..))))
        };
        let constructors_rerun = unit.codes.iter().any(leaks);
        let mut shapes = Self::default();
        for op in unit
            .codes
            .iter()
            .filter(|code| constructors_rerun || !is_constructor(code))
            .flat_map(|code| &code.ops)
        {
            match *op {
                Op::StoreAttr(name) => _ = shapes.assigned.insert(name),
                Op::DeleteAttr(name) => _ = shapes.deleted.insert(name),
                _ => {}
            }
        }
        shapes
    }
}

/// What is known about a value.
#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Exactly(Value),
    /// A collection of the service's, with any contents.
    Some(Kind),
    /// The `get` of one of its dicts.
    Get,
    /// What `operation` gives.
    Operation,
    /// Some value that can be a key.
    Key,
    Unknown,
}

/// One path through the method: its variables, then its operands.
#[derive(Clone)]
struct Path {
    pc: usize,
    stack: Vec<Fact>,
}

impl Machine<'_> {
    pub(super) fn is_inert(&self, service: u32, call: &Call) -> bool {
        self.heap.free_of_charge(|| self.prove_inert(service, call)).is_some()
    }

    fn prove_inert(&self, service: u32, call: &Call) -> Option<()> {
        let function = self.world.class_of(service).member(call.method)?;
        let code = self.code_of(function);
        let writes =
            |op: &Op| matches!(op, Op::StoreAttr(_) | Op::StoreIndex | Op::Raise | Op::Fail | Op::Next(..));
        if code.ops.len() > BUDGET || code.ops.iter().any(writes) {
            return None;
        }
        let mut paths = vec![Path { pc: 0, stack: self.first_facts(service, function, call)? }];
        for _ in 0..BUDGET {
            let Some(mut path) = paths.pop() else { return Some(()) };
            let op = code.ops[path.pc];
            path.pc += 1;
            match op {
                Op::Return | Op::Finish => continue,
                Op::Jump(target) => path.pc = target as usize,
                Op::JumpIf(_, target) => {
                    path.stack.pop();
                    paths.push(Path { pc: target as usize, ..path.clone() });
                }
                Op::JumpOrPop(_, target) => {
                    paths.push(Path { pc: target as usize, ..path.clone() });
                    path.stack.pop();
                }
                _ => self.harmless(op, service, &mut path.stack)?,
            }
            paths.push(path);
        }
        None
    }

    fn first_facts(&self, service: u32, function: Value, call: &Call) -> Option<Vec<Fact>> {
        let code = self.code_of(function);
        let signature = &code.signature;
        let (positional, named) = call.arguments.split_at(call.arguments.len() - call.names.len());
        if positional.len() >= signature.positional || signature.variadic {
            return None;
        }
        let mut values = [&[Value::Service(service)], positional].concat();
        values.resize(code.variables.len(), Value::Unbound);
        for (&name, &value) in call.names.iter().zip(named) {
            let slot = (signature.positional_only..signature.named)
                .find(|&it| code.variables[it] == self.keyword(name))?;
            (std::mem::replace(&mut values[slot], value) == Value::Unbound).then_some(())?;
        }
        for (&slot, &default) in signature.defaults.iter().zip(&self.heap.parts(function)[1..]) {
            values[slot as usize] = values[slot as usize].or(default);
        }
        (!values[..signature.named].contains(&Value::Unbound))
            .then(|| values.into_iter().map(Fact::Exactly).collect())
    }

    /// Applies an instruction that can neither fail nor change anything.
    fn harmless(&self, op: Op, service: u32, stack: &mut Vec<Fact>) -> Option<()> {
        let is_key =
            |fact: Fact| fact == Fact::Key || matches!(fact, Fact::Exactly(key) if self.heap.is_key(key));
        let (operands, result) = match (op, &stack[..]) {
            (Op::Reach(_), _) => return Some(()),
            (Op::Pop, _) => return stack.pop().map(drop),
            (Op::Store(slot), _) => return stack.pop().map(|fact| stack[slot as usize] = fact),
            (Op::Const(value), _) => (0, Fact::Exactly(value)),
            (Op::Load(slot), _) => (0, stack[slot as usize]),
            (Op::LoadGlobal(global), _) => (0, Fact::Exactly(self.world.globals[global as usize])),
            (Op::Attr(name), [.., object]) => (1, self.attribute_fact(*object, name, service)?),
            (Op::Unary(UnaryOp::Not), _) => (1, Fact::Unknown),
            (Op::Build(Kind::Tuple | Kind::List, count), _) => (count as usize, Fact::Unknown),
            (Op::Compare(CmpOp::Is | CmpOp::IsNot), [.., Fact::Exactly(Value::None)]) => (2, Fact::Unknown),
            (Op::Compare(CmpOp::Eq | CmpOp::NotEq), [.., a, b]) if is_key(*a) || is_key(*b) => {
                (2, Fact::Unknown)
            }
            (Op::Compare(CmpOp::In), [.., key, Fact::Some(_)]) if is_key(*key) => (2, Fact::Unknown),
            (Op::Call(1), [.., Fact::Get, key]) if is_key(*key) => (2, Fact::Unknown),
            (Op::Call(2), [.., Fact::Get, key, _]) if is_key(*key) => (3, Fact::Unknown),
            // What a read notes goes into its reply, which nobody gets.
            (Op::Call(0), [.., Fact::Exactly(Value::Builtin(Builtin::HasRead))]) => (1, Fact::Unknown),
            (Op::Call(1), [.., Fact::Exactly(Value::Builtin(builtin)), argument]) => {
                match (builtin, argument) {
                    (Builtin::Wait | Builtin::Bool, _) | (Builtin::Len, Fact::Some(_)) => (2, Fact::Unknown),
                    (Builtin::HasRead, key) if is_key(*key) => (2, Fact::Unknown),
                    (Builtin::Operation, Fact::Exactly(it)) if self.is_plain_action(*it) => {
                        (2, Fact::Operation)
                    }
                    (Builtin::Fault, Fact::Exactly(Value::Str(kind)))
                        if kind.ascii && !self.heap.str(*kind).is_empty() =>
                    {
                        (2, Fact::Unknown)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        stack.truncate(stack.len() - operands);
        stack.push(result);
        (result != Fact::Exactly(Value::Unbound)).then_some(())
    }

    fn attribute_fact(&self, object: Fact, name: Name, service: u32) -> Option<Fact> {
        match object {
            Fact::Exactly(request @ Value::Request(_)) if self.unit.name(name) == "payload" => {
                Some(Fact::Exactly(self.payload(request)))
            }
            Fact::Exactly(Value::Request(request)) => {
                self.world.requests[request as usize].field(self.unit.name(name)).map(Fact::Exactly)
            }
            Fact::Exactly(Value::Service(this)) if this == service => {
                let shapes = self.shapes.filter(|shapes| !shapes.deleted.contains(&name))?;
                let first = self.heap.attribute(self.world.services[service as usize].attributes, name)?;
                let kind = first.kind().filter(|kind| matches!(kind, Kind::Dict | Kind::Set | Kind::List));
                Some(kind.filter(|_| !shapes.assigned.contains(&name)).map_or(Fact::Unknown, Fact::Some))
            }
            Fact::Operation if self.unit.name(name) == "id" => Some(Fact::Key),
            Fact::Some(Kind::Dict) if self.unit.name(name) == "get" => Some(Fact::Get),
            _ => None,
        }
    }
}
