//! Reads and writes of single beats.

use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, BEAT_BYTES};
use weir_rtl::prelude::*;

use super::client::{FromMemory, LANE_BITS, ToMemory, beat};
use super::port::MOST_IN_FLIGHT;

/// The width of a *ticket*: a count of requests that are answered in order. It wraps so seldom that an old ticket is seldom
/// taken for one that is still in flight, and that only costs a wait.
pub const TICKET_BITS: u32 = 16;

bundle! {
    /// The offer to read a beat.
    pub struct BeatRead<R>() {
        valid: Flag<R>,
        address: Word<R> = BEAT_ADDRESS_BITS,
    }
}

bundle! {
    /// The offer to write one.
    pub struct BeatWrite<R>() {
        valid: Flag<R>,
        address: Word<R> = BEAT_ADDRESS_BITS,
        data: Vec<Word<R>> = beat(),
        /// Only the pointer at `lane` is written.
        is_narrow: Flag<R>,
        lane: Word<R> = LANE_BITS,
    }
}

fn notes(bits: u32) -> Fifo<Word<In>, Word<Out>> {
    Fifo::new(MOST_IN_FLIGHT, Word::new(bits), Word::new(bits)).kept()
}

module! {
    /// A block's side of the memory port, for bursts of one beat. Each request has a note, which comes back with its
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
        /// `from_memory` has the beat of the oldest read, whose note is `arrived_note`.
        pub arrives: Flag<Out>,
        pub arrived_note: Word<Out> = read_note_bits,

        pub write: BeatWrite<In>,
        pub write_note: Word<In> = write_note_bits,
        /// A write that is offered is taken.
        pub write_ready: Flag<Out>,
        /// The oldest write, whose note is `written_note`, is answered.
        pub written: Flag<Out>,
        pub written_note: Word<Out> = write_note_bits,

        /// What is in flight was asked for before a `clear`.
        is_stale: Flag<Control> = Flag::default().kept(),
        failed: Flag<Control>,
        heeds: Flag<Local>,
        reads: Fifo<Word<In>, Word<Out>> = notes(read_note_bits),
        writes: Fifo<Word<In>, Word<Out>> = notes(write_note_bits),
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
        self.to_memory.read.address.next = self.wide[0].val() << self._size;
        self.to_memory.reads.next = self.read.valid.val() & self.heeds.val() & !self.reads.full.val();
        self.read_ready.next = self.from_memory.read_ready.val() & self.heeds.val() & !self.reads.full.val();
        self.reads.push.next = self.read.valid.val() & self.read_ready.val();
        self.reads.push_data.next = self.read_note.val();
        self.reads.pop.next = self.from_memory.valid.val();
        self.arrives.next = self.from_memory.valid.val() & self.heeds.val() & !self.from_memory.fails.val();
        self.arrived_note.next = self.reads.head.val();

        self.wide[1].next = self.write.address.val();
        self.to_memory.write.address.next = self.wide[1].val() << self._size;
        Signals::link(self.write.data.val(), &mut self.to_memory.data);
        self.to_memory.last.next = true;
        self.to_memory.is_narrow.next = self.write.is_narrow.val();
        self.to_memory.lane.next = self.write.lane.val();
        self.to_memory.writes.next = self.write.valid.val() & self.heeds.val() & !self.writes.full.val();
        self.write_ready.next = self.from_memory.write_ready.val() & self.heeds.val() & !self.writes.full.val();
        self.writes.push.next = self.write.valid.val() & self.write_ready.val();
        self.writes.push_data.next = self.write_note.val();
        self.writes.pop.next = self.from_memory.written.val();
        self.written.next = self.from_memory.written.val() & self.heeds.val() & !self.from_memory.fails.val();
        self.written_note.next = self.writes.head.val();
    }
}
