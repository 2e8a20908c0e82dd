//! Where the keys lie in memory, and how many there are.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, CONTEXT_BITS, POINTER_BITS};
use weir_bitstreams::settings::Paging;
use weir_rtl::prelude::*;

use super::entry::TableRead;
use super::request::{DEPTH, share};
use crate::fabric::{Bus, settings};
use crate::memory::{BeatRead, BeatWrite, LANE_BITS, LANES, TICKET_BITS, beat};

settings! { EntrySettings(Paging) { words: memory_keys, entries, buckets; } }

module! {
    /// Counts each share's entries, appends a new one and points its bucket at it, and gives each read its address.
    ///
    /// An entry takes two writes. Costs two adders, a counter for each share, and a FIFO of tickets.
    pub struct Entries(engine: &Engine, shares: usize) {
        pub bus: Bus<In>,
        /// Forgets all entries, and the writes in flight.
        pub clear: Flag<In>,
        /// For each share: its entries, and that they are to be forgotten.
        pub counts: Vec<Word<Out>> = many(shares, |_| Word::new(CONTEXT_BITS)),
        pub forgets: Vec<Flag<In>> = many(shares, |_| Flag::default()),

        /// The search in the last stage.
        pub share: Word<In> = share(),
        pub ticket: Word<In> = TICKET_BITS,
        /// Its share has room for no further entry.
        pub is_full: Flag<Out>,
        /// Offers its `entry`, for `bucket`. All must be steady until it is `inserted`.
        pub inserts: Flag<In>,
        pub entry: Vec<Word<In>> = beat(),
        pub bucket: Word<In> = POINTER_BITS,
        pub inserted: Flag<Out>,
        pub write: BeatWrite<Out>,
        pub write_ready: Flag<In>,
        /// The oldest write is answered.
        pub written: Flag<In>,
        pub unanswered: Word<Out> = count_bits(DEPTH),
        /// The ticket of the oldest search that has not ended or has such a write, as of the last cycle.
        pub oldest: Word<Out> = TICKET_BITS,

        pub wanted: TableRead<In>,
        pub read: BeatRead<Out>,

        settings: Vec<EntrySettings> = many(shares, |_| EntrySettings::new(&Paging::new(engine))),
        added: Vec<Word<Control>> = many(shares, |_| Word::new(CONTEXT_BITS)),
        count: Word<Local> = 64,
        /// The entry has been written, and the bucket is next.
        has_entry: Flag<Control>,
        sends: Flag<Local>,
        writers: Fifo<Word<In>, Word<Out>> = Fifo::new(DEPTH, Word::new(TICKET_BITS), Word::new(TICKET_BITS)).transient(),
        oldest_ticket: Word<Control> = TICKET_BITS,
        /// For the read, and for the write.
        bases: Vec<Word<Local>> = many(2, |_| Word::new(BEAT_ADDRESS_BITS)),
        offsets: Vec<Word<Local>> = many(2, |_| Word::new(POINTER_BITS)),
        _first_part: usize = Paging::FIRST_PART,
        lane: Word<Local> = LANE_BITS,
        first_lane: Word<Fixed> = Word::fixed(LANES, 1),
        _lane_bits: usize = LANE_BITS as usize,
        _pointer_bits: usize = POINTER_BITS as usize,
    }
}

impl Logic for Entries {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = (self._first_part + i).into();
            self.counts[i].next = self.added[i].val();
            if self.clear.val() | self.forgets[i].val() {
                self.added[i].next = 0.into();
            } else if self.inserted.val() & (self.share.val() == i) {
                self.added[i].next = self.count.val() + 1;
            }
        }
        self.count.next = self.added[self.share.val().index()].val();
        self.is_full.next = self.count.val() == self.settings[self.share.val().index()].memory_keys.val();

        self.bases[0].next = self.settings[self.wanted.share.val().index()].buckets.val();
        self.offsets[0].next = self.wanted.number.val() >> self._lane_bits;
        if self.wanted.is_entry.val() {
            self.bases[0].next = self.settings[self.wanted.share.val().index()].entries.val();
            self.offsets[0].next = self.wanted.number.val();
        }
        self.read.valid.next = self.wanted.valid.val();
        self.read.address.next = self.bases[0].val() + self.offsets[0].val();

        self.bases[1].next = self.settings[self.share.val().index()].entries.val();
        self.offsets[1].next = self.count.val();
        Signals::link(self.entry.val(), &mut self.write.data);
        if self.has_entry.val() {
            self.bases[1].next = self.settings[self.share.val().index()].buckets.val();
            self.offsets[1].next = self.bucket.val() >> self._lane_bits;
            for i in 0..self.entry.len() {
                self.write.data[i].next = self.count.val() | (self.count.val() << self._pointer_bits);
            }
        }
        self.write.valid.next = self.inserts.val() & !self.writers.full.val();
        self.write.address.next = self.bases[1].val() + self.offsets[1].val();
        self.lane.next = self.bucket.val();
        if self.has_entry.val() {
            self.write.skipped.next = !(self.first_lane.val() << self.lane.val());
        }
        self.sends.next = self.write.valid.val() & self.write_ready.val();
        self.has_entry.next = (self.has_entry.val() ^ self.sends.val()) & !self.clear.val();
        self.inserted.next = self.sends.val() & self.has_entry.val();

        self.writers.clear.next = self.clear.val();
        self.writers.push.next = self.sends.val();
        self.writers.push_data.next = self.ticket.val();
        self.writers.pop.next = self.written.val();
        self.unanswered.next = self.writers.level.val();
        self.oldest_ticket.next = self.ticket.val();
        if self.writers.has_head.val() {
            self.oldest_ticket.next = self.writers.head.val();
        }
        self.oldest.next = self.oldest_ticket.val();
    }
}
