//! Visits every state within the budget once, on all threads, and learns what can go wrong.
//!
//! A state is stored with the fewest faults that reach it, which is its layer. Fault-free edges
//! never lead to a higher layer, so each layer is judged when it is finished, and its edges freed.

mod backward;
mod frontier;
mod store;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::growth::Probe;
use super::{Origin, Plan, Witness};
use crate::host::Workers;
use crate::machine::{FaultKinds, Machine, Reach, Transition};
use crate::reduction::{Mutant, Reductions, stability};
use crate::report::{Cut, Growth, Property};
use crate::run::{Failure, Run};
use crate::space::Expander;
use backward::{Fork, Link};
use frontier::{Batch, Frontier};
use store::{Id, SHARD_WORDS, SHARDS, Store};
use worker::{Inbox, Round, Sighting, Worker};

pub const FIRST_COUNT_STANDS: Mutant =
    Mutant("a state keeps the fault count of the first path that reached it");

/// The states that a thread takes at a time. A round with no more than a few of these uses one thread.
const CHUNK: usize = 64;

/// The expanded states of a layer that has not been judged, and their edges.
#[derive(Default)]
struct Layer {
    states: Vec<Vec<Id>>,
    links: Vec<Vec<Link>>,
    shuffled: Vec<(Id, Transition, Box<[u64]>)>,
}

pub struct Exploration<'a> {
    machine: &'a Machine<'a>,
    origin: &'a Origin,
    threads: &'a Workers,
    plan: Plan,
    /// If it differs, the exploration stopped because its own plan may hide a finding, or can be bettered.
    next: Plan,
    /// The number of states at which the stable calls were last validated.
    validated: u64,
    store: Store,
    frontier: Frontier,
    layers: Vec<Layer>,
    workers: Vec<Worker<'a>>,
    inboxes: [Inbox; SHARDS],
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
            origin,
            threads: run.workers(),
            plan,
            next: plan,
            validated: 0,
            store: Store::default(),
            frontier: Frontier::new(origin.allowance),
            layers: (0..=origin.allowance).map(|_| Layer::default()).collect(),
            workers: Vec::new(),
            inboxes: Default::default(),
            witnesses,
            fails_freely: !run.findings().is_empty(),
            judged: false,
            probe: Probe::default(),
            growth: None,
        };
        let root = exploration.store.insert_root(&origin.key);
        exploration.frontier.add(0, 0, std::iter::once(root));
        exploration.explore();
        (exploration.layers, exploration.inboxes) = Default::default();
        exploration
    }

    /// The plan to start again with, if there is another and there is reason to go on.
    pub fn must_restart(&self) -> Option<Plan> {
        (self.next != self.plan && self.machine.budget.cut().is_none()).then_some(self.next)
    }

    /// The witnesses whose keys mean the same under any later plan.
    pub fn into_lasting_witnesses(mut self) -> Vec<Witness> {
        self.witnesses.retain(|witness| !witness.reductions.is_optimistic());
        self.witnesses
    }

    /// The reductions that later searches can use. What rests on seeing every state is off unless it has.
    pub fn checked_reductions(&self) -> Reductions {
        let reductions = self.plan.reductions;
        if self.judged { reductions } else { reductions.relying_on_stability(false).granularity.into() }
    }

    pub fn states(&self) -> u64 {
        self.store.len()
    }

    /// The kinds of fault that struck.
    pub fn met(&self) -> FaultKinds {
        self.workers.iter().fold(0, |met, worker| met | worker.met)
    }

    /// Every run with fewer faults than this has been covered.
    pub fn finished_layers(&self) -> u32 {
        if self.next == self.plan { self.frontier.lowest } else { 0 }
    }

    pub fn error(&self) -> Option<&Witness> {
        self.witnesses.iter().find(|witness| witness.failure == Failure::Error)
    }

    pub fn is_judged(&self) -> bool {
        self.judged
    }

    /// The good ends that an explored state can reach, or may, for all that the exploration saw.
    pub fn reach(&self, key: &[u64]) -> Option<Reach> {
        self.store.find(key).map(|id| self.store.header(id).reach)
    }

    /// Whether, with no budget at all, every edge would lead to a state that has been explored.
    pub fn is_closed(&self) -> bool {
        let (machine, store, most) = (self.machine, &self.store, self.origin.allowance);
        let closed = AtomicBool::new(true);
        // The top layer is the likeliest to lead outside.
        let shards =
            [true, false].into_iter().flat_map(|top| store.shards.iter().map(move |table| (table, top)));
        self.threads.for_each(store.len() as usize > 64 * CHUNK, shards, |(table, top)| {
            let mut expander = Expander::new(machine, self.plan.reductions);
            for at in table.positions().take_while(|_| closed.load(Ordering::Relaxed)) {
                let faults = u32::from(table.header(at).faults);
                if (faults == most) != top {
                    continue;
                }
                let mut stays = machine.budget.poll().is_none();
                expander.load(table.key(at));
                expander.successors(u32::MAX, |mut successor| {
                    if stays && faults + successor.block.faults.count > most {
                        stays = successor.block.last.is_clean() && store.find(successor.key()).is_some();
                    }
                });
                if !stays {
                    closed.store(false, Ordering::Relaxed);
                }
            }
        });
        // Edges beyond the budget may have told operations apart, or changed a service in a new way.
        let is_told_apart = self.plan.reductions.symmetric && machine.is_told_apart();
        let is_in_doubt = is_told_apart || machine.faults_withheld() || machine.is_truncated();
        closed.into_inner()
            && !is_in_doubt
            && stability::validate(machine, self.threads)
            && machine.budget.cut().is_none()
    }

    fn explore(&mut self) {
        while !self.judged && self.next == self.plan && self.error().is_none() {
            if self.machine.budget.poll().is_some() {
                // An unexplored state counts as good, so that a cut never invents a finding. So does every
                // state if calls were taken for stable, since there is no time to validate that.
                if self.plan.reductions.relies_on_stability() {
                    return;
                }
                self.frontier.waiting().for_each(|id| self.store.extend_reach(id, Reach::ALL));
                (self.frontier.lowest..=self.origin.allowance).for_each(|faults| self.judge(faults, false));
                self.judged = true;
            } else if let Some(batch) = self.frontier.next() {
                self.round(&batch);
                self.look_for_growth(&batch);
                self.collect(batch);
                if self.store.len() > 4 * self.validated.max(self.machine.variant.patience()) {
                    self.validate();
                }
            } else if self.validate() && !self.machine.is_truncated() {
                self.judge(self.frontier.lowest, true);
                self.judged = !self.frontier.rise();
            }
            self.next = self.next.after(self.machine, self.store.len(), &self.witnesses);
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
        self.validated = self.store.len();
        if self.plan.reductions.relies_on_stability() && !stability::validate(self.machine, self.threads) {
            self.next = self.next.after_refutation();
        }
        self.next == self.plan && self.machine.budget.cut().is_none()
    }

    fn round(&mut self, batch: &Batch) {
        let Self { machine, origin, threads, store, workers, inboxes, .. } = self;
        let round =
            Round { faults: batch.faults, spent: origin.spent, allowance: origin.allowance - batch.faults };
        let shared = batch.states.len() > 4 * CHUNK;
        let count = threads.count(shared);
        workers.resize_with(count.max(workers.len()), || Worker::new(machine, self.plan.reductions));
        let (workers, taken) = (&mut workers[..count], AtomicUsize::new(0));
        threads.for_each(shared, workers.iter_mut(), |worker| {
            while let Some(chunk) = batch.states.chunks(CHUNK).nth(taken.fetch_add(1, Ordering::Relaxed)) {
                chunk.iter().for_each(|&id| worker.expand(round, store, id));
                machine.budget.poll();
            }
        });
        let shards = store.shards.iter_mut().zip(inboxes).enumerate();
        threads.for_each(shared, shards, |(shard, (table, inbox))| {
            inbox.receive(machine, shard, table, workers)
        });
    }

    /// Files what a round produced.
    fn collect(&mut self, batch: Batch) {
        let layer = &mut self.layers[batch.faults as usize];
        let mut links = Vec::with_capacity(self.inboxes.iter().map(|inbox| inbox.links.len()).sum());
        self.inboxes.iter_mut().for_each(|inbox| links.append(&mut inbox.links));
        layer.links.push(links);
        layer.states.push(batch.states);
        let fresh = || self.inboxes.iter().flat_map(|inbox| &inbox.fresh);
        let most = fresh().map(|&(faults, _)| u32::from(faults)).max();
        for faults in most.into_iter().flat_map(|most| batch.faults..=most) {
            let mut states =
                fresh().filter(|fresh| u32::from(fresh.0) == faults).map(|fresh| fresh.1).peekable();
            if states.peek().is_some() {
                self.frontier.add(faults, batch.depth + 1, states);
            }
        }
        self.inboxes.iter_mut().for_each(|inbox| inbox.fresh.clear());
        let mut sightings = Vec::new();
        for worker in &mut self.workers {
            worker.outboxes.iter_mut().for_each(Vec::clear);
            worker.reaching.drain(..).for_each(|(id, reach)| self.store.extend_reach(id, reach));
            self.layers[batch.faults as usize].shuffled.append(&mut worker.shuffled);
            self.next.reductions.granularity = self.next.reductions.granularity.meet(worker.sound);
            sightings.append(&mut worker.sightings);
            self.fails_freely |= worker.fails_freely;
        }
        sightings.into_iter().for_each(|sighting| self.witness(sighting));
        self.machine.budget.advance(self.store.len(), self.frontier.lowest);
        if self.store.shards.iter().any(|shard| shard.end() > SHARD_WORDS) {
            self.machine.budget.stop(Cut::Memory);
        }
    }

    fn look_for_growth(&mut self, batch: &Batch) {
        let (machine, states) = (self.machine, self.store.len());
        if self.growth.is_none() && batch.faults == self.frontier.lowest && self.probe.is_due(machine, states)
        {
            let path = |&id: &Id| [vec![self.origin.key.clone()], self.store.path(id)].concat();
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
        let needed = self.origin.needed(faults);
        let fork = |edges: &[(Id, Transition, Box<[u64]>)]| {
            let to = edges.iter().map(|(.., key)| self.store.find(key).expect("every successor is stored"));
            Fork { from: edges[0].0, to: to.collect() }
        };
        let forks = shuffled.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).rev().map(fork).collect();
        backward::spread(&mut self.store, links, forks, needed);
        let mut lost: Vec<(Property, Id)> = Vec::new();
        for id in states.into_iter().flatten() {
            let property = self.store.header(id).reach.violation(needed);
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
        if self.witnesses.iter().all(|witness| witness.failure != failure) {
            let (reductions, keys) = (self.plan.reductions, self.store.path(id));
            self.witnesses.push(Witness { failure, reductions, keys, kinds: FaultKinds::MAX, faults });
        }
    }
}
