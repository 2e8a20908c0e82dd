//! The numbers of one row's partners. They are found newest first, and must leave oldest first.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::job::{Reply, RowRead, number};
use crate::memory::{LANE_BITS, LANES, MOST_IN_FLIGHT, beat, lane_offsets};

fn chip_places(engine: &Engine) -> usize {
    engine.join_window / 8
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    Idle,
    /// Reads the number's beat, unless that is the one read last.
    Ask,
    Await,
}

module! {
    /// An array that grows at its top. Its first `join_window / 8` numbers lie on the chip, and the rest in memory.
    ///
    /// A push a cycle. A read takes a cycle, or from memory 2 and a trip for every 16. Costs a block RAM, and a register
    /// and a multiplexer of a beat.
    pub struct PartnerStack(engine: &Engine) {
        /// Empties it.
        pub clear: Flag<In>,
        /// With `clear`: also forgets the writes in flight.
        pub resets: Flag<In>,
        /// Puts `number` on top, if it is `ready`.
        pub push: Flag<In>,
        pub number: Word<In> = number(),
        pub ready: Flag<Out>,
        pub height: Word<Out> = number(),
        /// Asks for the number at `index`. From the next cycle on, that is `value` if it `has_value`.
        pub fetches: Flag<In>,
        pub index: Word<In> = number(),
        pub has_value: Flag<Out>,
        pub value: Word<Out> = number(),
        /// `number` must be written at `height`, that write is taken, and the oldest is answered.
        pub writes: Flag<Out>,
        pub write_ready: Flag<In>,
        pub is_written: Flag<In>,
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        pub data: Vec<Word<In>> = beat(),

        numbers: Memory<Word<In>, Word<Out>> = Memory::block(chip_places(engine), number(), number()),
        top: Word<Control> = number(),
        /// The chip's places are full.
        is_full: Flag<Control>,
        unanswered: Word<Control> = count_bits(MOST_IN_FLIGHT),
        state: Choice<Control, State>,
        wanted: Word<Reg> = number(),
        is_in_memory: Flag<Reg>,
        is_at_hand: Flag<Reg>,
        has_beat: Flag<Control>,
        beat: Word<Reg> = number(),
        lanes: Vec<Word<Reg>> = many(LANES as usize, |_| number()),
        lane: Word<Local> = LANE_BITS,
        _places: usize = chip_places(engine),
        _lane_bits: usize = LANE_BITS as usize,
        _offsets: Vec<usize> = lane_offsets(LANES as usize),
    }
}

impl Logic for PartnerStack {
    #[hdl_gen]
    fn update(&mut self) {
        self.height.next = self.top.val();
        self.writes.next = self.push.val() & self.is_full.val();
        self.ready.next = !self.is_full.val() | self.write_ready.val();
        self.numbers.write.next = self.push.val() & !self.is_full.val();
        self.numbers.write_address.next = self.top.val();
        self.numbers.write_data.next = self.number.val();
        if self.push.val() & self.ready.val() {
            self.top.next = self.top.val() + 1;
            self.is_full.next = self.is_full.val() | self.numbers.write_address.val().all();
        }
        self.unanswered.next =
            self.unanswered.val() + (self.writes.val() & self.write_ready.val()) - self.is_written.val();

        self.numbers.read.next = self.fetches.val();
        self.numbers.read_address.next = self.index.val();
        self.read.number.next = self.wanted.val() >> self._lane_bits;
        self.lane.next = self.wanted.val();
        self.value.next = self.numbers.read_data.val();
        if self.is_in_memory.val() {
            self.value.next = self.lanes[self.lane.val().index()].val();
        }
        match self.state.val() {
            State::Idle => {
                self.has_value.next = true;
                if self.fetches.val() {
                    self.wanted.next = self.index.val();
                    self.is_in_memory.next = self.index.val() >= self._places;
                    self.is_at_hand.next =
                        self.has_beat.val() & (self.beat.val() == (self.index.val() >> self._lane_bits));
                    if self.index.val() >= self._places {
                        self.state.next = State::Ask;
                    }
                }
            }
            State::Ask => {
                self.read.valid.next = !self.is_at_hand.val() & !self.unanswered.val().any();
                if self.is_at_hand.val() {
                    self.state.next = State::Idle;
                } else if self.read.valid.val() & self.reply.is_taken.val() {
                    self.state.next = State::Await;
                }
            }
            State::Await => {
                if self.reply.arrives.val() {
                    for i in 0..self.lanes.len() {
                        self.lanes[i].next = self.data[i / 2].val() >> self._offsets[i];
                    }
                    self.beat.next = self.read.number.val();
                    self.has_beat.next = true;
                    self.state.next = State::Idle;
                }
            }
        }
        if self.clear.val() {
            self.top.next = 0.into();
            self.is_full.next = false;
            self.has_beat.next = false;
            self.state.next = State::Idle;
        }
        if self.resets.val() {
            self.unanswered.next = 0.into();
        }
    }
}
