//! The one account of a run that every pattern works from: what they ask about a run's attempts and steps. A step is named by its index.

use std::collections::HashMap;
use std::ops::Deref;

use unavez_engine::{Access, Action, Answer, Deed, Ending, Outcome, Property, Step, Transit, Value};

use super::cells::{Cell, Cells, Touch};
use super::proof::Remedy;
use super::values::{attempts_in, has_word, is_token, passes};
use crate::actions::operation;
use crate::run::{Run, StepExt};

/// The steps of one attempt, and those among them that matter most.
#[derive(Default)]
struct Life {
    steps: Vec<usize>,
    losses: Vec<usize>,
    first_deed: Option<usize>,
    end: Option<usize>,
}

pub(super) struct History<'r, 'a> {
    run: &'r Run<'a>,
    pub cells: Cells<'a>,
    lives: HashMap<&'a str, Life>,
}

impl<'a> Deref for History<'_, 'a> {
    type Target = Run<'a>;

    fn deref(&self) -> &Run<'a> {
        self.run
    }
}

/// Whether a step keeps its attempt from passing on what it knows.
fn is_loss(step: &Step) -> bool {
    let raises = matches!(step.outcome(), Some(Outcome::Raised(_)));
    let fails = raises && (step.ends_attempt() || step.has_service_fault());
    step.times_out() || step.action == Action::Crash || step.loses_answer() || fails
}

impl<'r, 'a> History<'r, 'a> {
    pub fn new(run: &'r Run<'a>) -> Self {
        let mut lives: HashMap<&str, Life> = HashMap::new();
        for (index, step) in run.steps.iter().enumerate() {
            for attempt in step.attempt.iter().chain(&step.also_crashed) {
                let life = lives.entry(&attempt.name).or_default();
                life.steps.push(index);
                life.losses.extend(is_loss(step).then_some(index));
                life.first_deed = life.first_deed.or((!step.effects.is_empty()).then_some(index));
                life.end = life.end.or(step.ends_attempt().then_some(index));
            }
        }
        Self { run, cells: Cells::new(run.spec, &run.steps), lives }
    }

    fn life(&self, step: usize) -> Option<&Life> {
        self.lives.get(self.steps[step].who()?)
    }

    /// The steps of the attempt that takes this one.
    pub fn attempt(&self, step: usize) -> &[usize] {
        self.life(step).map_or(&[], |life| &life.steps)
    }

    /// The first step of the attempt that takes this one, or the step itself if none does.
    pub fn start(&self, step: usize) -> usize {
        self.attempt(step).first().copied().unwrap_or(step)
    }

    /// The steps of its attempt up to and with this one.
    pub fn so_far(&self, step: usize) -> &[usize] {
        let all = self.attempt(step);
        &all[..all.partition_point(|&index| index <= step)]
    }

    /// The later steps of its attempt.
    pub fn onward(&self, step: usize) -> &[usize] {
        &self.attempt(step)[self.so_far(step).len()..]
    }

    pub fn same_attempt(&self, one: usize, other: usize) -> bool {
        self.steps[one].who().is_some_and(|who| self.steps[other].who() == Some(who))
    }

    /// Whether two different attempts take these steps.
    pub fn rivals(&self, one: usize, other: usize) -> bool {
        self.steps[one].who().zip(self.steps[other].who()).is_some_and(|(a, b)| a != b)
    }

    /// Whether the attempts that take these steps run the same function.
    pub fn same_role(&self, one: usize, other: usize) -> bool {
        let role = |step: usize| self.steps[step].attempt.as_ref().map(|attempt| &attempt.role);
        role(one) == role(other)
    }

    /// Whether two steps are in the same method of the same service.
    pub fn same_method(&self, one: usize, other: usize) -> bool {
        let (one, other) = (self.steps[one], self.steps[other]);
        one.method().is_some() && (one.service(), one.method()) == (other.service(), other.method())
    }

    /// The step in which the attempt that takes this one stops running.
    pub fn end(&self, step: usize) -> Option<usize> {
        self.life(step)?.end
    }

    /// Whether the attempt that takes `step` is still running at a later one.
    pub fn running(&self, step: usize, at: usize) -> bool {
        self.life(step).is_some_and(|life| life.end.is_none_or(|end| end > at))
    }

    /// The first step in which its attempt does something in the real world.
    pub fn first_deed(&self, step: usize) -> Option<usize> {
        self.life(step)?.first_deed
    }

    /// Whether its attempt has done something in the real world, by the end of this step.
    pub fn has_acted(&self, step: usize) -> bool {
        self.first_deed(step).is_some_and(|deed| deed <= step)
    }

    /// The steps of the trace that do this deed.
    pub fn deeds(&self, deed: Deed) -> impl DoubleEndedIterator<Item = usize> {
        let does = move |&step: &usize| self.steps[step].effects.iter().any(|effect| effect.deed == deed);
        (0..self.finding.trace.len()).filter(does)
    }

    /// The request that a step works for: the one that it acts on, handles or was given.
    pub fn subject(&self, step: usize) -> Option<&'a str> {
        let step = self.steps[step];
        let label = |value: &'a Value| match value.plain() {
            Value::Request(label) | Value::Symbol(label) => self.spec.request(label).map(|_| &**label),
            _ => None,
        };
        let given = || step.call()?.arguments.iter().find_map(label);
        step.effects.first().map(|effect| &*effect.request).or(step.handles()).or_else(given)
    }

    /// Whether two steps work for one operation.
    pub fn one_operation(&self, one: usize, other: usize) -> bool {
        self.subject(one).zip(self.subject(other)).is_some_and(|(a, b)| self.same_operation(a, b))
    }

    /// Whether a step's caller passed this value.
    pub fn given(&self, step: usize, value: &Value) -> bool {
        self.steps[step].call().is_some_and(|call| passes(call, value))
    }

    /// Whether a touch's key is made from the id of the operation that its step works for.
    pub fn is_keyed_by_operation(&self, touch: &Touch) -> bool {
        let id = self.subject(touch.step).map(|request| operation(self.spec, request));
        touch.cell.key.zip(id).is_some_and(|(key, id)| has_word(key, id))
    }

    /// Whether a step's service looks at the identity of the attempt that takes `holder`.
    pub fn names_attempt(&self, step: usize, holder: usize) -> bool {
        self.steps[step].values().flat_map(attempts_in).any(|name| name == self.name(holder))
    }

    /// Whether a service does this by itself, in an event or by a fault of its own.
    pub fn by_itself(&self, step: usize) -> bool {
        matches!(self.steps[step].action, Action::Event { .. }) || self.steps[step].has_service_fault()
    }

    /// Whether a step is a call whose caller hears the outcome.
    pub fn is_heard(&self, step: usize) -> bool {
        self.steps[step].transit() == Some(Transit::Delivered)
    }

    /// The value that a step's caller gets back.
    pub fn result(&self, step: usize) -> Option<&'a Value> {
        match self.steps[step].outcome().filter(|_| self.is_heard(step))? {
            Outcome::Returned(value) => Some(value),
            _ => None,
        }
    }

    /// Whether a step only looks, and its caller hears what it saw.
    pub fn is_lookup(&self, step: usize) -> bool {
        self.result(step).is_some() && self.is_idle(step)
    }

    /// Whether a step writes nothing that others can see, and does nothing in the real world.
    pub fn is_idle(&self, step: usize) -> bool {
        self.steps[step].effects.is_empty() && !self.cells.at(step).iter().any(|touch| touch.write)
    }

    /// Whether one of these steps, before `until`, got an answer whose source the front end does not record.
    /// Nobody can tell whether it was a guard.
    pub fn has_opaque_answer(&self, steps: &[usize], until: usize) -> bool {
        steps.iter().filter(|&&step| step < until).map(|&step| self.steps[step]).any(|it| {
            it.outcome().is_some() && !it.returns_nothing() && it.accesses.is_empty() && it.effects.is_empty()
        })
    }

    /// Whether the method of a step only looks, wherever it runs. One that writes at other times
    /// has been refused, or has found nothing to do.
    pub fn is_search(&self, step: usize) -> bool {
        self.is_lookup(step)
            && (0..self.steps.len()).all(|other| !self.same_method(other, step) || self.is_idle(other))
    }

    /// Whether an attempt decided on a touch by a look that is older than the write it meets.
    pub fn is_behind(&self, touch: &Touch<'a>) -> bool {
        let look = self.cells.before(touch).find(|look| self.same_attempt(look.step, touch.step));
        look.zip(self.cells.source(touch)).is_some_and(|(look, write)| !look.write && look.step < write.step)
    }

    pub fn raises(&self, step: usize) -> bool {
        matches!(self.steps[step].outcome(), Some(Outcome::Raised(_)))
    }

    pub fn answers(&self, step: usize, answer: Answer) -> bool {
        self.steps[step].action == Action::Return { answer: Some(answer) }
    }

    /// Whether its attempt ends in this step with an exception or RETRY.
    pub fn gives_up(&self, step: usize) -> bool {
        matches!(self.steps[step].ending, Some(Ending::Raised(_))) || self.answers(step, Answer::Retry)
    }

    /// The first mishap of an attempt from this step on. For a late call it is the timeout.
    pub fn loss(&self, step: usize) -> Option<usize> {
        self.departure(step).or_else(|| {
            let losses = &self.life(step)?.losses;
            losses.get(losses.partition_point(|&loss| loss < step)).copied()
        })
    }

    /// Whether the attempt behind `later` cannot know how the step `earlier` went.
    pub fn unaware(&self, earlier: usize, later: usize) -> bool {
        self.rivals(earlier, later) || !self.is_heard(earlier)
    }

    /// The call that seemed to fail, and takes effect in this step: it arrives late, or the service
    /// finishes it by itself.
    pub fn departure(&self, arrival: usize) -> Option<usize> {
        match &self.steps[arrival].action {
            Action::Arrive { call, .. } => {
                let sent =
                    |step: &Step| step.transit() == Some(Transit::LateRequest) && step.call() == Some(call);
                self.life(arrival)?.losses.iter().copied().find(|&index| sent(self.steps[index]))
            }
            _ => Some(self.origin(arrival)).filter(|&call| call != arrival && is_loss(self.steps[call])),
        }
    }

    /// The call behind an action: its own step or, for an event, the one whose entry the event takes up.
    pub fn origin(&self, act: usize) -> usize {
        let is_deferred = self.steps[act].who().is_none() && !self.steps[act].effects.is_empty();
        let taken = self.cells.at(act).iter().filter(|touch| is_deferred && touch.changes());
        let mut calls = taken.filter_map(|touch| self.cells.source(touch)).map(|write| write.step);
        calls.find(|&call| self.steps[call].who().is_some() && self.one_operation(call, act)).unwrap_or(act)
    }

    /// The call that a step follows from: its own or, for an event, the last whose write it reads.
    pub fn cause_of(&self, step: usize) -> usize {
        let sources = self.cells.at(step).iter().filter_map(|touch| self.cells.source(touch));
        let call = sources.map(|write| write.step).filter(|&write| self.steps[write].who().is_some()).max();
        call.filter(|_| self.steps[step].who().is_none()).unwrap_or(step)
    }

    /// For each step, whether it is one of these or happens before one: in the same attempt, through a
    /// cell, or as the end of an attempt that a retry or a service waited for.
    pub fn past(&self, steps: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut past = vec![false; self.steps.len()];
        steps.for_each(|step| past[step] = true);
        for step in (0..self.steps.len()).rev() {
            if past[step] {
                self.predecessors(step).for_each(|earlier| past[earlier] = true);
            }
        }
        past
    }

    fn predecessors(&self, step: usize) -> impl Iterator<Item = usize> {
        let this = self.steps[step];
        let own = self.so_far(step).iter().rev().nth(1).copied();
        let sources = self.cells.at(step).iter().filter_map(|touch| Some(self.cells.source(touch)?.step));
        // A call that notes no access may depend on any earlier one to its service.
        let is_unseen = this.accesses.is_empty() && this.service().is_some();
        let waits_for_an_end = this.action == Action::Start || this.who().is_none();
        let other = (0..if is_unseen || waits_for_an_end { step } else { 0 }).filter(move |&earlier| {
            let that = self.steps[earlier];
            is_unseen && that.service() == this.service()
                || waits_for_an_end
                    && that.ends_attempt()
                    && (this.who().is_none() || self.same_role(earlier, step))
        });
        own.into_iter().chain(sources).chain(other)
    }

    /// What the attempt would have done from this step on, had its fault not struck. Empty if unknown.
    pub fn forgone(&self, loss: usize) -> Vec<&'a Step> {
        let rerun = self.reruns(Remedy::Without(loss)).next().unwrap_or_default();
        rerun.iter().skip(loss).filter(|step| step.who() == self.steps[loss].who()).collect()
    }

    /// Whether a step of a rerun does something that the failing run never does: an action, or a change of a cell.
    pub fn never_does(&self, step: &'a Step) -> bool {
        let is_done = |effect| {
            self.steps.iter().any(|own| own.service() == step.service() && own.effects.contains(effect))
        };
        let is_written = |write: &'a Access| {
            let cell = Cell::of(step, write, None);
            let Some([_, value]) = cell.change_in(step) else { return true };
            self.steps
                .iter()
                .any(|own| cell.change_in(own).is_some_and(|[_, after]| after == value || is_token(value)))
        };
        // A lock only says who is at work.
        let is_work = |write: &&Access| {
            !write.is_private() && write.value.as_ref().is_some_and(|it| attempts_in(it).next().is_none())
        };
        !step.effects.iter().all(is_done) || !step.writes().filter(is_work).all(is_written)
    }

    /// The key of a touch, if its caller asked for that key.
    pub fn named_key(&self, touch: &Touch<'a>) -> Option<&'a Value> {
        touch.cell.key.filter(|key| self.given(touch.step, key))
    }

    /// Whether a step takes an entry that the service picks, as from a queue.
    pub fn takes_work(&self, step: usize) -> bool {
        let is_picked = |it: &Touch<'a>| it.cell.key.is_some() && self.named_key(it).is_none();
        self.cells.at(step).iter().any(|it| it.changes() && !it.was_free && is_picked(it))
    }

    /// Whether a step is handed the operation that a later one works for, without having asked for it by name.
    pub fn fetches(&self, step: usize, work: usize) -> bool {
        let Some(id) = self.subject(work).map(|request| operation(self.spec, request)) else { return false };
        let asks =
            self.steps[step].call().is_some_and(|call| call.arguments.iter().any(|it| has_word(it, id)));
        let is_told = self.result(step).is_some_and(|result| has_word(result, id));
        is_told && !asks && self.steps[step].handles().is_none() && self.cells.changed_by(step)
    }

    /// Whether a touch's key has a random token in it.
    pub fn has_token(&self, touch: &Touch) -> bool {
        is_token(touch.cell.key)
    }

    /// The letter of a step's attempt, or the service of an event.
    pub fn name(&self, step: usize) -> &'a str {
        self.steps[step].who().or(self.steps[step].service()).unwrap_or_default()
    }

    pub fn violates(&self, property: Property) -> bool {
        self.finding.property == property
    }

    /// Whether the model's own conditions are broken, rather than a promise to the sender.
    pub fn breaks_own_rule(&self) -> bool {
        matches!(self.finding.property, Property::Invariant(_) | Property::Assertion | Property::UnmetGoal)
    }

    /// Whether a step comes before the epilogue, whose steps only show the loss.
    pub fn in_trace(&self, step: usize) -> bool {
        step < self.finding.trace.len()
    }
}
