//! What code gets from the system: the time, random bytes and memory.
//!
//! The test program defines the C library's `clock_gettime` and `getrandom` itself, so every crate
//! in it reaches these without a change. They are the real ones except on a thread that is running
//! users' code.

#[cfg(target_os = "linux")]
mod libc;
mod line;
mod memory;

use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

pub(crate) use line::users_line;
pub use memory::Counting;
pub(crate) use memory::{counts_blocks, live_blocks, outliving};

use crate::value::hash_of;

/// What the wall clock shows at the start of every run: 2030-01-01.
pub(crate) const EPOCH: Duration = Duration::from_secs(1_893_456_000);

/// When the first process started: a year earlier.
pub(crate) const BEFORE: Duration = Duration::from_secs(1_861_920_000);

/// Where this thread's time and randomness come from.
#[derive(Clone, Copy)]
enum Source {
    Real,
    /// They are real, but the code has no business reading them.
    Watched,
    Simulated(Simulation),
}

/// Time and randomness that are the same in every replay.
#[derive(Clone, Copy)]
pub(crate) struct Simulation {
    /// Names the stream of random bytes.
    pub seed: u64,
    /// How often that has been drawn from.
    pub draws: u32,
    /// How far the monotonic clock has moved.
    pub elapsed: Duration,
    /// Where it started.
    pub uptime: Duration,
    /// The wall clock, since 1970.
    pub wall: fn() -> Duration,
}

/// A read by code that was watched.
pub(crate) struct Read {
    pub what: &'static str,
    pub from: Backtrace,
}

thread_local! {
    static SOURCE: Cell<Source> = const { Cell::new(Source::Real) };
    static FIRST_READ: RefCell<Option<Read>> = const { RefCell::new(None) };
    /// How the last real draws began.
    static DRAWN: Cell<[Option<u32>; 16]> = const { Cell::new([None; 16]) };
}

/// The keys of hash maps are drawn once on each thread, and stay real: their order is refused.
fn draw_hash_keys() {
    let source = SOURCE.replace(Source::Real);
    RandomState::new().hash_one(());
    SOURCE.set(source);
}

/// Notes from now on whether this thread reads a clock or draws a random number.
pub(crate) fn watch() {
    draw_hash_keys();
    FIRST_READ.take();
    SOURCE.set(Source::Watched);
}

/// The first such read, if there was one.
pub(crate) fn stop_watching() -> Option<Read> {
    SOURCE.set(Source::Real);
    FIRST_READ.take()
}

/// The first four bytes of this thread's last real draws, as a UUID would show them.
pub(crate) fn take_drawn() -> Vec<String> {
    DRAWN.take().iter().flatten().map(|start| format!("{start:08x}")).collect()
}

/// Runs `code`, which must not unwind, in a simulation.
pub(crate) fn simulating<T>(seed: u64, wall: fn() -> Duration, code: impl FnOnce() -> T) -> T {
    draw_hash_keys();
    let outer = SOURCE.replace(Source::Simulated(Simulation {
        seed,
        draws: 0,
        elapsed: Duration::ZERO,
        uptime: Duration::ZERO,
        wall,
    }));
    let result = code();
    SOURCE.set(outer);
    result
}

/// Reads or changes this thread's simulation. `None` if it has none.
pub(crate) fn simulation<T>(work: impl FnOnce(&mut Simulation) -> T) -> Option<T> {
    let Source::Simulated(mut simulation) = SOURCE.get() else { return None };
    let result = work(&mut simulation);
    SOURCE.set(Source::Simulated(simulation));
    Some(result)
}

/// Whether the definitions here are the ones that the program uses.
pub(crate) fn is_simulated() -> bool {
    simulating(0, Duration::default, || {
        let start = Instant::now();
        simulation(|simulation| simulation.elapsed = EPOCH);
        start.elapsed() == EPOCH
    })
}

/// The simulation, if the read is to be served from one.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
fn read(what: &'static str) -> Option<Simulation> {
    match SOURCE.get() {
        Source::Simulated(simulation) => return Some(simulation),
        Source::Real => {}
        Source::Watched => {
            SOURCE.set(Source::Real);
            let from = Backtrace::force_capture();
            // Some hash maps are seeded on first use. Their order is refused if it shows.
            if ["foldhash::", "ahash::"].iter().any(|hasher| from.to_string().contains(hasher)) {
                SOURCE.set(Source::Watched);
            } else {
                _ = FIRST_READ.try_with(|first| first.replace(Some(Read { what, from })));
            }
        }
    }
    None
}

/// Fills `bytes` and returns true if randomness is simulated.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
fn draw(bytes: &mut [u8]) -> bool {
    let Some(Simulation { seed, draws, .. }) = read("a random number") else { return false };
    simulation(|simulation| simulation.draws += 1);
    for (at, chunk) in bytes.chunks_mut(8).enumerate() {
        chunk.copy_from_slice(&hash_of(&(seed, draws, at)).to_le_bytes()[..chunk.len()]);
    }
    true
}

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
fn note_real_draw(bytes: &[u8]) {
    let mut drawn = DRAWN.get();
    // The bytes of a UUID may be those of the draw in either order.
    drawn.rotate_right(2);
    drawn[0] = bytes.first_chunk().copied().map(u32::from_be_bytes);
    drawn[1] = bytes.last_chunk().copied().map(u32::from_le_bytes);
    DRAWN.set(drawn);
}
