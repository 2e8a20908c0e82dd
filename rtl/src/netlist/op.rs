//! The operations of a netlist and their meaning.

use serde::{Deserialize, Serialize};

/// A position in a list of nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A word of 1 to 64 bits. Its value is held zero-extended in a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    pub op: Op,
    pub width: u32,
}

/// How a node gets its value. Operands are as wide as the node unless the variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Const(u64),
    Input {
        port: u32,
        word: u32,
    },
    Register(u32),
    /// The word now stored at `address`, which is always in range.
    Read {
        memory: u32,
        address: NodeId,
    },
    Delayed(u32),
    ProductLow(u32),
    ProductHigh(u32),
    Quotient(u32),
    Remainder(u32),
    Not(NodeId),
    And(NodeId, NodeId),
    Or(NodeId, NodeId),
    Xor(NodeId, NodeId),
    /// Wraps.
    Add(NodeId, NodeId),
    /// Wraps.
    Sub(NodeId, NodeId),
    /// One bit, from two operands of one width.
    Eq(NodeId, NodeId),
    /// Unsigned. One bit, from two operands of one width.
    Lt(NodeId, NodeId),
    /// One bit, from two operands of one width.
    SignedLt(NodeId, NodeId),
    /// The amount has any width, and one of `width` or more gives 0.
    Shl(NodeId, NodeId),
    /// The amount has any width, and one of `width` or more gives 0.
    Shr(NodeId, NodeId),
    /// The amount has any width, and one of `width` or more fills the word with its sign.
    SignedShr(NodeId, NodeId),
    /// A one-bit condition, the value when it is set, and the value when it is clear.
    Mux(NodeId, NodeId, NodeId),
    /// The bits of a wider operand from this position up, all of which exist.
    Slice(NodeId, u32),
    /// Of a narrower operand.
    ZeroExtend(NodeId),
    /// Of a narrower operand.
    SignExtend(NodeId),
    /// One bit: whether an odd number of the operand's bits are set.
    Parity(NodeId),
}

impl Op {
    /// The same operation on other operands, which `f` is asked for in order.
    #[inline(always)]
    pub fn map(self, mut f: impl FnMut(NodeId) -> NodeId) -> Op {
        use Op::*;
        match self {
            Const(_) | Input { .. } | Register(_) | Delayed(_) => self,
            ProductLow(_) | ProductHigh(_) | Quotient(_) | Remainder(_) => self,
            Read { memory, address } => Read { memory, address: f(address) },
            Not(a) => Not(f(a)),
            And(a, b) => And(f(a), f(b)),
            Or(a, b) => Or(f(a), f(b)),
            Xor(a, b) => Xor(f(a), f(b)),
            Add(a, b) => Add(f(a), f(b)),
            Sub(a, b) => Sub(f(a), f(b)),
            Eq(a, b) => Eq(f(a), f(b)),
            Lt(a, b) => Lt(f(a), f(b)),
            SignedLt(a, b) => SignedLt(f(a), f(b)),
            Shl(a, b) => Shl(f(a), f(b)),
            Shr(a, b) => Shr(f(a), f(b)),
            SignedShr(a, b) => SignedShr(f(a), f(b)),
            Mux(c, a, b) => Mux(f(c), f(a), f(b)),
            Slice(a, low) => Slice(f(a), low),
            ZeroExtend(a) => ZeroExtend(f(a)),
            SignExtend(a) => SignExtend(f(a)),
            Parity(a) => Parity(f(a)),
        }
    }

    /// The nodes that this one reads within the cycle.
    #[inline(always)]
    pub fn operands(self) -> impl Iterator<Item = NodeId> {
        let (mut operands, mut count) = ([NodeId(0); 3], 0);
        self.map(|id| {
            operands[count] = id;
            count += 1;
            id
        });
        operands.into_iter().take(count)
    }
}

impl Node {
    /// The node's value from its operands' values, or `None` if it reads an input or state, or an operand is unknown.
    #[inline(always)]
    pub fn evaluate(self, nodes: &[Node], value: impl Fn(NodeId) -> Option<u64>) -> Option<u64> {
        use Op::*;
        let signed = |id: NodeId| Some(sign_extend(value(id)?, nodes[id.index()].width));
        let amount = |id: NodeId| Some(value(id)?.min(64) as u32);
        let result = match self.op {
            Input { .. } | Register(_) | Read { .. } | Delayed(_) => return None,
            ProductLow(_) | ProductHigh(_) | Quotient(_) | Remainder(_) => return None,
            Const(constant) => constant,
            Not(a) => !value(a)?,
            And(a, b) => value(a)? & value(b)?,
            Or(a, b) => value(a)? | value(b)?,
            Xor(a, b) => value(a)? ^ value(b)?,
            Add(a, b) => value(a)?.wrapping_add(value(b)?),
            Sub(a, b) => value(a)?.wrapping_sub(value(b)?),
            Eq(a, b) => u64::from(value(a)? == value(b)?),
            Lt(a, b) => u64::from(value(a)? < value(b)?),
            SignedLt(a, b) => u64::from(signed(a)? < signed(b)?),
            Shl(a, b) => value(a)?.unbounded_shl(amount(b)?),
            Shr(a, b) => value(a)?.unbounded_shr(amount(b)?),
            SignedShr(a, b) => signed(a)?.unbounded_shr(amount(b)?) as u64,
            Mux(c, a, b) => value(if value(c)? != 0 { a } else { b })?,
            Slice(a, low) => value(a)? >> low,
            ZeroExtend(a) => value(a)?,
            SignExtend(a) => signed(a)? as u64,
            Parity(a) => u64::from(value(a)?.count_ones() & 1),
        };
        Some(result & mask(self.width))
    }
}

/// A word of `width` ones, for a width of 1 to 64.
#[inline]
pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The low `width` bits of `value` as a two's-complement number.
#[inline]
pub fn sign_extend(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}
