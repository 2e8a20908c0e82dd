//! The streams' files as one sequence of rows.

mod input;
mod log;
mod merge;
mod places;
mod queue;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use input::{Input, Member};
use log::SharedLog;
use merge::Merge;
pub(crate) use places::Origin;
use places::Places;
use queue::{Receiver, queue};
use weir_sql::Stream;

use crate::feed::{self, Decoders, Figures};
use crate::read::{InputFile, Liveness, Schema};
use crate::{Error, Location, PrimaryKeys, Rows, Texts};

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
    /// The first is 1. In Parquet, the row's number, and in a binary feed the packet's or the message's.
    pub line: u64,
    unit: &'static str,
}

impl Place {
    fn of(stream: usize, schema: &Schema, files: &[InputFile], origin: Origin) -> Self {
        let file = &files[origin.file as usize];
        Place { stream, file: file.name.clone(), line: origin.line, unit: schema.unit(file) }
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
    batches: Receiver,
    /// How the replay ended, once it has.
    outcome: Option<Result<(), Error>>,
    streams: Vec<(Schema, Arc<[InputFile]>)>,
    /// Those of each input, which several streams may share.
    files: Vec<Arc<[InputFile]>>,
    log: SharedLog,
    progress: Arc<AtomicU64>,
}

impl Replay {
    /// Checks the options and that the files exist. `sort` first puts each stream in order of time, in memory.
    pub fn start(sources: &[Source], texts: &Texts, sort: bool) -> Result<Self, Error> {
        Self::start_with(sources, texts, sort, &feed::in_software())
    }

    /// The same, with these decoders for binary feeds.
    pub fn start_with(sources: &[Source], texts: &Texts, sort: bool, decoders: &Decoders) -> Result<Self, Error> {
        if sources.len() > Places::MAX_STREAMS {
            return Err(Error::Input(format!("at most {} streams can be read", Places::MAX_STREAMS)));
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
        let mut streams: Vec<(Schema, Arc<[InputFile]>)> = sources.iter().map(find).collect::<Result<_, Error>>()?;
        let (progress, log, mut inputs) = (Arc::<AtomicU64>::default(), SharedLog::new(sources.len()), vec![]);
        let groups = share_feeds(sources, &streams)?;
        for group in &groups {
            let files = Arc::clone(&streams[group[0]].1);
            group.iter().for_each(|&number| streams[number].1 = Arc::clone(&files));
            let member = |&number: &usize| Member {
                number,
                schema: streams[number].0.clone(),
                keys: PrimaryKeys::new(&sources[number].stream, texts),
            };
            inputs.push(Input::new(
                group.iter().map(member).collect(),
                files,
                decoders,
                Arc::clone(&progress),
                log.clone(),
            )?);
        }
        let files = groups.iter().map(|group| Arc::clone(&streams[group[0]].1)).collect();
        let ((sender, batches), their_log) = (queue(texts), log.clone());
        std::thread::spawn(move || Merge::run(inputs, sort, sender, their_log));
        Ok(Self { batches, outcome: None, streams, files, log, progress })
    }

    /// The next batch, if one comes within `timeout`, which may be zero. An error comes after the rows before it.
    pub fn receive(&mut self, timeout: Duration) -> Result<Next, Error> {
        if let Some(outcome) = &self.outcome {
            return outcome.clone().map(|()| Next::End);
        }
        let next = self.batches.receive(timeout);
        if matches!(next, Ok(Next::End) | Err(_)) {
            self.outcome = Some(next.as_ref().map(|_| ()).map_err(Error::clone));
        }
        next
    }

    fn files(&self) -> impl Iterator<Item = &InputFile> {
        self.files.iter().flat_map(|files| files.iter())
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

    /// What each binary feed's decoder has counted, by the feed's first stream. It is for the end of a run.
    pub fn feeds(&self) -> Vec<(usize, Figures)> {
        self.log.lock().feeds.clone().into_iter().collect()
    }

    /// Has the reading thread pass on what cannot wait for the end of a live source, such as a misspelt JSON key.
    pub fn on_early_warning(&self, listener: impl Fn(String) + Send + Sync + 'static) {
        self.log.lock().listener = Some(Arc::new(listener));
    }
}

/// The streams that are read, each alone or with the others of its binary feed.
fn share_feeds(sources: &[Source], streams: &[(Schema, Arc<[InputFile]>)]) -> Result<Vec<Vec<usize>>, Error> {
    let feed = |stream: usize| {
        let (options, location) = (streams[stream].0.layout.as_ref()?.feed, sources[stream].location.as_ref()?);
        let location = location.file().map_or(location.clone(), Location::Path);
        Some((
            (location, options.framing, options.address, options.port, sources[stream].stream.is_lookup_table()),
            options,
        ))
    };
    let mut groups: Vec<Vec<usize>> = vec![];
    for stream in (0..streams.len()).filter(|&stream| !streams[stream].1.is_empty()) {
        let own = feed(stream);
        let is_same =
            |group: &&mut Vec<usize>| own.as_ref().zip(feed(group[0])).is_some_and(|(own, theirs)| own.0 == theirs.0);
        match groups.iter_mut().find(is_same) {
            Some(group) if feed(group[0]) != own => {
                let [first, second] = [group[0], stream].map(|stream| &sources[stream].stream.name);
                let problem = "share a feed, so they must have the same 'gaps' and 'checksums'";
                return Err(Error::Input(format!("streams {first} and {second} {problem}")));
            }
            Some(group) => group.push(stream),
            None => groups.push(vec![stream]),
        }
    }
    let mut standard =
        groups.iter().map(|group| &sources[group[0]]).filter(|own| own.location == Some(Location::Standard));
    if let (Some(first), Some(second)) = (standard.next(), standard.next()) {
        let (first, second) = (&first.stream.name, &second.stream.name);
        return Err(Error::Input(format!("standard input can feed one stream, not both {first} and {second}")));
    }
    Ok(groups)
}

impl Drop for Replay {
    fn drop(&mut self) {
        self.log.lock().is_abandoned = true;
    }
}
