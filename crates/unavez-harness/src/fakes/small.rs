//! A person, a queue, and a source of fresh numbers.

use std::marker::PhantomData;

use super::{nothing, returned};
use crate::contracts::{Argument, blob, handle, unblob};
use crate::{Arguments, Call, Contract, Fake, Fault, Harness, Operation, Service, ServiceId, Value};

/// A person who waits until nothing is in flight, finds out what happened and settles it.
pub struct Operator(Contract);

/// An unordered at-least-once queue of `M`s. A message that is not acknowledged comes back.
pub struct Queue<M>(Contract, PhantomData<fn() -> M>);

handle!(Operator);
handle!(Queue<M>);

/// Numbers that never repeat, such as a database's ids.
///
/// Each number makes a new state, so a search ends only if the code draws few in a run without
/// faults.
///
/// ```
/// use unavez_harness::{Answer, Harness};
///
/// let mut harness = Harness::new();
/// let (payments, uuids) = (harness.provider("payments"), harness.counter("uuids"));
/// let charge = async move |request: unavez_harness::Request| {
///     payments.act_with_key(&request, uuids.next().await).await?;
///     Ok(Answer::Done)
/// };
/// harness.handler("charge", charge).does(payments);
/// assert_eq!(harness.explore().findings()[0].to_string(), "duplicate-action with crash (unstable-key)");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Counter(Service<u64>);

impl Harness {
    /// Adds an [`Operator`].
    #[track_caller]
    pub fn operator(&mut self, name: &str) -> Operator {
        Operator(self.contract(name, "prelude", "Operator()"))
    }

    /// Adds an empty [`Queue`].
    #[track_caller]
    pub fn queue<M: Value>(&mut self, name: &str) -> Queue<M> {
        Queue(self.contract(name, "prelude", "Queue()"), PhantomData)
    }

    /// Adds a [`Counter`], whose calls never time out.
    #[track_caller]
    pub fn counter(&mut self, name: &str) -> Counter {
        let counter = Counter(self.service(name, 0));
        let network = [Fault::LostRequest, Fault::LostReply, Fault::LateRequest];
        self.assume_no_at(counter, network, "its numbers are made inside the process");
        counter
    }
}

impl Operator {
    /// Hands the operation's id to the person.
    #[track_caller]
    pub fn review(&self, operation: impl Into<Operation>) -> Call<()> {
        self.0.send("review", Arguments::new().add(Argument::Id(operation.into())), nothing)
    }
}

impl<M: Value> Queue<M> {
    /// Adds a message.
    #[track_caller]
    pub fn send(&self, message: M) -> Call<()> {
        self.0.send("send", Arguments::new().value(blob(message)), nothing)
    }

    /// Waits for a message and takes it. Any of those that are ready may come first.
    #[track_caller]
    pub fn receive(&self) -> Call<M> {
        self.0.send("receive", Arguments::new(), |reply| {
            Ok(unblob(&returned(reply)?).expect("only `send` adds messages"))
        })
    }

    /// Removes a message for good, if this attempt still holds it.
    #[track_caller]
    pub fn ack(&self, message: M) -> Call<()> {
        self.0.send("ack", Arguments::new().value(blob(message)), nothing)
    }
}

impl Counter {
    /// 1, and then one more than any attempt has had.
    #[track_caller]
    pub fn next(&self) -> impl Future<Output = u64> + Send + use<> {
        let call = self.0.call("next", (), |last, _, ()| {
            *last += 1;
            *last
        });
        async { call.await.unwrap_or_default() }
    }
}

impl Fake for Counter {
    fn id(&self) -> ServiceId {
        self.0.id()
    }
}
