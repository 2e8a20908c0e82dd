//! Cuts lines into cells.

use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

/// The cells of one record, which spans several lines when a quoted cell does.
pub(super) struct Record {
    delimiter: u8,
    cells: Vec<Range<usize>>,
    /// Lines with quotes go through this reader, into `unquoted`. Others are cut where they lie.
    reader: Reader,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    has_quotes: bool,
    /// The bytes and cells so far of a record whose quote is still open.
    open: Option<(usize, usize)>,
}

impl Record {
    pub fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { delimiter, cells: vec![], reader, unquoted: vec![], ends: vec![], has_quotes: false, open: None }
    }

    pub fn delimiter(&self) -> u8 {
        self.delimiter
    }

    /// The length so far of a record that needs another line.
    pub fn unfinished(&self) -> Option<usize> {
        self.open.map(|(bytes, _)| bytes)
    }

    /// Takes the next line, and says whether it ends the record.
    #[inline]
    pub fn feed(&mut self, line: &[u8]) -> bool {
        self.cells.clear();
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
        let (mut bytes, mut cells) = self.open.take().unwrap_or_default();
        self.unquoted.resize(self.unquoted.len().max(bytes + line.len() + 2), 0);
        self.ends.resize(self.ends.len().max(cells + line.len() + 2), 0);
        // The reader takes no input as the end of the file.
        for input in [line, b"\n"].into_iter().filter(|input| !input.is_empty()) {
            let (outcome, _, more_bytes, more_cells) =
                self.reader.read_record(input, &mut self.unquoted[bytes..], &mut self.ends[cells..]);
            (bytes, cells) = (bytes + more_bytes, cells + more_cells);
            if outcome == ReadRecordResult::Record {
                let mut start = 0;
                self.cells.extend(self.ends[..cells].iter().map(|&end| std::mem::replace(&mut start, end)..end));
                return true;
            }
        }
        self.open = Some((bytes, cells));
        false
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell without the spaces around it. `line` is the last one fed.
    #[inline]
    pub fn cell<'a>(&'a self, line: &'a [u8], index: usize) -> &'a [u8] {
        if !self.has_quotes {
            return trim(&line[self.cells[index].clone()]);
        }
        let cell = &self.unquoted[self.cells[index].clone()];
        match trim(cell) {
            // The reader sees no quote that has a space before it.
            [b'"', inner @ .., b'"'] if cell[0] == b' ' && !inner.contains(&b'"') => trim(inner),
            trimmed => trimmed,
        }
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
