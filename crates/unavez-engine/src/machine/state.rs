//! A global state, as a few small numbers, and the trail that takes a step back.

use std::ops::Range;

use crate::spec::{Answer, Site};
use crate::timing::Seconds;

/// An opaque value within one state.
pub type Name = u32;
/// The number of an interned [`Shape`](super::Shape).
pub type ShapeId = u32;
/// The number of an interned [`Location`].
pub type LocationId = u32;

/// A stretch of a state's pool of names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub fn split_at(self, count: u32) -> (Span, Span) {
        (Span { start: self.start, len: count }, Span { start: self.start + count, len: self.len - count })
    }
}

/// A value of the front end: its encoding, and the names that fill its opaque places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub shape: ShapeId,
    pub names: Span,
}

/// What an attempt runs, for which request, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Assignment {
    pub role: u16,
    pub request: Option<u16>,
    /// 0 in a model without processes.
    pub process: u8,
}

/// An actor's control location and variables: all about it but its opaque values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// The actor's names are those of `local`, then those of `call`.
    Calling {
        assignment: Assignment,
        service: u16,
        call: ShapeId,
        local: ShapeId,
        local_names: u32,
        site: Site,
        inert: bool,
    },
    Sleeping {
        assignment: Assignment,
        local: ShapeId,
        duration: Seconds,
    },
    Returning {
        assignment: Assignment,
        answer: Option<Answer>,
    },
    /// A call in flight. `behind` counts its caller's earlier ones that must arrive first.
    Late {
        service: u16,
        call: ShapeId,
        behind: u16,
        /// Whether it is lost once the service forgets the connection that it was sent on.
        bound: bool,
    },
}

impl Location {
    pub fn assignment(&self) -> Option<Assignment> {
        match *self {
            Location::Calling { assignment, .. }
            | Location::Sleeping { assignment, .. }
            | Location::Returning { assignment, .. } => Some(assignment),
            Location::Late { .. } => None,
        }
    }
}

/// A running attempt, or a late call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    pub location: LocationId,
    /// `None` for a late call.
    pub assignment: Option<Assignment>,
    pub names: Span,
    /// The attempt's identity, once anything has asked for it. A late call has its caller's.
    pub identity: Option<Name>,
}

impl Actor {
    /// The place of an actor that has ended. It keeps the others' positions until the state is stored.
    pub const GONE: Self = Self {
        location: LocationId::MAX,
        assignment: None,
        names: Span { start: 0, len: 0 },
        identity: None,
    };

    pub fn is_gone(&self) -> bool {
        self.location == LocationId::MAX
    }
}

/// Something that is true of some opaque values for as long as all of them are in the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    /// The number of an interned [`Relation`](super::facts::Relation).
    pub relation: u32,
    pub names: Span,
}

/// What a change replaced.
#[derive(Clone, Debug)]
enum Undo {
    Service(u32, Part),
    Actor(u32, Actor),
    FactRemoved(u32, Fact),
    FactAdded,
}

/// The lists that a step can change in the middle are private, so that no change escapes the trail.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// Each service, then the copies of the local ones in further processes.
    services: Vec<Part>,
    actors: Vec<Actor>,
    facts: Vec<Fact>,
    /// What the spans point into. It only grows.
    names: Vec<Name>,
    /// The number of an interned ledger.
    pub ledger: u32,
    /// Above every name in use.
    pub next_name: Name,
    /// Whether its attempts try their loops over operations in every order. That is up to the search, and not stored.
    pub shuffles: bool,
    /// In a state that has been taken apart, the names of the running attempts that are left out, as bits.
    pub running_elsewhere: u64,
    trail: Vec<Undo>,
}

impl State {
    pub fn services(&self) -> &[Part] {
        &self.services
    }

    pub fn actors(&self) -> &[Actor] {
        &self.actors
    }

    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    pub fn names(&self, span: Span) -> &[Name] {
        &self.names[span.range()]
    }

    #[inline]
    pub fn set_service(&mut self, slot: usize, part: Part) {
        self.trail.push(Undo::Service(slot as u32, std::mem::replace(&mut self.services[slot], part)));
    }

    #[inline]
    pub fn set_actor(&mut self, at: usize, actor: Actor) {
        self.trail.push(Undo::Actor(at as u32, std::mem::replace(&mut self.actors[at], actor)));
    }

    /// Returns its position.
    #[inline]
    pub fn add_actor(&mut self, actor: Actor) -> usize {
        self.actors.push(actor);
        self.actors.len() - 1
    }

    pub fn add_fact(&mut self, fact: Fact) {
        self.facts.push(fact);
        self.trail.push(Undo::FactAdded);
    }

    pub fn remove_fact(&mut self, at: usize) {
        self.trail.push(Undo::FactRemoved(at as u32, self.facts.remove(at)));
    }

    /// Adds names to the pool.
    #[inline]
    pub fn span(&mut self, names: impl IntoIterator<Item = Name>) -> Span {
        let start = self.names.len();
        self.names.extend(names);
        Span { start: start as u32, len: (self.names.len() - start) as u32 }
    }

    /// Runs `change`, then takes back all that it did to the state.
    #[inline]
    pub fn trying(&mut self, change: impl FnOnce(&mut State)) {
        // Naming every field makes a new one a compile error here, as in `rebuild` and the codec.
        let Self {
            services: _,
            actors,
            facts: _,
            names,
            ledger,
            next_name,
            shuffles: _,
            running_elsewhere: _,
            trail,
        } = &*self;
        let (actors, names, ledger, next_name, trail) =
            (actors.len(), names.len(), *ledger, *next_name, trail.len());
        change(self);
        while self.trail.len() > trail {
            match self.trail.pop() {
                Some(Undo::Service(slot, part)) => self.services[slot as usize] = part,
                Some(Undo::Actor(at, actor)) => self.actors[at as usize] = actor,
                Some(Undo::FactRemoved(at, fact)) => self.facts.insert(at as usize, fact),
                Some(Undo::FactAdded) | None => _ = self.facts.pop(),
            }
        }
        self.actors.truncate(actors);
        self.names.truncate(names);
        (self.ledger, self.next_name) = (ledger, next_name);
    }

    /// Every component, to be stored. Only a whole state can be.
    #[inline]
    pub fn contents(&self) -> Contents<'_> {
        let Self {
            services,
            actors,
            facts,
            names: _,
            ledger,
            next_name: _,
            shuffles: _,
            running_elsewhere: _,
            trail: _,
        } = self;
        Contents { services, actors, facts, ledger: *ledger }
    }

    /// Empties the state and has `fill` give it every component anew.
    #[inline]
    pub fn rebuild(&mut self, fill: impl FnOnce(Blank<'_>)) {
        let Self { services, actors, facts, names, ledger, next_name, shuffles: _, running_elsewhere, trail } =
            self;
        *running_elsewhere = 0;
        services.clear();
        actors.clear();
        facts.clear();
        names.clear();
        trail.clear();
        fill(Blank { services, actors, facts, names, ledger, next_name });
    }

    pub fn is_running(&self, name: Name) -> bool {
        self.actors.iter().any(|actor| actor.assignment.is_some() && actor.identity == Some(name))
            || self.running_elsewhere.unbounded_shr(name) & 1 == 1
    }

    pub fn service_holds(&self, slot: usize, name: Name) -> bool {
        self.names(self.services[slot].names).contains(&name)
    }

    /// Whether a service or an actor's variables hold a name.
    pub fn holds(&self, name: Name) -> bool {
        let spans = self.services.iter().map(|part| part.names).chain(self.actors.iter().map(|a| a.names));
        spans.into_iter().any(|span| self.names(span).contains(&name))
    }

    /// Whether all the names of a fact can still be met.
    pub fn is_live(&self, fact: &Fact) -> bool {
        let is_identity = |name| self.actors.iter().any(|actor| actor.identity == Some(name));
        self.names(fact.names).iter().all(|&name| is_identity(name) || self.holds(name))
    }

    /// Whether anything but its own identity field knows who an actor is.
    pub fn is_known(&self, actor: usize) -> bool {
        let Some(name) = self.actors[actor].identity else { return false };
        self.holds(name)
            || self.actors.iter().filter(|a| a.identity == Some(name)).count() > 1
            || self.facts.iter().any(|fact| self.names(fact.names).contains(&name) && self.is_live(fact))
    }
}

/// The components of a state. Whoever stores one takes this apart without `..`.
pub struct Contents<'s> {
    pub services: &'s [Part],
    pub actors: &'s [Actor],
    pub facts: &'s [Fact],
    pub ledger: u32,
}

/// A state that is being rebuilt. Whoever fills one takes this apart without `..`.
pub struct Blank<'s> {
    pub services: &'s mut Vec<Part>,
    pub actors: &'s mut Vec<Actor>,
    pub facts: &'s mut Vec<Fact>,
    pub names: &'s mut Vec<Name>,
    pub ledger: &'s mut u32,
    pub next_name: &'s mut Name,
}
