//! Tries every move of every state within the budget, and confirms what fails.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use unavez_engine::{Findings, Property};

use super::graph::{Arrival, EdgeId, Graph};
use crate::rig::Rig;
use crate::run::{Move, Offer, Run};
use crate::stop::{Result, Stop};

/// How often a run is begun again because a timeout of the application's disturbed it.
const RETRIES: usize = 3;
/// A run stops looking for untried moves after this many.
const LONG_RUN: usize = 60;
const MOST_STATES: usize = 100_000;
/// How many processes are kept started: for crashes, and once there are findings to confirm as well.
const SPARES: [usize; 2] = [1, 4];

#[derive(Default)]
pub struct Explorer {
    pub graph: Graph,
    /// Merge no states across faults and predict no move, as a reference for the tests.
    pub is_plain: bool,
    /// The most faults up to which every move has been tried.
    pub complete_up_to: Option<u32>,
    /// Each step's shape with that of the same attempt's next, as seen in any run.
    habits: HashSet<[String; 2]>,
    /// Some run has violated a property.
    has_failed: bool,
    pub notes: BTreeSet<String>,
}

/// A run, and where in the graph it is.
struct Walk<'r> {
    run: Run<'r>,
    offers: Vec<Offer>,
    node: Option<usize>,
    way: Vec<EdgeId>,
}

impl Walk<'_> {
    fn close(self) -> Result<Vec<EdgeId>> {
        self.run.close().map(|()| self.way)
    }
}

impl Explorer {
    pub fn new(is_plain: bool) -> Self {
        Self { is_plain, ..Self::default() }
    }

    /// Fewest faults first, so that a search that is cut short has found the likeliest failures.
    pub fn explore(&mut self, rig: &mut Rig) -> Result<()> {
        self.begin(rig, false)?;
        for faults in 0..=rig.spec.max_faults {
            while let Some(way) = self.graph.next_from_start(faults) {
                rig.budget.advance(rig.runs, faults);
                if self.graph.nodes.len() > MOST_STATES {
                    return Err(Stop::TooLong(format!("The search was stopped at {MOST_STATES} states.")));
                }
                rig.stock_up(SPARES[usize::from(self.has_failed || rig.remembers || rig.boots)])?;
                self.undisturbed(rig, &way, |explorer, rig| explorer.discover(rig, &way, faults))?;
                self.graph.predict();
            }
            self.complete_up_to = Some(faults);
        }
        Ok(())
    }

    /// Runs each way to a new minimal set of faults again, on fresh processes, and hands that run in.
    pub fn confirm(&mut self, rig: &mut Rig, findings: &mut Findings) -> Result<()> {
        let mut candidates = self.graph.candidates(rig.spec.max_faults);
        candidates
            .retain(|candidate| candidate.violation.0 != Property::NeverDone || candidate.kinds.is_empty());
        for (at, candidate) in candidates.iter().enumerate() {
            let ((property, of), kinds) =
                (&candidate.violation, Vec::from_iter(candidate.kinds.iter().map(|&it| it.to_owned())));
            if findings.covers(property, of.as_deref(), &kinds) {
                continue;
            }
            rig.stock_up(SPARES[1].min(1 + candidates.len() - at))?;
            self.undisturbed(rig, &candidate.way, |explorer, rig| {
                let mut walk = explorer.begin(rig, true)?;
                candidate.way.iter().try_for_each(|&edge| explorer.take(&mut walk, edge))?;
                findings.add(&walk.run.rig.spec, &walk.run.schedule);
                explorer.notes.extend(walk.run.notes.drain(..).filter(|_| *property == Property::Stuck));
                Ok(())
            })?;
            if !findings.covers(property, of.as_deref(), &kinds) {
                return Err(Stop::Differs(format!(
                    "A run that broke {property} did not break it on fresh processes."
                )));
            }
        }
        Ok(())
    }

    fn undisturbed(
        &mut self,
        rig: &mut Rig,
        way: &[EdgeId],
        mut run: impl FnMut(&mut Self, &mut Rig) -> Result<()>,
    ) -> Result<()> {
        let crashes = way.iter().filter(|&&edge| self.graph.edge(edge).is_crash).count();
        let mut result = Ok(());
        for retry in 0..=RETRIES {
            rig.warm_up(if retry > 0 { crashes + rig.slots.len() + 1 } else { 0 })?;
            result = run(self, rig);
            if !matches!(result, Err(Stop::HungUp(_))) {
                break;
            }
        }
        result
    }

    /// One run: along a known way, through an untried move, and on for as long as it finds others.
    fn discover(&mut self, rig: &mut Rig, way: &[EdgeId], faults: u32) -> Result<()> {
        let (mut walk, mut way) = (self.begin(rig, false)?, Some(way.to_vec()));
        while let Some(edges) = way {
            edges.into_iter().try_for_each(|edge| self.take(&mut walk, edge))?;
            // A loop that has gone round more often than the state says may be about to give up.
            let is_spent = walk.run.loops > 0 && walk.run.is_polling() || walk.way.len() >= LONG_RUN;
            let here = walk.node.filter(|_| !is_spent);
            way = here.and_then(|node| self.graph.next_from(node, faults));
        }
        let is_novel = self.learn_habits(&walk.run);
        let way = walk.close()?;
        // What a process keeps from a path that it takes for the first time would show when it takes it again.
        if is_novel && !rig.remembers {
            let mut again = self.begin(rig, false)?;
            let uncrashed = way.iter().take_while(|&&edge| !self.graph.edge(edge).is_crash).count();
            way[..uncrashed].iter().try_for_each(|&edge| self.take(&mut again, edge))?;
            again.close()?;
        }
        Ok(())
    }

    fn learn_habits(&mut self, run: &Run) -> bool {
        let steps = Vec::from_iter(run.schedule.steps().iter().zip(&run.shapes));
        let known = self.habits.len();
        for (at, (step, shape)) in steps.iter().enumerate() {
            let next = steps[at + 1..].iter().find(|(next, _)| next.attempt == step.attempt);
            self.habits.extend(
                next.filter(|(_, next)| *next != "crash")
                    .map(|(_, next)| [(*shape).clone(), (*next).clone()]),
            );
        }
        self.habits.len() > known
    }

    fn begin<'r>(&mut self, rig: &'r mut Rig, is_fresh: bool) -> Result<Walk<'r>> {
        let run = Run::new(rig, is_fresh)?;
        let (key, offers) = self.survey(&run, &[]);
        if self.graph.nodes.is_empty() {
            self.graph.node(key, &offers);
        }
        Ok(Walk { run, offers, node: Some(0), way: Vec::new() })
    }

    fn survey(&self, run: &Run, way: &[EdgeId]) -> (u64, Vec<Offer>) {
        let key = run.key(None);
        let mut offers = run.offers(key);
        if !self.is_plain {
            return (key, offers);
        }
        // Ways are joined only if they agree up to their last fault. With no joins at all, retries never end.
        let mut hasher = DefaultHasher::new();
        let faults =
            way.iter().rposition(|&edge| self.graph.edge(edge).fault.is_some()).map_or(0, |last| last + 1);
        (key, &way[..faults]).hash(&mut hasher);
        offers.iter_mut().for_each(|offer| offer.class = None);
        (hasher.finish(), offers)
    }

    /// Makes a move. If it has been made before, all that follows from it must be as it was then.
    fn take(&mut self, walk: &mut Walk, id: EdgeId) -> Result<()> {
        let Walk { run, offers, node, way } = walk;
        let (steps, known) = (run.shapes.len(), run.judgement().findings.len());
        let (action, loops) = (offers[id.1].action.clone(), run.loops);
        run.make(&action)?;
        way.push(id);
        let judgement = run.judgement();
        let mut violations =
            Vec::from_iter(judgement.findings[known..].iter().map(|it| (it.property.clone(), it.of.clone())));
        // This run may have had faults, and another way to the same move none.
        if action == Move::Settle
            && judgement.end.settled
            && !judgement.is_carried_out
            && violations.is_empty()
        {
            violations.push((Property::NeverDone, None));
        }
        self.has_failed |= !violations.is_empty();
        let goes_on = !judgement.is_over && action != Move::Settle;
        let key;
        (key, *offers) = if goes_on { self.survey(run, way) } else { Default::default() };

        let differs = |before: &str, now: &str| {
            let step = steps + 1;
            Stop::Differs(format!(
                "At step {step} of one schedule, one run had `{before}` and another `{now}`."
            ))
        };
        // The rounds, and how often a loop goes round, are judged by what they come to.
        let shapes =
            if matches!(action, Move::Settle | Move::Persist { .. }) { &[] } else { &run.shapes[steps..] };
        let edge = &mut self.graph.nodes[id.0][id.1];
        let before = edge.shapes.get_or_insert_with(|| shapes.to_vec());
        if before != shapes {
            return Err(differs(&before.join("; "), &shapes.join("; ")));
        }
        let arrival = edge.arrival.clone().unwrap_or_else(|| {
            let count = self.graph.nodes.len();
            let node = goes_on.then(|| self.graph.node(key, offers));
            let arrival = Arrival {
                node,
                violations: violations.clone(),
                is_detour: run.loops > loops && run.is_polling() && node < Some(count),
            };
            self.graph.arrive(id, arrival.clone());
            arrival
        });
        *node = arrival.node;
        let list = |violations: &[(Property, _)]| {
            String::from_iter(violations.iter().map(|(it, _)| format!("{it}; ")))
        };
        let before = arrival
            .node
            .iter()
            .flat_map(|&node| &self.graph.nodes[node])
            .map(|edge| (&edge.label, edge.fault));
        let (before, now) =
            (Vec::from_iter(before), Vec::from_iter(offers.iter().map(|offer| (&offer.label, offer.fault))));
        if before != now || arrival.violations != violations {
            let own = |all: &[(&String, Option<&str>)], other: &[(&String, Option<&str>)]| {
                all.iter()
                    .find(|it| !other.contains(it))
                    .map_or("nothing more", |(label, _)| label)
                    .to_owned()
            };
            return Err(differs(
                &(list(&arrival.violations) + &own(&before, &now)),
                &(list(&violations) + &own(&now, &before)),
            ));
        }
        Ok(())
    }
}
