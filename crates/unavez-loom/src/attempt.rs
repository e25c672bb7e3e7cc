//! What a thread tells the checker: its calls, and what they did.

use std::cell::Cell;
use std::fmt::{Debug, Display};
use std::panic::{Location, resume_unwind};

use unavez_engine::{self as engine, Access, Action, Call, Deed, Effect, ModelError, Step, Transit};
use unavez_harness::shared::{self, Place, lock};

use crate::execution::{Abort, Execution};
use crate::{Operation, sight};

/// How many calls a crashed attempt is refused before it is unwound.
const MAX_REFUSALS: usize = 100;

/// The attempt has crashed. Pass this on with `?`: no later call runs, and no answer is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the attempt has crashed")]
pub struct Crashed;

/// One run of the handler or of a job. It can crash before each call, and before it answers.
///
/// Its providers and its operator need no declaration: a name is enough.
pub struct Attempt<'a> {
    execution: &'a Execution,
    pub(crate) who: engine::Attempt,
    /// How many crash points it passes before it crashes.
    fuse: Option<usize>,
    pub(crate) passed: Cell<usize>,
    /// How often it has been told that it has crashed.
    refusals: Cell<usize>,
    /// Loom's count of points when its last call ended.
    points: Cell<u64>,
}

impl<'a> Attempt<'a> {
    pub(crate) fn new(execution: &'a Execution, who: engine::Attempt, fuse: Option<usize>) -> Self {
        Self { execution, who, fuse, passed: 0.into(), refusals: 0.into(), points: sight::points().into() }
    }

    /// Runs `work` as a step that traces show as `service.method(arguments) → result`. Other
    /// threads run in the middle of it wherever it uses one of loom's primitives.
    #[track_caller]
    pub fn call<T: Debug>(
        &self,
        service: &str,
        method: &str,
        arguments: impl Debug,
        work: impl FnOnce() -> T,
    ) -> Result<T, Crashed> {
        let (sight, name) = (&self.execution.shared.sight, [service.to_owned(), method.to_owned()]);
        self.record(service, method, arguments, || {
            if lock(sight).needs_help(&name) {
                self.execution.touch_world();
            }
            let (before, result, after) = (sight::points(), work(), sight::points());
            let site = self.execution.log().open_call(&self.who).and_then(|step| step.site);
            lock(sight).note_call(name, site, after > before);
            result
        })
    }

    /// Inside a [`call`](Self::call), notes that it read `value` under `key`. Notes change no
    /// verdict; from them a report works out the name of a bug.
    pub fn read(&self, key: impl Debug, value: Option<impl Debug>) {
        self.note(access("rows", key, value));
    }

    /// Inside a [`call`](Self::call), notes that it replaced `before` with `value` under `key`.
    pub fn wrote<V: Debug>(&self, key: impl Debug, before: Option<V>, value: Option<V>) {
        let before = before.map(|before| shared::value(&before));
        self.note(Access { write: true, before, ..access("rows", key, value) });
    }

    /// The provider performs the action, each time that it is asked.
    #[track_caller]
    pub fn act(&self, provider: &str, operation: impl Into<Operation>) -> Result<(), Crashed> {
        let operation = operation.into();
        self.record(provider, "act", &operation, || {
            self.execution.touch_world();
            self.perform(provider, &operation);
        })
    }

    /// The provider performs the action, unless it has been given this key before.
    #[track_caller]
    pub fn act_with_key(
        &self,
        provider: &str,
        operation: impl Into<Operation>,
        key: impl Display,
    ) -> Result<(), Crashed> {
        let (operation, key) = (operation.into(), key.to_string());
        self.record(provider, "act", (&operation, format_args!("key={key:?}")), || {
            self.execution.touch_world();
            let is_new = self.execution.log().keys.insert([provider.to_owned(), key.clone()]);
            self.note(access("keys", &key, (!is_new).then_some(true)));
            if is_new {
                self.note(Access { write: true, ..access("keys", &key, Some(true)) });
                self.perform(provider, &operation);
            }
        })
    }

    /// Whether the provider has acted for the operation's id so far.
    #[track_caller]
    pub fn find(&self, provider: &str, operation: impl Into<Operation>) -> Result<bool, Crashed> {
        let operation = operation.into();
        self.record(provider, "find", &operation, || {
            self.execution.touch_world();
            let found = self.has_acted(provider, &operation);
            self.note(access("done", operation.id(), found.then_some(true)));
            found
        })
    }

    /// Hands the operation's id to a person.
    #[track_caller]
    pub fn escalate(&self, operator: &str, operation: impl Into<Operation>) -> Result<(), Crashed> {
        let operation = operation.into();
        self.record(operator, "review", &operation, || {
            self.deed(Deed::Escalate, self.execution.shared.requests.with_id(&operation));
        })
    }

    pub(crate) fn crash_point(&self, place: Place) -> Result<(), Crashed> {
        lock(&self.execution.shared.sight).sees_between_calls |= sight::points() > self.points.get();
        if self.fuse != Some(self.passed.get()) {
            self.passed.update(|passed| passed + 1);
            return Ok(());
        }
        match self.refusals.replace(self.refusals.get() + 1) {
            0 => self
                .execution
                .log()
                .schedule
                .push(Step { faults: vec!["crash".to_owned()], ..self.step(Action::Crash, place) }),
            MAX_REFUSALS => resume_unwind(Box::new(Crashed)),
            _ => {}
        }
        Err(Crashed)
    }

    pub(crate) fn has_crashed(&self) -> bool {
        self.refusals.get() > 0
    }

    pub(crate) fn step(&self, action: Action, place: Place) -> Step {
        Step {
            site: Some(self.execution.shared.sources.site(place)),
            ..Step::new(Some(self.who.clone()), action)
        }
    }

    #[track_caller]
    fn record<T: Debug>(
        &self,
        service: &str,
        method: &str,
        arguments: impl Debug,
        work: impl FnOnce() -> T,
    ) -> Result<T, Crashed> {
        let place = Location::caller();
        self.crash_point(place)?;
        let call = Call {
            service: service.to_owned(),
            method: method.to_owned(),
            arguments: shared::arguments(&arguments),
        };
        let step = self.step(Action::Call { call, transit: Transit::Delivered, outcome: None }, place);
        self.execution.log().open.push(step);
        let result = work();
        self.points.set(sight::points());
        let shown = shared::reply(&result);
        let mut log = self.execution.log();
        let mut step = log.close(&self.who).expect("it was opened above");
        if self.has_crashed() {
            return Err(Crashed);
        }
        if let Action::Call { outcome, .. } = &mut step.action {
            *outcome = Some(shown);
        }
        log.schedule.push(step);
        Ok(result)
    }

    fn has_acted(&self, provider: &str, operation: &Operation) -> bool {
        let spec = &self.execution.shared.spec;
        let is_it = |label| spec.request(label).is_some_and(|request| request.id == operation.id());
        self.execution.log().actions(provider).any(is_it)
    }

    fn perform(&self, provider: &str, operation: &Operation) {
        let shared = &self.execution.shared;
        let unlisted = || {
            let mistake =
                ModelError::new(format!("`{provider}` performs an action, but `Done` does not promise it"));
            Err(mistake.help(format!("add `.does({provider:?})`")))
        };
        let is_listed = shared.spec.services.iter().any(|service| service.name == provider);
        let before = self.has_acted(provider, operation).then(|| shared::value(&true));
        self.note(Access { write: true, before, ..access("done", operation.id(), Some(true)) });
        self.deed(Deed::Act, if is_listed { shared.requests.asking_for(operation) } else { unlisted() });
    }

    fn deed(&self, deed: Deed, request: Result<usize, ModelError>) {
        let shared = &self.execution.shared;
        let mut log = self.execution.log();
        let step = log.open_call(&self.who).expect("deeds are done in calls");
        match request {
            Ok(at) => step.effects.push(Effect {
                deed,
                request: shared.spec.requests[at].label.clone(),
                part: None,
            }),
            Err(mistake) => {
                let site = step.site;
                drop(log);
                shared.abandon(Abort::Mistake(ModelError { site, ..mistake }))
            }
        }
    }

    fn note(&self, access: Access) {
        if let Some(step) = self.execution.log().open_call(&self.who) {
            step.accesses.push(access);
        }
    }
}

fn access(field: &str, key: impl Debug, value: Option<impl Debug>) -> Access {
    Access::read(field, Some(shared::value(&key)), value.map(|value| shared::value(&value)))
}
