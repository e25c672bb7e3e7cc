//! Packs a state into a few words, exactly, in the canonical form of [`Arrangement`].
//!
//! The words hold variable-length numbers: a zero, each service's shape, the ledger, and each actor's location
//! plus one. A state with names goes on with a zero, a one, the names, and the facts.

use smallvec::SmallVec;

use super::parties::Split;
use crate::machine::{Actor, Blank, Contents, Fact, Machine, Part, Span, State};
use crate::reduction::workers::Arrangement;

/// Scratch space for packing.
#[derive(Default)]
pub struct Codec {
    arrangement: Arrangement,
}

impl Codec {
    /// Replaces `key` with the state's words.
    #[inline]
    pub fn encode(&mut self, machine: &Machine, state: &State, key: &mut Vec<u64>) {
        let Contents { services, actors, facts, ledger } = state.contents();
        let (arrangement, mut out) = (&mut self.arrangement, Writer::new(key));
        out.put(0);
        services.iter().for_each(|part| out.put(part.shape));
        out.put(ledger);
        if !arrangement.arrange(machine, state) {
            arrangement.locations.iter().for_each(|location| out.put(location + 1));
            return out.finish();
        }
        arrangement.actors.iter().for_each(|&(at, _)| out.put(actors[at].location + 1));
        out.put(0);
        out.put(1);
        for part in services {
            state.names(part.names).iter().for_each(|&name| out.put(arrangement.number(name)));
        }
        for position in 0..arrangement.actors.len() {
            let (at, identity) = arrangement.actors[position];
            out.put(identity.map_or(0, |name| arrangement.number(name) + 1));
            state.names(actors[at].names).iter().for_each(|&name| out.put(arrangement.number(name)));
        }
        if !facts.is_empty() {
            self.encode_facts(machine, state, &mut out);
        }
        out.finish();
    }

    #[cold]
    fn encode_facts(&self, machine: &Machine, state: &State, out: &mut Writer) {
        let numbered = |fact: &Fact| {
            let numbers = state.names(fact.names).iter().map(|&name| self.arrangement.known_number(name));
            Some((numbers.collect::<Option<SmallVec<[u32; 2]>>>()?, machine.relation(fact), fact.relation))
        };
        let mut facts: Vec<_> = state.facts().iter().filter_map(numbered).collect();
        facts.sort();
        for (numbers, _, relation) in facts {
            out.put(numbers.len() as u32);
            out.put(relation);
            numbers.into_iter().for_each(|number| out.put(number));
        }
    }

    pub fn key(&mut self, machine: &Machine, state: &State) -> Vec<u64> {
        let mut key = Vec::new();
        self.encode(machine, state, &mut key);
        key
    }

    /// Puts the actors in stored order, as decoding would, but keeps the names as they are.
    /// Returns each actor's former position.
    pub fn normalise(&mut self, machine: &Machine, state: &mut State) -> Vec<usize> {
        self.arrangement.arrange_actors(machine, state);
        let old = std::mem::take(state);
        state.rebuild(|Blank { services, actors, facts, names, ledger, next_name }| {
            let mut keep = |span| pooled(names, old.names(span).iter().copied());
            services.extend(old.services().iter().map(|part| Part { names: keep(part.names), ..*part }));
            for &(at, identity) in &self.arrangement.actors {
                actors.push(Actor { names: keep(old.actors()[at].names), identity, ..old.actors()[at] });
            }
            let live = old.facts().iter().filter(|fact| old.is_live(fact));
            facts.extend(live.map(|fact| Fact { names: keep(fact.names), ..*fact }));
            (*ledger, *next_name) = (old.ledger, old.next_name);
        });
        self.arrangement.actors.iter().map(|&(at, _)| at).collect()
    }

    #[inline]
    pub fn decode(machine: &Machine, key: &[u64], state: &mut State) {
        if let Some(Split { shared, parties }) = Split::decode(key) {
            return machine.parties.join(machine, shared, parties.iter(), state);
        }
        let mut input = Reader { words: key, at: 1 };
        state.rebuild(|Blank { services, actors, facts, names, ledger, next_name }| {
            services.extend(
                machine.slots.all().iter().map(|_| Part { shape: input.get(), names: Span::default() }),
            );
            (*ledger, *next_name) = (input.get(), 0);
            while let Some(location) = input.get().checked_sub(1) {
                actors.push(Actor {
                    location,
                    assignment: machine.location(location).0.assignment(),
                    ..Actor::GONE
                });
            }
            if input.get() == 0 {
                return;
            }
            for part in services {
                part.names = pooled(names, (0..machine.shape(part.shape).names).map(|_| input.get()));
            }
            for actor in &mut *actors {
                actor.identity = input.get().checked_sub(1);
                actor.names =
                    pooled(names, (0..machine.location(actor.location).1.names).map(|_| input.get()));
            }
            while let count @ 1.. = input.get() {
                facts.push(Fact {
                    relation: input.get(),
                    names: pooled(names, (0..count).map(|_| input.get())),
                });
            }
            let all = names.iter().copied().chain(actors.iter().filter_map(|actor| actor.identity));
            *next_name = all.max().map_or(0, |name| name + 1);
        });
    }
}

#[inline]
pub(super) fn pooled(pool: &mut Vec<u32>, names: impl Iterator<Item = u32>) -> Span {
    let start = pool.len();
    pool.extend(names);
    Span { start: start as u32, len: (pool.len() - start) as u32 }
}

/// Writes numbers seven bits to a byte, with the eighth set on all bytes but the last.
struct Writer<'a> {
    words: &'a mut Vec<u64>,
    word: u64,
    bits: u32,
}

impl<'a> Writer<'a> {
    fn new(words: &'a mut Vec<u64>) -> Self {
        words.clear();
        Self { words, word: 0, bits: 0 }
    }

    #[inline]
    fn put(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    #[inline]
    fn byte(&mut self, byte: u8) {
        if self.bits == 64 {
            self.words.push(std::mem::take(&mut self.word));
            self.bits = 0;
        }
        self.word |= u64::from(byte) << self.bits;
        self.bits += 8;
    }

    fn finish(self) {
        self.words.push(self.word);
    }
}

/// Reads zeros past the end.
struct Reader<'a> {
    words: &'a [u64],
    at: usize,
}

impl Reader<'_> {
    #[inline]
    fn get(&mut self) -> u32 {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.words.get(self.at / 8).map_or(0, |word| (word >> (self.at % 8 * 8)) as u8);
            self.at += 1;
            number |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_come_back() {
        let numbers = [0, 1, 127, 128, 16_383, 16_384, u32::MAX, 0, 5];
        let mut words = Vec::new();
        let mut out = Writer::new(&mut words);
        numbers.iter().for_each(|&number| out.put(number));
        out.finish();
        let mut input = Reader { words: &words, at: 0 };
        assert_eq!(numbers.map(|_| input.get()), numbers);
        assert_eq!([input.get(), input.get(), input.get(), input.get(), input.get(), input.get()], [0; 6]);
    }
}
