//! Exact arithmetic for expressions with a literal such as `0.8` in them.

use super::bounds::Bounds;
use super::graph::{Graph, Id};
use super::syntax::Arithmetic;
use crate::{Binary, Comparison, Op, Unary};

/// A numerator, and a denominator that is positive.
pub type Fraction = [Id; 2];

impl Graph {
    /// `None` if the word cannot hold it.
    pub fn fraction(&mut self, numerator: i128, denominator: i128) -> Option<Fraction> {
        let common = num_integer::gcd(numerator, denominator);
        let parts = [numerator / common, denominator / common];
        let word = Bounds::word(self.word_bits);
        parts.iter().all(|part| word.holds(*part)).then(|| parts.map(|part| self.constant(part as i64)))
    }

    /// Two factors without what they have in common, if both are constants.
    fn cancelled(&mut self, a: Id, b: Id) -> [Id; 2] {
        let constants = self.value(a).zip(self.value(b).filter(|b| *b > 0));
        constants.and_then(|(a, b)| self.fraction(a.into(), b.into())).unwrap_or([a, b])
    }

    /// The two numerators over one denominator, and that.
    fn aligned(&mut self, [a, under_a]: Fraction, [b, under_b]: Fraction) -> [Id; 3] {
        let [for_b, for_a] = self.cancelled(under_a, under_b);
        [(a, for_a), (b, for_b), (under_a, for_a)].map(|(value, factor)| self.binary(Binary::Multiply, value, factor))
    }

    pub fn compare_fractions(&mut self, comparison: Comparison, left: Fraction, right: Fraction) -> Id {
        let [a, b, _] = self.aligned(left, right);
        self.binary(Binary::Compare(comparison), a, b)
    }

    /// `None` for an operator that only integers have.
    pub fn fraction_arithmetic(&mut self, operator: Arithmetic, left: Fraction, right: Fraction) -> Option<Fraction> {
        Some(match operator {
            Arithmetic::Add | Arithmetic::Subtract => {
                let [a, b, denominator] = self.aligned(left, right);
                let op = if operator == Arithmetic::Add { Binary::Add } else { Binary::Subtract };
                [self.binary(op, a, b), denominator]
            }
            Arithmetic::Multiply => self.product(left, right),
            Arithmetic::Divide => {
                let reciprocal = self.reciprocal(right);
                self.product(left, reciprocal)
            }
            _ => return None,
        })
    }

    fn product(&mut self, [a, under_a]: Fraction, [b, under_b]: Fraction) -> Fraction {
        let ([a, under_b], [b, under_a]) = (self.cancelled(a, under_b), self.cancelled(b, under_a));
        [self.binary(Binary::Multiply, a, b), self.binary(Binary::Multiply, under_a, under_b)]
    }

    fn reciprocal(&mut self, [numerator, denominator]: Fraction) -> Fraction {
        let is_negative = self.with_constant(Binary::Compare(Comparison::Less), numerator, 0);
        let zero = self.constant(0);
        let negated = self.binary(Binary::Subtract, zero, denominator);
        let magnitude = self.apply(Op::Unary(Unary::Abs, numerator));
        [self.select(is_negative, negated, denominator), self.check(magnitude, Bounds::new(1, i64::MAX))]
    }
}
