//! Visits the zones of the automaton, in order of faults and then of steps.
//!
//! A zone is dropped if another of its mode includes it, and got there with no more faults and with no
//! other kinds of them. Whatever can follow the one can follow the other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::automaton::{ModeId, Switch};
use super::horizons::Horizons;
use super::timeline::Timeline;
use super::zone::Zone;
use crate::machine::{FaultKinds, Faults, Machine, is_subset};
use crate::reduction::Mutant;
use crate::run::Failure;

pub const ANY_ZONE_COVERS: Mutant = Mutant("a mode keeps the first zone that reaches it");

/// The nodes that a search gets before it first starts again with better horizons.
const FIRST_ROUND: usize = 30_000;

pub struct Node {
    pub mode: ModeId,
    pub zone: Zone,
    pub faults: Faults,
    steps: u32,
    /// The node before it, and the switch from there.
    parent: Option<(usize, usize)>,
    is_covered: bool,
}

/// A run to a failure, as the switches that it takes.
#[derive(Clone)]
pub struct Witness {
    pub failure: Failure,
    pub faults: Faults,
    pub path: Vec<usize>,
}

pub struct Search<'a, 'm> {
    pub machine: &'m Machine<'m>,
    pub start: &'a Timeline,
    allowance: u32,
    pub horizons: Horizons<'m>,
    /// Whether runs with different kinds of fault, or lengths, are kept apart.
    pub minimises: bool,
    pub nodes: Vec<Node>,
    /// For each mode, its nodes that no other covers.
    pub by_mode: Vec<Vec<usize>>,
    waiting: BinaryHeap<Reverse<(u32, u32, usize)>>,
    /// The nodes that it has made, in all its rounds.
    pub work: usize,
    /// The kinds of fault that struck.
    pub met: FaultKinds,
    /// The first run to each failure. One that it minimises has a run for each minimal set of kinds.
    pub witnesses: Vec<Witness>,
}

impl<'a, 'm> Search<'a, 'm> {
    pub fn new(machine: &'m Machine<'m>, start: &'a Timeline, allowance: u32) -> Self {
        Self {
            machine,
            start,
            allowance,
            horizons: Horizons::new(machine),
            minimises: false,
            nodes: Vec::new(),
            by_mode: Vec::new(),
            waiting: BinaryHeap::new(),
            work: 0,
            met: 0,
            witnesses: Vec::new(),
        }
    }

    /// Visits every zone. False if it met an error in the model, a limit, or more than `effort` nodes.
    pub fn explore(&mut self, effort: usize) -> bool {
        self.explore_until(effort, false)
    }

    /// The same. One that is `hasty` ends at any failure, and does not start again if it finds none: its zones
    /// may then hold more than can happen, which still proves that nothing fails.
    pub fn explore_until(&mut self, effort: usize, hasty: bool) -> bool {
        let mut patience = FIRST_ROUND;
        self.restart();
        loop {
            let next = self.next();
            next.into_iter().for_each(|node| self.expand(node));
            let error = self.witnesses.iter().find(|witness| hasty || witness.failure == Failure::Error);
            let is_real = error.map(|error| self.start.follow(self.machine, &error.path).is_some());
            if is_real == Some(true) || self.machine.budget.poll().is_some() || self.machine.is_truncated() {
                return false;
            }
            if self.horizons.is_stale
                && (next.is_none() && !hasty || self.nodes.len() > patience || error.is_some())
            {
                patience = patience.max(4 * self.nodes.len());
                self.restart();
            } else if next.is_none() || self.work > effort {
                return next.is_none();
            }
        }
    }

    pub fn restart(&mut self) {
        self.horizons.restart();
        self.nodes.clear();
        self.by_mode.clear();
        self.waiting.clear();
        self.witnesses.clear();
        self.met = 0;
        self.reach(self.start.mode, self.start.zone.clone(), Faults::NONE, None);
    }

    /// The next node to expand.
    pub fn next(&mut self) -> Option<usize> {
        let waiting = std::iter::from_fn(|| self.waiting.pop());
        waiting.map(|Reverse((.., node))| node).find(|&node| !self.nodes[node].is_covered)
    }

    pub fn expand(&mut self, at: usize) {
        let (machine, Node { mode: source, faults: spent, .. }) = (self.machine, &self.nodes[at]);
        let (source, spent, mode) = (*source, *spent, machine.mode(*source));
        if mode.ends.is_none() && mode.window.is_some() {
            self.note(Failure::Error, spent, at, None);
        }
        for (number, switch) in machine.switches(source, spent.count < self.allowance).enumerate() {
            let faults = spent + switch.faults;
            // What lies beyond `retries_for` only shows whether finishing is possible.
            if faults.count > self.allowance || switch.beyond && self.minimises {
                continue;
            }
            let Some(enabled) = switch.enabled(&self.nodes[at].zone) else { continue };
            if !switch.beyond {
                self.observe(switch, faults, at, number);
            }
            let Some(target) = switch.target else { continue };
            self.horizons.take(source, number, target);
            if let Some(zone) = machine.mode(target).wait(switch.carry(&enabled)) {
                self.reach(target, zone, faults, Some((at, number)));
            }
        }
    }

    fn observe(&mut self, switch: &Switch, faults: Faults, at: usize, number: usize) {
        self.met |= switch.faults.kinds;
        if let Some(exception) = switch.raises.filter(|_| !self.horizons.is_stale) {
            self.machine.coverage.raise(exception, self.start.faults(self.machine) + faults.count);
        }
        switch.failures.iter().for_each(|failure| self.note(failure.clone(), faults, at, Some(number)));
    }

    /// Notes a failure in a node, or one switch further on.
    pub fn note(&mut self, failure: Failure, faults: Faults, at: usize, switch: Option<usize>) {
        let length = self.nodes[at].steps as usize + usize::from(switch.is_some());
        let (kinds, cost) = (self.kinds(faults), (faults.count, length));
        let beats = |known: &Witness| match self.kinds(known.faults) {
            same if same == kinds => (known.faults.count, known.path.len()) <= cost,
            fewer => is_subset(fewer, kinds),
        };
        if !self.witnesses.iter().any(|known| known.failure == failure && beats(known)) {
            let mut witnesses = std::mem::take(&mut self.witnesses);
            witnesses.retain(|known| known.failure != failure || !is_subset(kinds, self.kinds(known.faults)));
            witnesses.push(Witness {
                failure,
                faults,
                path: self.path(at).into_iter().chain(switch).collect(),
            });
            self.witnesses = witnesses;
        }
    }

    /// Whether no run that goes on from a node can be a better witness of a failure than those so far.
    pub fn is_settled(&self, failure: &Failure, at: usize) -> bool {
        let Node { faults, steps, .. } = self.nodes[at];
        self.witnesses.iter().filter(|known| known.failure == *failure).any(|known| {
            let is_cheaper = (known.faults.count, known.path.len()) <= (faults.count, steps as usize);
            is_subset(known.faults.kinds, faults.kinds) && (is_cheaper || known.faults.kinds != faults.kinds)
        })
    }

    pub fn path(&self, node: usize) -> Vec<usize> {
        let parents =
            std::iter::successors(self.nodes[node].parent, |&(parent, _)| self.nodes[parent].parent);
        let mut path: Vec<_> = parents.map(|(_, switch)| switch).collect();
        path.reverse();
        path
    }

    /// The kinds of fault that tell runs apart.
    fn kinds(&self, faults: Faults) -> FaultKinds {
        if self.minimises { faults.kinds } else { 0 }
    }

    fn reach(&mut self, mode: ModeId, zone: Zone, faults: Faults, parent: Option<(usize, usize)>) {
        let steps = parent.map_or(0, |(parent, _)| self.nodes[parent].steps + 1);
        if self.by_mode.len() <= mode as usize {
            self.by_mode.resize(mode as usize + 1, Vec::new());
        }
        if faults.count < self.allowance {
            self.horizons.allow_faults(mode);
        }
        let mut peers = std::mem::take(&mut self.by_mode[mode as usize]);
        for zone in self.horizons.widen(mode, zone) {
            let node = Node { mode, zone, faults, steps, parent, is_covered: false };
            if peers.iter().any(|&peer| self.covers(&self.nodes[peer], &node)) {
                continue;
            }
            peers.retain(|&peer| {
                self.nodes[peer].is_covered = self.covers(&node, &self.nodes[peer]);
                !self.nodes[peer].is_covered
            });
            peers.push(self.nodes.len());
            self.waiting.push(Reverse((faults.count, steps, self.nodes.len())));
            self.nodes.push(node);
            self.work += 1;
            self.machine.budget.advance(self.nodes.len() as u64, faults.count);
        }
        self.by_mode[mode as usize] = peers;
    }

    fn covers(&self, large: &Node, small: &Node) -> bool {
        let cost = |node: &Node| (node.faults.count, if self.minimises { node.steps } else { 0 });
        cost(large) <= cost(small)
            && is_subset(self.kinds(large.faults), self.kinds(small.faults))
            && (large.zone.includes(&small.zone) || self.machine.variant.is(ANY_ZONE_COVERS))
    }
}
