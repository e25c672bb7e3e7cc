//! What a run does differently in a model with timing.

use super::Run;
use super::epilogue::Loss;
use crate::machine::{Move, Transition};
use crate::report::Property;
use crate::time::{Timeline, Zone};
use crate::trace::Step;

/// The most steps after a point of no return.
const EPILOGUE: usize = 40;

impl Run<'_> {
    pub(crate) fn timeline(&self) -> Option<&Timeline> {
        self.cursor.timeline.as_ref()
    }

    /// The steps so far, each with its time. A later step can move an earlier one.
    pub(super) fn timed_steps(&self) -> Vec<Step> {
        let mut steps = self.steps.clone();
        let times = self.timeline().map(|timeline| timeline.schedule(self.machine()));
        steps.iter_mut().zip(times.into_iter().flatten()).for_each(|(step, time)| step.time = Some(time));
        steps
    }

    /// Goes on from the moment at which a property is lost.
    pub(super) fn play_loss(&mut self, property: &Property) -> Loss {
        let losses = self.timeline().and_then(|timeline| timeline.losses(self.machine(), usize::MAX));
        let lost = losses.into_iter().flatten().find(|(lost, _)| lost == property);
        let loops_from = lost.and_then(|(_, zone)| self.play_from(zone));
        let (machine, ledger) = (self.machine(), self.machine().ledger(&self.cursor.state).0);
        let harmed = |&request: &usize| match property {
            Property::NeverDone => !machine.monitor.carried_out(ledger, request),
            _ => !machine.monitor.settled(ledger, request),
        };
        Loss { loops_from, request: (0..machine.spec.requests.len()).find(harmed) }
    }

    /// Passes through a part of its zone, and takes steps without faults until all is quiet or they repeat.
    /// Whoever has waited longest goes first. Returns the position of the first step that repeats.
    pub(crate) fn play_from(&mut self, part: Zone) -> Option<usize> {
        self.cursor.timeline.as_mut()?.narrow(self.cursor.machine, part);
        let (first, mut modes, mut taken) = (self.steps.len(), Vec::new(), Vec::<Transition>::new());
        while modes.len() < EPILOGUE {
            let (mode, mut moves) = (self.timeline()?.mode(), Vec::<Move>::new());
            if let Some(at) = modes.iter().position(|&known| known == mode) {
                return Some(first + at);
            }
            modes.push(mode);
            self.cursor.steps(&mut |_, edge| {
                moves.extend((edge.faults.count == 0 && edge.is_clean()).then(|| edge.to_move()))
            });
            let rank = |it: &Move| match it.transition {
                Transition::Start(_) => (2, taken.iter().rposition(|&known| known == it.transition)),
                other => (u8::from(other.actor().is_none()), None),
            };
            let chosen = moves.into_iter().min_by_key(rank)?;
            taken.push(chosen.transition);
            self.make([chosen]).ok()?;
        }
        None
    }
}
