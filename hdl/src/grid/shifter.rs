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
        kept: Word<Local> = bits,
        ones: Word<Fixed> = Word::fixed(bits, u64::MAX),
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
            self.kept.next = self.ones.val() << self.count.val();
        } else if self.goes_right.val() {
            self.kept.next = self.ones.val() >> self.count.val();
        }
        self.rotated[0].next = self.word.val();
        for i in 0..self._stages {
            self.rotated[i + 1].next = self.rotated[i].val();
            if self.turn.val().get_bit(i) {
                self.rotated[i + 1].next = (self.rotated[i].val() >> self._strides[i])
                    | (self.rotated[i].val() << (self._bits - self._strides[i]));
            }
        }
        self.shifted.next = self.rotated[self._stages].val() & self.kept.val();
        if self.fill.val() {
            self.shifted.next = self.rotated[self._stages].val() | !self.kept.val();
        }
    }
}
