//! An event-driven interpreter: it runs a whole model, and computes only what follows from a change.

use weir_rtl::netlist::{Netlist, NodeId, Op};

use crate::Ports;
use crate::memories::Memories;
use crate::model::Model;
use crate::worklist::{Item, Worklist};

pub(crate) struct Interpreter {
    pub model: Model,
    pub memories: Memories,
    /// Every node's value, as of the last [`settle`](Self::settle).
    pub values: Vec<u64>,
    worklist: Worklist,
    /// Each input node, with its slot.
    input_nodes: Vec<(NodeId, usize)>,
    /// The inputs that `values` follow from.
    seen_inputs: Vec<u64>,
}

impl Interpreter {
    pub fn new(netlist: &Netlist, ports: &Ports, inputs: &[u64], memories: Memories) -> Self {
        let model = Model::new(netlist, ports);
        let mut worklist = Worklist::new(&model);
        worklist.wake_state();
        let input_nodes = (0..).zip(&model.nodes).filter_map(|(id, node)| match node.op {
            Op::Input { word, .. } => Some((NodeId(id), word as usize)),
            _ => None,
        });
        let (input_nodes, values) = (input_nodes.collect(), model.values(inputs, &memories));
        Self { model, memories, values, worklist, input_nodes, seen_inputs: inputs.to_vec() }
    }

    /// Brings every node up to date with the inputs and the state, and reports those that change.
    pub fn settle(&mut self, inputs: &[u64], mut changed: impl FnMut(NodeId)) {
        for &(id, slot) in &self.input_nodes {
            if inputs[slot] != self.seen_inputs[slot] {
                self.worklist.wake(Item::Node(id));
            }
        }
        self.seen_inputs.copy_from_slice(inputs);
        while let Some(id) = self.worklist.next_node() {
            let value = self.model.evaluate(self.model.nodes[id.index()], &self.values, inputs, &self.memories);
            if std::mem::replace(&mut self.values[id.index()], value) != value {
                self.worklist.wake_readers(Item::Node(id));
                changed(id);
            }
        }
    }

    /// The clock edge, which must follow a [`settle`](Self::settle).
    pub fn clock(&mut self) {
        let (lines, rams) = self.worklist.take_state();
        for index in lines {
            let line = &mut self.model.lines[index];
            let (next, cells) = (line.next(&self.values), &mut self.model.cells[line.cells.clone()]);
            let last = cells.len() - 1;
            let shown = cells[last];
            if last > 0 {
                cells.copy_within(..last, 1);
            }
            cells[0] = next;
            line.is_rare &= shown == 0;
            if cells[last] != shown {
                self.worklist.wake_readers(Item::Line(index));
            }
            if cells.iter().any(|&cell| cell != next) {
                self.worklist.wake(Item::Line(index));
            }
        }
        for index in rams {
            let [write, address, data] = self.model.rams[index].operands().map(|id| self.values[id.index()]);
            if write != 0 && self.memories.read(index, address) != data {
                self.memories.write(index, address, data);
                self.worklist.wake_readers(Item::Ram(index));
            }
        }
    }

    /// Takes over from compiled code, which has written to the memories and gives these cells.
    pub fn resume(&mut self, cells: impl Iterator<Item = (usize, u64)>) {
        cells.for_each(|(cell, value)| self.model.cells[cell] = value);
        (0..self.model.lines.len()).for_each(|line| self.worklist.wake_readers(Item::Line(line)));
        (0..self.model.rams.len()).for_each(|ram| self.worklist.wake_readers(Item::Ram(ram)));
        self.worklist.wake_state();
    }

    pub fn write_outputs(&self, slots: &mut [u64]) {
        self.model.outputs.iter().for_each(|output| slots[output.slot] = self.values[output.node.index()]);
    }

    /// A worklist of its own for an analysis of the model.
    pub fn worklist(&self) -> Worklist {
        self.worklist.clone()
    }
}
