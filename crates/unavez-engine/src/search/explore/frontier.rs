//! Which states to expand next: those with the fewest faults, and among them the nearest.
//!
//! A layer may never end, so one that has grown large shares its time with the layers above it.

use std::collections::BTreeMap;

use super::store::Id;
use crate::reduction::Variant;
use crate::space::parties::Split;

const MOST_IN_A_ROUND: usize = 8192;
/// The states that a layer expands before it shares.
const HEAD_START: usize = 4096;
/// The states that it then expands for each one of a higher layer.
const SHARE: usize = 16;

/// A state after the number of its shared state, so that sorting brings together those with the same cached blocks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Waiting(u64);

impl Waiting {
    #[inline]
    pub fn new(key: &[u64], id: Id) -> Self {
        Self(Split::shared_of(key).map_or(0, |shared| u64::from(shared) + 1) << 32 | u64::from(id.0))
    }

    fn id(&self) -> Id {
        Id(self.0 as u32)
    }

    fn group(&self) -> u32 {
        (self.0 >> 32) as u32
    }
}

/// The states at one distance.
#[derive(Clone, Default)]
struct Level {
    states: Vec<Waiting>,
    is_sorted: bool,
}

pub struct Batch {
    pub faults: u32,
    pub depth: u32,
    pub states: Vec<Id>,
}

pub struct Frontier {
    /// For each number of faults, the waiting states by their distance from the root.
    layers: Vec<BTreeMap<u32, Level>>,
    /// The layers below this one are finished.
    pub lowest: u32,
    /// The states expanded in the lowest layer, and above it, since it became the lowest.
    spent: (usize, usize),
    /// The higher layer that had the last turn.
    guest: usize,
    /// [`HEAD_START`] and [`SHARE`], or less, so that small models test the sharing too.
    terms: (usize, usize),
    /// Whether a layer begins with all its states at once. The more split states are expanded together, the more of
    /// them share their cached blocks.
    gathers: bool,
}

impl Frontier {
    pub fn new(budget: u32, variant: Variant, gathers: bool) -> Self {
        let terms = if variant.patience() > 0 { (HEAD_START, SHARE) } else { (0, 1) };
        Self {
            layers: vec![BTreeMap::new(); budget as usize + 1],
            lowest: 0,
            spent: (0, 0),
            guest: 0,
            terms,
            gathers,
        }
    }

    pub fn add(&mut self, faults: u32, depth: u32, states: impl Iterator<Item = Waiting>) {
        let level = self.layers[faults as usize].entry(depth).or_default();
        level.states.extend(states);
        level.is_sorted = false;
    }

    /// `None` when the lowest layer is finished.
    pub fn next(&mut self) -> Option<Batch> {
        let lowest = self.lowest as usize;
        self.layers[lowest].first_key_value()?;
        let owed = (self.spent.0.saturating_sub(self.terms.0) / self.terms.1).saturating_sub(self.spent.1);
        let above = (self.guest.max(lowest) + 1..self.layers.len()).chain(lowest + 1..self.layers.len());
        let guest = above.take_while(|_| owed > 0).find(|&layer| !self.layers[layer].is_empty());
        let faults = guest.unwrap_or(lowest);
        let mut nearest = self.layers[faults].first_entry()?;
        let (depth, waiting) = (*nearest.key(), nearest.get().states.len());
        let most = if guest.is_some() { owed.min(MOST_IN_A_ROUND) } else { MOST_IN_A_ROUND };
        let level = nearest.get_mut();
        if guest.is_none() && !std::mem::replace(&mut level.is_sorted, true) {
            level.states.sort_unstable_by_key(Waiting::group);
        }
        let states =
            if waiting <= most { nearest.remove().states } else { level.states.split_off(waiting - most) };
        match guest {
            Some(guest) => (self.guest, self.spent.1) = (guest, self.spent.1 + states.len()),
            None => self.spent.0 += states.len(),
        }
        Some(Batch { faults: faults as u32, depth, states: states.iter().map(Waiting::id).collect() })
    }

    /// Moves on to the next layer, if there is one.
    pub fn rise(&mut self) -> bool {
        self.lowest += 1;
        self.spent = (0, 0);
        let Some(layer) = self.layers.get_mut(self.lowest as usize) else { return false };
        if self.gathers && !layer.is_empty() {
            let states = std::mem::take(layer).into_values().flat_map(|level| level.states).collect();
            layer.insert(0, Level { states, is_sorted: false });
        }
        true
    }

    pub fn waiting(&self) -> impl Iterator<Item = Id> {
        self.layers.iter().flat_map(BTreeMap::values).flat_map(|level| &level.states).map(Waiting::id)
    }
}
