//! All that outlasts a run: the servers, the processes, and what has been learnt about the application.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use unavez_engine::{Budget, Limits, Spec};

use crate::file::{File, Route};
use crate::process::Process;
use crate::services::http::Provider;
use crate::services::postgres::Postgres;
use crate::services::redis::Redis;
use crate::services::{Progress, Service};
use crate::stop::{Result, Stop};
use crate::system::{procfs, wait_for_input};
use crate::volatile;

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

    /// Processes keep something from one request to the next, so each run gets fresh ones.
    pub remembers: bool,
    /// A process makes calls while it starts, so a restart is more than a pause.
    pub boots: bool,
    pub linger: Duration,
    /// The words that look random and are not.
    pub constants: HashSet<String>,
    /// The polling loops that did not give up when they were left to run.
    pub endless: BTreeSet<String>,
}

/// How long something has been waited for, and how long to sleep before looking again.
pub struct Wait {
    start: Instant,
    nap: Duration,
}

impl Wait {
    const SHORTEST: Duration = Duration::from_micros(100);
    const LONGEST: Duration = Duration::from_millis(20);

    pub fn new() -> Self {
        Self { start: Instant::now(), nap: Self::SHORTEST }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Sleeps until the process sends something, but not for long: nothing tells us when it falls asleep.
    pub fn on(&mut self, process: &Process) {
        let start = Instant::now();
        wait_for_input(process.sockets(), self.nap);
        self.nap =
            if start.elapsed() < self.nap { Self::SHORTEST } else { (self.nap * 5 / 4).min(Self::LONGEST) };
    }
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
            remembers: app.fresh,
            boots: false,
            linger: app.linger.0,
            constants: volatile::tokens(&file.source.text),
            endless: BTreeSet::new(),
        };
        // With no setup to wait for, it starts while the servers do.
        let early = app.setup.is_none().then(|| rig.launch(&app.start)).transpose()?;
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

    /// A process that has had no request. It may not be ready, and a call that it made is still held.
    pub fn fresh_process(&mut self) -> Result<Process> {
        // One that has waited for long may have given up on a call, or on its server.
        let mut spare = None;
        while let (None, Some(mut process)) = (&spare, self.spares.pop_front()) {
            process.pump(&self.services, false)?;
            spare = (process.hung_up.is_none() && process.group.status().is_none()).then_some(process);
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
        if spare.hung_up.is_none() && spare.group.status().is_none() {
            Ok(spare)
        } else {
            self.launch(&command)
        }
    }

    /// Waits until a starting process has made a call, or is ready. Says whether it is ready.
    pub fn await_boot(&self, process: &mut Process) -> Result<bool> {
        let mut wait = Wait::new();
        loop {
            self.poll()?;
            if let Some(status) = process.group.status() {
                return Err(process
                    .group
                    .failure(format!("the application ended before it listened ({status})")));
            } else if process.is_quiet(&self.services)? && (process.has_calls() || process.listens()) {
                return Ok(!process.has_calls());
            } else if wait.elapsed() > self.timeout() {
                let advice = "`start` must run it in the foreground, on the port in the variable PORT";
                return Err(self
                    .hangs(process, "the application did not listen on $PORT and fall idle")
                    .help(advice));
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
        self.services.iter().try_for_each(|service| service.reset())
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
