//! Works out the blocks of one party or source in a shared state, with no other party there.

use super::cache::{Agent, Cached, MOST_PARTIES, NONE};
use super::key::{Member, Split};
use super::{PartyId, Renaming, SharedId, Splitter};
use crate::machine::{Machine, Next, Source, State};
use crate::reduction::merging::Block;
use crate::reduction::{Reductions, operations};
use crate::space::summary::{Summariser, Summary};

/// How far back a block looks for one with the same result.
const MOST_COMPARED: usize = 32;

pub struct Filler<'m> {
    machine: &'m Machine<'m>,
    reductions: Reductions,
    state: State,
    splitter: Splitter,
    blocks: Vec<Cached>,
}

impl<'m> Filler<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: Reductions) -> Self {
        let (mut state, splitter, blocks): (State, _, _) = Default::default();
        state.shuffles = reductions.symmetric;
        Self { machine, reductions, state, splitter, blocks }
    }

    pub fn load(&mut self, shared: SharedId, party: Option<PartyId>) -> &State {
        self.machine.parties.join(self.machine, shared, party, &mut self.state);
        &self.state
    }

    /// A party after a block of others, unless they conflict.
    #[cold]
    pub fn rename(&mut self, party: PartyId, renaming: u32) -> Option<PartyId> {
        let (machine, key) = (self.machine, (party, renaming));
        let (renaming, &moved) = machine.parties.renamings.get(renaming);
        let names = machine.parties.party(party).names;
        if names & renaming.conflicts != 0 {
            return None;
        }
        if names & moved == 0 && renaming.permutation.is_none() {
            return Some(party);
        }
        *machine.parties.renamed.find_or(&key, || (key, self.splitter.rename(machine, party, renaming))).1
    }

    /// Whether a party has nothing due at once.
    #[cold]
    pub fn is_idle(&mut self, shared: SharedId, party: PartyId) -> bool {
        let (machine, reductions) = (self.machine, self.reductions);
        self.load(shared, Some(party));
        drop_lost_calls(machine, &mut self.state);
        reductions.drop_dead(machine, &mut self.state);
        self.state.actors().iter().all(|actor| !actor.is_gone())
            && !reductions.granularity.has_due(machine, &self.state)
    }

    /// `None` if only the whole state can tell.
    #[cold]
    pub fn blocks(&mut self, shared: SharedId, agent: Agent, allowance: u32) -> Option<&[Cached]> {
        let party = if let Agent::Party(party) | Agent::Due(party) = agent { Some(party) } else { None };
        self.load(shared, party);
        let Self { machine, reductions, state, splitter, blocks } = self;
        let (machine, granularity, mut is_cacheable) = (*machine, reductions.granularity, true);
        let (names, held) =
            (machine.parties.shared(shared).names, party.map_or(0, |it| machine.parties.party(it).names));
        blocks.clear();
        let mut keep = |state: &mut State, summary: Summary| {
            state.trying(|state| {
                reductions.simplify(machine, state);
                let permutation = match agent {
                    Agent::Permutation(permutation) => {
                        operations::permute(machine, state, permutation);
                        Some(permutation)
                    }
                    // Most blocks that take a fault leave the shared state as it is, in order.
                    _ if !reductions.symmetric || machine.parties.has_shapes(shared, state) => None,
                    _ => operations::canonicalise(machine, state, false),
                };
                let block = splitter.split(machine, state).and_then(|split| {
                    cached(
                        machine,
                        &summary,
                        split,
                        &splitter.renaming(machine, state, permutation, names, held),
                    )
                });
                is_cacheable &= block.is_some();
                blocks.extend(block);
            });
        };
        let mut summariser = Summariser::noting(machine, allowance);
        let mut visit = |state: &mut State, block: &Block<'_, 'm>| keep(state, summariser.of(block));
        match agent {
            Agent::Party(_) => {
                for at in 0..state.actors().len() as u32 {
                    granularity.blocks_from(machine, state, Source::Actor(at), allowance, &mut visit);
                }
            }
            Agent::Outside(source) => granularity.blocks_from(machine, state, source, allowance, &mut visit),
            Agent::Due(_) => {
                drop_lost_calls(machine, state);
                if granularity.blocks_due(machine, state, allowance, &mut visit) {
                    keep(state, Summary::EMPTY);
                }
            }
            Agent::Permutation(_) => keep(state, Summary::EMPTY),
        }
        if let Agent::Party(_) | Agent::Outside(_) = agent {
            let unchanged =
                (shared, NONE, [party.map_or(Member::NONE, Member::of), Member::NONE, Member::NONE]);
            blocks.retain(|block| !is_ordinary(block) || result(block) != unchanged);
        } else {
            blocks.iter_mut().for_each(|block| block.flags |= Cached::DUE);
        }
        drop_duplicates(blocks);
        is_cacheable.then_some(blocks)
    }
}

/// Does to a party what the blocks of others would have done, had it been there.
fn drop_lost_calls(machine: &Machine, state: &mut State) {
    (0..state.services().len()).for_each(|slot| machine.drop_calls_of_forgotten_connections(state, slot));
}

fn cached(machine: &Machine, summary: &Summary, split: Split, renaming: &Renaming) -> Option<Cached> {
    let flag = |is_set: bool, flag| if is_set { flag } else { 0 };
    let moved = (0..).zip(&renaming.names).filter(|&(name, &number)| number != Some(name));
    let moved = moved.fold(0, |all, (name, _)| all | 1 << name);
    let is_void = moved | renaming.conflicts == 0 && renaming.permutation.is_none();
    let intern = || machine.parties.renamings.find_or(renaming, || (renaming.clone(), moved)).0;
    let mut members = split.parties.iter().map(Member::of);
    let parties: [_; MOST_PARTIES] = std::array::from_fn(|_| members.next().unwrap_or(Member::NONE));
    if members.next().is_some() || matches!(summary.next, Next::Error(_)) {
        return None;
    }
    Some(Cached {
        kinds: summary.faults.kinds,
        shared: split.shared,
        renaming: if is_void { NONE } else { intern() },
        parties,
        breaches: if summary.breaches.is_empty() { NONE } else { machine.number_breaches(summary.breaches) },
        first: summary.first.try_into().ok()?,
        count: summary.faults.count.try_into().ok()?,
        flags: flag(!summary.continues(), Cached::ENDS)
            | flag(summary.is_served, Cached::SERVED)
            | flag(summary.is_shuffled, Cached::SHUFFLED),
    })
}

/// Whether nothing but its faults and its result matter.
fn is_ordinary(block: &Cached) -> bool {
    block.is_clean() && block.flags & Cached::SHUFFLED == 0
}

fn result(block: &Cached) -> (SharedId, u32, [Member; MOST_PARTIES]) {
    (block.shared, block.renaming, block.parties)
}

/// Different faults in one call often come to the same. Sorts the blocks, and leaves out each that adds only faults.
fn drop_duplicates(blocks: &mut Vec<Cached>) {
    blocks.sort_by_key(|block| block.count);
    let mut kept = 0;
    for at in 0..blocks.len() {
        let mut block = blocks[at];
        let is_alike =
            |other: &&Cached| result(other) == result(&block) && is_ordinary(other) && is_ordinary(&block);
        let alike = blocks[..kept].iter().rev().take(MOST_COMPARED).filter(is_alike);
        match alike.map(|other| other.kinds & !block.kinds).min() {
            Some(0) => continue,
            Some(_) => block.flags |= Cached::REPEAT,
            None => {}
        }
        (blocks[kept], kept) = (block, kept + 1);
    }
    blocks.truncate(kept);
}
