//! What traces call services and requests.

use foldhash::{HashMap, HashSet};
use unavez_engine::{ModelError, Value as Reflected};

use crate::compiler::Unit;
use crate::value::{Heap, Kind, Printer, Res, Value};
use crate::world::{Delivery, World};

fn show(heap: &Heap, unit: &Unit, world: &World, value: Value) -> String {
    heap.free_of_charge(|| Printer { heap, unit, world, labels: Some(&|_| Reflected::Absent) }.show(value))
}

/// The name itself or, if it is taken, the name with the lowest number that makes it new.
fn distinct(name: String, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|n| format!("{name}#{n}"));
    [name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or(name)
}

/// A service is named after its variable or, failing that, its place in a collection: `shards[0]`.
pub fn name_services(heap: &Heap, unit: &Unit, world: &mut World) -> Result<(), ModelError> {
    let mut pending: std::collections::VecDeque<_> =
        unit.globals.iter().cloned().zip(world.globals.clone()).collect();
    let mut seen = HashSet::default();
    pending.retain(|(_, value)| value.kind().is_some());
    while world.services.iter().any(|service| service.name.is_empty())
        && let Some((name, value)) = pending.pop_front()
    {
        match value {
            Value::Service(service) if world.services[service as usize].name.is_empty() => {
                world.services[service as usize].name = name;
            }
            Value::Obj(kind @ (Kind::List | Kind::Tuple | Kind::Dict), id)
                if name.len() < 200 && seen.insert(id) =>
            {
                for (at, entry) in heap.items(id).chunks(kind.stride()).enumerate() {
                    let (key, item) =
                        if let [key, item] = *entry { (key, item) } else { (Value::count(at), entry[0]) };
                    if matches!(item, Value::Service(_) | Value::Obj(..)) {
                        pending.push_back((format!("{name}[{}]", show(heap, unit, world, key)), item));
                    }
                }
            }
            _ => {}
        }
    }
    let mut taken = HashSet::default();
    for service in &mut world.services {
        if service.name.is_empty() {
            let error =
                ModelError::new("this service has no name").help("assign it to a variable: `db = Table()`");
            return Err(unit.locate(error, service.place));
        }
        service.name = distinct(std::mem::take(&mut service.name), &mut taken);
    }
    Ok(())
}

/// Gives each request its id, its payload as text and its label.
pub fn name_requests(heap: &Heap, unit: &Unit, world: &mut World) -> Res<()> {
    let ids = texts(heap, world, 0, |request| request.spec.label.clone())?;
    let payloads = texts(heap, world, 1, |request| show(heap, unit, world, request.fields[1].1))?;
    let mut operations: HashMap<&str, Vec<&Delivery>> = HashMap::default();
    ids.iter().zip(&world.requests).for_each(|(id, request)| operations.entry(id).or_default().push(request));
    let mut labels = Vec::new();
    let mut taken = HashSet::default();
    for (id, request) in ids.iter().zip(&world.requests) {
        let mut details = Vec::new();
        for (name, value) in request.fields.iter().filter(|(name, _)| name != "id" && name != "after") {
            let same = |other: &&Delivery| {
                other.field(name).is_some_and(|it| heap.equal(it, *value).unwrap_or(false))
            };
            if !heap.free_of_charge(|| operations[id.as_str()].iter().all(same)) {
                details.push(format!("{name}={}", show(heap, unit, world, *value)));
            }
        }
        let label = if details.is_empty() { id.clone() } else { format!("{id}[{}]", details.join(", ")) };
        labels.push(distinct(label, &mut taken));
    }
    for (at, request) in world.requests.iter_mut().enumerate() {
        (request.spec.id, request.spec.payload) = (ids[at].clone(), payloads[at].clone());
        request.spec.label = std::mem::take(&mut labels[at]);
    }
    Ok(())
}

/// For one field of every request, texts that are equal just where the values are.
fn texts(heap: &Heap, world: &World, field: usize, text: impl Fn(&Delivery) -> String) -> Res<Vec<String>> {
    let (mut values, mut texts, mut taken) = (Vec::new(), Vec::<String>::new(), HashSet::default());
    for request in &world.requests {
        let value = request.fields[field].1;
        texts.push(match heap.position(&values, value)? {
            Some(earlier) => texts[earlier].clone(),
            None => distinct(text(request), &mut taken),
        });
        values.push(value);
    }
    Ok(texts)
}
