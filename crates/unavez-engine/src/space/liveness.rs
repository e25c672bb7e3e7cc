//! Whether one state can still reach a good end.

use super::{Expander, Traversal};
use crate::machine::{Machine, Next, Reach};
use crate::reduction::Reductions;

/// The good ends that a state can reach, as far as they are needed. It goes no further from a state
/// whose ends are `known`. `None` if it meets an error or a limit, or more than `effort` states.
///
/// The search goes deep in random order, which soon finds a good end even among endless states.
pub fn reach(
    machine: &Machine,
    reductions: Reductions,
    start: &[u64],
    needed: Reach,
    effort: usize,
    known: impl Fn(&[u64]) -> Option<Reach>,
) -> Option<Reach> {
    let mut expander = Expander::new(machine, reductions);
    expander.load(start);
    if let Some(reach) = known(expander.key()) {
        return Some(reach);
    }
    let mut seen = Traversal::from(start);
    let (mut waiting, mut random) = (vec![0], fastrand::Rng::with_seed(0));
    let (mut reach, mut erred) = (Reach::default(), false);
    while let Some(node) = waiting.pop() {
        reach = reach | machine.ends(expander.load(seen.key(node))).ok()?;
        let before = waiting.len();
        expander.successors(0, |mut successor| match successor.block.last.next {
            Next::Continues => {
                let key = successor.key();
                match known(key) {
                    Some(known) => reach = reach | known,
                    None => waiting.extend(Some(seen.reach(key, node, 0)).filter(|it| it.1).map(|it| it.0)),
                }
            }
            Next::Ends => reach = Reach::ALL,
            Next::Error(_) => erred = true,
        });
        random.shuffle(&mut waiting[before..]);
        if reach.covers(needed) {
            break;
        }
        if erred || seen.len() > effort || machine.budget.poll().is_some() {
            return None;
        }
    }
    Some(reach)
}
