//! A breadth-first search on all threads, a round at a time.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::frontier::{Batch, Frontier, Waiting};
use super::store::{Id, SHARD_WORDS, SHARDS, Store};
use super::worker::{Aim, Inbox, Round, Worker};
use crate::host::Workers;
use crate::machine::{FaultKinds, Machine};
use crate::reduction::Reductions;
use crate::report::Cut;
use crate::run::Failure;
use crate::search::{Origin, Witness};
use crate::space::{Expander, Purpose};

/// The states that a thread takes at a time. A round with no more than a few of these uses one thread.
pub const CHUNK: usize = 64;

pub struct Sweep<'a> {
    pub machine: &'a Machine<'a>,
    pub origin: &'a Origin,
    pub threads: &'a Workers,
    pub reductions: Reductions,
    pub store: Store,
    pub frontier: Frontier,
    /// With what the last round has left in them.
    pub workers: Vec<Worker<'a>>,
    pub inboxes: [Inbox; SHARDS],
}

/// The states of a round that are in one thread's shards.
#[derive(Default)]
#[repr(align(128))]
struct Queue {
    states: Vec<Id>,
    /// In chunks.
    taken: AtomicUsize,
}

impl<'a> Sweep<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        origin: &'a Origin,
        threads: &'a Workers,
        reductions: Reductions,
    ) -> Self {
        let (mut store, mut frontier) =
            (Store::default(), Frontier::new(origin.allowance, machine.variant, reductions.splits));
        frontier.add(0, 0, std::iter::once(Waiting::new(&origin.key, store.insert_root(&origin.key))));
        Self {
            machine,
            origin,
            threads,
            reductions,
            store,
            frontier,
            workers: Vec::new(),
            inboxes: Default::default(),
        }
    }

    /// Expands a batch, and stores its successors.
    pub fn round(&mut self, batch: &Batch, aim: Aim) {
        let Self { machine, origin, threads, reductions, store, workers, inboxes, .. } = self;
        let allowance = origin.allowance - batch.faults;
        let round = Round { faults: batch.faults, spent: origin.spent, allowance, aim };
        let shared = batch.states.len() > 4 * CHUNK;
        let count = threads.count(shared);
        workers.resize_with(count.max(workers.len()), || Worker::new(machine, *reductions));
        let (workers, mut queues) =
            (&mut workers[..count], Vec::from_iter((0..count).map(|_| Queue::default())));
        batch.states.iter().for_each(|&id| queues[id.shard() % count].states.push(id));
        threads.for_each(shared, workers.iter_mut().enumerate(), |(own, worker)| {
            worker.outboxes.iter_mut().for_each(Vec::clear);
            for Queue { states, taken } in queues[own..].iter().chain(&queues[..own]) {
                while let Some(chunk) = states.chunks(CHUNK).nth(taken.fetch_add(1, Ordering::Relaxed)) {
                    store.warm(chunk);
                    chunk.iter().for_each(|&id| worker.expand(round, store, id));
                    machine.budget.poll();
                }
            }
        });
        let shards = store.shards.iter_mut().zip(inboxes).enumerate();
        threads.for_each(shared, shards, |(shard, (table, inbox))| {
            inbox.receive(machine, shard, table, workers)
        });
        self.queue_fresh(batch);
        if self.store.shards.iter().any(|shard| shard.end() > SHARD_WORDS) {
            self.machine.budget.stop(Cut::Memory);
        }
    }

    /// The way to a state that has a failure or is one edge away from it, within some kinds of fault.
    pub fn witness(&self, failure: Failure, id: Id, faults: u32, allowed: FaultKinds) -> Witness {
        let (keys, mut expander) = (self.store.path(id), Expander::new(self.machine, self.reductions));
        let (mut kinds, mut spent) = (0, 0);
        let starts = std::iter::once(&self.origin.key).chain(&keys);
        for (from, to) in starts.zip(keys.iter().map(Some).chain([None])) {
            let successors =
                expander.expand(from, faults.saturating_sub(spent), Purpose::Within(allowed)).1.iter();
            let fitting = successors.filter(|(block, key)| match to {
                Some(to) => key == to,
                None => block.failures().any(|own| own == failure),
            });
            match fitting.map(|(block, _)| block.faults).min_by_key(|faults| faults.count) {
                Some(step) => (kinds, spent) = (kinds | step.kinds, spent + step.count),
                None if to.is_some() => kinds = allowed,
                None => {}
            }
        }
        Witness { failure, reductions: self.reductions, keys, kinds, faults }
    }

    fn queue_fresh(&mut self, batch: &Batch) {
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
    }
}
