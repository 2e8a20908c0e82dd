//! A join's rows in external memory. `docs/joins.md` explains how they lie there.
//!
//! ```text
//!                                                                  ┌► chain walker ─► odometer ─┐
//! ─► row log ─► bucket fetch ─► bucket cache ─► writer ─► chain fetch                            ├► partner fetch ─►
//!    └──────────────────── intake ────────────────────┘            └► column scan ──────────────┘
//! ```
//!
//! A row is written once and never changed, so it expires by a count alone.

mod batch_compare;
mod bucket_cache;
mod bucket_fetch;
mod chain_fetch;
mod chain_walker;
mod column_buffer;
mod column_reads;
mod column_scan;
mod hit_list;
mod intake;
mod job;
mod odometer;
mod page_slot;
mod partner_fetch;
mod partner_stack;
mod probe_queue;
mod reader;
mod row;
mod row_log;
mod search;
mod writer;

pub use job::{Job, Partner, Refill, RowRead, first_number};
use weir_bitstreams::Engine;
use weir_bitstreams::memory::BUCKET_BITS;
use weir_rtl::prelude::*;

use self::intake::Intake;
use self::partner_fetch::PartnerFetch;
use self::reader::{NOTE_BITS, Reader};
use self::search::Search;
use super::compare::Point;
use super::issue::Issued;
use super::record::Record;
use crate::fabric::Bus;
use crate::memory::{BeatPort, FromMemory, ToMemory};
use crate::probes::{Gauge, field_path};

module! {
    /// Does each [`Job`], and lists the partners of each row that probes: the oldest first, and the leftmost side varying
    /// slowest. Up to 30 rows wait for memory at once.
    ///
    /// With a key, a row takes about 10 cycles, and 3 to 20 for each partner. Without, it takes 2, and up to four rows
    /// share a scan of 8 rows a cycle. Costs four block RAMs, 32 band tests and about 20 FIFOs.
    pub struct Spill(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all rows.
        pub clear: Flag<In>,
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// The memory has answered with an error, and nothing more will happen.
        pub has_failed: Flag<Out>,
        /// The ports of its [`Intake`].
        pub has_room: Flag<Out>,
        pub job: Job<In> = Job::new(engine),
        pub issued: Issued<In> = Issued::new(engine),
        pub point: Point<In> = Point::new(engine),
        pub hash: Word<In> = BUCKET_BITS,
        /// Asks for the deadline of a row, and gets it.
        pub refill_read: RowRead<In> = RowRead::new(engine),
        pub refill: Refill<Out> = Refill::new(engine),
        /// The next partner, which has no `number` here. Once it is taken, `record` has its words.
        pub partner: Partner<Out> = Partner::new(engine),
        pub takes_partner: Flag<In>,
        pub record: Record<Out> = Record::new(engine),

        port: BeatPort = BeatPort::new(NOTE_BITS, writer::NOTE_BITS),
        reader: Reader = Reader::new(engine),
        intake: Intake = Intake::new(engine),
        search: Search = Search::new(engine),
        fetch: PartnerFetch = PartnerFetch::new(engine),
    }
}

impl Spill {
    /// The rows in memory.
    pub fn gauge() -> Gauge {
        Intake::gauge().within(&field_path!(Spill => intake))
    }
}

impl Logic for Spill {
    #[hdl_gen]
    fn update(&mut self) {
        self.port.clear.next = self.clear.val();
        Signals::link(self.port.to_memory.val(), &mut self.to_memory);
        Signals::link(self.from_memory.val(), &mut self.port.from_memory);
        self.has_failed.next = self.port.has_failed.val();

        Signals::link(self.bus.val(), &mut self.intake.bus);
        self.intake.clear.next = self.clear.val();
        self.has_room.next = self.intake.has_room.val() & self.search.has_room.val();
        Signals::link(self.job.val(), &mut self.intake.job);
        Signals::link(self.issued.val(), &mut self.intake.issued);
        Signals::link(self.point.val(), &mut self.intake.point);
        self.intake.hash.next = self.hash.val();
        self.intake.probe_ends.next = self.takes_partner.val() & self.fetch.head.ends.val();
        Signals::link(self.reader.buckets.val(), &mut self.intake.reply);
        Signals::link(self.from_memory.data.val(), &mut self.intake.data);
        Signals::link(self.intake.write.val(), &mut self.port.write);
        self.port.write_note.next = self.intake.write_note.val();
        self.intake.write_ready.next = self.port.write_ready.val();
        self.intake.written.next = self.port.written.val();
        self.intake.written_note.next = self.port.written_note.val();
        Signals::link(self.intake.is_written.val(), &mut self.refill.is_written);

        Signals::link(self.bus.val(), &mut self.search.bus);
        self.search.clear.next = self.clear.val();
        self.search.probes.next = self.job.probes.val();
        self.search.key.next = self.issued.operands[0].value.val();
        Signals::link(self.point.val(), &mut self.search.point);
        Signals::link(self.intake.to_search.val(), &mut self.search.from_writer);
        Signals::link(self.search.to_writer.val(), &mut self.intake.from_search);
        Signals::link(self.reader.searches.val(), &mut self.search.replies);
        Signals::link(self.reader.row.val(), &mut self.search.row);
        Signals::link(self.from_memory.data.val(), &mut self.search.data);
        self.search.partner_ready.next = self.fetch.ready.val();

        self.fetch.clear.next = self.clear.val();
        Signals::link(self.search.partner.val(), &mut self.fetch.entry);
        Signals::link(self.reader.partners.val(), &mut self.fetch.reply);
        Signals::link(self.reader.row.record.val(), &mut self.fetch.arriving);
        Signals::link(self.fetch.head.val(), &mut self.partner);
        self.fetch.pop.next = self.takes_partner.val();
        Signals::link(self.fetch.record.val(), &mut self.record);

        Signals::link(self.bus.val(), &mut self.reader.bus);
        self.reader.clear.next = self.clear.val();
        Signals::link(self.intake.new_page.val(), &mut self.reader.new_page);
        Signals::link(self.refill_read.val(), &mut self.reader.deadline_read);
        Signals::link(self.intake.read.val(), &mut self.reader.bucket_read);
        Signals::link(self.fetch.read.val(), &mut self.reader.partner_read);
        Signals::link(self.search.reads.val(), &mut self.reader.search_reads);
        Signals::link(self.reader.read.val(), &mut self.port.read);
        self.port.read_note.next = self.reader.note.val();
        self.reader.read_ready.next = self.port.read_ready.val();
        self.reader.arrives.next = self.port.arrives.val();
        self.reader.arrived_note.next = self.port.arrived_note.val();
        Signals::link(self.from_memory.data.val(), &mut self.reader.data);
        self.refill.is_taken.next = self.reader.deadlines.is_taken.val();
        self.refill.arrives[0].next = self.reader.deadlines.arrives.val() & !self.reader.is_right.val();
        self.refill.arrives[1].next = self.reader.deadlines.arrives.val() & self.reader.is_right.val();
        self.refill.deadline.next = self.reader.row.deadline.val();
    }
}
