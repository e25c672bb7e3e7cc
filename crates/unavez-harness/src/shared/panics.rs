//! Catching a panic with its place, and without printing it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use unavez_engine::Site;

use super::Sources;

/// A panic in code that is being checked.
#[derive(Clone, Debug)]
pub struct Panic {
    /// What it said.
    pub message: String,
    /// Its file and line, unless a hook that was set later kept them from ours.
    pub place: Option<(String, u32)>,
}

impl Panic {
    /// Its line, unless that is in the standard library.
    pub fn site(&self, sources: &Sources) -> Option<Site> {
        let (file, line) = self.place.as_ref().filter(|(file, _)| !file.starts_with("/rustc/"))?;
        Some(sources.line(file, *line))
    }
}

/// Why code did not return.
pub enum Unwound<S> {
    /// We stopped it, by passing this to [`panic::resume_unwind`].
    Stopped(S),
    /// It panicked.
    Panicked(Panic),
}

thread_local! {
    static CATCHING: Cell<u32> = const { Cell::new(0) };
    /// The last panic that had a message.
    static LAST: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

pub(crate) fn is_catching() -> bool {
    CATCHING.get() > 0
}

/// Runs `code`. Panics elsewhere, also on other threads meanwhile, are printed as ever.
pub fn catch<T, S: Any>(code: impl FnOnce() -> T) -> Result<T, Unwound<S>> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| match CATCHING.get() {
            0 => earlier(info),
            _ => {
                let place = info.location().map(|place| (place.file().to_owned(), place.line()));
                if let Some(message) = info.payload_as_str() {
                    LAST.set(Some(Panic { message: message.to_owned(), place }));
                }
            }
        }));
    });
    let outer = CATCHING.replace(CATCHING.get() + 1);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    CATCHING.set(outer);
    result.map_err(|payload| match payload.downcast() {
        Ok(signal) => Unwound::Stopped(*signal),
        Err(payload) => Unwound::Panicked(describe(&*payload)),
    })
}

/// A payload that is no text gets the words of the panic before it, which is how loom's threads
/// learn why they are torn down.
fn describe(payload: &(dyn Any + Send)) -> Panic {
    let text = payload.downcast_ref::<&str>().copied().or_else(|| Some(payload.downcast_ref::<String>()?));
    let last = LAST.take().filter(|last| text.is_none_or(|text| text == last.message));
    last.unwrap_or_else(|| Panic {
        message: text.unwrap_or("a panic without a message").to_owned(),
        place: None,
    })
}
