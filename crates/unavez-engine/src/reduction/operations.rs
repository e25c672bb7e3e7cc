//! Symmetry between operations: of the states that differ only in which operation is which, one is stored.
//!
//! The front end says which operations are interchangeable. If every execution from a stored state gives the
//! renamed result on renamed inputs, then renaming maps runs to runs with the same faults, violations and good
//! ends, by induction on their length. An execution that cannot promise this says so, and the exploration
//! starts again without symmetry. Any renaming is sound to store; sorting by signature makes it nearly unique.
//!
//! **A predicate** that cannot promise it, such as one that names the operations, is tried under every naming of a
//! few. If all give one verdict, that holds for each state that the stored one stands for.
//!
//! **Loops in the order of ids** would tell operations apart in most real designs, since a scan is sorted.
//! So an attempt's loop is tried in every order, afresh each time. That only adds runs, and one of the orders is
//! the real one under any renaming. A good end counts only if it can be reached whatever the orders are. So a
//! design that holds with shuffled loops holds. And if each minimal set of faults that breaks one has a real run with
//! no more faults, those are the real sets. If one has not, the exploration starts again without symmetry.

use std::hash::BuildHasher;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::Mutant;
use crate::machine::{Actor, Assignment, Location, Machine, Owner, Part, ShapeId, State};
use crate::memo::Memo;
use crate::program::{Opaque, View};
use crate::symmetry::{Component, MOST_NAMED, Symmetry};

pub const IGNORES_DIFFERENCES: Mutant =
    Mutant("operations stay interchangeable after code has told them apart");
pub const ONE_NAMING: Mutant = Mutant("a predicate that names an operation is judged in one naming");
pub const KEEPS_THE_LEDGER: Mutant = Mutant("renaming operations leaves the ledger as it is");
pub const ONE_ORDER: Mutant = Mutant("a loop over interchangeable operations is tried in one order");
pub const NEVER_CONFIRMED: Mutant =
    Mutant("a finding that needs a shuffled loop is dropped, and the rest stand");
pub const ANY_ORDER_WILL_DO: Mutant = Mutant("a good end counts if some order of a loop reaches it");

/// An interned component of a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Interned {
    /// A service's state, or a call.
    Shape(ShapeId),
    Ledger(u32),
    Location(u32),
}

/// A component after a renaming, and the former position of each of its names.
struct Renamed {
    id: u32,
    names: Box<[u32]>,
}

/// What is known about the renamings of components.
#[derive(Default)]
pub struct Renamings {
    signatures: Memo<Interned, Box<[u64]>>,
    /// For each permutation of the operations, that of the requests.
    permutations: Memo<Box<[u8]>, Box<[u16]>>,
    renamed: Memo<(Interned, u32), Renamed>,
}

/// For each operation, a hash of what some components of a state say about it.
pub type Signatures = SmallVec<[u64; 8]>;

/// What the services and the ledger say. The services weigh most, so that they take few forms and the
/// interpreter has little to do.
#[inline]
pub fn shared_signatures(machine: &Machine, state: &State) -> Signatures {
    let services =
        (0..).zip(state.services()).map(|(at, part)| (Interned::Shape(part.shape), 2 * at + 1, 58));
    sum(machine, services.chain([(Interned::Ledger(state.ledger), 1, 36)]))
}

/// What the actors say. It decides where the rest is silent.
#[inline]
pub fn actor_signatures(machine: &Machine, state: &State) -> Signatures {
    let present = state.actors().iter().filter(|actor| !actor.is_gone());
    sum(machine, present.map(|actor| (Interned::Location(actor.location), 1, u64::BITS)))
}

/// Adds up signatures, each times a factor and cut to a number of bits.
#[inline]
fn sum(machine: &Machine, terms: impl Iterator<Item = (Interned, u64, u32)>) -> Signatures {
    let mut sums = Signatures::from_elem(0, symmetry(machine).operations().len());
    for (interned, factor, bits) in terms {
        let make = || (interned, signatures(machine, symmetry(machine), interned));
        for (sum, signature) in sums.iter_mut().zip(machine.renamings.signatures.find_or(&interned, make).1) {
            *sum = sum.wrapping_add(signature.wrapping_mul(factor) >> (u64::BITS - bits));
        }
    }
    sums
}

/// Renames the operations of a state so that their signatures ascend, and returns the permutation if it takes one.
/// Unless the state is `whole`, its actors have no say.
#[inline]
pub fn canonicalise(machine: &Machine, state: &mut State, whole: bool) -> Option<u32> {
    let (shared, actors) =
        (shared_signatures(machine, state), whole.then(|| actor_signatures(machine, state)));
    ordering(machine, shared.len(), |at| (shared[at], actors.as_ref().map(|sums| sums[at])))
        .inspect(|&permutation| permute(machine, state, permutation))
}

/// The permutation that makes the signatures of the operations ascend, unless they do.
#[inline]
pub fn ordering<K: Ord>(machine: &Machine, count: usize, signature: impl Fn(usize) -> K) -> Option<u32> {
    if (0..count).map(&signature).is_sorted() {
        return None;
    }
    let mut from: SmallVec<[u8; 24]> = (0..count as u8).collect();
    from.sort_by_key(|&operation| signature(operation.into()));
    let mut to = from.clone();
    (0..).zip(from).for_each(|(place, operation)| to[usize::from(operation)] = place);
    let make = || (to[..].into(), requests(machine, symmetry(machine), &to));
    Some(machine.renamings.permutations.find_or(&to[..], make).0)
}

/// Tells the operations apart unless a state `is_alike` under each other naming of them.
#[cold]
pub fn compare_namings(machine: &Machine, state: &State, is_alike: impl Fn(&State) -> bool) {
    let count = symmetry(machine).operations().len();
    let is_alike = |permutation| {
        let mut renamed = state.clone();
        permute(machine, &mut renamed, permutation);
        is_alike(&renamed)
    };
    // Each permutation is among those that sort some digits.
    let sorting = |number: usize| ordering(machine, count, |at| number / count.pow(at as u32) % count);
    let permutations = || HashSet::<_>::from_iter((0..count.pow(count as u32)).filter_map(sorting));
    if !machine.variant.is(ONE_NAMING) && (count > MOST_NAMED || !permutations().into_iter().all(is_alike)) {
        machine.tell_apart();
    }
}

/// Renames the operations of a state in place.
#[inline]
pub fn permute(machine: &Machine, state: &mut State, permutation: u32) {
    let requests = machine.renamings.permutations.get(permutation).1;
    let renamed = |interned| renamed(machine, interned, permutation);
    let reorder = |state: &mut State, names, renamed: &Renamed| {
        let moved: SmallVec<[_; 8]> =
            renamed.names.iter().map(|&at| state.names(names)[at as usize]).collect();
        state.span(moved)
    };
    for slot in 0..state.services().len() {
        let (part, renamed) =
            (state.services()[slot], renamed(Interned::Shape(state.services()[slot].shape)));
        let names = reorder(state, part.names, renamed);
        state.set_service(slot, Part { shape: renamed.id, names });
    }
    if !machine.variant.is(KEEPS_THE_LEDGER) {
        state.ledger = renamed(Interned::Ledger(state.ledger)).id;
    }
    for at in 0..state.actors().len() {
        let actor = state.actors()[at];
        if !actor.is_gone() {
            let renamed = renamed(Interned::Location(actor.location));
            let (names, assignment) =
                (reorder(state, actor.names, renamed), reassign(actor.assignment, requests));
            state.set_actor(at, Actor { location: renamed.id, assignment, names, ..actor });
        }
    }
}

/// For each state of a service, the permutations that have been applied to it, with their results.
pub fn service_renamings(machine: &Machine) -> HashMap<ShapeId, Vec<(u32, ShapeId)>> {
    let (cache, mut renamings) = (&machine.renamings.renamed, HashMap::<_, Vec<_>>::new());
    for (&(interned, permutation), renamed) in (0..cache.len() as u32).map(|number| cache.get(number)) {
        if let Interned::Shape(shape) = interned {
            renamings.entry(shape).or_default().push((permutation, renamed.id));
        }
    }
    renamings
}

pub fn renamed_call(machine: &Machine, call: ShapeId, permutation: u32) -> ShapeId {
    renamed(machine, Interned::Shape(call), permutation).id
}

#[inline]
fn renamed<'m>(machine: &'m Machine, interned: Interned, permutation: u32) -> &'m Renamed {
    let make = || ((interned, permutation), rename(machine, interned, permutation));
    machine.renamings.renamed.find_or(&(interned, permutation), make).1
}

fn symmetry<'m>(machine: &'m Machine) -> &'m dyn Symmetry {
    machine.program.symmetry().expect("only a program with a symmetry has its operations renamed")
}

fn reassign(assignment: Option<Assignment>, requests: &[u16]) -> Option<Assignment> {
    assignment
        .map(|it| Assignment { request: it.request.map(|request| requests[usize::from(request)]), ..it })
}

fn requests(machine: &Machine, symmetry: &dyn Symmetry, to: &[u8]) -> Box<[u16]> {
    let mut requests: Box<[u16]> = (0..machine.spec.requests.len() as u16).collect();
    for (own, &other) in symmetry.operations().iter().zip(to) {
        for (&request, &counterpart) in own.iter().zip(&symmetry.operations()[usize::from(other)]) {
            requests[request] = counterpart as u16;
        }
    }
    requests
}

/// Gives the front end a shape whose names are 0, 1, 2...
fn with_view<T>(machine: &Machine, shape: ShapeId, look: impl FnOnce(Component, View) -> T) -> T {
    let shape = machine.shape(shape);
    let component = match shape.owner {
        Owner::Service(service) => Component::Service(service.into()),
        Owner::Role(role) => Component::Attempt(role.into()),
        Owner::Message => Component::Call,
    };
    look(component, View { bytes: &shape.bytes, opaques: &Vec::from_iter((0..shape.names).map(Opaque)) })
}

#[cold]
fn signatures(machine: &Machine, symmetry: &dyn Symmetry, interned: Interned) -> Box<[u64]> {
    let (stable, operations) = (foldhash::quality::FixedState::default(), symmetry.operations());
    let of_shape = |shape| with_view(machine, shape, |component, view| symmetry.signatures(component, view));
    let location = match interned {
        Interned::Shape(shape) => return of_shape(shape).into(),
        Interned::Ledger(ledger) => {
            let own = |requests: &Vec<usize>| {
                machine.monitor.signature(machine.interned_ledger(ledger), requests, &stable)
            };
            return operations.iter().map(own).collect();
        }
        Interned::Location(location) => *machine.location(location).0,
    };
    let (shapes, control) = match location {
        Location::Calling { local, call, site, .. } => (vec![local, call], stable.hash_one(site)),
        Location::Sleeping { local, duration, .. } => (vec![local], stable.hash_one(duration)),
        Location::Returning { answer, .. } => (vec![], stable.hash_one(answer)),
        Location::Late { service, call, behind, .. } => {
            (vec![call], stable.hash_one((service, behind, machine.shape(call).bytes.first())))
        }
    };
    let (mentions, assignment): (Vec<_>, _) =
        (shapes.into_iter().map(of_shape).collect(), location.assignment());
    let own = |(operation, requests): (usize, &Vec<usize>)| {
        let place = requests.iter().position(|&it| assignment.and_then(|it| it.request) == Some(it as u16));
        let mentions: Vec<_> = mentions.iter().map(|signatures| signatures[operation]).collect();
        let concerned = place.is_some() || mentions.iter().any(|&signature| signature != 0);
        if concerned {
            stable.hash_one((control, assignment.map(|it| (it.role, it.process)), place, mentions))
        } else {
            0
        }
    };
    operations.iter().enumerate().map(own).collect()
}

#[cold]
fn rename(machine: &Machine, interned: Interned, permutation: u32) -> Renamed {
    let symmetry = symmetry(machine);
    let (to, requests) = machine.renamings.permutations.get(permutation);
    let mut names = Vec::new();
    let mut renamed = |shape: ShapeId| {
        let offset = names.len() as u32;
        let Some(packed) = with_view(machine, shape, |component, view| symmetry.rename(component, view, to))
        else {
            machine.tell_apart();
            names.extend(offset..offset + machine.shape(shape).names);
            return shape;
        };
        names.extend(packed.opaques.iter().map(|opaque| opaque.0 + offset));
        machine.intern(machine.shape(shape).owner, &packed)
    };
    let id = match interned {
        Interned::Shape(shape) => renamed(shape),
        Interned::Ledger(ledger) => machine.intern_ledger(&machine.interned_ledger(ledger).renamed(requests)),
        Interned::Location(location) => {
            let mut location = *machine.location(location).0;
            if let Location::Calling { assignment, .. }
            | Location::Sleeping { assignment, .. }
            | Location::Returning { assignment, .. } = &mut location
            {
                *assignment = reassign(Some(*assignment), requests).unwrap_or(*assignment);
            }
            match &mut location {
                Location::Calling { local, call, .. } => (*local, *call) = (renamed(*local), renamed(*call)),
                Location::Sleeping { local, .. } => *local = renamed(*local),
                Location::Late { call, .. } => *call = renamed(*call),
                Location::Returning { .. } => {}
            }
            machine.intern_location(location)
        }
    };
    Renamed { id, names: names.into() }
}
