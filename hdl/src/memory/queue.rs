//! A queue of rows in external memory.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{ADDRESS_BITS, BEAT_WORDS, ROW_BITS};
use weir_bitstreams::settings::Spill;
use weir_rtl::prelude::*;

use super::client::{FromMemory, ToMemory, beat};
use super::page_ring::{Cursor, PageRing};
use super::port::MOST_IN_FLIGHT;
use crate::fabric::{Bus, settings};

settings! { SpillSettings(Spill) { words: page_bits, base; flags: enabled; } }

fn beats(engine: &Engine) -> usize {
    engine.spilled_words().div_ceil(BEAT_WORDS)
}

fn row<R: Role>(engine: &Engine) -> Vec<Word<R>> {
    many(engine.spilled_words(), |_| Word::new(64))
}

module! {
    /// Writes each row once, and gives it back, in order, to each of the readers that it is for. A reader that has rows
    /// here must get all later ones too. The region must have room for them.
    ///
    /// A row takes a cycle for each of its beats, each way, and up to 32 are in flight. Costs a multiplexer and a
    /// register of a row, a [`PageRing`], and three counters for each reader. It needs no notes of its writes, so it does
    /// without a [`BeatPort`](super::BeatPort) and its second FIFO.
    pub struct SpillQueue(engine: &Engine, readers: usize) {
        pub bus: Bus<In>,
        /// Forgets all rows. It takes no other until the memory has answered all that is in flight.
        pub clear: Flag<In>,
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// The memory has answered with an error, and no further row arrives.
        pub has_failed: Flag<Out>,

        /// Offers `row`, for the readers `wanted_by`. All three must be steady from `is_writing` until `written`.
        pub writes: Flag<In>,
        pub row: Vec<Word<In>> = row(engine),
        pub wanted_by: Vec<Flag<In>> = many(readers, |_| Flag::default()),
        /// Some of its beats have gone.
        pub is_writing: Flag<Out>,
        /// Its last goes.
        pub written: Flag<Out>,

        /// For each reader: it wants no more rows, and holds none back.
        pub resigns: Vec<Flag<In>> = many(readers, |_| Flag::default()),
        /// It has rows here that have yet to arrive.
        pub is_behind: Vec<Flag<Out>> = many(readers, |_| Flag::default()),
        /// It has a place for another.
        pub has_room: Vec<Flag<In>> = many(readers, |_| Flag::default()),
        /// That place is taken, for a row that will arrive.
        pub reserves: Vec<Flag<Out>> = many(readers, |_| Flag::default()),
        /// `arrival` is the next row of the reader `addressee`.
        pub arrives: Flag<Out>,
        pub addressee: Word<Out> = address_bits(readers),
        pub arrival: Vec<Word<Out>> = row(engine),

        settings: SpillSettings = SpillSettings::new(&Spill::new(engine)),
        pages: PageRing,
        /// What is in flight is for rows that have been forgotten.
        is_stale: Flag<Control> = Flag::default().kept(),
        failed: Flag<Control>,
        has_spilled: Flag<Control> = Flag::default().rare(),
        write_beat: Word<Control> = Word::new(address_bits(beats(engine))).kept(),
        /// For each word of a beat, that of each beat of the row.
        ways: Vec<Vec<Word<Local>>> = many(BEAT_WORDS, |_| many(beats(engine), |_| Word::new(64))),
        sends: Flag<Local>,
        unanswered: Word<Control> = Word::new(count_bits(MOST_IN_FLIGHT + 1)).kept(),
        offsets: Vec<Word<Local>> = many(2, |_| Word::new(ADDRESS_BITS)),

        /// For each reader: the rows that have yet to arrive, those that have yet to be asked for, and the first of them.
        held: Vec<Word<Control>> = many(readers, |_| Word::new(ROW_BITS)),
        unread: Vec<Word<Control>> = many(readers, |_| Word::new(ROW_BITS)),
        cursors: Vec<Cursor<Reg>> = many(readers, |_| Cursor::new()),
        gains: Vec<Flag<Local>> = many(readers, |_| Flag::default()),
        loses: Vec<Flag<Local>> = many(readers, |_| Flag::default()),
        /// A read of `cursor` is being offered, for `reader`.
        asking: Flag<Control>,
        reader: Word<Reg> = address_bits(readers),
        cursor: Cursor<Reg>,
        asks: Flag<Local>,
        addressees: Fifo<Word<In>, Word<Out>> =
            Fifo::new(2 * MOST_IN_FLIGHT, Word::new(address_bits(readers)), Word::new(address_bits(readers))).kept(),
        read_beat: Word<Control> = Word::new(address_bits(beats(engine))).kept(),
        gathered: Vec<Vec<Word<Reg>>> = many(beats(engine) - 1, |_| beat()),
        _last_beat: usize = beats(engine) - 1,
        _beat_words: usize = BEAT_WORDS,
        _stride_bits: usize = engine.spilled_stride_bits() as usize,
    }
}

impl Logic for SpillQueue {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.pages.clear.next = self.clear.val();
        self.pages.page_bits.next = self.settings.page_bits.val();
        self.is_stale.next = (self.clear.val() | self.is_stale.val())
            & (self.is_writing.val() | self.unanswered.val().any() | self.addressees.has_head.val());
        self.failed.next =
            (self.failed.val() | (self.from_memory.fails.val() & !self.is_stale.val())) & !self.clear.val();
        self.has_failed.next = self.failed.val();

        // A row is one burst.
        self.is_writing.next = self.write_beat.val().any();
        self.has_spilled.next =
            (self.has_spilled.val() | self.writes.val()) & self.settings.enabled.val() & !self.clear.val();
        self.to_memory.writes.next = self.is_writing.val()
            | (self.writes.val() & self.has_spilled.val() & !self.is_stale.val() & !self.clear.val());
        self.offsets[0].next = self.pages.newest.row.val();
        self.to_memory.write.address.next = self.settings.base.val() + (self.offsets[0].val() << self._stride_bits);
        self.to_memory.write.length.next = self._last_beat.into();
        self.to_memory.last.next = self.write_beat.val() == self._last_beat;
        for i in 0..self.row.len() {
            self.ways[i % self._beat_words][i / self._beat_words].next = self.row[i].val();
            self.arrival[i].next = self.from_memory.data[i % self._beat_words].val();
            if i < (self._last_beat * self._beat_words) {
                self.arrival[i].next = self.gathered[i / self._beat_words][i % self._beat_words].val();
            }
        }
        for i in 0..self._beat_words {
            self.to_memory.data[i].next = self.ways[i][self.write_beat.val().index()].val();
        }
        self.sends.next = self.to_memory.writes.val() & self.from_memory.write_ready.val();
        if self.sends.val() & self.to_memory.last.val() {
            self.write_beat.next = 0.into();
            self.written.next = !self.is_stale.val();
        } else if self.sends.val() {
            self.write_beat.next = self.write_beat.val() + 1;
        }
        self.unanswered.next =
            self.unanswered.val() + (self.sends.val() & self.to_memory.last.val()) - self.from_memory.written.val();
        self.pages.writes.next = self.written.val();

        // The newest rows are those whose writes have no answer yet, so a reader may ask for all but so many.
        for i in 0..self.held.len() {
            self.gains[i].next = self.written.val() & self.wanted_by[i].val();
            self.loses[i].next = self.arrives.val() & (self.addressee.val() == i);
            self.reserves[i].next = self.asks.val() & (self.reader.val() == i);
            if self.gains[i].val() & !self.loses[i].val() {
                self.held[i].next = self.held[i].val() + 1;
            } else if self.loses[i].val() & !self.gains[i].val() {
                self.held[i].next = self.held[i].val() - 1;
            }
            if self.gains[i].val() & !self.reserves[i].val() {
                self.unread[i].next = self.unread[i].val() + 1;
            } else if self.reserves[i].val() & !self.gains[i].val() {
                self.unread[i].next = self.unread[i].val() - 1;
            }
            self.is_behind[i].next = self.held[i].val().any();
            if self.held[i].val() >= self.pages.slack.val() {
                self.pages.is_crowded.next = true;
            }
            if self.reserves[i].val() {
                Signals::link(self.pages.after_read.val(), &mut self.cursors[i]);
            } else if self.gains[i].val() & !self.unread[i].val().any() {
                Signals::link(self.pages.newest.val(), &mut self.cursors[i]);
            }
            if !self.asking.val() & self.has_room[i].val() & (self.unread[i].val() > self.unanswered.val()) {
                self.asking.next = true;
                self.reader.next = i.into();
                Signals::link(self.cursors[i].val(), &mut self.cursor);
            }
            if self.clear.val() | self.resigns[i].val() | !self.settings.enabled.val() {
                self.held[i].next = 0.into();
                self.unread[i].next = 0.into();
            }
        }
        self.to_memory.reads.next = self.asking.val() & !self.clear.val();
        self.offsets[1].next = self.cursor.row.val();
        self.to_memory.read.address.next = self.settings.base.val() + (self.offsets[1].val() << self._stride_bits);
        self.to_memory.read.length.next = self._last_beat.into();
        Signals::link(self.cursor.val(), &mut self.pages.read);
        self.asks.next = self.to_memory.reads.val() & self.from_memory.read_ready.val();
        if self.asks.val() | self.clear.val() {
            self.asking.next = false;
        }

        self.addressees.push.next = self.asks.val();
        self.addressees.push_data.next = self.reader.val();
        self.addressee.next = self.addressees.head.val();
        self.addressees.pop.next = self.from_memory.valid.val() & self.from_memory.last.val();
        self.arrives.next =
            self.addressees.pop.val() & !self.is_stale.val() & !self.failed.val() & !self.from_memory.fails.val();
        if self.addressees.pop.val() {
            self.read_beat.next = 0.into();
        } else if self.from_memory.valid.val() {
            self.read_beat.next = self.read_beat.val() + 1;
        }
        for i in 0..self.gathered.len() {
            if self.from_memory.valid.val() & (self.read_beat.val() == i) {
                Signals::link(self.from_memory.data.val(), &mut self.gathered[i]);
            }
        }
    }
}
