//! What running code can ask about time, and what one execution has been told.
//!
//! A moment is an opaque value, so the cache of executions serves every time of day. A comparison is
//! tried both ways, and each branch lists the answers that it rests on. They become the guard of its step.

use super::zone::{Bound, Constraint, Var};
use crate::program::{Halt, Opaque};
use crate::timing::Seconds;

/// A point in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// What [`Clock::now`] gave, or `None` for the start of the run.
    pub base: Option<Opaque>,
    /// How much later it is.
    pub offset: Seconds,
}

/// The time, as running code sees it. Only a model with [`Timing`](crate::Timing) may ask.
pub trait Clock {
    /// The present. No time passes within one execution.
    fn now(&mut self) -> Opaque;

    /// Whether one moment is strictly before another. Both answers are tried.
    fn is_before(&mut self, early: Moment, late: Moment) -> Result<bool, Halt>;

    /// This event waits for a moment, and time does not pass that moment while the event can happen.
    fn due(&mut self, moment: Moment);

    /// A model without timing has named a duration, which nothing compares.
    fn ignore_duration(&mut self);
}

/// In [`Readings`], the start of the run. An opaque value's variable is its number plus one.
pub const ORIGIN: Var = 0;

fn var(base: Option<Opaque>) -> Var {
    base.map_or(ORIGIN, |Opaque(number)| number as Var + 1)
}

/// What an execution has learned of the time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readings {
    /// The number of the opaque value that is the present.
    pub now: Option<u32>,
    pub guard: Vec<Constraint>,
    /// The moments that an event is due at, each as a variable and an offset.
    pub due: Vec<(Var, Seconds)>,
}

impl Readings {
    /// The constraint that `early` is before `late`, or else the answer if that is known.
    pub fn question(&self, early: Moment, late: Moment) -> Result<Constraint, bool> {
        let bound = Bound::below(late.offset - early.offset);
        let asked = Constraint { left: var(early.base), right: var(late.base), bound };
        if asked.left == asked.right {
            return Err(bound >= Bound::ZERO);
        }
        let is_known = |constraint| self.guard.iter().any(|known| known.implies(constraint));
        if is_known(asked) || is_known(asked.negated()) { Err(is_known(asked)) } else { Ok(asked) }
    }

    pub fn note_due(&mut self, moment: Moment) {
        self.due.push((var(moment.base), moment.offset));
    }
}
