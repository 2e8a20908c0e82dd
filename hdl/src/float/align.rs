//! The first two stages of the floating-point unit.

use weir_bitstreams::Opcode;
use weir_rtl::prelude::*;

use super::{EXPONENT_BITS, Exact, Unpack};

module! {
    /// `exact` is the result before it is rounded, two cycles later. A sum keeps three bits below those of its larger
    /// operand, which is all that rounding needs.
    ///
    /// An operation a cycle. Costs a shifter, an adder and three multiplexers of a word.
    pub struct Align {
        pub valid: Flag<In>,
        pub opcode: Choice<In, Opcode>,
        pub a: Word<In> = 64,
        pub b: Word<In> = 64,
        pub product: Exact<In>,
        pub has_exact: Flag<Out>,
        pub exact: Exact<Out>,
        /// With `exact`: which part of it the opcode asks for, if not all.
        pub wants_significand: Flag<Out>,
        pub wants_exponent: Flag<Out>,

        parts: Vec<Unpack> = many(2, |_| Unpack::new()),
        adds: Flag<Local>,
        gap: Word<Local> = 11,
        power: Word<Local> = 13,
        signed_power: Word<Local> = EXPONENT_BITS,
        larger_exponent: Word<Local> = EXPONENT_BITS,

        ordered: Flag<Reg>,
        operation: Choice<Reg, Opcode>,
        larger: Word<Reg> = 64,
        smaller: Word<Reg> = 57,
        distance: Word<Reg> = 6,
        exponent: Word<Reg> = EXPONENT_BITS,
        multiplied: Exact<Reg>,
        /// `smaller` after each bit of the distance, the highest first. Its lowest bit gathers all that has left.
        shifted: Vec<Word<Local>> = many(7, |_| Word::new(57)),
        moved: Vec<Word<Local>> = many(6, |_| Word::new(57)),
        addend: Word<Local> = 64,
        sum: Word<Local> = 64,

        finished: Flag<Reg>,
        finished_operation: Choice<Reg, Opcode>,
        outcome: Exact<Reg>,
        _strides: Vec<usize> = many(6, |stage| 32 >> stage),
    }
}

impl Logic for Align {
    #[hdl_gen]
    fn update(&mut self) {
        // Order the operands by their exponents.
        self.parts[0].word.next = self.a.val();
        self.parts[1].word.next = self.b.val();
        self.adds.next = (self.opcode.val() == Opcode::FloatAdd) | (self.opcode.val() == Opcode::FloatSum);
        self.gap.next = self.parts[0].exponent.val() - self.parts[1].exponent.val();
        self.larger_exponent.next = self.parts[0].exponent.val();
        self.power.next = self.b.val();
        self.signed_power.next = self.power.val().to_signed_bits();
        self.ordered.next = self.valid.val();
        if self.valid.val() {
            self.operation.next = self.opcode.val();
            self.larger.next = self.parts[0].significand.val() << 3;
            self.smaller.next = self.parts[1].significand.val() << 3;
            if !self.adds.val() {
                self.smaller.next = 0.into();
            } else if self.parts[0].exponent.val() < self.parts[1].exponent.val() {
                self.larger.next = self.parts[1].significand.val() << 3;
                self.smaller.next = self.parts[0].significand.val() << 3;
                self.gap.next = self.parts[1].exponent.val() - self.parts[0].exponent.val();
                self.larger_exponent.next = self.parts[1].exponent.val();
            }
            self.distance.next = self.gap.val();
            if (self.gap.val() >> 6).any() {
                self.distance.next = 63.into();
            }
            self.exponent.next = self.larger_exponent.val() - 3;
            if self.opcode.val() == Opcode::Scale {
                self.larger.next = self.a.val();
                self.exponent.next = self.signed_power.val() + 1075;
            }
            Signals::link(self.product.val(), &mut self.multiplied);
        }

        // Add them.
        self.shifted[0].next = self.smaller.val();
        for i in 0..6 {
            self.moved[i].next = self.shifted[i].val().to_signed_bits() >> self._strides[i];
            self.shifted[i + 1].next = self.shifted[i].val();
            if self.distance.val().get_bit(5 - i) {
                self.shifted[i + 1].next =
                    self.moved[i].val() | (self.shifted[i].val() << (57 - self._strides[i])).any();
            }
        }
        self.addend.next = self.shifted[6].val().to_signed_bits();
        self.sum.next = self.larger.val() + self.addend.val();
        self.finished.next = self.ordered.val();
        if self.ordered.val() {
            self.finished_operation.next = self.operation.val();
            self.outcome.low.next = self.sum.val();
            self.outcome.high.next = self.sum.val().to_signed_bits() >> 63;
            self.outcome.exponent.next = self.exponent.val();
            if self.operation.val() == Opcode::FloatMultiply {
                Signals::link(self.multiplied.val(), &mut self.outcome);
            }
        }
        self.has_exact.next = self.finished.val();
        self.wants_significand.next = self.finished_operation.val() == Opcode::Significand;
        self.wants_exponent.next = self.finished_operation.val() == Opcode::Exponent;
        Signals::link(self.outcome.val(), &mut self.exact);
    }
}
