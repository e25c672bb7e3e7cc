//! What can go wrong in a run.

use crate::machine::{Edge, Next};
use crate::monitor::{Breach, Violation};
use crate::report::Property;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Violation(Violation),
    /// An error in the model.
    Error,
}

impl From<Property> for Failure {
    fn from(property: Property) -> Self {
        Self::Violation(property.into())
    }
}

impl Failure {
    pub fn all_in(edge: &Edge) -> impl Iterator<Item = Self> {
        Self::among(edge.breaches, edge.next)
    }

    pub fn among(breaches: &[Breach], next: Next) -> impl Iterator<Item = Self> {
        let error = matches!(next, Next::Error(_)).then_some(Self::Error);
        error.into_iter().chain(breaches.iter().map(|breach| Self::Violation(breach.violation.clone())))
    }

    pub fn is_in(&self, edge: &Edge) -> bool {
        match self {
            Self::Violation(violation) => edge.breaches.iter().any(|breach| breach.violation == *violation),
            Self::Error => matches!(edge.next, Next::Error(_)),
        }
    }

    pub fn is_point_of_no_return(&self) -> bool {
        matches!(self, Self::Violation(violation) if !violation.property.is_safety())
    }
}
