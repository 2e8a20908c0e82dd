//! All that a circuit remembers, apart from any simulator of it.

use serde::{Deserialize, Serialize};
use weir_rtl::netlist::Netlist;

use crate::interpreter::Interpreter;
use crate::{Error, Result};

/// A circuit's inputs, registers and memories between two cycles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub(crate) inputs: Vec<u64>,
    cells: Vec<u64>,
    /// Each up to its last word that is not zero.
    memories: Vec<Vec<u64>>,
}

impl State {
    /// `newer` are the cells that compiled code has taken over from the interpreter.
    pub(crate) fn of(
        netlist: &Netlist,
        inputs: &[u64],
        interpreter: &Interpreter,
        newer: impl Iterator<Item = (usize, u64)>,
    ) -> Self {
        let mut cells = interpreter.model.cells.clone();
        newer.for_each(|(cell, value)| cells[cell] = value);
        let memories = netlist.memories.iter().enumerate();
        let memories = memories.map(|(index, memory)| interpreter.memories.contents(index, memory.depth)).collect();
        State { inputs: inputs.to_vec(), cells, memories }
    }

    pub(crate) fn restore(&self, netlist: &Netlist, inputs: &mut [u64], interpreter: &mut Interpreter) -> Result<()> {
        let memories = || self.memories.iter().zip(&netlist.memories);
        let lengths = [inputs.len(), interpreter.model.cells.len(), netlist.memories.len()];
        if lengths != [self.inputs.len(), self.cells.len(), self.memories.len()]
            || memories().any(|(words, memory)| words.len() > memory.depth)
        {
            return Err(Error::ForeignState);
        }
        inputs.copy_from_slice(&self.inputs);
        for (index, (words, memory)) in memories().enumerate() {
            for address in 0..words.len().max(interpreter.memories.contents(index, memory.depth).len()) {
                interpreter.memories.write(index, address as u64, words.get(address).copied().unwrap_or(0));
            }
        }
        interpreter.resume(self.cells.iter().copied().enumerate());
        Ok(())
    }
}
