//! Tells a contract that the model has no way to see some of its state, so that it need not keep it.
//!
//! The class lists, in its constant `_WATCHERS`, each way of seeing it: a name, a `keyword=`, or a tuple of those that are
//! needed together. `with KIND` and `without KIND` say that a kind of fault can strike there, or cannot. If the model
//! has none of them, the service's attribute `_is_watched` is set to false. An option could also be given without its name, as a
//! third argument or through `*` or `**`, so any such call in a function counts as a way.

use foldhash::HashSet;
use unavez_engine::Assumption;

use super::Loader;
use crate::compiler::Op;
use crate::value::{Heap, Kind, Res, Value};

const MOST_POSITIONAL: u32 = 2;

impl Loader<'_> {
    pub(super) fn find_unwatched(&self, heap: &mut Heap, assumptions: &[Assumption]) -> Res<()> {
        let [Some(watchers), Some(flag)] = ["_WATCHERS", "_is_watched"].map(|name| self.unit.find_name(name))
        else {
            return Ok(());
        };
        let Some(used) = self.names_in_use(heap) else { return Ok(()) };
        for (number, service) in self.world.services.iter().enumerate() {
            let Some(ways @ Value::Obj(Kind::Tuple, _)) = self.world.class(service.class).member(watchers)
            else {
                continue;
            };
            let is_off = |kind| assumptions.iter().any(|it| it.rules_out(kind, Some(number)));
            let has = |way| match str::split_once(way, ' ') {
                Some((word, kind)) => is_off(kind) == (word == "without"),
                None => used.contains(way),
            };
            let is_used = |name: &Value| !matches!(*name, Value::Str(text) if !has(heap.str(text)));
            let is_taken = |way: &Value| {
                if way.is(Kind::Tuple) { heap.parts(*way).iter().all(is_used) } else { is_used(way) }
            };
            if !heap.parts(ways).iter().any(is_taken) {
                heap.insert(
                    (Kind::Instance, service.attributes.id()),
                    &[Value::Name(flag), Value::Bool(false)],
                )?;
            }
        }
        Ok(())
    }

    /// `None` if some call could pass an option without naming it.
    fn names_in_use(&self, heap: &Heap) -> Option<HashSet<String>> {
        let (unit, mut used) = (&self.unit, HashSet::default());
        for code in unit.codes.iter().filter(|code| unit.is_users(code)) {
            let most = if code.place.range.is_empty() { u32::MAX } else { MOST_POSITIONAL };
            for (pc, op) in code.ops.iter().enumerate() {
                match *op {
                    Op::Attr(name) | Op::Super(_, name) => _ = used.insert(unit.name(name).to_owned()),
                    Op::LoadGlobal(global) => _ = used.insert(unit.globals[global as usize].clone()),
                    Op::Const(Value::Builtin(builtin)) => _ = used.insert(builtin.name().to_owned()),
                    Op::Call(count) if count > most => return None,
                    Op::CallSpread if most != u32::MAX => return None,
                    Op::CallNamed(count) => {
                        let Op::Const(keywords) = code.ops[pc - 1] else { return None };
                        let keywords = heap.parts(keywords);
                        (count - keywords.len() as u32 <= most).then_some(())?;
                        for &keyword in keywords {
                            let Value::Str(text) = keyword else { return None };
                            used.insert(format!("{}=", heap.str(text)));
                        }
                    }
                    _ => {}
                }
            }
        }
        Some(used)
    }
}
