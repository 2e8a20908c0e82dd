//! Doubles that integers can stand for, such as `0.8 * n`. Those run on lanes, and on a 32-bit engine.
//!
//! Constants are folded in binary64, as g++ folds them. Any other value is kept as an exact fraction, with a record of
//! how g++'s value can differ from it. It leaves as an integer, by a comparison or a conversion, and only where that
//! record proves that both give the same. An operation that cannot be proved gives `None`.
//!
//! Each proof has two parts. Fractions that are not equal differ by at least 1 once their denominators are multiplied
//! out, and while they are small no rounding bridges that. Where they are equal, [`Bias`] tells what the last rounding
//! does.

use std::cmp::Ordering;

use super::ast::Arithmetic;
use super::graph::{Graph, Id};
use super::integer::Number;
use super::types::Integer;
use crate::bounds::Bounds;
use crate::{Binary, Comparison, Op, Unary};

/// A double holds every integer up to this.
const EXACT: i128 = 1 << f64::MANTISSA_DIGITS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Double {
    Constant(f64),
    Computed(Fraction),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fraction {
    parts: Parts,
    /// How many roundings, each by at most 2^-53 of the value, lie between the fraction and g++'s value.
    roundings: u32,
    /// With `None` the denominator is a constant power of two, and g++'s value is exact while the numerator is at most
    /// [`EXACT`]. Otherwise it is rounded once even while the parts are small.
    bias: Option<Bias>,
}

/// A numerator, and a denominator that is positive.
type Parts = [Id; 2];

/// How the value that g++ rounds differs from the fraction, because a literal was not exact.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Bias {
    /// Of its magnitude, against the fraction's.
    direction: Ordering,
    /// It is at most 2^-54 of the value, so that it rounds to the fraction wherever a double can hold that.
    is_negligible: bool,
}

const UNBIASED: Bias = Bias { direction: Ordering::Equal, is_negligible: true };

/// A constant as the simplest fraction that rounds to it.
struct Ratio {
    numerator: i128,
    denominator: i128,
    /// The magnitudes of the constant and of the fraction, over one denominator.
    actual: i128,
    ideal: i128,
}

impl Ratio {
    /// By continued fractions. `None` if the constant is too large or too small.
    fn of(constant: f64) -> Option<Ratio> {
        let shift = (0..100).find(|&shift| (constant * (1i128 << shift) as f64).fract() == 0.0)?;
        let scaled = constant.abs() * (1i128 << shift) as f64;
        let (above, below) = (Some(scaled as i128).filter(|above| *above <= i64::MAX.into())?, 1i128 << shift);
        let (mut rest, mut earlier, mut latest) = ((above, below), (0, 1), (1, 0));
        loop {
            let whole = rest.0 / rest.1;
            rest = (rest.1, rest.0 % rest.1);
            (earlier, latest) = (latest, (whole * latest.0 + earlier.0, whole * latest.1 + earlier.1));
            let (numerator, denominator) = latest;
            if denominator > 1 && numerator.max(denominator) > EXACT {
                return None;
            }
            if numerator as f64 / denominator as f64 == constant.abs() {
                let (actual, ideal) = (above * denominator, numerator * below);
                return Some(Ratio { numerator: numerator * constant.signum() as i128, denominator, actual, ideal });
            }
        }
    }

    /// Of a product with the constant, or of a quotient by it.
    fn bias(&self, divides: bool) -> Bias {
        let (actual, ideal) = if divides { (self.ideal, self.actual) } else { (self.actual, self.ideal) };
        Bias { direction: actual.cmp(&ideal), is_negligible: (actual - ideal).abs() <= ideal / (2 * EXACT) }
    }
}

impl Graph {
    pub fn double_of(&mut self, number: Number) -> Double {
        let id = self.true_value(number);
        match self.value(id) {
            Some(value) => Double::Constant(value as f64),
            None => {
                let one = self.constant(1);
                Double::Computed(self.dyadic([id, one], 0))
            }
        }
    }

    /// C's conversion, which truncates.
    pub fn double_to_integer(&mut self, value: Double, to: Integer) -> Option<Id> {
        let Fraction { parts: [numerator, denominator], roundings, bias } = match value {
            Double::Constant(value) if to == Integer::BOOL => return Some(self.constant((value != 0.0).into())),
            Double::Constant(value) => {
                return Some(self.literal(Some(value as i128).filter(|whole| to.bounds().holds(*whole))?, to)?.id);
            }
            Double::Computed(fraction) => fraction,
        };
        if to == Integer::BOOL {
            return Some(self.truth(numerator));
        }
        let reaches_whole = bias.is_none_or(|bias| bias.is_negligible || bias.direction.is_gt());
        (reaches_whole && is_small(self.magnitude(numerator), roundings)).then(|| {
            let whole = self.truncated(numerator, denominator);
            self.check(whole, to.bounds())
        })
    }

    pub fn compare_doubles(&mut self, comparison: Comparison, left: Double, right: Double) -> Option<Id> {
        if let (Double::Constant(a), Double::Constant(b)) = (left, right) {
            return Some(self.constant(comparison.holds(a.partial_cmp(&b)?).into()));
        }
        let (left, right) = (self.fraction(left)?, self.fraction(right)?);
        let [a, b, _] = self.aligned(left.parts, right.parts);
        let smaller = self.magnitude(a).min(self.magnitude(b));
        // What g++ can find, other than that they are equal, where the fractions are equal and positive.
        let at_tie = match (left.bias, right.bias) {
            (None, other) | (other, None) if other.is_none_or(|bias| bias.is_negligible) => Ordering::Equal,
            (left, right) => match [left, right].map(|bias| bias.unwrap_or(UNBIASED).direction) {
                [left, right] if left == right && left.is_ne() => return None,
                [left, right] => left.cmp(&right),
            },
        };
        let agrees = |order| comparison.holds(order) == comparison.holds(Ordering::Equal);
        let (may_be_positive, may_be_negative) =
            (self[a].bounds.high.min(self[b].bounds.high) > 0, self[a].bounds.low.max(self[b].bounds.low) < 0);
        let ties_agree = (!may_be_positive || agrees(at_tie)) && (!may_be_negative || agrees(at_tie.reverse()));
        (ties_agree && is_small(smaller, left.roundings + right.roundings))
            .then(|| self.binary(Binary::Compare(comparison), a, b))
    }

    /// For `+`, `-`, `*` and `/`.
    pub fn double_arithmetic(&mut self, operator: Arithmetic, left: Double, right: Double) -> Option<Double> {
        let fraction = match (operator, left, right) {
            (_, Double::Constant(a), Double::Constant(b)) => {
                let value = match operator {
                    Arithmetic::Add => a + b,
                    Arithmetic::Subtract => a - b,
                    Arithmetic::Multiply => a * b,
                    _ => a / b,
                };
                return value.is_finite().then_some(Double::Constant(value));
            }
            (Arithmetic::Add, Double::Constant(0.0), value) => return Some(value),
            (Arithmetic::Subtract, Double::Constant(0.0), Double::Computed(value)) => {
                Fraction { parts: [self.negated(value.parts[0]), value.parts[1]], ..value }
            }
            (Arithmetic::Add, ..) => self.sum(Binary::Add, left, right)?,
            (Arithmetic::Subtract, ..) => self.sum(Binary::Subtract, left, right)?,
            _ => self.product(left, right, operator == Arithmetic::Divide)?,
        };
        Some(Double::Computed(fraction))
    }

    pub fn select_double(&mut self, condition: Id, then: Double, otherwise: Double) -> Option<Double> {
        if let Some(known) = self.value(condition) {
            return Some(if known == 0 { otherwise } else { then });
        }
        let (then, otherwise) = (self.fraction(then)?, self.fraction(otherwise)?);
        let parts = match (then.bias, otherwise.bias) {
            (Some(a), Some(b)) if a != b => return None,
            (None, None) => {
                let [a, b, denominator] = self.aligned(then.parts, otherwise.parts);
                [self.select(condition, a, b), denominator]
            }
            _ => [0, 1].map(|part| self.select(condition, then.parts[part], otherwise.parts[part])),
        };
        let (roundings, bias) = (then.roundings.max(otherwise.roundings), then.bias.or(otherwise.bias));
        Some(Double::Computed(Fraction { parts, roundings, bias }))
    }

    fn magnitude(&self, id: Id) -> i128 {
        self[id].bounds.largest_magnitude()
    }

    fn negated(&mut self, id: Id) -> Id {
        let zero = self.constant(0);
        self.binary(Binary::Subtract, zero, id)
    }

    fn fraction(&mut self, value: Double) -> Option<Fraction> {
        match value {
            Double::Computed(fraction) => Some(fraction),
            Double::Constant(constant) => {
                let ratio = Ratio::of(constant)?;
                let bias = (ratio.actual != ratio.ideal).then_some(UNBIASED);
                let parts = self.lowest_terms(ratio.numerator, ratio.denominator)?;
                Some(Fraction { parts, roundings: bias.is_some().into(), bias })
            }
        }
    }

    /// The result of one operation, over a power of two, whose operands had so many `roundings`.
    fn dyadic(&self, parts: Parts, roundings: u32) -> Fraction {
        let is_exact = roundings == 0 && self.magnitude(parts[0]) <= EXACT;
        Fraction { parts, roundings: if is_exact { 0 } else { roundings + 1 }, bias: None }
    }

    /// Both operands must be exact, since a difference can be much smaller than their errors.
    fn sum(&mut self, op: Binary, left: Double, right: Double) -> Option<Fraction> {
        let (left, right) = (self.fraction(left)?, self.fraction(right)?);
        (left.roundings + right.roundings == 0).then(|| {
            let [a, b, denominator] = self.aligned(left.parts, right.parts);
            let total = self.binary(op, a, b);
            self.dyadic([total, denominator], 0)
        })
    }

    /// Only a constant operand may have been rounded, since two roundings in a row can end on either side of a tie.
    fn product(&mut self, left: Double, right: Double, divides: bool) -> Option<Fraction> {
        let (a, b) = (self.fraction(left)?, self.fraction(right)?);
        let is_scaling = self.value(b.parts[0]).is_some_and(|divisor| divisor.unsigned_abs().is_power_of_two());
        let bias = match [(left, a.bias), (right, b.bias)] {
            [(_, None), (_, None)] => (divides && !is_scaling).then_some(UNBIASED),
            [(Double::Constant(factor), _), (_, None)] => Some(Ratio::of(factor)?.bias(false)),
            [(_, None), (Double::Constant(factor), _)] => Some(Ratio::of(factor)?.bias(divides)),
            _ => return None,
        };
        let ([x, under_x], [y, under_y]) = (a.parts, if divides { self.reciprocal(b.parts) } else { b.parts });
        let ([x, under_y], [y, under_x]) = (self.cancelled(x, under_y), self.cancelled(y, under_x));
        let parts = [self.binary(Binary::Multiply, x, y), self.binary(Binary::Multiply, under_x, under_y)];
        let roundings = a.roundings + b.roundings;
        Some(if bias.is_some() {
            Fraction { parts, roundings: roundings + 1, bias }
        } else {
            self.dyadic(parts, roundings)
        })
    }

    /// It faults for zero.
    fn reciprocal(&mut self, [numerator, denominator]: Parts) -> Parts {
        let is_negative = self.with_constant(Binary::Compare(Comparison::Less), numerator, 0);
        let negated = self.negated(denominator);
        let magnitude = self.apply(Op::Unary(Unary::Abs, numerator));
        [self.select(is_negative, negated, denominator), self.check(magnitude, Bounds::new(1, i64::MAX))]
    }

    /// `None` if the word cannot hold them.
    fn lowest_terms(&mut self, numerator: i128, denominator: i128) -> Option<Parts> {
        let common = num_integer::gcd(numerator, denominator);
        let parts = [numerator / common, denominator / common];
        let word = Bounds::word(self.word_bits);
        parts.iter().all(|part| word.holds(*part)).then(|| parts.map(|part| self.constant(part as i64)))
    }

    /// Two factors without what they have in common, if both are constants.
    fn cancelled(&mut self, a: Id, b: Id) -> [Id; 2] {
        let constants = self.value(a).zip(self.value(b).filter(|b| *b > 0));
        constants.and_then(|(a, b)| self.lowest_terms(a.into(), b.into())).unwrap_or([a, b])
    }

    /// The two numerators over one denominator, and that.
    fn aligned(&mut self, [a, under_a]: Parts, [b, under_b]: Parts) -> [Id; 3] {
        let [for_b, for_a] = self.cancelled(under_a, under_b);
        [(a, for_a), (b, for_b), (under_a, for_a)].map(|(value, factor)| self.binary(Binary::Multiply, value, factor))
    }
}

/// Whether so many roundings move a number of this magnitude by less than a half.
fn is_small(magnitude: i128, roundings: u32) -> bool {
    magnitude * i128::from(roundings) < EXACT / 2
}
