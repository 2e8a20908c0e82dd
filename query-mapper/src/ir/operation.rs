//! A job for one unit of a lane: arithmetic, a test, or an access to state.

use weir_bitstreams::{Cause, Opcode};

use super::ids::{Mask, NodeId, ValueId};
use super::operand::Operand;
use super::routine::Routine;
use super::uses::Uses;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operation {
    pub opcode: Opcode,
    pub a: Operand,
    pub b: Operand,
    /// The condition of a Select.
    pub c: Option<ValueId>,
    /// A divider multiplies `a` by this first.
    pub factor: i64,
    /// Unless it is empty, the result is its word at `a`. Only the sequencer can do that.
    pub table: Vec<i64>,
    /// If it is set, it runs in place of the opcode.
    pub routine: Option<Box<Routine>>,
    /// The tokens into which the result is written.
    pub scope: Mask,
    /// The tokens that it tests, picks `a` for, or stores.
    pub when: Mask,
    /// A faulty result on a token of `when` stops the run. Otherwise the fault only marks the word.
    pub raises: bool,
    /// What its out-of-range fault means.
    pub stands_for: Option<Bound>,
    /// Set if it runs on a state unit.
    pub storage: Option<Storage>,
}

/// Room that no block counts, so that an operation must.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// The rows by which a side of a POSITIONAL join is ahead.
    Lead,
    /// The rows of a side of a join.
    JoinRows,
    /// The rows in a block of a RANGE frame.
    BlockRows,
}

impl Bound {
    pub fn cause(self) -> Cause {
        match self {
            Bound::Lead | Bound::BlockRows => Cause::MergeDepth,
            Bound::JoinRows => Cause::JoinWindow,
        }
    }
}

/// How a state unit addresses its RAM, and which tokens do what to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Storage {
    /// The key table whose context is the address. With `None`, all rows share one context.
    pub table: Option<NodeId>,
    /// Each context has a ring buffer of 2 to this power words.
    pub ring: u32,
    /// Operand `b` is the row's position in the ring.
    pub positioned: bool,
    /// The operand is stored, not the result.
    pub stores_operand: bool,
    /// The tokens that read combine their words, up to one of `closes`. That is how a window's panes are added up.
    pub folds: bool,
    /// How far back in the ring it reads, or where a Cycle starts again.
    pub distance: usize,
    /// The tokens that read without storing.
    pub reads: Mask,
    /// The tokens that empty their word first.
    pub clears: Mask,
    /// The tokens that empty their word, or end a fold, afterwards.
    pub closes: Mask,
}

impl Operation {
    /// The values among `a`, `b` and `c`.
    pub fn operands(&self) -> impl Iterator<Item = ValueId> {
        [self.a, self.b].into_iter().filter_map(Operand::value).chain(self.c)
    }

    pub fn needs_sequencer(&self) -> bool {
        !self.table.is_empty() || self.routine.is_some() || self.opcode.is_float()
    }

    /// Whether its opcode can make a fault of operands that have none.
    pub fn may_fail(&self) -> bool {
        use Opcode::{Abs, Add, AtLeast, AtMost, Count, Exponent, Multiply, Significand, Subtract, Sum};
        self.opcode.divides()
            || self.opcode.is_float() && !matches!(self.opcode, Significand | Exponent)
            || matches!(self.opcode, Add | Subtract | Abs | Multiply | AtMost | AtLeast | Sum | Count)
    }

    pub(super) fn uses(&self) -> Uses {
        let of_storage = self.storage.iter().flat_map(|storage| [&storage.reads, &storage.clears, &storage.closes]);
        Uses {
            values: self.operands().chain(self.routine.iter().flat_map(|routine| routine.inputs())).collect(),
            tags: [&self.scope, &self.when].into_iter().chain(of_storage).flatten().copied().collect(),
            nodes: self.storage.iter().filter_map(|storage| storage.table).collect(),
            ..Uses::default()
        }
    }
}
