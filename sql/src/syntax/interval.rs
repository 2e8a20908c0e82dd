//! Intervals and units of time.

use super::ast::{Kind, Part};
use super::lexer::TokenKind;
use super::parser::{Parser, Result};
use crate::hint::Hint;
use crate::literal::Unit;
use crate::{Span, literal, names, unsupported};

impl Parser<'_> {
    /// `'2' SECOND`, `2 SECONDS`, `'1:30' MINUTE TO SECOND` or `'1 hour 30 minutes'`.
    pub fn interval(&mut self) -> Result<Kind> {
        let amount = self.take();
        let names_units = amount.text.trim_end().ends_with(char::is_alphabetic);
        let parts = if names_units {
            let parts = literal::interval_parts(&amount.text).unwrap_or_default().into_iter();
            parts.map(|(count, unit)| Ok((count, self.unit_named(unit, amount.span)?))).collect::<Result<_>>()?
        } else {
            let first = self.interval_field()?;
            let last = self.clause("TO", Self::interval_field)?.unwrap_or(first);
            literal::interval_fields(&amount.text, first, last).unwrap_or_default()
        };
        let in_months = parts.iter().filter(|(_, unit)| matches!(unit, Unit::Months(_))).count();
        if in_months > 0 && in_months < parts.len() {
            return Err(self.error(amount.span, "an interval cannot have both months and shorter units"));
        }
        let parts: Vec<_> =
            parts.into_iter().map(|(count, Unit::Fixed(unit) | Unit::Months(unit))| (count, unit)).collect();
        // Beside its own unit, each count has its own sign.
        let negative = !names_units && amount.text.trim_start().starts_with('-');
        let Some(length) = literal::interval_length(&parts, negative) else {
            let error = self.error(amount.span, format!("{} is no length of time", names::quote(&amount.text)));
            return Err(error.hint(Hint::IntervalLiteral));
        };
        let days = parts.iter().all(|&(_, unit)| unit >= literal::DAY) && length % i128::from(literal::DAY) == 0;
        Ok(if in_months > 0 { Kind::Months(length) } else { Kind::Interval { nanoseconds: length, days } })
    }

    fn interval_field(&mut self) -> Result<Unit> {
        let unit = self.unit()?;
        // The field's precision only allows digits, and all are allowed.
        self.clause("(", |p| p.count("a field's precision", 0, 18).and_then(|_| p.expect(")")))?;
        Ok(unit)
    }

    /// What EXTRACT takes.
    pub fn part(&mut self) -> Result<Part> {
        let parts = [
            ("DOW", Part::DayOfWeek),
            ("ISODOW", Part::IsoDayOfWeek),
            ("DOY", Part::DayOfYear),
            ("EPOCH", Part::Epoch),
        ];
        match parts.into_iter().find(|(name, _)| names::same(name, &self.peek().text)) {
            Some((_, part)) => {
                self.take();
                Ok(part)
            }
            None => self.unit().map(Part::Of),
        }
    }

    pub fn unit(&mut self) -> Result<Unit> {
        if !matches!(self.peek().kind, TokenKind::Word | TokenKind::Text) {
            return Err(self.expected("a unit of time, such as SECOND"));
        }
        let name = self.take();
        self.unit_named(&name.text, name.span)
    }

    fn unit_named(&self, name: &str, span: Span) -> Result<Unit> {
        let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
        if names::is_among(singular, unsupported::TIME_UNITS) {
            return Err(self.error(span, format!("the unit {} is not supported", names::quote(name))));
        }
        let unit = literal::UNITS.iter().find(|(unit, _)| names::same(unit, singular));
        let known = literal::UNITS.iter().map(|&(unit, _)| unit);
        unit.map(|&(_, unit)| unit).ok_or_else(|| names::unknown(self.sources(), span, "unit of time", name, known))
    }
}
