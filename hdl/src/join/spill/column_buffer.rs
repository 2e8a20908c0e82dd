//! Gathers the bands' operands of neighbouring rows into one write.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_WORDS, NUMBER_BITS};
use weir_rtl::prelude::*;

use super::job::number;
use crate::memory::{LANES, beat};

/// A *line* is a beat of the column: the operands of so many bits' worth of rows.
pub const LINE_ROW_BITS: usize = BEAT_WORDS.ilog2() as usize;

pub fn line<R: Role>() -> Word<R> {
    Word::new(NUMBER_BITS - LINE_ROW_BITS as u32)
}

module! {
    /// Holds the latest line of the column, until a row goes to another or the other side is about to scan it.
    ///
    /// A row a cycle. Costs a register of a beat.
    pub struct ColumnBuffer(engine: &Engine) {
        /// Drops the line.
        pub clear: Flag<In>,
        /// A row is to be stored on `side` at `place`, or that side is to be scanned.
        pub stores: Flag<In>,
        pub scans: Flag<In>,
        pub side: Word<In> = engine.side_bits(),
        pub place: Word<In> = number(),
        /// Before that, these words must be written to `line`. That `flushes` them.
        pub must_flush: Flag<Out>,
        pub line: Word<Out> = line(),
        pub data: Vec<Word<Out>> = beat(),
        pub skipped: Word<Out> = LANES,
        pub flushes: Flag<In>,
        /// The row is stored, with this word.
        pub adds: Flag<In>,
        pub word: Word<In> = 64,

        words: Vec<Word<Reg>> = beat(),
        /// A bit for each lane that has a word.
        filled: Word<Control> = LANES,
        held_line: Word<Reg> = line(),
        held_side: Word<Reg> = engine.side_bits(),
        position: Word<Local> = LINE_ROW_BITS as u32,
        lanes: Vec<Word<Fixed>> = many(BEAT_WORDS, |word| Word::fixed(LANES, 3 << (2 * word))),
        _row_bits: usize = LINE_ROW_BITS,
    }
}

impl Logic for ColumnBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        self.position.next = self.place.val();
        if self.side.val() == self.held_side.val() {
            self.must_flush.next =
                self.filled.val().any() & (self.scans.val() | (self.stores.val() & !self.position.val().any()));
        } else {
            self.must_flush.next = self.filled.val().any() & self.stores.val();
        }
        self.line.next = self.held_line.val();
        Signals::link(self.words.val(), &mut self.data);
        self.skipped.next = !self.filled.val();
        if self.adds.val() {
            self.held_line.next = self.place.val() >> self._row_bits;
            self.held_side.next = self.side.val();
            self.filled.next = self.filled.val() | self.lanes[self.position.val().index()].val();
            for i in 0..self.words.len() {
                if self.position.val() == i {
                    self.words[i].next = self.word.val();
                }
            }
        }
        if self.flushes.val() | self.clear.val() {
            self.filled.next = 0.into();
        }
    }
}
