//! FaultKinds of fault as bits, and what a step or a run has spent.

use std::ops::Add;
use std::sync::{Mutex, PoisonError};

use crate::error::ModelError;
use crate::spec::{BUILT_IN_FAULTS, Spec};

/// A set of kinds of fault.
pub type FaultKinds = u64;

#[inline]
pub fn is_subset(small: FaultKinds, large: FaultKinds) -> bool {
    small & !large == 0
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Faults {
    pub kinds: FaultKinds,
    pub count: u32,
}

impl Faults {
    pub const NONE: Self = Self { kinds: 0, count: 0 };
    pub const DUPLICATE: Self = Self::one(0);
    pub const CRASH: Self = Self::one(1);
    pub const LOST_REQUEST: Self = Self::one(2);
    pub const LOST_REPLY: Self = Self::one(3);
    pub const LATE_REQUEST: Self = Self::one(4);
    pub const GIVE_UP: Self = Self::one(5);
    /// Only in a model with timing.
    pub const PAUSE: Self = Self::one(6);

    const fn one(bit: usize) -> Self {
        Self { kinds: 1 << bit, count: 1 }
    }
}

impl Add for Faults {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { kinds: self.kinds | other.kinds, count: self.count + other.count }
    }
}

/// The name of each bit. Services can name new kinds at any time.
pub struct KindNames(Mutex<Vec<String>>);

impl KindNames {
    pub fn new(spec: &Spec) -> Self {
        Self(Mutex::new(built_in(spec).map(str::to_owned).collect()))
    }

    /// One fault of this kind.
    pub fn fault(&self, kind: &str) -> Result<Faults, ModelError> {
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bit = names.iter().position(|name| name == kind).unwrap_or(names.len());
        if bit == FaultKinds::BITS as usize {
            return Err(ModelError::new(format!("a model can have at most {bit} kinds of fault"))
                .help("give faults that mean the same one name"));
        }
        if bit == names.len() {
            names.push(kind.to_owned());
        }
        Ok(Faults::one(bit))
    }

    /// The names in a set, sorted.
    pub fn names(&self, kinds: FaultKinds) -> Vec<String> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let members = all.iter().enumerate().filter(|(bit, _)| kinds >> bit & 1 == 1);
        let mut names: Vec<_> = members.map(|(_, name)| name.clone()).collect();
        names.sort();
        names
    }
}

/// The kinds that strike with no help from a service, by bit.
fn built_in(spec: &Spec) -> impl Iterator<Item = &'static str> {
    BUILT_IN_FAULTS.into_iter().chain(spec.timing.as_ref().map(|_| "pause"))
}

/// The built-in kinds that the model's assumptions leave on, at a service or away from any.
pub fn built_in_allowed(spec: &Spec, at: Option<usize>) -> FaultKinds {
    let allowed = built_in(spec).enumerate().filter(|(_, kind)| spec.allows(kind, at));
    allowed.map(|(bit, _)| 1 << bit).sum()
}
