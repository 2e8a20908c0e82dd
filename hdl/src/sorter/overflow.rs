//! Divides a sorter's rows between the chip and memory.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::ROW_BITS;
use weir_bitstreams::settings::SortingSpill;
use weir_rtl::prelude::*;

use super::radix_heap::RadixHeap;
use crate::fabric::{Bus, Token, settings};
use crate::memory::{FromMemory, ToMemory};
use crate::probes::field_path;

settings! { RoomSettings(SortingSpill) { words: room; } }

bundle! {
    /// What a sorter has on the chip.
    pub struct Chip<R>(engine: &Engine) {
        /// A row with `time` waits to be kept, and no tick is owed.
        offers: Flag<R>,
        time: Word<R> = engine.width(),
        watermark: Word<R> = engine.width(),
        /// All rows are due.
        ends: Flag<R>,
        /// Its queue has no place; it has a head, with `head_time`; a row there or in the run is due.
        is_full: Flag<R>,
        has_head: Flag<R>,
        head_time: Word<R> = engine.width(),
        is_due: Flag<R>,
        /// It keeps the row, or releases its head.
        keeps: Flag<R>,
        releases: Flag<R>,
    }
}

bundle! {
    /// What the sorter must do for the sake of the rows in memory.
    pub struct Orders<R>() {
        /// No token may pass or be kept, and no tick go out.
        holds: Flag<R>,
        /// Nor may the head be released.
        holds_head: Flag<R>,
        /// The row is not for the queue, or not yet. Memory has `taken` it.
        diverts: Flag<R>,
        taken: Flag<R>,
        /// There is no room for it even in memory.
        is_full: Flag<R>,
        /// The queue's head is on its way to memory, and `pops`.
        evicts: Flag<R>,
        pops: Flag<R>,
        /// A row from memory has its turn at the queue's entry, and `pushes`.
        arrives: Flag<R>,
        pushes: Flag<R>,
    }
}

module! {
    /// Keeps all of the chip's rows earlier than all of memory's. A later row goes to memory, and when an earlier one finds
    /// the queue full, the whole queue does. Once the queue is empty and memory has a row that is due, it refills it.
    ///
    /// The rate is the [`RadixHeap`]'s. Beside that, costs two comparators and a counter.
    pub struct Overflow(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all rows.
        pub clear: Flag<In>,
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// The memory has answered with an error.
        pub has_failed: Flag<Out>,
        pub chip: Chip<In> = Chip::new(engine),
        pub orders: Orders<Out>,
        /// The queue's head while it `evicts`, and otherwise the row that is offered.
        pub row: Token<In> = Token::new(engine),
        pub arrival: Token<Out> = Token::new(engine),

        settings: RoomSettings = RoomSettings::new(&SortingSpill::new(engine)),
        has_begun: Flag<Control> = Flag::default().rare(),
        /// From then on, all the rows that wait.
        waiting: Word<Control> = ROW_BITS,
        is_evicting: Flag<Control>,
        is_late: Flag<Local>,
        is_due: Flag<Local>,
        may_store: Flag<Local>,
        heap: RadixHeap = RadixHeap::new(engine),
        _depth: usize = engine.sorter_depth,
    }
}

impl Overflow {
    pub fn count() -> String {
        field_path!(Overflow => waiting)
    }
}

impl Logic for Overflow {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        Signals::link(self.bus.val(), &mut self.heap.bus);
        self.heap.clear.next = self.clear.val();
        Signals::link(self.heap.to_memory.val(), &mut self.to_memory);
        Signals::link(self.from_memory.val(), &mut self.heap.from_memory);
        self.has_failed.next = self.heap.has_failed.val();

        self.is_due.next = self.heap.has_rows.val()
            & (self.chip.ends.val()
                | (self.heap.earliest.val().to_signed_bits() <= self.chip.watermark.val().to_signed_bits()));
        self.orders.holds.next = self.heap.busy.val() | self.is_evicting.val() | self.is_due.val();
        self.heap.refills.next = self.is_due.val() & !self.chip.has_head.val() & !self.is_evicting.val();
        self.orders.arrives.next = self.heap.arrives.val();
        self.orders.pushes.next = self.heap.arrives.val() & !self.chip.is_full.val();
        self.heap.accepted.next = self.orders.pushes.val();
        Signals::link(self.heap.arrival.val(), &mut self.arrival);
        self.orders.holds_head.next = self.orders.pushes.val() | (self.heap.busy.val() & !self.heap.is_in_order.val());

        self.is_late.next = self.heap.has_rows.val()
            & (self.chip.time.val().to_signed_bits() >= self.heap.earliest.val().to_signed_bits());
        self.orders.is_full.next = self.has_begun.val() & (self.waiting.val() == self.settings.room.val());
        self.orders.diverts.next = self.is_late.val() | (self.chip.is_full.val() & self.settings.room.val().any());
        self.may_store.next =
            self.chip.offers.val() & !self.chip.is_due.val() & !self.orders.holds.val() & !self.orders.is_full.val();
        if self.may_store.val() & self.orders.diverts.val() & !self.is_late.val() {
            self.has_begun.next = true;
            self.is_evicting.next = self.has_begun.val();
        }
        self.heap.rebases.next = self.has_begun.val() & !self.heap.has_rows.val() & !self.is_evicting.val();
        self.heap.new_base.next = self.chip.watermark.val();

        Signals::link(self.row.val(), &mut self.heap.row);
        self.heap.offers.next = self.may_store.val() & self.is_late.val();
        self.heap.time.next = self.chip.time.val();
        self.orders.taken.next = self.heap.taken.val() & !self.is_evicting.val();
        self.orders.evicts.next = self.is_evicting.val();
        if self.is_evicting.val() {
            self.heap.offers.next = self.chip.has_head.val();
            self.heap.time.next = self.chip.head_time.val();
            self.orders.pops.next = self.heap.taken.val();
            self.heap.surveys.next = !self.chip.has_head.val();
            self.is_evicting.next = self.chip.has_head.val();
        }

        if self.has_begun.val() {
            self.waiting.next =
                self.waiting.val() + (self.chip.keeps.val() | self.orders.taken.val()) - self.chip.releases.val();
        }
        // The count starts from the full queue.
        if self.has_begun.val() & !self.waiting.val().any() & self.chip.is_full.val() {
            self.waiting.next = self._depth.into();
        }
        if self.clear.val() {
            self.has_begun.next = false;
            self.is_evicting.next = false;
            self.waiting.next = 0.into();
        }
    }
}
