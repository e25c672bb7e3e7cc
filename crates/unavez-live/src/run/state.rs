//! What makes two moments of two runs the same state.
//!
//! A process is taken to be a function of its request and of the replies that it has had. So a state is
//! the contents of the services, the engine's ledger, and each running attempt's calls and replies.
//! The order in which attempts took turns is not in it, and that is what skips the orders that cannot
//! matter. The search checks the assumption on every step that it takes again.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Run;

impl Run<'_> {
    /// The slots in an order that does not depend on which process is which, as far as that is cheap.
    pub(super) fn slots_in_order(&self) -> Vec<usize> {
        let mut slots = Vec::from_iter(0..self.attempts.len());
        slots.sort_by_cached_key(|&slot| match &self.attempts[slot] {
            Some(attempt) => {
                let shapes = Vec::from_iter(attempt.history.iter().map(|exchange| exchange.shape.clone()));
                let is_done = attempt.status.is_some() && self.held(slot).is_empty();
                (0, attempt.request, is_done, shapes, attempt.who.name.clone())
            }
            None => (1, None, self.describe_slot(slot).is_empty(), Vec::new(), String::new()),
        });
        slots
    }

    /// One of each kind of idle worker, with a live process if there is the choice.
    pub(super) fn idle_workers(&self) -> Vec<usize> {
        let mut idle = Vec::from_iter(
            (0..self.rig.file.app.get_ref().workers).filter(|&it| self.attempts[it].is_none()),
        );
        let mut seen = Vec::new();
        idle.sort_by_key(|&slot| (self.describe_slot(slot).is_empty(), self.rig.slots[slot].is_none()));
        idle.retain(|&slot| {
            let kind = self.describe_slot(slot);
            !seen.contains(&kind) && {
                seen.push(kind);
                true
            }
        });
        idle
    }

    /// Empty for an idle process that is as good as new.
    fn describe_slot(&self, slot: usize) -> String {
        let is_job = slot >= self.rig.file.app.get_ref().workers;
        let Some(process) = &self.rig.slots[slot] else {
            return if self.rig.boots && !is_job { "restarts".to_owned() } else { String::new() };
        };
        let mut text = process.holdings() + if self.rig.remembers { &self.memories[slot] } else { "" };
        if let Some(attempt) = &self.attempts[slot] {
            text += &attempt.describe(self.rig.remembers || process.has_calls());
            let sent = (0..process.connections.len()).filter(|&at| process.connections[at].sent.is_some());
            for connection in self.held(slot).into_iter().chain(sent).map(|at| &process.connections[at]) {
                text.extend(
                    connection.call.iter().map(|call| format!("{} {:?}\n", call.digest, connection.sent)),
                );
            }
            let leases = self.leases_of(slot).into_iter().filter(|_| process.has_calls());
            text.extend(leases.map(|(service, lease)| format!("{service} {}\n", lease.key.escape_ascii())));
        }
        text
    }

    /// The state, or what it would be if the attempt in one slot were gone.
    pub fn key(&self, without: Option<usize>) -> u64 {
        let mut parts = Vec::from_iter(self.rig.services.iter().map(|service| service.describe()));
        let slots = self.slots_in_order().into_iter().filter(|&slot| Some(slot) != without);
        parts.extend(slots.map(|slot| self.describe_slot(slot)).filter(|slot| !slot.is_empty()));
        for (who, orphan) in &self.orphans {
            let calls = orphan.call.iter().map(|call| &call.digest);
            parts.extend(calls.map(|it| {
                format!("late {:?} {it} {:?} {}", who.request, orphan.sent, orphan.session.describe())
            }));
        }
        let requests = &self.rig.spec.requests;
        let matters =
            |at: usize| requests.get(at).is_none_or(|request| self.schedule.is_open(&request.label));
        let tries =
            Vec::from_iter(self.tries.iter().enumerate().map(|(at, tries)| matters(at).then_some(tries)));
        let mut hasher = DefaultHasher::new();
        let is_ageing = self.is_ageing && self.rows_age();
        (self.volatile.canonical(&parts.join("\u{1}")), tries, is_ageing, self.judgement().ledger)
            .hash(&mut hasher);
        hasher.finish()
    }
}
