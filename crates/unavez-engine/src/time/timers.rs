//! How long things take: the moments that a state's deadlines count from, and what a step does to them.
//!
//! A call is one step, at the moment when it takes effect. Its reply comes later, and the caller's code runs
//! then. Nobody can see that code run, so the step chooses the moment of the reply ahead of time and runs the
//! code at once. The caller's next call counts from there.

use super::prospects::{self, Held, Prospects};
use super::zone::{Constraint, NOW, Var};
use crate::machine::{Edge, Instance, Location, Machine, Name, State, Transition};
use crate::reduction::Mutant;
use crate::timing::{Seconds, Timing};
use crate::trace::Transit;

pub const REPLIES_TAKE_NO_TIME: Mutant = Mutant("a caller goes on as soon as its call takes effect");

/// Where an attempt or a late call is with its next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// Its call, sleep or answer begins at this moment, which may lie ahead. A late call's caller timed out then.
    Begun(Var),
    /// The same, but the call would have to wait.
    Held(Var),
    /// It has been waiting, or is late with no limit.
    Waiting,
    /// It had to wait, and has been able to run since this moment.
    Able(Var),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Timer {
    stage: Stage,
    paused: bool,
}

/// The variables of a state's zone, by what each is the moment of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timers {
    actors: Vec<Timer>,
    /// For each request, its first delivery, if that matters.
    deliveries: Vec<Option<Var>>,
    /// The workers of jobs with a limit that are not running: the role, and since when.
    resting: Vec<(u16, Var)>,
    /// For each of the state's [names](prospects::names), if it is a moment.
    moments: Vec<Option<Var>>,
    origin: Option<Var>,
    /// Whether the sender has delivered past `retries_for`.
    pub beyond: bool,
    /// Whether an event is past due, so that no time can pass.
    pub overdue: bool,
}

/// A state with its timers.
#[derive(Clone, Copy)]
pub struct Timed<'a> {
    pub machine: &'a Machine<'a>,
    pub timing: &'a Timing,
    pub state: &'a State,
    pub prospects: &'a Prospects,
    pub timers: &'a Timers,
}

/// One way in which a step can be timed. Its variables are those before the step, and then the reply's.
#[derive(Clone)]
pub struct Draft {
    /// What the code was told comes first.
    pub guard: Vec<Constraint>,
    pub asked: usize,
    /// When the caller goes on.
    pub until: Var,
    pub timers: Timers,
    /// Whether the late call that the step sends never arrives.
    pub never_arrives: bool,
    moments: Vec<(Name, Var)>,
}

impl Stage {
    fn since(self) -> Option<Var> {
        match self {
            Self::Begun(since) | Self::Held(since) | Self::Able(since) => Some(since),
            Self::Waiting => None,
        }
    }
}

impl Timer {
    fn new(stage: Stage) -> Self {
        Self { stage, paused: false }
    }
}

impl Timers {
    pub fn initial(machine: &Machine, timing: &Timing) -> Self {
        let limited = (0..).zip(&machine.spec.roles).zip(&timing.every).filter(|(_, every)| every.is_some());
        let mut timers = Self {
            deliveries: vec![None; machine.spec.requests.len()],
            resting: limited.flat_map(|((role, declared), _)| vec![(role, NOW); declared.workers]).collect(),
            origin: timing.starts_with_moments.then_some(NOW),
            ..Self::default()
        };
        timers.renumber();
        timers
    }

    /// The number of variables.
    pub fn size(&self) -> usize {
        self.clone().renumber().len()
    }

    /// Gives each timer a variable of its own, in order. Returns what each was before.
    pub fn renumber(&mut self) -> Vec<Var> {
        let Self { actors, deliveries, resting, moments, origin, beyond: _, overdue: _ } = self;
        resting.sort_by_key(|&(role, _)| role);
        let stages = actors.iter_mut().filter_map(|timer| match &mut timer.stage {
            Stage::Begun(since) | Stage::Held(since) | Stage::Able(since) => Some(since),
            Stage::Waiting => None,
        });
        let optional = deliveries.iter_mut().chain(moments).chain([origin]).flatten();
        let mut sources = vec![NOW];
        for var in stages.chain(resting.iter_mut().map(|(_, since)| since)).chain(optional) {
            sources.push(std::mem::replace(var, sources.len()));
        }
        sources
    }

    fn held(&self, held: Held) -> Var {
        held.map_or(self.origin, |at| self.moments[at]).expect("only a moment is due")
    }

    fn due(&self, prospects: &Prospects) -> Vec<Constraint> {
        prospects
            .due
            .iter()
            .map(|&(held, offset)| Constraint::at_most(NOW, self.held(held), offset))
            .collect()
    }
}

impl Timed<'_> {
    /// The deadlines, which time does not pass.
    pub fn invariant(&self) -> Vec<Constraint> {
        let actors = (0..self.timers.actors.len()).filter_map(|at| match self.timers.actors[at].stage {
            Stage::Begun(since) | Stage::Able(since) => {
                Some(Constraint::at_most(NOW, since, self.limit(at)?))
            }
            Stage::Held(_) | Stage::Waiting => None,
        });
        let jobs = self.timers.resting.iter().filter(|&&(role, _)| !self.prospects.idle[usize::from(role)]);
        let jobs = jobs.filter_map(|&(role, since)| {
            Some(Constraint::at_most(NOW, since, self.timing.every[usize::from(role)]?))
        });
        actors.chain(jobs).chain(self.timers.due(self.prospects)).collect()
    }

    /// The times at which the sender would still retry whatever it is waiting for.
    pub fn window(&self) -> Vec<Constraint> {
        let requests = self.machine.ledger(self.state).0.heard.iter().zip(&self.timers.deliveries);
        let open = requests.filter(|(heard, _)| !heard.answered() && !heard.given_up());
        open.filter_map(|(_, first)| Some(Constraint::at_most(NOW, (*first)?, self.timing.retries_for?)))
            .collect()
    }

    fn location(&self, at: usize) -> &Location {
        self.machine.location(self.state.actors()[at].location).0
    }

    /// What a call to a service can take without a pause.
    fn call(&self, service: u16) -> Seconds {
        if self.machine.spec.services[usize::from(service)].local { Seconds::ZERO } else { self.timing.call }
    }

    /// How long an actor's stage can last.
    fn limit(&self, at: usize) -> Option<Seconds> {
        let Timer { stage, paused } = self.timers.actors[at];
        match (*self.location(at), stage) {
            (Location::Calling { service, .. }, _) if paused => Some(self.call(service) + self.timing.pause?),
            (Location::Calling { service, .. }, _) | (Location::Late { service, .. }, Stage::Able(_)) => {
                Some(self.call(service))
            }
            (Location::Late { .. }, _) => self.timing.late,
            (Location::Sleeping { duration, .. }, _) => Some(duration),
            (Location::Returning { .. }, _) => Some(Seconds::ZERO),
        }
    }

    /// Each way to time a step, as far as the step itself decides. `after` is the state that it leaves.
    pub fn drafts(&self, edge: &Edge, after: &State) -> Vec<Draft> {
        let names = prospects::names(self.state).into_iter().zip(&self.timers.moments);
        let mut draft = Draft {
            guard: Vec::new(),
            asked: 0,
            until: if self.has_slow_reply(edge) { self.timers.size() } else { NOW },
            timers: Timers { overdue: false, ..self.timers.clone() },
            never_arrives: false,
            moments: names.filter_map(|(name, &var)| Some((name, var?))).collect(),
        };
        for (instance, present) in [(edge.served, NOW), (edge.resumed, draft.until)] {
            instance.into_iter().for_each(|instance| draft.read(instance, after, present));
        }
        draft.asked = draft.guard.len();
        if !edge.transition.actor().is_none_or(|at| self.advance(&mut draft, at, edge)) {
            return Vec::new();
        }
        self.rest(&mut draft, edge, after);
        let drafts = match edge.transition {
            Transition::Start(assignment) => {
                draft.timers.actors.push(Timer::new(Stage::Begun(NOW)));
                match assignment.request {
                    Some(request) => self.deliver(draft, request.into()),
                    None => self.start_worker(draft, assignment.role),
                }
            }
            _ if after.actors().len() == draft.timers.actors.len() => vec![draft],
            // Whether a late call arrives within its limit or never is decided at once, so that none lingers.
            _ if self.timing.late.is_some() => {
                draft.timers.actors.push(Timer::new(Stage::Begun(NOW)));
                vec![draft.clone(), Draft { never_arrives: true, ..draft }]
            }
            _ => {
                draft.timers.actors.push(Timer::new(Stage::Waiting));
                vec![draft]
            }
        };
        drafts.into_iter().filter(|draft| edge.faults.count == 0 || !draft.timers.beyond).collect()
    }

    /// A call that does not take effect is a step at the moment of its timeout.
    fn has_slow_reply(&self, edge: &Edge) -> bool {
        let Transition::Call { actor, transit: Transit::Delivered | Transit::LostReply } = edge.transition
        else {
            return false;
        };
        edge.resumed.is_some()
            && self.limit(actor as usize) != Some(Seconds::ZERO)
            && !self.machine.variant.is(REPLIES_TAKE_NO_TIME)
    }

    /// Times an actor's own step. False if it cannot take it.
    fn advance(&self, draft: &mut Draft, at: usize, edge: &Edge) -> bool {
        let Timer { stage, paused } = self.timers.actors[at];
        let earliest = match edge.transition {
            Transition::Crash { .. } => return true,
            Transition::Wake { .. } => self.limit(at).unwrap_or_default(),
            _ => Seconds::ZERO,
        };
        draft.guard.extend(stage.since().map(|since| Constraint::at_most(since, NOW, -earliest)));
        if let Transition::Pause { .. } = edge.transition {
            draft.timers.actors[at].paused = true;
            return !paused && matches!(stage, Stage::Begun(_) | Stage::Able(_));
        }
        if let (Location::Calling { service, .. }, true) = (*self.location(at), draft.until != NOW) {
            let within = |since, limit| Constraint::at_most(draft.until, since, limit);
            draft.guard.push(Constraint::ordered(NOW, draft.until));
            draft.guard.extend(self.limit(at).into_iter().flat_map(|limit| match stage {
                Stage::Begun(since) => vec![within(since, limit)],
                Stage::Able(since) => vec![within(NOW, limit), within(since, limit + self.call(service))],
                Stage::Held(_) | Stage::Waiting => vec![within(NOW, limit)],
            }));
        }
        draft.timers.actors[at] = match edge.resumed {
            Some(_) => Timer::new(Stage::Begun(draft.until)),
            None => Timer { stage: Stage::Waiting, paused },
        };
        true
    }

    /// Starts the timer of each worker that the step frees.
    fn rest(&self, draft: &mut Draft, edge: &Edge, after: &State) {
        let started =
            if let Transition::Start(assignment) = edge.transition { Some(assignment) } else { None };
        let assignments = self.state.actors().iter().map(|actor| actor.assignment).chain([started]);
        for (assignment, _) in assignments.zip(after.actors()).filter(|(_, actor)| actor.is_gone()) {
            let role =
                assignment.map(|it| it.role).filter(|&role| self.timing.every[usize::from(role)].is_some());
            draft.timers.resting.extend(role.map(|role| (role, draft.until)));
        }
    }

    fn deliver(&self, mut draft: Draft, request: usize) -> Vec<Draft> {
        let Some(limit) = self.timing.retries_for.filter(|_| !self.timers.beyond) else { return vec![draft] };
        let Some(first) = draft.timers.deliveries[request] else {
            draft.timers.deliveries[request] = Some(NOW);
            return vec![draft];
        };
        let [within, mut beyond] = draft.split(Constraint::at_most(NOW, first, limit));
        beyond.timers.deliveries.fill(None);
        beyond.timers.beyond = true;
        vec![within, beyond]
    }

    fn start_worker(&self, draft: Draft, role: u16) -> Vec<Draft> {
        if self.timing.every[usize::from(role)].is_none() {
            return vec![draft];
        }
        let resting = self.timers.resting.iter().enumerate().filter(|(_, resting)| resting.0 == role);
        let start = |(at, &(_, since))| {
            let mut draft = draft.clone();
            draft.timers.resting.remove(at);
            draft.guard.push(Constraint::ordered(since, NOW));
            draft
        };
        resting.map(start).collect()
    }

    /// Fits a draft to the state that the step leads to, whose actors were at the `former` positions.
    pub fn settle(&self, mut draft: Draft, after: &State, former: &[usize], next: &Prospects) -> Vec<Draft> {
        draft.timers.actors = former.iter().map(|&at| draft.timers.actors[at]).collect();
        let var = |name| draft.moments.iter().find(|moment| moment.0 == name).map(|moment| moment.1);
        draft.timers.moments = prospects::names(after).into_iter().map(var).collect();
        let mut drafts = vec![draft];
        for (at, actor) in after.actors().iter().enumerate() {
            let lead = actor
                .assignment
                .map(|_| Seconds::ZERO)
                .or(self.timing.late.map(|late| late - self.timing.call));
            if let Some(lead) = lead {
                drafts =
                    drafts.into_iter().flat_map(|draft| draft.restage(at, next.able[at], lead)).collect();
            }
        }
        for at in 0..drafts[0].timers.resting.len() {
            let role = usize::from(drafts[0].timers.resting[at].0);
            if self.prospects.idle[role] && !next.idle[role] {
                drafts = drafts.into_iter().flat_map(|draft| draft.rouse(at)).collect();
            }
        }
        let met = if self.timers.overdue { Vec::new() } else { self.timers.due(self.prospects) };
        drafts.into_iter().flat_map(|draft| draft.meet_deadlines(next, &met)).collect()
    }
}

impl Draft {
    /// Takes over what one execution has been told.
    fn read(&mut self, instance: Instance, after: &State, present: Var) {
        let Some(readings) = instance.branch.readings() else { return };
        self.moments.extend(readings.now.map(|number| (instance.name(after, number), present)));
        let var = |own| {
            let held = |name| self.moments.iter().find(|moment| moment.0 == name).map(|moment| moment.1);
            prospects::name_of(instance, after, own).map_or(self.timers.origin, held).expect("it is a moment")
        };
        let due = readings.due.iter().map(|&(own, offset)| Constraint::at_most(var(own), present, -offset));
        let guard: Vec<_> = readings.guard.iter().map(|it| it.renamed(var)).chain(due).collect();
        self.guard.extend(guard);
    }

    /// Where a constraint holds, and where it does not.
    fn split(mut self, constraint: Constraint) -> [Self; 2] {
        let mut other = self.clone();
        self.guard.push(constraint);
        other.guard.push(constraint.negated());
        [self, other]
    }

    /// A call that becomes able to run gets the later of two deadlines: its own, and that of a call that has
    /// waited. Its own is the later until `lead` after it has begun.
    fn restage(mut self, at: usize, able: bool, lead: Seconds) -> Vec<Self> {
        self.timers.actors[at].stage = match (self.timers.actors[at].stage, able) {
            (Stage::Held(since), true) => {
                let [mut waited, mut early] = self.split(Constraint::at_most(since, NOW, -lead));
                (waited.timers.actors[at].stage, early.timers.actors[at].stage) =
                    (Stage::Able(NOW), Stage::Begun(since));
                return vec![waited, early];
            }
            (Stage::Waiting, true) => Stage::Able(NOW),
            (Stage::Begun(since), false) if since != NOW || lead > Seconds::ZERO => Stage::Held(since),
            (Stage::Begun(_) | Stage::Able(_), false) => Stage::Waiting,
            (stage, _) => stage,
        };
        vec![self]
    }

    /// A job that is no longer idle has gone round just now, unless the end of its last round still lies ahead.
    fn rouse(self, at: usize) -> Vec<Self> {
        let since = self.timers.resting[at].1;
        if since == NOW || since == self.until {
            return vec![self];
        }
        let [mut ended, ending] = self.split(Constraint::ordered(since, NOW));
        ended.timers.resting[at].1 = NOW;
        vec![ended, ending]
    }

    /// An event can become possible after it was due. `met` are the deadlines that are known to hold.
    fn meet_deadlines(mut self, next: &Prospects, met: &[Constraint]) -> Vec<Self> {
        let mut drafts = Vec::new();
        for deadline in self.timers.due(next) {
            let is_ahead =
                [NOW, self.until].contains(&deadline.right) && deadline.bound.limit() >= Seconds::ZERO;
            if !is_ahead && !met.iter().any(|met| met.implies(deadline)) {
                let [in_time, mut overdue] = self.split(deadline);
                overdue.timers.overdue = true;
                drafts.push(overdue);
                self = in_time;
            }
        }
        drafts.insert(0, self);
        drafts
    }
}
