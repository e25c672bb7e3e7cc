//! What a search needs of the machine that it runs on. Nothing else in the engine reads a clock, measures
//! memory or starts a thread.

mod limits;
#[cfg(feature = "native")]
mod native;
mod workers;

use std::sync::Arc;
use std::time::Duration;

pub use limits::{Budget, Limits, Progress};
#[cfg(feature = "native")]
pub use native::{Native, default_max_memory, release_freed_memory};
pub(crate) use workers::Workers;

/// A clock, memory and threads. The defaults are those of a host that has none of them, where only
/// [`Limits::cancel`] and an endless value cut a search short.
pub trait Host: Send + Sync {
    /// The time since any fixed moment. It is read very often.
    fn now(&self) -> Duration {
        Duration::ZERO
    }

    /// The bytes that the process uses. It is read every few milliseconds.
    fn memory(&self) -> u64 {
        0
    }

    /// The limit on [`memory`](Self::memory) where the caller sets none.
    fn default_max_memory(&self) -> u64 {
        u64::MAX
    }

    /// Starts this many threads, or one for each core if it is 0. A search asks once, when it first
    /// has enough work to share. With `None` the calling thread does it all.
    fn threads(&self, _count: usize) -> Option<Box<dyn Threads>> {
        None
    }
}

/// Threads that wait for work.
pub trait Threads: Send + Sync {
    /// How many there are.
    fn count(&self) -> usize;

    /// Runs `task` once on each, with that thread's number from 0, and returns when all have finished.
    fn broadcast(&self, task: &(dyn Fn(usize) + Sync));
}

#[cfg(feature = "native")]
fn default_host() -> Arc<dyn Host> {
    Arc::new(Native::default())
}

#[cfg(not(feature = "native"))]
fn default_host() -> Arc<dyn Host> {
    struct Bare;
    impl Host for Bare {}
    Arc::new(Bare)
}
