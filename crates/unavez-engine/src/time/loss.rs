//! The points of no return, moment by moment.
//!
//! Some moments of a zone may be able to finish while others cannot, so the graph of zones does not decide
//! it. The moments that can reach a good end are carried backwards over the switches without faults, and
//! taken out of the zones. What is left is lost.

use std::collections::VecDeque;

use super::automaton::{Mode, ModeId, Switch};
use super::search::Search;
use super::zone::{Federation, Zone};
use crate::machine::Reach;
use crate::reduction::Mutant;
use crate::report::Property;
use crate::spec::PredicateKind;

pub const ONE_MOMENT_SPEAKS_FOR_ALL: Mutant = Mutant("a mode can finish if one of its moments can");

/// For each mode, some of its moments.
pub struct Moments(Vec<Federation>);

impl Moments {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Federation::is_empty)
    }

    /// Some part of a zone that lies in them.
    pub fn common(&self, mode: ModeId, zone: &Zone) -> Option<Zone> {
        self.0.get(mode as usize)?.common(zone)
    }
}

/// What a run should always be able to come to.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    End(Reach),
    TimePasses,
}

impl Goal {
    /// Where a mode is the goal itself.
    fn within(self, mode: &Mode) -> Option<Zone> {
        let everything = Zone::everything(mode.size);
        match self {
            Self::End(end) => mode.ends.filter(|ends| ends.covers(end)).map(|_| everything),
            Self::TimePasses if mode.overdue => None,
            Self::TimePasses => everything.within(mode.invariant.iter().map(|deadline| deadline.strict())),
        }
    }

    /// A step that ends the run is a success, so that one bug is not reported twice, but only one that is reported.
    fn is_met_by(self, switch: &Switch) -> bool {
        switch.target.is_none() && (!switch.beyond || self == Self::TimePasses)
    }
}

impl Search<'_, '_> {
    /// The moments from which no run without faults lets any time pass. `None` if a limit ends the search.
    pub fn frozen(&self) -> Option<Moments> {
        let mut frozen = self.short_of(Goal::TimePasses, u32::MAX)?;
        self.modes()
            .filter(|(_, mode)| mode.window.is_none())
            .for_each(|(id, _)| frozen.0[id as usize].0.clear());
        Some(frozen)
    }

    /// The moments at which each property is lost and none before it is, for the properties that ever are.
    /// `never-done` is asked for only if the run has had no fault. `None` if a limit ends the search.
    pub fn losses(&self, without_faults: bool) -> Option<Vec<(Property, Moments)>> {
        let has_goals = self.machine.spec.predicates.iter().any(|it| it.kind == PredicateKind::Eventually);
        let asked = [
            Some((Property::Stuck, Reach::SETTLED, u32::MAX)),
            has_goals.then_some((Property::UnmetGoal, Reach::GOALS_MET, u32::MAX)),
            without_faults.then_some((Property::NeverDone, Reach::CARRIED_OUT, 0)),
        ];
        let mut losses: Vec<(Property, Moments)> = Vec::new();
        for (property, end, faults) in asked.into_iter().flatten() {
            let mut lost = self.short_of(Goal::End(end), faults)?;
            for (id, mode) in self.modes() {
                let own = &mut lost.0[id as usize];
                let judged = |zone: Zone| zone.within(mode.window.as_ref()?.iter().copied());
                own.0 = own.0.drain(..).filter_map(judged).collect();
                losses
                    .iter()
                    .flat_map(|(_, worse)| &worse.0[id as usize].0)
                    .for_each(|zone| _ = own.remove(zone));
            }
            losses.extend((!lost.is_empty()).then_some((property, lost)));
        }
        Some(losses)
    }

    /// The modes that it has reached.
    fn modes(&self) -> impl Iterator<Item = (ModeId, &Mode)> {
        let reached = (0..).zip(&self.by_mode).filter(|(_, nodes)| !nodes.is_empty());
        reached.map(|(id, _)| (id, self.machine.mode(id)))
    }

    /// The moments that runs with at most this many faults reach, and that cannot come to a goal.
    fn short_of(&self, goal: Goal, faults: u32) -> Option<Moments> {
        let zones = |nodes: &Vec<usize>| {
            let nodes =
                nodes.iter().map(|&node| &self.nodes[node]).filter(|node| node.faults.count <= faults);
            Federation(nodes.map(|node| node.zone.clone()).collect())
        };
        let mut spread =
            Spread { search: self, left: self.by_mode.iter().map(zones).collect(), news: VecDeque::new() };
        for (id, mode) in self.modes() {
            let endings = mode.switches.iter().filter(|switch| goal.is_met_by(switch));
            let zones =
                goal.within(mode).into_iter().chain(endings.filter_map(|it| it.before(mode.size, None)));
            zones.for_each(|zone| spread.gain(id, zone));
        }
        while let Some((target, zone)) = spread.news.pop_front() {
            if self.machine.budget.poll().is_some() {
                return None;
            }
            if zone.is_none() || !spread.left[target as usize].is_empty() {
                spread.carry_back(target, zone.as_ref());
            }
        }
        Some(Moments(spread.left))
    }
}

struct Spread<'a> {
    search: &'a Search<'a, 'a>,
    /// For each mode, the moments that are not known to reach the goal.
    left: Vec<Federation>,
    /// Moments that reach it. `None` is all that any run meets in the mode; that is cheap, and goes first.
    news: VecDeque<(ModeId, Option<Zone>)>,
}

impl Spread<'_> {
    fn carry_back(&mut self, target: ModeId, zone: Option<&Zone>) {
        for &(source, number) in self.search.horizons.entries(target) {
            let mode = self.search.machine.mode(source);
            let is_open = self.left.get(source as usize).is_some_and(|left| !left.is_empty());
            if is_open
                && let Some(before) = mode.switches.get(number).and_then(|it| it.before(mode.size, zone))
            {
                self.gain(source, before);
            }
        }
    }

    fn gain(&mut self, mode: ModeId, zone: Zone) {
        let (machine, left) = (self.search.machine, &mut self.left[mode as usize]);
        let Some(zone) = machine.mode(mode).rewind(zone).filter(|zone| left.remove(zone)) else { return };
        if left.is_empty() || machine.variant.is(ONE_MOMENT_SPEAKS_FOR_ALL) {
            left.0.clear();
            self.news.push_front((mode, None));
        } else {
            self.news.push_back((mode, Some(zone)));
        }
    }
}
