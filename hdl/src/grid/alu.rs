//! The arithmetic and logic that every unit has.

use weir_bitstreams::{Opcode, Signal};
use weir_rtl::prelude::*;

use super::arithmetic::Arithmetic;
use crate::fabric::Cell;

module! {
    /// `result` is the [`Opcode`] on `a` and `b`, within the cycle. For an operation of another kind of unit only
    /// its NULL and its fault count. `opcode` must have been steady for a cycle.
    ///
    /// Costs its [`Arithmetic`], and a few LUTs for NULLs and faults.
    pub struct Alu(bits: u32, shifts: bool) {
        pub opcode: Choice<In, Opcode>,
        /// The unit's [`Signal`], without a cause.
        pub site_code: Word<In> = Signal::BITS,
        pub a: Cell<In> = Cell::new(bits),
        pub b: Cell<In> = Cell::new(bits),
        /// A Select or a Pick gives `a`.
        pub picks_a: Flag<In>,
        pub result: Cell<Out> = Cell::new(bits),
        /// For an opcode that [decides](Opcode::decides): the result is true. This is ready long before the result.
        pub holds: Flag<Out>,
        /// The signal of a result that is a fault. This too is ready early.
        pub code: Word<Out> = Signal::BITS,

        arithmetic: Arithmetic = Arithmetic::new(bits, shifts),
        a_known: Flag<Local>,
        b_known: Flag<Local>,
        /// The value that decides an AND or an OR alone.
        decisive: Flag<Local>,
        passes_b: Flag<Local>,
        inherits_fault: Flag<Local>,
        _sign: usize = bits as usize - 1,
        _code_bits: usize = Signal::BITS as usize,
    }
}

#[allow(clippy::collapsible_match, reason = "rust-hdl has no match guards")]
impl Logic for Alu {
    #[hdl_gen]
    fn update(&mut self) {
        self.arithmetic.opcode.next = self.opcode.val();
        self.arithmetic.a.next = self.a.value.val();
        self.arithmetic.b.next = self.b.value.val();
        self.arithmetic.a_null.next = self.a.null.val();
        self.arithmetic.passes_b.next = self.passes_b.val();
        self.result.value.next = self.arithmetic.result.val();
        self.a_known.next = !self.a.null.val() & !self.a.fault.val();
        self.b_known.next = !self.b.null.val() & !self.b.fault.val();
        self.decisive.next = self.opcode.val() == Opcode::Or;

        // Some opcodes pass one operand on.
        self.passes_b.next = ((self.opcode.val() == Opcode::Coalesce) & self.a.null.val() & !self.a.fault.val())
            | (((self.opcode.val() == Opcode::Select) | (self.opcode.val() == Opcode::Pick)) & !self.picks_a.val());
        // A decisive side wins, then a fault, then a NULL.
        if (self.opcode.val() == Opcode::And) | self.decisive.val() {
            if self.a_known.val() {
                self.passes_b.next = self.a.value.val().get_bit(0) != self.decisive.val();
            } else {
                self.passes_b.next = (self.b_known.val() & (self.b.value.val().get_bit(0) == self.decisive.val()))
                    | (self.b.fault.val() & !self.a.fault.val());
            }
        }
        // The others inherit a NULL or a fault from either.
        if !self.arithmetic.passes.val() {
            self.result.null.next = self.a.null.val() | self.b.null.val();
            self.inherits_fault.next = self.a.fault.val() | self.b.fault.val();
            self.result.fault.next = self.inherits_fault.val();
            self.holds.next = self.arithmetic.truth.val() & self.a_known.val() & self.b_known.val();
        } else if self.passes_b.val() {
            self.result.null.next = self.b.null.val();
            self.result.fault.next = self.b.fault.val();
            self.holds.next = self.b_known.val() & self.b.value.val().get_bit(0);
        } else {
            self.result.null.next = self.a.null.val();
            self.result.fault.next = self.a.fault.val();
            self.holds.next = self.a_known.val() & self.a.value.val().get_bit(0);
        }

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

        // A fault's signal takes the place of the value's lowest bits.
        self.code.next = self.site_code.val() | self.arithmetic.cause.val();
        if self.a.fault.val() & !(self.arithmetic.passes.val() & self.passes_b.val()) {
            self.code.next = self.a.value.val();
        } else if self.b.fault.val() {
            self.code.next = self.b.value.val();
        }
        if self.inherits_fault.val() | (self.arithmetic.fails.val() & self.a_known.val() & self.b_known.val()) {
            self.result.fault.next = true;
            self.result.value.next =
                ((self.arithmetic.result.val() >> self._code_bits) << self._code_bits) | self.code.val();
        }
    }
}
