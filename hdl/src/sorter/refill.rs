//! Takes the earliest rows out of a radix heap.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::ROW_BITS;
use weir_rtl::prelude::*;

use super::buckets::Bucket;
use super::layout::Layout;
use crate::memory::TICKET_BITS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    Idle,
    /// With `Digit` and `Inspect`: finds the lowest bucket.
    Level,
    Digit,
    Inspect,
    Decide,
    /// Waits until its rows are in memory.
    Settle,
    Read,
    /// Waits for all that it has asked for to arrive.
    Finish,
}

module! {
    /// Takes the lowest buckets, for as long as together they fit a batch. If the first does not, it takes that alone:
    /// its rows come out if they all have one time, and otherwise they move to lower buckets, with their earliest as the base.
    /// It then notes the earliest time that is left.
    ///
    /// About 6 cycles for each bucket beside its reads, and one trip to memory. Costs registers of a bucket and two times.
    pub struct Refill(engine: &Engine) {
        /// Abandons its work, and takes the heap to be empty.
        pub clear: Flag<In>,
        pub layout: Layout<In>,
        /// While it is not `busy`: starts a refill, or only looks for the earliest time.
        pub refills: Flag<In>,
        pub surveys: Flag<In>,
        pub busy: Flag<Out>,
        /// The rows that arrive go back to the heap, or they all have one time.
        pub moves: Flag<Out>,
        pub is_in_order: Flag<Out>,
        /// As of then: the heap has rows, and none before `earliest`.
        pub has_rows: Flag<Out>,
        pub earliest: Word<Out> = engine.width(),
        /// No row of the heap is before this. With `rebases`, it becomes `new_base`.
        pub base: Word<Out> = engine.width(),
        pub rebases: Flag<In>,
        pub new_base: Word<In> = engine.width(),
        /// The tickets of the next row to be written, and of the oldest write that has no answer.
        pub issued: Word<In> = TICKET_BITS,
        pub answered: Word<In> = TICKET_BITS,
        /// All that has been read has found its place.
        pub has_arrived: Flag<In>,

        /// The ports of the [`Buckets`](super::buckets::Buckets).
        pub finds_level: Flag<Out>,
        pub finds_digit: Flag<Out>,
        pub are_empty: Flag<In>,
        pub bucket: Bucket<In> = Bucket::new(engine),
        pub is_lowest_level: Flag<In>,
        pub empties: Flag<Out>,
        /// The reader is to start on the bucket `taken`, or that one's pages are free.
        pub taken: Bucket<Out> = Bucket::new(engine),
        pub reads: Flag<Out>,
        pub is_reading: Flag<In>,
        pub frees: Flag<Out>,

        state: Choice<Control, State>,
        is_last: Flag<Reg>,
        is_moving: Flag<Control>,
        is_streaming: Flag<Control>,
        is_filled: Flag<Control>,
        loaded: Word<Reg> = ROW_BITS,
        held: Bucket<Reg> = Bucket::new(engine),
        lower_bound: Word<Reg> = engine.width(),
    }
}

impl Logic for Refill {
    #[hdl_gen]
    fn update(&mut self) {
        self.busy.next = self.state.val() != State::Idle;
        self.moves.next = self.is_moving.val();
        self.is_in_order.next = self.is_streaming.val();
        self.has_rows.next = self.is_filled.val();
        self.earliest.next = self.held.earliest.val();
        self.base.next = self.lower_bound.val();
        Signals::link(self.held.val(), &mut self.taken);
        if self.rebases.val() {
            self.lower_bound.next = self.new_base.val();
        }

        match self.state.val() {
            State::Idle => {
                self.is_last.next = self.surveys.val();
                self.loaded.next = 0.into();
                if self.refills.val() | self.surveys.val() {
                    self.state.next = State::Level;
                }
            }
            State::Level => {
                self.finds_level.next = true;
                self.is_filled.next = !self.are_empty.val();
                self.state.next = State::Digit;
                if self.are_empty.val() {
                    self.state.next = State::Finish;
                }
            }
            State::Digit => {
                self.finds_digit.next = true;
                self.state.next = State::Inspect;
            }
            State::Inspect => {
                Signals::link(self.bucket.val(), &mut self.held);
                self.state.next = State::Decide;
            }
            State::Decide => {
                self.state.next = State::Finish;
                if !self.is_last.val() & ((self.loaded.val() + self.held.beats.val()) <= self.layout.batch.val()) {
                    self.loaded.next = self.loaded.val() + self.held.beats.val();
                    self.state.next = State::Settle;
                } else if !self.is_last.val() & !self.loaded.val().any() {
                    self.is_last.next = true;
                    self.is_streaming.next = self.is_lowest_level.val();
                    self.is_moving.next = !self.is_lowest_level.val();
                    self.lower_bound.next = self.held.earliest.val();
                    self.state.next = State::Settle;
                }
            }
            State::Settle => {
                if (self.held.ticket.val() - self.answered.val()) >= (self.issued.val() - self.answered.val()) {
                    self.empties.next = true;
                    self.reads.next = true;
                    self.state.next = State::Read;
                }
            }
            State::Read => {
                // Rows that move are written while others are still read, so their pages are not free until the end.
                if !self.is_reading.val() & (!self.is_moving.val() | self.has_arrived.val()) {
                    self.frees.next = true;
                    self.is_moving.next = false;
                    self.state.next = State::Level;
                }
            }
            State::Finish => {
                if self.has_arrived.val() {
                    self.is_streaming.next = false;
                    self.state.next = State::Idle;
                }
            }
        }
        if self.clear.val() {
            self.state.next = State::Idle;
            self.is_moving.next = false;
            self.is_streaming.next = false;
            self.is_filled.next = false;
        }
    }
}
