//! What a zone may forget, so that there are finitely many.
//!
//! A moment's horizon is the greatest age that any run from its mode can still compare it with. Past that,
//! its age cannot matter, but a comparison with another stored moment still can. So a zone is first split by
//! each such diagonal constraint that lies ahead, and each piece keeps its side, after Bengtsson and Yi. All
//! that a zone gains is then bisimilar to something that it had: it has the same runs and the same good ends.
//!
//! Horizons flow backwards along the switches that the search takes. If one grows after it was used, the
//! search may have seen runs that cannot happen, and starts again.

use super::automaton::{ModeId, Switch};
use super::zone::{Constraint, NOW, Var, Zone};
use crate::machine::Machine;
use crate::reduction::Mutant;
use crate::timing::Seconds;

pub const FORGETS_DIAGONALS: Mutant = Mutant("a zone forgets how two old moments compare");
pub const LOOKS_ONE_STEP_AHEAD: Mutant = Mutant("a moment's horizon heeds only the next step");

/// What matters about the time in one mode.
#[derive(Default)]
struct Relevance {
    /// For each variable. Empty until the search has met the mode.
    horizons: Vec<Option<Seconds>>,
    diagonals: Vec<Constraint>,
    /// The switches into it that some zone has taken, each with its mode.
    entries: Vec<(ModeId, usize)>,
    /// For each of its own switches, whether it is such an entry.
    taken: Vec<bool>,
    heeds_faults: bool,
    is_used: bool,
}

pub struct Horizons<'m> {
    machine: &'m Machine<'m>,
    modes: Vec<Relevance>,
    /// Whether some zone has forgotten what turned out to matter.
    pub is_stale: bool,
}

impl Relevance {
    /// Heeds a constraint on its variables and the reply's. Says whether that was news.
    fn heed(&mut self, constraint: Constraint) -> bool {
        let is_stored = |var: Var| var != NOW && var < self.horizons.len();
        let (var, age) = match (is_stored(constraint.left), is_stored(constraint.right)) {
            (false, false) => return false,
            (true, false) => (constraint.left, -constraint.bound.limit()),
            (false, true) => (constraint.right, constraint.bound.limit()),
            (true, true) => {
                let diagonal = constraint.min(constraint.negated());
                let is_new = constraint.left != constraint.right && !self.diagonals.contains(&diagonal);
                self.diagonals.extend(is_new.then_some(diagonal));
                return is_new;
            }
        };
        let horizon = self.horizons[var].max(Some(age.max(Seconds::ZERO)));
        std::mem::replace(&mut self.horizons[var], horizon) != horizon
    }

    /// All that matters in it, as constraints on the variables before a switch into it.
    fn before(&self, switch: &Switch) -> Vec<Constraint> {
        let ages =
            (0..).zip(&self.horizons).filter_map(|(var, age)| Some(Constraint::at_most(NOW, var, (*age)?)));
        ages.chain(self.diagonals.iter().copied()).map(|it| it.renamed(|var| switch.sources[var])).collect()
    }
}

impl<'m> Horizons<'m> {
    pub fn new(machine: &'m Machine<'m>) -> Self {
        Self { machine, modes: Vec::new(), is_stale: false }
    }

    /// No zone so far is used any more.
    pub fn restart(&mut self) {
        self.modes.iter_mut().for_each(|mode| mode.is_used = false);
        self.is_stale = false;
    }

    pub fn entries(&self, mode: ModeId) -> &[(ModeId, usize)] {
        &self.modes[mode as usize].entries
    }

    /// Notes that a zone takes a switch, which has a target.
    pub fn take(&mut self, source: ModeId, number: usize, target: ModeId) {
        if std::mem::replace(&mut self.modes[source as usize].taken[number], true) {
            return;
        }
        self.meet(target).entries.push((source, number));
        self.spread(vec![(source, number, target)]);
    }

    /// Carries what matters back over these switches, and on from there.
    fn spread(&mut self, mut pending: Vec<(ModeId, usize, ModeId)>) {
        while let Some((source, number, target)) = pending.pop() {
            let constraints = self.modes[target as usize].before(self.machine.switch(source, number));
            let own = &mut self.modes[source as usize];
            let news = constraints.into_iter().filter(|&constraint| own.heed(constraint)).count();
            if news > 0 && !self.machine.variant.is(LOOKS_ONE_STEP_AHEAD) {
                self.is_stale |= own.is_used;
                pending.extend(own.entries.iter().map(|&(earlier, number)| (earlier, number, source)));
            }
        }
    }

    /// Heeds the guards of a mode's switches with faults too.
    pub fn allow_faults(&mut self, mode: ModeId) {
        let (switches, own) = (self.machine.switches(mode, true), self.meet(mode));
        if std::mem::replace(&mut own.heeds_faults, true) {
            return;
        }
        own.taken.resize(switches.clone().count(), false);
        if switches.flat_map(|switch| &switch.guard).filter(|&&it| own.heed(it)).count() > 0 {
            let entries = own.entries.iter().map(|&(source, number)| (source, number, mode)).collect();
            self.is_stale |= own.is_used;
            self.spread(entries);
        }
    }

    /// The zones that stand for this one.
    pub fn widen(&mut self, mode: ModeId, zone: Zone) -> Vec<Zone> {
        let heeds_diagonals = !self.machine.variant.is(FORGETS_DIAGONALS);
        let own = self.meet(mode);
        own.is_used = true;
        let (diagonals, mut pieces) = (own.diagonals.iter().filter(|_| heeds_diagonals), vec![zone]);
        for &diagonal in diagonals.clone() {
            let sides = |zone: Zone| [zone.clone().within([diagonal]), zone.within([diagonal.negated()])];
            pieces = pieces.into_iter().flat_map(sides).flatten().collect();
        }
        for piece in &mut pieces {
            let side = |&it: &Constraint| if piece.satisfies(it) { it } else { it.negated() };
            let sides: Vec<_> = diagonals.clone().map(side).collect();
            piece.extrapolate(&own.horizons);
            sides.into_iter().for_each(|side| _ = piece.constrain(side));
        }
        pieces
    }

    fn meet(&mut self, id: ModeId) -> &mut Relevance {
        if self.modes.len() <= id as usize {
            self.modes.resize_with(id as usize + 1, Relevance::default);
        }
        let own = &mut self.modes[id as usize];
        if own.horizons.is_empty() {
            let mode = self.machine.mode(id);
            (own.horizons, own.taken) = (vec![None; mode.size], vec![false; mode.switches.len()]);
            own.horizons[NOW] = Some(Seconds::ZERO);
            let guards = mode.switches.iter().flat_map(|switch| &switch.guard);
            guards
                .chain(&mode.invariant)
                .chain(mode.window.iter().flatten())
                .for_each(|&it| _ = own.heed(it));
        }
        own
    }
}
