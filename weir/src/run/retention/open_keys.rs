//! The long texts of keys that no row has closed yet.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use weir_files::Texts;
use weir_sql::{Closing, Word};

/// The place of its column in an input row, and its word.
pub type Text = (usize, i64);

/// Follows one operator's keys. It has a hold of its own on each of their texts.
pub struct OpenKeys {
    pub closing: Closing,
    pub keys: Keys,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Keys {
    /// The rows that are still in the sorter, by their time and their number.
    sorted: BTreeMap<(i128, u64), Row>,
    rows: u64,
    open: FxHashMap<Vec<Word>, FxHashSet<Text>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Row {
    key: Vec<Word>,
    closes: bool,
    texts: Vec<Text>,
}

impl OpenKeys {
    pub fn new(closing: Closing) -> Self {
        OpenKeys { closing, keys: Keys::default() }
    }

    /// Notes a row that is not late. Only the columns that are ever freed count.
    pub fn push(&mut self, row: &[Word], time: i128, is_freed: impl Fn(usize) -> bool, dictionary: &Texts) {
        let columns = self.closing.columns.iter().copied().filter(|&column| is_freed(column));
        let texts: Vec<Text> = columns.filter_map(|at| Some((at, row[at].filter(|&word| word < 0)?))).collect();
        if texts.is_empty() && self.keys.open.is_empty() && self.keys.sorted.is_empty() {
            return;
        }
        if let Some((key, closes)) = self.closing.key(row) {
            texts.iter().for_each(|&(_, word)| _ = dictionary.dictionary().hold(word));
            self.keys.rows += 1;
            self.keys.sorted.insert((time, self.keys.rows), Row { key, closes, texts });
        }
    }

    /// Takes the rows up to the `watermark` in the engine's order, and hands on the holds that it no longer needs.
    pub fn advance(&mut self, watermark: i128, mut hand_on: impl FnMut(Text)) {
        while let Some(first) = self.keys.sorted.first_entry().filter(|first| first.key().0 <= watermark) {
            let Row { key, closes, texts } = first.remove();
            if closes {
                self.keys.open.remove(&key).into_iter().flatten().chain(texts).for_each(&mut hand_on);
            } else if !texts.is_empty() {
                let held = self.keys.open.entry(key).or_default();
                texts.into_iter().filter(|&text| !held.insert(text)).for_each(&mut hand_on);
            }
        }
    }

    pub fn into_holds(self) -> impl Iterator<Item = Text> {
        self.keys.open.into_values().flatten().chain(self.keys.sorted.into_values().flat_map(|row| row.texts))
    }
}
