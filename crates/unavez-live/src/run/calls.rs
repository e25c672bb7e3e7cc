//! What becomes of a call: it is passed on, lost or late, and its reply comes back or does not.

use std::collections::BTreeSet;

use unavez_engine::{self as engine, Action, Call, Deed, Effect, Outcome, Step, Transit, Value};

use super::Run;
use super::attempt::Exchange;
use crate::process::Connection;
use crate::rig::{Wait, refuse_late_call, works_by_itself};
use crate::services::{Audit, Held, Lease, Progress, Reply, Target};
use crate::stop::{Result, Stop};

/// The most calls of one attempt, not counting the rounds of a polling loop.
const MOST_CALLS: usize = 200;

/// A call that has got its reply.
struct Completed {
    /// `None` for an orphan.
    slot: Option<usize>,
    who: engine::Attempt,
    service: usize,
    call: Held,
    is_heard: bool,
    reply: Box<Reply>,
}

impl Run<'_> {
    /// The connections of a slot on which a call is held, in an order that does not depend on which came first.
    pub(super) fn held(&self, slot: usize) -> Vec<usize> {
        let connections = self.rig.slots[slot].iter().flat_map(|process| &process.connections).enumerate();
        let mut held = Vec::from_iter(connections.filter_map(|(at, it)| Some((at, it.service, it.held()?))));
        held.sort_by_cached_key(|(_, service, call)| {
            (*service, &call.shape, self.volatile.blank(&call.digest))
        });
        held.into_iter().map(|(at, ..)| at).collect()
    }

    pub(super) fn call_of(&self, service: usize, held: &Held) -> Call {
        let service = self.rig.spec.services[service].name.clone();
        Call { service, method: held.method.clone(), arguments: held.arguments.clone() }
    }

    pub(super) fn send(&mut self, slot: usize, at: usize, transit: Transit) -> Result<()> {
        // Nothing has been sent to it since it fell asleep, so only a timeout of its own can have done that.
        if let Some(call) = self.process(slot).hung_up()? {
            return Err(Stop::HungUp(call.shape.clone()));
        }
        let attempt = self.attempt(slot);
        attempt.next = None;
        (attempt.is_new, attempt.is_struck) = (false, attempt.is_struck || transit != Transit::Delivered);
        let who = attempt.who.clone();
        if attempt.history.len() > MOST_CALLS {
            let too_many =
                Stop::TooLong(format!("An attempt made more than {MOST_CALLS} calls, and was cut off."));
            return Err(if attempt.has_returned { works_by_itself() } else { too_many });
        }
        if let Transit::Delivered | Transit::LostReply = transit {
            let connection = &mut self.process(slot).connections[at];
            connection.sent = Some(transit == Transit::LostReply);
            match transit {
                Transit::Delivered => connection.session.send_first_half()?,
                _ => connection.session.send()?,
            }
            self.awaited = Some(who);
            return Ok(());
        }
        let mut connection = self.process(slot).connections.remove(at);
        let (service, held) = (connection.service, connection.call.clone().expect("a call is held"));
        connection.client = None;
        let kind = if transit == Transit::LostRequest { "lost-request" } else { "late-request" };
        let action = Action::Call { call: self.call_of(service, &held), transit, outcome: None };
        self.record(
            Step { faults: vec![kind.to_owned()], ..Step::new(Some(who.clone()), action) },
            &held.shape,
        );
        self.attempt(slot).hear(broken(&held));
        if transit == Transit::LostRequest {
            connection.session.close()?;
        } else {
            self.orphans.push((who, connection));
        }
        self.await_attempt(slot)
    }

    pub(super) fn arrive(&mut self, orphan: usize) -> Result<()> {
        let (who, connection) = &mut self.orphans[orphan];
        (connection.sent, self.awaited) = (Some(true), Some(who.clone()));
        connection.session.send()
    }

    /// Lets all happen that the last move has set off, until every process is asleep again.
    pub(super) fn come_to_rest(&mut self) -> Result<()> {
        while let Some(woken) = self.collect_replies()? {
            woken.into_iter().try_for_each(|slot| self.await_attempt(slot))?;
        }
        for (slot, process) in self.rig.slots.iter_mut().enumerate() {
            if let (Some(process), None) = (process, &self.attempts[slot]) {
                refuse_late_call(process, &self.rig.services)?;
            }
        }
        Ok(())
    }

    /// Waits until each call that was passed on is done or blocked. If any is done, returns the slots that hear of it.
    pub(super) fn collect_replies(&mut self) -> Result<Option<BTreeSet<usize>>> {
        let mut completed = Vec::new();
        // The call that was just sent goes first, since the others are only ever let go by it.
        let mut callers =
            Vec::from_iter(self.running().map(|(slot, attempt)| (Some(slot), attempt.who.clone())));
        callers.extend(self.orphans.iter().map(|(who, _)| (None, who.clone())));
        let awaited = self.awaited.take();
        callers.sort_by_key(|(_, who)| (Some(who) != awaited.as_ref(), who.name.clone()));
        for (slot, who) in &callers {
            self.poll_calls(*slot, who, &mut completed)?;
        }
        if let Some(who) = awaited.filter(|who| completed.first().is_none_or(|first| first.who != *who)) {
            self.record_wait(&who);
        }
        if completed.is_empty() {
            return Ok(None);
        }
        let mut broken = Vec::new();
        for (service, of) in self.rig.services.iter().enumerate() {
            if let Some(last) = completed.iter_mut().rfind(|it| it.service == service && it.reply.commits) {
                let Audit { accesses, deeds, broken: invariants } = of.audit()?;
                last.reply.audit.accesses.extend(accesses);
                last.reply.audit.deeds.extend(deeds);
                broken.extend(invariants);
            }
        }
        let woken = completed.iter().filter_map(|it| it.slot).collect();
        completed.into_iter().for_each(|it| self.record_reply(it));
        broken.into_iter().for_each(|name| self.schedule.break_invariant(name));
        Ok(Some(woken))
    }

    fn poll_calls(
        &mut self,
        slot: Option<usize>,
        who: &engine::Attempt,
        completed: &mut Vec<Completed>,
    ) -> Result<()> {
        let (timeout, is_finishing) = (self.rig.timeout(), self.rig.is_finishing);
        let connections: Vec<&mut Connection> = match slot {
            Some(slot) => {
                self.rig.slots[slot].iter_mut().flat_map(|process| &mut process.connections).collect()
            }
            None => self.orphans.iter_mut().filter(|(owner, _)| owner == who).map(|(_, it)| it).collect(),
        };
        for connection in connections.into_iter().filter(|connection| connection.sent.is_some()) {
            let wait = Wait::new();
            let reply = loop {
                match connection.session.progress()? {
                    Progress::Done(reply) => break Some(reply),
                    Progress::Blocked => break None,
                    Progress::Running if wait.elapsed() > timeout => {
                        let call = connection.call.as_ref().map_or("", |call| &call.shape);
                        return Err(Stop::new(format!("a call got no reply within the `timeout`: {call}")));
                    }
                    Progress::Running => {
                        self.rig
                            .budget
                            .poll()
                            .filter(|_| !is_finishing)
                            .map_or(Ok(()), |cut| Err(Stop::Cut(cut)))?;
                    }
                }
            };
            let Some(mut reply) = reply else { continue };
            let is_heard = connection.sent.take() == Some(false) && connection.client.is_some();
            connection
                .client
                .iter_mut()
                .filter(|_| is_heard)
                .try_for_each(|client| client.send(&reply.bytes))?;
            if !is_heard || reply.closes {
                connection.client = None;
                connection.session.close()?;
            }
            let (service, call) = (connection.service, connection.call.take().expect("it was sent"));
            connection.call = reply.rest.take().filter(|_| is_heard);
            completed.push(Completed { slot, who: who.clone(), service, call, is_heard, reply });
        }
        self.orphans.retain(|(_, connection)| connection.call.is_some());
        Ok(())
    }

    fn record_wait(&mut self, who: &engine::Attempt) {
        let slot = self.running().find(|(_, attempt)| attempt.who == *who).map(|(slot, _)| slot);
        let own =
            slot.iter().flat_map(|&slot| &self.rig.slots[slot]).flat_map(|process| &process.connections);
        let orphans = self.orphans.iter().filter(|(owner, _)| owner == who).map(|(_, connection)| connection);
        let Some(connection) = own.chain(orphans).rfind(|connection| connection.sent.is_some()) else {
            return;
        };
        let held = connection.call.as_ref().expect("it was sent");
        let (call, outcome) = (self.call_of(connection.service, held), Some(Outcome::Waits));
        let action = match connection.client {
            Some(_) => Action::Call { call, transit: Transit::Delivered, outcome },
            None => Action::Arrive { call, outcome },
        };
        self.record(Step::new(Some(who.clone()), action), &format!("{} waits", held.shape));
    }

    fn record_reply(&mut self, Completed { slot, who, service, call: held, is_heard, reply }: Completed) {
        let Reply { outcome, shape, digest, leases, audit, .. } = *reply;
        let has_written = !audit.deeds.is_empty() || audit.accesses.iter().any(|access| access.write);
        self.is_ageing |= has_written || !leases.is_empty();
        self.transcript += &format!("{}\n", held.digest);
        let (call, outcome) = (self.call_of(service, &held), Some(outcome));
        let action = match slot {
            Some(_) if is_heard => Action::Call { call, transit: Transit::Delivered, outcome },
            Some(_) => Action::Call { call, transit: Transit::LostReply, outcome },
            None => Action::Arrive { call, outcome },
        };
        let (effects, accesses) = (self.effects(Some(&who), audit.deeds), audit.accesses);
        let faults = Vec::from_iter((slot.is_some() && !is_heard).then(|| "lost-reply".to_owned()));
        let step = Step { effects, accesses, faults, ..Step::new(Some(who), action) };
        let (shape, digest) = (format!("{} → {shape}", held.shape), format!("{} → {digest}", held.digest));
        for attempt in self.attempts.iter_mut().flatten() {
            attempt.leases.retain(|(at, lease): &(usize, Lease)| *at != service || !leases.contains(lease));
        }
        if let Some(slot) = slot {
            let idle = (!has_written).then(|| self.volatile.blank(&digest));
            let attempt = self.attempt(slot);
            attempt.has_written |= has_written;
            attempt.leases.extend(leases.into_iter().map(|lease| (service, lease)));
            if attempt.hear(if is_heard {
                Exchange { shape: shape.clone(), digest, idle }
            } else {
                broken(&held)
            }) {
                self.loops += 1;
                return;
            }
        }
        self.record(step, &shape);
    }

    /// A deed is for the attempt's own request if that has its id, since that gives the payload.
    pub(super) fn effects(&self, who: Option<&engine::Attempt>, deeds: Vec<(Deed, Target)>) -> Vec<Effect> {
        let spec = &self.rig.spec;
        let own = who.and_then(|who| spec.request(who.request.as_ref()?));
        let effect = |(deed, Target { id, part }): (Deed, Target)| {
            let request = own.into_iter().chain(&spec.requests).find(|request| request.id == id)?;
            Some(Effect {
                deed,
                request: request.label.clone(),
                part: part.map(|part| Value::from(part).to_string()),
            })
        };
        deeds.into_iter().filter_map(effect).collect()
    }
}

/// The caller cannot tell a lost request from a lost reply or a late request.
fn broken(held: &Held) -> Exchange {
    Exchange {
        shape: format!("{} breaks", held.shape),
        digest: format!("{} breaks", held.digest),
        idle: None,
    }
}
