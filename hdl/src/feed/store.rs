//! Holds frames and the places of their messages, from parsing until extraction.

use weir_bitstreams::feed::{FRAME_BITS, MAX_FRAME_BYTES, PASSES};
use weir_rtl::prelude::*;

use super::NUMBER_BITS;
use super::cursor::{FIRST_PAYLOAD_WORD, FrameWord};

const WORDS: usize = 4096;
/// Of a byte in the store.
pub const ADDRESS_BITS: u32 = WORDS.ilog2() + 3;
const MESSAGES: usize = 4096;
const FRAME_WORDS: usize = MAX_FRAME_BYTES / 8;
/// A message that is kept has a length and at least a byte.
const FRAME_MESSAGES: usize = MAX_FRAME_BYTES / 3;

bundle! {
    /// A message that some stream wants.
    pub struct Descriptor<R>() {
        start: Word<R> = ADDRESS_BITS,
        /// Its first.
        pass: Word<R> = address_bits(PASSES),
        frame: Word<R> = FRAME_BITS,
        number: Word<R> = NUMBER_BITS,
    }
}

module! {
    /// A ring of bytes, and a queue of messages that shows only those of committed frames, a cycle after the commit.
    /// Each of the eight lanes is a RAM of its own, so any 8 bytes are read in a cycle.
    ///
    /// A word and a message a cycle, in and out. Costs 14 RAMB36.
    pub struct Store {
        pub clear: Flag<In>,
        /// It can take a whole frame more.
        pub has_room: Flag<Out>,
        pub word: FrameWord<In>,
        /// Adds a message of that frame, with its `start` counted from the frame's.
        pub push: Flag<In>,
        pub kept: Descriptor<In>,
        /// The frame is over. Unless it `commits`, it is dropped.
        pub decides: Flag<In>,
        pub commits: Flag<In>,
        pub head: Descriptor<Out>,
        pub has_head: Flag<Out>,
        /// Frees all before the head's first byte.
        pub pop: Flag<In>,
        /// No committed message waits.
        pub is_empty: Flag<Out>,
        pub address: Word<In> = ADDRESS_BITS,
        /// From the last cycle's `address` on.
        pub bytes: Vec<Word<Out>> = many(8, |_| Word::new(8)),

        lanes: Vec<Memory<Word<In>, Word<Out>>> = many(8, |_| Memory::block(WORDS, Word::new(8), Word::new(8))),
        /// The words at which the frame that is coming starts and has got to, and the oldest that is in use.
        base: Word<Control> = address_bits(WORDS),
        top: Word<Reg> = address_bits(WORDS),
        oldest: Word<Control> = address_bits(WORDS),
        next_base: Word<Local> = address_bits(WORDS),
        is_full: Flag<Control>,
        base_byte: Word<Local> = ADDRESS_BITS,
        stores: Flag<Local>,
        rotation: Word<Reg> = 3,
        lane_bytes: Vec<Word<Local>> = many(8, |_| Word::new(8)),
        sources: Vec<Word<Local>> = many(8, |_| Word::new(3)),

        queue: Memory<Descriptor<In>, Descriptor<Out>> = Memory::block(MESSAGES, Descriptor::new(), Descriptor::new()),
        written: Word<Control> = address_bits(MESSAGES),
        committed: Word<Control> = address_bits(MESSAGES),
        fetched: Word<Control> = address_bits(MESSAGES),
        showing: Flag<Control>,
        _first_word: usize = FIRST_PAYLOAD_WORD,
        _frame_words: usize = FRAME_WORDS,
        /// Less a margin for the reads that are under way.
        _spare_words: usize = WORDS - FRAME_WORDS - 16,
        _spare_messages: usize = MESSAGES - FRAME_MESSAGES - 1,
    }
}

impl Logic for Store {
    #[hdl_gen]
    fn update(&mut self) {
        // Room is worked out a cycle ahead, as if the frame that is being judged were kept.
        self.next_base.next = self.base.val();
        if self.decides.val() {
            self.next_base.next = self.top.val();
        }
        self.is_full.next = (self.next_base.val() - self.oldest.val() >= self._spare_words)
            | (self.written.val() - self.fetched.val() >= self._spare_messages);
        self.has_room.next = !self.is_full.val();
        self.stores.next = self.word.valid.val()
            & (self.word.index.val() >= self._first_word)
            & (self.word.index.val() < self._frame_words);
        if self.stores.val() {
            self.top.next = self.base.val() + self.word.index.val() + 1;
        }
        self.rotation.next = self.address.val();
        for i in 0..8 {
            self.lanes[i].write.next = self.stores.val();
            self.lanes[i].write_address.next = self.base.val() + self.word.index.val();
            self.lanes[i].write_data.next = self.word.data.val() >> (56 - 8 * i);
            self.lanes[i].read.next = true;
            self.lanes[i].read_address.next = (self.address.val() + (7 - i)) >> 3;
            self.lane_bytes[i].next = self.lanes[i].read_data.val();
            self.sources[i].next = self.rotation.val() + i;
            self.bytes[i].next = self.lane_bytes[self.sources[i].val().index()].val();
        }

        self.base_byte.next = self.base.val();
        self.queue.write.next = self.push.val();
        self.queue.write_address.next = self.written.val();
        Signals::link(self.kept.val(), &mut self.queue.write_data);
        self.queue.write_data.start.next = (self.base_byte.val() << 3) + self.kept.start.val();
        self.written.next = self.written.val() + self.push.val();
        if self.commits.val() & (self.written.val() != self.committed.val()) {
            self.committed.next = self.written.val();
            self.base.next = self.top.val();
        } else if self.decides.val() {
            self.written.next = self.committed.val();
        }

        self.queue.read_address.next = self.fetched.val();
        if self.pop.val() | !self.showing.val() {
            self.queue.read.next = true;
            self.showing.next = false;
            if (self.fetched.val() != self.committed.val())
                | (self.commits.val() & (self.fetched.val() != self.written.val()))
            {
                self.showing.next = true;
                self.fetched.next = self.fetched.val() + 1;
            }
        }
        if self.pop.val() {
            self.oldest.next = self.head.start.val() >> 3;
        }
        Signals::link(self.queue.read_data.val(), &mut self.head);
        self.has_head.next = self.showing.val();
        self.is_empty.next = !self.showing.val() & (self.fetched.val() == self.committed.val());

        if self.clear.val() {
            self.base.next = 0.into();
            self.oldest.next = 0.into();
            self.written.next = 0.into();
            self.committed.next = 0.into();
            self.fetched.next = 0.into();
            self.showing.next = false;
        }
    }
}
