//! Rows that come from a program, and not from a file.

use weir_sql::{Column, Completion, Stream, Word};

use crate::cell::{Decoder, FileMark};
use crate::options::Options;
use crate::{Error, Texts};

/// Reads the rows that a program gives for one stream, with all its stored columns.
pub struct RowParser {
    pub(crate) completion: Completion,
    pub(crate) decoders: Vec<Decoder>,
    pub(crate) texts: Texts,
}

impl RowParser {
    /// The stream must use all its columns.
    pub fn new(stream: &Stream, texts: &Texts) -> Self {
        let (completion, options) = (Completion::new(stream, texts.word_bits()), Options::for_values(stream));
        let decoder = |column: &Column| Decoder::new(column, &options, FileMark::POINT, texts);
        Self { decoders: completion.stored.columns.iter().map(decoder).collect(), completion, texts: texts.clone() }
    }

    /// Values that are spelt as in a CSV file, but never quoted: empty text is text, and `None` is NULL.
    pub fn parse(&mut self, cells: &[Option<&str>]) -> Result<Vec<Word>, Error> {
        let (Stream { name, columns, .. }, count) = (&self.completion.stored, self.completion.stored.cells().count());
        if cells.len() != count {
            return Err(Error::Input(format!("a row of {name} must have {count} cells, not {}", cells.len())));
        }
        let cells = Column::runs(columns).zip(cells).flat_map(|((_, words), cell)| words.map(move |_| cell));
        let mut row = Vec::with_capacity(columns.len());
        let outcome = columns.iter().zip(&mut self.decoders).zip(cells).try_for_each(|((column, decoder), cell)| {
            let word = cell.map_or(Ok(None), |cell| decoder.string_or_array(cell.as_bytes()));
            word.map(|word| row.push(word)).map_err(|problem| format!("column {} {problem}", column.name))
        });
        let outcome = outcome.and_then(|()| self.completion.apply(&mut row, || self.texts.dictionary()));
        outcome
            .inspect_err(|_| self.texts.release_rows(&self.completion.stored.columns, &row))
            .map_err(Error::Input)?;
        Ok(row)
    }
}
