//! CSV and TSV.

use weir_sql::Word;

use super::header::{Header, Search};
use super::lines::Lines;
use super::records::Record;
use super::{Reader, Schema, Step};
use crate::cell::{Decoder, Mark};
use crate::{Error, MAX_LINE_BYTES};

pub(super) struct Delimited {
    lines: Lines,
    schema: Schema,
    /// Until the header is found.
    search: Option<Search>,
    /// Files that were joined end to end repeat it.
    header_line: Vec<u8>,
    record: Record,
    width: usize,
    columns: Vec<(usize, Decoder)>,
    first_line: u64,
}

impl Delimited {
    pub fn new(lines: Lines, usual: u8, schema: Schema) -> Self {
        let (given, headless) = (schema.options.delimiter, schema.options.headless);
        let (search, record) = (Some(Search::new(given, usual)), Record::new(usual));
        let mut reader =
            Self { lines, schema, search, header_line: vec![], record, width: 0, columns: vec![], first_line: 0 };
        if headless {
            // The first row sets the width.
            reader.adopt(Header {
                delimiter: given.unwrap_or(usual),
                places: reader.schema.stream.used.clone(),
                width: 0,
            });
        }
        reader
    }

    fn adopt(&mut self, header: Header) {
        let mark = if header.delimiter == b',' { Mark::Point } else { Mark::Open(None) };
        self.columns = header.places.into_iter().zip(self.schema.decoders(mark)).collect();
        (self.search, self.record, self.width) = (None, Record::new(header.delimiter), header.width);
    }

    fn end(&self) -> Result<Step, Error> {
        match &self.search {
            Some(search) => Err(search.failure(&self.lines, &self.schema.stream)),
            None if self.record.unfinished().is_some() => Err(self.open_quote()),
            None => Ok(Step::End),
        }
    }

    fn open_quote(&self) -> Error {
        let limit = MAX_LINE_BYTES >> 20;
        self.lines.error(self.first_line, format_args!("a quote opens and does not close (the limit is {limit} MiB)"))
    }

    #[cold]
    fn check_width(&mut self) -> Result<(), Error> {
        let (count, line) = (self.record.len(), self.lines.line());
        if self.width == 0 {
            self.width = count.max(self.schema.stream.columns.len());
        }
        if count >= self.width && self.record.cells(line).skip(self.width).all(<[u8]>::is_empty) {
            return Ok(());
        }
        let help = match self.columns.iter().position(|&(place, _)| place >= count) {
            _ if count > self.width => "; quote any cell that holds the delimiter, or set 'delimiter'".to_owned(),
            _ if count == 1 && self.schema.options.headless => "; see the option 'delimiter'".to_owned(),
            Some(absent) => format!("; column {} is missing", self.schema.used_name(absent)),
            None => String::new(),
        };
        Err(self
            .lines
            .error(self.first_line, format_args!("the row must have {} cells, not {count}{help}", self.width)))
    }
}

impl Reader for Delimited {
    fn next(&mut self, row: &mut [Word]) -> Result<Step, Error> {
        loop {
            match self.lines.advance()? {
                Step::Ready => {}
                Step::Idle => return Ok(Step::Idle),
                Step::End => return self.end(),
            }
            let line = self.lines.line();
            if let Some(search) = &mut self.search {
                if let Some(header) = search.offer(&self.lines, &self.schema.stream)? {
                    self.header_line = line.to_vec();
                    self.adopt(header);
                }
                continue;
            }
            match self.record.unfinished() {
                None if line == self.header_line => continue,
                None => self.first_line = self.lines.number,
                Some(length) if length > MAX_LINE_BYTES => return Err(self.open_quote()),
                Some(_) => {}
            }
            if self.record.feed(line) && !self.record.cells(line).all(<[u8]>::is_empty) {
                break;
            }
        }
        if self.record.len() != self.width {
            self.check_width()?;
        }
        let line = self.lines.line();
        for (index, (word, (place, decoder))) in row.iter_mut().zip(&mut self.columns).enumerate() {
            *word = decoder.cell(self.record.cell(line, *place)).map_err(|problem| {
                self.lines.error(self.first_line, format_args!("column {} {problem}", self.schema.used_name(index)))
            })?;
        }
        Ok(Step::Ready)
    }

    fn line(&self) -> u64 {
        self.first_line
    }
}
