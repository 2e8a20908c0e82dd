//! Reads a run of lines of the column.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::LEAST_PAGE_BITS;
use weir_rtl::prelude::*;

use super::column_buffer::{LINE_ROW_BITS, line};
use super::job::{Reply, RowRead, number};

/// The log of the lines in a burst. That lies within any page.
pub const BURST_BITS: usize = LEAST_PAGE_BITS as usize - LINE_ROW_BITS;

module! {
    /// Asks for the lines in bursts, as many at once as the port takes, so that the next are on their way while one is
    /// compared. A later row may be about to go into the last line, so it first holds up all writes.
    ///
    /// A burst of 8 lines a cycle. Costs two counters.
    pub struct ColumnReads(engine: &Engine) {
        /// Abandons the run.
        pub clear: Flag<In>,
        /// Starts a run from `first` to `last`, which must be steady.
        pub starts: Flag<In>,
        pub first: Word<In> = line(),
        pub last: Word<In> = line(),
        /// Asks for no more.
        pub stops: Flag<In>,
        /// Lines are still to come. The next is `arriving`.
        pub busy: Flag<Out>,
        pub arriving: Word<Out> = line(),
        /// It has no side.
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        /// No write may start, and all are answered.
        pub holds: Flag<Out>,
        pub is_settled: Flag<In>,

        asking: Flag<Control>,
        holding: Flag<Control>,
        unasked: Word<Control> = line(),
        awaited: Word<Control> = line(),
        is_final: Flag<Local>,
        wide: Word<Local> = number(),
        _burst_bits: usize = BURST_BITS,
        _row_bits: usize = LINE_ROW_BITS,
    }
}

impl Logic for ColumnReads {
    #[hdl_gen]
    fn update(&mut self) {
        self.busy.next = self.asking.val() | (self.awaited.val() != self.unasked.val());
        self.arriving.next = self.awaited.val();
        self.awaited.next = self.awaited.val() + self.reply.arrives.val();
        self.is_final.next = (self.unasked.val() >> self._burst_bits) == (self.last.val() >> self._burst_bits);
        self.holding.next = self.busy.val() & (self.holding.val() | (self.asking.val() & self.is_final.val()));
        self.holds.next = self.holding.val();

        self.wide.next = self.unasked.val();
        self.read.number.next = self.wide.val() << self._row_bits;
        self.read.length.next = !self.unasked.val();
        self.read.valid.next = self.asking.val();
        if self.is_final.val() {
            self.read.length.next = self.last.val() - self.unasked.val();
            self.read.valid.next = self.asking.val() & self.holding.val() & self.is_settled.val();
        }
        if self.read.valid.val() & self.reply.is_taken.val() {
            self.unasked.next = ((self.unasked.val() >> self._burst_bits) + 1) << self._burst_bits;
            if self.is_final.val() {
                self.unasked.next = self.last.val() + 1;
                self.asking.next = false;
            }
        }
        if self.stops.val() {
            self.asking.next = false;
        }
        if self.starts.val() {
            self.asking.next = true;
            self.unasked.next = self.first.val();
            self.awaited.next = self.first.val();
        }
        if self.clear.val() {
            self.asking.next = false;
            self.holding.next = false;
            self.unasked.next = 0.into();
            self.awaited.next = 0.into();
        }
    }
}
