//! Processes that are started ahead of need, since a start takes far longer than a run.

use super::{Rig, Wait};
use crate::process::Process;
use crate::stop::Result;

impl Rig {
    /// A process that has had no request. It may not be ready, and a call that it made is still held.
    pub fn fresh_process(&mut self) -> Result<Process> {
        // One that has waited for long may have given up on a call, or on its server.
        let mut spare = None;
        while let (None, Some(mut process)) = (&spare, self.spares.pop_front()) {
            process.pump(&self.services, false)?;
            spare = (process.hung_up()?.is_none() && process.group.status().is_none()).then_some(process);
        }
        spare.map_or_else(|| self.launch(&self.file.app.get_ref().start), Ok)
    }

    /// Starts spare processes, which get ready while runs go on.
    pub fn stock_up(&mut self, count: usize) -> Result<()> {
        while self.spares.len() < count {
            self.spares.push_back(self.launch(&self.file.app.get_ref().start)?);
        }
        self.spares
            .iter_mut()
            .chain(&mut self.spare_job)
            .try_for_each(|it| it.pump(&self.services, false).map(drop))
    }

    /// Waits until this many spares have got as far as they can, so that no call is held while one starts.
    pub fn warm_up(&mut self, count: usize) -> Result<()> {
        self.stock_up(count)?;
        for at in 0..count {
            let mut wait = Wait::new();
            while wait.elapsed() < self.timeout() {
                self.poll()?;
                let spare = &mut self.spares[at];
                if spare.group.status().is_some()
                    || spare.is_quiet(&self.services)? && (spare.has_calls() || spare.listens())
                {
                    break;
                }
                wait.on(spare);
            }
        }
        Ok(())
    }

    /// A process for one pass of the job's command.
    pub fn job_process(&mut self) -> Result<Process> {
        let command = self.file.app.get_ref().job.clone().unwrap_or_default();
        let next = self.launch(&command)?;
        let Some(mut spare) = self.spare_job.replace(next) else { return self.launch(&command) };
        spare.pump(&self.services, false)?;
        if spare.hung_up()?.is_none() && spare.group.status().is_none() {
            Ok(spare)
        } else {
            self.launch(&command)
        }
    }
}
