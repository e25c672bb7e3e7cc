//! What a state of the machine says about deadlines: who waits, what is due, and which jobs are idle.
//!
//! **An idle job has no deadline.** A job is idle where it can go round without faults, sleeping or looking
//! at the time, and leave everything as it was. Such a round may take no time, so the job can meet any number
//! of deadlines with nothing to show for it. Leaving those rounds out makes the cost of waiting for a day
//! the same whether the job comes every hour or every second. When a step ends the idleness, the deadline
//! counts from that step, as if a round had come just before. An earlier deadline allows no other runs.

use super::clock::{ORIGIN, Readings};
use super::zone::{Constraint, Federation, Var, Zone};
use crate::machine::{Edge, Instance, Machine, Name, State, Transition};
use crate::reduction::Mutant;
use crate::timing::{Seconds, Timing};

pub const EVERY_ROUND_IS_IDLE: Mutant =
    Mutant("a job is taken for idle although its round changes something");

/// The steps spent on looking for one idle round.
const ROUND_EFFORT: usize = 200;

/// A moment that a state holds: a position in [`names`], or `None` for the start of the run.
pub type Held = Option<usize>;

#[derive(Debug)]
pub struct Prospects {
    /// For each actor, whether it has a step without faults, whatever the time is.
    pub able: Vec<bool>,
    /// The moments that time does not pass, each with an offset.
    pub due: Vec<(Held, Seconds)>,
    /// For each role.
    pub idle: Vec<bool>,
}

/// The opaque values that a state holds, in order of first mention.
pub fn names(state: &State) -> Vec<Name> {
    let spans =
        state.services().iter().map(|part| part.names).chain(state.actors().iter().map(|it| it.names));
    let mut names = Vec::new();
    for &name in spans.flat_map(|span| state.names(span)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// The state's name for a variable of an execution's readings.
pub fn name_of(instance: Instance, state: &State, var: Var) -> Option<Name> {
    (var != ORIGIN).then(|| instance.name(state, var as u32 - 1))
}

impl Prospects {
    /// The state has its actors in stored order.
    pub fn of(machine: &Machine, timing: &Timing, state: &mut State) -> Self {
        let actors = 0..state.actors().len();
        let able = |at| {
            let mut guards = Vec::new();
            machine.actor_steps(state, at, 0, &mut |_, edge| guards.push(guard(edge)));
            is_certain(&guards)
        };
        let able = actors.map(able).collect();
        let idle =
            (0..).zip(&timing.every).map(|(role, every)| every.is_some() && is_idle(machine, state, role));
        Self { able, idle: idle.collect(), due: due(machine, state) }
    }
}

fn readings<'m>(instance: Option<Instance<'m>>) -> Option<&'m Readings> {
    instance?.branch.readings()
}

/// What the method or event of a step has been told about the time.
fn guard<'m>(edge: &Edge<'m>) -> &'m [Constraint] {
    readings(edge.served).map_or(&[], |readings| &readings.guard)
}

/// Whether some guard holds at any time. They are those of one execution.
fn is_certain(guards: &[&[Constraint]]) -> bool {
    if guards.iter().any(|guard| guard.is_empty()) {
        return true;
    }
    let size = guards.iter().copied().flatten().map(|it| it.left.max(it.right) + 1).max().unwrap_or(1);
    let mut rest = Federation(vec![Zone::everything(size)]);
    for zone in guards.iter().filter_map(|guard| Zone::everything(size).within(guard.iter().copied())) {
        rest.remove(&zone);
    }
    rest.is_empty()
}

/// An event that is due only if other comparisons allow it holds no time up.
fn due(machine: &Machine, state: &mut State) -> Vec<(Held, Seconds)> {
    let (names, mut events) = (names(state), Vec::new());
    machine.environment(state, 0, &mut |state, edge| {
        let Some((instance, readings)) = edge.served.zip(readings(edge.served)) else { return };
        let &[(var, offset)] = &readings.due[..] else { return };
        let held = name_of(instance, state, var).map(|name| names.iter().position(|&known| known == name));
        if held != Some(None) {
            events.push(((held.flatten(), offset), edge.transition, guard(edge)));
        }
    });
    let certain = events.iter().filter(|&&(moment, event, _)| {
        let ways = events.iter().filter(|way| (way.0, way.1) == (moment, event));
        is_certain(&ways.map(|way| way.2).collect::<Vec<_>>())
    });
    let mut due: Vec<_> = certain.map(|&(moment, ..)| moment).collect();
    due.sort();
    due.dedup();
    due
}

fn is_idle(machine: &Machine, state: &mut State, role: u16) -> bool {
    let mut round = Round { machine, before: state.clone(), effort: ROUND_EFFORT, found: false };
    machine.starts(state, 0, &mut |state, edge| {
        if matches!(edge.transition, Transition::Start(assignment) if assignment.role == role) {
            round.go_on(state, edge);
        }
    });
    round.found
}

/// A search for a round of one job that changes nothing.
struct Round<'m> {
    machine: &'m Machine<'m>,
    before: State,
    effort: usize,
    found: bool,
}

impl Round<'_> {
    fn go_on(&mut self, state: &mut State, edge: &Edge) {
        let compares =
            [edge.served, edge.resumed].into_iter().filter_map(readings).any(|it| !it.guard.is_empty());
        let sleeps = matches!(edge.transition, Transition::Wake { .. });
        if self.found || self.effort == 0 || compares || sleeps || !edge.is_clean() {
            return;
        }
        self.effort -= 1;
        let at = self.before.actors().len();
        if state.actors()[at].is_gone() {
            self.found = self.has_changed_nothing(state) || self.machine.variant.is(EVERY_ROUND_IS_IDLE);
        } else {
            self.machine.actor_steps(state, at, 0, &mut |state, edge| self.go_on(state, edge));
        }
    }

    fn has_changed_nothing(&self, state: &State) -> bool {
        let before = &self.before;
        let mut services = before.services().iter().zip(state.services());
        services.all(|(old, new)| old.shape == new.shape && before.names(old.names) == state.names(new.names))
            && before.actors() == &state.actors()[..before.actors().len()]
            && before.facts() == state.facts()
            && before.ledger == state.ledger
    }
}
