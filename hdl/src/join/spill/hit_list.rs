//! Keeps the hits of a scan until each row of its batch has had its turn.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_WORDS, SCAN_ROWS};
use weir_rtl::prelude::*;

use super::batch_compare::masks;
use super::column_buffer::{LINE_ROW_BITS, line};
use super::job::{Extent, number};

/// The lines with a hit that each side's list holds.
fn depth(engine: &Engine) -> usize {
    (engine.join_window / 32).max(2)
}

bundle! {
    pub struct LineHits<R>() {
        line: Word<R> = line(),
        masks: Vec<Word<R>> = masks(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    Idle,
    /// Reads the next line's hits, and takes those of the row.
    Read,
    Load,
    /// Takes the lowest, and sees whether it is in the row's extent.
    Pick,
    Judge,
    Send,
}

module! {
    /// A list for each of two sides. A line that finds its list full is dropped, and so are those after it.
    ///
    /// A line a cycle comes in. A replay takes 3 cycles for each line of the list, and 3 for each hit. Costs a block RAM.
    pub struct HitList(engine: &Engine) {
        /// Abandons the replay.
        pub clear: Flag<In>,
        /// The side whose list is meant.
        pub is_right: Flag<In>,
        /// Empties that list.
        pub empties: Flag<In>,
        /// `entry` is a line that has been compared.
        pub valid: Flag<In>,
        pub entry: LineHits<In>,
        /// Since a list was last emptied, it has dropped the line `dropped`.
        pub has_dropped: Flag<Out>,
        pub dropped: Word<Out> = line(),
        /// Replays the hits of this row of the batch that lie in `extent`. Both must be steady while it is `busy`.
        pub replays: Flag<In>,
        pub position: Word<In> = address_bits(SCAN_ROWS),
        pub extent: Extent<In>,
        pub busy: Flag<Out>,
        /// The next hit is the row `number`. It leaves once the next stage is `ready`.
        pub has_hit: Flag<Out>,
        pub number: Word<Out> = number(),
        pub ready: Flag<In>,

        lines: Memory<LineHits<In>, LineHits<Out>> = Memory::block(2 * depth(engine), LineHits::new(), LineHits::new()),
        counts: Vec<Word<Reg>> = many(2, |_| Word::new(count_bits(depth(engine)))),
        count: Word<Local> = count_bits(depth(engine)),
        has_any: Flag<Local>,
        overflowed: Flag<Control>,
        first_dropped: Word<Reg> = line(),
        state: Choice<Control, State>,
        index: Word<Reg> = count_bits(depth(engine)),
        mask: Word<Reg> = BEAT_WORDS as u32,
        first_row: Word<Local> = number(),
        hit: Word<Reg> = number(),
        is_inside: Flag<Reg>,
        _full: usize = address_bits(depth(engine)) as usize,
        _row_bits: usize = LINE_ROW_BITS,
        _words: usize = BEAT_WORDS,
    }
}

impl Logic for HitList {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.entry.masks.len() {
            if self.entry.masks[i].val().any() {
                self.has_any.next = self.valid.val();
            }
        }
        for i in 0..2 {
            if self.is_right.val() == (i == 1) {
                self.count.next = self.counts[i].val();
                self.counts[i].next = self.counts[i].val() + self.lines.write.val();
                if self.empties.val() {
                    self.counts[i].next = 0.into();
                }
            }
        }
        self.lines.write.next = self.has_any.val() & !self.count.val().get_bit(self._full);
        self.lines.write_address.next = self.count.val().replace_bit(self._full, self.is_right.val());
        Signals::link(self.entry.val(), &mut self.lines.write_data);
        if self.has_any.val() & self.count.val().get_bit(self._full) & !self.overflowed.val() {
            self.overflowed.next = true;
            self.first_dropped.next = self.entry.line.val();
        }
        self.has_dropped.next = self.overflowed.val();
        self.dropped.next = self.first_dropped.val();

        self.busy.next = self.state.val() != State::Idle;
        self.number.next = self.hit.val();
        self.lines.read_address.next = self.index.val().replace_bit(self._full, self.is_right.val());
        self.first_row.next = self.lines.read_data.line.val();
        match self.state.val() {
            State::Idle => {
                self.index.next = 0.into();
                if self.replays.val() {
                    self.state.next = State::Read;
                }
            }
            State::Read => {
                self.lines.read.next = true;
                self.index.next = self.index.val() + 1;
                self.state.next = State::Load;
                if self.index.val() == self.count.val() {
                    self.state.next = State::Idle;
                }
            }
            State::Load => {
                self.mask.next = self.lines.read_data.masks[self.position.val().index()].val();
                self.state.next = State::Pick;
            }
            State::Pick => {
                for i in 0..self._words {
                    if (i == 0) | self.mask.val().get_bit(self._words - 1 - i) {
                        self.hit.next = (self.first_row.val() << self._row_bits) | (self._words - 1 - i);
                    }
                }
                self.mask.next = self.mask.val() & (self.mask.val() - 1);
                self.state.next = State::Read;
                if self.mask.val().any() {
                    self.state.next = State::Judge;
                }
            }
            State::Judge => {
                self.is_inside.next = (self.hit.val() - self.extent.oldest.val()) < self.extent.rows.val();
                self.state.next = State::Send;
            }
            State::Send => {
                self.has_hit.next = self.is_inside.val();
                if self.ready.val() | !self.is_inside.val() {
                    self.state.next = State::Pick;
                }
            }
        }
        if self.empties.val() | self.clear.val() {
            self.overflowed.next = false;
        }
        if self.clear.val() {
            self.state.next = State::Idle;
        }
    }
}
