//! An ALU's adder. It stands alone, since beside a comparator synthesis gives it twice the LUTs.

use weir_rtl::prelude::*;

module! {
    /// `sum` is `a + b`, or `a - b` if it `subtracts`, within the cycle. Costs a LUT for each bit.
    pub struct Adder(bits: u32) {
        pub a: Word<In> = bits,
        pub b: Word<In> = bits,
        pub subtracts: Flag<In>,
        pub sum: Word<Out> = bits,
        /// The signed result does not fit, and it would be negative if it did.
        pub overflows: Flag<Out>,
        pub is_negative: Flag<Out>,
        addend: Word<Local> = bits,
        _sign: usize = bits as usize - 1,
    }
}

impl Logic for Adder {
    #[hdl_gen]
    fn update(&mut self) {
        self.addend.next = self.b.val();
        if self.subtracts.val() {
            self.addend.next = !self.b.val();
        }
        self.sum.next = self.a.val() + self.addend.val() + self.subtracts.val();
        self.overflows.next =
            ((self.a.val() ^ self.sum.val()) & (self.addend.val() ^ self.sum.val())).get_bit(self._sign);
        self.is_negative.next = self.sum.val().get_bit(self._sign) ^ self.overflows.val();
    }
}
