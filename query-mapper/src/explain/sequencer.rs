//! What the sequencer's program costs.

use std::collections::BTreeMap;

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::sequencer::{self, Action};

use crate::ir::{Instruction, NodeId, PlacedGraph, Program};

/// A run of the scalar part costs this beside its instructions: the token is launched, and then let go.
const LAUNCH_CYCLES: f64 = 2.0;

pub fn rate(placed: PlacedGraph, program: &Program) -> String {
    let mut text = format!("{} instructions on batches of up to {} rows", program.scalar, program.batch);
    if program.setup > program.scalar {
        text += &format!(", then {} on one row at a time", program.setup - program.scalar);
    }
    let everywhere = placed.placement.locations.keys().map(|&node| (node, 1.0)).collect();
    let all: f64 = cycles(placed, program, &everywhere, 1).values().sum();
    text + &format!(": about {all:.0} cycles for a row that needs them all. v and p are its own values and tags")
}

/// The cycles that each node's instructions take for a row of the input, and under `None` those of no node. `rates`
/// has the tokens that each acts on, and a row brings `beats` tokens.
///
/// Each instruction counts once, so a loop is taken to go round once, and no branch to be left out. All rows of a
/// recurrence are taken to have one key.
pub fn cycles(
    placed: PlacedGraph,
    program: &Program,
    rates: &BTreeMap<NodeId, f64>,
    beats: usize,
) -> BTreeMap<Option<NodeId>, f64> {
    let mut cycles = BTreeMap::new();
    let (vector, scalar) = program.instructions[..program.setup].split_at(program.scalar);
    for (part, tokens) in [(vector, (program.batch / beats).max(1)), (scalar, 1)] {
        let members = part.iter().filter_map(|instruction| rates.get(&instruction.node?).copied()).fold(0.0, f64::max);
        let (mut owner, mut in_loop) = (None, false);
        for (index, instruction) in part.iter().enumerate() {
            // One that only borrows an error's site goes with the instruction before it.
            owner =
                if instruction.node.is_none_or(|node| rates.contains_key(&node)) { instruction.node } else { owner };
            // The test for an operation's tokens is run on all.
            let rate = match owner {
                Some(node) if placed.graph[node].kind.block_kind().is_some() || !instruction.decides() => rates[&node],
                _ => members,
            };
            let together = if in_loop { 1 } else { tokens };
            let taken = until_next(instruction, part.get(index + 1), together) as f64;
            *cycles.entry(owner).or_default() += rate * taken / together as f64;
            in_loop = instruction.action == Action::Group || in_loop && instruction.action != Action::Next;
        }
        *cycles.entry(None).or_default() += members * LAUNCH_CYCLES / tokens as f64;
    }
    cycles
}

/// From an instruction's start to the next one's.
fn until_next(instruction: &Instruction, next: Option<&Instruction>, tokens: usize) -> usize {
    let tokens =
        if instruction.opcode == Opcode::FloatSum { tokens * sequencer::Instruction::FLOAT_CYCLES } else { tokens };
    let own = tokens + if instruction.decides() { sequencer::Instruction::DECISION_CYCLES } else { 1 };
    next.map_or(own, |next| own.max(tokens + next.after_end).max(next.after_start))
}
