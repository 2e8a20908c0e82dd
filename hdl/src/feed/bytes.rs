//! Small operations on the bytes of a word.

use weir_rtl::prelude::*;

use super::{INDEX_BITS, POSITION_BITS};

module! {
    /// A word's bytes in the opposite order, within the cycle. Costs nothing.
    pub struct ByteSwap {
        pub word: Word<In> = 64,
        pub swapped: Word<Out> = 64,
        partial: Vec<Word<Local>> = many(9, |_| Word::new(64)),
    }
}

impl Logic for ByteSwap {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..8 {
            self.partial[i + 1].next = (self.partial[i].val() << 8) | ((self.word.val() >> (8 * i)) & 255);
        }
        self.swapped.next = self.partial[8].val();
    }
}

module! {
    /// Which bytes of a frame's word lie before a position, within the cycle. Costs a comparator.
    pub struct BytesBefore {
        /// The word's place in its frame.
        pub index: Word<In> = INDEX_BITS,
        pub position: Word<In> = POSITION_BITS,
        /// The word's first byte has the top bit.
        pub mask: Word<Out> = 8,
        all: Word<Fixed> = Word::fixed(8, 255),
        lane: Word<Local> = 3,
    }
}

impl Logic for BytesBefore {
    #[hdl_gen]
    fn update(&mut self) {
        self.lane.next = self.position.val();
        if self.index.val() < (self.position.val() >> 3) {
            self.mask.next = self.all.val();
        } else if self.index.val() == (self.position.val() >> 3) {
            self.mask.next = !(self.all.val() >> self.lane.val());
        }
    }
}
