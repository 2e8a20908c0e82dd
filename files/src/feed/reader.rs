//! The rows of all the streams of one feed, in the feed's own order. A thread decodes them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use weir_sql::Word;

use super::columns::Columns;
use super::frames::{Frames, error_at};
use super::{Decoders, Failure, FeedDecoder, Figures, Message, Problem, Protocol};
use crate::read::{InputFile, LIVE_TIMEOUT, Liveness, ReadStatus, Schema};
use crate::replay::Origin;
use crate::{Error, Location, Rows};

/// How many batches the thread may be ahead.
const READ_AHEAD: usize = 16;
/// Far more frames than a decoder holds.
const REMEMBERED_FRAMES: usize = 1 << 16;

#[derive(Default)]
struct Batch {
    /// Each has its stream's place among the feed's.
    rows: Rows,
    origins: Vec<Origin>,
    figures: Figures,
    /// Why no batch follows.
    ending: Option<Result<(), Error>>,
}

pub(crate) struct FeedReader {
    batches: Receiver<Batch>,
    batch: Batch,
    taken: usize,
    is_live: bool,
    has_said_idle: bool,
}

impl FeedReader {
    /// The schemas must be binary, with the same options for their feed.
    pub fn start(
        schemas: &[&Schema],
        files: Arc<[InputFile]>,
        decoders: Decoders,
        progress: Arc<AtomicU64>,
    ) -> Result<Self, Error> {
        let of_stream = |schema: &&Schema| Some(Columns::new(schema, schema.layout.as_ref()?));
        let streams: Vec<Columns> = schemas.iter().filter_map(of_stream).collect();
        let layouts = streams.iter().map(|columns| columns.layout.clone()).collect();
        let protocol = Protocol { word_bits: schemas[0].texts.word_bits(), layouts };
        let (first, (sender, batches)) =
            (Frames::open(&files[0], protocol.options(), &progress)?, sync_channel(READ_AHEAD));
        let is_live = files.iter().any(|file| file.liveness != Liveness::Stored);
        std::thread::spawn(move || match decoders(&protocol) {
            Ok(decoder) => {
                let (batch, frames, messages) = Default::default();
                let decoding = Decoding {
                    decoder,
                    protocol,
                    streams,
                    files,
                    is_live,
                    sender,
                    batch,
                    frames,
                    forgotten: 0,
                    messages,
                };
                decoding.run(first, &progress);
            }
            Err(problem) => drop(sender.send(Batch { ending: Some(Err(Error::Input(problem))), ..Batch::default() })),
        });
        Ok(FeedReader { batches, batch: Batch::default(), taken: 0, is_live, has_said_idle: false })
    }

    /// Puts the next row in `row`, and gives its stream's place, its origin and the cycle in which it was decoded.
    pub fn next(&mut self, row: &mut Vec<Word>) -> Result<Result<(usize, Origin, u64), ReadStatus>, Error> {
        loop {
            if let Some((stream, words)) = self.batch.rows.get(self.taken) {
                words.clone_into(row);
                self.taken += 1;
                return Ok(Ok((stream, self.batch.origins[self.taken - 1], self.batch.rows.arrival(self.taken - 1))));
            }
            if let Some(ending) = &self.batch.ending {
                return ending.clone().map(|()| Err(ReadStatus::End));
            }
            let timeout = match (self.is_live, self.has_said_idle) {
                (false, _) => Duration::MAX,
                (true, false) => Duration::ZERO,
                (true, true) => LIVE_TIMEOUT,
            };
            self.has_said_idle = false;
            match self.batches.recv_timeout(timeout) {
                Ok(batch) => (self.batch, self.taken) = (batch, 0),
                Err(RecvTimeoutError::Timeout) => {
                    self.has_said_idle = true;
                    return Ok(Err(ReadStatus::Idle));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Input("the thread that decodes a feed failed".to_owned()));
                }
            }
        }
    }

    pub fn figures(&self) -> Figures {
        self.batch.figures
    }

    /// What the user should know about the feed of this name, if it ended here.
    pub fn warnings(&self, name: &str) -> Vec<String> {
        let figures = self.figures();
        let passed = (figures.passed_over() > 0).then(|| format!("{name}: passed over {}", figures.reasons()));
        let missing =
            (figures.missing > 0).then(|| format!("{name}: gaps left {} of its messages missing", figures.missing));
        passed.into_iter().chain(missing).collect()
    }
}

struct Decoding {
    decoder: Box<dyn FeedDecoder>,
    protocol: Protocol,
    streams: Vec<Columns>,
    files: Arc<[InputFile]>,
    is_live: bool,
    sender: SyncSender<Batch>,
    batch: Batch,
    /// Where the latest frames start, and how many came before those.
    frames: VecDeque<Origin>,
    forgotten: u64,
    messages: Vec<Message>,
}

impl Decoding {
    fn run(mut self, first: Frames, progress: &Arc<AtomicU64>) {
        let (files, options, mut first) = (Arc::clone(&self.files), self.protocol.options(), Some(first));
        let read = (0..).zip(files.iter()).try_for_each(|(file, own)| {
            if self.batch.ending.is_some() {
                return Ok(());
            }
            let frames = first.take().map_or_else(|| Frames::open(own, options, progress), Ok)?;
            frames.read(own, options, &mut |frame, line| self.push(frame, Origin { file, line }))
        });
        if self.batch.ending.is_none() {
            let decoded = self.decoder.drain(&mut self.messages);
            self.batch.ending = Some(self.gather(decoded).and(read).and_then(|()| self.check_any_was_read()));
        }
        self.hand_over();
    }

    /// False once the batch has its ending.
    fn push(&mut self, frame: &[u8], origin: Origin) -> bool {
        self.frames.push_back(origin);
        if self.frames.len() > REMEMBERED_FRAMES {
            self.frames.pop_front();
            self.forgotten += 1;
        }
        let mut decoded = self.decoder.push(frame, &mut self.messages);
        if self.is_live {
            decoded = decoded.and_then(|()| self.decoder.drain(&mut self.messages));
        }
        let (gathered, is_socket) = (self.gather(decoded), matches!(self.files[0].location, Location::Udp(_)));
        if gathered.is_err() || is_socket && self.decoder.figures().has_session_ended {
            self.batch.ending = Some(gathered);
        } else if (self.is_live || self.batch.rows.is_full()) && !self.hand_over() {
            self.batch.ending = Some(Ok(()));
        }
        self.batch.ending.is_none()
    }

    /// False if nobody listens.
    fn hand_over(&mut self) -> bool {
        self.batch.figures = self.decoder.figures();
        self.sender.send(std::mem::take(&mut self.batch)).is_ok()
    }

    /// Adds the messages so far to the batch.
    fn gather(&mut self, decoded: Result<(), Failure>) -> Result<(), Error> {
        let mut row = vec![];
        for Message { stream, frame, number, words, cycle } in std::mem::take(&mut self.messages) {
            self.streams[stream].row(&words, &mut row).map_err(|problem| self.error(frame, number, &problem))?;
            self.batch.rows.push(stream, &row);
            self.batch.rows.set_arrival(cycle);
            self.batch.origins.push(self.origin(frame, number));
        }
        decoded.map_err(|Failure { frame, number, problem }| {
            let problem = match problem {
                Problem::Gap(due) => format!(
                    "a packet was lost, and the first missing sequence number is {due}\n  \
                     = help: to count gaps and go on, give the stream 'gaps' = 'count'"
                ),
                Problem::Session => "it lies in the middle of another session than the packets before it\n  \
                                     = help: if the input has several feeds, pick one with 'address' and 'port'"
                    .to_owned(),
                Problem::Short => {
                    let need = |own: &Columns| format!("{} for stream {}", own.layout.least_bytes, own.stream);
                    let needs: Vec<_> = self.streams.iter().map(need).collect();
                    format!("a message is too short for its 'layout', which needs so many bytes: {}", needs.join(", "))
                }
                Problem::Value { stream, field } => self.streams[stream].refusal_of_field(field),
                Problem::Broken(problem) => return Error::Input(problem),
            };
            self.error(frame, number, &problem)
        })
    }

    fn origin(&self, frame: u64, number: u64) -> Origin {
        let Origin { file, line } = self.frames[(frame - self.forgotten) as usize];
        Origin { file, line: if self.files[file as usize].has_messages.get().is_some() { line + number } else { line } }
    }

    fn error(&self, frame: u64, number: u64, problem: &str) -> Error {
        let Origin { file, line } = self.origin(frame, number);
        error_at(&self.files[file as usize], line, problem)
    }

    /// A wrong framing or filter must not pass for a quiet day.
    fn check_any_was_read(&self) -> Result<(), Error> {
        let figures = self.decoder.figures();
        if figures.frames > 0 && figures.passed_over() == figures.frames {
            let name = &self.files[0].name;
            return Err(Error::Input(format!("{name} has no packet of the feed, but {}", figures.reasons())));
        }
        Ok(())
    }
}
