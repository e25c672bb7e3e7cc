//! Takes the steps of a saved trace again.

use unavez_engine::{Action, Outcome, Replayed, Step, Transit};

use super::{Move, Run};
use crate::rig::Wait;
use crate::services::text_or_hex;
use crate::stop::Result;

/// Whether two steps are the same but for their values.
fn is_alike(one: &Step, other: &Step) -> bool {
    let gist = |step: &Step| {
        let method = match &step.action {
            Action::Call { call, .. } | Action::Arrive { call, .. } => Some(call.method.clone()),
            _ => None,
        };
        let who = step.attempt.as_ref().map(|attempt| attempt.name.clone());
        (who, std::mem::discriminant(&step.action), step.service().map(str::to_owned), method)
    };
    gist(one) == gist(other)
}

impl Run<'_> {
    /// After the last step the run is left to settle, which shows whether it is stuck.
    pub fn replay(&mut self, saved: &[Step]) -> Result<Replayed> {
        let wait = Wait::new();
        while let Some(wanted) = saved.get(self.schedule.steps().len()).filter(|_| !self.judgement().is_over)
        {
            let taken = self.schedule.steps().len();
            let spent: usize = saved[..=taken].iter().map(|step| step.faults.len()).sum();
            let service = self.rig.spec.services.iter().position(|it| Some(&*it.name) == wanted.service());
            let is_allowed = spent <= self.rig.spec.max_faults as usize
                && wanted.faults.iter().all(|kind| self.rig.spec.allows(kind, service));
            let Some(action) = self.move_for(saved, taken).filter(|_| is_allowed) else {
                return Ok(self.diverged(taken));
            };
            self.make(&action)?;
            // A round of a loop that polls adds no step, and neither does the last one.
            let is_stalled = match action {
                Move::Persist { slot } => self.attempts[slot].as_ref().is_some_and(|it| it.polls().is_some()),
                Move::Call { .. } => wait.elapsed() > self.rig.timeout(),
                _ => true,
            };
            let made = &self.schedule.steps()[taken..];
            if let Some(at) =
                made.iter().zip(&saved[taken..]).position(|(made, saved)| !is_alike(made, saved))
            {
                let (taken, instead) = (self.schedule.steps()[..taken + at].to_vec(), vec![made[at].clone()]);
                return Ok(Replayed::Diverged { taken, instead });
            } else if made.is_empty() && is_stalled {
                return Ok(self.diverged(taken));
            }
        }
        let taken = self.schedule.steps().to_vec();
        if !self.judgement().is_over {
            self.settle()?;
        }
        let findings = self.judgement().findings;
        Ok(if findings.is_empty() { Replayed::Clean(taken) } else { Replayed::Violated(findings) })
    }

    fn diverged(&self, taken: usize) -> Replayed {
        let mut instead = Vec::new();
        for (slot, attempt) in self.running() {
            let connections = self.rig.slots[slot].iter().flat_map(|process| &process.connections);
            let calls = connections.filter_map(|it| Some(self.call_of(it.service, it.held()?)));
            let calls = calls.map(|call| Action::Call { call, transit: Transit::Delivered, outcome: None });
            let answer = attempt
                .answer
                .filter(|_| !attempt.has_returned)
                .map(|it| Action::Return { answer: Some(it) });
            instead.extend(calls.chain(answer).map(|action| Step::new(Some(attempt.who.clone()), action)));
        }
        Replayed::Diverged { taken: self.schedule.steps()[..taken].to_vec(), instead }
    }

    fn move_for(&self, saved: &[Step], at: usize) -> Option<Move> {
        let (spec, step) = (&self.rig.spec, &saved[at]);
        let is_its =
            |who: &unavez_engine::Attempt| step.attempt.as_ref().is_some_and(|it| it.name == who.name);
        let running = self.running().find(|(_, attempt)| is_its(&attempt.who));
        let number = |label: &String| spec.requests.iter().position(|request| request.label == *label);
        let action = match &step.action {
            Action::Start => {
                let who = step.attempt.as_ref()?;
                let (slot, request) = match &who.request {
                    Some(label) => {
                        let named = who.process.and_then(|process| (process as usize).checked_sub(1));
                        (named.or(self.idle_workers().first().copied())?, Some(number(label)?))
                    }
                    None => {
                        (self.rig.file.app.get_ref().job.as_ref().map(|_| self.attempts.len() - 1)?, None)
                    }
                };
                self.attempts.get(slot)?.is_none().then_some(Move::Start { slot, request })
            }
            Action::Call { call, transit, outcome } => {
                let (slot, _) = running?;
                // The fault of a call that waits is recorded with its reply.
                let later =
                    saved[at + 1..].iter().find(|later| is_alike(later, step)).map(|later| &later.action);
                let transit = match (outcome, later) {
                    (Some(Outcome::Waits), Some(Action::Call { transit, .. })) => *transit,
                    _ => *transit,
                };
                let connections = &self.rig.slots[slot].as_ref()?.connections;
                let held = self.held(slot).into_iter();
                let held = held.filter_map(|at| {
                    Some((at, self.call_of(connections[at].service, connections[at].held()?)))
                });
                let alike =
                    held.filter(|(_, held)| (&held.service, &held.method) == (&call.service, &call.method));
                let shown = |call: &unavez_engine::Call| {
                    Vec::from_iter(call.arguments.iter().map(ToString::to_string))
                };
                let closest = alike.min_by_key(|(_, held)| {
                    shown(held).iter().zip(shown(call)).filter(|(a, b)| **a != *b).count()
                });
                closest.map(|(connection, _)| Move::Call { slot, connection, transit })
            }
            Action::Pause | Action::Sleep { .. } => None,
            Action::Arrive { .. } => {
                let orphan = self.orphans.iter().position(|(who, it)| is_its(who) && it.held().is_some())?;
                Some(Move::Arrive { orphan })
            }
            Action::Event { event, .. } if event == "time_passes" => {
                Some(Move::AgeRows { is_pause: !step.faults.is_empty() })
            }
            Action::Event { service, .. } => {
                let service = spec.services.iter().position(|known| known.name == *service)?;
                let key =
                    step.accesses.first().and_then(|access| access.key.as_ref()).map(ToString::to_string);
                let is_other =
                    |lease: &crate::services::Lease| Some(format!("{:?}", text_or_hex(&lease.key))) != key;
                let lease = self.rig.services[service].leases().into_iter().min_by_key(is_other)?;
                Some(Move::Expire { service, lease, is_pause: !step.faults.is_empty() })
            }
            Action::Return { .. } => {
                let (slot, _) = running
                    .filter(|(_, it)| it.answer.is_some() && !it.has_returned)
                    .or(running.filter(|(_, it)| it.polls().is_some()))?;
                self.attempts[slot]
                    .as_ref()?
                    .answer
                    .map(|_| Move::Answer { slot, is_lost: !step.faults.is_empty() })
            }
            Action::Crash => Some(Move::Crash { slot: running?.0 }),
            Action::GiveUp { request } => Some(Move::GiveUp { request: number(request)? }),
        };
        // A trace shows only two rounds of a loop that polls.
        action.or_else(|| {
            running.filter(|(_, it)| it.polls().is_some()).map(|(slot, _)| Move::Persist { slot })
        })
    }
}
