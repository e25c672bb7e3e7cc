//! Which states to expand next: those with the fewest faults, and among them the nearest.
//!
//! A layer may never end, so one that has grown large shares its time with the layers above it.

use std::collections::BTreeMap;

use super::store::Id;

const MOST_IN_A_ROUND: usize = 8192;
/// The states that a layer expands before it shares.
const HEAD_START: usize = 4096;
/// The states that it then expands for each one of a higher layer.
const SHARE: usize = 16;

pub struct Batch {
    pub faults: u32,
    pub depth: u32,
    pub states: Vec<Id>,
}

pub struct Frontier {
    /// For each number of faults, the waiting states by their distance from the root.
    layers: Vec<BTreeMap<u32, Vec<Id>>>,
    /// The layers below this one are finished.
    pub lowest: u32,
    /// The states expanded in the lowest layer, and above it, since it became the lowest.
    spent: (usize, usize),
    /// The higher layer that had the last turn.
    guest: usize,
}

impl Frontier {
    pub fn new(budget: u32) -> Self {
        Self { layers: vec![BTreeMap::new(); budget as usize + 1], lowest: 0, spent: (0, 0), guest: 0 }
    }

    pub fn add(&mut self, faults: u32, depth: u32, states: impl Iterator<Item = Id>) {
        self.layers[faults as usize].entry(depth).or_default().extend(states);
    }

    /// `None` when the lowest layer is finished.
    pub fn next(&mut self) -> Option<Batch> {
        let lowest = self.lowest as usize;
        self.layers[lowest].first_key_value()?;
        let owed = (self.spent.0.saturating_sub(HEAD_START) / SHARE).saturating_sub(self.spent.1);
        let above = (self.guest.max(lowest) + 1..self.layers.len()).chain(lowest + 1..self.layers.len());
        let guest = above.take_while(|_| owed > 0).find(|&layer| !self.layers[layer].is_empty());
        let faults = guest.unwrap_or(lowest);
        let mut nearest = self.layers[faults].first_entry()?;
        let (depth, waiting) = (*nearest.key(), nearest.get().len());
        let most = if guest.is_some() { owed.min(MOST_IN_A_ROUND) } else { MOST_IN_A_ROUND };
        let states =
            if waiting <= most { nearest.remove() } else { nearest.get_mut().split_off(waiting - most) };
        match guest {
            Some(guest) => (self.guest, self.spent.1) = (guest, self.spent.1 + states.len()),
            None => self.spent.0 += states.len(),
        }
        Some(Batch { faults: faults as u32, depth, states })
    }

    /// Moves on to the next layer, if there is one.
    pub fn rise(&mut self) -> bool {
        self.lowest += 1;
        self.spent = (0, 0);
        (self.lowest as usize) < self.layers.len()
    }

    pub fn waiting(&self) -> impl Iterator<Item = Id> {
        self.layers.iter().flat_map(BTreeMap::values).flatten().copied()
    }
}
