//! The line at which an attempt awaits something foreign.

#![expect(unsafe_code, reason = "only a raw waker hears of being cloned")]

use std::backtrace::Backtrace;
use std::cell::RefCell;
use std::task::{Context, RawWaker, RawWakerVTable, Waker};

use super::Running;
use crate::shared::catch;
use crate::system::users_line;

thread_local! {
    static CLONED: RefCell<Vec<Backtrace>> = const { RefCell::new(Vec::new()) };
}

static TRACING: RawWakerVTable = RawWakerVTable::new(clone, drop, drop, drop);

fn clone(nothing: *const ()) -> RawWaker {
    _ = CLONED.try_with(|cloned| cloned.borrow_mut().push(Backtrace::force_capture()));
    RawWaker::new(nothing, &TRACING)
}

/// Polls the attempt once more. Whatever it awaits keeps a clone of the waker.
pub fn line(running: &mut Running) -> Option<(String, u32)> {
    // SAFETY: the waker has no data, and its functions may run on any thread.
    let waker = unsafe { Waker::new(std::ptr::null(), &TRACING) };
    _ = catch::<_, ()>(|| running.as_mut().poll(&mut Context::from_waker(&waker)));
    let is_ours = |from: &&Backtrace| {
        let frames = from.to_string();
        ["Ambient::take_reply", "Ambient>::take_reply", "TimerEntry"].iter().any(|ours| frames.contains(ours))
    };
    CLONED.take().iter().filter(|from| !is_ours(from)).find_map(users_line)
}
