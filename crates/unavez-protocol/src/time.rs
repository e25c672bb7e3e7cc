//! Instants that can be stored.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch. It fits a SQL `BIGINT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// The system's clock: call it as `Time::now()`.
    ///
    /// A function would have a type of its own. This has the one that a driver's `clock` has by
    /// default, so `clock: Time::now` makes a `Driver<S, P, D>` wherever it stands.
    #[expect(non_upper_case_globals, reason = "it is used as a function")]
    pub const now: fn() -> Self = || match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since) => Self(millis(since)),
        Err(before) => Self(-millis(before.duration())),
    };

    /// How long it is from this time to `end`, or zero if that has passed.
    pub fn until(self, end: Self) -> Duration {
        Duration::from_millis(end.0.saturating_sub(self.0).try_into().unwrap_or(0))
    }

    /// This time plus `span`, or the last time there is.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use unavez_protocol::Time;
    /// assert_eq!(Time(5).plus(Duration::from_secs(1)), Time(1005));
    /// assert_eq!(Time(5).plus(Duration::MAX), Time(i64::MAX));
    /// ```
    #[must_use]
    pub fn plus(self, span: Duration) -> Self {
        Self(self.0.saturating_add(millis(span)))
    }
}

fn millis(span: Duration) -> i64 {
    span.as_millis().try_into().unwrap_or(i64::MAX)
}
