//! Times and lengths of time.

use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Result};
use crate::hint::Hint;
use crate::literal::{self, DAY, Unit};
use crate::syntax::ast::{self, Arithmetic};
use crate::{Binary, NodeId, Rounding, Span, Type, Unary, names};

/// The TIME with the ticks of a TIMESTAMP.
fn time_like(timestamp: Type) -> Type {
    Type::Time { precision: timestamp.precision().unwrap_or(0) }
}

impl Binder<'_> {
    pub(super) fn timestamp_literal(&self, text: &str, span: Span) -> Result<Typed> {
        let Some(nanoseconds) = literal::time(text) else {
            let error = self.error(span, format!("{} is no date or time", self.quote(span)));
            return Err(error.hint(Hint::TimeLiteral));
        };
        let ty = literal::coarsest(nanoseconds);
        self.constant(nanoseconds / i128::from(ty.tick()), Kind::Of(ty), span)
    }

    pub(super) fn date_literal(&self, text: &str, span: Span) -> Result<Typed> {
        match literal::time(text).filter(|nanoseconds| nanoseconds % i128::from(DAY) == 0) {
            Some(nanoseconds) => self.constant(nanoseconds / i128::from(DAY), Kind::Of(Type::Date), span),
            None => Err(self.error(span, format!("{} is no date", self.quote(span))).hint(Hint::TimeLiteral)),
        }
    }

    pub(super) fn time_literal(&self, text: &str, span: Span) -> Result<Typed> {
        let Some(nanoseconds) = literal::time_of_day(text) else {
            return Err(self.error(span, format!("{} is no time of day from 00:00 to 23:59:59", self.quote(span))));
        };
        let ty = time_like(literal::coarsest(nanoseconds));
        self.constant(nanoseconds / i128::from(ty.tick()), Kind::Of(ty), span)
    }

    pub(super) fn interval(&self, nanoseconds: i128, days: bool, span: Span) -> Result<Typed> {
        let ty = if days { Type::Date } else { literal::coarsest(nanoseconds) };
        self.constant(nanoseconds / i128::from(ty.tick()), Kind::Interval(ty), span)
    }

    /// Arithmetic in which a time or an INTERVAL takes part.
    pub(super) fn time_arithmetic(&self, op: Arithmetic, left: Typed, right: Typed, span: Span) -> Result<Typed> {
        let is_length = |value: &Typed| matches!(value.kind, Kind::Interval(_) | Kind::Null);
        let is_time = |value: &Typed| value.kind.is(Type::is_time);
        let is_count = |value: &Typed| value.kind.is(Type::is_integer);
        let is_months = |value: &Typed| value.kind == Kind::Months;
        let is_of_day = |value: &Typed| value.kind.is(Type::is_time_of_day);
        let is_date = |value: &Typed| value.kind == Kind::Of(Type::Date);
        let either =
            |a: &dyn Fn(&Typed) -> bool, b: &dyn Fn(&Typed) -> bool| a(&left) && b(&right) || b(&left) && a(&right);
        let kind: fn(Type) -> Kind = match op {
            Arithmetic::Add | Arithmetic::Subtract if is_time(&left) && is_months(&right) => {
                let is_back = op == Arithmetic::Subtract;
                let months = if is_back { self.unary(Unary::Negate, &right, BIGINT, span) } else { right };
                return self.add_months(&left, &months, span);
            }
            Arithmetic::Add if is_months(&left) && is_time(&right) => return self.add_months(&right, &left, span),
            Arithmetic::Add if either(&is_date, &is_of_day) => Kind::Of,
            Arithmetic::Add if either(&is_of_day, &is_length) => |ty| Kind::Of(time_like(ty)),
            Arithmetic::Subtract if is_of_day(&left) && is_length(&right) => |ty| Kind::Of(time_like(ty)),
            Arithmetic::Subtract if is_of_day(&left) && is_of_day(&right) => Kind::Interval,
            Arithmetic::Multiply if either(&is_length, &is_count) || either(&is_months, &is_count) => {
                let kind = if is_count(&left) { right.kind } else { left.kind };
                return Ok(self.binary(Binary::Multiply, &left, &right, kind, span));
            }
            Arithmetic::Add | Arithmetic::Subtract if is_time(&left) && is_length(&right) => Kind::Of,
            Arithmetic::Add if is_length(&left) && is_time(&right) => Kind::Of,
            Arithmetic::Add | Arithmetic::Subtract if is_length(&left) && is_length(&right) => Kind::Interval,
            Arithmetic::Subtract if is_time(&left) && is_time(&right) => Kind::Interval,
            _ => {
                let lacks_unit =
                    matches!(op, Arithmetic::Add | Arithmetic::Subtract) && is_time(&left) && is_count(&right);
                let message = format!("{} cannot be computed from {} and {}", self.quote(span), left.kind, right.kind);
                return Err(self.error(span, message).hint(lacks_unit.then_some(Hint::IntervalLiteral)));
            }
        };
        let mut sides = [left, right].map(|side| match side.kind {
            Kind::Interval(ty) => side.of_kind(Kind::Of(ty)),
            Kind::Of(Type::Time { precision }) => side.of_kind(Kind::Of(Type::Timestamp { precision })),
            _ => side,
        });
        let kind = kind(self.unify(&mut sides)?.ty());
        let op = if op == Arithmetic::Add { Binary::Add } else { Binary::Subtract };
        let result = self.binary(op, &sides[0], &sides[1], kind, span);
        if kind.is(Type::is_time_of_day) { self.rest(&result, DAY, span) } else { Ok(result) }
    }

    /// The whole units from one time to another.
    pub(super) fn timestamp_diff(&self, unit: Unit, from: Typed, to: Typed, span: Span) -> Result<Typed> {
        let Unit::Fixed(unit) = unit else { return Err(self.error(span, "TIMESTAMPDIFF takes no unit above a WEEK")) };
        let mut times = [to, from];
        let kind = self.unify(&mut times)?;
        times.iter().try_for_each(|time| self.require(time, Type::is_time, "a DATE or a TIMESTAMP"))?;
        let ticks = self.binary(Binary::Subtract, &times[0], &times[1], BIGINT, span);
        self.ratio(&ticks, kind.ty().tick().into(), unit.into(), Rounding::TowardZero, span)
    }

    pub(super) fn timestamp_add(&self, unit: Unit, count: Typed, time: Typed, span: Span) -> Result<Typed> {
        self.require(&count, Type::is_integer, "an integer")?;
        self.require(&time, Type::is_time, "a DATE or a TIMESTAMP")?;
        let unit = match unit {
            Unit::Fixed(unit) => self.interval(unit.into(), unit >= DAY, span)?,
            Unit::Months(months) => Typed::constant(Some(months), Kind::Months, span),
        };
        self.time_arithmetic(Arithmetic::Add, time, self.binary(Binary::Multiply, &count, &unit, unit.kind, span), span)
    }

    /// That of a TIMESTAMP or a TIME, as the type `to`. It is never rounded up to midnight.
    pub(super) fn time_of_day(&self, time: &Typed, to: Type, span: Span) -> Result<Typed> {
        let ticks = if time.kind.is(Type::is_time) { self.rest(time, DAY, span)? } else { time.clone() };
        let rounded = self.rescale(&ticks, Kind::Of(to), Rounding::HalfAway, span)?;
        let last = self.constant((*to.range(64).end()).into(), BIGINT, span)?;
        let may_pass = rounded.facts.high > last.facts.high;
        Ok(if may_pass { self.binary(Binary::Min, &rounded, &last, rounded.kind, span) } else { rounded })
    }

    /// The multiple of `step` next to `value`.
    pub(super) fn multiple(&self, value: &Typed, step: i64, rounding: Rounding, span: Span) -> Result<Typed> {
        self.ratio(&self.ratio(value, 1, step.into(), rounding, span)?, step.into(), 1, rounding, span)
    }

    /// A duration in ticks of a time column of type `time`. With no `rounding` it must be a whole number of them.
    pub(super) fn duration(&mut self, length: &ast::Expr, time: Type, rounding: Option<Rounding>) -> Result<i64> {
        let length = self.constant_expr(length)?;
        self.ticks(&length, time, rounding)
    }

    /// The same for a bracket window, where a plain number is in seconds.
    pub(super) fn bracket_duration(&mut self, length: &ast::Expr, time: Type) -> Result<i64> {
        let mut length = self.constant_expr(length)?;
        if time.is_time() && length.kind.is(Type::is_number) {
            let precision = length.kind.ty().scale().min(9);
            length = self.rescale(&length, Kind::decimal(precision), Rounding::HalfAway, length.span)?;
            length.kind = Kind::Interval(Type::Timestamp { precision });
        }
        self.ticks(&length, time, None)
    }

    fn ticks(&self, length: &Typed, time: Type, rounding: Option<Rounding>) -> Result<i64> {
        let ticks = self.signed_ticks(length, time, rounding)?;
        if ticks < 0 {
            return Err(
                self.error(length.span, format!("a duration must be 0 or more, not {}", self.quote(length.span)))
            );
        }
        Ok(ticks)
    }

    pub(super) fn signed_ticks(&self, length: &Typed, time: Type, rounding: Option<Rounding>) -> Result<i64> {
        let (span, shown) = (length.span, self.quote(length.span));
        let (word, tick) = match (length.word(), length.kind) {
            (_, Kind::Months) => {
                return Err(self.error(span, format!("{shown} has no fixed length, which it needs here")));
            }
            (Some(word), Kind::Interval(ty)) if time.is_time() => (word, ty.tick()),
            (Some(word), Kind::Of(ty)) if ty.is_integer() && time.is_integer() => (word, 1),
            _ if time.is_time() => {
                let error = self.mistyped(length, &format!("an INTERVAL, since the time column is {time}"));
                return Err(error.hint(Hint::IntervalLiteral));
            }
            _ => return Err(self.mistyped(length, &format!("a plain integer, since the time column is {time}"))),
        };
        let (exact, tick) = (i128::from(word) * i128::from(tick), i128::from(time.tick()));
        if rounding.is_none() && exact % tick != 0 {
            let error = self.error(span, format!("{shown} is no whole number of the ticks of {time}"));
            return Err(error.hint(Hint::FinerTime));
        }
        Ok(self.constant(rounding.unwrap_or(Rounding::Floor).divide(exact, tick), BIGINT, span)?.facts.low)
    }

    /// The node with `column` as its time column. The text at `span` names the column.
    pub(super) fn timed(&mut self, node: NodeId, column: Option<usize>, span: Span) -> Result<NodeId> {
        column.and_then(|column| self.graph.with_time(node, column)).ok_or_else(|| {
            let actual = match self.graph.default_time(node) {
                Some(time) => format!(", which is {}", names::quote(&self.graph.nodes[node].columns[time].name)),
                None => {
                    ": only a stream's own time is one, if it is passed on unchanged or moved by a constant, and not through a pattern or \
                    a join by rows"
                        .to_owned()
                }
            };
            self.error(span, format!("{} is not the time column of its rows{actual}", self.quote(span)))
        })
    }

    /// The node with the time column that it has when the query names none, and that column.
    pub(super) fn timed_by_default(&mut self, node: NodeId, span: Span) -> Result<(NodeId, usize)> {
        let Some(time) = self.graph.default_time(node) else {
            let error = self.error(span, format!("{} needs rows with a time column", self.quote(span)));
            return Err(error.hint(Hint::DeclareWatermark));
        };
        Ok((self.timed(node, Some(time), span)?, time))
    }
}
