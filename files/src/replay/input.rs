//! The rows of one stream, file after file.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use weir_sql::{Word, word_range};

use super::Place;
use super::log::SharedLog;
use super::places::Origin;
use crate::read::{InputFile, ReadStatus, Reader, Schema, SkippedLines};
use crate::{Error, PrimaryKeys};

pub(super) struct Feed {
    /// The stream's number.
    pub number: usize,
    /// The row that is on offer, and where it came from.
    pub row: Vec<Word>,
    pub origin: Origin,
    /// Of the files that have ended.
    warnings: Vec<String>,
    skipped: SkippedLines,
    log: SharedLog,
    schema: Schema,
    files: Arc<[InputFile]>,
    progress: Arc<AtomicU64>,
    state: State,
    has_row: bool,
    keys: PrimaryKeys<Origin>,
    /// Since when it has had no row to offer.
    silent_since: Option<Instant>,
}

enum State {
    Before(usize),
    Reading(usize, Box<dyn Reader>),
    /// Every row's words, how many each has, and in order of time, each row's place in them.
    Sorted(Vec<Word>, usize, std::vec::IntoIter<(usize, Origin)>),
}

fn resized(row: &mut Vec<Word>, width: usize) -> &mut [Word] {
    row.resize(width, None);
    row
}

impl Feed {
    pub fn new(
        number: usize,
        schema: Schema,
        keys: PrimaryKeys<Origin>,
        files: Arc<[InputFile]>,
        progress: Arc<AtomicU64>,
        log: SharedLog,
    ) -> Self {
        let (row, origin, state) = (Vec::new(), Origin::default(), State::Before(0));
        Self {
            number,
            row,
            origin,
            warnings: vec![],
            skipped: SkippedLines::default(),
            log,
            schema,
            files,
            progress,
            state,
            has_row: false,
            keys,
            silent_since: None,
        }
    }

    pub fn is_timed(&self) -> bool {
        self.schema.clock.is_some()
    }

    /// The time of the row on offer, in nanoseconds. NULL comes first.
    #[inline]
    pub fn time(&self) -> Option<i128> {
        let (at, tick) = self.schema.clock?;
        Some(i128::from(self.row[at]?) * i128::from(tick))
    }

    #[inline]
    pub fn has_row(&self) -> bool {
        self.has_row
    }

    /// Whether it has offered a row yet.
    pub fn has_started(&self) -> bool {
        self.origin.line > 0
    }

    /// Brings the stream's warnings up to date.
    pub fn report(&mut self) {
        let (mut warnings, mut skipped) = (self.warnings.clone(), self.skipped);
        let listener = self.log.lock().listener.clone();
        if let State::Reading(_, reader) = &mut self.state {
            warnings.extend(reader.warnings());
            skipped = skipped + reader.skipped();
            if let Some(listener) = listener {
                reader.take_early_warnings().into_iter().for_each(&*listener);
            }
        }
        let SkippedLines { titles, headers, empty_rows } = skipped;
        let counts = [(titles, "title line"), (headers, "repeated header"), (empty_rows, "empty row")];
        let phrase = |(count, what): (u64, &str)| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        let phrases: Vec<_> = counts.into_iter().filter(|&(count, _)| count > 0).map(phrase).collect();
        if !phrases.is_empty() {
            warnings.push(format!("stream {}: passed over {}", self.schema.stream.name, phrases.join(", ")));
        }
        self.log.lock().warnings[self.number] = warnings;
    }

    /// Opens the next file, if one is due.
    pub fn open(&mut self) -> Result<(), Error> {
        if let State::Before(file) = self.state
            && let Some(found) = self.files.get(file)
        {
            self.state = State::Reading(file, self.schema.open(found, &self.progress)?);
        }
        Ok(())
    }

    /// Puts a row on offer, unless one is.
    #[inline]
    pub fn fill(&mut self) -> Result<ReadStatus, Error> {
        while !self.has_row {
            match &mut self.state {
                State::Reading(file, reader) => {
                    match reader.next(resized(&mut self.row, self.schema.stream.used.len()))? {
                        ReadStatus::Ready => {
                            self.origin = Origin { file: *file as u32, line: reader.line() };
                            self.complete_row()?;
                            (self.has_row, self.silent_since) = (true, None);
                        }
                        ReadStatus::Idle => {
                            self.silent_since.get_or_insert_with(Instant::now);
                            self.report();
                            return Ok(ReadStatus::Idle);
                        }
                        ReadStatus::End => {
                            self.silent_since = None;
                            self.warnings.extend(reader.warnings());
                            self.skipped = self.skipped + reader.skipped();
                            self.state = State::Before(*file + 1);
                            self.report();
                        }
                    }
                }
                State::Before(file) if *file == self.files.len() => return Ok(ReadStatus::End),
                State::Before(_) => self.open()?,
                State::Sorted(words, width, order) => {
                    let Some((start, origin)) = order.next() else { return Ok(ReadStatus::End) };
                    self.row.clear();
                    self.row.extend_from_slice(&words[start..][..*width]);
                    (self.origin, self.has_row) = (origin, true);
                }
            }
        }
        Ok(ReadStatus::Ready)
    }

    #[inline]
    fn complete_row(&mut self) -> Result<(), Error> {
        let Schema { completion, texts, .. } = &mut self.schema;
        let completed = completion.apply(&mut self.row, || texts.dictionary());
        let repeats = completed.is_ok().then(|| self.keys.insert(&self.row, self.origin)).flatten();
        let problem = match (completed, repeats) {
            (Err(problem), _) => problem,
            (_, Some(earlier)) => format!(
                "the key of table {} must be unique, but it is also that of {}",
                self.schema.stream.name,
                self.place(earlier)
            ),
            _ => return Ok(()),
        };
        Err(Error::Input(format!("{}: {problem}", self.place(self.origin))))
    }

    fn place(&self, origin: Origin) -> Place {
        Place::of(self.number, &self.schema, &self.files, origin)
    }

    pub fn is_lookup_table(&self) -> bool {
        self.schema.stream.is_lookup_table()
    }

    /// For how long it has been silent beyond its `'idle-timeout'`.
    pub fn overdue(&self) -> Option<Duration> {
        self.silent_since?.elapsed().checked_sub(self.schema.options.idle_timeout?)
    }

    /// Its last row's time, moved on by the time that it is overdue, in ticks.
    pub fn idle_time(&self, last: i128) -> Option<i64> {
        let (_, tick) = self.schema.clock.filter(|_| self.schema.has_calendar_time)?;
        let time = i64::try_from((last + self.overdue()?.as_nanos() as i128).div_euclid(tick.into())).ok()?;
        word_range(self.schema.texts.word_bits()).contains(&time).then_some(time)
    }

    #[inline]
    pub fn take(&mut self) {
        self.has_row = false;
    }

    /// Reads every row, to offer them in order of time.
    pub fn sort(&mut self) -> Result<(), Error> {
        let Some((time, _)) = self.schema.clock else { return Ok(()) };
        let (mut words, mut order) = (Vec::new(), Vec::new());
        loop {
            match self.fill()? {
                ReadStatus::Ready if words.try_reserve(self.row.len()).is_err() || order.try_reserve(1).is_err() => {
                    let (name, rows) = (&self.schema.stream.name, order.len());
                    return Err(Error::Input(format!("--sort ran out of memory after {rows} rows of stream {name}")));
                }
                ReadStatus::Ready => {
                    order.push((words.len(), self.origin));
                    words.extend_from_slice(&self.row);
                    self.take();
                }
                ReadStatus::Idle => {}
                ReadStatus::End => break,
            }
        }
        // The place breaks ties, which makes the sort stable without a second buffer.
        order.sort_unstable_by_key(|&(start, _)| (words[start + time], start));
        let width = words.len() / order.len().max(1);
        self.state = State::Sorted(words, width, order.into_iter());
        Ok(())
    }
}
