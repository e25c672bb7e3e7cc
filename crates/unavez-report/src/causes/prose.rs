//! Puts the facts behind a cause into words.

use std::cell::RefCell;
use std::collections::BTreeSet;

use unavez_engine::Action;

use super::Suspect;
use super::cells::Touch;
use super::facts::Facts;
use super::history::History;
use crate::run::{StepExt, shorten};

/// Writes sentences about a run, and keeps the steps that they refer to.
pub(super) struct Writer<'h, 'r, 'a> {
    h: &'h History<'r, 'a>,
    cited: RefCell<BTreeSet<usize>>,
}

impl<'h, 'r, 'a> Writer<'h, 'r, 'a> {
    pub fn new(h: &'h History<'r, 'a>) -> Self {
        Self { h, cited: RefCell::default() }
    }

    pub fn cited(self) -> Vec<usize> {
        self.cited.into_inner().into_iter().collect()
    }

    /// The number under which a reader sees a step.
    pub fn cite(&self, step: usize) -> usize {
        self.cited.borrow_mut().insert(step);
        self.h.number(step)
    }

    /// A mishap in words.
    pub fn loss(&self, loss: usize) -> String {
        let (lang, step, who, number) = (self.h.lang, self.h.steps[loss], self.h.name(loss), self.cite(loss));
        match step.action {
            Action::Crash => lang.loss_crash(who, number),
            _ if step.times_out() => lang.loss_timeout(who, number),
            _ if step.loses_answer() => lang.loss_answer(who, number),
            _ => lang.loss_error(who, number),
        }
    }

    pub fn argument(&self, suspect: &Suspect<'a>) -> String {
        let (h, lang, service) = (self.h, self.h.lang, suspect.service);
        let (n, who) = (|step| self.cite(step), |step| h.name(step));
        let at = |step: usize| h.steps[step].service().unwrap_or_default();
        let (victim, subject) = (h.victim().unwrap_or_default(), |step| h.subject(step).unwrap_or_default());
        let payload =
            |label| h.spec.request(label).map(|request| shorten(&request.payload)).unwrap_or_default();
        match suspect.facts {
            Facts::Race { one, other } => {
                let (key, [a, b]) = (one.cell.name(), [n(one.step), n(other.step)]);
                match one.before.filter(|_| !one.was_free) {
                    Some(value) => lang.why_race_on(key, shorten(value), a.min(b), a.max(b)),
                    None => lang.why_race(key, a.min(b), a.max(b)),
                }
            }
            Facts::Overwritten { read, lost, write } => {
                lang.why_overwritten(who(read), write.cell.name(), n(read), who(lost), n(lost), n(write.step))
            }
            Facts::Outdated { read, change, act } => {
                lang.why_outdated(who(act), read.place(), n(read.step), who(change), n(change), n(act))
            }
            Facts::Parked { check, park, look } => {
                lang.why_parked(who(check), n(check), park.cell.name(), n(park.step), who(look), n(look))
            }
            Facts::Announced { publish, look, write } => {
                let (writer, reader) = (who(publish), who(look.step));
                let early =
                    lang.why_announced(writer, at(publish), n(publish), reader, look.place(), n(look.step));
                let late =
                    write.map_or_else(|| lang.not_yet_visible(writer), |it| lang.visible_at(writer, n(it)));
                format!("{early} {late}")
            }
            Facts::Reordered { early, late } => {
                let (first, second) = (subject(early.step), subject(late.step));
                lang.why_reordered(first, late.cell.name(), n(early.step), second, n(late.step))
            }
            Facts::Cycle { ref holds } => {
                lang.why_cycle(lang.all_of(holds.iter().map(|hold| self.hold(hold))))
            }
            Facts::Repeated { first, loss, second } => {
                lang.why_repeated(at(first), n(first), self.loss(loss), n(second))
            }
            Facts::RepeatedLate { call, repeat, arrival } => {
                lang.why_repeated_late(n(call), n(repeat), n(arrival))
            }
            Facts::Rewritten { write, loss, again } => {
                lang.why_rewritten(write.cell.name(), n(write.step), self.loss(loss), n(again))
            }
            Facts::Unrecorded { act, loss } => lang.why_unrecorded(service, n(act), self.loss(loss)),
            Facts::Replayed { first, failure, second } => {
                lang.why_replayed(at(first), n(first), self.loss(failure), n(second))
            }
            Facts::Unguarded { first, second } => {
                lang.why_unguarded(at(first), n(first), who(second), n(second))
            }
            Facts::Volatile { write, miss, restart } => {
                let kept = lang.why_in_memory(who(write.step), write.cell.name(), service, n(write.step));
                let lost = match restart {
                    Some(restart) => lang.why_restarted(n(restart), who(miss), n(miss)),
                    None => lang.why_other_process(who(miss), n(miss)),
                };
                format!("{kept} {lost}")
            }
            Facts::EarlyMark { mark, read, answer } => {
                lang.why_early_mark(mark.cell.name(), n(mark.step), who(answer), n(read), n(answer))
            }
            Facts::Orphan { claim, loss } => {
                lang.why_orphan(claim.cell.name(), n(claim.step), self.loss(loss))
            }
            Facts::LostLease { claim, expiry, takeover } => {
                lang.why_lost_lease(who(claim), n(claim), n(expiry), who(takeover), n(takeover))
            }
            Facts::Unfenced { call, work, arrival } if call == arrival => {
                lang.why_superseded(who(work), n(work), who(call), n(call))
            }
            Facts::Unfenced { call, work, arrival } => {
                lang.why_unfenced(n(call), who(work), n(work), n(arrival))
            }
            Facts::TwoKeys { one, other } => {
                lang.why_two_keys(service, one.cell.name(), n(one.step), other.cell.name(), n(other.step))
            }
            Facts::SharedKey { owner, write, read } => {
                lang.why_shared_key(owner, read.cell.name(), n(write), victim, n(read.step))
            }
            Facts::SharedByParts { write, read } => {
                lang.why_parts_share_key(read.cell.name(), n(write), n(read.step))
            }
            Facts::HiddenPayload { other, write, read, promise } => {
                let (key, answer) = (read.cell.name(), promise.name());
                lang.why_hidden_payload(key, payload(other), n(write), payload(victim), n(read.step), answer)
            }
            Facts::ForgottenKey { write, expiry, miss } => {
                lang.why_forgotten_key(service, write.cell.name(), n(write.step), n(expiry), n(miss))
            }
            Facts::Stale { search, write } => lang.why_stale(n(search), service, n(write), who(search)),
            Facts::Overtaken { call, search, arrival } => {
                lang.why_overtaken(n(call), n(search), who(search), n(arrival))
            }
            Facts::HalfActed { act, ref missing } => {
                lang.why_half_acted(service, n(act), lang.one_of(missing))
            }
            Facts::HalfWritten { write, loss, skip } => {
                lang.why_half_written(service, n(write), self.loss(loss), n(skip))
            }
            Facts::HalfLost { write, loss } => lang.why_half_lost(service, n(write), self.loss(loss)),
            Facts::RemovedFirst { removal, loss } => {
                lang.why_removed_first(service, n(removal), self.loss(loss))
            }
            Facts::BehindCursor { advance, scan, entry } => {
                let cursor = advance.cell.name();
                lang.why_behind_cursor(who(scan), at(scan), n(scan), cursor, n(advance.step), n(entry))
            }
            Facts::PastUnfinished { advance, loss } => {
                lang.why_past_unfinished(advance.cell.name(), n(advance.step), self.loss(loss))
            }
            Facts::BelowMark { advance, read } => lang.why_below_mark(
                subject(advance.step),
                advance.cell.name(),
                n(advance.step),
                victim,
                n(read),
            ),
            Facts::TimeoutRejected { timeout, answer, act } => {
                lang.why_timeout_rejected(self.loss(timeout), n(answer), service, n(act))
            }
            Facts::TimeoutNoted { timeout, note, answer, act } => {
                lang.why_timeout_noted(who(timeout), n(timeout), n(note), n(answer), n(act))
            }
            Facts::OwnWrite { write, read } => lang.why_own_write(read.cell.name(), n(write), n(read.step)),
            Facts::Undone { act, undo } => lang.why_undone(who(act), service, n(act), who(undo), n(undo)),
            Facts::Released { claim, removal } => {
                lang.why_released(who(claim.step), claim.cell.name(), n(claim.step), who(removal), n(removal))
            }
            Facts::Removed { write, removal } => {
                lang.why_removed(who(write.step), write.cell.name(), n(write.step), who(removal), n(removal))
            }
        }
    }

    fn hold(&self, hold: &Touch<'a>) -> String {
        let what = self.h.named_key(hold).map_or_else(|| hold.cell.service.to_owned(), |_| hold.cell.name());
        self.h.lang.holds_since(self.h.name(hold.step), what, self.cite(hold.step))
    }
}
