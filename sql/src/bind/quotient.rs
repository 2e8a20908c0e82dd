//! Quotients inside an expression, which keep their digits until a CAST, a ROUND or a column gives them a scale.
//!
//! Such a value has its rounded word like any other, and beside it an [`Unrounded`] form, from which arithmetic and
//! comparisons go on. Only the operations that an output needs reach the plan.

mod fixed;
mod fraction;

use std::rc::Rc;

use self::fixed::Fixed;
use self::fraction::Fraction;
use super::integers::Integers;
use super::typed::{BIGINT, BOOLEAN, Kind, Typed};
use super::{Binder, Result};
use crate::syntax::ast::Arithmetic;
use crate::{Binary, Comparison, Op, Rounding, Span, Unary};

/// A fraction of two words is exact and takes one division in all. It is used for as long as the words cannot overflow.
#[derive(Clone, Debug)]
pub enum Unrounded {
    Fraction(Fraction),
    Fixed(Fixed),
}

/// A form that the engine cannot hold is refused only if it is used.
pub type Digits = Option<Rc<Result<Unrounded>>>;

impl Unrounded {
    fn of(value: &Typed) -> Result<Self> {
        value.unrounded.as_deref().map_or(Ok(Unrounded::Fraction(Fraction::of(value))), Clone::clone)
    }

    fn fixed(&self, n: Integers) -> Result<Fixed> {
        match self {
            Unrounded::Fraction(fraction) => fraction.fixed(n),
            Unrounded::Fixed(fixed) => Ok(fixed.clone()),
        }
    }

    /// Both in the same form: as fractions, if `exactly` can combine them.
    fn combine(
        [a, b]: [&Self; 2],
        n: Integers,
        exactly: impl FnOnce(&Fraction, &Fraction) -> Option<Fraction>,
        otherwise: impl FnOnce(Fixed) -> Result<Fixed>,
    ) -> Result<Self> {
        if let (Unrounded::Fraction(a), Unrounded::Fraction(b)) = (a, b)
            && let Some(fraction) = exactly(a, b)
        {
            return Ok(Unrounded::Fraction(fraction));
        }
        otherwise(a.fixed(n)?).map(Unrounded::Fixed)
    }

    fn negated(&self, n: Integers) -> Result<Self> {
        Ok(match self {
            Unrounded::Fraction(fraction) => Unrounded::Fraction(fraction.negated(n)),
            Unrounded::Fixed(fixed) => Unrounded::Fixed(fixed.negated(n)?),
        })
    }

    fn apply(&self, op: Arithmetic, other: &Self, n: Integers) -> Result<Self> {
        let both = [self, other];
        match op {
            Arithmetic::Add => Self::combine(both, n, |a, b| a.plus(b, n), |a| a.plus(&other.fixed(n)?, n)),
            Arithmetic::Subtract => self.apply(Arithmetic::Add, &other.negated(n)?, n),
            Arithmetic::Multiply => Self::combine(both, n, |a, b| a.times(b, n), |a| a.times(&other.fixed(n)?, n)),
            Arithmetic::Divide => Self::combine(both, n, |a, b| a.over(b, n), |a| a.over(&other.fixed(n)?, n)),
            Arithmetic::Remainder => {
                let times = self.apply(Arithmetic::Divide, other, n)?.rounded(0, Rounding::TowardZero, n)?;
                let whole = Unrounded::Fraction(Fraction::of(&times.of_kind(BIGINT)));
                self.apply(Arithmetic::Subtract, &whole.apply(Arithmetic::Multiply, other, n)?, n)
            }
        }
    }

    fn select(when: &Typed, a: &Self, b: &Self, n: Integers) -> Result<Self> {
        Self::combine([a, b], n, |a, b| a.or(when, b, n), |a| Ok(a.or(when, &b.fixed(n)?, n)))
    }

    /// In units of 10^-`scale`.
    fn rounded(&self, scale: i64, rounding: Rounding, n: Integers) -> Result<Typed> {
        if let Unrounded::Fraction(fraction) = self
            && let Some(word) = fraction.rounded(scale, rounding, n)
        {
            return word;
        }
        self.fixed(n)?.rounded(scale, rounding, n)
    }

    /// A word with the same sign.
    fn sign(&self, n: Integers) -> Result<Typed> {
        match self {
            Unrounded::Fraction(fraction) => fraction.sign(n),
            Unrounded::Fixed(fixed) => fixed.sign(n),
        }
    }
}

impl Typed {
    fn with(self, unrounded: Result<Unrounded>) -> Self {
        Typed { unrounded: Some(Rc::new(unrounded)), ..self }
    }
}

pub fn has_quotient<'t>(values: impl IntoIterator<Item = &'t Typed>) -> bool {
    values.into_iter().any(|value| value.unrounded.is_some())
}

impl Binder<'_> {
    /// `quotient`, which is `dividend ÷ divisor` at its scale, with all its digits.
    pub(super) fn keep_digits(&self, quotient: Typed, dividend: &Typed, divisor: &Typed) -> Typed {
        let n = Integers(self, quotient.span);
        let divide = || Unrounded::of(dividend)?.apply(Arithmetic::Divide, &Unrounded::of(divisor)?, n);
        quotient.with(divide())
    }

    fn of_unrounded(&self, value: Unrounded, kind: Kind, span: Span) -> Result<Typed> {
        let word = value.rounded(kind.ty().scale().into(), Rounding::HalfAway, Integers(self, span))?;
        Ok(word.of_kind(kind).with(Ok(value)))
    }

    pub(super) fn quotient_arithmetic(
        &self,
        op: Arithmetic,
        [a, b]: [&Typed; 2],
        kind: Kind,
        span: Span,
    ) -> Result<Typed> {
        self.of_unrounded(Unrounded::of(a)?.apply(op, &Unrounded::of(b)?, Integers(self, span))?, kind, span)
    }

    /// Its whole part, and its 18 decimals.
    pub(super) fn quotient_digits(&self, value: &Typed) -> Result<[Typed; 2]> {
        Ok(Unrounded::of(value)?.fixed(Integers(self, value.span))?.parts())
    }

    /// If it is still a fraction of two words, with three roundings at most.
    pub(super) fn fraction_as_double(&self, value: &Typed) -> Option<Typed> {
        match Unrounded::of(value).ok()? {
            Unrounded::Fraction(fraction) => Some(fraction.to_double(Integers(self, value.span))),
            Unrounded::Fixed(_) => None,
        }
    }

    /// In units of 10^-`scale`.
    pub(super) fn round_quotient(&self, value: &Typed, scale: i64, rounding: Rounding, span: Span) -> Result<Typed> {
        if (scale, rounding) == (value.kind.ty().scale().into(), Rounding::HalfAway) {
            return Ok(value.clone().rounded());
        }
        Unrounded::of(value)?.rounded(scale, rounding, Integers(self, span))
    }

    pub(super) fn compare_quotients(&self, comparison: Comparison, a: &Typed, b: &Typed, span: Span) -> Result<Typed> {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        if a.unrounded.is_none() {
            return self.compare_quotients(comparison.mirrored(), b, a, span);
        }
        let (n, left, scale) = (Integers(self, span), Unrounded::of(a)?, b.kind.ty().scale());
        if b.unrounded.is_some() || scale > a.kind.ty().scale() {
            let sign = left.apply(Arithmetic::Subtract, &Unrounded::of(b)?, n)?.sign(n)?;
            return self.compare(comparison, &sign, &Typed::constant(Some(0), BIGINT, span), span);
        }
        // Rounded the right way to the other side's scale, it lies on the same side of that.
        let test =
            |rounding| self.compare(comparison, &left.rounded(scale.into(), rounding, n)?.of_kind(b.kind), b, span);
        let op = match comparison {
            Less | GreaterOrEqual => return test(Rounding::Floor),
            Greater | LessOrEqual => return test(Rounding::Ceiling),
            Equal => Binary::And,
            NotEqual => Binary::Or,
        };
        Ok(self.binary(op, &test(Rounding::Floor)?, &test(Rounding::Ceiling)?, BOOLEAN, span))
    }

    pub(super) fn quotient_sign(&self, value: &Typed, span: Span) -> Result<Typed> {
        Unrounded::of(value)?.sign(Integers(self, span))
    }

    /// `word`, which is `op` on the rounded `value`, with all its digits.
    pub(super) fn keep_digits_of_unary(&self, word: Typed, op: Unary, value: &Typed) -> Typed {
        if value.unrounded.is_none() {
            return word;
        }
        let (n, span) = (Integers(self, word.span), word.span);
        let unrounded = Unrounded::of(value).and_then(|value| match op {
            Unary::Negate => value.negated(n),
            Unary::Abs => {
                let is_negative = n.with(Binary::Compare(Comparison::Less), &value.sign(n)?, 0)?;
                Unrounded::select(&is_negative, &value.negated(n)?, &value, n)
            }
            _ => {
                let failed = self.unary(Unary::IsNull, &word, BOOLEAN, span);
                Unrounded::select(&failed, &Unrounded::of(&Typed::null(span))?, &value, n)
            }
        });
        word.with(unrounded)
    }

    /// `word`, which is one of the rounded `values`, with all its digits. `prefers` says, of a value and its index, whether it
    /// is taken in place of what the later ones give.
    pub(super) fn keep_digits_of_choice(
        &self,
        word: Typed,
        values: &[Typed],
        prefers: impl Fn(usize, &Typed, &Typed) -> Result<Typed>,
    ) -> Typed {
        if !has_quotient(values) {
            return word;
        }
        let (n, (last, earlier)) = (Integers(self, word.span), values.split_last().expect("one has a quotient"));
        let choose = || {
            let mut chosen = Unrounded::of(last)?;
            for (index, value) in earlier.iter().enumerate().rev() {
                let when = prefers(index, value, &word.clone().with(Ok(chosen.clone())))?;
                chosen = Unrounded::select(&when, &Unrounded::of(value)?, &chosen, n)?;
            }
            Ok(chosen)
        };
        let chosen = choose();
        word.with(chosen)
    }

    /// Its whole part and its decimals as the two words of a wide DECIMAL, which has the same order but another value.
    pub(super) fn digits_as_wide(&self, value: &Typed) -> Result<Typed> {
        let ([whole, decimals], span) = (self.quotient_digits(value)?, value.span);
        let decimals = self.op(Op::If(&self.is_null(&whole, span), &Typed::null(span), &decimals), BIGINT, span);
        Ok(Typed::of_words(&[whole, decimals], Kind::wide(0), span))
    }

    /// What `pick` gives, which is one of the `values` on some row, with all its digits.
    pub(super) fn keep_digits_of_row(
        &self,
        values: &[Typed],
        mut pick: impl FnMut(&[Typed]) -> Result<Typed>,
    ) -> Result<Typed> {
        let word = pick(values)?;
        if !has_quotient(values) || word.kind.is_compound() {
            return Ok(word);
        }
        let picked = values.iter().map(|value| self.digits_as_wide(value)).collect::<Result<Vec<_>>>();
        let picked = picked.and_then(|values| pick(&values));
        Ok(word.with(picked.map(|picked| Unrounded::Fixed(Fixed::of_parts(&picked.words())))))
    }

    /// The total of a quotient, from the totals that `sum` gives of its parts.
    pub(super) fn sum_of_quotient(
        &self,
        value: &Typed,
        sum: impl FnMut(&Typed) -> Result<Typed>,
        span: Span,
    ) -> Result<Typed> {
        let n = Integers(self, span);
        let total = match Unrounded::of(value)? {
            Unrounded::Fraction(fraction) if fraction.has_constant_denominator() => {
                Unrounded::Fraction(fraction.total(sum)?)
            }
            value => Unrounded::Fixed(value.fixed(n)?.total(sum, n)?),
        };
        self.of_unrounded(total, value.kind, span)
    }
}
