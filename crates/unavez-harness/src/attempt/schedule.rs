//! Decides which of an attempt's calls goes next, since the engine takes one at a time.
//!
//! When several are under way, every order of their arrivals and of their replies is tried.

use unavez_engine::{Env, Halt, Packed, Pick, Stop};

use super::ambient::sorted;
use super::tree::{History, Origin, placed};
use super::{Duty, Input, Remark, Sent, Why};
use crate::mistakes;
use crate::program::{Envelope, Model};
use crate::service::Message;
use crate::value::AnyValue;

const MAX_AT_ONCE: usize = 6;
/// The most choices and checkpoints between two calls.
const MAX_TURNS: usize = 200;

/// The state of an attempt.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Local {
    history: History,
    /// The replies that are on their way back. `None` is a timeout.
    held: Vec<(Sent, Option<AnyValue>)>,
    /// The calls that nobody waits for, and that have yet to arrive.
    orphans: Vec<Message>,
    /// The call that the engine has, unless that is an orphan.
    sending: Option<Sent>,
}

impl Local {
    pub fn start(model: &Model, duty: Duty, env: &mut dyn Env) -> Result<Stop, Halt> {
        let history = model.tree.extend(model, Origin::Start(duty))?;
        let mut local = Self { history, held: Vec::new(), orphans: Vec::new(), sending: None };
        local.adopt(env)?;
        local.advance(model, env)
    }

    pub fn resume(mut self, model: &Model, reply: Option<AnyValue>, env: &mut dyn Env) -> Result<Stop, Halt> {
        self.held.extend(self.sending.take().map(|sent| (sent, reply)));
        self.held = sorted(self.held);
        self.advance(model, env)
    }

    /// What the attempt has been told.
    pub fn replies(&self) -> unavez_engine::Value {
        crate::show::value(&self.history)
    }

    fn advance(mut self, model: &Model, env: &mut dyn Env) -> Result<Stop, Halt> {
        let duty = self.history.duty;
        let name = &model.spec.roles[duty.role].name;
        for _ in 0..MAX_TURNS {
            let history = self.history.clone();
            let input = match &history.pause.why {
                Why::Panics(Remark(panic)) => {
                    return Err(Halt::Assertion {
                        message: panic.message.clone(),
                        site: panic.site(&model.sources),
                    });
                }
                Why::Chooses(_, items) => Input::Choice(pick(items, env)?),
                Why::Checkpoint(..) => Input::Proceed,
                why => {
                    let is_unsent = |sent: &&Sent| self.held.iter().all(|(answered, _)| answered != *sent);
                    let unsent: Vec<&Sent> = history.pause.waiting.iter().filter(is_unsent).collect();
                    let (sendable, replies) = (unsent.len() + self.orphans.len(), self.held.len());
                    if sendable + replies == 0 {
                        return Ok(ending(model, duty, why));
                    } else if sendable + replies > MAX_AT_ONCE {
                        let mistake = mistakes::too_many_at_once(name, MAX_AT_ONCE);
                        return Err(placed(model, duty, history.pause.place(), mistake).into());
                    }
                    let choice = env.choose(replies + sendable)?;
                    if let Some(choice) = choice.checked_sub(replies) {
                        return Ok(self.send(model, &unsent, choice, replies + sendable == 1));
                    }
                    let (sent, reply) = self.held.remove(choice);
                    Input::Reply(sent, reply)
                }
            };
            let before = model.tree.representative(&history).unwrap_or(history);
            self.history = model.tree.extend(model, Origin::After(before, input))?;
            self.adopt(env)?;
        }
        Err(placed(model, duty, self.history.pause.place(), mistakes::spins(name)).into())
    }

    /// Takes over the calls that the attempt has just let go of.
    fn adopt(&mut self, env: &mut dyn Env) -> Result<(), Halt> {
        let mut orphans = std::mem::take(&mut self.orphans);
        orphans.extend(self.history.pause.detached.iter().cloned());
        for sent in &self.history.pause.cancelled {
            match self.held.iter().position(|(answered, _)| answered == sent) {
                Some(at) => drop(self.held.remove(at)),
                // It may have been on the wire already, or not.
                None if env.choose(2)? == 1 => orphans.push(sent.message.clone()),
                None => {}
            }
        }
        self.orphans = sorted(orphans);
        Ok(())
    }

    /// `choice` counts through the unsent calls and then the orphans.
    fn send(mut self, model: &Model, unsent: &[&Sent], choice: usize, alone: bool) -> Stop {
        self.sending = unsent.get(choice).copied().cloned();
        let Message { place, service, method, inert } = match &self.sending {
            Some(sent) => sent.message.clone(),
            None => self.orphans.remove(choice - unsent.len()),
        };
        let envelope = Envelope { method, may_block: alone && self.sending.is_some() };
        let pack = |bytes| Packed { bytes, opaques: Vec::new() };
        let (call, local) = (pack(model.values.pack(envelope)), pack(model.values.pack(self)));
        Stop::Call { service, call, local, site: model.sources.site(place), inert }
    }
}

fn pick(items: &[String], env: &mut dyn Env) -> Result<usize, Halt> {
    let choice = env.choose(items.len())?;
    if env.recording() {
        env.note_pick(Pick { value: crate::show::spelled(&items[choice]), among: items.len() });
    }
    Ok(choice)
}

fn ending(model: &Model, duty: Duty, why: &Why) -> Stop {
    match why {
        Why::Returns(answer) => {
            Stop::Return { answer: *answer, site: model.sources.site(model.roles[duty.role].place) }
        }
        Why::Fails(Remark(error)) => {
            Stop::Raised { exception: error.clone(), class: "Err".to_owned(), site: None }
        }
        _ => unreachable!("an attempt that waits has a call under way"),
    }
}
