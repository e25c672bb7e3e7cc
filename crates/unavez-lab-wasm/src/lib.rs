//! The lab in a browser's worker. `unavez-lab/web/backends/worker.js` is the other side.
//!
//! Only JSON crosses between them. The worker asks for room with `input`, fills it, and calls `open` once
//! with the library and then `ask` with each question. Progress and answers go back through `post`.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "names that JavaScript imports and exports; no pointer is followed here")]

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use unavez_engine::{Host, Limits};
use unavez_lab::{Library, Question, Refusal};

/// Where a search stops. Phones end a tab that takes much more.
const MOST_MEMORY: u64 = 1 << 30;
const PAGE_BYTES: u64 = 1 << 16;

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// Milliseconds since the worker started.
    safe fn now() -> f64;
    /// Hands the page a message, which it copies at once.
    safe fn post(start: *const u8, length: usize);
    /// Whether the page wants the search to go on.
    safe fn is_wanted() -> bool;
}

thread_local! {
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static LIBRARY: OnceCell<Library> = const { OnceCell::new() };
}

struct Worker;

impl Host for Worker {
    fn now(&self) -> Duration {
        Duration::from_secs_f64(now() / 1000.0)
    }

    fn memory(&self) -> u64 {
        core::arch::wasm32::memory_size(0) as u64 * PAGE_BYTES
    }

    fn default_max_memory(&self) -> u64 {
        MOST_MEMORY
    }
}

/// Makes room for the next call's JSON, and says where it is.
#[unsafe(no_mangle)]
pub extern "C" fn input(length: usize) -> *mut u8 {
    INPUT.with_borrow_mut(|input| {
        *input = vec![0; length];
        input.as_mut_ptr()
    })
}

/// Takes the input for the library. If it is none, every question is refused.
#[unsafe(no_mangle)]
pub extern "C" fn open() {
    std::panic::set_hook(Box::new(|panic| {
        send(&json!({ "panicked": true, "refusal": Refusal::Failed(format!("a bug in unavez: {panic}")) }));
    }));
    if let Ok(library) = serde_json::from_slice(&INPUT.take()) {
        LIBRARY.with(|cell| drop(cell.set(library)));
    }
}

/// Answers the input, which is a question's name and body.
#[unsafe(no_mangle)]
pub extern "C" fn ask() {
    send(&match LIBRARY.with(|library| answer(library.get(), &INPUT.take())) {
        Ok(result) => json!({ "result": result }),
        Err(refusal) => json!({ "refusal": refusal }),
    });
}

fn answer(library: Option<&Library>, input: &[u8]) -> Result<Value, Refusal> {
    let library =
        library.ok_or_else(|| Refusal::Failed("library.json is not of this site; reload the page".into()))?;
    let (name, body): (String, Value) =
        serde_json::from_slice(input).map_err(|error| Refusal::Invalid(error.to_string()))?;
    let question = Question::new(&name, body)?;
    let mut limits = Limits { host: Arc::new(Worker), timeout: question.timeout(), ..Limits::default() };
    if limits.timeout.is_none() {
        let cancel = limits.cancel.clone();
        limits.progress = Some(Arc::new(move |progress| {
            send(&json!({ "progress": unavez_lab::progress(progress) }));
            cancel.fetch_or(!is_wanted(), Ordering::Relaxed);
        }));
    }
    library.answer(question, limits)
}

fn send(message: &Value) {
    let text = message.to_string();
    post(text.as_ptr(), text.len());
}
