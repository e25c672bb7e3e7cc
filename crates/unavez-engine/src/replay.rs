//! Takes a saved run again, on a program that may have changed.
//!
//! A step is matched by who takes it, what it does and which faults strike. Lines, arguments and
//! results may differ, since a repair changes them. Of a saved value only its text is left, so values
//! are compared as they display.
//!
//! A contract may since have merged a wait or one of its own steps into another. So where such a step
//! cannot happen, the rest is tried without it. That counts only if it ends in a violation, which is
//! then a real run's: a run with a step left out says nothing in the model's favour.

use crate::error::RunError;
use crate::machine::Transition;
use crate::report::{Cut, Finding, Property};
use crate::run::{Choice, Outlook, Run};
use crate::trace::{Action, Call, Outcome, Pick, Step};
use crate::value::Value;

/// How often it goes back to try another of several steps that match equally well.
const SECOND_TRIES: usize = 200;
/// The states spent on whether a run that has violated a property is also stuck.
const EFFORT_AFTER_VIOLATION: usize = 100_000;

/// What became of a saved run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replayed {
    /// It breaks a property, at its end or sooner.
    Violated(Vec<Finding>),
    /// These steps ran to the end, and finishing is still possible after them.
    Clean(Vec<Step>),
    /// The saved step after those that were taken cannot happen.
    Diverged {
        /// The steps that could be taken.
        taken: Vec<Step>,
        /// What the same actor can do instead, without a fault.
        instead: Vec<Step>,
    },
    /// Every step was taken, but a limit ended the search for a way to finish.
    Cut(Cut),
}

/// Another way to go on with a saved run.
struct Fork<'m> {
    run: Run<'m>,
    /// The step to take first.
    choice: Option<Choice>,
    /// How many saved steps it has left out.
    skipped: usize,
}

pub fn replay(start: Run, saved: &[Step]) -> Result<Replayed, RunError> {
    let mut forks = Vec::new();
    let mut best = pursue(start, saved, 0, &mut forks)?;
    for _ in 0..SECOND_TRIES {
        let Some(Fork { mut run, choice, skipped }) =
            forks.pop().filter(|_| !matches!(best, Replayed::Violated(_)))
        else {
            break;
        };
        if let Some(choice) = choice {
            run.take(&choice)?;
        }
        let other = pursue(run, saved, skipped, &mut forks)?;
        if rank(&other) > rank(&best) && (skipped == 0 || matches!(other, Replayed::Violated(_))) {
            best = other;
        }
    }
    Ok(best)
}

fn rank(replayed: &Replayed) -> (u8, usize) {
    match replayed {
        Replayed::Diverged { taken, .. } => (0, taken.len()),
        Replayed::Clean(_) => (1, 0),
        Replayed::Cut(_) => (2, 0),
        Replayed::Violated(_) => (3, 0),
    }
}

fn pursue<'m>(
    mut run: Run<'m>,
    saved: &[Step],
    skipped: usize,
    forks: &mut Vec<Fork<'m>>,
) -> Result<Replayed, RunError> {
    while let Some(step) = saved.get(run.steps().len() + skipped).filter(|_| !run.has_ended()) {
        let starts = step.action == Action::Start;
        let mut choices =
            run.choices_where(|chosen| matches!(chosen.transition, Transition::Start(_)) == starts);
        choices.retain(|choice| same_actor(step, &choice.step));
        let Some(best) = choices.iter().filter_map(|choice| likeness(step, &choice.step)).max() else {
            if !run.findings().is_empty() {
                return Ok(Replayed::Violated(run.findings().to_vec()));
            }
            let instead =
                choices.into_iter().map(|choice| choice.step).filter(|step| step.faults.is_empty()).collect();
            let taken = run.steps().to_vec();
            if may_be_merged(step) {
                forks.push(Fork { run, choice: None, skipped: skipped + 1 });
            }
            return Ok(Replayed::Diverged { taken, instead });
        };
        choices.retain(|choice| likeness(step, &choice.step) == Some(best));
        let room = SECOND_TRIES.saturating_sub(forks.len());
        let fork = |choice| Fork { run: run.clone(), choice: Some(choice), skipped };
        forks.extend(choices.drain(1..).take(room).map(fork));
        run.take(&choices[0])?;
    }
    let mut findings = run.findings().to_vec();
    // After a violation the run may go on for ever, and what it has shown must not wait for that.
    let outlook = run.outlook(if findings.is_empty() { usize::MAX } else { EFFORT_AFTER_VIOLATION });
    if let Outlook::Lost(property) = &outlook
        && (findings.is_empty() || *property != Property::NeverDone)
    {
        findings.push(run.loss(property.clone()));
    }
    Ok(match (outlook, run.machine().budget.cut()) {
        _ if !findings.is_empty() => Replayed::Violated(findings),
        (Outlook::Open | Outlook::Lost(_), _) => Replayed::Clean(run.steps().to_vec()),
        (Outlook::Unknown, Some(cut)) => Replayed::Cut(cut),
        // A continuation meets an error in the model, and the full search shows it.
        (Outlook::Unknown, None) => Replayed::Cut(run.check()?.cut.unwrap_or(Cut::Interrupted)),
    })
}

/// Whether it is a wait, or happens in a service with no attempt's help, and has no fault and no effect.
fn may_be_merged(step: &Step) -> bool {
    let is_inner = matches!(
        step.action,
        Action::Event { .. } | Action::Arrive { .. } | Action::Call { outcome: Some(Outcome::Waits), .. }
    );
    is_inner && step.faults.is_empty() && step.effects.is_empty()
}

/// A request has one handler, which may have been renamed.
fn same_actor(saved: &Step, step: &Step) -> bool {
    match (&saved.attempt, &step.attempt) {
        (Some(a), Some(b)) => {
            let same_process = a.process.zip(b.process).is_none_or(|(a, b)| a == b);
            (&a.name, &a.request) == (&b.name, &b.request)
                && (a.request.is_some() || a.role == b.role)
                && same_process
        }
        (None, None) => (saved.service(), saved.process) == (step.service(), step.process),
        _ => false,
    }
}

/// `None` if the steps differ in substance; otherwise higher the more of their details agree.
fn likeness(saved: &Step, step: &Step) -> Option<[bool; 5]> {
    let alike = match (&saved.action, &step.action) {
        (Action::Call { call: a, transit: x, .. }, Action::Call { call: b, transit: y, .. }) => {
            (&a.service, &a.method, x) == (&b.service, &b.method, y)
        }
        (Action::Arrive { call: a, .. }, Action::Arrive { call: b, .. }) => {
            (&a.service, &a.method) == (&b.service, &b.method)
        }
        (Action::Return { .. }, Action::Return { .. }) | (Action::Sleep { .. }, Action::Sleep { .. }) => true,
        (a, b) => a == b,
    };
    let texts = |picks: &[&Pick]| picks.iter().map(|pick| pick.value.to_string()).collect::<Vec<_>>();
    // An order of keys is noted wherever a loop meets it, so it helps to tell steps apart but decides nothing.
    let [(saved_orders, saved_picks), (orders, picks)]: [(Vec<_>, Vec<_>); 2] = [saved, step]
        .map(|step| step.picks.iter().partition(|pick| pick.value.to_string().starts_with(Pick::ORDER)));
    let same_picks = texts(&saved_picks) == texts(&picks);
    let no_alternative = saved_picks.is_empty() || picks.iter().all(|pick| pick.among == 1);
    let details = [
        same_picks,
        texts(&saved_orders) == texts(&orders),
        exchange(saved) == exchange(step),
        saved.effects == step.effects,
        accesses(saved) == accesses(step),
    ];
    (alike && saved.faults == step.faults && (same_picks || no_alternative)).then_some(details)
}

/// What a step passes, and what it gets or answers.
fn exchange(step: &Step) -> Vec<String> {
    match &step.action {
        Action::Call { call: Call { arguments, .. }, outcome, .. }
        | Action::Arrive { call: Call { arguments, .. }, outcome } => {
            let result = outcome.iter().filter_map(Outcome::value);
            arguments.iter().chain(result).map(Value::to_string).collect()
        }
        Action::Return { answer } => answer.iter().map(|answer| answer.name().to_owned()).collect(),
        _ => Vec::new(),
    }
}

fn accesses(step: &Step) -> Vec<(bool, [Option<String>; 3])> {
    let text = |value: &Option<Value>| value.as_ref().map(Value::to_string);
    step.accesses.iter().map(|it| (it.write, [&it.key, &it.value, &it.before].map(text))).collect()
}
