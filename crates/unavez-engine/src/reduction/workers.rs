//! Symmetry between workers, and between opaque values.
//!
//! The rules never look at an actor's position, so actors are sorted. Opaque values can only be compared,
//! so they are numbered by first mention. An identity that nothing else knows is dropped, since a fresh one
//! would serve alike, and so is a fact about a value that is gone.

use super::Mutant;
use crate::machine::{LocationId, Machine, Name, Source, State};

pub const MERGES_TWINS: Mutant = Mutant("two attempts at the same location are taken for one");
pub const FORGETS_IDENTITIES: Mutant = Mutant("an identity is dropped although a service knows it");

const UNSEEN: u32 = u32::MAX;

/// The canonical order of a state's actors, and the numbers of its names.
#[derive(Default)]
pub struct Arrangement {
    /// In a state without names, the sorted locations.
    pub locations: Vec<LocationId>,
    /// In one with names, positions in the state's actors, each with the identity that it keeps.
    pub actors: Vec<(usize, Option<Name>)>,
    numbers: Vec<u32>,
    numbered: u32,
}

/// The actors, but for each that is just like the one before it, whose steps lead to nothing new.
#[inline]
pub fn distinct_actors(state: &State) -> impl Iterator<Item = Source> {
    let nameless = |at: usize| {
        let actor = &state.actors()[at];
        (actor.names.len == 0 && actor.identity.is_none()).then_some(actor.location)
    };
    let repeats =
        move |at: usize| at > 0 && nameless(at).is_some_and(|location| nameless(at - 1) == Some(location));
    (0..state.actors().len()).filter(move |&at| !repeats(at)).map(|at| Source::Actor(at as u32))
}

impl Arrangement {
    /// Sorts the actors, and says whether the state has names. If so, the services' names are numbered.
    #[inline]
    pub fn arrange(&mut self, machine: &Machine, state: &State) -> bool {
        if state.next_name > 0 && self.arrange_named(machine, state) {
            return true;
        }
        self.locations.clear();
        for actor in state.actors().iter().filter(|actor| !actor.is_gone()) {
            let mut at = self.locations.len();
            self.locations.push(actor.location);
            while at > 0 && self.locations[at - 1] > actor.location && !machine.variant.is_plain() {
                self.locations.swap(at - 1, at);
                at -= 1;
            }
        }
        if machine.variant.is(MERGES_TWINS) {
            self.locations.dedup();
        }
        false
    }

    /// Sorts the actors into `actors`, whether or not the state has names.
    pub fn arrange_actors(&mut self, machine: &Machine, state: &State) {
        if !self.arrange(machine, state) {
            self.list_actors(machine, state);
            self.actors.sort_by_key(|&(at, _)| state.actors()[at].location);
        }
    }

    /// A name's number, which is the next one if this is its first mention.
    #[inline]
    pub fn number(&mut self, name: Name) -> u32 {
        let number = &mut self.numbers[name as usize];
        if *number == UNSEEN {
            *number = self.numbered;
            self.numbered += 1;
        }
        *number
    }

    /// A name's number, if anything has mentioned it.
    pub fn known_number(&self, name: Name) -> Option<u32> {
        Some(self.numbers[name as usize]).filter(|&number| number != UNSEEN)
    }

    fn arrange_named(&mut self, machine: &Machine, state: &State) -> bool {
        self.numbers.clear();
        self.numbers.resize(state.next_name as usize, UNSEEN);
        self.numbered = 0;
        for part in state.services() {
            state.names(part.names).iter().for_each(|&name| _ = self.number(name));
        }
        self.list_actors(machine, state);
        let has_names =
            |&(at, identity): &(usize, Option<Name>)| identity.is_some() || state.actors()[at].names.len > 0;
        if self.numbered == 0 && !self.actors.iter().any(has_names) {
            return false;
        }
        if machine.variant.is_plain() {
            return true;
        }
        // The order decides the numbering, so it must not depend on which thread interned what first.
        let numbers = &self.numbers;
        let names = |&(at, identity): &(usize, Option<Name>)| {
            let names = state.names(state.actors()[at].names).iter().copied();
            identity.into_iter().chain(names).map(|name| numbers[name as usize])
        };
        self.actors.sort_by(|a, b| match [a, b].map(|&(at, _)| state.actors()[at].location) {
            [first, second] if first == second => names(a).cmp(names(b)),
            [first, second] => machine.location(first).1.order.cmp(&machine.location(second).1.order),
        });
        true
    }

    fn list_actors(&mut self, machine: &Machine, state: &State) {
        let numbers = &self.numbers;
        let in_service = |name: Name| numbers.get(name as usize).is_some_and(|&number| number != UNSEEN);
        let kept = |at, name| {
            machine.variant.is_plain()
                || (in_service(name) || state.is_known(at)) && !machine.variant.is(FORGETS_IDENTITIES)
        };
        let present = state.actors().iter().enumerate().filter(|(_, actor)| !actor.is_gone());
        self.actors.clear();
        self.actors.extend(present.map(|(at, actor)| (at, actor.identity.filter(|&name| kept(at, name)))));
    }
}
