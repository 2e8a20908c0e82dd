//! The partial matches for which the pool has had no place. They are the *tail* of their key's list, and lie in memory.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, BEAT_WORDS, TAIL_BITS};
use weir_bitstreams::settings::PatternSpill;
use weir_rtl::prelude::*;

use super::lookahead::DEPTH;
use super::packing::{MatchPacking, words};
use super::partial_match::PartialMatch;
use crate::fabric::{Bus, CreditFifo, settings};
use crate::memory::{BeatPort, FromMemory, Tickets, ToMemory, ticket};

/// The successors that can be on their way to the pool when it says that it has no room, and one more.
const SUCCESSORS_IN_FLIGHT: usize = 6;

settings! { TailSettings(PatternSpill) { words: room, base; } }

/// The entries in a tail.
pub fn length<R: Role>(engine: &Engine) -> Word<R> {
    Word::new(if engine.memory_ports > 0 { TAIL_BITS } else { 1 })
}

bundle! {
    /// Where an entry lies. Each list has a tail for each phase, so the new one never overwrites the old.
    pub struct TailPlace<R>(engine: &Engine) {
        index: Word<R> = length(engine),
        phase: Flag<R>,
        context: Word<R> = engine.context_bits(),
    }
}

bundle! {
    pub struct Appended<R>(engine: &Engine) {
        valid: Flag<R>,
        place: TailPlace<R> = TailPlace::new(engine),
        partial: PartialMatch<R> = PartialMatch::new(engine),
    }
}

bundle! {
    /// A tail that is to be read. It ends before `place`.
    pub struct Wanted<R>(engine: &Engine) {
        valid: Flag<R>,
        place: TailPlace<R> = TailPlace::new(engine),
    }
}

bundle! {
    /// The next entry of the tails that were wanted.
    pub struct Fetched<R>(engine: &Engine) {
        valid: Flag<R>,
        partial: PartialMatch<R> = PartialMatch::new(engine),
        /// The memory has answered with an error, and no entry will follow.
        has_failed: Flag<R>,
    }
}

bundle! {
    struct Waiting<R>(engine: &Engine) {
        end: TailPlace<R> = TailPlace::new(engine),
        /// That of the latest write before it was wanted.
        ticket: Word<R> = ticket(),
    }
}

module! {
    /// Writes entries, and reads whole tails. The first entries of all lists lie together, then the second, and so on, so
    /// short tails touch little memory.
    ///
    /// An entry each way for every beat that it has, and at most every second cycle. A tail waits for all earlier writes.
    /// Costs two FIFOs of partial matches.
    pub struct Tails(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// The setting of that name.
        pub room: Word<Out> = length(engine),
        /// Another successor may be made.
        pub has_room: Flag<Out>,
        pub appended: Appended<In> = Appended::new(engine),
        /// There is always a place for it.
        pub wanted: Wanted<In> = Wanted::new(engine),
        pub fetched: Fetched<Out> = Fetched::new(engine),
        pub pop: Flag<In>,

        settings: TailSettings = TailSettings::new(&PatternSpill::new(engine)),
        port: BeatPort = BeatPort::new(1, 1),
        packing: MatchPacking = MatchPacking::new(engine),
        writes: Fifo<Appended<In>, Appended<Out>> = Fifo::new(DEPTH, Appended::new(engine), Appended::new(engine)),
        tickets: Tickets,
        waiting: Fifo<Waiting<In>, Waiting<Out>> = Fifo::new(DEPTH, Waiting::new(engine), Waiting::new(engine)),
        reading: Flag<Control>,
        current: Waiting<Reg> = Waiting::new(engine),
        /// `tickets.is_pending` is about the current tail.
        has_asked: Flag<Reg>,
        index: Word<Reg> = length(engine),
        /// Those of the write and of the read.
        indices: Vec<Word<Local>> = many(2, |_| Word::new(BEAT_ADDRESS_BITS)),
        /// The latest beats, the oldest first.
        earlier: Vec<Word<Reg>> = words(engine),
        entries: CreditFifo<PartialMatch<In>, PartialMatch<Out>> =
            CreditFifo::new(DEPTH, PartialMatch::new(engine), PartialMatch::new(engine)),
        _part: usize = PatternSpill::PART,
        _most: usize = DEPTH - SUCCESSORS_IN_FLIGHT,
        _beats: usize = engine.partial_match_beats(),
        _beat_bits: usize = engine.partial_match_beats().ilog2() as usize,
        _context_bits: usize = engine.context_bits() as usize,
        _words: usize = BEAT_WORDS,
    }
}

impl Logic for Tails {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.room.next = self.settings.room.val();
        self.port.clear.next = self.clear.val();
        Signals::link(self.port.to_memory.val(), &mut self.to_memory);
        Signals::link(self.from_memory.val(), &mut self.port.from_memory);
        self.fetched.has_failed.next = self.port.has_failed.val();

        self.writes.clear.next = self.clear.val();
        self.has_room.next = self.writes.level.val() < self._most;
        self.writes.push.next = self.appended.valid.val();
        Signals::link(self.appended.val(), &mut self.writes.push_data);
        Signals::link(self.writes.head.partial.val(), &mut self.packing.leaving);
        self.port.write.valid.next = self.writes.has_head.val();
        self.port.write.reach.length.next = (self._beats - 1).into();
        self.indices[0].next = self.writes.head.place.index.val();
        self.port.write.address.next = self.settings.base.val()
            + (((((self.indices[0].val() << 1) | self.writes.head.place.phase.val()) << self._context_bits)
                | self.writes.head.place.context.val())
                << self._beat_bits);
        for beat in 0..self._beats {
            if (beat == 0) | (self.port.written_beats.val() == beat) {
                for i in 0..self._words {
                    self.port.write.data[i].next = self.packing.packed[beat * self._words + i].val();
                }
            }
        }
        self.writes.pop.next = self.port.write_ready.val() & self.port.to_memory.last.val();

        self.tickets.clear.next = self.clear.val();
        self.tickets.requests.next = self.appended.valid.val();
        self.tickets.answers.next = self.port.written.val();
        self.tickets.asked.next = self.current.ticket.val();
        self.waiting.clear.next = self.clear.val();
        self.waiting.push.next = self.wanted.valid.val();
        Signals::link(self.wanted.place.val(), &mut self.waiting.push_data.end);
        self.waiting.push_data.ticket.next = self.tickets.latest.val();

        self.port.read.valid.next =
            self.reading.val() & self.has_asked.val() & !self.tickets.is_pending.val() & self.entries.has_room.val();
        self.port.read.reach.length.next = (self._beats - 1).into();
        self.indices[1].next = self.index.val();
        self.port.read.address.next = self.settings.base.val()
            + (((((self.indices[1].val() << 1) | self.current.end.phase.val()) << self._context_bits)
                | self.current.end.context.val())
                << self._beat_bits);
        self.entries.reserve.next = self.port.read.valid.val() & self.port.read_ready.val();
        self.has_asked.next = self.reading.val();
        if self.entries.reserve.val() {
            self.index.next = self.index.val() + 1;
        }
        self.waiting.pop.next = !self.reading.val()
            | (self.entries.reserve.val() & ((self.index.val() + 1) == self.current.end.index.val()));
        if self.waiting.pop.val() {
            self.reading.next = self.waiting.has_head.val();
            Signals::link(self.waiting.head.val(), &mut self.current);
            self.has_asked.next = false;
            self.index.next = 0.into();
        }

        for i in 0..self.earlier.len() {
            if (i + self._words) < (self._beats * self._words) {
                self.packing.arriving[i].next = self.earlier[i + self._words].val();
            } else {
                self.packing.arriving[i].next = self.from_memory.data[i % self._words].val();
            }
        }
        if self.port.arrives.val() {
            Signals::link(self.packing.arriving.val(), &mut self.earlier);
        }
        self.entries.clear.next = self.clear.val();
        self.entries.push.next = self.port.arrives.val() & self.from_memory.last.val();
        Signals::link(self.packing.unpacked.val(), &mut self.entries.data);
        self.fetched.valid.next = self.entries.has_head.val();
        Signals::link(self.entries.head.val(), &mut self.fetched.partial);
        self.entries.pop.next = self.pop.val();
        if self.clear.val() {
            self.reading.next = false;
        }
    }
}
