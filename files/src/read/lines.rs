//! Cuts bytes into lines, and says so before it waits for a live source.

use std::io::{ErrorKind, Read};
use std::ops::Range;

use super::Step;
use super::input::{Input, Liveness};
use crate::{Error, MAX_LINE_BYTES};

const CHUNK: usize = 1 << 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Lines {
    input: Input,
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// How much of `unread` is known to hold no line end.
    searched: usize,
    line: Range<usize>,
    /// The number of the current line.
    pub number: u64,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_return: bool,
    said_idle: bool,
    ended: bool,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        let (unread, line) = (0..0, 0..0);
        let buffer = vec![0; CHUNK];
        Self {
            input,
            buffer,
            unread,
            searched: 0,
            line,
            number: 0,
            after_return: false,
            said_idle: false,
            ended: false,
        }
    }

    pub fn name(&self) -> &str {
        &self.input.name
    }

    /// The current line, without its end.
    #[inline]
    pub fn line(&self) -> &[u8] {
        &self.buffer[self.line.clone()]
    }

    pub fn error(&self, line: u64, problem: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}, line {line}: {problem}", self.name()))
    }

    #[inline]
    pub fn advance(&mut self) -> Result<Step, Error> {
        loop {
            if self.after_return && !self.unread.is_empty() {
                self.after_return = false;
                self.unread.start += usize::from(self.buffer[self.unread.start] == b'\n');
            }
            let from = self.unread.start + self.searched;
            if let Some(at) = memchr::memchr2(b'\n', b'\r', &self.buffer[from..self.unread.end]) {
                self.after_return = self.buffer[from + at] == b'\r';
                return Ok(self.cut(from + at, 1));
            }
            self.searched = self.unread.len();
            if self.ended {
                return match (self.unread.is_empty(), self.input.liveness) {
                    (true, _) => Ok(Step::End),
                    (_, Liveness::Connection) => Err(self.error(self.number + 1, "the connection closed in mid-row")),
                    _ => Ok(self.cut(self.unread.end, 0)),
                };
            }
            if self.input.liveness != Liveness::Stored && !self.said_idle {
                self.said_idle = true;
                return Ok(Step::Idle);
            }
            self.said_idle = false;
            self.refill()?;
        }
    }

    #[inline]
    fn cut(&mut self, end: usize, terminator: usize) -> Step {
        self.line = self.unread.start..end;
        self.unread.start = end + terminator;
        self.searched = 0;
        self.number += 1;
        if self.line().starts_with(BYTE_ORDER_MARK) {
            self.line.start += BYTE_ORDER_MARK.len();
        }
        Step::Ready
    }

    fn refill(&mut self) -> Result<(), Error> {
        if self.unread.len() > MAX_LINE_BYTES {
            return Err(self.too_long(self.number + 1));
        }
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if self.unread.end == self.buffer.len() {
            self.buffer.resize((2 * self.buffer.len()).min(MAX_LINE_BYTES + 1), 0);
        }
        match self.input.bytes.read(&mut self.buffer[self.unread.end..]) {
            Ok(0) => self.ended = true,
            Ok(count) => self.unread.end += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::NotConnected => {
                return Err(Error::Input(format!("cannot open {}: {error}", self.name())));
            }
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                return Err(self.error(self.number + 1, format_args!("the gzip data is cut off ({error})")));
            }
            Err(error) => return Err(self.error(self.number + 1, format_args!("cannot read: {error}"))),
        }
        Ok(())
    }

    fn too_long(&self, line: u64) -> Error {
        self.error(line, format_args!("the row is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20))
    }
}
