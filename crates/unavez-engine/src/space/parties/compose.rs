//! The successors of a split state, put together from cached blocks.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::SharedId;
use super::cache::{Agent, Cache, NONE, Whole};
use super::finish::{Draft, Finisher};
use super::key::{Bag, Split};
use crate::error::ModelError;
use crate::machine::{Assignment, Machine, Reach, Source};
use crate::reduction::Reductions;
use crate::space::summary::{Summaries, Summary};

const HINTS: usize = 1 << 12;

/// Composes successors on one thread.
pub struct Composer<'m> {
    /// The last shared state. States that have it in common come in a row.
    current: SharedId,
    /// A copy of its cache, with the entries that were added since.
    cache: Cache,
    /// The number of entries that others have too.
    published: usize,
    /// Where each agent's entry may be.
    hints: Box<[u32; HINTS]>,
    finisher: Finisher<'m>,
}

impl<'m> Composer<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: Reductions) -> Self {
        let finisher = Finisher::new(machine, reductions);
        Self { current: NONE, cache: Cache::default(), published: 0, hints: Box::new([0; HINTS]), finisher }
    }

    /// The good ends that the states with this shared state are.
    #[inline]
    pub fn ends(&mut self, shared: SharedId) -> Result<Reach, &'m ModelError> {
        let Finisher { machine, filler, .. } = &mut self.finisher;
        let known = &machine.parties.shared(shared).ends;
        if let Some(ends) = known.load(Relaxed).checked_sub(1) {
            return Ok(Reach(ends));
        }
        machine.ends(filler.load(shared, None)).inspect(|ends| known.store(ends.0 + 1, Relaxed))
    }

    /// Adds the successors with at most `allowance` faults. `whole` must add those of each source that it is given.
    pub fn compose(
        &mut self,
        Split { shared, parties }: Split,
        allowance: u32,
        out: &mut Summaries<'m>,
        whole: &mut dyn FnMut(Source, &mut Summaries<'m>),
    ) {
        let (machine, mut running) = (self.finisher.machine, SmallVec::<[Assignment; 16]>::new());
        if shared != self.current {
            self.publish();
            self.cache.copy(&machine.parties.shared(shared).cache());
            (self.current, self.published) = (shared, self.cache.len());
        }
        let (mut previous, mut actors) = (NONE, 0);
        for party in parties.iter() {
            let summary = self.finisher.party(party);
            summary.attempts.iter().for_each(|&attempt| running.push(attempt));
            if party != previous
                && self.add(Agent::Party(party), parties.without(party), allowance, out).is_err()
            {
                (actors..actors + summary.actors).for_each(|actor| whole(Source::Actor(actor), out));
            }
            (previous, actors) = (party, actors + summary.actors);
        }
        machine.list_outside_sources(machine.parties.shared(shared).ledger, &running, allowance, |source| {
            if matches!(source, Source::Restart { .. })
                || self.add(Agent::Outside(source), parties, allowance, out).is_err()
            {
                whole(source, out);
            }
        });
    }

    /// Gives the other threads the entries that it has added.
    fn publish(&mut self) {
        if self.cache.len() > self.published {
            self.finisher.machine.parties.shared(self.current).cache().add_from(&self.cache, self.published);
        }
    }

    /// Adds all of an agent's successors, or none.
    #[inline]
    fn add(
        &mut self,
        agent: Agent,
        others: Bag,
        allowance: u32,
        out: &mut Summaries<'m>,
    ) -> Result<(), Whole> {
        let Self { current, cache, hints, finisher, .. } = self;
        let (machine, code) = (finisher.machine, agent.code());
        let hint = &mut hints[code as usize % HINTS];
        if !cache.fits(machine, *hint, code, allowance) {
            *hint = cache.find(machine, code, allowance).unwrap_or_else(|| {
                cache.add(code, allowance, finisher.filler.blocks(*current, agent, allowance))
            });
        }
        let mark = out.mark();
        for block in cache.blocks(*hint)?.iter().take_while(|block| u32::from(block.count) <= allowance) {
            if out.may_want(block.kinds, block.is_repeat()) {
                let draft = Draft { shared: *current, unsettled: others, settled: Bag::default() };
                let start = Summary { first: mark.first(block.first()), ..Summary::EMPTY };
                finisher.apply(block, draft, &start, allowance, out).inspect_err(|_| out.take_back(mark))?;
            }
        }
        Ok(())
    }
}

impl Drop for Composer<'_> {
    fn drop(&mut self) {
        self.publish();
    }
}
