//! The test that a cause must pass before it is named.
//!
//! On any run, the harm must depend on the step that the cause blames. Where the engine could take
//! the run again, it must also have passed under the cause's own remedy. A run that was recorded
//! elsewhere has only the first test.

use unavez_engine::{CallSite, ChangeKind, Property, Rerun, Step, Variation};

use super::Suspect;
use super::cells::Touch;
use super::facts::Facts;
use super::history::History;

/// One way to put right what a cause blames.
#[derive(Clone, Copy, Debug)]
pub(super) enum Remedy {
    /// A change of this kind that takes in the call of this step.
    Change(ChangeKind, usize),
    /// The run without the fault or the event in this step.
    Without(usize),
    /// The run without the attempt that takes this step.
    WithoutAttempt(usize),
}

impl Remedy {
    pub fn kind(self) -> Option<ChangeKind> {
        if let Self::Change(kind, _) = self { Some(kind) } else { None }
    }
}

/// The step that would go differently, and the remedies of which one must remove the run.
pub(super) fn test(facts: &Facts) -> (usize, Vec<Remedy>) {
    use ChangeKind::*;
    use Remedy::{Change, Without, WithoutAttempt};
    match *facts {
        Facts::Race { one, other } => {
            (one.step.max(other.step), vec![Change(Alone, one.step), Change(Alone, other.step)])
        }
        Facts::Overwritten { read, lost, .. } => (read, vec![Change(Alone, read), Change(Alone, lost)]),
        Facts::Outdated { read, change, .. } => {
            (read.step, vec![Change(Alone, read.step), Change(Alone, change)])
        }
        Facts::Parked { check, park, look } => {
            (look, vec![Change(Alone, check), Change(Alone, park.step), Change(Alone, look)])
        }
        Facts::Announced { publish, look, .. } => {
            (look.step, vec![Change(Reordered, publish), Change(Alone, publish)])
        }
        Facts::Reordered { early, late } => {
            (late.step, vec![WithoutAttempt(early.step), WithoutAttempt(late.step)])
        }
        Facts::Cycle { ref holds } => {
            let remedies =
                holds.iter().flat_map(|hold| [Change(Alone, hold.step), WithoutAttempt(hold.step)]);
            (holds[0].step, remedies.collect())
        }
        Facts::Repeated { loss, second, .. } | Facts::RepeatedLate { call: loss, repeat: second, .. } => {
            (second, vec![Change(HarmlessToRepeat, second), Without(loss)])
        }
        // That a change of data is a repeat, and not new work, only its remedy can show.
        Facts::Rewritten { again, .. } => (again, vec![Change(HarmlessToRepeat, again)]),
        Facts::Replayed { failure, second, .. } => {
            (second, vec![Change(HarmlessToRepeat, second), Without(failure)])
        }
        Facts::Unguarded { second, .. } => {
            (second, vec![Change(HarmlessToRepeat, second), WithoutAttempt(second)])
        }
        Facts::Volatile { miss, restart, .. } => (miss, vec![restart.map_or(WithoutAttempt(miss), Without)]),
        Facts::EarlyMark { mark, read, .. } => {
            let early = [Reordered, AllOrNone, Alone].map(|kind| Change(kind, mark.step));
            (read, [&early[..], &[Without(mark.step), WithoutAttempt(mark.step)]].concat())
        }
        Facts::Unrecorded { act: write, loss }
        | Facts::Orphan { claim: Touch { step: write, .. }, loss }
        | Facts::HalfWritten { write, loss, .. }
        | Facts::HalfLost { write, loss }
        | Facts::PastUnfinished { advance: Touch { step: write, .. }, loss } => (
            write,
            vec![Change(AllOrNone, write), Change(Reordered, write), Without(loss), WithoutAttempt(write)],
        ),
        Facts::RemovedFirst { removal, .. } => {
            (removal, vec![Change(Reordered, removal), Change(AllOrNone, removal)])
        }
        Facts::HalfActed { act, .. } => (act, vec![Change(AllOrNone, act), WithoutAttempt(act)]),
        Facts::LostLease { expiry, takeover, .. } => (takeover, vec![Without(expiry)]),
        Facts::ForgottenKey { expiry, miss, .. } => (miss, vec![Without(expiry), WithoutAttempt(expiry)]),
        Facts::Unfenced { call, work, arrival } => {
            (arrival, vec![Change(NeverLate, call), Without(call), WithoutAttempt(work)])
        }
        Facts::Overtaken { call, search, .. } => (search, vec![Change(NeverLate, call), Without(call)]),
        Facts::Stale { search, write } => (search, vec![Without(search), WithoutAttempt(write)]),
        Facts::TwoKeys { one, other } => {
            (other.step, vec![Change(HarmlessToRepeat, other.step), WithoutAttempt(one.step)])
        }
        Facts::SharedKey { write, read, .. }
        | Facts::SharedByParts { write, read }
        | Facts::HiddenPayload { write, read, .. } => (read.step, vec![WithoutAttempt(write)]),
        Facts::BehindCursor { advance, scan, entry } => {
            (advance.step, vec![Change(Alone, entry), WithoutAttempt(scan), WithoutAttempt(entry)])
        }
        Facts::BelowMark { advance, read } => (read, vec![WithoutAttempt(advance.step)]),
        Facts::TimeoutRejected { timeout, answer, .. } | Facts::TimeoutNoted { timeout, answer, .. } => {
            (answer, vec![Without(timeout)])
        }
        Facts::OwnWrite { write, read } => {
            (read.step, vec![Change(HarmlessToRepeat, write), Without(write), WithoutAttempt(write)])
        }
        Facts::Undone { undo: removal, .. }
        | Facts::Released { removal, .. }
        | Facts::Removed { removal, .. } => (removal, vec![WithoutAttempt(removal)]),
    }
}

impl<'a> History<'_, 'a> {
    /// Whether a cause passes its test.
    pub fn proves(&self, suspect: &Suspect) -> bool {
        let (blamed, remedies) = test(&suspect.facts);
        let untried =
            self.finding.counterfactuals.reruns.is_none() || !remedies.iter().any(|&it| self.was_tried(it));
        self.harm_rests_on(blamed)
            && (untried || remedies.into_iter().any(|it| self.reruns(it).next().is_some()))
    }

    /// The runs that pass under a remedy.
    pub fn reruns(&self, remedy: Remedy) -> impl Iterator<Item = &'a [Step]> {
        let all = self.finding.counterfactuals.reruns.iter().flatten();
        all.filter(move |rerun| self.applies(remedy, rerun)).map(|rerun| &rerun.steps[..])
    }

    fn applies(&self, remedy: Remedy, rerun: &Rerun) -> bool {
        match (remedy, &rerun.variation) {
            (Remedy::Change(kind, step), Variation::Changed(change)) => {
                change.kind == kind
                    && CallSite::of(self.steps[step]).is_some_and(|it| change.calls.contains(&it))
            }
            (Remedy::Without(step), &Variation::Without(left_out)) => step == left_out,
            (Remedy::WithoutAttempt(step), &Variation::Without(left_out)) => self.start(step) == left_out,
            _ => false,
        }
    }

    /// Only what comes before the point of no return is varied: after it, nothing would help.
    fn was_tried(&self, remedy: Remedy) -> bool {
        match remedy {
            Remedy::Change(_, step) | Remedy::Without(step) => self.in_trace(step),
            Remedy::WithoutAttempt(step) => self.in_trace(self.start(step)),
        }
    }

    /// Whether a step happens before one in which the harm shows. That nothing ever finishes shows
    /// in all of them.
    fn harm_rests_on(&self, blamed: usize) -> bool {
        let property = &self.finding.property;
        let shows = |&step: &usize| {
            let is_judged = matches!(property, Property::Invariant(_)) && self.cells.changed_by(step);
            let is_own =
                self.victim().zip(self.subject(step)).is_some_and(|(a, b)| self.same_operation(a, b));
            let counts = !self.steps[step].effects.is_empty() || self.end(step) == Some(step);
            step + 1 == self.steps.len() || is_judged || is_own && counts
        };
        !property.is_safety() || self.past((0..self.steps.len()).filter(shows))[blamed]
    }
}
