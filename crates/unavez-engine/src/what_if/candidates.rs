//! The changes that are worth trying on a run.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use crate::counterfactual::{CallSite, Change, ChangeKind, Rerun};
use crate::report::Finding;
use crate::trace::{Action, Ending, Outcome, Step, Transit};
use crate::value::Value;

/// The most calls in one change.
const MOST_CALLS: usize = 12;
/// The most passages that are tried in pairs.
const MOST_PASSAGES: usize = 16;

/// The smallest first, and those with two passages last. The reruns show the calls that the run ended too soon for.
pub fn candidates(finding: &Finding, reruns: &[Rerun]) -> Vec<Change> {
    let own: Vec<&Step> = finding.trace.iter().chain(&finding.epilogue).collect();
    let made: HashSet<CallSite> = finding.trace.iter().filter_map(CallSite::of).collect();
    let is_cut_off = finding.trace.iter().any(|step| !step.faults.is_empty() && step.action != Action::Start);
    let (mut changes, mut decisions) = (Vec::new(), Vec::new());
    let mut add = |kind, steps: &[&Step]| changes.push(change(kind, steps));

    for (index, step) in own.iter().enumerate().filter(|(_, step)| CallSite::of(step).is_some()) {
        if matches!(step.action, Action::Call { transit: Transit::LateRequest, .. }) {
            add(ChangeKind::NeverLate, &[step]);
        }
        let is_repeated = own[index + 1..].iter().any(|later| repeats(&own, step, later));
        // A call with no arguments that hands something out is asked for new work each time.
        let fetches = matches!(&step.action, Action::Call { call, outcome: Some(Outcome::Returned(value)), .. }
            if call.arguments.is_empty() && !value.is_nothing());
        if is_repeated && changes_something(step) && !fetches {
            add(ChangeKind::HarmlessToRepeat, &[step]);
        }
    }
    let runs = [own].into_iter().chain(reruns.iter().map(|rerun| rerun.steps.iter().collect()));
    for calls in runs.flat_map(calls_by_attempt) {
        let starts =
            (0..calls.len()).filter(|&at| CallSite::of(calls[at]).is_some_and(|call| made.contains(&call)));
        for first in starts {
            for last in first + 1..calls.len().min(first + MOST_CALLS) {
                add(ChangeKind::Alone, &calls[first..=last]);
                if !changes_something(calls[first]) && changes_something(calls[last]) {
                    decisions.push((
                        calls[first].attempt.as_ref().map(|it| &it.role),
                        change(ChangeKind::Alone, &calls[first..=last]),
                    ));
                }
                // A call that is only made after a failure is no second half of the one that failed.
                let follows = calls[first..last].iter().all(|step| succeeds(step));
                if follows && changes_something(calls[first]) && changes_something(calls[last]) {
                    add(ChangeKind::Reordered, &[calls[first], calls[last]]);
                    if is_cut_off {
                        add(ChangeKind::AllOrNone, &calls[first..=last]);
                    }
                }
            }
        }
    }
    let mut seen = HashSet::new();
    changes.retain(|change| seen.insert(change.clone()));
    changes.sort_by_key(|change| (change.calls.len(), change.kind));
    changes.extend(pairs(decisions));
    changes
}

/// A passage from a read to a write in each of two functions. Either alone leaves the race to the other.
fn pairs(mut decisions: Vec<(Option<&String>, Change)>) -> Vec<Change> {
    let mut seen = HashSet::new();
    decisions.retain(|(_, change)| seen.insert(change.clone()));
    decisions.sort_by_key(|(_, change)| change.calls.len());
    decisions.truncate(MOST_PASSAGES);
    let mut pairs = Vec::new();
    for (role, one) in &decisions {
        for (_, other) in decisions.iter().filter(|(other_role, _)| other_role > role) {
            pairs.push(Change {
                calls: [&one.calls[..], &other.calls].concat(),
                second: Some(one.calls.len()),
                ..one.clone()
            });
        }
    }
    pairs.sort_by_key(|change| change.calls.len());
    pairs
}

fn change(kind: ChangeKind, steps: &[&Step]) -> Change {
    Change::new(kind, steps.iter().copied().filter_map(CallSite::of).collect())
}

/// Whether a later step does the same work again. Two workers that each make a call for themselves do not.
fn repeats(run: &[&Step], first: &Step, later: &Step) -> bool {
    let (Action::Call { call, .. } | Action::Arrive { call, .. }) = &first.action else { return false };
    let is_for_request = first.attempt.as_ref().is_some_and(|attempt| attempt.request.is_some())
        || call.arguments.iter().flat_map(Value::parts).any(|part| matches!(part, Value::Request(_)));
    let fails = |step: &&Step| {
        step.attempt == first.attempt
            && (!step.faults.is_empty() || matches!(step.ending, Some(Ending::Raised(_))))
    };
    let is_same_work = is_for_request || !first.effects.is_empty() || run.iter().any(fails);
    CallSite::of(later) == CallSite::of(first)
        && is_same_work
        && !matches!(later.ending, Some(Ending::Assertion { .. }))
}

/// Whether a change moves a call, or turns one that was refused into a success.
pub fn trades_guarantees(finding: &Finding, change: &Change) -> bool {
    let mut steps = finding.trace.iter().chain(&finding.epilogue);
    let last = steps.rfind(|step| CallSite::of(step).as_ref() == Some(&change.calls[0]));
    match change.kind {
        ChangeKind::HarmlessToRepeat => last.is_some_and(|step| !changes_something(step)),
        kind => kind == ChangeKind::Reordered,
    }
}

fn succeeds(step: &Step) -> bool {
    matches!(
        step.action,
        Action::Call { transit: Transit::Delivered, outcome: Some(Outcome::Returned(_)), .. }
    )
}

fn changes_something(step: &Step) -> bool {
    !step.effects.is_empty()
        || step.accesses.iter().any(|it| it.write && it.before != it.value && !it.is_private())
}

fn calls_by_attempt(steps: Vec<&Step>) -> impl Iterator<Item = Vec<&Step>> {
    let mut attempts = BTreeMap::<_, Vec<&Step>>::new();
    for step in steps.into_iter().filter(|step| step.site.is_some()) {
        if let (Some(attempt), Action::Call { outcome, .. }) = (&step.attempt, &step.action) {
            attempts
                .entry(&attempt.name)
                .or_default()
                .extend((*outcome != Some(Outcome::Waits)).then_some(step));
        }
    }
    attempts.into_values()
}
