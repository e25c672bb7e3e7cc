//! What a front end can offer so that operations which differ only in their ids are explored once.

use crate::program::{Packed, View};

/// A predicate may tell up to this many operations apart, since it can be tried under each naming of them.
pub const MOST_NAMED: usize = 4;

/// What a packed value of a state is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    /// The state of this service.
    Service(usize),
    /// The variables of an attempt of this role.
    Attempt(usize),
    /// A method and its arguments.
    Call,
}

/// Renames operations.
///
/// The front end guarantees that the first state is its own renaming, and that running code on renamed
/// inputs gives the renamed result, unless that code calls [`Env::tells_apart`](crate::Env::tells_apart)
/// or [`Env::ranks_first`](crate::Env::ranks_first).
pub trait Symmetry: Sync {
    /// The requests of each interchangeable operation, in corresponding order. There are at most 255.
    fn operations(&self) -> &[Vec<usize>];

    /// The value with operation `to[n]` wherever it has operation `n`. `None` if that is past a limit.
    fn rename(&self, component: Component, value: View, to: &[u8]) -> Option<Packed>;

    /// For each operation, a hash of what the value says about it, or 0. It only decides which renaming
    /// is stored, so the less it depends on the operation's number, the fewer states there are.
    fn signatures(&self, component: Component, value: View) -> Vec<u64>;
}
