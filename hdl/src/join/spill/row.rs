//! How a row lies in a beat.
//!
//! | Word | Holds |
//! |---|---|
//! | 0 | Its key |
//! | 1 | The pointer to the next older row of its chain, and above that whether the key and each column are NULL |
//! | 2 to 6 | Its columns |
//! | 7 | Its deadline |
//!
//! A row of two columns and no deadline ends with word 3, so it needs only half a beat.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_COLUMNS, BEAT_WORDS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::super::record::Record;
use crate::memory::beat;

bundle! {
    /// What tells whether a row is a partner, and leads to the next.
    pub struct Candidate<R>(engine: &Engine) {
        key: Word<R> = engine.width(),
        has_no_key: Flag<R>,
        older: Word<R> = POINTER_BITS,
    }
}

bundle! {
    pub struct Row<R>(engine: &Engine) {
        head: Candidate<R> = Candidate::new(engine),
        record: Record<R> = Record::new(engine),
        deadline: Word<R> = engine.width(),
    }
}

module! {
    /// Lays `row` out as a beat, within the cycle. With `is_half` it lies in both halves. Costs a LUT for each bit of one.
    pub struct RowPacker(engine: &Engine) {
        pub row: Row<In> = Row::new(engine),
        pub is_half: Flag<In>,
        pub data: Vec<Word<Out>> = beat(),
        /// Word 1, with the flags so far.
        links: Vec<Word<Local>> = many(engine.join_words.min(BEAT_COLUMNS) + 2, |_| Word::new(64)),
        _columns: usize = engine.join_words.min(BEAT_COLUMNS),
        _flags: usize = POINTER_BITS as usize,
        _half: usize = BEAT_WORDS / 2,
    }
}

impl Logic for RowPacker {
    #[hdl_gen]
    fn update(&mut self) {
        self.data[0].next = self.row.head.key.val();
        self.links[0].next = self.row.head.older.val();
        self.links[1].next = self.links[0].val().replace_bit(self._flags, self.row.head.has_no_key.val());
        for i in 0..self._columns {
            self.links[i + 2].next =
                self.links[i + 1].val().replace_bit(self._flags + 1 + i, self.row.record.words[i].null.val());
            self.data[i + 2].next = self.row.record.words[i].value.val();
        }
        self.data[1].next = self.links[self._columns + 1].val();
        self.data[7].next = self.row.deadline.val();
        if self.is_half.val() {
            for i in 0..self._half {
                self.data[self._half + i].next = self.data[i].val();
            }
        }
    }
}

module! {
    /// Takes `row` from a beat or from its upper half, within the cycle. Costs a LUT for each bit of a half.
    pub struct RowUnpacker(engine: &Engine) {
        pub data: Vec<Word<In>> = beat(),
        pub is_upper: Flag<In>,
        pub row: Row<Out> = Row::new(engine),
        words: Vec<Word<Local>> = beat(),
        _columns: usize = engine.join_words.min(BEAT_COLUMNS),
        _flags: usize = POINTER_BITS as usize,
        _half: usize = BEAT_WORDS / 2,
    }
}

impl Logic for RowUnpacker {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.data.val(), &mut self.words);
        if self.is_upper.val() {
            for i in 0..self._half {
                self.words[i].next = self.data[self._half + i].val();
            }
        }
        self.row.head.key.next = self.words[0].val();
        self.row.head.older.next = self.words[1].val();
        self.row.head.has_no_key.next = self.words[1].val().get_bit(self._flags);
        for i in 0..self._columns {
            self.row.record.words[i].value.next = self.words[i + 2].val();
            self.row.record.words[i].null.next = self.words[1].val().get_bit(self._flags + 1 + i);
        }
        self.row.deadline.next = self.words[7].val();
    }
}
