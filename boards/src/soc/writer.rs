//! Stores the output ring's slots.

use weir_rtl::prelude::*;

use super::reader::{Burst, DEPTH, Slot};
use super::rings::BURST_SLOTS;
use crate::ring::{COUNT_BITS, SLOTS};

const MOST_IN_FLIGHT: usize = 16;

fn lengths() -> Fifo<Word<In>, Word<Out>> {
    Fifo::new(MOST_IN_FLIGHT, Word::new(address_bits(BURST_SLOTS)), Word::new(address_bits(BURST_SLOTS)))
}

module! {
    /// Writes slots to the ring as far as the host has made room. Bursts are whole, but a lone slot does not wait
    /// unless another write is unanswered. A slot a cycle. Costs a FIFO.
    pub struct RingWriter {
        /// Only while it is not busy.
        pub clear: Flag<In>,
        /// New bursts may start.
        pub runs: Flag<In>,
        /// The host's count.
        pub read: Word<In> = COUNT_BITS,
        /// The slots whose writes have been answered.
        pub written: Word<Out> = COUNT_BITS,
        pub is_busy: Flag<Out>,
        pub slot: Slot<In>,
        pub push: Flag<In>,
        pub full: Flag<Out>,
        pub burst: Burst<Out>,
        pub awready: Flag<In>,
        pub head: Slot<Out>,
        pub wlast: Flag<Out>,
        pub wvalid: Flag<Out>,
        pub wready: Flag<In>,
        pub bvalid: Flag<In>,
        /// That answer is a good one.
        pub counts: Flag<In>,

        slots: Fifo<Slot<In>, Slot<Out>> = Fifo::new(DEPTH, Slot::new(), Slot::new()),
        unsent: Fifo<Word<In>, Word<Out>> = lengths(),
        unanswered: Fifo<Word<In>, Word<Out>> = lengths(),
        offered: Burst<Control>,
        pushed: Word<Control> = COUNT_BITS,
        claimed: Word<Control> = COUNT_BITS,
        answered: Word<Control> = COUNT_BITS,
        sent: Word<Control> = address_bits(BURST_SLOTS),
        is_partial: Flag<Local>,
        length: Word<Local> = COUNT_BITS,
        _last: usize = BURST_SLOTS - 1,
        _spare: usize = SLOTS - BURST_SLOTS,
    }
}

impl Logic for RingWriter {
    #[hdl_gen]
    fn update(&mut self) {
        self.slots.push.next = self.push.val();
        Signals::link(self.slot.val(), &mut self.slots.push_data);
        self.full.next = self.slots.full.val();
        self.pushed.next = self.pushed.val() + (self.push.val() & !self.full.val());

        self.is_partial.next = self.pushed.val() - self.claimed.val() <= (!self.claimed.val() & self._last);
        self.length.next = !self.claimed.val() & self._last;
        if self.is_partial.val() {
            self.length.next = self.pushed.val() - self.claimed.val() - 1;
        }
        self.unsent.push_data.next = self.length.val();
        self.unanswered.push_data.next = self.length.val();
        if self.offered.valid.val() {
            self.offered.valid.next = !self.awready.val();
        } else if self.runs.val()
            & (self.pushed.val() != self.claimed.val())
            & (self.claimed.val() - self.read.val() <= self._spare)
            & !self.unanswered.full.val()
            & !(self.is_partial.val() & self.unanswered.has_head.val())
        {
            self.offered.valid.next = true;
            self.offered.first.next = self.claimed.val();
            self.offered.length.next = self.length.val();
            self.claimed.next = self.claimed.val() + self.length.val() + 1;
            self.unsent.push.next = true;
            self.unanswered.push.next = true;
        }
        Signals::link(self.offered.val(), &mut self.burst);

        Signals::link(self.slots.head.val(), &mut self.head);
        self.wvalid.next = self.unsent.has_head.val() & self.slots.has_head.val();
        self.wlast.next = self.sent.val() == self.unsent.head.val();
        if self.wvalid.val() & self.wready.val() {
            self.slots.pop.next = true;
            self.unsent.pop.next = self.wlast.val();
            self.sent.next = self.sent.val() + 1;
            if self.wlast.val() {
                self.sent.next = 0.into();
            }
        }
        self.unanswered.pop.next = self.bvalid.val();
        if self.bvalid.val() & self.counts.val() {
            self.answered.next = self.answered.val() + self.unanswered.head.val() + 1;
        }
        self.written.next = self.answered.val();
        self.is_busy.next = self.unanswered.has_head.val();

        self.slots.clear.next = self.clear.val();
        if self.clear.val() {
            self.pushed.next = 0.into();
            self.claimed.next = 0.into();
            self.answered.next = 0.into();
        }
    }
}
