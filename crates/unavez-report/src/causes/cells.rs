//! A run, indexed by the state that its steps touch.

use std::collections::{BTreeMap, HashMap};

use unavez_engine::{Access, Outcome, Step, Value};

use super::values::{is_free, is_nothing, is_private, mentions};
use crate::run::{StepExt, shorten};

/// One attribute of a service, or one entry of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cell<'a> {
    pub service: &'a str,
    pub field: &'a str,
    pub path: &'a [Value],
    pub key: Option<&'a Value>,
}

impl<'a> Cell<'a> {
    fn of(step: &'a Step, access: &'a Access) -> Self {
        let service = step.service().unwrap_or_default();
        Self { service, field: &access.field, path: &access.path, key: access.key.as_ref() }
    }

    /// The collection that it is an entry of.
    pub fn collection(&self) -> Self {
        Self { key: None, ..*self }
    }

    /// For a reader: `"order-1"`, or `counter.value`.
    pub fn name(&self) -> String {
        self.key.map_or_else(|| format!("{}.{}", self.service, self.field), shorten)
    }

    pub fn same_field(&self, other: &Cell) -> bool {
        self.collection() == other.collection()
    }
}

/// All that one step does to one cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch<'a> {
    pub step: usize,
    pub cell: Cell<'a>,
    pub before: Option<&'a Value>,
    pub after: Option<&'a Value>,
    /// The step looks at the cell before any write of its own.
    pub read: bool,
    pub write: bool,
    /// It only handles the collection as a whole.
    pub broad: bool,
    /// The step's method returns nothing and performs no action.
    silent: bool,
    /// The last earlier touch that wrote the cell.
    source: Option<usize>,
}

impl Touch<'_> {
    pub fn changes(&self) -> bool {
        self.write && self.before != self.after
    }

    /// It fills a cell that was free.
    pub fn claims(&self) -> bool {
        self.write && is_free(self.before) && !is_free(self.after)
    }

    /// It empties a cell.
    pub fn frees(&self) -> bool {
        self.write && !is_free(self.before) && is_free(self.after)
    }

    /// It finds something in the cell, and leaves it.
    pub fn finds(&self) -> bool {
        self.read && !self.changes() && !is_free(self.before)
    }

    /// It looks, and the cell is free.
    pub fn misses(&self) -> bool {
        self.read && is_free(self.before)
    }

    /// It looks, and its caller can learn from that. A plain overwrite may look too, but tells nobody.
    pub fn informs(&self) -> bool {
        self.read && !(self.write && self.silent)
    }
}

#[derive(Default)]
pub(super) struct Cells<'a> {
    /// In the order of their steps.
    pub touches: Vec<Touch<'a>>,
    by_cell: HashMap<Cell<'a>, Vec<usize>>,
    /// By service and attribute, the present value of each entry that the run writes.
    entries: HashMap<Cell<'a>, BTreeMap<&'a Value, Option<&'a Value>>>,
}

impl<'a> Cells<'a> {
    pub fn new(steps: &[&'a Step]) -> Self {
        let mut cells = Self::default();
        for step in steps {
            for access in step.writes().filter(|access| !is_private(access)) {
                let Some(key) = &access.key else { continue };
                let entries = cells.entries.entry(Cell::of(step, access).collection()).or_default();
                entries.entry(key).or_insert(access.before.as_ref());
            }
        }
        for (index, step) in steps.iter().enumerate() {
            for access in step.accesses.iter().filter(|access| !is_private(access)) {
                cells.note(index, step, access);
            }
        }
        cells
    }

    fn note(&mut self, index: usize, step: &'a Step, access: &'a Access) {
        let cell = Cell::of(step, access);
        let (write, after) = (access.write, access.value.as_ref());
        let before = if write { access.before.as_ref() } else { after };
        let silent = step.effects.is_empty()
            && matches!(step.outcome(), Some(Outcome::Returned(value)) if is_nothing(value));
        let touch = Touch {
            step: index,
            cell,
            before,
            after,
            read: !write,
            write,
            broad: false,
            silent,
            source: None,
        };
        self.add(touch);

        let Some(entries) = self.entries.get_mut(&cell.collection()) else { return };
        let mut parts = Vec::new();
        match cell.key {
            Some(key) if write => drop(entries.insert(key, after)),
            Some(_) => {}
            // To read a collection is to read each entry; to replace it is to drop those that are gone.
            None => {
                for (&key, value) in entries {
                    let before = *value;
                    if write && !after.is_some_and(|whole| mentions(whole, key)) {
                        *value = None;
                    }
                    if !write || before != *value {
                        let cell = Cell { key: Some(key), ..cell };
                        parts.push(Touch { cell, before, after: *value, broad: true, ..touch });
                    }
                }
            }
        }
        parts.into_iter().for_each(|part| self.add(part));
    }

    fn add(&mut self, touch: Touch<'a>) {
        let known = self.by_cell.entry(touch.cell).or_default();
        let source = match known.last().map(|&index| (index, &mut self.touches[index])) {
            Some((_, last)) if last.step == touch.step => {
                last.broad &= touch.broad;
                if touch.write {
                    // What a step makes and removes again, such as a statement's lock, was never there.
                    (last.write, last.after) = (last.before.is_some() || touch.after.is_some(), touch.after);
                }
                return;
            }
            Some((index, last)) if last.write => Some(index),
            Some((_, last)) => last.source,
            None => None,
        };
        known.push(self.touches.len());
        self.touches.push(Touch { source, ..touch });
    }

    /// What a step touches.
    pub fn at(&self, step: usize) -> &[Touch<'a>] {
        let later = self.since(step);
        &later[..later.partition_point(|touch| touch.step == step)]
    }

    /// What a step and all later ones touch.
    pub fn since(&self, step: usize) -> &[Touch<'a>] {
        &self.touches[self.touches.partition_point(|touch| touch.step < step)..]
    }

    /// What these steps touch.
    pub fn of<'s>(&'s self, steps: &'s [usize]) -> impl DoubleEndedIterator<Item = &'s Touch<'a>> {
        steps.iter().flat_map(|&step| self.at(step))
    }

    /// The later touches of the same cell.
    pub fn after(&self, touch: &Touch<'a>) -> impl Iterator<Item = &Touch<'a>> + use<'_, 'a> {
        let all = &self.by_cell[&touch.cell];
        let later = &all[all.partition_point(|&index| self.touches[index].step <= touch.step)..];
        later.iter().map(|&index| &self.touches[index])
    }

    /// The earlier touches of the same cell, the latest first.
    pub fn before(&self, touch: &Touch<'a>) -> impl Iterator<Item = &Touch<'a>> + use<'_, 'a> {
        let all = &self.by_cell[&touch.cell];
        let earlier = &all[..all.partition_point(|&index| self.touches[index].step < touch.step)];
        earlier.iter().rev().map(|&index| &self.touches[index])
    }

    /// The write whose value a touch meets.
    pub fn source(&self, touch: &Touch) -> Option<&Touch<'a>> {
        touch.source.map(|index| &self.touches[index])
    }

    /// Whether nothing changes the cell after this touch.
    pub fn lasts(&self, touch: &Touch<'a>) -> bool {
        !self.after(touch).any(Touch::changes)
    }

    /// Whether a step changes any cell.
    pub fn changed_by(&self, step: usize) -> bool {
        self.at(step).iter().any(Touch::changes)
    }
}
