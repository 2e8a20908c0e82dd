//! The sequencer's program, and where its nodes keep their state.

use std::collections::BTreeMap;
use std::ops::Range;

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::sequencer::{Action, Slot};

use super::ids::NodeId;

/// An operand or a target of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Argument {
    /// As a target, nowhere.
    #[default]
    Null,
    Constant(i64),
    Parameter(usize),
    /// A word of the token that is so many places back.
    Slot(usize, Slot),
    /// The register at this address.
    Scalar(usize),
    /// A register for each token of a batch, from this address on.
    Vector(usize),
    /// A register that has yet to get its address.
    Virtual(usize),
    /// An instruction that has yet to get its address.
    Label(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    pub action: Action,
    pub opcode: Opcode,
    /// `a`, `b` and `c`.
    pub operands: [Argument; 3],
    pub target: Argument,
    /// The node that it works for, and that its faults name.
    pub node: Option<NodeId>,
    pub raises: bool,
    pub stores_operand: bool,
    pub positioned: bool,
    pub partial: bool,
    pub base: usize,
    pub after_start: usize,
    pub after_end: usize,
}

impl Instruction {
    /// Whether the next instruction waits until it has judged all its tokens.
    pub fn decides(&self) -> bool {
        matches!(self.action, Action::When | Action::Done | Action::Group)
    }
}

/// The state of one node. It never moves while the node runs.
#[derive(Clone, Debug, Default)]
pub struct Allocation {
    pub words: Range<usize>,
    pub registers: Range<usize>,
    /// The set-up of this generation clears it.
    pub generation: usize,
}

/// How an output's rows lie on the link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowLayout {
    pub beats: usize,
    /// For each column, its position among the words of all beats.
    pub words: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The vector part, the scalar part from `scalar` on, and the set-up from `setup` on.
    pub instructions: Vec<Instruction>,
    pub scalar: usize,
    pub setup: usize,
    /// The register of each parameter, and of each constant that is too large for an instruction.
    pub constants: BTreeMap<Argument, usize>,
    /// The registers that are in use.
    pub registers: usize,
    /// The tags, as bits, of the rows that it runs on.
    pub rows: u64,
    /// It also runs on the end of the input.
    pub ends: bool,
    /// The most tokens in a batch, and in the ring.
    pub batch: usize,
    pub places: usize,
    pub allocations: BTreeMap<NodeId, Allocation>,
    /// The contexts, rows or partial matches for which a node has room here.
    pub rooms: BTreeMap<NodeId, usize>,
    /// For each output that it sends.
    pub layouts: BTreeMap<usize, RowLayout>,
}

impl Program {
    pub fn generation(&self) -> usize {
        self.allocations.values().map(|allocation| allocation.generation).max().unwrap_or(1)
    }
}
