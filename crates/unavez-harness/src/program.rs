//! The declared code, as the engine sees it.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use unavez_engine::{
    Attempts, Env, Field, Halt, Labels, ModelError, Opaque, Outcome, Packed, Program, Served, Services, Spec,
    Stop, Value, View,
};
use unavez_lang::Hosted;

use crate::attempt::{Attempt, Body, Duty, Local, Tree, Utilities};
use crate::envelope::{Manner, Receipt};
use crate::serve::Job;
use crate::service::{Code, Method, State};
use crate::shared::{Place, Requests, Sources};
use crate::value::{AnyValue, Interner, hash_of, lock};
use crate::watchdog::Watchdog;
use crate::{Fault, World, show};

/// How often the first step of each kind is repeated. A coin would show all but once in 2^32 times.
const REPEATS_WHEN_NEW: usize = 32;

/// Some code, with the place of its declaration.
pub(crate) struct Declared<T> {
    pub place: Place,
    pub body: T,
}

pub(crate) type Condition = Box<dyn Fn(&World) -> bool + Send + Sync>;

pub(crate) enum ServiceBody {
    /// Its events. Each call brings its method along.
    Rust(Vec<Code>),
    /// A service of the model language, until it is loaded.
    Text(String),
    Hosted(Box<Hosted>),
}

/// The lists of code match those of the [`Spec`].
#[derive(Default)]
pub(crate) struct Model {
    pub id: u64,
    pub spec: Spec,
    pub requests: Requests,
    pub roles: Vec<Declared<Box<dyn Body>>>,
    pub services: Vec<Declared<ServiceBody>>,
    pub predicates: Vec<Declared<Condition>>,
    pub max_calls: usize,
    pub sources: Sources,
    pub values: Interner,
    pub tree: Tree,
    pub watchdog: Watchdog,
    pub utilities: Utilities,
    /// A bit for each utility that an attempt has asked for in vain.
    pub lacks: AtomicU8,
    /// Whether any attempt has drawn random bytes.
    pub draws: AtomicBool,
    /// Whether a slow call has met the limit on timers.
    pub has_cut_timers: AtomicBool,
    /// How the random values began that the test drew before it made the harness.
    pub drawn_before: Vec<String>,
    /// Why attempts may leave memory behind.
    pub leaks_because: Option<String>,
    /// The hashes of the kinds of step that have run.
    pub familiar: Mutex<HashSet<u64>>,
    pub cancel: Arc<AtomicBool>,
    /// Why the search was cancelled.
    pub gave_up: OnceLock<ModelError>,
    /// Code that is no function. The engine may miss that, or trip over it.
    pub unsteady: OnceLock<ModelError>,
}

impl Model {
    /// Gives a mistake this place, unless it has one.
    pub fn at(&self, place: Place, mistake: ModelError) -> ModelError {
        ModelError { site: mistake.site.or_else(|| Some(self.sources.site(place))), ..mistake }
    }

    /// Replaces a place in the model language's files, which the report does not have.
    pub fn here(&self, place: Option<Place>, halt: Halt) -> Halt {
        let site = place.map(|place| self.sources.site(place));
        match halt {
            Halt::Blocked => Halt::Blocked,
            Halt::Assertion { message, .. } => Halt::Assertion { message, site },
            Halt::Error(error) => ModelError { site, span: None, ..*error }.into(),
        }
    }

    pub fn hosted(&self, service: usize) -> &Hosted {
        self.as_hosted(service).expect("only a contract's handle makes such a call")
    }

    fn as_hosted(&self, service: usize) -> Option<&Hosted> {
        if let ServiceBody::Hosted(hosted) = &self.services[service].body { Some(hosted) } else { None }
    }

    pub fn give_up(&self, why: ModelError) {
        self.gave_up.get_or_init(|| why);
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// How often to run a step of this kind again, to see that it goes the same way.
    pub fn repeats(&self, kind: impl Hash) -> usize {
        if lock(&self.familiar).insert(hash_of(&kind)) { REPEATS_WHEN_NEW } else { 1 }
    }

    fn run_method(
        &self,
        service: usize,
        state: View,
        call: View,
        may_block: bool,
        env: &mut dyn Env,
    ) -> Result<Served, Halt> {
        if let Some(hosted) = self.as_hosted(service) {
            // A function that was passed to it is the user's code.
            let serve = || hosted.services().serve(0, state, call, env).map_err(|halt| self.here(None, halt));
            return self.guard(&self.spec.services[service].name, self.services[service].place, serve)?;
        }
        let Method { name, run, .. } = self.values.unpack(call.bytes);
        let code = &run.expect("a service in Rust is called with its code");
        let (state, reply) =
            self.run(&Job { service, name, code, in_event: false, may_block }, state, env)?;
        let reply = Packed { bytes: self.values.pack(reply), opaques: Vec::new() };
        Ok(Served { state, reply: Some(reply), error_if_late: None })
    }
}

impl Attempts for Model {
    fn start(&self, role: usize, request: Option<usize>, env: &mut dyn Env) -> Result<Stop, Halt> {
        Attempt::start(self, Duty { role, request }, env)
    }

    fn resume(&self, local: View, reply: Option<View>, env: &mut dyn Env) -> Result<Stop, Halt> {
        Attempt::resume(self, local, reply, env)
    }

    fn show_local(&self, local: View, _: Labels) -> Vec<Field> {
        let replies = self.values.unpack::<Local>(local.bytes).replies();
        vec![Field { name: "replies".to_owned(), value: show::spelled(&replies) }]
    }
}

impl Services for Model {
    fn serve(&self, service: usize, state: View, call: View, env: &mut dyn Env) -> Result<Served, Halt> {
        let (manner, call) = Manner::open(call);
        let is_paused = manner.is_timed && env.fault(Fault::Pause.name())?;
        let is_held_up = is_paused && env.choose(2)? == 1;
        let result = if is_held_up {
            Err(Halt::Blocked)
        } else {
            self.run_method(service, state, call, manner.may_block, env)
        };
        let mut served = match result {
            Err(Halt::Blocked) if !manner.may_block => {
                let state = Packed { bytes: state.bytes.to_vec(), opaques: state.opaques.to_vec() };
                Served { state, reply: None, error_if_late: None }
            }
            served => served?,
        };
        let has_run = served.reply.is_some();
        let states = if manner.is_watched {
            [state.bytes, &served.state.bytes].map(|it| hash_of(&it))
        } else {
            [0; 2]
        };
        let reply = served.reply.or_else(|| (!manner.may_block).then(Packed::default));
        served.reply = reply.map(|reply| Receipt { service, has_run, states, is_paused }.seal(reply));
        Ok(served)
    }

    fn event(&self, service: usize, event: usize, state: View, env: &mut dyn Env) -> Result<Packed, Halt> {
        let ServiceBody::Rust(events) = &self.services[service].body else {
            let place = Some(self.services[service].place);
            return self
                .hosted(service)
                .services()
                .event(0, event, state, env)
                .map_err(|halt| self.here(place, halt));
        };
        let name = &self.spec.services[service].events[event];
        Ok(self
            .run(&Job { service, name, code: &events[event], in_event: true, may_block: true }, state, env)?
            .0)
    }

    fn disconnect(&self, service: usize, closed: Opaque, late: Option<View>) -> Result<Packed, ModelError> {
        let late = late.map(|call| Manner::open(call).1);
        self.hosted(service).services().disconnect(0, closed, late).map(|call| Manner::PLAIN.seal(call))
    }

    fn show_call(&self, service: usize, call: View, labels: Labels) -> (String, Vec<Value>) {
        let (_, call) = Manner::open(call);
        if let Some(hosted) = self.as_hosted(service) {
            return hosted.services().show_call(0, call, labels);
        }
        let method: Method = self.values.unpack(call.bytes);
        (method.name.to_owned(), show::arguments(&method.arguments))
    }

    fn show_reply(&self, reply: View, labels: Labels) -> Outcome {
        let (receipt, reply) = Receipt::open(reply);
        match self.as_hosted(receipt.service) {
            _ if !receipt.has_run => Outcome::Returned(Value::symbol("(not yet)")),
            Some(hosted) => show::in_rust(hosted.services().show_reply(reply, labels)),
            None => show::reply(&self.values.unpack::<AnyValue>(reply.bytes)),
        }
    }

    fn show_state(&self, service: usize, state: View, labels: Labels) -> Vec<Field> {
        match self.as_hosted(service) {
            Some(hosted) => hosted.services().show_state(0, state, labels),
            None => show::fields(&self.values.unpack::<State>(state.bytes).value),
        }
    }
}

impl Program for Model {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn predicate(&self, predicate: usize, states: &[View], env: &mut dyn Env) -> Result<bool, Halt> {
        let seen = |(service, &state): (usize, &View)| match self.as_hosted(service) {
            _ if self.spec.services[service].local => None,
            Some(_) => {
                let labels = |opaque| {
                    Value::Random(state.opaques.iter().take_while(|&&it| it != opaque).count() as u32)
                };
                let fields = self.show_state(service, state, &labels).into_iter();
                Some(AnyValue::new(fields.map(|field| (field.name, field.value)).collect::<Vec<_>>()))
            }
            None => Some(self.values.unpack::<State>(state.bytes).value),
        };
        let world = World::new(self.id, (0..self.services.len()).zip(states).map(seen).collect());
        let result = self.evaluate(predicate, &world);
        world.services_read().for_each(|service| env.reads(service));
        result
    }
}
