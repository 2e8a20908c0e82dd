//! Runs a whole design with no compilation, computing only what follows from a change.

use weir_rtl::netlist::{Netlist, NodeId, Op};

use crate::Ports;
use crate::activity::{Activity, Item};
use crate::design::Design;
use crate::memories::Memories;

pub(crate) struct Interpreter {
    pub design: Design,
    pub memories: Memories,
    /// Every node's value, as of the last [`settle`](Self::settle).
    pub values: Vec<u64>,
    activity: Activity,
    /// Each input node, with its slot.
    input_nodes: Vec<(NodeId, usize)>,
    /// The inputs that `values` follow from.
    seen_inputs: Vec<u64>,
}

impl Interpreter {
    pub fn new(netlist: &Netlist, ports: &Ports, inputs: &[u64]) -> Self {
        let (design, memories) = (Design::new(netlist, ports), Memories::new(netlist));
        let mut activity = Activity::new(&design);
        activity.wake_state();
        let input_nodes = (0..).zip(&design.nodes).filter_map(|(id, node)| match node.op {
            Op::Input { word, .. } => Some((NodeId(id), word as usize)),
            _ => None,
        });
        let (input_nodes, values) = (input_nodes.collect(), design.values(inputs, &memories));
        Self { design, memories, values, activity, input_nodes, seen_inputs: inputs.to_vec() }
    }

    /// Brings every node up to date with the inputs and the state, and reports those that change.
    pub fn settle(&mut self, inputs: &[u64], mut changed: impl FnMut(NodeId)) {
        for &(id, slot) in &self.input_nodes {
            if inputs[slot] != self.seen_inputs[slot] {
                self.activity.wake(Item::Node(id));
            }
        }
        self.seen_inputs.copy_from_slice(inputs);
        while let Some(id) = self.activity.next_node() {
            let value = self.design.evaluate(self.design.nodes[id.index()], &self.values, inputs, &self.memories);
            if std::mem::replace(&mut self.values[id.index()], value) != value {
                self.activity.wake_readers(Item::Node(id));
                changed(id);
            }
        }
    }

    /// The clock edge, which must follow a [`settle`](Self::settle).
    pub fn clock(&mut self) {
        let (lines, rams) = self.activity.take_state();
        for index in lines {
            let line = &self.design.lines[index];
            let (next, cells) = (line.next(&self.values), &mut self.design.cells[line.cells.clone()]);
            let last = cells.len() - 1;
            let shown = cells[last];
            if last > 0 {
                cells.copy_within(..last, 1);
            }
            cells[0] = next;
            if cells[last] != shown {
                self.activity.wake_readers(Item::Line(index));
            }
            if cells.iter().any(|&cell| cell != next) {
                self.activity.wake(Item::Line(index));
            }
        }
        for index in rams {
            let [write, address, data] = self.design.rams[index].operands().map(|id| self.values[id.index()]);
            if write != 0 && self.memories.read(index, address) != data {
                self.memories.write(index, address, data);
                self.activity.wake_readers(Item::Ram(index));
            }
        }
    }

    /// Takes over from compiled code, which has written to the memories and gives these cells.
    pub fn resume(&mut self, cells: impl Iterator<Item = (usize, u64)>) {
        cells.for_each(|(cell, value)| self.design.cells[cell] = value);
        (0..self.design.lines.len()).for_each(|line| self.activity.wake_readers(Item::Line(line)));
        (0..self.design.rams.len()).for_each(|ram| self.activity.wake_readers(Item::Ram(ram)));
        self.activity.wake_state();
    }

    pub fn write_outputs(&self, slots: &mut [u64]) {
        self.design.outputs.iter().for_each(|output| slots[output.slot] = self.values[output.node.index()]);
    }

    /// A worklist of its own for an analysis of the design.
    pub fn worklist(&self) -> Activity {
        self.activity.clone()
    }
}
