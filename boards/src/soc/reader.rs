//! Fetches the input ring's slots.

use weir_rtl::prelude::*;

use super::rings::BURST_SLOTS;
use crate::ring::{COUNT_BITS, SLOT_WORDS};

/// The slots that may be on their way or waiting, in each direction.
pub const DEPTH: usize = 512;

bundle! {
    pub struct Slot<R>() { tdata: Vec<Word<R>> = many(SLOT_WORDS, |_| Word::new(32)) }
}

bundle! {
    pub struct Burst<R>() {
        valid: Flag<R>,
        /// The count of slots before it.
        first: Word<R> = COUNT_BITS,
        /// Its slots, less one.
        length: Word<R> = address_bits(BURST_SLOTS),
    }
}

module! {
    /// Asks for the slots that the host has written, as far as it has room. A burst every second cycle. Costs a FIFO.
    pub struct RingReader {
        /// Only while it is not busy.
        pub clear: Flag<In>,
        /// New bursts may start.
        pub runs: Flag<In>,
        /// The host's count.
        pub written: Word<In> = COUNT_BITS,
        /// The slots that have been popped.
        pub taken: Word<Out> = COUNT_BITS,
        pub is_busy: Flag<Out>,
        pub burst: Burst<Out>,
        pub arready: Flag<In>,
        pub slot: Slot<In>,
        pub rvalid: Flag<In>,
        pub head: Slot<Out>,
        pub has_head: Flag<Out>,
        /// Only with a head.
        pub pop: Flag<In>,

        slots: Fifo<Slot<In>, Slot<Out>> = Fifo::new(DEPTH, Slot::new(), Slot::new()),
        offered: Burst<Control>,
        requested: Word<Control> = COUNT_BITS,
        received: Word<Control> = COUNT_BITS,
        popped: Word<Control> = COUNT_BITS,
        length: Word<Local> = COUNT_BITS,
        _last: usize = BURST_SLOTS - 1,
        _spare: usize = DEPTH - BURST_SLOTS,
    }
}

impl Logic for RingReader {
    #[hdl_gen]
    fn update(&mut self) {
        self.length.next = !self.requested.val() & self._last;
        if self.written.val() - self.requested.val() <= (!self.requested.val() & self._last) {
            self.length.next = self.written.val() - self.requested.val() - 1;
        }
        if self.offered.valid.val() {
            self.offered.valid.next = !self.arready.val();
        } else if self.runs.val()
            & (self.written.val() != self.requested.val())
            & (self.requested.val() - self.popped.val() <= self._spare)
        {
            self.offered.valid.next = true;
            self.offered.first.next = self.requested.val();
            self.offered.length.next = self.length.val();
            self.requested.next = self.requested.val() + self.length.val() + 1;
        }
        Signals::link(self.offered.val(), &mut self.burst);

        self.slots.push.next = self.rvalid.val();
        Signals::link(self.slot.val(), &mut self.slots.push_data);
        self.received.next = self.received.val() + self.rvalid.val();
        self.is_busy.next = self.received.val() != self.requested.val();
        Signals::link(self.slots.head.val(), &mut self.head);
        self.has_head.next = self.slots.has_head.val();
        self.slots.pop.next = self.pop.val();
        self.popped.next = self.popped.val() + self.pop.val();
        self.taken.next = self.popped.val();

        self.slots.clear.next = self.clear.val();
        if self.clear.val() {
            self.requested.next = 0.into();
            self.received.next = 0.into();
            self.popped.next = 0.into();
        }
    }
}
