//! A flat, word-level description of one synchronous circuit.
//!
//! A cycle has two halves. First every [`Node`] is computed, in order, from the inputs and the state. Then, on the
//! clock edge, all state changes at once from those values: registers, memories and the pipelined primitives.
//! Reset is the ordinary input port [`RESET_PORT`], already part of each register's `next`. The clock has no port.

mod builder;
mod fingerprint;
mod interpreter;
mod op;

use std::sync::Arc;

pub use builder::Builder;
pub use interpreter::Interpreter;
pub use op::{Node, NodeId, Op, mask, sign_extend};
use serde::{Deserialize, Serialize};

use crate::signal::RoleKind;

/// The name of the active-low synchronous reset, which is input port 0 of an elaborated design.
pub const RESET_PORT: &str = "aresetn";

/// A circuit. Every `u32` inside an [`Op`] is a position in one of these lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Netlist {
    /// In topological order: operands come before their users. Nodes that nothing uses may be among them.
    pub nodes: Vec<Node>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub registers: Vec<Register>,
    pub memories: Vec<Memory>,
    pub delays: Vec<Delay>,
    pub multipliers: Vec<Multiplier>,
    pub dividers: Vec<Divider>,
    /// The top module's names. They have no effect on behaviour, and are not serialised.
    #[serde(skip)]
    pub scope: Scope,
}

impl Netlist {
    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id.index()]
    }

    pub fn width(&self, id: NodeId) -> u32 {
        self.node(id).width
    }

    /// The position of the input port with this name.
    pub fn input(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|port| port.name == name)
    }

    /// The position of the output port with this name.
    pub fn output(&self, name: &str) -> Option<usize> {
        self.outputs.iter().position(|port| port.name == name)
    }
}

/// A port of the top module. In Verilog its words are one packed vector, word 0 lowest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    pub name: String,
    /// For an input, the [`Op::Input`] nodes. For an output, any nodes.
    pub words: Vec<NodeId>,
}

/// State that takes the value of `next` on every edge. It is as wide as `next`, and [`Op::Register`] reads it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Register {
    /// The whole next-state function: holding and reset are multiplexers inside it.
    pub next: NodeId,
    /// The value before the first edge: 0 in an elaborated design.
    pub initial: u64,
    /// The value that `next` has while the reset is active, if the register has a reset.
    pub reset: Option<u64>,
    /// Whether a simulator must keep it up to date even when no output depends on it.
    pub kept: bool,
    /// It is a flag that most runs never set, so a simulator may take it for 0 until it is.
    pub rare: bool,
}

/// An array of words as wide as `data`, with one write port. [`Op::Read`] reads it.
///
/// A block RAM's read port is a [`Register`] that loads an [`Op::Read`], so it sees the data from before a write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// A power of two, at least 2. Every address has exactly `log2(depth)` bits.
    pub depth: usize,
    pub style: MemoryStyle,
    /// When this bit is set, the edge stores `data` at `address`.
    pub write: NodeId,
    pub address: NodeId,
    pub data: NodeId,
    /// The first words before the first edge. The rest are 0, and an elaborated design lists none.
    pub initial: Vec<u64>,
    /// A simulator must write it even while no output depends on it.
    pub kept: bool,
}

/// The kind of RAM that synthesis should use. It has no effect on behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MemoryStyle {
    Block,
    Distributed,
}

/// [`Op::Delayed`] is the value that `input` had `cycles` edges ago, and 0 until then.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delay {
    pub input: NodeId,
    /// At least 1.
    pub cycles: usize,
}

/// [`Op::ProductLow`] and [`Op::ProductHigh`] are [`multiply`] of the operands `latency` edges ago, and 0 until then.
/// Operands and results have one width.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Multiplier {
    pub a: NodeId,
    pub b: NodeId,
    pub latency: usize,
}

/// [`Op::Quotient`] and [`Op::Remainder`] are [`divide`] of the operands `latency` edges ago, and 0 until then.
/// Operands and results have one width.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Divider {
    pub dividend_high: NodeId,
    pub dividend_low: NodeId,
    pub divisor: NodeId,
    pub latency: usize,
}

/// The low and high halves of the signed product of two `width`-bit words.
pub fn multiply(a: u64, b: u64, width: u32) -> (u64, u64) {
    let product = i128::from(sign_extend(a, width)) * i128::from(sign_extend(b, width));
    (product as u64 & mask(width), (product >> width) as u64 & mask(width))
}

/// The unsigned quotient and remainder of `high * 2^width + low`, or two zeros when `high >= divisor`.
pub fn divide(high: u64, low: u64, divisor: u64, width: u32) -> (u64, u64) {
    if high >= divisor {
        return (0, 0);
    }
    let (dividend, divisor) = (u128::from(high) << width | u128::from(low), u128::from(divisor));
    ((dividend / divisor) as u64, (dividend % divisor) as u64)
}

/// One instance of a module. Names are paths within the module, joined by `_`, as in `row_cells_3_value`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub name: Arc<str>,
    pub signals: Vec<Signal>,
    /// The positions of its own memories in [`Netlist::memories`].
    pub memories: Vec<u32>,
    pub children: Vec<Scope>,
}

impl Scope {
    /// The node of a signal, by a path such as `lanes_0.input.count`.
    pub fn find(&self, path: &str) -> Option<NodeId> {
        match path.split_once('.') {
            Some((child, rest)) => self.children.iter().find(|scope| *scope.name == *child)?.find(rest),
            None => self.signals.iter().find(|signal| *signal.name == *path).map(|signal| signal.node),
        }
    }
}

/// A named value: a wire's final value, or a register's current one.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub name: Arc<str>,
    pub role: RoleKind,
    pub node: NodeId,
}
