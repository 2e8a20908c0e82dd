//! Asks for the rows of one bucket.

use weir_bitstreams::memory::ROW_BITS;
use weir_rtl::prelude::*;

use super::layout::{BEAT_BITS, Layout};
use super::page_pool::page;
use crate::memory::BeatRead;

module! {
    /// Reads each beat of a list of rows, in order, and follows the links from page to page.
    ///
    /// A beat a cycle, and a cycle more for each page. Costs a counter, a shifter and an adder.
    pub struct BucketReader {
        /// Abandons the list.
        pub clear: Flag<In>,
        pub layout: Layout<In>,
        /// Starts on the list that has so many `beats`, from the page `first` on. `beats` must stay steady.
        pub start: Flag<In>,
        pub first: Word<In> = page(),
        pub beats: Word<In> = ROW_BITS,
        /// It has not finished.
        pub is_reading: Flag<Out>,
        /// There is a place for another beat.
        pub has_room: Flag<In>,
        pub read: BeatRead<Out>,
        pub read_ready: Flag<In>,
        /// `successor` follows the page that `followed` was in the last cycle.
        pub followed: Word<Out> = page(),
        pub successor: Word<In> = page(),

        active: Flag<Control>,
        /// `successor` is not yet that of `page`.
        has_turned: Flag<Reg>,
        page: Word<Reg> = ROW_BITS,
        /// The beats of the rows before, and this row's.
        position: Word<Reg> = ROW_BITS,
        beat: Word<Reg> = BEAT_BITS,
        following: Word<Local> = ROW_BITS,
    }
}

impl Logic for BucketReader {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_reading.next = self.active.val();
        self.followed.next = self.page.val();
        self.read.valid.next = self.active.val() & self.has_room.val() & !self.has_turned.val();
        self.read.address.next = self.layout.base.val()
            + ((self.page.val() << self.layout.page_bits.val())
                | (self.position.val() & self.layout.last_place.val())
                | self.beat.val());

        self.has_turned.next = self.start.val();
        self.following.next = self.position.val() + self.layout.stride.val();
        if self.start.val() {
            self.active.next = true;
            self.page.next = self.first.val();
            self.position.next = 0.into();
            self.beat.next = 0.into();
        } else if self.read.valid.val() & self.read_ready.val() {
            self.beat.next = self.beat.val() + 1;
            if self.beat.val() == self.layout.last_beat.val() {
                self.beat.next = 0.into();
                self.position.next = self.following.val();
                self.active.next = self.following.val() != self.beats.val();
                if !(self.following.val() & self.layout.last_place.val()).any() {
                    self.page.next = self.successor.val();
                    self.has_turned.next = true;
                }
            }
        }
        if self.clear.val() {
            self.active.next = false;
        }
    }
}
