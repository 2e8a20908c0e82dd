//! The waits between instructions. The sequencer has no interlock, so the program itself must keep an instruction from
//! reading a result too early, and from finishing before the one ahead of it.
//!
//! An instruction takes its tokens in consecutive cycles and in order. So a wait between the starts of two holds for
//! every token, and one that is right for a batch of one is right for all.

use std::collections::HashMap;

use weir_bitstreams::settings::sequencer::{self, Action};
use weir_bitstreams::{Engine, Opcode};

use crate::ir::{Argument, Instruction, NodeId, PlacedGraph, ValueId};

pub fn add_waits(engine: &Engine, instructions: &mut [Instruction]) {
    let mut ready: HashMap<Argument, usize> = HashMap::new();
    let (mut start, mut last_latency, mut last_cycles, mut token_ready) = (0, 0_usize, 0, 0);
    let mut follows_sum = false;
    for instruction in instructions {
        // A loop starts with a load, and the waits go on counting through its Next.
        let latency = sequencer::Instruction::latency(engine, instruction.opcode);
        if instruction.action == Action::Next {
            instruction.after_end = last_latency.saturating_sub(sequencer::Instruction::latency(engine, Opcode::Last));
            continue;
        }
        // A FloatSum takes its tokens slowly, and needs the state until its last is done.
        instruction.after_end = if follows_sum { last_latency + 1 } else { last_latency.saturating_sub(latency) };
        follows_sum = instruction.opcode == Opcode::FloatSum;
        let operands = instruction.operands.iter().filter_map(|operand| ready.get(operand).copied());
        let earliest = operands.chain((instruction.action == Action::Emit).then_some(token_ready)).max().unwrap_or(0);
        instruction.after_start = earliest.saturating_sub(start);
        start += instruction.after_start.max(instruction.after_end + 1).max(last_cycles);

        let in_token = start + latency + sequencer::Instruction::SLOT_DELAY;
        let writes_slot = matches!(instruction.target, Argument::Slot(..));
        if writes_slot || instruction.raises {
            token_ready = in_token;
        }
        if instruction.target != Argument::Null {
            ready.insert(instruction.target, if writes_slot { in_token } else { start + latency });
        }
        last_latency = latency;
        // A When has let all earlier results be written, so a jump needs no wait.
        last_cycles = 1 + if instruction.decides() { sequencer::Instruction::DECISION_CYCLES } else { 1 };
    }
}

/// When operations would start on a lone token, if each were one instruction.
pub struct Clock<'a> {
    placed: PlacedGraph<'a>,
    /// Of the latest.
    start: usize,
    latency: usize,
    ready: HashMap<ValueId, usize>,
}

impl<'a> Clock<'a> {
    pub fn new(placed: PlacedGraph<'a>) -> Self {
        Clock { placed, start: 0, latency: 0, ready: HashMap::new() }
    }

    /// Its start, and its latency.
    fn timing(&self, node: NodeId) -> (usize, usize) {
        let Some(operation) = self.placed.graph[node].kind.operation() else { return (self.start + 2, self.latency) };
        let latency = sequencer::Instruction::latency(self.placed.engine, operation.opcode);
        let operands = operation.operands().filter_map(|value| self.ready.get(&value).copied());
        (operands.fold(self.start + 1 + self.latency.saturating_sub(latency).max(1), usize::max), latency)
    }

    /// The cycles that it would wait, and that quicker operations would then wait for it.
    pub fn delay(&self, node: NodeId) -> usize {
        let (start, latency) = self.timing(node);
        start - self.start + latency.saturating_sub(self.latency)
    }

    pub fn issue(&mut self, node: NodeId) {
        (self.start, self.latency) = self.timing(node);
        self.ready
            .extend(self.placed.graph[node].kind.results().iter().map(|&value| (value, self.start + self.latency)));
    }
}
