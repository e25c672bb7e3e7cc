//! The exhaustive search.
//!
//! An exploration proves a design, or learns which properties fail. Only a failing design pays for the two
//! searches after it: one for the minimal sets of faults, and one for each set's shortest run.

mod effort;
mod explore;
mod fault_sets;
mod growth;
mod plan;
#[cfg(feature = "reference")]
pub mod reference;
mod shortest;
mod witness;

use crate::error::RunError;
use crate::machine::Reach;
use crate::report::Report;
use crate::run::{Failure, Run};
use effort::Effort;
use explore::Exploration;
use fault_sets::Query;
use plan::Plan;
use witness::Witness;

/// The findings of a model with fewer states are shortened on one thread.
const WORTH_SHARING: u64 = 20_000;

/// Where a search starts.
struct Origin {
    key: Vec<u64>,
    /// The faults that it took to get there.
    spent: u32,
    /// The faults that are left.
    allowance: u32,
}

impl Origin {
    /// The good ends that a state must reach, this many faults further on.
    fn needed(&self, faults: u32) -> Reach {
        Reach::needed(self.spent + faults)
    }
}

impl Run<'_> {
    /// Explores every continuation. Each finding's trace begins with the steps so far, or is a part of them.
    pub fn check(&self) -> Result<Report, RunError> {
        let machine = self.machine();
        if self.has_ended() {
            return Ok(Report { findings: self.findings().to_vec(), states: 1, ..machine.report(0, false) });
        }
        if self.timeline().is_some() {
            return crate::time::check(self);
        }
        let origin = Origin { key: self.key(), spent: self.faults(), allowance: self.faults_left() };
        let mut exploration = Exploration::run(self, &origin, Plan::FIRST, Vec::new());
        while let Some(plan) = exploration.must_restart() {
            let witnesses = exploration.into_lasting_witnesses();
            plan.prepare(machine, self.workers());
            exploration = Exploration::run(self, &origin, plan, witnesses);
        }
        let mut complete = exploration.finished_layers() > origin.allowance;
        let mut report = Report {
            states: exploration.states(),
            findings: self.findings().to_vec(),
            growth: exploration.growth.take(),
            ..machine.report(exploration.met(), complete)
        };
        if !exploration.witnesses.is_empty() {
            let witnesses = minimise(self, &origin, exploration);
            complete &= machine.budget.cut().is_none();
            for witness in witnesses {
                let finding = witness.finding(self)?;
                assert!(finding.is_some() || !complete, "a complete search has a run for each failure");
                report.findings.extend(finding);
            }
        } else if complete {
            report.any_number_of_faults = report.findings.is_empty() && exploration.is_closed();
        } else if report.findings.is_empty() {
            report.complete_up_to =
                exploration.finished_layers().checked_sub(1).map(|last| origin.spent + last);
        }
        report.sort_findings();
        if complete {
            report.growth = None;
        } else {
            report.cut = Some(machine.budget.cut().expect("only a limit leaves a search unfinished"));
            report.largest_service = growth::largest_service(machine).filter(|_| report.growth.is_none());
            report.unreached.clear();
        }
        Ok(report)
    }
}

/// The minimal, shortest witnesses of the exploration's failures, as far as the limits allow. If one of
/// them is an error, it is the only one.
fn minimise(run: &Run, origin: &Origin, mut exploration: Exploration) -> Vec<Witness> {
    let (machine, reductions, states) =
        (run.machine(), exploration.checked_reductions(), exploration.states());
    let effort = Effort::after_exploring(states);
    // An error ends the exploration early, and the layers below it may have no end.
    let error = exploration.error().map(|error| exploration.finished_layers() >= error.faults);
    let mut witnesses = std::mem::take(&mut exploration.witnesses);
    witnesses.retain(|witness| error.is_none() || witness.failure == Failure::Error);
    let failures: Vec<_> = witnesses.iter().map(|witness| witness.failure.clone()).collect();
    let knows_reach = failures.iter().any(Failure::is_point_of_no_return) && exploration.is_judged();
    let exploration = knows_reach.then_some(exploration);
    let exploration = exploration.as_ref();

    let sets_effort = if error == Some(false) { effort.bounded() } else { effort };
    let minimal =
        fault_sets::search(machine, origin, Query { failures, reductions, exploration, effort: sets_effort });
    witnesses.retain(|old| minimal.iter().all(|new| new.failure != old.failure));
    witnesses.extend(minimal);

    let effort = effort.shared_by(witnesses.len());
    let shorten =
        |known| shortest::shorten(machine, origin, &known, reductions, exploration, effort).unwrap_or(known);
    run.workers().map(states > WORTH_SHARING, witnesses, shorten)
}
