//! Finds the value that keeps a search from ending, by pumping.
//!
//! A path that comes back to the same lines and the same ledger with other values may be a loop that can go
//! round for ever. The probe repeats it. Only a value that is larger after each stretch of many thousands of
//! rounds is said to grow, so a model that is merely large is never told so.

use std::collections::BTreeMap;

use crate::machine::{Assignment, Location, Machine, Owner, State, Transition};
use crate::program::Opaque;
use crate::reduction::Reductions;
use crate::report::Growth;
use crate::space::{Expander, Successor, Traversal};
use crate::spec::Site;
use crate::value::Value;

/// The work, as [`work`] counts it, before the first probe. Each further one waits four times as long.
const FIRST_PROBE: u64 = 30_000;
/// The work that an endless model gets for showing its findings.
const ENOUGH: u64 = 400_000;
const PATHS: usize = 8;
const LONGEST_LOOP: usize = 48;
const ROUNDS: usize = 20_000;
/// A collection that grows costs more each round, so this many new bytes will do instead.
const BYTES: usize = 16 << 20;
const FEWEST_ROUNDS: usize = 64;
const SAMPLES: usize = 8;

pub struct Probe {
    due_at: u64,
}

impl Default for Probe {
    fn default() -> Self {
        Self { due_at: FIRST_PROBE }
    }
}

/// All of a state but its values.
#[derive(Clone, PartialEq)]
struct Control {
    ledger: u32,
    actors: Vec<(Option<Assignment>, Option<Site>)>,
}

/// What tells an edge of a loop from the other edges out of a state, whatever the values are.
#[derive(PartialEq)]
struct Signature {
    control: Control,
    /// The block's first step, unless an actor takes it.
    opening: Option<Transition>,
    changes_services: Vec<bool>,
}

impl Probe {
    pub fn is_due(&mut self, machine: &Machine, states: u64) -> bool {
        let due = work(machine, states) >= self.due_at;
        self.due_at *= if due { 4 } else { 1 };
        due
    }

    pub fn has_seen_enough(machine: &Machine, states: u64) -> bool {
        work(machine, states) >= ENOUGH
    }

    /// Tries the loops at the ends of the paths to a few of these states, shortest first.
    pub fn pump<T>(
        &self,
        machine: &Machine,
        reductions: Reductions,
        states: &[T],
        path: impl Fn(&T) -> Vec<Vec<u64>>,
    ) -> Option<Growth> {
        let (mut expander, mut patience) = (Expander::new(machine, reductions), ROUNDS);
        for keys in states.iter().step_by(states.len().div_ceil(PATHS).max(1)).map(path) {
            let keys = &keys[keys.len().saturating_sub(2 * LONGEST_LOOP)..];
            let controls: Vec<_> = keys.iter().map(|key| Control::of(machine, expander.load(key))).collect();
            let stretches = (2..=LONGEST_LOOP)
                .flat_map(|len| (0..keys.len().saturating_sub(len - 1)).rev().map(move |at| at..at + len));
            for stretch in stretches.filter(|stretch| controls[stretch.start] == controls[stretch.end - 1]) {
                let rounds = repeat(&mut expander, &keys[stretch]);
                if let Some(growth) = rounds.as_ref().ok().and_then(|rounds| growth(&mut expander, rounds)) {
                    return Some(growth);
                }
                patience = patience.checked_sub(rounds.map_or_else(|edges| edges, |rounds| rounds.len()))?;
            }
        }
        None
    }
}

/// The service with the most states, and their number.
pub fn largest_service(machine: &Machine) -> Option<(String, u64)> {
    let mut counts = BTreeMap::<u16, u64>::new();
    for shape in machine.shapes() {
        if let Owner::Service(service) = shape.owner {
            *counts.entry(service).or_default() += 1;
        }
    }
    let (service, count) = counts.into_iter().max_by_key(|&(_, count)| count)?;
    Some((machine.spec.services[usize::from(service)].name.clone(), count))
}

/// States and their size together, so that few but huge states count too.
fn work(machine: &Machine, states: u64) -> u64 {
    states + machine.shape_bytes() as u64 / 128
}

impl Control {
    fn of(machine: &Machine, state: &State) -> Self {
        let present = state.actors().iter().filter(|actor| !actor.is_gone());
        let site = |location| match *machine.location(location).0 {
            Location::Calling { site, .. } => Some(site),
            _ => None,
        };
        let mut actors: Vec<_> = present.map(|actor| (actor.assignment, site(actor.location))).collect();
        actors.sort();
        Self { ledger: state.ledger, actors }
    }
}

/// Takes the first fault-free edge from a state that `wanted` accepts, and returns its signature.
fn first_edge(
    expander: &mut Expander,
    key: &[u64],
    mut wanted: impl FnMut(&Signature, &mut Successor) -> bool,
) -> Option<Signature> {
    let (machine, mut found) = (expander.machine, None);
    let before: Vec<_> = expander.load(key).services().iter().map(|part| part.shape).collect();
    expander.successors(0, |mut successor| {
        if found.is_none() && successor.block.last.continues() {
            let services = successor.state.services().iter().zip(&before);
            let signature = Signature {
                control: Control::of(machine, successor.state),
                opening: successor
                    .block
                    .steps()
                    .last()
                    .map(|edge| edge.transition)
                    .filter(|it| it.actor().is_none()),
                changes_services: services.map(|(part, &shape)| part.shape != shape).collect(),
            };
            found = wanted(&signature, &mut successor).then_some(signature);
        }
    });
    found
}

/// Goes round a loop again and again. Returns the state after each round, or else the edges that it took
/// before it found no new state.
fn repeat(expander: &mut Expander, keys: &[Vec<u64>]) -> Result<Vec<Vec<u64>>, usize> {
    let machine = expander.machine;
    let edge = |pair: &[Vec<u64>]| first_edge(expander, &pair[0], |_, successor| successor.key() == pair[1]);
    let edges: Vec<_> = keys.windows(2).map(edge).collect::<Option<_>>().ok_or(keys.len())?;
    let (mut seen, mut rounds, bytes) =
        (Traversal::from(&keys[keys.len() - 1]), Vec::new(), machine.shape_bytes());
    while rounds.len() < ROUNDS && (rounds.len() < FEWEST_ROUNDS || machine.shape_bytes() - bytes < BYTES) {
        for edge in &edges {
            let key = seen.key(seen.len() - 1).to_vec();
            let onwards = |signature: &Signature, next: &mut Successor| {
                signature == edge && seen.reach(next.key(), 0, 0).1
            };
            let moved = first_edge(expander, &key, onwards).is_some();
            if !moved || machine.budget.poll().is_some() {
                return Err(seen.len() + keys.len());
            }
        }
        rounds.push(seen.key(seen.len() - 1).to_vec());
    }
    Ok(rounds)
}

/// The attribute or variable that grew throughout. Attempts copy what services hold, so those come first.
fn growth(expander: &mut Expander, rounds: &[Vec<u64>]) -> Option<Growth> {
    let machine = expander.machine;
    let labels = |opaque: Opaque| Value::symbol(format!("#{}", opaque.0 + 1));
    let mut forms = BTreeMap::<(Owner, String), Vec<Value>>::new();
    for sample in 0..SAMPLES {
        let state = expander.load(&rounds[sample * (rounds.len() - 1) / (SAMPLES - 1)]);
        let variables = state.actors().iter().filter_map(|actor| machine.variables(actor));
        for part in state.services().iter().copied().chain(variables) {
            let (owner, packed) = (machine.shape(part.shape).owner, machine.packed(state, part));
            let fields = match owner {
                Owner::Service(service) => machine.program.show_state(service.into(), packed.view(), &labels),
                _ => machine.program.show_local(packed.view(), &labels),
            };
            for field in fields {
                // Of several workers or copies, the largest stands for all.
                let values = forms.entry((owner, field.name)).or_default();
                values.resize(sample + 1, Value::Absent);
                if magnitude(&field.value) > magnitude(&values[sample]) {
                    values[sample] = field.value;
                }
            }
        }
    }
    let grows =
        |values: &[Value]| values.len() == SAMPLES && values.is_sorted_by(|a, b| magnitude(a) < magnitude(b));
    let ((owner, field), values) = forms.into_iter().find(|(_, values)| grows(values))?;
    let (owner, in_service) = match owner {
        Owner::Service(service) => (&machine.spec.services[usize::from(service)].name, true),
        Owner::Role(role) => (&machine.spec.roles[usize::from(role)].name, false),
        Owner::Message => return None,
    };
    let examples = [0, SAMPLES / 2, SAMPLES - 1].map(|at| values[at].clone()).into();
    Some(Growth {
        owner: owner.clone(),
        in_service,
        field: Some(field),
        states: rounds.len() as u64,
        examples,
    })
}

/// A measure that only finitely many values stay below.
fn magnitude(value: &Value) -> f64 {
    let own = |part: &Value| match part {
        Value::Integer(number) => number.unsigned_abs() as f64,
        Value::Float(number) => number.0.abs(),
        Value::Text(text) | Value::Symbol(text) => text.len() as f64,
        _ => 0.0,
    };
    value.parts().map(|part| 1.0 + own(part)).sum()
}
