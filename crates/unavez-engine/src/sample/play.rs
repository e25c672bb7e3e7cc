//! Plays a run, at random or from a list of decisions.

use fastrand::Rng;

use crate::machine::{Edge, FaultKinds, Faults, Move, Reach, State, Transition, is_subset};
use crate::report::Property;
use crate::run::{Cursor, Failure, Group, Outlook};
use crate::spec::BUILT_IN_FAULTS;

/// The states spent on proving that a run is past the point of no return.
const PROOF_EFFORT: usize = 5000;

/// Who takes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    /// The attempt or late call with this birth.
    Actor(u32),
    /// The sender or a service.
    Other(Transition),
}

/// A step, in terms that keep their meaning when other steps are taken out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub agent: Agent,
    /// The number of faults in the step, and their kinds.
    pub faults: Faults,
    /// Its position among the agent's steps with those faults.
    pub variant: u32,
    /// The birth of the actor that it brings into being.
    pub spawns: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Sample {
    pub decisions: Vec<Decision>,
    pub faults: Faults,
    pub failure: Option<Failure>,
}

impl Sample {
    pub fn cost(&self) -> (u32, usize) {
        (self.faults.count, self.decisions.len())
    }

    /// Whether it fails as the other does, with no kind of fault that the other lacks.
    pub fn covers(&self, other: &Sample) -> bool {
        self.failure == other.failure && is_subset(self.faults.kinds, other.faults.kinds)
    }

    /// Whether it ends past a point of no return.
    pub fn is_lost(&self) -> bool {
        self.failure.as_ref().is_some_and(Failure::is_point_of_no_return)
    }

    /// Takes a step, and notes the first of its failures that is `wanted`. Says whether the run goes on.
    fn take(
        &mut self,
        cursor: &mut Cursor,
        decision: Decision,
        chosen: Move,
        wanted: impl Fn(&Failure) -> bool,
    ) -> bool {
        let born = cursor.born;
        let (failure, continues) = cursor.step(chosen, |cursor, after, edge| {
            let erred = edge.continues() && cursor.machine.ends(after).is_err();
            (if erred { Some(Failure::Error) } else { Failure::all_in(edge).find(wanted) }, edge.continues())
        });
        cursor.normalise();
        self.decisions.push(Decision { spawns: (cursor.born > born).then_some(born), ..decision });
        (self.faults, self.failure) = (cursor.faults, failure);
        continues && self.failure.is_none()
    }

    /// Only a search can show `never-done`, which needs every other fault-free run to be sound.
    fn prove(&mut self, cursor: &Cursor) {
        if let Outlook::Lost(property @ (Property::Stuck | Property::UnmetGoal)) =
            cursor.outlook(PROOF_EFFORT)
        {
            self.failure = Some(property.into());
        }
    }
}

impl Decision {
    /// The step that the decision stands for, if it can be taken.
    pub fn resolve(&self, cursor: &Cursor) -> Option<Move> {
        let group = match self.agent {
            Agent::Actor(birth) => Group::Actor(cursor.births.iter().position(|&known| known == birth)?),
            Agent::Other(transition) => Group::of(transition),
        };
        let mut options = Vec::new();
        group.list(cursor, self.faults.count, &mut options);
        let same = |decision: &Decision| {
            (decision.agent, decision.faults, decision.variant) == (self.agent, self.faults, self.variant)
        };
        options.into_iter().find(|(decision, _)| same(decision)).map(|(_, chosen)| chosen)
    }
}

impl Group {
    fn list(self, cursor: &Cursor, allowance: u32, options: &mut Vec<(Decision, Move)>) {
        let mut note = |_: &mut State, edge: &Edge| {
            let agent = edge
                .transition
                .actor()
                .map_or(Agent::Other(edge.transition), |at| Agent::Actor(cursor.births[at]));
            let mut earlier = options
                .iter()
                .rev()
                .map(|(decision, _)| decision)
                .take_while(|decision| decision.agent == agent);
            let variant = earlier
                .find(|decision| decision.faults == edge.faults)
                .map_or(0, |decision| decision.variant + 1);
            options.push((Decision { agent, faults: edge.faults, variant, spawns: None }, edge.to_move()));
        };
        cursor.steps_of(self, allowance, &mut note);
    }
}

/// The habits of one run. Varying them between runs, as in swarm testing, reaches more than any one mixture would.
struct Swarm {
    random: Rng,
    /// The chance of looking for a fault at a step.
    fault_rate: f32,
    /// The chance that whoever moved last moves again.
    persistence: f32,
    /// The chance that late calls wait for everything else.
    lateness: f32,
    /// The kinds of fault that it leaves out. They are built-in ones, whose bits are the same in every run.
    spared: FaultKinds,
    /// The request that faults and deliveries go to first, since bugs need them close together.
    focus: Option<u16>,
}

impl Swarm {
    fn new(seed: u64, requests: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let focus = (requests > 0 && random.bool()).then(|| random.u16(..requests as u16));
        let (sparing, fault_rate) = (random.f32(), 0.75 / random.u32(1..=8).pow(2) as f32);
        let spared = (0..BUILT_IN_FAULTS.len()).filter(|_| random.f32() < sparing).map(|bit| 1 << bit).sum();
        Self {
            fault_rate,
            persistence: random.f32() * 0.9,
            lateness: random.f32().sqrt(),
            spared,
            focus,
            random,
        }
    }

    fn pick(
        &mut self,
        cursor: &Cursor,
        last: Option<u32>,
        options: &mut Vec<(Decision, Move)>,
    ) -> Option<(Decision, Move)> {
        let mut groups: Vec<_> = cursor
            .by_age()
            .into_iter()
            .map(Group::Actor)
            .chain([Group::Starts, Group::Environment])
            .collect();
        self.random.shuffle(&mut groups);
        if self.random.f32() < self.persistence {
            groups
                .sort_by_key(|group| !matches!(*group, Group::Actor(at) if Some(cursor.births[at]) == last));
        }
        if self.random.f32() < self.lateness {
            groups.sort_by_key(
                |group| matches!(*group, Group::Actor(at) if cursor.state.actors()[at].assignment.is_none()),
            );
        }
        let seeks_fault = self.random.f32() < self.fault_rate;
        for faulty in [seeks_fault, !seeks_fault] {
            for group in &groups {
                options.clear();
                group.list(cursor, if faulty { u32::MAX } else { 0 }, options);
                options.retain(|(decision, _)| {
                    (decision.faults.count > 0) == faulty && decision.faults.kinds & self.spared == 0
                });
                let elsewhere = |(decision, _): &(Decision, Move)| matches!(decision.agent, Agent::Other(Transition::Start(assignment)) if assignment.request.is_some() && assignment.request != self.focus);
                if self.focus.is_some() && !options.iter().all(elsewhere) && self.random.bool() {
                    options.retain(|option| !elsewhere(option));
                }
                if !options.is_empty() {
                    return Some(options[self.random.usize(..options.len())]);
                }
            }
        }
        None
    }
}

/// Plays until the run fails, has stayed at a good end for a while, or has gone on for too long.
/// It spends no proof on a loss that one of those `found` explains.
pub fn randomly(origin: &Cursor, seed: u64, found: &[Sample]) -> Sample {
    let (mut cursor, spec) = (origin.clone(), origin.machine.spec);
    let (mut swarm, mut sample, mut options) =
        (Swarm::new(seed, spec.requests.len()), Sample::default(), Vec::new());
    let workers: usize = spec.roles.iter().map(|role| role.workers).sum();
    let (mut last, mut rest) = (None, swarm.random.usize(..30));
    for _ in 0..200 + 50 * (spec.requests.len() + workers) {
        let Some((decision, chosen)) = swarm.pick(&cursor, last, &mut options) else { break };
        // A violation that is known already must not hide what comes after it.
        let kinds = cursor.faults.kinds | decision.faults.kinds;
        let is_new = |failure: &Failure| {
            !found
                .iter()
                .any(|known| known.failure.as_ref() == Some(failure) && is_subset(known.faults.kinds, kinds))
        };
        if !sample.take(&mut cursor, decision, chosen, is_new) || cursor.machine.budget.poll().is_some() {
            return sample;
        }
        last = if let Agent::Actor(birth) = decision.agent {
            Some(birth)
        } else {
            Some(cursor.born.wrapping_sub(1))
        };
        if cursor
            .machine
            .ends(&cursor.state)
            .is_ok_and(|reach| reach.covers(Reach::SETTLED | Reach::GOALS_MET))
        {
            let Some(left) = rest.checked_sub(1) else { return sample };
            rest = left;
        }
    }
    if !found.iter().any(|known| known.is_lost() && is_subset(known.faults.kinds, sample.faults.kinds)) {
        sample.prove(&cursor);
    }
    sample
}

/// Plays the decisions that still apply. A step whose fault is no longer needed is taken without it.
pub fn from_decisions(origin: &Cursor, decisions: &[Decision], like: &Sample) -> Sample {
    let (mut cursor, mut sample) = (origin.clone(), Sample::default());
    let mut births = hashbrown::HashMap::new();
    for &decision in decisions {
        let agent = match decision.agent {
            Agent::Actor(birth) => births.get(&birth).map(|&now| Agent::Actor(now)),
            other => Some(other),
        };
        let Some(agent) = agent else { continue };
        let forms = [
            Decision { agent, ..decision },
            Decision { agent, faults: Faults::NONE, variant: 0, ..decision },
        ];
        let Some((form, chosen)) = forms.into_iter().find_map(|form| Some((form, form.resolve(&cursor)?)))
        else {
            continue;
        };
        let continues =
            sample.take(&mut cursor, form, chosen, |failure| like.failure.as_ref() == Some(failure));
        births.extend(decision.spawns.zip(sample.decisions.last().and_then(|taken| taken.spawns)));
        if !continues {
            return sample;
        }
    }
    if like.is_lost() {
        sample.prove(&cursor);
    }
    sample
}
