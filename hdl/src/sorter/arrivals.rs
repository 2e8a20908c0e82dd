//! The beats that come back from a sorter's memory.

use weir_rtl::prelude::*;

use super::layout::{BEAT_BITS, Layout};
use crate::memory::{MOST_IN_FLIGHT, beat};

module! {
    /// Queues the beats that have been asked for. While rows move to other buckets, the writer takes them as they are. Otherwise it hands
    /// each on to be put together, and holds the row until it is accepted.
    ///
    /// A beat a cycle, and a cycle more for each row that is put together. Costs a FIFO of beats.
    pub struct Arrivals {
        /// Forgets all beats.
        pub clear: Flag<In>,
        pub layout: Layout<In>,
        /// There is a place for another beat, and one `reserves` it.
        pub has_room: Flag<Out>,
        pub reserves: Flag<In>,
        pub push: Flag<In>,
        pub data: Vec<Word<In>> = beat(),
        /// No beat or row is left.
        pub is_idle: Flag<Out>,
        pub has_head: Flag<Out>,
        pub head: Vec<Word<Out>> = beat(),
        /// Rows move.
        pub moves: Flag<In>,
        /// With `moves`: takes the head.
        pub pop: Flag<In>,
        /// The head is the `beat` of a row that is put together.
        pub gathers: Flag<Out>,
        pub beat: Word<Out> = BEAT_BITS,
        /// That row is whole, and is `accepted`.
        pub has_row: Flag<Out>,
        pub accepted: Flag<In>,

        beats: Fifo<Vec<Word<In>>, Vec<Word<Out>>> = Fifo::new(MOST_IN_FLIGHT, beat(), beat()).transient(),
        reserved: Word<Control> = count_bits(MOST_IN_FLIGHT),
        count: Word<Control> = BEAT_BITS,
        is_whole: Flag<Control>,
        _depth: usize = MOST_IN_FLIGHT,
    }
}

impl Logic for Arrivals {
    #[hdl_gen]
    fn update(&mut self) {
        self.beats.clear.next = self.clear.val();
        self.beats.push.next = self.push.val();
        Signals::link(self.data.val(), &mut self.beats.push_data);
        self.has_head.next = self.beats.has_head.val();
        Signals::link(self.beats.head.val(), &mut self.head);
        self.gathers.next = self.beats.has_head.val() & !self.moves.val() & !self.is_whole.val();
        self.beats.pop.next = self.gathers.val() | (self.moves.val() & self.pop.val());
        self.reserved.next = self.reserved.val() + self.reserves.val() - self.beats.pop.val();
        self.has_room.next = self.reserved.val() != self._depth;
        self.is_idle.next = !self.reserved.val().any() & !self.is_whole.val();

        self.beat.next = self.count.val();
        self.has_row.next = self.is_whole.val();
        if self.gathers.val() & (self.count.val() == self.layout.last_beat.val()) {
            self.count.next = 0.into();
            self.is_whole.next = true;
        } else if self.gathers.val() {
            self.count.next = self.count.val() + 1;
        } else if self.accepted.val() {
            self.is_whole.next = false;
        }
        if self.clear.val() {
            self.reserved.next = 0.into();
            self.count.next = 0.into();
            self.is_whole.next = false;
        }
    }
}
