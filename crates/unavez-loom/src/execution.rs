//! One schedule: the threads, and then the rounds of retries that must settle what they left.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard};

use loom::sync::atomic::AtomicU8;

use unavez_engine::{Action, Ending, Findings, ModelError, Rounds, Schedule, Spec, settle};
use unavez_harness::shared::{Panic, Requests, Sources, Unwound, catch, lock};

use crate::finish::FinishLine;
use crate::log::Log;
use crate::sight::Sight;
use crate::{Answer, Attempt, Crashed, Threads};

/// In words. Loom's own 4096 are too few for a debug build.
const STACK: usize = 1 << 15;

/// What all schedules have in common.
pub struct Shared {
    pub spec: Spec,
    pub requests: Requests,
    pub sources: Sources,
    /// That of the schedule that is running.
    pub log: Mutex<Log>,
    pub sight: Mutex<Sight>,
    pub findings: Mutex<Findings>,
    /// The most crash points that a thread with each duty has passed.
    pub crash_points: Mutex<BTreeMap<Duty, usize>>,
    /// Takes the end of the exploration, from the thread that runs loom.
    pub ended: Sender<Result<(), Abort>>,
}

impl Shared {
    /// Ends the exploration in the middle of a schedule, and leaves loom's thread asleep for good.
    /// Unwinding would drop the locks that other threads hold, and loom then aborts the process.
    pub fn abandon(&self, why: Abort) -> ! {
        _ = self.ended.send(Err(why));
        loop {
            std::thread::park();
        }
    }
}

/// Why an exploration is not complete.
pub enum Abort {
    Mistake(ModelError),
    /// With the attempt that met it. Loom's locks are poisoned now, so it ends the exploration.
    Panic(Panic, Option<Box<unavez_engine::Attempt>>),
    /// One of loom's variables ends the exploration.
    Capped(&'static str),
    /// There is a finding, and the rest would take long.
    Enough,
}

/// What one thread runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duty {
    /// The handler is the first, and the jobs follow.
    role: usize,
    request: Option<usize>,
}

/// A thread that crashes after it has passed this many crash points.
#[derive(Clone, Copy)]
pub struct Crash {
    pub thread: usize,
    pub after: usize,
}

pub struct Execution {
    pub shared: Arc<Shared>,
    world: AtomicU8,
}

impl Execution {
    pub fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.shared.log)
    }

    /// Loom tries both orders only of steps that touch one object, and the order of actions,
    /// searches and confirmations matters. Being relaxed, this hides no missing synchronisation.
    pub fn touch_world(&self) {
        self.world.fetch_add(1, Relaxed);
    }
}

fn spawn(code: impl FnOnce() + Send + 'static) {
    loom::thread::Builder::new().stack_size(STACK).spawn(code).expect("loom's threads always start");
}

impl<S: Send + Sync + 'static> Threads<S> {
    /// What each thread runs.
    pub(crate) fn duties(&self) -> Vec<Duty> {
        let workers =
            (0..self.workers).map(|worker| Duty { role: 0, request: Some(worker % self.requests.0.len()) });
        workers.chain((1..=self.jobs.len()).map(|role| Duty { role, request: None })).collect()
    }

    /// Runs on loom's first thread, which has a small stack and so only waits.
    pub(crate) fn execute(self: Arc<Self>, shared: Arc<Shared>, crash: Option<Crash>) {
        *lock(&shared.log) = Log::default();
        let duties = self.duties();
        let finish = Arc::new(FinishLine::new(duties.len()));
        let watched = finish.clone();
        spawn(move || {
            let all = Arc::new(((self.setup)(), Execution { shared, world: AtomicU8::new(0) }));
            let work = |(thread, duty)| {
                let fuse = crash.filter(|crash| crash.thread == thread).map(|crash| crash.after);
                let (threads, all, finish) = (self.clone(), all.clone(), finish.clone());
                move || {
                    let passed = threads.attempt(&all.0, &all.1, duty, fuse);
                    let shared = &all.1.shared;
                    lock(&shared.crash_points)
                        .entry(duty)
                        .and_modify(|most| *most = passed.max(*most))
                        .or_insert(passed);
                    if finish.cross() {
                        let Ok(()) =
                            settle(&shared.spec, threads.rounds, &mut Recovery(&threads, &all.0, &all.1));
                        lock(&shared.findings).add(&shared.spec, &all.1.log().schedule);
                    }
                }
            };
            let mut work = duties.into_iter().enumerate().map(work);
            let own = work.next().expect("there is a worker");
            work.for_each(spawn);
            own();
        });
        watched.watch();
    }

    /// Returns how many crash points it passed.
    fn attempt(&self, state: &S, execution: &Execution, duty: Duty, fuse: Option<usize>) -> usize {
        let who = execution.log().schedule.start(&execution.shared.spec, duty.role, duty.request, None);
        let attempt = Attempt::new(execution, who, fuse);
        let ended = catch(|| match duty.request {
            Some(request) => (self.handlers[0].code)(state, &attempt, &self.requests.0[request]).map(Some),
            None => (self.jobs[duty.role - 1].code)(state, &attempt).map(|()| None),
        });
        match ended {
            Err(Unwound::Stopped(Crashed)) => {}
            Err(Unwound::Panicked(panic)) => {
                execution.shared.abandon(Abort::Panic(panic, Some(Box::new(attempt.who))))
            }
            Ok(_) if attempt.has_crashed() => {}
            Ok(Ok(Some(answer))) => {
                let place = self.handlers[0].place;
                if attempt.crash_point(place).is_ok() {
                    // No other answer is true at one time and false at an earlier one.
                    if answer == Answer::Done {
                        execution.touch_world();
                    }
                    let step = attempt.step(Action::Return { answer: Some(answer) }, place);
                    execution.log().schedule.push(step);
                }
            }
            Ok(Ok(None)) => execution.log().end_within(&attempt.who, Ending::Finished),
            Ok(Err(error)) => execution.log().end_within(&attempt.who, Ending::Raised(error.to_string())),
        }
        attempt.passed.get()
    }
}

/// The last thread to finish runs the rounds.
struct Recovery<'a, S>(&'a Threads<S>, &'a S, &'a Execution);

impl<S: Send + Sync + 'static> Rounds for Recovery<'_, S> {
    type Error = Infallible;

    fn with_schedule<T>(&mut self, work: impl FnOnce(&mut Schedule) -> T) -> T {
        work(&mut self.2.log().schedule)
    }

    fn attempt(&mut self, role: usize, request: Option<usize>) -> Result<bool, Infallible> {
        self.0.attempt(self.1, self.2, Duty { role, request }, None);
        Ok(true)
    }
}
