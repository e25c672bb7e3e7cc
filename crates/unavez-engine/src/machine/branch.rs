//! The cached result of an execution, and how it applies to a state.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::facts::Order;
use super::{Faults, LocationId, Name, ShapeId, Span, State};
use crate::env::Hint;
use crate::error::ModelError;
use crate::monitor::Entry;
use crate::time::Readings;

/// One way in which an execution can go.
pub struct Branch {
    pub end: End,
    pub faults: Faults,
    /// The answer of `heard` that it rests on.
    pub heard: Option<bool>,
    /// Whether it rests on the order of a shuffled loop.
    pub is_shuffled: bool,
    /// Those that it has given, unless the engine knows better.
    pub hints: Hints,
    pub(super) fresh: u32,
    pub(super) new_identity: Option<u32>,
    pub(super) used: AtomicBool,
    /// `None` when all its lists are empty, as they mostly are.
    pub(super) details: Option<Box<Details>>,
}

#[derive(Clone, Copy, Default)]
pub struct Hints(u8);

impl Hints {
    #[inline]
    pub fn has(self, hint: Hint) -> bool {
        self.0 >> hint as u8 & 1 == 1
    }

    pub fn set(&mut self, hint: Hint, is_given: bool) {
        self.0 = self.0 & !(1 << hint as u8) | u8::from(is_given) << hint as u8;
    }
}

#[derive(Default, PartialEq)]
pub(super) struct Details {
    pub(super) choices: Box<[u32]>,
    /// The answers of `running` that it rests on.
    pub(super) guards: Box<[(u32, bool)]>,
    /// The names of what `end` holds.
    pub(super) names: Box<[u32]>,
    pub(super) deeds: Box<[Performed]>,
    pub(super) rare: Option<Box<Rare>>,
}

/// What few branches have.
#[derive(Default, PartialEq)]
pub(super) struct Rare {
    /// The order of opaque keys that it rests on.
    pub(super) order: Order,
    /// Whether it does nothing but decide that order: in another one the method would not wait.
    pub(super) only_orders: bool,
    pub(super) readings: Option<Box<Readings>>,
    pub(super) statements: Vec<u32>,
    pub(super) bounds: Vec<(usize, String)>,
    pub(super) error_if_late: Option<Box<ModelError>>,
}

/// A deed, with the execution's numbers for the opaque values in its target.
#[derive(PartialEq)]
pub struct Performed {
    pub entry: Entry,
    pub names: Box<[u32]>,
}

pub enum End {
    /// The attempt is suspended.
    Stopped(LocationId),
    /// A job reached its end.
    Finished,
    /// The exception with this number was not caught.
    Raised(u32),
    /// The first `state_names` names are the state's, and the rest the reply's.
    Served {
        state: ShapeId,
        state_names: u32,
        reply: Option<ShapeId>,
    },
    Blocked,
    Assertion,
    Error(Box<ModelError>),
}

/// A branch as it applies to one state.
#[derive(Clone, Copy)]
pub struct Instance<'m> {
    pub branch: &'m Branch,
    /// Its position among the execution's branches.
    pub number: u32,
    pub(super) execution: u32,
    pub(super) inputs: Span,
    pub(super) first_fresh: Name,
}

impl Branch {
    pub fn deeds(&self) -> &[Performed] {
        self.details.as_ref().map_or(&[], |details| &details.deeds)
    }

    pub(super) fn guards(&self) -> &[(u32, bool)] {
        self.details.as_ref().map_or(&[], |details| &details.guards)
    }

    pub(super) fn names(&self) -> &[u32] {
        self.details.as_ref().map_or(&[], |details| &details.names)
    }

    pub fn error_if_late(&self) -> Option<&ModelError> {
        self.rare()?.error_if_late.as_deref()
    }

    /// What it rests on of the time.
    pub fn readings(&self) -> Option<&Readings> {
        self.rare()?.readings.as_deref()
    }

    /// Whether the execution has no other branch.
    pub fn is_certain(&self) -> bool {
        self.details.as_ref().is_none_or(|details| details.choices.is_empty())
    }

    #[inline]
    pub(super) fn rare(&self) -> Option<&Rare> {
        self.details.as_ref()?.rare.as_deref()
    }
}

impl Instance<'_> {
    /// The state's name for one of the execution's numbers.
    #[inline]
    pub fn name(&self, state: &State, number: u32) -> Name {
        match number.checked_sub(self.inputs.len) {
            None => state.names(self.inputs)[number as usize],
            Some(fresh) => self.first_fresh + fresh,
        }
    }

    /// Whether it rests on this attempt's running.
    pub fn needs_running(&self, state: &State, attempt: Name) -> bool {
        self.branch.guards().iter().any(|&(number, runs)| runs && self.name(state, number) == attempt)
    }

    /// The names that it made.
    pub fn fresh(&self) -> Range<Name> {
        self.first_fresh..self.first_fresh + self.branch.fresh
    }

    /// The identity that it gave to an attempt that had none.
    #[inline]
    pub fn new_identity(&self) -> Option<Name> {
        self.branch.new_identity.map(|number| self.first_fresh + number - self.inputs.len)
    }

    /// Adds the names of its results to the state.
    #[inline]
    pub fn bind(&self, state: &mut State) -> Span {
        let Some(details) = &self.branch.details else { return Span::default() };
        let mut span = state.span([]);
        for &number in &details.names {
            span.len += state.span([self.name(state, number)]).len;
        }
        span
    }
}
