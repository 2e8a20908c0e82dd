//! Quotients of wide integers, and the conversions to and from DOUBLE that take one.

use super::{Wide, length};
use crate::symbolic::Sym;
use crate::{Rounding, Unary};

/// A remainder and a digit of so many bits still fit a word.
const DIGIT_BITS: u32 = 62;
/// The bits of a quotient that one estimate in DOUBLE settles.
const ESTIMATE_BITS: u32 = 47;

impl Wide {
    fn magnitude(&self) -> Self {
        self.negated_if(&self.is_negative())
    }

    /// The quotient. One of more than `most` bits may be an overflow.
    pub fn over(&self, divisor: &Self, rounding: Rounding, most: u32) -> Self {
        let is_negative = self.is_negative().xor(divisor.is_negative());
        let (quotient, rest, divisor) = self.divide(divisor, most);
        let is_inexact = self.like(0).less(&rest);
        let goes_up = match rounding {
            Rounding::TowardZero => is_inexact.of(0),
            Rounding::HalfAway => rest.less(&divisor.minus(&rest).known_within(divisor.bits)).xor(1),
            Rounding::Floor => is_inexact.and(&is_negative),
            Rounding::Ceiling => is_inexact.and(is_negative.xor(1)),
            Rounding::Odd => is_inexact.and(quotient.word(0).xor(1)),
        };
        quotient.plus(&Wide::new(vec![goes_up], 1)).negated_if(&is_negative).known_within(quotient.bits + 1)
    }

    /// It has the dividend's sign.
    pub fn remainder(&self, divisor: &Self) -> Self {
        let (_, rest, _) = self.divide(divisor, u32::MAX);
        rest.negated_if(&self.is_negative()).known_within(divisor.bits)
    }

    /// Of the magnitudes: the quotient, the remainder and the divisor.
    fn divide(&self, divisor: &Self, most: u32) -> (Self, Self, Self) {
        let (dividend, magnitude) = (self.magnitude(), divisor.magnitude());
        let (quotient, rest) = match divisor.bits {
            ..=DIGIT_BITS => dividend.long_division(&magnitude.word(0)),
            _ => dividend.refined_division(&magnitude, most),
        };
        (quotient, rest, magnitude)
    }

    /// By a divisor of one digit, with dividers alone.
    fn long_division(&self, divisor: &Sym) -> (Self, Self) {
        let (mut quotient, mut rest) = (self.like(0), None);
        for place in (0..self.bits.div_ceil(DIGIT_BITS)).rev().map(|digit| digit * DIGIT_BITS) {
            let split = |dividend: Sym, factor: i64| {
                let quotient = dividend.over(factor, divisor, Rounding::TowardZero);
                (dividend.times(factor).minus(quotient.times(divisor)), quotient)
            };
            let (carried, upper) = rest.map_or((divisor.of(0), divisor.of(0)), |rest| split(rest, 1 << DIGIT_BITS));
            let (left, lower) = split(carried.plus(self.field(place, DIGIT_BITS)), 1);
            let digit = Wide::new(vec![upper.plus(lower)], DIGIT_BITS).shifted_left(place);
            (quotient, rest) = (quotient.plus(&digit).known_within(self.bits), Some(left));
        }
        (quotient, Wide::new(Vec::from_iter(rest), DIGIT_BITS))
    }

    /// Each step takes away what an estimate finds in the exact remainder. The last is off by one at most.
    fn refined_division(&self, divisor: &Self, most: u32) -> (Self, Self) {
        // A NULL dividend must hide a division by zero.
        let reciprocal = self.top().and(0).or(1.0).float_over(divisor.approximate());
        let all = self.bits.min(most) + 1;
        let (mut quotient, mut rest) = (self.like(0), self.clone());
        for bits in (1..=all).rev().step_by(ESTIMATE_BITS as usize) {
            let mut estimate = rest.approximate().float_times(&reciprocal);
            if bits == all && most < self.bits {
                estimate = estimate.overflows_if(&estimate.greater(1.5 * 2f64.powi(most as i32)));
            }
            let step = Wide::floor(&estimate, bits.max(3));
            rest =
                rest.minus(&step.times(divisor)).known_within(divisor.bits + bits.saturating_sub(ESTIMATE_BITS).max(2));
            quotient = quotient.plus(&step).known_within(all);
        }
        let (is_short, is_past) = (rest.less(divisor).xor(1), rest.is_negative());
        let mended = rest.plus(divisor).or(&is_past, &rest.minus(divisor).or(&is_short, &rest));
        let mend = Wide::new(vec![is_short.minus(is_past)], 1);
        (quotient.plus(&mend).known_within(all), mended.known_within(divisor.bits))
    }

    /// The DOUBLE that is nearest to `self` ÷ 10^`scale`. The dividend is shifted up until the quotient has about 58 bits.
    pub fn to_double(&self, scale: u32) -> Sym {
        let power = self.like(5i128.pow(scale));
        let exponent = self.approximate().unary(Unary::Exponent).max(-53);
        let (least, top) = (power.bits + 58, self.bits.max(power.bits + 58));
        // Its magnitude is then from 2^top to 2^(top + 1), as nearly as a DOUBLE tells.
        let shift = exponent.of(i64::from(top) - 52).minus(exponent);
        let dividend = self.times(&Wide::floor(&shift.of(1).scale(&shift), top + 2)).known_within(top + 2);
        let quotient = dividend.over(&power.shifted_left(top - least), Rounding::Odd, 61).word(0);
        quotient.scale(shift.of(i64::from(top - least) - i64::from(scale)).minus(shift))
    }

    /// A DOUBLE times 10^`scale`, rounded half away from zero. One of more than 128 bits is an overflow.
    pub fn from_double(double: &Sym, scale: u32) -> Self {
        let magnitude = double.unary(Unary::Abs);
        let most = 2f64.powi(128) / 10f64.powi(scale as i32);
        let [significand, exponent] = magnitude.overflows_if(&magnitude.greater(most)).parts();
        // So many bits after the point hold all of a DOUBLE that does not round to zero.
        let point = 64 * (1 + (length(10i128.pow(scale)) + 54) / 64);
        let bits = point + 130 - length(10i128.pow(scale));
        let fixed = Wide::floor(&significand.scale(exponent.plus(i64::from(point))), bits).times_ten_to(scale);
        let halves = fixed.plus(&fixed.like(1).shifted_left(point - 1));
        let whole = Wide::new((0..3).map(|index| halves.word(point as usize / 64 + index)).collect(), 130);
        whole.negated_if(&double.less(0))
    }
}
