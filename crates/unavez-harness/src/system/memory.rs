//! Counts the blocks of memory that each thread holds, to notice work that an attempt leaves behind.

#![expect(unsafe_code, reason = "an allocator")]

use std::alloc::{GlobalAlloc, Layout};
use std::backtrace::Backtrace;
use std::cell::Cell;
use std::hint::black_box;

/// An allocator through which the harness sees work that is left in a channel.
///
/// The default feature `allocator` installs it. A test program with a global allocator of its own
/// turns that off, and wraps its own: `static ALLOCATOR: Counting<Jemalloc> = Counting(Jemalloc);`.
pub struct Counting<A>(pub A);

#[cfg(feature = "allocator")]
#[global_allocator]
static ALLOCATOR: Counting<std::alloc::System> = Counting(std::alloc::System);

type Blocks = Vec<(usize, Backtrace)>;

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
    /// Where each live block was allocated, while that is wanted. It is a reference, since a value with
    /// a destructor would allocate on first use.
    static TRACED: Cell<Option<&'static mut Blocks>> = const { Cell::new(None) };
}

/// What `work` itself allocates is not traced.
fn trace(work: impl FnOnce(&mut Blocks)) {
    if let Some(blocks) = TRACED.take() {
        work(blocks);
        TRACED.set(Some(blocks));
    }
}

fn allocated(block: *mut u8) -> *mut u8 {
    LIVE.set(LIVE.get() + 1);
    trace(|blocks| blocks.push((block.addr(), Backtrace::force_capture())));
    block
}

// SAFETY: every call is passed on as it is.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counting<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        allocated(unsafe { self.0.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        allocated(unsafe { self.0.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE.set(LIVE.get() - 1);
        trace(|blocks| blocks.retain(|(live, _)| *live != block.addr()));
        unsafe { self.0.dealloc(block, layout) }
    }

    /// A buffer that grows, such as that of the test's output, is still one block.
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        trace(|blocks| blocks.retain(|(live, _)| *live != block.addr()));
        unsafe { self.0.realloc(block, layout, size) }
    }
}

/// The blocks that this thread has allocated, less those that it has freed.
pub(crate) fn live_blocks() -> isize {
    LIVE.get()
}

/// Whether the program's allocator is a [`Counting`].
pub(crate) fn counts_blocks() -> bool {
    let before = live_blocks();
    let _block = black_box(Box::new(0_u8));
    live_blocks() != before
}

/// Where `code` allocated each block that it did not free.
pub(crate) fn outliving(code: impl FnOnce()) -> Vec<Backtrace> {
    TRACED.set(Some(Box::leak(Box::default())));
    code();
    TRACED.take().map(std::mem::take).into_iter().flatten().map(|(_, from)| from).collect()
}
