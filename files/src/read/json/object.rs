//! One JSON object as a row.
//!
//! A key's *path* is its name after those of the objects around it, as in `data.t`. A path in the column's own letter
//! case wins. One in another case serves too, unless it has been seen to be a different key.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, Error as _, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use weir_sql::Word;

use crate::cell::{Decoder, FileMark, quoted};
use crate::read::Schema;
use crate::read::columns::same_name;

/// The most spellings that are remembered as other keys, for each column.
const MAX_OTHER_KEYS: usize = 64;

pub(super) enum BadObject {
    Syntax(serde_json::Error),
    Column(String),
}

pub(super) struct ObjectReader {
    fields: Vec<Field>,
    has_nested_fields: bool,
}

/// A used column, and what the current object has for it. Values are places in the object's text.
struct Field {
    name: String,
    decoder: Decoder,
    was_seen: bool,
    /// Paths that differ from the name only in case, and are declared or were seen beside it.
    other_keys: Vec<String>,
    exact: Option<Range<usize>>,
    is_repeated: bool,
    in_other_case: Vec<(String, Range<usize>)>,
}

impl ObjectReader {
    pub fn new(schema: Schema) -> Self {
        let field = |(index, decoder)| {
            let name = schema.used_name(index).to_owned();
            let declared = schema.stream.columns.iter().map(|column| &column.name);
            let other_keys = declared.filter(|other| **other != name && same_name(other, &name)).cloned().collect();
            Field { name, decoder, was_seen: false, other_keys, exact: None, is_repeated: false, in_other_case: vec![] }
        };
        let fields: Vec<_> = schema.decoders(FileMark::POINT).into_iter().enumerate().map(field).collect();
        Self { has_nested_fields: fields.iter().any(|field| field.name.contains('.')), fields }
    }

    pub fn read(&mut self, text: &str, row: &mut [Word]) -> Result<(), BadObject> {
        Members { reader: self, text, prefix: "" }.parse(text).map_err(BadObject::Syntax)?;
        for (word, field) in row.iter_mut().zip(&mut self.fields) {
            *word =
                field.take(text).map_err(|problem| BadObject::Column(format!("column {} {problem}", field.name)))?;
        }
        Ok(())
    }

    pub fn keys_never_seen(&self) -> impl Iterator<Item = &str> {
        let unseen = self.fields.chunk_by(|a, b| a.name == b.name).filter(|words| !words[0].was_seen);
        unseen.map(|words| words[0].name.as_str())
    }
}

impl Field {
    #[inline]
    fn offer(&mut self, path: &str, value: Range<usize>) {
        if path == self.name {
            self.is_repeated |= self.exact.replace(value).is_some();
        } else if !self.other_keys.iter().any(|other| other == path) {
            self.in_other_case.push((path.to_owned(), value));
        }
    }

    /// The current object's word, which leaves the field ready for the next.
    #[inline]
    fn take(&mut self, text: &str) -> Result<Word, String> {
        let value = match (self.exact.take(), &self.in_other_case[..]) {
            _ if self.is_repeated => return Err("must appear only once".to_owned()),
            (None, []) => return Ok(None),
            (Some(value), []) => value,
            (Some(value), _) => {
                let room = MAX_OTHER_KEYS.saturating_sub(self.other_keys.len());
                self.other_keys.extend(self.in_other_case.drain(..).map(|(path, _)| path).take(room));
                value
            }
            (None, [_]) => self.in_other_case.remove(0).1,
            (None, [(a, _), (b, _), ..]) if a == b => return Err("must appear only once".to_owned()),
            (None, [(a, _), (b, _), ..]) => {
                return Err(format!(
                    "could be the key {a:?} or {b:?}; declare it in the letter case of the one you mean"
                ));
            }
        };
        self.was_seen = true;
        word(&text[value], &mut self.decoder)
    }
}

/// A string that is copied only if it has escapes.
#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Offers the members of an object to the fields.
struct Members<'a> {
    reader: &'a mut ObjectReader,
    /// The outermost object.
    text: &'a str,
    /// The path of this one, with a dot after it.
    prefix: &'a str,
}

impl Members<'_> {
    fn parse(self, object: &str) -> serde_json::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(object);
        parser.deserialize_map(self).and_then(|()| parser.end())
    }
}

impl<'de> Visitor<'de> for Members<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { reader, text, prefix } = self;
        while let Some(Key(key)) = map.next_key()? {
            let path = if prefix.is_empty() { key } else { Cow::Owned([prefix, &key].concat()) };
            let is_ascii = path.is_ascii();
            let is_named = |field: &Field| match is_ascii {
                true => field.name.eq_ignore_ascii_case(&path),
                false => same_name(&field.name, &path),
            };
            let is_inside =
                |field: &Field| field.name.match_indices('.').any(|(dot, _)| same_name(&field.name[..dot], &path));
            let first = reader.fields.iter().position(is_named);
            let has_fields = reader.has_nested_fields && reader.fields.iter().any(is_inside);
            if first.is_none() && !has_fields {
                map.next_value::<IgnoredAny>()?;
                continue;
            }
            let value = map.next_value::<&RawValue>()?.get();
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            for field in reader.fields.iter_mut().skip(first.unwrap_or(usize::MAX)).filter(|field| is_named(field)) {
                field.offer(&path, start..start + value.len());
            }
            if has_fields && value.starts_with('{') {
                Members { reader, text, prefix: &format!("{path}.") }.parse(value).map_err(A::Error::custom)?;
            }
        }
        Ok(())
    }
}

/// `value` is valid JSON. A number is read from its digits, so it is exact.
fn word(value: &str, decoder: &mut Decoder) -> Result<Word, String> {
    match value.as_bytes() {
        b"null" => Ok(None),
        [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => decoder.string_or_array(plain),
        [b'"', ..] => match serde_json::from_str::<String>(value) {
            Ok(text) => decoder.string_or_array(text.as_bytes()),
            Err(_) => Err(format!("must be Unicode text, not {}", quoted(value.as_bytes()))),
        },
        array if decoder.is_array() => decoder.element(array),
        nested @ [b'[' | b'{', ..] => Err(format!("must be a single {}, not {}", decoder.ty(), quoted(nested))),
        literal => decoder.literal(literal),
    }
}
