//! Numbers the short strings that loading a model has made, which are nearly all that a state holds.
//!
//! A word is packed as its number, unpacked without a copy, and compared for equality without its text. Each string
//! is looked up as it is made, and only the top level adds words, so equal strings always have the same number.

use foldhash::HashMap;

use super::Text;

const LONGEST: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Words {
    numbers: Option<HashMap<Box<str>, u16>>,
    texts: Vec<Text>,
}

impl Words {
    pub const NONE: Self = Self { numbers: None, texts: Vec::new() };

    /// 0 if it is no word.
    #[inline]
    pub fn number(&self, string: &str) -> u16 {
        let numbers = self.numbers.as_ref().filter(|_| string.len() <= LONGEST);
        numbers.and_then(|numbers| numbers.get(string).copied()).unwrap_or(0)
    }

    /// The same, after making it one if there is room.
    pub fn add(&mut self, string: &str, text: Text) -> u16 {
        match (self.number(string), u16::try_from(self.texts.len() + 1)) {
            (0, Ok(word)) if string.len() <= LONGEST => {
                self.numbers.get_or_insert_default().insert(string.into(), word);
                self.texts.push(Text { word, is_shared: true, ..text });
                word
            }
            (known, _) => known,
        }
    }

    #[inline]
    pub fn text(&self, word: usize) -> Text {
        self.texts[word - 1]
    }
}
