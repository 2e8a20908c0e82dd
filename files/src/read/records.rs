//! Cuts lines into cells.
//!
//! The CSV crates take any quote for the end of a cell, so a stray one swallows the rows up to the next. Here a quote
//! that opens a cell must close right before a delimiter or the line's end.

use std::ops::Range;

use super::buffer::without_byte_order_mark;
use super::lines::Line;

/// The cells of one record, which spans several lines when a quoted cell does.
pub(super) struct Record {
    pub delimiter: u8,
    quote: Option<u8>,
    pub first_line: u64,
    cells: Vec<Cell>,
    /// The cells of a record with quotes, unescaped. Those of any other are left in their line.
    copy: Vec<u8>,
    is_copied: bool,
    /// The line of a quote that is still open, and where its cell starts.
    open_quote: Option<(u64, usize)>,
    /// Whether the file's lines end in CRLF or CR.
    has_returns: bool,
}

struct Cell {
    range: Range<usize>,
    is_quoted: bool,
}

/// A quote that opened on this line, and closed in the middle of a cell.
#[derive(Debug)]
pub(super) struct StrayQuote(pub u64);

impl Record {
    pub fn new(delimiter: u8, quote: Option<u8>) -> Self {
        let (cells, copy) = (vec![], vec![]);
        Self { delimiter, quote, first_line: 0, cells, copy, is_copied: false, open_quote: None, has_returns: false }
    }

    /// The line of the quote that keeps the record from ending, and the record's length so far.
    #[inline]
    pub fn open_quote(&self) -> Option<(u64, usize)> {
        self.open_quote.map(|(line, _)| (line, self.copy.len()))
    }

    /// Takes the next line, and says whether it ends the record.
    #[inline(always)]
    pub fn feed(&mut self, line: Line<'_>) -> Result<bool, StrayQuote> {
        if let Some(quote) = self.quote.filter(|_| self.open_quote.is_some()) {
            self.copy.extend_from_slice(line.previous_end);
            return self.split_quoted(line.text, line, quote);
        }
        let text = without_byte_order_mark(line.text);
        self.first_line = line.number;
        self.has_returns = line.previous_end.starts_with(b"\r");
        self.cells.clear();
        self.is_copied = false;
        let mut start = line.text.len() - text.len();
        // Eight bytes at a time, since most lines are too short to repay a call to memchr.
        for at in (0..line.text.len()).step_by(8) {
            let word = word_at(line.text, at);
            if let Some(quote) = self.quote.filter(|&quote| word.matches(quote) != 0) {
                self.is_copied = true;
                self.cells.clear();
                self.copy.clear();
                return self.split_quoted(text, line, quote);
            }
            let mut delimiters = word.matches(self.delimiter);
            while delimiters != 0 {
                let end = at + delimiters.trailing_zeros() as usize / 8;
                self.cells.push(Cell { range: start..end, is_quoted: false });
                (start, delimiters) = (end + 1, delimiters & (delimiters - 1));
            }
        }
        self.cells.push(Cell { range: start..line.text.len(), is_quoted: false });
        Ok(true)
    }

    fn split_quoted(&mut self, mut rest: &[u8], line: Line<'_>, quote: u8) -> Result<bool, StrayQuote> {
        loop {
            let spaces = rest.iter().take_while(|&&byte| byte == b' ' && byte != self.delimiter).count();
            if self.open_quote.is_none() && rest.get(spaces) == Some(&quote) {
                (self.open_quote, rest) = (Some((line.number, self.copy.len())), &rest[spaces + 1..]);
            }
            let (start, is_quoted) = if let Some((opened, start)) = self.open_quote {
                let Some(after) = self.copy_to_closing_quote(rest, quote) else { return Ok(false) };
                (self.open_quote, rest) = (None, after);
                if rest.first().is_some_and(|&byte| byte != self.delimiter) {
                    return Err(StrayQuote(opened));
                }
                (start, true)
            } else {
                let length = rest.iter().position(|&byte| byte == self.delimiter).unwrap_or(rest.len());
                self.copy.extend_from_slice(&rest[..length]);
                rest = &rest[length..];
                (self.copy.len() - length, false)
            };
            self.cells.push(Cell { range: start..self.copy.len(), is_quoted });
            let Some((_delimiter, after)) = rest.split_first() else { break };
            rest = after;
        }
        if line.number > self.first_line && (line.end == b"\r" || (line.end.is_empty() && self.has_returns)) {
            self.replace_returns();
        }
        Ok(true)
    }

    /// Gives what follows the closing quote, if the line has one.
    fn copy_to_closing_quote<'a>(&mut self, mut rest: &'a [u8], quote: u8) -> Option<&'a [u8]> {
        loop {
            let length = rest.iter().position(|&byte| byte == quote);
            self.copy.extend_from_slice(&rest[..length.unwrap_or(rest.len())]);
            rest = &rest[length? + 1..];
            let Some(after) = rest.strip_prefix(&[quote]) else { return Some(rest) };
            self.copy.push(quote);
            rest = after;
        }
    }

    /// In a file whose lines end in CRLF or CR, those inside a cell are line ends too, and become LF. In any other file,
    /// such as one that Weir wrote, they are the text's own.
    #[cold]
    fn replace_returns(&mut self) {
        let raw = std::mem::take(&mut self.copy);
        for cell in &mut self.cells {
            let (start, mut bytes) = (self.copy.len(), raw[cell.range.clone()].iter().peekable());
            while let Some(&byte) = bytes.next() {
                if byte == b'\r' {
                    bytes.next_if_eq(&&b'\n');
                }
                self.copy.push(if byte == b'\r' { b'\n' } else { byte });
            }
            cell.range = start..self.copy.len();
        }
    }

    /// The cells of a record that has ended. `line` is the last one fed.
    #[inline]
    pub fn cells<'a>(&'a self, line: Line<'a>) -> Cells<'a> {
        Cells { cells: &self.cells, text: if self.is_copied { &self.copy } else { line.text } }
    }
}

/// Up to eight bytes of a line, the first lowest, with the top bit of each that there is.
struct Bytes {
    word: u64,
    present: u64,
}

const TOP_BITS: u64 = u64::from_le_bytes([0x80; 8]);

#[inline(always)]
fn word_at(text: &[u8], at: usize) -> Bytes {
    let spare = 8 * (at + 8).saturating_sub(text.len());
    let word = match (text[at..].first_chunk(), text.last_chunk()) {
        (Some(&whole), _) => u64::from_le_bytes(whole),
        (_, Some(&last)) => u64::from_le_bytes(last) >> spare,
        _ => text.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    Bytes { word, present: TOP_BITS >> spare }
}

impl Bytes {
    /// The top bit of each that equals `byte`.
    #[inline(always)]
    fn matches(&self, byte: u8) -> u64 {
        let differences = self.word ^ u64::from_le_bytes([byte; 8]);
        !(((differences & !TOP_BITS) + !TOP_BITS) | differences) & self.present
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    cells: &'a [Cell],
    pub text: &'a [u8],
}

impl<'a> Cells<'a> {
    #[inline]
    pub fn len(self) -> usize {
        self.cells.len()
    }

    /// A cell without the spaces around it, even those inside its quotes.
    #[inline]
    pub fn trimmed(self, index: usize) -> &'a [u8] {
        trim(&self.text[self.cells[index].range.clone()])
    }

    /// A cell as text, which keeps the spaces inside its quotes.
    #[inline]
    pub fn text(self, index: usize) -> &'a [u8] {
        let Cell { range, is_quoted } = &self.cells[index];
        if *is_quoted { &self.text[range.clone()] } else { self.trimmed(index) }
    }

    pub fn texts(self) -> impl DoubleEndedIterator<Item = &'a [u8]> + ExactSizeIterator {
        (0..self.len()).map(move |index| self.text(index))
    }

    pub fn has_quotes(self) -> bool {
        self.cells.iter().any(|cell| cell.is_quoted)
    }

    /// The number of cells up to the last that is not empty.
    #[inline]
    pub fn width(self) -> usize {
        self.texts().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1)
    }
}

#[inline]
fn trim(cell: &[u8]) -> &[u8] {
    match cell {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => cell,
        _ => trim_unicode(cell),
    }
}

/// Kept out of line, so that the usual case of [`trim`] is small enough to be inlined.
#[inline(never)]
fn trim_unicode(cell: &[u8]) -> &[u8] {
    str::from_utf8(cell).map_or(cell.trim_ascii(), |text| text.trim().as_bytes())
}
