//! What is known of a value before any row has come. It tells which checks cannot matter.

use std::ops::RangeInclusive;

use crate::{Binary, Expr, Op, Program, Rounding, Unary, Word, double, word_range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// Bounds on the value, where it is neither NULL nor a fault.
    pub low: i64,
    pub high: i64,
    pub nullable: bool,
    pub faulty: bool,
}

impl Facts {
    /// Any value in the range, or NULL.
    pub fn within(range: RangeInclusive<i64>) -> Self {
        Facts { low: *range.start(), high: *range.end(), nullable: true, faulty: false }
    }

    pub fn constant(word: Word) -> Self {
        Facts { low: word.unwrap_or(0), high: word.unwrap_or(0), nullable: word.is_none(), faulty: false }
    }

    /// What holds of a value that is one of the two.
    pub fn or(self, other: Facts) -> Self {
        Facts {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            nullable: self.nullable || other.nullable,
            faulty: self.faulty || other.faulty,
        }
    }

    pub fn magnitude(self) -> i128 {
        i128::from(self.low).abs().max(i128::from(self.high).abs())
    }

    fn holds(self, word: i64) -> bool {
        (self.low..=self.high).contains(&word)
    }

    pub fn of_expr(expr: &Expr, column: impl Fn(usize) -> Facts, word_bits: u32) -> Self {
        let program = Program::new([expr]);
        let mut facts: Vec<Facts> = Vec::with_capacity(program.steps.len());
        for (op, _) in &program.steps {
            facts.push(match op {
                Op::Column(index) => column(*index),
                _ => Facts::of(op.map(|&step| facts[step]), word_bits),
            });
        }
        facts[program.results[0]]
    }

    pub fn of(op: Op<Facts>, word_bits: u32) -> Self {
        let word = word_range(word_bits);
        let nullable = op.operands().any(|operand| operand.nullable);
        let faulty = op.operands().any(|operand| operand.faulty);
        let between = |low, high| Facts { low, high, nullable, faulty };
        // Between the least and the greatest of some exact results, which may overflow.
        let spanning = |results: &[i128]| {
            let clamped = |result: &i128| (*result).clamp((*word.start()).into(), (*word.end()).into()) as i64;
            let facts = between(results.iter().min().map_or(0, clamped), results.iter().max().map_or(0, clamped));
            Facts { faulty: faulty || results.iter().any(|result| i128::from(clamped(result)) != *result), ..facts }
        };
        let corners = |a: Facts, b: Facts, f: &dyn Fn(i128, i128) -> i128| {
            spanning(
                &[(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)]
                    .map(|(a, b)| f(a.into(), b.into())),
            )
        };
        match op {
            Op::Constant(word) => Facts::constant(word),
            _ if op.is_float() => {
                let range = if matches!(op, Op::Unary(Unary::FromDouble { .. }, _)) { word } else { double::RANGE };
                let is_safe = matches!(op, Op::Unary(Unary::ToDouble { .. } | Unary::Whole(_), _))
                    || matches!(op, Op::Binary(Binary::Scale, _, power) if power.high <= 0);
                Facts { faulty: faulty || !is_safe, ..between(*range.start(), *range.end()) }
            }
            Op::Column(_) | Op::Parameter(_) => Facts::within(word),
            Op::Text(..) => Facts { faulty, ..Facts::within(word) },
            Op::Unary(Unary::Negate, a) => spanning(&[-i128::from(a.low), -i128::from(a.high)]),
            Op::Unary(Unary::Abs, a) => spanning(&[0, a.magnitude()]),
            Op::Unary(Unary::Not, _) => between(0, 1),
            Op::Unary(Unary::IsNull, _) => Facts { nullable: false, ..between(0, 1) },
            Op::Unary(Unary::Try, a) => Facts { nullable: nullable || faulty, faulty: false, ..a },
            Op::Unary(..) => unreachable!("the others are on DOUBLEs"),
            Op::Binary(Binary::Add, a, b) => corners(a, b, &|a, b| a + b),
            Op::Binary(Binary::Subtract, a, b) => corners(a, b, &|a, b| a - b),
            Op::Binary(Binary::Multiply, a, b) => corners(a, b, &|a, b| a * b),
            Op::Binary(Binary::Min, a, b) => corners(a, b, &i128::min),
            Op::Binary(Binary::Max, a, b) => corners(a, b, &i128::max),
            Op::Binary(Binary::Remainder, a, b) => {
                let largest = (b.magnitude() - 1).max(0) as i64;
                Facts { faulty: faulty || b.holds(0), ..between(a.low.clamp(-largest, 0), a.high.clamp(0, largest)) }
            }
            Op::Binary(Binary::Compare(_) | Binary::CompareUnsigned(_) | Binary::And | Binary::Or, ..) => between(0, 1),
            Op::Binary(Binary::Coalesce, a, b) => Facts { nullable: a.nullable && b.nullable, ..a.or(b) },
            Op::Binary(..) => between(*word.start(), *word.end()),
            Op::Divide { dividend, factor, divisor, .. } if divisor.holds(0) => {
                let largest = dividend.magnitude() * i128::from(factor);
                Facts { faulty: true, ..spanning(&[-largest, largest]) }
            }
            Op::Divide { dividend, factor, divisor, rounding } => {
                corners(dividend, divisor, &|a, b| Rounding::divide(rounding, a * i128::from(factor), b))
            }
            Op::If(_, then, otherwise) => Facts { faulty, ..then.or(otherwise) },
            Op::CheckRange { value, low, high } => {
                let facts = between(value.low.max(low).min(high), value.high.max(low).min(high));
                Facts { faulty: faulty || value.low < low || value.high > high, ..facts }
            }
        }
    }
}
