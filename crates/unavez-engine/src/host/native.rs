//! The operating system as a host.

use std::time::{Duration, Instant};

use super::{Host, Threads};

const DEFAULT_MEMORY: u64 = 4 << 30;
/// More threads than this would only wait for each other.
const MOST_THREADS: usize = 64;

/// The system's clock and threads, and the resident memory of the process.
pub struct Native(Instant);

impl Default for Native {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Host for Native {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }

    fn memory(&self) -> u64 {
        memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
    }

    fn default_max_memory(&self) -> u64 {
        default_max_memory()
    }

    fn threads(&self, count: usize) -> Option<Box<dyn Threads>> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count.min(MOST_THREADS)).build().ok()?;
        Some(Box::new(pool))
    }
}

impl Threads for rayon::ThreadPool {
    fn count(&self) -> usize {
        self.current_num_threads()
    }

    fn broadcast(&self, task: &(dyn Fn(usize) + Sync)) {
        rayon::ThreadPool::broadcast(self, |context| task(context.index()));
    }
}

/// 4 GiB, or less where the machine, the container or `ulimit -v` leaves no room for twice that.
pub fn default_max_memory() -> u64 {
    let mut system = sysinfo::System::new().ok();
    system.iter_mut().for_each(sysinfo::System::refresh_memory);
    let container = system.as_ref().and_then(|system| Some(system.cgroup_limits()?.total_memory));
    #[cfg(unix)]
    let address_space = rlimit::Resource::AS.get_soft().ok().map(|bytes| bytes / 2);
    #[cfg(not(unix))]
    let address_space = None;
    let ceilings = [system.map(|system| system.available_memory()), container, address_space];
    ceilings
        .into_iter()
        .flatten()
        .filter(|&bytes| bytes > 0)
        .map(|bytes| bytes / 2)
        .fold(DEFAULT_MEMORY, u64::min)
}

/// Returns the memory of finished searches to the system. glibc would keep it, and it would count
/// against the next search's [`Limits::max_memory`](super::Limits::max_memory).
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the standard library has no way to ask for this")]
    // SAFETY: `malloc_trim` has no preconditions, takes the allocator's locks and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
