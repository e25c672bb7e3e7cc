//! The C library's functions for time and randomness. A definition in the program wins over the
//! library's, also for `dlsym`, through which the `getrandom` crate finds its function.

#![expect(unsafe_code, reason = "these functions stand in for C's")]

use std::ffi::{CStr, c_int, c_long, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, process, slice};

use libc::{clockid_t, timespec};

/// The library's own definition. This takes no lock, because locks call `syscall`.
fn real(cache: &AtomicPtr<c_void>, name: &CStr) -> *mut c_void {
    if cache.load(Relaxed).is_null() {
        // SAFETY: the name is a C string.
        cache.store(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }, Relaxed);
    }
    let function = cache.load(Relaxed);
    if function.is_null() { process::abort() } else { function }
}

/// # Safety
///
/// As C's.
unsafe fn real_clock(clock: clockid_t, time: *mut timespec) -> c_int {
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    type Function = unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int;
    // SAFETY: that is the function's type.
    unsafe { mem::transmute::<*mut c_void, Function>(real(&REAL, c"clock_gettime"))(clock, time) }
}

/// Where the simulated monotonic clock starts: later than every `Instant` from before the first check.
fn monotonic_start() -> Duration {
    static SECONDS: AtomicU64 = AtomicU64::new(0);
    if SECONDS.load(Relaxed) == 0 {
        // SAFETY: zeros are a `timespec`, and the pointer is to one.
        let now = unsafe {
            let mut now: timespec = mem::zeroed();
            real_clock(libc::CLOCK_MONOTONIC, &mut now);
            now
        };
        _ = SECONDS.compare_exchange(0, now.tv_sec as u64 + 1, Relaxed, Relaxed);
    }
    Duration::from_secs(SECONDS.load(Relaxed))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    let now = match super::read("the clock") {
        Some(simulation)
            if matches!(clock, libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE | libc::CLOCK_TAI) =>
        {
            (simulation.wall)()
        }
        Some(simulation) => monotonic_start() + simulation.uptime + simulation.elapsed,
        // SAFETY: the caller's arguments are passed on.
        None => return unsafe { real_clock(clock, time) },
    };
    // SAFETY: the caller passes a `timespec` to fill.
    unsafe {
        (*time).tv_sec = now.as_secs() as _;
        (*time).tv_nsec = now.subsec_nanos() as _;
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut c_void, length: usize, flags: c_uint) -> isize {
    // SAFETY: these are the arguments of that system call.
    unsafe {
        syscall(libc::SYS_getrandom, buffer as c_long, length as c_long, flags as c_long, 0, 0, 0) as isize
    }
}

/// Version 0.2 of the `getrandom` crate, and so `rand` 0.8, come this way. C declares the function as
/// variadic, which on Linux passes these arguments alike.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    type Function = unsafe extern "C" fn(c_long, ...) -> c_long;
    // With no buffer, the caller only asks whether the system has the call.
    let is_draw = number == libc::SYS_getrandom && a != 0 && b > 0;
    // SAFETY: the arguments of a draw are a buffer and its length. It is zeroed before it is a slice.
    let buffer = || unsafe { slice::from_raw_parts_mut(a as *mut u8, b as usize) };
    if is_draw {
        // SAFETY: as above.
        unsafe { (a as *mut u8).write_bytes(0, b as usize) };
        if super::draw(buffer()) {
            return b;
        }
    }
    // SAFETY: that is the function's type, and the caller's arguments are passed on.
    let result =
        unsafe { mem::transmute::<*mut c_void, Function>(real(&REAL, c"syscall"))(number, a, b, c, d, e, f) };
    if is_draw && result == b {
        super::note_real_draw(buffer());
    }
    result
}
