//! The machine with timers on its states: a timed automaton, built as far as some zone reaches.

use std::sync::OnceLock;

use super::prospects::Prospects;
use super::timers::{Draft, Timed, Timers};
use super::zone::{Constraint, NOW, Var, Zone};
use crate::machine::{Actor, Edge, Faults, Machine, Move, Next, Reach, State};
use crate::memo::Memo;
use crate::run::Failure;
use crate::space::Codec;
use crate::timing::Timing;

/// The number of a state of the machine with its timers.
pub type ModeId = u32;

#[derive(Default)]
pub struct Automaton {
    states: Memo<Vec<u64>, Prospects>,
    modes: Memo<(u32, Timers), OnceLock<Mode>>,
}

/// A state of the machine with its timers: all about a moment of a run but the time.
pub struct Mode {
    /// The number of variables.
    pub size: usize,
    /// The deadlines. They hold, and time does not pass them.
    pub invariant: Vec<Constraint>,
    /// Whether no time can pass at all.
    pub overdue: bool,
    /// When it is judged for points of no return. `None` once the sender has delivered past `retries_for`.
    pub window: Option<Vec<Constraint>>,
    /// The good ends that it is. `None` if a goal has an error.
    pub ends: Option<Reach>,
    /// The switches without faults.
    pub switches: Vec<Switch>,
    /// The others are numbered after them. Most modes are only reached with no faults left, and never need them.
    faulty: OnceLock<Vec<Switch>>,
}

/// A step, timed in one way. Its variables are those of the mode before it, and then the reply's.
pub struct Switch {
    pub chosen: Move,
    pub faults: Faults,
    /// What the code was told comes first.
    pub guard: Vec<Constraint>,
    pub asked: usize,
    /// When the caller goes on.
    pub until: Var,
    pub never_arrives: bool,
    /// Whether it comes with or after a delivery past `retries_for`.
    pub beyond: bool,
    pub failures: Vec<Failure>,
    /// The exception that ends its attempt.
    pub raises: Option<u32>,
    /// `None` if the run ends, or has failed beyond `retries_for`.
    pub target: Option<ModeId>,
    /// What each of the target's variables was.
    pub sources: Vec<Var>,
}

impl Mode {
    /// A zone with all that it becomes while the run stays here.
    pub fn wait(&self, zone: Zone) -> Option<Zone> {
        if self.overdue { Some(zone) } else { zone.and_later().within(self.invariant.iter().copied()) }
    }

    /// A zone with all that becomes it while the run stays here.
    pub fn rewind(&self, zone: Zone) -> Option<Zone> {
        if self.overdue {
            Some(zone)
        } else {
            Some(zone.within(self.invariant.iter().copied())?.and_earlier())
        }
    }
}

impl Switch {
    /// The part of a zone in which it can be taken, with the reply's variable.
    pub fn enabled(&self, zone: &Zone) -> Option<Zone> {
        let is_ruled_out =
            |it: &Constraint| it.left.max(it.right) < zone.size() && zone.satisfies(it.negated());
        if self.guard.iter().any(is_ruled_out) {
            return None;
        }
        zone.select(0..zone.size() + usize::from(self.until != NOW)).within(self.guard.iter().copied())
    }

    /// What an [enabled](Self::enabled) zone is in the target.
    pub fn carry(&self, enabled: &Zone) -> Zone {
        enabled.select(self.sources.iter().copied())
    }

    /// Where it can be taken so as to lead into a zone of its target, or anywhere. `size` is its source's.
    pub fn before(&self, size: usize, target: Option<&Zone>) -> Option<Zone> {
        let wanted =
            target.into_iter().flat_map(Zone::constraints).map(|it| it.renamed(|var| self.sources[var]));
        Some(Zone::everything(size + 1).within(wanted.chain(self.guard.iter().copied()))?.select(0..size))
    }

    /// Shows the state after its step to a visitor.
    pub fn finish(&self, after: &mut State, visit: impl FnOnce(&mut State)) {
        finish(self.never_arrives, after, visit);
    }
}

fn finish(never_arrives: bool, after: &mut State, visit: impl FnOnce(&mut State)) {
    after.trying(|state| {
        if never_arrives {
            state.set_actor(state.actors().len() - 1, Actor::GONE);
        }
        visit(state);
    });
}

impl<'p> Machine<'p> {
    fn timed(&self) -> (&Automaton, &'p Timing) {
        self.automaton.as_deref().zip(self.spec.timing.as_ref()).expect("the model has timing")
    }

    pub(super) fn initial_mode(&self, state: &State) -> ModeId {
        let (state, prospects) = self.intern_state(&mut state.clone());
        let mut timers = Timers::initial(self, self.timed().1);
        timers.overdue = prospects.due.iter().any(|&(_, offset)| offset.micros() < 0);
        self.intern_mode(state, timers)
    }

    pub(super) fn mode(&self, id: ModeId) -> &Mode {
        let ((state, timers), mode) = self.timed().0.modes.get(id);
        mode.get_or_init(|| {
            self.with_timers(*state, timers, |timed, state| Mode {
                size: timers.size(),
                invariant: timed.invariant(),
                overdue: timers.overdue,
                window: (!timers.beyond).then(|| timed.window()),
                ends: self.ends(state).ok(),
                switches: self.expand(timed, state, false),
                faulty: OnceLock::new(),
            })
        })
    }

    /// The switches of a mode in the order of their numbers, with those that take faults or without.
    pub(super) fn switches(&self, id: ModeId, with_faults: bool) -> impl Iterator<Item = &Switch> + Clone {
        let ((state, timers), mode) = (self.timed().0.modes.key(id), self.mode(id));
        let expand = || self.with_timers(*state, timers, |timed, state| self.expand(timed, state, true));
        let faulty = if with_faults && !timers.beyond { &mode.faulty.get_or_init(expand)[..] } else { &[] };
        mode.switches.iter().chain(faulty)
    }

    pub(super) fn switch(&self, id: ModeId, number: usize) -> &Switch {
        let with_faults = number >= self.mode(id).switches.len();
        self.switches(id, with_faults).nth(number).expect("the mode has the switch")
    }

    fn intern_state(&self, state: &mut State) -> (u32, &Prospects) {
        let ((automaton, timing), key) = (self.timed(), Codec::default().key(self, state));
        automaton.states.find_or(&key, || (key.clone(), Prospects::of(self, timing, state)))
    }

    fn intern_mode(&self, state: u32, timers: Timers) -> ModeId {
        let key = (state, timers);
        self.timed().0.modes.find_or(&key, || (key.clone(), OnceLock::new())).0
    }

    fn with_timers<T>(&self, state: u32, timers: &Timers, work: impl FnOnce(Timed, &mut State) -> T) -> T {
        let (automaton, timing) = self.timed();
        let ((key, prospects), mut state) = (automaton.states.get(state), State::default());
        Codec::decode(self, key, &mut state);
        work(Timed { machine: self, timing, state: &state.clone(), prospects, timers }, &mut state)
    }

    /// The switches with faults, or those without.
    fn expand(&self, timed: Timed, state: &mut State, faulty: bool) -> Vec<Switch> {
        let mut switches = Vec::new();
        self.steps(state, if faulty { self.spec.max_faults } else { 0 }, &mut |after, edge| {
            if faulty && edge.faults.count == 0 {
                return;
            }
            let first = switches.len();
            for draft in timed.drafts(edge, after) {
                finish(draft.never_arrives, after, |after| {
                    self.connect(timed, draft, edge, after, &mut switches)
                });
            }
            (0..).zip(&mut switches[first..]).for_each(|(timing, switch)| switch.chosen.timing = timing);
        });
        switches
    }

    fn connect(&self, timed: Timed, draft: Draft, edge: &Edge, after: &State, switches: &mut Vec<Switch>) {
        let switch = |draft: &Draft, target, sources| Switch {
            chosen: edge.to_move(),
            faults: edge.faults,
            guard: draft.guard.clone(),
            asked: draft.asked,
            until: draft.until,
            never_arrives: draft.never_arrives,
            beyond: draft.timers.beyond,
            failures: Failure::all_in(edge).collect(),
            raises: edge.raises(),
            target,
            sources,
        };
        if !matches!(edge.next, Next::Continues) || draft.timers.beyond && !edge.is_clean() {
            return switches.push(switch(&draft, None, vec![NOW]));
        }
        let mut after = after.clone();
        let former = Codec::default().normalise(self, &mut after);
        let (state, prospects) = self.intern_state(&mut after);
        for mut draft in timed.settle(draft, &after, &former, prospects) {
            let sources = draft.timers.renumber();
            switches.push(switch(&draft, Some(self.intern_mode(state, draft.timers.clone())), sources));
        }
    }
}
