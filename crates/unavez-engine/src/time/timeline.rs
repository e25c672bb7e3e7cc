//! One run in time: the exact zone that its steps so far allow.

use super::automaton::{ModeId, Switch};
use super::search::Search;
use super::zone::Zone;
use crate::machine::{Edge, Machine, Move, State, Visitor};
use crate::report::Property;

#[derive(Clone)]
pub struct Timeline {
    pub(super) mode: ModeId,
    pub(super) zone: Zone,
    /// Each step so far, as its mode and the number of its switch.
    pub(super) path: Vec<(ModeId, usize)>,
    /// A zone that the run passes through, after this many steps.
    pub(super) waypoint: Option<(usize, Zone)>,
}

impl Timeline {
    /// `None` for a model without timing.
    pub fn new(machine: &Machine, initial: &State) -> Option<Self> {
        let mode = machine.spec.timing.as_ref().map(|_| machine.initial_mode(initial))?;
        let zone =
            machine.mode(mode).wait(Zone::instant(machine.mode(mode).size)).expect("nothing is due yet");
        Some(Self { mode, zone, path: Vec::new(), waypoint: None })
    }

    /// Tells it from every other.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        std::iter::once(self.mode.into()).chain(self.zone.words())
    }

    pub(super) fn faults(&self, machine: &Machine) -> u32 {
        self.path.iter().map(|&(mode, number)| machine.switch(mode, number).faults.count).sum()
    }

    /// Visits a step of the machine once for each way in which the time allows it. Only a run that goes on
    /// from a point of no return may deliver past `retries_for`.
    pub fn admit<'m>(&self, machine: &Machine, after: &mut State, edge: &Edge<'m>, visit: Visitor<'_, 'm>) {
        let step = edge.to_move();
        let ways = machine
            .switches(self.mode, edge.faults.count > 0)
            .filter(|it| Move { timing: 0, ..it.chosen } == step);
        for switch in
            ways.filter(|it| (!it.beyond || self.waypoint.is_some()) && it.enabled(&self.zone).is_some())
        {
            switch.finish(after, |after| visit(after, &Edge { timing: switch.chosen.timing, ..*edge }));
        }
    }

    /// Takes a step that it has admitted.
    pub fn take(&mut self, machine: &Machine, chosen: Move) {
        let find = |with_faults| machine.switches(self.mode, with_faults).position(|it| it.chosen == chosen);
        let number = find(false).or_else(|| find(true));
        number.and_then(|number| self.switch(machine, number)).expect("the time allows the step");
    }

    /// The steps of some switches in a row, if the time allows them.
    pub(super) fn follow(&self, machine: &Machine, path: &[usize]) -> Option<Vec<Move>> {
        let mut ahead = self.clone();
        path.iter().map(|&number| Some(ahead.switch(machine, number)?.chosen)).collect()
    }

    fn switch<'m>(&mut self, machine: &'m Machine, number: usize) -> Option<&'m Switch> {
        let switch = machine.switch(self.mode, number);
        let enabled = switch.enabled(&self.zone)?;
        self.path.push((self.mode, number));
        if let Some(target) = switch.target {
            (self.mode, self.zone) = (target, machine.mode(target).wait(switch.carry(&enabled))?);
        }
        Some(switch)
    }

    /// Makes the run pass through a part of its zone.
    pub fn narrow(&mut self, machine: &Machine, part: Zone) {
        self.zone = machine.mode(self.mode).wait(part.clone()).expect("the part is within the deadlines");
        self.waypoint = Some((self.path.len(), part));
    }

    pub fn mode(&self) -> ModeId {
        self.mode
    }

    /// Each property that some timing of the steps so far has lost, with that timing. `None` if the search
    /// for a way to finish meets an error or a limit, or more than `effort` zones.
    pub fn losses(&self, machine: &Machine, effort: usize) -> Option<Vec<(Property, Zone)>> {
        let mut search = Search::new(machine, self, 0);
        search.explore(effort).then_some(())?;
        let losses = search.losses(self.faults(machine) == 0)?.into_iter();
        Some(
            losses
                .filter_map(|(property, lost)| Some((property, lost.common(self.mode, &self.zone)?)))
                .collect(),
        )
    }
}
