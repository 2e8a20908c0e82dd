//! Rows of words as result files.
//!
//! [`Results`] hands batches to a thread for each output. There an `Encoder` turns rows into bytes, a `Compressor` may
//! pack them, and an [`OutputFile`] takes them to a file, a pipe or a connection.

mod compress;
mod connection;
mod file;
mod output;
mod parquet;
mod text;
pub(crate) mod value;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use compress::CompressedFile;
pub use file::{OutputFile, discard_and_exit};
use output::{Ending, Output};
pub use text::cells;
use weir_sql::{Column, Stream, Word};
use worker::Worker;

use crate::format::Format;
use crate::options::Options;
use crate::{Error, Location, Texts};

/// How long a stopped run waits for a pipe or a connection that takes nothing.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);

/// An output's columns, and where its rows go.
#[derive(Clone, Debug)]
pub struct Destination {
    pub columns: Vec<Column>,
    pub location: Location,
    /// What a declared table's options ask for. Otherwise the name's ending tells.
    format: Option<Format>,
}

impl Destination {
    pub fn new(columns: &[Column], location: Location) -> Self {
        Self { columns: columns.to_vec(), location, format: None }
    }

    /// Follows the options of the table that has named the location, and refuses those that are only for reading.
    pub fn as_declared(self, table: &Stream) -> Result<Self, Error> {
        let is_followed = |key: &str, value: &str| match key {
            "format" => Format::named(value).is_some(),
            "header" => value.eq_ignore_ascii_case("true"),
            "quote" => value == "\"",
            // Numbers and times are never quoted.
            "delimiter" => {
                !matches!(value.as_bytes(), [byte] if byte.is_ascii_alphanumeric() || b" :-.+".contains(byte))
            }
            _ => ["connector", "path"].contains(&key),
        };
        if let Some((key, value)) = table.options.iter().find(|(key, value)| !is_followed(key, value)) {
            let name = &table.name;
            return Err(Error::Output(format!(
                "Weir cannot write table {name} with '{key}' = '{value}'; leave it out"
            )));
        }
        let Options { format, delimiter, .. } = Options::of(table)?;
        let format = match (format.or_else(|| Format::of(self.location.path()?)), delimiter) {
            (Some(Format::Delimited(_)) | None, Some(delimiter)) => Some(Format::Delimited(delimiter)),
            _ => format,
        };
        Ok(Self { format, ..self })
    }
}

/// What takes a run's results.
pub trait Outputs {
    /// Adds a row to the `output`-th.
    fn push(&mut self, output: usize, row: &[Word]);

    /// From now on the rows so far hold their own long texts. It fails if any could not be taken.
    fn settle(&mut self) -> Result<(), Error>;
}

impl Outputs for Results {
    #[inline]
    fn push(&mut self, output: usize, row: &[Word]) {
        Results::push(self, output, row);
    }

    fn settle(&mut self) -> Result<(), Error> {
        self.flush();
        self.check()
    }
}

/// Writes a run's outputs, each on a thread of its own, in the formats that their endings name.
///
/// A run that ends well calls [`finish`](Self::finish), and one that is stopped or fails calls [`keep`](Self::keep).
/// Dropping it does what `keep` does, without the report.
pub struct Results {
    workers: Vec<Worker>,
    counts: Vec<u64>,
    is_live: bool,
    stop: Arc<AtomicBool>,
}

impl Results {
    /// With `is_live` the input cannot be read again, so each regular file is written as `NAME.partial.EXT`, which is
    /// never removed, and renamed by [`OutputFile::commit`]. If that name is taken, it is `NAME.partial.2.EXT`, and so on.
    pub fn create(destinations: &[Destination], texts: &Texts, is_live: bool) -> Result<Self, Error> {
        let mut outputs = vec![];
        for destination in destinations {
            match Output::create(destination, texts, is_live, &outputs) {
                Ok(output) => outputs.push(output),
                Err(error) => {
                    outputs.into_iter().for_each(Output::discard);
                    return Err(error);
                }
            }
        }
        let workers = outputs
            .into_iter()
            .zip(destinations)
            .map(|(output, to)| Worker::start(output, &to.columns, texts))
            .collect();
        Ok(Self { workers, counts: vec![0; destinations.len()], is_live, stop: Arc::default() })
    }

    /// Once `flag` is set, as by a signal handler, no call waits long for a reader that takes nothing.
    pub fn stop_on(&mut self, flag: Arc<AtomicBool>) {
        self.stop = flag;
    }

    /// Adds a row to the `output`-th destination. A failure to write shows at the next [`check`](Self::check).
    #[inline]
    pub fn push(&mut self, output: usize, row: &[Word]) {
        self.counts[output] += 1;
        self.workers[output].push(row, &self.stop);
    }

    /// Sends the rows so far on their way, without waiting for more. From then on they hold their own long texts.
    pub fn flush(&mut self) {
        self.workers.iter_mut().for_each(|worker| worker.flush(&self.stop));
    }

    /// Fails if writing has failed or a reader has gone. It does not wait, so call it after every batch.
    pub fn check(&mut self) -> Result<(), Error> {
        self.workers.iter_mut().try_for_each(Worker::check)
    }

    /// The rows pushed to each destination.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The partial files of a live run. They stay, whole, if [`finish`](Self::finish) or the commit fails.
    pub fn partial_files(&self) -> Vec<PathBuf> {
        self.workers.iter().filter_map(|worker| worker.partial_file.clone()).collect()
    }

    /// Completes the outputs, which then wait for [`OutputFile::commit`].
    pub fn finish(mut self) -> Result<Vec<OutputFile>, Error> {
        self.workers.iter_mut().for_each(|worker| worker.end(Ending::Complete));
        // After one failure, the others are waited for as in any stopped run.
        let mut has_failed = false;
        let mut files = vec![];
        for worker in &mut self.workers {
            let outcome = worker.join(&|| (has_failed && self.is_live) || self.stop.load(Ordering::Relaxed));
            let outcome = outcome.and_then(|file| worker.check().map(|()| file));
            has_failed |= outcome.is_err();
            files.push(outcome);
        }
        files.into_iter().collect()
    }

    /// Ends a run that was stopped or has failed. Partial files, pipes and connections get the rows so far, and other
    /// files are discarded. Returns the partial files, each whole and readable, and fails only if one is not.
    pub fn keep(mut self) -> Result<Vec<PathBuf>, Error> {
        self.wind_up().map(|()| self.partial_files())
    }

    fn wind_up(&mut self) -> Result<(), Error> {
        let ending = if self.is_live { Ending::Kept } else { Ending::Discarded };
        self.workers.iter_mut().for_each(|worker| worker.end(ending));
        let mut outcome = Ok(());
        for worker in &mut self.workers {
            let ended = worker.join(&|| self.is_live || self.stop.load(Ordering::Relaxed));
            if worker.partial_file.is_some() {
                outcome = outcome.and(ended.map(drop));
            }
        }
        outcome
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        self.wind_up().ok();
    }
}
