//! One service of the language, for attempts that are written in another.

use std::fmt::{self, Debug};
use std::sync::Arc;

use unavez_engine::{Env, Halt, Opaque, Packed, Request, Service, Services, Value, View};

use crate::load::{Bundle, Imports, Recipe};
use crate::vm::Machine;
use crate::{LoadError, Model, Options};

/// The code through which a call is made. Its `guard` is that of the `with` block that the call is in.
const CALLER: &str = "
def _call(method, arguments, keywords, guard):
    try:
        return False, method(*arguments, **keywords), guard
    except Exception as error:
        return True, error, guard

def _function(call, name):
    return lambda *arguments: call(name, arguments)

@handler(does=[], may=[hosted])
def _receive(req):
    return DONE
";

/// The front end whose attempts call a [`Hosted`] service. It names what the language has no values for
/// by texts of its own.
pub trait Guest: Debug + Send + Sync {
    /// How to show this text, if it is such a name.
    fn show(&self, text: &str) -> Option<Value>;

    /// Runs a function, which was an argument as `Record("function", [name])`.
    fn call(&self, name: &str, arguments: &[Value]) -> Value;
}

/// A service with its client. A call runs just as from a model's attempt, so it is resent and loses its
/// connection in the same ways.
///
/// The opaque values that an attempt knows are a list, in which [`Value::Random`] is a position.
pub struct Hosted(Model);

/// What one attempt's client keeps between two calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Session {
    /// Its `with` block has lost the connection.
    pub(crate) is_closed: bool,
    /// What it has read, for finding lost updates.
    pub(crate) reads: Vec<u8>,
}

/// A call of a method.
pub struct Invocation<'a> {
    /// Its name. `__exit__` ends a block.
    pub method: &'a str,
    /// [`Value::Named`] ones come last.
    pub arguments: &'a [Value],
    /// Whether it is in a `with` block on the service.
    pub in_block: bool,
}

/// How far a call has come.
pub enum Progress {
    /// The client sends this to the service, and is suspended.
    Sends {
        /// For [`Services::serve`].
        call: Packed,
        /// For [`Hosted::go_on`].
        client: Packed,
        /// As in [`Stop::Call`](unavez_engine::Stop::Call).
        inert: bool,
    },
    /// The call has ended.
    Ends(Result<Value, Raised>, Session),
}

/// An exception.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Raised {
    /// Its class, and then every other that it is an instance of.
    pub classes: Vec<String>,
    /// What it was made with.
    pub arguments: Vec<Value>,
}

impl Debug for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.arguments[..] {
            [] => f.write_str(&self.classes[0]),
            arguments => write!(f, "{}", Value::Record(self.classes[0].clone(), arguments.to_vec())),
        }
    }
}

impl Hosted {
    /// Loads a text that makes one service, as `hosted`. The requests' ids and payloads are texts.
    pub fn load(
        name: &str,
        text: &str,
        requests: &[Request],
        guest: Arc<dyn Guest>,
    ) -> Result<Self, LoadError> {
        let declared = requests.iter().enumerate().map(|(at, request)| {
            let payload =
                if request.payload.is_empty() { Value::Absent } else { request.payload.as_str().into() };
            format!("request({}, payload={payload}, number={at})\n", Value::from(&*request.id))
        });
        let text = format!("{text}\n{}{CALLER}", declared.collect::<String>());
        let (imports, options) = (&Imports::Bundle(Bundle::default()), &Options::default());
        let recipe = Recipe { name, text: &text, imports, options, expectations: false, has_guest: true };
        let mut model = Model::new(&recipe)?;
        let world = &mut model.image.world;
        world.requests.truncate(requests.len());
        world
            .requests
            .iter_mut()
            .zip(requests)
            .for_each(|(ours, theirs)| ours.spec.label.clone_from(&theirs.label));
        world.services[0].name = name.to_owned();
        world.statements.fill(None);
        world.guest = Some(guest);
        Ok(Self(model))
    }

    /// Its declaration, and the kinds of fault that its code names.
    pub fn declaration(&self) -> (&Service, &[String]) {
        (&self.0.spec.services[0], &self.0.spec.service_faults)
    }

    /// The service itself, as number 0.
    pub fn services(&self) -> &dyn Services {
        &self.0
    }

    /// Begins a call.
    pub fn call(
        &self,
        call: &Invocation,
        session: &Session,
        known: &mut Vec<Opaque>,
        env: &mut dyn Env,
    ) -> Result<Progress, Halt> {
        Machine::new(&self.0.image, env).execute(|machine| machine.call_for_guest(call, session, known))
    }

    /// Goes on with one. No reply is a timeout.
    pub fn go_on(
        &self,
        client: View,
        reply: Option<View>,
        known: &mut Vec<Opaque>,
        env: &mut dyn Env,
    ) -> Result<Progress, Halt> {
        Machine::new(&self.0.image, env).execute(|machine| machine.go_on_for_guest(client, reply, known))
    }
}
