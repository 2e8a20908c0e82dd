//! Seeded random netlists, with the shapes that each pass looks for.

use std::sync::Arc;

use fastrand::Rng;
use weir_rtl::netlist::{Divider, Multiplier, Netlist, NodeId, Op, mask};

use crate::builder::NetlistBuilder;

/// The ports that a host holds.
pub const HELD: [&str; 2] = ["aresetn", "settings"];
const WIDTHS: [u32; 12] = [1, 1, 1, 2, 3, 7, 8, 13, 32, 33, 64, 64];

/// A value that is often at an edge of some range.
pub fn word(rng: &mut Rng) -> u64 {
    match rng.u32(..6) {
        0 => rng.u64(..3),
        1 => rng.u64(..70),
        2 => u64::MAX << rng.u32(..64),
        3 => rng.u64(..) >> rng.u32(..64),
        _ => rng.u64(..),
    }
}

/// With `keep_all`, no state may fall behind while ports are held, so outputs are exact after a release too.
pub fn netlist(seed: u64, parts: usize, keep_all: bool) -> Arc<Netlist> {
    let mut builder = NetlistBuilder::new();
    let [write, setting] = builder.input("settings", [1, 64]);
    let data = builder.input("data", [1, 1, 5, 32, 64, 64]);
    let mut random =
        Random { rng: Rng::with_seed(seed), builder, pool: data.to_vec(), state: Vec::new(), probe: data[5] };
    for _ in 0..=parts / 6 {
        let width = random.width();
        let value = random.builder.nodes.bits(setting, random.rng.u32(..=64 - width), width);
        let register = random.builder.stage(Some(write), value);
        random.pool.push(register);
    }
    let mut loops = Vec::new();
    for _ in 0..parts {
        match random.rng.u32(..16) {
            0..6 => loops.push(random.register()),
            6..8 => random.memory(),
            8..10 => random.primitive(),
            10 => random.pipeline(),
            11 => random.ring(),
            _ => _ = random.expression(3),
        }
    }
    loops.into_iter().for_each(|register| random.drive(register));
    random.finish(keep_all)
}

struct Random {
    rng: Rng,
    builder: NetlistBuilder,
    /// Nodes to build on.
    pool: Vec<NodeId>,
    /// Those of them that follow no input within a cycle.
    state: Vec<NodeId>,
    /// A free input, to read memories with.
    probe: NodeId,
}

impl Random {
    fn width(&mut self) -> u32 {
        WIDTHS[self.rng.usize(..WIDTHS.len())]
    }

    fn publish(&mut self, state: NodeId) {
        self.pool.push(state);
        self.state.push(state);
    }

    fn pick(&mut self, width: u32) -> NodeId {
        if self.rng.u32(..12) == 0 {
            return self.builder.nodes.constant(word(&mut self.rng), width);
        }
        let mut draws = [(); 4].map(|()| self.pool[self.rng.usize(..self.pool.len())]);
        draws.sort_by_key(|&node| self.builder.nodes.width(node) != width);
        let spare = self.builder.nodes.width(draws[0]).saturating_sub(width);
        self.builder.nodes.bits(draws[0], self.rng.u32(..=spare), width)
    }

    fn expression(&mut self, depth: u32) -> NodeId {
        let width = self.width();
        self.tree(width, depth)
    }

    fn tree(&mut self, width: u32, depth: u32) -> NodeId {
        if depth == 0 {
            return self.pick(width);
        }
        let (other, choice) = (self.width(), self.rng.u32(..if width == 1 { 18 } else { 13 }));
        let mut of = |width| self.tree(width, depth - 1);
        let op = match choice {
            0 => Op::Not(of(width)),
            1 | 13 => Op::And(of(width), of(width)),
            2 => Op::Or(of(width), of(width)),
            3 => Op::Xor(of(width), of(width)),
            4 => Op::Add(of(width), of(width)),
            5 => Op::Sub(of(width), of(width)),
            6 => Op::Shl(of(width), of(other)),
            7 => Op::Shr(of(width), of(other)),
            // Verilator refuses a constant amount of more than 32 bits.
            8 => Op::SignedShr(of(width), of(other.min(13))),
            9 if other < width => Op::SignExtend(of(other)),
            10 if other < width => Op::ZeroExtend(of(other)),
            9..=12 => Op::Mux(of(1), of(width), of(width)),
            14 => Op::Eq(of(other), of(other)),
            15 => Op::Lt(of(other), of(other)),
            16 => Op::SignedLt(of(other), of(other)),
            _ => Op::Parity(of(other)),
        };
        let node = self.builder.nodes.add(op, width);
        if self.rng.u32(..6) == 0 {
            self.pool.push(node);
        }
        node
    }

    fn some(&mut self, width: u32) -> NodeId {
        let depth = [0, 0, 1, 1, 2, 4][self.rng.usize(..6)];
        self.tree(width, depth)
    }

    fn register(&mut self) -> NodeId {
        let width = self.width();
        let register =
            self.builder.register(width, if self.rng.bool() { 0 } else { word(&mut self.rng) & mask(width) });
        self.publish(register);
        register
    }

    fn drive(&mut self, register: NodeId) {
        let width = self.builder.nodes.width(register);
        let mut next = if self.rng.u32(..4) == 0 { self.some(width) } else { register };
        for _ in 0..self.rng.u32(1..3) {
            let (condition, data) = (self.some(1), self.some(width));
            let (set, clear) = if self.rng.bool() { (data, next) } else { (next, data) };
            next = self.builder.nodes.mux(condition, set, clear);
        }
        if self.rng.bool() {
            let zero = self.builder.nodes.constant(0, width);
            next = self.builder.nodes.mux(self.builder.reset, next, zero);
        }
        self.builder.drive(register, next);
    }

    /// Registers that copy each other in a circle.
    fn ring(&mut self) {
        let (width, enable) = (self.width(), self.rng.bool().then(|| self.some(1)));
        let ring = [(); 3].map(|()| self.builder.register(width, word(&mut self.rng) & mask(width)));
        for (index, &register) in ring.iter().enumerate() {
            let before = ring[(index + 1) % ring.len()];
            let next = enable.map_or(before, |enable| self.builder.nodes.mux(enable, before, register));
            self.builder.drive(register, next);
            self.publish(register);
        }
    }

    fn memory(&mut self) {
        let (width, bits) = (self.width(), self.rng.u32(1..5));
        let [write, address, data, read] = [1, bits, width, bits].map(|width| self.some(width));
        let memory = self.builder.memory(write, address, data);
        if self.rng.u32(..4) == 0 {
            self.builder.netlist.memories[memory as usize].initial = vec![word(&mut self.rng) & mask(width)];
        }
        let read = self.builder.read(memory, read);
        self.pool.push(read);
        let probe = self.builder.nodes.resize(self.probe, bits);
        let probed = self.builder.read(memory, probe);
        let register = self.builder.stage(None, probed);
        self.publish(register);
    }

    fn primitive(&mut self) {
        let width = self.width();
        let operands = [(); 3].map(|()| self.some(width));
        self.add_primitive(operands).0.into_iter().for_each(|result| self.publish(result));
    }

    /// Returns the results and their latency.
    fn add_primitive(&mut self, [a, b, c]: [NodeId; 3]) -> ([NodeId; 2], usize) {
        let mut latency = self.rng.usize(1..6);
        let NetlistBuilder { netlist, nodes, .. } = &mut self.builder;
        let (products, divisions, width) =
            (netlist.multipliers.len() as u32, netlist.dividers.len() as u32, nodes.width(a));
        let results = match self.rng.u32(..3) {
            0 => [a, b].map(|input| self.builder.delay(input, latency)),
            1 => {
                netlist.multipliers.push(Multiplier { a, b, latency });
                [Op::ProductLow(products), Op::ProductHigh(products)].map(|op| nodes.add(op, width))
            }
            _ => {
                // The Verilog divides a bit a stage.
                latency = width as usize;
                netlist.dividers.push(Divider { dividend_high: a, dividend_low: b, divisor: c, latency });
                [Op::Quotient(divisions), Op::Remainder(divisions)].map(|op| nodes.add(op, width))
            }
        };
        // Registers behind the results let `keep_all` keep them.
        for result in results {
            self.builder.stage(None, result);
        }
        (results, latency)
    }

    /// Rows that move with a valid bit, most words being copied.
    fn pipeline(&mut self) {
        let width = self.width();
        let mut valid = self.some(1);
        let mut row: Vec<_> = [width, width, width, 1, 13].map(|width| self.some(width)).into();
        for _ in 0..self.rng.u32(2..9) {
            if self.rng.u32(..4) == 0 {
                let (results, latency) = self.add_primitive([row[0], row[1], row[2]]);
                row.iter_mut().for_each(|word| *word = self.builder.delay(*word, latency));
                for &word in &row {
                    self.builder.stage(None, word);
                }
                row[..2].copy_from_slice(&results);
                valid = self.builder.delay(valid, latency);
            }
            if self.rng.bool() {
                let (select, sum) = (self.pick(1), self.builder.nodes.add(Op::Add(row[0], row[1]), width));
                let target = self.rng.usize(..3);
                row[target] = if self.rng.bool() { sum } else { self.builder.nodes.mux(select, sum, row[2]) };
            }
            let enable = (self.rng.u32(..4) > 0).then_some(valid);
            row.iter_mut().for_each(|word| *word = self.builder.stage(enable, *word));
            let survives = if self.rng.u32(..8) == 0 { row[3] } else { self.builder.reset };
            let next = self.builder.nodes.and(valid, survives);
            valid = self.builder.stage(None, next);
            let tap = row[self.rng.usize(..row.len())];
            self.publish(tap);
        }
        row.into_iter().chain([valid]).for_each(|word| self.publish(word));
    }

    fn finish(mut self, keep_all: bool) -> Arc<Netlist> {
        let last = self.register();
        self.drive(last);
        self.pool = self.state.clone();
        let computed = [(); 4].map(|()| self.expression(2));
        self.builder.output("computed", &computed);
        self.state.retain(|&word| word == last || self.rng.u32(..3) > 0);
        self.builder.output("state", &self.state);
        self.builder.netlist.registers.iter_mut().for_each(|register| register.kept = keep_all);
        let flags =
            self.builder.netlist.registers.iter_mut().filter(|register| self.builder.nodes.width(register.next) == 1);
        flags.step_by(3).for_each(|register| register.rare = true);
        self.builder.finish()
    }
}
