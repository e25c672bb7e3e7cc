//! The plain search that tests compare the zones with: time passes in ticks, and every moment is a number.
//!
//! It shares the machine's steps with the real search, and nothing else of this module. Every job keeps
//! every deadline, and a late call lingers for ever. It stays finite by shrinking each gap between two
//! moments that is longer than any duration of the model.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use super::zone::Bound;
use crate::host::{Budget, Limits};
use crate::machine::{
    Edge, FaultKinds, Faults, Instance, Location, Machine, Name, Next, Reach, State, Transition,
};
use crate::monitor::Violation;
use crate::program::Program;
use crate::reduction::{Mutant, Variant};
use crate::reference::Claim;
use crate::report::Property;
use crate::space::Codec;
use crate::timing::{Seconds, Timing};
use crate::trace::Transit;

/// Each finding with the faults of its run, or `None` for an error in the model.
pub type Findings = Option<BTreeMap<Claim, u32>>;

/// A good end besides those of [`Reach`].
const TIME_PASSES: Reach = Reach(8);

/// The wrong variants of the search with zones.
pub fn mutants() -> Vec<Mutant> {
    super::MUTANTS.into()
}

/// All times are ticks from now.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Turn {
    begins: i64,
    runs_by: Option<i64>,
    returns_by: Option<i64>,
    has_waited: bool,
    is_blocked: bool,
    is_paused: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Clocks {
    turns: Vec<Turn>,
    /// By name. `None` is the start of the run.
    moments: BTreeMap<Option<Name>, i64>,
    last_deliveries: BTreeMap<u16, i64>,
    /// The role, and the first and the last tick at which the worker starts.
    resting: Vec<(u16, i64, i64)>,
    beyond: bool,
}

#[derive(Default)]
struct Node {
    reach: Reach,
    faults: u32,
    is_judged: bool,
    arrows: Vec<(Faults, Vec<Violation>, Option<usize>)>,
}

struct Ticks<'a> {
    machine: &'a Machine<'a>,
    timing: &'a Timing,
    tick: Seconds,
    longest: i64,
}

/// `longest` is at least any duration that the model compares moments by, and `tick` divides all of them.
/// `None` if there are more than `max_states` states.
pub fn search(program: &dyn Program, tick: Seconds, longest: Seconds, max_states: usize) -> Option<Findings> {
    let machine = &Machine::new(program, Budget::new(&Limits::default()).into(), Variant::Real);
    let ticks = Ticks {
        machine,
        timing: machine.spec.timing.as_ref()?,
        tick,
        longest: longest.micros() / tick.micros(),
    };
    let Some(mut nodes) = ticks.graph(max_states)? else { return Some(None) };
    spread_reach(&mut nodes);
    if nodes.iter().any(|node| node.is_judged && !node.reach.covers(TIME_PASSES)) {
        return Some(None);
    }
    let mut found = BTreeMap::<(Violation, FaultKinds), u32>::new();
    let (mut seen, mut waiting) = (HashSet::new(), vec![(0, 0)]);
    while let Some((at, kinds)) = waiting.pop() {
        let Node { reach, faults, is_judged, arrows } = &nodes[at];
        let lost = reach.violation(Reach::needed(*faults)).filter(|_| *is_judged);
        let mut note = |violation, kinds, count: u32| {
            found
                .entry((violation, kinds))
                .and_modify(|fewest| *fewest = count.min(*fewest))
                .or_insert(count);
        };
        lost.into_iter().for_each(|property| note(property.into(), kinds, *faults));
        for (step, violations, to) in arrows {
            violations.iter().for_each(|it| note(it.clone(), kinds | step.kinds, faults + step.count));
            waiting.extend(to.map(|to| (to, kinds | step.kinds)).filter(|&next| seen.insert(next)));
        }
    }
    let all: BTreeSet<_> = found.keys().cloned().collect();
    found.retain(|(violation, kinds), _| {
        let is_better = |(other, fewer): &(Violation, FaultKinds)| match other == violation {
            true => fewer != kinds && fewer & !kinds == 0,
            false => violation.property == Property::NeverDone && *fewer == 0,
        };
        !all.iter().any(is_better)
    });
    let named = found.into_iter().map(|((Violation { property, of }, kinds), count)| {
        let of = of.map(|service| machine.spec.services[usize::from(service)].name.clone());
        ((property, of, machine.kinds.names(kinds)), count)
    });
    Some(Some(named.collect()))
}

fn spread_reach(nodes: &mut [Node]) {
    let mut sources = vec![Vec::new(); nodes.len()];
    for (from, node) in nodes.iter().enumerate() {
        node.arrows
            .iter()
            .filter(|it| it.0.count == 0)
            .filter_map(|it| it.2)
            .for_each(|to| sources[to].push(from));
    }
    let mut changed: Vec<_> = (0..nodes.len()).collect();
    while let Some(to) = changed.pop() {
        for &from in &sources[to] {
            if !nodes[from].reach.covers(nodes[to].reach) {
                nodes[from].reach = nodes[from].reach | nodes[to].reach;
                changed.push(from);
            }
        }
    }
}

impl Ticks<'_> {
    fn count(&self, duration: Seconds) -> i64 {
        duration.micros() / self.tick.micros()
    }

    /// The inner `None` is an error in the model.
    fn graph(&self, max_states: usize) -> Option<Option<Vec<Node>>> {
        let (machine, mut state, mut clocks) = (self.machine, self.machine.initial(), Clocks::default());
        machine.judge_initial(&mut state).ok().filter(|(breaches, _)| breaches.is_empty())?;
        clocks.moments.extend(self.timing.starts_with_moments.then_some((None, 0)));
        for (role, declared) in (0..).zip(&machine.spec.roles) {
            (0..declared.workers).for_each(|_| self.rest(&mut clocks, role, 0));
        }
        let mut places = vec![(Codec::default().key(machine, &state), clocks, 0)];
        let (mut known, mut nodes) = (HashMap::<_, _>::from([(places[0].clone(), 0)]), Vec::new());
        while let Some((key, clocks, faults)) = places.get(nodes.len()).cloned() {
            Codec::decode(machine, &key, &mut state);
            let heard = &machine.ledger(&state).0.heard;
            let is_open = |request: u16| {
                !heard[usize::from(request)].answered() && !heard[usize::from(request)].given_up()
            };
            let is_judged =
                !clocks.beyond && clocks.last_deliveries.iter().all(|(&it, &last)| last >= 0 || !is_open(it));
            let mut erred = machine.ends(&state).is_err() && !clocks.beyond;
            let mut node = Node {
                reach: machine.ends(&state).unwrap_or_default(),
                faults,
                is_judged,
                arrows: Vec::new(),
            };
            let mut number = |state: &State, clocks: Clocks, faults: u32| {
                let (key, clocks) = self.stored(state, clocks);
                *known.entry((key, clocks, faults)).or_insert_with_key(|place| {
                    places.push(place.clone());
                    places.len() - 1
                })
            };
            if let Some(later) = self.pass(&mut state, &clocks) {
                node.reach = node.reach | TIME_PASSES;
                node.arrows.push((Faults::NONE, Vec::new(), Some(number(&state, later, faults))));
            }
            let before = state.clone();
            machine.steps(&mut state, machine.spec.max_faults - faults, &mut |after, edge| {
                for clocks in self.step(&before, &clocks, edge, after) {
                    if clocks.beyond && (edge.faults.count > 0 || !edge.is_clean()) {
                        continue;
                    }
                    erred |= matches!(edge.next, Next::Error(_));
                    if !edge.continues() && edge.faults.count == 0 {
                        node.reach = Reach::ALL | TIME_PASSES;
                    }
                    let to = edge.continues().then(|| number(after, clocks, faults + edge.faults.count));
                    node.arrows.push((
                        edge.faults,
                        edge.breaches.iter().map(|it| it.violation.clone()).collect(),
                        to,
                    ));
                }
            });
            nodes.push(node);
            if erred || places.len() > max_states {
                return erred.then_some(None);
            }
        }
        Some(Some(nodes))
    }

    /// One tick later, unless something has to happen first.
    fn pass(&self, state: &mut State, clocks: &Clocks) -> Option<Clocks> {
        let mut is_due = false;
        self.machine.environment(state, 0, &mut |after, edge| {
            let due = edge
                .served
                .filter(|it| it.branch.readings().is_some_and(|readings| !readings.due.is_empty()));
            is_due |= due.is_some_and(|instance| self.agrees(&mut clocks.clone(), instance, after, 0));
        });
        let attempts =
            state.actors().iter().zip(&clocks.turns).filter(|(actor, _)| actor.assignment.is_some());
        let mut deadlines =
            attempts.filter(|(_, turn)| !turn.is_blocked).filter_map(|(_, turn)| turn.runs_by);
        if is_due || deadlines.any(|by| by <= 0) || clocks.resting.iter().any(|&(.., by)| by <= 0) {
            return None;
        }
        let (mut later, less) = (clocks.clone(), |ticks: i64| (ticks - 1).max(-1));
        for turn in &mut later.turns {
            (turn.begins, turn.runs_by, turn.returns_by) =
                (less(turn.begins).max(0), turn.runs_by.map(less), turn.returns_by.map(less));
        }
        later.moments.values_mut().for_each(|moment| *moment -= 1);
        later.last_deliveries.values_mut().for_each(|last| *last = less(*last));
        later.resting.iter_mut().for_each(|(_, from, by)| (*from, *by) = (less(*from).max(0), *by - 1));
        Some(later)
    }

    /// Whether all that an execution was told is true at this tick.
    fn agrees(&self, clocks: &mut Clocks, instance: Instance, after: &State, now: i64) -> bool {
        let Some(readings) = instance.branch.readings() else { return true };
        clocks.moments.extend(readings.now.map(|number| (Some(instance.name(after, number)), now)));
        let time = |var: usize| {
            clocks.moments[&var.checked_sub(1).map(|number| instance.name(after, number as u32))]
        };
        let gap = |left, right| {
            Bound::at_most(Seconds::from_micros((time(left) - time(right)) * self.tick.micros()))
        };
        readings.guard.iter().all(|it| gap(it.left, it.right) <= it.bound)
            && readings.due.iter().all(|&(var, offset)| time(var) + self.count(offset) <= now)
    }

    fn call(&self, location: &Location) -> i64 {
        match *location {
            Location::Calling { service, .. } if self.machine.spec.services[usize::from(service)].local => 0,
            _ => self.count(self.timing.call),
        }
    }

    /// What a pause adds. One with no limit is as good as one that outlasts everything.
    fn extra(&self, turn: Turn) -> Option<i64> {
        if turn.is_paused { self.timing.pause.map(|pause| self.count(pause)) } else { Some(0) }
    }

    fn rest(&self, clocks: &mut Clocks, role: u16, from: i64) {
        clocks
            .resting
            .extend(self.timing.every[usize::from(role)].map(|every| (role, from, from + self.count(every))));
    }

    /// The clocks after a step, in each way that it can be taken now.
    fn step(&self, before: &State, clocks: &Clocks, edge: &Edge, after: &State) -> Vec<Clocks> {
        let (mut clocks, mut replies) = (clocks.clone(), 0..=0);
        if let Some(at) =
            edge.transition.actor().filter(|_| !matches!(edge.transition, Transition::Crash { .. }))
        {
            let (turn, location) = (clocks.turns[at], self.machine.location(before.actors()[at].location).0);
            if turn.begins > 0 || turn.runs_by.is_some_and(|by| by < 0) && !turn.is_blocked {
                return Vec::new();
            }
            match edge.transition {
                Transition::Pause { .. } if turn.is_paused || turn.is_blocked => return Vec::new(),
                Transition::Pause { .. } => {
                    let extra = self.extra(Turn { is_paused: true, ..turn });
                    let longer = |by: Option<i64>| Some(by? + extra?);
                    let (runs_by, returns_by) = (longer(turn.runs_by), longer(turn.returns_by));
                    clocks.turns[at] = Turn { runs_by, returns_by, is_paused: true, ..turn };
                }
                Transition::Call { transit: Transit::Delivered | Transit::LostReply, .. }
                    if edge.resumed.is_some() =>
                {
                    let after_waiting =
                        self.extra(turn).filter(|_| turn.has_waited).map(|it| it + self.call(location));
                    replies = 0..=turn
                        .returns_by
                        .into_iter()
                        .chain(after_waiting)
                        .min()
                        .unwrap_or(self.longest + 1);
                }
                _ if edge.resumed.is_none() => clocks.turns[at].is_blocked = true,
                _ => {}
            }
        }
        let starts = self.starts(clocks, edge.transition);
        let ways = starts.iter().flat_map(|clocks| replies.clone().map(move |reply| (clocks.clone(), reply)));
        ways.filter_map(|(clocks, reply)| self.go_on(before, clocks, edge, after, reply)).collect()
    }

    fn starts(&self, mut clocks: Clocks, transition: Transition) -> Vec<Clocks> {
        let Transition::Start(assignment) = transition else { return vec![clocks] };
        if let Some((request, limit)) = assignment.request.zip(self.timing.retries_for) {
            clocks.beyond |= *clocks.last_deliveries.entry(request).or_insert(self.count(limit)) < 0;
        }
        if self.timing.every[usize::from(assignment.role)].is_none() {
            return vec![clocks];
        }
        let ready = (0..clocks.resting.len())
            .filter(|&at| (clocks.resting[at].0, clocks.resting[at].1) == (assignment.role, 0));
        let start = |at| {
            let mut clocks = clocks.clone();
            clocks.resting.remove(at);
            clocks
        };
        ready.map(start).collect()
    }

    /// Runs the step's code, with its reply this many ticks from now.
    fn go_on(
        &self,
        before: &State,
        mut clocks: Clocks,
        edge: &Edge,
        after: &State,
        reply: i64,
    ) -> Option<Clocks> {
        for (instance, now) in [(edge.served, 0), (edge.resumed, reply)] {
            instance.is_none_or(|instance| self.agrees(&mut clocks, instance, after, now)).then_some(())?;
        }
        let started =
            if let Transition::Start(assignment) = edge.transition { Some(assignment) } else { None };
        for (at, actor) in after.actors().iter().enumerate() {
            let is_new = at >= before.actors().len();
            clocks.turns.extend(is_new.then(Turn::default));
            if actor.is_gone() {
                let assignment = if is_new { started } else { before.actors()[at].assignment };
                assignment.into_iter().for_each(|it| self.rest(&mut clocks, it.role, reply));
            } else if is_new || edge.resumed.is_some() && edge.transition.actor() == Some(at) {
                let location = self.machine.location(actor.location).0;
                let (begins, by) = match *location {
                    Location::Calling { .. } => (reply, Some(reply + self.call(location))),
                    Location::Sleeping { duration, .. } => {
                        (reply + self.count(duration), Some(reply + self.count(duration)))
                    }
                    Location::Returning { .. } => (reply, Some(reply)),
                    Location::Late { .. } => (0, self.timing.late.map(|late| self.count(late))),
                };
                clocks.turns[at] = Turn { begins, runs_by: by, returns_by: by, ..Turn::default() };
            }
        }
        if edge.continues() {
            self.block(&mut clocks, &mut after.clone());
        }
        Some(clocks)
    }

    /// Stops the clock of each call that has to wait, and starts that of each one that no longer has to.
    fn block(&self, clocks: &mut Clocks, state: &mut State) {
        for (at, turn) in clocks.turns.iter_mut().enumerate() {
            let (actor, mut is_blocked) = (state.actors()[at], true);
            self.machine.actor_steps(state, at, 0, &mut |_, _| is_blocked = false);
            let is_expired = actor.assignment.is_none() && turn.runs_by.is_some_and(|by| by < 0);
            if actor.is_gone() || is_expired && !turn.is_blocked {
                continue;
            }
            if turn.is_blocked && !is_blocked && turn.begins == 0 {
                let call = self.call(self.machine.location(actor.location).0);
                let by = self.extra(*turn).map(|extra| extra + call);
                (turn.runs_by, turn.returns_by) =
                    (turn.runs_by.zip(by).map(|(own, by)| own.max(by)), by.map(|by| by + call));
                turn.has_waited = true;
            }
            turn.is_blocked = is_blocked;
        }
    }

    /// The state's key, and its clocks as they are for the state that the key decodes to.
    fn stored(&self, state: &State, clocks: Clocks) -> (Vec<u64>, Clocks) {
        let (mut state, mut decoded) = (state.clone(), State::default());
        let turns = Codec::default()
            .normalise(self.machine, &mut state)
            .into_iter()
            .map(|at| clocks.turns[at])
            .collect();
        let key = Codec::default().key(self.machine, &state);
        Codec::decode(self.machine, &key, &mut decoded);
        let [old, new] =
            [&state, &decoded].map(|it| super::prospects::names(it).into_iter().map(Some).chain([None]));
        let mut moments: Vec<_> =
            old.zip(new).filter_map(|(old, new)| Some((*clocks.moments.get(&old)?, new))).collect();
        moments.sort_by_key(|&(time, _)| std::cmp::Reverse(time));
        let (mut real, mut shrunk) = (0, 0);
        for (time, _) in moments.iter_mut().filter(|(time, _)| *time < 0) {
            (real, shrunk) = (*time, shrunk - (real - *time).min(self.longest + 1));
            *time = shrunk;
        }
        let mut resting = clocks.resting;
        resting.sort_unstable();
        (
            key,
            Clocks {
                turns,
                moments: moments.into_iter().map(|(time, name)| (name, time)).collect(),
                resting,
                ..clocks
            },
        )
    }
}
