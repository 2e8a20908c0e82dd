//! Appends a row to its bucket.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, ROW_BITS};
use weir_rtl::prelude::*;

use super::buckets::Bucket;
use super::layout::{BEAT_BITS, Layout};
use super::page_pool::page;
use crate::memory::TICKET_BITS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    /// Waits for a row, and reads its bucket.
    Idle,
    /// Gives it its place.
    Append,
    Write,
}

module! {
    /// Gives a row the next place of its bucket, on a new page if the last is full, and writes its beats there.
    ///
    /// A row takes 2 cycles, and one for each beat. Costs a comparator of a time, a shifter and two adders.
    pub struct BucketWriter(engine: &Engine) {
        /// Abandons the row, and goes back to the first ticket.
        pub clear: Flag<In>,
        pub layout: Layout<In>,
        /// A row with this `time` is offered, until it is `taken`.
        pub offers: Flag<In>,
        pub time: Word<In> = engine.width(),
        pub taken: Flag<Out>,
        /// The ticket that the next row will get.
        pub ticket: Word<Out> = TICKET_BITS,
        /// Offers the row's `beat` for `address`.
        pub writes: Flag<Out>,
        pub beat: Word<Out> = BEAT_BITS,
        pub address: Word<Out> = BEAT_ADDRESS_BITS,
        pub write_ready: Flag<In>,

        /// The ports of the [`Buckets`](super::buckets::Buckets).
        pub finds: Flag<Out>,
        pub is_used: Flag<In>,
        pub bucket: Bucket<In> = Bucket::new(engine),
        pub stores: Flag<Out>,
        pub stored: Bucket<Out> = Bucket::new(engine),
        /// Those of the [`PagePool`](super::page_pool::PagePool).
        pub vacant: Word<In> = page(),
        pub allocates: Flag<Out>,

        state: Choice<Control, State>,
        appended: Word<Control> = TICKET_BITS,
        held_time: Word<Reg> = engine.width(),
        length: Word<Local> = ROW_BITS,
        page: Word<Reg> = ROW_BITS,
        offset: Word<Reg> = ROW_BITS,
        count: Word<Reg> = BEAT_BITS,
    }
}

impl Logic for BucketWriter {
    #[hdl_gen]
    fn update(&mut self) {
        self.ticket.next = self.appended.val();
        self.beat.next = self.count.val();
        self.address.next = self.layout.base.val()
            + ((self.page.val() << self.layout.page_bits.val()) | self.offset.val() | self.count.val());

        self.stored.first.next = self.vacant.val();
        self.stored.last.next = self.vacant.val();
        self.stored.earliest.next = self.held_time.val();
        self.stored.ticket.next = self.appended.val();
        if self.is_used.val() {
            self.length.next = self.bucket.beats.val();
            self.stored.first.next = self.bucket.first.val();
            if self.bucket.earliest.val().to_signed_bits() < self.held_time.val().to_signed_bits() {
                self.stored.earliest.next = self.bucket.earliest.val();
            }
        }
        self.stored.beats.next = self.length.val() + self.layout.stride.val();
        if (self.length.val() & self.layout.last_place.val()).any() {
            self.stored.last.next = self.bucket.last.val();
        } else {
            self.allocates.next = self.stores.val();
        }

        match self.state.val() {
            State::Idle => {
                if self.offers.val() {
                    self.finds.next = true;
                    self.held_time.next = self.time.val();
                    self.state.next = State::Append;
                }
            }
            State::Append => {
                self.stores.next = true;
                self.appended.next = self.appended.val() + 1;
                self.page.next = self.stored.last.val();
                self.offset.next = self.length.val() & self.layout.last_place.val();
                self.count.next = 0.into();
                self.state.next = State::Write;
            }
            State::Write => {
                self.writes.next = true;
                if self.write_ready.val() {
                    self.count.next = self.count.val() + 1;
                    if self.count.val() == self.layout.last_beat.val() {
                        self.taken.next = true;
                        self.state.next = State::Idle;
                    }
                }
            }
        }
        if self.clear.val() {
            self.state.next = State::Idle;
            self.appended.next = 0.into();
        }
    }
}
