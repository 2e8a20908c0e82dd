//! Numbers: literals, the five operators and rounding.

use super::quotient::has_quotient;
use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Result};
use crate::hint::Hint;
use crate::syntax::ast::Arithmetic;
use crate::{Binary, Rounding, Span, Type, limits, literal};

/// The least scale of a quotient with a DECIMAL operand, and of a mean.
pub const QUOTIENT_SCALE: u8 = 6;

/// The kind of a computed number with the scale of `kind`.
pub fn computed(kind: Kind) -> Kind {
    if let Kind::Of(Type::Decimal { scale, .. }) = kind { Kind::decimal(scale) } else { BIGINT }
}

fn power(digits: u8) -> i128 {
    10i128.pow(digits.into())
}

impl Binder<'_> {
    pub(super) fn number(&self, text: &str, span: Span) -> Result<Typed> {
        let Some((digits, scale)) = literal::number(text).filter(|&(_, scale)| scale <= limits::DIGITS.into()) else {
            return Err(self.error(span, format!("{} has more than {} digits", self.quote(span), limits::DIGITS)));
        };
        self.constant(digits, if text.contains(['.', 'e', 'E']) { Kind::decimal(scale as u8) } else { BIGINT }, span)
    }

    pub(super) fn arithmetic(&self, op: Arithmetic, left: Typed, right: Typed, span: Span) -> Result<Typed> {
        if [left.kind, right.kind].iter().any(|&kind| kind.ty().has_ticks() || kind == Kind::Months) {
            return self.time_arithmetic(op, left, right, span);
        }
        self.require(&left, Type::is_number, "a number")?;
        self.require(&right, Type::is_number, "a number")?;
        let integers = left.kind.ty().is_integer() && right.kind.ty().is_integer();
        let (left_scale, right_scale) = (left.kind.ty().scale(), right.kind.ty().scale());
        let kind = match op {
            Arithmetic::Multiply if left_scale + right_scale > limits::DIGITS => {
                let scale = left_scale + right_scale;
                let error =
                    self.error(span, format!("a product's scale must be at most {}, not {scale}", limits::DIGITS));
                return Err(error.hint(Hint::RoundOperand));
            }
            _ if integers => BIGINT,
            Arithmetic::Multiply => Kind::decimal(left_scale + right_scale),
            Arithmetic::Divide => Kind::decimal(QUOTIENT_SCALE.max(left_scale)),
            _ => Kind::decimal(left_scale.max(right_scale)),
        };
        if has_quotient([&left, &right]) {
            return self.quotient_arithmetic(op, [&left, &right], kind, span);
        }
        let op = match op {
            Arithmetic::Add => Binary::Add,
            Arithmetic::Subtract => Binary::Subtract,
            Arithmetic::Remainder => Binary::Remainder,
            Arithmetic::Multiply => return Ok(self.binary(Binary::Multiply, &left, &right, kind, span)),
            Arithmetic::Divide if integers => return self.divide(&left, &right, kind, Rounding::TowardZero, span),
            Arithmetic::Divide => {
                let quotient = Typed { span, ..self.divide(&left, &right, kind, Rounding::HalfAway, span)? };
                return Ok(self.keep_digits(quotient, &left, &right));
            }
        };
        let mut sides = [left, right];
        self.unify(&mut sides)?;
        Ok(self.binary(op, &sides[0], &sides[1], kind, span))
    }

    /// The quotient as `kind`, whose scale is at least the difference of the operands'.
    pub(super) fn divide(
        &self,
        left: &Typed,
        right: &Typed,
        kind: Kind,
        rounding: Rounding,
        span: Span,
    ) -> Result<Typed> {
        let factor = power(kind.ty().scale() + right.kind.ty().scale() - left.kind.ty().scale());
        let quotient = match right.word() {
            Some(divisor) if divisor != 0 => self.ratio(left, factor, divisor.into(), rounding, span)?,
            _ => self.quotient(left, factor, right, rounding, span)?,
        };
        Ok(quotient.of_kind(kind))
    }

    /// To `digits` after the point, or if that is negative to a multiple of ten.
    pub(super) fn round(&self, value: &Typed, digits: i64, rounding: Rounding, span: Span) -> Result<Typed> {
        self.require(value, Type::is_number, "a number")?;
        let kind =
            if digits > 0 || !value.kind.ty().is_integer() { Kind::decimal(digits.max(0) as u8) } else { BIGINT };
        if digits >= 0 {
            return self.rescale(value, kind, rounding, span);
        }
        let step = power(digits.unsigned_abs() as u8);
        let steps = match value.unrounded {
            Some(_) => self.round_quotient(value, digits, rounding, span)?,
            None => self.ratio(value, 1, step * power(value.kind.ty().scale()), rounding, span)?,
        };
        Ok(self.ratio(&steps, step, 1, rounding, span)?.of_kind(kind))
    }
}
