//! The sequencer's units: an ALU, a multiplier, a divider, the state and floating point.

use weir_bitstreams::settings::sequencer::{Action, PLACE_BITS};
use weir_bitstreams::{Column, Engine, Opcode, Signal};
use weir_rtl::prelude::*;

use super::data_memory::DataMemory;
use super::decode::Decode;
use super::division::Division;
use super::floating_point::FloatingPoint;
use super::groups::GroupFinder;
use super::instruction::Instruction;
use super::issue::Decision;
use super::result::{Register, Results, WriteBack};
use super::ticket::{Ticket, tickets};
use crate::fabric::{Cell, ValidDelay};
use crate::grid::{Alu, Multiply};

module! {
    /// Runs an issued instruction on the `operands` that come two cycles later. Two different instructions must be
    /// issued at least two cycles apart, and no two results may come in one cycle.
    ///
    /// An instruction a cycle. A `decision` or a result of the ALU comes 3 cycles after the issue, a product or a word of
    /// state 4 more, and a quotient [`Engine::divider_cycles`] more. Floating point adds 5 to the first two. Costs one unit of
    /// each kind.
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

        decode: Decode,
        has_shared_bit: Flag<Local>,
        finder: GroupFinder,
        /// The condition of a Select is a fault, and so is the result.
        cannot_select: Flag<Local>,
        alu: Alu = Alu::new(engine.width(), true),

        long: ValidDelay = ValidDelay::new(Column::LONG_CYCLES),
        long_tickets: Delay<Ticket<In>, Ticket<Out>> = tickets(Column::LONG_CYCLES),
        is_product: Delay<Flag<In>, Flag<Out>> = Delay::new(Column::LONG_CYCLES, Flag::default(), Flag::default()),
        /// The NULL or the fault that a product inherits.
        inherited: Delay<Cell<In>, Cell<Out>> = Delay::new(Column::LONG_CYCLES, Cell::new(Signal::BITS), Cell::new(Signal::BITS)),
        multiply: Multiply = Multiply::new(engine.width()),
        memory: DataMemory = DataMemory::new(engine),

        division: Division = Division::new(engine),
        floating: Vec<FloatingPoint> = many(usize::from(engine.word_bits == 64), |_| FloatingPoint::new()),
        /// What leaves the multiplier or the state goes on to the floating-point unit.
        is_late_float: Flag<Local>,

        decided: Decision<Control>,
        results: Results = Results::new(engine),
    }
}

impl Logic for Execute {
    #[hdl_gen]
    fn update(&mut self) {
        self.decode.clear.next = self.clear.val();
        self.decode.valid.next = self.valid.val();
        Signals::link(self.issued.val(), &mut self.decode.issued);
        self.decode.token.next = self.token.val();
        self.decode.last.next = self.last.val();

        // The ALU also decides.
        self.alu.opcode.next = self.decode.alu_opcode.val();
        self.alu.site_code.next = self.decode.ticket.site_code.val();
        Signals::link(self.operands[0].cell.val(), &mut self.alu.a);
        Signals::link(self.operands[1].cell.val(), &mut self.alu.b);
        self.alu.picks_a.next = !self.operands[2].cell.null.val() & self.operands[2].cell.value.val().get_bit(0);
        self.cannot_select.next = self.decode.selects.val() & self.operands[2].cell.fault.val();
        Signals::link(self.decode.stage.val(), &mut self.decided);
        self.decided.valid.next = self.decode.stage.valid.val() & !self.decode.computes.val() & !self.clear.val();
        self.decided.otherwise.next = self.operands[2].cell.value.val();
        self.decided.holds.next = self.alu.holds.val() & !self.cannot_select.val();
        if self.decode.instruction.opcode.val() == Opcode::BitAnd {
            self.has_shared_bit.next = (self.operands[0].cell.value.val() & self.operands[1].cell.value.val()).any();
            self.decided.holds.next = self.has_shared_bit.val();
        }
        self.finder.clear.next = self.clear.val();
        self.finder.hash.next = self.operands[0].cell.value.val();
        self.finder.last.next = self.decode.stage.last.val();
        if self.decode.instruction.action.val() == Action::Group {
            self.finder.valid.next = self.decode.stage.valid.val();
            self.decided.holds.next = self.finder.starts.val();
        }
        Signals::link(self.decided.val(), &mut self.decision);

        self.long.entry.next = self.decode.computes.val() & self.decode.is_long.val();
        Signals::link(self.decode.ticket.val(), &mut self.long_tickets.entry);
        self.is_product.entry.next = self.decode.multiplies.val();
        Signals::link(self.alu.result.val(), &mut self.inherited.entry);
        self.multiply.a.next = self.operands[0].cell.value.val();
        self.multiply.b.next = self.operands[1].cell.value.val();
        self.multiply.opcode.next = self.long_tickets.exit.opcode.val();
        self.multiply.site_code.next = self.long_tickets.exit.site_code.val();
        Signals::link(self.inherited.exit.val(), &mut self.multiply.inherited);
        self.memory.valid.next = self.decode.computes.val() & self.decode.holds_state.val();
        Signals::link(self.decode.instruction.val(), &mut self.memory.instruction);
        Signals::link(self.operands.val(), &mut self.memory.operands);
        self.memory.partial.next = self.long_tickets.exit.partial.val();
        self.memory.site_code.next = self.long_tickets.exit.site_code.val();

        self.division.valid.next = self.decode.computes.val() & self.decode.divides.val();
        Signals::link(self.decode.ticket.val(), &mut self.division.ticket);
        Signals::link(self.operands.val(), &mut self.division.operands);

        for i in 0..self.floating.len() {
            self.floating[i].clear.next = self.clear.val();
            self.floating[i].valid.next = self.decode.computes.val() & self.decode.starts_float.val();
            Signals::link(self.decode.ticket.val(), &mut self.floating[i].ticket);
            Signals::link(self.operands[0].cell.val(), &mut self.floating[i].a);
            self.floating[i].b.next = self.operands[1].cell.value.val();
            Signals::link(self.alu.result.val(), &mut self.floating[i].inherited);
            if self.decode.is_float.val() {
                self.multiply.a.next = self.floating[i].factors[0].val();
                self.multiply.b.next = self.floating[i].factors[1].val();
            }
            self.floating[i].accumulates.next = self.memory.valid.val() & self.decode.is_float.val();
            self.floating[i].address.next = self.memory.address.val();
            self.is_late_float.next = (self.long_tickets.exit.opcode.val() == Opcode::FloatMultiply)
                | (self.long_tickets.exit.opcode.val() == Opcode::FloatSum);
            self.floating[i].late.next = self.long.exit.val() & self.is_late_float.val();
            Signals::link(self.long_tickets.exit.val(), &mut self.floating[i].late_ticket);
            Signals::link(self.inherited.exit.val(), &mut self.floating[i].late_inherited);
            self.floating[i].low.next = self.multiply.low.val();
            self.floating[i].high.next = self.multiply.high.val();
            Signals::link(self.memory.result.cell.val(), &mut self.floating[i].stored);
            self.memory.stores.next = self.floating[i].stores.val();
            self.memory.closes.next = self.floating[i].closes.val();
            self.memory.place.next = self.floating[i].place.val();
            Signals::link(self.floating[i].sum.val(), &mut self.memory.sum);
            self.results.long[2].valid.next = self.floating[i].has_result.val();
            Signals::link(self.floating[i].destination.val(), &mut self.results.long[2].destination);
            Signals::link(self.floating[i].result.val(), &mut self.results.long[2].result.cell);
        }

        // One unit at most has a result.
        self.results.clear.next = self.clear.val();
        self.results.has_short.next = self.decode.computes.val() & self.decode.is_short.val();
        Signals::link(self.decode.ticket.destination.val(), &mut self.results.short_destination);
        Signals::link(self.alu.result.val(), &mut self.results.short);
        self.results.takes_third.next =
            self.cannot_select.val() | (self.has_shared_bit.val() & !self.operands[2].cell.null.val());
        Signals::link(self.operands[2].cell.val(), &mut self.results.third);
        self.results.long[0].valid.next = self.long.exit.val() & !self.is_late_float.val();
        Signals::link(self.long_tickets.exit.destination.val(), &mut self.results.long[0].destination);
        Signals::link(self.memory.result.val(), &mut self.results.long[0].result);
        if self.is_product.exit.val() {
            self.results.long[0].result.guard.next = 0.into();
            Signals::link(self.multiply.result.val(), &mut self.results.long[0].result.cell);
        }
        self.results.long[1].valid.next = self.division.has_result.val();
        Signals::link(self.division.destination.val(), &mut self.results.long[1].destination);
        Signals::link(self.division.result.val(), &mut self.results.long[1].result.cell);
        Signals::link(self.results.write_back.val(), &mut self.write_back);
        self.long.clear.next = self.clear.val();
        self.division.clear.next = self.clear.val();
    }
}
