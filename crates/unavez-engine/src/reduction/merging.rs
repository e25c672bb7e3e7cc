//! Merges steps into blocks, as in Lipton's reduction. Only the state after a block is stored.
//!
//! **A start waits for the attempt's first move.** Starting only takes a worker and makes other
//! deliveries duplicates, so any run can put it off at no cost in faults. A start whose first call
//! blocks is still stored, because holding a worker can be what leaves a run stuck. So is the delivery
//! of a request that undoes something, because promises depend on when that was.
//!
//! **An attempt that is about to return does so at once**, or crashes, unless a service could ask
//! whether it runs, or its process could take it down with others. Ending early only frees a worker and
//! binds the answer sooner. Binding sooner matters in three cases. An answer that leaves work owed, or
//! that is to a request that undoes something, can unsettle a state, so it always waits. If a promise is
//! untrue at once, the state before the answer is stored too. If it becomes untrue later, the
//! exploration starts again, and that answer waits.
//!
//! So every run has a counterpart made of blocks, with no other faults and no more of them, which
//! meets the same violation or error. A state that blocks reach has the same good ends ahead of it
//! in blocks as in steps, and every state without one leads to such a state. That state may be stuck
//! where the one left out had only lost its goals, so a stuck model with goals is explored in single steps.

use super::{Mutant, workers};
use crate::machine::{Edge, Faults, Location, Machine, State, Transition};
use crate::report::Property;
use crate::spec::{Answer, PredicateKind};

pub const KNOWN_ATTEMPTS_RETURN: Mutant =
    Mutant("an attempt returns at once although a service can see that it runs");
pub const UNTRUE_ANSWERS_RETURN: Mutant =
    Mutant("an attempt returns at once although its promise is not true yet");
pub const BROKEN_ANSWERS_RETURN: Mutant =
    Mutant("an attempt returns at once although a later step breaks its promise");
pub const SKIPS_BLOCKED_STARTS: Mutant =
    Mutant("a start is put off until its first call, even if that blocks");
pub const PUTS_OFF_REFUNDS: Mutant = Mutant("the delivery of a request that undoes something is put off");

/// The last step of a block, and those before it. Only the last can violate anything.
#[derive(Clone, Copy)]
pub struct Block<'a, 'm> {
    pub last: &'a Edge<'m>,
    pub before: Option<&'a Block<'a, 'm>>,
    pub faults: Faults,
}

impl<'a, 'm> Block<'a, 'm> {
    #[inline]
    pub fn new(before: Option<&'a Block<'a, 'm>>, last: &'a Edge<'m>) -> Self {
        Self { last, before, faults: before.map_or(Faults::NONE, |block| block.faults) + last.faults }
    }

    /// From the last to the first.
    pub fn steps(&self) -> impl Iterator<Item = &Edge<'m>> {
        std::iter::successors(Some(self), |block| block.before).map(|block| block.last)
    }
}

/// How far one edge of a search goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Granularity {
    merges: bool,
    done_returns: bool,
    rejected_returns: bool,
}

impl Granularity {
    /// Single steps, in the order of declaration.
    pub const STEPS: Self = Self { merges: false, done_returns: false, rejected_returns: false };
    pub const BLOCKS: Self = Self { merges: true, done_returns: true, rejected_returns: true };

    /// The granularity that is sound once this step has been seen.
    pub fn after(mut self, machine: &Machine, edge: &Edge) -> Self {
        if edge.served.is_some() && !machine.variant.is(BROKEN_ANSWERS_RETURN) {
            let breaks = |property| edge.breaches.iter().any(|breach| breach.violation.property == property);
            self.done_returns &= !breaks(Property::FalseConfirmation);
            self.rejected_returns &= !breaks(Property::FalseRejection);
        }
        self
    }

    /// The granularity that is sound once a stuck state has been seen.
    pub fn after_stuck(self, machine: &Machine) -> Self {
        let has_goals = machine.spec.predicates.iter().any(|it| it.kind == PredicateKind::Eventually);
        if has_goals { Self::STEPS } else { self }
    }

    /// What is sound by both.
    pub fn meet(self, other: Self) -> Self {
        Self {
            merges: self.merges && other.merges,
            done_returns: self.done_returns && other.done_returns,
            rejected_returns: self.rejected_returns && other.rejected_returns,
        }
    }

    /// Visits each block with at most `allowance` faults, and the state after it.
    #[inline]
    pub fn blocks<'m>(
        self,
        machine: &'m Machine,
        state: &mut State,
        allowance: u32,
        mut visit: impl FnMut(&mut State, &Block<'_, 'm>),
    ) {
        if !self.merges {
            return machine.steps(state, allowance, &mut |state, edge| visit(state, &Block::new(None, edge)));
        }
        let merger = Merger { machine, allowance, granularity: self };
        for at in 0..state.actors().len() {
            if !workers::repeats_previous(state, at) {
                machine.actor_steps(state, at, allowance, &mut |state, edge| {
                    merger.after_move(state, at, &Block::new(None, edge), &mut visit);
                });
            }
        }
        machine.starts(state, allowance, &mut |state, edge| merger.after_start(state, edge, &mut visit));
        machine.environment(state, allowance, &mut |state, edge| visit(state, &Block::new(None, edge)));
    }
}

struct Merger<'m, 'p> {
    machine: &'m Machine<'p>,
    allowance: u32,
    granularity: Granularity,
}

impl<'m> Merger<'m, '_> {
    /// Goes on from a start to each first move.
    #[inline]
    fn after_start(
        &self,
        state: &mut State,
        start: &Edge<'m>,
        visit: &mut impl FnMut(&mut State, &Block<'_, 'm>),
    ) {
        let (machine, at, block) = (self.machine, state.actors().len() - 1, Block::new(None, start));
        let request =
            if let Transition::Start(assignment) = start.transition { assignment.request } else { None };
        let is_noted = request.is_some_and(|it| machine.monitor.notes_delivery(it))
            && !machine.variant.is(PUTS_OFF_REFUNDS);
        if !start.is_clean() || state.actors()[at].is_gone() || is_noted {
            return visit(state, &block);
        }
        let mut moves_freely = false;
        machine.actor_steps(state, at, self.allowance - start.faults.count, &mut |state, edge| {
            moves_freely |= edge.faults.count == 0;
            self.after_move(state, at, &Block::new(Some(&block), edge), visit);
        });
        // A worker of a job or task that always starts alike has nothing else to do than to wait.
        let inevitable = request.is_none()
            && machine.spec.processes.is_none_or(|processes| processes == 1)
            && start.resumed.is_some_and(|instance| instance.branch.is_certain());
        if !moves_freely && !inevitable && !machine.variant.is(SKIPS_BLOCKED_STARTS) {
            visit(state, &block);
        }
    }

    /// Goes on from a move to the attempt's end, if that comes next.
    #[inline]
    fn after_move(
        &self,
        state: &mut State,
        at: usize,
        block: &Block<'_, 'm>,
        visit: &mut impl FnMut(&mut State, &Block<'_, 'm>),
    ) {
        if !block.last.is_clean() || !self.returns_at_once(state, at) {
            return visit(state, block);
        }
        let mut untrue = false;
        self.machine.actor_steps(state, at, self.allowance - block.faults.count, &mut |state, edge| {
            untrue |= !edge.is_clean();
            visit(state, &Block::new(Some(block), edge));
        });
        if untrue && !self.machine.variant.is(UNTRUE_ANSWERS_RETURN) {
            visit(state, block);
        }
    }

    #[inline]
    fn returns_at_once(&self, state: &State, at: usize) -> bool {
        let (machine, actor) = (self.machine, &state.actors()[at]);
        if actor.is_gone() || machine.spec.processes.is_some() {
            return false;
        }
        let Location::Returning { assignment, answer } = *machine.location(actor.location).0 else {
            return false;
        };
        let promises = &machine.spec.roles[usize::from(assignment.role)].promises;
        let binds_harmlessly = match answer {
            None | Some(Answer::Retry) => true,
            _ if !promises.undoes.is_empty() => false,
            Some(Answer::Done) => self.granularity.done_returns && promises.later.is_empty(),
            Some(Answer::Rejected) => self.granularity.rejected_returns,
            Some(Answer::Unknown) => true,
            Some(Answer::Accepted) => false,
        };
        binds_harmlessly && (!state.is_known(at) || machine.variant.is(KNOWN_ATTEMPTS_RETURN))
    }
}
