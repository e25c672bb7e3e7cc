//! What a cell is, by how it is used. Neither its name nor the type of its values says that.

use unavez_engine::{CallSite, Step};

use super::cells::{Cell, Touch};
use super::history::History;
use super::values::{is_free, numbers};
use crate::run::StepExt;

/// What a write makes of its cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    /// It says "mine": it comes before its attempt's action, and others give way to it.
    Claim,
    /// It says "done": it comes with or after the action.
    Record,
    /// Each write builds on the value before it: a count, a balance, a list.
    Counter,
    /// One function keeps its place in it, and goes on from there the next time.
    Cursor,
}

impl<'a> History<'_, 'a> {
    pub fn use_of(&self, write: &Touch<'a>) -> Use {
        if self.is_cursor(write) {
            Use::Cursor
        } else if self.moves_on(write) || self.is_computed(write) {
            Use::Counter
        } else if self.has_acted(write.step) {
            Use::Record
        } else {
            Use::Claim
        }
    }

    /// The steps of the run, and of each rerun that passes. Those show what the code does next.
    pub fn all_runs(&self) -> impl Iterator<Item = Vec<&'a Step>> {
        let reruns = self.finding.counterfactuals.reruns.iter().flatten();
        [self.steps.clone()].into_iter().chain(reruns.map(|rerun| rerun.steps.iter().collect()))
    }

    /// Whether an attempt that runs the same function as this step's writes a cell, in any run.
    pub fn role_writes(&self, step: usize, cell: Cell) -> bool {
        let role = |step: &'a Step| step.attempt.as_ref().map(|attempt| &attempt.role);
        let mut steps = self.all_runs().flatten().filter(|other| role(other) == role(self.steps[step]));
        steps.any(|other| cell.change_in(other).is_some())
    }

    /// Whether one line, in some run, builds on a value that it wrote there before: it replaces that
    /// with another, in the same attempt or in one that has read it.
    pub fn moves_on(&self, write: &Touch<'a>) -> bool {
        let line = CallSite::of(self.steps[write.step]);
        self.all_runs().any(|run| {
            let same_line = (0..run.len()).filter(|&at| CallSite::of(run[at]) == line);
            let changes: Vec<_> =
                same_line.filter_map(|at| Some((at, write.cell.change_in(run[at])?))).collect();
            changes.array_windows().any(|&[(one, [_, first]), (other, [before, second])]| {
                let has_read = |step: &&Step| {
                    let reads = step.accesses.iter().any(|it| !it.write && it.field == write.cell.field);
                    step.who() == run[other].who() && step.service() == Some(write.cell.service) && reads
                };
                let knows = run[one].who() == run[other].who() || run[one + 1..other].iter().any(has_read);
                knows && first == before && !is_free(first) && !is_free(second)
            })
        })
    }

    /// Whether the service works out a new number from the old one.
    fn is_computed(&self, write: &Touch<'a>) -> bool {
        let is_passed = |value| self.so_far(write.step).iter().any(|&step| self.given(step, value));
        write.read && write.after.is_some_and(|value| numbers(value).next().is_some() && !is_passed(value))
    }

    fn is_cursor(&self, write: &Touch<'a>) -> bool {
        let looks = self.cells.before(write).chain(self.cells.after(write));
        // Where a service keeps the place, its own events write it or go back to it.
        let is_event = |step: usize| self.steps[step].attempt.is_none();
        let is_read_back = looks
            .filter(|look| look.informs() && !look.write && !look.broad)
            .any(|look| self.same_role(look.step, write.step) || is_event(write.step) || is_event(look.step));
        let is_shared =
            self.steps[write.step].attempt.as_ref().is_none_or(|attempt| attempt.request.is_none());
        is_shared && is_read_back && !self.is_keyed_by_operation(write) && self.advances(write)
    }

    /// Whether a write is one of a series, or is a position that its attempt found in its input.
    pub fn advances(&self, write: &Touch<'a>) -> bool {
        let Some(value) = write.after.filter(|_| write.changes() && !write.frees()) else { return false };
        let grows =
            write.before.is_some_and(|old| numbers(old).next().is_some() && numbers(old).lt(numbers(value)));
        let is_found = |&step: &usize| {
            let elsewhere = self.cells.at(step).iter().all(|touch| touch.cell != write.cell);
            let has_position = |found| numbers(found).any(|it| numbers(value).any(|own| own == it));
            elsewhere && self.result(step).is_some_and(has_position)
        };
        let is_copy = |touch: &Touch| {
            touch.cell != write.cell
                && touch.read
                && touch.before.is_some_and(|it| numbers(it).eq(numbers(value)))
        };
        let is_copied = self.steps[write.step].attempt.is_none()
            && numbers(value).next().is_some()
            && self.cells.at(write.step).iter().any(is_copy);
        grows || is_copied || self.moves_on(write) || self.so_far(write.step).iter().any(is_found)
    }
}
