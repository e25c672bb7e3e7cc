//! The state of an attempt, and how its calls go to the engine and their replies come back.

use std::collections::BTreeMap;

use unavez_engine::{Env, Halt, Opaque, Packed, RoleKind, Stop, View};
use unavez_lang::{Invocation, Progress, Session};

use super::ambient::sorted;
use super::errand::{Errand, Moment};
use super::probe::Taint;
use super::stored::Stored;
use super::tree::{History, Origin};
use super::{Duty, Input, Reply, Revision, Sent};
use crate::contracts::{self, Arguments};
use crate::envelope::{Manner, Receipt};
use crate::mistakes;
use crate::program::Model;
use crate::service::Message;
use crate::value::AnyValue;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Local {
    pub(super) history: History,
    /// Whether the history's last pause is final, and the calls that it let go of are among the orphans.
    pub(super) is_adopted: bool,
    /// Whether it is decided that no further delay led to that pause.
    pub(super) is_on_time: bool,
    /// The replies that are on their way back.
    pub(super) held: Vec<Reply>,
    /// The calls that nobody waits for, and that have yet to arrive.
    pub(super) orphans: Vec<Orphan>,
    /// How many timers have fired during a slow call.
    pub(super) ticks: u8,
    sending: Option<Sending>,
    /// The seed that it has drawn, and its last reading of the clock.
    seed: Option<u32>,
    reading: Option<Moment>,
    /// What of those a service may have kept.
    stored: Stored,
    /// What the clients of the model language's services keep, unless that is nothing.
    sessions: BTreeMap<usize, Session>,
    /// How many of the opaque values are in replies that its code has had.
    named: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Orphan {
    pub message: Message,
    pub taint: Taint,
    /// It was detached, not cancelled.
    pub is_wanted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Call(Sent),
    Orphan(Orphan),
    Errand(Errand),
}

/// The call that the engine has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Sending {
    purpose: Purpose,
    is_slow: bool,
    /// For a service of the model language, its suspended client: the bytes, and each opaque value's place.
    client: Option<(Vec<u8>, Vec<usize>)>,
}

/// An attempt while it takes a step.
pub(crate) struct Attempt<'a> {
    pub(super) model: &'a Model,
    pub(super) local: Local,
    opaques: Vec<Opaque>,
    /// Its last call could not run yet.
    pub(super) has_waited: bool,
    /// Its last call takes until a timer fires.
    pub(super) is_paused: bool,
}

impl Local {
    /// What the attempt has been told.
    pub fn replies(&self) -> String {
        format!("{:?}", self.history)
    }

    pub(super) fn leave_clock(&mut self) -> Option<Errand> {
        let reading = self.reading.take()?;
        let is_stored = self.stored.taint().time;
        self.stored.forget_time();
        Some(Errand::LeaveClock(is_stored.then_some(reading)))
    }

    pub(super) fn return_seed(&mut self) -> Option<Errand> {
        self.seed.take().filter(|_| !self.stored.taint().random).map(Errand::ReturnSeed)
    }
}

impl<'a> Attempt<'a> {
    pub fn start(model: &'a Model, duty: Duty, env: &mut dyn Env) -> Result<Stop, Halt> {
        let history = model.tree.extend(model, Origin::Start(duty))?;
        let (is_adopted, is_on_time, held, orphans, ticks, sending, seed, reading, stored, sessions, named) =
            Default::default();
        let local = Local {
            history,
            is_adopted,
            is_on_time,
            held,
            orphans,
            ticks,
            sending,
            seed,
            reading,
            stored,
            sessions,
            named,
        };
        Self { model, local, opaques: Vec::new(), has_waited: false, is_paused: false }.advance(None, env)
    }

    pub fn resume(
        model: &'a Model,
        local: View,
        reply: Option<View>,
        env: &mut dyn Env,
    ) -> Result<Stop, Halt> {
        let mut this = Self {
            model,
            local: model.values.unpack(local.bytes),
            opaques: local.opaques.to_vec(),
            has_waited: false,
            is_paused: false,
        };
        let mut sending = this.local.sending.take().expect("an attempt is suspended at a call");
        let client = sending.client.take().map(|(bytes, places)| Packed {
            bytes,
            opaques: places.iter().map(|&at| local.opaques[at]).collect(),
        });
        this.opaques.truncate(this.local.named);
        let (receipt, reply) = reply.map(Receipt::open).unzip();
        this.is_paused = receipt.is_some_and(|receipt| receipt.is_paused);
        if receipt.is_some_and(|receipt| !receipt.has_run) {
            // A cancelled call that would have had to wait is cancelled in the service too.
            this.local.orphans.extend(match sending.purpose {
                Purpose::Orphan(orphan) => Some(orphan).filter(|orphan| orphan.is_wanted),
                _ => None,
            });
            this.has_waited = true;
            return this.advance(None, env);
        }
        let message = this.message(&sending.purpose)?;
        let (taint, kind) =
            (this.taint(&sending.purpose), model.spec.roles[this.local.history.duty.role].kind);
        this.local.stored.note(message.service, taint, receipt.map(|it| it.states), kind == RoleKind::Job);
        sending.is_slow |= reply.is_none() || this.is_paused;
        let Some(client) = client else {
            return this.received(sending, reply.map(|reply| model.values.unpack(reply.bytes)), env);
        };
        let progress = model.hosted(message.service).go_on(client.view(), reply, &mut this.opaques, env);
        this.follow(sending, &message, progress, env)
    }

    pub(super) fn send(mut self, purpose: Purpose, env: &mut dyn Env) -> Result<Stop, Halt> {
        let (model, message) = (self.model, self.message(&purpose)?);
        if let Purpose::Orphan(orphan) = &purpose {
            let at = self.local.orphans.iter().position(|it| it == orphan);
            self.local.orphans.remove(at.expect("it is one of them"));
        }
        let sending = Sending { purpose, is_slow: false, client: None };
        if self.local.named > 0 && contracts::has_a_name(&message.method) {
            return Err(model.at(message.place, mistakes::name_in_value()).into());
        }
        if message.method.run.is_some() {
            let call = Packed { bytes: model.values.pack(message.method.clone()), opaques: Vec::new() };
            return self.stop(sending, &message, call, message.inert);
        }
        let given: &Arguments = message.method.arguments.get();
        let arguments = given.resolve(&model.requests).map_err(|mistake| model.at(message.place, mistake))?;
        let call =
            Invocation { method: message.method.name, arguments: &arguments, in_block: given.in_block };
        let session = self.local.sessions.get(&message.service).cloned().unwrap_or_default();
        let progress = model.hosted(message.service).call(&call, &session, &mut self.opaques, env);
        self.follow(sending, &message, progress, env)
    }

    /// Goes on as far as a service's client has come.
    fn follow(
        mut self,
        mut sending: Sending,
        message: &Message,
        progress: Result<Progress, Halt>,
        env: &mut dyn Env,
    ) -> Result<Stop, Halt> {
        self.local.named = self.opaques.len();
        match progress.map_err(|halt| self.model.here(Some(message.place), halt))? {
            Progress::Sends { call, client, inert } => {
                let places = client.opaques.iter().map(|opaque| {
                    self.opaques.iter().position(|known| known == opaque).unwrap_or_else(|| {
                        self.opaques.push(*opaque);
                        self.opaques.len() - 1
                    })
                });
                sending.client = Some((client.bytes, places.collect()));
                self.stop(sending, message, call, inert)
            }
            Progress::Ends(result, session) => {
                self.local.sessions.insert(message.service, session);
                self.local.sessions.retain(|_, session| *session != Session::default());
                self.received(sending, Some(AnyValue::new(result)), env)
            }
        }
    }

    fn stop(mut self, sending: Sending, message: &Message, call: Packed, inert: bool) -> Result<Stop, Halt> {
        let (local, pause) = (&self.local, &self.local.history.pause);
        // The engine suspends the whole attempt at a call that waits, which is right only if it has no more to do.
        let (is_awaited, has_timer) = (matches!(sending.purpose, Purpose::Call(_)), self.has_timer()?);
        let is_alone = pause.waiting.len() == 1 && local.orphans.is_empty() && !has_timer;
        let manner = Manner {
            may_block: is_awaited && is_alone,
            is_timed: is_awaited && has_timer && !self.model.spec.services[message.service].local,
            is_watched: self.taint(&sending.purpose) != Taint::default()
                || local.stored.watches(message.service),
        };
        self.local.sending = Some(sending);
        let local = Packed { bytes: self.model.values.pack(self.local), opaques: self.opaques };
        Ok(Stop::Call {
            service: message.service,
            call: manner.seal(call),
            local,
            site: self.model.sources.site(message.place),
            inert,
        })
    }

    /// `None` is a timeout.
    fn received(
        mut self,
        sending: Sending,
        value: Option<AnyValue>,
        env: &mut dyn Env,
    ) -> Result<Stop, Halt> {
        let input = match (sending.purpose, value) {
            (Purpose::Call(sent), value) => {
                self.local.held.push(Reply { sent, value, is_slow: sending.is_slow });
                self.local.held = sorted(self.local.held);
                None
            }
            (Purpose::Errand(Errand::DrawSeed), Some(seed)) => {
                self.local.seed = Some(*seed.get());
                Some(Input::Revise(Revision::Seed(*seed.get())))
            }
            (Purpose::Errand(Errand::Stall), Some(stalls)) => self.unpaid_delay(*stalls.get(), env)?,
            (Purpose::Errand(Errand::ReadClock(_)), Some(now)) => {
                self.local.reading = Some(*now.get());
                Some(Input::Time(now.get::<Moment>().0))
            }
            (Purpose::Errand(Errand::FindProcess), Some(number)) => match *number.get::<Option<u32>>() {
                Some(number) => Some(Input::Number(number as usize)),
                None => return self.send(Purpose::Errand(Errand::NumberProcess), env),
            },
            (Purpose::Errand(Errand::NumberProcess), Some(number)) => {
                return self.send(Purpose::Errand(Errand::StartProcess(*number.get())), env);
            }
            (Purpose::Errand(Errand::StartProcess(_)), Some(number)) => {
                Some(Input::Number(*number.get::<u32>() as usize))
            }
            _ => None,
        };
        self.advance(input, env)
    }

    fn message(&self, purpose: &Purpose) -> Result<Message, Halt> {
        match purpose {
            Purpose::Call(Sent { message, .. }) | Purpose::Orphan(Orphan { message, .. }) => {
                Ok(message.clone())
            }
            Purpose::Errand(errand) => errand.message(self.model, self.local.history.duty),
        }
    }

    fn taint(&self, purpose: &Purpose) -> Taint {
        match purpose {
            Purpose::Call(sent) => self.local.history.taint(&sent.message),
            Purpose::Orphan(orphan) => orphan.taint,
            Purpose::Errand(_) => Taint::default(),
        }
    }

    /// A checkpoint's state is all that the code remembers, so a loop does not gather opaque values.
    pub(super) fn forget_names_unless_in(&mut self, state: &AnyValue) {
        if self.local.orphans.is_empty() && !contracts::has_a_name(state) {
            self.opaques.clear();
            self.local.named = 0;
        }
    }
}
