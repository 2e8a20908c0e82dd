//! The periods that a time is rounded down to, a zone's wall clock, and the windows that GROUP BY such a period means.
//!
//! A month, and a day in a zone, have no fixed length. They run as a HOP that is long enough for any of them, with the
//! period's start and end as further keys. Of a period's windows, only the one with that end is kept.

use super::integers::Integers;
use super::scope::Scope;
use super::table::TimeWindowSpec;
use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Result};
use crate::literal::{DAY, SECOND, Unit};
use crate::syntax::ast::{self, Arithmetic, Call, Kind as Syntax, Name};
use crate::zone::{HORIZON, Offsets};
use crate::{Binary, Comparison, NodeId, Op, Rounding, Span, Type, Zone, word_range};

/// Weeks start on Monday, 5 January 1970. `time_bucket` counts from Monday, 3 January 2000, or from that month's first.
const MONDAY: i64 = 4 * DAY;
const BUCKET_DAYS: i64 = 10_959;
const BUCKET_MONTHS: i64 = 30 * 12;

/// Periods of one `length`. One starts at `origin`, which counts from 1970.
#[derive(Clone, Copy, Debug)]
pub enum Period {
    Ticks { length: i64, origin: i64 },
    Months { length: i64, origin: i64 },
}

/// Periods on a wall clock, which is the time plus a zone's offset plus `shift` ticks.
#[derive(Clone, Debug)]
pub struct Calendar {
    pub period: Period,
    pub zone: Option<Offsets>,
    pub shift: i64,
}

impl Period {
    fn of(unit: Unit, time: Type) -> Self {
        match unit {
            Unit::Months(length) => Period::Months { length, origin: 0 },
            Unit::Fixed(length) => {
                let origin = if length > DAY { MONDAY / time.tick() } else { 0 };
                Period::Ticks { length: (length / time.tick()).max(1), origin }
            }
        }
    }

    /// The ticks of the longest, where a day has so many.
    fn longest(self, day: i64) -> i128 {
        match self {
            Period::Ticks { length, .. } => length.into(),
            Period::Months { length, .. } => {
                i128::from((31 * length).min(366 * ((length + 11) / 12))) * i128::from(day)
            }
        }
    }
}

impl Binder<'_> {
    pub(super) fn truncate(&self, unit: Unit, time: &Typed, up: bool, span: Span) -> Result<Typed> {
        if !up && time.kind.is(Type::is_time_of_day) && matches!(unit, Unit::Fixed(..DAY)) {
            return self.period_start(Period::of(unit, time.kind.ty()), time, span);
        }
        self.require(time, Type::is_time, "a DATE or a TIMESTAMP")?;
        match Period::of(unit, time.kind.ty()) {
            _ if time.kind == Kind::Null => Ok(time.clone()),
            period if !up => self.period_start(period, time, span),
            Period::Ticks { length, origin: 0 } => self.multiple(time, length, Rounding::Ceiling, span),
            _ => Err(self.error(span, "a time can be rounded up to a DAY at most")),
        }
    }

    pub(super) fn time_bucket(&mut self, scope: &mut Scope, call: &Call) -> Result<Typed> {
        self.arity(call, 2, 2)?;
        let time = self.expr(scope, &call.arguments[1])?;
        let period = self.bucket(&call.arguments[0], &time)?;
        self.period_start(period, &time, call.span)
    }

    fn bucket(&mut self, length: &ast::Expr, time: &Typed) -> Result<Period> {
        self.require(time, Type::suits_a_time_column, "a DATE, a TIMESTAMP or an integer")?;
        let ty = time.kind.ty();
        Ok(match self.period(length, ty)? {
            Period::Months { length, .. } => Period::Months { length, origin: BUCKET_MONTHS % length },
            Period::Ticks { length, .. } if ty.is_time() => {
                Period::Ticks { length, origin: BUCKET_DAYS * (DAY / ty.tick()) % length }
            }
            period => period,
        })
    }

    /// Periods of this length from 1970 on.
    pub(super) fn period(&mut self, length: &ast::Expr, time: Type) -> Result<Period> {
        let value = self.constant_expr(length)?;
        if let (Kind::Months, Some(months), true) = (value.kind, value.word(), time.is_time()) {
            self.at_most(months.max(0) as usize, 1200, "months in a period", length.span)?;
            return Ok(Period::Months { length: self.positive(months, length.span)?, origin: 0 });
        }
        let ticks = self.duration(length, time, None)?;
        Ok(Period::Ticks { length: self.positive(ticks, length.span)?, origin: 0 })
    }

    pub(super) fn period_start(&self, period: Period, time: &Typed, span: Span) -> Result<Typed> {
        self.period_bounds(period, time, span).map(|[start, _]| start)
    }

    /// The start and the end of the period that holds `time`.
    pub(super) fn period_bounds(&self, period: Period, time: &Typed, span: Span) -> Result<[Typed; 2]> {
        let n = Integers(self, span);
        let round = |value: &Typed, length, origin: i64| {
            n.plus(&self.multiple(&n.plus(value, -origin)?, length, Rounding::Floor, span)?, origin)
        };
        let bounds = match period {
            Period::Ticks { length, origin } => {
                let start = round(time, length, origin)?;
                [start.clone(), n.plus(&start, length)?]
            }
            Period::Months { length, origin } => {
                let days = n.days(time)?;
                let civil = n.civil(&days)?;
                let month = if length == 1 { civil.months } else { round(&civil.months, length, origin)? };
                let first =
                    if length == 1 { n.of(Binary::Subtract, &days, &civil.days_before) } else { n.first_day(&month)? };
                let ticks = |day: &Typed| n.with(Binary::Multiply, day, DAY / time.kind.ty().tick());
                [ticks(&first)?, ticks(&n.first_day(&n.plus(&month, length)?)?)?]
            }
        };
        Ok(bounds.map(|bound| bound.of_kind(if time.kind.is(Type::is_integer) { BIGINT } else { time.kind })))
    }

    pub(super) fn zone(&self, name: &Name) -> Result<Zone> {
        Zone::named(&name.text).ok_or_else(|| self.unknown("time zone", name, Zone::names().iter().map(String::as_str)))
    }

    /// The offset is a chain of comparisons, which the mapper turns into a search.
    pub(super) fn wall_clock(&self, time: &Typed, offsets: &Offsets, span: Span) -> Result<Typed> {
        self.require(time, |ty| matches!(ty, Type::Timestamp { .. }), "a TIMESTAMP")?;
        if time.kind == Kind::Null {
            return Ok(time.clone());
        }
        let (n, word) = (Integers(self, span), word_range(self.bits()));
        let ticks = |seconds: i64| i128::from(seconds) * i128::from(SECOND / time.kind.ty().tick());
        let high = self.as_word(ticks(HORIZON) - 1).filter(|_| offsets.is_cut).unwrap_or(*word.end());
        let time = self.op(Op::CheckRange { value: time, low: *word.start(), high }, time.kind, span);
        let steps: Vec<_> = offsets.changes.iter().map(|&(from, _)| ticks(from)).zip(offsets.values()).collect();
        let mut offset = self.constant(ticks(offsets.last()), BIGINT, span)?;
        for &(until, earlier) in steps.iter().rev().take_while(|(until, _)| *until > i128::from(*word.start())) {
            let earlier = self.constant(ticks(earlier), BIGINT, span)?;
            offset = match self.as_word(until) {
                Some(until) => {
                    let is_before = n.with(Binary::Compare(Comparison::Less), &time, until)?;
                    self.op(Op::If(&is_before, &earlier, &offset), BIGINT, span)
                }
                None => earlier,
            };
        }
        Ok(n.of(Binary::Add, &time, &offset).of_kind(time.kind))
    }

    /// The window of a GROUP BY's key, if it rounds down a column of `input` that may be its time.
    pub(super) fn implied_window(
        &mut self,
        scope: &mut Scope,
        input: NodeId,
        syntax: &ast::Expr,
        key: &Typed,
    ) -> Result<Option<TimeWindowSpec>> {
        let span = syntax.span;
        let wall_clock = match &*syntax.kind {
            Syntax::Truncate { value, up: false, .. } | Syntax::Cast { value, to: Type::Date, .. } => value,
            Syntax::Call(call) if self.is_time_bucket(&call.name) => &call.arguments[1],
            _ => return Ok(None),
        };
        let (zoned, terms) = match &*wall_clock.kind {
            Syntax::Arithmetic(first, terms) => (first, &terms[..]),
            _ => (wall_clock, &[][..]),
        };
        let (time, zone) = match &*zoned.kind {
            Syntax::AtZone { time, zone } => (time, Some(self.zone(zone)?.offsets())),
            _ => (zoned, None),
        };
        let time = self.expr(scope, time)?;
        if !self.graph.may_be_time(input, &time.expr) || self.expr(scope, wall_clock)?.kind != time.kind {
            return Ok(None);
        }
        let (ty, mut shift) = (time.kind.ty(), 0_i64);
        for (op, term) in terms {
            let term = self.expr(scope, term)?;
            let (Some(_), Kind::Interval(_), Arithmetic::Add | Arithmetic::Subtract) = (term.word(), term.kind, op)
            else {
                return Ok(None);
            };
            let ticks = self.signed_ticks(&term, ty, None)?;
            shift = shift.saturating_add(if *op == Arithmetic::Add { ticks } else { -ticks });
        }
        let period = match &*syntax.kind {
            Syntax::Truncate { unit, .. } => Period::of(*unit, ty),
            Syntax::Call(call) => self.bucket(&call.arguments[0], &time)?,
            _ => Period::of(Unit::Fixed(DAY), ty),
        };
        let window = self.window_of(Calendar { period, zone, shift }, time, span)?;
        Ok(Some(TimeWindowSpec { bracket: Some(Vec::new()), key: Some(key.clone()), ..window }))
    }

    pub(super) fn window_of(&self, calendar: Calendar, time: Typed, span: Span) -> Result<TimeWindowSpec> {
        let (tick, shift) = (time.kind.ty().tick(), i128::from(calendar.shift));
        let (day, second) = (DAY / tick, SECOND / tick);
        let (size, slide, origin) = match (calendar.period, &calendar.zone) {
            (Period::Ticks { length, origin }, None) => (length.into(), length, origin),
            (period, None) => (period.longest(day), day, 0),
            (Period::Ticks { length, .. }, Some(_)) if length % day != 0 => {
                return Err(self.error(span, "in a time zone, only periods of whole days are windows"));
            }
            (period, Some(offsets)) => {
                // The odd offsets of a century ago only make a period close up to a slide late.
                let modern = offsets.changes.iter().filter(|(from, _)| *from > 946_684_800).map(|&(_, offset)| offset);
                let slide = modern.chain([offsets.last()]).fold(DAY / SECOND, num_integer::gcd);
                let spread = offsets.values().max().zip(offsets.values().min()).map_or(0, |(most, least)| most - least);
                let margin = (spread / slide + 2) * slide * second;
                (period.longest(day) + i128::from(margin), slide * second, 0)
            }
        };
        let size = self.constant(size, BIGINT, span)?.facts.low;
        let offset = (i128::from(origin) - shift).rem_euclid(slide.into()) as i64;
        Ok(TimeWindowSpec { offset, calendar: Some(calendar), ..TimeWindowSpec::new(size, slide, time, span) })
    }

    /// The start of a row's period on the wall clock, and the end of the window that closes it.
    pub(super) fn period_of_row(&self, window: &TimeWindowSpec, calendar: &Calendar, span: Span) -> Result<[Typed; 2]> {
        let (n, time) = (Integers(self, span), &window.time);
        let zoned = calendar.zone.as_ref().map_or(Ok(time.clone()), |zone| self.wall_clock(time, zone, span))?;
        let [start, end] =
            self.period_bounds(calendar.period, &n.plus(&zoned, calendar.shift)?.of_kind(time.kind), span)?;
        let mut end = n.plus(&end, -calendar.shift)?.of_kind(time.kind);
        if let Some(zone) = &calendar.zone {
            end = self.wall_clock(&end, &zone.inverse(window.slide / (SECOND / time.kind.ty().tick())), span)?;
        }
        Ok([start, end])
    }
}
