//! The arithmetic and logic that every unit has.

use strum::VariantArray;
use weir_bitstreams::{Cause, Opcode, Signal};
use weir_rtl::prelude::*;

use super::blend::Blend;
use crate::fabric::Cell;

module! {
    /// `result` is the [`Opcode`] on `a`, `b` and `c`, within the cycle. For an operation of another kind of unit only
    /// its NULL and its fault count. `opcode` must have been steady for a cycle.
    ///
    /// Costs one adder, which also compares, and a [`Blend`]; `shifts` adds the barrel shifters.
    pub struct Alu(bits: u32, shifts: bool) {
        pub opcode: Choice<In, Opcode>,
        /// The unit's [`Signal`], without a cause.
        pub site_code: Word<In> = Signal::BITS,
        pub a: Cell<In> = Cell::new(bits),
        pub b: Cell<In> = Cell::new(bits),
        pub c: Cell<In> = Cell::new(Signal::BITS),
        pub picks_a: Flag<In>,
        pub result: Cell<Out> = Cell::new(bits),
        /// For an opcode that [decides](Opcode::decides): the result is true. This is ready long before the result.
        pub holds: Flag<Out>,

        opcode_code: Word<Local> = address_bits(Opcode::VARIANTS.len()),
        subtracts: Flag<Reg>,
        /// The result is a bitwise operation, `truth` or `shifted`.
        bitwise: Flag<Reg>,
        addend: Word<Local> = bits,
        sum: Word<Local> = bits,
        overflows: Flag<Local>,
        less: Flag<Local>,
        below: Flag<Local>,
        equal: Flag<Local>,
        a_known: Flag<Local>,
        b_known: Flag<Local>,
        /// The value that decides an AND or an OR alone.
        decisive: Flag<Local>,

        blend: Blend = Blend::new(bits),
        /// The result is one operand as it is, whatever the other.
        passes: Flag<Local>,
        passes_b: Flag<Local>,
        shifted: Word<Local> = bits,
        truth: Flag<Local>,
        fails: Flag<Local>,
        cause: Choice<Local, Cause>,
        chosen: Word<Local> = bits,
        inherits_fault: Flag<Local>,
        code: Word<Local> = Signal::BITS,
        count: Word<Local> = address_bits(bits as usize),
        _shifts: bool = shifts,
        _sign: usize = bits as usize - 1,
        _code_bits: usize = Signal::BITS as usize,
    }
}

#[allow(clippy::collapsible_match, reason = "rust-hdl has no match guards")]
impl Logic for Alu {
    #[hdl_gen]
    fn update(&mut self) {
        self.opcode_code.next = self.opcode.val().into();
        self.subtracts.next = (self.opcode.val() != Opcode::Add) & (self.opcode.val() != Opcode::WrappingAdd);
        self.bitwise.next = ((self.opcode_code.val() >= Opcode::Equal)
            & (self.opcode_code.val() <= Opcode::BelowOrEqual))
            | ((self.opcode_code.val() >= Opcode::BitAnd) & (self.opcode_code.val() <= Opcode::IsNull))
            | ((self.opcode_code.val() >= Opcode::ShiftLeft) & (self.opcode_code.val() <= Opcode::WrappingMultiply));
        self.addend.next = self.b.value.val();
        if self.subtracts.val() {
            self.addend.next = !self.b.value.val();
        }
        self.sum.next = self.a.value.val() + self.addend.val() + self.subtracts.val();
        self.overflows.next =
            ((self.a.value.val() ^ self.sum.val()) & (self.addend.val() ^ self.sum.val())).get_bit(self._sign);
        self.less.next = self.sum.val().get_bit(self._sign) ^ self.overflows.val();
        self.below.next = self.less.val() ^ (self.a.value.val() ^ self.b.value.val()).get_bit(self._sign);
        self.equal.next = self.a.value.val() == self.b.value.val();
        self.a_known.next = !self.a.null.val() & !self.a.fault.val();
        self.b_known.next = !self.b.null.val() & !self.b.fault.val();
        self.decisive.next = self.opcode.val() == Opcode::Or;
        self.count.next = self.b.value.val();

        self.blend.bitwise.next = self.bitwise.val();
        self.blend.a.next = self.a.value.val();
        self.blend.b.next = self.b.value.val();
        self.blend.sum.next = self.sum.val();
        self.cause.next = Cause::Overflow;
        match self.opcode.val() {
            Opcode::Add => {
                self.blend.third.next = true;
                self.fails.next = self.overflows.val();
            }
            Opcode::Subtract => {
                self.blend.third.next = true;
                self.fails.next = self.overflows.val();
            }
            Opcode::WrappingAdd => self.blend.third.next = true,
            Opcode::WrappingSubtract => self.blend.third.next = true,
            Opcode::Abs => {
                self.blend.second.next = true;
                self.blend.third.next = self.b.value.val().get_bit(self._sign);
                self.fails.next = self.b.value.val().get_bit(self._sign) & self.overflows.val();
            }
            Opcode::Min => self.blend.second.next = !self.less.val(),
            Opcode::Max => self.blend.second.next = self.less.val(),
            Opcode::AtMost => {
                self.fails.next = !self.less.val() & !self.equal.val();
                self.cause.next = Cause::OutOfRange;
            }
            Opcode::AtLeast => {
                self.fails.next = self.less.val();
                self.cause.next = Cause::OutOfRange;
            }
            Opcode::BitAnd => self.blend.second.next = true,
            Opcode::BitXor => self.blend.third.next = true,
            Opcode::BitOr => {
                self.blend.second.next = true;
                self.blend.third.next = true;
            }
            Opcode::Equal => self.truth.next = self.equal.val(),
            Opcode::NotEqual => self.truth.next = !self.equal.val(),
            Opcode::Less => self.truth.next = self.less.val(),
            Opcode::LessOrEqual => self.truth.next = self.less.val() | self.equal.val(),
            Opcode::Below => self.truth.next = self.below.val(),
            Opcode::BelowOrEqual => self.truth.next = self.below.val() | self.equal.val(),
            Opcode::IsNull => self.truth.next = self.a.null.val(),
            Opcode::IfPositive => {}
            Opcode::Multiply => {}
            Opcode::WrappingMultiply => {}
            Opcode::ShiftLeft => {
                if self._shifts {
                    self.shifted.next = self.a.value.val() << self.count.val();
                }
            }
            Opcode::ShiftRight => {
                if self._shifts {
                    self.shifted.next = self.a.value.val().to_signed_bits() >> self.count.val();
                }
            }
            Opcode::ShiftRightLogical => {
                if self._shifts {
                    self.shifted.next = self.a.value.val() >> self.count.val();
                }
            }
            _ => self.passes.next = true,
        }

        self.passes_b.next = ((self.opcode.val() == Opcode::Coalesce) & self.a.null.val() & !self.a.fault.val())
            | ((self.opcode.val() == Opcode::Select) & (self.c.null.val() | !self.c.value.val().get_bit(0)))
            | ((self.opcode.val() == Opcode::Pick) & !self.picks_a.val());
        // A decisive side wins, then a fault, then a NULL.
        if (self.opcode.val() == Opcode::And) | self.decisive.val() {
            if self.a_known.val() {
                self.passes_b.next = self.a.value.val().get_bit(0) != self.decisive.val();
            } else {
                self.passes_b.next = (self.b_known.val() & (self.b.value.val().get_bit(0) == self.decisive.val()))
                    | (self.b.fault.val() & !self.a.fault.val());
            }
        }
        if !self.passes.val() {
            self.result.null.next = self.a.null.val() | self.b.null.val();
            self.inherits_fault.next = self.a.fault.val() | self.b.fault.val();
            self.result.fault.next = self.inherits_fault.val();
            self.holds.next = self.truth.val() & self.a_known.val() & self.b_known.val();
        } else if self.passes_b.val() {
            self.blend.second.next = true;
            self.result.null.next = self.b.null.val();
            self.result.fault.next = self.b.fault.val();
            self.holds.next = self.b_known.val() & self.b.value.val().get_bit(0);
        } else {
            self.result.null.next = self.a.null.val();
            self.result.fault.next = self.a.fault.val();
            self.holds.next = self.a_known.val() & self.a.value.val().get_bit(0);
        }
        self.chosen.next = self.blend.blended.val() | self.shifted.val() | self.truth.val();
        self.result.value.next = self.chosen.val();

        match self.opcode.val() {
            Opcode::IsNull => {
                self.result.null.next = false;
                self.holds.next = self.a.null.val() & !self.inherits_fault.val();
            }
            Opcode::Try => {
                self.result.null.next = !self.a_known.val();
                self.result.fault.next = false;
            }
            Opcode::IfPositive => {
                if self.b.value.val().get_bit(self._sign) | !self.b.value.val().any() {
                    self.result.null.next = true;
                }
            }
            _ => {}
        }

        self.code.next = self.site_code.val() | self.cause.val();
        if self.opcode.val() == Opcode::Select {
            self.code.next = self.c.value.val();
            if self.c.fault.val() {
                self.holds.next = false;
            }
        } else if self.a.fault.val() {
            self.code.next = self.a.value.val();
        } else if self.b.fault.val() {
            self.code.next = self.b.value.val();
        }
        if self.inherits_fault.val()
            | (self.fails.val() & self.a_known.val() & self.b_known.val())
            | ((self.opcode.val() == Opcode::Select) & self.c.fault.val())
        {
            self.result.fault.next = true;
            self.result.value.next = ((self.chosen.val() >> self._code_bits) << self._code_bits) | self.code.val();
        }
    }
}
