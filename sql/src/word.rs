//! What each operation computes.

use std::cmp::Ordering;

use crate::{Binary, Comparison, Op, Rounding, Span, Unary, Word, double, word_range};

/// A word, or the fault that took its place.
///
/// A fault passes through Project, Filter and Union. It vanishes in an If branch that is not taken, behind an And or Or
/// that the other side decides, and in Try. It is raised when it reaches a Filter's condition or an output column, or
/// when any other operator takes it in: as a column, a key, or the argument of an aggregate whose filter holds.
pub type Value = Result<Word, Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub kind: FaultKind,
    /// The operation that failed.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    Overflow,
    DivisionByZero,
    OutOfRange,
}

/// An exact result as a word, or an overflow.
pub(crate) fn fit(exact: i128, word_bits: u32, span: Span) -> Value {
    let word = i64::try_from(exact).ok().filter(|word| word_range(word_bits).contains(word));
    word.map(Some).ok_or(Fault { kind: FaultKind::Overflow, span })
}

impl Comparison {
    pub(crate) fn holds(self, ordering: Ordering) -> bool {
        match self {
            Comparison::Equal => ordering.is_eq(),
            Comparison::NotEqual => ordering.is_ne(),
            Comparison::Less => ordering.is_lt(),
            Comparison::LessOrEqual => ordering.is_le(),
            Comparison::Greater => ordering.is_gt(),
            Comparison::GreaterOrEqual => ordering.is_ge(),
        }
    }
}

impl Rounding {
    /// `divisor` is not zero.
    pub(crate) fn divide(self, dividend: i128, divisor: i128) -> i128 {
        let (quotient, remainder) = (dividend / divisor, dividend % divisor);
        let sign = remainder.signum() * divisor.signum();
        let away_from_zero = match self {
            Rounding::TowardZero => false,
            Rounding::HalfAway => remainder.abs() >= divisor.abs() - remainder.abs(),
            Rounding::Floor => sign < 0,
            Rounding::Ceiling => sign > 0,
            Rounding::Odd => quotient % 2 == 0,
        };
        if away_from_zero { quotient + sign } else { quotient }
    }
}

impl Op<Value> {
    /// The result of the operation at `span`, with columns read from `row`.
    pub(crate) fn apply(self, row: &[Value], parameters: &[Word], word_bits: u32, span: Span) -> Value {
        let fault = |kind| Err(Fault { kind, span });
        match self {
            Op::Column(index) => row[index],
            Op::Constant(word) => Ok(word),
            Op::Parameter(index) => Ok(parameters[index]),
            Op::Unary(op, value) => unary(op, value, word_bits, span),
            Op::Binary(op, left, right) => binary(op, left, right, word_bits, span),
            Op::Divide { dividend, factor, divisor, rounding } => match (dividend?, divisor?) {
                (None, _) | (_, None) => Ok(None),
                (_, Some(0)) => fault(FaultKind::DivisionByZero),
                (Some(a), Some(b)) => {
                    fit(rounding.divide(i128::from(a) * i128::from(factor), b.into()), word_bits, span)
                }
            },
            // Without a dictionary it has no value, which keeps it from being folded.
            Op::Text(..) => fault(FaultKind::OutOfRange),
            Op::If(condition, then, otherwise) => match condition? {
                None | Some(0) => otherwise,
                Some(_) => then,
            },
            Op::CheckRange { value, low, high } => match value? {
                Some(word) if word < low || word > high => fault(FaultKind::OutOfRange),
                word => Ok(word),
            },
        }
    }
}

fn unary(op: Unary, value: Value, word_bits: u32, span: Span) -> Value {
    let exact = |f: fn(i128) -> i128| value?.map_or(Ok(None), |word| fit(f(word.into()), word_bits, span));
    match op {
        Unary::Negate => exact(|x| -x),
        Unary::Abs => exact(i128::abs),
        Unary::Not => exact(|x| (x == 0).into()),
        Unary::IsNull => Ok(Some(value?.is_none().into())),
        Unary::Try => Ok(value.unwrap_or(None)),
        _ => value?.map_or(Ok(None), |word| double::unary(op, word).map(Some).map_err(|kind| Fault { kind, span })),
    }
}

fn binary(op: Binary, left: Value, right: Value, word_bits: u32, span: Span) -> Value {
    let either_is = |word| left == Ok(Some(word)) || right == Ok(Some(word));
    match op {
        Binary::And if either_is(0) => return Ok(Some(0)),
        Binary::Or if either_is(1) => return Ok(Some(1)),
        Binary::Coalesce => return if left == Ok(None) { right } else { left },
        _ => {}
    }
    let (Some(a), Some(b)) = (left?, right?) else { return Ok(None) };
    let spare = 64 - word_bits;
    let wrap = |word: i64| word << spare >> spare;
    let unsigned = |word: i64| (word as u64) << spare >> spare;
    let count = b as u32 % word_bits;
    Ok(Some(match op {
        Binary::Add => return fit(i128::from(a) + i128::from(b), word_bits, span),
        Binary::Subtract => return fit(i128::from(a) - i128::from(b), word_bits, span),
        Binary::Multiply => return fit(i128::from(a) * i128::from(b), word_bits, span),
        Binary::Remainder if b == 0 => return Err(Fault { kind: FaultKind::DivisionByZero, span }),
        Binary::Remainder => a.wrapping_rem(b),
        Binary::Compare(comparison) => comparison.holds(a.cmp(&b)).into(),
        Binary::CompareUnsigned(comparison) => comparison.holds(unsigned(a).cmp(&unsigned(b))).into(),
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::And | Binary::BitAnd => a & b,
        Binary::Or | Binary::BitOr => a | b,
        Binary::BitXor => a ^ b,
        Binary::WrappingAdd => wrap(a.wrapping_add(b)),
        Binary::WrappingSubtract => wrap(a.wrapping_sub(b)),
        Binary::WrappingMultiply => wrap(a.wrapping_mul(b)),
        Binary::ShiftLeft => wrap(a << count),
        Binary::ShiftRightArithmetic => a >> count,
        Binary::ShiftRightLogical => wrap((unsigned(a) >> count) as i64),
        Binary::MultiplyHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
        _ => double::binary(op, a, b).map_err(|kind| Fault { kind, span })?,
    }))
}
