//! Values written as text: a query's literals, and parameters set from outside.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use nom::bytes::complete::{take_while, take_while1};
use nom::character::complete::{alpha1, char, i16 as exponent, one_of, space0};
use nom::combinator::{all_consuming, opt, recognize};
use nom::multi::{many1, separated_list1};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};

use crate::{Dictionary, Parameter, Rounding, Type, Word, double, names};

pub(crate) const SECOND: i64 = 1_000_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// In nanoseconds.
    Fixed(i64),
    Months(i64),
}

pub(crate) const UNITS: [(&str, Unit); 11] = [
    ("NANOSECOND", Unit::Fixed(1)),
    ("MICROSECOND", Unit::Fixed(1000)),
    ("MILLISECOND", Unit::Fixed(1_000_000)),
    ("SECOND", Unit::Fixed(SECOND)),
    ("MINUTE", Unit::Fixed(MINUTE)),
    ("HOUR", Unit::Fixed(HOUR)),
    ("DAY", Unit::Fixed(DAY)),
    ("WEEK", Unit::Fixed(7 * DAY)),
    ("MONTH", Unit::Months(1)),
    ("QUARTER", Unit::Months(3)),
    ("YEAR", Unit::Months(12)),
];

/// Zero or more digits. Inside `recognize`, nom's own `digit0` loses them at the end of the input.
pub(crate) fn digits(text: &str) -> IResult<&str, &str> {
    take_while(|c: char| c.is_ascii_digit()).parse(text)
}

/// The number of some unit in an interval.
fn count(text: &str) -> IResult<&str, &str> {
    recognize((opt(one_of("+-")), take_while1(|c: char| c.is_ascii_digit() || c == '.'))).parse(text)
}

/// A number's digits and how many of them follow the point. `None` if it is no number or has over 38 digits.
pub(crate) fn number(text: &str) -> Option<(i128, u32)> {
    let whole = recognize((opt(one_of("+-")), digits));
    let parts: IResult<&str, _> =
        all_consuming((whole, opt(preceded(char('.'), digits)), opt(preceded(one_of("eE"), exponent)))).parse(text);
    let (_, (whole, fraction, exponent)) = parts.ok()?;
    let fraction = fraction.unwrap_or("");
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let scale = fraction.len() as i64 - i64::from(exponent.unwrap_or(0));
    let power = 10i128.checked_pow(scale.unsigned_abs() as u32)?;
    if scale < 0 { Some((digits.checked_mul(power)?, 0)) } else { Some((digits, scale as u32)) }
}

/// The nanoseconds since 1970 of an ISO 8601 date or time.
pub(crate) fn time(text: &str) -> Option<i128> {
    let text = text.trim().replacen('T', " ", 1);
    let zoned = DateTime::parse_from_str(&text, "%F %T%.f%#z").map(|time| time.naive_utc());
    let time = zoned
        .or_else(|_| NaiveDateTime::parse_from_str(&text, "%F %T%.f"))
        .or_else(|_| NaiveDateTime::parse_from_str(&text, "%F %R"))
        .or_else(|_| NaiveDate::parse_from_str(&text, "%F").map(|date| date.and_time(NaiveTime::MIN)));
    let time = time.ok()?.and_utc();
    Some(i128::from(time.timestamp()) * i128::from(SECOND) + i128::from(time.timestamp_subsec_nanos()))
}

/// The nanoseconds since midnight of `09:30` or `09:30:00.25`.
pub(crate) fn time_of_day(text: &str) -> Option<i128> {
    let time =
        NaiveTime::parse_from_str(text.trim(), "%T%.f").or_else(|_| NaiveTime::parse_from_str(text.trim(), "%R"));
    (time.ok()? - NaiveTime::MIN).num_nanoseconds().filter(|&nanoseconds| nanoseconds < DAY).map(i128::from)
}

/// The TIMESTAMP with the coarsest ticks that holds `nanoseconds` exactly.
pub(crate) fn coarsest(nanoseconds: i128) -> Type {
    let mut types = (0..9).map(|precision| Type::Timestamp { precision });
    types.find(|ty| nanoseconds % i128::from(ty.tick()) == 0).unwrap_or(Type::Timestamp { precision: 9 })
}

/// The counts and units in `1 hour 30 minutes`.
pub(crate) fn interval_parts(text: &str) -> Option<Vec<(&str, &str)>> {
    let part = (preceded(space0, count), preceded(space0, alpha1));
    let parts: IResult<&str, _> = all_consuming(terminated(many1(part), space0)).parse(text);
    parts.ok().map(|(_, parts)| parts)
}

/// The counts in `1 02:30`, each with its unit, from the `first` to the `last`.
pub(crate) fn interval_fields(text: &str, first: Unit, last: Unit) -> Option<Vec<(&str, Unit)>> {
    let is_field = |unit: &Unit| match (last, *unit, first) {
        (Unit::Fixed(last), Unit::Fixed(unit), Unit::Fixed(first)) => (last..=first).contains(&unit),
        _ => [first, last].contains(unit),
    };
    let units = UNITS.iter().rev().map(|&(_, unit)| unit).filter(is_field);
    let separator = one_of(if matches!(last, Unit::Months(_)) { "- " } else { ": " });
    let counts: IResult<&str, _> = all_consuming(separated_list1(separator, count)).parse(text.trim());
    let (_, counts) = counts.ok()?;
    // A sign in front is the whole interval's.
    let signed = |(index, count): (usize, &&str)| index > 0 && count.starts_with(['-', '+']);
    (counts.len() == units.clone().count() && !counts.iter().enumerate().any(signed))
        .then(|| counts.into_iter().zip(units).collect())
}

/// The nanoseconds, or the months, in counts of units, if they are whole. With `negative`, the first count's sign holds for all.
pub(crate) fn interval_length(parts: &[(&str, i64)], negative: bool) -> Option<i128> {
    let mut total: i128 = parts.first().map(|_| 0)?;
    for &(count, unit) in parts {
        let (digits, scale) = number(count)?;
        let (scaled, power) = (digits.checked_mul(unit.into())?, 10i128.pow(scale));
        let length = (scaled % power == 0).then_some(scaled / power)?;
        total = total.checked_add(if negative && length > 0 { -length } else { length })?;
    }
    Some(total)
}

/// The word of type `ty` that `text` spells, or what it would have to be.
pub(crate) fn value(text: &str, ty: Type, word_bits: u32, dictionary: &mut Dictionary) -> Result<i64, String> {
    let exact = match ty {
        Type::Text { length: Some(length) } if text.chars().count() > length as usize => {
            return Err(format!("text of at most {length} characters"));
        }
        Type::Text { .. } => return Ok(dictionary.encode(text)),
        Type::Boolean => {
            let spelling = ["false", "true", "0", "1"].iter().position(|word| names::same(word, text.trim()));
            spelling.ok_or("true or false")? as i128 % 2
        }
        Type::Date => time(text).ok_or("a date such as 2013-10-07")?.div_euclid(DAY.into()),
        Type::Timestamp { .. } => {
            Rounding::HalfAway.divide(time(text).ok_or("a time such as 2013-10-07 09:30:00")?, ty.tick().into())
        }
        Type::Time { .. } => {
            let nanoseconds = time_of_day(text).ok_or("a time of day such as 09:30:00")?;
            Rounding::HalfAway.divide(nanoseconds, ty.tick().into()).min((*ty.range(64).end()).into())
        }
        Type::Double => text.trim().parse().ok().and_then(double::word).ok_or("a finite number")?.into(),
        _ => {
            let (digits, scale) = number(text.trim()).ok_or("a number")?;
            let scaled = digits.checked_mul(10i128.pow(ty.scale().into())).ok_or("a number with fewer digits")?;
            Rounding::HalfAway.divide(scaled, 10i128.pow(scale))
        }
    };
    let word = i64::try_from(exact).ok().filter(|word| ty.range(word_bits).contains(word));
    word.ok_or_else(|| format!("within the range of {ty} on a {word_bits}-bit engine"))
}

/// Why a text is no value for a parameter.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the parameter `{name}` must be {wanted}, not {found}")]
pub struct BadValue {
    name: String,
    wanted: String,
    found: String,
}

impl Parameter {
    /// The word for a value given as text. `NULL` is NULL; single quotes around a value are dropped.
    pub fn parse(&self, text: &str, word_bits: u32, dictionary: &mut Dictionary) -> Result<Word, BadValue> {
        if text.eq_ignore_ascii_case("NULL") {
            return Ok(None);
        }
        let quoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
        let word =
            value(&quoted.map_or(text.to_owned(), |text| text.replace("''", "'")), self.ty, word_bits, dictionary);
        word.map(Some).map_err(|wanted| BadValue { name: self.name.clone(), wanted, found: names::quote(text) })
    }
}
