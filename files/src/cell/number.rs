//! Exact decimal numbers from text. No float is involved.

/// Why a cell is no number.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum BadNumber {
    Syntax,
    TooLarge,
    /// The mark may be a decimal mark or a thousands separator.
    TwoReadings(char),
}

/// What is known of the decimal mark in one column of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// The stream's options name it.
    Given(u8),
    /// A point, since commas part the cells.
    Point,
    /// Either, as long as the column keeps to the first that it shows.
    Open(Option<u8>),
}

const GROUP_MARKS: [&str; 7] = [",", ".", " ", "'", "\u{2019}", "\u{a0}", "\u{202f}"];

/// The number times 10^`scale`, rounded half away from zero.
#[inline]
pub(super) fn parse(text: &[u8], scale: u32, mark: &mut Mark) -> Result<i64, BadNumber> {
    if matches!(mark, Mark::Point | Mark::Given(b'.') | Mark::Open(Some(b'.'))) || !text.contains(&b'.') {
        // In a column of integers, `1.200` is as likely to be grouped as the file is to use decimal commas.
        let doubtful = scale == 0 && *mark == Mark::Open(Some(b'.'));
        if let (false, Some(word)) = (doubtful, short(text, scale)) {
            return Ok(word);
        }
    }
    spelled(text, scale.into(), mark)
}

/// The number divided by 10^`digits`, rounded half away from zero.
pub(super) fn parse_shifted(text: &[u8], digits: u32, mark: &mut Mark) -> Result<i64, BadNumber> {
    match short(text, 0) {
        Some(whole) => rescale(whole.into(), digits, 0).ok_or(BadNumber::TooLarge),
        None => spelled(text, -i64::from(digits), mark),
    }
}

/// The common case: digits and a point, with nothing to round and no way to overflow.
#[inline]
fn short(text: &[u8], scale: u32) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if digits.len() > 18 {
        return None;
    }
    let (mut value, mut point) = (0i64, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => value = value * 10 + i64::from(byte - b'0'),
            b'.' if point.is_none() => point = Some(at),
            _ => return None,
        }
    }
    if digits.len() == usize::from(point.is_some()) {
        return None;
    }
    let fraction = point.map_or(0, |at| digits.len() - at - 1) as u32;
    let value = value.checked_mul(10i64.pow(scale.checked_sub(fraction)?))?;
    Some(if digits.len() < text.len() { -value } else { value })
}

/// Any spelling: signs, exponents, either decimal mark, and thousands separators that cannot be one.
fn spelled(text: &[u8], scale: i64, mark: &mut Mark) -> Result<i64, BadNumber> {
    let text = str::from_utf8(text).map_err(|_| BadNumber::Syntax)?;
    let (negative, text) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    };
    let (body, exponent) = match text.split_once(['e', 'E']) {
        Some((body, exponent)) => (body, exponent.parse::<i32>().map_err(|_| BadNumber::Syntax)?),
        None => (text, 0),
    };
    let (whole, fraction) = match decimal_mark(body, scale, mark)? {
        Some(at) => (&body[..at], &body[at + 1..]),
        None => (body, ""),
    };
    let well_formed = is_digits(whole) || GROUP_MARKS.iter().any(|mark| is_grouped(whole, mark));
    if !well_formed || !is_digits(fraction) || whole.len() + fraction.len() == 0 {
        return Err(BadNumber::Syntax);
    }
    let whole = whole.bytes().filter(u8::is_ascii_digit);
    let kept = whole.clone().count() as i64 + i64::from(exponent) + scale;
    let size = round_digits(whole.chain(fraction.bytes()), kept).ok_or(BadNumber::TooLarge)?;
    i64::try_from(if negative { -i128::from(size) } else { i128::from(size) }).map_err(|_| BadNumber::TooLarge)
}

/// Where the decimal mark of `body` is, if it has one.
fn decimal_mark(body: &str, scale: i64, mark: &mut Mark) -> Result<Option<usize>, BadNumber> {
    if let Mark::Given(given) = *mark {
        return Ok(body.bytes().position(|byte| byte == given));
    }
    let Some(at) = body.rfind(['.', ',']) else { return Ok(None) };
    let (last, spelling) = (body.as_bytes()[at], &body[at..=at]);
    if body[..at].contains(spelling) {
        // A mark that comes twice parts thousands, so the column's decimal mark is the other.
        let other = if last == b'.' { b',' } else { b'.' };
        if let Mark::Open(seen) = mark
            && is_grouped(body, spelling)
            && *seen.get_or_insert(other) != other
        {
            return Err(BadNumber::TwoReadings(char::from(last)));
        }
        return Ok(None);
    }
    let may_group = is_grouped(body, spelling);
    let settled = match mark {
        Mark::Open(seen) => *seen.get_or_insert(last) == last && !(may_group && scale == 0),
        _ => last == b'.',
    };
    if settled { Ok(Some(at)) } else { Err(BadNumber::TwoReadings(char::from(last))) }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is digits in threes, as in `12,345,678`.
fn is_grouped(text: &str, mark: &str) -> bool {
    text.split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && is_digits(first)
            && !first.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// The number made of the first `kept` digits, padded with zeros, and rounded by the next.
fn round_digits(mut digits: impl Iterator<Item = u8>, kept: i64) -> Option<u64> {
    let Ok(mut missing) = u64::try_from(kept) else { return Some(0) };
    let mut size = 0u64;
    while missing > 0 {
        let Some(digit) = digits.next() else {
            return if size == 0 { Some(0) } else { size.checked_mul(10u64.checked_pow(missing.try_into().ok()?)?) };
        };
        size = size.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
        missing -= 1;
    }
    size.checked_add(u64::from(digits.next().is_some_and(|digit| digit >= b'5')))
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

    fn read(text: &str, scale: u32, mut mark: Mark) -> Result<i64, BadNumber> {
        parse(text.as_bytes(), scale, &mut mark)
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
            ("000000000000000000000012", 1, 120),
            ("-9223372036854775808", 0, i64::MIN),
            ("9223372036854775807.4", 0, i64::MAX),
        ] {
            assert_eq!(read(text, scale, Mark::Point), Ok(word), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_number_or_too_large() {
        for text in ["", "-", ".", "1.5x", "1e", "e5", "--1", "1.2.3", "1 2", "NaN", "0x10", "12,34,567"] {
            assert_eq!(read(text, 2, Mark::Point), Err(BadNumber::Syntax), "{text}");
        }
        for text in ["9223372036854775808", "9223372036854775807.5", "1e19", "1e999999999"] {
            assert_eq!(read(text, 0, Mark::Point), Err(BadNumber::TooLarge), "{text}");
        }
    }

    #[test]
    fn never_guesses_between_a_decimal_mark_and_a_thousands_separator() {
        assert_eq!(read("1,200", 0, Mark::Point), Err(BadNumber::TwoReadings(',')));
        assert_eq!(read("1,200", 0, Mark::Open(None)), Err(BadNumber::TwoReadings(',')));
        assert_eq!(read("1.200", 0, Mark::Open(Some(b'.'))), Err(BadNumber::TwoReadings('.')));
        assert_eq!(read("1.200", 2, Mark::Open(Some(b','))), Err(BadNumber::TwoReadings('.')));
        assert_eq!(read("1,200", 3, Mark::Open(None)), Ok(1200));
        assert_eq!(read("1.200,5", 1, Mark::Open(None)), Ok(12005));
        assert_eq!(read("1,200", 0, Mark::Given(b'.')), Ok(1200));
        assert_eq!(read("1.200", 0, Mark::Given(b',')), Ok(1200));
        assert_eq!(read("1,5", 1, Mark::Given(b'.')), Err(BadNumber::Syntax));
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
            assert_eq!(read(&text, to, Mark::Point).ok(), rescale(value, from, to), "{text} at scale {to}");
        }
    }

    #[test]
    fn a_mark_that_parts_thousands_is_no_decimal_mark_in_its_column() {
        for cells in [["1,234,567", "1,200"], ["1,200", "1,234,567"], ["1.234.567", "1.200"]] {
            let mut mark = Mark::Open(None);
            let [first, second] = cells.map(|cell| parse(cell.as_bytes(), 2, &mut mark));
            assert!(first.is_ok() && matches!(second, Err(BadNumber::TwoReadings(_))), "{cells:?}");
        }
    }
}
