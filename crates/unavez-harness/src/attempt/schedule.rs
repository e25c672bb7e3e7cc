//! Decides what happens next within an attempt, since the engine takes one call at a time.
//!
//! When several are under way, every order of their arrivals and of their replies is tried. A timer can
//! fire in between. While a call is under way that is a `pause`, unless the call waits in its service or
//! a fault has struck it already.

use std::sync::atomic::Ordering::Relaxed;

use unavez_engine::{Env, Halt, ModelError, Pick, Stop};

use super::ambient::sorted;
use super::errand::{Errand, Moment};
use super::local::{Attempt, Orphan, Purpose};
use super::node::placed;
use super::tree::Origin;
use super::{Input, Remark, Revision, Sent, Why};
use crate::service::Message;
use crate::{Fault, mistakes};

const MAX_AT_ONCE: usize = 6;
/// The most choices, checkpoints and timers between two calls.
const MAX_TURNS: usize = 200;
/// The most timers that fire during one slow call, so that a heartbeat does not go on for ever.
pub(crate) const MAX_TICKS: u8 = 4;

enum Turn {
    Tell(Input),
    Send(Purpose),
    End,
}

impl Attempt<'_> {
    /// Runs on to the next call or to the end. `input` is what the attempt is told first.
    pub fn advance(mut self, mut input: Option<Input>, env: &mut dyn Env) -> Result<Stop, Halt> {
        for _ in 0..MAX_TURNS {
            if let Some(input) = input.take() {
                let (tree, history) = (&self.model.tree, &self.local.history);
                let before = tree.representative(history).filter(|_| input == Input::Proceed);
                self.local.history =
                    tree.extend(self.model, Origin::After(before.unwrap_or(history.clone()), input))?;
                (self.local.is_adopted, self.local.is_on_time) = (false, false);
            }
            match self.turn(env)? {
                Turn::Tell(told) => input = Some(told),
                Turn::Send(purpose) => return self.send(purpose, env),
                Turn::End => return Ok(self.ending()),
            }
        }
        Err(self.refuse(mistakes::spins))
    }

    pub fn refuse(&self, mistake: impl FnOnce(&str) -> ModelError) -> Halt {
        let history = &self.local.history;
        let mistake = mistake(&self.model.spec.roles[history.duty.role].name);
        placed(self.model, history.duty, history.pause.place(), mistake).into()
    }

    fn turn(&mut self, env: &mut dyn Env) -> Result<Turn, Halt> {
        let history = self.local.history.clone();
        let errand = |errand| Ok(Turn::Send(Purpose::Errand(errand)));
        if !self.local.is_adopted {
            if !self.local.is_on_time {
                if let Some(delay) = self.delay(true, env)? {
                    return Ok(Turn::Tell(delay));
                }
                if history.delays.iter().any(|(_, is_paid)| !is_paid)
                    && self.model.spec.allows(Fault::Pause.name(), None)
                {
                    return errand(Errand::Stall);
                }
            }
            if history.needs_seed {
                return errand(Errand::DrawSeed);
            }
            self.adopt(env)?;
        }
        match &history.pause.why {
            Why::Panics(Remark(panic)) => {
                Err(Halt::Assertion { message: panic.message.clone(), site: panic.site(&self.model.sources) })
            }
            Why::Stalls => Err(self.refuse(mistakes::uncontrolled)),
            Why::Chooses(_, items) => Ok(Turn::Tell(Input::Number(pick(items, env)?))),
            Why::ReadsClock(Remark(at_least)) => errand(Errand::ReadClock(Moment(*at_least))),
            Why::NeedsProcess(_) => errand(Errand::FindProcess),
            Why::Checkpoint(_, state) => match self.local.leave_clock() {
                Some(leaving) => errand(leaving),
                None => {
                    self.forget_names_unless_in(state);
                    Ok(Turn::Tell(Input::Proceed))
                }
            },
            _ => self.next_event(env),
        }
    }

    /// A call arrives, a reply comes back or a timer fires.
    fn next_event(&mut self, env: &mut dyn Env) -> Result<Turn, Halt> {
        let history = self.local.history.clone();
        let is_unsent = |sent: &&Sent| self.local.held.iter().all(|reply| reply.sent != **sent);
        let unsent: Vec<&Sent> = history.pause.waiting.iter().filter(is_unsent).collect();
        let (orphans, replies) = (&self.local.orphans, self.local.held.len());
        if unsent.len() + orphans.len() + replies > MAX_AT_ONCE {
            return Err(self.refuse(|name| mistakes::too_many_at_once(name, MAX_AT_ONCE)));
        }
        // On one connection, no call overtakes one that was let go of before it.
        let is_next = |message: &Message, before: &[Orphan]| {
            let mut before = before.iter().map(|it| &it.message).filter(|it| it.service == message.service);
            !before.any(|earlier| self.keeps_order(earlier) || self.keeps_order(message))
        };
        let unsent = unsent.into_iter().filter(|sent| is_next(&sent.message, orphans));
        let mut sendable: Vec<Purpose> = unsent.cloned().map(Purpose::Call).collect();
        let next_orphans =
            orphans.iter().enumerate().filter(|&(at, it)| is_next(&it.message, &orphans[..at]));
        sendable.extend(next_orphans.map(|(_, orphan)| Purpose::Orphan(orphan.clone())));

        if sendable.len() + replies == 0 {
            return Ok(match history.pause.why {
                Why::Waits => Turn::Tell(Input::Tick),
                _ => (self.local.leave_clock().or_else(|| self.local.return_seed()))
                    .map_or(Turn::End, |errand| Turn::Send(Purpose::Errand(errand))),
            });
        }
        if self.timer_fires(env)? {
            note(env, || "the next timer".to_owned());
            return Ok(Turn::Tell(Input::Tick));
        }
        let choice = env.choose(replies + sendable.len())?;
        Ok(match choice.checked_sub(replies) {
            Some(choice) => Turn::Send(sendable.swap_remove(choice)),
            None => Turn::Tell(Input::Reply(self.local.held.remove(choice))),
        })
    }

    /// One of the delays that would have led to another pause. With `is_paid`, also none of them.
    fn delay(&self, is_paid: bool, env: &mut dyn Env) -> Result<Option<Input>, Halt> {
        let delays: Vec<_> = self.local.history.delays.iter().filter(|(_, paid)| *paid == is_paid).collect();
        let Some((delays, _)) = delays.get(env.choose(delays.len() + usize::from(is_paid))?) else {
            return Ok(None);
        };
        note(env, || {
            format!("a delay of {:?}", delays.iter().map(|&(_, span)| span).max().unwrap_or_default())
        });
        Ok(Some(Input::Revise(Revision::Delays(delays.clone()))))
    }

    /// Goes on once it is known whether a `pause` has struck.
    pub fn unpaid_delay(&mut self, has_stalled: bool, env: &mut dyn Env) -> Result<Option<Input>, Halt> {
        self.local.is_on_time = true;
        if has_stalled { self.delay(false, env) } else { Ok(None) }
    }

    pub fn has_timer(&self) -> Result<bool, Halt> {
        let history = &self.local.history;
        let ticked = || self.model.tree.extend(self.model, Origin::After(history.clone(), Input::Tick));
        Ok(self.local.is_adopted && history.has_timer && ticked()?.pause.why != Why::Stalls)
    }

    fn timer_fires(&mut self, env: &mut dyn Env) -> Result<bool, Halt> {
        let (has_waited, is_paused) =
            (std::mem::take(&mut self.has_waited), std::mem::take(&mut self.is_paused));
        let is_slow = self.local.held.iter().any(|reply| reply.is_slow);
        if !(has_waited || is_slow || self.local.history.pause.waiting.is_empty()) || !self.has_timer()? {
            return Ok(false);
        }
        if is_slow && self.local.ticks == MAX_TICKS {
            self.model.has_cut_timers.store(true, Relaxed);
            return Ok(false);
        }
        let fires = is_paused || env.choose(2)? == 1;
        self.local.ticks += u8::from(fires && is_slow);
        Ok(fires)
    }

    /// Takes over the calls that the attempt has just let go of.
    fn adopt(&mut self, env: &mut dyn Env) -> Result<(), Halt> {
        let (history, local) = (self.local.history.clone(), &mut self.local);
        let orphan = |message: &_, is_wanted| Orphan {
            taint: history.taint(message),
            message: message.clone(),
            is_wanted,
        };
        for sent in &history.pause.cancelled {
            match local.held.iter().position(|reply| reply.sent == *sent) {
                Some(at) => drop(local.held.remove(at)),
                // It may have been on the wire already, or not.
                None if !sent.message.inert && env.choose(2)? == 1 => {
                    local.orphans.push(orphan(&sent.message, false))
                }
                None => {}
            }
        }
        if !local.held.iter().any(|reply| reply.is_slow) {
            local.ticks = 0;
        }
        local.orphans.extend(history.pause.detached.iter().map(|message| orphan(message, true)));
        (local.is_adopted, local.is_on_time) = (true, true);
        if !self.local.orphans.iter().any(|orphan| self.keeps_order(&orphan.message)) {
            self.local.orphans = sorted(std::mem::take(&mut self.local.orphans));
        }
        Ok(())
    }

    fn keeps_order(&self, message: &Message) -> bool {
        self.model.spec.services[message.service].ordered || message.is_of_a_transaction()
    }

    fn ending(&self) -> Stop {
        let history = &self.local.history;
        let site = self.model.sources.site(self.model.roles[history.duty.role].place);
        match &history.pause.why {
            Why::Returns(answer) => Stop::Return { answer: *answer, site },
            Why::Fails(Remark(error)) => {
                Stop::Raised { exception: error.clone(), class: "Err".to_owned(), site: Some(site) }
            }
            _ => unreachable!("an attempt that waits has a call under way or a timer"),
        }
    }
}

fn note(env: &mut dyn Env, what: impl FnOnce() -> String) {
    if env.recording() {
        env.note_pick(Pick { value: unavez_engine::Value::symbol(what()), among: 2 });
    }
}

fn pick(items: &[String], env: &mut dyn Env) -> Result<usize, Halt> {
    let choice = env.choose(items.len())?;
    if env.recording() {
        env.note_pick(Pick { value: crate::show::spelled(&items[choice]), among: items.len() });
    }
    Ok(choice)
}
