//! Steps and states as JSON has them: every value is text.
//!
//! Saved reports hold these steps, so a new field needs a default, and an old one keeps its meaning.
//! The engine's own types are free to change.

use serde::{Deserialize, Serialize, Serializer};
use unavez_engine::{self as engine, Answer, Deed, RoleKind, Site, Snapshot, Step, Value};

use crate::run::field_name;

/// A [`Step`] in the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JsonStep {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    attempt: Option<Attempt>,
    #[serde(flatten)]
    action: Action,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    faults: Vec<String>,
    #[serde(flatten)]
    site: Option<Site>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    picks: Vec<Pick>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    accesses: Vec<Access>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    effects: Vec<Effect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ending: Option<Ending>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    raised_at: Option<Site>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    process: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also_crashed: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    time: Option<engine::StepTime>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Attempt {
    name: String,
    role: String,
    kind: RoleKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    request: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    process: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum Action {
    Start,
    Call {
        #[serde(flatten)]
        call: Call,
        transit: Transit,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outcome: Option<Outcome>,
    },
    Pause,
    Sleep {
        duration: engine::Seconds,
    },
    Arrive {
        #[serde(flatten)]
        call: Call,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outcome: Option<Outcome>,
    },
    Event {
        service: String,
        event: String,
    },
    Return {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        answer: Option<Answer>,
    },
    Crash,
    GiveUp {
        request: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Call {
    service: String,
    method: String,
    arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Transit {
    Delivered,
    LostRequest,
    LostReply,
    LateRequest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Returned(String),
    Raised(String),
    Waits,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Ending {
    Finished,
    Raised(String),
    Assertion { message: String, site: Option<Site> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Pick {
    value: String,
    among: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Access {
    field: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    write: bool,
    value: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Effect {
    deed: Deed,
    request: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    part: Option<String>,
}

/// A [`Snapshot`] as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct JsonState {
    services: Vec<(String, Vec<Field>)>,
    requests: Vec<engine::Standing>,
    attempts: Vec<Suspended>,
    in_flight: Vec<Call>,
    settled: bool,
    unmet_goals: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Field {
    name: String,
    value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Suspended {
    attempt: Attempt,
    site: Site,
    call: Option<Call>,
    blocked: bool,
    locals: Vec<Field>,
}

/// For a field that holds one of the engine's steps.
pub(crate) fn serialize_step<S: Serializer>(step: &Step, serializer: S) -> Result<S::Ok, S::Error> {
    JsonStep::from(step).serialize(serializer)
}

pub(super) fn json_steps(steps: &[Step]) -> Vec<JsonStep> {
    steps.iter().map(JsonStep::from).collect()
}

impl From<&Step> for JsonStep {
    fn from(step: &Step) -> Self {
        let text = |value: &Option<Value>| value.as_ref().map(Value::to_string);
        let outcome = |outcome: &Option<engine::Outcome>| {
            outcome.as_ref().map(|outcome| match outcome {
                engine::Outcome::Returned(value) => Outcome::Returned(value.to_string()),
                engine::Outcome::Raised(error) => Outcome::Raised(error.to_string()),
                engine::Outcome::Waits => Outcome::Waits,
            })
        };
        let action = match &step.action {
            engine::Action::Start => Action::Start,
            engine::Action::Call { call, transit, outcome: result } => {
                let transit = TRANSITS.iter().find(|(_, own)| own == transit).expect("all are listed").0;
                Action::Call { call: call.into(), transit, outcome: outcome(result) }
            }
            engine::Action::Arrive { call, outcome: result } => {
                Action::Arrive { call: call.into(), outcome: outcome(result) }
            }
            engine::Action::Event { service, event } => {
                Action::Event { service: service.clone(), event: event.clone() }
            }
            engine::Action::Return { answer } => Action::Return { answer: *answer },
            engine::Action::Crash => Action::Crash,
            engine::Action::Pause => Action::Pause,
            engine::Action::Sleep { duration } => Action::Sleep { duration: *duration },
            engine::Action::GiveUp { request } => Action::GiveUp { request: request.clone() },
        };
        let pick = |pick: &engine::Pick| Pick { value: pick.value.to_string(), among: pick.among };
        let access = |access: &engine::Access| Access {
            field: field_name(access),
            key: text(&access.key),
            write: access.write,
            value: text(&access.value),
            before: text(&access.before),
        };
        let effect = |effect: &engine::Effect| Effect {
            deed: effect.deed,
            request: effect.request.clone(),
            part: effect.part.clone(),
        };
        Self {
            attempt: step.attempt.as_ref().map(Attempt::from),
            action,
            time: step.time.clone(),
            process: step.process,
            also_crashed: step.also_crashed.iter().map(Attempt::from).collect(),
            faults: step.faults.clone(),
            site: step.site,
            raised_at: step.raised_at,
            picks: step.picks.iter().map(pick).collect(),
            accesses: step.accesses.iter().map(access).collect(),
            effects: step.effects.iter().map(effect).collect(),
            ending: step.ending.clone().map(|ending| match ending {
                engine::Ending::Finished => Ending::Finished,
                engine::Ending::Raised(exception) => Ending::Raised(exception),
                engine::Ending::Assertion { message, site } => Ending::Assertion { message, site },
            }),
        }
    }
}

/// Each value comes back as a symbol with its text, which is all that a replay compares.
impl From<JsonStep> for Step {
    fn from(step: JsonStep) -> Self {
        let value = |text: Option<String>| text.map(Value::Symbol);
        let call = |Call { service, method, arguments }| engine::Call {
            service,
            method,
            arguments: arguments.into_iter().map(Value::Symbol).collect(),
        };
        let outcome = |outcome: Option<Outcome>| {
            outcome.map(|outcome| match outcome {
                Outcome::Returned(text) => engine::Outcome::Returned(Value::Symbol(text)),
                Outcome::Raised(text) => engine::Outcome::Raised(Value::Symbol(text)),
                Outcome::Waits => engine::Outcome::Waits,
            })
        };
        let action = match step.action {
            Action::Start => engine::Action::Start,
            Action::Call { call: made, transit, outcome: result } => {
                let transit = TRANSITS.iter().find(|(own, _)| *own == transit).expect("all are listed").1;
                engine::Action::Call { call: call(made), transit, outcome: outcome(result) }
            }
            Action::Arrive { call: made, outcome: result } => {
                engine::Action::Arrive { call: call(made), outcome: outcome(result) }
            }
            Action::Event { service, event } => engine::Action::Event { service, event },
            Action::Return { answer } => engine::Action::Return { answer },
            Action::Crash => engine::Action::Crash,
            Action::Pause => engine::Action::Pause,
            Action::Sleep { duration } => engine::Action::Sleep { duration },
            Action::GiveUp { request } => engine::Action::GiveUp { request },
        };
        let attempt = |Attempt { name, role, kind, request, process }| engine::Attempt {
            name,
            role,
            kind,
            request,
            process,
        };
        let pick = |Pick { value, among }| engine::Pick { value: Value::Symbol(value), among };
        let access = |access: Access| engine::Access {
            field: access.field,
            path: Vec::new(),
            key: value(access.key),
            write: access.write,
            value: value(access.value),
            before: value(access.before),
        };
        let effect = |Effect { deed, request, part }| engine::Effect { deed, request, part };
        Self {
            process: step.process,
            time: step.time,
            also_crashed: step.also_crashed.into_iter().map(attempt).collect(),
            faults: step.faults,
            site: step.site,
            raised_at: step.raised_at,
            picks: step.picks.into_iter().map(pick).collect(),
            accesses: step.accesses.into_iter().map(access).collect(),
            effects: step.effects.into_iter().map(effect).collect(),
            ending: step.ending.map(|ending| match ending {
                Ending::Finished => engine::Ending::Finished,
                Ending::Raised(exception) => engine::Ending::Raised(exception),
                Ending::Assertion { message, site } => engine::Ending::Assertion { message, site },
            }),
            ..Step::new(step.attempt.map(attempt), action)
        }
    }
}

const TRANSITS: [(Transit, engine::Transit); 4] = [
    (Transit::Delivered, engine::Transit::Delivered),
    (Transit::LostRequest, engine::Transit::LostRequest),
    (Transit::LostReply, engine::Transit::LostReply),
    (Transit::LateRequest, engine::Transit::LateRequest),
];

impl From<&engine::Attempt> for Attempt {
    fn from(attempt: &engine::Attempt) -> Self {
        let engine::Attempt { name, role, kind, request, process } = attempt.clone();
        Self { name, role, kind, request, process }
    }
}

impl From<&engine::Call> for Call {
    fn from(call: &engine::Call) -> Self {
        let arguments = call.arguments.iter().map(Value::to_string).collect();
        Self { service: call.service.clone(), method: call.method.clone(), arguments }
    }
}

impl From<&Snapshot> for JsonState {
    fn from(state: &Snapshot) -> Self {
        let fields = |fields: &[engine::Field]| {
            fields
                .iter()
                .map(|field| Field { name: field.name.clone(), value: field.value.to_string() })
                .collect()
        };
        let suspended = |one: &engine::Suspended| Suspended {
            attempt: (&one.attempt).into(),
            site: one.site,
            call: one.call.as_ref().map(Call::from),
            blocked: one.blocked,
            locals: fields(&one.locals),
        };
        Self {
            services: state.services.iter().map(|(name, own)| (name.clone(), fields(own))).collect(),
            requests: state.requests.clone(),
            attempts: state.attempts.iter().map(suspended).collect(),
            in_flight: state.in_flight.iter().map(Call::from).collect(),
            settled: state.settled,
            unmet_goals: state.unmet_goals.clone(),
        }
    }
}
