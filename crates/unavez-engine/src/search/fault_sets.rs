//! Finds each minimal set of kinds of fault for each failure, with the fewest faults that it takes.
//!
//! Runs are extended in order of faults, then of length. A state keeps a label for each set of kinds
//! that reaches it, unless a subset got there with no more faults. A label is dropped once every
//! failure has been found with a subset of its kinds.

use smallvec::SmallVec;

use super::effort::Effort;
use super::explore::Exploration;
use super::{Origin, Witness};
use crate::machine::{FaultKinds, Machine, Reach, is_subset};
use crate::reduction::{Mutant, Reductions};
use crate::run::Failure;
use crate::space::table::Table;
use crate::space::{Expander, Purpose};

pub const ONE_SET_FOR_EACH_STATE: Mutant = Mutant("a state keeps one set of kinds of fault");

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Label {
    kinds: FaultKinds,
    state: u32,
    parent: u32,
    /// The state's previous label. Its header links to the last.
    sibling: u32,
    level: Level,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Level {
    faults: u32,
    steps: u32,
}

/// A set of kinds that leads to a failure.
#[derive(Clone, Copy)]
struct Found {
    kinds: FaultKinds,
    faults: u32,
    /// At the failure, or one edge before it.
    label: u32,
}

/// What to look for, and how.
#[derive(Clone)]
pub struct Query<'a> {
    pub failures: Vec<Failure>,
    /// Those that the runs may have.
    pub kinds: FaultKinds,
    pub reductions: Reductions,
    /// Knows the points of no return, if any is looked for.
    pub exploration: Option<&'a Exploration<'a>>,
    /// For each number of faults.
    pub effort: Effort,
}

struct Search<'a> {
    machine: &'a Machine<'a>,
    origin: &'a Origin,
    query: Query<'a>,
    table: Table,
    labels: Vec<Label>,
    /// The states that have labels, by faults and then by steps.
    levels: Vec<Vec<Vec<u32>>>,
    /// For each failure, the minimal sets so far.
    found: Vec<Vec<Found>>,
    /// An error needs only one run, whatever its kinds.
    kinds_that_count: FaultKinds,
}

/// A witness for each set. They are all, unless the effort runs out.
pub fn search(machine: &Machine, origin: &Origin, query: Query) -> Vec<Witness> {
    let mut search = Search {
        machine,
        origin,
        table: Table::default(),
        labels: Vec::new(),
        levels: vec![vec![Vec::new()]],
        found: vec![Vec::new(); query.failures.len()],
        kinds_that_count: if query.failures.contains(&Failure::Error) { 0 } else { FaultKinds::MAX },
        query,
    };
    search.reach(&origin.key, &[NONE], 0, Level { faults: 0, steps: 0 });
    for faults in 0..=origin.allowance {
        search.layer(faults);
        search.levels.push(vec![Vec::new()]);
    }
    search.witnesses()
}

impl Search<'_> {
    fn layer(&mut self, faults: u32) {
        let mut effort = self.query.effort.shared_by(self.origin.allowance as usize + 1);
        let mut expander = Expander::new(self.machine, self.query.reductions);
        for steps in 1.. {
            let layers = &self.levels[..=faults as usize];
            if !self.is_useful(0)
                || layers.iter().all(|levels| levels[steps as usize - 1..].iter().all(Vec::is_empty))
            {
                return;
            }
            for levels in &mut self.levels {
                levels.resize(levels.len().max(steps as usize + 1), Vec::new());
            }
            for before in 0..=faults {
                let from = Level { faults: before, steps: steps - 1 };
                for at in 0..self.levels[before as usize][from.steps as usize].len() {
                    let state = self.levels[before as usize][from.steps as usize][at];
                    if self.expand(&mut expander, state, from, Level { faults, steps })
                        && !effort.spend(&self.machine.budget)
                    {
                        return;
                    }
                }
            }
        }
    }

    /// Takes the steps that lead from one level to the other. False if no label was worth it.
    fn expand(&mut self, expander: &mut Expander, at: u32, from: Level, to: Level) -> bool {
        let worthwhile = |label: &Label| label.level == from && self.is_useful(label.kinds);
        let mut parents: SmallVec<[u32; 8]> =
            self.labels_of(at).filter(|&label| worthwhile(&self.labels[label as usize])).collect();
        if parents.is_empty() {
            return false;
        }
        parents.reverse();
        let (ends, successors) = expander.expand(
            self.table.key(at),
            to.faults - from.faults,
            Purpose::Labelling(self.query.kinds),
        );
        if to.faults == from.faults && ends.is_err() {
            self.record(|failure| *failure == Failure::Error, &parents, 0, to);
        }
        for (block, key) in successors.iter() {
            let kinds = block.faults.kinds & self.kinds_that_count;
            if !parents.iter().any(|&it| self.is_useful(self.kinds(it) | kinds)) {
                continue;
            }
            if !block.is_clean() {
                self.record(|failure| block.failures().any(|own| own == *failure), &parents, kinds, to);
            }
            if block.continues() {
                self.reach(key, &parents, kinds, to);
            }
        }
        true
    }

    fn reach(&mut self, key: &[u64], parents: &[u32], step: FaultKinds, level: Level) {
        let (state, new) = self.table.insert(key);
        if new {
            let reach = self.query.exploration.map_or(Reach::ALL, |exploration| {
                exploration.sure_reach(key, self.origin.needed(level.faults))
            });
            self.table.update(state, |header| (header.link, header.reach) = (NONE, reach));
        }
        let any_set_will_do = self.machine.variant.is(ONE_SET_FOR_EACH_STATE);
        for &parent in parents {
            let kinds = self.kinds(parent) | step;
            let beaten =
                self.labels_of(state).any(|label| is_subset(self.kinds(label), kinds) || any_set_will_do);
            if beaten || !self.is_useful(kinds) {
                continue;
            }
            let (header, label) = (self.table.header(state), self.labels.len() as u32);
            if self.labels.get(header.link as usize).is_none_or(|last| last.level != level) {
                self.levels[level.faults as usize][level.steps as usize].push(state);
            }
            self.labels.push(Label { kinds, state, parent, sibling: header.link, level });
            self.table.update(state, |header| header.link = label);
            if let Some(property) = header.reach.violation(self.origin.needed(level.faults)) {
                let lost = Failure::from(property);
                self.record(|failure| *failure == lost, &[label], 0, level);
            }
        }
    }

    fn record(&mut self, met: impl Fn(&Failure) -> bool, labels: &[u32], step: FaultKinds, level: Level) {
        for &label in labels {
            let kinds = self.kinds(label) | step;
            for (_, sets) in
                self.query.failures.iter().zip(&mut self.found).filter(|(failure, _)| met(failure))
            {
                if !sets.iter().any(|known| is_subset(known.kinds, kinds)) {
                    sets.retain(|known| !is_subset(kinds, known.kinds));
                    sets.push(Found { kinds, faults: level.faults, label });
                }
            }
        }
    }

    fn kinds(&self, label: u32) -> FaultKinds {
        self.labels.get(label as usize).map_or(0, |label| label.kinds)
    }

    fn labels_of(&self, state: u32) -> impl Iterator<Item = u32> {
        self.chain(self.table.header(state).link, |label| label.sibling)
    }

    fn chain(&self, first: u32, next: impl Fn(&Label) -> u32) -> impl Iterator<Item = u32> {
        let some = |label: u32| (label != NONE).then_some(label);
        std::iter::successors(some(first), move |&label| some(next(&self.labels[label as usize])))
    }

    fn is_useful(&self, kinds: FaultKinds) -> bool {
        self.found.iter().any(|sets| !sets.iter().any(|known| is_subset(known.kinds, kinds)))
    }

    fn witnesses(&self) -> Vec<Witness> {
        let witness = |failure: &Failure, &Found { kinds, faults, label }: &Found| {
            let path = self.chain(label, |label| label.parent).map(|label| self.labels[label as usize].state);
            let mut keys: Vec<_> = path.map(|state| self.table.key(state).to_vec()).collect();
            keys.pop();
            keys.reverse();
            Witness {
                failure: failure.clone(),
                reductions: self.query.reductions,
                keys,
                kinds: kinds | !self.kinds_that_count,
                faults,
            }
        };
        let failures = self.query.failures.iter().zip(&self.found);
        failures.flat_map(|(failure, sets)| sets.iter().map(move |set| witness(failure, set))).collect()
    }
}
