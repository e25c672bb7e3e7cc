//! What a state knows about its opaque values: how they sort, and which actions were performed for them.
//!
//! A key's place is decided only as far as some code has asked. The state that results is one that a
//! run with that order from the start would reach, so deciding late loses nothing, not even `stuck`.

use smallvec::SmallVec;

use super::branch::Performed;
use super::state::Fact;
use super::{Instance, Machine, Name, State};
use crate::monitor::{ActionId, Entry};
use crate::reduction::Mutant;

/// Each step decides the order of opaque keys afresh.
pub const ORDER_FORGOTTEN: Mutant = Mutant("the order of opaque keys is forgotten");

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    /// The first name sorts before the second.
    Precedes,
    /// The name sorts before this plain key.
    Below(Box<[u8]>),
    Above(Box<[u8]>),
    /// This action stands, with the names in the opaque places of its target.
    Acted(ActionId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Opaque(Name),
    Plain(Box<[u8]>),
}

/// Pairs of keys in ascending order. They are closed under transitivity through opaque keys, so that
/// forgetting one of those forgets nothing about the others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order(pub Vec<(Key, Key)>);

impl Order {
    /// Whether `low` is known to sort before `high`.
    pub fn knows(&self, low: &Key, high: &Key) -> bool {
        let plainly = |a: &Key, b: &Key| matches!((a, b), (Key::Plain(a), Key::Plain(b)) if a <= b);
        let mut ceilings = self.0.iter().filter(|(a, _)| a == low).map(|(_, b)| b).chain([low]);
        let floors = || self.0.iter().filter(|(_, b)| b == high).map(|(a, _)| a).chain([high]);
        ceilings.any(|ceiling| ceiling == high || floors().any(|floor| plainly(ceiling, floor)))
    }

    /// False if the opposite is known.
    pub fn add(&mut self, low: Key, high: Key) -> bool {
        if self.knows(&high, &low) {
            return false;
        }
        let lower = self.0.iter().filter(|(_, b)| *b == low).map(|(a, _)| a.clone());
        let higher = self.0.iter().filter(|(a, _)| *a == high).map(|(_, b)| b.clone());
        let lower: Vec<_> = std::iter::once(low.clone()).chain(lower).collect();
        let higher: Vec<_> = std::iter::once(high.clone()).chain(higher).collect();
        for (low, high) in lower.iter().flat_map(|low| higher.iter().map(move |high| (low, high))) {
            if !self.knows(low, high) {
                self.0.push((low.clone(), high.clone()));
            }
        }
        true
    }

    /// Adds another's pairs, under other names. False if the two contradict each other.
    pub fn adopt(&mut self, other: &Order, name: impl Fn(u32) -> Name) -> bool {
        let rename =
            |key: &Key| if let Key::Opaque(number) = key { Key::Opaque(name(*number)) } else { key.clone() };
        other.0.iter().all(|(low, high)| self.add(rename(low), rename(high)))
    }
}

impl Machine<'_> {
    pub fn relation(&self, fact: &Fact) -> &Relation {
        self.relations.key(fact.relation)
    }

    pub(super) fn order(&self, state: &State) -> Order {
        let pair = |fact: &Fact| match (self.relation(fact), state.names(fact.names)) {
            (Relation::Precedes, &[low, high]) => Some((Key::Opaque(low), Key::Opaque(high))),
            (Relation::Below(plain), &[name]) => Some((Key::Opaque(name), Key::Plain(plain.clone()))),
            (Relation::Above(plain), &[name]) => Some((Key::Plain(plain.clone()), Key::Opaque(name))),
            _ => None,
        };
        Order(state.facts().iter().filter_map(pair).collect())
    }

    /// Adds the order that an execution rests on. `None` if the state contradicts it; else whether it was news.
    pub(super) fn learn_order(&self, state: &mut State, instance: Instance, assumed: &Order) -> Option<bool> {
        let mut order = self.order(state);
        let known = order.0.len();
        if !order.adopt(assumed, |number| instance.name(state, number)) {
            return None;
        }
        let news = order.0.len() > known;
        for pair in order.0.drain(known..).filter(|_| !self.variant.is(ORDER_FORGOTTEN)) {
            match pair {
                (Key::Opaque(low), Key::Opaque(high)) => self.note(state, Relation::Precedes, &[low, high]),
                (Key::Opaque(name), Key::Plain(plain)) => self.note(state, Relation::Below(plain), &[name]),
                (Key::Plain(plain), Key::Opaque(name)) => self.note(state, Relation::Above(plain), &[name]),
                (Key::Plain(_), Key::Plain(_)) => {}
            }
        }
        Some(news)
    }

    /// Enters a deed. The ledger holds no names, so an action for an opaque value is kept as a fact,
    /// which is forgotten with the value. The ledger only hears of it when it is repeated.
    #[inline]
    pub(super) fn perform(&self, state: &mut State, instance: Instance, deed: &Performed) {
        let action = match deed.entry {
            Entry::Act(act) if !deed.names.is_empty() => act.action,
            Entry::Undo(action) if !deed.names.is_empty() => action,
            entry => return self.enter(state, entry),
        };
        let names: SmallVec<[Name; 2]> =
            deed.names.iter().map(|&number| instance.name(state, number)).collect();
        let relation = Relation::Acted(action);
        let stands = |fact: &Fact| *self.relation(fact) == relation && state.names(fact.names) == &names[..];
        match (deed.entry, state.facts().iter().position(stands)) {
            (Entry::Act(_), None) => self.note(state, relation, &names),
            (Entry::Act(_), Some(_)) => (0..2).for_each(|_| self.enter(state, deed.entry)),
            (_, Some(at)) => state.remove_fact(at),
            (_, None) => {}
        }
    }

    fn note(&self, state: &mut State, relation: Relation, names: &[Name]) {
        let relation = self.relations.find_or(&relation, || (relation.clone(), ())).0;
        let names = state.span(names.iter().copied());
        state.add_fact(Fact { relation, names });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_transitive_through_plain_and_opaque_keys() {
        let (name, plain) = (Key::Opaque, |text: &str| Key::Plain(text.as_bytes().into()));
        let mut order = Order::default();
        assert!(
            order.add(name(0), name(1)) && order.add(name(1), plain("b")) && order.add(plain("c"), name(2))
        );
        assert!(order.knows(&name(0), &name(2)) && order.knows(&name(0), &plain("bb")));
        assert!(!order.knows(&name(0), &plain("a")) && !order.knows(&plain("a"), &name(0)));
        assert!(!order.add(name(2), name(0)));
        order.0.retain(|(low, high)| ![low, high].contains(&&name(1)));
        assert!(order.knows(&name(0), &name(2)));
    }
}
