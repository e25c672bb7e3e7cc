//! The built-ins that reach the checker, and where each may be used.

use unavez_engine::{Deed, Halt, Hint, Pick};

use super::args::Args;
use super::{Machine, Mode};
use crate::limits;
use crate::value::{Builtin, Kind, Res, Trap, Value, refuse};

impl Machine<'_> {
    /// Checks that the running code may use a built-in.
    fn permit(&self, builtin: Builtin) -> Res<()> {
        use Builtin::{Attempt, Block, Choose, Heard, Unique, Within};
        let (problem, help) = match (builtin, self.mode) {
            (Attempt | Block | Heard | Within, Mode::Event(_)) => (
                "cannot be used in an event, which has no caller",
                "store `attempt()` in a method; to wait, use `wait`",
            ),
            (Choose | Unique | Attempt, Mode::TopLevel) | (Unique, Mode::Setup(_)) => (
                "cannot be used at the top level, which runs only once",
                "use it in a handler, a job or a task",
            ),
            (Choose | Unique | Attempt, Mode::Predicate) => {
                ("cannot be used in an invariant or a goal", "look at every item with `all` or `any`")
            }
            (Choose | Unique | Attempt, _) | (_, Mode::Setup(_) | Mode::Method(_) | Mode::Event(_)) => {
                return Ok(());
            }
            _ => (
                "can be used only in a method of a service",
                "move it into a `@service` class, and call that method",
            ),
        };
        Err(refuse(format!("`{}` {problem}", builtin.name()), help))
    }

    pub(super) fn primitive(&mut self, builtin: Builtin, args: &Args) -> Res<Value> {
        if let Some(declare) = Self::declaration(builtin) {
            if self.mode != Mode::TopLevel {
                let message =
                    format!("`{}` is a declaration, so it belongs at the top level", builtin.name());
                return Err(refuse(message, "move it out of the function"));
            }
            return declare(self, args);
        }
        if builtin == Builtin::DeepCopy {
            return args.take(1).and_then(|[value]| self.copy(value));
        }
        if let Builtin::Sleep | Builtin::Now | Builtin::Expiry | Builtin::Due = builtin {
            return self.time(builtin, args);
        }
        self.permit(builtin)?;
        let only = |name| self.bind(args, 1, [name]).map(|[value]| value);
        match builtin {
            Builtin::Choose => self.choose(only("items")?),
            Builtin::Wait if self.verdict(only("condition")?)? => Ok(Value::None),
            Builtin::Wait => Err(Halt::Blocked.into()),
            Builtin::Running => self.running(only("a")?).map(Value::Bool),
            Builtin::Fault => self.fault(only("kind")?).map(Value::Bool),
            Builtin::Effect => self.deed(Deed::Act, only("req")?).map(|()| Value::None),
            Builtin::Undo => self.deed(Deed::Undo, only("req")?).map(|()| Value::None),
            Builtin::Escalate => self.deed(Deed::Escalate, only("req")?).map(|()| Value::None),
            Builtin::BoundReached => {
                let what = args.text(only("text")?)?;
                self.env.bound_reached(self.heap.plain(what)?);
                Ok(Value::None)
            }
            _ => {
                let [] = args.take(0)?;
                let opaque = match builtin {
                    Builtin::Block => return Err(Box::new(Trap::Block)),
                    Builtin::Within => return Ok(Value::Bool(self.within)),
                    Builtin::Heard => return Ok(Value::Bool(self.env.heard()?)),
                    Builtin::Unique => self.env.unique(),
                    _ if matches!(self.mode, Mode::Setup(_)) => return Ok(Value::None),
                    _ => self.env.attempt(),
                };
                self.heap.opaque(opaque).map(Value::Opaque)
            }
        }
    }

    /// A subclass of a contract may do more than the contract has argued about, so its hints count for nothing.
    pub(super) fn hint(&mut self, hint: Hint, args: &Args) -> Res<Value> {
        if self.mode.service().is_some_and(|it| !self.world.class_of(it).has_users_code) {
            self.env.hint(hint);
        }
        args.take(0).map(|[]| Value::None)
    }

    fn choose(&mut self, source: Value) -> Res<Value> {
        // The step runs again for each item, so this must not look at the others.
        let source = match source {
            Value::Obj(Kind::Tuple | Kind::List | Kind::Range, _) => source,
            _ if self.is_keyed(source) => source,
            _ => {
                let items = self.collect(source, false)?;
                self.heap.make(Kind::Tuple, &items)?
            }
        };
        let among = self.heap.length(source).unwrap_or(0) as usize;
        if among > limits::CHOICES {
            let message = format!("`choose` can try at most {} items, not {among}", limits::CHOICES);
            return Err(refuse(message, "a few items of each kind show the same bugs as many"));
        }
        if among == 0 {
            return Err(match self.mode {
                Mode::Attempt(_) => {
                    refuse("there is nothing to choose from", "test for that first: `if items:`")
                }
                _ => Halt::Blocked.into(),
            });
        }
        let at = self.env.choose(among)?;
        let item = match self.heap.table_of(source) {
            Value::Obj(kind, id) if kind.is_table() => {
                self.item_for(source, self.heap.items(id)[at * kind.stride()])?
            }
            _ => self.nth(source, at).unwrap_or(Value::None),
        };
        if self.env.recording() {
            self.env.note_pick(Pick { value: self.reflect(item), among });
        }
        Ok(item)
    }

    fn running(&mut self, attempt: Value) -> Res<bool> {
        match attempt {
            Value::Opaque(opaque) => Ok(self.env.running(self.heap.opaques[opaque as usize])?),
            // What `attempt()` gives in a method that the top level calls.
            Value::None => Ok(false),
            _ => Err(refuse(
                format!("`running` needs an attempt, not {}", self.show(attempt)),
                "pass what `attempt()` gave",
            )),
        }
    }

    fn fault(&mut self, kind: Value) -> Res<bool> {
        match kind {
            Value::Str(text) if !self.heap.plain(text)?.is_empty() => {
                Ok(self.env.fault(self.heap.str(text))?)
            }
            _ => Err(refuse(
                format!("a kind of fault is a name, not {}", self.show(kind)),
                "write `fault(\"stale-read\")`",
            )),
        }
    }
}
