//! What is known of a value before any row has come. It tells which checks cannot matter.

use std::ops::RangeInclusive;

use crate::bounds::{self, Bounds};
use crate::{Binary, Expr, Op, Program, Unary, Word};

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
        Bounds::new(self.low, self.high).largest_magnitude()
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
        let (Bounds { low, high }, faults) = match op {
            // It must not fold, since a join finds its keys and its window among its comparisons.
            Op::Binary(Binary::Compare(_), ..) => (Bounds::new(0, 1), false),
            _ => bounds::of(op.map(|facts| Bounds::new(facts.low, facts.high)), word_bits),
        };
        let faulty = faults || op.operands().any(|operand| operand.faulty);
        let (nullable, faulty) = match op {
            Op::Constant(word) => (word.is_none(), false),
            Op::Column(_) | Op::Parameter(_) | Op::Text(..) => (true, faulty),
            Op::Unary(Unary::IsNull, _) => (false, faulty),
            Op::Unary(Unary::Try, a) => (a.nullable || faulty, false),
            Op::Binary(Binary::Coalesce, a, b) => (a.nullable && b.nullable, faulty),
            Op::If(_, then, otherwise) => (then.nullable || otherwise.nullable, faulty),
            _ => (op.operands().any(|operand| operand.nullable), faulty),
        };
        Facts { low: low as i64, high: high as i64, nullable, faulty }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Comparison, Rounding, Span, word_range};

    fn any_op(random: &mut fastrand::Rng, word: impl Fn(&mut fastrand::Rng) -> i64) -> Op<usize> {
        use Binary::*;
        use Comparison::*;
        use Rounding::*;
        let comparison = random.choice([Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]).unwrap();
        let rounding = random.choice([TowardZero, HalfAway, Floor, Ceiling, Odd]).unwrap();
        let unary = [Unary::Negate, Unary::Abs, Unary::IsNull, Unary::Try];
        let exact =
            [Add, Subtract, Multiply, Remainder, Min, Max, Coalesce, Compare(comparison), CompareUnsigned(comparison)];
        let wrapping = [WrappingAdd, WrappingSubtract, WrappingMultiply, BitAnd, BitOr, BitXor];
        let shifts = [ShiftLeft, ShiftRightArithmetic, ShiftRightLogical];
        let (a, b) = (word(random), word(random));
        let others = [
            Op::Divide { dividend: 0, factor: 10_i64.pow(random.u32(..3)), divisor: 1, rounding },
            Op::CheckRange { value: 0, low: a.min(b), high: a.max(b) },
        ];
        let binary = exact.into_iter().chain(wrapping).chain(shifts).map(|op| Op::Binary(op, 0, 1));
        let all = Vec::from_iter(binary.chain(unary.map(|op| Op::Unary(op, 0))).chain(others));
        random.choice(all).unwrap()
    }

    #[test]
    fn they_never_decide_a_comparison() {
        let [zero, ten] = [0, 10].map(|word| Facts::constant(Some(word)));
        let facts = Facts::of(Op::Binary(Binary::Compare(Comparison::Less), ten, zero), 64);
        assert_eq!((facts.low, facts.high), (0, 1));
    }

    #[test]
    fn they_hold_of_every_result() {
        let mut random = fastrand::Rng::with_seed(1);
        for word_bits in [32, 64].repeat(100_000) {
            let word = |random: &mut fastrand::Rng| match random.u8(..4) {
                0 => random.i64(-2..3),
                1 => random.i64(-70..70),
                2 => random.choice(<[_; 2]>::from(word_range(word_bits).into_inner())).unwrap(),
                _ => random.i64(word_range(word_bits)) >> random.u32(..word_bits),
            };
            let operands: [(Facts, Word); 2] = std::array::from_fn(|_| {
                let (mut words, nullable) = ([(); 3].map(|()| word(&mut random)), random.u8(..8) == 0);
                words.sort_unstable();
                let value = random.choice(words).filter(|_| !nullable || random.bool());
                (Facts { nullable, ..Facts::within(words[0]..=words[2]) }, value)
            });
            let op = any_op(&mut random, word);
            let facts = Facts::of(op.map(|&at| operands[at].0), word_bits);
            let holds = match op.map(|&at| Ok(operands[at].1)).apply(&[], &[], word_bits, Span::default()) {
                Ok(Some(result)) => (facts.low..=facts.high).contains(&result),
                Ok(None) => facts.nullable,
                Err(_) => facts.faulty,
            };
            assert!(holds, "{op:?} of {operands:?} at {word_bits} bits: {facts:?}");
        }
    }
}
