//! Walks a frame from one header to the next.

use weir_rtl::prelude::*;

use super::bytes::ByteSwap;
use super::intake::FrameBeat;
use super::{INDEX_BITS, POSITION_BITS};

/// The last byte of an untagged frame's EtherType.
const FIRST_STOP: u64 = 13;
/// No payload starts before this word.
pub const FIRST_PAYLOAD_WORD: usize = 5;

bundle! {
    pub struct FrameWord<R>() {
        valid: Flag<R>,
        /// The earliest byte is the highest.
        data: Word<R> = 64,
        /// Its place in its frame, which stops rising at the top.
        index: Word<R> = INDEX_BITS,
    }
}

module! {
    /// Shows the ten bytes up to a position in the frame, and then moves that position on by `step`.
    ///
    /// A word a cycle, and a cycle more for each further stop within one word. Costs a shifter of ten bytes.
    pub struct Cursor {
        pub clear: Flag<In>,
        pub head: FrameBeat<In>,
        pub has_head: Flag<In>,
        pub pop: Flag<Out>,
        /// The frame before has yet to be judged. Until then this one neither ends nor reaches its payload.
        pub is_judging: Flag<In>,
        /// A whole frame can be stored.
        pub has_room: Flag<In>,
        /// There are no stops from here on.
        pub limit: Word<In> = POSITION_BITS,

        /// It has come to `position`. The byte there is the lowest of `low`, and `high` has the two before `low`'s.
        pub stops: Flag<Out>,
        pub position: Word<Out> = POSITION_BITS,
        pub low: Word<Out> = 64,
        pub high: Word<Out> = 16,
        /// At least 1, within the cycle of `stops`.
        pub step: Word<In> = POSITION_BITS,
        /// The word that was popped in the last cycle.
        pub word: FrameWord<Out>,
        /// That word was its frame's last. The frame had `length` bytes, and perhaps the MAC found it damaged.
        pub ending: Flag<Out>,
        pub length: Word<Out> = POSITION_BITS,
        pub is_damaged: Flag<Out>,

        swap: ByteSwap,
        at: Word<Reg> = POSITION_BITS,
        index: Word<Control> = INDEX_BITS,
        first_byte: Word<Local> = POSITION_BITS,
        popped: FrameWord<Control>,
        older: Word<Reg> = 64,
        shift: Word<Local> = 6,
        lane: Word<Local> = 4,
        goes: Flag<Local>,
        ended: Flag<Control>,
        bytes: Word<Reg> = POSITION_BITS,
        damaged: Flag<Reg>,
        _first_stop: usize = FIRST_STOP as usize,
        _gate: usize = FIRST_PAYLOAD_WORD - 1,
    }
}

impl Logic for Cursor {
    #[hdl_gen]
    fn update(&mut self) {
        self.swap.word.next = self.head.tdata.val();
        self.position.next = self.at.val();
        self.shift.next = self.at.val() << 3;
        self.low.next =
            ((self.popped.data.val() << 8) << self.shift.val()) | (self.swap.swapped.val() >> (self.shift.val() ^ 56));
        self.high.next =
            ((self.older.val() << 8) << self.shift.val()) | (self.popped.data.val() >> (self.shift.val() ^ 56));

        self.goes.next = self.has_head.val()
            & !(self.is_judging.val() & (self.head.tlast.val() | (self.index.val() == self._gate)))
            & (self.has_room.val() | (self.index.val() != self._gate));
        self.stops.next = self.goes.val()
            & !self.ended.val()
            & ((self.at.val() >> 3) == self.index.val())
            & (self.at.val() < self.limit.val());
        self.lane.next = (self.at.val() & 7) + (self.step.val() & 7);
        self.pop.next =
            self.goes.val() & (!self.stops.val() | (self.step.val() >> 3).any() | self.lane.val().get_bit(3));
        if self.stops.val() {
            self.at.next = self.at.val() + self.step.val();
        }

        self.popped.valid.next = self.pop.val();
        self.ended.next = self.pop.val() & self.head.tlast.val();
        self.first_byte.next = self.index.val();
        if self.pop.val() {
            self.popped.data.next = self.swap.swapped.val();
            self.popped.index.next = self.index.val();
            self.older.next = self.popped.data.val() & 255;
            self.index.next = self.index.val() + !self.index.val().all();
            self.damaged.next = self.head.tuser.val();
            self.bytes.next = self.first_byte.val() << 3;
            for i in 0..8 {
                if self.head.tkeep.val().get_bit(i) {
                    self.bytes.next = (self.first_byte.val() << 3) + (i + 1);
                }
            }
            if self.head.tlast.val() {
                self.index.next = 0.into();
            }
        }
        if self.ended.val() | self.clear.val() {
            self.at.next = self._first_stop.into();
        }
        if self.clear.val() {
            self.index.next = 0.into();
            self.ended.next = false;
        }
        Signals::link(self.popped.val(), &mut self.word);
        self.ending.next = self.ended.val();
        self.length.next = self.bytes.val();
        self.is_damaged.next = self.damaged.val();
    }
}
