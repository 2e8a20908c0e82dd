//! A register of a partial match: how it is updated, and how it reads as a word.

use weir_bitstreams::settings::Update;
use weir_bitstreams::{Cause, Engine, Signal};
use weir_rtl::prelude::*;

use crate::fabric::Cell;

/// With the three flags, a 64-bit register fits a block RAM's 72 bits.
pub const GUARD_BITS: u32 = 5;

bundle! {
    /// All zeros at a match's start, and its value is 0 while it is NULL. A sum is `value + guard × 2^bits`, so it may
    /// leave the word's range and come back, until `guard` sticks at its most negative value.
    pub struct Register<R>(bits: u32) {
        value: Word<R> = bits,
        /// It is not NULL.
        known: Flag<R>,
        /// An operand could not be computed.
        fault: Flag<R>,
        /// A row has set it by [`Update::Open`].
        touched: Flag<R>,
        /// The guard bits of a sum, above its value.
        guard: Word<R> = GUARD_BITS,
    }
}

bundle! {
    /// The settings that say how a register reads.
    pub struct Format<R>() {
        /// It reads as 0, not as NULL, until a row sets it.
        zeroed: Flag<R>,
        /// Names the register when its sum overflows.
        site: Word<R> = Signal::SITE_BITS,
    }
}

pub fn registers<R: Role>(engine: &Engine) -> Vec<Register<R>> {
    many(engine.match_registers, |_| Register::new(engine.width()))
}

/// For each register, its format in each pattern.
pub fn formats<R: Role>(engine: &Engine) -> Vec<Vec<Format<R>>> {
    many(engine.match_registers, |_| many(engine.pipeline_patterns, |_| Format::new()))
}

module! {
    /// `cell` is `register` as a word of a row, within the cycle. Costs a LUT for each bit of a [`Signal`].
    pub struct RegisterReader(bits: u32) {
        /// How the register reads.
        pub format: Format<In>,
        pub register: Register<In> = Register::new(bits),
        pub cell: Cell<Out> = Cell::new(bits),
        site: Word<Local> = Signal::BITS,
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
        _code_bits: usize = Signal::BITS as usize,
    }
}

impl Logic for RegisterReader {
    #[hdl_gen]
    fn update(&mut self) {
        self.cell.value.next = self.register.value.val();
        self.cell.null.next = !self.register.known.val() & !self.format.zeroed.val();
        self.cell.fault.next = self.register.fault.val();
        self.site.next = self.format.site.val();
        if self.register.guard.val().any() {
            self.cell.fault.next = true;
            self.cell.value.next = ((self.register.value.val() >> self._code_bits) << self._code_bits)
                | (self.site.val() << self._cause_bits)
                | Cause::Overflow;
        }
    }
}

module! {
    /// Two cycles after `valid`, `after` is `before` with the [`Update`] made on it.
    ///
    /// An update a cycle. Costs an adder, a comparator and a multiplexer.
    pub struct RegisterUpdater(engine: &Engine) {
        /// An update starts.
        pub valid: Flag<In>,
        /// Which.
        pub action: Choice<In, Update>,
        /// The number, within its pattern, of the variable that takes the row.
        pub variable: Word<In> = engine.pattern_variable_bits(),
        /// The row's word for this register.
        pub operand: Cell<In> = Cell::new(engine.width()),
        /// The parent's register.
        pub before: Register<In> = Register::new(engine.width()),
        /// The successor's.
        pub after: Register<Out> = Register::new(engine.width()),

        combining: Flag<Control>,
        operation: Choice<Reg, Update>,
        older: Register<Reg> = Register::new(engine.width()),
        newer: Cell<Reg> = Cell::new(engine.width()),
        sum: Word<Local> = engine.width(),
        newer_is_less: Flag<Local>,
        aggregates: Flag<Local>,
        wins: Flag<Local>,
        takes: Flag<Local>,
        combined: Register<Reg> = Register::new(engine.width()),
        _sign: usize = engine.word_bits - 1,
        _lost: usize = 1_usize << (GUARD_BITS - 1),
    }
}

impl Logic for RegisterUpdater {
    #[hdl_gen]
    fn update(&mut self) {
        // Counts become sums, and a label a replacement.
        self.combining.next = self.valid.val();
        if self.valid.val() {
            Signals::link(self.before.val(), &mut self.older);
            Signals::link(self.operand.val(), &mut self.newer);
            self.operation.next = self.action.val();
            if !self.operand.fault.val() {
                if self.operand.null.val() {
                    self.newer.value.next = 0.into();
                } else if self.action.val() == Update::Count {
                    self.newer.value.next = 1.into();
                }
            }
            if (self.action.val() == Update::Count) | (self.action.val() == Update::Tally) {
                self.operation.next = Update::Sum;
            }
            if self.action.val() == Update::Tally {
                self.newer.value.next = 1.into();
            }
            if self.action.val() == Update::Label {
                self.operation.next = Update::Replace;
                self.newer.value.next = self.variable.val();
            }
            if (self.action.val() == Update::Tally) | (self.action.val() == Update::Label) {
                self.newer.null.next = false;
                self.newer.fault.next = false;
            }
        }

        // An aggregate passes over NULLs, and keeps its first fault.
        self.sum.next = self.older.value.val() + self.newer.value.val();
        self.newer_is_less.next = self.newer.value.val().to_signed_bits() < self.older.value.val().to_signed_bits();
        self.aggregates.next = true;
        match self.operation.val() {
            Update::Sum => {}
            Update::First => {}
            Update::Last => self.wins.next = true,
            Update::Least => self.wins.next = self.newer_is_less.val(),
            Update::Greatest => self.wins.next = !self.newer_is_less.val(),
            _ => self.aggregates.next = false,
        }
        self.takes.next = (self.operation.val() == Update::Replace)
            | ((self.operation.val() == Update::Open) & !self.older.touched.val())
            | (self.aggregates.val()
                & !self.older.fault.val()
                & (self.newer.fault.val() | (!self.newer.null.val() & (!self.older.known.val() | self.wins.val()))));

        if self.combining.val() {
            Signals::link(self.older.val(), &mut self.combined);
            if self.takes.val() {
                self.combined.value.next = self.newer.value.val();
                self.combined.known.next = !self.newer.null.val();
                self.combined.fault.next = self.newer.fault.val();
                self.combined.touched.next = self.operation.val() == Update::Open;
                self.combined.guard.next = 0.into();
            } else if (self.operation.val() == Update::Sum)
                & !self.older.fault.val()
                & (self.older.guard.val() != self._lost)
            {
                self.combined.value.next = self.sum.val();
                if (!self.older.value.val() & !self.newer.value.val() & self.sum.val()).get_bit(self._sign) {
                    self.combined.guard.next = self.older.guard.val() + 1;
                } else if (self.older.value.val() & self.newer.value.val() & !self.sum.val()).get_bit(self._sign) {
                    self.combined.guard.next = self.older.guard.val() - 1;
                }
            }
        }
        Signals::link(self.combined.val(), &mut self.after);
    }
}
