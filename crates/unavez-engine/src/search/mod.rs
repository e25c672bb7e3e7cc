//! The exhaustive search.
//!
//! An exploration proves a design, or learns which properties fail. Only a failing design pays for the two
//! searches after it: one for the minimal sets of faults, and one for each set's shortest run.

mod effort;
mod explore;
mod fault_sets;
mod growth;
mod minimise;
mod plan;
#[cfg(feature = "reference")]
pub mod reference;
mod shortest;
mod transversals;
mod witness;

use crate::error::RunError;
use crate::machine::Reach;
use crate::report::Report;
use crate::run::Run;
use explore::Exploration;
use minimise::minimise;
use plan::Plan;
use witness::Witness;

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
        let (mut plan, mut witnesses) = (Plan::FIRST, Vec::new());
        let (mut report, complete) = loop {
            plan.prepare(machine, self.workers());
            let mut exploration = Exploration::run(self, &origin, plan, witnesses);
            plan = match exploration.must_restart() {
                Some(plan) => plan,
                None => match self.conclude(&origin, &mut exploration)? {
                    Some(conclusion) => break conclusion,
                    None => plan.without_symmetry(),
                },
            };
            witnesses = exploration.into_lasting_witnesses();
        };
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

    /// The report of an exploration that has ended, and whether it is complete. `None` if shuffled loops may have
    /// invented a finding.
    fn conclude(
        &self,
        origin: &Origin,
        exploration: &mut Exploration,
    ) -> Result<Option<(Report, bool)>, RunError> {
        let (machine, mut complete) = (self.machine(), exploration.finished_layers() > origin.allowance);
        let mut report = Report {
            states: exploration.states(),
            findings: self.findings().to_vec(),
            growth: exploration.growth.take(),
            ..machine.report(machine.coverage.met(), complete)
        };
        if !exploration.witnesses.is_empty() {
            let Some(witnesses) = minimise(self, origin, exploration) else { return Ok(None) };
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
        Ok(Some((report, complete)))
    }
}
