//! The rows for which a sorter has no place on the chip.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::arrivals::Arrivals;
use super::bucket_reader::BucketReader;
use super::bucket_writer::BucketWriter;
use super::buckets::Buckets;
use super::layout::{LayoutSettings, RowPacking};
use super::page_pool::PagePool;
use super::refill::Refill;
use crate::fabric::{Bus, Token};
use crate::memory::{BeatPort, FromMemory, TICKET_BITS, ToMemory};

module! {
    /// A radix heap in memory: a priority queue for rows that are never earlier than one that has been due. Rows with
    /// equal times keep their order. A row is written once for each digit, at most, in which its time differs from the
    /// watermark.
    ///
    /// A row of one beat takes 3 cycles each time it is written, and 2 to come out. Costs a FIFO of beats, a multiplexer
    /// and a register of a row, and 5 block RAMs.
    pub struct RadixHeap(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all rows.
        pub clear: Flag<In>,
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// The memory has answered with an error.
        pub has_failed: Flag<Out>,

        /// While it is not `busy`: offers `row`, which must be steady until it is `taken`.
        pub offers: Flag<In>,
        pub row: Token<In> = Token::new(engine),
        /// Its time, ready sooner.
        pub time: Word<In> = engine.width(),
        pub taken: Flag<Out>,
        /// The ports of its [`Refill`]. A row that is offered before `earliest` must be followed by a survey.
        pub refills: Flag<In>,
        pub surveys: Flag<In>,
        pub busy: Flag<Out>,
        pub is_in_order: Flag<Out>,
        pub has_rows: Flag<Out>,
        pub earliest: Word<Out> = engine.width(),
        pub rebases: Flag<In>,
        pub new_base: Word<In> = engine.width(),
        /// `arrival` is a row of the refill, and is `accepted`.
        pub arrives: Flag<Out>,
        pub arrival: Token<Out> = Token::new(engine),
        pub accepted: Flag<In>,

        settings: LayoutSettings = LayoutSettings::new(engine),
        /// A write's note is that it is a row's last.
        port: BeatPort = BeatPort::new(1, 1),
        answered: Word<Control> = TICKET_BITS,
        buckets: Buckets = Buckets::new(engine),
        pages: PagePool,
        writer: BucketWriter = BucketWriter::new(engine),
        refill: Refill = Refill::new(engine),
        reader: BucketReader,
        arrivals: Arrivals,
        packing: RowPacking = RowPacking::new(engine),
    }
}

impl Logic for RadixHeap {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.port.clear.next = self.clear.val();
        Signals::link(self.port.to_memory.val(), &mut self.to_memory);
        Signals::link(self.from_memory.val(), &mut self.port.from_memory);
        self.has_failed.next = self.port.has_failed.val();
        self.answered.next = self.answered.val() + (self.port.written.val() & self.port.written_note.val().any());
        if self.clear.val() {
            self.answered.next = 0.into();
        }

        // The writer takes the row that is offered, or those that move.
        self.writer.clear.next = self.clear.val();
        Signals::link(self.settings.layout.val(), &mut self.writer.layout);
        self.writer.offers.next = self.offers.val();
        self.writer.time.next = self.time.val();
        Signals::link(self.row.val(), &mut self.packing.leaving);
        self.packing.leaving_beat.next = self.writer.beat.val();
        Signals::link(self.packing.packed.val(), &mut self.port.write.data);
        self.port.write.valid.next = self.writer.writes.val();
        if self.refill.moves.val() {
            self.writer.offers.next = self.arrivals.has_head.val();
            self.writer.time.next = self.arrivals.head[0].val();
            Signals::link(self.arrivals.head.val(), &mut self.port.write.data);
            self.port.write.valid.next = self.writer.writes.val() & self.arrivals.has_head.val();
        }
        self.port.write.address.next = self.writer.address.val();
        self.port.write_note.next = (self.writer.beat.val() == self.settings.layout.last_beat.val()).into();
        self.writer.write_ready.next = self.port.write.valid.val() & self.port.write_ready.val();
        self.taken.next = self.writer.taken.val() & !self.refill.moves.val();
        self.writer.is_used.next = self.buckets.is_used.val();
        Signals::link(self.buckets.bucket.val(), &mut self.writer.bucket);
        self.writer.vacant.next = self.pages.vacant.val();

        self.buckets.clear.next = self.clear.val();
        self.buckets.base.next = self.refill.base.val();
        self.buckets.finds.next = self.writer.finds.val();
        self.buckets.time.next = self.writer.time.val();
        self.buckets.stores.next = self.writer.stores.val();
        Signals::link(self.writer.stored.val(), &mut self.buckets.stored);
        self.buckets.finds_level.next = self.refill.finds_level.val();
        self.buckets.finds_digit.next = self.refill.finds_digit.val();
        self.buckets.empties.next = self.refill.empties.val();

        self.pages.clear.next = self.clear.val();
        self.pages.allocates.next = self.writer.allocates.val();
        self.pages.extends.next = self.buckets.is_used.val();
        self.pages.frees.next = self.refill.frees.val();
        self.pages.first.next = self.refill.taken.first.val();
        self.pages.last.next = self.refill.taken.last.val();
        if self.writer.stores.val() {
            self.pages.last.next = self.buckets.bucket.last.val();
        }
        self.pages.followed.next = self.reader.followed.val();

        self.refill.clear.next = self.clear.val();
        Signals::link(self.settings.layout.val(), &mut self.refill.layout);
        self.refill.refills.next = self.refills.val();
        self.refill.surveys.next = self.surveys.val();
        self.busy.next = self.refill.busy.val();
        self.is_in_order.next = self.refill.is_in_order.val();
        self.has_rows.next = self.refill.has_rows.val();
        self.earliest.next = self.refill.earliest.val();
        self.refill.rebases.next = self.rebases.val();
        self.refill.new_base.next = self.new_base.val();
        self.refill.issued.next = self.writer.ticket.val();
        self.refill.answered.next = self.answered.val();
        self.refill.has_arrived.next = self.arrivals.is_idle.val();
        self.refill.are_empty.next = self.buckets.are_empty.val();
        Signals::link(self.buckets.bucket.val(), &mut self.refill.bucket);
        self.refill.is_lowest_level.next = self.buckets.is_lowest_level.val();
        self.refill.is_reading.next = self.reader.is_reading.val();

        self.reader.clear.next = self.clear.val();
        Signals::link(self.settings.layout.val(), &mut self.reader.layout);
        self.reader.start.next = self.refill.reads.val();
        self.reader.first.next = self.refill.taken.first.val();
        self.reader.beats.next = self.refill.taken.beats.val();
        self.reader.has_room.next = self.arrivals.has_room.val();
        Signals::link(self.reader.read.val(), &mut self.port.read);
        self.reader.read_ready.next = self.port.read_ready.val();
        self.reader.successor.next = self.pages.successor.val();

        self.arrivals.clear.next = self.clear.val();
        Signals::link(self.settings.layout.val(), &mut self.arrivals.layout);
        self.arrivals.reserves.next = self.reader.read.valid.val() & self.port.read_ready.val();
        self.arrivals.push.next = self.port.arrives.val();
        Signals::link(self.from_memory.data.val(), &mut self.arrivals.data);
        self.arrivals.moves.next = self.refill.moves.val();
        self.arrivals.pop.next = self.writer.write_ready.val();
        self.packing.arrives.next = self.arrivals.gathers.val();
        self.packing.arriving_beat.next = self.arrivals.beat.val();
        Signals::link(self.arrivals.head.val(), &mut self.packing.data);
        self.arrives.next = self.arrivals.has_row.val();
        Signals::link(self.packing.unpacked.val(), &mut self.arrival);
        self.arrivals.accepted.next = self.accepted.val();
    }
}
