//! A model as the engine sees it.

use unavez_engine::{
    Attempts, Env, Field, Halt, Labels, ModelError, Opaque, Outcome, Packed, Program, Served, Services, Spec,
    Stop, Symmetry, Value, View,
};

use crate::Model;
use crate::load::error_in;
use crate::value::{Heap, Printer, Unpacker};
use crate::vm::{Call, Machine, Outside, unpack_reply};

impl Model {
    fn heap(&self) -> Heap<'_> {
        Heap::new(&self.image.constants)
    }

    fn printer<'a>(&'a self, heap: &'a Heap, labels: Labels<'a>) -> Printer<'a> {
        Printer { heap, unit: &self.image.unit, world: &self.image.world, labels: Some(labels) }
    }
}

impl Program for Model {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn constants(&self) -> Vec<(String, f64)> {
        self.image.world.numbers.clone()
    }

    fn with_constant(&self, name: &str, value: f64) -> Option<Box<dyn Program>> {
        Some(Box::new(self.with_setting(name, value.to_string()).ok()?))
    }

    fn symmetry(&self) -> Option<&dyn Symmetry> {
        self.image.constants.ids.is_some().then_some(self)
    }

    fn predicate(&self, predicate: usize, states: &[View], env: &mut dyn Env) -> Result<bool, Halt> {
        Machine::new(&self.image, env).execute(|machine| machine.predicate(predicate, states))
    }
}

impl Attempts for Model {
    fn start(&self, role: usize, request: Option<usize>, env: &mut dyn Env) -> Result<Stop, Halt> {
        Machine::new(&self.image, env).execute(|machine| machine.start(role, request))
    }

    fn resume(&self, local: View, reply: Option<View>, env: &mut dyn Env) -> Result<Stop, Halt> {
        Machine::new(&self.image, env).execute(|machine| machine.resume(local, reply))
    }

    fn show_local(&self, local: View, labels: Labels) -> Vec<Field> {
        let outside = &mut Outside;
        let Ok((heap, variables)) = Machine::new(&self.image, outside).variables(local) else {
            return Vec::new();
        };
        let printer = self.printer(&heap, labels);
        variables
            .into_iter()
            .map(|(name, value)| Field { name: name.to_owned(), value: printer.reflect(value) })
            .collect()
    }
}

impl Services for Model {
    fn serve(&self, service: usize, state: View, call: View, env: &mut dyn Env) -> Result<Served, Halt> {
        Machine::new(&self.image, env).execute(|machine| machine.serve(service as u32, state, call))
    }

    fn event(&self, service: usize, event: usize, state: View, env: &mut dyn Env) -> Result<Packed, Halt> {
        Machine::new(&self.image, env).execute(|machine| machine.event(service as u32, event, state))
    }

    fn disconnect(&self, service: usize, closed: Opaque, late: Option<View>) -> Result<Packed, ModelError> {
        let call = Machine::new(&self.image, &mut Outside).disconnect(service as u32, closed, late);
        call.map_err(|trap| error_in(*trap))
    }

    fn show_call(&self, _: usize, call: View, labels: Labels) -> (String, Vec<Value>) {
        let mut heap = self.heap();
        let Ok(call) = Call::unpack(call, &mut heap) else { return Default::default() };
        let (printer, method) = (self.printer(&heap, labels), self.image.unit.name(call.method));
        if let ("__exit__", [_, error, _]) = (method, &call.arguments[..]) {
            return (
                method.to_owned(),
                error.given().map(|error| printer.reflect_exception(error)).into_iter().collect(),
            );
        }
        let (positional, named) = call.arguments.split_at(call.arguments.len() - call.names.len());
        let keyword = |(&name, &value)| {
            Value::Named(printer.str(name).unwrap_or_default(), Box::new(printer.reflect(value)))
        };
        let arguments = positional
            .iter()
            .map(|&value| printer.reflect(value))
            .chain(call.names.iter().zip(named).map(keyword));
        (method.to_owned(), arguments.collect())
    }

    fn show_reply(&self, reply: View, labels: Labels) -> Outcome {
        let mut heap = self.heap();
        match unpack_reply(reply, &mut heap) {
            Ok(Ok(result)) => Outcome::Returned(self.printer(&heap, labels).reflect(result)),
            Ok(Err(exception)) => Outcome::Raised(self.printer(&heap, labels).reflect_exception(exception)),
            Err(_) => Outcome::Returned(Value::symbol("…")),
        }
    }

    fn show_state(&self, _: usize, state: View, labels: Labels) -> Vec<Field> {
        let mut heap = self.heap();
        let Ok(attributes) = Unpacker::new(state).value(&mut heap) else { return Vec::new() };
        let printer = self.printer(&heap, labels);
        let field = |(name, value)| Field {
            name: self.image.unit.name(name).to_owned(),
            value: printer.reflect(value),
        };
        heap.attributes(attributes).map(field).collect()
    }
}
