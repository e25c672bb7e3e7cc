//! Adds up the durations of a run with timing, and states a model's timing and thresholds.

use unavez_engine::{Action, Attempt, Finding, Outlasted, Report, Seconds, Spec, Step, Threshold, Transit};

use super::lines::attempt_name;
use crate::style::Lang;

/// What an attempt does while time passes.
#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Call,
    PausedCall,
    /// With its whole duration, if that is known.
    Sleep(Option<Seconds>),
}

/// Where the time went, for the last limit that ran out in a finding's trace.
pub(super) fn explain(spec: &Spec, finding: &Finding, lang: Lang) -> Option<String> {
    let steps = &finding.trace;
    let outlasted = |(at, step): (usize, &Step)| Some((at, *step.time.as_ref()?.outlasts.first()?));
    let (over, limit) = steps.iter().enumerate().rev().find_map(outlasted)?;
    let what = match &steps[over].action {
        Action::Event { event, .. } if event.contains("lease") => lang.the_lease(),
        Action::Event { event, .. } if event.contains("key") => lang.the_life_of_the_key(),
        _ => lang.the_limit(),
    };
    let mut sentences = vec![match limit.step {
        0 => lang.limit_from_start(what, limit.limit, over + 1),
        first => lang.limit_from_step(what, limit.limit, first, over + 1),
    }];
    let end = limit.since + limit.limit;
    let owner = limit.step.checked_sub(1).and_then(|first| steps[first].attempt.as_ref());
    let mut attempts = owner.into_iter().chain(steps.iter().rev().filter_map(|step| step.attempt.as_ref()));
    let busy = attempts.find_map(|it| Some((it, activities(finding, it, limit, end)?)));
    match busy {
        Some((attempt, parts)) => {
            let total: Seconds = parts.iter().map(|&(_, duration)| duration).sum();
            sentences.push(lang.spent(
                attempt_name(attempt, lang),
                total,
                lang.all_of(phrases(&parts, lang)),
            ));
        }
        None => {
            let harmful = steps.last().and_then(|last| last.attempt.as_ref());
            let later = (limit.step..steps.len()).rev().filter(|&at| steps[at].attempt.as_ref() == harmful);
            sentences.extend(later.filter_map(|at| comeback(spec, steps, at, lang)).next());
        }
    }
    Some(sentences.join(" "))
}

fn at(step: &Step) -> Seconds {
    step.time.as_ref().map_or(Seconds::ZERO, |time| time.at)
}

fn until(step: &Step) -> Seconds {
    step.time.as_ref().map_or(Seconds::ZERO, |time| time.until)
}

/// What an attempt does from the start of a limit to its end, if it runs for all of that time.
fn activities(
    finding: &Finding,
    attempt: &Attempt,
    limit: Outlasted,
    end: Seconds,
) -> Option<Vec<(Activity, Seconds)>> {
    let is_own = |step: &&Step| {
        step.attempt.as_ref() == Some(attempt) && !matches!(step.action, Action::Arrive { .. })
    };
    let mut steps = finding.trace.iter().chain(&finding.epilogue).filter(is_own);
    let (mut began, mut next, mut parts) = (until(steps.next()?), Activity::Call, Vec::new());
    (began <= limit.since).then_some(())?;
    let mut add = |activity, from: Seconds, to: Seconds| {
        parts.extend(
            Some((activity, to.min(end) - from.max(limit.since))).filter(|part| part.1 > Seconds::ZERO),
        );
    };
    for step in steps {
        match step.action {
            Action::Pause => next = Activity::PausedCall,
            Action::Call { outcome: Some(unavez_engine::Outcome::Waits), .. } => {}
            _ => {
                let slept = if let Action::Sleep { duration } = step.action { Some(duration) } else { None };
                add(slept.map_or(next, |whole| Activity::Sleep(Some(whole))), began, until(step));
                (began, next) = (until(step), Activity::Call);
            }
        }
    }
    if began < end {
        let running = finding.end.attempts.iter().find(|it| it.attempt == *attempt)?;
        add(if running.is_asleep() { Activity::Sleep(None) } else { next }, began, end);
    }
    Some(parts)
}

/// `3 calls of 10 s`, `a sleep of 10 min`.
fn phrases(parts: &[(Activity, Seconds)], lang: Lang) -> Vec<String> {
    let is_alike = |a: &(Activity, Seconds), b: &(Activity, Seconds)| a == b && a.0 != Activity::PausedCall;
    let phrase = |alike: &[(Activity, Seconds)]| match (alike[0], alike.len()) {
        ((Activity::Call, duration), 1) => lang.one_call(duration),
        ((Activity::Call, duration), count) => lang.several_calls(count, duration),
        ((Activity::Sleep(whole), part), 1) if whole != Some(part) => {
            whole.map_or_else(|| lang.sleep_so_far(part), |whole| lang.part_of_sleep(part, whole))
        }
        ((Activity::Sleep(_), duration), 1) => lang.one_sleep(duration),
        ((Activity::Sleep(_), duration), count) => lang.several_sleeps(count, duration),
        ((Activity::PausedCall, duration), _) => lang.one_paused_call(duration),
    };
    parts.chunk_by(is_alike).map(phrase).collect()
}

/// How long a retry, a round of a job or a late call took to come, if the step is one.
fn comeback(spec: &Spec, steps: &[Step], index: usize, lang: Lang) -> Option<String> {
    let (timing, step, earlier) = (spec.timing.as_ref()?, &steps[index], &steps[..index]);
    let attempt = step.attempt.as_ref()?;
    let is_alike = |it: &&Step| {
        it.attempt.as_ref().is_some_and(|it| (&it.role, &it.request) == (&attempt.role, &attempt.request))
    };
    let (sentence, name, limit) = match step.action {
        Action::Start if attempt.request.is_some() => {
            let first = earlier.iter().find(is_alike)?;
            (lang.delivered_again(index + 1, at(step) - at(first)), "retries_for", timing.retries_for)
        }
        Action::Start => {
            let last = earlier.iter().rfind(is_alike).map_or(Seconds::ZERO, until);
            let every = timing.every[spec.roles.iter().position(|role| role.name == attempt.role)?];
            let after = every.map_or(at(step) - last, |every| every.min(at(step) - last));
            (lang.comes_round(index + 1, &attempt.role, after), "every", every)
        }
        Action::Arrive { .. } => {
            let is_sent = |it: &Step| {
                it.attempt == step.attempt
                    && matches!(it.action, Action::Call { transit: Transit::LateRequest, .. })
            };
            let sent = earlier.iter().rposition(is_sent)?;
            (lang.arrives_after(sent + 1, at(step) - at(&steps[sent])), "late", timing.late)
        }
        _ => return None,
    };
    Some(match limit {
        Some(limit) => lang.allowed_by(sentence, name, limit),
        None => lang.not_limited(sentence, name),
    })
}

/// What a verdict rests on, as far as time goes.
pub(super) fn scope(spec: &Spec, report: &Report, lang: Lang) -> Option<String> {
    let Some(timing) = &spec.timing else {
        return report.ignores_durations.then(|| lang.durations_ignored());
    };
    let limits = [
        Some(lang.call_takes(timing.call)),
        timing.late.map(|limit| lang.late_takes(limit)),
        timing.pause.map(|limit| lang.pause_takes(limit)),
        timing.retries_for.map(|limit| lang.sender_retries_for(limit)),
    ];
    let jobs = spec
        .roles
        .iter()
        .zip(&timing.every)
        .map(|(job, every)| every.map(|it| lang.job_every(&job.name, it)));
    Some(lang.timing(lang.all_of(limits.into_iter().chain(jobs).flatten())))
}

/// `It holds if LEASE is more than 30`, with the two values that were checked.
pub(super) fn threshold(threshold: &Threshold, lang: Lang) -> String {
    let (holds, fails) = (threshold.holds_at.0, threshold.fails_at.0);
    let condition = match (threshold.is_strict, holds > fails) {
        (true, true) => lang.more_than(fails),
        (true, false) => lang.less_than(fails),
        (false, true) => lang.no_less_than(holds),
        (false, false) => lang.no_more_than(holds),
    };
    lang.holds_if(&threshold.name, condition, holds, fails)
}
