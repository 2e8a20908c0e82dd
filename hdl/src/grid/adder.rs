//! An ALU's adder. It stands alone, since beside a comparator synthesis gives it twice the LUTs.

use weir_rtl::prelude::*;

module! {
    /// `sum` is `a + b`, or `a - b` if it `subtracts`, within the cycle. Costs a LUT for each bit.
    pub struct Adder(bits: u32) {
        pub a: Word<In> = bits,
        pub b: Word<In> = bits,
        pub subtracts: Flag<In>,
        pub sum: Word<Out> = bits,
        addend: Word<Local> = bits,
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
    }
}
