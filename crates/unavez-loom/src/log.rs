//! The steps of one schedule, kept where loom does not see them.

use std::collections::BTreeSet;

use unavez_engine::{self as engine, Deed, Ending, Schedule, Step};

#[derive(Default)]
pub struct Log {
    pub schedule: Schedule,
    /// The calls that have begun and not ended, oldest first.
    pub open: Vec<Step>,
    /// Each key that a provider has been given, after that provider's name.
    pub keys: BTreeSet<[String; 2]>,
}

impl Log {
    /// The attempt ends within the call that it is making, or else within its last step.
    pub fn end_within(&mut self, attempt: &engine::Attempt, ending: Ending) {
        if let Some(step) = self.close(attempt) {
            self.schedule.push(step);
        }
        self.schedule.end(attempt, ending);
    }

    /// The innermost call that the attempt is making.
    pub fn open_call(&mut self, attempt: &engine::Attempt) -> Option<&mut Step> {
        self.open.iter_mut().rfind(|step| step.attempt.as_ref() == Some(attempt))
    }

    pub fn close(&mut self, attempt: &engine::Attempt) -> Option<Step> {
        let at = self.open.iter().rposition(|step| step.attempt.as_ref() == Some(attempt))?;
        Some(self.open.remove(at))
    }

    /// The labels of the requests that the provider has acted for.
    pub fn actions<'a>(&'a self, provider: &'a str) -> impl Iterator<Item = &'a str> {
        let steps = self.schedule.steps().iter().filter(move |step| step.service() == Some(provider));
        let effects = steps.flat_map(|step| &step.effects);
        effects.filter(|effect| effect.deed == Deed::Act).map(|effect| effect.request.as_str())
    }
}
