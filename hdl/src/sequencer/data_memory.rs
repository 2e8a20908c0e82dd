//! The sequencer's state.

use weir_bitstreams::settings::POSITION_BITS;
use weir_bitstreams::settings::sequencer::StateAddress;
use weir_bitstreams::{Engine, Opcode, Signal};
use weir_rtl::prelude::*;

use super::instruction::Instruction;
use super::result::Register;
use crate::fabric::Cell;
use crate::grid::{Access, StateOperand, StateRam, Total};

bundle! {
    /// What the later stages need of an instruction.
    struct Combination<R>() {
        opcode: Choice<R, Opcode>,
        stores_operand: Flag<R>,
        cycle_top: Word<R> = POSITION_BITS,
        cycle_restart: Word<R> = POSITION_BITS,
    }
}

module! {
    /// Does what a state unit does, on the word at `c + base`. A Cycle goes from `a` back to `b`. A faulty `a` is
    /// stored as a lost sum, which a `partial` read gives back as that fault. A FloatSum only reads, and `stores` later.
    ///
    /// An access a cycle, with a latency of 4. Costs a [`StateRam`] of `sequencer_words`.
    pub struct DataMemory(engine: &Engine) {
        /// `instruction` runs on `operands`.
        pub valid: Flag<In>,
        pub instruction: Instruction<In>,
        /// `a`, `b` and `c`.
        pub operands: Vec<Register<In>> = many(3, |_| Register::new(engine)),
        /// With `result`: the instruction's `partial`.
        pub partial: Flag<In>,
        /// With `result`: its [`Signal`], without a cause.
        pub site_code: Word<In> = Signal::BITS,
        pub result: Register<Out> = Register::new(engine),
        /// That of the `instruction`.
        pub address: Word<Out> = StateAddress::BITS,
        /// While the `instruction` is still that FloatSum: `sum` is written to `place`, or if it `closes` that word is emptied.
        pub stores: Flag<In>,
        pub closes: Flag<In>,
        pub place: Word<In> = StateAddress::WRITES,
        pub sum: Cell<In> = Cell::new(engine.width()),

        accumulates: Flag<Local>,
        difference: StateOperand = StateOperand::new(engine.width(), false),
        access: Access<Reg> = Access::new(address_bits(engine.sequencer_words)),
        operand: Total<Reg> = Total::new(engine.width()),
        combination: Delay<Combination<In>, Combination<Out>> = Delay::new(3, Combination::new(), Combination::new()),
        ram: StateRam = StateRam::new(engine, engine.sequencer_words),
        _writes: usize = StateAddress::WRITES as usize,
        _reads: usize = StateAddress::READS as usize,
        _clears: usize = StateAddress::CLEARS as usize,
        _closes: usize = StateAddress::CLOSES as usize,
    }
}

impl Logic for DataMemory {
    #[hdl_gen]
    fn update(&mut self) {
        self.address.next = self.operands[2].cell.value.val() + self.instruction.base.val();
        self.access.writes.next = self.valid.val() & self.address.val().get_bit(self._writes);
        self.access.reads.next = self.valid.val() & self.address.val().get_bit(self._reads);
        self.access.clears.next = self.valid.val() & self.address.val().get_bit(self._clears);
        self.accumulates.next = self.instruction.opcode.val() == Opcode::FloatSum;
        if self.accumulates.val() {
            self.access.writes.next = self.stores.val();
            self.access.reads.next = self.valid.val();
            self.access.clears.next = false;
        }

        Signals::link(self.operands[0].cell.val(), &mut self.difference.a);
        self.difference.a.null.next = self.operands[0].cell.null.val() & !self.operands[0].cell.fault.val();
        Signals::link(self.operands[1].cell.val(), &mut self.difference.b);
        self.difference.subtracts.next = !self.instruction.positioned.val();
        self.difference.counts.next = self.instruction.opcode.val() == Opcode::Count;
        if self.valid.val() {
            self.access.closes.next = self.address.val().get_bit(self._closes);
            self.access.to.next = self.address.val();
            self.access.from.next = self.address.val();
            self.access.finds_nothing.next = self.address.val().get_bit(self._clears);
            if self.instruction.positioned.val() {
                self.access.from.next = self.operands[1].cell.value.val() + self.instruction.base.val();
                self.access.finds_nothing.next = self.operands[1].cell.null.val();
            }
            Signals::link(self.difference.operand.val(), &mut self.operand);
            self.operand.guard.next = self.difference.operand.guard.val() | self.operands[0].guard.val();
            self.operand.lost.next = self.operands[0].cell.fault.val();
        }
        if self.stores.val() {
            self.access.closes.next = self.closes.val();
            self.access.to.next = self.place.val();
            self.operand.value.next = self.sum.value.val();
            self.operand.present.next = !self.sum.null.val();
            self.operand.guard.next = 0.into();
            self.operand.lost.next = false;
        }
        Signals::link(self.access.val(), &mut self.ram.access);
        Signals::link(self.operand.val(), &mut self.ram.operand);

        self.combination.entry.opcode.next = self.instruction.opcode.val();
        self.combination.entry.stores_operand.next = self.instruction.stores_operand.val() | self.accumulates.val();
        self.combination.entry.cycle_top.next = self.operands[0].cell.value.val();
        self.combination.entry.cycle_restart.next = self.operands[1].cell.value.val();
        self.ram.opcode.next = self.combination.exit.opcode.val();
        self.ram.stores_operand.next = self.combination.exit.stores_operand.val();
        self.ram.cycle_top.next = self.combination.exit.cycle_top.val();
        self.ram.cycle_restart.next = self.combination.exit.cycle_restart.val();

        self.ram.site_code.next = self.site_code.val();
        Signals::link(self.ram.result.val(), &mut self.result.cell);
        if self.partial.val() {
            self.result.cell.value.next = self.ram.total.value.val();
            self.result.cell.fault.next = self.ram.total.lost.val();
            self.result.guard.next = self.ram.total.guard.val();
        }
    }
}
