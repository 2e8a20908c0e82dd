//! Arrays: their length, and the element that a decoder is for.

use weir_sql::Word;

use super::{Decoder, null, quoted};

impl Decoder {
    /// Of a list of so many elements, the one that it reads. `None` stands for a value that is no list.
    #[inline]
    pub fn index_among(&self, count: Option<usize>) -> Result<usize, String> {
        match (self.length, count) {
            (Some(length), Some(count)) if length != count => Err(format!("must have {length} elements, not {count}")),
            (Some(length), None) => Err(format!("must be a list of {length} elements, not a single value")),
            (None, Some(_)) => Err(format!("must be a single {0}, not a list; declare it as {0}[n]", self.ty)),
            _ => Ok(self.word / self.ty.words()),
        }
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.length.is_some()
    }

    /// From an array in brackets, such as `[1, 2.5, null]`. An element in double quotes is a JSON string.
    pub fn element(&mut self, cell: &[u8]) -> Result<Word, String> {
        let cell = cell.trim_ascii();
        let [b'[', inside @ .., b']'] = cell else {
            let is_null = cell.is_empty() || self.nulls.spells(cell) || null::is_usual_marker(cell);
            return if is_null {
                Ok(None)
            } else {
                Err(format!("must be an array such as [1,2,3], not {}", quoted(cell)))
            };
        };
        let (mut is_quoted, mut is_escaped) = (false, false);
        let is_separator = |&byte: &u8| {
            is_quoted ^= byte == b'"' && !is_escaped;
            is_escaped = is_quoted && byte == b'\\' && !is_escaped;
            byte == b',' && !is_quoted
        };
        let elements: Vec<&[u8]> = inside.split(is_separator).filter(|_| !inside.trim_ascii().is_empty()).collect();
        match elements[self.index_among(Some(elements.len()))?].trim_ascii() {
            b"null" | b"NULL" => Ok(None),
            string @ [b'"', ..] => match serde_json::from_slice::<String>(string) {
                Ok(text) => self.string(text.as_bytes()),
                Err(_) => Err(format!("must have JSON strings in its quotes, not {}", quoted(string))),
            },
            literal => self.literal(literal),
        }
    }

    /// The same as [`string`](Self::string), for a column that may be an array.
    #[inline]
    pub fn string_or_array(&mut self, string: &[u8]) -> Result<Word, String> {
        if self.is_array() { self.element(string) } else { self.string(string) }
    }
}
