//! Describes steps and states in the model's own terms.

use hashbrown::HashMap;

use super::walk::Walk;
use crate::book::Entry;
use crate::machine::{Duty, Edge, Faults, Kind, Machine, Name, Output, Phase, Ran, ShapeId, Span, State};
use crate::program::{Halt, Opaque, Stop};
use crate::spec::{RoleKind, Site};
use crate::trace::{Action, Attempt, Call, Effect, Ending, Outcome, Snapshot, Step, Suspended, Transit};
use crate::value::Value;

/// An attempt or a late call, as a reader knows it.
#[derive(Clone)]
struct Character {
    attempt: Attempt,
    /// The line where it stands.
    site: Option<Site>,
}

#[derive(Clone, Default)]
pub struct Narrator {
    /// By order of birth.
    characters: Vec<Character>,
    attempts: usize,
    labels: HashMap<Name, Value>,
    random_values: u32,
}

impl Narrator {
    /// Describes the step from `walk` to `after`, and moves on past it.
    pub fn tell(&mut self, walk: &Walk, after: &State, edge: &Edge) -> Step {
        let who = self.cast(walk, after, edge);
        let character = who.map(|who| &self.characters[who]);
        let mut step =
            Step::new(character.map(|character| character.attempt.clone()), self.action(walk, edge.kind));
        step.site = character.and_then(|character| character.site);
        for ran in [edge.served, edge.resumed].into_iter().flatten() {
            for name in ran.fresh().filter(|&name| ran.new_identity() != Some(name)) {
                self.random_values += 1;
                self.labels.insert(name, Value::Random(self.random_values));
            }
            if let (Some(site), Some(who)) = (self.recount(walk.machine, after, ran, &mut step), who) {
                self.characters[who].site = Some(site);
            }
        }
        let built_in = match edge.kind {
            Kind::Call { transit: Transit::LostReply, .. } => Faults::LOST_REPLY,
            _ if edge.served.is_some() => Faults::NONE,
            _ => edge.faults,
        };
        step.faults.extend(walk.machine.kinds.names(built_in.kinds));
        step
    }

    /// Finds the step's character, and introduces whoever the step brings into being.
    fn cast(&mut self, walk: &Walk, after: &State, edge: &Edge) -> Option<usize> {
        let who = if let Kind::Start(duty) = edge.kind {
            self.characters
                .push(Character { attempt: attempt(walk.machine, duty, self.attempts), site: None });
            self.attempts += 1;
            self.characters.len() - 1
        } else {
            walk.births[edge.kind.actor()?] as usize
        };
        let late = after.actors.get(walk.births.len()).filter(|_| edge.kind.actor().is_some());
        if late.is_some() {
            self.characters.push(self.characters[who].clone());
        }
        let asked = [edge.served, edge.resumed].into_iter().flatten().filter_map(|ran| ran.new_identity());
        for identity in asked.chain(late.and_then(|late| late.identity)) {
            self.labels.insert(identity, Value::Attempt(self.characters[who].attempt.name.clone()));
        }
        Some(who)
    }

    fn action(&self, walk: &Walk, kind: Kind) -> Action {
        let spec = walk.machine.spec;
        let call = |actor: u32| self.call(walk, actor as usize).expect("the actor calls");
        match kind {
            Kind::Start(_) => Action::Start,
            Kind::Call { actor, transit } => Action::Call { call: call(actor), transit, outcome: None },
            Kind::Arrive { actor } => Action::Arrive { call: call(actor), outcome: None },
            Kind::Crash { .. } => Action::Crash,
            Kind::GiveUp { request } => {
                Action::GiveUp { request: spec.requests[request as usize].label.clone() }
            }
            Kind::Event { service, event } => {
                let service = &spec.services[service as usize];
                Action::Event { service: service.name.clone(), event: service.events[event as usize].clone() }
            }
            Kind::Return { actor, .. } => {
                match *walk.machine.phase(walk.state.actors[actor as usize].phase).0 {
                    Phase::Returning { answer, .. } => Action::Return { answer },
                    _ => unreachable!("the actor returns"),
                }
            }
        }
    }

    /// Adds what an execution did to the step. Returns the line where an attempt stopped.
    fn recount(&self, machine: &Machine, after: &State, ran: Ran, step: &mut Step) -> Option<Site> {
        let labels = |Opaque(number)| self.label(Opaque(ran.name(after, number)));
        let (notes, output) = machine.record(ran, &labels);
        step.faults.extend(notes.faults);
        step.picks.extend(notes.picks);
        step.accesses.extend(notes.accesses);
        for entry in ran.branch.deeds() {
            if let Entry::Deed { deed, request, .. } = *entry {
                step.effects
                    .push(Effect { deed, request: machine.spec.requests[request as usize].label.clone() });
            }
        }
        let is_job = step.attempt.as_ref().is_some_and(|attempt| attempt.kind == RoleKind::Job);
        match output {
            Ok(Output::Served(served)) => {
                if let Action::Call { outcome, .. } | Action::Arrive { outcome, .. } = &mut step.action {
                    let shown = served.reply.map(|reply| machine.program.show_reply(reply.view(), &labels));
                    *outcome = Some(shown.unwrap_or(Outcome::Waits));
                }
            }
            Ok(Output::Stop(Stop::Return { .. })) if is_job => step.ending = Some(Ending::Finished),
            Ok(Output::Stop(Stop::Call { site, .. } | Stop::Return { site, .. })) => return Some(site),
            Ok(Output::Stop(Stop::Raised { exception })) => step.ending = Some(Ending::Raised(exception)),
            Err(Halt::Assertion { message, site }) => {
                step.ending = Some(Ending::Assertion { message, site: site.or(step.site) });
            }
            Err(Halt::Blocked | Halt::Error(_)) => {}
        }
        None
    }

    pub fn snapshot(&self, walk: &Walk) -> Snapshot {
        let Walk { machine, state, .. } = walk;
        let labels = |opaque| self.label(opaque);
        let (book, facts) = machine.book(state);
        let services =
            machine.spec.services.iter().zip(&state.services).enumerate().map(|(number, (service, part))| {
                let packed = machine.packed(part.shape, state.names(part.names).iter().copied());
                (service.name.clone(), machine.program.show_state(number, packed.view(), &labels))
            });
        let unmet = facts.settled.then(|| machine.unmet_goals(state).ok()).flatten().unwrap_or_default();
        let (attempts, late): (Vec<_>, Vec<_>) =
            walk.by_age().into_iter().partition(|&at| state.actors[at].duty.is_some());
        Snapshot {
            services: services.collect(),
            requests: machine.terms.standings(book),
            attempts: attempts.into_iter().map(|at| self.suspended(walk, at)).collect(),
            in_flight: late.into_iter().filter_map(|at| self.call(walk, at)).collect(),
            settled: facts.settled,
            unmet_goals: unmet.into_iter().map(|goal| machine.spec.predicates[goal].name.clone()).collect(),
        }
    }

    fn suspended(&self, walk: &Walk, at: usize) -> Suspended {
        let Walk { machine, state, .. } = walk;
        let character = &self.characters[walk.births[at] as usize];
        let mut locals = Vec::new();
        if let Phase::Calling { local, local_names, .. } = *machine.phase(state.actors[at].phase).0 {
            let packed = machine
                .packed(local, state.names(state.actors[at].names.split_at(local_names).0).iter().copied());
            locals = machine.program.show_local(packed.view(), &|opaque| self.label(opaque));
        }
        let mut blocked = true;
        machine.actor_steps(&mut state.clone(), at, 0, &mut |_, _| blocked = false);
        let site = character.site.unwrap_or_default();
        Suspended { attempt: character.attempt.clone(), site, call: self.call(walk, at), blocked, locals }
    }

    /// The call that an actor is about to make, or that it is.
    fn call(&self, walk: &Walk, at: usize) -> Option<Call> {
        let Walk { machine, state, .. } = walk;
        let names = state.actors[at].names;
        let (service, shape, names): (u16, ShapeId, Span) = match *machine.phase(state.actors[at].phase).0 {
            Phase::Calling { service, call, local_names, .. } => {
                (service, call, names.split_at(local_names).1)
            }
            Phase::Late { service, call, .. } => (service, call, names),
            Phase::Returning { .. } => return None,
        };
        let packed = machine.packed(shape, state.names(names).iter().copied());
        let (method, arguments) =
            machine.program.show_call(service.into(), packed.view(), &|opaque| self.label(opaque));
        Some(Call { service: machine.spec.services[service as usize].name.clone(), method, arguments })
    }

    fn label(&self, Opaque(name): Opaque) -> Value {
        self.labels.get(&name).cloned().unwrap_or_else(|| Value::symbol("random"))
    }
}

fn attempt(machine: &Machine, duty: Duty, number: usize) -> Attempt {
    let role = &machine.spec.roles[duty.role as usize];
    let request = duty.request.map(|request| machine.spec.requests[request as usize].label.clone());
    Attempt { name: Attempt::name_for(number), role: role.name.clone(), kind: role.kind, request }
}
