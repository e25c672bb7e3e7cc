//! The two halves of a round: threads expand states into outboxes, then sort those into shards.

use smallvec::SmallVec;

use super::FIRST_COUNT_STANDS;
use super::backward::Link;
use super::store::{Id, SHARDS, Store, shard_of};
use crate::machine::{FaultKinds, Machine, Reach, Transition};
use crate::reduction::Reductions;
use crate::reduction::merging::Granularity;
use crate::reduction::operations::ANY_ORDER_WILL_DO;
use crate::run::Failure;
use crate::space::Expander;
use crate::space::table::{Header, Table, same};

/// What all the states of a round share.
#[derive(Clone, Copy)]
pub struct Round {
    /// The faults that it takes to reach them from the origin.
    pub faults: u32,
    /// Those that it took to reach the origin.
    pub spent: u32,
    pub allowance: u32,
}

/// A failure in a state or one edge away from it, and the faults that it takes to get there.
pub struct Sighting {
    pub failure: Failure,
    pub id: Id,
    pub faults: u32,
}

/// One thread's scratch space and results. Its alignment keeps threads off each other's cache lines.
#[repr(align(128))]
pub struct Worker<'m> {
    expander: Expander<'m>,
    previous: Vec<u64>,
    /// For each shard, successors as a header and a key. A reach in the header asks for a [`Link`].
    pub outboxes: [Vec<u64>; SHARDS],
    pub reaching: Vec<(Id, Reach)>,
    /// The fault-free edges through a shuffled loop: the state, the block's first step, and the successor's key.
    pub shuffled: Vec<(Id, Transition, Box<[u64]>)>,
    /// Each failure once.
    pub sightings: Vec<Sighting>,
    /// The granularity that is sound, for all that it has seen.
    pub sound: Granularity,
    pub met: FaultKinds,
    /// Whether a run without faults violated a property.
    pub fails_freely: bool,
}

impl<'m> Worker<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: Reductions) -> Self {
        Self {
            expander: Expander::new(machine, reductions),
            previous: Vec::new(),
            outboxes: Default::default(),
            reaching: Vec::new(),
            shuffled: Vec::new(),
            sightings: Vec::new(),
            sound: reductions.granularity,
            met: 0,
            fails_freely: false,
        }
    }

    pub fn expand(&mut self, round: Round, store: &Store, id: Id) {
        let Self { expander, previous, outboxes, reaching, shuffled, sightings, sound, met, fails_freely } =
            self;
        let machine = expander.machine;
        if u32::from(store.header(id).faults) < round.faults {
            return;
        }
        if machine.budget.cut().is_some() {
            return reaching.push((id, Reach::ALL));
        }
        let mut note = |failure, more: u32| {
            if sightings.iter().all(|known| known.failure != failure) {
                sightings.push(Sighting { failure, id, faults: round.faults + more });
            }
        };
        let own_key = store.key(id);
        let mut reach = machine.ends(expander.load(own_key)).unwrap_or_else(|_| {
            note(Failure::Error, 0);
            Reach::ALL
        });
        let needed = Reach::needed(round.spent + round.faults);
        let wanted = if reach.covers(needed) { Reach::default() } else { needed };
        let mut previous_count = u32::MAX;
        expander.successors(round.allowance, |mut successor| {
            let (edge, count) = (successor.block.last, successor.block.faults.count);
            *met |= successor.block.faults.kinds;
            for prefix in successor.block.prefixes() {
                machine.coverage.step(prefix.last, round.spent + round.faults + prefix.faults.count);
            }
            if !edge.is_clean() {
                Failure::all_in(edge).for_each(|failure| note(failure, count));
                *sound = sound.after(machine, edge);
                *fails_freely |= round.faults + count == 0;
            }
            if !edge.continues() {
                return reach = if count == 0 { Reach::ALL } else { reach };
            }
            let (block, key) = (successor.block, successor.key());
            let mut reach = if count == 0 { wanted } else { Reach::default() };
            if reach != Reach::default()
                && block.steps().any(|step| step.is_shuffled())
                && !machine.variant.is(ANY_ORDER_WILL_DO)
            {
                shuffled.extend(block.steps().last().map(|first| (id, first.transition, key.into())));
                (reach, previous_count) = (Reach::default(), u32::MAX);
            }
            // Different faults in one call often come to the same.
            if !(same(key, own_key) || count >= previous_count && same(key, previous)) {
                let header =
                    Header { link: id.0, faults: (round.faults + count) as u8, reach, len: key.len() as u32 };
                let outbox = &mut outboxes[shard_of(key)];
                outbox.push(header.pack());
                previous.clear();
                for &word in key {
                    outbox.push(word);
                    previous.push(word);
                }
                // An edge that asks for no link cannot stand for one that does.
                previous_count = if reach == Reach::default() { count.max(1) } else { count };
            }
        });
        if machine.is_truncated() {
            reach = Reach::ALL;
        }
        if reach != Reach::default() {
            reaching.push((id, reach));
        }
    }
}

/// What one shard learned in a round.
#[derive(Default)]
#[repr(align(128))]
pub struct Inbox {
    /// The states that are new, or that now need fewer faults, with that number.
    pub fresh: Vec<(u8, Id)>,
    pub links: Vec<Link>,
}

impl Inbox {
    /// A state is kept with the fewest faults that reach it: whatever can follow with more can follow with fewer.
    pub fn receive(&mut self, machine: &Machine, shard: usize, table: &mut Table, workers: &[Worker]) {
        let mut records = workers.iter().flat_map(|worker| records(&worker.outboxes[shard]));
        let mut batch = SmallVec::<[(Header, &[u64]); Table::BATCH]>::new();
        loop {
            batch.clear();
            batch.extend(records.by_ref().take(Table::BATCH));
            if batch.is_empty() {
                return;
            }
            table.warm(batch.iter().map(|&(_, key)| key));
            for &(header, key) in &batch {
                let (at, new) = table.insert(key);
                let id = Id::new(shard, at);
                if new || header.faults < table.header(at).faults && !machine.variant.is(FIRST_COUNT_STANDS) {
                    table.update(at, |stored| (stored.link, stored.faults) = (header.link, header.faults));
                    self.fresh.push((header.faults, id));
                }
                if header.reach != Reach::default() {
                    self.links.push(Link { from: Id(header.link), to: id });
                }
            }
        }
    }
}

fn records(mut words: &[u64]) -> impl Iterator<Item = (Header, &[u64])> {
    std::iter::from_fn(move || {
        let header = Header::unpack(*words.split_off_first()?);
        Some((header, words.split_off(..header.len as usize)?))
    })
}
