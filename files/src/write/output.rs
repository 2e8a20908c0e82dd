//! One output: its encoder, its compressor and its file.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use weir_sql::{Column, Word};

use super::compress::Compressor;
use super::parquet::ParquetEncoder;
use super::text::TextEncoder;
use super::{Destination, OutputFile};
use crate::format::{Compression, Format, format_ending};
use crate::{Error, Rows, Texts};

const BUFFER_BYTES: usize = 1 << 16;

/// Endings that promise some other format than those that Weir writes.
const FOREIGN_ENDINGS: &str = "7z accdb arrow arrows avro br bson bz bzip2 cbor db dbf doc docx dta duckdb feather h5 \
    hdf hdf5 htm html ipc lz lz4 lzma lzo mat mdb msgpack nc npy npz numbers ods odt orc pb pcap pcapng pdf pickle pkl \
    png rar rdata rds sas7bdat sav snappy sql sqlite sqlite3 svg sz tar tbz2 tgz toml txz xls xlsb xlsm xlsx xml yaml \
    yml z";

/// Turns rows into the bytes of a format.
pub(super) trait Encoder: Send {
    /// A row that fails leaves no trace.
    fn encode(&mut self, row: &[Word]) -> io::Result<()>;
    fn finish(&mut self) -> io::Result<()>;
    /// The bytes so far, for the caller to take.
    fn bytes(&mut self) -> &mut Vec<u8>;
}

pub(super) fn unwritable(column: &Column, word: i128) -> io::Error {
    let Column { name, ty, .. } = column;
    io::Error::other(format!("column {name} must be a {ty} that this format can hold, not the word {word}"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Complete,
    /// A live run was stopped, and its rows so far make a whole file.
    Kept,
    /// Another run was stopped. No trailer or footer is written, so a pipe's reader can tell.
    Discarded,
}

pub(super) struct Output {
    pub file: OutputFile,
    pub bytes_written: Arc<AtomicU64>,
    encoder: Box<dyn Encoder>,
    compressor: Option<Compressor>,
    /// Outputs on one pipe or terminal share this, so that none writes in the middle of another's row.
    lock: Arc<Mutex<()>>,
    /// After a failed write the file has a gap, so nothing more may follow.
    failure: Option<Error>,
}

impl Output {
    pub fn create(to: &Destination, texts: &Texts, is_live: bool, others: &[Output]) -> Result<Self, Error> {
        let refuse = |error: io::Error| Error::Output(format!("cannot write {}: {error}", to.location.output_name()));
        let (format, compressor) = format_of(to).map_err(refuse)?;
        let encoder: Box<dyn Encoder> = match format {
            Format::Delimited(delimiter) => Box::new(TextEncoder::new(Some(delimiter), &to.columns, texts)),
            Format::Json => Box::new(TextEncoder::new(None, &to.columns, texts)),
            Format::Parquet => Box::new(ParquetEncoder::new(&to.columns, texts).map_err(refuse)?),
        };
        let file = OutputFile::open(&to.location, is_live)?;
        let sharer = others.iter().find(|other| other.file.is_same_as(&file));
        let lock = sharer.map_or_else(Arc::default, |other| Arc::clone(&other.lock));
        Ok(Self { file, bytes_written: Arc::default(), encoder, compressor, lock, failure: None })
    }

    /// Gives up an output that has had no rows.
    pub fn discard(self) {
        if let Some(path) = self.file.partial_path() {
            std::fs::remove_file(path).ok();
        }
    }

    pub fn write(&mut self, rows: &Rows) -> Result<(), Error> {
        for (_, row) in rows.iter() {
            self.encoder.encode(row).map_err(|error| self.file.failure(error))?;
            if self.encoder.bytes().len() >= BUFFER_BYTES {
                self.spill(|_| Ok(()))?;
            }
        }
        if self.file.is_direct() || self.file.partial_path().is_some() { self.spill(Compressor::flush) } else { Ok(()) }
    }

    pub fn end(mut self, ending: Ending) -> Result<OutputFile, Error> {
        if ending != Ending::Discarded {
            self.encoder.finish().map_err(|error| self.file.failure(error))?;
            self.spill(Compressor::finish)?;
        }
        self.file.close(ending == Ending::Complete)?;
        Ok(self.file)
    }

    /// Writes the encoder's bytes, and does `then` to any compressor.
    fn spill(&mut self, then: fn(&mut Compressor) -> io::Result<()>) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = self.try_spill(then).err().map(|error| self.file.failure(error));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn try_spill(&mut self, then: fn(&mut Compressor) -> io::Result<()>) -> io::Result<()> {
        /// Small enough that a slow reader is seen to make progress.
        const PIECE_BYTES: usize = 1 << 14;
        let mut bytes = self.encoder.bytes();
        if let Some(compressor) = &mut self.compressor {
            compressor.write(bytes)?;
            then(compressor)?;
            bytes.clear();
            bytes = compressor.bytes();
        }
        let _turn = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let whole_rows = self.bytes_written.load(Ordering::Relaxed);
        for piece in bytes.chunks(if self.file.is_direct() { PIECE_BYTES } else { usize::MAX }) {
            // A full disk must not leave half a row, which could pass for a whole one.
            self.file.write_all(piece).inspect_err(|_| self.file.truncate_partial(whole_rows))?;
            self.bytes_written.fetch_add(piece.len() as u64, Ordering::Relaxed);
        }
        bytes.clear();
        Ok(())
    }
}

/// What an output's table or its name asks for.
fn format_of(to: &Destination) -> io::Result<(Format, Option<Compressor>)> {
    let Some(path) = to.location.path() else { return Ok((to.format.unwrap_or(Format::CSV), None)) };
    let format = to.format.or(Format::of(path)).unwrap_or(Format::CSV);
    let compression = Compression::of(path);
    if let Some(ending) = format_ending(path).and_then(|ending| ending.to_str())
        && (FOREIGN_ENDINGS.split(' ').any(|foreign| foreign.eq_ignore_ascii_case(ending))
            || Compression::of(&Path::new("a").with_extension(ending)).is_some())
    {
        let help = "end the name in .csv, .tsv, .jsonl or .parquet";
        return Err(io::Error::other(format!("Weir does not write .{ending} files; {help}")));
    }
    if format == Format::Parquet && compression.is_some() {
        return Err(io::Error::other("Parquet is compressed already; end the name in .parquet"));
    }
    Ok((format, compression.map(Compressor::new).transpose()?))
}
