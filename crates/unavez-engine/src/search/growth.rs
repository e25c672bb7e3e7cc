//! Names the value that kept a search from ending.

use std::collections::{BTreeMap, BTreeSet};

use crate::machine::{Machine, Owner, Shape};
use crate::program::{Opaque, View};
use crate::report::Growth;
use crate::trace::Field;
use crate::value::Value;

/// A model that is merely large has met nearly all forms of its parts by half way. One that has no
/// end met at least one in this many after that.
const LATE_SHARE: usize = 6;
const FEWEST_FORMS: usize = 50;
const SAMPLES: usize = 32;

/// `early` is the number of shapes that the first half of the search met.
pub fn diagnose(machine: &Machine, early: usize) -> Option<Growth> {
    let mut counts = BTreeMap::<Owner, usize>::new();
    for shape in machine.shapes().filter(|shape| shape.owner != Owner::Message) {
        *counts.entry(shape.owner).or_default() += 1;
    }
    // Attempts copy what services hold, so a service that grows nearly as fast is the source.
    let weight =
        |&(&owner, &count): &(&Owner, &usize)| count * if matches!(owner, Owner::Service(_)) { 8 } else { 1 };
    let (&owner, &count) = counts.iter().max_by_key(weight)?;
    let late = machine.shapes().skip(early).filter(|shape| shape.owner == owner).count();
    if count < FEWEST_FORMS || late * LATE_SHARE < count {
        return None;
    }
    let mut values = BTreeMap::<String, Vec<Value>>::new();
    for shape in machine.shapes().filter(|shape| shape.owner == owner).step_by(count.div_ceil(SAMPLES)) {
        fields(machine, shape)
            .into_iter()
            .for_each(|field| values.entry(field.name).or_default().push(field.value));
    }
    let variety = |forms: &Vec<Value>| forms.iter().collect::<BTreeSet<_>>().len();
    let grown =
        values.into_iter().max_by_key(|(_, forms)| variety(forms)).filter(|(_, forms)| variety(forms) > 2);
    let (name, in_service) = match owner {
        Owner::Service(service) => (&machine.spec.services[service as usize].name, true),
        Owner::Role(role) => (&machine.spec.roles[role as usize].name, false),
        Owner::Message => return None,
    };
    let examples =
        |forms: &Vec<Value>| [0, forms.len() / 2, forms.len() - 1].map(|at| forms[at].clone()).into();
    Some(Growth {
        owner: name.clone(),
        in_service,
        states: count as u64,
        examples: grown.as_ref().map_or_else(Vec::new, |(_, forms)| examples(forms)),
        field: grown.map(|(field, _)| field),
    })
}

fn fields(machine: &Machine, shape: &Shape) -> Vec<Field> {
    let opaques: Vec<_> = (0..shape.names).map(Opaque).collect();
    let (view, labels) = (View { bytes: &shape.bytes, opaques: &opaques }, |opaque: Opaque| {
        Value::symbol(format!("#{}", opaque.0 + 1))
    });
    match shape.owner {
        Owner::Service(service) => machine.program.show_state(service.into(), view, &labels),
        _ => machine.program.show_local(view, &labels),
    }
}
