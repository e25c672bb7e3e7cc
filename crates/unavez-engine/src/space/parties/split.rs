//! Splits a state into its shared state and its parties, and joins those again.
//!
//! A shared state is encoded as each service's shape, the ledger, the running attempts in two words, the services'
//! names, and the facts. A party is each actor's location, identity plus one, and names.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::key::{Bag, DIFFERENT, Member, Split};
use super::{
    FIRST_OWN, IGNORES_CONFLICTS, IGNORES_THE_ABSENT, Names, Parties, Party, PartyId, Renaming, Shared,
    SharedId,
};
use crate::machine::{Actor, Blank, Contents, Fact, Location, Machine, Name, Part, Span, State};
use crate::reduction::operations;
use crate::reduction::workers::FORGETS_IDENTITIES;
use crate::space::codec::pooled;

const UNSEEN: u32 = u32::MAX;

/// Scratch space for splitting.
#[derive(Default)]
pub struct Splitter {
    /// For each name of the state, its number in the encoding.
    numbers: Vec<u32>,
    /// For each name, the first actor that holds it, and how often actors mention it.
    holders: Vec<(u32, u32)>,
    words: Vec<u32>,
}

impl Splitter {
    /// `None` if the state cannot be split.
    pub fn split(&mut self, machine: &Machine, state: &State) -> Option<Split> {
        Some(Split { shared: self.shared(machine, state)?, parties: self.parties(machine, state)? })
    }

    /// What became of the first `count` names, which the services had, on the way to the state that was last
    /// split. The actors there had `held` some of them from the start.
    pub(super) fn renaming(
        &self,
        machine: &Machine,
        state: &State,
        permutation: Option<u32>,
        count: u32,
        held: Names,
    ) -> Renaming {
        let kept = |name: Name| Some(self.numbers[name as usize]).filter(|&number| number < FIRST_OWN);
        let is_in_fact = |name| state.facts().iter().any(|fact| state.names(fact.names).contains(&name));
        let conflicts = (0..count)
            .filter(|&name| self.holders[name as usize].1 > 0 || kept(name).is_none() && is_in_fact(name))
            .fold(0, |all, name| all | 1 << name);
        let (held, conflicts) =
            if machine.variant.is(IGNORES_CONFLICTS) { (0, 0) } else { (held, conflicts) };
        // What no other party can hold is left as it is, so that more blocks rename nothing.
        let new_number = |name| if (held | conflicts) >> name & 1 == 1 { Some(name) } else { kept(name) };
        let names = (0..count).map(|name| new_number(name).map(|number| number as u8)).collect();
        Renaming { permutation, names, conflicts: conflicts & !held }
    }

    /// A party after a block of others.
    pub(super) fn rename(
        &mut self,
        machine: &Machine,
        party: PartyId,
        renaming: &Renaming,
    ) -> Option<PartyId> {
        let mut state = machine.parties.alone(machine, party);
        if let Some(permutation) = renaming.permutation {
            operations::permute(machine, &mut state, permutation);
        }
        self.numbers.clear();
        self.numbers.extend(renaming.names.iter().map(|number| number.map_or(UNSEEN, u32::from)));
        self.numbers.resize(state.next_name as usize, UNSEEN);
        self.parties(machine, &state)?.iter().next()
    }

    fn shared(&mut self, machine: &Machine, state: &State) -> Option<SharedId> {
        let Contents { services, actors: _, facts, ledger } = state.contents();
        let Self { numbers, words, .. } = self;
        numbers.clear();
        numbers.resize(state.next_name as usize, UNSEEN);
        words.clear();
        words.extend(services.iter().map(|part| part.shape));
        words.extend([ledger, 0, 0]);
        let (mut names, mut running): (u32, Names) = (0, 0);
        for &name in services.iter().flat_map(|part| state.names(part.names)) {
            if numbers[name as usize] == UNSEEN {
                running |= Names::from(state.is_running(name)).checked_shl(names)?;
                numbers[name as usize] = names;
                names += 1;
            }
            words.push(numbers[name as usize]);
        }
        words[services.len() + 1..][..2].copy_from_slice(&[running as u32, (running >> 32) as u32]);
        let mut kept = Vec::new();
        for fact in facts {
            let own: SmallVec<[u32; 2]> =
                state.names(fact.names).iter().map(|&it| numbers[it as usize]).collect();
            if !own.contains(&UNSEEN) {
                kept.push((own, machine.relation(fact), fact.relation));
            } else if state.is_live(fact) {
                return None;
            }
        }
        kept.sort();
        for (own, _, relation) in kept {
            words.extend([relation, own.len() as u32].into_iter().chain(own));
        }
        let make = || {
            let (ends, idle, ties, cache) = Default::default();
            (words[..].into(), Shared { ledger, names, running, ends, idle, ties, cache })
        };
        Some(machine.parties.shared.find_or(&words[..], make).0)
    }

    /// Groups the actors by the names that they hold. The services' names have been numbered.
    fn parties(&mut self, machine: &Machine, state: &State) -> Option<Bag> {
        let actors = state.actors();
        self.holders.clear();
        self.holders.resize(state.next_name as usize, (UNSEEN, 0));
        let mut groups: SmallVec<[u32; 8]> = (0..actors.len() as u32).collect();
        for (at, actor) in actors.iter().enumerate() {
            for name in mentions(state, actor) {
                let (first, count) = &mut self.holders[name as usize];
                (*first, *count) = ((at as u32).min(*first), *count + 1);
                let (own, other) = (groups[at], groups[*first as usize]);
                groups.iter_mut().filter(|group| **group == own).for_each(|group| *group = other);
            }
        }
        let (mut parties, mut members) = (Bag::default(), SmallVec::<[usize; 4]>::new());
        for group in (0..actors.len()).filter(|&at| groups[at] == at as u32 && !actors[at].is_gone()) {
            members.clear();
            (0..actors.len()).filter(|&at| groups[at] == group as u32).for_each(|at| members.push(at));
            let party = Some(self.party(machine, state, &mut members)).filter(|&party| party < DIFFERENT)?;
            parties = parties.with(Member::of(party));
        }
        (!parties.is_too_full()).then_some(parties)
    }

    fn party(&mut self, machine: &Machine, state: &State, members: &mut [usize]) -> PartyId {
        let Self { numbers, holders, words } = self;
        let actors = state.actors();
        // The order decides the numbering, so it must not depend on which thread interned what first.
        members.sort_by(|&a, &b| {
            let names = |at: usize| mentions(state, &actors[at]).map(|name| numbers[name as usize]);
            let order = |at: usize| machine.location(actors[at].location).1.order;
            order(a).cmp(&order(b)).then_with(|| names(a).cmp(names(b)))
        });
        let (mut names, mut own): (Names, u32) = (0, 0);
        words.clear();
        for actor in members.iter().map(|&at| &actors[at]) {
            let is_known = |&name: &Name| numbers[name as usize] != UNSEEN || holders[name as usize].1 > 1;
            let identity =
                actor.identity.filter(is_known).filter(|_| !machine.variant.is(FORGETS_IDENTITIES));
            let mut number = |name: Name| {
                let number = &mut numbers[name as usize];
                if *number == UNSEEN {
                    (*number, own) = (FIRST_OWN + own, own + 1);
                }
                names |= (1 as Names).unbounded_shl(*number);
                *number
            };
            words.extend([actor.location, identity.map_or(0, |name| number(name) + 1)]);
            words.extend(state.names(actor.names).iter().map(|&name| number(name)));
        }
        let make = || {
            let attempts = members.iter().filter_map(|&at| actors[at].assignment).collect();
            let is_watched = members.iter().any(|&at| can_become_due(machine, state, &actors[at], numbers));
            let watch = is_watched.then(|| machine.parties.watched.fetch_add(1, Relaxed));
            let (actors, signatures) = (members.len() as u32, Default::default());
            (words[..].into(), Party { names, own, actors, watch, attempts, signatures })
        };
        machine.parties.parties.find_or(&words[..], make).0
    }
}

/// Whether the others can make an attempt's call one to make at once, or a late call dead or lost, without a
/// change to its names.
fn can_become_due(machine: &Machine, state: &State, actor: &Actor, numbers: &[u32]) -> bool {
    let is_shared = |name: Name| numbers[name as usize] < FIRST_OWN;
    match machine.location(actor.location).0 {
        Location::Calling { .. } => !actor.identity.is_some_and(is_shared),
        Location::Late { bound, .. } => *bound || !mentions(state, actor).any(is_shared),
        Location::Sleeping { .. } | Location::Returning { .. } => false,
    }
}

fn mentions<'s>(state: &'s State, actor: &Actor) -> impl Iterator<Item = Name> + 's {
    actor.identity.into_iter().chain(state.names(actor.names).iter().copied())
}

impl Parties {
    /// Gives `state` the shared state and some of its parties, whose actors are in that order.
    pub fn join(
        &self,
        machine: &Machine,
        shared: SharedId,
        parties: impl IntoIterator<Item = PartyId>,
        state: &mut State,
    ) {
        let (words, summary) = self.shared.get(shared);
        let (shapes, rest) = words.split_at(machine.slots.all().len());
        let (mut input, mut present) = (rest[3..].iter().copied(), 0);
        state.rebuild(|Blank { services, actors, facts, names, ledger, next_name }| {
            for &shape in shapes {
                let count = if summary.names == 0 { 0 } else { machine.shape(shape).names };
                services.push(Part { shape, names: pooled(names, input.by_ref().take(count as usize)) });
            }
            while let Some((relation, count)) = input.next().zip(input.next()) {
                facts.push(Fact { relation, names: pooled(names, input.by_ref().take(count as usize)) });
            }
            (*ledger, *next_name) = (summary.ledger, summary.names);
            for party in parties {
                self.add(machine, party, actors, names, next_name);
                present |= self.party(party).names;
            }
        });
        state.running_elsewhere =
            if machine.variant.is(IGNORES_THE_ABSENT) { 0 } else { summary.running & !present };
    }

    /// Whether a state has the services' shapes and the ledger of a shared state.
    pub(super) fn has_shapes(&self, shared: SharedId, state: &State) -> bool {
        let own = state.services().iter().map(|part| part.shape).chain([state.ledger]);
        own.zip(self.shared.key(shared)).all(|(own, &word)| own == word)
    }

    /// A state with no services, in which the party's names are as it numbers them.
    pub(super) fn alone(&self, machine: &Machine, party: PartyId) -> State {
        let mut state = State::default();
        state.rebuild(|Blank { services: _, actors, facts: _, names, ledger: _, next_name }| {
            *next_name = FIRST_OWN;
            self.add(machine, party, actors, names, next_name);
        });
        state
    }

    fn add(
        &self,
        machine: &Machine,
        party: PartyId,
        actors: &mut Vec<Actor>,
        names: &mut Vec<Name>,
        next_name: &mut Name,
    ) {
        let (words, summary) = self.parties.get(party);
        let name = |number: u32| number.checked_sub(FIRST_OWN).map_or(number, |own| *next_name + own);
        let mut input = words.iter().copied();
        while let Some((location, identity)) = input.next().zip(input.next()) {
            let (place, summary) = machine.location(location);
            let names: Span = pooled(names, input.by_ref().take(summary.names as usize).map(name));
            let identity = identity.checked_sub(1).map(name);
            actors.push(Actor { location, assignment: place.assignment(), names, identity });
        }
        *next_name += summary.own;
    }
}
