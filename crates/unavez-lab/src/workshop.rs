//! The first lesson: each button is a whole attempt of `workshop.once`, and each counter is read
//! from the steps that the engine took.

use serde::{Deserialize, Serialize};
use unavez_engine::{
    Action, Answer, Attempt, Deed, Limits, MAX_FAULTS, Outcome, Program, RoleKind, Run, RunError, Spec, Step,
    Transit,
};
use unavez_report::Drawing;

use crate::document::Document;
use crate::refusal::Refusal;

/// The model's name among the examples.
pub const NAME: &str = "workshop";
/// A retry after an answer is a `duplicate` fault, so this must stay below the largest budget.
const MOST_PRESSES: usize = 60;

pub fn document() -> Document {
    Document::alone(NAME, include_str!("../lessons/workshop.once"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    Normal,
    /// A retry asks for the second request's units.
    Changed,
    /// The workshop's reply to the action is lost.
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Press {
    Send,
    Retry,
    Verify,
}

/// What came of a press.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Reply {
    Done,
    Reused,
    Rejected,
    Silence,
    Held,
    Found,
    NotFound,
    /// A retry before anything was sent.
    TooEarly,
}

#[derive(Serialize)]
struct Entry {
    press: Press,
    /// The units that it asked for.
    units: Option<String>,
    reply: Reply,
    #[serde(flatten)]
    counters: Counters,
}

#[derive(Serialize)]
struct Counters {
    attempts: usize,
    actions: usize,
    verifications: usize,
}

/// The lesson after some presses.
#[derive(Serialize)]
pub struct Bench {
    log: Vec<Entry>,
    #[serde(flatten)]
    counters: Counters,
    /// The units of each action at the workshop.
    prepared: Vec<String>,
    /// Whether sending the order again would bring a confirmation without an action.
    confirmation: bool,
    presses_left: usize,
    diagram: Option<String>,
}

pub fn bench(
    scenario: Scenario,
    presses: &[Press],
    drawing: Drawing,
    limits: &Limits,
) -> Result<Bench, Refusal> {
    let presses_left = MOST_PRESSES
        .checked_sub(presses.len())
        .ok_or_else(|| Refusal::Invalid(format!("the first lesson takes at most {MOST_PRESSES} presses")))?;
    let mut document = document();
    document.changes.faults = Some(MAX_FAULTS);
    let model = document.load()?;
    let spec = model.spec();
    let played = unavez_engine::simulate(&model, limits, |run| {
        let mut player = Player { spec, scenario, run };
        let log = presses.iter().map(|&press| player.press(press)).collect::<Result<_, _>>()?;
        let steps = player.run.steps();
        Ok(Bench {
            log,
            counters: counters(steps),
            prepared: actions(steps).filter_map(|label| Some(spec.request(label)?.payload.clone())).collect(),
            confirmation: player.clone().press(Press::Send)?.reply == Reply::Reused,
            presses_left,
            diagram: (!steps.is_empty()).then(|| drawing.steps(spec, steps)),
        })
    });
    played.map_err(|error| Refusal::running(&error, spec, drawing.narrow))
}

#[derive(Clone)]
struct Player<'a> {
    spec: &'a Spec,
    scenario: Scenario,
    run: Run<'a>,
}

impl Player<'_> {
    fn press(&mut self, press: Press) -> Result<Entry, RunError> {
        let before = self.run.steps().len();
        if press == Press::Retry && counters(self.run.steps()).attempts == 0 {
            return Ok(Entry {
                press,
                units: None,
                reply: Reply::TooEarly,
                counters: counters(self.run.steps()),
            });
        }
        let request = match press {
            Press::Verify => None,
            Press::Retry if self.scenario == Scenario::Changed => self.spec.requests.last(),
            Press::Send | Press::Retry => self.spec.requests.first(),
        };
        self.attempt(request.map(|request| &*request.label))?;
        let steps = self.run.steps();
        Ok(Entry {
            press,
            units: request.map(|request| request.payload.clone()),
            reply: if request.is_some() { answer(&steps[before..]) } else { search(&steps[before..]) },
            counters: counters(steps),
        })
    }

    /// Delivers a request, or with none starts the job, and runs that attempt to its end.
    fn attempt(&mut self, request: Option<&str>) -> Result<(), RunError> {
        let is_for = |attempt: &Attempt| attempt.request.as_deref() == request;
        self.take(|step| step.action == Action::Start && step.attempt.as_ref().is_some_and(is_for))?;
        let loses_reply = self.scenario == Scenario::Lost;
        while self.take(|step| match &step.action {
            Action::Call { transit, .. } if loses_reply && !step.effects.is_empty() => {
                *transit == Transit::LostReply
            }
            Action::Call { .. } | Action::Return { .. } => step.faults.is_empty(),
            _ => false,
        })? {}
        Ok(())
    }

    /// Takes the first such step, and says whether there was one.
    fn take(&mut self, wanted: impl Fn(&Step) -> bool) -> Result<bool, RunError> {
        let choice = self.run.choices().into_iter().find(|choice| wanted(&choice.step));
        choice.map_or(Ok(false), |choice| self.run.take(&choice).map(|()| true))
    }
}

/// The request of each action.
fn actions(steps: &[Step]) -> impl Iterator<Item = &str> {
    let effects = steps.iter().flat_map(|step| &step.effects);
    effects.filter(|effect| effect.deed == Deed::Act).map(|effect| &*effect.request)
}

fn counters(steps: &[Step]) -> Counters {
    let starts =
        steps.iter().filter(|step| step.action == Action::Start).filter_map(|step| step.attempt.as_ref());
    let count = |kind| starts.clone().filter(|attempt| attempt.kind == kind).count();
    Counters {
        attempts: count(RoleKind::Handler),
        actions: actions(steps).count(),
        verifications: count(RoleKind::Job),
    }
}

/// What the sender got from one attempt.
fn answer(steps: &[Step]) -> Reply {
    match steps.last().map(|step| &step.action) {
        Some(Action::Return { answer: Some(answer) }) => match answer {
            Answer::Done if actions(steps).next().is_some() => Reply::Done,
            Answer::Done => Reply::Reused,
            Answer::Rejected => Reply::Rejected,
            Answer::Accepted | Answer::Retry | Answer::Unknown => Reply::Held,
        },
        _ => Reply::Silence,
    }
}

/// What one verification learnt from the workshop.
fn search(steps: &[Step]) -> Reply {
    let found = |step: &Step| match &step.action {
        Action::Call { call, outcome: Some(Outcome::Returned(value)), .. } => {
            call.method == "find" && *value == true.into()
        }
        _ => false,
    };
    if steps.iter().any(found) { Reply::Found } else { Reply::NotFound }
}
