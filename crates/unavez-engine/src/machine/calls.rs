//! The meaning of a call: its way through the network, the method, and the caller going on.

use smallvec::SmallVec;

use super::branch::End;
use super::execute::{Code, Inputs};
use super::rules::affords;
use super::{
    Actor, Edge, Faults, Instance, Location, Machine, Name, Next, Part, Span, State, Transition, Visitor,
};
use crate::reduction::late_calls;
use crate::trace::Transit;

/// A call on its way to a service.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub actor: usize,
    pub service: u16,
    /// The copy of the service that it reaches.
    pub slot: usize,
    pub call: Part,
}

impl Machine<'_> {
    /// The call goes through, or the network loses it, loses its reply or delays it.
    pub(super) fn call<'m>(
        &'m self,
        state: &mut State,
        sent: Sent,
        inert: bool,
        allowance: u32,
        visit: Visitor<'_, 'm>,
    ) {
        let allowed = self.allowed_at[usize::from(sent.service)];
        let transition = |transit| Transition::Call { actor: sent.actor as u32, transit };
        let behind = self.queued(state, sent).count() as u16;
        if behind == 0 {
            self.serve(state, sent, transition(Transit::Delivered), allowance, |state, mut edge, reply| {
                let heard = edge.served.and_then(|it| it.branch.heard);
                if heard != Some(false) {
                    let Some(reply) = reply.filter(|_| edge.continues()) else { return visit(state, &edge) };
                    self.resume(state, sent.actor, Some(reply), &edge, visit);
                }
                // A caller that goes on waiting has lost no reply.
                let waits = reply.is_none()
                    && edge.served.is_some_and(|it| matches!(it.branch.end, End::Served { .. }));
                if heard != Some(true)
                    && !waits
                    && affords(allowed, allowance - edge.faults.count, Faults::LOST_REPLY)
                {
                    edge.transition = transition(Transit::LostReply);
                    edge.faults = edge.faults + Faults::LOST_REPLY;
                    self.time_out(state, sent, None, edge, visit);
                }
            });
        }
        if affords(allowed, allowance, Faults::PAUSE) {
            visit(state, &Edge::new(Transition::Pause { actor: sent.actor as u32 }, Faults::PAUSE));
        }
        if affords(allowed, allowance, Faults::LOST_REQUEST) {
            let edge = Edge::new(transition(Transit::LostRequest), Faults::LOST_REQUEST);
            self.time_out(state, sent, None, edge, visit);
        }
        if affords(allowed, allowance, Faults::LATE_REQUEST) {
            let edge = Edge::new(transition(Transit::LateRequest), Faults::LATE_REQUEST);
            let is_kept = !late_calls::is_harmless(self, sent.service, inert);
            self.time_out(state, sent, is_kept.then_some(behind), edge, visit);
            // The plain search tries both, since a connection with no call in flight can close a step sooner.
            if !is_kept && self.variant.is_plain() {
                self.time_out(state, sent, Some(behind), edge, visit);
            }
        }
    }

    /// The caller gives up on its call. One that stays in flight is `behind` that many others.
    #[inline]
    fn time_out<'m>(
        &'m self,
        state: &mut State,
        sent: Sent,
        behind: Option<u16>,
        mut edge: Edge<'m>,
        visit: Visitor<'_, 'm>,
    ) {
        state.trying(|state| {
            let closed =
                self.disconnect(state, sent.actor, sent.service, behind.map(|_| sent.call), &mut edge);
            if !edge.continues() {
                return visit(state, &edge);
            }
            if let Some(behind) = behind.filter(|_| !closed.is_moot) {
                self.delay(state, sent, behind, closed.name);
            }
            self.resume(state, sent.actor, None, &edge, visit);
        });
    }

    /// Puts a call in flight, in the name of its `closed` connection or else of its caller. The caller gets
    /// an identity now, since the method may ask for it later.
    fn delay(&self, state: &mut State, sent: Sent, behind: u16, closed: Option<Name>) {
        let caller = state.actors()[sent.actor];
        let identity = closed.or(caller.identity).or(Some(state.next_name));
        let bound = closed.is_some_and(|closed| state.service_holds(sent.slot, closed));
        let location = self.intern_location(Location::Late {
            service: sent.service,
            call: sent.call.shape,
            behind,
            bound,
        });
        state.next_name += 1;
        if closed.is_none() {
            state.set_actor(sent.actor, Actor { identity, ..caller });
        }
        state.add_actor(Actor { location, assignment: None, names: sent.call.names, identity });
    }

    /// A late call reaches its service.
    pub(super) fn arrive<'m>(
        &'m self,
        state: &mut State,
        sent: Sent,
        allowance: u32,
        visit: Visitor<'_, 'm>,
    ) {
        let transition = Transition::Arrive { actor: sent.actor as u32 };
        self.serve(state, sent, transition, allowance, |state, mut edge, reply| {
            if edge.served.is_some_and(|it| it.branch.heard == Some(true)) {
                return;
            }
            if let Some(error) =
                edge.served.and_then(|it| it.branch.error_if_late()).filter(|_| edge.continues())
            {
                edge.next = Next::Error(error);
            }
            if reply.is_some() {
                for at in self.queued(state, sent).collect::<SmallVec<[usize; 4]>>() {
                    let actor = state.actors()[at];
                    if let Location::Late { service, call, behind, bound } = *self.location(actor.location).0
                    {
                        let location =
                            self.intern_location(Location::Late { service, call, behind: behind - 1, bound });
                        state.set_actor(at, Actor { location, ..actor });
                    }
                }
                state.set_actor(sent.actor, Actor::GONE);
            }
            visit(state, &edge);
        });
    }

    /// At an ordered service, the caller's other calls in flight.
    #[inline]
    fn queued<'s>(&'s self, state: &'s State, sent: Sent) -> impl Iterator<Item = usize> + 's {
        let identity = state.actors()[sent.actor].identity;
        let ordered = identity.is_some() && self.spec.services[usize::from(sent.service)].ordered;
        (0..if ordered { state.actors().len() } else { 0 }).filter(move |&at| {
            let other = &state.actors()[at];
            at != sent.actor
                && other.identity == identity
                && matches!(*self.location(other.location).0, Location::Late { service, .. } if service == sent.service)
        })
    }

    /// Runs a method. `then` gets the judged state, and the reply if there is one.
    #[inline]
    fn serve<'m>(
        &'m self,
        state: &mut State,
        sent: Sent,
        transition: Transition,
        allowance: u32,
        mut then: impl FnMut(&mut State, Edge<'m>, Option<Part>),
    ) {
        let (part, caller) = (state.services()[sent.slot], state.actors()[sent.actor]);
        let code = Code::Serve { state: part.shape, call: sent.call.shape };
        let inputs = Inputs {
            first: part.names,
            second: sent.call.names,
            identity: caller.identity,
            alive: caller.assignment.is_some(),
        };
        self.execute(state, code, inputs, allowance, |state, instance| {
            if let identity @ Some(_) = instance.new_identity() {
                state.set_actor(sent.actor, Actor { identity: caller.identity.or(identity), ..caller });
            }
            let (edge, reply) = self.apply(state, sent.slot, transition, instance);
            then(state, edge, reply);
        });
    }

    /// Gives a service its next state, enters its deeds, and judges the result. Returns the reply too.
    #[inline]
    pub(super) fn apply<'m>(
        &'m self,
        state: &mut State,
        slot: usize,
        transition: Transition,
        instance: Instance<'m>,
    ) -> (Edge<'m>, Option<Part>) {
        let mut edge = Edge { served: Some(instance), ..Edge::new(transition, instance.branch.faults) };
        let End::Served { state: shape, state_names, reply } = instance.branch.end else {
            self.fail(&mut edge, &instance.branch.end);
            return (edge, None);
        };
        let (names, reply_names) = instance.bind(state).split_at(state_names);
        let before = state.services()[slot];
        let changed = before.shape != shape || !state.names(before.names).iter().eq(state.names(names));
        if changed {
            state.set_service(slot, Part { shape, names });
            self.drop_calls_of_forgotten_connections(state, slot);
        }
        instance.branch.deeds().iter().for_each(|deed| self.perform(state, instance, deed));
        (edge.breaches, edge.next) = self.judge_step(state, changed.then_some(slot));
        (edge, reply.map(|shape| Part { shape, names: reply_names }))
    }

    /// Gives an attempt its reply or a timeout, or ends its sleep.
    #[inline]
    pub(super) fn resume<'m>(
        &'m self,
        state: &mut State,
        actor: usize,
        reply: Option<Part>,
        edge: &Edge<'m>,
        visit: Visitor<'_, 'm>,
    ) {
        let Actor { location, names, identity, .. } = state.actors()[actor];
        let first = match self.location(location).0 {
            Location::Calling { local_names, .. } => names.split_at(*local_names).0,
            Location::Sleeping { .. } => names,
            _ => unreachable!("only a caller resumes"),
        };
        let inputs =
            Inputs { first, second: reply.map_or(Span::default(), |it| it.names), identity, alive: true };
        let code = Code::Resume { location, reply: reply.map(|reply| reply.shape), shuffles: state.shuffles };
        self.execute(state, code, inputs, 0, |state, instance| {
            self.suspend(state, actor, edge, instance, visit)
        });
    }
}
