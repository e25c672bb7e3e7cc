//! Which variables may still be read. The others are left out of a suspended attempt's state.

use super::code::{Code, Op, Slot};
use crate::value::Value;

/// A function whose table would have more words than this keeps all its variables.
const LARGEST_TABLE: usize = 1 << 23;

/// For each instruction, a bit for each variable that is live after it.
#[derive(Debug)]
pub struct Liveness {
    words: usize,
    after: Vec<u64>,
}

/// The live variables at one point.
#[derive(Clone, Copy)]
pub struct Live<'a>(Option<&'a [u64]>);

impl Live<'_> {
    pub const ALL: Self = Live(None);

    /// The variables, with the dead ones unbound.
    pub fn filter(self, variables: &[Value]) -> impl Iterator<Item = Value> {
        variables.iter().enumerate().map(move |(slot, &value)| match self.0 {
            Some(bits) if bits[slot / 64] >> (slot % 64) & 1 == 0 => Value::Unbound,
            _ => value,
        })
    }
}

fn set(bits: &mut [u64], slot: Slot, live: bool) {
    let (word, bit) = (&mut bits[slot as usize / 64], 1 << (slot % 64));
    *word = if live { *word | bit } else { *word & !bit };
}

fn successors(code: &Code, pc: usize) -> impl Iterator<Item = usize> {
    let (falls_through, target) = match code.ops[pc] {
        Op::Jump(target) => (false, Some(target)),
        Op::JumpIf(_, target) | Op::JumpOrPop(_, target) | Op::Next(_, target) => (true, Some(target)),
        Op::Return | Op::Finish | Op::Raise | Op::Fail => (false, code.starts_over().then_some(0)),
        _ => (true, None),
    };
    let handler = code.regions_at(pc).next().map(|region| region.handler);
    target.into_iter().chain(handler).map(|target| target as usize).chain(falls_through.then_some(pc + 1))
}

impl Liveness {
    pub fn of(code: &Code, codes: &[Code]) -> Self {
        let words = code.variables.len().div_ceil(64);
        if words == 0 || words * code.ops.len() > LARGEST_TABLE {
            return Self { words: 0, after: Vec::new() };
        }
        let mut before = vec![0; words * code.ops.len()];
        let mut after = before.clone();
        let mut bits = vec![0; words];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for pc in (0..code.ops.len()).rev() {
                let row = pc * words..(pc + 1) * words;
                bits.fill(0);
                for next in successors(code, pc) {
                    bits.iter_mut().zip(&before[next * words..]).for_each(|(bits, more)| *bits |= more);
                }
                // A generator that is running needs its place in the loop that drives it.
                if let Op::Next(slot, _) = code.ops[pc] {
                    set(&mut bits, slot, true);
                }
                after[row.clone()].copy_from_slice(&bits);
                step_back(code.ops[pc], codes, &mut bits);
                changed |= before[row.clone()] != bits;
                before[row].copy_from_slice(&bits);
            }
        }
        Self { words, after }
    }

    pub fn after(&self, pc: usize) -> Live<'_> {
        Live((self.words > 0).then(|| &self.after[pc * self.words..(pc + 1) * self.words]))
    }
}

/// Turns what is live after an instruction into what is live before it.
fn step_back(op: Op, codes: &[Code], bits: &mut [u64]) {
    match op {
        Op::Store(slot) | Op::Reset(slot) | Op::ResetCell(slot) => set(bits, slot, false),
        Op::Load(slot)
        | Op::Delete(slot)
        | Op::LoadCell(slot)
        | Op::StoreCell(slot)
        | Op::DeleteCell(slot)
        | Op::Guard(slot)
        | Op::Exit(slot) => set(bits, slot, true),
        Op::Closure(code) => {
            codes[code as usize].captures.iter().for_each(|capture| set(bits, capture.outer, true))
        }
        _ => {}
    }
}
