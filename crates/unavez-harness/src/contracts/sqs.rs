//! Amazon SQS.

use std::fmt::Display;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Arguments, Contract, ContractError, handle, ignore, text};
use crate::{Call, Harness};

/// A queue of the `sqs` contract, whose messages are `M`s. A message that is not deleted comes back.
pub struct Sqs<M>(Contract, PhantomData<fn() -> M>);

handle!(Sqs<M>);

impl Harness {
    /// Adds a standard [`Sqs`] queue: at least once, in any order.
    #[track_caller]
    pub fn sqs<M>(&mut self, name: &str) -> Sqs<M> {
        self.contract(name, "sqs", "StandardQueue()").into()
    }

    /// Adds a FIFO [`Sqs`] queue: in order within a group, and deduplicated for a while.
    #[track_caller]
    pub fn sqs_fifo<M>(&mut self, name: &str) -> Sqs<M> {
        self.contract(name, "sqs", "FifoQueue()").into()
    }
}

/// For a contract that was made with options, such as `StandardQueue(max_receive_count=2)`.
impl<M> From<Contract> for Sqs<M> {
    fn from(contract: Contract) -> Self {
        Self(contract, PhantomData)
    }
}

impl<M: Serialize + DeserializeOwned> Sqs<M> {
    /// SendMessage to a standard queue.
    #[track_caller]
    pub fn send(&self, body: &M) -> Call<(), ContractError> {
        self.0.send("send_message", Arguments::new().with(body), ignore)
    }

    /// SendMessage to a FIFO queue. A known deduplication id is accepted and dropped.
    #[track_caller]
    pub fn send_fifo(
        &self,
        body: &M,
        group: impl Display,
        deduplication_id: impl Display,
    ) -> Call<(), ContractError> {
        self.0.send(
            "send_message",
            Arguments::new().with(body).value(text(group)).value(text(deduplication_id)),
            ignore,
        )
    }

    /// ReceiveMessage: waits for a message and hides it. Returns it with its receipt handle.
    #[track_caller]
    pub fn receive(&self) -> Call<(M, ReceiptHandle), ContractError> {
        self.0.call("receive_message", Arguments::new())
    }

    /// DeleteMessage.
    #[track_caller]
    pub fn delete(&self, receipt: &ReceiptHandle) -> Call<(), ContractError> {
        self.0.send("delete_message", Arguments::new().with(receipt), ignore)
    }
}

/// What deletes a message that was received. It has a text form, for a trait that passes it as a `String`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
pub struct ReceiptHandle(serde_json::Value);

impl Display for ReceiptHandle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::str::FromStr for ReceiptHandle {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text)
    }
}
