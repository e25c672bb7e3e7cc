//! A run, indexed by the state that its steps touch.

use std::collections::{BTreeMap, HashMap};

use unavez_engine::{Access, Spec, Step, Value};

use super::values::{is_falsy, mentions};
use crate::run::{StepExt, shorten};

/// One attribute of a service, or one entry of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cell<'a> {
    pub service: &'a str,
    pub field: &'a str,
    pub path: &'a [Value],
    pub key: Option<&'a Value>,
    /// Which copy it is in, if its service is local.
    pub memory: Option<Memory>,
}

/// The memory of one process between two restarts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Memory {
    pub process: u32,
    restarts: usize,
}

impl<'a> Cell<'a> {
    pub fn of(step: &'a Step, access: &'a Access, memory: Option<Memory>) -> Self {
        let service = step.service().unwrap_or_default();
        Self { service, field: &access.field, path: &access.path, key: access.key.as_ref(), memory }
    }

    /// Its values before and after a step of any run, if that changes it or an entry of it.
    pub fn change_in(self, step: &'a Step) -> Option<[Option<&'a Value>; 2]> {
        let cell = |write: &'a Access| Self::of(step, write, self.memory);
        let written = step.writes().map(cell).find(|&it| it == self || it.collection() == self)?;
        let writes = || step.writes().filter(move |write| cell(write) == written);
        let [before, after] = [writes().next()?.before.as_ref(), writes().next_back()?.value.as_ref()];
        (before != after).then_some([before, after])
    }

    /// The collection that it is an entry of.
    pub fn collection(&self) -> Self {
        Self { key: None, ..*self }
    }

    /// For a reader: `"order-1"`, or `counter.value`.
    pub fn name(&self) -> String {
        self.key.map_or_else(|| format!("{}.{}", self.service, self.field), shorten)
    }

    /// The entry that holds its collection, if that is a nested one.
    pub fn parent(&self) -> Option<Self> {
        self.path.split_last().map(|(key, path)| Self { path, key: Some(key), ..*self })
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
    /// Whether those two stand for nothing being there.
    pub was_free: bool,
    pub is_free: bool,
    /// The step looks at the cell before any write of its own.
    pub read: bool,
    pub write: bool,
    /// The step asks for this very entry, rather than meeting it in the collection.
    pub sought: bool,
    /// It only handles the collection as a whole.
    pub broad: bool,
    /// The step's method returns nothing and performs no action.
    silent: bool,
    /// The last earlier touch that wrote the cell.
    source: Option<usize>,
}

impl Touch<'_> {
    /// For a reader: `jobs.states[job-17]`, or `log.rows` for a look at the whole.
    pub fn place(&self) -> String {
        let key = self.cell.key.filter(|_| !self.broad).map(|key| format!("[{}]", shorten(key)));
        format!("{}.{}{}", self.cell.service, self.cell.field, key.unwrap_or_default())
    }

    pub fn changes(&self) -> bool {
        self.write && self.before != self.after
    }

    /// It fills a cell that was free.
    pub fn claims(&self) -> bool {
        self.write && self.was_free && !self.is_free
    }

    /// It empties a cell.
    pub fn frees(&self) -> bool {
        self.write && !self.was_free && self.is_free
    }

    /// It finds something in the cell, and leaves it.
    pub fn finds(&self) -> bool {
        self.read && !self.changes() && !self.was_free
    }

    /// It looks, and the cell is free.
    pub fn misses(&self) -> bool {
        self.read && self.was_free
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
    pub fn new(spec: &Spec, steps: &[&'a Step]) -> Self {
        let mut restarts = HashMap::<u32, usize>::new();
        let mut accesses = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            step.restarts().into_iter().for_each(|process| *restarts.entry(process).or_default() += 1);
            let is_local = spec.services.iter().any(|it| it.local && Some(&*it.name) == step.service());
            let process = step.process_in().filter(|_| is_local);
            let memory =
                process.map(|process| Memory { process, restarts: *restarts.entry(process).or_default() });
            let shared = step.accesses.iter().filter(|access| !access.is_private());
            accesses.extend(shared.map(|access| (index, Cell::of(step, access, memory), access)));
        }
        let mut cells = Self::default();
        for (_, cell, write) in accesses.iter().filter(|(.., access)| access.write) {
            let entries = cells.entries.entry(cell.collection()).or_default();
            cell.key.into_iter().for_each(|key| _ = entries.entry(key).or_insert(write.before.as_ref()));
        }
        accesses.into_iter().for_each(|(index, cell, access)| cells.note(index, steps[index], cell, access));
        cells.find_free_values();
        cells
    }

    /// Which values of a cell mean "nothing here" shows in its use. `False` or `0` is a mark if it is
    /// the first thing put into an empty cell, and `"idle"` is none if the cell starts so and comes back to it.
    fn find_free_values(&mut self) {
        for indices in self.by_cell.values() {
            let all = || indices.iter().map(|&index| self.touches[index]);
            let is_absent = |value: Option<&Value>| value.is_none_or(|value| *value.plain() == Value::Absent);
            let initial = self.touches[indices[0]].before;
            let rests = all().any(|touch| touch.changes() && touch.after == initial);
            let marks: Vec<_> =
                all().filter(|it| it.write && is_absent(it.before)).map(|it| it.after).collect();
            // A key that is entered with `None` says all by being there.
            let is_member = all().any(|it| {
                it.changes() && it.before.is_none() && is_absent(it.after) && it.cell.key.is_some()
            });
            let is_free = |value: Option<&Value>| {
                let is_zero = value.is_some_and(|value| *value.plain() == Value::Integer(0));
                is_absent(value) && !(is_member && value.is_some())
                    || value.is_some_and(Value::is_empty_collection)
                    || value == initial && (rests || is_zero)
                    || value.is_some_and(is_falsy) && !marks.contains(&value)
            };
            for &index in indices {
                let touch = &mut self.touches[index];
                (touch.was_free, touch.is_free) = (is_free(touch.before), is_free(touch.after));
            }
        }
    }

    fn note(&mut self, index: usize, step: &Step, cell: Cell<'a>, access: &'a Access) {
        let (write, after) = (access.write, access.value.as_ref());
        let before = if write { access.before.as_ref() } else { after };
        let silent = step.effects.is_empty() && step.returns_nothing();
        let touch = Touch {
            step: index,
            cell,
            before,
            after,
            was_free: false,
            is_free: false,
            read: !write,
            write,
            sought: !write && cell.key.is_some(),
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
                last.sought |= touch.sought && !last.write;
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
