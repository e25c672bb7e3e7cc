//! Work on a thread of its own, which ends when nobody waits for it any more.
//!
//! The HTTP library drops a reply whose connection has closed. So an edit, a closed tab and
//! a killed browser all end a search in the same way. Only Cancel still wants what it has found.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;
use tokio::sync::mpsc;
use unavez_engine::Limits;

use crate::refusal::Refusal;

/// A streamed job, for as long as it runs.
struct Streaming {
    number: u64,
    cancel: Weak<AtomicBool>,
}

fn streaming() -> MutexGuard<'static, Vec<Streaming>> {
    static JOBS: Mutex<Vec<Streaming>> = Mutex::new(Vec::new());
    JOBS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn enrol(cancel: &Arc<AtomicBool>) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    let mut jobs = streaming();
    jobs.retain(|job| job.cancel.strong_count() > 0);
    jobs.push(Streaming { number, cancel: Arc::downgrade(cancel) });
    number
}

/// Ends a streamed job, if it still runs. Its stream goes on to give what it has found.
pub fn stop(number: u64) {
    if let Some(cancel) =
        streaming().iter().find(|job| job.number == number).and_then(|job| job.cancel.upgrade())
    {
        cancel.store(true, Ordering::Relaxed);
    }
}

struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Waits for the work's result.
pub async fn run<T: Send + 'static>(
    limits: Limits,
    work: impl FnOnce(Limits) -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let _cancel = CancelOnDrop(limits.cancel.clone());
    let ended = tokio::task::spawn_blocking(move || work(limits)).await;
    ended.map_err(|error| Refusal::Failed(format!("a bug in unavez: {error}")))?
}

/// Replies at once with a line of JSON for each report of progress, and last with the work's
/// `result` or its `refusal`.
pub fn stream<T: Serialize + Send + 'static>(
    mut limits: Limits,
    work: impl FnOnce(Limits) -> Result<T, Refusal> + Send + 'static,
) -> Response {
    let (sender, lines) = mpsc::channel(8);
    let (reports, job) = (sender.clone(), enrol(&limits.cancel));
    limits.progress = Some(Arc::new(move |progress| {
        // A page that falls behind misses a report, and loses nothing by it.
        drop(reports.try_send(json!({ "job": job, "progress": crate::progress(progress) })));
    }));
    let cancel = CancelOnDrop(limits.cancel.clone());
    tokio::spawn(async move {
        let last = match run(limits, work).await {
            Ok(result) => json!({ "result": result }),
            Err(refusal) => json!({ "refusal": refusal }),
        };
        drop(sender.send(last).await);
    });
    let body = futures_util::stream::unfold((lines, cancel), |(mut lines, cancel)| async {
        let line = lines.recv().await?;
        Some((Ok::<_, Infallible>(format!("{line}\n")), (lines, cancel)))
    });
    ([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(body)).into_response()
}
