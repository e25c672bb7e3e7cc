//! Merges steps into blocks, as in Lipton's reduction. Only the state after a block is stored.
//!
//! **A start waits for the attempt's first move.** Starting only takes a worker and makes other
//! deliveries duplicates, so any run can put it off at no cost in faults. A start whose first call
//! blocks is still stored, because holding a worker can be what leaves a run stuck. So is the delivery
//! of a request that undoes something, because promises depend on when that was.
//!
//! **An attempt that is about to return does so at once**, or crashes, unless a service could ask
//! whether it runs, or its process could take it down with others. Ending early only frees a worker and
//! binds the answer sooner. Binding sooner matters in four cases. The answer to a request that undoes
//! something changes other promises, so it always waits. If a promise is untrue at once, the state before
//! the answer is stored too. If it becomes untrue later, the exploration starts again, and that answer waits.
//! And an answer that leaves work owed can unsettle a state that another answer had settled. That takes good
//! ends away and adds none, so it is harmless in a design that holds; if some state has lost one and a handler
//! gives several answers, the exploration starts again likewise.
//!
//! **A [stable](super::stability) call commutes with every other step**, if its service does not know the caller.
//! So an attempt that nothing knows makes it at once, with each of its faults: nobody can see that it has gone
//! on or ended. If one of those steps violates something, the state before is stored too. An attempt that is
//! known elsewhere, or has only just started, instead puts the call off until its next move, as a start is. A
//! block never takes an attempt past the same location twice, so a polling loop cannot keep the others waiting.
//!
//! So every run has a counterpart made of blocks, with no other faults and no more of them, which
//! meets the same violation or error. A state that blocks reach has the same good ends ahead of it
//! in blocks as in steps, and every state without one leads to such a state. That state may be stuck
//! where the one left out had only lost its goals. But that one leads to a settled state that has lost them too,
//! and blocks reach such a state unless a step unsettles it. So in a stuck model with goals, answers that leave
//! work owed wait, and if any step is seen to unsettle a state, the model is explored in single steps.

mod merger;

use smallvec::SmallVec;

use super::{Mutant, workers};
use crate::machine::{Edge, Enabled, Faults, Machine, Source, State, Transition};
use crate::monitor::Breach;
use crate::report::Property;
use merger::Merger;

pub const KNOWN_ATTEMPTS_RETURN: Mutant =
    Mutant("an attempt returns at once although a service can see that it runs");
pub const UNTRUE_ANSWERS_RETURN: Mutant =
    Mutant("an attempt returns at once although its promise is not true yet");
pub const BROKEN_ANSWERS_RETURN: Mutant =
    Mutant("an attempt returns at once although a later step breaks its promise");
pub const OWING_ANSWERS_RETURN: Mutant =
    Mutant("an answer that leaves work owed returns at once in a stuck design");
pub const STUCK_HIDES_GOALS: Mutant =
    Mutant("a stuck model with goals keeps its blocks although a step unsettles it");
pub const SKIPS_BLOCKED_STARTS: Mutant =
    Mutant("a start is put off until its first call, even if that blocks");
pub const PUTS_OFF_REFUNDS: Mutant = Mutant("the delivery of a request that undoes something is put off");
pub const KNOWN_ATTEMPTS_CALL: Mutant = Mutant("an attempt makes a stable call at once although it is known");
pub const FAILING_CALLS_GO_FIRST: Mutant = Mutant("a stable call is made at once although that ends the run");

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

    /// Itself, and each block that it begins with, from the longest to the shortest.
    pub fn prefixes(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |block| block.before)
    }

    /// From the last to the first.
    pub fn steps(&self) -> impl Iterator<Item = &Edge<'m>> {
        self.prefixes().map(|block| block.last)
    }
}

/// Sees each block with the state after it, and leaves that state as it found it.
pub type BlockVisitor<'a, 'm> = &'a mut dyn FnMut(&mut State, &Block<'_, 'm>);

/// How far one edge of a search goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Granularity {
    merges: bool,
    done_returns: bool,
    rejected_returns: bool,
    pub(super) owing_returns: bool,
    /// Whether it relies on stable calls.
    pub(super) stable: bool,
    /// Whether it puts off the steps that commute, and lets timeouts stand for events.
    pub(super) movers: bool,
}

impl Granularity {
    /// Single steps, in the order of declaration.
    pub const STEPS: Self = Self {
        merges: false,
        done_returns: false,
        rejected_returns: false,
        owing_returns: false,
        stable: false,
        movers: false,
    };
    pub const BLOCKS: Self = Self {
        merges: true,
        done_returns: true,
        rejected_returns: true,
        owing_returns: false,
        stable: false,
        movers: false,
    };

    /// The granularity that is sound once a step has caused these breaches. Only a service's can break a promise later.
    pub fn after(mut self, machine: &Machine, breaches: &[Breach], is_served: bool) -> Self {
        if is_served && !machine.variant.is(BROKEN_ANSWERS_RETURN) {
            let breaks = |property| breaches.iter().any(|breach| breach.violation.property == property);
            self.done_returns &= !breaks(Property::FalseConfirmation);
            self.rejected_returns &= !breaks(Property::FalseRejection);
        }
        self
    }

    /// The granularity that is sound once a state has been seen to lose this property.
    pub fn after_loss(self, machine: &Machine, property: &Property) -> Self {
        let may_hide_goals = *property == Property::Stuck && machine.spec.has_goals();
        if may_hide_goals && machine.has_unsettled() && !machine.variant.is(STUCK_HIDES_GOALS) {
            return Self { stable: self.stable, ..Self::STEPS };
        }
        let may_unsettle =
            may_hide_goals || machine.gives_several_answers() && !machine.variant.is(OWING_ANSWERS_RETURN);
        Self { owing_returns: self.owing_returns && !may_unsettle, ..self }
    }

    #[inline]
    fn has_movers(self, machine: &Machine) -> bool {
        self.movers && machine.spec.processes.is_none()
    }

    /// What is sound by both.
    pub fn meet(self, other: Self) -> Self {
        Self {
            merges: self.merges && other.merges,
            done_returns: self.done_returns && other.done_returns,
            rejected_returns: self.rejected_returns && other.rejected_returns,
            owing_returns: self.owing_returns && other.owing_returns,
            stable: self.stable && other.stable,
            movers: self.movers && other.movers,
        }
    }

    /// Visits each block with at most `allowance` faults, and the state after it.
    #[inline]
    pub fn blocks<'m>(
        self,
        machine: &'m Machine,
        state: &mut State,
        allowance: u32,
        visit: BlockVisitor<'_, 'm>,
    ) {
        if !self.merges {
            return machine.steps(state, allowance, &mut |state, edge| visit(state, &Block::new(None, edge)));
        }
        for source in sources(machine, state, allowance) {
            self.blocks_from(machine, state, source, allowance, visit);
        }
    }

    /// The same for the blocks that begin with a step of one source.
    #[inline]
    pub fn blocks_from<'m>(
        self,
        machine: &'m Machine,
        state: &mut State,
        source: Source,
        allowance: u32,
        visit: BlockVisitor<'_, 'm>,
    ) {
        let mut merger = Merger::new(machine, self, allowance, visit);
        match source {
            Source::Actor(at) if self.merges => _ = merger.advance(state, at as usize, None),
            Source::Events if self.has_movers(machine) => {
                let (slots, wanted) = (0..state.services().len(), |event: &Enabled| !event.is_like_timeout);
                machine.events(state, slots, allowance, wanted, &mut |state, edge| {
                    merger.finish(state, None, &Block::new(None, edge));
                });
            }
            _ => machine.steps_from(state, source, allowance, &mut |state, edge| match edge.transition {
                _ if !self.merges => (merger.visit)(state, &Block::new(None, edge)),
                Transition::Start(_) => merger.after_start(state, edge),
                _ => merger.finish(state, None, &Block::new(None, edge)),
            }),
        }
    }

    /// The same for the steps that are due at once, now that others have moved. Returns whether the state
    /// itself remains to be stored, as it does if there are none.
    pub fn blocks_due<'m>(
        self,
        machine: &'m Machine,
        state: &mut State,
        allowance: u32,
        visit: BlockVisitor<'_, 'm>,
    ) -> bool {
        Merger::new(machine, self, allowance, visit).call_at_once(state, None)
    }

    /// Whether there are any.
    pub fn has_due(self, machine: &Machine, state: &State) -> bool {
        Merger::new(machine, self, 0, &mut |_, _| {}).due(state).is_some()
    }
}

/// The sources whose steps may lead to different states.
fn sources(machine: &Machine, state: &State, allowance: u32) -> SmallVec<[Source; 8]> {
    workers::distinct_actors(state).chain(machine.outside_sources(state, allowance)).collect()
}
