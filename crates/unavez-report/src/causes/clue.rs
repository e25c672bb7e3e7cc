//! For a run whose bug has no name: the facts in it that a reader should look at first.

use unavez_engine::{Access, Action, Answer, Deed, Property};

use super::cells::Touch;
use super::history::History;
use super::prose::Writer;
use super::remedy::parts_hint;
use crate::actions::Act;
use crate::run::{Run, StepExt};

/// A sentence that only states what happened, and the steps that it refers to.
pub(crate) struct Clue {
    pub sentence: String,
    pub steps: Vec<usize>,
}

pub(crate) fn clue(run: &Run) -> Option<Clue> {
    let h = History::new(run);
    let last = run.finding.trace.len().checked_sub(1)?;
    let informs = |look: &Touch| look.informs() && h.is_heard(look.step);
    undone(&h)
        .or_else(|| dropped(&h))
        .or_else(|| outdated(&h, informant(&h, last)?, |look| h.is_lookup(look.step)))
        .or_else(|| outdated(&h, last, informs))
        .or_else(|| outdated(&h, run.repeated()?[0].step, informs))
        .or_else(|| mishap(&h, last))
}

/// What to change, if that follows from the facts alone.
pub(crate) fn plain_remedy(run: &Run) -> Option<String> {
    let (h, lang) = (History::new(run), run.lang);
    let never_asks = |[_, second]: [Act; 2]| {
        let own = h.so_far(second.step);
        !h.cells.of(own).any(|it| it.sought && h.is_keyed_by_operation(it))
            && !h.has_opaque_answer(own, second.step)
    };
    parts_hint(run)
        .or_else(|| undone(&h).map(|_| lang.record_the_reversal()))
        .or_else(|| {
            dropped(&h)
                .map(|clue| lang.answer_once_it_is_safe(h.steps[clue.steps[0]].service().unwrap_or_default()))
        })
        .or_else(|| run.repeated().filter(|&acts| never_asks(acts)).map(|_| lang.look_for_the_id()))
        .or_else(|| taken_back(&h).map(|service| lang.keep_watching(service)))
        .or_else(|| always_raising(&h).map(|service| lang.catch_the_error(service)))
}

/// The service that, by a fault of its own, made a DONE false after it was given.
fn taken_back<'a>(h: &History<'_, 'a>) -> Option<&'a str> {
    let last = h.steps[h.finding.trace.len().checked_sub(1)?];
    last.service().filter(|_| {
        h.violates(Property::FalseConfirmation) && last.who().is_none() && last.has_service_fault()
    })
}

/// The service whose error, uncaught, ends a try at the request in each round of an endless run.
fn always_raising<'a>(h: &History<'_, 'a>) -> Option<&'a str> {
    let mut round = h.finding.trace.len() + h.finding.loops_from?..h.steps.len();
    let ends =
        |&step: &usize| h.raises(step) && h.steps[step].ends_attempt() && h.steps[step].handles().is_some();
    h.steps[round.find(ends)?].service()
}

/// A request was accepted on the strength of a call, and its service then lost what that call had left.
fn dropped(h: &History) -> Option<Clue> {
    let answer =
        h.answered(Answer::Accepted).or(h.answered(Answer::Done)).filter(|_| h.violates(Property::Stuck))?;
    let loss = h
        .finding
        .trace
        .len()
        .checked_sub(1)
        .filter(|&it| h.steps[it].who().is_none() && !h.steps[it].faults.is_empty())?;
    let removes = |call: usize| {
        let is_gone = |write: &Access| {
            write.value.is_none() && h.steps[call].writes().any(|it| it.field == write.field)
        };
        h.steps[call].service() == h.steps[loss].service() && h.steps[loss].writes().any(is_gone)
    };
    let call = h.so_far(answer).iter().copied().rfind(|&call| call < loss && removes(call))?;
    let sentence = h.lang.clue_dropped(h.name(call), h.name(loss), h.number(call), h.number(loss));
    Some(Clue { sentence, steps: vec![call, loss] })
}

/// The step of another attempt that wrote what this one has read last.
fn informant(h: &History, step: usize) -> Option<usize> {
    let look = h.cells.of(h.so_far(step)).rfind(|look| look.informs() && h.cells.source(look).is_some())?;
    h.cells.source(look).map(|write| write.step).filter(|&write| h.rivals(write, step))
}

/// An action was reversed, and asking for it again did nothing.
fn undone(h: &History) -> Option<Clue> {
    let undo = h.deeds(Deed::Undo).next_back()?;
    let service = h.steps[undo].service()?;
    let act = h.deeds(Deed::Act).rfind(|&act| act < undo && h.steps[act].service() == Some(service))?;
    let is_repeat = |&step: &usize| h.steps[step].call() == h.steps[act].call() && h.is_lookup(step);
    let repeat = (undo..h.steps.len()).find(is_repeat)?;
    let sentence = h.lang.clue_undone(service, h.number(undo), h.number(repeat));
    Some(Clue { sentence, steps: vec![undo, repeat] })
}

/// The attempt that takes this step saw something which somebody else then changed.
fn outdated(h: &History, last: usize, counts: impl Fn(&Touch) -> bool) -> Option<Clue> {
    let mut looks = h.cells.of(h.so_far(last)).rev().filter(|look| counts(look));
    looks.find_map(|look| {
        let change = h.cells.after(look).find(|touch| touch.changes())?;
        if h.same_attempt(change.step, last) {
            return None;
        }
        let (who, rival, what) = (h.name(last), h.name(change.step), look.place());
        let [seen, changed] = [look.step, change.step].map(|step| h.number(step));
        let miss = h.cells.after(change).find(|touch| h.same_attempt(touch.step, last) && touch.misses());
        Some(match miss.filter(|_| change.frees()) {
            Some(miss) => Clue {
                sentence: h.lang.clue_gone(who, change.place(), seen, rival, changed, h.number(miss.step)),
                steps: vec![look.step, change.step, miss.step],
            },
            None => Clue {
                sentence: h.lang.clue_outdated(who, what, seen, rival, changed),
                steps: vec![look.step, change.step],
            },
        })
    })
}

/// The last fault of the attempt that does the harm.
fn mishap(h: &History, last: usize) -> Option<Clue> {
    let step = h.so_far(last).iter().copied().rfind(|&step| !h.steps[step].faults.is_empty())?;
    let (own, number) = (h.steps[step], h.number(step));
    let sentence = match own.handles().filter(|_| own.action == Action::Start) {
        Some(request) => h.lang.clue_duplicate(request, number),
        None if h.loss(step) == Some(step) && step < last => h.lang.clue_went_on(Writer::new(h).loss(step)),
        None => return None,
    };
    Some(Clue { sentence, steps: vec![step] })
}
