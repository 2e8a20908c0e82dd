//! What a row brings to its word of state.

use weir_rtl::prelude::*;

use super::combine::Total;
use crate::fabric::Cell;

module! {
    /// `operand` is `a` less `b`, of which a NULL counts as nothing, within the cycle. If `a` `is_zeroed`
    /// where it is NULL or only counts, this costs a subtractor, and otherwise a mask too.
    pub struct StateOperand(bits: u32, is_zeroed: bool) {
        pub a: Cell<In> = Cell::new(bits),
        pub b: Cell<In> = Cell::new(bits),
        /// Otherwise `b` is left out.
        pub subtracts: Flag<In>,
        /// Each counts as 1.
        pub counts: Flag<In>,
        pub operand: Total<Out> = Total::new(bits),
        plus: Word<Local> = bits,
        minus: Word<Local> = bits,
        difference: Word<Local> = bits,
        zero: Total<Local> = Total::new(bits),
        is_zeroed: Flag<Fixed> = Flag::fixed(is_zeroed),
        _sign: usize = bits as usize - 1,
    }
}

impl Logic for StateOperand {
    #[hdl_gen]
    fn update(&mut self) {
        if self.counts.val() {
            self.plus.next = (!self.a.null.val()).into();
            self.minus.next = (!self.b.null.val()).into();
        } else {
            if !self.a.null.val() {
                self.plus.next = self.a.value.val();
            }
            if !self.b.null.val() & self.subtracts.val() {
                self.minus.next = self.b.value.val();
            }
        }
        if self.is_zeroed.val() {
            self.plus.next = self.a.value.val() | (self.counts.val() & !self.a.null.val());
        }
        self.difference.next = self.plus.val() - self.minus.val();
        self.operand.value.next = self.difference.val();
        self.operand.present.next = !self.a.null.val() | (!self.b.null.val() & self.subtracts.val());
        if (!self.plus.val() & self.minus.val() & self.difference.val()).get_bit(self._sign) {
            self.operand.guard.next = 1.into();
        } else if (self.plus.val() & !self.minus.val() & !self.difference.val()).get_bit(self._sign) {
            self.operand.guard.next = !self.zero.guard.val();
        }
    }
}
