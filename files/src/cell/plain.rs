//! The spellings that programs write, which most cells have, read with no search for any other.

use weir_sql::Type;

use super::mark::ColumnMark;
use super::number::{POWERS_OF_TEN, append_digits, parse_plain};
use super::time::{SECONDS_A_DAY, TimeFormat, year_first};
use crate::options::Options;
use crate::texts::packed;

/// The length of `2024-03-15 12:00`.
const MINUTE_BYTES: usize = 16;

pub(super) enum Plain {
    /// Every cell needs the whole decoder.
    Never,
    Number {
        scale: u32,
    },
    /// Of at most so many bytes, it is its own word.
    Text {
        bytes: usize,
    },
    /// With the latest minute that was read, and its ticks.
    Timestamp {
        digits: usize,
        minute: Option<([u8; MINUTE_BYTES], i64)>,
    },
}

impl Plain {
    pub fn new(ty: Type, options: &Options, word_bits: u32) -> Self {
        match ty {
            _ if !options.nulls.is_empty() => Self::Never,
            Type::Text { length } => Self::Text { bytes: length.unwrap_or(u32::MAX).min(word_bits / 8) as usize },
            Type::Timestamp { precision }
                if matches!(options.time_format, TimeFormat::YearFirst) && options.zone.is_none() =>
            {
                Self::Timestamp { digits: precision.into(), minute: None }
            }
            _ if ty.is_narrow() => Self::Number { scale: ty.scale().into() },
            _ => Self::Never,
        }
    }

    /// The cell's word, if it is plain. It may be out of the column's range.
    #[inline(always)]
    pub fn read(&mut self, cell: &[u8], mark: &ColumnMark) -> Option<i64> {
        match self {
            Self::Never => None,
            Self::Number { scale } => parse_plain(cell, *scale, mark),
            Self::Text { bytes } => packed(cell, *bytes).filter(|_| !cell.is_empty()),
            Self::Timestamp { digits, minute } => {
                let (start, rest) = cell.split_first_chunk()?;
                if minute.is_none_or(|(known, _)| known != *start) {
                    *minute = Some((*start, ticks_of_minute(start, *digits)?));
                }
                minute.as_ref()?.1.checked_add(ticks_in_minute(rest, *digits)?)
            }
        }
    }
}

#[inline(never)]
fn ticks_of_minute(text: &[u8; MINUTE_BYTES], digits: usize) -> Option<i64> {
    let [_, _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', _, _] = text else { return None };
    // 24:00 is the next day's midnight, and can have no seconds.
    year_first(text).filter(|time| time.wall_clock().div_euclid(SECONDS_A_DAY) == time.day)?.ticks(digits as u32)
}

/// Reads `:59` or `:59.25`, with nothing to round.
#[inline(always)]
fn ticks_in_minute(text: &[u8], digits: usize) -> Option<i64> {
    let [b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9', rest @ ..] = text else { return None };
    let fraction = match rest {
        [] => rest,
        [b'.', fraction @ ..] if !fraction.is_empty() => fraction,
        _ => return None,
    };
    let unit = POWERS_OF_TEN[digits.checked_sub(fraction.len())?];
    let (ticks, rest) = append_digits(i64::from((tens - b'0') * 10 + (ones - b'0')), fraction);
    rest.is_empty().then(|| ticks * unit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cell::FileMark;

    #[test]
    fn a_plain_time_is_what_the_whole_parser_makes_of_it() {
        let (mut random, mark, mut read) = (fastrand::Rng::with_seed(1), ColumnMark::new(FileMark::POINT, 0), 0);
        for digits in [0, 3, 6, 9] {
            let mut plain = Plain::Timestamp { digits, minute: None };
            for _ in 0..50_000 {
                let times =
                    ["2024-02-29 23:59:59.125", "1969-12-31T24:00:00.000000001", "2262-04-11 23:47:16.854775807"];
                let mut cell = random.choice(times).unwrap().as_bytes().to_vec();
                cell.truncate(random.usize(16..32));
                for _ in 0..random.usize(..3) {
                    let at = random.usize(..cell.len());
                    cell[at] = *random.choice(b"0123456789 +-:.,TZ").unwrap();
                }
                if let Some(word) = plain.read(&cell, &mark) {
                    let whole = year_first(&cell).and_then(|time| time.ticks(digits as u32));
                    assert_eq!(Some(word), whole, "{}", cell.escape_ascii());
                    read += 1;
                }
            }
        }
        assert!(read > 20_000, "{read}");
    }
}
