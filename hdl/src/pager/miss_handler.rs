//! Turns a cache miss into reads, and into the tokens that swap the line.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, CONTEXT_BITS, RECORD_BITS};
use weir_bitstreams::settings::Paging;
use weir_rtl::prelude::*;

use super::cache_tags::Outcome;
use super::request::{Request, TICKET_PLACES};
use super::write_back::Destination;
use crate::fabric::{Bus, settings};
use crate::memory::{BeatRead, ticket};

settings! { RecordSettings(Paging) { words: line_bits, last_beat, stride_bits, records; } }

bundle! {
    /// A request whose context is now its line, or one beat of the swap that goes before it.
    pub struct Departure<R>() {
        request: Request<R>,
        swaps: Flag<R>,
        beat: Word<R> = RECORD_BITS,
        /// That beat is being read.
        fills: Flag<R>,
    }
}

bundle! {
    /// A request on its way to its swaps.
    struct Miss<R>(line_bits: u32) {
        outcome: Outcome<R> = Outcome::new(line_bits),
        /// The numbers of its context and of the victim, and a stage later the addresses of their records.
        source: Word<R> = BEAT_ADDRESS_BITS,
        target: Word<R> = BEAT_ADDRESS_BITS,
        /// The victims before its own.
        evicted: Word<R> = ticket(),
    }
}

module! {
    /// Passes requests on in order, and before each that has missed, a swap for each beat of its share's records. One that
    /// fills waits until its line's last victim is in memory, since that may be its own context.
    ///
    /// A request takes a cycle, and one for each beat, with a latency of 3. Costs a block RAM, three shifters and two
    /// adders.
    pub struct MissHandler(engine: &Engine, shares: usize) {
        pub bus: Bus<In>,
        /// Forgets the requests, and the writes in flight.
        pub clear: Flag<In>,
        /// `outcome` waits, and is taken.
        pub valid: Flag<In>,
        pub outcome: Outcome<In> = Outcome::new(engine.context_bits()),
        pub moves: Flag<Out>,
        /// The next stage has a place, and `departure` takes it.
        pub has_room: Flag<In>,
        pub departs: Flag<Out>,
        pub departure: Departure<Out>,
        pub read: BeatRead<Out>,
        pub read_ready: Flag<In>,
        /// There is a place for the `destination` of a swap.
        pub may_swap: Flag<In>,
        pub destination: Destination<Out>,
        /// The oldest victim's record is in memory.
        pub is_written: Flag<In>,

        settings: Vec<RecordSettings> = many(shares, |_| RecordSettings::new(&Paging::new(engine))),
        /// The request has numbers, addresses, and its turn.
        filled: Vec<Flag<Control>> = many(3, |_| Flag::default()),
        misses: Vec<Miss<Reg>> = many(3, |_| Miss::new(engine.context_bits())),
        advances: Flag<Local>,
        share: Word<Local> = address_bits(shares),
        victim: Word<Local> = CONTEXT_BITS,
        /// The last stage has swaps to send, and the beat of the next.
        must_swap: Flag<Reg>,
        beat: Word<Reg> = RECORD_BITS,
        /// The victims so far, those of them that are in memory, and each line's latest.
        evicted: Word<Control> = ticket(),
        written: Word<Control> = ticket(),
        latest: Memory<Word<In>, Word<Out>> = Memory::block(TICKET_PLACES, ticket(), ticket()).transient(),
        awaited: Word<Reg> = ticket(),
        is_pending: Flag<Reg>,
        may_go: Flag<Local>,
        _first_part: usize = Paging::FIRST_PART,
    }
}

impl Logic for MissHandler {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = (self._first_part + i).into();
        }
        self.advances.next = !self.filled[2].val() | (self.has_room.val() & !self.must_swap.val());
        self.moves.next = self.valid.val() & self.advances.val();
        self.victim.next = self.outcome.victim.val();
        self.share.next = self.misses[0].outcome.request.share.val();
        self.latest.read.next = self.advances.val() & self.filled[0].val();
        self.latest.read_address.next = self.misses[0].outcome.line.val();
        self.latest.write.next = self.latest.read.val() & self.misses[0].outcome.evicts.val();
        self.latest.write_address.next = self.misses[0].outcome.line.val();
        self.latest.write_data.next = self.evicted.val();
        self.evicted.next = self.evicted.val() + self.latest.write.val();
        self.written.next = self.written.val() + self.is_written.val();

        Signals::link(self.misses[2].outcome.request.val(), &mut self.departure.request);
        self.departure.request.finding.context.next = self.misses[2].outcome.line.val();
        self.departure.beat.next = self.beat.val();
        self.departure.fills.next = self.misses[2].outcome.fills.val();
        self.read.address.next = self.misses[2].source.val();
        self.destination.is_kept.next = self.misses[2].outcome.evicts.val();
        self.destination.address.next = self.misses[2].target.val();
        self.destination.last.next =
            self.beat.val() == self.settings[self.misses[2].outcome.request.share.val().index()].last_beat.val();
        self.may_go.next = self.filled[2].val() & self.must_swap.val() & self.has_room.val() & self.may_swap.val();
        self.read.valid.next = self.may_go.val() & self.departure.fills.val() & !self.is_pending.val();
        self.departure.swaps.next =
            (self.may_go.val() & !self.departure.fills.val()) | (self.read.valid.val() & self.read_ready.val());
        self.departs.next = self.departure.swaps.val() | (self.filled[2].val() & self.advances.val());
        if self.departure.swaps.val() {
            self.misses[2].source.next = self.misses[2].source.val() + 1;
            self.misses[2].target.next = self.misses[2].target.val() + 1;
            self.beat.next = self.beat.val() + 1;
            self.must_swap.next = !self.destination.last.val();
        }
        if self.is_pending.val() {
            self.is_pending.next =
                (self.awaited.val() - self.written.val()) < (self.misses[2].evicted.val() - self.written.val());
        }

        if self.advances.val() {
            self.filled[0].next = self.valid.val();
            Signals::link(self.outcome.val(), &mut self.misses[0].outcome);
            self.misses[0].source.next = self.outcome.request.finding.context.val();
            self.misses[0].target.next = (self.victim.val()
                << self.settings[self.outcome.request.share.val().index()].line_bits.val())
                | self.outcome.line.val();
            for i in 1..3 {
                self.filled[i].next = self.filled[i - 1].val();
                Signals::link(self.misses[i - 1].val(), &mut self.misses[i]);
            }
            self.misses[1].evicted.next = self.evicted.val();
            self.misses[1].source.next = self.settings[self.share.val().index()].records.val()
                + (self.misses[0].source.val() << self.settings[self.share.val().index()].stride_bits.val());
            self.misses[1].target.next = self.settings[self.share.val().index()].records.val()
                + (self.misses[0].target.val() << self.settings[self.share.val().index()].stride_bits.val());
            self.must_swap.next = self.misses[1].outcome.evicts.val() | self.misses[1].outcome.fills.val();
            self.beat.next = 0.into();
            self.awaited.next = self.latest.read_data.val();
            self.is_pending.next = (self.latest.read_data.val() - self.written.val())
                < (self.misses[1].evicted.val() - self.written.val());
        }
        if self.clear.val() {
            for i in 0..3 {
                self.filled[i].next = false;
            }
            self.evicted.next = 0.into();
            self.written.next = 0.into();
        }
    }
}
