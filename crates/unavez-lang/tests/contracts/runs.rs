//! Follows every run of a contract that agrees with what a server has done so far.

use std::collections::{BTreeSet, HashSet};

use unavez_engine::{Action, Choice, Limits, Outcome, Run, Step, Value};
use unavez_lang::{LIBRARY, Model, Options};

use crate::common;

/// A built-in contract, or a broken twin of one.
pub struct Contract(String);

impl Contract {
    pub fn built_in(name: &str) -> Self {
        Self(LIBRARY.iter().find(|(known, _)| *known == name).expect("a contract").1.to_owned())
    }

    /// The twin in which one piece of code is replaced.
    pub fn broken(&self, right: &str, wrong: &str) -> Self {
        assert_eq!(self.0.matches(right).count(), 1, "the contract must have `{right}` once");
        Self(self.0.replace(right, wrong))
    }

    fn load(&self, model: &str) -> Model {
        Model::from_source("model.once", &format!("{}\n{model}", self.0), None, &Options::default())
            .unwrap_or_else(|failure| panic!("{:?} in\n{model}", failure.error))
    }

    /// The findings of a model that uses the contract, each as its property and its faults.
    pub fn findings(&self, model: &str) -> BTreeSet<String> {
        let report = unavez_engine::check(&self.load(model), &common::limits());
        common::findings(&report.unwrap_or_else(|failure| panic!("{:?} in\n{model}", failure.error)))
    }

    /// Gives `steer` the first run of a model that uses the contract.
    pub fn simulate<T>(&self, model: &str, steer: impl FnOnce(Run) -> T) -> T {
        let loaded = self.load(model);
        let limits = Limits { threads: 1, ..Limits::default() };
        unavez_engine::simulate(&loaded, &limits, |run| Ok(steer(run))).unwrap()
    }
}

/// The runs that are one wanted step longer.
pub fn after<'m>(run: &Run<'m>, wanted: impl Fn(&Step) -> bool) -> Vec<Run<'m>> {
    run.choices().iter().filter(|choice| wanted(&choice.step)).map(|choice| take(run, choice)).collect()
}

pub fn take<'m>(run: &Run<'m>, choice: &Choice) -> Run<'m> {
    let mut next = run.clone();
    next.take(choice).unwrap();
    next
}

/// Where the runs can be once an event has happened as often as it can.
pub fn exhaust<'m>(mut runs: Vec<Run<'m>>, name: &str) -> Vec<Run<'m>> {
    let mut ends = Vec::new();
    while let Some(run) = runs.pop() {
        let next = after(&run, |step| matches!(&step.action, Action::Event { event, .. } if event == name));
        if next.is_empty() {
            ends.push(run);
        }
        runs.extend(next);
    }
    distinct(ends)
}

/// One run for each state.
pub fn distinct(mut runs: Vec<Run>) -> Vec<Run> {
    let mut seen = HashSet::new();
    runs.retain(|run| seen.insert(format!("{:?}", run.snapshot())));
    runs
}

/// What a call gave: its value, or the class of its exception. `None` if it waits, or is no call.
pub fn reply(step: &Step) -> Option<String> {
    match &step.action {
        Action::Call { outcome: Some(Outcome::Raised(Value::Record(class, _))), .. } => Some(class.clone()),
        Action::Call { outcome: Some(outcome), .. } => outcome.value().map(Value::to_string),
        _ => None,
    }
}

/// A Python expression for a value that may be absent.
pub fn or_none(value: Option<impl ToString>) -> String {
    value.map_or("None".to_owned(), |value| value.to_string())
}

/// A Python expression for a boolean.
pub fn truth(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

/// A Python expression for a dict, as a trace writes it.
pub fn dict(entries: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> String {
    let entries: Vec<_> = entries
        .into_iter()
        .map(|(key, value)| format!("{}: {}", key.to_string(), value.to_string()))
        .collect();
    format!("{{{}}}", entries.join(", "))
}
