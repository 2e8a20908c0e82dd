//! Keeps an issued instruction until its operands come, and works out which unit it is for.

use strum::VariantArray;
use weir_bitstreams::settings::sequencer::{Action, Mode, PLACE_BITS};
use weir_bitstreams::{Opcode, Signal};
use weir_rtl::prelude::*;

use super::instruction::Instruction;
use super::issue::Decision;
use super::ticket::Ticket;

/// A bit for each opcode of a kind.
fn opcodes(is_of_kind: fn(Opcode) -> bool) -> Word<Fixed> {
    Word::fixed(64, Opcode::VARIANTS.iter().rev().fold(0, |bits, &opcode| bits << 1 | u64::from(is_of_kind(opcode))))
}

module! {
    /// `stage`, `computes` and `ticket` come two cycles after the issue. The other outputs come after one, as the ALU
    /// needs, and hold until the next issue. Costs their registers.
    pub struct Decode {
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// `issued` is to run for the token with the number `token`.
        pub valid: Flag<In>,
        pub issued: Instruction<In>,
        pub token: Word<In> = PLACE_BITS,
        /// That is its last token.
        pub last: Flag<In>,
        pub instruction: Instruction<Out>,
        /// It is for the ALU alone, or else for the multiplier or the state, which take the same time.
        pub is_short: Flag<Out>,
        pub is_long: Flag<Out>,
        /// It goes straight to the floating-point unit.
        pub starts_float: Flag<Out>,
        pub selects: Flag<Out>,
        pub multiplies: Flag<Out>,
        pub divides: Flag<Out>,
        pub holds_state: Flag<Out>,
        pub is_float: Flag<Out>,
        /// To the ALU, whose NULL and fault it inherits, floating point looks like a product.
        pub alu_opcode: Choice<Out, Opcode>,
        pub stage: Decision<Out>,
        pub computes: Flag<Out>,
        pub ticket: Ticket<Out>,

        held: Instruction<Reg>,
        held_alu_opcode: Choice<Reg, Opcode>,
        /// The issue, one and two cycles ago.
        stages: Vec<Decision<Control>> = many(2, |_| Decision::new()),
        opcode_code: Word<Local> = address_bits(Opcode::VARIANTS.len()),
        kinds: Vec<Word<Fixed>> = [
            opcodes(|opcode| opcode.multiplies() || opcode == Opcode::FloatMultiply),
            opcodes(Opcode::divides),
            opcodes(Opcode::holds_state),
            opcodes(Opcode::is_float),
        ],
        is_of_kind: Vec<Flag<Reg>> = many(4, |_| Flag::default()),
        site: Word<Local> = Signal::BITS,
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
    }
}

impl Logic for Decode {
    #[hdl_gen]
    fn update(&mut self) {
        self.stages[0].valid.next = self.valid.val() & (self.issued.action.val() != Action::Emit) & !self.clear.val();
        self.stages[0].token.next = self.token.val();
        self.stages[0].last.next = self.last.val();
        Signals::link(self.stages[0].val(), &mut self.stages[1]);
        self.stages[1].valid.next = self.stages[0].valid.val() & !self.clear.val();
        self.opcode_code.next = self.issued.opcode.val().into();
        if self.valid.val() {
            Signals::link(self.issued.val(), &mut self.held);
            for i in 0..4 {
                self.is_of_kind[i].next = self.kinds[i].val().get_bit(self.opcode_code.val().index());
            }
            self.held_alu_opcode.next = self.issued.opcode.val();
            if self.kinds[3].val().get_bit(self.opcode_code.val().index()) {
                self.held_alu_opcode.next = Opcode::Multiply;
            }
        }
        Signals::link(self.held.val(), &mut self.instruction);
        self.multiplies.next = self.is_of_kind[0].val();
        self.divides.next = self.is_of_kind[1].val();
        self.holds_state.next = self.is_of_kind[2].val();
        self.is_float.next = self.is_of_kind[3].val();
        self.is_long.next = self.multiplies.val() | self.holds_state.val();
        self.is_short.next = !self.is_long.val() & !self.divides.val() & !self.is_float.val();
        self.starts_float.next = self.is_float.val() & !self.is_long.val();
        self.selects.next = self.held.opcode.val() == Opcode::Select;
        self.alu_opcode.next = self.held_alu_opcode.val();

        Signals::link(self.stages[1].val(), &mut self.stage);
        self.computes.next = self.stages[1].valid.val() & (self.held.action.val() == Action::Compute);
        self.site.next = self.held.site.val();
        self.ticket.site_code.next = self.site.val() << self._cause_bits;
        self.ticket.opcode.next = self.held.opcode.val();
        self.ticket.partial.next = self.held.partial.val();
        self.ticket.destination.token.next = self.stages[1].token.val();
        self.ticket.destination.raises.next = self.held.raises.val();
        Signals::link(self.held.operands[3].val(), &mut self.ticket.destination.target);
        if self.held.operands[3].mode.val() == Mode::Vector {
            self.ticket.destination.target.address.next =
                self.held.operands[3].address.val() + self.stages[1].token.val();
        }
    }
}
