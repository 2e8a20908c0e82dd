//! The sequencer's units: an ALU, a multiplier, a divider and the state.

use strum::VariantArray;
use weir_bitstreams::settings::sequencer::{Action, Mode, PLACE_BITS};
use weir_bitstreams::{Column, Engine, Opcode, Signal};
use weir_rtl::prelude::*;

use super::data_memory::DataMemory;
use super::division::Division;
use super::instruction::Instruction;
use super::issue::Decision;
use super::result::{Destination, Register, WriteBack};
use super::ticket::{Ticket, tickets};
use crate::fabric::{Cell, ValidDelay};
use crate::grid::{Alu, Multiply};

/// A bit for each opcode of a kind.
fn opcodes(is_of_kind: fn(Opcode) -> bool) -> Word<Fixed> {
    Word::fixed(64, Opcode::VARIANTS.iter().rev().fold(0, |bits, &opcode| bits << 1 | u64::from(is_of_kind(opcode))))
}

module! {
    /// Runs an issued instruction on the `operands` that come two cycles later. Two different instructions must be
    /// issued at least two cycles apart, and no two results may come in one cycle.
    ///
    /// An instruction a cycle. A `decision` or a result of the ALU comes 3 cycles after the issue, a product or a word of
    /// state 4 more, and a quotient [`Engine::divider_cycles`] more. Costs one unit of each kind.
    pub struct Execute(engine: &Engine) {
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// `issued` is to run for the token with the number `token`.
        pub valid: Flag<In>,
        pub issued: Instruction<In>,
        pub token: Word<In> = PLACE_BITS,
        /// That is its last token.
        pub last: Flag<In>,
        /// `a`, `b` and `c`.
        pub operands: Vec<Register<In>> = many(3, |_| Register::new(engine)),
        pub decision: Decision<Out>,
        pub write_back: WriteBack<Out> = WriteBack::new(engine),

        /// It comes a cycle before its operands, as the ALU needs.
        instruction: Instruction<Reg>,
        /// The issue, one and two cycles ago.
        stages: Vec<Decision<Control>> = many(2, |_| Decision::new()),
        opcode_code: Word<Local> = address_bits(Opcode::VARIANTS.len()),
        multiplies: Flag<Reg>,
        divides: Flag<Reg>,
        holds_state: Flag<Reg>,
        computes: Flag<Local>,
        /// The condition of a Select is a fault, and so is the result.
        cannot_select: Flag<Local>,
        site: Word<Local> = Signal::BITS,
        ticket: Ticket<Local>,
        alu: Alu = Alu::new(engine.width(), true),

        long: ValidDelay = ValidDelay::new(Column::LONG_CYCLES),
        long_tickets: Delay<Ticket<In>, Ticket<Out>> = tickets(Column::LONG_CYCLES),
        is_product: Delay<Flag<In>, Flag<Out>> = Delay::new(Column::LONG_CYCLES, Flag::default(), Flag::default()),
        /// The NULL or the fault that a product inherits.
        inherited: Delay<Cell<In>, Cell<Out>> = Delay::new(Column::LONG_CYCLES, Cell::new(Signal::BITS), Cell::new(Signal::BITS)),
        multiply: Multiply = Multiply::new(engine.width()),
        memory: DataMemory = DataMemory::new(engine),

        division: Division = Division::new(engine),

        decided: Decision<Control>,
        writing: Flag<Control>,
        destination: Destination<Reg>,
        result: Register<Reg> = Register::new(engine),
        /// The ALU leaves no time for a multiplexer, so its result has a register of its own.
        computed: Cell<Reg> = Cell::new(engine.width()),
        is_computed: Flag<Reg>,
        multiplying: Word<Fixed> = opcodes(Opcode::multiplies),
        divisions: Word<Fixed> = opcodes(Opcode::divides),
        stateful: Word<Fixed> = opcodes(Opcode::holds_state),
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
    }
}

impl Logic for Execute {
    #[hdl_gen]
    fn update(&mut self) {
        self.stages[0].valid.next = self.valid.val() & (self.issued.action.val() != Action::Emit) & !self.clear.val();
        self.stages[0].token.next = self.token.val();
        self.stages[0].last.next = self.last.val();
        Signals::link(self.stages[0].val(), &mut self.stages[1]);
        self.opcode_code.next = self.issued.opcode.val().into();
        if self.valid.val() {
            Signals::link(self.issued.val(), &mut self.instruction);
            self.multiplies.next = self.multiplying.val().get_bit(self.opcode_code.val().index());
            self.divides.next = self.divisions.val().get_bit(self.opcode_code.val().index());
            self.holds_state.next = self.stateful.val().get_bit(self.opcode_code.val().index());
        }

        self.computes.next = self.stages[1].valid.val() & (self.instruction.action.val() == Action::Compute);
        self.site.next = self.instruction.site.val();
        self.ticket.site_code.next = self.site.val() << self._cause_bits;
        self.ticket.opcode.next = self.instruction.opcode.val();
        self.ticket.partial.next = self.instruction.partial.val();
        self.ticket.destination.token.next = self.stages[1].token.val();
        self.ticket.destination.raises.next = self.instruction.raises.val();
        Signals::link(self.instruction.operands[3].val(), &mut self.ticket.destination.target);
        if self.instruction.operands[3].mode.val() == Mode::Vector {
            self.ticket.destination.target.address.next =
                self.instruction.operands[3].address.val() + self.stages[1].token.val();
        }

        // The ALU also decides.
        self.alu.opcode.next = self.instruction.opcode.val();
        self.alu.site_code.next = self.ticket.site_code.val();
        Signals::link(self.operands[0].cell.val(), &mut self.alu.a);
        Signals::link(self.operands[1].cell.val(), &mut self.alu.b);
        self.alu.picks_a.next = !self.operands[2].cell.null.val() & self.operands[2].cell.value.val().get_bit(0);
        self.cannot_select.next = (self.instruction.opcode.val() == Opcode::Select) & self.operands[2].cell.fault.val();
        Signals::link(self.stages[1].val(), &mut self.decided);
        self.decided.valid.next = self.stages[1].valid.val() & !self.computes.val();
        self.decided.otherwise.next = self.operands[2].cell.value.val();
        self.decided.holds.next = self.alu.holds.val() & !self.cannot_select.val();
        if self.instruction.opcode.val() == Opcode::BitAnd {
            self.decided.holds.next = (self.operands[0].cell.value.val() & self.operands[1].cell.value.val()).any();
        }
        Signals::link(self.decided.val(), &mut self.decision);

        // Products and state take the same time.
        self.long.entry.next = self.computes.val() & (self.multiplies.val() | self.holds_state.val());
        Signals::link(self.ticket.val(), &mut self.long_tickets.entry);
        self.is_product.entry.next = self.multiplies.val();
        Signals::link(self.alu.result.val(), &mut self.inherited.entry);
        self.multiply.a.next = self.operands[0].cell.value.val();
        self.multiply.b.next = self.operands[1].cell.value.val();
        self.multiply.opcode.next = self.long_tickets.exit.opcode.val();
        self.multiply.site_code.next = self.long_tickets.exit.site_code.val();
        Signals::link(self.inherited.exit.val(), &mut self.multiply.inherited);
        self.memory.valid.next = self.computes.val() & self.holds_state.val();
        Signals::link(self.instruction.val(), &mut self.memory.instruction);
        Signals::link(self.operands.val(), &mut self.memory.operands);
        self.memory.partial.next = self.long_tickets.exit.partial.val();
        self.memory.site_code.next = self.long_tickets.exit.site_code.val();

        self.division.valid.next = self.computes.val() & self.divides.val();
        Signals::link(self.ticket.val(), &mut self.division.ticket);
        Signals::link(self.operands.val(), &mut self.division.operands);

        // One unit at most has a result.
        self.writing.next = true;
        self.result.guard.next = 0.into();
        Signals::link(self.operands[2].cell.val(), &mut self.result.cell);
        Signals::link(self.alu.result.val(), &mut self.computed);
        self.is_computed.next = false;
        if self.division.has_result.val() {
            Signals::link(self.division.destination.val(), &mut self.destination);
            Signals::link(self.division.result.val(), &mut self.result.cell);
        } else if self.long.exit.val() {
            Signals::link(self.long_tickets.exit.destination.val(), &mut self.destination);
            Signals::link(self.memory.result.val(), &mut self.result);
            if self.is_product.exit.val() {
                self.result.guard.next = 0.into();
                Signals::link(self.multiply.result.val(), &mut self.result.cell);
            }
        } else if self.computes.val() & !self.long.entry.val() & !self.divides.val() {
            Signals::link(self.ticket.destination.val(), &mut self.destination);
            self.is_computed.next = !self.cannot_select.val();
        } else {
            self.writing.next = false;
        }
        self.write_back.valid.next = self.writing.val();
        Signals::link(self.destination.val(), &mut self.write_back.destination);
        Signals::link(self.result.val(), &mut self.write_back.result);
        if self.is_computed.val() {
            Signals::link(self.computed.val(), &mut self.write_back.result.cell);
        }

        if self.clear.val() {
            self.long.clear.next = true;
            self.division.clear.next = true;
            self.stages[1].valid.next = false;
            self.decided.valid.next = false;
            self.writing.next = false;
        }
    }
}
