//! Services with connections. A timeout or a crash closes the caller's, and its next call opens another.
//!
//! A connection goes by its attempt's identity. When it is closed it gets a name of its own, which is no
//! running attempt's, and the service is called to file under that name whatever it has kept for it.

use std::sync::LazyLock;

use super::execute::{Code, Inputs};
use super::{Actor, Edge, Instance, Location, Machine, Name, Next, State};
use crate::error::ModelError;

static NOT_ONE_WAY: LazyLock<ModelError> = LazyLock::new(|| {
    ModelError::new("a service must deal with a closed connection at once, and in one way")
        .help("in `__disconnect__`, do not wait, choose or look at the time; leave that to an `@event`")
});

impl Machine<'_> {
    /// Closes an attempt's connection to a service, as part of `edge`. `late` says whether a call on it is still
    /// in flight. Returns the connection's new name, if anything can come to know it.
    #[inline]
    pub(super) fn disconnect<'m>(
        &'m self,
        state: &mut State,
        actor: usize,
        service: u16,
        late: bool,
        edge: &mut Edge<'m>,
    ) -> Option<Name> {
        let slot = usize::from(service);
        let calls = self.disconnects[slot].filter(|_| edge.continues())?;
        let identity = state.actors()[actor].identity.filter(|&name| state.service_holds(slot, name));
        if identity.is_none() && !late {
            return None;
        }
        let closed = state.next_name;
        state.next_name += 1;
        if identity.is_some() {
            let part = state.services()[slot];
            let inputs = Inputs { first: part.names, second: state.span([closed]), identity, alive: true };
            let code = Code::Serve { state: part.shape, call: calls[usize::from(late)] };
            match self.only_way(state, code, inputs) {
                Some(instance) => {
                    let (own, _) = self.apply(state, slot, edge.transition, instance);
                    if !own.breaches.is_empty() {
                        edge.breaches = self.intern_breaches([edge.breaches, own.breaches].concat());
                    }
                    edge.next = own.next;
                }
                None => edge.next = Next::Error(&NOT_ONE_WAY),
            }
        }
        Some(closed)
    }

    /// The one branch of an execution that has no faults, with its fresh names taken.
    fn only_way<'m>(&'m self, state: &mut State, code: Code, inputs: Inputs) -> Option<Instance<'m>> {
        let (mut ways, mut found) = (0, None);
        self.execute(state, code, inputs, 0, |_, instance| (ways, found) = (ways + 1, Some(instance)));
        let instance = found.filter(|it| ways == 1 && it.branch.readings().is_none())?;
        state.next_name = instance.fresh().end;
        Some(instance)
    }

    /// An attempt vanishes in a crash, which closes all its connections.
    #[inline]
    pub(super) fn kill<'m>(&'m self, state: &mut State, actor: usize, edge: &mut Edge<'m>) {
        if state.actors()[actor].identity.is_some() {
            for service in 0..self.disconnects.len() as u16 {
                self.disconnect(state, actor, service, false, edge);
            }
        }
        state.set_actor(actor, Actor::GONE);
    }

    /// A call that was sent on a connection which the service knew is lost once it has closed its own end.
    #[inline]
    pub fn drop_calls_of_forgotten_connections(&self, state: &mut State, slot: usize) {
        if !matches!(self.disconnects.get(slot), Some(Some(_))) {
            return;
        }
        for at in 0..state.actors().len() {
            let actor = state.actors()[at];
            if actor.assignment.is_none()
                && !actor.is_gone()
                && let Location::Late { service, bound: true, .. } = *self.location(actor.location).0
                && usize::from(service) == slot
                && !actor.identity.is_some_and(|connection| state.service_holds(slot, connection))
            {
                state.set_actor(at, Actor::GONE);
            }
        }
    }
}
