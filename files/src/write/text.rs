//! Results as CSV, TSV and JSON Lines.

use std::io;
use std::ops::Range;

use chrono::NaiveDate;
use weir_sql::{Column, Type, Word, double};

use super::output::{Encoder, unwritable};
use super::value::{is_null, number};
use crate::Texts;
use crate::cell::SECONDS_A_DAY;

pub(super) struct TextEncoder {
    buffer: Vec<u8>,
    /// `None` for JSON.
    delimiter: Option<u8>,
    fields: Vec<Field>,
    texts: Texts,
}

struct Field {
    column: Column,
    words: Range<usize>,
    /// What comes before the value.
    lead: Vec<u8>,
    /// The latest day written, and its text.
    day: Option<i64>,
    date: String,
}

impl TextEncoder {
    pub fn new(delimiter: Option<u8>, columns: &[Column], texts: &Texts) -> Self {
        let (mut buffer, mut fields) = (vec![], vec![]);
        for (index, (column, words)) in Column::runs(columns).enumerate() {
            let mut lead = vec![];
            if let Some(delimiter) = delimiter {
                lead.extend((index > 0).then_some(delimiter));
                buffer.extend(&lead);
                put_cell(&mut buffer, column.name.as_bytes(), delimiter);
            } else {
                lead.push(if index == 0 { b'{' } else { b',' });
                put_string(&mut lead, column.name.as_bytes());
                lead.push(b':');
            }
            fields.push(Field::new(column, words, lead));
        }
        buffer.extend(delimiter.map(|_| b'\n'));
        Self { buffer, delimiter, fields, texts: texts.clone() }
    }
}

impl Encoder for TextEncoder {
    fn encode(&mut self, row: &[Word]) -> io::Result<()> {
        let (start, out) = (self.buffer.len(), &mut self.buffer);
        // A line of bare delimiters would be passed over as empty.
        if self.delimiter.is_some() && row.iter().all(Option::is_none) {
            out.extend_from_slice(b"\"\"");
        }
        for field in &mut self.fields {
            let words = &row[field.words.clone()];
            match field.lead[..] {
                [byte] => out.push(byte),
                _ => out.extend_from_slice(&field.lead),
            }
            let written = match self.delimiter {
                _ if field.column.length.is_none() => field.put(out, words, self.delimiter, &self.texts),
                _ if is_null(words) => field.put(out, &[None], self.delimiter, &self.texts),
                None => field.put_array(out, words, &self.texts),
                Some(delimiter) => {
                    let mut array = vec![];
                    field.put_array(&mut array, words, &self.texts).map(|()| put_cell(out, &array, delimiter))
                }
            };
            if let Err(word) = written {
                out.truncate(start);
                return Err(unwritable(&field.column, word));
            }
        }
        if self.delimiter.is_none() {
            out.push(b'}');
        }
        out.push(b'\n');
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }
}

/// A row's values as a CSV file shows them, but never quoted. `None` is NULL. A word that is no value of its type, such as a
/// time beyond the calendar, shows as a number.
pub fn cells(columns: &[Column], row: &[Word], texts: &Texts) -> Vec<Option<String>> {
    let cell = |(column, words): (&Column, Range<usize>)| {
        let (mut field, mut text) = (Field::new(column, words.clone(), vec![]), vec![]);
        let spelt = match row[words] {
            ref words if is_null(words) => return None,
            ref words if column.length.is_some() => field.put_array(&mut text, words, texts),
            [Some(word)] if column.ty.is_text() => {
                texts.decode(word, |bytes| text.extend_from_slice(bytes)).ok_or(word.into())
            }
            ref words => field.put(&mut text, words, Some(b','), texts),
        };
        Some(spelt.map_or_else(|word| word.to_string(), |()| String::from_utf8_lossy(&text).into_owned()))
    };
    Column::runs(columns).map(cell).collect()
}

impl Field {
    fn new(column: &Column, words: Range<usize>, lead: Vec<u8>) -> Self {
        Field { column: column.clone(), words, lead, day: None, date: String::new() }
    }

    /// As JSON has it.
    fn put_array(&mut self, out: &mut Vec<u8>, words: &[Word], texts: &Texts) -> Result<(), i128> {
        for (index, element) in words.chunks(self.column.ty.words()).enumerate() {
            out.push(if index == 0 { b'[' } else { b',' });
            self.put(out, element, None, texts)?;
        }
        out.push(b']');
        Ok(())
    }

    /// One element, or what is no array. An error is a word that is no value of the column's type.
    #[inline]
    fn put(&mut self, out: &mut Vec<u8>, words: &[Word], delimiter: Option<u8>, texts: &Texts) -> Result<(), i128> {
        let Some(number) = number(words) else {
            out.extend_from_slice(if delimiter.is_none() { b"null" } else { b"" });
            return Ok(());
        };
        let word = number as i64;
        match (self.column.ty, delimiter) {
            (Type::Boolean, _) => out.extend_from_slice(if word == 0 { b"false" } else { b"true" }),
            (Type::Text { .. }, Some(delimiter)) => {
                texts.decode(word, |text| put_cell(out, text, delimiter)).ok_or(number)?
            }
            (Type::Text { .. }, None) => texts.decode(word, |text| put_string(out, text)).ok_or(number)?,
            (Type::Date | Type::Timestamp { .. } | Type::Time { .. }, Some(_)) => {
                self.put_time(out, word).ok_or(number)?
            }
            (Type::Date | Type::Timestamp { .. } | Type::Time { .. }, None) => {
                out.push(b'"');
                self.put_time(out, word).ok_or(number)?;
                out.push(b'"');
            }
            (Type::Double, _) => out.extend_from_slice(zmij::Buffer::new().format(double::value(word)).as_bytes()),
            (ty, _) => put_number(out, number, ty.scale().into()),
        }
        Ok(())
    }

    #[inline]
    fn put_time(&mut self, out: &mut Vec<u8>, word: i64) -> Option<()> {
        let Some(precision) = self.column.ty.precision() else { return self.put_date(out, word) };
        let unit = 10i64.pow(precision.into());
        let (seconds, fraction) = (word.div_euclid(unit), word.rem_euclid(unit));
        if self.column.ty.is_time() {
            self.put_date(out, seconds.div_euclid(SECONDS_A_DAY))?;
            out.push(b' ');
        }
        let second = seconds.rem_euclid(SECONDS_A_DAY);
        let [h, m, s] =
            [second / 3600, second / 60 % 60, second % 60].map(|n| [b'0' + n as u8 / 10, b'0' + n as u8 % 10]);
        out.extend_from_slice(&[h[0], h[1], b':', m[0], m[1], b':', s[0], s[1]]);
        if precision > 0 {
            // The leading 1 keeps the zeros, and then gives way to the point.
            let point = out.len();
            out.extend_from_slice(itoa::Buffer::new().format(unit + fraction).as_bytes());
            out[point] = b'.';
        }
        Some(())
    }

    #[inline]
    fn put_date(&mut self, out: &mut Vec<u8>, day: i64) -> Option<()> {
        if self.day != Some(day) {
            let date = NaiveDate::from_epoch_days(day.try_into().ok()?)?;
            self.date.clear();
            std::fmt::Write::write_fmt(&mut self.date, format_args!("{date}")).ok()?;
            self.day = Some(day);
        }
        out.extend_from_slice(self.date.as_bytes());
        Some(())
    }
}

#[inline]
fn put_number(out: &mut Vec<u8>, number: i128, scale: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(number.unsigned_abs()) {
        Ok(word) => buffer.format(word),
        Err(_) => buffer.format(number.unsigned_abs()),
    };
    if number < 0 {
        out.push(b'-');
    }
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// Quotes text that would otherwise be read as other cells, or lose what is at its ends.
#[inline]
fn put_cell(out: &mut Vec<u8>, text: &[u8], delimiter: u8) {
    let is_special = |&byte: &u8| byte == delimiter || matches!(byte, b'"' | b'\n' | b'\r');
    let has_plain_ends = match text {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => true,
        [] => false,
        _ => str::from_utf8(text).is_ok_and(|text| text.trim() == text && !text.starts_with('\u{feff}')),
    };
    if has_plain_ends && !text.iter().any(is_special) {
        return out.extend_from_slice(text);
    }
    out.push(b'"');
    for &byte in text {
        out.extend((byte == b'"').then_some(byte));
        out.push(byte);
    }
    out.push(b'"');
}

fn put_string(out: &mut Vec<u8>, text: &[u8]) {
    serde_json::to_writer(out, &String::from_utf8_lossy(text)).expect("a string can be written to memory");
}
