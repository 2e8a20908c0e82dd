//! The sequencer's floating-point unit, and the ways into it.

use weir_bitstreams::settings::sequencer::{Instruction, StateAddress};
use weir_bitstreams::{Cause, Column, Opcode, Signal};
use weir_rtl::prelude::*;

use super::accumulation::Accumulation;
use super::result::Destination;
use super::ticket::Ticket;
use crate::fabric::{Cell, ValidDelay};
use crate::float::{EXPONENT_BITS, FloatUnit, Unpack};

bundle! {
    /// What travels beside an operation.
    struct Pending<R>() {
        destination: Destination<R>,
        /// Its `value` is the signal of the fault that it has inherited, or else of its own overflow.
        exception: Cell<R> = Cell::new(Signal::BITS),
        accumulates: Flag<R>,
    }
}

module! {
    /// Runs the floating-point opcodes of a 64-bit engine. A FloatMultiply and a FloatSum first pass the multiplier or the
    /// state, and come here `late`.
    ///
    /// An operation a cycle, with a latency of [`Instruction::FLOAT_CYCLES`]. Costs a [`FloatUnit`] and an [`Accumulation`].
    pub struct FloatingPoint {
        /// Forgets the operations in flight.
        pub clear: Flag<In>,
        /// `ticket` runs here at once.
        pub valid: Flag<In>,
        pub ticket: Ticket<In>,
        pub a: Cell<In> = Cell::new(64),
        pub b: Word<In> = 64,
        /// The NULL or the fault that it inherits.
        pub inherited: Cell<In> = Cell::new(Signal::BITS),
        /// The significands of `a` and `b`, for the multiplier.
        pub factors: Vec<Word<Out>> = many(2, |_| Word::new(64)),
        /// A FloatSum reads the word at `address`.
        pub accumulates: Flag<In>,
        pub address: Word<In> = StateAddress::BITS,

        /// `late_ticket` has its product, or its `stored` word.
        pub late: Flag<In>,
        pub late_ticket: Ticket<In>,
        pub late_inherited: Cell<In> = Cell::new(Signal::BITS),
        pub low: Word<In> = 64,
        pub high: Word<In> = 64,
        pub stored: Cell<In> = Cell::new(64),

        pub has_result: Flag<Out>,
        pub destination: Destination<Out>,
        pub result: Cell<Out> = Cell::new(64),
        /// `sum` goes back to the state at `place`, or if it `closes` that word is emptied.
        pub stores: Flag<Out>,
        pub closes: Flag<Out>,
        pub place: Word<Out> = StateAddress::WRITES,
        pub sum: Cell<Out> = Cell::new(64),

        parts: Vec<Unpack> = many(2, |_| Unpack::new()),
        exponent: Word<Local> = EXPONENT_BITS,
        exponents: Delay<Word<In>, Word<Out>> =
            Delay::new(Column::LONG_CYCLES, Word::new(EXPONENT_BITS), Word::new(EXPONENT_BITS)),
        accumulation: Accumulation,
        adds: Flag<Local>,
        unit: FloatUnit,
        running: ValidDelay = ValidDelay::new(Instruction::FLOAT_CYCLES),
        pending: Delay<Pending<In>, Pending<Out>> = Delay::new(Instruction::FLOAT_CYCLES, Pending::new(), Pending::new()),
        _code_bits: usize = Signal::BITS as usize,
    }
}

impl Logic for FloatingPoint {
    #[hdl_gen]
    fn update(&mut self) {
        self.parts[0].word.next = self.a.value.val();
        self.parts[1].word.next = self.b.val();
        for i in 0..2 {
            self.factors[i].next = self.parts[i].significand.val();
        }
        self.exponent.next = self.parts[0].exponent.val();
        self.exponents.entry.next = self.exponent.val() + self.parts[1].exponent.val();
        self.unit.product.low.next = self.low.val();
        self.unit.product.high.next = self.high.val();
        self.unit.product.exponent.next = self.exponents.exit.val() - 1075;

        self.adds.next = self.late.val() & (self.late_ticket.opcode.val() == Opcode::FloatSum);
        self.accumulation.starts.next = self.accumulates.val();
        self.accumulation.address.next = self.address.val();
        self.accumulation.adds.next = self.adds.val();
        Signals::link(self.stored.val(), &mut self.accumulation.stored);
        Signals::link(self.a.val(), &mut self.accumulation.operand);
        self.accumulation.has_sum.next = self.running.exit.val() & self.pending.exit.accumulates.val();
        Signals::link(self.sum.val(), &mut self.accumulation.sum);
        self.stores.next = self.accumulation.writes.val();
        self.closes.next = self.accumulation.closes.val();
        self.place.next = self.accumulation.destination.val();

        // At most one operation comes in a cycle.
        self.running.clear.next = self.clear.val();
        self.running.entry.next = self.valid.val() | self.late.val();
        self.unit.valid.next = self.running.entry.val();
        self.unit.opcode.next = self.ticket.opcode.val();
        self.unit.a.next = self.a.value.val();
        self.unit.b.next = self.b.val();
        Signals::link(self.ticket.destination.val(), &mut self.pending.entry.destination);
        Signals::link(self.inherited.val(), &mut self.pending.entry.exception);
        if !self.inherited.fault.val() {
            self.pending.entry.exception.value.next = self.ticket.site_code.val() | Cause::Overflow;
        }
        if self.late.val() {
            self.unit.opcode.next = self.late_ticket.opcode.val();
            Signals::link(self.late_ticket.destination.val(), &mut self.pending.entry.destination);
            Signals::link(self.late_inherited.val(), &mut self.pending.entry.exception);
            if self.adds.val() | !self.late_inherited.fault.val() {
                self.pending.entry.exception.value.next = self.late_ticket.site_code.val() | Cause::Overflow;
            }
        }
        if self.adds.val() {
            self.pending.entry.accumulates.next = true;
            self.pending.entry.exception.fault.next = false;
            self.pending.entry.exception.null.next =
                self.accumulation.older.null.val() & self.accumulation.newer.null.val();
            self.unit.a.next = self.accumulation.older.value.val();
            self.unit.b.next = self.accumulation.newer.value.val();
            if self.accumulation.older.null.val() {
                self.unit.a.next = 0.into();
            }
            if self.accumulation.newer.null.val() {
                self.unit.b.next = 0.into();
            }
        }

        self.sum.value.next = self.unit.result.val();
        self.sum.null.next = self.pending.exit.exception.null.val();
        self.has_result.next = self.running.exit.val();
        Signals::link(self.pending.exit.destination.val(), &mut self.destination);
        Signals::link(self.sum.val(), &mut self.result);
        if self.pending.exit.exception.fault.val() | (self.unit.overflows.val() & !self.sum.null.val()) {
            self.result.fault.next = true;
            self.result.value.next = ((self.sum.value.val() >> self._code_bits) << self._code_bits)
                | self.pending.exit.exception.value.val();
        }
    }
}
