//! Finds a key that comes twice in a lookup table.

use std::collections::HashMap;

use weir_sql::{Stream, Word};

use crate::Texts;

/// The keys of one table so far, each with where its row came from.
#[derive(Debug)]
pub struct PrimaryKeys<P> {
    /// The places of the key's words in an input row, and whether each is a text.
    words: Vec<(usize, bool)>,
    pub seen: HashMap<Vec<i64>, P>,
    texts: Texts,
}

impl<P: Copy> PrimaryKeys<P> {
    pub fn new(table: &Stream, texts: &Texts) -> Self {
        let word =
            |&column: &usize| (table.used.partition_point(|&used| used < column), table.columns[column].ty.is_text());
        Self { words: table.key.iter().map(word).collect(), seen: HashMap::new(), texts: texts.clone() }
    }

    /// Notes the row's key, and gives the earlier row that has it, if one does. A key with a NULL in it equals none.
    #[inline]
    pub fn insert(&mut self, row: &[Word], place: P) -> Option<P> {
        if self.words.is_empty() {
            return None;
        }
        let key: Vec<i64> = self.words.iter().map(|&(at, _)| row[at]).collect::<Option<_>>()?;
        if let Some(&earlier) = self.seen.get(&key) {
            return Some(earlier);
        }
        // A long text must keep its word, or it would not be known again.
        key.iter()
            .zip(&self.words)
            .filter(|(_, (_, is_text))| *is_text)
            .for_each(|(&word, _)| _ = self.texts.dictionary().hold(word));
        self.seen.insert(key, place);
        None
    }

    /// Takes back the keys of rows that were refused.
    pub fn forget(&mut self, is_refused: impl Fn(&P) -> bool) {
        self.seen.retain(|_, place| !is_refused(place));
    }
}
