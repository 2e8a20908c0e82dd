//! An ALU's shifter.

use weir_rtl::prelude::*;

module! {
    /// `shifted` is `word` shifted right by `count`, or left, within the cycle. It rotates the word, and masks what has come
    /// round. So both ways cost one barrel shifter: about 5 LUTs a bit.
    pub struct Shifter(bits: u32) {
        pub word: Word<In> = bits,
        pub count: Word<In> = address_bits(bits as usize),
        pub goes_left: Flag<In>,
        pub goes_right: Flag<In>,
        /// The bit that a shift to the right brings in. With neither way, `shifted` is 0.
        pub fill: Flag<In>,
        pub shifted: Word<Out> = bits,
        turn: Word<Local> = address_bits(bits as usize),
        /// The word after each bit of the turn.
        rotated: Vec<Word<Local>> = many(address_bits(bits as usize) as usize + 1, |_| Word::new(bits)),
        /// The turn's upper bits, and its lower three.
        coarse: Word<Local> = address_bits(bits as usize) - 3,
        fine: Word<Local> = 3,
        /// Which bits of a byte are kept: of one that has come round, of one that has not, and of the one between.
        of_round: Word<Local> = 8,
        of_rest: Word<Local> = 8,
        of_both: Word<Local> = 8,
        byte_ones: Word<Fixed> = Word::fixed(8, 0xff),
        /// The mask after each of its bytes, the highest first.
        bytes: Vec<Word<Local>> = many(bits as usize / 8, |_| Word::new(8)),
        kept: Vec<Word<Local>> = many(bits as usize / 8 + 1, |_| Word::new(bits)),
        _bytes: usize = bits as usize / 8,
        _strides: Vec<usize> = many(address_bits(bits as usize) as usize, |stage| 1 << stage),
        _stages: usize = address_bits(bits as usize) as usize,
        _bits: usize = bits as usize,
    }
}

impl Logic for Shifter {
    #[hdl_gen]
    fn update(&mut self) {
        self.turn.next = self.count.val();
        if self.goes_left.val() {
            self.turn.next = -self.count.val();
        }
        self.rotated[0].next = self.word.val();
        for i in 0..self._stages {
            self.rotated[i + 1].next = self.rotated[i].val();
            if self.turn.val().get_bit(i) {
                self.rotated[i + 1].next = (self.rotated[i].val() >> self._strides[i])
                    | (self.rotated[i].val() << (self._bits - self._strides[i]));
            }
        }

        // The top `turn` bits have come round. A shift to the left keeps those, and one to the right the rest.
        self.coarse.next = self.turn.val() >> 3;
        self.fine.next = self.turn.val();
        if self.goes_left.val() {
            self.of_round.next = self.byte_ones.val();
        }
        if self.goes_right.val() | (self.goes_left.val() & !self.count.val().any()) {
            self.of_rest.next = self.byte_ones.val();
        }
        self.of_both.next = (self.of_rest.val() & (self.byte_ones.val() >> self.fine.val()))
            | (self.of_round.val() & !(self.byte_ones.val() >> self.fine.val()));
        for i in 0..self._bytes {
            self.bytes[i].next = self.of_both.val();
            if self.coarse.val() > i {
                self.bytes[i].next = self.of_round.val();
            } else if self.coarse.val() < i {
                self.bytes[i].next = self.of_rest.val();
            }
            self.kept[i + 1].next = (self.kept[i].val() << 8) | self.bytes[i].val();
        }
        self.shifted.next = self.rotated[self._stages].val() & self.kept[self._bytes].val();
        if self.fill.val() {
            self.shifted.next = self.rotated[self._stages].val() | !self.kept[self._bytes].val();
        }
    }
}
