//! Turns a configured circuit into a netlist of its own, with the configuration folded in.

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{
    Builder, Delay, Divider, Memory, Multiplier, Netlist, NodeId, Op, Port, RESET_PORT, Register, Scope,
};

use crate::constants::Constants;
use crate::design::{Design, Home, Line, Source};
use crate::interpreter::Interpreter;
use crate::{Ports, Result};

/// See [`Simulator::frozen`](crate::Simulator::frozen).
pub(crate) fn freeze(
    original: &Netlist,
    ports: &Ports,
    interpreter: &Interpreter,
    held: &[bool],
    outputs: &[&str],
) -> Result<Netlist> {
    let wanted = outputs.iter().map(|name| ports.output(name)).collect::<Result<Vec<_>>>()?;
    let mut design = interpreter.design.clone();
    design.kept.clear();
    design.outputs = wanted.iter().flat_map(|slots| &interpreter.design.outputs[slots.clone()]).copied().collect();
    Constants::find(interpreter, held).fold(&mut design);

    let mut freezer = Freezer::new(&design, original.scope.name.clone());
    let mut input_nodes = FxHashMap::default();
    for port in ports.inputs.iter().filter(|port| !port.slots.clone().all(|slot| held[slot])) {
        let words = freezer.add_input(&port.name, &port.widths);
        input_nodes.extend(port.slots.clone().zip(words));
    }
    let shown: Vec<_> = design.lines.iter().map(|line| freezer.add_line(line)).collect();
    let mut new = Vec::<NodeId>::new();
    for node in &design.nodes {
        new.push(match node.op {
            Op::Input { word, .. } => input_nodes[&(word as usize)],
            Op::Register(line) => shown[line as usize],
            op => freezer.builder.add(op.map(|id| new[id.index()]), node.width),
        });
    }
    freezer.connect(&new);

    let Freezer { mut netlist, mut builder, running, .. } = freezer;
    for ram in &design.rams {
        let Home::Memory(index) = ram.home else { unreachable!("only compilation makes frames") };
        let Memory { depth, style, .. } = original.memories[index];
        let mut initial: Vec<_> = (0..depth as u64).map(|address| interpreter.memories.read(index, address)).collect();
        initial.truncate(initial.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
        let [write, address, data] = ram.operands().map(|id| new[id.index()]);
        netlist.memories.push(Memory { depth, style, write: builder.and(write, running), address, data, initial });
    }
    let mut words = design.outputs.iter().map(|output| new[output.node.index()]);
    for (name, slots) in outputs.iter().zip(wanted) {
        netlist.outputs.push(Port { name: name.to_string(), words: words.by_ref().take(slots.len()).collect() });
    }
    netlist.nodes = builder.finish();
    Ok(netlist)
}

/// A netlist under construction. Until [`connect`](Self::connect), its state still reads the design's nodes.
struct Freezer<'a> {
    design: &'a Design,
    netlist: Netlist,
    builder: Builder,
    /// The reset port, which is set when inactive.
    running: NodeId,
    /// The cycles since the start or the reset, which stops at `longest`.
    age: NodeId,
    longest: u64,
}

impl<'a> Freezer<'a> {
    fn new(design: &'a Design, name: std::sync::Arc<str>) -> Self {
        let mut builder = Builder::new();
        let running = builder.add(Op::Input { port: 0, word: 0 }, 1);
        let inputs = vec![Port { name: RESET_PORT.into(), words: vec![running] }];
        let netlist = Netlist { inputs, scope: Scope { name, ..Scope::default() }, ..Netlist::default() };
        let registers = design.lines.iter().filter(|line| is_register(line)).count();
        let longest = design.lines.iter().map(|line| line.cells.len() as u64).max().unwrap_or(1);
        let age = builder.add(Op::Register(registers as u32), longest.ilog2() + 1);
        Self { design, netlist, builder, running, age, longest }
    }

    fn add_input(&mut self, name: &str, widths: &[u32]) -> Vec<NodeId> {
        let port = self.netlist.inputs.len() as u32;
        let words: Vec<_> =
            (0..).zip(widths).map(|(word, &width)| self.builder.add(Op::Input { port, word }, width)).collect();
        self.netlist.inputs.push(Port { name: name.into(), words: words.clone() });
        words
    }

    /// Returns the node that shows the line.
    fn add_line(&mut self, line: &Line) -> NodeId {
        let (cells, latency) = (&self.design.cells[line.cells.clone()], line.cells.len());
        let netlist = &mut self.netlist;
        let op = match line.source {
            Source::Node(next) if is_register(line) => {
                netlist.registers.push(Register { next, initial: cells[0], reset: Some(cells[0]), kept: false });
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
        // A primitive has neither initial values nor a reset, so its present cells stand in until it has refilled.
        let mut shown = self.builder.add(op, line.width);
        let mut until = latency;
        for run in cells.chunk_by(|a, b| a == b) {
            let (young, value) = (self.younger_than(until as u64), self.builder.constant(run[0], line.width));
            shown = self.builder.mux(young, value, shown);
            until -= run.len();
        }
        shown
    }

    fn younger_than(&mut self, cycles: u64) -> NodeId {
        let limit = self.builder.constant(cycles, self.builder.width(self.age));
        self.builder.add(Op::Lt(self.age, limit), 1)
    }

    /// Gives all state its new operands, and the registers their reset.
    fn connect(&mut self, new: &[NodeId]) {
        let Netlist { registers, delays, multipliers, dividers, .. } = &mut self.netlist;
        let has_primitives = delays.len() + multipliers.len() + dividers.len() > 0;
        (registers.iter_mut().map(|register| &mut register.next))
            .chain(delays.iter_mut().map(|delay| &mut delay.input))
            .chain(multipliers.iter_mut().flat_map(|unit| [&mut unit.a, &mut unit.b]))
            .chain(dividers.iter_mut().flat_map(|u| [&mut u.dividend_high, &mut u.dividend_low, &mut u.divisor]))
            .for_each(|id| *id = new[id.index()]);

        let width = self.builder.width(self.age);
        let young = self.younger_than(if has_primitives { self.longest } else { 0 });
        let step = self.builder.resize(young, width);
        let next = self.builder.add(Op::Add(self.age, step), width);
        self.netlist.registers.push(Register { next, initial: 0, reset: Some(0), kept: false });

        for register in &mut self.netlist.registers {
            let initial = self.builder.constant(register.initial, self.builder.width(register.next));
            register.next = self.builder.mux(self.running, register.next, initial);
        }
    }
}

fn is_register(line: &Line) -> bool {
    matches!(line.source, Source::Node(_)) && line.cells.len() == 1
}

/// The position of `unit`, which is added unless an equal one is there.
fn share<T: PartialEq>(units: &mut Vec<T>, unit: T) -> u32 {
    let position = units.iter().position(|other| *other == unit).unwrap_or(units.len());
    if position == units.len() {
        units.push(unit);
    }
    position as u32
}
