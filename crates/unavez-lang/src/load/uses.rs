//! Tells a contract which of its features the model has no way to use, so that it need not keep their state.
//!
//! The class's constant `_USES` maps an attribute, which starts as true, to the ways of using what it stands for. If the
//! model has none of them, it is set to false. A way is a name, `method(option=)`, `with KIND` or `without KIND` for a
//! kind of fault that can strike there or cannot, or a tuple of those that are needed together.

use foldhash::HashSet;
use unavez_engine::Assumption;

use super::Loader;
use crate::compiler::Op;
use crate::value::{Heap, Kind, Res, Value};

impl Loader<'_> {
    pub(super) fn find_unused(&self, heap: &mut Heap, assumptions: &[Assumption]) -> Res<()> {
        let Some(uses) = self.unit.find_name("_USES").filter(|_| !self.recipe.has_guest) else {
            return Ok(());
        };
        let used = self.names_in_use();
        for (number, service) in self.world.services.iter().enumerate() {
            // A subclass can do in one step what no caller can.
            let class = self.world.class(service.class);
            let Some(uses) = class.member(uses).filter(|_| !class.has_users_code) else { continue };
            let is_off = |kind: &str| assumptions.iter().any(|it| it.rules_out(kind, Some(number)));
            let has = |way: &str| match (way.split_once(' '), way.split_once('(')) {
                (Some((word, kind)), _) => is_off(kind) == (word == "without"),
                (_, Some((method, _))) => used.contains(way) || used.contains(&format!("{method}(*)")),
                _ => used.contains(way),
            };
            let mut unused = Vec::new();
            for &[flag, ways] in heap.parts(uses).as_chunks().0 {
                let is_used = |way: &Value| !matches!(*way, Value::Str(text) if !has(heap.str(text)));
                let is_taken = |way: &Value| {
                    if way.is(Kind::Tuple) { heap.parts(*way).iter().all(is_used) } else { is_used(way) }
                };
                if let Value::Str(flag) = flag
                    && !heap.parts(ways).iter().any(is_taken)
                {
                    unused.extend(self.unit.find_name(heap.str(flag)));
                }
            }
            for flag in unused {
                heap.insert(
                    (Kind::Instance, service.attributes.id()),
                    &[Value::Name(flag), Value::Bool(false)],
                )?;
            }
        }
        Ok(())
    }

    /// The names in the user's code, and each `method(option=)`. `method(*)` may be given any option.
    fn names_in_use(&self) -> HashSet<String> {
        let (unit, mut used) = (&self.unit, HashSet::default());
        for code in unit.codes.iter().filter(|code| unit.is_users(code)) {
            for (pc, op) in code.ops.iter().enumerate() {
                match *op {
                    Op::Attr(name) | Op::Super(_, name) => {
                        let name = unit.name(name);
                        match code.options_at(pc) {
                            Some(options) => used.extend(options.iter().map(|it| format!("{name}({it}=)"))),
                            None => _ = used.insert(format!("{name}(*)")),
                        }
                        used.insert(name.to_owned());
                    }
                    Op::Const(Value::Builtin(builtin)) => _ = used.insert(builtin.name().to_owned()),
                    Op::LoadGlobal(global) => _ = used.insert(unit.globals[global as usize].clone()),
                    _ => {}
                }
            }
        }
        used
    }
}
