//! Code generation: translates the nodes that lie in the sequencer into its program. `docs/sequencer.md` has the method.
//!
//! Operations become the *vector part*, which has no loop and runs on a batch of tokens at once. Nodes that make tokens
//! or keep keys, and all that follow them, become the *scalar part*. That takes one token through its nodes in the order
//! of a chain, and a node that makes a token *calls* the rest of the chain for it.
//!
//! [`translator`], [`tags`] and [`code`] are what the translations share, and [`node`] has a file for each kind of node.
//! The other files are the pass's stages, in the order [`order`], [`parts`], [`memory`], [`registers`] and [`timing`].

mod code;
mod memory;
mod node;
mod order;
mod parts;
mod registers;
mod tags;
mod timing;
mod translator;

use weir_bitstreams::settings::sequencer::Instruction;

use crate::ir::{PlacedGraph, Program};
use crate::refusal::{Refusal, Result};

/// `None` if nothing lies in the sequencer. State that the placement's earlier program has stays where it is.
pub fn generate(placed: PlacedGraph) -> Result<Option<Program>> {
    let order = order::Order::of(placed);
    let Some(&last) = order.vector.iter().chain(&order.scalar).max() else { return Ok(None) };
    let span = placed.graph[last].origin.span;

    // A first translation finds out what state each node asks for.
    let requests = parts::translate(placed, &order, &Program::default()).requests;
    let mut program = memory::allocate(placed, &requests, span)?;
    let translation = parts::translate(placed, &order, &program);
    let free = placed.engine.instructions - Instruction::FIRST_ADDRESS;
    Refusal::within(span, "instructions in the sequencer", translation.code.instructions.len(), free, "instructions")?;

    program = Program { allocations: program.allocations, rooms: program.rooms, ..translation.program };
    registers::allocate(placed.engine, translation.code, &mut program, span)?;
    timing::add_waits(placed.engine, &mut program.instructions);
    Ok(Some(program))
}
