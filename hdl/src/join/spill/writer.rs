//! Makes all of a join's writes.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, POINTER_BITS};
use weir_bitstreams::settings::JoinSpill;
use weir_rtl::prelude::*;

use super::bucket_cache::Visit;
use super::column_buffer::ColumnBuffer;
use super::job::{Extent, number, pointers};
use super::row::{Row, RowPacker};
use crate::fabric::{Bus, settings};
use crate::memory::{BeatWrite, LANE_BITS, LANES, Tickets, ticket};

/// A write's note has a bit each for a row of side 0, one of side 1, a bucket and the stack.
pub const NOTE_BITS: u32 = 4;

settings! { WriteSettings(JoinSpill) { words: rows, index, stack; flags: has_halves; } }

bundle! {
    /// Where on one side a row must look for partners.
    pub struct Lead<R>(engine: &Engine) {
        side: Word<R> = engine.side_bits(),
        extent: Extent<R>,
        /// With a key: the first row of each chain, if any.
        pointers: Vec<Word<R>> = pointers(),
        /// With a key: no other side follows, and one of them has no row of that key.
        ends: Flag<R>,
        is_futile: Flag<R>,
        /// Its rows may be read once this write is answered.
        ticket: Word<R> = ticket(),
    }
}

bundle! {
    /// What the writer tells the search.
    pub struct ToSearch<R>(engine: &Engine) {
        /// `lead` takes a place in its queue.
        push: Flag<R>,
        lead: Lead<R> = Lead::new(engine),
        /// The write that was `awaited` in the last cycle had no answer.
        is_pending: Flag<R>,
        /// All writes have theirs.
        is_settled: Flag<R>,
        /// A write of the stack is taken, or is answered.
        has_stacked: Flag<R>,
        stack_is_written: Flag<R>,
    }
}

bundle! {
    /// What the search tells the writer.
    pub struct FromSearch<R>() {
        has_room: Flag<R>,
        awaited: Word<R> = ticket(),
        /// No write may start.
        holds: Flag<R>,
        /// `number` is to be written at `height` of the stack.
        stacks: Flag<R>,
        height: Word<R> = number(),
        number: Word<R> = number(),
    }
}

module! {
    /// For a visit that stores, it writes the row, and then its bucket or its word of the column. One that probes becomes a
    /// [`Lead`], unless an earlier side has shown that there is no partner.
    ///
    /// A write a cycle, and at least a cycle for each visit. Costs a multiplexer of a beat, and a [`ColumnBuffer`].
    pub struct Writer(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all writes.
        pub clear: Flag<In>,
        pub keyed: Flag<In>,
        pub valid: Flag<In>,
        pub visit: Visit<In> = Visit::new(engine),
        /// The row that it stores, but for its `older`, and that row's word of the column.
        pub row: Row<In> = Row::new(engine),
        pub operands: Word<In> = 64,
        pub done: Flag<Out>,
        pub to_search: ToSearch<Out> = ToSearch::new(engine),
        pub from_search: FromSearch<In>,
        /// The ports of a [`BeatPort`](crate::memory::BeatPort).
        pub write: BeatWrite<Out>,
        pub note: Word<Out> = NOTE_BITS,
        pub write_ready: Flag<In>,
        pub written: Flag<In>,
        pub written_note: Word<In> = NOTE_BITS,

        settings: WriteSettings = WriteSettings::new(&JoinSpill::new(engine)),
        packer: RowPacker = RowPacker::new(engine),
        column: ColumnBuffer = ColumnBuffer::new(engine),
        tickets: Tickets,
        /// The visit's row has been written, and its bucket has not.
        has_row: Flag<Control>,
        is_futile: Flag<Control>,
        may_go: Flag<Local>,
        is_taken: Flag<Local>,
        base: Word<Local> = BEAT_ADDRESS_BITS,
        offset: Word<Local> = number(),
        /// The bucket, or else the number for the stack in each lane.
        lanes: Vec<Word<Local>> = many(4, |_| Word::new(64)),
        quarters: Vec<Word<Fixed>> = many(4, |quarter| Word::fixed(LANES, !(0xf << (4 * quarter)))),
        halves: Vec<Word<Fixed>> = many(2, |half| Word::fixed(LANES, !(0xff << (8 * half)))),
        first_lane: Word<Fixed> = Word::fixed(LANES, 1),
        lane: Word<Local> = LANE_BITS,
        has_chain: Flag<Local>,
        _part: usize = JoinSpill::PART,
        _pointer_bits: usize = POINTER_BITS as usize,
        _lane_bits: usize = LANE_BITS as usize,
    }
}

impl Logic for Writer {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        Signals::link(self.row.val(), &mut self.packer.row);
        self.packer.row.head.older.next = self.visit.older.val();
        self.packer.is_half.next = self.settings.has_halves.val();
        self.column.clear.next = self.clear.val();
        self.column.stores.next = self.valid.val() & self.visit.stores.val();
        self.column.scans.next = self.valid.val() & self.visit.probes.val();
        self.column.side.next = self.visit.side.val();
        self.column.place.next = self.visit.place.val();
        self.column.word.next = self.operands.val();
        self.column.adds.next = self.done.val() & self.visit.stores.val() & !self.keyed.val();
        for i in 0..4 {
            self.lanes[i].next = self.visit.pointers[i].val();
            if self.from_search.stacks.val() {
                self.lanes[i].next = self.from_search.number.val();
            }
            self.write.data[2 * i].next = self.lanes[0].val() | (self.lanes[1].val() << self._pointer_bits);
            self.write.data[2 * i + 1].next = self.lanes[2].val() | (self.lanes[3].val() << self._pointer_bits);
        }

        self.may_go.next = self.valid.val() & self.from_search.has_room.val() & !self.from_search.holds.val();
        self.is_taken.next = self.write.valid.val() & self.write_ready.val();
        self.write.valid.next = self.may_go.val();
        self.write.address.next = self.base.val() + self.offset.val();
        self.base.next = self.settings.index.val();
        self.lane.next = self.from_search.height.val();
        if self.from_search.stacks.val() {
            self.write.valid.next = true;
            self.base.next = self.settings.stack.val();
            self.offset.next = self.from_search.height.val() >> self._lane_bits;
            self.write.skipped.next = !(self.first_lane.val() << self.lane.val());
            self.note.next = 8.into();
            self.to_search.has_stacked.next = self.write_ready.val();
        } else if self.column.must_flush.val() {
            self.offset.next = self.column.line.val();
            Signals::link(self.column.data.val(), &mut self.write.data);
            self.write.skipped.next = self.column.skipped.val();
            self.column.flushes.next = self.is_taken.val();
        } else if self.has_row.val() {
            self.offset.next = self.visit.beat.val();
            self.write.skipped.next = self.quarters[self.visit.quarter.val().index()].val();
            self.note.next = 4.into();
            self.done.next = self.is_taken.val();
            self.has_row.next = !self.is_taken.val();
        } else if self.visit.stores.val() {
            self.base.next = self.settings.rows.val();
            self.offset.next = self.visit.place.val();
            Signals::link(self.packer.data.val(), &mut self.write.data);
            self.write.reach.is_half.next = self.settings.has_halves.val();
            self.write.reach.is_upper.next = self.settings.has_halves.val() & self.visit.place.val().get_bit(0);
            if self.settings.has_halves.val() {
                self.offset.next = self.visit.place.val() >> 1;
                self.write.skipped.next = self.halves[(self.visit.place.val() & 1).index()].val();
            }
            self.note.next = 1.into();
            if self.visit.side.val().any() {
                self.note.next = 2.into();
            }
            self.done.next = self.is_taken.val() & !self.visit.has_bucket.val();
            self.has_row.next = self.is_taken.val() & self.visit.has_bucket.val();
        } else {
            self.write.valid.next = false;
            self.done.next = self.may_go.val();
        }
        self.tickets.clear.next = self.clear.val();
        self.tickets.requests.next = self.is_taken.val();
        self.tickets.answers.next = self.written.val();
        self.tickets.asked.next = self.from_search.awaited.val();
        self.to_search.is_pending.next = self.tickets.is_pending.val();
        self.to_search.is_settled.next = self.tickets.is_settled.val();
        self.to_search.stack_is_written.next = self.written.val() & self.written_note.val().get_bit(3);

        self.to_search.lead.side.next = self.visit.side.val();
        Signals::link(self.visit.extent.val(), &mut self.to_search.lead.extent);
        self.to_search.lead.ends.next = self.visit.ends.val();
        self.to_search.lead.ticket.next = self.tickets.latest.val();
        // A bucket's true rows come before any garbage, so if its first pointer is null it has none.
        self.has_chain.next = self.visit.probes.val()
            & !self.is_futile.val()
            & self.visit.pointers[0].val().get_bit(self._pointer_bits - 1);
        for i in 0..self.visit.pointers.len() {
            self.to_search.lead.pointers[i].next = self.visit.pointers[i].val().replace_bit(
                self._pointer_bits - 1,
                self.has_chain.val() & self.visit.pointers[i].val().get_bit(self._pointer_bits - 1),
            );
        }
        self.to_search.lead.is_futile.next = self.is_futile.val() | (self.visit.probes.val() & !self.has_chain.val());
        self.to_search.push.next = self.done.val() & self.visit.probes.val();
        if self.keyed.val() & self.done.val() {
            self.to_search.push.next = self.has_chain.val() | self.visit.ends.val();
            self.is_futile.next = self.to_search.lead.is_futile.val() & !self.visit.ends.val();
        }
        if self.clear.val() {
            self.has_row.next = false;
            self.is_futile.next = false;
        }
    }
}
