//! Runs a new history: to see where it leads, that it does so every time, and on what that depends.

use unavez_engine::ModelError;

use super::probe::{Probe, Taint, TossesACoin, Unnoticed};
use super::replay::{Variant, replay};
use super::tree::Origin;
use super::{Delays, Duty, Input, Pause, Revision, Script, Why};
use crate::mistakes;
use crate::program::Model;
use crate::service::Message;
use crate::shared::Place;
use crate::value::hash_of;

/// A history, with all that is known of the pause that it leads to.
pub(super) struct Node {
    pub duty: Duty,
    pub origin: Origin,
    pub variant: Variant,
    pub pause: Pause,
    /// The number of replies and choices so far.
    pub length: usize,
    /// Whether it was the first of its kind, and so was run many times.
    pub novel: bool,
    pub hash: u64,
    pub has_timer: bool,
    /// Whether the pause depends on random numbers whose seed is not settled yet.
    pub needs_seed: bool,
    /// Delays with which it would have paused otherwise, and whether faults have already paid for them.
    pub delays: Vec<(Delays, bool)>,
    unnoticed: Unnoticed,
    random_calls: Vec<Message>,
    timed_calls: Vec<Message>,
}

impl Node {
    pub fn run(model: &Model, origin: Origin) -> Result<Self, ModelError> {
        let (duty, mut length, mut variant, mut unnoticed, last) = match &origin {
            Origin::Start(duty) => (*duty, 0, Variant::default(), Vec::new(), None),
            Origin::After(it, input) => {
                (it.duty, it.length, it.variant.clone(), it.unnoticed.clone(), Some(input))
            }
        };
        match last {
            Some(Input::Revise(Revision::Seed(seed))) => variant.seed = Some(*seed),
            Some(Input::Revise(Revision::Delays(delays))) => {
                variant.delays.extend(delays);
                // They were each unnoticed alone, which says nothing of them on top of this one.
                unnoticed.clear();
            }
            Some(Input::Proceed) | None => {}
            Some(_) => length += 1,
        }
        let script = origin.script();
        let first = replay(model, duty, &script, &variant);
        let (pause, name) = (first.pause, &model.spec.roles[duty.role].name);
        let refuse = |mistake| Err(placed(model, duty, pause.place(), mistake));
        if let Why::Mistake(_, mistake) = &pause.why {
            return refuse(mistake.clone());
        }
        if let Some(expected) = &first.expected {
            return Err(differs(model, duty, expected, &pause));
        }

        let kind = last.map(|input| match input {
            Input::Reply(reply) => hash_of(&(reply.sent.message.shape(), &reply.value)),
            Input::Revise(revision) => hash_of(&std::mem::discriminant(revision)),
            input => hash_of(input),
        });
        let repeats = model.repeats((duty, kind, pause.shape()));
        let probe = Probe { model, duty, script: &script, variant: &variant, pause: &pause };
        let is_revised = matches!(last, Some(Input::Revise(_)));
        if !is_revised {
            probe.note_last_step(&mut unnoticed);
        }
        // That is also a second run, which is all that a familiar step gets.
        let is_plain = repeats == 1 && first.draws == 0 && probe.ignores_delays(&unnoticed);
        for _ in 0..if is_plain { 0 } else { repeats } {
            if replay_to(model, duty, &script, &variant, &pause)? != first.draws {
                // Another thread may have run this history meanwhile, without being the first.
                return Err(model
                    .unsteady
                    .get_or_init(|| placed(model, duty, pause.place(), mistakes::draws_once(name)))
                    .clone());
            }
        }
        if !is_plain && probe.heeds_uptime() {
            return refuse(mistakes::shares_an_instant(name));
        }
        let delays =
            if is_plain || is_revised { Vec::new() } else { probe.delays_that_matter(&mut unnoticed) };
        let is_paid = |delays: &Delays| delays.iter().all(|&(step, _)| probe.is_slow(step));
        let delays = delays.into_iter().map(|delays| (delays.clone(), is_paid(&delays))).collect();

        let random = if first.draws == 0 { Ok(None) } else { probe.random_calls(repeats.max(2) as u32) };
        let random = match random {
            Ok(random) => random,
            Err(TossesACoin) => return refuse(mistakes::tosses_a_coin(name)),
        };
        if repeats > 1 && model.drawn_before.iter().any(|start| pause.describe(&model.spec).contains(start)) {
            return refuse(mistakes::read_while_declaring("a random number"));
        }
        let hash = match &pause.why {
            Why::Checkpoint(place, state) => hash_of(&(duty, place, state)),
            _ => hash_of(&origin),
        };
        let (timed_calls, needs_seed) = (probe.timed_calls(), random.is_some() && variant.seed.is_none());
        let (random_calls, novel, has_timer) = (random.unwrap_or_default(), repeats > 1, first.has_timer);
        drop(script);
        Ok(Self {
            duty,
            origin,
            variant,
            pause,
            length,
            novel,
            hash,
            has_timer,
            needs_seed,
            delays,
            unnoticed,
            random_calls,
            timed_calls,
        })
    }

    pub fn taint(&self, message: &Message) -> Taint {
        Taint { random: self.random_calls.contains(message), time: self.timed_calls.contains(message) }
    }
}

/// Replays a history that must lead to `end`, and says how often it drew random bytes.
pub(super) fn replay_to(
    model: &Model,
    duty: Duty,
    script: &Script,
    variant: &Variant,
    end: &Pause,
) -> Result<u32, ModelError> {
    let run = replay(model, duty, script, variant);
    run.deviation(end).map_or(Ok(run.draws), |expected| Err(differs(model, duty, expected, &run.pause)))
}

pub(super) fn differs(model: &Model, duty: Duty, expected: &Pause, seen: &Pause) -> ModelError {
    if let Why::Mistake(_, mistake) = &seen.why {
        return placed(model, duty, seen.place(), mistake.clone());
    }
    let [first, then] = [expected, seen].map(|pause| pause.describe(&model.spec));
    let mistake = mistakes::attempt_differs(&model.spec.roles[duty.role].name, &first, &then);
    placed(model, duty, seen.place().or(expected.place()), mistake)
}

/// With no better place, a mistake is at the declaration of its function.
pub(super) fn placed(model: &Model, duty: Duty, place: Option<Place>, mistake: ModelError) -> ModelError {
    model.at(place.unwrap_or(model.roles[duty.role].place), mistake)
}
