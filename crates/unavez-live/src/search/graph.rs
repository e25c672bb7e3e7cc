//! The states that runs have reached, and the moves between them.
//!
//! A real process cannot be put back into a state, so the way to an untried move is walked again from
//! the start. The count of faults is not part of a state, but of the way to it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};

use unavez_engine::Property;

use crate::run::{Class, Move, Offer};

/// A property, and the service that it is violated for.
pub type Violation = (Property, Option<String>);
/// A node, and the index of one of its edges.
pub type EdgeId = (usize, usize);

#[derive(Default)]
pub struct Graph {
    /// The first is the start.
    pub nodes: Vec<Vec<Edge>>,
    by_key: HashMap<u64, usize>,
    /// Whether a process has really been killed. Until then, no crash is taken on trust.
    has_crashed: bool,
    /// Where the moves of each class lead, and the edges that wait to be told.
    classes: HashMap<Class, (Option<Arrival>, Vec<EdgeId>)>,
}

pub struct Edge {
    pub label: String,
    pub fault: Option<&'static str>,
    pub is_crash: bool,
    class: Option<Class>,
    /// `None` until it, or another of its class, has been tried.
    pub arrival: Option<Arrival>,
    /// The shapes of its steps, once it has been tried itself.
    pub shapes: Option<Vec<String>>,
}

#[derive(Clone)]
pub struct Arrival {
    /// `None` if the run ends.
    pub node: Option<usize>,
    pub violations: Vec<Violation>,
    /// A loop has gone round, which its state does not count. A way must not lead through it.
    pub is_detour: bool,
}

impl Edge {
    pub fn cost(&self) -> u32 {
        self.fault.is_some().into()
    }

    fn leads_to(&self) -> Option<usize> {
        self.arrival.as_ref().filter(|arrival| !arrival.is_detour)?.node
    }
}

/// A shortest way to a violation with some kinds of fault.
pub struct Candidate {
    pub violation: Violation,
    pub kinds: BTreeSet<&'static str>,
    pub way: Vec<EdgeId>,
}

/// For each node, the fewest faults and then moves that reach it, and the last of those moves.
pub struct Ways(Vec<Option<(u32, usize, EdgeId)>>);

impl Graph {
    /// The node of a state, which is added with these edges if it is new.
    pub fn node(&mut self, key: u64, offers: &[Offer]) -> usize {
        let node = *self.by_key.entry(key).or_insert(self.nodes.len());
        if node == self.nodes.len() {
            let edge = |(at, offer): (usize, &Offer)| {
                let arrival = offer.class.and_then(|class| {
                    let (arrival, members) = self.classes.entry(class).or_default();
                    members.push((node, at));
                    arrival.clone()
                });
                let (label, is_crash) = (offer.label.clone(), matches!(offer.action, Move::Crash { .. }));
                Edge { label, fault: offer.fault, is_crash, class: offer.class, arrival, shapes: None }
            };
            let edges = offers.iter().enumerate().map(edge).collect();
            self.nodes.push(edges);
        }
        node
    }

    pub fn edge(&self, (node, at): EdgeId) -> &Edge {
        &self.nodes[node][at]
    }

    pub fn arrive(&mut self, id: EdgeId, arrival: Arrival) {
        self.has_crashed |= self.edge(id).is_crash;
        let mut members = vec![id];
        if let Some((known, others)) = self.edge(id).class.and_then(|class| self.classes.get_mut(&class)) {
            *known = Some(arrival.clone());
            members.append(others);
        }
        members.into_iter().for_each(|(node, at)| self.nodes[node][at].arrival = Some(arrival.clone()));
    }

    /// Fills in the moves whose state is known in advance, if some other move has reached it.
    pub fn predict(&mut self) {
        let known =
            self.classes.iter().filter(|_| self.has_crashed).filter_map(
                |(class, (_, members))| match class {
                    Class::Reaches(key) => Some((*members.first()?, *self.by_key.get(key)?)),
                    _ => None,
                },
            );
        for (edge, node) in Vec::from_iter(known.filter(|(edge, _)| self.edge(*edge).arrival.is_none())) {
            self.arrive(edge, Arrival { node: Some(node), violations: Vec::new(), is_detour: false });
        }
    }

    /// A crash costs a process, so among ways with equally many faults one without it is shorter.
    pub fn ways(&self) -> Ways {
        let (mut ways, mut queue) =
            (vec![None; self.nodes.len()], BinaryHeap::from([Reverse((0, 0, 0, (0, 0)))]));
        while let Some(Reverse((faults, length, node, last))) = queue.pop() {
            if ways[node].is_none() {
                ways[node] = Some((faults, length, last));
                for (at, edge) in self.nodes[node].iter().enumerate() {
                    let length = length + if edge.is_crash { 100 } else { 1 };
                    queue.extend(
                        edge.leads_to().map(|next| Reverse((faults + edge.cost(), length, next, (node, at)))),
                    );
                }
            }
        }
        Ways(ways)
    }

    /// The first untried edge of a node that a run with this many faults can take.
    fn untried(&self, node: usize, faults: u32, ways: &Ways, may_crash: bool) -> Option<EdgeId> {
        let (spent, ..) = ways.0[node]?;
        let is_due = |edge: &Edge| {
            edge.arrival.is_none()
                && spent + edge.cost() <= faults
                && (may_crash || !edge.is_crash || !self.has_crashed)
        };
        Some((node, self.nodes[node].iter().position(is_due)?))
    }

    /// The way from the start through the nearest untried edge. Crashes come last, when
    /// most of them can be predicted.
    pub fn next_from_start(&self, faults: u32) -> Option<Vec<EdgeId>> {
        let ways = self.ways();
        let nearest = |may_crash| {
            let untried =
                (0..self.nodes.len()).filter_map(|node| self.untried(node, faults, &ways, may_crash));
            untried.min_by_key(|&(node, _)| ways.0[node].map(|(_, length, _)| length))
        };
        let mut way = vec![nearest(false).or_else(|| nearest(true))?];
        while let Some(&(node @ 1.., _)) = way.last() {
            way.push(ways.0[node]?.2);
        }
        way.reverse();
        Some(way)
    }

    /// Likewise from a node that a run has reached, without a crash on the way.
    pub fn next_from(&self, start: usize, faults: u32) -> Option<Vec<EdgeId>> {
        let (ways, mut seen, mut queue) =
            (self.ways(), HashSet::from([start]), VecDeque::from([(start, Vec::new())]));
        while let Some((node, way)) = queue.pop_front() {
            if let Some(edge) = self.untried(node, faults, &ways, false) {
                return Some([way, vec![edge]].concat());
            }
            for (at, edge) in self.nodes[node].iter().enumerate().filter(|(_, edge)| !edge.is_crash) {
                let next = edge.leads_to().filter(|&next| seen.insert(next));
                queue.extend(next.map(|next| (next, [&way[..], &[(node, at)]].concat())));
            }
        }
        None
    }

    /// For each violation and set of kinds, the way with the fewest faults and then moves. Smaller sets come first.
    pub fn candidates(&self, most_faults: u32) -> Vec<Candidate> {
        let (mut seen, mut found) = (HashSet::new(), Vec::<Candidate>::new());
        let mut queue = BinaryHeap::from_iter(
            (!self.nodes.is_empty()).then(|| Reverse((0, 0, Vec::new(), BTreeSet::new()))),
        );
        while let Some(Reverse((faults, _, way, kinds))) = queue.pop() {
            let arrival = way.last().and_then(|&last| self.edge(last).arrival.as_ref());
            for violation in arrival.iter().flat_map(|arrival| &arrival.violations) {
                if !found.iter().any(|known| known.violation == *violation && known.kinds == kinds) {
                    found.push(Candidate {
                        violation: violation.clone(),
                        kinds: kinds.clone(),
                        way: way.clone(),
                    });
                }
            }
            let node = way.last().map_or(Some(0), |&last| self.edge(last).leads_to());
            let Some(node) = node.filter(|&node| seen.insert((node, kinds.clone()))) else { continue };
            for (at, edge) in self.nodes[node].iter().enumerate() {
                if edge.arrival.is_some() && faults + edge.cost() <= most_faults {
                    let (way, kinds) = (
                        [&way[..], &[(node, at)]].concat(),
                        kinds.iter().copied().chain(edge.fault).collect(),
                    );
                    queue.push(Reverse((faults + edge.cost(), way.len(), way, kinds)));
                }
            }
        }
        found.sort_by_key(|candidate| candidate.kinds.len());
        found
    }

    /// The kinds of fault that some run within the budget can meet.
    pub fn kinds_met(&self, most_faults: u32) -> BTreeSet<&'static str> {
        let ways = self.ways();
        let affordable = self
            .nodes
            .iter()
            .zip(&ways.0)
            .filter(|(_, way)| way.is_some_and(|(spent, ..)| spent < most_faults));
        affordable
            .flat_map(|(edges, _)| edges)
            .filter(|edge| edge.arrival.is_some())
            .filter_map(|edge| edge.fault)
            .collect()
    }
}
