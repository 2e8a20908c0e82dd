//! The simulation model: the form of a circuit that the interpreter runs and every pass rewrites.
//!
//! It has a netlist's nodes, but only two kinds of state. A [`DelayLine`] stands for a register, a delay or one result of
//! a multiplier or divider, and a [`Ram`] for a memory. So the only leaves are `Const`, `Input` (whose `word` is a slot
//! of the circuit's inputs) and `Register` (the last cell of a delay line).

use std::ops::Range;

use rustc_hash::FxHashSet;
use weir_rtl::netlist::{Builder, Netlist, Node, NodeId, Op, divide, multiply};

use crate::Ports;
use crate::memories::{Array, Memories};

/// The byte of [`Model::ring_buffers`] that tells whether a rare flag has been set.
pub(crate) const ALARM: Array = Array { record: 0, offset: 0, word_bytes: 1, stride: 1 };

/// The input of a delay line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Node(NodeId),
    Product {
        factors: [NodeId; 2],
        high: bool,
    },
    /// The operands are the dividend's high word, its low word and the divisor.
    Division {
        operands: [NodeId; 3],
        remainder: bool,
    },
}

impl Source {
    pub fn operands(&self) -> &[NodeId] {
        match self {
            Self::Node(node) => std::slice::from_ref(node),
            Self::Product { factors, .. } => factors,
            Self::Division { operands, .. } => operands,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [NodeId] {
        match self {
            Self::Node(node) => std::slice::from_mut(node),
            Self::Product { factors, .. } => factors,
            Self::Division { operands, .. } => operands,
        }
    }
}

/// A shift register. On an edge its first cell takes the source and every other cell takes the one before.
#[derive(Clone, Debug)]
pub(crate) struct DelayLine {
    pub source: Source,
    /// If present, the line moves only when this bit is set.
    pub enable: Option<NodeId>,
    pub width: u32,
    /// Positions in [`Model::cells`].
    pub cells: Range<usize>,
    /// It is a rare flag, and has not been seen set.
    pub is_rare: bool,
}

impl DelayLine {
    /// What the first cell takes, given every node's value.
    pub fn next(&self, values: &[u64]) -> u64 {
        let value = |id: NodeId| values[id.index()];
        let pick = |(first, second), take_second| if take_second { second } else { first };
        match self.source {
            Source::Node(node) => value(node),
            Source::Product { factors: [a, b], high } => pick(multiply(value(a), value(b), self.width), high),
            Source::Division { operands: [high, low, divisor], remainder } => {
                pick(divide(value(high), value(low), value(divisor), self.width), remainder)
            }
        }
    }

    /// Whether compiled code keeps it in a fixed word, and not among the rotating registers.
    pub fn is_fixed(&self) -> bool {
        self.enable.is_some()
    }

    pub fn operands(&self) -> impl Iterator<Item = NodeId> {
        self.source.operands().iter().copied().chain(self.enable)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ram {
    pub write: NodeId,
    pub address: NodeId,
    pub data: NodeId,
    pub storage: Storage,
    /// Whether it is written even if nothing reads it.
    pub kept: bool,
}

impl Ram {
    pub fn operands(&self) -> [NodeId; 3] {
        [self.write, self.address, self.data]
    }

    /// The netlist's memory that it stands for.
    pub fn memory(&self) -> Option<usize> {
        if let Storage::Memory(memory) = self.storage { Some(memory) } else { None }
    }
}

/// Where a RAM's words are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Storage {
    /// In this memory of the netlist.
    Memory(usize),
    /// In [`Model::ring_buffers`], as are the alarm and the lookup tables. No word is read on the cycle that writes it.
    RingBuffer(Array),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub slot: usize,
    pub node: NodeId,
    /// If present, the output can have changed on the last edge only when this bit is set.
    pub enable: Option<NodeId>,
}

/// A circuit, with all its state but the netlist's memories.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub nodes: Vec<Node>,
    pub lines: Vec<DelayLine>,
    pub rams: Vec<Ram>,
    pub outputs: Vec<Output>,
    /// Cells that must stay up to date, each with the node that now holds its value.
    pub kept: Vec<(usize, NodeId)>,
    pub cells: Vec<u64>,
    /// Nodes to follow through the passes, each under its latest number. One that has been dropped is `None`.
    pub renumbered: Vec<Option<NodeId>>,
    /// The bytes that compilation adds: the alarm, ring buffers and lookup tables.
    pub ring_buffers: Vec<u8>,
}

impl Model {
    /// The netlist in its initial state. Nodes, registers and memories keep their numbers.
    pub fn new(netlist: &Netlist, ports: &Ports) -> Self {
        let ram = |(index, memory): (usize, &weir_rtl::netlist::Memory)| Ram {
            write: memory.write,
            address: memory.address,
            data: memory.data,
            storage: Storage::Memory(index),
            kept: memory.kept,
        };
        let output_words = netlist.outputs.iter().flat_map(|port| &port.words);
        let mut model = Self {
            nodes: Vec::new(),
            lines: Vec::with_capacity(
                netlist.registers.len()
                    + netlist.delays.len()
                    + 2 * (netlist.multipliers.len() + netlist.dividers.len()),
            ),
            rams: netlist.memories.iter().enumerate().map(ram).collect(),
            outputs: output_words.enumerate().map(|(slot, &node)| Output { slot, node, enable: None }).collect(),
            kept: Vec::new(),
            cells: Vec::new(),
            ring_buffers: Vec::new(),
            renumbered: Vec::new(),
        };
        let mut add = |source: Source, length, value| {
            model.add_line(source, netlist.width(source.operands()[0]), &vec![value; length])
        };
        for register in &netlist.registers {
            add(Source::Node(register.next), 1, register.initial);
        }
        let delays: Vec<_> =
            netlist.delays.iter().map(|delay| add(Source::Node(delay.input), delay.cycles, 0)).collect();
        let (mut products, mut divisions) = (Vec::new(), Vec::new());
        for unit in &netlist.multipliers {
            let factors = [unit.a, unit.b];
            products.push([false, true].map(|high| add(Source::Product { factors, high }, unit.latency, 0)));
        }
        for unit in &netlist.dividers {
            let operands = [unit.dividend_high, unit.dividend_low, unit.divisor];
            divisions
                .push([false, true].map(|remainder| add(Source::Division { operands, remainder }, unit.latency, 0)));
        }
        let kept = || netlist.registers.iter().enumerate().filter(|(_, register)| register.kept);
        model.nodes.reserve_exact(netlist.nodes.len() + kept().count());
        for &node in &netlist.nodes {
            let op = match node.op {
                Op::Input { port, word } => {
                    Op::Input { port, word: ports.inputs[port as usize].slots.start as u32 + word }
                }
                Op::Delayed(delay) => delays[delay as usize],
                Op::ProductLow(unit) => products[unit as usize][0],
                Op::ProductHigh(unit) => products[unit as usize][1],
                Op::Quotient(unit) => divisions[unit as usize][0],
                Op::Remainder(unit) => divisions[unit as usize][1],
                op => op,
            };
            model.nodes.push(Node { op, ..node });
        }
        for (line, register) in model.lines.iter_mut().zip(&netlist.registers) {
            line.is_rare = register.rare && line.width == 1;
        }
        for (index, _) in kept() {
            model.kept.push((index, NodeId(model.nodes.len() as u32)));
            model.nodes.push(Node { op: Op::Register(index as u32), width: model.lines[index].width });
        }
        model
    }

    /// Adds a line with these cells, and returns the operation that reads it.
    pub fn add_line(&mut self, source: Source, width: u32, cells: &[u64]) -> Op {
        let start = self.cells.len();
        self.cells.extend(cells);
        self.lines.push(DelayLine { source, enable: None, width, cells: start..self.cells.len(), is_rare: false });
        Op::Register(self.lines.len() as u32 - 1)
    }

    pub fn keep_all_state(&mut self) {
        for (index, line) in self.lines.iter().enumerate() {
            self.kept.push((line.cells.end - 1, NodeId(self.nodes.len() as u32)));
            self.nodes.push(Node { op: Op::Register(index as u32), width: line.width });
        }
        self.rams.iter_mut().for_each(|ram| ram.kept = true);
    }

    pub fn is_unset_rare_flag(&self, line: usize) -> bool {
        self.lines[line].is_rare && self.line_output(line) == 0
    }

    /// Sets the [`ALARM`] on an edge that sets any of these flags, even if they are folded to constants.
    pub fn watch(&mut self, flags: impl Iterator<Item = usize>) {
        let [address, data] = [0, 1].map(|bit| self.push(Op::Const(bit)));
        self.ring_buffers = vec![0; 8];
        for line in flags {
            // The copy shares the line's cell, and so hands its value back.
            let copy = self.lines[line].clone();
            let (write, node) = (copy.source.operands()[0], self.push(Op::Register(self.lines.len() as u32)));
            self.rams.push(Ram { write, address, data, storage: Storage::RingBuffer(ALARM), kept: true });
            self.kept.push((copy.cells.start, node));
            self.lines.push(copy);
        }
    }

    pub fn push(&mut self, bit: Op) -> NodeId {
        self.nodes.push(Node { op: bit, width: 1 });
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn op(&self, id: NodeId) -> Op {
        self.nodes[id.index()].op
    }

    /// These nodes and all that they read within a cycle, in order. The walk stops before any that is no part of it.
    pub fn cone(&self, mut work: Vec<NodeId>, is_part: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut found = FxHashSet::default();
        while let Some(id) = work.pop() {
            if is_part(id) && found.insert(id) {
                work.extend(self.op(id).operands());
            }
        }
        let mut cone = Vec::from_iter(found);
        cone.sort_unstable();
        cone
    }

    /// The value of a line's last cell.
    pub fn line_output(&self, line: usize) -> u64 {
        self.cells[self.lines[line].cells.end - 1]
    }

    /// A word of a RAM, if that is a lookup table.
    pub fn table_entry(&self, ram: u32, address: u64) -> Option<u64> {
        match self.rams[ram as usize] {
            Ram { storage: Storage::RingBuffer(array), write, .. } if self.op(write) == Op::Const(0) => {
                Some(array.read(&self.ring_buffers, address))
            }
            _ => None,
        }
    }

    /// A node's value, given those of the nodes before it.
    #[inline(always)]
    pub fn evaluate(&self, node: Node, values: &[u64], inputs: &[u64], memories: &Memories) -> u64 {
        match node.op {
            Op::Input { word, .. } => inputs[word as usize] & weir_rtl::netlist::mask(node.width),
            Op::Register(line) => self.line_output(line as usize),
            Op::Read { memory, address } => match self.rams[memory as usize].storage {
                Storage::Memory(memory) => memories.read(memory, values[address.index()]),
                Storage::RingBuffer(array) => array.read(&self.ring_buffers, values[address.index()]),
            },
            _ => node.evaluate(&self.nodes, |id| Some(values[id.index()])).expect("a model has no other leaves"),
        }
    }

    /// The value of every node.
    pub fn values(&self, inputs: &[u64], memories: &Memories) -> Vec<u64> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for &node in &self.nodes {
            values.push(self.evaluate(node, &values, inputs, memories));
        }
        values
    }

    /// Moves the nodes into a builder, so that a pass can add more, until [`close`](Self::close).
    ///
    /// Nodes are numbered anew. `replace` sees each old one, and may give another to stand for it.
    pub fn open(&mut self, mut replace: impl FnMut(&mut Builder, NodeId, Node) -> Option<NodeId>) -> Builder {
        self.rebuild(|builder, id, node, op| replace(builder, id, node).unwrap_or_else(|| builder.add(op, node.width)))
    }

    /// The same, but `add` makes each new node, from its operation on new nodes and its width.
    pub fn open_with(&mut self, mut add: impl FnMut(&mut Builder, Op, u32) -> NodeId) -> Builder {
        self.rebuild(|builder, _, node, op| add(builder, op, node.width))
    }

    fn rebuild(&mut self, mut add: impl FnMut(&mut Builder, NodeId, Node, Op) -> NodeId) -> Builder {
        let (mut builder, mut new) =
            (Builder::with_capacity(self.nodes.len()), Vec::<NodeId>::with_capacity(self.nodes.len()));
        for (id, node) in (0..).map(NodeId).zip(std::mem::take(&mut self.nodes)) {
            new.push(add(&mut builder, id, node, node.op.map(|id| new[id.index()])));
        }
        self.renumber_roots(&new);
        builder
    }

    /// Takes the nodes back, without the dead ones.
    pub fn close(&mut self, builder: Builder) {
        self.nodes = builder.finish();
        let cells = std::mem::take(&mut self.cells);
        *self = Model { cells, ..self.live_part(|id| self.nodes[id.index()], |ram| self.rams[ram].kept) };
    }

    /// All that an output, a kept cell or a kept RAM depends on, were the nodes and the kept RAMs these.
    pub fn live_part(&self, node: impl Fn(NodeId) -> Node, is_kept: impl Fn(usize) -> bool) -> Model {
        let (nodes, lines, rams) = self.live(|id| node(id).op, &is_kept);
        let [new_nodes, new_lines, new_rams] = [&nodes, &lines, &rams].map(|marks| ranks(marks));
        let new_nodes = Vec::from_iter(new_nodes.into_iter().map(NodeId));
        let renumber = |index: usize| {
            let Node { op, width } = node(NodeId(index as u32));
            let op = match op.map(|id| new_nodes[id.index()]) {
                Op::Register(line) => Op::Register(new_lines[line as usize]),
                Op::Read { memory, address } => Op::Read { memory: new_rams[memory as usize], address },
                op => op,
            };
            Node { op, width }
        };
        let mut part = Model {
            nodes: marked(&nodes).map(renumber).collect(),
            lines: marked(&lines).map(|line| self.lines[line].clone()).collect(),
            rams: marked(&rams).map(|ram| Ram { kept: is_kept(ram), ..self.rams[ram] }).collect(),
            renumbered: self.renumbered.iter().map(|id| id.filter(|id| nodes[id.index()])).collect(),
            outputs: self.outputs.clone(),
            kept: self.kept.clone(),
            cells: self.cells.clone(),
            ring_buffers: self.ring_buffers.clone(),
        };
        part.renumber_roots(&new_nodes);
        part
    }

    /// Which nodes, lines and RAMs are needed.
    fn live(&self, op: impl Fn(NodeId) -> Op, is_kept: impl Fn(usize) -> bool) -> (Vec<bool>, Vec<bool>, Vec<bool>) {
        let [mut nodes, mut lines, mut rams] =
            [self.nodes.len(), self.lines.len(), self.rams.len()].map(|count| vec![false; count]);
        let outputs = self.outputs.iter().flat_map(|output| output.enable.into_iter().chain([output.node]));
        let mut needed: Vec<_> = outputs.chain(self.kept.iter().map(|&(_, node)| node)).collect();
        for (index, ram) in self.rams.iter().enumerate().filter(|&(index, _)| is_kept(index)) {
            rams[index] = true;
            needed.extend(ram.operands());
        }
        while let Some(id) = needed.pop() {
            if std::mem::replace(&mut nodes[id.index()], true) {
                continue;
            }
            needed.extend(op(id).operands());
            match op(id) {
                Op::Register(line) => {
                    lines[line as usize] = true;
                    needed.extend(self.lines[line as usize].operands());
                }
                Op::Read { memory, .. } => {
                    rams[memory as usize] = true;
                    needed.extend(self.rams[memory as usize].operands());
                }
                _ => {}
            }
        }
        (nodes, lines, rams)
    }

    fn renumber_roots(&mut self, new: &[NodeId]) {
        let lines =
            self.lines.iter_mut().flat_map(|line| line.source.operands_mut().iter_mut().chain(&mut line.enable));
        let rams = self.rams.iter_mut().flat_map(|ram| [&mut ram.write, &mut ram.address, &mut ram.data]);
        let outputs = self.outputs.iter_mut().flat_map(|output| output.enable.iter_mut().chain([&mut output.node]));
        let kept = self.kept.iter_mut().map(|(_, node)| node).chain(self.renumbered.iter_mut().flatten());
        lines.chain(rams).chain(outputs).chain(kept).for_each(|id| *id = new[id.index()]);
    }
}

fn marked(marks: &[bool]) -> impl Iterator<Item = usize> {
    (0..marks.len()).filter(|&index| marks[index])
}

/// For each place, the marks before it.
fn ranks(marks: &[bool]) -> Vec<u32> {
    marks.iter().scan(0, |count, &mark| Some(std::mem::replace(count, *count + u32::from(mark)))).collect()
}
