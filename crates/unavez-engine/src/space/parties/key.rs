//! The key of a split state. It has one size in nearly all states, and is changed without a branch.

use super::{PartyId, SharedId};

/// The most parties in a state that is split.
const MOST: usize = 14;
const LANES: usize = MOST + 2;
/// The number of different parties that can be in one.
pub const DIFFERENT: u32 = i16::MAX as u32;

/// A multiset of parties: their numbers plus one in descending order, and then zeros.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Bag([i16; LANES]);

/// A party or none, as a [`Bag`] holds it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Member(i16);

impl Member {
    pub const NONE: Self = Self(0);

    pub fn of(party: PartyId) -> Self {
        debug_assert!(party < DIFFERENT);
        Self(party as i16 + 1)
    }
}

impl Bag {
    /// It stays full once it is too full.
    #[inline(always)]
    pub fn with(self, Member(new): Member) -> Self {
        let (mut above, mut members) = ([i16::MAX; LANES], self.0);
        above[1..].copy_from_slice(&self.0[..LANES - 1]);
        for (member, above) in members.iter_mut().zip(above) {
            *member = (*member).max(new.min(above));
        }
        Self(members)
    }

    /// With one less of a party that it has.
    #[inline(always)]
    pub fn without(self, party: PartyId) -> Self {
        let (mut below, mut members) = ([0; LANES], self.0);
        below[..LANES - 1].copy_from_slice(&self.0[1..]);
        for (member, below) in members.iter_mut().zip(below) {
            *member = if *member > Member::of(party).0 { *member } else { below };
        }
        Self(members)
    }

    /// With one of each.
    pub fn distinct(self) -> Self {
        let add = |bag: Self, party| {
            if bag.iter().any(|it| it == party) { bag } else { bag.with(Member::of(party)) }
        };
        self.iter().fold(Self::default(), add)
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = PartyId> + Clone {
        self.0.iter().take_while(|&&member| member != 0).map(|&member| member as PartyId - 1)
    }

    #[inline(always)]
    pub fn is_too_full(&self) -> bool {
        self.0[MOST] != 0
    }
}

#[derive(Clone, Copy)]
pub struct Split {
    pub shared: SharedId,
    pub parties: Bag,
}

impl Split {
    /// The key of a whole state begins with a zero byte, and this one with a set bit.
    #[inline(always)]
    pub fn encode(&self, key: &mut Vec<u64>) {
        let (head, rest) = self.parties.0.split_at(2);
        let pack =
            |members: &[i16]| members.iter().rev().fold(0, |word, &it| word << 16 | u64::from(it as u16));
        key.extend([pack(head) << 32 | u64::from(self.shared) << 1 | 1, pack(&rest[..4])]);
        if rest[4] != 0 {
            key.extend(rest[4..12].chunks(4).map(pack).take_while(|&word| word != 0));
        }
    }

    #[inline(always)]
    pub fn decode(key: &[u64]) -> Option<Self> {
        let (mut words, mut parties) = ([key[0], 0, 0, 0], Bag::default());
        words[1..].iter_mut().zip(&key[1..]).for_each(|(word, &stored)| *word = stored);
        for (at, member) in (2..).zip(&mut parties.0[..MOST]) {
            *member = (words[at / 4] >> (at % 4 * 16)) as i16;
        }
        Some(Self { shared: Self::shared_of(key)?, parties })
    }

    #[inline(always)]
    pub fn shared_of(key: &[u64]) -> Option<SharedId> {
        (key[0] & 1 == 1).then_some(key[0] as u32 >> 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bag_of_any_size_is_sorted_and_comes_back_from_its_key() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..=MOST + 4 {
            let mut parties: Vec<_> =
                (0..len).map(|_| [0, 1, 7, 300, DIFFERENT - 1][random.usize(..5)]).collect();
            let bag = parties.iter().fold(Bag::default(), |bag, &party| bag.with(Member::of(party)));
            assert_eq!(bag.is_too_full(), len > MOST);
            if len > MOST {
                continue;
            }
            let mut key = Vec::new();
            Split { shared: 77, parties: bag.with(Member::NONE) }.encode(&mut key);
            let back = Split::decode(&key).unwrap();
            parties.sort_by(|a, b| b.cmp(a));
            assert_eq!((back.shared, back.parties.iter().collect()), (77, parties.clone()));
            for at in 0..len {
                assert!(bag.without(parties[at]).iter().eq([&parties[..at], &parties[at + 1..]].concat()));
            }
        }
    }
}
