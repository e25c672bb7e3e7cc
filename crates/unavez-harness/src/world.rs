//! What an invariant or a goal looks at.

use std::cell::{Cell, OnceCell};

use unavez_engine::ModelError;

use crate::value::AnyValue;
use crate::{ServiceId, Value, attempt, mistakes};

/// The state of every service at one moment. Each handle has a method that looks into it.
pub struct World {
    harness: u64,
    /// `None` for the memory of a process. A service of the model language is a list of its attributes.
    states: Vec<Option<AnyValue>>,
    /// What a handle has made of its service's state.
    decoded: Vec<OnceCell<AnyValue>>,
    /// A bit for each service that was looked at.
    read: Cell<u64>,
}

impl World {
    pub(crate) fn new(harness: u64, states: Vec<Option<AnyValue>>) -> Self {
        Self { harness, decoded: vec![OnceCell::new(); states.len()], states, read: 0.into() }
    }

    pub(crate) fn services_read(&self) -> impl Iterator<Item = usize> {
        (0..self.states.len()).filter(|at| self.read.get() & 1 << at != 0)
    }

    pub(crate) fn state<S: Value>(&self, service: ServiceId) -> &S {
        if service.harness != self.harness {
            attempt::refuse(mistakes::foreign_fake());
        }
        self.read.update(|read| read | 1 << service.index);
        self.states[service.index].as_ref().unwrap_or_else(|| attempt::refuse(mistakes::reads_memory())).get()
    }

    pub(crate) fn attribute(&self, service: ServiceId, name: &str) -> &unavez_engine::Value {
        let attributes: &Vec<(String, unavez_engine::Value)> = self.state(service);
        let missing = || attempt::refuse(ModelError::new(format!("this service has no attribute `{name}`")));
        attributes.iter().find(|(known, _)| known == name).map_or_else(missing, |(_, value)| value)
    }

    /// An attribute as a Rust value that lives as long as the world. A service has one such.
    pub(crate) fn decoded<T: Value>(
        &self,
        service: ServiceId,
        name: &str,
        decode: fn(&unavez_engine::Value) -> T,
    ) -> &T {
        let attribute = self.attribute(service, name);
        self.decoded[service.index].get_or_init(|| AnyValue::new(decode(attribute))).get()
    }
}
