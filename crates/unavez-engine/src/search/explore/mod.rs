//! Visits every state within the budget once, on all threads, and learns what can go wrong.
//!
//! A state is stored with the fewest faults that reach it, which is its layer. Fault-free edges
//! never lead to a higher layer, so each layer is judged when it is finished, and its edges freed.

mod backward;
mod frontier;
mod queries;
mod store;
mod sweep;
mod worker;

use super::effort::Effort;
use super::growth::Probe;
use super::{Origin, Plan, Witness, shortest};
use crate::machine::{FaultKinds, Machine, Reach};
use crate::reduction::operations::NEVER_CONFIRMED;
use crate::reduction::{Mutant, Reductions, stability};
use crate::report::{Cut, Growth, Property};
use crate::run::{Failure, Run};
use backward::{Fork, Link};
use frontier::Batch;
use store::Id;
use sweep::Sweep;
use worker::{Aim, Sighting};

pub const FIRST_COUNT_STANDS: Mutant =
    Mutant("a state keeps the fault count of the first path that reached it");

/// The expanded states of a layer that has not been judged, and their edges.
#[derive(Default)]
struct Layer {
    states: Vec<Vec<Id>>,
    links: Vec<Vec<Link>>,
    shuffled: Vec<(Id, u32, Box<[u64]>)>,
}

pub struct Exploration<'a> {
    machine: &'a Machine<'a>,
    sweep: Sweep<'a>,
    plan: Plan,
    /// If it differs, the exploration stopped because its own plan may hide a finding, or can be bettered.
    next: Plan,
    /// The number of states at which the stable calls were last validated.
    validated: u64,
    layers: Vec<Layer>,
    /// One for each failure that it met.
    pub witnesses: Vec<Witness>,
    fails_freely: bool,
    /// Whether it ran to its end or to a limit, so that what its states can reach is known.
    judged: bool,
    probe: Probe,
    pub growth: Option<Growth>,
}

impl<'a> Exploration<'a> {
    /// Ends early at an error in the model, at a limit, or when it needs another plan.
    /// `witnesses` are those of an earlier exploration.
    pub fn run(run: &Run<'a>, origin: &'a Origin, plan: Plan, witnesses: Vec<Witness>) -> Self {
        let mut exploration = Self {
            machine: run.machine(),
            sweep: Sweep::new(run.machine(), origin, run.workers(), plan.reductions),
            plan,
            next: plan,
            validated: 0,
            layers: (0..=origin.allowance).map(|_| Layer::default()).collect(),
            witnesses,
            fails_freely: !run.findings().is_empty(),
            judged: false,
            probe: Probe::default(),
            growth: None,
        };
        exploration.explore();
        (exploration.layers, exploration.sweep.inboxes, exploration.sweep.workers) = Default::default();
        exploration
    }

    /// The plan to start again with, if there is another and there is reason to go on.
    pub fn must_restart(&self) -> Option<Plan> {
        (self.next != self.plan && self.machine.budget.cut().is_none()).then_some(self.next)
    }

    /// The witnesses whose keys mean the same under any later plan.
    pub fn into_lasting_witnesses(mut self) -> Vec<Witness> {
        self.witnesses.retain(|witness| !witness.reductions.splits);
        self.witnesses
    }

    /// The reductions that later searches can use. What rests on seeing every state is off unless it has.
    pub fn checked_reductions(&self) -> Reductions {
        let reductions = self.plan.reductions;
        if self.judged { reductions } else { reductions.unchecked() }
    }

    pub fn states(&self) -> u64 {
        self.sweep.store.len()
    }

    /// Every run with fewer faults than this has been covered.
    pub fn finished_layers(&self) -> u32 {
        if self.next == self.plan { self.sweep.frontier.lowest } else { 0 }
    }

    pub fn error(&self) -> Option<&Witness> {
        self.witnesses.iter().find(|witness| witness.failure == Failure::Error)
    }

    pub fn is_judged(&self) -> bool {
        self.judged
    }

    fn explore(&mut self) {
        while !self.judged && self.next == self.plan && self.error().is_none() {
            if self.machine.budget.poll().is_some() {
                // An unexplored state counts as good, so that a cut never invents a finding. So does every
                // state if calls were taken for stable, since there is no time to validate that.
                if self.plan.reductions.relies_on_stability() {
                    return;
                }
                self.sweep.frontier.waiting().for_each(|id| self.sweep.store.extend_reach(id, Reach::ALL));
                (self.sweep.frontier.lowest..=self.sweep.origin.allowance)
                    .for_each(|faults| self.judge(faults, false));
                self.judged = true;
            } else if let Some(batch) = self.sweep.frontier.next() {
                self.sweep.round(&batch, Aim::Exploring);
                self.look_for_growth(&batch);
                self.collect(batch);
                if self.sweep.store.len() > 2 * self.validated.max(self.machine.variant.patience()) {
                    self.validate();
                }
            } else if self.validate() && !self.machine.is_truncated() {
                self.judge(self.sweep.frontier.lowest, true);
                self.judged = !self.sweep.frontier.rise();
            }
            self.next = self.next.after(self.machine, self.sweep.store.len(), &self.witnesses);
            if let Some(Witness { failure: Failure::Violation(violation), .. }) = self.witnesses.first()
                && self.next == self.plan
            {
                self.machine.budget.note_violation(&violation.property);
            }
        }
        // An error outranks whatever another plan could find, unless symmetry may have invented it.
        if self.plan.reductions.symmetric && !self.next.reductions.symmetric {
            self.witnesses.retain(|witness| !witness.reductions.symmetric);
        } else if self.error().is_some() {
            self.next = self.plan;
        }
    }

    /// Whether all the calls that were taken for stable are so, as far as the states so far show.
    fn validate(&mut self) -> bool {
        self.validated = self.sweep.store.len();
        if self.plan.reductions.relies_on_stability()
            && !stability::validate(self.machine, self.sweep.threads)
        {
            self.next = self.next.after_refutation();
        }
        self.next == self.plan && self.machine.budget.cut().is_none()
    }

    /// Files what a round produced.
    fn collect(&mut self, batch: Batch) {
        let (Sweep { store, frontier, workers, inboxes, .. }, mut sightings) = (&mut self.sweep, Vec::new());
        let layer = &mut self.layers[batch.faults as usize];
        let mut links = Vec::with_capacity(inboxes.iter().map(|inbox| inbox.links.len()).sum());
        inboxes.iter_mut().for_each(|inbox| links.append(&mut inbox.links));
        layer.links.push(links);
        layer.states.push(batch.states);
        for worker in workers {
            worker.reaching.drain(..).for_each(|(id, reach)| store.extend_reach(id, reach));
            layer.shuffled.append(&mut worker.shuffled);
            self.next.reductions.granularity = self.next.reductions.granularity.meet(worker.sound);
            sightings.append(&mut worker.sightings);
            self.fails_freely |= worker.fails_freely;
        }
        self.machine.budget.advance(store.len(), frontier.lowest);
        sightings.into_iter().for_each(|sighting| self.witness(sighting));
    }

    fn look_for_growth(&mut self, batch: &Batch) {
        let (machine, states) = (self.machine, self.sweep.store.len());
        if self.growth.is_none()
            && batch.faults == self.sweep.frontier.lowest
            && self.probe.is_due(machine, states)
        {
            let path = |&id: &Id| [vec![self.sweep.origin.key.clone()], self.sweep.store.path(id)].concat();
            self.growth = self.probe.pump(machine, self.plan.reductions, &batch.states, path);
        }
        if self.growth.is_some() && !machine.budget.limits.persist && Probe::has_seen_enough(machine, states)
        {
            machine.budget.stop(Cut::Endless);
        }
    }

    /// Finds the states of a layer that cannot reach a good end.
    fn judge(&mut self, faults: u32, finished: bool) {
        let Layer { states, links, shuffled } = std::mem::take(&mut self.layers[faults as usize]);
        let needed = self.sweep.origin.needed(faults);
        let fork = |edges: &[(Id, u32, Box<[u64]>)]| {
            let to =
                edges.iter().map(|(.., key)| self.sweep.store.find(key).expect("every successor is stored"));
            Fork { from: edges[0].0, to: to.collect() }
        };
        let forks = shuffled.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).rev().map(fork).collect();
        backward::spread(&mut self.sweep.store, links, forks, needed);
        let mut lost: Vec<(Property, Id)> = Vec::new();
        for id in states.into_iter().flatten() {
            let property = self.sweep.store.header(id).reach.violation(needed);
            if let Some(property) =
                property.filter(|property| lost.iter().all(|(known, _)| known != property))
            {
                lost.push((property, id));
            }
        }
        if lost.len() > 1 || self.fails_freely || !finished {
            lost.retain(|(property, _)| *property != Property::NeverDone);
        }
        for (property, id) in lost {
            self.witness(Sighting { failure: property.into(), id, faults });
        }
    }

    fn witness(&mut self, Sighting { failure, id, faults }: Sighting) {
        let Self { machine, sweep, plan, .. } = &*self;
        if self.witnesses.iter().any(|witness| witness.failure == failure) {
            return;
        }
        let witness = sweep.witness(failure, id, faults, FaultKinds::MAX);
        if !plan.reductions.has_shuffled(machine) {
            return self.witnesses.push(witness);
        }
        let effort = Effort::after_exploring(self.states()).confirming(self.states());
        let confirm =
            || shortest::shorten(machine, sweep.origin, &witness, plan.reductions, Some(self), effort);
        match (witness.failure != Failure::Error && self.next.reductions.symmetric).then(confirm).flatten() {
            Some(real) => self.witnesses.push(real),
            None if machine.variant.is(NEVER_CONFIRMED) => {}
            None => self.next = self.next.without_symmetry(),
        }
    }
}
