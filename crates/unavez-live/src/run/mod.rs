//! One run: the application's attempts, moved a step at a time.
//!
//! Between two moves every process is asleep, and every call is either held by a proxy or waits for a
//! lock. So a run is decided by its moves, and by no timer.

mod attempt;
mod calls;
mod moves;
mod replay;
mod sender;
mod settle;
mod state;

use std::time::Instant;

use unavez_engine::{self as engine, Action, Judgement, Schedule, Step};

use crate::process::{Connection, Process};
use crate::rig::Rig;
use crate::stop::Result;
use crate::volatile::Volatile;
use attempt::Attempt;
pub use moves::{Class, Move, Offer};
pub use settle::LONGEST_POLL;

/// How many attempts at one request are explored that change something and, with no fault, still
/// give no final answer. Later ones run only in the rounds, or a count of tries would never end.
const TRIES: usize = 2;

pub struct Run<'r> {
    pub rig: &'r mut Rig,
    pub schedule: Schedule,
    /// For each slot of the rig.
    attempts: Vec<Option<Attempt>>,
    /// For each slot, what its process has been through in this run.
    memories: Vec<String>,
    /// The calls whose connection has broken, and which can still take effect.
    orphans: Vec<(engine::Attempt, Connection)>,
    /// Whose call has just been passed on.
    awaited: Option<engine::Attempt>,
    /// For each request and then for the job, what is left of [`TRIES`].
    tries: Vec<usize>,
    /// Something has been written since time last passed.
    is_ageing: bool,
    volatile: Volatile,
    /// The shape of every step so far.
    pub shapes: Vec<String>,
    /// Every call so far, in full.
    pub transcript: String,
    /// Of the latest response, or 0 for a broken connection.
    pub last_status: u16,
    /// How many rounds of polling loops have been left out of the state.
    pub loops: usize,
    /// What the reader should know if it is stuck.
    pub notes: Vec<String>,
}

impl<'r> Run<'r> {
    pub fn new(rig: &'r mut Rig, is_fresh: bool) -> Result<Self> {
        rig.reset(is_fresh || rig.remembers)?;
        let requests = rig.spec.requests.len();
        Ok(Self {
            schedule: Schedule::default(),
            attempts: rig.slots.iter().map(|_| None).collect(),
            memories: vec![String::new(); rig.slots.len()],
            orphans: Vec::new(),
            awaited: None,
            tries: [vec![TRIES; requests], vec![TRIES.max(requests)]].concat(),
            is_ageing: false,
            volatile: Volatile::new(rig.constants.clone()),
            shapes: Vec::new(),
            transcript: String::new(),
            last_status: 0,
            loops: 0,
            notes: Vec::new(),
            rig,
        })
    }

    pub fn judgement(&self) -> Judgement {
        self.schedule.judge(&self.rig.spec)
    }

    /// The transcript without what is volatile.
    pub fn blank_transcript(&self) -> String {
        self.volatile.blank(&self.transcript)
    }

    /// Whether some attempt is in a loop that polls.
    pub fn is_polling(&self) -> bool {
        self.running().any(|(_, attempt)| attempt.polls().is_some())
    }

    /// Runs what can still run, if that lets a process be used again, and leaves no call behind.
    pub fn close(mut self) -> Result<()> {
        if !self.rig.remembers && !self.is_polling_or_blocked() {
            self.finish_attempts(false)?;
        }
        Ok(())
    }

    fn process(&mut self, slot: usize) -> &mut Process {
        self.rig.slots[slot].as_mut().expect("a running attempt has a process")
    }

    fn attempt(&mut self, slot: usize) -> &mut Attempt {
        self.attempts[slot].as_mut().expect("the move is of a running attempt")
    }

    fn running(&self) -> impl Iterator<Item = (usize, &Attempt)> {
        self.attempts.iter().enumerate().filter_map(|(slot, attempt)| Some((slot, attempt.as_ref()?)))
    }

    /// Those of every process, and the orphans.
    fn connections(&self) -> impl Iterator<Item = &Connection> {
        let live = self.rig.slots.iter().flatten().flat_map(|process| &process.connections);
        live.chain(self.orphans.iter().map(|(_, connection)| connection))
    }

    fn has_met_a_fault(&self) -> bool {
        self.schedule.steps().iter().any(|step| !step.faults.is_empty())
    }

    fn record(&mut self, mut step: Step, shape: &str) {
        let (arguments, outcome) = match &mut step.action {
            Action::Call { call, outcome, .. } | Action::Arrive { call, outcome } => {
                (&mut call.arguments[..], outcome.as_mut())
            }
            _ => (&mut [][..], None),
        };
        let result = outcome.and_then(|outcome| match outcome {
            engine::Outcome::Returned(value) | engine::Outcome::Raised(value) => Some(value),
            engine::Outcome::Waits => None,
        });
        let touched =
            step.accesses.iter_mut().flat_map(|it| [&mut it.key, &mut it.before, &mut it.value]).flatten();
        arguments.iter_mut().chain(result).chain(touched).for_each(|value| self.volatile.show(value));
        let deeds = Vec::from_iter(
            step.effects.iter().map(|effect| format!(" ({:?} {})", effect.deed, effect.request)),
        );
        self.shapes.push(format!("{shape}{}", deeds.concat().to_lowercase()));
        self.rig.has_escalated |= step.effects.iter().any(|effect| effect.deed == engine::Deed::Escalate);
        step.service().inspect(|name| _ = self.rig.unused.remove(*name));
        self.schedule.push(step);
    }

    /// Frees a slot whose attempt is over.
    fn retire(&mut self, slot: usize) {
        let attempt = self.attempts[slot].take().expect("it was running");
        if let Some(process) = &mut self.rig.slots[slot] {
            process.idle_since = Some(Instant::now());
            self.memories[slot] += &attempt.describe(true);
        } else {
            self.memories[slot].clear();
        }
        let is_final = attempt.answer.is_some_and(|answer| answer != engine::Answer::Retry);
        if !attempt.is_struck && !is_final && (attempt.has_written || self.rig.remembers) {
            let tries = &mut self.tries[attempt.request.unwrap_or(self.rig.spec.requests.len())];
            *tries = tries.saturating_sub(1);
        }
    }
}

impl Drop for Run<'_> {
    /// Kills each process that is in the middle of something. A failure here shows in the next reset.
    fn drop(&mut self) {
        let mut left = Vec::from_iter(self.orphans.drain(..).map(|(_, connection)| connection));
        let mut busy = Vec::new();
        for (slot, _) in self.attempts.iter().enumerate().filter(|(_, attempt)| attempt.is_some()) {
            busy.extend(self.rig.slots[slot].take());
        }
        // A blocked call goes first, or it would run when its rival's locks are let go.
        let connections = busy.iter_mut().flat_map(|process| &mut process.connections).chain(&mut left);
        connections.filter(|it| it.sent.is_some()).for_each(|it| _ = it.session.abort());
        busy.into_iter().for_each(|process| _ = process.kill());
        left.iter_mut().for_each(|connection| _ = connection.session.close());
    }
}
