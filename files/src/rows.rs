//! A batch of rows.

use weir_sql::Word;

/// Rows in one flat buffer, each with the number of its stream or output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    words: Vec<Word>,
    /// Each row's port, and where it ends in `words`.
    heads: Vec<(u32, u32)>,
    /// The cycle in which a simulated feed decoder gave each of the first rows.
    arrivals: Vec<u64>,
}

impl Rows {
    const FULL_ROWS: usize = 4096;
    const FULL_WORDS: usize = 1 << 15;

    #[inline]
    pub(crate) fn push(&mut self, port: usize, row: &[Word]) {
        self.words.extend_from_slice(row);
        self.heads.push((port as u32, self.words.len() as u32));
    }

    /// Of the latest row.
    #[inline]
    pub(crate) fn set_arrival(&mut self, cycle: u64) {
        if cycle > 0 {
            self.arrivals.resize(self.heads.len() - 1, 0);
            self.arrivals.push(cycle);
        }
    }

    /// The cycle in which a simulated feed decoder gave the row, or else 0.
    pub fn arrival(&self, index: usize) -> u64 {
        self.arrivals.get(index).copied().unwrap_or(0)
    }

    /// The rows that have such a cycle.
    pub fn arrived(&self) -> impl Iterator<Item = usize> {
        (0..self.arrivals.len()).filter(|&index| self.arrivals[index] > 0)
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.heads.len() >= Self::FULL_ROWS || self.words.len() >= Self::FULL_WORDS
    }

    /// Takes the rows as a copy. A buffer that has been to another thread lies in that core's cache, and to fill it row by
    /// row would wait for every line.
    pub(crate) fn take(&mut self) -> Rows {
        let rows = self.clone();
        self.words.clear();
        self.heads.clear();
        self.arrivals.clear();
        rows
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.heads[before].1 as usize)
    }

    /// A row's stream or output, and its words.
    #[inline]
    pub fn get(&self, index: usize) -> Option<(usize, &[Word])> {
        let &(port, end) = self.heads.get(index)?;
        Some((port as usize, &self.words[self.start(index)..end as usize]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &[Word])> {
        let mut start = 0;
        self.heads.iter().map(move |&(port, end)| {
            (port as usize, &self.words[std::mem::replace(&mut start, end) as usize..end as usize])
        })
    }
}
