//! Services with connections. A timeout or a crash closes the caller's, and its next call opens another.
//!
//! A connection goes by its attempt's identity. When it is closed it gets a name of its own, which is no
//! running attempt's, and the service is called to file under that name whatever it has kept for it.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::execute::{Code, Inputs};
use super::{Actor, Edge, Instance, Location, Machine, Name, Next, Owner, Part, ShapeId, State};
use crate::env::Hint;
use crate::error::ModelError;
use crate::program::{Opaque, View};

static NOT_ONE_WAY: LazyLock<ModelError> = LazyLock::new(|| {
    ModelError::new("a service must deal with a closed connection at once, and in one way")
        .help("in `__disconnect__`, do not wait, choose or look at the time; leave that to an `@event`")
});

/// The call that tells a service of a closed connection.
pub(super) struct Notice {
    call: ShapeId,
    /// For each of its names, the position among those of the late call. The connection's comes after them.
    names: Box<[u32]>,
}

/// What became of a connection.
#[derive(Clone, Copy, Default)]
pub(super) struct Closed {
    /// Its new name, if anything can come to know it.
    pub name: Option<Name>,
    /// Whether the service has said that its late call cannot matter.
    pub is_moot: bool,
}

impl Machine<'_> {
    /// Closes an attempt's connection to a service, as part of `edge`. A `late` call is still in flight on it.
    #[inline]
    pub(super) fn disconnect<'m>(
        &'m self,
        state: &mut State,
        actor: usize,
        service: u16,
        late: Option<Part>,
        edge: &mut Edge<'m>,
    ) -> Closed {
        let slot = usize::from(service);
        let identity = state.actors()[actor].identity.filter(|&name| state.service_holds(slot, name));
        if !self.spec.services[slot].has_connections
            || !edge.continues()
            || identity.is_none() && late.is_none()
        {
            return Closed::default();
        }
        let name = state.next_name;
        state.next_name += 1;
        let told = identity.map(|identity| self.tell(state, service, [identity, name], late));
        match told.transpose() {
            Ok(instance) => {
                if let Some(instance) = instance {
                    let (own, _) = self.apply(state, slot, edge.transition, instance);
                    if !own.breaches.is_empty() {
                        edge.breaches = self.intern_breaches([edge.breaches, own.breaches].concat());
                    }
                    edge.next = own.next;
                }
                let is_moot = instance.is_some_and(|it| it.branch.hints.has(Hint::LateCallIsMoot));
                Closed { name: Some(name), is_moot }
            }
            Err(error) => {
                edge.next = Next::Error(error);
                Closed::default()
            }
        }
    }

    /// How a service takes it that a connection which it knows has got a new name.
    fn tell<'m>(
        &'m self,
        state: &mut State,
        service: u16,
        [old, new]: [Name; 2],
        late: Option<Part>,
    ) -> Result<Instance<'m>, &'m ModelError> {
        let key = (service, late.map(|call| call.shape));
        let notice = self.disconnects.find_or(&key, || (key, self.notice(service, key.1))).1.as_ref()?;
        let passed = late.map_or(&[][..], |call| state.names(call.names));
        let names: SmallVec<[Name; 4]> =
            notice.names.iter().map(|&at| passed.get(at as usize).copied().unwrap_or(new)).collect();
        let part = state.services()[usize::from(service)];
        let inputs =
            Inputs { first: part.names, second: state.span(names), identity: Some(old), alive: true };
        self.only_way(state, Code::Serve { state: part.shape, call: notice.call }, inputs).ok_or(&NOT_ONE_WAY)
    }

    fn notice(&self, service: u16, late: Option<ShapeId>) -> Result<Notice, ModelError> {
        let late = late.map(|call| self.shape(call));
        let opaques = Vec::from_iter((0..late.map_or(0, |call| call.names)).map(Opaque));
        let late = late.map(|call| View { bytes: &call.bytes, opaques: &opaques });
        let call = self.program.disconnect(service.into(), Opaque(opaques.len() as u32), late)?;
        Ok(Notice {
            call: self.intern(Owner::Message, &call),
            names: call.opaques.iter().map(|it| it.0).collect(),
        })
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
            for service in 0..self.spec.services.len() as u16 {
                self.disconnect(state, actor, service, None, edge);
            }
        }
        state.set_actor(actor, Actor::GONE);
    }

    /// A call that was sent on a connection which the service knew is lost once it has closed its own end.
    #[inline]
    pub fn drop_calls_of_forgotten_connections(&self, state: &mut State, slot: usize) {
        if !self.spec.services.get(slot).is_some_and(|service| service.has_connections) {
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
