//! JSON Lines.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, Error as _, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use weir_sql::Word;

use super::lines::Lines;
use super::{Reader, Schema, Step, same_name};
use crate::Error;
use crate::cell::{Decoder, Mark, quoted};

pub(super) struct JsonLines {
    lines: Lines,
    schema: Schema,
    decoders: Vec<Decoder>,
    /// For each used column, the last line that had it, or 0.
    seen_on: Vec<u64>,
    has_rows: bool,
}

impl JsonLines {
    pub fn new(lines: Lines, schema: Schema) -> Self {
        let decoders = schema.decoders(Mark::Point);
        Self { lines, seen_on: vec![0; decoders.len()], decoders, schema, has_rows: false }
    }
}

impl Reader for JsonLines {
    fn next(&mut self, row: &mut [Word]) -> Result<Step, Error> {
        loop {
            match self.lines.advance()? {
                Step::Ready if self.lines.line().trim_ascii().is_empty() => {}
                Step::Ready => break,
                step => return Ok(step),
            }
        }
        let line = self.lines.number;
        let text = str::from_utf8(self.lines.line()).map_err(|_| self.lines.error(line, "the text must be UTF-8"))?;
        row.fill(None);
        self.has_rows = true;
        let mut refusal = None;
        let (schema, decoders, seen_on) = (&self.schema, &mut self.decoders[..], &mut self.seen_on[..]);
        let mut parser = serde_json::Deserializer::from_str(text);
        let object = Object { schema, decoders, seen_on, line, row, refusal: &mut refusal };
        parser.deserialize_map(object).and_then(|()| parser.end()).map_err(|error| {
            let no_object = || {
                // The parser sees one line, so its own line number would mislead.
                let cause = error.to_string().replace(" at line 1 column ", " at byte ");
                format!("each line must be one JSON object, not {}: {cause}", quoted(text.as_bytes()))
            };
            self.lines.error(line, refusal.unwrap_or_else(no_object))
        })?;
        Ok(Step::Ready)
    }

    fn line(&self) -> u64 {
        self.lines.number
    }

    fn warnings(&self) -> Vec<String> {
        let never_seen = (0..self.seen_on.len()).filter(|&index| self.has_rows && self.seen_on[index] == 0);
        let warn = |name| format!("{}: no line has the key {name}, so that column is all NULL", self.lines.name());
        never_seen.map(|index| warn(self.schema.used_name(index))).collect()
    }
}

/// A string that is copied only if it has escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads one object into `row`.
struct Object<'a> {
    schema: &'a Schema,
    decoders: &'a mut [Decoder],
    seen_on: &'a mut [u64],
    line: u64,
    row: &'a mut [Word],
    refusal: &'a mut Option<String>,
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Text(key)) = map.next_key()? {
            let find =
                |same: fn(&str, &str) -> bool| (0..self.row.len()).find(|&at| same(self.schema.used_name(at), &key));
            let Some(index) = find(|a, b| a == b).or_else(|| find(same_name)) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let value = map.next_value::<&RawValue>()?.get();
            let is_repeated = std::mem::replace(&mut self.seen_on[index], self.line) == self.line;
            match if is_repeated {
                Err("must appear only once".to_owned())
            } else {
                word(value, &mut self.decoders[index])
            } {
                Ok(word) => self.row[index] = word,
                Err(problem) => {
                    *self.refusal = Some(format!("column {} {problem}", self.schema.used_name(index)));
                    return Err(A::Error::custom("a bad value"));
                }
            }
        }
        Ok(())
    }
}

/// `value` is valid JSON. A number is read from its digits, so it is exact.
fn word(value: &str, decoder: &mut Decoder) -> Result<Word, String> {
    match value.as_bytes() {
        b"null" => Ok(None),
        [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => decoder.string(plain),
        [b'"', ..] => match serde_json::from_str::<String>(value) {
            Ok(text) => decoder.string(text.as_bytes()),
            Err(_) => Err(format!("must be Unicode text, not {}", quoted(value.as_bytes()))),
        },
        nested @ [b'[' | b'{', ..] => Err(format!("must be a single {}, not {}", decoder.ty(), quoted(nested))),
        literal => decoder.literal(literal),
    }
}
