//! What would have become of a finding under a small change, as data.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::spec::Site;
use crate::trace::{Action, Step};

/// Calls that are at most this many lines apart count as one passage of code.
const NEARBY_LINES: u32 = 6;

/// A change to a design that needs no knowledge of its services.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    /// What is different.
    pub kind: ChangeKind,
    /// The calls that it is about, in the order in which an attempt makes them. There is at least one.
    pub calls: Vec<CallSite>,
    /// Where two functions must each run a passage alone, the index of the call that begins the second.
    pub second: Option<usize>,
}

/// What a [`Change`] does to its calls. Among changes of one size, the first listed is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ChangeKind {
    /// The first call comes after the last instead.
    Reordered,
    /// Nothing else happens between the first and the last.
    Alone,
    /// No fault comes between the first and the last.
    AllOrNone,
    /// The same call for the same operation does nothing, and gets the first one's reply.
    HarmlessToRepeat,
    /// The call takes effect before its timeout, or not at all.
    NeverLate,
}

/// A call in the code. One line may have several.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    /// Its line.
    pub site: Site,
    /// The service's name.
    pub service: String,
    /// The method's name.
    pub method: String,
}

impl CallSite {
    /// The call that a step makes, or that arrives in it.
    pub fn of(step: &Step) -> Option<Self> {
        let (Action::Call { call, .. } | Action::Arrive { call, .. }) = &step.action else { return None };
        Some(Self { site: step.site?, service: call.service.clone(), method: call.method.clone() })
    }
}

impl Change {
    /// A change to one passage of code.
    pub fn new(kind: ChangeKind, calls: Vec<CallSite>) -> Self {
        Self { kind, calls, second: None }
    }

    /// The changes of one passage each that it is made of.
    pub fn halves(&self) -> Vec<Change> {
        let (first, second) = self.calls.split_at(self.second.unwrap_or(self.calls.len()));
        [first, second]
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(|it| Self::new(self.kind, it.to_vec()))
            .collect()
    }

    /// The passages of code that it is about, in order: each a file, and its lines.
    pub fn passages(&self) -> Vec<(u32, RangeInclusive<u32>)> {
        if self.second.is_some() {
            return self.halves().iter().flat_map(Change::passages).collect();
        }
        let sites = Vec::from_iter(self.calls.iter().map(|call| call.site).collect::<BTreeSet<_>>());
        let spans = matches!(self.kind, ChangeKind::Alone | ChangeKind::AllOrNone);
        let passages = sites.chunk_by(|a, b| spans && a.file == b.file && b.line - a.line <= NEARBY_LINES);
        passages.map(|sites| (sites[0].file, sites[0].line..=sites[sites.len() - 1].line)).collect()
    }
}

/// A change that removes a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WhatIf {
    /// The change.
    pub change: Change,
    /// Whether every run with the finding's kinds of fault was tried. If not, only its own run was.
    pub searched: bool,
    /// The report's other findings that are not shown to go too, by index.
    pub remaining: Vec<usize>,
    /// Whether a complete search of the changed design, with every kind of fault, finds nothing.
    pub holds: bool,
}

/// A finding's run, taken again with one thing different, in which the harm does not happen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rerun {
    /// What is different.
    pub variation: Variation,
    /// It keeps to the order of the finding's steps as far as it can, and then lets each attempt finish.
    pub steps: Vec<Step>,
}

/// What is different in a [`Rerun`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variation {
    /// The design is.
    Changed(Change),
    /// The step of the trace with this index has no fault. If it is an event it does not happen, and
    /// if it is a start, that attempt takes no step.
    Without(usize),
}

/// All that was tried on a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counterfactuals {
    /// The smallest change of each kind that removes the finding, the smallest first.
    pub what_if: Vec<WhatIf>,
    /// The variations that remove its run. `None` if none was tried, as for a run that was recorded
    /// elsewhere and cannot be taken again.
    pub reruns: Option<Vec<Rerun>>,
}
