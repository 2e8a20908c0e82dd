//! Turns a cache miss into reads, and into the tokens that swap the line.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, CONTEXT_BITS, RECORD_BITS};
use weir_bitstreams::settings::Paging;
use weir_rtl::prelude::*;

use super::cache_tags::Outcome;
use super::request::{Request, TICKET_PLACES};
use super::write_back::Destination;
use crate::fabric::{Bus, settings};
use crate::memory::{BeatRead, TICKET_BITS};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    /// Hits pass.
    Idle,
    /// Finds the request's record.
    Locate,
    /// Finds the victim's, and waits until the line's last victim is in memory, since that may be the request's context.
    Wait,
    Swap,
    /// The request passes.
    Served,
}

fn ticket<R: Role>() -> Word<R> {
    Word::new(TICKET_BITS)
}

module! {
    /// Passes requests on in order, and before each that has missed, a swap for each beat of its share's records.
    ///
    /// A hit takes a cycle. A miss takes 4, and one for each beat. Costs a block RAM, two shifters and three adders.
    pub struct MissHandler(engine: &Engine, shares: usize) {
        pub bus: Bus<In>,
        /// Abandons the swap, and forgets the writes in flight.
        pub clear: Flag<In>,
        /// `outcome` waits, and the next stage has a place.
        pub valid: Flag<In>,
        pub outcome: Outcome<In> = Outcome::new(engine.context_bits()),
        pub moves: Flag<Out>,
        /// `departure` takes that place.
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
        state: Choice<Control, State>,
        share: Word<Local> = address_bits(shares),
        context: Word<Reg> = BEAT_ADDRESS_BITS,
        victim: Word<Local> = CONTEXT_BITS,
        record: Word<Local> = BEAT_ADDRESS_BITS,
        source: Word<Reg> = BEAT_ADDRESS_BITS,
        target: Word<Reg> = BEAT_ADDRESS_BITS,
        beat: Word<Reg> = RECORD_BITS,
        /// The victims so far, those of them that are in memory, and each line's latest.
        evicted: Word<Control> = ticket(),
        written: Word<Control> = ticket(),
        latest: Memory<Word<In>, Word<Out>> = Memory::block(TICKET_PLACES, ticket(), ticket()).transient(),
        is_pending: Flag<Reg>,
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
        self.share.next = self.outcome.request.share.val();
        self.victim.next = self.outcome.victim.val();
        self.record.next = self.settings[self.share.val().index()].records.val()
            + (self.context.val() << self.settings[self.share.val().index()].stride_bits.val());
        self.latest.read_address.next = self.outcome.line.val();
        self.latest.write_address.next = self.outcome.line.val();
        self.latest.write_data.next = self.evicted.val();
        self.written.next = self.written.val() + self.is_written.val();
        if (self.state.val() == State::Locate) | (self.state.val() == State::Wait) {
            self.is_pending.next =
                (self.latest.read_data.val() - self.written.val()) < (self.evicted.val() - self.written.val());
        }

        Signals::link(self.outcome.request.val(), &mut self.departure.request);
        self.departure.request.finding.context.next = self.outcome.line.val();
        self.departure.beat.next = self.beat.val();
        self.departure.fills.next = self.outcome.fills.val();
        self.read.address.next = self.source.val();
        self.destination.is_kept.next = self.outcome.evicts.val();
        self.destination.address.next = self.target.val();
        self.destination.last.next = self.beat.val() == self.settings[self.share.val().index()].last_beat.val();

        match self.state.val() {
            State::Idle => {
                self.latest.read.next = self.valid.val() & (self.outcome.evicts.val() | self.outcome.fills.val());
                self.moves.next = self.valid.val() & !self.latest.read.val();
                if self.latest.read.val() {
                    self.context.next = self.outcome.request.finding.context.val();
                    self.state.next = State::Locate;
                }
            }
            State::Locate => {
                self.source.next = self.record.val();
                self.context.next = (self.victim.val() << self.settings[self.share.val().index()].line_bits.val())
                    | self.outcome.line.val();
                self.state.next = State::Wait;
            }
            State::Wait => {
                self.target.next = self.record.val();
                self.beat.next = 0.into();
                if !self.is_pending.val() | !self.outcome.fills.val() {
                    self.latest.write.next = self.outcome.evicts.val();
                    self.evicted.next = self.evicted.val() + self.outcome.evicts.val();
                    self.state.next = State::Swap;
                }
            }
            State::Swap => {
                self.read.valid.next = self.valid.val() & self.may_swap.val() & self.outcome.fills.val();
                self.departure.swaps.next =
                    self.valid.val() & self.may_swap.val() & (self.read_ready.val() | !self.outcome.fills.val());
                if self.departure.swaps.val() {
                    self.source.next = self.source.val() + 1;
                    self.target.next = self.target.val() + 1;
                    self.beat.next = self.beat.val() + 1;
                    if self.destination.last.val() {
                        self.state.next = State::Served;
                    }
                }
            }
            State::Served => {
                self.moves.next = self.valid.val();
                if self.valid.val() {
                    self.state.next = State::Idle;
                }
            }
        }
        self.departs.next = self.moves.val() | self.departure.swaps.val();

        if self.clear.val() {
            self.state.next = State::Idle;
            self.evicted.next = 0.into();
            self.written.next = 0.into();
        }
    }
}
