//! What can happen next in a run, and making it happen.

use unavez_engine::{Action, Step, Transit};

use super::Run;
use crate::services::Lease;
use crate::stop::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// Without a request, it is a pass of the job.
    Start {
        slot: usize,
        request: Option<usize>,
    },
    Call {
        slot: usize,
        connection: usize,
        transit: Transit,
    },
    /// An attempt that polls goes on until it does something else.
    Persist {
        slot: usize,
    },
    Answer {
        slot: usize,
        is_lost: bool,
    },
    Crash {
        slot: usize,
    },
    Arrive {
        orphan: usize,
    },
    Expire {
        service: usize,
        lease: Lease,
        is_pause: bool,
    },
    AgeRows {
        is_pause: bool,
    },
    /// Every lease runs out, and the rows age.
    Elapse,
    GiveUp {
        request: usize,
    },
    /// The rounds without faults, which end the run.
    Settle,
}

/// A move that can be made now.
pub struct Offer {
    pub action: Move,
    /// The same for this move on every run that reaches this state.
    pub label: String,
    pub fault: Option<&'static str>,
    pub class: Option<Class>,
}

/// Moves of one class lead to one state, so only one of them needs to be tried.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    /// They lead to the state with this key.
    Reaches(u64),
    /// Likewise, but with a process that has yet to start.
    Restart { key: u64, is_job: bool },
    /// In this state, the connection of this call breaks, and the call leaves nothing.
    Broken { key: u64, call: usize },
}

fn offer(action: Move, label: impl Into<String>, fault: Option<&'static str>) -> Offer {
    Offer { action, label: label.into(), fault, class: None }
}

impl Run<'_> {
    /// `key` is that of the present state.
    pub fn offers(&self, key: u64) -> Vec<Offer> {
        let running =
            Vec::from_iter(self.slots_in_order().into_iter().filter(|&slot| self.attempts[slot].is_some()));
        // A start shows nowhere before the attempt's first call, so it may as well come just before that. An
        // answer binds for ever and lets the sender go on, so no run is lost if it comes at once.
        let is_urgent = |slot: &&usize| {
            self.attempts[**slot]
                .as_ref()
                .is_some_and(|it| it.is_new || it.answer.is_some() && !it.has_returned)
        };
        let mut offers = Vec::new();
        if let Some(&slot) = running.iter().find(is_urgent) {
            self.offer_attempt(slot, key, &mut offers);
        } else {
            running.iter().for_each(|&slot| self.offer_attempt(slot, key, &mut offers));
            self.offer_starts(&mut offers);
            self.offer_time(&running, &mut offers);
        }
        offers.retain(|offer| {
            offer.fault.is_none_or(|kind| self.rig.spec.allows(kind, self.service_of(&offer.action)))
        });
        offers
    }

    fn service_of(&self, action: &Move) -> Option<usize> {
        match *action {
            Move::Call { slot, connection, .. } => {
                Some(self.rig.slots[slot].as_ref()?.connections[connection].service)
            }
            Move::Expire { service, .. } => Some(service),
            Move::AgeRows { .. } => self.rig.file.postgres.values().position(|it| it.time_passes.is_some()),
            _ => None,
        }
    }

    fn offer_attempt(&self, slot: usize, key: u64, offers: &mut Vec<Offer>) {
        let (Some(attempt), Some(process)) = (&self.attempts[slot], &self.rig.slots[slot]) else { return };
        // A crash leaves only what the attempt has committed, whatever else it did. With nobody waiting for
        // its locks, the state afterwards is known in advance.
        let is_predictable = self.connections().all(|connection| connection.sent.is_none());
        let gone = is_predictable.then(|| self.key(Some(slot))).map(|key| match self.rig.boots {
            true => Class::Restart { key, is_job: attempt.request.is_none() },
            false => Class::Reaches(key),
        });
        if let Some(answer) = attempt.answer.filter(|_| !attempt.has_returned) {
            let leaves_nothing = !(self.rig.remembers || self.rig.boots || process.has_calls())
                && process.holdings().is_empty();
            let lost = offer(Move::Answer { slot, is_lost: true }, "the answer is lost", Some("lost-reply"));
            offers.push(offer(
                Move::Answer { slot, is_lost: false },
                format!("answers {}", answer.name()),
                None,
            ));
            offers.push(Offer { class: gone.filter(|_| leaves_nothing), ..lost });
        } else {
            for connection in self.held(slot) {
                let (service, call) =
                    (process.connections[connection].service, process.connections[connection].held());
                let Some(call) = call else { continue };
                let label = format!("{}: {}", self.rig.spec.services[service].name, call.shape);
                let lost = Some(Class::Broken { key, call: offers.len() });
                for (transit, fault, class) in [
                    (Transit::Delivered, None, None),
                    (Transit::LostRequest, Some("lost-request"), lost),
                    (Transit::LostReply, Some("lost-reply"), lost.filter(|_| !call.lasts)),
                    (Transit::LateRequest, Some("late-request"), lost.filter(|_| !call.lasts && !call.holds)),
                ] {
                    offers.push(Offer {
                        class,
                        ..offer(Move::Call { slot, connection, transit }, &label, fault)
                    });
                }
            }
            let polls = attempt.polls().is_some();
            offers.extend(polls.then(|| offer(Move::Persist { slot }, "goes on polling", None)));
        }
        offers.push(Offer { class: gone, ..offer(Move::Crash { slot }, "crash", Some("crash")) });
    }

    fn offer_starts(&self, offers: &mut Vec<Offer>) {
        let spec = &self.rig.spec;
        let idle = self.idle_workers();
        for (number, request) in
            spec.requests.iter().enumerate().filter(|(at, _)| self.schedule.may_deliver(spec, *at))
        {
            let is_duplicate = self.schedule.is_duplicate(&request.label);
            if is_duplicate || self.tries[number] > 0 {
                let start = |&slot| Move::Start { slot, request: Some(number) };
                let label = format!("receives {}", request.label);
                offers.extend(
                    idle.iter().map(|slot| offer(start(slot), &label, is_duplicate.then_some("duplicate"))),
                );
            }
            // With one action, all or none of them have always happened, so giving up breaks nothing.
            if !is_duplicate && spec.promises(request).actions().count() > 1 {
                offers.push(offer(
                    Move::GiveUp { request: number },
                    format!("gives up {}", request.label),
                    Some("give-up"),
                ));
            }
        }
        let slot = self.attempts.len() - 1;
        if self.rig.file.app.get_ref().job.is_some()
            && self.attempts[slot].is_none()
            && self.tries[spec.requests.len()] > 0
        {
            offers.push(offer(Move::Start { slot, request: None }, "the job starts", None));
        }
        for (orphan, (_, connection)) in self.orphans.iter().enumerate() {
            offers.extend(
                connection
                    .held()
                    .map(|call| offer(Move::Arrive { orphan }, format!("{} arrives", call.shape), None)),
            );
        }
    }

    /// The leases that an attempt has taken, and which still stand.
    pub(super) fn leases_of(&self, slot: usize) -> Vec<&(usize, Lease)> {
        let taken = self.attempts[slot].iter().flat_map(|attempt| &attempt.leases);
        taken.filter(|(service, lease)| self.rig.services[*service].leases().contains(lease)).collect()
    }

    fn offer_time(&self, running: &[usize], offers: &mut Vec<Offer>) {
        let held = Vec::from_iter(running.iter().flat_map(|&slot| self.leases_of(slot)));
        for (service, lease) in held.iter().copied().cloned() {
            offers.push(offer(
                Move::Expire { service, lease, is_pause: true },
                "a lease runs out",
                Some("pause"),
            ));
        }
        let rows_can_age = self.is_ageing && self.can_age_rows();
        // An attempt that has written may hold a lease in a row, even while it waits for something else.
        let holds_nothing =
            held.is_empty() && !(rows_can_age && self.running().any(|(_, it)| it.has_written));
        let is_at_rest = running.is_empty() || self.is_polling_or_blocked() && holds_nothing;
        if !is_at_rest {
            offers.extend(
                rows_can_age.then(|| offer(Move::AgeRows { is_pause: true }, "time passes", Some("pause"))),
            );
        } else if rows_can_age || self.rig.services.iter().any(|service| !service.leases().is_empty()) {
            offers.push(offer(Move::Elapse, "time passes", None));
        }
        let judgement = self.judgement();
        let is_finished =
            judgement.end.settled && judgement.is_carried_out && self.rig.file.app.get_ref().job.is_none();
        let waits = running.is_empty() || self.is_polling_or_blocked();
        if waits && !is_finished && self.orphans.iter().all(|(_, connection)| connection.sent.is_some()) {
            offers.push(offer(Move::Settle, "the rounds begin", None));
        }
    }

    pub fn make(&mut self, action: &Move) -> Result<()> {
        match *action {
            Move::Start { slot, request } => self.start(slot, request)?,
            Move::Call { slot, connection, transit } => self.send(slot, connection, transit)?,
            Move::Persist { slot } => _ = self.persist(slot, usize::MAX)?,
            Move::Answer { slot, is_lost } => self.answer(slot, is_lost),
            Move::Crash { slot } => self.crash(slot)?,
            Move::Arrive { orphan } => self.arrive(orphan)?,
            Move::Expire { service, ref lease, is_pause } => self.expire(service, lease, is_pause)?,
            Move::AgeRows { is_pause } => self.age_rows(is_pause)?,
            Move::Elapse => self.elapse()?,
            Move::GiveUp { request } => {
                let action = Action::GiveUp { request: self.rig.spec.requests[request].label.clone() };
                self.record(
                    Step { faults: vec!["give-up".to_owned()], ..Step::new(None, action) },
                    "gives up",
                );
            }
            Move::Settle => return self.settle(),
        }
        self.come_to_rest()
    }
}
