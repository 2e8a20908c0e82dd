//! CSV and TSV.

use weir_sql::Word;

use super::header::{Header, HeaderSearch};
use super::lines::Lines;
use super::records::{Record, StrayQuote};
use super::{ReadStatus, Reader, Schema, SkippedLines};
use crate::cell::{Decoder, FileMark, proven_mark};
use crate::{Error, MAX_LINE_BYTES};

pub(super) struct Delimited {
    lines: Lines,
    schema: Schema,
    /// Until the first header is found.
    search: Option<HeaderSearch>,
    has_warned: bool,
    header: Header,
    record: Record,
    mark: FileMark,
    decoders: Vec<Decoder>,
    skipped: SkippedLines,
    /// Empty lines of a file of one column that no row has followed yet.
    trailing_empty_lines: u64,
}

impl Delimited {
    pub fn new(lines: Lines, usual: u8, schema: Schema) -> Self {
        let options = &schema.options;
        let mut reader = Self {
            lines,
            search: (!options.headless).then(|| HeaderSearch::new(options.delimiter, usual)),
            has_warned: false,
            header: Header::implied(&schema.stream),
            record: Record::new(usual, None),
            mark: FileMark::POINT,
            decoders: vec![],
            skipped: SkippedLines::default(),
            trailing_empty_lines: 0,
            schema,
        };
        reader.use_delimiter(reader.schema.options.delimiter.unwrap_or(usual));
        reader
    }

    fn use_delimiter(&mut self, delimiter: u8) {
        let options = &self.schema.options;
        self.record = Record::new(delimiter, options.quote);
        self.mark = options.decimal_mark.map_or(FileMark::for_delimiter(delimiter), FileMark::Given);
        self.decoders = self.schema.decoders(self.mark);
    }

    /// Reads up to the end of the first header.
    #[cold]
    fn find_header(&mut self) -> Result<ReadStatus, Error> {
        while let Some(search) = &mut self.search {
            match self.lines.advance()? {
                ReadStatus::Ready => {}
                ReadStatus::Idle if !search.is_overdue() || !search.has_seen_table(&self.schema) => {
                    return Ok(ReadStatus::Idle);
                }
                ReadStatus::Idle | ReadStatus::End => return Err(search.failure(&self.lines, &self.schema)),
            }
            if let Some((header, delimiter)) = search.offer(&self.lines, &self.schema)? {
                self.skipped.titles = search.titles.count(delimiter, &self.schema);
                (self.search, self.header) = (None, header);
                self.use_delimiter(delimiter);
            }
        }
        Ok(ReadStatus::Ready)
    }

    /// Reads up to the end of the next record.
    #[inline]
    fn next_record(&mut self) -> Result<ReadStatus, Error> {
        loop {
            let status = self.lines.advance()?;
            match (status, self.record.open_quote()) {
                (ReadStatus::End, Some((line, _))) => return Err(self.stray_quote(line, "it never closes")),
                (ReadStatus::Ready, Some((line, length))) if length > MAX_LINE_BYTES => {
                    let problem = format!("it does not close within the limit of {} MiB", MAX_LINE_BYTES >> 20);
                    return Err(self.stray_quote(line, &problem));
                }
                (ReadStatus::Ready, _) => {}
                _ => return Ok(status),
            }
            match self.record.feed(self.lines.line()) {
                Ok(true) => return Ok(ReadStatus::Ready),
                Ok(false) => {}
                Err(StrayQuote(line)) => {
                    let problem = format!("more follows the quote that closes it, on line {}", self.lines.number);
                    return Err(self.stray_quote(line, &problem));
                }
            }
        }
    }

    #[cold]
    fn stray_quote(&self, line: u64, problem: &str) -> Error {
        self.lines.error(
            line,
            format_args!(
                "a quote that opens a cell must close right before a delimiter or the line's end, but {problem}; \
                 if quotes are just text in this file, use WITH ('quote' = '')"
            ),
        )
    }

    fn error(&self, problem: impl std::fmt::Display) -> Error {
        self.lines.error(self.record.first_line, problem)
    }

    /// Follows the record, if it is a header.
    #[cold]
    fn take_header(&mut self) -> Result<bool, Error> {
        let next = self.header.recurrence(self.record.cells(self.lines.line()), &self.schema.stream);
        let Some(header) = next.map_err(|problem| self.error(problem))? else { return Ok(false) };
        self.header = header;
        self.skipped.headers += 1;
        Ok(true)
    }

    #[cold]
    fn check_width(&mut self) -> Result<(), Error> {
        let cells = self.record.cells(self.lines.line());
        if self.header.width == 0 {
            self.header.width = cells.len().max(self.schema.stream.cells().count());
        }
        let (count, width) = (cells.len(), self.header.width);
        if count >= width && cells.width() <= width {
            return Ok(());
        }
        let help = match self.header.used.iter().position(|&place| place >= count) {
            _ if count > width => "; quote any cell that holds the delimiter, or set 'delimiter'".to_owned(),
            _ if count == 1 && self.schema.options.headless => "; see the option 'delimiter'".to_owned(),
            Some(absent) => format!("; column {} is missing", self.schema.used_name(absent)),
            None => String::new(),
        };
        Err(self.error(format_args!("the row must have {width} cells, not {count}{help}")))
    }

    /// Looks for proof of the decimal mark in the whole row, before any of its cells is read.
    #[inline]
    fn learn_mark(&mut self) -> Result<(), Error> {
        let cells = self.record.cells(self.lines.line());
        if !self.mark.may_learn_from(cells.text) {
            return Ok(());
        }
        // A marker of NULL may be written otherwise than the numbers are.
        let is_null = |cell: &[u8]| self.schema.options.nulls.iter().any(|null| null.as_bytes() == cell);
        let numbers = self.header.numbers.iter().map(|&place| cells.trimmed(place)).filter(|cell| !is_null(cell));
        let mark = numbers.filter_map(proven_mark).fold(self.mark, FileMark::with_proof);
        if std::mem::replace(&mut self.mark, mark) != mark {
            for index in 0..self.decoders.len() {
                self.decoders[index].learn_mark(mark).map_err(|problem| self.bad_cell(index, &problem))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn decode(&mut self, row: &mut [Word]) -> Result<(), Error> {
        let cells = self.record.cells(self.lines.line());
        for (index, (decoder, &place)) in self.decoders.iter_mut().zip(&self.header.used).enumerate() {
            let cell = if decoder.ty().is_text() { cells.text(place) } else { cells.trimmed(place) };
            if let Some(word) = decoder.plain(cell) {
                row[index] = Some(word);
                continue;
            }
            match if decoder.is_array() { decoder.element(cell) } else { decoder.in_any_spelling(cell) } {
                Ok(word) => row[index] = word,
                Err(problem) => return Err(self.bad_cell(index, &problem)),
            }
        }
        Ok(())
    }

    #[cold]
    fn bad_cell(&self, index: usize, problem: &str) -> Error {
        self.error(format_args!("column {} {problem}", self.schema.used_name(index)))
    }
}

impl Reader for Delimited {
    fn next(&mut self, row: &mut [Word]) -> Result<ReadStatus, Error> {
        if self.search.is_some() && self.find_header()? == ReadStatus::Idle {
            return Ok(ReadStatus::Idle);
        }
        loop {
            match self.next_record()? {
                ReadStatus::Ready => {}
                status => return Ok(status),
            }
            let cells = self.record.cells(self.lines.line());
            let is_empty = cells.width() == 0;
            if is_empty && !cells.has_quotes() {
                // An empty line is how some programs write the NULL of a lone column.
                self.trailing_empty_lines += u64::from(cells.len() == 1 && self.header.width == 1);
                self.skipped.empty_rows += u64::from(cells.len() > 1);
                continue;
            }
            self.skipped.empty_rows += std::mem::take(&mut self.trailing_empty_lines);
            if is_empty {
                row.fill(None);
                return Ok(ReadStatus::Ready);
            }
            let count = cells.len();
            if self.header.width == 0
                && self.schema.options.may_have_header
                && let Some(header) = Header::named_by(cells, &self.schema.stream)
            {
                self.header = header;
                continue;
            }
            if self.header.may_recur_in(cells) && self.take_header()? {
                continue;
            }
            if count != self.header.width {
                self.check_width()?;
            }
            self.learn_mark()?;
            return self.decode(row).map(|()| ReadStatus::Ready);
        }
    }

    fn line(&self) -> u64 {
        self.record.first_line
    }

    fn skipped(&self) -> SkippedLines {
        self.skipped
    }

    fn take_early_warnings(&mut self) -> Vec<String> {
        let Some(search) = self.search.as_ref().filter(|search| search.is_overdue() && !self.has_warned) else {
            return vec![];
        };
        self.has_warned = true;
        vec![format!("still waiting for a header: {}", search.failure(&self.lines, &self.schema))]
    }
}
