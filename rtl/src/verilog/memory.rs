//! Writes memories in the form from which synthesis infers RAM.

use rustc_hash::FxHashMap;

use super::body::Body;
use super::{CLOCK, constant, pack, range, slice, slices};
use crate::netlist::{Memory, MemoryStyle, NodeId, Op};

/// Yosys takes quadratic time over one loop that clears a RAM, so several loops share the rows. Verilator unrolls a
/// loop of 64 rows or fewer, and refuses to generate more than 1,024 loops.
const ROWS_PER_LOOP: usize = 128;
const MAX_LOOPS: usize = 512;
/// Vivado refuses a larger variable.
const MAX_VARIABLE_BITS: usize = 1_000_000;

/// The widths of the banks that hold an array's columns. They are whole bytes of block RAM, so that none is wasted.
fn bank_widths(width: u32, depth: usize) -> Vec<u32> {
    let most = (MAX_VARIABLE_BITS / depth) as u32;
    let step = [72, 9, 1].into_iter().find(|&step| step <= most).filter(|_| width > most);
    let each = step.map_or(width, |step| most - most % step);
    (0..width).step_by(each as usize).map(|low| each.min(width - low)).collect()
}

/// One Verilog variable, with some columns of an array.
struct Bank {
    name: String,
    low: u32,
    width: u32,
}

/// How a memory is read.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ReadPort {
    /// Only by a register, which loads when `enable` has the given level, or always.
    Registered { address: NodeId, enable: Option<(NodeId, bool)> },
    /// Within the cycle, at these addresses.
    Direct(Vec<NodeId>),
}

/// Memories that share their ports, side by side in one array.
pub struct Array {
    name: String,
    banks: Vec<Bank>,
    read_port: ReadPort,
    memories: Vec<u32>,
    widths: Vec<u32>,
    /// For a registered read port, the register of each memory.
    registers: Vec<u32>,
    /// The signal that holds the row read at each address.
    rows: FxHashMap<NodeId, String>,
}

impl Array {
    /// Groups the memories that are read.
    pub fn plan(body: &Body) -> Vec<Self> {
        let netlist = body.netlist;
        let mut addresses = vec![Vec::new(); netlist.memories.len()];
        for (node, &uses) in netlist.nodes.iter().zip(&body.uses) {
            if let (Op::Read { memory, address }, 1..) = (node.op, uses) {
                addresses[memory as usize].push(address);
            }
        }
        let loads: FxHashMap<_, _> = (0..netlist.registers.len() as u32).filter_map(|x| loaded_from(body, x)).collect();
        let (mut arrays, mut known) = (Vec::<Self>::new(), FxHashMap::default());
        for ((index, memory), addresses) in (0..).zip(&netlist.memories).zip(addresses) {
            let (register, read_port) = match (loads.get(&index), addresses.len()) {
                (_, 0) => continue,
                (Some((register, read_port)), 1) => (Some(*register), read_port.clone()),
                _ => (None, ReadPort::Direct(addresses)),
            };
            let position =
                *known.entry((memory.style, memory.write, memory.address, read_port.clone())).or_insert(arrays.len());
            if position == arrays.len() {
                let name = body.memory_names.get(&index).cloned().unwrap_or_else(|| format!("ram{position}"));
                arrays.push(Self {
                    name,
                    banks: Vec::new(),
                    read_port,
                    memories: Vec::new(),
                    widths: Vec::new(),
                    registers: Vec::new(),
                    rows: FxHashMap::default(),
                });
            }
            arrays[position].memories.push(index);
            arrays[position].widths.push(netlist.width(memory.data));
            arrays[position].registers.extend(register);
        }
        arrays
    }

    fn members<'a>(&self, body: &Body<'a>) -> Vec<&'a Memory> {
        self.memories.iter().map(|&index| &body.netlist.memories[index as usize]).collect()
    }

    pub fn declare(&mut self, body: &mut Body) {
        self.name = body.names.claim(&self.name);
        let (name, members, width) = (&self.name, self.members(body), self.widths.iter().sum());
        let mut low = 0;
        for width in bank_widths(width, members[0].depth) {
            let name = if low == 0 { name.clone() } else { body.names.claim(&format!("{name}_from{low}")) };
            self.banks.push(Bank { name, low, width });
            low += width;
        }
        let style = match (members[0].style, &self.read_port) {
            (MemoryStyle::Distributed, _) => "(* ram_style = \"distributed\" *) ",
            (MemoryStyle::Block, ReadPort::Registered { .. }) => "(* ram_style = \"block\" *) ",
            (MemoryStyle::Block, ReadPort::Direct(_)) => "",
        };
        for Bank { name, width, .. } in &self.banks {
            emit!(body.text, "{style}reg {}{name} [0:{}];", range(*width), members[0].depth - 1);
        }
        self.initialise(body);
        if let ReadPort::Registered { address, .. } = self.read_port {
            let initial = self.registers.iter().map(|&index| body.netlist.registers[index as usize].initial);
            let row = body.register(&format!("{name}_row"), width, &self.row(initial));
            for ((word, &index), &width) in slices(&row, &self.widths).iter().zip(&self.registers).zip(&self.widths) {
                let wanted = body.suggested(body.reader(Op::Register(index)));
                let wire = body.wire(&wanted.unwrap_or_else(|| format!("{row}_{index}")), width, word);
                body.name_reader(Op::Register(index), wire);
                body.absorb(body.netlist.registers[index as usize].next);
            }
            self.rows.insert(address, row);
        }
    }

    fn row(&self, words: impl Iterator<Item = u64>) -> String {
        let words: Vec<_> = words.collect();
        if words.iter().all(|&word| word == 0) {
            return constant(0, self.widths.iter().sum());
        }
        pack(words.iter().zip(&self.widths).map(|(&word, &width)| constant(word, width)))
    }

    /// The row at an address, on either side of an assignment.
    fn at(&self, address: impl std::fmt::Display) -> String {
        pack(self.banks.iter().map(|bank| format!("{}[{address}]", bank.name)))
    }

    fn initialise(&self, body: &mut Body) {
        let (name, members) = (&self.name, self.members(body));
        let stride = members[0].depth.min(ROWS_PER_LOOP).max(members[0].depth / MAX_LOOPS);
        let listed = members.iter().map(|memory| memory.initial.len()).max().unwrap_or(0).next_multiple_of(stride);
        for index in 0..listed {
            let words = members.iter().map(|memory| memory.initial.get(index).copied().unwrap_or(0));
            emit!(body.text, "initial {} = {};", self.at(index), self.row(words));
        }
        let (depth, zero) = (members[0].depth, constant(0, self.widths.iter().sum()));
        if listed < depth {
            let [first, row, block] =
                ["first", "index", "clear"].map(|part| body.names.claim(&format!("{name}_{part}")));
            // An FPGA's RAM starts at zero by itself, and these loops would take most of synthesis's time.
            emit!(body.text, "`ifndef SYNTHESIS");
            emit!(body.text, "genvar {first};");
            emit!(
                body.text,
                "generate for ({first} = {listed}; {first} < {depth}; {first} = {first} + {stride}) begin : {block}"
            );
            emit!(body.text, "    integer {row};");
            emit!(
                body.text,
                "    initial for ({row} = {first}; {row} < {first} + {stride}; {row} = {row} + 1) {} = {zero};",
                self.at(&row)
            );
            emit!(body.text, "end endgenerate");
            emit!(body.text, "`endif");
        }
    }

    /// The word of `memory` at `address`, if that memory is in this array.
    pub fn read(&mut self, body: &mut Body, memory: u32, address: NodeId) -> Option<String> {
        let position = self.memories.iter().position(|&member| member == memory)?;
        if !self.rows.contains_key(&address) {
            let value = self.at(body.identifier(address));
            self.rows.insert(address, body.wire(&format!("{}_row", self.name), self.widths.iter().sum(), &value));
        }
        Some(slices(&self.rows[&address], &self.widths).swap_remove(position))
    }

    /// Writes the clocked ports.
    pub fn connect(&self, body: &mut Body) {
        let (name, members) = (&self.name, self.members(body));
        let (write, address) = (body.value(members[0].write), body.identifier(members[0].address));
        let (mut data, total) = (pack(members.iter().map(|memory| body.value(memory.data))), self.widths.iter().sum());
        if self.banks.len() > 1 {
            data = body.wire(&format!("{name}_data"), total, &data);
        }
        for Bank { name, low, width } in &self.banks {
            let columns = |row: &str| slice(row, total, *low, *width);
            emit!(body.text, "always @(posedge {CLOCK}) if ({write}) {name}[{address}] <= {};", columns(&data));
            if let ReadPort::Registered { address, enable } = self.read_port {
                let test = enable
                    .map(|(node, level)| format!("if ({}{}) ", if level { "" } else { "!" }, body.identifier(node)));
                let (row, address) = (columns(&self.rows[&address]), body.identifier(address));
                emit!(body.text, "always @(posedge {CLOCK}) {}{row} <= {name}[{address}];", test.unwrap_or_default());
            }
        }
    }
}

/// If a register does nothing but load from a memory, that memory, the register and the read port.
fn loaded_from(body: &Body, register: u32) -> Option<(u32, (u32, ReadPort))> {
    let (next, own) = (body.netlist.registers[register as usize].next, body.reader(Op::Register(register))?);
    let (read, enable) = match body.netlist.node(next).op {
        Op::Mux(enable, read, held) if held == own => (read, Some((enable, true))),
        Op::Mux(enable, held, read) if held == own => (read, Some((enable, false))),
        _ => (next, None),
    };
    let Op::Read { memory, address } = body.netlist.node(read).op else { return None };
    let private = body.uses[read.index()] == 1 && body.uses[next.index()] == 1;
    private.then_some((memory, (register, ReadPort::Registered { address, enable })))
}
