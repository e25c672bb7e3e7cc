//! What can take a step: an actor, the sender, a free worker, the services by themselves, or a process that dies.

use smallvec::SmallVec;

use super::rules::affords;
use super::{Assignment, Faults, Machine, State};
use crate::spec::RoleKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A position in [`State::actors`].
    Actor(u32),
    /// A delivery, or the start of a job or a task.
    Start {
        role: u16,
        request: Option<u16>,
        is_duplicate: bool,
    },
    Events,
    GiveUp {
        request: u16,
    },
    Restart {
        process: u8,
    },
}

impl Source {
    pub fn is_start(&self) -> bool {
        matches!(self, Self::Start { .. })
    }
}

impl Machine<'_> {
    /// The sources other than actors, in the order of declaration.
    pub fn outside_sources(&self, state: &State, allowance: u32) -> SmallVec<[Source; 8]> {
        let running: SmallVec<[_; 8]> = state.actors().iter().filter_map(|actor| actor.assignment).collect();
        let mut sources = SmallVec::new();
        self.list_outside_sources(state.ledger, &running, allowance, |source| sources.push(source));
        sources
    }

    /// The same, from all that they depend on: the ledger, and the attempts that are `running`.
    #[inline]
    pub fn list_outside_sources(
        &self,
        ledger: u32,
        running: &[Assignment],
        allowance: u32,
        mut each: impl FnMut(Source),
    ) {
        let ledger = self.interned_ledger(ledger);
        let affords = |fault| affords(self.allowed, allowance, fault);
        let is_open = |request: u16| {
            !ledger.heard[usize::from(request)].answered()
                && running.iter().all(|attempt| attempt.request != Some(request))
        };
        for (role, declared) in (0..).zip(&self.spec.roles) {
            let busy = running.iter().filter(|attempt| attempt.role == role).count();
            if busy + usize::from(ledger.returned[usize::from(role)]) >= declared.workers {
                continue;
            }
            if declared.kind != RoleKind::Handler {
                each(Source::Start { role, request: None, is_duplicate: false });
                continue;
            }
            for (request, (heard, declared)) in (0..).zip(ledger.heard.iter().zip(&self.spec.requests)) {
                let can_be_sent = declared.handler == usize::from(role)
                    && !heard.given_up()
                    && declared.after.is_none_or(|earlier| ledger.heard[earlier].answered());
                if can_be_sent && (is_open(request) || affords(Faults::DUPLICATE)) {
                    each(Source::Start { role, request: Some(request), is_duplicate: !is_open(request) });
                }
            }
        }
        each(Source::Events);
        if affords(Faults::GIVE_UP) {
            let waiting = (0..).zip(&ledger.heard).filter(|&(at, heard)| !heard.given_up() && is_open(at));
            waiting.for_each(|(request, _)| each(Source::GiveUp { request }));
        }
        if affords(Faults::CRASH) {
            (0..self.spec.processes.unwrap_or(0) as u8).for_each(|process| each(Source::Restart { process }));
        }
    }
}
