//! Goes on from a step to the end of its block.

use smallvec::SmallVec;

use super::{
    Block, BlockVisitor, FAILING_CALLS_GO_FIRST, Granularity, KNOWN_ATTEMPTS_CALL, KNOWN_ATTEMPTS_RETURN,
    PUTS_OFF_REFUNDS, SKIPS_BLOCKED_STARTS, UNTRUE_ANSWERS_RETURN,
};
use crate::machine::{Actor, Edge, Location, LocationId, Machine, State, Transition};
use crate::reduction::interruptions::{self, Target};
use crate::reduction::stability::{self, Need};
use crate::reduction::{Mutant, movers};
use crate::spec::Answer;
use crate::trace::Transit;

/// A loop that counts its rounds never comes back to a location, so a block needs an end of its own.
const MOST_PASSED: usize = 16;

pub struct Merger<'a, 'm, 'p> {
    machine: &'m Machine<'p>,
    allowance: u32,
    granularity: Granularity,
    /// The calls that the block has put off or made at once, by actor and location.
    passed: SmallVec<[(usize, LocationId); 8]>,
    pub visit: BlockVisitor<'a, 'm>,
}

impl<'a, 'm, 'p> Merger<'a, 'm, 'p> {
    #[inline]
    pub fn new(
        machine: &'m Machine<'p>,
        granularity: Granularity,
        allowance: u32,
        visit: BlockVisitor<'a, 'm>,
    ) -> Self {
        Self { machine, allowance, granularity, passed: SmallVec::new(), visit }
    }

    /// Goes on from a start to each first move.
    #[inline]
    pub fn after_start(&mut self, state: &mut State, start: &Edge<'m>) {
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

    /// Takes each step of an actor whose steps so far were all put off. Says whether they stand for the state
    /// before them, as they do if one needs no fault and none was held back.
    pub fn advance(&mut self, state: &mut State, at: usize, before: Option<&Block<'_, 'm>>) -> bool {
        let (machine, is_stable) = (self.machine, self.is_stable(state, at));
        let (call, movers) = ((at, state.actors()[at].location), self.granularity.has_movers(machine));
        let (mut moves_freely, mut held_back, mut may_fail) = (false, false, false);
        let allowance = self.allowance - before.map_or(0, |block| block.faults.count);
        machine.actor_steps(state, at, allowance, &mut |state, edge| {
            may_fail |= !edge.is_clean();
            if movers && movers::must_be_seen_waiting(machine, before, edge) {
                return held_back = true;
            }
            moves_freely |= edge.faults.count == 0;
            let (block, commutes) = (Block::new(before, edge), movers && movers::commutes(machine, edge));
            self.passing((is_stable || commutes).then_some(call), |this| {
                let is_put_off = (is_stable || commutes)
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
        if movers {
            let target = Target { at, is_in_block: before.is_some(), may_fail };
            interruptions::each(machine, state, target, allowance, &mut |state, event| {
                self.finish(state, None, &Block::new(before, event));
            });
        }
        moves_freely && !held_back
    }

    /// Adds the steps that follow at once: the end of the attempt that `moved`, and stable calls.
    #[inline]
    pub fn finish(&mut self, state: &mut State, moved: Option<usize>, block: &Block<'_, 'm>) {
        let returning = || moved.filter(|&at| self.returns_at_once(state, at));
        let remains = !block.last.is_clean()
            || returning().is_none_or(|at| self.at_once(state, at, Some(block), UNTRUE_ANSWERS_RETURN))
                && self.call_at_once(state, Some(block));
        if remains {
            (self.visit)(state, block);
        }
    }

    /// Makes the stable calls of the attempts that nothing knows. Returns whether the state before remains.
    #[inline]
    pub fn call_at_once(&mut self, state: &mut State, before: Option<&Block<'_, 'm>>) -> bool {
        self.due(state).is_none_or(|at| {
            self.passing(Some((at, state.actors()[at].location)), |this| {
                this.at_once(state, at, before, FAILING_CALLS_GO_FIRST) && this.call_at_once(state, before)
            })
        })
    }

    /// The first attempt that has such a call to make.
    #[inline]
    pub fn due(&self, state: &State) -> Option<usize> {
        let unknown = |at| !state.is_known(at) || self.machine.variant.is(KNOWN_ATTEMPTS_CALL);
        let actors =
            if self.granularity.stable && self.granularity.merges { state.actors().len() } else { 0 };
        (0..actors).find(|&at| self.is_calling(state, at) && unknown(at) && self.is_stable(state, at))
    }

    /// Takes each step of an actor in place of all others. The state before remains if one violates something.
    fn at_once(
        &mut self,
        state: &mut State,
        at: usize,
        before: Option<&Block<'_, 'm>>,
        regardless: Mutant,
    ) -> bool {
        let (machine, mut violates) = (self.machine, false);
        let allowance = self.allowance - before.map_or(0, |block| block.faults.count);
        machine.actor_steps(state, at, allowance, &mut |state, edge| {
            violates |= !edge.is_clean();
            self.finish(state, Some(at), &Block::new(before, edge));
        });
        violates && !machine.variant.is(regardless)
    }

    #[inline]
    fn passing<T>(&mut self, call: Option<(usize, LocationId)>, steps: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.passed.len();
        self.passed.extend(call);
        let result = steps(self);
        self.passed.truncate(before);
        result
    }

    /// Whether an attempt is about to make a call that the block has not passed.
    #[inline]
    fn is_calling(&self, state: &State, at: usize) -> bool {
        let actor = &state.actors()[at];
        actor.assignment.is_some()
            && self.passed.len() < MOST_PASSED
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
