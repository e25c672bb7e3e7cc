//! The ids of interchangeable operations, and where they stand in a string.
//!
//! The ids differ only in their last word, and an id occurs where no letter or digit touches it. No last
//! word is a word of the shared prefix. So occurrences cannot overlap, and exchanging them neither makes nor
//! unmakes one: renaming is a bijection on strings that commutes with joining at the ends of words.

use std::ops::Range;

use foldhash::HashMap;

#[derive(Debug)]
pub struct Ids {
    /// The requests of each operation, in corresponding order.
    pub operations: Vec<Vec<usize>>,
    /// For each request of these, its operation and its place there.
    places: Vec<Option<(usize, usize)>>,
    /// If the operations have different payloads, for each of their requests the first with the same one.
    stand_ins: HashMap<u32, u32>,
    /// Whether an invariant or a goal mentions one of them.
    pub are_in_predicates: bool,
    prefix: String,
    last_words: Vec<String>,
}

impl Ids {
    pub(super) fn new(operations: Vec<(&str, Vec<usize>)>, requests: usize) -> Self {
        let words = |id| Self::split(id).expect("only such ids are alike");
        let (prefix, mut places) = (words(operations[0].0).0.to_owned(), vec![None; requests]);
        for (operation, (_, requests)) in operations.iter().enumerate() {
            requests
                .iter()
                .enumerate()
                .for_each(|(place, &request)| places[request] = Some((operation, place)));
        }
        let last_words = operations.iter().map(|(id, _)| words(id).1.to_owned()).collect();
        let operations = operations.into_iter().map(|it| it.1).collect();
        Self {
            operations,
            places,
            stand_ins: HashMap::default(),
            are_in_predicates: false,
            prefix,
            last_words,
        }
    }

    pub(super) fn with_stand_ins(self, stand_ins: HashMap<u32, u32>) -> Self {
        Self { stand_ins, ..self }
    }

    pub(super) fn in_predicates(self) -> Self {
        Self { are_in_predicates: true, ..self }
    }

    /// An id's prefix and its last word, if it is fit to be renamed.
    pub(super) fn split(id: &str) -> Option<(&str, &str)> {
        let (prefix, last) = id.split_at(id.trim_end_matches(char::is_alphanumeric).len());
        let repeats = words(prefix).any(|word| prefix[word] == *last);
        (!last.is_empty() && !repeats).then_some((prefix, last))
    }

    /// Whether one id occurs in a text.
    pub(super) fn occurs(id: &str, text: &str) -> bool {
        let Some((prefix, last)) = Self::split(id) else { return true };
        text.len() >= id.len()
            && words(text).any(|word| follows(text, word.start, prefix) && text[word] == *last)
    }

    /// Each occurrence: the operation, and where its last word stands.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, Range<usize>)> + 'a {
        let worth_reading = if text.len() > self.prefix.len() { text } else { "" };
        words(worth_reading).filter(|word| follows(text, word.start, &self.prefix)).filter_map(|word| {
            Some((self.last_words.iter().position(|last| *last == text[word.clone()])?, word))
        })
    }

    /// The operation whose id a text is.
    pub fn exactly(&self, text: &str) -> Option<usize> {
        let last = text.strip_prefix(&self.prefix)?;
        self.last_words.iter().position(|word| word == last)
    }

    pub fn operation_of(&self, request: u32) -> Option<usize> {
        self.places[request as usize].map(|(operation, _)| operation)
    }

    /// The request that stands for a request's payload, if that would tell its operation from the others.
    pub fn stand_in(&self, request: u32) -> Option<u32> {
        self.stand_ins.get(&request).copied()
    }

    pub fn place_of(&self, request: u32) -> Option<usize> {
        self.places[request as usize].map(|(_, place)| place)
    }

    pub fn rename_request(&self, request: u32, to: &[u8]) -> u32 {
        let place = self.places[request as usize];
        place.map_or(request, |(operation, place)| self.operations[usize::from(to[operation])][place] as u32)
    }

    pub fn rename(&self, text: &str, to: &[u8]) -> String {
        let (mut renamed, mut copied) = (String::with_capacity(text.len() + 4), 0);
        for (operation, word) in self.find(text) {
            renamed.extend([&text[copied..word.start], &self.last_words[usize::from(to[operation])]]);
            copied = word.end;
        }
        renamed + &text[copied..]
    }

    /// Whether the ids in joined pieces are just those of the pieces, each where it stood.
    pub fn joins_cleanly<'a>(&self, pieces: impl Iterator<Item = &'a str>, whole: &str) -> bool {
        let (mut start, mut expected) = (0, Vec::new());
        for piece in pieces {
            expected.extend(self.find(piece).map(|(_, word)| word.start + start..word.end + start));
            start += piece.len();
        }
        self.find(whole).map(|(_, word)| word).eq(expected)
    }
}

/// The longest runs of letters and digits.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words
        .map(move |word| word.as_ptr().addr() - text.as_ptr().addr())
        .map(move |start| start..text.len() - text[start..].trim_start_matches(char::is_alphanumeric).len())
}

/// Whether the prefix ends here, with no letter or digit before it.
fn follows(text: &str, at: usize, prefix: &str) -> bool {
    text[..at].strip_suffix(prefix).is_some_and(|before| !before.ends_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn orders() -> Ids {
        Ids::new(vec![("order-1", vec![0]), ("order-10", vec![1]), ("order-2", vec![2])], 3)
    }

    #[test]
    fn only_whole_ids_are_renamed() {
        let renamed = orders().rename("ch_order-1/order-10 reorder-2 order-20 order-2é", &[1, 2, 0]);
        assert_eq!(renamed, "ch_order-10/order-2 reorder-2 order-20 order-2é");
    }

    #[test]
    fn joining_must_neither_make_an_id_nor_change_one() {
        let clean = |pieces: &[&str]| orders().joins_cleanly(pieces.iter().copied(), &pieces.concat());
        assert!(clean(&["order-1", "/receipt"]) && clean(&["key", "7"]));
        assert!(!clean(&["order-", "1"]) && !clean(&["order-1", "0"]) && !clean(&["re", "order-2"]));
    }

    #[test]
    fn an_id_whose_last_word_is_in_its_prefix_is_not_renamed() {
        assert_eq!([Ids::split("a-b"), Ids::split("a-a"), Ids::split("a-")], [Some(("a-", "b")), None, None]);
    }
}
