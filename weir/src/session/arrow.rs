//! A session's rows and results as Arrow's record batches.

use anyhow::Result;
use weir_files::HeldTexts;
use weir_files::arrow::{RecordBatch, write_batch};

use super::Session;

const WATCHED_ROWS: usize = 4096;

impl Session {
    /// Sends a batch of a stream's rows. Each declared column is found by its name, and others are passed over.
    /// Values convert as those of a Parquet file do. If one cannot, no row of the batch is sent.
    pub fn push_batch(&mut self, stream: &str, batch: &RecordBatch) -> Result<()> {
        self.push_batches(stream, std::slice::from_ref(batch), || Ok(()))
    }

    /// Likewise for several as one. `watch` is called every few thousand rows. If it fails, no further row is sent.
    pub fn push_batches(
        &mut self,
        stream: &str,
        batches: &[RecordBatch],
        mut watch: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let stream = self.driver.workload.stream(stream)?;
        let rows = self.parsers[stream].read_batches(batches)?;
        // A lookup table's keys are checked, and refused, all together.
        let is_whole = self.driver.workload.streams()[stream].is_lookup_table();
        let mut chunks = rows.chunks(if is_whole { usize::MAX } else { WATCHED_ROWS });
        let outcome = chunks.try_for_each(|rows| {
            self.send(&Vec::from_iter(rows.iter().map(|row| (stream, &row[..])))).and_then(|()| watch())
        });
        let workload = &self.driver.workload;
        chunks.flatten().for_each(|row| workload.texts.release_rows(&workload.streams()[stream].columns, row));
        outcome
    }

    /// Like [`take`](Self::take), but gives each output's place among the workload's
    /// [`outputs`](crate::Workload::outputs) and a batch, which is empty if it has no new rows.
    /// An output that has been dropped is left out once its last rows have been taken.
    pub fn take_batches(&mut self) -> Result<Vec<(usize, RecordBatch)>> {
        let (workload, mut rows) = (&self.driver.workload, vec![vec![]; self.is_running.len()]);
        self.results.iter().for_each(|(output, row)| rows[*output].push(&row[..]));
        let mut batches = vec![];
        for (index, (output, rows)) in workload.outputs().zip(rows).enumerate() {
            if self.is_running[index] || !rows.is_empty() {
                batches.push((index, write_batch(&rows, output.result_columns(), &workload.texts)?));
            }
        }
        self.results.clear();
        self.held_texts = HeldTexts::new(&workload.texts);
        Ok(batches)
    }
}
