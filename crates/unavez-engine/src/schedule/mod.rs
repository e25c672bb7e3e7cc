//! For front ends that can only run whole schedules, such as threads under loom or real processes.
//!
//! Such a front end decides the order and the faults itself, and records each run as a [`Schedule`].
//! The rest is here: what the sender may do, the rounds that [`settle`] a run, its [`Judgement`] by
//! the same monitor as a search, and the minimal sets of faults among the [`Findings`] of many runs.

mod findings;
mod judge;
mod rounds;

pub use findings::Findings;
pub use judge::Judgement;
pub use rounds::{Rounds, settle};

use crate::spec::{Answer, Spec};
use crate::trace::{Action, Attempt, Ending, Step};

/// The steps of one run.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    steps: Vec<Step>,
    running: Vec<Attempt>,
    started: usize,
    /// Each invariant that was found false, after how many steps.
    broken: Vec<(usize, String)>,
    /// The first step of each round, once the run has been left to settle.
    rounds: Option<Vec<usize>>,
    is_deadlocked: bool,
}

impl From<Vec<Step>> for Schedule {
    fn from(steps: Vec<Step>) -> Self {
        Self { steps, ..Self::default() }
    }
}

impl Schedule {
    /// In order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Starts an attempt of a role. A delivery that the sender has no reason for is a `duplicate`.
    pub fn start(
        &mut self,
        spec: &Spec,
        role: usize,
        request: Option<usize>,
        process: Option<u32>,
    ) -> Attempt {
        let (role, request) =
            (&spec.roles[role], request.map(|request| spec.requests[request].label.clone()));
        let is_duplicate = request.as_ref().is_some_and(|label| self.is_duplicate(label));
        let name = Attempt::name_for(self.started);
        let attempt = Attempt { name, role: role.name.clone(), kind: role.kind, request, process };
        let faults = Vec::from_iter(is_duplicate.then(|| "duplicate".to_owned()));
        self.steps.push(Step { faults, ..Step::new(Some(attempt.clone()), Action::Start) });
        self.running.push(attempt.clone());
        self.started += 1;
        attempt
    }

    /// Adds any other step. A return or a crash ends its attempt.
    pub fn push(&mut self, step: Step) {
        if matches!(step.action, Action::Return { .. } | Action::Crash) {
            self.running.retain(|attempt| Some(attempt) != step.attempt.as_ref());
        }
        self.steps.push(step);
    }

    /// Ends an attempt within its last step.
    pub fn end(&mut self, attempt: &Attempt, ending: Ending) {
        self.running.retain(|other| other != attempt);
        if let Some(step) = self.steps.iter_mut().rfind(|step| step.attempt.as_ref() == Some(attempt)) {
            step.ending = Some(ending);
        }
    }

    /// Notes that the invariant with this name is false after the last step.
    pub fn break_invariant(&mut self, name: String) {
        self.broken.push((self.steps.len(), name));
    }

    /// Notes that no attempt can go on, which is `stuck` even if nothing is owed.
    pub fn deadlock(&mut self) {
        self.is_deadlocked = true;
    }

    /// Whether the sender is still waiting for a final answer to the request with this label.
    pub fn is_open(&self, label: &str) -> bool {
        !self.is_answered(label) && !self.is_given_up(label)
    }

    /// Whether to deliver it now would be a fault.
    pub fn is_duplicate(&self, label: &str) -> bool {
        self.is_answered(label)
            || self.running.iter().any(|attempt| attempt.request.as_deref() == Some(label))
    }

    /// Whether a request can be delivered at all: it has not been given up, and its turn has come.
    pub fn may_deliver(&self, spec: &Spec, request: usize) -> bool {
        let request = &spec.requests[request];
        !self.is_given_up(&request.label)
            && request.after.is_none_or(|it| self.is_answered(&spec.requests[it].label))
    }

    fn is_answered(&self, label: &str) -> bool {
        self.steps.iter().any(|step| {
            matches!(step.action, Action::Return { answer } if answer != Some(Answer::Retry))
                && step.faults.is_empty()
                && step.attempt.as_ref().is_some_and(|attempt| attempt.request.as_deref() == Some(label))
        })
    }

    fn is_given_up(&self, label: &str) -> bool {
        self.steps.iter().any(|step| matches!(&step.action, Action::GiveUp { request } if request == label))
    }
}
