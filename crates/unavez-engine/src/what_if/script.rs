//! A finding's run as directions that a changed design can follow.

use super::LONGEST_RUN;
use crate::counterfactual::CallSite;
use crate::machine::{Edge, Faults, Machine, Move, Output, State, Transition};
use crate::monitor::Violation;
use crate::program::Packed;
use crate::report::Finding;
use crate::run::{Group, Run};
use crate::trace::{Action, Outcome, Step};
use crate::value::Value;

pub struct Script<'f> {
    pub finding: &'f Finding,
    pub violation: Violation,
    /// For each step of the trace and the epilogue.
    pub cues: Vec<Cue>,
    /// The encoded reply of each call that returns nothing.
    silences: Vec<(CallSite, Packed)>,
}

/// One step, with its actors known by their order of birth.
#[derive(Clone, Copy)]
pub struct Cue {
    pub chosen: Move,
    pub faults: Faults,
    pub actor: Option<u32>,
    /// The attempt or late call that it brings into being.
    pub child: Option<u32>,
}

pub fn violation(machine: &Machine, finding: &Finding) -> Violation {
    let of = machine.spec.services.iter().position(|service| Some(&service.name) == finding.of.as_ref());
    Violation { property: finding.property.clone(), of: of.map(|service| service as u16) }
}

impl<'f> Script<'f> {
    pub fn of(start: &Run, finding: &'f Finding) -> Option<Self> {
        if finding.trace.len() > LONGEST_RUN {
            return None;
        }
        let machine = start.machine();
        let mut script =
            Self { finding, violation: violation(machine, finding), cues: Vec::new(), silences: Vec::new() };
        let mut run = start.clone();
        for step in finding.trace.iter().chain(&finding.epilogue).take(LONGEST_RUN) {
            let choices = run.choices_where(|chosen| resembles(chosen, step));
            let chosen = choices.iter().find(|choice| choice.step == *step)?.chosen;
            let cursor = run.cursor();
            cursor.steps_of(
                Group::of(chosen.transition),
                chosen.faults,
                &mut |after: &mut State, edge: &Edge| {
                    if edge.to_move() == chosen {
                        let actor = chosen.transition.actor().map(|at| cursor.births[at]);
                        let child = (after.actors().len() > cursor.births.len()).then_some(cursor.born);
                        script.cues.push(Cue { chosen, faults: edge.faults, actor, child });
                        script.silences.extend(silence(machine, step, edge));
                    }
                },
            );
            run.make([chosen]).ok()?;
        }
        Some(script)
    }

    /// The steps of the trace that a run can do without: faults, events and starts.
    pub fn optional_steps(&self) -> impl Iterator<Item = usize> {
        let is_optional = |cue: &Cue| cue.actor.is_none() || cue.faults.count > 0;
        (0..self.finding.trace.len()).filter(move |&step| is_optional(&self.cues[step]))
    }

    /// Whether a request's retry makes a call again with other arguments: a new key, a count raised further.
    /// An attempt that has heard of its first such call means something else by the second.
    pub fn repeats_with_other_arguments(&self, call: &CallSite) -> bool {
        let made = self.finding.trace.iter().filter(|step| CallSite::of(step).as_ref() == Some(call));
        let made: Vec<_> = made
            .filter_map(|step| match &step.action {
                Action::Call { call, .. } => Some((step, &call.arguments)),
                _ => None,
            })
            .collect();
        let is_retry =
            |first: &Step, second: &Step| first.attempt != second.attempt || !first.faults.is_empty();
        let is_handler = |step: &Step| step.attempt.as_ref().is_some_and(|attempt| attempt.request.is_some());
        made.iter().any(|(_, arguments)| *arguments != made[0].1)
            && made
                .array_windows()
                .all(|[(first, _), (second, _)]| is_handler(first) && is_retry(first, second))
    }

    pub fn reply_to(&self, call: &CallSite) -> Option<&Packed> {
        self.silences.iter().find(|(made, _)| made == call).map(|(_, reply)| reply)
    }
}

/// Rules out most moves before they are described.
fn resembles(chosen: Move, step: &Step) -> bool {
    match (chosen.transition, &step.action) {
        _ if (chosen.faults == 0) != step.faults.is_empty() => false,
        (Transition::Call { transit, .. }, Action::Call { transit: taken, .. }) => transit == *taken,
        (Transition::Start(_), action) => *action == Action::Start,
        (Transition::Event { .. }, action) => matches!(action, Action::Event { .. }),
        (Transition::Call { .. }, _) | (_, Action::Call { .. }) => false,
        _ => true,
    }
}

fn silence(machine: &Machine, step: &Step, edge: &Edge) -> Option<(CallSite, Packed)> {
    let Action::Call { outcome: Some(Outcome::Returned(value)), .. } = &step.action else { return None };
    let served = edge.served.filter(|_| value.is_nothing())?;
    let Ok(Output::Served(served)) = machine.record(served, &|_| Value::Absent).1 else { return None };
    CallSite::of(step).zip(served.reply)
}
