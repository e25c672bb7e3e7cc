//! A state that moves one step at a time, and remembers who is who.

use crate::error::ModelError;
use crate::machine::{Edge, Faults, Machine, Move, Next, Reach, State, Transition, Visitor};
use crate::monitor::Breach;
use crate::reduction::merging::Granularity;
use crate::report::Property;
use crate::space::Codec;
use crate::space::liveness::Lookout;
use crate::time::Timeline;

/// What the fault-free continuations of a run can reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// Finishing is still possible.
    Open,
    /// It is past the point of no return: `stuck`, `unmet-goal` or `never-done`.
    Lost(Property),
    /// The search ended before it knew.
    Unknown,
}

/// Steps that are listed together.
#[derive(Clone, Copy)]
pub enum Group {
    Actor(usize),
    Starts,
    Environment,
}

impl Group {
    pub fn of(transition: Transition) -> Self {
        match (transition.actor(), transition) {
            (Some(at), _) => Self::Actor(at),
            (None, Transition::Start(_)) => Self::Starts,
            (None, _) => Self::Environment,
        }
    }
}

#[derive(Clone)]
pub struct Cursor<'m> {
    pub machine: &'m Machine<'m>,
    pub state: State,
    /// For each actor, how many attempts and late calls came to be before it.
    pub births: Vec<u32>,
    pub born: u32,
    pub faults: Faults,
    /// Only in a model with timing.
    pub timeline: Option<Timeline>,
}

impl<'m> Cursor<'m> {
    /// Stands before the first step. Returns what that state violates too.
    pub fn new(machine: &'m Machine<'m>) -> Result<(Self, &'m [Breach], Next<'m>), ModelError> {
        let mut state = machine.initial();
        let (breaches, next) = machine.judge_initial(&mut state)?;
        let timeline = Timeline::new(machine, &state);
        Ok((
            Self { machine, state, timeline, births: Vec::new(), born: 0, faults: Faults::NONE },
            breaches,
            next,
        ))
    }

    pub fn key(&self) -> Vec<u64> {
        Codec::default().key(self.machine, &self.state)
    }

    /// Searches the fault-free continuations, through at most `effort` states.
    pub fn outlook(&self, effort: usize) -> Outlook {
        if let Some(timeline) = &self.timeline {
            let first = timeline.losses(self.machine, effort).map(|losses| losses.into_iter().next());
            return first
                .map_or(Outlook::Unknown, |first| first.map_or(Outlook::Open, |it| Outlook::Lost(it.0)));
        }
        let needed = Reach::needed(self.faults.count);
        match Lookout::new(self.machine, Granularity::BLOCKS).reach(&self.key(), needed, effort, |_| None) {
            Some(reach) => reach.violation(needed).map_or(Outlook::Open, Outlook::Lost),
            None => Outlook::Unknown,
        }
    }

    pub fn faults_left(&self) -> u32 {
        self.machine.spec.max_faults - self.faults.count
    }

    /// The positions of the actors, oldest first.
    pub fn by_age(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.births.len()).collect();
        order.sort_by_key(|&at| self.births[at]);
        order
    }

    /// Visits each step within the budget, the oldest actor's first.
    pub fn steps(&self, visit: Visitor<'_, 'm>) {
        self.machine.steps_in(
            self.by_age(),
            &mut self.state.clone(),
            self.faults_left(),
            &mut self.in_time(visit),
        );
    }

    /// Passes on the steps that the time allows.
    fn in_time(&self, visit: Visitor<'_, 'm>) -> impl FnMut(&mut State, &Edge<'m>) {
        move |state, edge| match &self.timeline {
            Some(timeline) => timeline.admit(self.machine, state, edge, visit),
            None => visit(state, edge),
        }
    }

    /// Visits one group's steps that have at most `allowance` faults and are within the budget.
    pub fn steps_of(&self, group: Group, allowance: u32, visit: Visitor<'_, 'm>) {
        let (state, allowance) = (&mut self.state.clone(), allowance.min(self.faults_left()));
        let visit = &mut self.in_time(visit);
        match group {
            Group::Actor(at) => self.machine.actor_steps(state, at, allowance, visit),
            Group::Starts => self.machine.starts(state, allowance, visit),
            Group::Environment => self.machine.environment(state, allowance, visit),
        }
    }

    /// Takes a step. `observe` sees the cursor before it and the state after it.
    pub fn step<T>(&mut self, chosen: Move, observe: impl FnOnce(&Self, &State, &Edge<'m>) -> T) -> T {
        let (mut observe, mut taken) = (Some(observe), None);
        let mut visit = |state: &mut State, edge: &Edge<'m>| {
            if let Some(observe) = observe.take_if(|_| edge.to_move() == chosen) {
                taken = Some((observe(self, state, edge), state.clone(), edge.faults));
            }
        };
        self.steps_of(Group::of(chosen.transition), chosen.faults, &mut visit);
        let (seen, state, faults) = taken.expect("the step is enabled");
        if state.actors().len() > self.births.len() {
            self.births.push(self.born);
            self.born += 1;
        }
        self.timeline.iter_mut().for_each(|timeline| timeline.take(self.machine, chosen));
        (self.state, self.faults) = (state, self.faults + faults);
        seen
    }

    /// Puts the actors in stored order, so that steps lead to the very keys that a search found.
    pub fn normalise(&mut self) {
        let order = Codec::default().normalise(self.machine, &mut self.state);
        self.births = order.into_iter().map(|at| self.births[at]).collect();
    }
}
