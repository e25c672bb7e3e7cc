//! The steps of one schedule, kept where loom does not see them.

use std::collections::BTreeSet;

use unavez_engine::{self as engine, Action, Answer, Deed, Ending, Role, Step};

#[derive(Default)]
pub struct Log {
    pub steps: Vec<Step>,
    /// The calls that have begun and not ended, oldest first.
    pub open: Vec<Step>,
    /// Each key that a provider has been given, after that provider's name.
    pub keys: BTreeSet<[String; 2]>,
    running: Vec<engine::Attempt>,
    started: usize,
}

impl Log {
    pub fn start(&mut self, role: &Role, request: Option<&str>) -> engine::Attempt {
        let name = letters(self.started);
        self.started += 1;
        let attempt = engine::Attempt {
            name,
            role: role.name.clone(),
            kind: role.kind,
            request: request.map(str::to_owned),
            process: None,
        };
        let mut step = Step::new(Some(attempt.clone()), Action::Start);
        if request.is_some_and(|label| {
            self.is_answered(label) || self.running.iter().any(|other| other.request == attempt.request)
        }) {
            step.faults.push("duplicate".to_owned());
        }
        self.steps.push(step);
        self.running.push(attempt.clone());
        attempt
    }

    /// The attempt's last step is a return or a crash.
    pub fn end_with(&mut self, step: Step) {
        self.running.retain(|attempt| Some(attempt) != step.attempt.as_ref());
        self.steps.push(step);
    }

    /// The attempt ends within the call that it is making, or else within its last step.
    pub fn end_within(&mut self, attempt: &engine::Attempt, ending: Ending) {
        self.running.retain(|other| other != attempt);
        if let Some(step) = self.close(attempt) {
            self.steps.push(step);
        }
        if let Some(step) = self.steps.iter_mut().rfind(|step| step.attempt.as_ref() == Some(attempt)) {
            step.ending = Some(ending);
        }
    }

    /// The innermost call that the attempt is making.
    pub fn open_call(&mut self, attempt: &engine::Attempt) -> Option<&mut Step> {
        self.open.iter_mut().rfind(|step| step.attempt.as_ref() == Some(attempt))
    }

    pub fn close(&mut self, attempt: &engine::Attempt) -> Option<Step> {
        let at = self.open.iter().rposition(|step| step.attempt.as_ref() == Some(attempt))?;
        Some(self.open.remove(at))
    }

    /// Whether there are steps after the first `count`, and none of them is this attempt's.
    pub fn only_others_since(&self, count: usize, attempt: &engine::Attempt) -> bool {
        count < self.steps.len()
            && self.steps[count..].iter().all(|step| step.attempt.as_ref() != Some(attempt))
    }

    pub fn is_answered(&self, label: &str) -> bool {
        self.steps.iter().any(|step| {
            matches!(step.action, Action::Return { answer } if answer != Some(Answer::Retry))
                && step.attempt.as_ref().is_some_and(|attempt| attempt.request.as_deref() == Some(label))
        })
    }

    /// The labels of the requests that the provider has acted for.
    pub fn actions<'a>(&'a self, provider: &'a str) -> impl Iterator<Item = &'a str> {
        let effects = self
            .steps
            .iter()
            .filter(move |step| step.service() == Some(provider))
            .flat_map(|step| &step.effects);
        effects.filter(|effect| effect.deed == Deed::Act).map(|effect| effect.request.as_str())
    }
}

/// `A` to `Z`, then `AA`.
fn letters(number: usize) -> String {
    let before = (number / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (number % 26) as u8))
}
