//! Finds lost updates in a `Table`: a `put(..., does=)` that rests on an outdated read reverses the actions
//! that it wipes out.
//!
//! The table knows for each row which actions have gone into it. A read hands that to the attempt, and the
//! attempt's later calls bring it back. It travels with the calls, rather than staying in the table, so that a
//! read changes nothing, a late write still has it, and it ends with the attempt.

use unavez_engine::Deed;

use super::{Machine, Mode};
use crate::value::{Kind, Res, Value};

/// The attribute in which a table keeps, for each row, the actions that have gone into it. No model can
/// write this name.
pub const ACTIONS: &str = "actions in rows";

impl Machine<'_> {
    /// Whether calls to this service carry what their attempt has read.
    pub(super) fn watches_updates(&self, service: u32) -> bool {
        self.world.services[service as usize].watches_updates
    }

    /// The running table, if it watches for lost updates, and its dict of [`ACTIONS`].
    fn actions(&self) -> Option<(Value, Value)> {
        let (Mode::Method(service) | Mode::Event(service)) = self.mode else { return None };
        let &(_, attributes) = self.unpacked.first().filter(|_| self.watches_updates(service))?;
        Some((Value::Service(service), self.heap.attribute(attributes, self.unit.find_name(ACTIONS)?)?))
    }

    /// The caller has read this row, or with `Unbound` all of them. A read that was not `current` has seen none
    /// of the actions in the row.
    pub(super) fn has_read(&mut self, key: Value, current: bool) -> Res<()> {
        let Some((table, actions)) = self.actions() else { return Ok(()) };
        if self.reads == Value::Unbound {
            self.reads = self.heap.make(Kind::Dict, &[])?;
        }
        let seen = match (key, self.heap.lookup(self.reads, table)?) {
            (Value::Unbound, _) => {
                // The table itself is the key for every row that has no entry.
                let entries = [self.heap.parts(actions), &[table, Value::None]].concat();
                self.heap.build(Kind::Dict, &entries)?
            }
            (_, known) => {
                let seen = known.map_or_else(|| self.heap.make(Kind::Dict, &[]), Ok)?;
                let row = self.heap.lookup(actions, key)?.filter(|_| current).unwrap_or(Value::None);
                self.heap.insert((Kind::Dict, seen.id()), &[key, row])?;
                seen
            }
        };
        self.heap.insert((Kind::Dict, self.reads.id()), &[table, seen])
    }

    /// The actions that were in a row when the caller last read it, if it has.
    fn seen(&self, table: Value, key: Value) -> Res<Option<Value>> {
        let Some(seen) = self.heap.lookup(self.reads, table)? else { return Ok(None) };
        Ok(self.heap.lookup(seen, key)?.or(self.heap.lookup(seen, table)?))
    }

    /// The caller has written a row. Only an `unconditional` write can rest on an outdated read.
    pub(super) fn has_written(&mut self, key: Value, does: Option<Value>, unconditional: bool) -> Res<()> {
        let Some((table, actions)) = self.actions() else { return Ok(()) };
        let (replaced, seen) = (self.heap.remove((Kind::Dict, actions.id()), key)?, self.seen(table, key)?);
        let Some(does) = does else { return Ok(()) };
        let mut kept = vec![if does.is(Kind::Operation) { self.heap.parts(does)[2] } else { does }];
        if let (Some(seen), Some(replaced)) = (seen, replaced) {
            let own = self.operation_id(does)?;
            for action in self.heap.copied(replaced.id())? {
                let id = self.operation_id(action)?;
                if unconditional && !self.heap.has_key(seen, action)? && !self.heap.equal(id, own)? {
                    self.deed(Deed::Undo, action)?;
                } else {
                    kept.push(action);
                }
            }
        }
        let kept = self.heap.build(Kind::FrozenSet, &kept)?;
        self.heap.insert((Kind::Dict, actions.id()), &[key, kept])?;
        if seen.is_some() { self.has_read(key, true) } else { Ok(()) }
    }
}
