//! Ends a call that takes too long, on any runtime.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};

use crate::{Failure, TimedOut};

/// A call that starts at its deadline still gets this long to answer.
const LEAST: Duration = Duration::from_millis(100);
/// The timers cannot count to `Duration::MAX`.
const MOST: Duration = Duration::from_hours(24 * 365);

pub async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let limit = limit.clamp(LEAST, MOST);
    match select(pin!(call), pin!(sleep(limit))).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => Err(TimedOut(limit).into()),
    }
}

/// Tokio's timer needs no thread, and follows the clock that a test has paused.
async fn sleep(span: Duration) {
    match tokio::runtime::Handle::try_current() {
        Ok(_) => tokio::time::sleep(span).await,
        Err(_) => futures_timer::Delay::new(span).await,
    }
}
