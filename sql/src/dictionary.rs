//! Text as words.

use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::word_range;

/// Gives each text one word, and each such word its text back.
///
/// ASCII without NUL that fits the word is packed as Verilog packs a string: the last character in the lowest byte,
/// so `IBM` is 0x49424D. Other text is numbered in order of first sight, with the word's top bit set.
///
/// A numbered text stays while it has a *hold*. Each [`encode`](Self::encode) takes one, so a text stays for ever unless
/// its user [releases](Self::release) them. Numbers are given in turn, so a freed one decodes as nothing until they
/// have gone all the way round: never at 64 bits, and after at least 2^30 further texts at 32.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dictionary {
    word_bits: u32,
    /// Each numbered text with its holds, and at the same index its word.
    holds: IndexMap<Box<str>, u64>,
    words: IndexSet<i64, FxBuildHasher>,
    next_word: i64,
    peak: usize,
}

impl Dictionary {
    pub fn new(word_bits: u32) -> Self {
        let next_word = *word_range(word_bits).start();
        Dictionary { word_bits, holds: IndexMap::new(), words: IndexSet::default(), next_word, peak: 0 }
    }

    pub fn encode(&mut self, text: &str) -> i64 {
        if text.len() <= self.word_bits as usize / 8 && text.bytes().all(|byte| (1..128).contains(&byte)) {
            return text.bytes().fold(0, |word, byte| word << 8 | i64::from(byte));
        }
        if let Some((index, _, holds)) = self.holds.get_full_mut(text) {
            *holds += 1;
            return self.words[index];
        }
        self.holds.insert(text.into(), 1);
        self.peak = self.peak.max(self.holds.len());
        loop {
            let word = self.next_word;
            self.next_word = if word == -1 { *word_range(self.word_bits).start() } else { word + 1 };
            if self.words.insert(word) {
                return word;
            }
        }
    }

    /// Whether half of all numbers are in use. Input must then be refused, so that freed numbers stay long unused.
    pub fn is_full(&self) -> bool {
        self.words.len() as u64 >= 1 << (self.word_bits - 2)
    }

    /// `None` for a word that [`encode`](Self::encode) cannot have given, or whose text has been freed.
    pub fn decode(&self, word: i64) -> Option<Cow<'_, str>> {
        if word < 0 {
            return self.holds.get_index(self.words.get_index_of(&word)?).map(|(text, _)| Cow::Borrowed(&**text));
        }
        let bytes = word.to_be_bytes().into_iter().skip_while(|&byte| byte == 0);
        bytes.map(|byte| (1..128).contains(&byte).then_some(char::from(byte))).collect()
    }

    /// Takes another hold on a numbered text. False if the word stands for none.
    pub fn hold(&mut self, word: i64) -> bool {
        self.words.get_index_of(&word).map(|index| self.holds[index] += 1).is_some()
    }

    /// Ends so many holds on a numbered text, and frees it if they were the last.
    pub fn release(&mut self, word: i64, holds: u64) {
        let Some(index) = self.words.get_index_of(&word) else { return };
        self.holds[index] -= holds;
        if self.holds[index] == 0 {
            self.holds.swap_remove_index(index);
            self.words.swap_remove_index(index);
        }
    }

    /// The numbered texts. Until one is freed they are in order, and encoding them anew gives the same words.
    pub fn numbered(&self) -> impl ExactSizeIterator<Item = &str> {
        self.holds.keys().map(|text| &**text)
    }

    /// The most numbered texts that it has had at once.
    pub fn peak(&self) -> usize {
        self.peak
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_goes_with_its_last_hold_and_its_word_is_not_reused() {
        let mut dictionary = Dictionary::new(64);
        let [first, second, again] =
            ["the first text", "the second text", "the first text"].map(|t| dictionary.encode(t));
        assert!(first == again && dictionary.hold(first));
        dictionary.release(first, 2);
        assert_eq!(dictionary.decode(first).unwrap(), "the first text");
        dictionary.release(first, 1);
        assert!(![first, second].contains(&dictionary.encode("the third text")));
        assert!(dictionary.decode(first).is_none() && !dictionary.hold(first));
        assert_eq!(dictionary.decode(second).unwrap(), "the second text");
    }

    #[test]
    fn numbers_go_round_and_pass_over_those_in_use() {
        let mut dictionary = Dictionary::new(32);
        let constant = dictionary.encode("a constant");
        dictionary.next_word = -1;
        assert_eq!(["the last", "the next"].map(|text| dictionary.encode(text)), [-1, constant + 1]);
        assert_eq!(dictionary.decode(constant).unwrap(), "a constant");
    }

    #[test]
    fn is_full_at_half_of_its_numbers() {
        let mut dictionary = Dictionary::new(8);
        for number in 0..64 {
            assert!(!dictionary.is_full());
            dictionary.encode(&format!("text {number}"));
        }
        assert!(dictionary.is_full());
    }
}
