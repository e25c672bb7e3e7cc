//! Stripe.

use serde::Deserialize;

use super::{Argument, Arguments, Contract, ContractError, handle};
use crate::{Call, Harness, Operation};

/// The `stripe` contract: keys that replay errors too, 500s that may still charge, a search that lags, and an
/// SDK that resends. A charge that has succeeded is the action, and its refund reverses it.
pub struct Stripe(Contract);

handle!(Stripe);

/// A PaymentIntent, a charge or a refund.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct StripeObject {
    /// Stripe's name for it.
    pub id: String,
    /// Such as `succeeded`, `pending` or `failed`.
    pub status: String,
}

impl Harness {
    /// Adds a [`Stripe`] account.
    #[track_caller]
    pub fn stripe(&mut self, name: &str) -> Stripe {
        self.contract(name, "stripe", "Stripe()").into()
    }
}

/// For a contract that was made with options, such as `Stripe(resends=False)`.
impl From<Contract> for Stripe {
    fn from(contract: Contract) -> Self {
        Self(contract)
    }
}

fn keyed(arguments: Arguments, key: Option<&str>) -> Arguments {
    key.into_iter().fold(arguments, |arguments, key| arguments.named("idempotency_key", key))
}

fn about(operation: impl Into<Operation>) -> Arguments {
    Arguments::new().add(Argument::Id(operation.into()))
}

impl Stripe {
    /// Creates a PaymentIntent, and with `confirm` takes the money in the same call.
    #[track_caller]
    pub fn create_payment_intent(
        &self,
        operation: impl Into<Operation>,
        confirm: bool,
        key: Option<&str>,
    ) -> Call<StripeObject, ContractError> {
        self.0.call(
            "create_payment_intent",
            keyed(Arguments::new().operation(operation), key).named("confirm", confirm),
        )
    }

    /// Takes the money of a PaymentIntent.
    #[track_caller]
    pub fn confirm_payment_intent(&self, id: &str, key: Option<&str>) -> Call<StripeObject, ContractError> {
        self.0.call("confirm_payment_intent", keyed(Arguments::new().with(id), key))
    }

    /// Cancels a PaymentIntent, unless it has succeeded.
    #[track_caller]
    pub fn cancel_payment_intent(&self, id: &str, key: Option<&str>) -> Call<StripeObject, ContractError> {
        self.0.call("cancel_payment_intent", keyed(Arguments::new().with(id), key))
    }

    /// A PaymentIntent as it is now.
    #[track_caller]
    pub fn retrieve_payment_intent(&self, id: &str) -> Call<StripeObject, ContractError> {
        self.0.call("retrieve_payment_intent", Arguments::new().with(id)).only_reading()
    }

    /// The PaymentIntents for an operation, newest first, with no lag. More may be on their way.
    #[track_caller]
    pub fn list_payment_intents(
        &self,
        operation: impl Into<Operation>,
    ) -> Call<Vec<StripeObject>, ContractError> {
        self.0.call("list_payment_intents", about(operation)).only_reading()
    }

    /// The same from an index that can lag.
    #[track_caller]
    pub fn search_payment_intents(
        &self,
        operation: impl Into<Operation>,
    ) -> Call<Vec<StripeObject>, ContractError> {
        self.0.call("search_payment_intents", about(operation)).only_reading()
    }

    /// Charges the card, through the older endpoint.
    #[track_caller]
    pub fn create_charge(
        &self,
        operation: impl Into<Operation>,
        key: Option<&str>,
    ) -> Call<StripeObject, ContractError> {
        self.0.call("create_charge", keyed(Arguments::new().operation(operation), key))
    }

    /// Refunds one charge of the operation. The refund may be pending, and may fail.
    #[track_caller]
    pub fn create_refund(
        &self,
        operation: impl Into<Operation>,
        key: Option<&str>,
    ) -> Call<StripeObject, ContractError> {
        self.0.call("create_refund", keyed(about(operation), key))
    }
}
