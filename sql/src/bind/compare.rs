//! Comparisons, across scales too.

use super::quotient::has_quotient;
use super::typed::{BIGINT, BOOLEAN, DOUBLE, Kind, Typed};
use super::wide::has_wide;
use super::{Binder, Result};
use crate::{Binary, Comparison, Op, Rounding, Span, Type, word_range};

impl Binder<'_> {
    pub(super) fn compare(&self, comparison: Comparison, left: &Typed, right: &Typed, span: Span) -> Result<Typed> {
        let mut sides = [left.clone(), right.clone()];
        let kind = self.common_kind(&mut sides)?;
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            self.require_ordered(kind, span)?;
        }
        let [left, right] = &sides;
        if kind.length().is_some() {
            Err(self.error(span, format!("{} compares arrays; compare their elements", self.quote(span))))
        } else if kind == DOUBLE {
            Ok(self.compare_words(comparison, &self.to_double(left, span)?, &self.to_double(right, span)?, span))
        } else if has_wide(&sides) {
            self.compare_wide(comparison, left, right, span)
        } else if has_quotient(&sides) {
            self.compare_quotients(comparison, left, right, span)
        } else if left.kind == Kind::Null || right.kind == Kind::Null || left.kind.unit() == right.kind.unit() {
            Ok(self.compare_words(comparison, left, right, span))
        } else if left.kind.unit() > right.kind.unit() {
            self.compare_scales(comparison, left, right, span)
        } else {
            self.compare_scales(comparison.mirrored(), right, left, span)
        }
    }

    pub(super) fn require_ordered(&self, kind: Kind, span: Span) -> Result<()> {
        let lacking = match kind {
            Kind::Array(..) => "an array",
            _ if kind.is(Type::is_text) => "text",
            _ => return Ok(()),
        };
        Err(self.error(span, format!("{} needs an order, and {lacking} has none in the engine", self.quote(span))))
    }

    /// One word of a value, changed so that signed comparisons put it in order. A low word has no sign, and a complement
    /// reverses the order.
    pub(super) fn ordered_word(&self, word: &Typed, is_low: bool, is_reversed: bool, span: Span) -> Typed {
        let mask = if is_low { i64::MIN } else { 0 } ^ -i64::from(is_reversed);
        self.binary(Binary::BitXor, word, &Typed::constant(Some(mask), BIGINT, span), BIGINT, span)
    }

    /// Keeps a constant on the right.
    fn compare_words(&self, comparison: Comparison, left: &Typed, right: &Typed, span: Span) -> Typed {
        if left.word().is_some() && right.word().is_none() {
            return self.compare_words(comparison.mirrored(), right, left, span);
        }
        self.binary(Binary::Compare(comparison), left, right, BOOLEAN, span)
    }

    /// `coarse` has the larger unit.
    fn compare_scales(&self, comparison: Comparison, coarse: &Typed, fine: &Typed, span: Span) -> Result<Typed> {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let factor = coarse.kind.unit() / fine.kind.unit();
        let number = |exact| self.constant(exact, BIGINT, span);
        // The answer, but NULL or a fault where the value is one.
        let settled = |answer, value| self.compare_words(if answer { Equal } else { NotEqual }, value, value, span);
        if let Some(word) = fine.word().map(i128::from) {
            let comparison = match comparison {
                _ if word % factor == 0 => comparison,
                Less | LessOrEqual => LessOrEqual,
                Greater | GreaterOrEqual => Greater,
                Equal | NotEqual => return Ok(settled(comparison == NotEqual, coarse)),
            };
            return Ok(self.compare_words(comparison, coarse, &number(word.div_euclid(factor))?, span));
        }
        if let Some(word) = coarse.word().filter(|&word| self.as_word(i128::from(word) * factor).is_none()) {
            let holding = if word > 0 { [Greater, GreaterOrEqual, NotEqual] } else { [Less, LessOrEqual, NotEqual] };
            return Ok(settled(holding.contains(&comparison), fine));
        }
        // A value whose product would overflow is beyond the other side in any case, and so can be clamped.
        let limit = i128::from(*word_range(self.bits()).end()) / factor;
        let mut coarse = coarse.clone();
        if fine.facts.magnitude() < limit * factor {
            if i128::from(coarse.facts.high) > limit {
                coarse = self.binary(Binary::Min, &coarse, &number(limit)?, coarse.kind, span);
            }
            if i128::from(coarse.facts.low) < -limit {
                coarse = self.binary(Binary::Max, &coarse, &number(-limit)?, coarse.kind, span);
            }
        }
        Ok(self.compare_words(comparison, &self.rescale(&coarse, fine.kind, Rounding::HalfAway, span)?, fine, span))
    }

    /// IS DISTINCT FROM.
    pub(super) fn differs(&self, left: &Typed, right: &Typed, span: Span) -> Result<Typed> {
        let unequal = self.compare(Comparison::NotEqual, left, right, span)?;
        let one_is_null = if left.facts.nullable && right.facts.nullable {
            let [left, right] = [left, right].map(|side| self.is_null(side, span));
            self.compare_words(Comparison::NotEqual, &left, &right, span)
        } else {
            Typed::constant(Some(1), BOOLEAN, span)
        };
        Ok(self.op(Op::Binary(Binary::Coalesce, &unequal, &one_is_null), BOOLEAN, span))
    }
}
