//! A hash of what a netlist does.

use std::hash::{Hash, Hasher};

use super::Netlist;

impl Netlist {
    /// A hash of the ports, logic and state, but not of inner names. It is the same on every machine and in every run.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Portable(0);
        self.nodes.hash(&mut hasher);
        for ports in [&self.inputs, &self.outputs] {
            ports.len().hash(&mut hasher);
            ports.iter().for_each(|port| (&port.name, &port.words).hash(&mut hasher));
        }
        self.registers.iter().for_each(|x| (x.next, x.initial, x.reset, x.kept).hash(&mut hasher));
        for memory in &self.memories {
            (memory.depth, memory.style, memory.write, memory.address, memory.data).hash(&mut hasher);
            memory.initial.iter().for_each(|word| word.hash(&mut hasher));
        }
        self.delays.iter().for_each(|x| (x.input, x.cycles).hash(&mut hasher));
        self.multipliers.iter().for_each(|x| (x.a, x.b, x.latency).hash(&mut hasher));
        self.dividers.iter().for_each(|x| (x.dividend_high, x.dividend_low, x.divisor, x.latency).hash(&mut hasher));
        hasher.finish()
    }
}

/// Takes every integer as 64 bits. The usual hashers depend on the word size, the byte order or their version.
struct Portable(u64);

impl Hasher for Portable {
    fn write_u64(&mut self, word: u64) {
        let mixed = (self.0 ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = mixed ^ (mixed >> 32);
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
