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
//! where the one left out had only lost its goals, so a stuck model with goals is explored in single steps.

use smallvec::SmallVec;

use super::stability::{self, Need};
use super::{Mutant, workers};
use crate::machine::{Actor, Edge, Faults, Location, LocationId, Machine, State, Transition};
use crate::report::Property;
use crate::spec::{Answer, PredicateKind};
use crate::trace::Transit;

pub const KNOWN_ATTEMPTS_RETURN: Mutant =
    Mutant("an attempt returns at once although a service can see that it runs");
pub const UNTRUE_ANSWERS_RETURN: Mutant =
    Mutant("an attempt returns at once although its promise is not true yet");
pub const BROKEN_ANSWERS_RETURN: Mutant =
    Mutant("an attempt returns at once although a later step breaks its promise");
pub const OWING_ANSWERS_RETURN: Mutant =
    Mutant("an answer that leaves work owed returns at once in a stuck design");
pub const SKIPS_BLOCKED_STARTS: Mutant =
    Mutant("a start is put off until its first call, even if that blocks");
pub const PUTS_OFF_REFUNDS: Mutant = Mutant("the delivery of a request that undoes something is put off");
pub const KNOWN_ATTEMPTS_CALL: Mutant = Mutant("an attempt makes a stable call at once although it is known");
pub const FAILING_CALLS_GO_FIRST: Mutant = Mutant("a stable call is made at once although that ends the run");

/// A loop that counts its rounds never comes back to a location, so a block needs an end of its own.
const MOST_STABLE_CALLS: usize = 16;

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

/// How far one edge of a search goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Granularity {
    merges: bool,
    done_returns: bool,
    rejected_returns: bool,
    pub(super) owing_returns: bool,
    /// Whether it relies on stable calls.
    pub(super) stable: bool,
}

impl Granularity {
    /// Single steps, in the order of declaration.
    pub const STEPS: Self = Self {
        merges: false,
        done_returns: false,
        rejected_returns: false,
        owing_returns: false,
        stable: false,
    };
    pub const BLOCKS: Self = Self {
        merges: true,
        done_returns: true,
        rejected_returns: true,
        owing_returns: false,
        stable: false,
    };

    /// The granularity that is sound once this step has been seen.
    pub fn after(mut self, machine: &Machine, edge: &Edge) -> Self {
        if edge.served.is_some() && !machine.variant.is(BROKEN_ANSWERS_RETURN) {
            let breaks = |property| edge.breaches.iter().any(|breach| breach.violation.property == property);
            self.done_returns &= !breaks(Property::FalseConfirmation);
            self.rejected_returns &= !breaks(Property::FalseRejection);
        }
        self
    }

    /// The granularity that is sound once a state has been seen to lose this property.
    pub fn after_loss(self, machine: &Machine, property: &Property) -> Self {
        let has_goals = machine.spec.predicates.iter().any(|it| it.kind == PredicateKind::Eventually);
        if *property == Property::Stuck && has_goals {
            return Self { stable: self.stable, ..Self::STEPS };
        }
        let may_unsettle = self.owing_returns
            && machine.gives_several_answers()
            && !machine.variant.is(OWING_ANSWERS_RETURN);
        Self { owing_returns: self.owing_returns && !may_unsettle, ..self }
    }

    /// What is sound by both.
    pub fn meet(self, other: Self) -> Self {
        Self {
            merges: self.merges && other.merges,
            done_returns: self.done_returns && other.done_returns,
            rejected_returns: self.rejected_returns && other.rejected_returns,
            owing_returns: self.owing_returns && other.owing_returns,
            stable: self.stable && other.stable,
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
        let mut merger = Merger { machine, allowance, granularity: self, passed: SmallVec::new(), visit };
        for at in 0..state.actors().len() {
            if !workers::repeats_previous(state, at) {
                merger.advance(state, at, None);
            }
        }
        machine.starts(state, allowance, &mut |state, edge| merger.after_start(state, edge));
        machine.environment(state, allowance, &mut |state, edge| {
            merger.finish(state, None, &Block::new(None, edge))
        });
    }
}

struct Merger<'m, 'p, V> {
    machine: &'m Machine<'p>,
    allowance: u32,
    granularity: Granularity,
    /// The stable calls in the block so far, by actor and location.
    passed: SmallVec<[(usize, LocationId); 8]>,
    visit: V,
}

impl<'m, V: FnMut(&mut State, &Block<'_, 'm>)> Merger<'m, '_, V> {
    /// Goes on from a start to each first move.
    #[inline]
    fn after_start(&mut self, state: &mut State, start: &Edge<'m>) {
        let (machine, at, block) = (self.machine, state.actors().len() - 1, Block::new(None, start));
        let request =
            if let Transition::Start(assignment) = start.transition { assignment.request } else { None };
        let is_noted = request.is_some_and(|it| machine.monitor.notes_delivery(it))
            && !machine.variant.is(PUTS_OFF_REFUNDS);
        if !start.is_clean() || state.actors()[at].is_gone() || is_noted {
            return self.finish(state, None, &block);
        }
        // A worker of a job or task that always starts alike has nothing else to do than to wait.
        let inevitable = request.is_none()
            && machine.spec.processes.is_none_or(|processes| processes == 1)
            && start.resumed.is_some_and(|instance| instance.branch.is_certain());
        if !self.advance(state, at, Some(&block)) && !inevitable && !machine.variant.is(SKIPS_BLOCKED_STARTS)
        {
            (self.visit)(state, &block);
        }
    }

    /// Takes each step of an actor whose steps so far were all put off. Says whether one needs no fault.
    fn advance(&mut self, state: &mut State, at: usize, before: Option<&Block<'_, 'm>>) -> bool {
        let (machine, is_stable, mut moves_freely) = (self.machine, self.is_stable(state, at), false);
        self.passing(is_stable.then(|| (at, state.actors()[at].location)), |this| {
            let allowance = this.allowance - before.map_or(0, |block| block.faults.count);
            machine.actor_steps(state, at, allowance, &mut |state, edge| {
                moves_freely |= edge.faults.count == 0;
                let block = Block::new(before, edge);
                let is_put_off = is_stable
                    && matches!(edge.transition, Transition::Call { transit: Transit::Delivered, .. })
                    && edge.is_clean()
                    && this.is_calling(state, at);
                if !is_put_off {
                    this.finish(state, Some(at), &block);
                } else if !this.advance(state, at, Some(&block)) {
                    (this.visit)(state, &block);
                }
            });
        });
        moves_freely
    }

    /// Adds the steps that follow at once: the end of the attempt that `moved`, and stable calls.
    #[inline]
    fn finish(&mut self, state: &mut State, moved: Option<usize>, block: &Block<'_, 'm>) {
        let machine = self.machine;
        let unknown = |at| !state.is_known(at) || machine.variant.is(KNOWN_ATTEMPTS_CALL);
        if !block.last.is_clean() {
            (self.visit)(state, block);
        } else if let Some(at) = moved.filter(|&at| self.returns_at_once(state, at)) {
            self.at_once(state, at, block, UNTRUE_ANSWERS_RETURN);
        } else if self.granularity.stable
            && let Some(at) = (0..state.actors().len())
                .find(|&at| self.is_calling(state, at) && unknown(at) && self.is_stable(state, at))
        {
            self.passing(Some((at, state.actors()[at].location)), |this| {
                this.at_once(state, at, block, FAILING_CALLS_GO_FIRST)
            });
        } else {
            (self.visit)(state, block);
        }
    }

    /// Takes each step of an actor in place of all others, unless one of them violates something.
    fn at_once(&mut self, state: &mut State, at: usize, block: &Block<'_, 'm>, regardless: Mutant) {
        let (machine, mut violates) = (self.machine, false);
        machine.actor_steps(state, at, self.allowance - block.faults.count, &mut |state, edge| {
            violates |= !edge.is_clean();
            self.finish(state, Some(at), &Block::new(Some(block), edge));
        });
        if violates && !machine.variant.is(regardless) {
            (self.visit)(state, block);
        }
    }

    #[inline]
    fn passing(&mut self, call: Option<(usize, LocationId)>, steps: impl FnOnce(&mut Self)) {
        let before = self.passed.len();
        self.passed.extend(call);
        steps(self);
        self.passed.truncate(before);
    }

    /// Whether an attempt is about to make a call that the block has not passed.
    #[inline]
    fn is_calling(&self, state: &State, at: usize) -> bool {
        let actor = &state.actors()[at];
        actor.assignment.is_some()
            && self.passed.len() < MOST_STABLE_CALLS
            && !self.passed.contains(&(at, actor.location))
            && matches!(self.machine.location(actor.location).0, Location::Calling { .. })
    }

    /// Whether an attempt's next call is stable, and neither its service nor a late call knows it.
    #[inline]
    fn is_stable(&self, state: &State, at: usize) -> bool {
        let (machine, actor) = (self.machine, &state.actors()[at]);
        if !self.granularity.stable || actor.assignment.is_none() || machine.spec.processes.is_some() {
            return false;
        }
        let Location::Calling { service, call, .. } = *machine.location(actor.location).0 else {
            return false;
        };
        let is_known = |name| {
            let late = |other: &Actor| other.assignment.is_none() && other.identity == Some(name);
            state.service_holds(service.into(), name) || state.actors().iter().any(late)
        };
        !actor.identity.is_some_and(is_known)
            && stability::relies_on(
                machine,
                state.services()[usize::from(service)].shape,
                call,
                Need::SameReplies,
            )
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
            Some(Answer::Done) => {
                self.granularity.done_returns && (promises.later.is_empty() || self.granularity.owing_returns)
            }
            Some(Answer::Rejected) => self.granularity.rejected_returns,
            Some(Answer::Unknown) => true,
            Some(Answer::Accepted) => self.granularity.owing_returns,
        };
        binds_harmlessly && (!state.is_known(at) || machine.variant.is(KNOWN_ATTEMPTS_RETURN))
    }
}
