//! A shell command with all its descendants, which end together and never outlive unavez.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{self, Pid, Signal, WaitOptions};

use super::procfs;
use crate::stop::{Result, Stop};

/// Runs `$2`, beside a watchdog that sends the group the signal `$1` when the pipe from unavez closes.
const WATCHED: &str = r#"exec 3<&0 </dev/null; ( (read -r _ <&3; kill -s "$1" 0) & ); exec 3<&-; eval "$2""#;
const LOG_BYTES: u64 = 4000;
const LOG_LINES: usize = 15;

/// How to start a command.
pub struct Launch<'a> {
    pub command: &'a str,
    pub folder: &'a Path,
    pub variables: Vec<(String, OsString)>,
    /// The user and group to run as, if not ours.
    pub owner: Option<(u32, u32)>,
    /// End it with `SIGQUIT`, on which PostgreSQL frees its shared memory, instead of `SIGKILL`.
    pub quits: bool,
}

pub struct Group {
    leader: Child,
    log: File,
    /// A value in the environment of all its processes, by which one that has made itself a daemon is found.
    mark: String,
    quits: bool,
    is_over: bool,
}

impl<'a> Launch<'a> {
    pub fn new(command: &'a str, folder: &'a Path) -> Self {
        Self { command, folder, variables: Vec::new(), owner: None, quits: false }
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.push((name.to_owned(), value.into()));
        self
    }

    pub fn start(self) -> Result<Group> {
        // Orphans come to us, so that they can be reaped where no init process would do it.
        _ = process::set_child_subreaper(Some(process::getpid()));
        let log = tempfile::tempfile()?;
        let (mut command, mark) = (Command::new("/bin/sh"), format!("{:016x}", fastrand::u64(..)));
        command.args(["-c", WATCHED, "sh", if self.quits { "QUIT" } else { "KILL" }, self.command]);
        command.current_dir(self.folder).envs(self.variables).env("UNAVEZ_GROUP", &mark).process_group(0);
        command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        let leader = command.spawn().map_err(|error| {
            Stop::new(format!("cannot run `{}` in {}: {error}", self.command, self.folder.display()))
        })?;
        Ok(Group { leader, log, mark, quits: self.quits, is_over: false })
    }
}

impl Group {
    pub fn pid(&self) -> i32 {
        self.leader.id() as i32
    }

    /// How the command ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.leader.try_wait().ok().flatten()
    }

    /// A mistake, with the end of what the command has printed.
    pub fn failure(&self, message: impl Into<String>) -> Stop {
        self.with_log(Stop::new(message))
    }

    pub fn with_log(&self, stop: Stop) -> Stop {
        let size = self.log.metadata().map_or(0, |found| found.len());
        let mut end = vec![0; size.min(LOG_BYTES) as usize];
        _ = self.log.read_exact_at(&mut end, size.saturating_sub(LOG_BYTES));
        let end = String::from_utf8_lossy(&end);
        let lines = Vec::from_iter(end.lines().filter(|line| !line.trim().is_empty()));
        stop.help(match &lines[lines.len().saturating_sub(LOG_LINES)..] {
            [] => "its log is empty".to_owned(),
            last => format!("its log ends with:\n  {}", last.join("\n  ")),
        })
    }

    /// Returns when every process is gone.
    pub fn kill(&mut self) {
        if std::mem::replace(&mut self.is_over, true) {
            return;
        }
        let group = Pid::from_child(&self.leader);
        // These include whoever has left the group, as PostgreSQL's own children do.
        let family = if self.status().is_none() { procfs::family(self.pid()) } else { Vec::new() };
        let family = Vec::from_iter(family.into_iter().filter_map(Pid::from_raw));
        if self.quits && self.status().is_none() {
            _ = process::kill_process(group, Signal::QUIT);
            _ = self.leader.wait();
        } else {
            family.iter().for_each(|&pid| _ = process::kill_process(pid, Signal::KILL));
        }
        _ = process::kill_process_group(group, Signal::KILL);
        _ = self.leader.wait();
        family.iter().skip(1).for_each(|&pid| _ = process::waitpid(Some(pid), WaitOptions::empty()));
        while process::waitpgid(group, WaitOptions::empty()).is_ok() {}
        let daemons = Vec::from_iter(procfs::adopted(&self.mark).into_iter().filter_map(Pid::from_raw));
        daemons.iter().for_each(|&pid| _ = process::kill_process(pid, Signal::KILL));
        daemons.iter().for_each(|&pid| _ = process::waitpid(Some(pid), WaitOptions::empty()));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The first program of this name on the `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|program| program.is_file())
}
