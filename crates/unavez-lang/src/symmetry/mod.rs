//! Which operations are interchangeable, and how to rename them in a packed value.
//!
//! Operations qualify if their requests differ only in their ids, and nothing that a run can reach mentions
//! one of them. The rest is watched as the code runs: a string with an id in it may be stored, compared and
//! joined to others, and whatever else looks at its text tells the operations apart.

mod ids;
mod rank;
mod signature;

use foldhash::HashSet;
pub use ids::Ids;
pub use rank::Rank;
use unavez_engine::{Component, Packed, Symmetry, View};

use crate::Model;
use crate::compiler::{Op, Unit};
use crate::value::{Heap, Kind, Value};
use crate::vm::{Machine, Outside};
use crate::world::{Delivery, World};

/// More operations than this are not renamed.
const MOST_OPERATIONS: usize = 255;

impl Symmetry for Model {
    fn operations(&self) -> &[Vec<usize>] {
        self.image.constants.ids.as_ref().map_or(&[], |ids| &ids.operations)
    }

    fn rename(&self, component: Component, value: View, to: &[u8]) -> Option<Packed> {
        Machine::new(&self.image, &mut Outside).repack(component, value, to).ok()
    }

    fn signatures(&self, component: Component, value: View) -> Vec<u64> {
        let (mut signatures, outside) = (vec![0; self.operations().len()], &mut Outside);
        if let Ok((heap, roots)) = Machine::new(&self.image, outside).roots(component, value) {
            (1..).zip(roots).for_each(|(place, root)| _ = heap.sign(root, place, 0, &mut signatures));
        }
        signatures
    }
}

/// The largest set of interchangeable operations, if it has two.
pub fn find(heap: &Heap, unit: &Unit, world: &World) -> Option<Ids> {
    let mut operations: Vec<(&str, Vec<usize>)> = Vec::new();
    for (number, request) in world.requests.iter().enumerate() {
        let Value::Str(id) = request.id() else { continue };
        match operations.iter_mut().find(|(known, _)| *known == heap.str(id)) {
            Some((_, requests)) => requests.push(number),
            None => operations.push((heap.str(id), vec![number])),
        }
    }
    if !(2..=MOST_OPERATIONS).contains(&operations.len()) {
        return None;
    }
    let reachable = reachable(heap, unit, world);
    operations.retain(|(id, requests)| {
        let is_outsider = |request: &usize| !requests.contains(request);
        let outsiders = (0..world.requests.len()).filter(is_outsider).map(|at| &world.requests[at]);
        let links = outsiders.flat_map(|request| leaves(heap, vec![request.id(), request.fields[3].1]));
        let mentions = |value| match value {
            Value::Request(request) => requests.contains(&(request as usize)),
            Value::Str(text) => Ids::occurs(id, heap.str(text)),
            _ => false,
        };
        !reachable.iter().copied().chain(links).any(mentions)
    });
    let alike = |a: &(&str, Vec<usize>), b: &(&str, Vec<usize>)| {
        Ids::split(a.0).zip(Ids::split(b.0)).is_some_and(|(a, b)| a.0 == b.0)
            && a.1.len() == b.1.len()
            && a.1.iter().zip(&b.1).all(|(&x, &y)| correspond(heap, world, (x, &a.1), (y, &b.1)))
    };
    let class = |first| operations.iter().filter(|other| alike(first, other)).cloned().collect::<Vec<_>>();
    let largest = operations.iter().rev().map(class).max_by_key(Vec::len)?;
    (largest.len() > 1).then(|| Ids::new(largest, world.requests.len()))
}

/// Whether two requests play the same part in their operations.
fn correspond(heap: &Heap, world: &World, a: (usize, &[usize]), b: (usize, &[usize])) -> bool {
    let (x, y) = (&world.requests[a.0], &world.requests[b.0]);
    let after = |request: &Delivery, own: &[usize]| {
        request.spec.after.map(|earlier| own.iter().position(|&it| it == earlier).ok_or(earlier))
    };
    // Two lists that are equal can still be told apart with `is`.
    let same = |x: Value, y: Value| x == y || heap.is_key(x) && heap.is_spelled_alike(x, y);
    let mut fields = x.fields.iter().zip(&y.fields).enumerate().filter(|(at, _)| !matches!(at, 0 | 3));
    (x.handler, x.fields.len(), after(x, a.1)) == (y.handler, y.fields.len(), after(y, b.1))
        && fields.all(|(_, (x, y))| x.0 == y.0 && same(x.1, y.1))
}

/// The plain values that code can get at other than through the request that it was given.
fn reachable(heap: &Heap, unit: &Unit, world: &World) -> Vec<Value> {
    let mut roots = Vec::new();
    roots.extend(world.classes.iter().flat_map(|class| &class.members).map(|member| member.value));
    roots.extend(world.services.iter().map(|service| service.attributes));
    roots.extend(
        world.roles.iter().map(|it| it.function).chain(world.predicates.iter().map(|it| it.function)),
    );
    roots.extend(world.deeds.iter().map(|deed| deed.item.2));
    let fields = world.requests.iter().flat_map(|request| request.fields.iter().enumerate());
    roots.extend(fields.filter(|(at, _)| !matches!(at, 0 | 3)).map(|(_, field)| field.1));
    let (mut seen, mut codes, mut read) = (HashSet::default(), Vec::new(), 0);
    while read < roots.len() || !codes.is_empty() {
        let functions =
            heap.objects_in(roots[read..].iter().copied()).into_iter().filter(|it| it.is(Kind::Function));
        codes.extend(functions.map(|function| heap.parts(function)[0].index()));
        read = roots.len();
        for code in std::mem::take(&mut codes).into_iter().filter(|&code| seen.insert(code)) {
            for op in &unit.codes[code].ops {
                match *op {
                    Op::Const(value) => roots.push(value),
                    Op::LoadGlobal(global) => roots.push(world.globals[global as usize]),
                    Op::Closure(inner) => codes.push(inner as usize),
                    _ => {}
                }
            }
        }
    }
    leaves(heap, roots)
}

fn leaves(heap: &Heap, mut roots: Vec<Value>) -> Vec<Value> {
    let objects = heap.objects_in(roots.iter().copied());
    roots.extend(objects.into_iter().flat_map(|object| heap.parts(object)));
    roots.retain(|value| matches!(value, Value::Str(_) | Value::Request(_)));
    roots
}
