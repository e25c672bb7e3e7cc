//! What the later searches, and the report, ask of the states that have been explored.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Exploration;
use super::sweep::{CHUNK, Sweep};
use super::worker::{Aim, Sighting};
use crate::machine::{FaultKinds, Reach};
use crate::reduction::stability;
use crate::run::Failure;
use crate::space::liveness::Lookout;
use crate::space::{Expander, Purpose};

impl Exploration<'_> {
    /// The good ends that an explored state can reach, or may, for all that the exploration saw. `None` too if some
    /// are `needed` that were not looked for, since it was only stored with more faults.
    pub fn reach(&self, key: &[u64], needed: Reach) -> Option<Reach> {
        let header = self.sweep.store.header(self.sweep.store.find(key)?);
        self.sweep.origin.needed(header.faults.into()).covers(needed).then_some(header.reach)
    }

    /// The same for any state that its reductions give. Representatives are not quite unique, so one may be new.
    pub fn sure_reach(&self, key: &[u64], needed: Reach) -> Reach {
        let known = |key: &[u64]| self.reach(key, needed);
        let search =
            || Lookout::new(self.machine, self.plan.reductions).reach(key, needed, usize::MAX, known);
        known(key).or_else(|| self.machine.budget.cut().is_none().then(search)?).unwrap_or(Reach::ALL)
    }

    /// Searches again, with some kinds of fault only. Returns those of a run that has one of these failures.
    pub fn find(&self, failures: &[Failure], kinds: FaultKinds) -> Option<FaultKinds> {
        let Sweep { machine, origin, threads, reductions, .. } = self.sweep;
        let mut sweep = Sweep::new(machine, origin, threads, reductions);
        let aim = Aim::Finding(kinds, failures.iter().any(Failure::is_point_of_no_return).then_some(self));
        while machine.budget.poll().is_none() {
            match sweep.frontier.next() {
                Some(batch) => sweep.round(&batch, aim),
                None if sweep.frontier.rise() => {}
                None => break,
            }
            let mut sightings = sweep.workers.iter().flat_map(|worker| &worker.sightings);
            if let Some(Sighting { failure, id, faults }) =
                sightings.find(|it| failures.contains(&it.failure))
            {
                return Some(sweep.witness(failure.clone(), *id, *faults, kinds).kinds);
            }
        }
        None
    }

    /// Whether, with no budget at all, every edge would lead to a state that has been explored.
    pub fn is_closed(&self) -> bool {
        let (machine, store, most) = (self.machine, &self.sweep.store, self.sweep.origin.allowance);
        let closed = AtomicBool::new(true);
        // The top layer is the likeliest to lead outside.
        let shards =
            [true, false].into_iter().flat_map(|top| store.shards.iter().map(move |table| (table, top)));
        self.sweep.threads.for_each(store.len() as usize > 64 * CHUNK, shards, |(table, top)| {
            let mut expander = Expander::new(machine, self.plan.reductions);
            for at in table.positions().take_while(|_| closed.load(Ordering::Relaxed)) {
                let faults = u32::from(table.header(at).faults);
                if (faults == most) != top {
                    continue;
                }
                let successors = expander.expand(table.key(at), u32::MAX, Purpose::Looking).1;
                let mut beyond = successors.iter().filter(|(block, _)| faults + block.faults.count > most);
                let stays = machine.budget.poll().is_none()
                    && beyond.all(|(block, key)| block.is_clean() && store.find(key).is_some());
                if !stays {
                    closed.store(false, Ordering::Relaxed);
                }
            }
        });
        // Edges beyond the budget may have told operations apart, reversed an action, or changed a service in a new way.
        let is_told_apart = self.plan.reductions.symmetric && machine.is_told_apart();
        let is_undone = self.plan.reductions.never_undoing & machine.coverage.undoing() != 0;
        let is_in_doubt = is_told_apart || is_undone || machine.faults_withheld() || machine.is_truncated();
        closed.into_inner()
            && !is_in_doubt
            && stability::validate(machine, self.sweep.threads)
            && machine.budget.cut().is_none()
    }
}
