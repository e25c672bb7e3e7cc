//! Describes steps and states in the model's own terms.

use hashbrown::HashMap;

use super::cursor::Cursor;
use crate::machine::{
    Assignment, Edge, Faults, Instance, Location, Machine, Name, Output, Part, State, Transition,
};
use crate::program::{Halt, Opaque, Stop};
use crate::spec::{RoleKind, Site};
use crate::trace::{Action, Attempt, Call, Ending, Outcome, Snapshot, Step, Suspended, Transit};
use crate::value::Value;

/// An attempt or a late call, as a reader knows it.
#[derive(Clone)]
struct Participant {
    attempt: Attempt,
    /// The line where it stands.
    site: Option<Site>,
}

#[derive(Clone, Default)]
pub struct Tracer {
    /// By order of birth.
    participants: Vec<Participant>,
    attempts: usize,
    labels: HashMap<Name, Value>,
    random_values: u32,
    steps: usize,
}

impl Tracer {
    /// Describes the step from `cursor` to `after`, and moves on past it.
    pub fn trace(&mut self, cursor: &Cursor, after: &State, edge: &Edge) -> Step {
        self.steps += 1;
        let mut crashed = victims(cursor, edge.transition).into_iter();
        let who = crashed.next().or_else(|| self.introduce(cursor, after, edge));
        let participant = who.map(|who| &self.participants[who]);
        let mut step =
            Step::new(participant.map(|it| it.attempt.clone()), self.action(cursor, edge.transition));
        step.site = participant.and_then(|participant| participant.site);
        step.also_crashed = crashed.map(|who| self.participants[who].attempt.clone()).collect();
        step.process = match edge.transition {
            Transition::Restart { process } => Some(process),
            Transition::Event { slot, .. } => cursor.machine.slots.all()[usize::from(slot)].1,
            _ => None,
        }
        .map(|process| u32::from(process) + 1);
        for instance in [edge.served, edge.resumed].into_iter().flatten() {
            let now =
                instance.branch.readings().and_then(|it| it.now).map(|number| instance.name(after, number));
            self.labels.extend(now.map(|name| (name, Value::symbol(format!("now@{}", self.steps)))));
            for name in instance.fresh().filter(|&name| ![instance.new_identity(), now].contains(&Some(name)))
            {
                self.random_values += 1;
                self.labels.insert(name, Value::Random(self.random_values));
            }
            if let (Some(site), Some(who)) = (self.record(cursor.machine, after, instance, &mut step), who) {
                self.participants[who].site = Some(site);
            }
        }
        // Any other new name is that of a connection that the step has closed.
        if let Some(attempt) = &step.attempt {
            for name in cursor.state.next_name..after.next_name {
                self.labels.entry(name).or_insert_with(|| Value::Attempt(attempt.name.clone()));
            }
        }
        let built_in = match edge.transition {
            Transition::Call { transit: Transit::LostReply, .. } => Faults::LOST_REPLY,
            _ if edge.served.is_some() => Faults::NONE,
            _ => edge.faults,
        };
        step.faults.extend(cursor.machine.kinds.names(built_in.kinds));
        step
    }

    /// Finds the step's participant, and adds whoever the step brings into being.
    fn introduce(&mut self, cursor: &Cursor, after: &State, edge: &Edge) -> Option<usize> {
        let who = if let Transition::Start(assignment) = edge.transition {
            let attempt = attempt(cursor.machine, assignment, self.attempts);
            self.participants.push(Participant { attempt, site: None });
            self.attempts += 1;
            self.participants.len() - 1
        } else {
            cursor.births[edge.transition.actor()?] as usize
        };
        let late = after.actors().get(cursor.births.len()).filter(|_| edge.transition.actor().is_some());
        if late.is_some() {
            self.participants.push(self.participants[who].clone());
        }
        let asked = [edge.served, edge.resumed].into_iter().flatten().filter_map(|it| it.new_identity());
        for identity in asked.chain(late.and_then(|late| late.identity)) {
            self.labels.insert(identity, Value::Attempt(self.participants[who].attempt.name.clone()));
        }
        Some(who)
    }

    fn action(&self, cursor: &Cursor, transition: Transition) -> Action {
        let Cursor { machine, state, .. } = cursor;
        let call = |actor: u32| self.call(cursor, actor as usize).expect("the actor calls");
        match transition {
            Transition::Start(_) => Action::Start,
            Transition::Call { actor, transit } => Action::Call { call: call(actor), transit, outcome: None },
            Transition::Pause { .. } => Action::Pause,
            Transition::Wake { actor } => {
                match *machine.location(state.actors()[actor as usize].location).0 {
                    Location::Sleeping { duration, .. } => Action::Sleep { duration },
                    _ => unreachable!("the actor sleeps"),
                }
            }
            Transition::Arrive { actor } => Action::Arrive { call: call(actor), outcome: None },
            Transition::Crash { .. } | Transition::Restart { .. } => Action::Crash,
            Transition::GiveUp { request } => {
                Action::GiveUp { request: machine.spec.requests[usize::from(request)].label.clone() }
            }
            Transition::Event { slot, event } => {
                let service = &machine.spec.services[usize::from(machine.slots.all()[usize::from(slot)].0)];
                Action::Event { service: service.name.clone(), event: service.events[event as usize].clone() }
            }
            Transition::Return { actor, .. } => {
                match *machine.location(state.actors()[actor as usize].location).0 {
                    Location::Returning { answer, .. } => Action::Return { answer },
                    _ => unreachable!("the actor returns"),
                }
            }
        }
    }

    /// Adds what an execution did to the step. Returns the line where an attempt stopped.
    fn record(&self, machine: &Machine, after: &State, instance: Instance, step: &mut Step) -> Option<Site> {
        let labels = |Opaque(number)| self.label(Opaque(instance.name(after, number)));
        let (notes, output) = machine.record(instance, &labels);
        step.faults.extend(notes.faults);
        step.picks.extend(notes.picks);
        if !matches!(output, Err(Halt::Blocked)) {
            step.accesses.extend(notes.accesses);
        }
        if !instance.branch.deeds().is_empty() {
            step.effects.extend(notes.effects);
        }
        let is_job = step.attempt.as_ref().is_some_and(|attempt| attempt.kind == RoleKind::Job);
        let mut reply = None;
        match output {
            Ok(Output::Served(served)) => reply = Some(served.reply),
            Err(Halt::Blocked) => reply = Some(None),
            Ok(Output::Stop(Stop::Return { .. })) if is_job => step.ending = Some(Ending::Finished),
            Ok(Output::Stop(
                Stop::Call { site, .. } | Stop::Sleep { site, .. } | Stop::Return { site, .. },
            )) => return Some(site),
            Ok(Output::Stop(Stop::Raised { exception, site, .. })) => {
                (step.ending, step.raised_at) = (Some(Ending::Raised(exception)), site);
            }
            Err(Halt::Assertion { message, site }) => {
                step.ending = Some(Ending::Assertion { message, site: site.or(step.site) });
            }
            Err(Halt::Error(_)) => {}
        }
        if let (Some(reply), Action::Call { outcome, .. } | Action::Arrive { outcome, .. }) =
            (reply, &mut step.action)
        {
            *outcome =
                Some(reply.map_or(Outcome::Waits, |reply| machine.program.show_reply(reply.view(), &labels)));
        }
        None
    }

    pub fn snapshot(&self, cursor: &Cursor) -> Snapshot {
        let Cursor { machine, state, .. } = cursor;
        let (spec, (ledger, status)) = (machine.spec, machine.ledger(state));
        let mut slots: Vec<_> = machine.slots.all().iter().zip(state.services()).collect();
        slots.sort_by_key(|&(&slot, _)| slot);
        let services = slots.into_iter().map(|(&(service, process), &part)| {
            let (name, packed) = (&spec.services[usize::from(service)].name, machine.packed(state, part));
            let copy =
                process.filter(|_| spec.processes > Some(1)).map(|process| format!("{name}@{}", process + 1));
            let fields =
                machine.program.show_state(service.into(), packed.view(), &|opaque| self.label(opaque));
            (copy.unwrap_or_else(|| name.clone()), fields)
        });
        let unmet = status.settled.then(|| machine.unmet_goals(state).ok()).flatten().unwrap_or_default();
        let present = cursor.by_age().into_iter().filter(|&at| !state.actors()[at].is_gone());
        let (attempts, late): (Vec<_>, Vec<_>) =
            present.partition(|&at| state.actors()[at].assignment.is_some());
        Snapshot {
            services: services.collect(),
            requests: machine.monitor.standings(ledger),
            attempts: attempts.into_iter().map(|at| self.suspended(cursor, at)).collect(),
            in_flight: late.into_iter().filter_map(|at| self.call(cursor, at)).collect(),
            settled: status.settled,
            unmet_goals: unmet.into_iter().map(|goal| spec.predicates[goal].name.clone()).collect(),
        }
    }

    fn suspended(&self, cursor: &Cursor, at: usize) -> Suspended {
        let Cursor { machine, state, .. } = cursor;
        let participant = &self.participants[cursor.births[at] as usize];
        let locals = machine.variables(&state.actors()[at]).map_or_else(Vec::new, |part| {
            machine.program.show_local(machine.packed(state, part).view(), &|opaque| self.label(opaque))
        });
        let mut blocked = true;
        machine.actor_steps(&mut state.clone(), at, 0, &mut |_, _| blocked = false);
        let site = participant.site.unwrap_or_default();
        Suspended { attempt: participant.attempt.clone(), site, call: self.call(cursor, at), blocked, locals }
    }

    /// The call that an actor is about to make, or that it is.
    fn call(&self, cursor: &Cursor, at: usize) -> Option<Call> {
        let Cursor { machine, state, .. } = cursor;
        let names = state.actors()[at].names;
        let (service, shape, names) = match *machine.location(state.actors()[at].location).0 {
            Location::Calling { service, call, local_names, .. } => {
                (service, call, names.split_at(local_names).1)
            }
            Location::Late { service, call, .. } => (service, call, names),
            Location::Returning { .. } => return None,
            Location::Sleeping { duration, .. } => {
                let arguments = vec![Value::symbol(duration.to_string())];
                return Some(Call { service: "time".to_owned(), method: "sleep".to_owned(), arguments });
            }
        };
        let packed = machine.packed(state, Part { shape, names });
        let (method, arguments) =
            machine.program.show_call(service.into(), packed.view(), &|opaque| self.label(opaque));
        Some(Call { service: machine.spec.services[usize::from(service)].name.clone(), method, arguments })
    }

    fn label(&self, Opaque(name): Opaque) -> Value {
        self.labels.get(&name).cloned().unwrap_or_else(|| Value::symbol("random"))
    }
}

/// The participants that vanish when a process crashes, oldest first.
fn victims(cursor: &Cursor, transition: Transition) -> Vec<usize> {
    let Transition::Restart { process } = transition else { return Vec::new() };
    let inside = |&at: &usize| cursor.state.actors()[at].assignment.is_some_and(|it| it.process == process);
    cursor.by_age().into_iter().filter(inside).map(|at| cursor.births[at] as usize).collect()
}

fn attempt(machine: &Machine, assignment: Assignment, number: usize) -> Attempt {
    let (spec, role) = (machine.spec, &machine.spec.roles[usize::from(assignment.role)]);
    Attempt {
        name: Attempt::name_for(number),
        role: role.name.clone(),
        kind: role.kind,
        request: assignment.request.map(|request| spec.requests[usize::from(request)].label.clone()),
        process: spec.processes.map(|_| u32::from(assignment.process) + 1),
    }
}
