//! Texts that change when what a model checks does, for comparing two versions of a model.

use foldhash::HashSet;

use crate::compiler::{Op, Unit};
use crate::value::{Heap, Kind, Printer, Value};
use crate::world::World;

/// The instructions of a function and of those that it uses, with the values of their constants.
/// Comments, layout and the names of variables leave no mark on it.
pub fn definition(heap: &Heap, unit: &Unit, world: &World, function: Value) -> String {
    let mut walk = Walk { printer: Printer { heap, unit, world, labels: None }, codes: Vec::new() };
    let (mut text, mut written, mut shown) = (walk.value(function), 0, HashSet::default());
    while let Some(&code) = walk.codes.get(written) {
        written += 1;
        for op in &unit.codes[code].ops {
            text += &match *op {
                Op::Const(value) => walk.value(value),
                // A large constant is spelt out once, and is known by its name after that.
                Op::LoadGlobal(global) if shown.insert(global) => walk.value(world.globals[global as usize]),
                Op::LoadGlobal(global) => unit.globals[global as usize].clone(),
                Op::Attr(name) | Op::StoreAttr(name) => format!(".{}", unit.name(name)),
                Op::Closure(code) => walk.code(code as usize),
                Op::Reach(_) => continue,
                _ => format!("{op:?}"),
            };
            text.push(' ');
        }
    }
    text
}

/// The function and the text of each of the user's `assert` statements.
pub fn assertions(unit: &Unit) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for code in unit.codes.iter().filter(|code| unit.is_users(code)) {
        for pc in (0..code.ops.len()).filter(|&pc| code.ops[pc] == Op::Fail) {
            let text = unit.files[code.place.file as usize].text(code.place_of(pc).range);
            found.push((code.name.clone(), Vec::from_iter(text.split_whitespace()).join(" ")));
        }
    }
    found
}

struct Walk<'a> {
    printer: Printer<'a>,
    /// The user's functions that have been met.
    codes: Vec<usize>,
}

impl Walk<'_> {
    fn value(&mut self, value: Value) -> String {
        let heap = self.printer.heap;
        if !value.is(Kind::Function) {
            return heap.free_of_charge(|| self.printer.show(value));
        }
        // A function is its code, then its defaults and what it has captured.
        let (code, held) = heap.parts(value).split_first().expect("a function has code");
        let held = held.iter().map(|&part| heap.free_of_charge(|| self.printer.show(part)));
        let held = Vec::from_iter(held).join(", ");
        format!("{}({held})", self.code(code.index()))
    }

    fn code(&mut self, index: usize) -> String {
        let (unit, known) = (self.printer.unit, self.codes.iter().position(|&code| code == index));
        if !unit.is_users(&unit.codes[index]) {
            return unit.codes[index].name.clone();
        }
        self.codes.extend(known.is_none().then_some(index));
        format!("#{}", known.unwrap_or(self.codes.len() - 1))
    }
}
