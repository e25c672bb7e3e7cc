//! Time passing, loops that poll, and the rounds without faults at the end of a run.

use std::time::Duration;

use unavez_engine::{Action, Rounds, Schedule, Step, Transit};

use super::Run;
use crate::rig::Wait;
use crate::services::{Audit, Lease};
use crate::stop::{Result, Stop};

/// A loop that has not given up after this long is taken to poll for ever.
pub const LONGEST_POLL: Duration = Duration::from_secs(10);
const FEW_ROUNDS: usize = 3;
/// How long a call is left to wait for a lock that nobody is going to give up.
const LONGEST_BLOCK: Duration = Duration::from_millis(100);

impl Run<'_> {
    pub(super) fn expire(&mut self, service: usize, lease: &Lease, is_pause: bool) -> Result<()> {
        let accesses = self.rig.services[service].expire(lease)?;
        self.record_event(service, "key_expires", Audit { accesses, ..Audit::default() }, is_pause);
        Ok(())
    }

    /// Ages the rows by the user's own statements and command.
    pub(super) fn age_rows(&mut self, mut is_pause: bool) -> Result<()> {
        self.is_ageing = false;
        let command = self.rig.file.app.get_ref().time_passes.clone();
        command.iter().try_for_each(|command| self.rig.run_script("time_passes", command))?;
        for service in 0..self.rig.file.postgres.len() {
            if self.rig.services[service].pass_time()? || command.is_some() {
                let audit = self.rig.services[service].audit()?;
                if is_pause || !audit.accesses.is_empty() {
                    self.record_event(service, "time_passes", audit, std::mem::take(&mut is_pause));
                }
            }
        }
        Ok(())
    }

    pub(super) fn elapse(&mut self) -> Result<()> {
        for service in 0..self.rig.services.len() {
            self.rig.services[service]
                .leases()
                .iter()
                .try_for_each(|lease| self.expire(service, lease, false))?;
        }
        if self.can_age_rows() { self.age_rows(false) } else { Ok(()) }
    }

    pub(super) fn rows_age(&self) -> bool {
        let file = &self.rig.file;
        file.postgres.values().any(|it| it.time_passes.is_some()) || file.app.get_ref().time_passes.is_some()
    }

    /// A statement that ages rows would wait for the locks of an open transaction.
    pub(super) fn can_age_rows(&self) -> bool {
        self.rows_age() && self.connections().all(|it| it.sent.is_none() && !it.session.is_writing())
    }

    fn record_event(&mut self, service: usize, event: &str, audit: Audit, is_pause: bool) {
        let action =
            Action::Event { service: self.rig.spec.services[service].name.clone(), event: event.to_owned() };
        let (faults, effects) =
            (Vec::from_iter(is_pause.then(|| "pause".to_owned())), self.effects(None, audit.deeds));
        self.record(Step { faults, effects, accesses: audit.accesses, ..Step::new(None, action) }, event);
        audit.broken.into_iter().for_each(|name| self.schedule.break_invariant(name));
    }

    /// Lets an attempt that polls go on alone, for at most this many rounds. Says whether it left its loop.
    pub(super) fn persist(&mut self, slot: usize, mut rounds: usize) -> Result<bool> {
        let (wait, loops) = (Wait::new(), self.loops);
        let Some(polled) = self.attempt(slot).polls() else { return Ok(true) };
        if self.rig.endless.contains(&polled) {
            rounds = 1;
        }
        let polls = |run: &Self| run.attempts[slot].as_ref().and_then(|attempt| attempt.polls());
        while polls(self).as_ref() == Some(&polled) {
            if wait.elapsed() > LONGEST_POLL {
                self.rig.endless.insert(polled);
                return Ok(false);
            } else if self.loops - loops >= rounds {
                return Ok(false);
            }
            self.send(slot, self.held(slot)[0], Transit::Delivered)?;
            self.come_to_rest()?;
        }
        Ok(true)
    }

    /// Whether attempts are running, and each needs something to happen elsewhere.
    pub(super) fn is_polling_or_blocked(&self) -> bool {
        let waits = |(slot, attempt): (usize, &super::Attempt)| {
            (attempt.answer.is_none() || attempt.has_returned)
                && (attempt.polls().is_some() || self.held(slot).is_empty())
        };
        self.running().next().is_some() && self.running().all(waits)
    }

    /// Runs every attempt to its end, one at a time. Says whether all got there. With `is_patient`,
    /// time passes for one that polls or is blocked.
    pub fn finish_attempts(&mut self, is_patient: bool) -> Result<bool> {
        loop {
            let answers = self.running().find(|(_, it)| it.answer.is_some() && !it.has_returned);
            let calls = self
                .running()
                .filter(|(_, it)| it.polls().is_none())
                .find_map(|(slot, _)| Some((slot, *self.held(slot).first()?)));
            let polls = self.running().find(|(_, it)| it.polls().is_some());
            match (answers.map(|(slot, _)| slot), calls, polls.map(|(slot, _)| slot)) {
                (Some(slot), ..) => self.answer(slot, false),
                (_, Some((slot, call)), _) => self.send(slot, call, Transit::Delivered)?,
                _ if self.running().next().is_none() => return Ok(true),
                _ if !is_patient => return Ok(false),
                // Calls that merely happen to be alike are no reason for time to pass.
                (.., Some(slot)) if self.persist(slot, FEW_ROUNDS)? => {}
                (.., Some(slot)) => {
                    self.elapse()?;
                    if !self.persist(slot, usize::MAX)? {
                        return Ok(false);
                    }
                }
                _ if !self.outwait_locks()? => return Ok(false),
                _ => {}
            }
            self.come_to_rest()?;
        }
    }

    /// Says whether a blocked call ended by itself, as it does under a `lock_timeout`.
    fn outwait_locks(&mut self) -> Result<bool> {
        let may_time_out = self.rig.services.iter().any(|service| service.waits_may_time_out());
        let (wait, steps) = (Wait::new(), self.shapes.len());
        while self.shapes.len() == steps
            && wait.elapsed() < if may_time_out { self.rig.timeout() } else { LONGEST_BLOCK }
        {
            self.rig.poll()?;
            self.come_to_rest()?;
        }
        Ok(self.shapes.len() > steps)
    }

    pub fn settle(&mut self) -> Result<()> {
        let (spec, rounds) = (self.rig.spec.clone(), self.rig.file.app.get_ref().rounds);
        let can_go_on = self.finish_attempts(true)?;
        unavez_engine::settle(
            &spec,
            if can_go_on { rounds } else { 0 },
            &mut Settling { run: self, states: Vec::new() },
        )?;
        self.notes = self.rig.services.iter().flat_map(|service| service.notes_on_time()).collect();
        Ok(())
    }
}

struct Settling<'a, 'r> {
    run: &'a mut Run<'r>,
    /// The state at the start of each round.
    states: Vec<u64>,
}

impl Rounds for Settling<'_, '_> {
    type Error = Stop;

    fn with_schedule<T>(&mut self, work: impl FnOnce(&mut Schedule) -> T) -> T {
        work(&mut self.run.schedule)
    }

    /// Two rounds that changed nothing show that no later one will, and the report shows them as a loop.
    fn begin_round(&mut self) -> Result<bool> {
        self.run.tries.fill(0);
        self.states.push(self.run.key(None));
        let is_stationary = matches!(self.states[..], [.., a, b, c] if a == b && b == c);
        if !is_stationary {
            self.run.elapse()?;
        }
        Ok(!is_stationary)
    }

    fn attempt(&mut self, _: usize, request: Option<usize>) -> Result<bool> {
        // The sender's retries reach each process in turn, which matters if they differ.
        let idle = self.run.idle_workers();
        let slot =
            request.map_or(self.run.attempts.len() - 1, |_| idle[(self.states.len() - 1) % idle.len()]);
        self.run.start(slot, request)?;
        self.run.finish_attempts(true)
    }
}
