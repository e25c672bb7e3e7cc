//! The limits and delays of the protocol.

use std::time::Duration;

use crate::{InvalidPolicy, Time};

/// What the provider guarantees, how patient the reconciler is, and who takes over from it.
///
/// ```
/// # use std::time::Duration;
/// # use unavez_protocol::Policy;
/// let policy = Policy { key_lifetime: Some(Duration::from_hours(24)), ..Policy::new("billing on-call") };
/// assert_eq!(policy.max_attempts, 8);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Policy {
    /// The person or team that gets the cases that the reconciler cannot settle.
    pub owner: String,
    /// For how long, at least, the provider replays its first outcome for a key. With `None`, the
    /// default, no call that may have been sent is repeated. It must exceed `key_margin`.
    pub key_lifetime: Option<Duration>,
    /// No call starts this close to the end of `key_lifetime`. It must exceed the longest that a
    /// call can be delayed plus the error of the clocks. One hour by default.
    pub key_margin: Duration,
    /// For how long the holder of an operation may call the provider and is left alone. The async
    /// driver waits no longer for any call. One minute by default.
    pub lease: Duration,
    /// How many times the reconciler takes up an operation before it escalates. 8 by default.
    pub max_attempts: u32,
    /// The wait after the handler's uncertain call. Each attempt doubles it. 10 seconds by default.
    pub backoff: Duration,
    /// The longest wait between two attempts. 15 minutes by default.
    pub max_backoff: Duration,
    /// How long after telling the owner the reconciler tells them again. 4 hours by default.
    pub remind_after: Duration,
    /// The most operations in one pass of the reconciler; 0 counts as 1. 100 by default.
    pub batch: u32,
}

impl Policy {
    /// The defaults, which are safe for a provider without idempotency keys.
    pub fn new(owner: impl Into<String>) -> Self {
        Self {
            owner: owner.into(),
            key_lifetime: None,
            key_margin: Duration::from_hours(1),
            lease: Duration::from_mins(1),
            max_attempts: 8,
            backoff: Duration::from_secs(10),
            max_backoff: Duration::from_mins(15),
            remind_after: Duration::from_hours(4),
            batch: 100,
        }
    }

    /// Whether the policy can work. The drivers and the machines do nothing under one that cannot, so
    /// call this at start-up to hear of it early.
    pub fn validate(&self) -> Result<(), InvalidPolicy> {
        match self.key_lifetime {
            Some(lifetime) if self.repeat_before(Time(0)) == Some(Time(0)) => {
                Err(InvalidPolicy { lifetime, margin: self.key_margin })
            }
            _ => Ok(()),
        }
    }

    /// When the key of an operation is near its expiry.
    ///
    /// The provider counts from the first call that it receives, which is after the reservation.
    pub(crate) fn repeat_before(&self, reserved_at: Time) -> Option<Time> {
        Some(reserved_at.plus(self.key_lifetime?.saturating_sub(self.key_margin)))
    }

    /// The wait that follows this many attempts of the reconciler.
    pub(crate) fn wait_after(&self, attempts: u32) -> Duration {
        // Even a nanosecond saturates in fewer doublings than this.
        let doublings = 0..attempts.min(128);
        doublings.fold(self.backoff, |wait, _| wait.saturating_mul(2)).min(self.max_backoff)
    }
}
