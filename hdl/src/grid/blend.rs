//! The last step of an ALU.

use weir_rtl::prelude::*;

module! {
    /// Gives one of seven words within the cycle. Each bit has six inputs, so it costs one LUT.
    ///
    /// | `bitwise` | Neither | `second` | `third` | Both |
    /// |---|---|---|---|---|
    /// | clear | `a` | `b` | `sum` | `sum` |
    /// | set | 0 | `a & b` | `a ^ b` | `a \| b` |
    pub struct Blend(bits: u32) {
        pub a: Word<In> = bits,
        pub b: Word<In> = bits,
        pub sum: Word<In> = bits,
        pub bitwise: Flag<In>,
        pub second: Flag<In>,
        pub third: Flag<In>,
        pub blended: Word<Out> = bits,
    }
}

impl Logic for Blend {
    #[hdl_gen]
    fn update(&mut self) {
        if self.bitwise.val() {
            if self.second.val() & self.third.val() {
                self.blended.next = self.a.val() | self.b.val();
            } else if self.second.val() {
                self.blended.next = self.a.val() & self.b.val();
            } else if self.third.val() {
                self.blended.next = self.a.val() ^ self.b.val();
            }
        } else if self.third.val() {
            self.blended.next = self.sum.val();
        } else if self.second.val() {
            self.blended.next = self.b.val();
        } else {
            self.blended.next = self.a.val();
        }
    }
}
