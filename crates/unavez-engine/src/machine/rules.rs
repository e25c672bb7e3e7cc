//! The meaning of a step: what the sender, the attempts and the services can do next.
//!
//! Each rule changes the state in place, shows it to a visitor, and takes the change back.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;

use super::branch::End;
use super::calls::Sent;
use super::execute::{Code, Inputs};
use super::{
    Actor, Assignment, Edge, Enabled, FaultKinds, Faults, Instance, Location, Machine, Part, Source, State,
    Transition, Visitor,
};
use crate::monitor::Entry;
use crate::spec::Answer;

impl Machine<'_> {
    /// Visits every step that has at most `allowance` faults, in the order of declaration.
    pub fn steps<'m>(&'m self, state: &mut State, allowance: u32, visit: Visitor<'_, 'm>) {
        let mut order: SmallVec<[usize; 8]> = (0..state.actors().len()).collect();
        order.sort_by_key(|&at| {
            let (location, summary) = self.location(state.actors()[at].location);
            let line = if let Location::Calling { site, .. } = location { site.line } else { u32::MAX };
            (location.assignment().is_none(), location.assignment(), Reverse(line), summary.order)
        });
        self.steps_in(order, state, allowance, visit);
    }

    /// The same, with the actors in a given order.
    pub fn steps_in<'m>(
        &'m self,
        order: impl IntoIterator<Item = usize>,
        state: &mut State,
        allowance: u32,
        visit: Visitor<'_, 'm>,
    ) {
        for actor in order {
            self.actor_steps(state, actor, allowance, visit);
        }
        for source in self.outside_sources(state, allowance) {
            self.steps_from(state, source, allowance, visit);
        }
    }

    /// Deliveries, and the starts of jobs and tasks. The new attempt is the state's last actor.
    pub fn starts<'m>(&'m self, state: &mut State, allowance: u32, visit: Visitor<'_, 'm>) {
        let sources = self.outside_sources(state, allowance).into_iter().filter(Source::is_start);
        sources.for_each(|source| self.steps_from(state, source, allowance, visit));
    }

    /// The steps that no attempt takes: the services' events, the sender giving up, and processes crashing.
    pub fn environment<'m>(&'m self, state: &mut State, allowance: u32, visit: Visitor<'_, 'm>) {
        let sources = self.outside_sources(state, allowance).into_iter().filter(|it| !it.is_start());
        sources.for_each(|source| self.steps_from(state, source, allowance, visit));
    }

    /// The steps of a source that the state has with this allowance.
    pub fn steps_from<'m>(
        &'m self,
        state: &mut State,
        source: Source,
        allowance: u32,
        visit: Visitor<'_, 'm>,
    ) {
        match source {
            Source::Actor(at) => self.actor_steps(state, at as usize, allowance, visit),
            Source::Start { role, request, is_duplicate } => {
                let faults = if is_duplicate { Faults::DUPLICATE } else { Faults::NONE };
                self.start(state, role, request, faults, visit);
            }
            Source::Events => self.events(state, 0..state.services().len(), allowance, |_| true, visit),
            Source::GiveUp { request } => state.trying(|state| {
                self.enter(state, Entry::GiveUp { request });
                visit(state, &Edge::new(Transition::GiveUp { request }, Faults::GIVE_UP));
            }),
            Source::Restart { process } => self.restart(state, process, visit),
        }
    }

    /// The steps of one attempt or late call.
    pub fn actor_steps<'m>(
        &'m self,
        state: &mut State,
        actor: usize,
        allowance: u32,
        visit: Visitor<'_, 'm>,
    ) {
        let Actor { location, names, .. } = state.actors()[actor];
        if state.actors()[actor].is_gone() {
            return;
        }
        match *self.location(location).0 {
            Location::Calling { assignment, service, call, local_names, inert, .. } => {
                let call = Part { shape: call, names: names.split_at(local_names).1 };
                let sent = Sent { actor, service, slot: self.slots.of(service, assignment.process), call };
                self.call(state, sent, inert, allowance, visit);
            }
            Location::Sleeping { .. } => {
                let edge = Edge::new(Transition::Wake { actor: actor as u32 }, Faults::NONE);
                self.resume(state, actor, None, &edge, visit);
            }
            Location::Returning { assignment, answer } => {
                self.finish(state, actor, (assignment, answer), allowance, visit);
            }
            Location::Late { service, call, behind: 0, .. } => {
                let sent = Sent { actor, service, slot: service.into(), call: Part { shape: call, names } };
                return self.arrive(state, sent, allowance, visit);
            }
            Location::Late { .. } => return,
        }
        if self.spec.processes.is_none() && affords(self.allowed, allowance, Faults::CRASH) {
            let mut edge = Edge::new(Transition::Crash { actor: actor as u32 }, Faults::CRASH);
            state.trying(|state| {
                self.kill(state, actor, &mut edge);
                visit(state, &edge);
            });
        }
    }

    /// The events that are `wanted`, of some copies of services.
    #[inline]
    pub fn events<'m>(
        &'m self,
        state: &mut State,
        slots: Range<usize>,
        allowance: u32,
        wanted: impl Fn(&Enabled) -> bool,
        visit: Visitor<'_, 'm>,
    ) {
        for slot in slots {
            if !self.spec.services[usize::from(self.slots.all()[slot].0)].events.is_empty() {
                let events = self.enabled_events(state, state.services()[slot]).iter();
                for enabled in events.filter(|it| it.faults <= allowance && wanted(it)) {
                    self.event(state, slot, enabled.code, allowance, visit);
                }
            }
        }
    }

    #[inline]
    fn event<'m>(
        &'m self,
        state: &mut State,
        slot: usize,
        code: Code,
        allowance: u32,
        visit: Visitor<'_, 'm>,
    ) {
        let Code::Event { event, .. } = code else { unreachable!("only an event is enabled") };
        let inputs = Inputs { first: state.services()[slot].names, ..Inputs::default() };
        self.execute(state, code, inputs, allowance, |state, instance| {
            let (edge, _) = self.apply(state, slot, Transition::Event { slot: slot as u16, event }, instance);
            visit(state, &edge);
        });
    }

    fn start<'m>(
        &'m self,
        state: &mut State,
        role: u16,
        request: Option<u16>,
        faults: Faults,
        visit: Visitor<'_, 'm>,
    ) {
        for process in 0..self.spec.processes.unwrap_or(1) as u8 {
            let assignment = Assignment { role, request, process };
            let inputs = Inputs { alive: true, ..Inputs::default() };
            self.execute(state, Code::Start(assignment), inputs, 0, |state, instance| {
                // A delivery can only waive promises, so there is nothing to judge.
                if let Some(request) = request.filter(|&request| self.monitor.notes_delivery(request)) {
                    self.enter(state, Entry::Delivery { request });
                }
                let at = state.add_actor(Actor { assignment: Some(assignment), ..Actor::GONE });
                self.suspend(state, at, &Edge::new(Transition::Start(assignment), faults), instance, visit);
            });
        }
    }

    fn finish<'m>(
        &'m self,
        state: &mut State,
        actor: usize,
        (assignment, answer): (Assignment, Option<Answer>),
        allowance: u32,
        visit: Visitor<'_, 'm>,
    ) {
        let transition = |heard| Transition::Return { actor: actor as u32, heard };
        let entry = match assignment.request.zip(answer) {
            Some((request, answer)) => Entry::Answer { request, answer },
            None => Entry::TaskReturned { role: assignment.role },
        };
        state.trying(|state| {
            state.set_actor(actor, Actor::GONE);
            state.trying(|state| {
                self.enter(state, entry);
                let (breaches, next) = self.judge_step(state, None);
                visit(state, &Edge { breaches, next, ..Edge::new(transition(true), Faults::NONE) });
            });
            if answer.is_some() && affords(self.allowed, allowance, Faults::LOST_REPLY) {
                visit(state, &Edge::new(transition(false), Faults::LOST_REPLY));
            }
        });
    }

    /// A process dies with its attempts and its memory. No predicate can read that memory.
    fn restart<'m>(&'m self, state: &mut State, process: u8, visit: Visitor<'_, 'm>) {
        let mut edge = Edge::new(Transition::Restart { process }, Faults::CRASH);
        state.trying(|state| {
            for at in 0..state.actors().len() {
                if state.actors()[at].assignment.is_some_and(|assignment| assignment.process == process) {
                    self.kill(state, at, &mut edge);
                }
            }
            for (slot, &(service, owner)) in self.slots.all().iter().enumerate() {
                if owner == Some(process) {
                    state.set_service(slot, self.initial_part(service));
                }
            }
            visit(state, &edge);
        });
    }

    /// Leaves an attempt where its code stopped. The execution's end takes that back.
    #[inline]
    pub(super) fn suspend<'m>(
        &'m self,
        state: &mut State,
        at: usize,
        edge: &Edge<'m>,
        instance: Instance<'m>,
        visit: Visitor<'_, 'm>,
    ) {
        let before = state.actors()[at];
        let mut edge = Edge { resumed: Some(instance), ..*edge };
        let mut actor = Actor::GONE;
        match instance.branch.end {
            End::Stopped(location) => {
                let identity = before.identity.or(instance.new_identity());
                actor =
                    Actor { location, assignment: before.assignment, names: instance.bind(state), identity };
            }
            End::Finished | End::Raised(_) => {}
            ref end => self.fail(&mut edge, end),
        }
        state.set_actor(at, actor);
        visit(state, &edge);
    }
}

#[inline]
pub(super) fn affords(allowed: FaultKinds, allowance: u32, fault: Faults) -> bool {
    allowance > 0 && allowed & fault.kinds != 0
}
