//! The changes that only take steps away.
//!
//! An attempt is inside a passage while its next call is one of those after the first. So the state needs
//! no lock or flag, and the searches share the machine and its caches with the design as it is.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::counterfactual::{CallSite, Change, ChangeKind};
use crate::machine::{Actor, Edge, Faults, Location, LocationId, Machine, State, Transition};
use crate::program::{Opaque, View};
use crate::trace::Transit;
use crate::value::Value;

pub struct Restriction<'m> {
    machine: &'m Machine<'m>,
    kind: ChangeKind,
    passages: Vec<Passage>,
    places: RefCell<HashMap<LocationId, Place>>,
}

struct Passage {
    calls: Vec<CallSite>,
    /// The lines after the first call's. Calls there are inside too, although the run took another branch.
    below: RangeInclusive<u32>,
}

impl Passage {
    fn new(change: Change) -> Self {
        let first = change.calls[0].site;
        let own = change
            .passages()
            .into_iter()
            .find(|(file, lines)| *file == first.file && lines.contains(&first.line));
        Self {
            below: first.line + 1..=own.map_or(first.line, |(_, lines)| *lines.end()),
            calls: change.calls,
        }
    }

    fn has_inside(&self, call: &CallSite) -> bool {
        let is_below = call.site.file == self.calls[0].site.file && self.below.contains(&call.site.line);
        is_below || self.calls[1..].contains(call)
    }
}

/// Where an attempt's next call stands among those of the change. In a loop it can be all three.
#[derive(Clone, Copy, Default)]
struct Place {
    first: bool,
    inside: bool,
    last: bool,
}

/// Says which steps may leave one state.
pub struct Gate {
    kind: ChangeKind,
    /// Each actor's place, and its process.
    places: SmallVec<[(Place, Option<u8>); 8]>,
    holders: SmallVec<[usize; 2]>,
    /// Whether an attempt is blocked in a passage that runs alone. It would not have begun the passage.
    pub is_void: bool,
}

impl<'m> Restriction<'m> {
    pub fn new(machine: &'m Machine<'m>, change: &Change) -> Self {
        let passages = change.halves().into_iter().map(Passage::new).collect();
        Self { machine, kind: change.kind, passages, places: RefCell::default() }
    }

    pub fn gate(&self, state: &State) -> Gate {
        let place = |actor: &Actor| (self.place(actor), actor.assignment.map(|it| it.process));
        let (places, holders): (SmallVec<[_; 8]>, _) =
            (state.actors().iter().map(place).collect(), self.holders(state));
        let inside = places.iter().filter(|(place, _)| place.inside).count();
        let is_void = self.kind == ChangeKind::Alone && inside > holders.len();
        Gate { kind: self.kind, places, holders, is_void }
    }

    /// The attempts that run alone now. One that is blocked is not among them.
    pub fn holders(&self, state: &State) -> SmallVec<[usize; 2]> {
        let is_inside =
            |&at: &usize| self.kind == ChangeKind::Alone && self.place(&state.actors()[at]).inside;
        let can_move = |&at: &usize| {
            let mut moves = false;
            self.machine.actor_steps(&mut state.clone(), at, 0, &mut |_, _| moves = true);
            moves
        };
        (0..state.actors().len()).filter(is_inside).filter(can_move).collect()
    }

    fn place(&self, actor: &Actor) -> Place {
        if actor.assignment.is_none() {
            return Place::default();
        }
        *self.places.borrow_mut().entry(actor.location).or_insert_with(|| {
            let Some(call) = self.call_at(actor.location) else { return Place::default() };
            let (calls, inside) =
                (&self.passages[0].calls, self.passages.iter().any(|it| it.has_inside(&call)));
            Place { first: calls[0] == call, inside, last: calls.last() == Some(&call) }
        })
    }

    fn call_at(&self, location: LocationId) -> Option<CallSite> {
        let Location::Calling { service, call, site, .. } = *self.machine.location(location).0 else {
            return None;
        };
        let shape = self.machine.shape(call);
        let opaques: Vec<_> = (0..shape.names).map(Opaque).collect();
        let view = View { bytes: &shape.bytes, opaques: &opaques };
        let (method, _) = self.machine.program.show_call(service.into(), view, &|_| Value::Absent);
        Some(CallSite {
            site,
            service: self.machine.spec.services[usize::from(service)].name.clone(),
            method,
        })
    }
}

impl Gate {
    /// Whether the state is in the middle of a passage that runs alone, and so is none that a run can rest in.
    pub fn is_midway(&self) -> bool {
        self.is_void || !self.holders.is_empty()
    }

    pub fn allows(&self, edge: &Edge) -> bool {
        let actor = edge.transition.actor();
        let place = actor.map(|at| self.places[at].0).unwrap_or_default();
        let restarts = |at: usize| {
            self.places[at].1.is_some_and(|process| edge.transition == Transition::Restart { process })
        };
        let transit =
            if let Transition::Call { transit, .. } = edge.transition { transit } else { Transit::Delivered };
        match self.kind {
            ChangeKind::Alone => {
                self.holders.is_empty() || self.holders.iter().any(|&at| actor == Some(at) || restarts(at))
            }
            ChangeKind::NeverLate => !(place.first && transit == Transit::LateRequest),
            // Only the reply to the last call may be lost: by then all have happened.
            _ if place.last => edge.faults.count == 0 || edge.faults == Faults::LOST_REPLY,
            _ if place.inside => transit == Transit::Delivered && edge.faults != Faults::CRASH,
            _ if place.first => matches!(transit, Transit::Delivered | Transit::LostRequest),
            _ => !(0..self.places.len()).any(|at| self.places[at].0.inside && restarts(at)),
        }
    }
}
