//! Finds operations whose requests differ only in their ids and in fields that the user's code never names, and
//! that nothing mentions which a run can reach. Predicates may mention a few, since the engine can try those.

use foldhash::{HashMap, HashSet};
use unavez_engine::MOST_NAMED;

use super::Ids;
use crate::compiler::{Op, Unit};
use crate::value::{Heap, Kind, Value};
use crate::world::{Delivery, World};

/// More operations than this are not renamed.
const MOST_OPERATIONS: usize = 255;

/// An id, and the requests that have it.
type Operation<'a> = (&'a str, Vec<usize>);

struct Finder<'a> {
    heap: &'a Heap<'a>,
    unit: &'a Unit,
    world: &'a World,
    operations: Vec<Operation<'a>>,
    /// The attributes in the user's code.
    named: HashSet<&'a str>,
}

/// The largest set of interchangeable operations, if it has two.
pub fn find(heap: &Heap, unit: &Unit, world: &World) -> Option<Ids> {
    let mut operations: Vec<Operation> = Vec::new();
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
    let ops = unit.users_functions().flat_map(|code| &code.ops);
    let named = ops.filter_map(|op| if let Op::Attr(name) = op { Some(unit.name(*name)) } else { None });
    let finder = Finder { heap, unit, world, operations, named: named.collect() };
    finder.largest(true).or_else(|| {
        let ids = finder.largest(false).filter(|ids| ids.operations.len() <= MOST_NAMED)?;
        Some(ids.in_predicates())
    })
}

impl Finder<'_> {
    fn largest(&self, with_predicates: bool) -> Option<Ids> {
        let (reachable, mut operations) = (self.reachable(with_predicates), self.operations.clone());
        operations.retain(|operation| !self.is_mentioned(operation, &reachable));
        let class = |payloads_differ| {
            let alike =
                |first| operations.iter().filter(move |other| self.are_alike(first, other, payloads_differ));
            let classes = operations.iter().rev().map(|first| alike(first).cloned().collect::<Vec<_>>());
            classes.max_by_key(Vec::len).unwrap_or_default()
        };
        let (mut largest, mut stand_ins) = (class(false), HashMap::default());
        if !self.named.contains("payload")
            && let wider = class(true)
            && wider.len() > largest.len()
            && let Some(found) = self.stand_ins(&wider)
        {
            (largest, stand_ins) = (wider, found);
        }
        (largest.len() > 1).then(|| Ids::new(largest, self.world.requests.len()).with_stand_ins(stand_ins))
    }

    fn is_mentioned(&self, (id, requests): &Operation, reachable: &[Value]) -> bool {
        let Self { heap, world, .. } = self;
        let is_outsider = |request: &usize| !requests.contains(request);
        let outsiders = (0..world.requests.len()).filter(is_outsider).map(|at| &world.requests[at]);
        let links = outsiders.flat_map(|request| leaves(heap, vec![request.id(), request.fields[3].1]));
        reachable.iter().copied().chain(links).any(|value| match value {
            Value::Request(request) => requests.contains(&(request as usize)),
            Value::Str(text) => Ids::occurs(id, heap.str(text)),
            _ => false,
        })
    }

    fn are_alike(&self, a: &Operation, b: &Operation, payloads_differ: bool) -> bool {
        let (heap, requests) = (self.heap, &self.world.requests);
        let after = |request: &Delivery, own: &[usize]| {
            request.spec.after.map(|earlier| own.iter().position(|&it| it == earlier).ok_or(earlier))
        };
        // Two lists that are equal can still be told apart with `is`.
        let same = |x: Value, y: Value| x == y || heap.is_key(x) && heap.is_spelled_alike(x, y);
        let matters = |field: &str| match field {
            "id" | "after" => false,
            "payload" => !payloads_differ,
            _ => field == "may_reject" || self.named.contains(field),
        };
        let correspond = |(&x, &y): (&usize, &usize)| {
            let (x, y) = (&requests[x], &requests[y]);
            (x.handler, x.fields.len(), after(x, &a.1)) == (y.handler, y.fields.len(), after(y, &b.1))
                && x.fields
                    .iter()
                    .zip(&y.fields)
                    .all(|(x, y)| x.0 == y.0 && (!matters(&x.0) || same(x.1, y.1)))
        };
        Ids::split(a.0).zip(Ids::split(b.0)).is_some_and(|(a, b)| a.0 == b.0)
            && a.1.len() == b.1.len()
            && a.1.iter().zip(&b.1).all(correspond)
    }

    /// For each of their requests, the first with its payload. That must be at the same place in every operation,
    /// and no other request may have the payload, nor may an action that nobody requested.
    fn stand_ins(&self, operations: &[Operation]) -> Option<HashMap<u32, u32>> {
        let requests = &self.world.requests;
        let equal = |a: usize, b: usize| requests[a].spec.payload == requests[b].spec.payload;
        let first = |own: &[usize], place: usize| own.iter().position(|&other| equal(other, own[place]));
        let mut stand_ins = HashMap::default();
        for (_, own) in operations {
            for (place, &request) in own.iter().enumerate() {
                let is_shared =
                    (0..requests.len()).any(|other| equal(other, request) && !own.contains(&other));
                let is_apart = !is_shared && requests[request].payload() != Value::None;
                let first =
                    first(own, place).filter(|&it| is_apart && Some(it) == first(&operations[0].1, place))?;
                stand_ins.insert(request as u32, own[first] as u32);
            }
        }
        Some(stand_ins)
    }

    /// The plain values that code can get at other than through the request that it was given.
    fn reachable(&self, with_predicates: bool) -> Vec<Value> {
        let Self { heap, unit, world, .. } = self;
        let mut roots = Vec::new();
        roots.extend(world.classes.iter().flat_map(|class| &class.members).map(|member| member.value));
        roots.extend(world.services.iter().map(|service| service.attributes));
        roots.extend(world.roles.iter().map(|it| it.function));
        roots.extend(world.predicates.iter().map(|it| it.function).filter(|_| with_predicates));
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
}

fn leaves(heap: &Heap, mut roots: Vec<Value>) -> Vec<Value> {
    let objects = heap.objects_in(roots.iter().copied());
    roots.extend(objects.into_iter().flat_map(|object| heap.parts(object)));
    roots.retain(|value| matches!(value, Value::Str(_) | Value::Request(_)));
    roots
}
