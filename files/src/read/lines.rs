//! Cuts text into lines, which end in LF, CRLF or CR.

use std::ops::Range;

use super::block::line_end;
use super::buffer::Buffer;
use super::{Liveness, ReadStatus};
use crate::Error;

pub(super) struct Lines {
    pub buffer: Buffer,
    /// The number of the current line.
    pub number: u64,
    /// How many lines to pass over at the start.
    skip: u64,
    /// How much of the unread text is known to hold no line end.
    searched: usize,
    line: Range<usize>,
    /// What ended the line before the current one.
    previous_end: LineEnd,
    /// What ended the current one, as far as is known: an LF may yet follow a CR.
    end: LineEnd,
    awaits_line_feed: bool,
}

/// A line, without its end.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a [u8],
    pub number: u64,
    pub previous_end: LineEnd,
    pub end: LineEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineEnd {
    /// Before the first line, or after a last line with no end.
    None,
    Lf,
    Cr,
    CrLf,
}

impl LineEnd {
    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::None => b"",
            Self::Lf => b"\n",
            Self::Cr => b"\r",
            Self::CrLf => b"\r\n",
        }
    }
}

impl Lines {
    pub fn new(buffer: Buffer, skip: u64) -> Self {
        let end = LineEnd::None;
        Self { buffer, number: 0, skip, searched: 0, line: 0..0, previous_end: end, end, awaits_line_feed: false }
    }

    #[inline]
    pub fn line(&self) -> Line<'_> {
        let text = &self.buffer.bytes[self.line.clone()];
        Line { text, number: self.number, previous_end: self.previous_end, end: self.end }
    }

    pub fn error(&self, line: u64, problem: impl std::fmt::Display) -> Error {
        self.buffer.error(line, problem)
    }

    /// Passes over the lines of the `'skip'` option.
    pub fn skip(&mut self) -> Result<ReadStatus, Error> {
        while self.number < self.skip {
            match self.cut_line()? {
                ReadStatus::Ready => {}
                status => return Ok(status),
            }
        }
        Ok(ReadStatus::Ready)
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Result<ReadStatus, Error> {
        if self.number < self.skip
            && let status @ (ReadStatus::Idle | ReadStatus::End) = self.skip()?
        {
            return Ok(status);
        }
        self.cut_line()
    }

    /// Takes the LF of a CRLF, once it has come.
    #[inline]
    pub fn complete_line_end(&mut self) {
        if self.awaits_line_feed && !self.buffer.unread.is_empty() {
            self.awaits_line_feed = false;
            if self.buffer.unread()[0] == b'\n' {
                self.buffer.unread.start += 1;
                self.end = LineEnd::CrLf;
            }
        }
    }

    #[inline(always)]
    fn cut_line(&mut self) -> Result<ReadStatus, Error> {
        loop {
            self.complete_line_end();
            let unread = self.buffer.unread();
            if let Some(at) = line_end(&unread[self.searched..]) {
                let length = self.searched + at;
                self.awaits_line_feed = unread[length] == b'\r';
                return Ok(self.cut(length, if self.awaits_line_feed { LineEnd::Cr } else { LineEnd::Lf }));
            }
            self.searched = unread.len();
            match self.buffer.refill(self.number + 1)? {
                ReadStatus::Ready => {}
                ReadStatus::End if self.searched > 0 && self.buffer.liveness == Liveness::Connection => {
                    return Err(self.error(self.number + 1, "the connection closed in mid-row"));
                }
                ReadStatus::End if self.searched > 0 => return Ok(self.cut(self.searched, LineEnd::None)),
                status => return Ok(status),
            }
        }
    }

    #[inline]
    fn cut(&mut self, length: usize, end: LineEnd) -> ReadStatus {
        let start = self.buffer.unread.start;
        self.line = start..start + length;
        self.buffer.unread.start += length + end.bytes().len();
        self.previous_end = std::mem::replace(&mut self.end, end);
        self.searched = 0;
        self.number += 1;
        ReadStatus::Ready
    }
}
