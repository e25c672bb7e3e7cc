//! All that outlasts a run: the servers, the processes, and what has been learnt about the application.

mod spares;
mod unscheduled;
mod wait;

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use unavez_engine::{Budget, Limits, Spec};

use crate::file::{File, Route};
use crate::process::Process;
use crate::services::Service;
use crate::services::http::Provider;
use crate::services::postgres::Postgres;
use crate::services::redis::Redis;
use crate::stop::{Result, Stop};
use crate::system::procfs;
use crate::volatile;
pub use wait::Wait;

/// The processes come first, so that they are killed before their servers are.
pub struct Rig {
    /// The workers, and then the job's process if it has one.
    pub slots: Vec<Option<Process>>,
    spares: VecDeque<Process>,
    spare_job: Option<Process>,
    /// The process of the first run, which is left idle to see whether it makes calls later.
    pub sentinel: Option<Process>,
    pub services: Vec<Box<dyn Service>>,
    pub file: Rc<File>,
    pub spec: Spec,
    pub budget: Budget,
    /// The limits do not apply, so that what was found before a cut can be confirmed.
    pub is_finishing: bool,
    pub runs: u64,
    pub has_escalated: bool,
    /// The services that no run has called so far.
    pub unused: BTreeSet<String>,

    /// Processes keep something from one request to the next, so each run gets fresh ones.
    pub remembers: bool,
    /// A process makes calls while it starts, so a restart is more than a pause.
    pub boots: bool,
    /// Some idempotency key holds the time in whole seconds, so no two attempts may start in the same one.
    pub has_keys_by_the_second: bool,
    pub linger: Duration,
    /// The words that look random and are not.
    pub constants: HashSet<String>,
    /// The polling loops that did not give up when they were left to run.
    pub endless: BTreeSet<String>,
}

impl Rig {
    /// Starts the servers, runs the setup, and keeps what the first process leaves as the first state.
    pub fn start(file: &Rc<File>, spec: &Spec, limits: &Limits) -> Result<Self> {
        if !procfs::is_available() {
            return Err(Stop::new(
                "this kernel has no /proc/PID/task/TID/children, by which unavez follows a process",
            ));
        }
        let (app, mut services) = (file.app.get_ref(), Vec::<Box<dyn Service>>::new());
        for (name, declared) in &file.postgres {
            services.push(Box::new(Postgres::start(name, declared, file)?));
        }
        for name in file.redis.keys() {
            services.push(Box::new(Redis::start(name, app.retries_for.0)?));
        }
        for (name, declared) in &file.http {
            services.push(Box::new(Provider::new(name, declared, file)));
        }
        let mut rig = Self {
            slots: (0..app.workers + usize::from(app.job.is_some())).map(|_| None).collect(),
            spares: VecDeque::new(),
            spare_job: None,
            sentinel: None,
            services,
            file: file.clone(),
            spec: spec.clone(),
            budget: Budget::new(limits),
            is_finishing: false,
            runs: 0,
            has_escalated: false,
            unused: spec.services.iter().map(|service| service.name.clone()).collect(),
            remembers: app.fresh,
            boots: false,
            has_keys_by_the_second: false,
            linger: app.linger.0,
            constants: volatile::tokens(&file.source.text),
            endless: BTreeSet::new(),
        };
        // With no setup to wait for, it starts while the servers do.
        let early = app.setup.is_none().then(|| rig.launch(&app.start)).transpose()?;
        if early.is_some() {
            rig.spares.push_back(rig.launch(&app.start)?);
        }
        rig.services.iter().try_for_each(|service| service.prepare())?;
        app.setup.iter().try_for_each(|setup| rig.run_script("setup", setup))?;
        let mut first = early.map_or_else(|| rig.launch(&app.start), Ok)?;
        rig.boot_freely(&mut first)?;
        rig.slots[0] = Some(first);
        rig.services.iter().try_for_each(|service| service.keep())?;
        Ok(rig)
    }

    /// Ends a wait if the user's limits say so.
    pub fn poll(&self) -> Result<()> {
        self.budget.poll().filter(|_| !self.is_finishing).map_or(Ok(()), |cut| Err(Stop::Cut(cut)))
    }

    pub fn timeout(&self) -> Duration {
        self.file.app.get_ref().timeout.0
    }

    /// The error for a process that has been waited for in vain.
    pub fn hangs(&self, process: &Process, what: &str) -> Stop {
        let timeout = humantime::format_duration(self.timeout());
        let advice = "if it only needs longer, raise `timeout` under [app]";
        process.group.failure(format!("{what} within {timeout}")).help(advice)
    }

    /// The job's route, if it is a request to the application and not a command.
    pub fn job_route(&self) -> Option<Route> {
        self.file.app.get_ref().job.clone()?.try_into().ok()
    }

    fn launch(&self, command: &str) -> Result<Process> {
        Process::start(command, &self.file, &self.services)
    }

    /// Fills every worker's slot, and brings the stores back to their first state.
    pub fn reset(&mut self, is_fresh: bool) -> Result<()> {
        self.refuse_late_calls()?;
        let is_first = self.runs == 0;
        for slot in 0..self.slots.len() {
            let is_spent =
                |it: &mut Process| is_fresh && it.idle_since.is_some() || !it.holdings().is_empty();
            if let Some(process) = self.slots[slot].take_if(is_spent) {
                process.kill()?;
            }
        }
        // A process may load what it finds while it starts, and may write then too.
        self.services.iter().try_for_each(|service| service.reset())?;
        // The first run has one process, so that an application on its real stores gets only one request.
        let needed = if is_first { 1 } else { self.file.app.get_ref().workers };
        let job = Some(self.slots.len() - 1).filter(|_| self.job_route().is_some());
        for slot in (0..needed).chain(job) {
            let mut process = self.slots[slot].take().map_or_else(|| self.fresh_process(), Ok)?;
            process.connections.retain(|connection| connection.session.is_pooled());
            self.boot_freely(&mut process)?;
            self.slots[slot] = Some(process);
        }
        for (name, provider) in &self.file.http {
            provider
                .reset
                .iter()
                .try_for_each(|reset| self.run_script(&format!("http.{name}.reset"), reset))?;
        }
        self.runs += 1;
        self.services.iter().filter(|_| self.boots).try_for_each(|service| service.reset())
    }

    /// Stops if a process has made a call although its attempt seemed to be over. No attempt is running.
    pub fn refuse_late_calls(&mut self) -> Result<()> {
        self.slots
            .iter_mut()
            .chain([&mut self.sentinel])
            .flatten()
            .try_for_each(|it| refuse_late_call(it, &self.services))
    }
}

pub fn refuse_late_call(idle: &mut Process, services: &[Box<dyn Service>]) -> Result<()> {
    idle.pump(services, true)?;
    match idle.idle_since {
        _ if !idle.has_calls() => Ok(()),
        Some(since) => Err(Stop::Lingers(since.elapsed())),
        None => Err(works_by_itself()),
    }
}

pub fn works_by_itself() -> Stop {
    Stop::new("the application makes calls that belong to no request, as a poller or a scheduler does")
        .help("turn that off for the check, and set `job` under [app] to one pass of it")
}
