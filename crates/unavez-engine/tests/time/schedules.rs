//! Checks the times of a trace against the manual, from its steps alone.

use std::collections::HashMap;

use unavez_engine::{Action, Finding, Outcome, Seconds, Spec, Step, StepTime, Transit};

use crate::{load, search};

/// The methods of the test models that can make their callers wait.
const WAITING: [&str; 3] = ["lock", "until_set", "receive"];

pub fn check(spec: &Spec, finding: &Finding) -> Result<(), String> {
    let timing = spec.timing.as_ref().expect("the model has timing");
    let time = |step: &Step| step.time.clone().expect("every step has a time");
    let steps: Vec<&Step> = finding.trace.iter().chain(&finding.epilogue).collect();
    let (mut began, mut paused, mut first_deliveries) = (HashMap::new(), Vec::new(), HashMap::new());
    for (index, step) in steps.iter().enumerate() {
        let StepTime { at, until, outlasts } = time(step);
        let rule = |holds: bool, rule: &str| {
            holds.then_some(()).ok_or_else(|| format!("step {}: {rule}", index + 1))
        };
        rule(
            at >= index.checked_sub(1).map_or(Seconds::ZERO, |before| time(steps[before]).at),
            "time runs forwards",
        )?;
        rule(until >= at, "a reply follows its effect")?;
        rule(outlasts.iter().all(|it| it.since + it.limit <= until), "no limit runs out early")?;
        let Some(attempt) = &step.attempt else { continue };
        let since = began.get(&attempt.name).copied().unwrap_or(at);
        match &step.action {
            Action::Start => {
                let first =
                    attempt.request.as_ref().map_or(at, |it| *first_deliveries.entry(it).or_insert(at));
                let limit = timing.retries_for.filter(|_| index < finding.trace.len());
                rule(limit.is_none_or(|limit| at <= first + limit), "the sender keeps to `retries_for`")?;
            }
            Action::Pause => {
                paused.push(&attempt.name);
                continue;
            }
            Action::Arrive { call, .. } => {
                let is_sent = |it: &&&Step| matches!(&it.action, Action::Call { call: sent, transit: Transit::LateRequest, .. } if sent == call);
                let sent = time(steps[..index].iter().rfind(is_sent).expect("it was sent")).until;
                let limit = timing.late.filter(|_| !WAITING.contains(&&*call.method));
                rule(limit.is_none_or(|limit| at <= sent + limit), "a late call arrives within `late`")?;
                continue;
            }
            Action::Call { outcome: Some(Outcome::Waits), .. } => continue,
            Action::Call { call, .. } => {
                let extra = if paused.contains(&&attempt.name) { timing.pause } else { Some(Seconds::ZERO) };
                let from = if WAITING.contains(&&*call.method) { at } else { since };
                rule(
                    at >= since && extra.is_none_or(|it| until <= from + timing.call + it),
                    "a call takes up to `call`",
                )?;
                paused.retain(|&name| *name != attempt.name);
            }
            Action::Sleep { duration } => rule(at == since + *duration, "a sleep is exact")?,
            Action::Return { .. } => rule(at == since, "an answer takes no time")?,
            _ => {}
        }
        began.insert(&attempt.name, until);
    }
    Ok(())
}

#[test]
fn a_time_that_breaks_a_rule_is_caught() {
    let model = load(unavez_models::find("time/lease").unwrap().text, &[]);
    let finding = search(&model).unwrap().findings.remove(0);
    let spec = unavez_engine::Program::spec(&model);
    assert_eq!(check(spec, &finding), Ok(()));
    let mut slow = finding.clone();
    let last = slow.trace.last_mut().and_then(|step| step.time.as_mut()).unwrap();
    last.until = last.until + Seconds::try_from(11.0).unwrap();
    assert!(check(spec, &slow).unwrap_err().contains("a call takes up to"));
}
