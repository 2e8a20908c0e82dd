//! Writing netlists by hand.

use std::sync::Arc;

use weir_rtl::netlist::{Builder, Delay, Memory, MemoryStyle, Netlist, NodeId, Op, Port, RESET_PORT, Register};

pub struct NetlistBuilder {
    pub netlist: Netlist,
    pub nodes: Builder,
    pub reset: NodeId,
}

impl NetlistBuilder {
    pub fn new() -> Self {
        let mut builder = Self { netlist: Netlist::default(), nodes: Builder::new(), reset: NodeId(0) };
        builder.netlist.scope.name = "top".into();
        [builder.reset] = builder.input(RESET_PORT, [1]);
        builder
    }

    pub fn input<const N: usize>(&mut self, name: &str, widths: [u32; N]) -> [NodeId; N] {
        let port = self.netlist.inputs.len() as u32;
        let words = std::array::from_fn(|word| self.nodes.add(Op::Input { port, word: word as u32 }, widths[word]));
        self.netlist.inputs.push(Port { name: name.into(), words: words.to_vec() });
        words
    }

    pub fn output(&mut self, name: &str, words: &[NodeId]) {
        self.netlist.outputs.push(Port { name: name.into(), words: words.to_vec() });
    }

    /// A register that holds its value until it is driven.
    pub fn register(&mut self, width: u32, initial: u64) -> NodeId {
        let next = self.nodes.add(Op::Register(self.netlist.registers.len() as u32), width);
        self.netlist.registers.push(Register { next, initial, reset: None, kept: false, rare: false });
        next
    }

    pub fn drive(&mut self, register: NodeId, next: NodeId) {
        let Op::Register(index) = self.nodes.op(register) else { panic!("not a register") };
        self.netlist.registers[index as usize].next = next;
    }

    /// A register that loads `data` when `enable` is set, or on every edge.
    pub fn stage(&mut self, enable: Option<NodeId>, data: NodeId) -> NodeId {
        let register = self.register(self.nodes.width(data), 0);
        let next = enable.map_or(data, |enable| self.nodes.mux(enable, data, register));
        self.drive(register, next);
        register
    }

    pub fn delay(&mut self, input: NodeId, cycles: usize) -> NodeId {
        self.netlist.delays.push(Delay { input, cycles });
        self.nodes.add(Op::Delayed(self.netlist.delays.len() as u32 - 1), self.nodes.width(input))
    }

    pub fn memory(&mut self, write: NodeId, address: NodeId, data: NodeId) -> u32 {
        let (depth, style) = (1 << self.nodes.width(address), MemoryStyle::Distributed);
        self.netlist.memories.push(Memory { depth, style, write, address, data, initial: Vec::new(), kept: false });
        self.netlist.memories.len() as u32 - 1
    }

    pub fn read(&mut self, memory: u32, address: NodeId) -> NodeId {
        self.nodes.add(Op::Read { memory, address }, self.nodes.width(self.netlist.memories[memory as usize].data))
    }

    pub fn finish(self) -> Arc<Netlist> {
        Arc::new(Netlist { nodes: self.nodes.finish(), ..self.netlist })
    }
}
