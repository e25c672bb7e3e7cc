//! What to change about a cause in this design. It leaves out what the design already does.

use unavez_engine::{Change, Deed, RoleKind, Step};

use super::advice::{how, lapses, stored_key};
use super::facts::Facts;
use super::history::History;
use super::proof::{Remedy, test};
use super::values::is_token;
use super::{Cause, Suspect};
use crate::run::{Run, StepExt, model_name};

pub(super) fn remedy<'a>(h: &History<'_, 'a>, suspect: &Suspect<'a>) -> String {
    let general = |cause: Cause| cause.topic(h.lang).remedy.unwrap_or_default().to_owned();
    // The action has a key, and was repeated under it.
    let key_failed = h.repeated().is_some_and(|acts| {
        let [one, other] = acts.map(|act| stored_key(h.steps[h.origin(act.step)]));
        one.is_some() && one == other && acts[0].service == acts[1].service
    });
    let advice = match particular(h, suspect) {
        _ if key_failed && lapses(h) => general(Cause::ExpiredKey),
        Some(advice) => advice,
        None => general(suspect.cause),
    };
    [Some(advice), parts_hint(h), in_this_service(h, suspect)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

fn particular<'a>(h: &History<'_, 'a>, suspect: &Suspect<'a>) -> Option<String> {
    let lang = h.lang;
    let acts = |step: &&Step| step.effects.iter().any(|effect| effect.deed == Deed::Act);
    let has_key = h
        .all_runs()
        .flatten()
        .find(acts)
        .is_some_and(|act| stored_key(act).is_some_and(|key| !is_token(Some(key))));
    let safely =
        |advice: String| if has_key { advice } else { format!("{advice} {}", lang.with_a_stable_key()) };
    let is_job =
        |step: usize| h.steps[step].attempt.as_ref().is_some_and(|attempt| attempt.kind == RoleKind::Job);
    match suspect.facts {
        Facts::Orphan { claim, .. } => {
            let is_watched =
                h.cells.after(&claim).any(|look| is_job(look.step) && !h.same_role(look.step, claim.step));
            (is_watched || has_key).then(|| {
                safely(if is_watched { lang.job_should_finish() } else { lang.claims_need_an_owner() })
            })
        }
        Facts::Unrecorded { .. } => Some(safely(lang.take_over_pending())),
        Facts::Race { one, other } => {
            let is_refused = |look: usize| {
                let mut later = h.cells.of(h.onward(look));
                later.any(|it| {
                    it.cell == one.cell
                        && it.finds()
                        && !it.write
                        && !h.is_search(it.step)
                        && !h.has_acted(it.step)
                })
            };
            (is_refused(one.step) || is_refused(other.step)).then(|| lang.heed_the_claim())
        }
        Facts::HalfLost { write, .. } | Facts::HalfWritten { write, .. } if is_job(write) => {
            Some(safely(lang.work_then_mark()))
        }
        Facts::Repeated { first, second, .. }
        | Facts::RepeatedLate { arrival: first, repeat: second, .. } => (h.steps[first].service()
            != h.steps[second].service())
        .then(|| safely(lang.stay_with_the_provider())),
        Facts::TimeoutRejected { .. } | Facts::TimeoutNoted { .. } if has_key => {
            Some(lang.retry_under_its_key())
        }
        Facts::RemovedFirst { .. } => Some(safely(lang.work_then_mark())),
        Facts::BehindCursor { .. } => Some(lang.wait_for_gaps()),
        Facts::SharedByParts { .. } => Some(lang.key_for_each_part()),
        Facts::BelowMark { .. } => Some(lang.remember_each()),
        _ => None,
    }
}

/// Where no what-if can say it: how the service in question keeps two attempts apart.
fn in_this_service(h: &History, suspect: &Suspect) -> Option<String> {
    let is_known = h.finding.counterfactuals.reruns.is_none() && !h.class_of(suspect.service).is_empty();
    let Remedy::Change(kind @ unavez_engine::ChangeKind::Alone, step) = *test(&suspect.facts).1.first()?
    else {
        return None;
    };
    let calls = vec![unavez_engine::CallSite::of(h.steps[step])?];
    is_known.then(|| how(h, &Change::new(kind, calls)))
}

/// If two actions of one operation look meant to be different, how to say so.
pub(super) fn parts_hint(run: &Run) -> Option<String> {
    let [first, second] = run.repeated().filter(|[first, second]| first.service == second.service)?;
    let [one, other] = [first, second].map(|act| run.steps[act.step]);
    let is_random = [one, other].into_iter().any(|step| is_token(stored_key(step)));
    let is_other_call =
        one.call() != other.call() && !is_random || !one.is_from_same_line(other) && one.who() == other.who();
    let is_meant = run.finding.faults.is_empty() && first.request == second.request && is_other_call;
    is_meant.then(|| match model_name(run.spec).rsplit('.').next() {
        Some("rs") => run.lang.name_the_parts(),
        Some("toml") => run.lang.list_the_parts(second.service),
        _ => run.lang.write_the_parts(second.service),
    })
}
