//! A step, as the rules show it to a search.

use super::branch::End;
use super::{Assignment, Faults, Instance, State};
use crate::env::Hint;
use crate::error::ModelError;
use crate::monitor::Breach;
use crate::trace::Transit;

/// What a step is. An actor is a position in [`State::actors`], and a slot one in [`State::services`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transition {
    Start(Assignment),
    Call {
        actor: u32,
        transit: Transit,
    },
    /// A `pause` fault strikes a call, in a model with timing.
    Pause {
        actor: u32,
    },
    /// A sleep ends.
    Wake {
        actor: u32,
    },
    Return {
        actor: u32,
        heard: bool,
    },
    Crash {
        actor: u32,
    },
    /// The crash of a whole process.
    Restart {
        process: u8,
    },
    Arrive {
        actor: u32,
    },
    Event {
        slot: u16,
        event: u32,
    },
    GiveUp {
        request: u16,
    },
}

/// Picks out one step from a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub transition: Transition,
    pub branches: [u32; 2],
    /// How many faults it takes.
    pub faults: u32,
    pub timing: u16,
}

/// What becomes of the run after a step.
#[derive(Clone, Copy, Debug)]
pub enum Next<'m> {
    Continues,
    /// An assertion has failed, or every subject has been violated.
    Ends,
    Error(&'m ModelError),
}

/// A step from one state.
#[derive(Clone, Copy)]
pub struct Edge<'m> {
    pub transition: Transition,
    pub faults: Faults,
    /// What it violates.
    pub breaches: &'m [Breach],
    pub next: Next<'m>,
    /// The method or event that ran.
    pub served: Option<Instance<'m>>,
    /// The attempt's own code that ran.
    pub resumed: Option<Instance<'m>>,
    /// In a run with timing, which of the ways to time the step it is.
    pub timing: u16,
}

/// Sees each step with the state after it, and leaves that state as it found it.
pub type Visitor<'a, 'm> = &'a mut dyn FnMut(&mut State, &Edge<'m>);

impl Transition {
    pub fn actor(self) -> Option<usize> {
        match self {
            Self::Call { actor, .. }
            | Self::Return { actor, .. }
            | Self::Pause { actor }
            | Self::Wake { actor }
            | Self::Crash { actor }
            | Self::Arrive { actor } => Some(actor as usize),
            Self::Start(_) | Self::Restart { .. } | Self::Event { .. } | Self::GiveUp { .. } => None,
        }
    }
}

impl Edge<'_> {
    #[inline]
    pub(super) fn new(transition: Transition, faults: Faults) -> Self {
        Self {
            transition,
            faults,
            breaches: &[],
            next: Next::Continues,
            served: None,
            resumed: None,
            timing: 0,
        }
    }

    pub fn to_move(self) -> Move {
        let branches = [self.served, self.resumed].map(|instance| instance.map_or(u32::MAX, |it| it.number));
        Move { transition: self.transition, branches, faults: self.faults.count, timing: self.timing }
    }

    /// The exception that ends its attempt.
    #[inline]
    pub fn raises(&self) -> Option<u32> {
        if let End::Raised(exception) = self.resumed?.branch.end { Some(exception) } else { None }
    }

    /// Whether its method or event has given a hint.
    #[inline]
    pub fn hints(&self, hint: Hint) -> bool {
        self.served.is_some_and(|instance| instance.branch.hints.has(hint))
    }

    #[inline]
    pub fn continues(&self) -> bool {
        matches!(self.next, Next::Continues)
    }

    /// Whether it rests on the order of a shuffled loop.
    #[inline]
    pub fn is_shuffled(&self) -> bool {
        self.resumed.is_some_and(|instance| instance.branch.is_shuffled)
    }

    /// Whether it violates nothing and meets no error.
    #[inline]
    pub fn is_clean(&self) -> bool {
        self.continues() && self.breaches.is_empty()
    }
}
