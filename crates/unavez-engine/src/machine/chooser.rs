//! Answers a front end's questions, one sequence of answers at a time, until all have been tried.

use std::sync::atomic::Ordering;

use super::branch::{Hints, Performed};
use super::facts::{Key, Order};
use super::{Faults, Machine};
use crate::env::{Env, Hint, Rival};
use crate::error::ModelError;
use crate::program::{Halt, Labels, Opaque};
use crate::reduction::operations::ONE_ORDER;
use crate::spec::{Deed, Target};
use crate::time::{Clock, Moment, Readings};
use crate::trace::{Access, Effect, Pick};
use crate::value::Value;

/// The most ways in which one execution can go.
const MAX_BRANCHES: usize = 100_000;
/// The most questions in one execution.
const MAX_CHOICES: usize = 1000;
/// An enumeration this short is finished even after a limit has ended the search.
const ALWAYS_FINISHED: usize = 256;

/// What an execution is given. Its opaque values are numbered from 0, and fresh ones follow them.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub service: Option<usize>,
    pub inputs: u32,
    pub identity: Option<u32>,
    /// Which inputs are running attempts, as bits. When that is not given, both answers are tried.
    pub running: Option<u32>,
    /// Whether loops over interchangeable operations are tried in every order.
    pub shuffles: bool,
}

/// What one execution asked and did.
#[derive(Default)]
pub struct Log {
    /// Each answer, with the number of answers that there were.
    pub choices: Vec<(u32, u32)>,
    pub faults: Faults,
    /// How many of the choices were of a fault that did not strike.
    pub spared: usize,
    /// What it was told by `running`.
    pub guards: Vec<(u32, bool)>,
    /// What it was told by `heard`.
    pub heard: Option<bool>,
    /// What it was told by `precedes`.
    pub order: Order,
    /// What it was told by `ranks_first`.
    pub ranks: Order,
    /// What it was told by the clock.
    pub readings: Option<Box<Readings>>,
    pub hints: Hints,
    pub tells_apart: bool,
    pub fresh: u32,
    /// The identity, if this execution was the first to ask for it.
    pub new_identity: Option<u32>,
    pub deeds: Vec<Performed>,
    /// With the service that reached each.
    pub bounds: Vec<(usize, String)>,
    /// Those that no step was known to reach.
    pub statements: Vec<u32>,
    pub reads: u64,
}

/// What only a trace needs.
#[derive(Clone, Default)]
pub struct Notes {
    pub faults: Vec<String>,
    pub picks: Vec<Pick>,
    pub accesses: Vec<Access>,
    pub effects: Vec<Effect>,
}

pub struct Chooser<'a> {
    machine: &'a Machine<'a>,
    setting: Setting,
    /// The first answers. The rest are 0.
    script: &'a [u32],
    labels: Option<Labels<'a>>,
    pub log: Log,
    pub notes: Notes,
}

impl<'a> Chooser<'a> {
    pub fn new(
        machine: &'a Machine,
        setting: Setting,
        script: &'a [u32],
        labels: Option<Labels<'a>>,
    ) -> Self {
        Self { machine, setting, script, labels, log: Log::default(), notes: Notes::default() }
    }
}

/// Runs `execute` once for each sequence of answers. It stops early at an error in the model, or
/// when a limit has ended the search.
pub fn every_way<T>(
    machine: &Machine,
    setting: Setting,
    mut execute: impl FnMut(&mut Chooser) -> Result<T, Halt>,
    mut each: impl FnMut(Log, Result<T, Halt>),
) {
    let mut script = Vec::new();
    for count in 0.. {
        let mut chooser = Chooser::new(machine, setting, &script, None);
        let mut result = execute(&mut chooser);
        let log = chooser.log;
        if count == MAX_BRANCHES {
            let error = ModelError::new(format!("one step can go more than {MAX_BRANCHES} ways"));
            result =
                Err(error.help("choose among fewer items, or spread the choices over several calls").into());
        }
        let certain = log.faults.count == 0
            && log.guards.is_empty()
            && log.heard.is_none()
            && log.order.0.is_empty()
            && log.readings.is_none();
        let open = log.choices.iter().rposition(|&(answer, count)| answer + 1 < count);
        let cut = machine.budget.poll().is_some() && open.is_some() && count >= ALWAYS_FINISHED;
        if cut {
            machine.truncated.store(true, Ordering::Relaxed);
        }
        let stop = cut || count == MAX_BRANCHES || certain && matches!(result, Err(Halt::Error(_)));
        if let Some(open) = open {
            script.clear();
            script.extend(log.choices[..=open].iter().map(|&(answer, _)| answer));
            script[open] += 1;
        }
        each(log, result);
        if stop || open.is_none() {
            break;
        }
    }
}

impl Clock for Chooser<'_> {
    fn now(&mut self) -> Opaque {
        let now = self.log.readings.as_ref().and_then(|it| it.now).unwrap_or_else(|| self.unique().0);
        self.log.readings.get_or_insert_default().now = Some(now);
        Opaque(now)
    }

    fn is_before(&mut self, early: Moment, late: Moment) -> Result<bool, Halt> {
        let asked = match self.log.readings.get_or_insert_default().question(early, late) {
            Ok(asked) => asked,
            Err(known) => return Ok(known),
        };
        let answer = self.choose(2)? == 0;
        self.log.readings.get_or_insert_default().guard.push(if answer { asked } else { asked.negated() });
        Ok(answer)
    }

    fn due(&mut self, moment: Moment) {
        self.log.readings.get_or_insert_default().note_due(moment);
    }

    fn ignore_duration(&mut self) {
        self.machine.coverage.ignores_durations.store(true, Ordering::Relaxed);
    }
}

impl Env for Chooser<'_> {
    fn choose(&mut self, count: usize) -> Result<usize, Halt> {
        if count <= 1 {
            return Ok(0);
        }
        if self.log.choices.len() == MAX_CHOICES {
            let error =
                ModelError::new(format!("this code makes more than {MAX_CHOICES} choices in one step"));
            return Err(error.help("a loop must end, or reach a call to a service").into());
        }
        let answer = self.script.get(self.log.choices.len()).copied().unwrap_or(0).min(count as u32 - 1);
        self.log.choices.push((answer, count as u32));
        Ok(answer as usize)
    }

    fn fault(&mut self, kind: &str) -> Result<bool, Halt> {
        if !self.machine.spec.allows(kind, self.setting.service) {
            return Ok(false);
        }
        // One fault past the budget shows whether the budget cuts anything off.
        if self.log.faults.count > self.machine.spec.max_faults {
            self.machine.faults_withheld.store(true, Ordering::Relaxed);
            return Ok(false);
        }
        if self.choose(2)? == 0 {
            self.log.spared += 1;
            return Ok(false);
        }
        self.log.faults = self.log.faults + self.machine.kinds.fault(kind)?;
        if self.recording() {
            self.notes.faults.push(kind.to_owned());
        }
        Ok(true)
    }

    fn unique(&mut self) -> Opaque {
        self.log.fresh += 1;
        Opaque(self.setting.inputs + self.log.fresh - 1)
    }

    fn attempt(&mut self) -> Opaque {
        if let Some(identity) = self.setting.identity.or(self.log.new_identity) {
            return Opaque(identity);
        }
        let identity = self.unique();
        self.log.new_identity = Some(identity.0);
        identity
    }

    fn running(&mut self, Opaque(attempt): Opaque) -> Result<bool, Halt> {
        if let Some(&(_, answer)) = self.log.guards.iter().find(|&&(asked, _)| asked == attempt) {
            return Ok(answer);
        }
        // No more can run than there are workers, which keeps a scan of many old owners cheap.
        let workers = || self.machine.spec.roles.iter().map(|role| role.workers).sum::<usize>();
        let answer = match self.setting.running.filter(|_| attempt < self.setting.inputs) {
            Some(running) => running >> attempt & 1 == 1,
            None => {
                self.log.guards.iter().filter(|(_, runs)| *runs).count() < workers() && self.choose(2)? == 0
            }
        };
        self.log.guards.push((attempt, answer));
        Ok(answer)
    }

    fn heard(&mut self) -> Result<bool, Halt> {
        let heard = self.log.heard.map_or_else(|| self.choose(2).map(|answer| answer == 0), Ok)?;
        Ok(*self.log.heard.insert(heard))
    }

    fn precedes(&mut self, key: Opaque, rival: Rival) -> Result<bool, Halt> {
        let key = Key::Opaque(key.0);
        let rival = match rival {
            Rival::Opaque(other) => Key::Opaque(other.0),
            Rival::Plain(bytes) => Key::Plain(bytes.into()),
        };
        if self.log.order.knows(&rival, &key) {
            return Ok(false);
        }
        if self.log.order.knows(&key, &rival) {
            return Ok(true);
        }
        // The first answer puts an opaque key after a plain one, and two opaque ones as they were asked about.
        let precedes = (self.choose(2)? == 0) == matches!(rival, Key::Opaque(_));
        let (low, high) = if precedes { (key, rival) } else { (rival, key) };
        self.log.order.add(low, high);
        Ok(precedes)
    }

    fn tells_apart(&mut self) {
        self.log.tells_apart = true;
    }

    fn ranks_first(&mut self, first: u32, second: u32) -> Result<bool, Halt> {
        let (first, second) = (Key::Opaque(first), Key::Opaque(second));
        if !self.setting.shuffles
            || self.log.ranks.knows(&first, &second)
            || self.machine.variant.is(ONE_ORDER)
        {
            return Ok(true);
        }
        if self.log.ranks.knows(&second, &first) {
            return Ok(false);
        }
        self.machine.shuffled.store(true, Ordering::Relaxed);
        let stays = self.choose(2)? == 0;
        let (low, high) = if stays { (first, second) } else { (second, first) };
        self.log.ranks.add(low, high);
        Ok(stays)
    }

    fn hint(&mut self, hint: Hint) {
        self.log.hints.set(hint, hint != Hint::LikeTimeout || self.log.choices.is_empty());
    }

    fn clock(&mut self) -> Option<&mut dyn Clock> {
        Some(self)
    }

    fn deed(&mut self, deed: Deed, target: Target) -> Result<(), Halt> {
        let (machine, service) = (self.machine, self.setting.service.expect("only a service performs deeds"));
        if deed == Deed::Act {
            machine.monitor.permit_action(service)?;
        }
        if self.recording() {
            let (request, part) = match target.request {
                Some(request) => (machine.spec.requests[request].label.clone(), target.name),
                None => (target.name.unwrap_or_default(), None),
            };
            self.notes.effects.push(Effect { deed, request, part });
        } else {
            // Renaming does not reach the facts that such a deed leaves.
            self.log.tells_apart |= target.request.is_some() && !target.opaques.is_empty();
            let names = target.opaques.iter().map(|opaque| opaque.0).collect();
            self.log.deeds.push(Performed { entry: machine.monitor.entry(service, deed, &target), names });
        }
        Ok(())
    }

    fn bound_reached(&mut self, what: &str) {
        self.log.bounds.extend(self.setting.service.map(|service| (service, what.to_owned())));
    }

    fn reads(&mut self, service: usize) {
        self.log.reads |= 1 << service;
    }

    fn reach(&mut self, statement: u32) {
        let known = self.machine.coverage.has_reached(statement);
        if !known && !self.log.statements.iter().rev().take(64).any(|&recent| recent == statement) {
            self.log.statements.push(statement);
        }
    }

    fn recording(&self) -> bool {
        self.labels.is_some()
    }

    fn label(&self, opaque: Opaque) -> Value {
        self.labels.map_or_else(|| Value::symbol("#"), |labels| labels(opaque))
    }

    fn note_pick(&mut self, pick: Pick) {
        self.notes.picks.push(pick);
    }

    fn note_access(&mut self, access: Access) {
        self.notes.accesses.push(access);
    }
}
