//! What can go wrong.
//!
//! The error of a store, a provider or a desk may quote a payload. So none is in the `Debug`, the
//! `Display` or the `source` of the errors here, which loggers print: ask for it by `cause`.

use std::fmt;
use std::time::Duration;

use crate::Key;

/// Any error of a store, a provider or a desk. Unless it is [`NotSent`], it means "no answer": the
/// call may have taken effect, and may still do so.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a provider returns for a call that certainly never left, such as one whose connection was
/// refused. The reconciler then calls again, even if the provider has no keys.
///
/// If the client library made several tries, that must be true of every one.
///
/// ```
/// # use std::io::{self, ErrorKind};
/// # use unavez_protocol::{Failure, NotSent};
/// fn failure(error: io::Error) -> Failure {
///     if error.kind() == ErrorKind::ConnectionRefused { NotSent::because(error) } else { error.into() }
/// }
/// ```
#[derive(Debug, thiserror::Error)]
#[error("the call was not sent")]
pub struct NotSent(#[source] Failure);

impl NotSent {
    /// The failure to return. Return it as it is: inside another error it means "no answer".
    pub fn because(cause: impl Into<Failure>) -> Failure {
        Box::new(Self(cause.into()))
    }
}

/// A call had not answered when its time was up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no answer within {0:?}")]
pub struct TimedOut(pub(crate) Duration);

/// Whom a driver calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Party {
    /// The store.
    Store,
    /// The provider.
    Provider,
    /// The desk.
    Desk,
}

/// One call of a driver that failed.
pub struct FailedCall {
    /// Who was called.
    pub party: Party,
    /// The name of the trait's method.
    pub method: &'static str,
    /// For which operation. `list_due` has none.
    pub key: Option<Key>,
    pub(crate) cause: Failure,
}

impl FailedCall {
    /// The error as it was returned, or [`TimedOut`]. It may quote a payload.
    pub fn cause(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.cause
    }

    pub(crate) fn how(&self) -> &'static str {
        match &self.cause {
            cause if cause.is::<NotSent>() => "was not sent",
            cause if cause.is::<TimedOut>() => "timed out",
            _ => "failed",
        }
    }
}

impl fmt::Display for FailedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{:?}::{}` {}", self.party, self.method, self.how())?;
        self.key.iter().try_for_each(|key| write!(f, " for {key:?}"))
    }
}

impl fmt::Debug for FailedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FailedCall({self})")
    }
}

impl std::error::Error for FailedCall {}

/// Why a driver has no result.
#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    /// The store did not answer. There is no failed call if it gave an answer that cannot be right.
    #[error("the store did not answer; try again with the same key")]
    Store(#[source] Option<FailedCall>),
    /// Nothing was done.
    #[error(transparent)]
    Policy(#[from] InvalidPolicy),
}

/// Another name for [`DriverError`].
pub type StoreUnavailable = DriverError;

impl DriverError {
    /// The store's own error. It may quote a payload.
    pub fn cause(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        match self {
            Self::Store(call) => call.as_ref().map(FailedCall::cause),
            Self::Policy(_) => None,
        }
    }
}

/// A [`Policy`](crate::Policy) under which no key could ever be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the policy's key_lifetime ({lifetime:?}) must exceed its key_margin ({margin:?}); shorten the margin, or \
     set key_lifetime to None so that no call is repeated"
)]
pub struct InvalidPolicy {
    pub(crate) lifetime: Duration,
    pub(crate) margin: Duration,
}

/// A part of a [`Key`] is empty, which would merge unrelated operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {0} of an idempotency key must not be empty")]
pub struct EmptyKeyPart(pub(crate) &'static str);
