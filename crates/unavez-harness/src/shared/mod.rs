//! What `unavez-loom` has in common with the harness. It may change in any release.

pub(crate) mod outcome;
pub(crate) mod panics;
pub(crate) mod request;
pub(crate) mod sources;

pub use panics::{Panic, Unwound, catch};
pub use request::Requests;
pub use sources::{Place, Sources};

pub use crate::show::{arguments, reply, value};
pub use crate::value::lock;
