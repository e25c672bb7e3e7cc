//! After a search, tests what it took on trust: that real time makes no difference, that attempts
//! leave no work behind, and that checkpoints name all that matters.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::Duration;

use unavez_engine::ModelError;

use super::node::{differs, placed, replay_to};
use super::replay::{Variant, replay, replay_here};
use super::tree::{History, Origin};
use super::{Input, Pause, Script, Tree};
use crate::program::Model;
use crate::value::lock;
use crate::{mistakes, system};

/// Long enough for a clock of milliseconds to show, if it is read in some way that is not simulated.
const TICK: Duration = Duration::from_millis(2);
/// More than the messages in one block of a channel's memory.
const LEAK_ROUNDS: usize = 40;
/// About how many replays the checkpoints get.
const REPLAYS: usize = 5000;
/// A count of tries that a checkpoint leaves out shows if its limit is at most this.
const ROUNDS: usize = 100;

type Children<'a> = HashMap<&'a History, Vec<&'a History>>;

impl Tree {
    pub fn audit(&self, model: &Model) -> Result<(), ModelError> {
        let mut histories: Vec<History> = lock(&self.histories).values().flatten().cloned().collect();
        histories.sort_by_cached_key(|history| (history.length, crate::value::hash_of(&history.origin)));
        thread::sleep(TICK);
        let novel: Vec<&History> = histories.iter().filter(|node| node.novel).collect();
        // A replay leaves behind all that the replays of its beginnings would.
        let covered: HashSet<&History> = novel.iter().flat_map(|&node| ancestors(node)).collect();
        for node in novel {
            replay_to(model, node.duty, &node.origin.script(), &node.variant, &node.pause)?;
            if model.leaks_because.is_none() && !covered.contains(node) {
                look_for_leaks(model, node)?;
            }
        }

        let mut children = Children::new();
        for history in &histories {
            if let Origin::After(before, _) = &history.origin {
                children.entry(before).or_default().push(history);
            }
        }
        let merged =
            |history| Some((history, self.representative(history).filter(|first| first != history)?));
        let merged: Vec<(&History, History)> = histories.iter().filter_map(merged).take(REPLAYS).collect();
        for (number, (other, first)) in merged.iter().enumerate() {
            let futures = descendants(first, &children, (REPLAYS / merged.len()).max(4));
            let rounds = if number < REPLAYS / ROUNDS { ROUNDS } else { 0 };
            if let Some(pauses) = refute(model, other, first, &futures, rounds) {
                let [first, then] = pauses.map(|pause| pause.describe(&model.spec));
                let mistake =
                    mistakes::partial_checkpoint(&model.spec.roles[other.duty.role].name, &first, &then);
                return Err(placed(model, other.duty, other.pause.place(), mistake));
            }
        }
        Ok(())
    }
}

/// The histories that this one goes through, back to its last revision.
fn ancestors(history: &History) -> impl Iterator<Item = &History> {
    let earlier = std::iter::successors(Some(history), |history| match &history.origin {
        Origin::After(_, Input::Revise(_)) | Origin::Start(_) => None,
        Origin::After(before, _) => Some(before),
    });
    earlier.skip(1)
}

/// What an attempt puts in a channel or a list that outlives it takes memory, again in each replay.
fn look_for_leaks(model: &Model, node: &History) -> Result<(), ModelError> {
    // On one thread a generator is not seeded anew, and so gives other arguments.
    let (script, variant) = (node.origin.script(), Variant { is_lenient: true, ..node.variant.clone() });
    let round = || {
        let before = system::live_blocks();
        for _ in 0..LEAK_ROUNDS {
            let end = replay_here(model, node.duty, &script, &variant);
            // A channel may have filled up.
            if end.draws == 0
                && node.variant.seed.is_none()
                && !model.draws.load(std::sync::atomic::Ordering::Relaxed)
                && let Some(expected) = end.deviation(&node.pause)
            {
                return Err(differs(model, node.duty, expected, &end.pause));
            }
        }
        Ok(system::live_blocks() > before)
    };
    if !(round()? && round()? && round()?) {
        return Ok(());
    }
    let blocks = system::outliving(|| _ = round());
    let in_channel = blocks
        .iter()
        .filter(|from| ["mpsc", "mpmc", "channel"].iter().any(|it| from.to_string().contains(it)));
    let line = in_channel.chain(blocks.iter().rev()).find_map(system::users_line);
    let site = line.map(|(file, line)| model.sources.line(&file, line));
    let mistake = ModelError { site, ..mistakes::leaves_memory(&model.spec.roles[node.duty.role].name) };
    Err(placed(model, node.duty, node.pause.place(), mistake))
}

/// The nearest `limit` histories that go on from this one.
fn descendants<'a>(history: &History, children: &Children<'a>, limit: usize) -> Vec<&'a History> {
    let mut found = children.get(history).cloned().unwrap_or_default();
    let mut next = 0;
    while next < found.len() && found.len() < limit {
        found.extend(children.get(found[next]).into_iter().flatten());
        next += 1;
    }
    found.truncate(limit);
    found
}

/// The search went on from `first` in place of `other`, so each of its `futures` must be possible
/// after `other` too. If `other` came from `first` by a round of a loop, so must more `rounds`.
fn refute(
    model: &Model,
    other: &History,
    first: &History,
    futures: &[&History],
    rounds: usize,
) -> Option<[Pause; 2]> {
    let (start, skipped) = (other.origin.script(), first.origin.script().len() + 1);
    let onwards = |future| -> Script {
        let rest = Origin::script(future).into_iter().skip(skipped);
        [(&other.pause, &Input::Proceed)].into_iter().chain(rest).collect()
    };
    let follow = |rest: Script, end: &Pause| {
        let run = replay(model, other.duty, &[start.clone(), rest].concat(), &other.variant);
        Some([run.deviation(end)?.clone(), run.pause])
    };
    let is_a_round = start.get(skipped - 1).is_some_and(|&(pause, _)| std::ptr::eq(pause, &first.pause));
    // A future with further delays or another seed is not one of this variant.
    let is_alike =
        |it: &&&History| it.variant.seed == first.variant.seed && it.variant.delays == first.variant.delays;
    let refuted =
        futures.iter().filter(is_alike).find_map(|future| follow(onwards(&future.origin), &future.pause));
    refuted.or_else(|| is_a_round.then(|| follow(onwards(&other.origin).repeat(rounds), &other.pause))?)
}
