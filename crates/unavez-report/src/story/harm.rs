//! What a violated property means in one run, with or without a cause.

use unavez_engine::{Answer, Ending, Property};

use crate::actions::{Promise, action_name, target};
use crate::causes::clue;
use crate::run::{Run, one_line, shorten};

/// What goes wrong, in a few words.
pub(super) fn harm(run: &Run) -> String {
    let lang = run.lang;
    let request = run.victim().map_or_else(|| lang.a_request(), str::to_owned);
    // Where there are several subjects, two findings can differ in nothing else.
    let about = |harm: String| match run
        .finding
        .of
        .as_ref()
        .filter(|_| run.spec.subjects().len() > 1 || run.finding.part.is_some())
    {
        Some(service) => {
            format!("{harm} ({})", action_name(service, run.finding.part.as_deref()))
        }
        None => harm,
    };
    match &run.finding.property {
        Property::DuplicateAction => match run.repeated() {
            Some([first, second]) => {
                let id = second.target(run.spec);
                if first.service == second.service {
                    lang.acted_twice(first.service, id)
                } else {
                    lang.both_acted(first.service, second.service, id)
                }
            }
            None => about(lang.done_twice(target(&request, run.finding.part.as_deref()))),
        },
        Property::FalseConfirmation => about(lang.falsely_confirmed(request)),
        Property::FalseRejection => about(lang.falsely_rejected(request)),
        Property::Invariant(name) => lang.invariant_is_false(name),
        Property::Assertion => match run.finding.trace.last().and_then(|step| step.ending.as_ref()) {
            Some(Ending::Assertion { message, .. }) if !message.is_empty() => shorten(one_line(message)),
            _ => lang.an_assertion_fails(),
        },
        Property::Stuck if let Some(promise) = unkept_after_done(run) => {
            lang.never_acts(lang.one_of(promise.names()), request)
        }
        Property::Stuck => lang.never_finishes(run.victim().map_or_else(|| lang.the_work(), str::to_owned)),
        Property::UnmetGoal => match &run.finding.end.unmet_goals[..] {
            [] => lang.a_goal_is_lost(),
            goals => lang.goal_is_lost(lang.all_of(goals)),
        },
        Property::NeverDone => lang.never_carried_out(request),
    }
}

/// What a `DONE` promised for later, if that is what never finishes.
fn unkept_after_done<'a>(run: &Run<'a>) -> Option<Promise<'a>> {
    run.answered(Answer::Done)?;
    run.missing(run.victim()?).into_iter().find(|promise| !promise.undoes)
}

/// Why the run is wrong, claiming nothing about its cause; and the steps that this refers to.
pub(super) fn plain_why(run: &Run) -> (String, Vec<usize>) {
    let (sentence, steps) = violation(run);
    match clue(run) {
        Some(clue) => (format!("{} {sentence}", clue.sentence), [clue.steps, steps].concat()),
        None => (sentence, steps),
    }
}

fn violation(run: &Run) -> (String, Vec<usize>) {
    let lang = run.lang;
    let Some(last) = run.finding.trace.len().checked_sub(1) else {
        return (lang.plain_harm(lang.at_the_start(), harm(run)), Vec::new());
    };
    let end = run.number(last);
    let sentence = match &run.finding.property {
        Property::Invariant(name) => lang.plain_invariant(name, end),
        Property::Assertion => lang.plain_assertion(end),
        property if !property.is_safety() => lang.plain_loss(lang.after_step(end), harm(run)),
        _ => match broken_promise(run) {
            Some(told) => return told,
            None => lang.plain_harm(lang.after_step(end), harm(run)),
        },
    };
    (sentence, vec![last])
}

fn broken_promise(run: &Run) -> Option<(String, Vec<usize>)> {
    let lang = run.lang;
    match run.finding.property {
        Property::DuplicateAction => {
            let [first, second] = run.repeated()?;
            let id = second.target(run.spec);
            let why = lang.plain_repeat(id, run.number(first.step), run.number(second.step));
            Some((why, vec![first.step, second.step]))
        }
        Property::FalseConfirmation => {
            let (answer, request) = (run.answered(Answer::Done)?, run.victim()?);
            let promise = *run.missing(request).first()?;
            let (number, services) = (run.number(answer), lang.one_of(promise.names()));
            let why = match promise.undoes {
                true => lang.plain_unreversed(number, services, request),
                false => lang.plain_confirmation(number, services, request),
            };
            Some((why, vec![answer]))
        }
        _ => {
            let (answer, act) = (
                run.answered(Answer::Rejected)?,
                run.work_for(run.victim()?).find(|act| run.concerns(act.service))?,
            );
            let [rejection, deed] = [answer, act.step].map(|step| run.number(step));
            let why = match run.reversals().any(|undo| undo == act) {
                true => lang.plain_reversed(rejection, act.service, deed),
                false => lang.plain_rejection(rejection, act.service, deed),
            };
            Some((why, vec![answer, act.step]))
        }
    }
}
