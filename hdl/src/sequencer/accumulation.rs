//! Takes a FloatSum round from the state, through the floating-point unit, and back.

use weir_bitstreams::settings::sequencer::StateAddress;
use weir_rtl::prelude::*;

use crate::fabric::Cell;

bundle! {
    /// What one token does to its word.
    struct Visit<R>() {
        /// With the bits of a [`StateAddress`].
        address: Word<R> = StateAddress::BITS,
        /// It reads, writes or clears.
        acts: Flag<R>,
    }
}

module! {
    /// A token's word is read when it `starts`, goes to the adder when it `adds` four cycles later, and is written back
    /// five after that. Tokens come five cycles apart, so only the one before can be too late for the RAM.
    ///
    /// Costs two addresses, a comparator and a multiplexer.
    pub struct Accumulation {
        pub starts: Flag<In>,
        /// With the bits of a [`StateAddress`].
        pub address: Word<In> = StateAddress::BITS,
        pub adds: Flag<In>,
        /// With `adds`: the word as it was read, and the token's operand.
        pub stored: Cell<In> = Cell::new(64),
        pub operand: Cell<In> = Cell::new(64),
        /// The sum of the token before is due.
        pub has_sum: Flag<In>,
        pub sum: Cell<In> = Cell::new(64),
        /// What to add. A NULL is zero.
        pub older: Cell<Out> = Cell::new(64),
        pub newer: Cell<Out> = Cell::new(64),
        /// `sum` is written to `destination`, or if it `closes` the word is emptied.
        pub writes: Flag<Out>,
        pub closes: Flag<Out>,
        pub destination: Word<Out> = StateAddress::WRITES,

        reading: Visit<Reg>,
        adding: Visit<Reg>,
        place: Word<Local> = StateAddress::WRITES,
        /// `reading` is for the word that `adding` writes.
        follows: Flag<Reg>,
        _writes: usize = StateAddress::WRITES as usize,
        _reads: usize = StateAddress::READS as usize,
        _clears: usize = StateAddress::CLEARS as usize,
        _closes: usize = StateAddress::CLOSES as usize,
    }
}

impl Logic for Accumulation {
    #[hdl_gen]
    fn update(&mut self) {
        if self.starts.val() {
            self.reading.address.next = self.address.val();
            self.reading.acts.next = self.address.val().get_bit(self._writes)
                | self.address.val().get_bit(self._reads)
                | self.address.val().get_bit(self._clears);
        }
        if self.adds.val() {
            Signals::link(self.reading.val(), &mut self.adding);
        }
        self.place.next = self.reading.address.val();
        self.destination.next = self.adding.address.val();
        self.follows.next = self.adding.acts.val() & (self.place.val() == self.destination.val());
        self.writes.next = self.has_sum.val() & self.adding.acts.val();
        self.closes.next = self.adding.address.val().get_bit(self._closes);

        self.older.null.next = self.stored.null.val();
        self.older.value.next = self.stored.value.val();
        if self.follows.val() & self.has_sum.val() {
            self.older.null.next =
                self.sum.null.val() | self.closes.val() | self.reading.address.val().get_bit(self._clears);
            self.older.value.next = self.sum.value.val();
        }
        self.newer.null.next = self.operand.null.val() | !self.reading.address.val().get_bit(self._writes);
        self.newer.value.next = self.operand.value.val();
    }
}
