//! An outside system that performs the action.

use std::fmt::Display;

use super::{nothing, truth};
use crate::contracts::{Argument, handle, outcome, text};
use crate::value::AnyValue;
use crate::{Arguments, Call, Contract, Harness, Operation, Timeout, World};

/// An outside system that performs the action: a charge, a mail, a shipment.
///
/// ```
/// use unavez_harness::{Answer, Fault, Harness};
///
/// let mut harness = Harness::new();
/// let payments = harness.provider("payments");
/// let charge = async move |request: unavez_harness::Request| {
///     payments.act_with_key(&request, &request.id).await?;
///     Ok(Answer::Done)
/// };
/// harness.handler("charge", charge).does(payments);
/// harness.assume_no([Fault::KeyExpiry], "senders retry for an hour, and keys live for a day");
/// harness.check();
/// ```
pub struct Provider(Contract);

handle!(Provider);

/// Why a [`Provider`] did not confirm an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum ActError {
    /// There was no reply. It may have acted, and may still do so.
    #[error("Timeout")]
    Timeout,
    /// It refused for good, and nothing happened.
    #[error("Declined")]
    Declined,
    /// The key was already used with another payload.
    #[error("KeyMismatch")]
    KeyMismatch,
}

impl From<Timeout> for ActError {
    fn from(_: Timeout) -> Self {
        Self::Timeout
    }
}

fn acted(reply: Option<AnyValue>) -> Result<(), ActError> {
    outcome(reply).map(drop).map_err(|error| match error {
        _ if error.is("Declined") => ActError::Declined,
        _ if error.is("KeyMismatch") => ActError::KeyMismatch,
        _ => ActError::Timeout,
    })
}

impl Harness {
    /// Adds a [`Provider`] that acts whenever it is asked.
    #[track_caller]
    pub fn provider(&mut self, name: &str) -> Provider {
        Provider(self.contract(name, "prelude", "Provider()"))
    }

    /// Adds a [`Provider`] that may refuse for good, as a [`Fault::Decline`](crate::Fault::Decline).
    #[track_caller]
    pub fn declining_provider(&mut self, name: &str) -> Provider {
        Provider(self.contract(name, "prelude", "Provider(declines=True)"))
    }
}

impl Provider {
    /// Performs the action, each time that it is asked.
    #[track_caller]
    pub fn act(&self, operation: impl Into<Operation>) -> Call<(), ActError> {
        self.0.send("act", Arguments::new().operation(operation), acted)
    }

    /// Performs the action, unless the key is known: then it replays the key's first outcome. A key
    /// can be forgotten, as a [`Fault::KeyExpiry`](crate::Fault::KeyExpiry).
    #[track_caller]
    pub fn act_with_key(&self, operation: impl Into<Operation>, key: impl Display) -> Call<(), ActError> {
        self.0.send("act", Arguments::new().operation(operation).value(text(key)).called("key"), acted)
    }

    /// Searches for an action with the operation's id. It can miss one, as a
    /// [`Fault::StaleRead`](crate::Fault::StaleRead).
    #[track_caller]
    pub fn find(&self, operation: impl Into<Operation>) -> Call<bool> {
        self.0.send("find", Arguments::new().add(Argument::Id(operation.into())), truth).inert()
    }

    /// Reverses the action. Its key stays used, so acting with it again does nothing.
    #[track_caller]
    pub fn cancel(&self, operation: impl Into<Operation>) -> Call<()> {
        self.0.send("cancel", Arguments::new().add(Argument::Id(operation.into())), nothing)
    }

    /// Whether an action stands for this id, for an invariant or a goal.
    pub fn has_acted(&self, world: &World, id: &str) -> bool {
        world.attribute(crate::Fake::id(self), "done").children().any(|done| *done == id.into())
    }
}
