//! The arithmetic and logic that every unit has.

use strum::VariantArray;
use weir_bitstreams::{Cause, Opcode, Signal};
use weir_rtl::prelude::*;

use crate::fabric::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum Source {
    A,
    B,
    Sum,
    Bits,
}

module! {
    /// `result` is the [`Opcode`] on `a`, `b` and `c`, within the cycle. For an operation of another kind of unit only
    /// its NULL and its fault count. `opcode` must have been steady for a cycle.
    ///
    /// Costs one adder, which also compares, and about three LUTs a bit; `shifts` adds the barrel shifters.
    pub struct Alu(bits: u32, shifts: bool) {
        pub opcode: Choice<In, Opcode>,
        /// The unit's [`Signal`], without a cause.
        pub site_code: Word<In> = Signal::BITS,
        pub a: Cell<In> = Cell::new(bits),
        pub b: Cell<In> = Cell::new(bits),
        pub c: Cell<In> = Cell::new(Signal::BITS),
        pub picks_a: Flag<In>,
        pub result: Cell<Out> = Cell::new(bits),

        subtracts: Flag<Reg>,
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

        source: Choice<Local, Source>,
        /// The result is one operand as it is, whatever the other.
        passes: Flag<Local>,
        bitwise: Word<Local> = bits,
        truth: Flag<Local>,
        fails: Flag<Local>,
        cause: Choice<Local, Cause>,
        chosen: Word<Local> = bits,
        code: Word<Local> = Signal::BITS,
        count: Word<Local> = address_bits(bits as usize),
        _shifts: bool = shifts,
        _sign: usize = bits as usize - 1,
        _code_bits: usize = Signal::BITS as usize,
    }
}

impl Logic for Alu {
    #[hdl_gen]
    fn update(&mut self) {
        self.subtracts.next = (self.opcode.val() != Opcode::Add) & (self.opcode.val() != Opcode::WrappingAdd);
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

        self.source.next = Source::Bits;
        self.cause.next = Cause::Overflow;
        match self.opcode.val() {
            Opcode::Add => {
                self.source.next = Source::Sum;
                self.fails.next = self.overflows.val();
            }
            Opcode::Subtract => {
                self.source.next = Source::Sum;
                self.fails.next = self.overflows.val();
            }
            Opcode::WrappingAdd => self.source.next = Source::Sum,
            Opcode::WrappingSubtract => self.source.next = Source::Sum,
            Opcode::Abs => {
                self.source.next = Source::B;
                if self.b.value.val().get_bit(self._sign) {
                    self.source.next = Source::Sum;
                    self.fails.next = self.overflows.val();
                }
            }
            Opcode::Equal => self.truth.next = self.equal.val(),
            Opcode::NotEqual => self.truth.next = !self.equal.val(),
            Opcode::Less => self.truth.next = self.less.val(),
            Opcode::LessOrEqual => self.truth.next = self.less.val() | self.equal.val(),
            Opcode::Below => self.truth.next = self.below.val(),
            Opcode::BelowOrEqual => self.truth.next = self.below.val() | self.equal.val(),
            Opcode::Min => {
                self.source.next = Source::B;
                if self.less.val() {
                    self.source.next = Source::A;
                }
            }
            Opcode::Max => {
                self.source.next = Source::A;
                if self.less.val() {
                    self.source.next = Source::B;
                }
            }
            Opcode::AtMost => {
                self.source.next = Source::A;
                self.fails.next = !self.less.val() & !self.equal.val();
                self.cause.next = Cause::OutOfRange;
            }
            Opcode::AtLeast => {
                self.source.next = Source::A;
                self.fails.next = self.less.val();
                self.cause.next = Cause::OutOfRange;
            }
            Opcode::IfPositive => self.source.next = Source::A,
            Opcode::IsNull => self.truth.next = self.a.null.val(),
            Opcode::BitAnd => self.bitwise.next = self.a.value.val() & self.b.value.val(),
            Opcode::BitOr => self.bitwise.next = self.a.value.val() | self.b.value.val(),
            Opcode::BitXor => self.bitwise.next = self.a.value.val() ^ self.b.value.val(),
            Opcode::Multiply => {}
            Opcode::WrappingMultiply => {}
            Opcode::ShiftLeft => {
                if self._shifts {
                    self.bitwise.next = self.a.value.val() << self.count.val();
                }
            }
            Opcode::ShiftRight => {
                if self._shifts {
                    self.bitwise.next = self.a.value.val().to_signed_bits() >> self.count.val();
                }
            }
            Opcode::ShiftRightLogical => {
                if self._shifts {
                    self.bitwise.next = self.a.value.val() >> self.count.val();
                }
            }
            _ => self.passes.next = true,
        }

        if self.passes.val() {
            self.source.next = Source::A;
            if ((self.opcode.val() == Opcode::Coalesce) & self.a.null.val() & !self.a.fault.val())
                | ((self.opcode.val() == Opcode::Select) & (self.c.null.val() | !self.c.value.val().get_bit(0)))
                | ((self.opcode.val() == Opcode::Pick) & !self.picks_a.val())
            {
                self.source.next = Source::B;
            }
            // A decisive side wins, then a fault, then a NULL.
            if (self.opcode.val() == Opcode::And) | self.decisive.val() {
                if self.a_known.val() {
                    if self.a.value.val().get_bit(0) != self.decisive.val() {
                        self.source.next = Source::B;
                    }
                } else if (self.b_known.val() & (self.b.value.val().get_bit(0) == self.decisive.val()))
                    | (self.b.fault.val() & !self.a.fault.val())
                {
                    self.source.next = Source::B;
                }
            }
            self.result.null.next = self.a.null.val();
            self.result.fault.next = self.a.fault.val();
            if self.source.val() == Source::B {
                self.result.null.next = self.b.null.val();
                self.result.fault.next = self.b.fault.val();
            }
        } else {
            self.result.null.next = self.a.null.val() | self.b.null.val();
            self.result.fault.next = self.a.fault.val() | self.b.fault.val();
            if self.a.fault.val() {
                self.source.next = Source::A;
            } else if self.b.fault.val() {
                self.source.next = Source::B;
            }
        }

        match self.source.val() {
            Source::A => self.chosen.next = self.a.value.val(),
            Source::B => self.chosen.next = self.b.value.val(),
            Source::Sum => self.chosen.next = self.sum.val(),
            Source::Bits => self.chosen.next = self.bitwise.val() | self.truth.val(),
        }
        self.result.value.next = self.chosen.val();

        match self.opcode.val() {
            Opcode::IsNull => self.result.null.next = false,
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
        }
        if (self.fails.val() & self.a_known.val() & self.b_known.val())
            | ((self.opcode.val() == Opcode::Select) & self.c.fault.val())
        {
            self.result.fault.next = true;
            self.result.value.next = ((self.chosen.val() >> self._code_bits) << self._code_bits) | self.code.val();
        }
    }
}
