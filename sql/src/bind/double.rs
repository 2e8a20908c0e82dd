//! DOUBLE: conversions, arithmetic and functions.

use super::typed::{BIGINT, DOUBLE, Kind, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::symbolic::Sym;
use crate::syntax::ast::Arithmetic;
use crate::{Binary, Comparison, Op, Rounding, Span, Type, Unary, double};

/// Those of one argument.
pub const FUNCTIONS: [(&str, Unary); 5] =
    [("SQRT", Unary::Sqrt), ("LN", Unary::Ln), ("LOG10", Unary::Log10), ("LOG2", Unary::Log2), ("EXP", Unary::Exp)];

impl Typed {
    pub fn double(value: f64, span: Span) -> Self {
        Typed::constant(double::word(value), DOUBLE, span)
    }

    /// A DOUBLE of which nothing is known, unless it is a constant.
    pub fn computed_double(word: Sym, span: Span) -> Self {
        let facts =
            word.expr.as_constant().map_or(Facts { faulty: true, ..Facts::within(double::RANGE) }, Facts::constant);
        Typed::new(word.expr, facts, DOUBLE, span)
    }
}

impl Binder<'_> {
    pub(super) fn integer_as_double(&self, value: &Typed) -> Typed {
        self.binary(Binary::Scale, value, &Typed::constant(Some(0), BIGINT, value.span), DOUBLE, value.span)
    }

    /// The DOUBLE that is nearest to a number, which the text at `span` needs.
    pub(super) fn to_double(&self, value: &Typed, span: Span) -> Result<Typed> {
        self.require(value, Type::is_number, "a number")?;
        self.require_long_words(DOUBLE, span)?;
        let (scale, own) = (value.kind.ty().scale(), value.span);
        Ok(match value.kind {
            DOUBLE | Kind::Null => value.clone().of_kind(DOUBLE),
            _ if value.unrounded.is_some()
                && let Some(quotient) = self.fraction_as_double(value) =>
            {
                quotient
            }
            kind if value.unrounded.is_some() || kind.is(Type::is_wide) => self.wide_as_double(value)?,
            _ if scale == 0 => self.integer_as_double(value),
            // Both are exact, so the division rounds once.
            _ if value.facts.magnitude() <= 1 << f64::MANTISSA_DIGITS => {
                let unit = Typed::double(10f64.powi(scale.into()), own);
                self.binary(Binary::FloatDivide, &self.integer_as_double(value), &unit, DOUBLE, own)
            }
            _ => self.unary(Unary::ToDouble { scale }, value, DOUBLE, own),
        })
    }

    /// A DOUBLE as an integer or a DECIMAL, rounded half away from zero.
    pub(super) fn double_as(&self, value: &Typed, kind: Kind, span: Span) -> Result<Typed> {
        if kind.is(Type::is_wide) {
            return self.double_as_wide(value, kind, span);
        }
        Ok(self.unary(Unary::FromDouble { scale: kind.ty().scale() }, value, kind, span))
    }

    pub(super) fn double_arithmetic(&self, op: Arithmetic, left: &Typed, right: &Typed, span: Span) -> Result<Typed> {
        let (left, right) = (self.to_double(left, span)?, self.to_double(right, span)?);
        let (op, right) = match op {
            Arithmetic::Add => (Binary::FloatAdd, right),
            Arithmetic::Subtract => (Binary::FloatAdd, self.unary(Unary::Negate, &right, DOUBLE, span)),
            Arithmetic::Multiply => (Binary::FloatMultiply, right),
            Arithmetic::Divide => (Binary::FloatDivide, right),
            Arithmetic::Remainder => (Binary::FloatRemainder, right),
        };
        Ok(self.binary(op, &left, &right, DOUBLE, span))
    }

    /// As DuckDB does it: the number is scaled, made whole and scaled back. One too large to have such digits stays.
    pub(super) fn round_double(&self, value: &Typed, digits: i64, rounding: Rounding, span: Span) -> Result<Typed> {
        let whole = |value: &Typed| self.unary(Unary::Whole(rounding), value, DOUBLE, span);
        if digits == 0 {
            return Ok(whole(value));
        }
        let power: f64 = format!("1e{}", digits.abs()).parse().expect("that spells a number");
        let (mut there, mut back, unit) = (Binary::FloatMultiply, Binary::FloatDivide, Typed::double(power, span));
        if digits < 0 {
            std::mem::swap(&mut there, &mut back);
        }
        let rounded = self.binary(back, &whole(&self.binary(there, value, &unit, DOUBLE, span)), &unit, DOUBLE, span);
        let limit = Typed::double(2f64.powi(52) * if digits < 0 { power } else { 1.0 / power }, span);
        let is_small = self.compare(Comparison::Less, &self.unary(Unary::Abs, value, DOUBLE, span), &limit, span)?;
        Ok(self.op(Op::If(&is_small, &rounded, value), DOUBLE, span))
    }

    /// One of [`FUNCTIONS`], or POWER.
    pub(super) fn double_function(&self, name: &str, arguments: &[Typed], span: Span) -> Result<Typed> {
        let first = self.to_double(&arguments[0], span)?;
        Ok(match FUNCTIONS.iter().find(|(known, _)| *known == name) {
            Some(&(_, op)) => self.unary(op, &first, DOUBLE, span),
            None => self.binary(Binary::Power, &first, &self.to_double(&arguments[1], span)?, DOUBLE, span),
        })
    }
}
