//! What running code asks of the engine, and tells it.

use crate::program::{Halt, Opaque};
use crate::spec::{Deed, Target};
use crate::time::Clock;
use crate::trace::{Access, Pick};
use crate::value::Value;

/// What an opaque key is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rival<'a> {
    /// Another opaque key.
    Opaque(Opaque),
    /// A plain key, as bytes that sort as the plain keys do.
    Plain(&'a [u8]),
}

/// What a service says of the step that it is taking, so that a search can leave out runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// If this step were put off until the caller's next, it could go the same way, and the others would only be
    /// spared some waiting. An event that can tell the difference takes a fault, and asks whether the caller runs.
    Commutes,
    /// It takes a lock or waits for one, so its caller could come to be in a deadlock.
    Locks,
    /// This event strikes the one attempt that it has seen running. The service, and that attempt's next call
    /// to it, could come to the same with no other faults if the call were made or lost now instead. It counts
    /// only before the event's first question.
    LikeTimeout,
    /// The call that is still in flight on the connection that is being closed cannot matter.
    LateCallIsMoot,
}

/// All that running code may ask of the world, or tell it.
///
/// The front end decides who may call what. An `Err` must end the execution; the front end adds
/// the place to an error that has none.
pub trait Env {
    /// A number below `count`, which is at least 1. Every one is tried.
    fn choose(&mut self, count: usize) -> Result<usize, Halt>;

    /// False, and also true at the cost of one fault of this kind.
    fn fault(&mut self, kind: &str) -> Result<bool, Halt>;

    /// A value that equals no other.
    fn unique(&mut self) -> Opaque;

    /// The identity of this attempt or, in a method, of its caller.
    fn attempt(&mut self) -> Opaque;

    /// Whether this is the identity of an attempt that has neither ended nor crashed.
    fn running(&mut self, attempt: Opaque) -> Result<bool, Halt>;

    /// In a method, whether the caller gets the reply: false for a late call, and for a lost reply.
    fn heard(&mut self) -> Result<bool, Halt> {
        Ok(true)
    }

    /// Whether an opaque key sorts before another key. Both answers are tried, unless earlier ones
    /// in the run decide it: a key keeps its place for good.
    fn precedes(&mut self, key: Opaque, rival: Rival) -> Result<bool, Halt>;

    /// This code has done what may depend on which [interchangeable](crate::Symmetry) operation is which.
    fn tells_apart(&mut self) {}

    /// Whether, in an attempt's loop, the key that stands for `first` does come before the one that stands for
    /// `second`, as it really does. Under another naming of the operations it might not.
    fn ranks_first(&mut self, _first: u32, _second: u32) -> Result<bool, Halt> {
        Ok(true)
    }

    /// A wrong hint, or a missing [`Hint::Locks`] beside [`Hint::Commutes`], can hide a bug.
    fn hint(&mut self, _hint: Hint) {}

    /// The time, if this environment can tell it.
    fn clock(&mut self) -> Option<&mut dyn Clock> {
        None
    }

    /// This service performed or reversed an action, or handed its operation to a person.
    fn deed(&mut self, deed: Deed, target: Target) -> Result<(), Halt>;

    /// This service left behaviour out to stay finite. A report that says "holds" repeats the text.
    fn bound_reached(&mut self, what: &str);

    /// A predicate looks at this service.
    fn reads(&mut self, service: usize);

    /// Execution reached this entry of [`Spec::statements`].
    fn reach(&mut self, statement: u32);

    /// Whether the step is run for a trace. Only then do the notes below matter.
    fn recording(&self) -> bool;

    /// What a note calls an opaque value.
    fn label(&self, opaque: Opaque) -> Value;

    /// Notes what the last [`Env::choose`] picked.
    fn note_pick(&mut self, pick: Pick);

    /// Notes a read or a write of the service's state.
    fn note_access(&mut self, access: Access);
}
