//! State that outlives attempts, and the calls that reach it.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::panic::{Location, resume_unwind};
use std::sync::Arc;

use unavez_engine::Halt;

use crate::context::finding_callers;
use crate::shared::Place;
use crate::value::{AnyValue, hash_of};
use crate::{Arguments, Call, Context, Value, World, mistakes};

/// Which service a handle stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServiceId {
    pub(crate) harness: u64,
    pub(crate) index: usize,
}

/// A handle on a service. Implement it to use your own wrapper in declarations.
pub trait Fake {
    /// Which service it is.
    fn id(&self) -> ServiceId;
}

/// A handle on a fake of your own, whose state is an `S`.
///
/// ```
/// use unavez_harness::{Harness, Service, Timeout};
///
/// trait Stock {
///     async fn take(&self, count: u32) -> Result<bool, Timeout>;
/// }
///
/// impl Stock for Service<u32> {
///     async fn take(&self, count: u32) -> Result<bool, Timeout> {
///         self.call("take", count, |left, _, count| left.checked_sub(count).map(|rest| *left = rest).is_some())
///             .await
///     }
/// }
///
/// let mut harness = Harness::new();
/// let stock = harness.service("stock", 3);
/// harness.task("buy", async move || Ok(_ = stock.take(2).await?)).workers(2);
/// harness.invariant("one is left", move |world| *stock.state(world) >= 1);
/// harness.check();
/// ```
pub struct Service<S> {
    id: ServiceId,
    state: PhantomData<fn() -> S>,
}

impl<S> Clone for Service<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Service<S> {}

impl<S> fmt::Debug for Service<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Service").field(&self.id.index).finish()
    }
}

impl<S> Fake for Service<S> {
    fn id(&self) -> ServiceId {
        self.id
    }
}

impl<S: Value> Service<S> {
    pub(crate) fn new(id: ServiceId) -> Self {
        Self { id, state: PhantomData }
    }

    /// Calls a method, which runs without interruption. Traces show `name` and the arguments.
    ///
    /// Several arguments are a tuple. The method must capture nothing, so that they are all that it
    /// depends on; one that does fails to build:
    ///
    /// ```compile_fail
    /// let total = unavez_harness::Harness::new().service("total", 0);
    /// let amount = 5;
    /// total.call("add", (), move |total, _, ()| *total += amount);
    /// ```
    #[track_caller]
    pub fn call<A: Value, R: Value, M>(&self, name: &'static str, arguments: A, method: M) -> Call<R>
    where
        M: Fn(&mut S, &mut Context, A) -> R + Send + Sync + 'static,
    {
        Call::new(self.id, self.message(name, arguments, method))
    }

    #[track_caller]
    pub(crate) fn message<A: Value, R: Value, M>(
        &self,
        name: &'static str,
        arguments: A,
        method: M,
    ) -> Message
    where
        M: Fn(&mut S, &mut Context, A) -> R + Send + Sync + 'static,
    {
        const { assert!(size_of::<M>() == 0, "a method must capture nothing: pass values as its arguments") };
        let given = AnyValue::new(arguments);
        let arguments = given.clone();
        let run = Some(erase(move |state, context| method(state, context, given.get::<A>().clone())));
        Message::new(
            Location::caller(),
            self.id.index,
            Method { name, arguments, code: TypeId::of::<M>(), run },
        )
    }

    /// The state, for an invariant or a goal.
    pub fn state<'w>(&self, world: &'w World) -> &'w S {
        world.state(self.id)
    }
}

/// A service's state, with the slots of the [`Caller`](crate::Caller)s in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub value: AnyValue,
    pub callers: Vec<u32>,
}

impl State {
    pub fn new(value: impl Value) -> Self {
        let (value, callers) = finding_callers(|| AnyValue::new(value));
        Self { value, callers }
    }
}

/// A method or an event. From a state, it gives the next state and the reply.
pub(crate) type Code = Arc<dyn Fn(&State, &mut Context) -> (State, AnyValue) + Send + Sync>;

pub(crate) fn erase<S: Value, R: Value>(
    code: impl Fn(&mut S, &mut Context) -> R + Send + Sync + 'static,
) -> Code {
    Arc::new(move |state, context| {
        let mut state = state.value.get::<S>().clone();
        let reply = State::new(code(&mut state, context));
        if !reply.callers.is_empty() {
            resume_unwind(Box::new(Halt::from(mistakes::caller_in_reply())));
        }
        (State::new(state), reply.value)
    })
}

/// A method with its arguments.
#[derive(Clone)]
pub(crate) struct Method {
    pub name: &'static str,
    pub arguments: AnyValue,
    code: TypeId,
    /// `None` for a service of the model language, whose `arguments` are [`Arguments`].
    pub run: Option<Code>,
}

impl Method {
    pub fn hosted(name: &'static str, arguments: Arguments) -> Self {
        Self { name, arguments: AnyValue::new(arguments), code: TypeId::of::<Arguments>(), run: None }
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.code, &self.arguments) == (other.name, other.code, &other.arguments)
    }
}

impl Eq for Method {}

impl Hash for Method {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name, self.code, &self.arguments).hash(state);
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}",
            unavez_engine::Value::Record(self.name.into(), crate::show::arguments(&self.arguments))
        )
    }
}

/// A call as an attempt made it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Message {
    pub place: Place,
    pub service: usize,
    pub method: Method,
    /// Whether it is certain to change nothing and not to fail.
    pub inert: bool,
    /// Whether it is certain to keep none of its arguments.
    pub only_reads: bool,
}

impl Message {
    pub fn new(place: Place, service: usize, method: Method) -> Self {
        Self { place, service, method, inert: false, only_reads: false }
    }

    /// Whether it begins a transaction, or is made in one.
    pub fn is_of_a_transaction(&self) -> bool {
        let method = &self.method;
        method.run.is_none() && (method.name == "transaction" || method.arguments.get::<Arguments>().in_block)
    }

    /// All but its arguments.
    pub fn shape(&self) -> u64 {
        hash_of(&(self.place, self.service, self.method.name))
    }
}
