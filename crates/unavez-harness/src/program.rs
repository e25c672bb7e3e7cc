//! The declared code, as the engine sees it.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use unavez_engine::{
    Env, Field, Halt, Labels, ModelError, Outcome, Packed, Program, Served, Spec, Stop, Value, View,
};

use crate::attempt::{Body, Duty, Local, Tree};
use crate::service::{Code, Method, State};
use crate::shared::{Place, Requests, Sources};
use crate::value::{AnyValue, Interner, hash_of, lock};
use crate::watchdog::Watchdog;
use crate::{World, mistakes, show};

/// How often the first step of each kind is repeated. A coin would show all but once in 2^32 times.
const REPEATS_WHEN_NEW: usize = 32;

/// Some code, with the place of its declaration.
pub(crate) struct Declared<T> {
    pub place: Place,
    pub body: T,
}

pub(crate) type Condition = Box<dyn Fn(&World) -> bool + Send + Sync>;

/// A call as the engine has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Envelope {
    pub method: Method,
    /// The engine suspends the whole attempt at a call, which is right only if it has no other.
    pub may_block: bool,
}

/// The lists of code match those of the [`Spec`].
pub(crate) struct Model {
    pub id: u64,
    pub spec: Spec,
    pub requests: Requests,
    pub roles: Vec<Declared<Box<dyn Body>>>,
    /// Each service's events.
    pub services: Vec<Declared<Vec<Code>>>,
    pub predicates: Vec<Declared<Condition>>,
    pub max_calls: usize,
    pub sources: Sources,
    pub values: Interner,
    pub tree: Tree,
    pub watchdog: Watchdog,
    /// The hashes of the kinds of step that have run.
    pub familiar: Mutex<HashSet<u64>>,
    pub cancel: Arc<AtomicBool>,
    /// Why the search was cancelled.
    pub gave_up: OnceLock<ModelError>,
    /// A service's code that is no function. The engine may miss that, or trip over it.
    pub unsteady: OnceLock<ModelError>,
}

impl Model {
    pub fn at(&self, place: Place, mistake: ModelError) -> ModelError {
        ModelError { site: Some(self.sources.site(place)), ..mistake }
    }

    pub fn give_up(&self, why: ModelError) {
        self.gave_up.get_or_init(|| why);
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// How often to run a step of this kind again, to see that it goes the same way.
    pub fn repeats(&self, kind: impl Hash) -> usize {
        if lock(&self.familiar).insert(hash_of(&kind)) { REPEATS_WHEN_NEW } else { 1 }
    }
}

impl Program for Model {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn start(&self, role: usize, request: Option<usize>, env: &mut dyn Env) -> Result<Stop, Halt> {
        Local::start(self, Duty { role, request }, env)
    }

    fn resume(&self, local: View, reply: Option<View>, env: &mut dyn Env) -> Result<Stop, Halt> {
        let reply = reply.map(|reply| self.values.unpack(reply.bytes));
        self.values.unpack::<Local>(local.bytes).resume(self, reply, env)
    }

    fn serve(&self, service: usize, state: View, call: View, env: &mut dyn Env) -> Result<Served, Halt> {
        let Envelope { method, may_block } = self.values.unpack(call.bytes);
        let job = crate::serve::Job { service, name: method.name, code: &method.run, in_event: false };
        match self.run(&job, state, env) {
            Ok((state, reply)) => {
                let reply = Packed { bytes: self.values.pack(reply), opaques: Vec::new() };
                Ok(Served { state, reply: Some(reply), error_if_late: None })
            }
            Err(Halt::Blocked) if !may_block => {
                Err(mistakes::blocks_among_others(&format!("{method:?}")).into())
            }
            Err(halt) => Err(halt),
        }
    }

    fn event(&self, service: usize, event: usize, state: View, env: &mut dyn Env) -> Result<Packed, Halt> {
        let (name, code) = (&self.spec.services[service].events[event], &self.services[service].body[event]);
        Ok(self.run(&crate::serve::Job { service, name, code, in_event: true }, state, env)?.0)
    }

    fn predicate(&self, predicate: usize, states: &[View], env: &mut dyn Env) -> Result<bool, Halt> {
        let states = states.iter().map(|state| self.values.unpack::<State>(state.bytes).value).collect();
        let world = World { harness: self.id, states, read: 0.into() };
        let result = self.evaluate(predicate, &world);
        (0..world.states.len()).filter(|at| world.read.get() & 1 << at != 0).for_each(|at| env.reads(at));
        result
    }

    fn show_call(&self, _: usize, call: View, _: Labels) -> (String, Vec<Value>) {
        let Envelope { method, .. } = self.values.unpack(call.bytes);
        (method.name.to_owned(), show::arguments(&method.arguments))
    }

    fn show_reply(&self, reply: View, _: Labels) -> Outcome {
        show::reply(&self.values.unpack::<AnyValue>(reply.bytes))
    }

    fn show_state(&self, _: usize, state: View, _: Labels) -> Vec<Field> {
        show::fields(&self.values.unpack::<State>(state.bytes).value)
    }

    fn show_local(&self, local: View, _: Labels) -> Vec<Field> {
        vec![Field { name: "replies".to_owned(), value: self.values.unpack::<Local>(local.bytes).replies() }]
    }
}
