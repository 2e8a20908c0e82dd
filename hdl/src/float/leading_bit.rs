//! How long a number is.

use weir_rtl::prelude::*;

use super::Exact;

module! {
    /// `length` is how many bits `exact` has beside its sign, within the cycle. Costs a priority encoder of two levels.
    pub struct LeadingBit {
        pub exact: Exact<In>,
        pub length: Word<Out> = 7,
        is_negative: Flag<Local>,
        /// Bit `i` of the number differs from its sign at `i + 1`.
        differs: Vec<Flag<Local>> = many(112, |_| Flag::default()),
        /// For each eight of those: whether any is set, and the last that is.
        is_set: Vec<Flag<Local>> = many(14, |_| Flag::default()),
        last: Vec<Word<Local>> = many(14, |_| Word::new(3)),
        group: Word<Local> = 7,
    }
}

impl Logic for LeadingBit {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_negative.next = self.exact.high.val().get_bit(43);
        for i in 0..64 {
            self.differs[i + 1].next = self.exact.low.val().get_bit(i) ^ self.is_negative.val();
            if i < 43 {
                self.differs[i + 65].next = self.exact.high.val().get_bit(i) ^ self.is_negative.val();
            }
        }
        for i in 0..14 {
            for j in 0..8 {
                if self.differs[8 * i + j].val() {
                    self.is_set[i].next = true;
                    self.last[i].next = j.into();
                }
            }
            if self.is_set[i].val() {
                self.group.next = i.into();
            }
        }
        self.length.next = (self.group.val() << 3) | self.last[self.group.val().index()].val();
    }
}
