//! The order in which code sees a dict or a set.
//!
//! A dict that the user's code makes keeps its order of insertion. One that the prelude or a contract
//! makes is sorted by key, as a set is, so that equal contents are one state.

use std::cmp::Ordering;

use unavez_engine::{Brackets, Pick, Rival, Value as Reflected};

use super::{Machine, Mode};
use crate::limits;
use crate::value::{Contest, Exc, Id, Kind, Order, Res, Value, refuse, throw};

impl Machine<'_> {
    /// Whether the running code is the user's, or a built-in function that the user's code has called.
    pub(super) fn runs_for_user(&self) -> bool {
        let mut callers = self.frames.iter().rev().filter(|frame| !frame.code.is_intrinsic);
        callers.next().is_none_or(|frame| self.unit.is_users(frame.code))
    }

    pub(super) fn new_dict(&mut self, entries: &[Value]) -> Res<Value> {
        if self.runs_for_user() {
            self.heap.dict_in_order(entries)
        } else {
            self.heap.build(Kind::Dict, entries)
        }
    }

    /// Adds keys and values to a dict. A sorted one that has come into the user's hands, such as the result
    /// of a `scan`, is an ordinary dict there: new keys go last.
    pub(super) fn insert_entries(&mut self, dict: Id, entries: &[Value]) -> Res<()> {
        let table = Value::Obj(Kind::Dict, dict);
        let is_new = |entry: &[Value]| !self.heap.has_key(table, entry[0]).unwrap_or(true);
        if self.heap.order(dict) == Order::ByKey
            && self.runs_for_user()
            && entries.chunks(2).any(is_new)
            && !self.is_library_state(table)
        {
            let known = self.pairs(table)?;
            self.heap.refill_in_order(dict, &known)?;
        }
        self.heap.insert_all((Kind::Dict, dict), entries)
    }

    /// Whether a value is an attribute of a built-in service, which a subclass or the top level can reach.
    fn is_library_state(&self, value: Value) -> bool {
        let holds = |service: u32, attributes| {
            self.world.class_of(service).has_library_code && self.heap.parts(attributes).contains(&value)
        };
        match self.mode {
            Mode::TopLevel | Mode::Setup(_) => {
                (0..).zip(&self.world.services).any(|(service, it)| holds(service, it.attributes))
            }
            _ => self.unpacked.iter().any(|&(service, attributes)| holds(service, attributes)),
        }
    }

    /// A dict's keys and values in turn, for another dict.
    pub(super) fn pairs(&mut self, dict: Value) -> Res<Vec<Value>> {
        if !dict.is(Kind::Dict) {
            return Err(throw(Exc::TypeError, format!("'{}' object is not a mapping", self.type_name(dict))));
        }
        let places = self.places(dict, self.runs_for_user())?;
        let row = self.heap.parts(dict);
        Ok(places.into_iter().flat_map(|at| [row[at], row[at + 1]]).collect())
    }

    /// Where a table's entries start in its row, in the order of a loop. Unless `ordered`, the caller ignores
    /// that order, which spares the search the places of opaque keys.
    pub(super) fn places(&mut self, table: Value, ordered: bool) -> Res<Vec<usize>> {
        let Value::Obj(kind, id) = table else { return Ok(Vec::new()) };
        let mut places = self.heap.places(kind, id);
        self.heap.spend(places.len() / 4)?;
        if !ordered || places.len() < 2 || self.heap.order(id) != Order::ByKey {
            return Ok(places);
        }
        self.rank_operations(id, &mut places)?;
        if self.heap.opaques.is_empty() {
            return Ok(places);
        }
        // The plain keys are sorted already, and each of the others finds its place among them.
        let key = |this: &Self, at: usize| this.heap.items(id)[at];
        let unplaced: Vec<usize> =
            places.extract_if(.., |at| self.heap.mentions_opaque(key(self, *at))).collect();
        let mut contested = Vec::new();
        for at in unplaced {
            let (mut low, mut high) = (0, places.len());
            while low < high {
                let middle = low.midpoint(high);
                match self.sorts_before(key(self, at), key(self, places[middle]), &mut contested)? {
                    true => high = middle,
                    false => low = middle + 1,
                }
            }
            self.heap.spend(1 + places.len() / 512)?;
            places.insert(low, at);
        }
        if self.env.recording() && !contested.is_empty() {
            self.note_order(places.iter().map(|&at| self.reflect(key(self, at))).collect());
        }
        Ok(places)
    }

    /// A trace shows a table sorted by the text of its keys, so it must say where a loop sees another order.
    fn note_order(&mut self, keys: Vec<Reflected>) {
        let shown: Vec<String> = keys.iter().map(Reflected::to_string).collect();
        let text = format!("{}{}", Pick::ORDER, shown.join(", "));
        if !shown.is_sorted() && self.noted_order != text {
            self.noted_order.clone_from(&text);
            let value = Reflected::Spelled(text, Box::new(Reflected::Sequence(Brackets::List, keys)));
            self.env.note_pick(Pick { value, among: 2 });
        }
    }

    /// Asks the engine where an opaque value decides it. `contested` collects those values.
    fn sorts_before(&mut self, a: Value, b: Value, contested: &mut Vec<u32>) -> Res<bool> {
        let contest = match self.heap.sorted_order(a, b) {
            Ok(order) => return Ok(order == Ordering::Less),
            Err(contest) => contest,
        };
        let (opaque, rival, swapped) = match &contest {
            Contest::Opaques(a, b) => {
                contested.push(*b);
                (*a, Rival::Opaque(self.heap.opaques[*b as usize]), false)
            }
            Contest::Mixed { opaque, plain, swapped } => (*opaque, Rival::Plain(plain), *swapped),
        };
        contested.push(opaque);
        contested.sort_unstable();
        contested.dedup();
        if contested.len() > limits::ORDERED_OPAQUES {
            let message =
                format!("this would try every order of more than {} opaque values", contested.len() - 1);
            return Err(refuse(message, "use `choose` to take one item at a time, or keep them in a list"));
        }
        Ok(self.env.precedes(self.heap.opaques[opaque as usize], rival)? != swapped)
    }
}
