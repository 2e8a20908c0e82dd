//! From a stream's used columns to the fields that a decoder cuts, and from their words back to a row.

use weir_sql::{Column, Field, MessageLayout, Type, Word, double};

use super::software::{integer, text};
use crate::Texts;
use crate::read::Schema;

pub(super) struct Columns {
    pub stream: String,
    /// For the decoder.
    pub layout: MessageLayout,
    /// Each used column with its whole field.
    used: Vec<(Column, Field)>,
    texts: Texts,
}

impl Columns {
    pub fn new(schema: &Schema, layout: &MessageLayout) -> Self {
        let (stream, texts) = (&schema.stream, schema.texts.clone());
        let used: Vec<_> = stream.used.iter().map(|&at| (stream.columns[at].clone(), layout.fields[at])).collect();
        let fields = used.iter().flat_map(|(_, field)| field.pieces(texts.word_bits())).collect();
        Columns { stream: stream.name.clone(), layout: MessageLayout { fields, ..layout.clone() }, used, texts }
    }

    /// An error is a sentence without its place.
    pub fn row(&self, words: &[u64], row: &mut Vec<Word>) -> Result<(), String> {
        let (bits, mut pieces) = (self.texts.word_bits(), self.layout.fields.iter().zip(words));
        row.clear();
        for (column, field) in &self.used {
            let word = if field.is_direct(bits) {
                pieces.next().map(|(_, word)| Some((word << (64 - bits)) as i64 >> (64 - bits)))
            } else {
                let own = pieces.by_ref().take(field.bytes.div_ceil(bits as usize / 8));
                let bytes = own.flat_map(|(piece, word)| word.to_be_bytes().into_iter().skip(8 - piece.bytes));
                self.convert(column, *field, &bytes.collect::<Vec<_>>())
            };
            row.push(word.ok_or_else(|| self.refusal(column))?);
        }
        Ok(())
    }

    fn convert(&self, column: &Column, field: Field, bytes: &[u8]) -> Option<Word> {
        if column.ty.is_text() {
            return self.texts.encode(text(bytes)?).ok().map(Some);
        }
        let value = integer(field, bytes)?;
        if column.ty == Type::Double {
            let value =
                if bytes.len() == 4 { f32::from_bits(value as u32).into() } else { f64::from_bits(value as u64) };
            return if value.is_nan() { Some(None) } else { double::word(value).map(Some) };
        }
        let half = if column.word == 0 { value >> 64 } else { value };
        (Some(value.saturating_abs()) <= column.ty.largest()).then_some(Some(half as i64))
    }

    /// Why the decoder refused the field of this index.
    pub fn refusal_of_field(&self, field: usize) -> String {
        let pieces =
            |(column, field): &(Column, Field)| vec![column.clone(); field.pieces(self.texts.word_bits()).len()];
        self.refusal(&self.used.iter().flat_map(pieces).collect::<Vec<_>>()[field])
    }

    fn refusal(&self, Column { name, ty, .. }: &Column) -> String {
        let (stream, bits) = (&self.stream, self.texts.word_bits());
        let problem = match ty {
            Type::Text { .. } => "must be ASCII, with NULs only at its end".to_owned(),
            Type::Double => "must be finite".to_owned(),
            _ if ty.range(bits) != ty.range(64) => format!("does not fit {ty} in a word of {bits} bits"),
            _ => format!("does not fit {ty}"),
        };
        format!("column {name} of stream {stream} {problem}; check its type, its 'layout' and the 'byte-order'")
    }
}
