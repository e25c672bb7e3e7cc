//! What runs outside the schedule, with no faults: a process that starts, and the user's commands.

use super::{Rig, Wait};
use crate::process::Process;
use crate::services::Progress;
use crate::stop::Result;

const FOREGROUND: &str = "`start` must run it in the foreground, on the port in the variable PORT";

impl Rig {
    /// Waits until a starting process has made a call, or is ready. Says whether it is ready.
    pub fn await_boot(&self, process: &mut Process) -> Result<bool> {
        let mut wait = Wait::new();
        loop {
            self.poll()?;
            if let Some(status) = process.group.status() {
                let failure =
                    process.group.failure(format!("the application ended before it listened ({status})"));
                return Err(if status.success() { failure.help(FOREGROUND) } else { failure });
            } else if process.is_quiet(&self.services)? && (process.has_calls() || process.listens()) {
                return Ok(!process.has_calls());
            } else if wait.elapsed() > self.timeout() {
                return Err(self
                    .hangs(process, "the application did not listen on $PORT and fall idle")
                    .help(FOREGROUND));
            }
            wait.on(process);
        }
    }

    /// Lets a process start outside any run.
    pub fn boot_freely(&mut self, process: &mut Process) -> Result<()> {
        let wait = Wait::new();
        while !self.await_boot(process)? {
            self.pass_calls(process)?;
            if wait.elapsed() > self.timeout() {
                return Err(self.hangs(process, "the application did not stop making calls of its own"));
            }
            // Before the first state is kept, nothing tells a step from the setup of a connection.
            self.boots |= self.runs > 0;
        }
        Ok(())
    }

    /// Runs a command to its end, with no faults and nothing held.
    pub fn run_script(&self, name: &str, command: &str) -> Result<()> {
        let (mut process, mut wait) = (self.launch(command)?, Wait::new());
        loop {
            self.poll()?;
            match process.group.status() {
                Some(status) if status.success() => return process.kill().map(drop),
                Some(status) => return Err(process.group.failure(format!("`{name}` failed ({status})"))),
                None if wait.elapsed() > self.timeout() => {
                    return Err(self.hangs(&process, &format!("`{name}` neither ended nor made a call")));
                }
                None => process.is_quiet(&self.services)?,
            };
            if self.pass_calls(&mut process)? {
                wait = Wait::new();
            }
            wait.on(&process);
        }
    }

    /// Passes on each call as it comes. Says whether one has got its reply.
    fn pass_calls(&self, process: &mut Process) -> Result<bool> {
        let mut has_replied = false;
        for connection in process.connections.iter_mut().filter(|connection| connection.call.is_some()) {
            if connection.sent.replace(false).is_none() {
                connection.session.send()?;
            }
            if let Progress::Done(reply) = connection.session.progress()? {
                connection.client.iter_mut().try_for_each(|client| client.send(&reply.bytes))?;
                connection.client.take_if(|_| reply.closes);
                (connection.call, connection.sent, has_replied) = (None, None, true);
            }
        }
        Ok(has_replied)
    }
}
