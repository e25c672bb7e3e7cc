//! What one request may spend, in a process that serves others too.

use unavez_engine::Limits;

use crate::question::PATIENCE;

/// The most that a check takes of a large machine, unless the user allows more.
const DEFAULT_MEMORY: u64 = 2 << 30;
/// What a request may always add to the process, however full that is.
const ELBOW_ROOM: u64 = 48 << 20;

/// The resident bytes at which a search is stopped.
#[derive(Clone, Copy, Debug)]
pub struct Ceiling {
    bytes: u64,
    /// Whether the user has said how much, which lets a value that keeps growing go that far.
    is_chosen: bool,
}

impl Ceiling {
    pub fn new(bytes: Option<u64>) -> Self {
        let usual = || unavez_engine::default_max_memory().min(DEFAULT_MEMORY);
        Self { bytes: bytes.unwrap_or_else(usual), is_chosen: bytes.is_some() }
    }

    /// For a check, which the user watches and can cancel. It leaves a core to the other tabs.
    pub fn for_check(self) -> Limits {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Limits {
            threads: (cores - 1).max(1),
            persist: self.is_chosen,
            max_memory: Some(self.now()),
            ..Limits::default()
        }
    }

    /// For work that should be over at once.
    pub fn for_step(self) -> Limits {
        Limits { threads: 1, timeout: Some(PATIENCE), max_memory: Some(self.now()), ..Limits::default() }
    }

    /// The engine measures the whole process, which may be full of another tab's search or of pages
    /// that the allocator kept from an earlier one. Neither may stop a small search. The engine
    /// holds a sixteenth of its limit back, so that is added too.
    fn now(self) -> u64 {
        let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
        self.bytes.max((resident + ELBOW_ROOM) / 15 * 16)
    }
}
