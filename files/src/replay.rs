//! The streams' files as one sequence of rows.

mod feed;
mod log;
mod merge;
mod places;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use feed::Feed;
use log::SharedLog;
use merge::Merge;
use places::Places;
use weir_sql::Stream;

use crate::read::{InputFile, Liveness, Schema};
use crate::{Error, Location, PrimaryKeys, Rows, Texts};

/// How many batches the reading thread may be ahead.
const READ_AHEAD: usize = 4;

/// A stream, and where its rows are. One with no location gives no rows.
#[derive(Clone, Debug)]
pub struct Source {
    pub stream: Stream,
    pub location: Option<Location>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    /// Each row has the index of its [`Source`], and the stream's used columns.
    Rows(Rows),
    /// The time of a stream that has been silent for its `'idle-timeout'`, in its ticks. It moves on with the wall clock.
    Tick {
        stream: usize,
        time: i64,
    },
    Waiting,
    End,
}

/// Where a row came from. It prints as `trades.csv, line 7`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub stream: usize,
    pub file: String,
    /// The first is 1. In Parquet, the row's number.
    pub line: u64,
    unit: &'static str,
}

impl Place {
    fn of(stream: usize, schema: &Schema, files: &[InputFile], origin: places::Origin) -> Self {
        let file = &files[origin.file as usize];
        Place { stream, file: file.name.clone(), line: origin.line, unit: schema.format(file).unit() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} {}", self.file, self.unit, self.line)
    }
}

/// Reads the streams on another thread, and merges them by time. On equal times the earlier source goes first.
/// Lookup tables go first, and other streams with no time column take turns.
pub struct Replay {
    batches: Receiver<Result<Next, Error>>,
    /// How the replay ended, once it has.
    outcome: Option<Result<(), Error>>,
    streams: Vec<(Schema, Arc<[InputFile]>)>,
    log: SharedLog,
    progress: Arc<AtomicU64>,
}

impl Replay {
    /// Checks the options and that the files exist. `sort` first puts each stream in order of time, in memory.
    pub fn start(sources: &[Source], texts: &Texts, sort: bool) -> Result<Self, Error> {
        if sources.len() > Places::MAX_STREAMS {
            return Err(Error::Input(format!("at most {} streams can be read", Places::MAX_STREAMS)));
        }
        let mut standard = sources.iter().filter(|source| source.location == Some(Location::Standard));
        if let (Some(first), Some(second)) = (standard.next(), standard.next()) {
            let (first, second) = (&first.stream.name, &second.stream.name);
            return Err(Error::Input(format!("standard input can feed one stream, not both {first} and {second}")));
        }
        if sort && sources.iter().all(|source| source.stream.time_in_row().is_none()) {
            let help = "name one with WATERMARK FOR t AS t, or leave out --sort";
            return Err(Error::Input(format!("--sort sorts by time, but no stream has a time column; {help}")));
        }
        let find = |Source { stream, location }: &Source| {
            let schema = Schema::new(stream, texts)?;
            let locations = location.as_ref().map_or(Ok(vec![]), Location::expand)?;
            Ok((schema, locations.into_iter().map(InputFile::new).collect::<Result<_, _>>()?))
        };
        let streams: Vec<(Schema, Arc<[InputFile]>)> = sources.iter().map(find).collect::<Result<_, Error>>()?;
        let (progress, log) = (Arc::<AtomicU64>::default(), SharedLog::new(sources.len()));
        let feed = |(number, (schema, files)): (usize, &(Schema, Arc<[InputFile]>))| {
            Feed::new(
                number,
                schema.clone(),
                PrimaryKeys::new(&sources[number].stream, texts),
                Arc::clone(files),
                Arc::clone(&progress),
                log.clone(),
            )
        };
        let feeds = streams.iter().enumerate().filter(|(_, (_, files))| !files.is_empty()).map(feed).collect();
        let ((sender, batches), their_log) = (sync_channel(READ_AHEAD), log.clone());
        std::thread::spawn(move || Merge::run(feeds, sort, sender, their_log));
        Ok(Self { batches, outcome: None, streams, log, progress })
    }

    /// The next batch, if one comes within `timeout`, which may be zero. An error comes after the rows before it.
    pub fn receive(&mut self, timeout: Duration) -> Result<Next, Error> {
        if let Some(outcome) = &self.outcome {
            return outcome.clone().map(|()| Next::End);
        }
        let next = match self.batches.recv_timeout(timeout) {
            Ok(next) => next,
            Err(RecvTimeoutError::Timeout) => Ok(Next::Waiting),
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::Input("the thread that reads the input failed".to_owned()))
            }
        };
        if matches!(next, Ok(Next::End) | Err(_)) {
            self.outcome = Some(next.as_ref().map(|_| ()).map_err(Error::clone));
        }
        next
    }

    fn files(&self) -> impl Iterator<Item = &InputFile> {
        self.streams.iter().flat_map(|(_, files)| files.iter())
    }

    /// Whether any source is a pipe, a terminal or a connection, and so may pause for any length of time.
    pub fn is_live(&self) -> bool {
        self.files().any(|file| file.liveness != Liveness::Stored)
    }

    /// The bytes read so far, and their total unless a source is live.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let total = self.files().map(|file| (file.liveness == Liveness::Stored).then_some(file.size)).sum();
        (self.progress.load(Ordering::Relaxed), total)
    }

    /// Where the replay's `row`-th row came from; the first is 0. At least the latest million rows are known.
    pub fn place(&self, row: u64) -> Option<Place> {
        let (stream, origin) = self.log.lock().places.find(row)?;
        let (schema, files) = &self.streams[stream];
        Some(Place::of(stream, schema, files, origin))
    }

    /// What the user should know about all that was read. It is for the end of a run.
    pub fn warnings(&self) -> Vec<String> {
        self.log.lock().warnings.concat()
    }

    /// Has the reading thread pass on what cannot wait for the end of a live source, such as a misspelt JSON key.
    pub fn on_early_warning(&self, listener: impl Fn(String) + Send + Sync + 'static) {
        self.log.lock().listener = Some(Arc::new(listener));
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        self.log.lock().is_abandoned = true;
    }
}
