//! Takes a finding's run again, with one thing different.
//!
//! Each turn goes to the earliest step of the script that can still be taken. An attempt that has gone
//! another way takes its own next step instead, with the same fault if it may. No fault is added.

use hashbrown::HashMap;

use super::restriction::Restriction;
use super::script::{Cue, Script};
use crate::machine::{Edge, Faults, Move, Next, Transition, is_subset};
use crate::run::{Cursor, Group, Outlook, Run};
use crate::trace::Step;

/// The most steps that follow the script's, for one attempt and for all. Some attempts never end.
const LAST_STEPS: [usize; 2] = [24, 64];
/// The states in which to look for a way to finish.
const OUTLOOK: usize = 2_000;

/// A program, and which of its steps may be taken.
pub struct Design<'m> {
    pub start: Run<'m>,
    pub restriction: Option<Restriction<'m>>,
}

/// The harm has happened again, or the run has ended on another.
struct Fails;

struct Taking<'a, 'm> {
    design: &'a Design<'m>,
    script: &'a Script<'a>,
    cursor: Cursor<'m>,
    /// The order of birth here, by that in the script.
    births: HashMap<u32, u32>,
    moves: Vec<Move>,
}

impl<'m> Design<'m> {
    pub fn of(start: &Run<'m>) -> Self {
        Self { start: start.clone(), restriction: None }
    }

    /// The moves of the run, if it passes. `without` is a step whose fault, event or attempt is left out.
    pub fn rerun(&self, script: &Script, without: Option<usize>) -> Option<Vec<Move>> {
        let mut cues = script.cues.clone();
        match without.map(|step| (step, cues[step].chosen.transition)) {
            Some((
                step,
                Transition::Call { .. }
                | Transition::Return { .. }
                | Transition::Arrive { .. }
                | Transition::Crash { .. },
            )) => {
                cues[step].faults = Faults::NONE;
            }
            Some((step, _)) => _ = cues.remove(step),
            None => {}
        }
        let cursor = self.start.cursor().clone();
        let mut taking = Taking { design: self, script, cursor, births: HashMap::new(), moves: Vec::new() };
        let is_broken_at_once =
            self.start.findings().iter().any(|it| it.property == script.violation.property);
        if is_broken_at_once || taking.follow(cues).and_then(|()| taking.finish()).is_err() {
            return None;
        }
        let property = &script.violation.property;
        let passes = property.is_safety()
            || match taking.cursor.outlook(OUTLOOK) {
                Outlook::Open => true,
                Outlook::Lost(other) => other > *property,
                Outlook::Unknown => false,
            };
        passes.then_some(taking.moves)
    }

    pub fn tell(&self, moves: &[Move]) -> Option<Vec<Step>> {
        let mut run = self.start.clone();
        moves.iter().try_for_each(|&chosen| run.make([chosen])).ok()?;
        Some(run.steps().to_vec())
    }
}

impl<'m> Taking<'_, 'm> {
    fn follow(&mut self, mut cues: Vec<Cue>) -> Result<(), Fails> {
        for _ in 0..cues.len() + LAST_STEPS[1] {
            let mut waiting = Vec::new();
            let next = cues.iter().enumerate().find_map(|(index, cue)| {
                // An actor takes its cues in order.
                let is_first = cue.actor.is_none_or(|actor| !waiting.contains(&actor));
                waiting.extend(cue.actor);
                Some((index, self.best(cue).filter(|_| is_first)?))
            });
            match next {
                Some((index, edge)) => {
                    // A crash that may not strike yet waits for its chance.
                    let crashes = |it: Transition| matches!(it, Transition::Crash { .. });
                    let cue = cues[index];
                    if !(crashes(cue.chosen.transition) && cue.faults.count > 0 && !crashes(edge.transition))
                    {
                        cues.remove(index);
                    }
                    self.take(edge, cue.child)?;
                }
                None => match self.holder().and_then(|at| self.next_of(at)) {
                    Some(edge) => self.take(edge, None)?,
                    None => break,
                },
            }
        }
        Ok(())
    }

    /// Lets each attempt and late call go on to its end, the oldest first.
    fn finish(&mut self) -> Result<(), Fails> {
        let mut taken = HashMap::<u32, usize>::new();
        for _ in 0..LAST_STEPS[1] {
            let may_go_on =
                |&at: &usize| taken.get(&self.cursor.births[at]).is_none_or(|&n| n < LAST_STEPS[0]);
            let mut actors = self.cursor.by_age().into_iter().filter(may_go_on);
            let Some((at, edge)) = actors.find_map(|at| Some((at, self.next_of(at)?))) else { break };
            *taken.entry(self.cursor.births[at]).or_default() += 1;
            self.take(edge, None)?;
        }
        Ok(())
    }

    /// The attempt that nobody else may interrupt.
    fn holder(&self) -> Option<usize> {
        self.design.restriction.as_ref()?.holders(&self.cursor.state).first().copied()
    }

    fn edges(&self, group: Group, allowance: u32) -> Vec<Edge<'m>> {
        let gate = self.design.restriction.as_ref().map(|restriction| restriction.gate(&self.cursor.state));
        let mut edges = Vec::new();
        self.cursor.steps_of(group, allowance, &mut |_, edge| {
            edges.extend(gate.as_ref().is_none_or(|gate| gate.allows(edge)).then_some(*edge));
        });
        edges
    }

    fn next_of(&self, actor: usize) -> Option<Edge<'m>> {
        self.edges(Group::Actor(actor), 0).first().copied()
    }

    /// The step that comes closest to a cue.
    fn best(&self, cue: &Cue) -> Option<Edge<'m>> {
        let group = match cue.actor {
            Some(actor) => {
                let born = self.births.get(&actor)?;
                Group::Actor(self.cursor.births.iter().position(|it| it == born)?)
            }
            None => Group::of(cue.chosen.transition),
        };
        let fits = |edge: &Edge| {
            is_subset(edge.faults.kinds, cue.faults.kinds)
                && (cue.actor.is_some() || edge.transition == cue.chosen.transition)
        };
        let likeness = |edge: &Edge| {
            let [served, resumed] = [0, 1].map(|at| edge.to_move().branches[at] == cue.chosen.branches[at]);
            (edge.faults.count, served, resumed)
        };
        self.edges(group, cue.faults.count).into_iter().filter(fits).rev().max_by_key(likeness)
    }

    fn take(&mut self, edge: Edge<'m>, child: Option<u32>) -> Result<(), Fails> {
        if !matches!(edge.next, Next::Continues)
            || edge.breaches.iter().any(|it| it.violation == self.script.violation)
        {
            return Err(Fails);
        }
        let born = self.cursor.born;
        self.cursor.step(edge.to_move(), |_, _, _| ());
        self.cursor.normalise();
        self.births.extend(child.filter(|_| self.cursor.born > born).map(|child| (child, born)));
        self.moves.push(edge.to_move());
        Ok(())
    }
}
