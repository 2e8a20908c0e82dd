//! Makes all of a join's reads.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::BEAT_ADDRESS_BITS;
use weir_bitstreams::settings::JoinSpill;
use weir_rtl::prelude::*;

use super::column_buffer::LINE_ROW_BITS;
use super::job::{Reply, RowRead, number};
use super::page_slot::{NewPage, PageSlot, page_table};
use super::row::{Row, RowUnpacker};
use crate::fabric::{Bus, settings};
use crate::memory::{BeatRead, beat};

/// A read's note is its [`Purpose`], whether it is of an upper half, and the lowest bit of its side.
pub const NOTE_BITS: u32 = 5;

settings! { ReadSettings(JoinSpill) { words: rows, index, stack; flags: has_halves; } }

/// The earlier goes first: it is nearer to a result, or has more waiting for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum Purpose {
    Deadline,
    Partner,
    Stack,
    Older,
    Newest,
    Bucket,
    Column,
}

bundle! {
    /// The reads of a search.
    pub struct SearchReads<R>(engine: &Engine) {
        stack: RowRead<R> = RowRead::new(engine),
        /// A later row of a chain, and the first.
        older: RowRead<R> = RowRead::new(engine),
        newest: RowRead<R> = RowRead::new(engine),
        column: RowRead<R> = RowRead::new(engine),
    }
}

bundle! {
    pub struct SearchReplies<R>() {
        stack: Reply<R>,
        older: Reply<R>,
        newest: Reply<R>,
        column: Reply<R>,
    }
}

module! {
    /// Takes one of the reads that are offered, finds its address, and says whose each beat is.
    ///
    /// A read a cycle, with a latency of 3. Costs a page table, an adder, and a multiplexer of half a beat.
    pub struct Reader(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all reads.
        pub clear: Flag<In>,
        pub new_page: NewPage<In>,
        pub deadline_read: RowRead<In> = RowRead::new(engine),
        pub deadlines: Reply<Out>,
        pub partner_read: RowRead<In> = RowRead::new(engine),
        pub partners: Reply<Out>,
        pub bucket_read: RowRead<In> = RowRead::new(engine),
        pub buckets: Reply<Out>,
        pub search_reads: SearchReads<In> = SearchReads::new(engine),
        pub searches: SearchReplies<Out>,
        /// The row that arrives, and that it is of side 1.
        pub row: Row<Out> = Row::new(engine),
        pub is_right: Flag<Out>,
        /// The ports of a [`BeatPort`](crate::memory::BeatPort).
        pub read: BeatRead<Out>,
        pub note: Word<Out> = NOTE_BITS,
        pub read_ready: Flag<In>,
        pub arrives: Flag<In>,
        pub arrived_note: Word<In> = NOTE_BITS,
        pub data: Vec<Word<In>> = beat(),

        settings: ReadSettings = ReadSettings::new(&JoinSpill::new(engine)),
        offers: Vec<RowRead<Local>> = many(Purpose::VARIANTS.len(), |_| RowRead::new(engine)),
        replies: Vec<Reply<Local>> = many(Purpose::VARIANTS.len(), |_| Reply::new()),
        offered_before: Vec<Flag<Local>> = many(Purpose::VARIANTS.len() + 1, |_| Flag::default()),
        advances: Flag<Local>,
        chosen: Word<Local> = 3,
        /// For each stage. The last has the row's place for its number.
        stages: Vec<RowRead<Control>> = many(3, |_| RowRead::new(engine)),
        purposes: Vec<Choice<Reg, Purpose>> = many(3, |_| Choice::default()),
        slots: PageSlot = PageSlot::new(engine),
        pages: Memory<Word<In>, Word<Out>> = page_table(),
        base: Word<Local> = BEAT_ADDRESS_BITS,
        offset: Word<Local> = number(),
        code: Word<Local> = NOTE_BITS,
        unpacker: RowUnpacker = RowUnpacker::new(engine),
        _part: usize = JoinSpill::PART,
        _line_bits: usize = LINE_ROW_BITS,
    }
}

impl Logic for Reader {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        Signals::link(self.deadline_read.val(), &mut self.offers[0]);
        Signals::link(self.partner_read.val(), &mut self.offers[1]);
        Signals::link(self.search_reads.stack.val(), &mut self.offers[2]);
        Signals::link(self.search_reads.older.val(), &mut self.offers[3]);
        Signals::link(self.search_reads.newest.val(), &mut self.offers[4]);
        Signals::link(self.bucket_read.val(), &mut self.offers[5]);
        Signals::link(self.search_reads.column.val(), &mut self.offers[6]);
        Signals::link(self.replies[0].val(), &mut self.deadlines);
        Signals::link(self.replies[1].val(), &mut self.partners);
        Signals::link(self.replies[2].val(), &mut self.searches.stack);
        Signals::link(self.replies[3].val(), &mut self.searches.older);
        Signals::link(self.replies[4].val(), &mut self.searches.newest);
        Signals::link(self.replies[5].val(), &mut self.buckets);
        Signals::link(self.replies[6].val(), &mut self.searches.column);

        self.advances.next = !self.stages[2].valid.val() | self.read_ready.val();
        for i in 0..self.offers.len() {
            self.offered_before[i + 1].next = self.offered_before[i].val() | self.offers[i].valid.val();
            self.replies[i].is_taken.next = self.advances.val() & !self.offered_before[i].val();
            self.replies[i].arrives.next = self.arrives.val() & ((self.arrived_note.val() & 7) == i);
            if self.replies[i].is_taken.val() {
                Signals::link(self.offers[i].val(), &mut self.stages[0]);
                self.chosen.next = i.into();
            }
        }
        if self.advances.val() {
            self.purposes[0].next = self.chosen.val().into();
        }

        Signals::link(self.bus.val(), &mut self.slots.bus);
        self.slots.side.next = self.stages[0].side.val();
        self.slots.number.next = self.stages[0].number.val();
        self.pages.write.next = self.new_page.valid.val();
        self.pages.write_address.next = self.new_page.slot.val();
        self.pages.write_data.next = self.new_page.page.val();
        self.pages.read.next = self.advances.val() & self.stages[0].valid.val();
        self.pages.read_address.next = self.slots.slot.val();
        self.slots.placed.next = self.stages[1].number.val();
        self.slots.page.next = self.pages.read_data.val();
        if self.advances.val() {
            for i in 1..3 {
                Signals::link(self.stages[i - 1].val(), &mut self.stages[i]);
                self.purposes[i].next = self.purposes[i - 1].val();
            }
            if (self.purposes[1].val() != Purpose::Stack) & (self.purposes[1].val() != Purpose::Bucket) {
                self.stages[2].number.next = self.slots.place.val();
            }
        }

        self.base.next = self.settings.index.val();
        self.offset.next = self.stages[2].number.val();
        match self.purposes[2].val() {
            Purpose::Stack => self.base.next = self.settings.stack.val(),
            Purpose::Bucket => {}
            Purpose::Column => self.offset.next = self.stages[2].number.val() >> self._line_bits,
            _ => {
                self.base.next = self.settings.rows.val();
                self.read.reach.is_half.next = self.settings.has_halves.val();
                if self.settings.has_halves.val() {
                    self.offset.next = self.stages[2].number.val() >> 1;
                    self.read.reach.is_upper.next = self.stages[2].number.val().get_bit(0);
                }
            }
        }
        self.read.valid.next = self.stages[2].valid.val();
        self.read.address.next = self.base.val() + self.offset.val();
        self.read.reach.length.next = self.stages[2].length.val();
        self.code.next = self.purposes[2].val().into();
        self.note.next = self
            .code
            .val()
            .replace_bit(3, self.read.reach.is_upper.val())
            .replace_bit(4, self.stages[2].side.val().get_bit(0));

        Signals::link(self.data.val(), &mut self.unpacker.data);
        self.unpacker.is_upper.next = self.arrived_note.val().get_bit(3);
        Signals::link(self.unpacker.row.val(), &mut self.row);
        self.is_right.next = self.arrived_note.val().get_bit(4);
        for i in 0..3 {
            if self.clear.val() {
                self.stages[i].valid.next = false;
            }
        }
    }
}
