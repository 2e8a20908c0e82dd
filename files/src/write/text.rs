//! Results as CSV, TSV and JSON Lines.

use std::io;

use chrono::NaiveDate;
use weir_sql::{Column, Type, Word};

use super::output::{Encoder, unwritable};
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
    /// What comes before the value.
    lead: Vec<u8>,
    /// The latest day written, and its text.
    day: Option<i64>,
    date: String,
}

impl TextEncoder {
    pub fn new(delimiter: Option<u8>, columns: &[Column], texts: &Texts) -> Self {
        let (mut buffer, mut fields) = (vec![], vec![]);
        for (index, column) in columns.iter().enumerate() {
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
            fields.push(Field { column: column.clone(), lead, day: None, date: String::new() });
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
        for (field, &word) in self.fields.iter_mut().zip(row) {
            match field.lead[..] {
                [byte] => out.push(byte),
                _ => out.extend_from_slice(&field.lead),
            }
            match word {
                None if self.delimiter.is_none() => out.extend_from_slice(b"null"),
                None => {}
                Some(word) if field.put(out, word, self.delimiter, &self.texts).is_some() => {}
                Some(word) => {
                    out.truncate(start);
                    return Err(unwritable(&field.column, word));
                }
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

/// A value as a CSV file shows it, but never quoted. `None` if the word is no value of the column's type.
pub fn cell_text(column: &Column, word: i64, texts: &Texts) -> Option<String> {
    let mut text = vec![];
    if column.ty.is_text() {
        texts.decode(word, |bytes| text.extend_from_slice(bytes))?;
    } else {
        let mut field = Field { column: column.clone(), lead: vec![], day: None, date: String::new() };
        field.put(&mut text, word, Some(b','), texts)?;
    }
    String::from_utf8(text).ok()
}

impl Field {
    /// `None` if the word is no value of the column's type.
    #[inline]
    fn put(&mut self, out: &mut Vec<u8>, word: i64, delimiter: Option<u8>, texts: &Texts) -> Option<()> {
        match (self.column.ty, delimiter) {
            (Type::Boolean, _) => out.extend_from_slice(if word == 0 { b"false" } else { b"true" }),
            (Type::Text { .. }, Some(delimiter)) => texts.decode(word, |text| put_cell(out, text, delimiter))?,
            (Type::Text { .. }, None) => texts.decode(word, |text| put_string(out, text))?,
            (Type::Date | Type::Timestamp { .. } | Type::Time { .. }, Some(_)) => self.put_time(out, word)?,
            (Type::Date | Type::Timestamp { .. } | Type::Time { .. }, None) => {
                out.push(b'"');
                self.put_time(out, word)?;
                out.push(b'"');
            }
            (ty, _) => put_number(out, word, ty.scale().into()),
        }
        Some(())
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
fn put_number(out: &mut Vec<u8>, word: i64, scale: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(word.unsigned_abs()).as_bytes();
    if word < 0 {
        out.push(b'-');
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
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
