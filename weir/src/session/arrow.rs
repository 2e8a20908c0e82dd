//! A session's rows and results as Arrow's record batches.

use anyhow::Result;
use weir_files::HeldTexts;
use weir_files::arrow::{RecordBatch, write_batch};

use super::Session;

impl Session {
    /// Sends a batch of a stream's rows. Each declared column is found by its name, and others are passed over.
    /// Values convert as those of a Parquet file do. If one cannot, no row of the batch is sent.
    pub fn push_batch(&mut self, stream: &str, batch: &RecordBatch) -> Result<()> {
        let stream = self.driver.workload.stream(stream)?;
        let rows = self.parsers[stream].read_batch(batch)?;
        self.send(&rows.iter().map(|row| (stream, &row[..])).collect::<Vec<_>>())
    }

    /// Like [`take`](Self::take), but gives each output's name and a batch, which is empty if it has no new rows.
    /// An output that has been dropped is left out once its last rows have been taken.
    pub fn take_batches(&mut self) -> Result<Vec<(String, RecordBatch)>> {
        let (workload, mut rows) = (&self.driver.workload, vec![vec![]; self.is_running.len()]);
        self.results.iter().for_each(|(output, row)| rows[*output].push(&row[..]));
        let mut batches = vec![];
        for ((output, rows), is_running) in workload.outputs().zip(rows).zip(&self.is_running) {
            if *is_running || !rows.is_empty() {
                batches.push((output.name.clone(), write_batch(&rows, output.result_columns(), &workload.texts)?));
            }
        }
        self.results.clear();
        self.held_texts = HeldTexts::new(&workload.texts);
        Ok(batches)
    }
}
