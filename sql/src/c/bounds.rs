//! The values that an operation can give, from those that its operands can have.

use super::graph::Graph;
use crate::{Binary, Comparison, Op, Unary, word_range};

/// Inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: i128,
    pub high: i128,
}

const TRUTH: Bounds = Bounds { low: 0, high: 1 };

impl Bounds {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Bounds { low: low.into(), high: high.into() }
    }

    pub fn word(word_bits: u32) -> Self {
        let (low, high) = word_range(word_bits).into_inner();
        Bounds::new(low, high)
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
    fn corners(self, other: Bounds, f: fn(i128, i128) -> i128) -> Self {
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

/// The bounds of the result when there is no fault, and whether the operation itself may fault.
pub fn of(op: Op<Bounds>, word_bits: u32) -> (Bounds, bool) {
    let word = Bounds::word(word_bits);
    let checked = |exact: Bounds, allowed: Bounds| (exact.clamped(allowed), !exact.within(allowed));
    match op {
        Op::Constant(Some(value)) => (Bounds::new(value, value), false),
        Op::Unary(Unary::FromDouble { .. }, _) => (word, true),
        _ if op.is_float() => (Graph::double_bounds(), !matches!(op, Op::Binary(Binary::Scale, ..))),
        Op::Unary(Unary::Negate, a) => checked(Bounds::new(-a.high, -a.low), word),
        Op::Unary(Unary::Abs, a) => checked(Bounds::new(0, a.largest_magnitude()), word),
        Op::Unary(Unary::Not, _) => (TRUTH, false),
        Op::If(_, a, b) => (Bounds::new(a.low.min(b.low), a.high.max(b.high)), false),
        Op::CheckRange { value, low, high } => checked(value, Bounds::new(low, high)),
        Op::Divide { dividend, divisor, .. } if divisor.low > 0 => (dividend.corners(divisor, |a, b| a / b), false),
        Op::Divide { dividend, divisor, .. } => {
            let largest = dividend.largest_magnitude();
            let any_sign = Bounds::new(-largest, largest);
            let kept_sign = Bounds::new(dividend.low.min(0), dividend.high.max(0));
            let (bounds, overflows) = checked(if divisor.low == 0 { kept_sign } else { any_sign }, word);
            (bounds, overflows || divisor.holds(0))
        }
        Op::Binary(Binary::Remainder, a, b) => {
            let largest = (b.largest_magnitude() - 1).max(0);
            (Bounds::new(a.low.clamp(-largest, 0), a.high.clamp(0, largest)), b.holds(0))
        }
        Op::Binary(op @ (Binary::Add | Binary::Subtract | Binary::Multiply), a, b) => {
            checked(exact(op, a, b, word_bits).unwrap_or(word), word)
        }
        Op::Binary(op, a, b) => (exact(op, a, b, word_bits).filter(|exact| exact.within(word)).unwrap_or(word), false),
        _ => (word, true),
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
