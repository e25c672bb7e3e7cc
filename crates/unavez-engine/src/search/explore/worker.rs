//! The two halves of a round: threads expand states into outboxes, then sort those into shards.

use super::backward::Link;
use super::frontier::Waiting;
use super::store::{Id, SHARDS, Store, shard_of};
use super::{Exploration, FIRST_COUNT_STANDS};
use crate::machine::{FaultKinds, Machine, Reach};
use crate::reduction::Reductions;
use crate::reduction::merging::Granularity;
use crate::reduction::operations::ANY_ORDER_WILL_DO;
use crate::run::Failure;
use crate::space::table::{Header, Table, hash, same};
use crate::space::{Expander, Purpose};

/// What all the states of a round share.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    /// The faults that it takes to reach them from the origin.
    pub faults: u32,
    /// Those that it took to reach the origin.
    pub spent: u32,
    pub allowance: u32,
    pub aim: Aim<'a>,
}

#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// To learn all about each state, and which good ends it can reach.
    Exploring,
    /// To meet failures with some kinds of fault only. The exploration knows the points of no return, if any is wanted.
    Finding(FaultKinds, Option<&'a Exploration<'a>>),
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
    /// For each shard, successors as a header and a key. A reach in the header asks for a [`Link`].
    pub outboxes: [Vec<u64>; SHARDS],
    pub reaching: Vec<(Id, Reach)>,
    /// The fault-free edges through a shuffled loop: the state, the block's first step, and the successor's key.
    pub shuffled: Vec<(Id, u32, Box<[u64]>)>,
    /// Each failure once.
    pub sightings: Vec<Sighting>,
    /// The granularity that is sound, for all that it has seen.
    pub sound: Granularity,
    /// Whether a run without faults violated a property.
    pub fails_freely: bool,
}

impl<'m> Worker<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: Reductions) -> Self {
        Self {
            expander: Expander::new(machine, reductions),
            outboxes: Default::default(),
            reaching: Vec::new(),
            shuffled: Vec::new(),
            sightings: Vec::new(),
            sound: reductions.granularity,
            fails_freely: false,
        }
    }

    pub fn expand(&mut self, round: Round, store: &Store, id: Id) {
        let Self { expander, outboxes, reaching, shuffled, sightings, sound, fails_freely } = self;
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
        let purpose =
            if let Aim::Finding(kinds, _) = round.aim { Purpose::Within(kinds) } else { Purpose::Exploring };
        let (ends, successors) = expander.expand(own_key, round.allowance, purpose);
        let mut reach = ends.unwrap_or_else(|_| {
            note(Failure::Error, 0);
            Reach::ALL
        });
        let needed = Reach::needed(round.spent + round.faults);
        if let Aim::Finding(_, exploration) = round.aim {
            let lost =
                exploration.and_then(|exploration| exploration.sure_reach(own_key, needed).violation(needed));
            lost.into_iter().for_each(|property| note(property.into(), 0));
            reach = Reach::ALL;
        }
        let wanted = if reach.covers(needed) { Reach::default() } else { needed };
        for (block, key) in successors.iter() {
            let count = block.faults.count;
            if !block.is_clean() {
                block.failures().for_each(|failure| note(failure, count));
                *sound = sound.after(machine, block.breaches, block.is_served);
                *fails_freely |= round.faults + count == 0;
                if !block.continues() {
                    reach = if count == 0 { Reach::ALL } else { reach };
                    continue;
                }
            }
            let mut reach = if count == 0 { wanted } else { Reach::default() };
            if reach != Reach::default() && block.is_shuffled && !machine.variant.is(ANY_ORDER_WILL_DO) {
                shuffled.push((id, block.first, key.into()));
                reach = Reach::default();
            }
            if !same(key, own_key) {
                let header =
                    Header { link: id.0, faults: (round.faults + count) as u8, reach, len: key.len() as u32 };
                let outbox = &mut outboxes[shard_of(key)];
                outbox.push(header.pack());
                key.iter().for_each(|&word| outbox.push(word));
            }
        }
        if machine.is_truncated() {
            reach = Reach::ALL;
        }
        if reach != Reach::default() && purpose == Purpose::Exploring {
            reaching.push((id, reach));
        }
    }
}

/// What one shard learned in a round.
#[derive(Default)]
#[repr(align(128))]
pub struct Inbox {
    /// The states that are new, or that now need fewer faults, with that number.
    pub fresh: Vec<(u8, Waiting)>,
    pub links: Vec<Link>,
}

impl Inbox {
    /// A state is kept with the fewest faults that reach it: whatever can follow with more can follow with fewer.
    pub fn receive(&mut self, machine: &Machine, shard: usize, table: &mut Table, workers: &[Worker]) {
        for mut words in workers.iter().map(|worker| &worker.outboxes[shard][..]) {
            while !words.is_empty() {
                let (mut hashes, mut ahead) = ([0; Table::BATCH], words);
                let keys = std::iter::from_fn(|| take_record(&mut ahead).map(|(_, key)| key));
                let count = hashes.iter_mut().zip(keys).map(|(slot, key)| *slot = hash(key)).count();
                table.warm(&hashes[..count]);
                for (&hash, (header, key)) in
                    hashes[..count].iter().zip(std::iter::from_fn(|| take_record(&mut words)))
                {
                    let (at, new) = table.insert_hashed(hash, key);
                    let id = Id::new(shard, at);
                    if new
                        || header.faults < table.header(at).faults && !machine.variant.is(FIRST_COUNT_STANDS)
                    {
                        table
                            .update(at, |stored| (stored.link, stored.faults) = (header.link, header.faults));
                        self.fresh.push((header.faults, Waiting::new(key, id)));
                    }
                    if header.reach != Reach::default() {
                        self.links.push(Link { from: Id(header.link), to: id });
                    }
                }
            }
        }
    }
}

#[inline]
fn take_record<'w>(words: &mut &'w [u64]) -> Option<(Header, &'w [u64])> {
    let header = Header::unpack(*words.split_off_first()?);
    Some((header, words.split_off(..header.len as usize)?))
}
