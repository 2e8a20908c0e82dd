//! Finds the declared columns among a file's.

use weir_sql::Stream;

use super::lines::Lines;
use super::records::Record;
use super::same_name;
use crate::Error;
use crate::cell::quoted;

/// The most lines that may stand above a header.
const MAX_TITLE_LINES: u64 = 1000;
/// The most records in mid-quote that are followed as possible headers.
const MAX_OPEN: usize = 4;

pub(super) enum Mismatch {
    Missing(Vec<String>),
    Twice(String),
}

/// Where each used column lies among `names`, which must have every declared one.
pub(super) fn locate(stream: &Stream, names: &[impl AsRef<str>]) -> Result<Vec<usize>, Mismatch> {
    let like =
        |name: &str| -> Vec<usize> { (0..names.len()).filter(|&at| same_name(names[at].as_ref(), name)).collect() };
    let missing: Vec<_> =
        stream.columns.iter().map(|column| &column.name).filter(|name| like(name).is_empty()).collect();
    if !missing.is_empty() {
        return Err(Mismatch::Missing(missing.into_iter().cloned().collect()));
    }
    let place = |name: &String| {
        let mut places = like(name);
        if places.len() > 1 {
            places.retain(|&at| names[at].as_ref() == name);
        }
        if let [place] = places[..] { Ok(place) } else { Err(Mismatch::Twice(name.clone())) }
    };
    stream.used.iter().map(|&column| place(&stream.columns[column].name)).collect()
}

pub(super) struct Header {
    pub delimiter: u8,
    /// The cell of each used column.
    pub places: Vec<usize>,
    /// The cells up to the last that has a name.
    pub width: usize,
}

/// The search for the first line that names every declared column.
pub(super) struct Search {
    delimiters: Vec<u8>,
    open: Vec<Record>,
    /// The line that came nearest: its number, its text, and the names that it lacks.
    nearest: Option<(u64, String, Vec<String>)>,
    not_utf8: bool,
}

impl Search {
    pub fn new(given: Option<u8>, usual: u8) -> Self {
        let others = b",;\t|".iter().copied().filter(|&other| other != usual);
        let delimiters = given.map_or_else(|| [usual].into_iter().chain(others).collect(), |given| vec![given]);
        Self { delimiters, open: vec![], nearest: None, not_utf8: false }
    }

    /// Tries the current line.
    pub fn offer(&mut self, lines: &Lines, stream: &Stream) -> Result<Option<Header>, Error> {
        let line = lines.line();
        self.not_utf8 |= str::from_utf8(line).is_err() || line.contains(&0);
        let fresh = self.delimiters.iter().map(|&delimiter| Record::new(delimiter));
        for mut record in std::mem::take(&mut self.open).into_iter().chain(fresh) {
            if !record.feed(line) {
                if self.open.len() < MAX_OPEN && record.unfinished() < Some(crate::MAX_LINE_BYTES) {
                    self.open.push(record);
                }
                continue;
            }
            let names: Vec<_> = record.cells(line).map(String::from_utf8_lossy).collect();
            match locate(stream, &names) {
                Ok(places) => {
                    let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
                    return Ok(Some(Header { delimiter: record.delimiter(), places, width }));
                }
                Err(Mismatch::Twice(name)) => {
                    return Err(lines.error(lines.number, format_args!("the header must name column {name} only once")));
                }
                Err(Mismatch::Missing(missing)) => {
                    let is_nearer = self.nearest.as_ref().is_none_or(|(.., fewest)| missing.len() < fewest.len());
                    if is_nearer && !line.trim_ascii().is_empty() {
                        self.nearest = Some((lines.number, quoted(line), missing));
                    }
                }
            }
        }
        if lines.number > MAX_TITLE_LINES { Err(self.failure(lines, stream)) } else { Ok(None) }
    }

    pub fn failure(&self, lines: &Lines, stream: &Stream) -> Error {
        let Some((line, text, missing)) = &self.nearest else {
            return lines.error(1, format_args!("expected a header for stream {}, but there is no text", stream.name));
        };
        let help = match (missing.len() == stream.columns.len(), self.not_utf8) {
            (true, true) => "; the file is not UTF-8: save it as UTF-8, or give it the ending of its format",
            (true, false) => "; if there is no header use WITH ('header' = 'false'), and see 'delimiter' and 'format'",
            (false, true) if missing.iter().any(|name| !name.is_ascii()) => "; save the file as UTF-8",
            (false, _) => "",
        };
        let (name, missing) = (&stream.name, missing.join(", "));
        lines.error(
            *line,
            format_args!("the header must name every column of stream {name}, but {text} lacks {missing}{help}"),
        )
    }
}
