//! The order in which a dict's keys were inserted, which is kept beside its sorted row.

use super::{Heap, Id, Kind, Res, Value};

/// The order in which a loop visits a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Sorted: a set, or a dict that the prelude or a contract made.
    ByKey,
    /// As inserted. The list says for each entry when that was.
    Inserted(Id),
    /// Forgotten, because the compiler has proved that no code can see it.
    Forgotten,
}

impl Heap<'_> {
    /// A new dict that keeps the order of these keys and values.
    pub fn dict_in_order(&mut self, entries: &[Value]) -> Res<Value> {
        let dict = self.make(Kind::Dict, entries)?;
        self.sort_in_order(dict.id()).map(|()| dict)
    }

    /// Sorts a dict whose row is still in the order of insertion, and notes that order. Of equal keys
    /// the first stays, with the last value.
    pub(super) fn sort_in_order(&mut self, id: Id) -> Res<()> {
        let first = self.next_insertions(self.items(id).len() / 2);
        let keys = || self.items(id).iter().step_by(2).copied();
        keys().try_for_each(|key| self.check_key(key, 0))?;
        if keys().is_sorted_by(|&a, &b| self.key_order(a, b).is_lt()) {
            let len = keys().len();
            let (times, start) = self.blank(Kind::List, len)?;
            (0..len).for_each(|at| self.fill(start + at, Value::Int(first + at as i64)));
            return self.set_order(id, Order::Inserted(times));
        }
        let mut entries: Vec<(i64, [Value; 2])> =
            (first..).zip(self.items(id).as_chunks::<2>().0.iter().copied()).collect();
        entries.sort_by(|a, b| self.key_order(a.1[0], b.1[0]));
        entries.dedup_by(|later, kept| {
            let equal = self.key_order(later.1[0], kept.1[0]).is_eq();
            if equal {
                kept.1[1] = later.1[1];
            }
            equal
        });
        self.splice((Kind::Dict, id), 2 * entries.len()..self.items(id).len(), &[])?;
        let (times, start) = self.blank(Kind::List, entries.len())?;
        (start..).zip(&entries).for_each(|(cell, it)| self.fill(cell, Value::Int(it.0)));
        let row = self.items_mut(id)?.as_chunks_mut::<2>().0;
        row.iter_mut().zip(&entries).for_each(|(entry, it)| *entry = it.1);
        self.set_order(id, Order::Inserted(times))
    }

    /// Gives a dict these keys and values in place of its own, and keeps their order from now on.
    pub fn refill_in_order(&mut self, id: Id, entries: &[Value]) -> Res<()> {
        self.replace((Kind::Dict, id), entries)?;
        self.sort_in_order(id)
    }

    /// Notes that the entry at this place of the row is new, or gone.
    pub(super) fn note_entry(&mut self, id: Id, at: usize, is_new: bool) -> Res<()> {
        let (Order::Inserted(times), at) = (self.order(id), at / 2) else { return Ok(()) };
        if !is_new {
            return self.splice((Kind::List, times), at..at + 1, &[]);
        }
        let now = Value::Int(self.next_insertions(1));
        self.splice((Kind::List, times), at..at, &[now])
    }

    /// Where a table's entries start in its row: in the order of insertion, if it keeps that.
    pub fn places(&self, kind: Kind, id: Id) -> Vec<usize> {
        let mut places: Vec<usize> = (0..self.items(id).len()).step_by(kind.stride()).collect();
        if let Order::Inserted(times) = self.order(id) {
            let times = self.items(times);
            places.sort_unstable_by_key(|&at| times[at / 2].index());
        }
        places
    }

    /// Whether a dict's row is in the order of insertion as it stands.
    pub(super) fn is_in_order(&self, times: Id) -> bool {
        self.items(times).is_sorted_by_key(|time| time.index())
    }

    /// Where the entry that was inserted last starts, if the dict keeps its order and has one.
    pub fn newest(&self, id: Id) -> Option<usize> {
        let Order::Inserted(times) = self.order(id) else { return None };
        self.items(times).iter().enumerate().max_by_key(|(_, time)| time.index()).map(|(at, _)| 2 * at)
    }

    pub fn copy_dict(&mut self, id: Id) -> Res<Value> {
        let copy = self.make(Kind::Dict, &self.copied(id)?)?;
        let order = match self.order(id) {
            Order::Inserted(_) => {
                let row = self.items(id);
                let entries: Vec<Value> =
                    self.places(Kind::Dict, id).into_iter().flat_map(|at| [row[at], row[at + 1]]).collect();
                return self.refill_in_order(copy.id(), &entries).map(|()| copy);
            }
            other => other,
        };
        self.set_order(copy.id(), order).map(|()| copy)
    }

    pub fn clear_dict(&mut self, id: Id) -> Res<()> {
        match self.order(id) {
            Order::Inserted(_) => self.refill_in_order(id, &[]),
            _ => self.replace((Kind::Dict, id), &[]),
        }
    }
}
