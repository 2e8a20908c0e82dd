//! Numbers of 18 decimals, in two words.

use crate::bind::Result;
use crate::bind::integers::Integers;
use crate::bind::typed::{BIGINT, Typed};
use crate::hint::Hint;
use crate::{Binary, Comparison, Op, Rounding, Unary};

pub const ONE: i64 = HALF_DIGITS * HALF_DIGITS;
/// Two numbers below this have a product that fits a word.
const HALF_DIGITS: i64 = 1_000_000_000;

/// `whole + decimals ÷ ONE`, with `decimals` from 0 to below [`ONE`]. A NULL or a fault is in `whole`.
#[derive(Clone, Debug)]
pub struct Fixed {
    whole: Typed,
    decimals: Typed,
}

fn sum(terms: &[Typed], n: Integers) -> Typed {
    n.0.reduce(Binary::Add, terms, BIGINT, n.1)
}

/// A product with the constant 0 is left out, even if the other factor is NULL.
fn term(a: &Typed, b: &Typed, n: Integers) -> Typed {
    [a, b].into_iter().find(|factor| factor.word() == Some(0)).cloned().unwrap_or_else(|| n.of(Binary::Multiply, a, b))
}

impl Fixed {
    pub fn require_words(Integers(binder, span): Integers) -> Result<()> {
        if binder.bits() < 64 {
            let message = format!("{} keeps 18 decimals of a quotient, which takes 64-bit words", binder.quote(span));
            return Err(binder.error(span, message).hint(Hint::WiderEngine));
        }
        Ok(())
    }

    /// From `decimals` of any size.
    fn carried(whole: &Typed, decimals: &Typed, n: Integers) -> Result<Self> {
        let [carry, decimals] = n.split(decimals, ONE)?;
        Ok(Fixed { whole: n.of(Binary::Add, whole, &carry), decimals })
    }

    /// `rest ÷ divisor` is from 0 to below 1, and is rounded to the nearest.
    fn with_rest(whole: &Typed, rest: &Typed, divisor: &Typed, n: Integers) -> Result<Self> {
        let decimals =
            n.0.op(Op::Divide { dividend: rest, factor: ONE, divisor, rounding: Rounding::HalfAway }, BIGINT, n.1);
        let is_below_one = divisor.facts.magnitude() <= ONE.into();
        Fixed::carried(whole, &decimals.within(0, ONE - i64::from(is_below_one)), n)
    }

    /// `dividend × factor ÷ divisor`.
    pub fn quotient(dividend: &Typed, factor: i64, divisor: &Typed, n: Integers) -> Result<Self> {
        match divisor.word() {
            Some(1) => Ok(Fixed {
                whole: n.with(Binary::Multiply, dividend, factor)?,
                decimals: Typed::constant(Some(0), BIGINT, n.1),
            }),
            Some(word @ 2..) if factor == 1 && ONE % word == 0 => {
                let [whole, rest] = n.split(dividend, word)?;
                Ok(Fixed { whole, decimals: n.with(Binary::Multiply, &rest, ONE / word)? })
            }
            _ => {
                let [whole, rest] = n.divide(dividend, factor, divisor)?;
                Fixed::with_rest(&whole, &rest, divisor, n)
            }
        }
    }

    pub fn of_parts(parts: &[Typed]) -> Self {
        Fixed { whole: parts[0].clone(), decimals: parts[1].clone().within(0, ONE - 1) }
    }

    pub fn parts(self) -> [Typed; 2] {
        [self.whole, self.decimals]
    }

    pub fn negated(&self, n: Integers) -> Result<Self> {
        let [whole, decimals] = [&self.whole, &self.decimals].map(|part| n.0.unary(Unary::Negate, part, BIGINT, n.1));
        Fixed::carried(&whole, &decimals, n)
    }

    pub fn plus(&self, other: &Self, n: Integers) -> Result<Self> {
        Fixed::carried(
            &n.of(Binary::Add, &self.whole, &other.whole),
            &n.of(Binary::Add, &self.decimals, &other.decimals),
            n,
        )
    }

    /// Long multiplication, nine digits at a time.
    pub fn times(&self, other: &Self, n: Integers) -> Result<Self> {
        let halves = |word: &Typed| n.split(word, HALF_DIGITS);
        let ([a3, a2], [a1, a0]) = (halves(&self.whole)?, halves(&self.decimals)?);
        let ([b3, b2], [b1, b0]) = (halves(&other.whole)?, halves(&other.decimals)?);
        let column = |pairs: &[(&Typed, &Typed)]| sum(&Vec::from_iter(pairs.iter().map(|(a, b)| term(a, b, n))), n);
        let lowest = n.of(Binary::Add, &column(&[(&a1, &b0), (&a0, &b1)]), &n.floor(&term(&a0, &b0, n), HALF_DIGITS)?);
        let rounded = n.floor(&n.plus(&lowest, HALF_DIGITS / 2)?, HALF_DIGITS)?;
        let [carry, ninths] = halves(&column(&[(&a3, &b0), (&a2, &b1), (&a1, &b2), (&a0, &b3)]))?;
        let decimals =
            [column(&[(&a2, &b0), (&a1, &b1), (&a0, &b2)]), n.with(Binary::Multiply, &ninths, HALF_DIGITS)?, rounded];
        let whole = [n.of(Binary::Multiply, &self.whole, &other.whole), column(&[(&a3, &b1), (&a1, &b3)]), carry];
        Fixed::carried(&sum(&whole, n), &sum(&decimals, n), n)
    }

    /// The number times [`ONE`], divided by a word: the quotient, and what is left.
    fn long_division(&self, divisor: &Typed, n: Integers) -> Result<[Typed; 2]> {
        let [upper, rest] = n.divide(&self.whole, ONE, divisor)?;
        let [lower, rest] = n.divide(&n.of(Binary::Add, &rest, &self.decimals), 1, divisor)?;
        Ok([n.of(Binary::Add, &upper, &lower), rest])
    }

    pub fn over_word(&self, divisor: &Typed, n: Integers) -> Result<Self> {
        if divisor.word() == Some(1) {
            return Ok(self.clone());
        }
        let [whole, rest] = n.divide(&self.whole, 1, divisor)?;
        let [decimals, _] = Fixed { whole: rest, decimals: self.decimals.clone() }.long_division(divisor, n)?;
        Fixed::carried(&whole, &decimals, n)
    }

    /// Both are first divided by a power of ten that lets the divisor fit one word. It keeps 18 digits.
    pub fn over(&self, other: &Self, n: Integers) -> Result<Self> {
        if other.decimals.word() == Some(0) {
            return self.over_word(&other.whole, n);
        }
        let size = n.0.unary(Unary::Abs, &other.whole, BIGINT, n.1);
        let mut power = Typed::constant(Some(1), BIGINT, n.1);
        for lower in (0..18).map(|digits| 10i64.pow(digits)).take_while(|lower| 7 * lower < size.facts.high) {
            let is_larger = n.with(Binary::Compare(Comparison::Greater), &size, 7 * lower)?;
            power = n.select(&is_larger, &Typed::constant(Some(10 * lower), BIGINT, n.1), &power);
        }
        let [divisor, _] = other.long_division(&power, n)?;
        let [whole, rest] = self.over_word(&power, n)?.long_division(&divisor, n)?;
        Fixed::with_rest(&whole, &rest, &divisor, n)
    }

    /// This one if `when` holds.
    pub fn or(&self, when: &Typed, other: &Self, n: Integers) -> Self {
        Fixed {
            whole: n.select(when, &self.whole, &other.whole),
            decimals: n.select(when, &self.decimals, &other.decimals),
        }
    }

    /// Each half of the decimals has a total of its own, which nine billion rows do not overflow.
    pub fn total(&self, mut sum_of: impl FnMut(&Typed) -> Result<Typed>, n: Integers) -> Result<Self> {
        let is_null = n.0.unary(Unary::IsNull, &self.whole, BIGINT, n.1);
        let [upper, lower] = n.split(&n.select(&is_null, &Typed::null(n.1), &self.decimals), HALF_DIGITS)?;
        let (whole, [carry, upper], lower) =
            (sum_of(&self.whole)?, n.split(&sum_of(&upper)?, HALF_DIGITS)?, sum_of(&lower)?);
        let decimals = n.of(Binary::Add, &n.with(Binary::Multiply, &upper, HALF_DIGITS)?, &lower);
        Fixed::carried(&n.of(Binary::Add, &whole, &carry), &decimals, n)
    }

    /// -1, 0 or 1.
    pub fn sign(&self, n: Integers) -> Result<Typed> {
        let twice = n.with(Binary::Multiply, &n.sign(&self.whole)?, 2)?;
        n.sign(&n.of(Binary::Add, &twice, &n.sign(&self.decimals)?))
    }

    /// In units of 10^-`scale`.
    pub fn rounded(&self, scale: i64, rounding: Rounding, n: Integers) -> Result<Typed> {
        let power = 10i64.pow(scale.unsigned_abs() as u32);
        if scale < 0 {
            let whole =
                self.rounded(0, if rounding == Rounding::HalfAway { Rounding::TowardZero } else { rounding }, n)?;
            return n.0.ratio(&whole, 1, power.into(), rounding, n.1);
        }
        let step = ONE / power;
        let is_negative = n.with(Binary::Compare(Comparison::Less), &self.whole, 0)?;
        let [if_negative, otherwise] = match rounding {
            Rounding::Floor => [0, 0],
            Rounding::Ceiling => [step - 1; 2],
            Rounding::TowardZero => [step - 1, 0],
            Rounding::HalfAway => [(step - 1) / 2, step / 2],
            Rounding::Odd => unreachable!("no SQL rounds so"),
        }
        .map(|bias| Typed::constant(Some(bias), BIGINT, n.1));
        let biased = n.of(Binary::Add, &self.decimals, &n.select(&is_negative, &if_negative, &otherwise));
        Ok(n.of(Binary::Add, &n.with(Binary::Multiply, &self.whole, power)?, &n.floor(&biased, step)?))
    }
}
