//! What the steps so far have met, beyond findings: lines, bounds, people and uncaught exceptions.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::branch::Branch;
use super::{Edge, FaultKinds, Machine, is_subset};
use crate::memo::Memo;
use crate::monitor::Entry;
use crate::report::{BoundReached, Report, Uncaught};
use crate::spec::{BUILT_IN_FAULTS, Site, Spec};

pub struct Coverage {
    reached: Box<[AtomicBool]>,
    escalates: AtomicBool,
    /// The services that have reversed an action, as bits.
    undoing: AtomicU64,
    /// The kinds of fault that have struck.
    met: AtomicU64,
    pub(super) ignores_durations: AtomicBool,
    bounds: Mutex<BTreeSet<(usize, String)>>,
    /// By role, class and line, the fewest faults of a run that meets the exception.
    exceptions: Memo<(u16, String, Option<Site>), AtomicU32>,
}

impl Coverage {
    pub fn new(spec: &Spec) -> Self {
        Self {
            reached: spec.statements.iter().map(|_| AtomicBool::new(false)).collect(),
            escalates: AtomicBool::new(false),
            undoing: AtomicU64::new(0),
            met: AtomicU64::new(0),
            ignores_durations: AtomicBool::new(spec.ignores_durations),
            bounds: Mutex::default(),
            exceptions: Memo::default(),
        }
    }

    pub(super) fn has_reached(&self, statement: u32) -> bool {
        self.reached[statement as usize].load(Relaxed)
    }

    pub(super) fn exception(&self, role: u16, class: &str, site: Option<Site>) -> u32 {
        let key = (role, class.to_owned(), site);
        self.exceptions.find_or(&key, || (key.clone(), AtomicU32::new(u32::MAX))).0
    }

    /// Notes that some state takes this branch.
    #[cold]
    pub(super) fn take(&self, branch: &Branch) {
        branch.used.store(true, Relaxed);
        for deed in branch.deeds() {
            match deed.entry {
                Entry::Escalate { .. } => self.escalates.store(true, Relaxed),
                Entry::Undo(action) => _ = self.undoing.fetch_or(1 << action.service, Relaxed),
                _ => {}
            }
        }
        let Some(rare) = branch.rare() else { return };
        rare.statements.iter().for_each(|&at| self.reached[at as usize].store(true, Relaxed));
        self.bounds.lock().unwrap_or_else(PoisonError::into_inner).extend(rare.bounds.iter().cloned());
    }

    /// Whether some run without faults meets an exception that nothing catches.
    pub fn raises_freely(&self) -> bool {
        self.fewest_faults().any(|fewest| fewest.load(Relaxed) == 0)
    }

    pub fn undoing(&self) -> u64 {
        self.undoing.load(Relaxed)
    }

    pub fn met(&self) -> FaultKinds {
        self.met.load(Relaxed)
    }

    /// Notes faults that have struck.
    #[inline]
    pub fn meet(&self, kinds: FaultKinds) {
        if !is_subset(kinds, self.met()) {
            self.met.fetch_or(kinds, Relaxed);
        }
    }

    /// Forgets which faults struck and which runs meet the exceptions, before an exploration starts again.
    pub fn forget_runs(&self) {
        self.met.store(0, Relaxed);
        self.fewest_faults().for_each(|fewest| fewest.store(u32::MAX, Relaxed));
    }

    fn fewest_faults(&self) -> impl Iterator<Item = &AtomicU32> {
        (0..self.exceptions.len() as u32).map(|number| self.exceptions.get(number).1)
    }

    /// Notes a step of a run that has this many faults after it.
    #[inline]
    pub fn step(&self, edge: &Edge, faults: u32) {
        edge.raises().into_iter().for_each(|exception| self.raise(exception, faults));
    }

    /// Notes that a run with this many faults meets an exception.
    #[inline]
    pub fn raise(&self, exception: u32, faults: u32) {
        let fewest = self.exceptions.get(exception).1;
        if faults < fewest.load(Relaxed) {
            fewest.fetch_min(faults, Relaxed);
        }
    }
}

impl Machine<'_> {
    /// A report with what the steps so far have met, and no findings.
    pub fn report(&self, met: FaultKinds, complete: bool) -> Report {
        let (spec, coverage) = (self.spec, &self.coverage);
        let faults_met = self.kinds.names(met);
        let known = BUILT_IN_FAULTS.into_iter().chain(spec.service_faults.iter().map(String::as_str));
        let missed =
            known.filter(|kind| spec.allows(kind, None) && !faults_met.iter().any(|met| met == kind));
        let statements = spec.statements.iter().zip(&coverage.reached);
        let unreached = statements.filter(|(_, reached)| complete && !reached.load(Relaxed));
        let bounds = coverage.bounds.lock().unwrap_or_else(PoisonError::into_inner);
        let bound = |(service, what): &(usize, String)| BoundReached {
            service: spec.services[*service].name.clone(),
            what: what.clone(),
        };
        let uncaught = (0..coverage.exceptions.len() as u32).filter_map(|number| {
            let ((role, class, site), fewest) = coverage.exceptions.get(number);
            let fewest = Some(fewest.load(Relaxed)).filter(|&fewest| fewest != u32::MAX)?;
            let role = spec.roles[usize::from(*role)].name.clone();
            Some(Uncaught { role, exception: class.clone(), site: *site, needs_fault: fewest > 0 })
        });
        Report {
            faults_not_met: sorted_set(missed.map(str::to_owned)),
            faults_met,
            ignores_durations: coverage.ignores_durations.load(Relaxed),
            may_need_a_person: coverage.escalates.load(Relaxed),
            unreached: sorted_set(unreached.map(|(&site, _)| site)),
            bounds_reached: sorted_set(bounds.iter().map(bound)),
            uncaught: sorted_set(uncaught),
            ..Report::default()
        }
    }
}

fn sorted_set<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}
