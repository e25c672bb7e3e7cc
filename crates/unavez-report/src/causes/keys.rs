//! Keys that do not match their operations one to one, or do not last.

use unavez_engine::{Answer, Property};

use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use super::{Cause, Suspect};
use crate::actions::Act;
use crate::run::StepExt;

/// Each write that a search by key for the harmed request found, with that search; the latest first.
fn known_keys<'h, 'a>(h: &'h History<'_, 'a>) -> impl Iterator<Item = [&'h Touch<'a>; 2]> {
    let by_key = h.cells.touches.iter().rev().filter(|touch| touch.cell.key.is_some() && !touch.broad);
    let found = by_key.filter(|touch| touch.finds() && h.subject(touch.step) == h.victim());
    found.filter_map(|touch| Some([h.cells.source(touch)?, touch]))
}

/// The request got a promise on a key that stands for another payload of the same operation.
pub(super) fn changed_payload<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let promise = match h.finding.property {
        Property::FalseConfirmation => Answer::Done,
        Property::Stuck => Answer::Accepted,
        _ => return None,
    };
    let (victim, answer) = (h.victim()?, h.answered(promise)?);
    let differs = |other: &&str| h.same_operation(other, victim) && !h.same_wish(other, victim);
    let acted = h.standing.iter().map(|act| act.request).find(differs);
    known_keys(h).find_map(|[write, read]| {
        let other = h.subject(write.step).or(acted).filter(differs)?;
        let facts = Facts::HiddenPayload { other, write: write.step, read: *read, promise };
        let fits = h.same_attempt(read.step, answer) || acted.is_some();
        h.suspect(Cause::ChangedPayload, read.cell.service, fits, facts)
    })
}

/// The request was never carried out, because its key stood for another operation.
pub(super) fn collision<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let victim = h.victim().filter(|victim| !h.missing(victim).is_empty())?;
    // A lock that another operation holds for a while is no collision. Its lasting record is one.
    let is_record = |write: &Touch| {
        let finished = h.end(write.step).is_some_and(|end| h.answers(end, Answer::Done) && h.has_acted(end));
        !h.steps[write.step].effects.is_empty() || finished && h.violates(Property::NeverDone)
    };
    known_keys(h).find_map(|[write, read]| {
        let owner = h.subject(write.step).filter(|owner| !h.same_operation(owner, victim))?;
        let created = write.claims() || h.cells.before(write).any(Touch::claims);
        let accepted = h.answered(Answer::Accepted).is_some_and(|answer| h.same_attempt(read.step, answer));
        let dropped = accepted
            && h.finding.faults.is_empty()
            && h.is_idle(read.step)
            && h.same_method(write.step, read.step);
        let decides =
            h.violates(Property::FalseConfirmation) || (dropped || is_record(write)) && h.cells.lasts(write);
        let facts = Facts::SharedKey { owner, write: write.step, read: *read };
        h.suspect(Cause::KeyCollision, read.cell.service, created && decides, facts)
    })
}

/// The same, for two parts of one operation.
pub(super) fn collision_of_parts<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let missing = h.missing(h.victim()?).into_iter().next()?;
    known_keys(h).find_map(|[write, read]| {
        let [first, second] = [write, read].map(|touch| h.steps[touch.step]);
        let is_other_part =
            !first.effects.is_empty() && second.effects.is_empty() && first.call() != second.call();
        let fits =
            is_other_part && h.same_method(write.step, read.step) && h.same_attempt(write.step, read.step);
        let facts = Facts::SharedByParts { write: write.step, read: *read };
        h.suspect(
            Cause::KeyCollision,
            read.cell.service,
            fits && missing.services().contains(&read.cell.service),
            facts,
        )
    })
}

/// The two actions of one operation each followed a search for a different key.
pub(super) fn unstable<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let acts = h.repeated()?;
    let [one, other] = at_provider(h, acts).or_else(|| at_guard(h, acts))?;
    // An attempt that has heard of its first action means something else by the second.
    let is_retry =
        h.unaware(h.origin(acts[0].step), h.origin(acts[1].step)) || h.raises(h.origin(acts[0].step));
    h.suspect(Cause::UnstableKey, one.cell.service, is_retry, Facts::TwoKeys { one: *one, other: *other })
}

/// A search from each list, in one collection, for a key that the other's step did not look for.
fn two_keys<'h, 'a>(h: &History, [ones, others]: [Vec<&'h Touch<'a>>; 2]) -> Option<[&'h Touch<'a>; 2]> {
    let only_own = |own: &Touch, foreign: &Touch| {
        let looks = h.cells.at(foreign.step).iter().any(|touch| touch.cell == own.cell && !touch.broad);
        own.misses() && !own.broad && own.cell.key.is_some() && !looks
    };
    let mut pairs = ones.iter().flat_map(|one| others.iter().map(move |other| [*one, *other]));
    pairs
        .find(|[one, other]| one.cell.same_field(&other.cell) && only_own(one, other) && only_own(other, one))
}

/// The service that acts looked for the caller's key, and stored it.
fn at_provider<'h, 'a>(h: &'h History<'_, 'a>, acts: [Act; 2]) -> Option<[&'h Touch<'a>; 2]> {
    // A key that the service takes from the request itself is not among the arguments.
    let from_request = acts[0].request != acts[1].request;
    let stored = |touch: &&Touch| {
        let is_kept =
            h.cells.at(touch.step).iter().any(|other| other.write && other.cell.key == touch.cell.key);
        touch.sought && is_kept && touch.cell.key.is_some_and(|key| from_request || h.given(touch.step, key))
    };
    two_keys(h, acts.map(|act| h.cells.at(h.origin(act.step)).iter().filter(stored).collect()))
}

/// Two requests for one operation passed the same guard, each under a key of its own.
fn at_guard<'h, 'a>(h: &'h History<'_, 'a>, acts: [Act; 2]) -> Option<[&'h Touch<'a>; 2]> {
    if acts[0].request == acts[1].request {
        return None;
    }
    let passed = |touch: &&Touch<'a>| {
        touch.misses() && touch.informs() && touch.sought && h.named_key(touch).is_some()
    };
    let [ones, others] = acts.map(|act| {
        // A lock that the attempt has given back by then guards nothing afterwards.
        let gives_back = |next: &Touch| next.frees() && h.same_attempt(next.step, act.step);
        let stays =
            |touch: &&Touch<'a>| !h.cells.after(touch).find(|next| next.changes()).is_some_and(gives_back);
        let guards = h.cells.of(h.so_far(act.step)).filter(|touch| touch.step < act.step);
        guards.filter(passed).filter(stays).collect::<Vec<_>>()
    });
    let shared = ones.iter().any(|one| others.iter().any(|other| one.cell == other.cell));
    two_keys(h, [ones, others]).filter(|_| !shared)
}

fn forgotten<'a>(h: &History<'_, 'a>, write: &Touch<'a>, expiry: usize, miss: usize) -> Option<Suspect<'a>> {
    h.suspect(
        Cause::ExpiredKey,
        write.cell.service,
        true,
        Facts::ForgottenKey { write: *write, expiry, miss },
    )
}

/// A record was removed by neither of the attempts that it stands between, and then missed.
pub(super) fn expired<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let removals = h.cells.touches.iter().filter(|touch| touch.frees() && h.in_trace(touch.step));
    removals.filter(|expiry| expiry.cell.key.is_some()).find_map(|expiry| {
        let write = h
            .cells
            .before(expiry)
            .find(|write| write.write && h.steps[h.origin(write.step)].who().is_some())?;
        // A claim that lapses after its attempt has died does what it is there for.
        let finished = !h.running(write.step, expiry.step) && h.loss(write.step).is_none();
        let is_record = h.has_acted(write.step) || !h.steps[write.step].effects.is_empty() || finished;
        let lapses = match h.steps[expiry.step] {
            step if step.has_service_fault() => is_record || !h.names_attempt(expiry.step, write.step),
            _ => is_record && (h.by_itself(expiry.step) || is_cleaner(h, expiry, write)),
        };
        let next = h.cells.after(expiry).find(|touch| h.steps[touch.step].who().is_some() && !touch.broad);
        let miss = next.filter(|miss| {
            lapses && (miss.misses() || miss.claims()) && h.one_operation(write.step, miss.step)
        })?;
        forgotten(h, write, expiry.step, miss.step)
    })
}

/// Whether a job that performs no action removes the record of an operation that has been carried out.
fn is_cleaner<'a>(h: &History<'_, 'a>, removal: &Touch<'a>, write: &Touch) -> bool {
    let is_idle_job = h.steps[removal.step].handles().is_none() && h.first_deed(removal.step).is_none();
    let done = |act: &Act| act.step < removal.step && h.one_operation(act.step, write.step);
    is_idle_job && h.rivals(removal.step, write.step) && !h.is_behind(removal) && h.standing.iter().any(done)
}

/// The service still had the first action's key, but a fault of its own made it act all the same.
pub(super) fn disregarded<'a>(h: &History<'_, 'a>) -> Option<Suspect<'a>> {
    let [first, second] = h.repeated().filter(|[_, second]| h.steps[second.step].has_service_fault())?;
    let known = h.cells.at(second.step).iter().filter(|touch| touch.read && !touch.broad && !touch.was_free);
    let mut stored = known.filter_map(|touch| h.cells.source(touch));
    let write =
        stored.find(|write| write.step == first.step && write.misses() && write.cell.key.is_some())?;
    forgotten(h, write, second.step, second.step)
}
