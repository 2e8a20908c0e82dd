//! Lists the keys in memory of a closing window.

use weir_bitstreams::memory::CONTEXT_BITS;
use weir_rtl::prelude::*;

use super::entry::TableRead;
use super::request::{DEPTH, share};
use crate::keys::{Key, TableShape};

bundle! {
    /// What the key table says of a closing window.
    pub struct Scan<R>() {
        /// A window of `share` closes, with so many keys `on_chip`.
        close: Flag<R>,
        share: Word<R> = share(),
        on_chip: Word<R> = CONTEXT_BITS,
        /// Those have been sent, and there is a place for another.
        may_send: Flag<R>,
    }
}

bundle! {
    /// The window's keys in memory.
    pub struct ScanAnswer<R>(shape: TableShape) {
        /// Some have yet to be sent.
        scanning: Flag<R>,
        /// `key` is, with its `context`.
        sends: Flag<R>,
        key: Key<R> = Key::new(shape),
        context: Word<R> = CONTEXT_BITS,
    }
}

module! {
    /// Reads all the entries of one share, in order, once the keys on the chip have been sent. No search may be under way.
    ///
    /// An entry a cycle, with up to [`DEPTH`] in flight. Costs three counters.
    pub struct EntryScan {
        /// Abandons the scan.
        pub clear: Flag<In>,
        /// A window of `closing` closes, which has `count` entries and so many keys `on_chip`.
        pub close: Flag<In>,
        pub closing: Word<In> = share(),
        pub count: Word<In> = CONTEXT_BITS,
        pub on_chip: Word<In> = CONTEXT_BITS,
        /// The scan has not finished.
        pub scanning: Flag<Out>,
        pub read: TableRead<Out>,
        pub read_ready: Flag<In>,
        /// The oldest entry that it has read is there, and may be sent.
        pub may_send: Flag<In>,
        /// It is, for `context`.
        pub sends: Flag<Out>,
        pub context: Word<Out> = CONTEXT_BITS,

        active: Flag<Control>,
        owner: Word<Reg> = share(),
        total: Word<Reg> = CONTEXT_BITS,
        asked: Word<Reg> = CONTEXT_BITS,
        /// A register, since a read's address follows from it within the cycle.
        has_more: Flag<Reg>,
        in_flight: Word<Reg> = count_bits(DEPTH),
        upcoming: Word<Reg> = CONTEXT_BITS,
        asks: Flag<Local>,
        _depth: usize = DEPTH,
    }
}

impl Logic for EntryScan {
    #[hdl_gen]
    fn update(&mut self) {
        self.scanning.next = self.active.val();
        self.read.valid.next = self.active.val() & self.has_more.val() & (self.in_flight.val() != self._depth);
        self.read.share.next = self.owner.val();
        self.read.is_entry.next = true;
        self.read.number.next = self.asked.val();
        self.asks.next = self.read.valid.val() & self.read_ready.val();
        self.sends.next = self.active.val() & self.may_send.val();
        self.context.next = self.upcoming.val();

        if self.active.val() {
            if self.asks.val() {
                self.asked.next = self.asked.val() + 1;
                self.has_more.next = (self.asked.val() + 1) != self.total.val();
            }
            self.upcoming.next = self.upcoming.val() + self.sends.val();
            self.in_flight.next = self.in_flight.val() + self.asks.val() - self.sends.val();
            self.active.next = self.has_more.val() | self.in_flight.val().any();
        } else if self.close.val() & self.count.val().any() {
            self.active.next = true;
            self.owner.next = self.closing.val();
            self.total.next = self.count.val();
            self.upcoming.next = self.on_chip.val();
            self.asked.next = 0.into();
            self.has_more.next = true;
            self.in_flight.next = 0.into();
        }
        if self.clear.val() {
            self.active.next = false;
        }
    }
}
