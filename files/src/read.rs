//! The rows of one file.
//!
//! An `InputFile` gives bytes, decompressed and in UTF-8, to a `Buffer`. Each format's `Reader` cuts them into cells,
//! which a `Decoder` for each column turns into words.

mod block;
mod buffer;
mod columns;
mod decompress;
mod delimited;
mod header;
mod input;
mod json;
mod lines;
mod parquet;
mod prefetch;
mod records;
mod titles;
mod utf16;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

pub use self::parquet::parquet_columns;
pub(crate) use input::{InputFile, Liveness};
pub(crate) use prefetch::LIVE_TIMEOUT;
use weir_sql::{Completion, MessageLayout, Stream, Word};

use crate::cell::{Decoder, FileMark};
use crate::format::Format;
use crate::options::Options;
use crate::{Error, Location, Texts};

/// How long a live source may lack its header, or a JSON key, before the user hears of it.
const REPORT_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReadStatus {
    Ready,
    /// The next call may wait a moment for a live source.
    Idle,
    End,
}

/// Lines that gave no row, and that a user might have taken for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SkippedLines {
    pub titles: u64,
    pub headers: u64,
    pub empty_rows: u64,
}

impl std::ops::Add for SkippedLines {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            titles: self.titles + other.titles,
            headers: self.headers + other.headers,
            empty_rows: self.empty_rows + other.empty_rows,
        }
    }
}

pub(crate) trait Reader: Send {
    /// Puts the next row's used columns in `row`.
    fn next(&mut self, row: &mut [Word]) -> Result<ReadStatus, Error>;

    /// Where the latest row starts: its line, or in Parquet its number. The first is 1.
    fn line(&self) -> u64;

    fn skipped(&self) -> SkippedLines {
        SkippedLines::default()
    }

    /// What the user should know about the file, if it ended here.
    fn warnings(&self) -> Vec<String> {
        vec![]
    }

    /// What the user should know about a live source now. Each is given once.
    fn take_early_warnings(&mut self) -> Vec<String> {
        vec![]
    }
}

/// All that is needed to read a stream's files.
#[derive(Clone)]
pub(crate) struct Schema {
    /// As its files have it.
    pub stream: Arc<Stream>,
    pub completion: Completion,
    /// The time column's place in a completed row, and the nanoseconds in its tick.
    pub clock: Option<(usize, i64)>,
    /// That column is a DATE or a TIMESTAMP.
    pub has_calendar_time: bool,
    pub options: Options,
    /// If it is binary.
    pub layout: Option<MessageLayout>,
    pub texts: Texts,
}

impl Schema {
    pub fn new(stream: &Stream, texts: &Texts) -> Result<Self, Error> {
        let (options, completion) = (Options::of(stream)?, Completion::new(stream, texts.word_bits()));
        let clock = stream.time_in_row().map(|at| (at, stream.columns[stream.used[at]].ty.tick()));
        let has_calendar_time = stream.time.is_some_and(|time| stream.columns[time].ty.is_time());
        Ok(Schema {
            stream: Arc::new(completion.stored.clone()),
            completion,
            clock,
            has_calendar_time,
            options,
            layout: MessageLayout::of(stream).map_err(|(_, problem)| Error::Input(problem))?,
            texts: texts.clone(),
        })
    }

    /// What a place in the file counts.
    pub fn unit(&self, file: &InputFile) -> &'static str {
        match file.location {
            Location::Frame(_) => "row",
            _ if self.layout.is_some() => crate::feed::unit(file),
            _ => self.format(file).unit(),
        }
    }

    fn format(&self, file: &InputFile) -> Format {
        self.options.format.or(file.format).unwrap_or(Format::CSV)
    }

    pub fn open(&self, file: &InputFile, progress: &Arc<AtomicU64>) -> Result<Box<dyn Reader>, Error> {
        if let Location::Frame(frame) = &file.location {
            return (frame.open)(self);
        }
        let lines = || file.open(progress).map(|buffer| lines::Lines::new(buffer, self.options.skip));
        Ok(match self.format(file) {
            Format::Delimited(usual) => Box::new(delimited::Delimited::new(lines()?, usual, self.clone())),
            Format::Json => Box::new(json::Json::new(lines()?, self.clone())),
            Format::Parquet => Box::new(parquet::Parquet::open(file, progress, self)?),
        })
    }

    /// One for each used column.
    pub fn decoders(&self, mark: FileMark) -> Vec<Decoder> {
        let decoder = |&column: &usize| Decoder::new(&self.stream.columns[column], &self.options, mark, &self.texts);
        self.stream.used.iter().map(decoder).collect()
    }

    fn used_name(&self, index: usize) -> &str {
        &self.stream.columns[self.stream.used[index]].name
    }
}
