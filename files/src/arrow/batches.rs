//! A run's results, gathered as record batches.

use arrow_array::RecordBatch;
use weir_sql::{Column, Word};

use super::write_batch;
use crate::{Error, HeldTexts, Outputs, Texts};

/// An output's rows become a batch once they have so many words.
const BATCH_WORDS: usize = 1 << 18;

/// Keeps all the results of a run.
pub struct Batches {
    texts: Texts,
    outputs: Vec<Gathered>,
}

struct Gathered {
    columns: Vec<Column>,
    batches: Vec<RecordBatch>,
    words: Vec<Word>,
    /// The long texts of so many of the first words.
    held: (HeldTexts, usize),
}

impl Gathered {
    fn close_batch(&mut self, texts: &Texts) -> Result<(), Error> {
        self.batches.push(write_batch(&Vec::from_iter(self.words.chunks(self.columns.len())), &self.columns, texts)?);
        self.words.clear();
        self.held = (HeldTexts::new(texts), 0);
        Ok(())
    }
}

impl Batches {
    /// For outputs with these columns.
    pub fn new<'c>(outputs: impl Iterator<Item = &'c [Column]>, texts: &Texts) -> Self {
        let gathered = |columns: &[Column]| Gathered {
            columns: columns.to_vec(),
            batches: vec![],
            words: vec![],
            held: (HeldTexts::new(texts), 0),
        };
        Batches { texts: texts.clone(), outputs: outputs.map(gathered).collect() }
    }

    /// At least one batch for each output.
    pub fn finish(self) -> Result<Vec<Vec<RecordBatch>>, Error> {
        self.outputs.into_iter().map(|mut output| output.close_batch(&self.texts).map(|()| output.batches)).collect()
    }
}

impl Outputs for Batches {
    fn push(&mut self, output: usize, row: &[Word]) {
        self.outputs[output].words.extend(row);
    }

    fn settle(&mut self) -> Result<(), Error> {
        for output in &mut self.outputs {
            if output.words.len() >= BATCH_WORDS {
                output.close_batch(&self.texts)?;
            }
            let (held, before) = &mut output.held;
            let words = output.words[*before..].iter().zip(output.columns.iter().cycle());
            held.hold(words.filter(|(_, column)| column.ty.is_text()).map(|(word, _)| *word));
            *before = output.words.len();
        }
        Ok(())
    }
}
