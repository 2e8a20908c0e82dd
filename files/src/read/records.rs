//! Cuts lines into cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// The cells of one record, which spans several lines when a quoted cell does.
pub(super) struct Record {
    delimiter: u8,
    cells: Vec<Range<usize>>,
    /// Lines with quotes go through this reader, into `unquoted`. Others are cut where they lie.
    reader: Reader,
    unquoted: Vec<u8>,
    has_quotes: bool,
    /// The bytes so far of a record whose quote is still open.
    open: Option<usize>,
}

impl Record {
    pub fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { delimiter, cells: vec![], reader, unquoted: vec![], has_quotes: false, open: None }
    }

    pub fn delimiter(&self) -> u8 {
        self.delimiter
    }

    /// The length so far of a record that needs another line.
    pub fn unfinished(&self) -> Option<usize> {
        self.open
    }

    /// Takes the next line, and says whether it ends the record.
    #[inline]
    pub fn feed(&mut self, line: &[u8]) -> bool {
        if self.open.is_none() {
            self.cells.clear();
        }
        self.has_quotes = self.open.is_some() || memchr::memchr(b'"', line).is_some();
        if self.has_quotes {
            return self.feed_quoted(line);
        }
        let mut start = 0;
        for (at, &byte) in line.iter().enumerate() {
            if byte == self.delimiter {
                self.cells.push(start..at);
                start = at + 1;
            }
        }
        self.cells.push(start..line.len());
        true
    }

    fn feed_quoted(&mut self, line: &[u8]) -> bool {
        let (mut starts_cell, mut bytes) = (self.open.is_none(), self.open.take().unwrap_or(0));
        self.unquoted.resize(self.unquoted.len().max(bytes + line.len() + 2), 0);
        for mut input in [line, b"\n"] {
            // The reader would see no quote that has a space before it, and takes no input as the end of the file.
            while let Some(first) =
                input.iter().position(|&byte| byte != b' ' || !starts_cell || self.delimiter == b' ')
            {
                let (outcome, read, written) = self.reader.read_field(&input[first..], &mut self.unquoted[bytes..]);
                (input, bytes, starts_cell) = (&input[first + read..], bytes + written, false);
                if let ReadFieldResult::Field { record_end } = outcome {
                    self.cells.push(self.cells.last().map_or(0, |cell| cell.end)..bytes);
                    if record_end {
                        return true;
                    }
                    starts_cell = true;
                }
            }
        }
        self.open = Some(bytes);
        false
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell without the spaces around it. `line` is the last one fed.
    #[inline]
    pub fn cell<'a>(&'a self, line: &'a [u8], index: usize) -> &'a [u8] {
        trim(&(if self.has_quotes { &self.unquoted } else { line })[self.cells[index].clone()])
    }

    pub fn cells<'a>(&'a self, line: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len()).map(move |index| self.cell(line, index))
    }
}

#[inline]
fn trim(cell: &[u8]) -> &[u8] {
    match cell {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => cell,
        _ => str::from_utf8(cell).map_or(cell.trim_ascii(), |text| text.trim().as_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_may_follow_spaces() {
        let (mut record, line) = (Record::new(b','), br#"x, "p, q" ,  "say ""hi""", "#);
        assert!(record.feed(line));
        assert_eq!(record.cells(line).collect::<Vec<_>>(), [&b"x"[..], b"p, q", br#"say "hi""#, b""]);
    }
}
