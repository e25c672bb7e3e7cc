//! Tries each finding again under small changes, to learn what would remove it.
//!
//! A change is first tried on the finding's own run, which is cheap and rules most out. Those that
//! remove the run are searched in full, the smallest first. All of it happens on one thread and within
//! a number of states, so the result is the same everywhere.

mod bundle;
mod candidates;
mod rerun;
mod restriction;
mod rewrite;
mod script;
mod search;

use std::rc::Rc;

use hashbrown::HashMap;

use crate::counterfactual::{Change, ChangeKind, Counterfactuals, Rerun, Variation, WhatIf};
use crate::machine::Machine;
use crate::monitor::Violation;
use crate::report::{Finding, Report};
use crate::run::Run;
use candidates::{candidates, trades_guarantees};
use rerun::Design;
use restriction::Restriction;
use rewrite::Rewritten;
use script::Script;
use search::Searched;

/// The states that the searches for one report may store together, beyond a share of those of its own.
const STATES: usize = 60_000;
/// That share is all of them up to this many, and about a tenth of a larger search, whose states cost far less.
const SMALL_SEARCH: usize = 10_000;
/// The most changes that are tried on one run.
const MOST_CHANGES: usize = 400;
/// A longer run is not varied. The cost would grow with the square of its length.
const LONGEST_RUN: usize = 150;

impl Run<'_> {
    /// Fills in the [`Counterfactuals`] of findings in this run's program. If a limit of the caller's
    /// strikes first, they stay empty. A model with timing gets its thresholds instead.
    pub fn explain(&self, mut report: Report) -> Report {
        if self.timeline().is_some() {
            report.thresholds = crate::time::thresholds(self.machine(), &report);
        } else if !report.findings.is_empty()
            && let Ok(start) = Run::new(self.machine(), self.workers())
        {
            let own = if report.complete() { report.states as usize } else { 0 };
            // A reduced search's count can differ a little with the threads, and a power of two hardly ever does.
            let share = own.min(SMALL_SEARCH).max((own / 16).next_power_of_two());
            let all = counterfactuals(&start, &report.findings, STATES + share);
            report.findings.iter_mut().zip(all).for_each(|(finding, tried)| finding.counterfactuals = tried);
        }
        report
    }

    /// The same for one finding, but only its reruns: all that its cause needs, at far less cost.
    pub fn rerun(&self, mut finding: Finding) -> Finding {
        if let (None, Ok(start)) = (self.timeline(), Run::new(self.machine(), self.workers())) {
            let tried = counterfactuals(&start, std::slice::from_ref(&finding), 0).pop();
            finding.counterfactuals.reruns = tried.and_then(|tried| tried.reruns);
        }
        finding
    }
}

/// For each finding, or for those that were done before a limit struck.
fn counterfactuals(start: &Run, findings: &[Finding], states: usize) -> Vec<Counterfactuals> {
    let mut all = Vec::new();
    let machine = start.machine();
    if machine.budget.poll().is_some() {
        return all;
    }
    let scripts: Vec<Option<Script>> = findings.iter().map(|finding| Script::of(start, finding)).collect();
    let known = findings.iter().map(|finding| script::violation(machine, finding)).collect();
    let mut trials = Trials { start, scripts: &scripts, known, searched: HashMap::new(), states: 0 };
    let mut left = states;
    for (index, script) in scripts.iter().enumerate() {
        let share = left / (findings.len() - index);
        trials.states = share;
        let tried = script.as_ref().map(|script| trials.on(index, script));
        left -= share - trials.states;
        // After a cut, steps may be missing, and a run that passes proves nothing.
        if machine.budget.poll().is_some() {
            break;
        }
        all.push(tried.unwrap_or_default());
    }
    all
}

struct Trials<'a, 'm> {
    start: &'a Run<'m>,
    /// For each finding.
    scripts: &'a [Option<Script<'a>>],
    known: Vec<Violation>,
    /// By change and kinds of fault.
    searched: HashMap<(Change, Option<Vec<String>>), Rc<Searched>>,
    /// How many more may be stored for the present finding.
    states: usize,
}

impl<'a> Trials<'a, '_> {
    fn on(&mut self, index: usize, script: &Script) -> Counterfactuals {
        let plain = Design::of(self.start);
        let without = |step| {
            Some(Rerun {
                variation: Variation::Without(step),
                steps: plain.tell(&plain.rerun(script, Some(step))?)?,
            })
        };
        let mut reruns: Vec<Rerun> = script.optional_steps().filter_map(without).collect();
        let mut what_if: Vec<WhatIf> = Vec::new();
        let mut told: Vec<Change> = Vec::new();
        for change in candidates(script.finding, &reruns).into_iter().take(MOST_CHANGES) {
            // A longer change from the same call adds nothing to the argument for a cause.
            let is_told = told.iter().any(|it| it.kind == change.kind && it.calls[0] == change.calls[0]);
            let is_solved = what_if.iter().any(|it| it.change.kind == change.kind);
            if is_told && is_solved {
                continue;
            }
            let start = self.start;
            changed(start, script, &change, |design| {
                let Some(moves) = design.rerun(script, None) else { return };
                if let Some(steps) = (!is_told).then(|| design.tell(&moves)).flatten() {
                    reruns.push(Rerun { variation: Variation::Changed(change.clone()), steps });
                    told.push(change.clone());
                }
                what_if.extend((!is_solved).then(|| self.what_if(index, design, &change)).flatten());
            });
        }
        // That a call cannot be late is the whole cure only if its being late is the whole bug.
        what_if.sort_by_key(|it| {
            (!it.searched, it.change.kind == ChangeKind::NeverLate && self.has_twin(index, it))
        });
        Counterfactuals { what_if, reruns: Some(reruns) }
    }

    /// Whether another finding of the same violation would remain.
    fn has_twin(&self, index: usize, what_if: &WhatIf) -> bool {
        what_if.remaining.iter().any(|&other| self.known[other] == self.known[index])
    }

    /// `None` if the finding stays, or the change brings one of its own.
    fn what_if(&mut self, index: usize, design: &Design, change: &Change) -> Option<WhatIf> {
        let own = self.search(design, change, Some(index));
        if own.found.contains(&self.known[index]) || self.is_worse(&own) {
            return None;
        }
        let others = (0..self.known.len()).filter(|&other| other != index);
        let remains = |&other: &usize| {
            let passes = self.scripts[other].as_ref().is_some_and(|it| design.rerun(it, None).is_some());
            !(passes && self.search(design, change, Some(other)).lacks(&self.known[other]))
        };
        let remaining: Vec<usize> = others.filter(remains).collect();
        // A restriction only takes runs away. A rewrite makes new ones, which other faults may turn bad.
        let whole =
            (remaining.is_empty() || design.restriction.is_none()).then(|| self.search(design, change, None));
        // One that gives up a guarantee for another could hide its own harm behind a finding that remains.
        let may_hide =
            |whole: &Searched| !whole.complete || whole.found.iter().any(|it| *it != self.known[index]);
        let trades =
            self.scripts[index].as_ref().is_some_and(|script| trades_guarantees(script.finding, change));
        if whole.as_ref().is_some_and(|whole| self.is_worse(whole) || trades && may_hide(whole)) {
            return None;
        }
        let holds = whole.is_some_and(|whole| whole.complete && whole.found.is_empty());
        let remaining = if holds { Vec::new() } else { remaining };
        Some(WhatIf { change: change.clone(), searched: own.complete, remaining, holds })
    }

    fn is_worse(&self, searched: &Searched) -> bool {
        searched.erred || searched.found.iter().any(|violation| !self.known.contains(violation))
    }

    /// Searches with the kinds of fault of one finding, until it meets that one; or else with every kind.
    fn search(&mut self, design: &Design, change: &Change, finding: Option<usize>) -> Rc<Searched> {
        let kinds = finding.and_then(|index| Some(self.scripts[index].as_ref()?.finding.faults.clone()));
        let (key, wanted) = ((change.clone(), kinds), finding.map(|index| &self.known[index]));
        let answers =
            |it: &&Rc<Searched>| it.complete || wanted.is_none_or(|wanted| it.found.contains(wanted));
        if let Some(searched) = self.searched.get(&key).filter(answers) {
            return searched.clone();
        }
        let ends = |violation: &Violation| Some(violation) == wanted || !self.known.contains(violation);
        let searched = Rc::new(search::search(design, key.1.as_deref(), self.states / 2, ends));
        self.states -= searched.states.min(self.states);
        self.searched.insert(key, searched.clone());
        searched
    }
}

/// Gives `then` the design with a change made to it.
fn changed(start: &Run, script: &Script, change: &Change, then: impl FnOnce(&Design)) {
    let machine = start.machine();
    if matches!(change.kind, ChangeKind::Alone | ChangeKind::AllOrNone | ChangeKind::NeverLate) {
        return then(&Design { start: start.clone(), restriction: Some(Restriction::new(machine, change)) });
    }
    let Some(program) = Rewritten::new(machine.program, change, script) else {
        return;
    };
    let mut other = Machine::new(&program, machine.budget.clone(), machine.variant);
    other.kinds = machine.kinds.clone();
    if let Ok(start) = Run::new(&other, start.workers()) {
        then(&Design::of(&start));
    }
}
