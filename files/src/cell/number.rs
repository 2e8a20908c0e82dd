//! Numbers from text. A float is involved only where one is asked for.

use super::BadCell;
use super::mark::ColumnMark;

/// All that fit a word.
pub(super) const POWERS_OF_TEN: [i64; 19] = {
    let (mut powers, mut at) = ([1; 19], 1);
    while at < powers.len() {
        (powers[at], at) = (powers[at - 1] * 10, at + 1);
    }
    powers
};
const GROUP_MARKS: [&str; 7] = [",", ".", " ", "'", "\u{2019}", "\u{a0}", "\u{202f}"];

/// The number times 10^`scale`, rounded half away from zero.
#[inline]
pub(super) fn parse(text: &[u8], scale: u32, mark: &mut ColumnMark) -> Result<i64, BadCell> {
    match parse_plain(text, scale, mark) {
        Some(word) => Ok(word),
        None => Number::parse(text, mark)?.scaled(scale.into()),
    }
}

/// The number, which must be whole.
#[inline]
pub(super) fn parse_integer(text: &[u8], mark: &mut ColumnMark) -> Result<i64, BadCell> {
    if let Some(word) = parse_plain(text, 0, mark) {
        return Ok(word);
    }
    let number = Number::parse(text, mark)?;
    if number.exact().exponent < 0 { Err(BadCell::Fraction) } else { number.scaled(0) }
}

/// The number divided by 10^`digits`, rounded half away from zero.
pub(super) fn parse_shifted(text: &[u8], digits: u32, mark: &mut ColumnMark) -> Result<i64, BadCell> {
    match parse_plain(text, 0, mark) {
        Some(whole) => rescale(whole.into(), digits, 0).ok_or(BadCell::TooLarge),
        None => Number::parse(text, mark)?.scaled(-i64::from(digits)),
    }
}

/// The nearest DOUBLE, which may be infinite or NaN.
#[inline]
pub(super) fn parse_double(text: &[u8], mark: &mut ColumnMark) -> Result<f64, BadCell> {
    if (mark.is_point() || !text.contains(&b'.'))
        && let Some(value) = str::from_utf8(text).ok().and_then(|text| text.parse().ok())
    {
        return Ok(value);
    }
    let Exact { is_negative, digits, exponent } = Number::parse(text, mark)?.exact();
    let plain = format!("{}0{}e{exponent}", if is_negative { "-" } else { "" }, String::from_utf8_lossy(&digits));
    plain.parse().map_err(|_| BadCell::Syntax)
}

/// The common case: digits and a point, with nothing to round and no way to overflow. The whole parsers try it too, for
/// the columns that have no plain reader: arrays, counts since 1970, and those with markers of NULL.
#[inline(always)]
pub(super) fn parse_plain(text: &[u8], scale: u32, mark: &ColumnMark) -> Option<i64> {
    let (sign, digits) = if let [b'-', digits @ ..] = text { (-1, digits) } else { (1, text) };
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let (value, decimals) = match append_digits(0, digits) {
        (whole, []) => (whole, 0),
        (whole, [b'.', fraction @ ..]) if mark.is_point() && digits.len() > 1 => {
            let (value, []) = append_digits(whole, fraction) else { return None };
            (value, fraction.len() as u32)
        }
        _ => return None,
    };
    Some(sign * value.checked_mul(*POWERS_OF_TEN.get(scale.checked_sub(decimals)? as usize)?)?)
}

/// Also gives what follows the digits.
#[inline(always)]
pub(super) fn append_digits(mut value: i64, mut text: &[u8]) -> (i64, &[u8]) {
    while let [byte @ b'0'..=b'9', rest @ ..] = text {
        (value, text) = (value * 10 + i64::from(*byte) - i64::from(b'0'), rest);
    }
    (value, text)
}

/// A number's parts, as they were written.
pub(super) struct Number<'a> {
    is_negative: bool,
    /// With any thousands separators.
    whole: &'a str,
    fraction: &'a str,
    exponent: i32,
}

/// A number in a form that all its spellings share.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Exact {
    is_negative: bool,
    /// With no zero at either end.
    digits: Vec<u8>,
    exponent: i64,
}

impl<'a> Number<'a> {
    /// Any spelling: a sign, a currency, an exponent, either decimal mark, and thousands separators.
    pub fn parse(text: &'a [u8], mark: &mut ColumnMark) -> Result<Self, BadCell> {
        let mut number = Self::undivided(text).ok_or(BadCell::Syntax)?;
        let mut learnt = *mark;
        if let Some(at) = learnt.find(number.whole)? {
            number.divide(at);
        }
        if !number.is_well_formed() {
            return Err(BadCell::Syntax);
        }
        *mark = learnt;
        Ok(number)
    }

    /// With all its digits and marks in `whole`.
    fn undivided(text: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        let (sign, unsigned) = split_sign(text);
        let bare = without_currency(unsigned);
        let (is_negative, bare) = if sign.is_some() { (sign, bare) } else { split_sign(bare) };
        let (whole, exponent) = match bare.split_once(['e', 'E']) {
            Some((whole, exponent)) => (whole, exponent.parse().ok()?),
            None => (bare, 0),
        };
        let has_only_digits_and_marks = whole.bytes().all(|byte| !byte.is_ascii_alphabetic());
        has_only_digits_and_marks.then_some(Self {
            is_negative: is_negative == Some(true),
            whole,
            fraction: "",
            exponent,
        })
    }

    fn divide(&mut self, at: usize) {
        (self.whole, self.fraction) = (&self.whole[..at], &self.whole[at + 1..]);
    }

    fn is_well_formed(&self) -> bool {
        (is_digits(self.whole) || GROUP_MARKS.iter().any(|mark| is_grouped(self.whole, mark)))
            && is_digits(self.fraction)
            && self.whole.len() + self.fraction.len() > 0
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.bytes().filter(u8::is_ascii_digit).chain(self.fraction.bytes())
    }

    /// The number times 10^`scale`, rounded half away from zero.
    pub fn scaled(&self, scale: i64) -> Result<i64, BadCell> {
        i64::try_from(self.scaled_wide(scale)?).map_err(|_| BadCell::TooLarge)
    }

    pub fn scaled_wide(&self, scale: i64) -> Result<i128, BadCell> {
        let kept = (self.digits().count() - self.fraction.len()) as i64 + i64::from(self.exponent) + scale;
        let size = round_digits(self.digits(), kept).ok_or(BadCell::TooLarge)?;
        Ok(if self.is_negative { -size } else { size })
    }

    pub fn exact(&self) -> Exact {
        let mut digits: Vec<u8> = self.digits().skip_while(|&digit| digit == b'0').collect();
        let mut exponent = i64::from(self.exponent) - self.fraction.len() as i64;
        while digits.pop_if(|digit| *digit == b'0').is_some() {
            exponent += 1;
        }
        if digits.is_empty() { Exact::default() } else { Exact { is_negative: self.is_negative, digits, exponent } }
    }
}

/// The decimal mark that a cell proves its file to have: one after a lone `0`, one before other than three digits, or
/// the later of two different marks.
#[inline]
pub(crate) fn proven_mark(cell: &[u8]) -> Option<u8> {
    let mark = *cell.iter().rfind(|byte| matches!(byte, b'.' | b','))?;
    let mut number = Number::undivided(cell)?;
    number.divide(number.whole.rfind(char::from(mark))?);
    let Number { whole, fraction, .. } = number;
    let proves = matches!(whole, "" | "0") || !matches!(fraction.len(), 0 | 3) || whole.contains(['.', ',']);
    (proves && !whole.contains(char::from(mark)) && number.is_well_formed()).then_some(mark)
}

/// Whether the text starts with a minus or a plus, and the rest.
fn split_sign(text: &str) -> (Option<bool>, &str) {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => (Some(true), rest),
        None => text.strip_prefix('+').map_or((None, text), |rest| (Some(false), rest)),
    }
}

/// The text without one currency sign at its start or its end. A dollar may have a country, as in `R$`.
fn without_currency(text: &str) -> &str {
    // Unicode's currency symbols.
    let is_sign = |c| {
        matches!(c, '$' | '¢'..='¥' | '\u{58f}' | '\u{60b}' | '\u{9f3}' | '\u{e3f}' | '\u{17db}' | '\u{20a0}'..='\u{20cf}')
            || matches!(c, '\u{fdfc}' | '\u{fe69}' | '\u{ff04}' | '\u{ffe0}' | '\u{ffe1}' | '\u{ffe5}' | '\u{ffe6}')
    };
    let is_country = |letters: &str| letters.len() <= 2 && letters.bytes().all(|byte| byte.is_ascii_uppercase());
    let after_dollar = || text.split_once('$').filter(|(country, _)| is_country(country)).map(|(_, rest)| rest);
    match text.strip_prefix(is_sign).or_else(after_dollar) {
        Some(rest) => rest.trim_start(),
        None => text.strip_suffix(is_sign).map_or(text, str::trim_end),
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is digits in threes, as in `12,345,678`.
pub(super) fn is_grouped(text: &str, mark: &str) -> bool {
    text.split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && is_digits(first)
            && !first.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// The number made of the first `kept` digits, padded with zeros, and rounded by the next.
fn round_digits(mut digits: impl Iterator<Item = u8>, kept: i64) -> Option<i128> {
    let Ok(mut missing) = u64::try_from(kept) else { return Some(0) };
    let mut size = 0i128;
    while missing > 0 {
        let Some(digit) = digits.next() else {
            return if size == 0 { Some(0) } else { size.checked_mul(10i128.checked_pow(missing.try_into().ok()?)?) };
        };
        size = size.checked_mul(10)?.checked_add(i128::from(digit - b'0'))?;
        missing -= 1;
    }
    size.checked_add(i128::from(digits.next().is_some_and(|digit| digit >= b'5')))
}

/// `value` moved from one scale to another, rounded half away from zero.
pub(super) fn rescale(value: i128, from: u32, to: u32) -> Option<i64> {
    if to >= from {
        return value.checked_mul(10i128.checked_pow(to - from)?)?.try_into().ok();
    }
    let Some(unit) = 10i128.checked_pow(from - to) else { return Some(0) };
    let away = if (value % unit).abs() >= unit / 2 { value.signum() } else { 0 };
    (value / unit + away).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cell::FileMark;

    fn read(text: &str, scale: u32) -> Result<i64, BadCell> {
        parse(text.as_bytes(), scale, &mut ColumnMark::new(FileMark::POINT, scale))
    }

    #[test]
    fn reads_every_spelling_exactly() {
        for (text, scale, word) in [
            ("-.5", 2, -50),
            ("+7.", 0, 7),
            ("6.8E7", 0, 68_000_000),
            ("2.5", 0, 3),
            ("-2.5", 0, -3),
            ("0.49999999999999999999999999999999999999999", 0, 0),
            ("5e-1", 0, 1),
            ("5e-2", 0, 0),
            ("0e999999999", 2, 0),
            ("\u{2212}1,234,567.895", 2, -123_456_790),
            ("1 200", 0, 1200),
            ("-$1,173.70", 2, -117_370),
            ("$ -5", 0, -5),
            ("-5\u{a0}€", 0, -5),
            ("R$7", 0, 7),
            ("000000000000000000000012", 1, 120),
            ("-9223372036854775808", 0, i64::MIN),
            ("9223372036854775807.4", 0, i64::MAX),
        ] {
            assert_eq!(read(text, scale), Ok(word), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_number_or_too_large() {
        for text in [
            "",
            "-",
            ".",
            "1.5x",
            "1e",
            "e5",
            "--1",
            "1.2.3",
            "1 2",
            "NaN",
            "0x10",
            "12,34,567",
            "$",
            "$5$",
            "-$-5",
            "$5M",
        ] {
            assert_eq!(read(text, 2), Err(BadCell::Syntax), "{text}");
        }
        for text in ["9223372036854775808", "9223372036854775807.5", "1e19", "1e999999999"] {
            assert_eq!(read(text, 0), Err(BadCell::TooLarge), "{text}");
        }
    }

    #[test]
    fn text_and_integer_rescaling_agree() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let size = random.u64(..) >> random.u32(0..64);
            let (from, to, sign) = (random.u32(1..19), random.u32(0..19), if random.bool() { "-" } else { "" });
            let (unit, width) = (10u64.pow(from), from as usize);
            let text = format!("{sign}{}.{:0width$}", size / unit, size % unit);
            let value = if sign.is_empty() { i128::from(size) } else { -i128::from(size) };
            assert_eq!(read(&text, to).ok(), rescale(value, from, to), "{text} at scale {to}");
        }
    }
}
