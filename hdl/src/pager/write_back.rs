//! Writes to memory what tokens have swapped out of the state units.

use weir_bitstreams::memory::BEAT_ADDRESS_BITS;
use weir_bitstreams::{Engine, Link};
use weir_rtl::prelude::*;

use super::request::{DEPTH, Swapped};
use crate::memory::{BeatWrite, beat};

bundle! {
    /// Where one token's words go.
    pub struct Destination<R>() {
        /// Otherwise they mean nothing, and are dropped.
        is_kept: Flag<R>,
        address: Word<R> = BEAT_ADDRESS_BITS,
        /// It is the last beat of its record.
        last: Flag<R>,
    }
}

module! {
    /// Lays a token's words of state out in a beat, and the other way round: the words, and then one with their guard
    /// bits and flags. It is only wires.
    pub struct StatePacking(engine: &Engine) {
        pub leaving: Swapped<In> = Swapped::new(engine),
        pub packed: Vec<Word<Out>> = beat(),
        pub arriving: Vec<Word<In>> = beat(),
        pub unpacked: Swapped<Out> = Swapped::new(engine),
        flags: Vec<Word<Local>> = many(engine.swap_words() + 1, |_| Word::new(64)),
        _words: usize = engine.swap_words(),
        _flags: usize = Link::SEQUENCE_BITS as usize,
    }
}

impl Logic for StatePacking {
    #[hdl_gen]
    fn update(&mut self) {
        self.flags[0].next = self.leaving.guards.val();
        self.unpacked.guards.next = self.arriving[self._words].val();
        for i in 0..self._words {
            self.packed[i].next = self.leaving.cells[i].value.val();
            self.flags[i + 1].next = self.flags[i]
                .val()
                .replace_bit(self._flags + 2 * i, self.leaving.cells[i].null.val())
                .replace_bit(self._flags + 2 * i + 1, self.leaving.cells[i].fault.val());
            self.unpacked.cells[i].value.next = self.arriving[i].val();
            self.unpacked.cells[i].null.next = self.arriving[self._words].val().get_bit(self._flags + 2 * i);
            self.unpacked.cells[i].fault.next = self.arriving[self._words].val().get_bit(self._flags + 2 * i + 1);
        }
        self.packed[self._words].next = self.flags[self._words].val();
    }
}

module! {
    /// Remembers where the words of each token that swaps state are to go, and writes them there when it has reached the
    /// end of the chain. It drops a token that it does not expect.
    ///
    /// A token a cycle, with up to twice [`DEPTH`] on their way. Costs a FIFO of addresses.
    pub struct WriteBack {
        /// Expects no token.
        pub clear: Flag<In>,
        /// There is a place for `destination`, which is that of the next token to be sent.
        pub has_room: Flag<Out>,
        pub push: Flag<In>,
        pub destination: Destination<In>,
        /// The oldest such token offers `data`, which is taken.
        pub valid: Flag<In>,
        pub data: Vec<Word<In>> = beat(),
        pub ready: Flag<Out>,
        pub write: BeatWrite<Out>,
        /// That is the last beat of a record.
        pub last: Flag<Out>,
        pub write_ready: Flag<In>,

        destinations: Fifo<Destination<In>, Destination<Out>> =
            Fifo::new(2 * DEPTH, Destination::new(), Destination::new()).transient(),
        keeps: Flag<Local>,
    }
}

impl Logic for WriteBack {
    #[hdl_gen]
    fn update(&mut self) {
        self.destinations.clear.next = self.clear.val();
        self.has_room.next = !self.destinations.full.val();
        self.destinations.push.next = self.push.val();
        Signals::link(self.destination.val(), &mut self.destinations.push_data);

        self.keeps.next = self.destinations.has_head.val() & self.destinations.head.is_kept.val();
        self.write.valid.next = self.valid.val() & self.keeps.val();
        self.write.address.next = self.destinations.head.address.val();
        Signals::link(self.data.val(), &mut self.write.data);
        self.last.next = self.destinations.head.last.val();
        self.ready.next = !self.keeps.val() | self.write_ready.val();
        self.destinations.pop.next = self.valid.val() & self.ready.val();
    }
}
