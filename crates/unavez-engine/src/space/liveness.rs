//! Whether one state can still reach a good end.

use super::{Expander, Purpose, Traversal};
use crate::machine::{Machine, Next, Reach, State};
use crate::reduction::Reductions;

/// A search with a limit on its states leaves out those whose services have grown by half as many bytes, within these
/// bounds. A step from a larger state costs more, so their number alone would not bound the time.
const GROWTH: [usize; 2] = [1 << 10, 8 << 10];

/// Searches the fault-free continuations of states.
pub struct Lookout<'m> {
    expander: Expander<'m>,
}

impl<'m> Lookout<'m> {
    pub fn new(machine: &'m Machine<'m>, reductions: impl Into<Reductions>) -> Self {
        Self { expander: Expander::new(machine, reductions) }
    }

    /// The good ends that a state can reach, as far as they are needed, and without relying on a shuffled loop. It
    /// goes no further from a state whose ends are `known`. `None` if it meets an error or a limit, or more than
    /// `effort` states.
    ///
    /// The search goes deep in random order, which soon finds a good end even among endless states.
    pub fn reach(
        &mut self,
        start: &[u64],
        needed: Reach,
        effort: usize,
        mut known: impl FnMut(&[u64]) -> Option<Reach>,
    ) -> Option<Reach> {
        let (machine, expander) = (self.expander.machine, &mut self.expander);
        let growth = (effort / 2).clamp(GROWTH[0], GROWTH[1]);
        let largest = (effort < usize::MAX).then(|| size(machine, expander.load(start)) + growth);
        expander.load(start);
        if let Some(reach) = known(expander.key()) {
            return Some(reach);
        }
        let mut seen = Traversal::from(start);
        let (mut waiting, mut random) = (vec![0], fastrand::Rng::with_seed(0));
        let (mut reach, mut erred, mut left_out) = (Reach::default(), false, false);
        while let Some(node) = waiting.pop() {
            if largest.is_some_and(|largest| size(machine, expander.load(seen.key(node))) > largest) {
                left_out = true;
                continue;
            }
            let (ends, successors) = expander.expand(seen.key(node), 0, Purpose::Looking);
            reach = reach | ends.ok()?;
            let before = waiting.len();
            for (block, key) in successors.iter().filter(|(block, _)| !block.is_shuffled) {
                match block.next {
                    Next::Continues => match known(key) {
                        Some(known) => reach = reach | known,
                        None => {
                            waiting.extend(Some(seen.reach(key, node, 0)).filter(|it| it.1).map(|it| it.0))
                        }
                    },
                    Next::Ends => reach = Reach::ALL,
                    Next::Error(_) => erred = true,
                }
            }
            random.shuffle(&mut waiting[before..]);
            if reach.covers(needed) {
                return Some(reach);
            }
            if erred || seen.len() > effort || machine.budget.poll().is_some() {
                return None;
            }
        }
        (!left_out).then_some(reach)
    }
}

fn size(machine: &Machine, state: &State) -> usize {
    state.services().iter().map(|part| machine.shape(part.shape).bytes.len()).sum()
}
