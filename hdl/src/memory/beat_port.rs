//! Reads and writes at addresses that count beats.

use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, BEAT_BYTES};
use weir_rtl::prelude::*;

use super::client::{FromMemory, LANES, LENGTH_BITS, ToMemory, beat};
use super::port::MOST_IN_FLIGHT;

bundle! {
    /// How much of the memory at an address is meant. All zeros is one beat.
    pub struct Reach<R>() {
        /// The beats after the first.
        length: Word<R> = LENGTH_BITS,
        /// It is half a beat, and the upper half.
        is_half: Flag<R>,
        is_upper: Flag<R>,
    }
}

bundle! {
    /// The offer to read.
    pub struct BeatRead<R>() {
        valid: Flag<R>,
        address: Word<R> = BEAT_ADDRESS_BITS,
        reach: Reach<R>,
    }
}

bundle! {
    /// The offer to write a beat. A burst is offered once for each of its beats.
    pub struct BeatWrite<R>() {
        valid: Flag<R>,
        address: Word<R> = BEAT_ADDRESS_BITS,
        reach: Reach<R>,
        data: Vec<Word<R>> = beat(),
        /// A bit for each lane that is not written.
        skipped: Word<R> = LANES,
    }
}

fn notes(bits: u32) -> Fifo<Word<In>, Word<Out>> {
    Fifo::new(MOST_IN_FLIGHT, Word::new(bits), Word::new(bits)).kept()
}

module! {
    /// A block's side of the memory port. Each burst has a note, which comes back with its
    /// answer. After an error no further answer comes.
    ///
    /// A read and a write a cycle, with no latency of its own. Costs two FIFOs of notes.
    pub struct BeatPort(read_note_bits: u32, write_note_bits: u32) {
        /// Forgets all requests. It takes no other until the memory has answered all that is in flight.
        pub clear: Flag<In>,
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// The memory has answered with an error.
        pub has_failed: Flag<Out>,

        pub read: BeatRead<In>,
        pub read_note: Word<In> = read_note_bits,
        /// A read that is offered is taken.
        pub read_ready: Flag<Out>,
        /// `from_memory` has a beat of the oldest read, whose note is `arrived_note`.
        pub arrives: Flag<Out>,
        pub arrived_note: Word<Out> = read_note_bits,

        pub write: BeatWrite<In>,
        pub write_note: Word<In> = write_note_bits,
        /// A beat that is offered is taken, and so many of its burst have gone before.
        pub write_ready: Flag<Out>,
        pub written_beats: Word<Out> = LENGTH_BITS,
        /// The oldest write, whose note is `written_note`, is answered.
        pub written: Flag<Out>,
        pub written_note: Word<Out> = write_note_bits,

        /// What is in flight was asked for before a `clear`.
        is_stale: Flag<Control> = Flag::default().kept(),
        failed: Flag<Control>,
        heeds: Flag<Local>,
        reads: Fifo<Word<In>, Word<Out>> = notes(read_note_bits),
        writes: Fifo<Word<In>, Word<Out>> = notes(write_note_bits),
        /// The beats of a burst that have gone, and the number of its last.
        sent: Word<Control> = Word::new(LENGTH_BITS).kept(),
        last: Word<Reg> = Word::new(LENGTH_BITS).kept(),
        may_write: Flag<Local>,
        wide: Vec<Word<Local>> = many(2, |_| Word::new(BEAT_ADDRESS_BITS + BEAT_BYTES.ilog2())),
        _size: usize = BEAT_BYTES.ilog2() as usize,
    }
}

impl Logic for BeatPort {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_stale.next =
            (self.clear.val() | self.is_stale.val()) & (self.reads.has_head.val() | self.writes.has_head.val());
        self.failed.next =
            (self.failed.val() | (self.from_memory.fails.val() & !self.is_stale.val())) & !self.clear.val();
        self.has_failed.next = self.failed.val();
        self.heeds.next = !self.is_stale.val() & !self.clear.val() & !self.failed.val();

        self.wide[0].next = self.read.address.val();
        self.to_memory.read.address.next =
            (self.wide[0].val() << self._size).replace_bit(self._size - 1, self.read.reach.is_upper.val());
        self.to_memory.read.length.next = self.read.reach.length.val();
        self.to_memory.read.is_half.next = self.read.reach.is_half.val();
        self.to_memory.reads.next = self.read.valid.val() & self.heeds.val() & !self.reads.full.val();
        self.read_ready.next = self.from_memory.read_ready.val() & self.heeds.val() & !self.reads.full.val();
        self.reads.push.next = self.read.valid.val() & self.read_ready.val();
        self.reads.push_data.next = self.read_note.val();
        self.reads.pop.next = self.from_memory.valid.val() & self.from_memory.last.val();
        self.arrives.next = self.from_memory.valid.val() & self.heeds.val() & !self.from_memory.fails.val();
        self.arrived_note.next = self.reads.head.val();

        self.wide[1].next = self.write.address.val();
        self.to_memory.write.address.next =
            (self.wide[1].val() << self._size).replace_bit(self._size - 1, self.write.reach.is_upper.val());
        self.to_memory.write.length.next = self.write.reach.length.val();
        self.to_memory.write.is_half.next = self.write.reach.is_half.val();
        Signals::link(self.write.data.val(), &mut self.to_memory.data);
        self.to_memory.skipped.next = self.write.skipped.val();
        self.may_write.next = self.heeds.val() & (self.sent.val().any() | !self.writes.full.val());
        self.to_memory.writes.next = self.write.valid.val() & self.may_write.val();
        self.write_ready.next = self.from_memory.write_ready.val() & self.may_write.val();
        self.written_beats.next = self.sent.val();
        self.to_memory.last.next = !self.write.reach.length.val().any();
        if self.sent.val().any() {
            self.to_memory.last.next = self.sent.val() == self.last.val();
            // A burst that has begun must end, even if with beats that write nothing.
            if !self.heeds.val() {
                self.to_memory.writes.next = true;
                self.to_memory.skipped.next = 0xffff.into();
            }
        } else {
            self.last.next = self.write.reach.length.val();
        }
        if self.to_memory.writes.val() & self.from_memory.write_ready.val() {
            self.sent.next = self.sent.val() + 1;
            if self.to_memory.last.val() {
                self.sent.next = 0.into();
            }
        }
        self.writes.push.next = self.write.valid.val() & self.write_ready.val() & !self.sent.val().any();
        self.writes.push_data.next = self.write_note.val();
        self.writes.pop.next = self.from_memory.written.val();
        self.written.next = self.from_memory.written.val() & self.heeds.val() & !self.from_memory.fails.val();
        self.written_note.next = self.writes.head.val();
    }
}
