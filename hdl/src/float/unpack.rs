//! The parts of a DOUBLE.

use weir_rtl::prelude::*;

module! {
    /// `word` is `significand × 2^(exponent - 1075)`, within the cycle. Costs a LUT for each bit of the exponent.
    pub struct Unpack {
        pub word: Word<In> = 64,
        /// Signed. Unless the word is subnormal, it has 53 bits beside its sign.
        pub significand: Word<Out> = 64,
        /// At least 1.
        pub exponent: Word<Out> = 11,
        is_negative: Flag<Local>,
        field: Word<Local> = 11,
        upper: Word<Local> = 64,
    }
}

impl Logic for Unpack {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_negative.next = self.word.val().get_bit(63);
        self.field.next = self.word.val() >> 52;
        if self.is_negative.val() {
            self.field.next = !self.word.val() >> 52;
        }
        self.exponent.next = self.field.val() | !self.field.val().any();
        self.upper.next = self.word.val().to_signed_bits() >> 63;
        self.significand.next = ((self.upper.val() ^ self.field.val().any()) << 52) | ((self.word.val() << 12) >> 12);
    }
}
