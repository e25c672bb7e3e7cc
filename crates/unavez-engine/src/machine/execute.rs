//! Runs the front end's code, once for each different input.
//!
//! An execution sees its opaque values numbered by first mention. They can only be compared, so one
//! cached result serves every state that differs only in names. Who is running and how keys sort are
//! not part of the key: every answer is cached, each branch with the answers that it rests on. Only an event is
//! told who is running, since most ask that of every attempt that their service knows.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::branch::{Branch, Details, End, Instance, Rare};
use super::chooser::{Chooser, Log, Notes, Setting, every_way};
use super::predicates::number;
use super::{Assignment, Location, LocationId, Machine, Name, Owner, Part, ShapeId, Span, State};
use crate::env::{Env, Hint};
use crate::program::{Halt, Labels, Opaque, Served, Stop, View};
use crate::reduction::Mutant;
use crate::spec::RoleKind;

pub const IGNORES_RUNNING: Mutant = Mutant("the cache takes the first answer of `running` for all");
pub const IGNORES_CALLER: Mutant = Mutant("the cache leaves out who is calling");

/// The aliasing of inputs that mention no identity, and whose second value has no opaque places.
pub const UNALIASED: u32 = 0;

/// Some code and its inputs, without their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Start(Assignment),
    Resume {
        location: LocationId,
        reply: Option<ShapeId>,
        shuffles: bool,
    },
    Serve {
        state: ShapeId,
        call: ShapeId,
    },
    /// `running` has a bit for each of the state's names, unless there are too many.
    Event {
        state: ShapeId,
        event: u32,
        running: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub code: Code,
    /// The caller's number plus one, or 0; then the number of each name of the second value.
    /// The names of the first value are 0, 1, 2...
    pub aliasing: u32,
}

/// The names that an execution is given.
#[derive(Clone, Copy, Default)]
pub struct Inputs {
    /// Of the service's state, or the attempt's variables.
    pub first: Span,
    /// Of the call, or the reply.
    pub second: Span,
    pub identity: Option<Name>,
    /// Whether the attempt that has that identity, or would get it, is running.
    pub alive: bool,
}

/// An event that may do something in some state of its service.
#[derive(Clone, Copy)]
pub struct Enabled {
    pub(super) code: Code,
    /// A lower bound on those that it takes.
    pub(super) faults: u32,
    pub is_like_timeout: bool,
}

pub type Recording = (Notes, Result<Output, Halt>);

/// What the front end returned.
#[derive(Clone)]
pub enum Output {
    Stop(Stop),
    Served(Served),
}

impl Machine<'_> {
    /// Calls `each` for every way in which `code` can go from this state with at most `allowance`
    /// faults. Whatever `each` does to the state is taken back.
    #[inline]
    pub(super) fn execute<'m>(
        &'m self,
        state: &mut State,
        code: Code,
        inputs: Inputs,
        allowance: u32,
        mut each: impl FnMut(&mut State, Instance<'m>),
    ) {
        // The few names that this adds stay in the pool until the enclosing step is taken back.
        let (names, aliasing) = self.aliasing(state, inputs);
        let key = Key { code, aliasing };
        let (execution, branches) = if self.variant.is_plain() {
            let running = self.running(state, names);
            let (execution, branches) = self.executions.keep(key, self.explore(key, running));
            (execution, &branches[..])
        } else {
            self.branches(key)
        };
        for (number, branch) in (0..).zip(branches) {
            let instance =
                Instance { branch, number, execution, inputs: names, first_fresh: state.next_name };
            if branch.faults.count > allowance || !self.guards_hold(state, instance, inputs.alive) {
                continue;
            }
            state.trying(|state| {
                state.next_name += branch.fresh;
                let mut is_step = !matches!(branch.end, End::Blocked);
                if let Some(rare) = branch.rare().filter(|rare| !rare.order.0.is_empty()) {
                    let Some(news) = self.learn_order(state, instance, &rare.order) else { return };
                    is_step &= news || !rare.only_orders;
                }
                if !branch.used.load(Ordering::Relaxed) {
                    self.coverage.take(branch);
                }
                if is_step {
                    each(state, instance);
                }
            });
        }
    }

    /// The number of an execution, and every way in which it can go.
    #[inline]
    pub(super) fn branches(&self, key: Key) -> (u32, &[Branch]) {
        let (execution, branches) = self.executions.find_or(&key, || (key, self.explore(key, None)));
        (execution, branches)
    }

    /// Most events have nothing to do in most states, and this saves looking at each of them every time.
    /// One that waits is listed all the same if it reaches a line that is new.
    #[inline]
    pub(super) fn enabled_events(&self, state: &State, service: Part) -> &[Enabled] {
        let key @ (shape, running) = (service.shape, self.running(state, service.names));
        let events = || 0..self.spec.services[self.service(shape)].events.len() as u32;
        let list = || {
            events().filter_map(|event| self.probe(Code::Event { state: shape, event, running })).collect()
        };
        self.enabled_events.find_or(&key, || (key, list())).1
    }

    /// Which of some names are those of running attempts, as bits.
    #[inline]
    fn running(&self, state: &State, names: Span) -> Option<u32> {
        let is_running = |&name: &Name| state.is_running(name) || self.variant.is(IGNORES_RUNNING);
        let bits =
            || state.names(names).iter().rev().fold(0, |bits, it| bits << 1 | u32::from(is_running(it)));
        (names.len <= u32::BITS).then(bits)
    }

    /// An event's other ways are not tried if the first shows enough.
    fn probe(&self, code: Code) -> Option<Enabled> {
        if self.variant.is_plain() {
            return Some(Enabled { code, faults: 0, is_like_timeout: false });
        }
        let key = Key { code, aliasing: UNALIASED };
        let (setting, names, _) = self.setting(key);
        let mut chooser = Chooser::new(self, setting, &[], None);
        let is_blocked = matches!(self.run(key.code, &names, &[], &mut chooser), Err(Halt::Blocked));
        let Log { statements, choices, spared, hints, tells_apart, .. } = chooser.log;
        let faults = if is_blocked && statements.is_empty() && choices.len() == spared && !tells_apart {
            (spared > 0).then_some(1)
        } else {
            let branches = self.branches(key).1.iter();
            let telling = branches.filter(|it| !matches!(it.end, End::Blocked) || it.rare().is_some());
            telling.map(|branch| branch.faults.count).min()
        };
        Some(Enabled { code, faults: faults?, is_like_timeout: hints.has(Hint::LikeTimeout) })
    }

    /// Runs a branch again, for a trace. `labels` takes the execution's own numbers.
    /// A report tells the same few steps many times, so those without opaque values are kept.
    pub fn record(&self, instance: Instance, labels: Labels) -> Recording {
        if instance.inputs.len + instance.branch.fresh > 0 {
            return self.run_again(instance, labels);
        }
        let key = (instance.execution, instance.number);
        self.recordings.find_or(&key, || (key, self.run_again(instance, labels))).1.clone()
    }

    fn run_again(&self, instance: Instance, labels: Labels) -> Recording {
        let key = *self.executions.key(instance.execution);
        let script = instance.branch.details.as_ref().map_or(&[][..], |details| &details.choices);
        let (setting, first, second) = self.setting(key);
        let mut chooser = Chooser::new(self, setting, script, Some(labels));
        let output = self.run(key.code, &first, &second, &mut chooser);
        (chooser.notes, output)
    }

    /// The distinct names of the inputs, and how they coincide.
    #[inline]
    fn aliasing(&self, state: &mut State, inputs: Inputs) -> (Span, u32) {
        let identity = inputs.identity.filter(|_| !self.variant.is(IGNORES_CALLER));
        if inputs.second.len == 0 && identity.is_none() {
            return (inputs.first, UNALIASED);
        }
        let mut seen = SmallVec::from_slice(state.names(inputs.first));
        let mut aliasing = SmallVec::<[u32; 8]>::from_elem(0, 1);
        aliasing.extend(state.names(inputs.second).iter().map(|&name| number(&mut seen, name)));
        aliasing[0] = identity.map_or(0, |name| number(&mut seen, name) + 1);
        let names = if seen.len() == inputs.first.len as usize { inputs.first } else { state.span(seen) };
        (names, self.intern_aliasing(&aliasing))
    }

    /// Whether the branch rests on true answers of `running`.
    #[inline]
    fn guards_hold(&self, state: &State, instance: Instance, alive: bool) -> bool {
        let Some(details) = &instance.branch.details else { return true };
        let running = |number| match instance.branch.new_identity {
            _ if self.variant.is(IGNORES_RUNNING) => true,
            Some(own) if own == number => alive,
            _ => state.is_running(instance.name(state, number)),
        };
        details.guards.iter().all(|&(number, answer)| running(number) == answer)
    }

    fn explore(&self, key: Key, running: Option<u32>) -> Box<[Branch]> {
        let (setting, first, second) = self.setting(key);
        let mut branches = Vec::with_capacity(1);
        let run = |chooser: &mut Chooser| self.run(key.code, &first, &second, chooser);
        every_way(self, Setting { running: running.or(setting.running), ..setting }, run, |log, output| {
            branches.push(self.branch(key.code, log, output));
        });
        if let Code::Serve { state, .. } | Code::Event { state, .. } = key.code
            && branches.iter().any(|branch| !matches!(branch.end, End::Blocked))
        {
            branches.iter_mut().for_each(|branch| self.keep_order_that_blocks(branch, state));
        }
        branches.into()
    }

    /// An order in which a method waits may leave the run stuck, so deciding on it has to be a step.
    fn keep_order_that_blocks(&self, branch: &mut Branch, state: ShapeId) {
        let Some(details) = branch.details.as_mut().filter(|_| matches!(branch.end, End::Blocked)) else {
            return;
        };
        let Some(rare) = details.rare.as_mut().filter(|rare| !rare.order.0.is_empty()) else { return };
        let state_names = self.shape(state).names;
        (rare.only_orders, details.names) = (true, (0..state_names).collect());
        branch.end = End::Served { state, state_names, reply: None };
    }

    fn setting(&self, key: Key) -> (Setting, Vec<Opaque>, Vec<Opaque>) {
        let (service, count) = match key.code {
            Code::Start(_) => (None, 0),
            Code::Resume { location, .. } => (None, self.shape(self.local(location)).names),
            Code::Serve { state, .. } | Code::Event { state, .. } => {
                (Some(self.service(state)), self.shape(state).names)
            }
        };
        let (identity, second) = self.aliasings.key(key.aliasing).split_first().expect("it names the caller");
        let inputs = second.iter().map(|number| number + 1).fold(count.max(*identity), u32::max);
        let setting = Setting {
            service,
            inputs,
            identity: identity.checked_sub(1),
            running: if let Code::Event { running, .. } = key.code { running } else { None },
            shuffles: matches!(key.code, Code::Resume { shuffles: true, .. }),
        };
        (setting, (0..count).map(Opaque).collect(), second.iter().copied().map(Opaque).collect())
    }

    fn run(
        &self,
        code: Code,
        first: &[Opaque],
        second: &[Opaque],
        env: &mut dyn Env,
    ) -> Result<Output, Halt> {
        let first = |shape| View { bytes: &self.shape(shape).bytes, opaques: first };
        let second = |shape| View { bytes: &self.shape(shape).bytes, opaques: second };
        let program = self.program;
        Ok(match code {
            Code::Start(Assignment { role, request, .. }) => {
                Output::Stop(program.start(role.into(), request.map(usize::from), env)?)
            }
            Code::Resume { location, reply, .. } => {
                Output::Stop(program.resume(first(self.local(location)), reply.map(second), env)?)
            }
            Code::Serve { state, call } => {
                Output::Served(program.serve(self.service(state), first(state), second(call), env)?)
            }
            Code::Event { state, event, .. } => {
                let state = program.event(self.service(state), event as usize, first(state), env)?;
                Output::Served(Served { state, reply: None, error_if_late: None })
            }
        })
    }

    fn branch(&self, code: Code, log: Log, output: Result<Output, Halt>) -> Branch {
        if log.tells_apart {
            self.tell_apart();
        }
        let is_private = log.deeds.is_empty() && log.guards.is_empty() && log.order.0.is_empty();
        let (mut hints, may_commute) =
            (log.hints, is_private && log.faults.count == 0 && log.heard.is_none());
        hints.set(Hint::Commutes, may_commute && hints.has(Hint::Commutes));
        let mut details = Details {
            choices: log.choices.iter().map(|&(answer, _)| answer).collect(),
            guards: log.guards.into(),
            ..Details::default()
        };
        let mut rare =
            Rare { order: log.order, readings: log.readings, statements: log.statements, ..Rare::default() };
        let numbers =
            |first: &[Opaque], second: &[Opaque]| first.iter().chain(second).map(|opaque| opaque.0).collect();
        let end = match (output, code) {
            (Err(Halt::Blocked), _) => End::Blocked,
            (Err(Halt::Assertion { .. }), _) => End::Assertion,
            (Err(Halt::Error(error)), _) => End::Error(error),
            (Ok(Output::Stop(stop)), _) => {
                match &stop {
                    Stop::Call { local, call, .. } => details.names = numbers(&local.opaques, &call.opaques),
                    Stop::Sleep { local, .. } => details.names = numbers(&local.opaques, &[]),
                    Stop::Return { .. } | Stop::Raised { .. } => {}
                }
                self.stopped(self.assignment(code), &stop)
            }
            (
                Ok(Output::Served(served)),
                Code::Serve { state: before, .. } | Code::Event { state: before, .. },
            ) => {
                let names = &served.state.opaques;
                let state = self.intern(self.shape(before).owner, &served.state);
                let same =
                    state == before && names.iter().zip(0..).all(|(opaque, number)| opaque.0 == number);
                details.names = numbers(names, served.reply.as_ref().map_or(&[], |reply| &reply.opaques));
                details.deeds = log.deeds.into();
                (rare.bounds, rare.error_if_late) = (log.bounds, served.error_if_late);
                if same && served.reply.is_none() && details.deeds.is_empty() {
                    End::Blocked
                } else {
                    let reply = served.reply.map(|reply| self.intern(Owner::Message, &reply));
                    End::Served { state, state_names: names.len() as u32, reply }
                }
            }
            (Ok(Output::Served(_)), _) => unreachable!("only a service serves"),
        };
        details.rare = (rare != Rare::default()).then(|| Box::new(rare));
        let details = (details != Details::default()).then(|| Box::new(details));
        Branch {
            end,
            faults: log.faults,
            heard: log.heard,
            is_shuffled: !log.ranks.0.is_empty(),
            hints,
            fresh: log.fresh,
            new_identity: log.new_identity,
            used: false.into(),
            details,
        }
    }

    fn stopped(&self, assignment: Assignment, stop: &Stop) -> End {
        let location = match *stop {
            Stop::Raised { ref class, site, .. } => {
                return End::Raised(self.coverage.exception(assignment.role, class, site));
            }
            Stop::Return { .. } if self.spec.roles[usize::from(assignment.role)].kind == RoleKind::Job => {
                return End::Finished;
            }
            Stop::Return { answer, .. } => Location::Returning { assignment, answer },
            Stop::Sleep { duration, ref local, .. } => Location::Sleeping {
                assignment,
                local: self.intern(Owner::Role(assignment.role), local),
                duration,
            },
            Stop::Call { service, ref call, ref local, site, inert } => Location::Calling {
                assignment,
                service: service as u16,
                call: self.intern(Owner::Message, call),
                local: self.intern(Owner::Role(assignment.role), local),
                local_names: local.opaques.len() as u32,
                site,
                inert,
            },
        };
        End::Stopped(self.intern_location(location))
    }

    fn assignment(&self, code: Code) -> Assignment {
        match code {
            Code::Start(assignment) => assignment,
            Code::Resume { location, .. } => {
                self.location(location).0.assignment().expect("only an attempt resumes")
            }
            Code::Serve { .. } | Code::Event { .. } => unreachable!("only an attempt stops"),
        }
    }

    fn local(&self, location: LocationId) -> ShapeId {
        let (Location::Calling { local, .. } | Location::Sleeping { local, .. }) = *self.location(location).0
        else {
            unreachable!("only a caller resumes")
        };
        local
    }

    fn service(&self, state: ShapeId) -> usize {
        let Owner::Service(service) = self.shape(state).owner else {
            unreachable!("this is a service's state")
        };
        service.into()
    }
}
