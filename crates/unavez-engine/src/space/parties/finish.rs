//! Applies a cached block to the parties that take no part in it: renames them, and takes the steps that fall due.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::cache::{Agent, Cached, NONE, Whole};
use super::fill::Filler;
use super::key::{Bag, Member, Split};
use super::{KEEPS_OTHER_PARTIES, Party, PartyId, Shared, SharedId};
use crate::machine::Machine;
use crate::reduction::Reductions;
use crate::reduction::operations::{self, Signatures};
use crate::reduction::workers::MERGES_TWINS;
use crate::space::summary::{Summaries, Summary};

/// The slots of a thread's own tables. Each has the last thing that was looked up in it.
const RECENT: usize = 1 << 12;

pub struct Finisher<'m> {
    pub machine: &'m Machine<'m>,
    symmetric: bool,
    pub filler: Filler<'m>,
    /// The machine's, for quicker access.
    parties: Vec<&'m Party>,
    /// By party and renaming.
    renamed: Box<[((PartyId, u32), Member); RECENT]>,
    /// By shared state, agent and allowance, where there is just one block.
    single: Vec<Option<([u32; 3], Cached)>>,
}

/// A state that is being composed.
#[derive(Clone, Copy)]
pub struct Draft {
    pub shared: SharedId,
    /// The parties that may have steps due.
    pub unsettled: Bag,
    pub settled: Bag,
}

impl<'m> Finisher<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: Reductions) -> Self {
        Self {
            machine,
            symmetric: reductions.symmetric,
            filler: Filler::new(machine, reductions),
            parties: Vec::new(),
            renamed: Box::new([((NONE, NONE), Member::NONE); RECENT]),
            single: vec![None; RECENT],
        }
    }

    /// Goes on with a block, whose agent is not in the draft, and then with what is due in the other parties.
    #[inline(always)]
    pub fn apply(
        &mut self,
        block: &Cached,
        mut draft: Draft,
        before: &Summary<'m>,
        allowance: u32,
        out: &mut Summaries<'m>,
    ) -> Result<(), Whole> {
        let summary = block.after(self.machine, before);
        if block.renaming != NONE {
            draft.unsettled = self.rename(&draft.unsettled, block.renaming)?;
            draft.settled = self.rename(&draft.settled, block.renaming)?;
        }
        if !summary.continues() {
            out.push(summary, |_| {});
            return Ok(());
        }
        let shared = self.machine.parties.shared(block.shared);
        if (block.shared != draft.shared || block.renaming != NONE || block.is_due())
            && let Some(party) =
                draft.unsettled.iter().find(|&party| !self.is_idle(block.shared, shared, party))
        {
            let (unsettled, settled) = (draft.unsettled.without(party), block.added_to(draft.settled));
            let draft = Draft { shared: block.shared, unsettled, settled };
            // Only the last step of a block may violate anything.
            return if block.is_clean() {
                self.settle(party, draft, &summary, allowance, out)
            } else {
                Err(Whole)
            };
        }
        let parties = draft.settled.iter().fold(draft.unsettled, |all, party| all.with(Member::of(party)));
        let mut state = Split { shared: block.shared, parties: block.added_to(parties) };
        if self.symmetric && !matches!(shared.ties.get(), Some(None)) {
            self.break_ties(shared, &mut state)?;
        }
        if self.machine.variant.is(MERGES_TWINS) {
            state.parties = state.parties.distinct();
        }
        if state.parties.is_too_full() {
            return Err(Whole);
        }
        out.push(summary, |words| state.encode(words));
        Ok(())
    }

    /// Takes the steps that are due in a party, which is not in the draft.
    #[inline(never)]
    fn settle(
        &mut self,
        party: PartyId,
        draft: Draft,
        summary: &Summary<'m>,
        allowance: u32,
        out: &mut Summaries<'m>,
    ) -> Result<(), Whole> {
        let blocks =
            self.blocks_elsewhere(draft.shared, Agent::Due(party), allowance - summary.faults.count)?;
        for block in &blocks {
            if out.may_want(block.kinds, block.is_repeat()) {
                self.apply(block, draft, summary, allowance, out)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn rename(&mut self, parties: &Bag, renaming: u32) -> Result<Bag, Whole> {
        if self.machine.variant.is(KEEPS_OTHER_PARTIES) {
            return Ok(*parties);
        }
        parties.iter().try_fold(Bag::default(), |renamed, party| {
            let recent = &mut self.renamed[slot(renaming, party)];
            if recent.0 != (party, renaming) {
                *recent =
                    ((party, renaming), self.filler.rename(party, renaming).map_or(Member::NONE, Member::of));
            }
            if recent.1 == Member::NONE { Err(Whole) } else { Ok(renamed.with(recent.1)) }
        })
    }

    /// The blocks within the allowance, in any shared state.
    fn blocks_elsewhere(
        &mut self,
        shared: SharedId,
        agent: Agent,
        allowance: u32,
    ) -> Result<SmallVec<[Cached; 4]>, Whole> {
        let affordable = |blocks: &[Cached]| {
            SmallVec::from_slice(&blocks[..blocks.partition_point(|it| u32::from(it.count) <= allowance)])
        };
        let (summary, key) = (self.machine.parties.shared(shared), [shared, agent.code(), allowance]);
        let recent = &mut self.single[slot(shared, key[1] * 4 + allowance % 4)];
        if let Some((_, block)) = recent.filter(|recent| recent.0 == key) {
            return Ok(SmallVec::from_slice(&[block]));
        }
        let cache = summary.cache();
        let blocks = if let Some(entry) = cache.find(self.machine, agent.code(), allowance) {
            affordable(cache.blocks(entry)?)
        } else {
            drop(cache);
            let blocks = self.filler.blocks(shared, agent, allowance);
            summary.cache().add(agent.code(), allowance, blocks);
            affordable(blocks.ok_or(Whole)?)
        };
        if let [block] = blocks[..] {
            *recent = Some((key, block));
        }
        Ok(blocks)
    }

    #[inline(always)]
    pub fn party(&mut self, party: PartyId) -> &'m Party {
        while self.parties.len() <= party as usize {
            self.parties.push(self.machine.parties.party(self.parties.len() as PartyId));
        }
        self.parties[party as usize]
    }

    /// Whether a party has nothing due at once.
    #[inline(always)]
    fn is_idle(&mut self, number: SharedId, shared: &Shared, party: PartyId) -> bool {
        let Some(watch) = self.party(party).watch else { return true };
        let (word, bit) = (shared.idle.get(watch as usize / 64), 1 << (watch % 64));
        word.is_some_and(|word| word.load(Relaxed) & bit != 0) || {
            let is_idle = self.filler.is_idle(number, party);
            word.filter(|_| is_idle).map(|word| word.fetch_or(bit, Relaxed));
            is_idle
        }
    }

    /// Puts in order the operations that only the parties tell apart.
    fn break_ties(&mut self, shared: &Shared, state: &mut Split) -> Result<(), Whole> {
        let machine = self.machine;
        let ties = shared.ties.get_or_init(|| {
            let signatures = operations::shared_signatures(machine, self.filler.load(state.shared, None));
            (!signatures.is_sorted_by(|a, b| a < b)).then(|| Box::new(signatures))
        });
        let Some(shared) = ties else { return Ok(()) };
        let mut sums = Signatures::from_elem(0, shared.len());
        for party in state.parties.iter() {
            let own = || operations::actor_signatures(machine, &machine.parties.alone(machine, party));
            let signatures = self.party(party).signatures.get_or_init(own);
            sums.iter_mut().zip(signatures).for_each(|(sum, &own)| *sum = sum.wrapping_add(own));
        }
        if let Some(permutation) = operations::ordering(machine, sums.len(), |at| (shared[at], sums[at])) {
            let block = self.blocks_elsewhere(state.shared, Agent::Permutation(permutation), 0)?[0];
            *state = Split { shared: block.shared, parties: self.rename(&state.parties, block.renaming)? };
        }
        Ok(())
    }
}

#[inline(always)]
fn slot(first: u32, second: u32) -> usize {
    (first.wrapping_mul(0x9e37_79b9) >> 20).wrapping_add(second) as usize % RECENT
}
