//! Where each service is in a state. A local one has a copy for each process.

use crate::spec::Spec;

/// A service's own number is the slot of its first copy. The further copies follow the last service.
pub struct Slots(Vec<(u16, Option<u8>)>);

impl Slots {
    pub fn new(spec: &Spec) -> Self {
        let services = || (0..).zip(&spec.services);
        let first = services().map(|(number, service)| (number, service.local.then_some(0)));
        let further = (1..spec.processes.unwrap_or(1) as u8).flat_map(|process| {
            services().filter(|(_, service)| service.local).map(move |(number, _)| (number, Some(process)))
        });
        Self(first.chain(further).collect())
    }

    /// The service in each slot, and the process if it is local.
    pub fn all(&self) -> &[(u16, Option<u8>)] {
        &self.0
    }

    /// The copy that a process calls.
    #[inline]
    pub fn of(&self, service: u16, process: u8) -> usize {
        let own = || self.0.iter().position(|&slot| slot == (service, Some(process)));
        (process > 0).then(own).flatten().unwrap_or(service.into())
    }
}
