//! The sequencer: a small vector processor for what finds no unit or block. `docs/sequencer.md` explains it.
//!
//! ```text
//! ─► token ring ───────────────────────────────────────────────►
//!      ▲  │ slots           batcher ─► issue ◄─ program memory
//!      │  ▼                              │
//!      │ operand fetch ◄─────────────────┘
//!      │  │   ▲ registers
//!      │  ▼   │
//!      └ execute
//! ```

mod accumulation;
mod batcher;
mod data_memory;
mod decode;
mod division;
mod execute;
mod floating_point;
mod groups;
mod instruction;
mod issue;
mod operand_fetch;
mod result;
mod ticket;
mod token_ring;

use weir_bitstreams::settings::sequencer::{Action, Instruction, Mode};
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use self::batcher::Batcher;
use self::execute::Execute;
use self::instruction::ProgramMemory;
use self::issue::Issue;
use self::operand_fetch::{OperandFetch, RegisterWrite};
use self::token_ring::TokenRing;
use crate::fabric::{FromSwitch, ToSwitch};

module! {
    /// A block that runs its program on the tokens that its settings name, a batch at a time, and keeps all tokens in
    /// order. Stalls change which tokens share a batch, and never what becomes of one.
    ///
    /// Other tokens pass at one a cycle, with a latency of 3. An instruction takes a cycle for each of its tokens, and
    /// at least one more. Costs one unit of each kind, the ring in LUT RAM, and block RAM for the program, three copies
    /// of the registers and the state.
    pub struct Sequencer(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        batcher: Batcher = Batcher::new(engine),
        ring: TokenRing = TokenRing::new(engine),
        program: ProgramMemory = ProgramMemory::new(engine, &Instruction::new(engine)),
        issue: Issue,
        /// For `a`, `b` and `c`.
        fetches: Vec<OperandFetch> = many(3, |_| OperandFetch::new(engine)),
        execute: Execute = Execute::new(engine),
        write: RegisterWrite<Local> = RegisterWrite::new(engine),
        emits: Flag<Local>,
    }
}

impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.from_switch.val(), &mut self.batcher.from_switch);
        self.to_switch.ready.next = self.batcher.takes.val();
        self.batcher.cause.next = self.ring.exit.cause.val();
        self.batcher.finishes.next = self.issue.finishes.val();
        self.batcher.chosen.next = self.issue.chosen.val();

        self.ring.launch.next = self.batcher.launch.val();
        self.ring.push.next = self.batcher.takes.val();
        Signals::link(self.from_switch.token.val(), &mut self.ring.entry);
        self.ring.free.next = self.batcher.free.val();
        self.ring.first.next = self.batcher.first.val();
        self.ring.oldest.next = self.batcher.oldest.val();
        self.ring.generation.next = self.batcher.generation.val();

        // Issue instructions, fetch their operands and run them.
        self.issue.clear.next = !self.from_switch.enabled.val();
        self.issue.launch.next = self.batcher.launch.val();
        self.issue.entry.next = self.batcher.entry.val();
        self.issue.members.next = self.batcher.members.val();
        self.issue.has_room.next = self.from_switch.has_room.val();
        Signals::link(self.from_switch.bus.val(), &mut self.program.bus);
        self.program.read.next = self.issue.read.val();
        self.program.address.next = self.issue.address.val();
        Signals::link(self.program.instruction.val(), &mut self.issue.fetched);

        self.ring.reads.next = self.issue.valid.val();
        self.ring.token.next = self.issue.token.val();
        for i in 0..self.fetches.len() {
            self.fetches[i].valid.next = self.issue.valid.val();
            self.fetches[i].token.next = self.issue.token.val();
            Signals::link(self.issue.instruction.operands[i].val(), &mut self.fetches[i].operand);
            Signals::link(self.write.val(), &mut self.fetches[i].write);
            Signals::link(self.fetches[i].fetched.val(), &mut self.execute.operands[i]);
            if i < 2 {
                Signals::link(self.issue.instruction.operands[i].val(), &mut self.ring.operands[i]);
                Signals::link(self.ring.slots[i].val(), &mut self.fetches[i].slot);
            }
        }
        self.execute.clear.next = !self.from_switch.enabled.val();
        self.execute.valid.next = self.issue.valid.val();
        Signals::link(self.issue.instruction.val(), &mut self.execute.issued);
        self.execute.token.next = self.issue.token.val();
        self.execute.last.next = self.issue.last.val();
        Signals::link(self.execute.decision.val(), &mut self.issue.decision);

        // A load writes its constants through the same port as the results.
        Signals::link(self.execute.write_back.val(), &mut self.ring.write_back);
        self.write.valid.next = self.execute.write_back.valid.val()
            & ((self.execute.write_back.destination.target.mode.val() == Mode::Vector)
                | (self.execute.write_back.destination.target.mode.val() == Mode::Scalar));
        self.write.address.next = self.execute.write_back.destination.target.address.val();
        Signals::link(self.execute.write_back.result.val(), &mut self.write.data);
        if self.program.writes_constant.val() {
            self.write.valid.next = true;
            self.write.address.next = self.program.written.val();
            self.write.data.cell.value.next = self.from_switch.bus.data.val();
            self.write.data.cell.null.next = false;
            self.write.data.cell.fault.next = false;
            self.write.data.guard.next = 0.into();
        }

        // A token that has failed makes no more rows.
        self.emits.next = self.issue.valid.val() & (self.issue.instruction.action.val() == Action::Emit);
        self.to_switch.reserve.next = self.batcher.sends.val() | self.issue.reserve.val();
        self.to_switch.cancel.next = self.emits.val() & self.ring.has_failed.val();
        self.to_switch.valid.next = self.batcher.sends.val() | (self.emits.val() & !self.ring.has_failed.val());
        Signals::link(self.ring.exit.val(), &mut self.to_switch.token);
        if self.emits.val() {
            self.to_switch.token.cause.next = Cause::Row;
        }
    }
}

#[cfg(test)]
mod tests;
