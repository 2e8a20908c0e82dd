//! Years, months and days from a count of days, and back, after Neri and Schneider.
//!
//! Within this file a year starts in March, so that a leap day is its last.

use super::integers::Integers;
use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Result};
use crate::literal::{DAY, HOUR, MINUTE, SECOND, Unit};
use crate::syntax::ast::Part;
use crate::{Binary, Comparison, Op, Span, Type};

/// From 1 March of the year 0 to 1970.
const DAYS_TO_1970: i64 = 719_468;
const MONTHS_TO_1970: i64 = 1970 * 12 - 2;
const DAYS_IN_4_YEARS: i64 = 1461;
const DAYS_IN_400_YEARS: i64 = 146_097;
/// From March to July, and again from August to December.
const DAYS_IN_5_MONTHS: i64 = 153;

/// A day, as its month and what lies before it there.
pub(super) struct Civil {
    /// Since January 1970.
    pub months: Typed,
    pub days_before: Typed,
}

impl Integers<'_, '_> {
    pub fn days(&self, time: &Typed) -> Result<Typed> {
        self.floor(time, DAY / time.kind.ty().tick())
    }

    pub fn civil(&self, days: &Typed) -> Result<Civil> {
        let [century, rest] = self.split(&self.linear(days, 4, 4 * DAYS_TO_1970 + 3)?, DAYS_IN_400_YEARS)?;
        let rest = self.with(Binary::BitOr, &rest, 3)?.within(3, DAYS_IN_400_YEARS + 2);
        let [year, rest] = self.split(&rest, DAYS_IN_4_YEARS)?;
        let [month, rest] = self.split(&self.linear(&self.floor(&rest, 4)?, 5, 2)?, DAYS_IN_5_MONTHS)?;
        let in_century = self.of(Binary::Add, &self.linear(&year, 12, -MONTHS_TO_1970)?, &month);
        let months = self.of(Binary::Add, &self.with(Binary::Multiply, &century, 1200)?, &in_century);
        Ok(Civil { months, days_before: self.floor(&rest, 5)? })
    }

    /// The first day of the month that is so many after January 1970.
    pub fn first_day(&self, months: &Typed) -> Result<Typed> {
        let [century, rest] = self.split(&self.plus(months, MONTHS_TO_1970)?, 1200)?;
        let [year, month] = self.split(&rest, 12)?;
        let centuries = self.floor(&self.linear(&century, DAYS_IN_400_YEARS, -4 * DAYS_TO_1970)?, 4)?;
        let years = self.floor(&self.linear(&year, DAYS_IN_4_YEARS, 0)?, 4)?;
        let months = self.floor(&self.linear(&month, DAYS_IN_5_MONTHS, 2)?, 5)?;
        Ok(self.of(Binary::Add, &centuries, &self.of(Binary::Add, &years, &months)))
    }

    /// The days of its year that lie before a day.
    fn days_into_year(&self, days: &Typed) -> Result<Typed> {
        let january = self.linear(&self.floor(&self.civil(days)?.months, 12)?, 12, 0)?;
        Ok(self.of(Binary::Subtract, days, &self.first_day(&january)?).within(0, 365))
    }

    /// The days since the last `weekday`, of which Thursday is 0.
    fn days_since(&self, days: &Typed, weekday: i64) -> Result<Typed> {
        let [_, since] = self.split(&self.plus(days, -weekday)?, 7)?;
        Ok(since)
    }
}

impl Binder<'_> {
    pub(super) fn extract(&self, part: Part, time: &Typed, span: Span) -> Result<Typed> {
        let (n, ty) = (Integers(self, span), time.kind.ty());
        if time.kind == Kind::Null {
            return Ok(time.clone().of_kind(BIGINT));
        }
        match part {
            Part::Epoch => return self.epoch(time, span),
            Part::Of(Unit::Fixed(unit @ (HOUR | MINUTE | SECOND))) => {
                self.require(time, |ty| ty.precision().is_some(), "a TIMESTAMP or a TIME")?;
                let period = if unit == HOUR { DAY } else { 60 * unit };
                return self.small_quotient(
                    &self.rest(time, period, span)?,
                    period / ty.tick(),
                    unit / ty.tick(),
                    span,
                );
            }
            Part::Of(Unit::Fixed(..DAY)) => return Err(self.error(span, "EXTRACT takes no unit below a SECOND")),
            _ => self.require(time, Type::is_time, "a DATE or a TIMESTAMP")?,
        }
        let days = n.days(time)?;
        let before = match part {
            Part::DayOfWeek => return n.days_since(&days, 3),
            Part::IsoDayOfWeek => n.days_since(&days, 4)?,
            Part::DayOfYear => n.days_into_year(&days)?,
            Part::Of(Unit::Months(12)) => return n.plus(&n.floor(&n.civil(&days)?.months, 12)?, 1970),
            Part::Of(Unit::Months(count)) => n.floor(&n.split(&n.civil(&days)?.months, 12)?[1], count)?,
            Part::Of(Unit::Fixed(DAY)) => n.civil(&days)?.days_before,
            // A week belongs to the year of its Thursday.
            _ => n.floor(&n.days_into_year(&n.linear(&n.floor(&n.plus(&days, 3)?, 7)?, 7, 0)?)?, 7)?,
        };
        n.plus(&before, 1)
    }

    /// The ticks since the last multiple of a period, which is in nanoseconds.
    pub(super) fn rest(&self, time: &Typed, period: i64, span: Span) -> Result<Typed> {
        let ticks = period / time.kind.ty().tick();
        let period = self.constant(ticks.into(), BIGINT, span)?;
        let rest = self.binary(Binary::Remainder, time, &period, BIGINT, span);
        let (zero, wrapped) =
            (Typed::constant(Some(0), BIGINT, span), self.binary(Binary::Add, &rest, &period, BIGINT, span));
        let before_1970 = self.compare(Comparison::Less, &rest, &zero, span)?;
        Ok(self.op(Op::If(&before_1970, &wrapped, &rest), time.kind, span).within(0, ticks - 1))
    }

    /// In seconds, with the time's own decimals.
    fn epoch(&self, time: &Typed, span: Span) -> Result<Typed> {
        if !matches!(time.kind, Kind::Interval(_)) {
            self.require(time, Type::has_ticks, "a DATE, a TIMESTAMP, a TIME or an INTERVAL")?;
        }
        match time.kind.ty().precision() {
            None => Integers(self, span).with(Binary::Multiply, time, DAY / SECOND),
            Some(0) => Ok(time.clone().of_kind(BIGINT)),
            Some(precision) => Ok(time.clone().of_kind(Kind::decimal(precision))),
        }
    }

    /// A day that the new month lacks becomes its last.
    pub(super) fn add_months(&self, time: &Typed, count: &Typed, span: Span) -> Result<Typed> {
        let n = Integers(self, span);
        let days = n.days(time)?;
        let civil = n.civil(&days)?;
        let month = n.of(Binary::Add, &civil.months, count);
        let last = n.plus(&n.first_day(&n.plus(&month, 1)?)?, -1)?;
        let day = n.of(Binary::Min, &n.of(Binary::Add, &n.first_day(&month)?, &civil.days_before), &last);
        let ticks = n.with(Binary::Multiply, &n.of(Binary::Subtract, &day, &days), DAY / time.kind.ty().tick())?;
        Ok(n.of(Binary::Add, time, &ticks).of_kind(time.kind))
    }
}
