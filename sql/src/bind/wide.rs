//! DECIMALs of up to 38 digits. Their arithmetic is exact at any width, and only its result must fit.

use std::rc::Rc;

use super::typed::{BIGINT, BOOLEAN, Kind, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::symbolic::Sym;
use crate::syntax::ast::Arithmetic;
use crate::wide::{Wide, length};
use crate::{Binary, Comparison, Op, Rounding, Span, Type, Unary, limits, word_range};

/// A quotient inside an expression keeps so many decimals more than its scale.
const SPARE_DECIMALS: u32 = 12;
/// A value with a quotient in it is cut back to those once it has this many bits.
const MAX_BITS: u32 = 320;
/// About the operations that one on wide numbers takes.
const OPERATIONS: usize = 100;
/// The bits of each lower part of a number that is summed, which leaves room for 2^31 rows.
const LIMB_BITS: u32 = 32;

/// `number` ÷ 10^`scale`.
#[derive(Clone, Debug)]
pub struct Exact {
    number: Wide,
    scale: u32,
}

impl Exact {
    /// In units of 10^-`scale`. More than `most` bits may be an overflow.
    fn at(&self, scale: i64, rounding: Rounding, most: u32, span: Span) -> Wide {
        match u32::try_from(scale - i64::from(self.scale)) {
            Ok(digits) => self.number.times_ten_to(digits),
            Err(_) => {
                let unit = Wide::constant(1, span).times_ten_to((i64::from(self.scale) - scale) as u32);
                self.number.over(&unit, rounding, most)
            }
        }
    }

    /// Both at one scale, and that.
    fn aligned(&self, other: &Self) -> ([Wide; 2], u32) {
        let scale = self.scale.max(other.scale);
        ([self, other].map(|own| own.number.times_ten_to(scale - own.scale)), scale)
    }

    fn over(&self, divisor: &Self, scale: u32, most: u32) -> Self {
        let (above, below) = (scale + divisor.scale, self.scale);
        let (dividend, divisor) = (
            self.number.times_ten_to(above.saturating_sub(below)),
            divisor.number.times_ten_to(below.saturating_sub(above)),
        );
        Exact { number: dividend.over(&divisor, Rounding::HalfAway, most), scale }
    }
}

/// An integer of one word, as wide as its facts make it.
pub fn integer(value: &Typed, span: Span) -> Wide {
    Wide::new(vec![Sym::new(&value.expr, span)], length(value.facts.low.into()).max(length(value.facts.high.into())))
}

/// A word of which only its bounds are known, unless it is a constant.
pub fn bounded(word: Sym, bits: u32, kind: Kind, span: Span) -> Typed {
    let unknown = Facts { faulty: true, ..Facts::within(word_range(bits.min(63) + 1)) };
    Typed::new(word.expr.clone(), word.expr.as_constant().map_or(unknown, Facts::constant), kind, span)
}

pub fn has_wide<'t>(values: impl IntoIterator<Item = &'t Typed>) -> bool {
    values.into_iter().any(|value| value.kind.is(Type::is_wide))
}

impl Binder<'_> {
    /// An integer or a DECIMAL, with all its digits.
    fn exact(&self, value: &Typed, span: Span) -> Result<Exact> {
        self.require_long_words("a DECIMAL of over 18 digits", span)?;
        self.charge(OPERATIONS, span)?;
        let (ty, words) = (value.kind.ty(), value.words());
        let number = match (&value.exact, &words[..]) {
            (Some(exact), _) => return Ok(Exact::clone(exact)),
            _ if value.unrounded.is_some() => {
                let ([whole, decimals], scale) = (self.quotient_digits(value)?, limits::DIGITS.into());
                return Ok(Exact {
                    number: integer(&whole, span).times_ten_to(scale).plus(&integer(&decimals, span)),
                    scale,
                });
            }
            (_, [high, low]) => {
                let is_sign = matches!(high.expr.op(), Op::Binary(Binary::ShiftRightArithmetic, word, count)
                    if *word == low.expr && count.as_constant() == Some(Some(63)));
                let bits = match high.word().zip(low.word()) {
                    Some((high, low)) => length(i128::from(high) << 64 | i128::from(low as u64)),
                    None if is_sign => integer(low, span).bits,
                    None => (64 + integer(high, span).bits).min(ty.largest().map_or(127, length)),
                };
                Wide::new([low, high].map(|word| Sym::new(&word.expr, span)).to_vec(), bits)
            }
            _ => integer(value, span),
        };
        Ok(Exact { number, scale: ty.scale().into() })
    }

    /// A number in the units of `kind`, or an overflow.
    pub(super) fn of_wide(&self, number: &Wide, kind: Kind, span: Span) -> Typed {
        let Some(most) = kind.ty().largest().filter(|_| kind.is(Type::is_wide)) else {
            return bounded(number.narrowed(), number.bits, kind, span);
        };
        let number = number.at_most(most);
        let words = [(1, number.bits.saturating_sub(64)), (0, number.bits)];
        Typed::of_words(&words.map(|(index, bits)| bounded(number.word(index), bits, BIGINT, span)), kind, span)
    }

    /// With a quotient's further digits, if there are any.
    fn of_exact(&self, exact: Exact, kind: Kind, span: Span) -> Typed {
        let scale = u32::from(kind.ty().scale());
        let mut value = self.of_wide(&exact.at(scale.into(), Rounding::HalfAway, 127, span), kind, span);
        if exact.scale > scale {
            let kept = if exact.number.bits > MAX_BITS { exact.scale.min(spare_scale(scale)) } else { exact.scale };
            let number = exact.at(kept.into(), Rounding::HalfAway, spare_bits(scale), span);
            value.exact = (number.bits <= MAX_BITS).then(|| Rc::new(Exact { number, scale: kept }));
        }
        value
    }

    pub(super) fn wide_arithmetic(
        &self,
        op: Arithmetic,
        operands: [&Typed; 2],
        kind: Kind,
        span: Span,
    ) -> Result<Typed> {
        let (a, b, scale) = (self.exact(operands[0], span)?, self.exact(operands[1], span)?, kind.ty().scale().into());
        let aligned = |op: fn(&Wide, &Wide) -> Wide| {
            let ([a, b], scale) = a.aligned(&b);
            Exact { number: op(&a, &b), scale }
        };
        let exact = match op {
            Arithmetic::Add => aligned(Wide::plus),
            Arithmetic::Subtract => aligned(Wide::minus),
            Arithmetic::Remainder => aligned(Wide::remainder),
            Arithmetic::Multiply => Exact { number: a.number.times(&b.number), scale: a.scale + b.scale },
            Arithmetic::Divide => {
                let mut quotient = self.of_wide(&a.over(&b, scale, 127).number, kind, span);
                quotient.exact = Some(Rc::new(a.over(&b, spare_scale(scale), spare_bits(scale))));
                return Ok(quotient);
            }
        };
        Ok(self.of_exact(exact, kind, span))
    }

    pub(super) fn wide_signed(&self, op: Unary, value: &Typed, span: Span) -> Result<Typed> {
        let Exact { number, scale } = self.exact(value, span)?;
        let signed = if op == Unary::Abs { number.negated_if(&number.is_negative()) } else { number.negated() };
        let bits = if value.exact.is_none() && number.bits == 127 { 127 } else { signed.bits };
        Ok(self.of_exact(Exact { number: signed.known_within(bits), scale }, Kind::wide(value.kind.ty().scale()), span))
    }

    pub(super) fn wide_sign(&self, value: &Typed, span: Span) -> Result<Typed> {
        Ok(bounded(self.exact(value, span)?.number.sign(), 1, BIGINT, span))
    }

    pub(super) fn compare_wide(&self, comparison: Comparison, a: &Typed, b: &Typed, span: Span) -> Result<Typed> {
        let ([a, b], _) = self.exact(a, span)?.aligned(&self.exact(b, span)?);
        Ok(bounded(a.compare(comparison, &b), 1, BOOLEAN, span).within(0, 1))
    }

    /// Rounded to `digits` after the point, which are at most the scale of `kind`.
    pub(super) fn round_wide(
        &self,
        value: &Typed,
        digits: i64,
        rounding: Rounding,
        kind: Kind,
        span: Span,
    ) -> Result<Typed> {
        let (own, to) = (value.kind.ty(), kind.ty());
        let is_rounded = digits == own.scale().into() && (value.exact.is_none() || rounding == Rounding::HalfAway);
        if own.is_wide() && is_rounded && own.scale() == to.scale() && own.largest() <= to.largest() {
            return Ok(value.clone().rounded().of_kind(kind));
        }
        let number = self.exact(value, span)?.at(digits, rounding, 127, span);
        Ok(self.of_wide(&number.times_ten_to((i64::from(to.scale()) - digits) as u32), kind, span))
    }

    pub(super) fn wide_as_double(&self, value: &Typed) -> Result<Typed> {
        let exact = self.exact(value, value.span)?;
        let scale = exact.scale.min(limits::WIDE_DIGITS.into());
        let number = exact.at(scale.into(), Rounding::HalfAway, u32::MAX, value.span);
        Ok(Typed::computed_double(number.to_double(scale), value.span))
    }

    pub(super) fn double_as_wide(&self, value: &Typed, kind: Kind, span: Span) -> Result<Typed> {
        self.charge(OPERATIONS, span)?;
        Ok(self.of_wide(&Wide::from_double(&Sym::new(&value.expr, span), kind.ty().scale().into()), kind, span))
    }

    /// `chosen`, which is `then` where the condition holds and else `otherwise`, with all their digits.
    pub(super) fn keep_wide_digits(&self, mut chosen: Typed, condition: &Typed, arms: [&Typed; 2]) -> Result<Typed> {
        if arms.iter().any(|arm| arm.has_digits()) {
            let span = chosen.span;
            let ([then, otherwise], scale) = self.exact(arms[0], span)?.aligned(&self.exact(arms[1], span)?);
            chosen.exact =
                Some(Rc::new(Exact { number: then.or(&Sym::new(&condition.expr, span), &otherwise), scale }));
        }
        Ok(chosen)
    }

    /// The total of a wide DECIMAL, from those that `sum` gives of single words.
    pub(super) fn wide_total(
        &self,
        value: &Typed,
        sum: impl FnMut(&Typed) -> Result<Typed>,
        span: Span,
    ) -> Result<Typed> {
        let (Exact { number, scale }, own) = (self.exact(value, span)?, value.kind.ty().scale());
        let (kept, bits) =
            if scale > own.into() { (spare_scale(own.into()), spare_bits(own.into())) } else { (scale, 127) };
        let number = Exact { number, scale }.at(kept.into(), Rounding::HalfAway, bits, span);
        Ok(self.of_exact(Exact { number: total(&number, bits, sum, span)?, scale: kept }, Kind::wide(own), span))
    }
}

fn spare_scale(scale: u32) -> u32 {
    (scale + SPARE_DECIMALS).max(limits::DIGITS.into())
}

/// Those of 38 digits and the spare decimals.
fn spare_bits(scale: u32) -> u32 {
    127 + length(10i128.pow(spare_scale(scale) - scale))
}

/// The total of `number`, which is summed in parts that leave room for it to have `bits`.
pub fn total(number: &Wide, bits: u32, mut sum: impl FnMut(&Typed) -> Result<Typed>, span: Span) -> Result<Wide> {
    let lower = (bits.min(number.bits + 63 - LIMB_BITS).saturating_sub(63)).div_ceil(LIMB_BITS);
    let top = number.shifted_right(lower * LIMB_BITS);
    let mut total = integer(&sum(&bounded(top.narrowed(), top.bits, BIGINT, span))?, span);
    for limb in (0..lower).rev() {
        let part = bounded(number.field(limb * LIMB_BITS, LIMB_BITS), LIMB_BITS, BIGINT, span).within(0, i64::MAX);
        total = total.shifted_left(LIMB_BITS).plus(&integer(&sum(&part)?, span));
    }
    Ok(total)
}
