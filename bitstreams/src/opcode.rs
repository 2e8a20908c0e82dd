//! What an operation unit can be set to do.

use strum::VariantArray;

/// An operation on a unit's operands `a` and `b`. Its code is its position.
///
/// Unless a variant says otherwise, a faulty operand gives its fault (`a`'s first), and failing that a NULL gives NULL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, VariantArray)]
pub enum Opcode {
    /// `a`. An idle unit moves nothing to nowhere.
    #[default]
    Move,
    Add,
    Subtract,
    WrappingAdd,
    WrappingSubtract,
    /// `b` if it is not negative, else `a - b`. With `a` zero, the absolute value.
    Abs,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    /// Unsigned `<`.
    Below,
    BelowOrEqual,
    Min,
    Max,
    /// False if either side is, whatever the other.
    And,
    /// True if either side is, whatever the other.
    Or,
    BitAnd,
    BitOr,
    BitXor,
    IsNull,
    /// `a`, with NULL in place of a fault.
    Try,
    /// `a` unless it is NULL, else `b`.
    Coalesce,
    /// `a` if the operand `c` is true, else `b`.
    Select,
    /// `a` if the row has one of the tags `when`, else `b`.
    Pick,
    /// `a`, but NULL if `b` is not positive.
    IfPositive,
    /// `a`, or an out-of-range fault if it is above `b`.
    AtMost,
    /// `a`, or an out-of-range fault if it is below `b`.
    AtLeast,

    ShiftLeft,
    ShiftRight,
    ShiftRightLogical,

    Multiply,
    WrappingMultiply,
    /// The high word of the signed product.
    MultiplyHigh,

    /// `a × factor ÷ b`, toward zero.
    Divide,
    DivideHalfAway,
    DivideFloor,
    DivideCeiling,
    Remainder,

    /// Adds `a - b` to the stored word. It and those up to `FloatSum` hold state, and pass over NULLs.
    Sum,
    /// Adds one for an `a` and takes one off for a `b`. Never NULL.
    Count,
    /// Counts from 1, and goes from the unit's constant back to `distance`.
    Cycle,
    Least,
    Greatest,
    First,
    Last,
    /// The stored word as it is.
    Earlier,
    /// Adds the DOUBLE `a` to the stored one. Only the sequencer of a 64-bit engine has it, and all from `FloatAdd` on.
    FloatSum,

    /// A division whose quotient is made odd if it is not exact, so that it can be rounded again.
    DivideOdd,

    /// A DOUBLE is its binary64 magnitude, negated as an integer if it is negative. Results are rounded to the nearest,
    /// ties to even, and an infinite one is an overflow.
    FloatAdd,
    FloatMultiply,
    /// The integer `a` times 2 to the power `b`, as a DOUBLE. `b` is from -4096 to 4095.
    Scale,
    /// The DOUBLE `a` is its significand times 2 to the power of its exponent. The first is 0, or has 53 bits beside its sign.
    Significand,
    Exponent,
}

impl Opcode {
    /// Whether a true result can give a row a tag: it is a comparison, or passes an operand on whatever its value.
    pub fn decides(self) -> bool {
        use Opcode::*;
        let compares = (Equal as u8..=BelowOrEqual as u8).contains(&(self as u8));
        compares || matches!(self, Move | And | Or | IsNull | Try | Coalesce | Select | Pick)
    }

    pub fn shifts(self) -> bool {
        matches!(self, Opcode::ShiftLeft | Opcode::ShiftRight | Opcode::ShiftRightLogical)
    }

    pub fn multiplies(self) -> bool {
        matches!(self, Opcode::Multiply | Opcode::WrappingMultiply | Opcode::MultiplyHigh)
    }

    pub fn divides(self) -> bool {
        (Opcode::Divide as u8..=Opcode::Remainder as u8).contains(&(self as u8)) || self == Opcode::DivideOdd
    }

    pub fn holds_state(self) -> bool {
        (Opcode::Sum as u8..=Opcode::FloatSum as u8).contains(&(self as u8))
    }

    /// Whether it takes the floating-point unit.
    pub fn is_float(self) -> bool {
        self == Opcode::FloatSum || self as u8 >= Opcode::FloatAdd as u8
    }
}
