//! The values that an ALU computes, with no regard to NULLs or faults.

use strum::VariantArray;
use weir_bitstreams::{Cause, Opcode};
use weir_rtl::prelude::*;

use super::adder::Adder;
use super::result_mux::ResultMux;
use super::shifter::Shifter;

module! {
    /// Computes an [`Opcode`] on two words, within the cycle. `opcode` must have been steady for a cycle.
    ///
    /// Costs one adder, which also compares, and a [`ResultMux`]; `shifts` adds a [`Shifter`].
    pub struct Arithmetic(bits: u32, shifts: bool) {
        pub opcode: Choice<In, Opcode>,
        pub a: Word<In> = bits,
        pub b: Word<In> = bits,
        /// `a` is NULL.
        pub a_null: Flag<In>,
        /// The opcode's result is one operand as it is, whatever the other.
        pub passes: Flag<Out>,
        /// That operand is `b`.
        pub passes_b: Flag<In>,
        pub result: Word<Out> = bits,
        /// The result of a comparison. It is ready long before `result`.
        pub truth: Flag<Out>,
        /// The operation fails on these operands, with `cause`.
        pub fails: Flag<Out>,
        pub cause: Choice<Out, Cause>,

        opcode_code: Word<Local> = address_bits(Opcode::VARIANTS.len()),
        subtracts: Flag<Reg>,
        /// The result is a bitwise operation, `truth` or `shifted`.
        bitwise: Flag<Reg>,
        adder: Adder = Adder::new(bits),
        overflows: Flag<Local>,
        less: Flag<Local>,
        below: Flag<Local>,
        equal: Flag<Local>,
        mux: ResultMux = ResultMux::new(bits),
        shifter: Vec<Shifter> = many(usize::from(shifts), |_| Shifter::new(bits)),
        shifted: Word<Local> = bits,
        _sign: usize = bits as usize - 1,
    }
}

impl Logic for Arithmetic {
    #[hdl_gen]
    fn update(&mut self) {
        // All but an addition subtract, and so compare.
        self.opcode_code.next = self.opcode.val().into();
        self.subtracts.next = (self.opcode.val() != Opcode::Add) & (self.opcode.val() != Opcode::WrappingAdd);
        self.bitwise.next = ((self.opcode_code.val() >= Opcode::Equal)
            & (self.opcode_code.val() <= Opcode::BelowOrEqual))
            | ((self.opcode_code.val() >= Opcode::BitAnd) & (self.opcode_code.val() <= Opcode::IsNull))
            | ((self.opcode_code.val() >= Opcode::ShiftLeft) & (self.opcode_code.val() <= Opcode::MultiplyHigh));
        self.adder.a.next = self.a.val();
        self.adder.b.next = self.b.val();
        self.adder.subtracts.next = self.subtracts.val();
        self.overflows.next = self.adder.overflows.val();
        self.less.next = self.adder.is_negative.val();
        self.below.next = self.less.val() ^ (self.a.val() ^ self.b.val()).get_bit(self._sign);
        self.equal.next = self.a.val() == self.b.val();

        self.mux.bitwise.next = self.bitwise.val();
        self.mux.a.next = self.a.val();
        self.mux.b.next = self.b.val();
        self.mux.sum.next = self.adder.sum.val();
        self.cause.next = Cause::Overflow;
        match self.opcode.val() {
            Opcode::Add => {
                self.mux.third.next = true;
                self.fails.next = self.overflows.val();
            }
            Opcode::Subtract => {
                self.mux.third.next = true;
                self.fails.next = self.overflows.val();
            }
            Opcode::WrappingAdd => self.mux.third.next = true,
            Opcode::WrappingSubtract => self.mux.third.next = true,
            Opcode::Abs => {
                self.mux.second.next = true;
                self.mux.third.next = self.b.val().get_bit(self._sign);
                self.fails.next = self.b.val().get_bit(self._sign) & self.overflows.val();
            }
            Opcode::Min => self.mux.second.next = !self.less.val(),
            Opcode::Max => self.mux.second.next = self.less.val(),
            Opcode::AtMost => {
                self.fails.next = !self.less.val() & !self.equal.val();
                self.cause.next = Cause::OutOfRange;
            }
            Opcode::AtLeast => {
                self.fails.next = self.less.val();
                self.cause.next = Cause::OutOfRange;
            }
            Opcode::BitAnd => self.mux.second.next = true,
            Opcode::BitXor => self.mux.third.next = true,
            Opcode::BitOr => {
                self.mux.second.next = true;
                self.mux.third.next = true;
            }
            Opcode::Equal => self.truth.next = self.equal.val(),
            Opcode::NotEqual => self.truth.next = !self.equal.val(),
            Opcode::Less => self.truth.next = self.less.val(),
            Opcode::LessOrEqual => self.truth.next = self.less.val() | self.equal.val(),
            Opcode::Below => self.truth.next = self.below.val(),
            Opcode::BelowOrEqual => self.truth.next = self.below.val() | self.equal.val(),
            Opcode::IsNull => self.truth.next = self.a_null.val(),
            Opcode::IfPositive => {}
            Opcode::Multiply => {}
            Opcode::WrappingMultiply => {}
            Opcode::MultiplyHigh => {}
            Opcode::ShiftLeft => {}
            Opcode::ShiftRight => {}
            Opcode::ShiftRightLogical => {}
            _ => {
                self.passes.next = true;
                self.mux.second.next = self.passes_b.val();
            }
        }
        for i in 0..self.shifter.len() {
            self.shifter[i].word.next = self.a.val();
            self.shifter[i].count.next = self.b.val();
            self.shifter[i].goes_left.next = self.opcode.val() == Opcode::ShiftLeft;
            self.shifter[i].goes_right.next =
                (self.opcode.val() == Opcode::ShiftRight) | (self.opcode.val() == Opcode::ShiftRightLogical);
            self.shifter[i].fill.next = (self.opcode.val() == Opcode::ShiftRight) & self.a.val().get_bit(self._sign);
            self.shifted.next = self.shifter[i].shifted.val();
        }
        self.result.next = self.mux.result.val() | self.shifted.val() | self.truth.val();
    }
}
