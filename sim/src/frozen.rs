//! Turns a configured circuit into a netlist of its own, with the configuration folded in.

use rustc_hash::{FxHashMap, FxHashSet};
use weir_rtl::netlist::{
    Builder, Delay, Divider, Memory, Multiplier, Netlist, NodeId, Op, Port, RESET_PORT, Register, Scope, Signal,
};

use crate::constants::Constants;
use crate::interpreter::Interpreter;
use crate::model::{DelayLine, Model, Source, Storage};
use crate::{Ports, Result};

/// See [`Simulator::frozen`](crate::Simulator::frozen).
pub(crate) fn freeze(
    original: &Netlist,
    ports: &Ports,
    interpreter: &Interpreter,
    held: &[bool],
    outputs: &[&str],
    longer_reset: u64,
) -> Result<Netlist> {
    let wanted = outputs.iter().map(|name| ports.output(name)).collect::<Result<Vec<_>>>()?;
    let mut model = interpreter.model.clone();
    model.kept.clear();
    model.rams.iter_mut().for_each(|ram| ram.kept = false);
    model.renumbered = (0..original.nodes.len() as u32).map(|id| Some(NodeId(id))).collect();
    model.outputs = wanted.iter().flat_map(|slots| &interpreter.model.outputs[slots.clone()]).copied().collect();
    let (reset, pinned) = (ports.input(RESET_PORT)?.start, configuration(original, interpreter, held));
    let mut held_but_reset = held.to_vec();
    held_but_reset[reset] = false;
    let model = Constants::find_with(interpreter, &held_but_reset, |line| pinned.contains(&line)).fold(&model);

    let mut freezer = Freezer::new(&model);
    let mut input_nodes = FxHashMap::default();
    input_nodes.insert(reset, freezer.stretch_reset(longer_reset));
    for port in ports.inputs.iter().filter(|port| !port.slots.clone().all(|slot| held[slot])) {
        let words = freezer.add_input(&port.name, &port.widths);
        input_nodes.extend(port.slots.clone().zip(words));
    }
    let shown: Vec<_> = model.lines.iter().map(|line| freezer.add_line(line)).collect();
    let mut new = Vec::<NodeId>::new();
    for node in &model.nodes {
        new.push(match node.op {
            Op::Input { word, .. } => input_nodes[&(word as usize)],
            Op::Register(line) => shown[line as usize],
            op => freezer.builder.add(op.map(|id| new[id.index()]), node.width),
        });
    }
    freezer.connect(&new);

    let Freezer { mut netlist, builder, .. } = freezer;
    let mut memories = FxHashMap::default();
    for ram in &model.rams {
        let Storage::Memory(index) = ram.storage else { unreachable!("only compilation makes ring buffers") };
        let Memory { depth, style, .. } = original.memories[index];
        let initial = interpreter.memories.contents(index, depth);
        memories.insert(index as u32, netlist.memories.len() as u32);
        let [write, address, data] = ram.operands().map(|id| new[id.index()]);
        netlist.memories.push(Memory { depth, style, write, address, data, initial, kept: false });
    }
    let mut words = model.outputs.iter().map(|output| new[output.node.index()]);
    for (name, slots) in outputs.iter().zip(wanted) {
        netlist.outputs.push(Port { name: name.to_string(), words: words.by_ref().take(slots.len()).collect() });
    }
    netlist.nodes = builder.finish();

    // Folding makes many nodes one. The earliest of them is what drives the others, so its names stay.
    let mut nodes = FxHashMap::default();
    let mut is_named = FxHashSet::default();
    for (old, folded) in (0..).map(NodeId).zip(&model.renumbered) {
        nodes.extend(folded.map(|id| (old, new[id.index()])).filter(|(_, node)| is_named.insert(*node)));
    }
    netlist.scope = surviving_names(&original.scope, &nodes, &memories);
    Ok(netlist)
}

/// The signals and memories of `scope` that have a new number, under that number.
fn surviving_names(scope: &Scope, nodes: &FxHashMap<NodeId, NodeId>, memories: &FxHashMap<u32, u32>) -> Scope {
    let signal = |signal: &Signal| nodes.get(&signal.node).map(|&node| Signal { node, ..signal.clone() });
    Scope {
        name: scope.name.clone(),
        signals: scope.signals.iter().filter_map(signal).collect(),
        memories: scope.memories.iter().filter_map(|memory| memories.get(memory).copied()).collect(),
        children: scope.children.iter().map(|child| surviving_names(child, nodes, memories)).collect(),
    }
}

/// The registers that never change, that the reset would clear, and that would then stay cleared: they hold their own
/// value. One that only follows others comes back by itself.
fn configuration(netlist: &Netlist, interpreter: &Interpreter, held: &[bool]) -> FxHashSet<usize> {
    let constants = Constants::find(interpreter, held);
    let holds_itself = |index: usize| {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![netlist.registers[index].next]);
        while let Some(id) = pending.pop() {
            match netlist.node(id).op {
                Op::Register(other) if other as usize == index => return true,
                op => pending.extend(op.operands().filter(|&operand| seen.insert(operand))),
            }
        }
        false
    };
    let is_cleared =
        |index: usize| netlist.registers[index].reset.is_some_and(|to| to != interpreter.model.line_output(index));
    (0..netlist.registers.len()).filter(|&i| is_cleared(i) && constants.is_steady(i) && holds_itself(i)).collect()
}

/// A netlist under construction. Until [`connect`](Self::connect), its lines still read the model's nodes.
struct Freezer<'a> {
    model: &'a Model,
    netlist: Netlist,
    builder: Builder,
    /// The reset port, which is set when inactive.
    running: NodeId,
    /// The cycles since power-up, as far as the longest line.
    age: NodeId,
    /// The first registers are the freezer's own, and are connected already.
    own_registers: usize,
}

impl<'a> Freezer<'a> {
    fn new(model: &'a Model) -> Self {
        let mut builder = Builder::new();
        let running = builder.add(Op::Input { port: 0, word: 0 }, 1);
        let inputs = vec![Port { name: RESET_PORT.into(), words: vec![running] }];
        let netlist = Netlist { inputs, ..Netlist::default() };
        let longest = model.lines.iter().map(|line| line.cells.len() as u64).max().unwrap_or(1);
        let mut freezer = Self { model, netlist, builder, running, age: running, own_registers: 0 };
        freezer.age = freezer.add_counter(0, longest, None);
        freezer
    }

    /// A register that counts up to `top` and stays there. It goes back to 0 while `counts` is clear.
    fn add_counter(&mut self, initial: u64, top: u64, counts: Option<NodeId>) -> NodeId {
        let (builder, width) = (&mut self.builder, top.max(1).ilog2() + 1);
        let count = builder.add(Op::Register(self.own_registers as u32), width);
        let [zero, top] = [0, top].map(|value| builder.constant(value, width));
        let is_below = builder.add(Op::Lt(count, top), 1);
        let increment = builder.resize(is_below, width);
        let next = builder.add(Op::Add(count, increment), width);
        let next = counts.map_or(next, |counts| builder.mux(counts, next, zero));
        self.netlist.registers.push(Register { next, initial, reset: counts.map(|_| 0), kept: false, rare: false });
        self.own_registers += 1;
        count
    }

    /// The reset as the circuit sees it: active with the port's, and for `cycles` more.
    fn stretch_reset(&mut self, cycles: u64) -> NodeId {
        let since = self.add_counter(cycles, cycles, Some(self.running));
        let top = self.builder.constant(cycles, self.builder.width(since));
        let is_over = self.builder.equal(since, top);
        self.builder.and(self.running, is_over)
    }

    fn add_input(&mut self, name: &str, widths: &[u32]) -> Vec<NodeId> {
        let port = self.netlist.inputs.len() as u32;
        let words: Vec<_> =
            (0..).zip(widths).map(|(word, &width)| self.builder.add(Op::Input { port, word }, width)).collect();
        self.netlist.inputs.push(Port { name: name.into(), words: words.clone() });
        words
    }

    /// Returns the node that shows the line.
    fn add_line(&mut self, line: &DelayLine) -> NodeId {
        let (cells, latency) = (&self.model.cells[line.cells.clone()], line.cells.len());
        let netlist = &mut self.netlist;
        let op = match line.source {
            Source::Node(next) if latency == 1 => {
                netlist.registers.push(Register {
                    next,
                    initial: cells[0],
                    reset: None,
                    kept: false,
                    rare: line.is_rare,
                });
                return self.builder.add(Op::Register(netlist.registers.len() as u32 - 1), line.width);
            }
            Source::Node(input) => Op::Delayed(share(&mut netlist.delays, Delay { input, cycles: latency })),
            Source::Product { factors: [a, b], high } => {
                let unit = share(&mut netlist.multipliers, Multiplier { a, b, latency });
                if high { Op::ProductHigh(unit) } else { Op::ProductLow(unit) }
            }
            Source::Division { operands: [dividend_high, dividend_low, divisor], remainder } => {
                let unit = share(&mut netlist.dividers, Divider { dividend_high, dividend_low, divisor, latency });
                if remainder { Op::Remainder(unit) } else { Op::Quotient(unit) }
            }
        };
        // A primitive starts with zeros, so its other cells stand in until it has refilled.
        let mut shown = self.builder.add(op, line.width);
        if cells.iter().any(|&cell| cell != 0) {
            let mut until = latency;
            for run in cells.chunk_by(|a, b| a == b) {
                let limit = self.builder.constant(until as u64, self.builder.width(self.age));
                let (young, value) =
                    (self.builder.add(Op::Lt(self.age, limit), 1), self.builder.constant(run[0], line.width));
                shown = self.builder.mux(young, value, shown);
                until -= run.len();
            }
        }
        shown
    }

    /// Gives all state its new operands.
    fn connect(&mut self, new: &[NodeId]) {
        let Netlist { registers, delays, multipliers, dividers, .. } = &mut self.netlist;
        (registers[self.own_registers..].iter_mut().map(|register| &mut register.next))
            .chain(delays.iter_mut().map(|delay| &mut delay.input))
            .chain(multipliers.iter_mut().flat_map(|unit| [&mut unit.a, &mut unit.b]))
            .chain(dividers.iter_mut().flat_map(|u| [&mut u.dividend_high, &mut u.dividend_low, &mut u.divisor]))
            .for_each(|id| *id = new[id.index()]);
    }
}

/// The position of `unit`, which is added unless an equal one is there.
fn share<T: PartialEq>(units: &mut Vec<T>, unit: T) -> u32 {
    let position = units.iter().position(|other| *other == unit).unwrap_or(units.len());
    if position == units.len() {
        units.push(unit);
    }
    position as u32
}
