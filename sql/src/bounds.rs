//! The values that an operation can give, from those that its operands can have.

use crate::{Binary, Comparison, Op, Unary, double, word_range};

/// Inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: i128,
    pub high: i128,
}

const TRUTH: Bounds = Bounds { low: 0, high: 1 };
/// Any word times 2 to this power is a finite DOUBLE.
const SAFE_POWER: i128 = (f64::MAX_EXP - i64::BITS as i32) as i128;

impl Bounds {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Bounds { low: low.into(), high: high.into() }
    }

    pub fn word(word_bits: u32) -> Self {
        let (low, high) = word_range(word_bits).into_inner();
        Bounds::new(low, high)
    }

    pub fn double() -> Self {
        Bounds::new(*double::RANGE.start(), *double::RANGE.end())
    }

    pub fn within(self, outer: Bounds) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn holds(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    /// The part inside `outer`, or its nearest end.
    pub fn clamped(self, outer: Bounds) -> Self {
        Bounds::new(self.low.clamp(outer.low, outer.high), self.high.clamp(outer.low, outer.high))
    }

    pub fn largest_magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    /// For a function that rises or falls with each operand.
    fn corners(self, other: Bounds, f: impl Fn(i128, i128) -> i128) -> Self {
        let [a, b, c, d] =
            [f(self.low, other.low), f(self.low, other.high), f(self.high, other.low), f(self.high, other.high)];
        Bounds::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    /// All the numbers that need no more bits than one of these two can.
    fn bits(self, other: Bounds) -> Self {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        let power = (high.max(!low) as u128 + 1).next_power_of_two() as i128;
        Bounds::new(if low < 0 { -power } else { 0 }, power - 1)
    }
}

/// The bounds of the result when it is neither NULL nor a fault, and whether the operation itself may fault.
pub fn of(op: Op<Bounds>, word_bits: u32) -> (Bounds, bool) {
    let word = Bounds::word(word_bits);
    let checked = |exact: Bounds, allowed: Bounds| (exact.clamped(allowed), !exact.within(allowed));
    match op {
        Op::Constant(Some(value)) => (Bounds::new(value, value), false),
        Op::Unary(Unary::FromDouble { .. }, _) => (word, true),
        Op::Unary(Unary::ToDouble { .. } | Unary::Whole(_), _) => (Bounds::double(), false),
        Op::Binary(Binary::Scale, _, power) => (Bounds::double(), power.high > SAFE_POWER),
        _ if op.is_float() => (Bounds::double(), true),
        Op::Unary(Unary::Negate, a) => checked(Bounds::new(-a.high, -a.low), word),
        Op::Unary(Unary::Abs, a) => checked(Bounds::new(0, a.largest_magnitude()), word),
        Op::Unary(Unary::Not | Unary::IsNull, _) => (TRUTH, false),
        Op::Unary(Unary::Try, a) => (a, false),
        Op::If(_, a, b) | Op::Binary(Binary::Coalesce, a, b) => {
            (Bounds::new(a.low.min(b.low), a.high.max(b.high)), false)
        }
        Op::CheckRange { value, low, high } => checked(value, Bounds::new(low, high)),
        Op::Divide { dividend, factor, divisor, rounding } if !divisor.holds(0) => {
            checked(dividend.corners(divisor, |a, b| rounding.divide(a * i128::from(factor), b)), word)
        }
        Op::Divide { dividend, factor, divisor, .. } => {
            // No quotient is further from 0 than those by 1 and by -1.
            let signs = Bounds::new(divisor.low.max(-1), divisor.high.min(1));
            (dividend.corners(signs, |a, sign| a * i128::from(factor) * sign).clamped(word), true)
        }
        Op::Binary(Binary::Remainder, a, b) => {
            let largest = (b.largest_magnitude() - 1).max(0);
            (Bounds::new(a.low.clamp(-largest, 0), a.high.clamp(0, largest)), b.holds(0))
        }
        Op::Binary(op @ (Binary::Add | Binary::Subtract | Binary::Multiply), a, b) => {
            checked(exact(op, a, b, word_bits).unwrap_or(word), word)
        }
        Op::Binary(op, a, b) => (exact(op, a, b, word_bits).filter(|exact| exact.within(word)).unwrap_or(word), false),
        Op::Constant(None) => (Bounds::new(0, 0), false),
        Op::Column(_) | Op::Parameter(_) | Op::Text(..) => (word, false),
        Op::Unary(..) => unreachable!("the others are on DOUBLEs"),
    }
}

/// The bounds before any wrapping, if any are known.
pub fn exact(op: Binary, a: Bounds, b: Bounds, word_bits: u32) -> Option<Bounds> {
    let is_count = b.within(Bounds::new(0, word_bits - 1));
    Some(match op {
        Binary::Add | Binary::WrappingAdd => a.corners(b, |a, b| a + b),
        Binary::Subtract | Binary::WrappingSubtract => a.corners(b, |a, b| a - b),
        Binary::Multiply | Binary::WrappingMultiply => a.corners(b, |a, b| a * b),
        Binary::Min => a.corners(b, i128::min),
        Binary::Max => a.corners(b, i128::max),
        Binary::BitAnd if a.low >= 0 || b.low >= 0 => {
            Bounds::new(0, [a, b].iter().filter(|side| side.low >= 0).map(|side| side.high).min()?)
        }
        Binary::BitAnd | Binary::BitOr | Binary::BitXor => a.bits(b),
        Binary::ShiftLeft if is_count => a.corners(b, |a, b| a << b),
        Binary::ShiftRightArithmetic if is_count => a.corners(b, |a, b| a >> b),
        Binary::ShiftRightLogical if is_count => Bounds::new(0, ((1i128 << word_bits) - 1) >> b.low),
        Binary::Compare(comparison) => compared(comparison, a, b),
        Binary::CompareUnsigned(_) | Binary::And | Binary::Or => TRUTH,
        _ => return None,
    })
}

fn compared(comparison: Comparison, a: Bounds, b: Bounds) -> Bounds {
    let may_be_equal = a.low <= b.high && b.low <= a.high;
    let orders = [(a.low < b.high, -1), (may_be_equal, 0), (a.high > b.low, 1)];
    let answers = orders.iter().filter(|(possible, _)| *possible).map(|(_, sign)| comparison.holds(sign.cmp(&0)));
    Bounds::new(answers.clone().all(|holds| holds), answers.into_iter().any(|holds| holds))
}
