//! Parquet, a few thousand rows of each used column at a time.

use std::fmt::{Display, Write};
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use weir_sql::Word;

use super::header::{Mismatch, locate};
use super::{Found, Liveness, Reader, Schema, Step};
use crate::Error;
use crate::cell::{Decoder, Mark, SECONDS_A_DAY};

const CHUNK_ROWS: usize = 2048;

pub(super) struct Parquet {
    name: String,
    schema: Schema,
    file: SerializedFileReader<File>,
    /// Each used column's place in the file, and what its values mean.
    places: Vec<(usize, Meaning)>,
    decoders: Vec<Decoder>,
    columns: Vec<Box<dyn Values>>,
    next_group: usize,
    left_in_group: usize,
    left_in_chunk: usize,
    row: u64,
    progress: Arc<AtomicU64>,
    bytes_a_row: f64,
}

#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal(u32),
    Date,
    /// With the digits of its fraction.
    Timestamp(u32),
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType as C;
        if column.max_rep_level() > 0 {
            return None;
        }
        Some(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) if time.unit == TimeUnit::NANOS => Self::Timestamp(9),
            (Some(LogicalType::Time(_) | LogicalType::Float16 | LogicalType::Uuid), _) => return None,
            (_, C::TIME_MILLIS | C::TIME_MICROS | C::INTERVAL | C::BSON) => return None,
            (_, C::TIMESTAMP_MILLIS) => Self::Timestamp(3),
            (_, C::TIMESTAMP_MICROS) => Self::Timestamp(6),
            (_, C::DATE) => Self::Date,
            (_, C::DECIMAL) => Self::Decimal(u32::try_from(column.type_scale()).ok().filter(|&scale| scale <= 76)?),
            (_, C::UINT_8 | C::UINT_16 | C::UINT_32 | C::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        })
    }

    fn integer(self, signed: i64, unsigned: u64, decoder: &mut Decoder) -> Result<Word, String> {
        match self {
            Self::Plain => decoder.number(signed.into(), 0),
            Self::Unsigned => decoder.number(unsigned.into(), 0),
            Self::Decimal(scale) => decoder.number(signed.into(), scale),
            Self::Date => decoder.instant(i128::from(signed) * i128::from(SECONDS_A_DAY), 0),
            Self::Timestamp(digits) => decoder.instant(signed.into(), digits),
        }
    }

    fn bytes(self, bytes: &[u8], decoder: &mut Decoder) -> Result<Word, String> {
        let Self::Decimal(scale) = self else { return decoder.string(bytes) };
        let sign = -i128::from(bytes.first().is_some_and(|&first| first >= 0x80));
        let value = bytes.iter().try_fold(sign, |value, &byte| Some(value.checked_mul(256)? | i128::from(byte)));
        decoder.number(value.ok_or("must have at most 38 digits")?, scale)
    }
}

/// One column of one row group.
trait Values: Send {
    fn load(&mut self, rows: usize) -> Result<(), ParquetError>;
    fn next(&mut self, decoder: &mut Decoder) -> Result<Word, String>;
}

struct Typed<T: DataType, F> {
    reader: ColumnReaderImpl<T>,
    convert: F,
    /// The level of a value that is not NULL.
    defined: i16,
    levels: Vec<i16>,
    values: Vec<T::T>,
    row: usize,
    value: usize,
}

impl<T: DataType, F: FnMut(&T::T, &mut Decoder) -> Result<Word, String> + Send> Values for Typed<T, F> {
    fn load(&mut self, rows: usize) -> Result<(), ParquetError> {
        self.levels.clear();
        self.values.clear();
        (self.row, self.value) = (0, 0);
        let (read, ..) = self.reader.read_records(rows, Some(&mut self.levels), None, &mut self.values)?;
        if read == rows { Ok(()) } else { Err(ParquetError::EOF("a column has too few rows".to_owned())) }
    }

    fn next(&mut self, decoder: &mut Decoder) -> Result<Word, String> {
        self.row += 1;
        if self.levels.get(self.row - 1).is_some_and(|&level| level != self.defined) {
            return Ok(None);
        }
        self.value += 1;
        (self.convert)(self.values.get(self.value - 1).ok_or("is damaged")?, decoder)
    }
}

fn typed<T: DataType>(
    reader: ColumnReaderImpl<T>,
    defined: i16,
    convert: impl FnMut(&T::T, &mut Decoder) -> Result<Word, String> + Send + 'static,
) -> Box<dyn Values> {
    Box::new(Typed { reader, convert, defined, levels: vec![], values: vec![], row: 0, value: 0 })
}

/// Reads a float as the shortest decimal that gives it back.
fn float<T: Display>() -> impl FnMut(&T, &mut Decoder) -> Result<Word, String> {
    let mut text = String::new();
    move |value, decoder| {
        text.clear();
        write!(text, "{value}").map_err(|error| error.to_string())?;
        decoder.literal(text.as_bytes())
    }
}

fn values(reader: ColumnReader, defined: i16, meaning: Meaning) -> Box<dyn Values> {
    use ColumnReader as R;
    match reader {
        R::BoolColumnReader(r) => typed(r, defined, |&v, to| to.literal(if v { b"true" } else { b"false" })),
        R::Int32ColumnReader(r) => typed(r, defined, move |&v, to| meaning.integer(v.into(), (v as u32).into(), to)),
        R::Int64ColumnReader(r) => typed(r, defined, move |&v, to| meaning.integer(v, v as u64, to)),
        R::Int96ColumnReader(r) => typed(r, defined, |v, to| {
            // `to_nanos` wraps outside the years 1677 to 2262.
            let seconds = v.to_seconds();
            let nanos = v.to_nanos().wrapping_sub(seconds.wrapping_mul(1_000_000_000));
            to.instant(i128::from(seconds) * 1_000_000_000 + i128::from(nanos), 9)
        }),
        R::FloatColumnReader(r) => typed(r, defined, float()),
        R::DoubleColumnReader(r) => typed(r, defined, float()),
        R::ByteArrayColumnReader(r) => typed(r, defined, move |v, to| meaning.bytes(v.data(), to)),
        R::FixedLenByteArrayColumnReader(r) => typed(r, defined, move |v, to| meaning.bytes(v.data(), to)),
    }
}

thread_local! {
    /// A panic on this thread will become an ordinary error, so a panic hook has nothing to report.
    pub static CATCHES_PANICS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// The library panics on some damaged files.
fn guarded<T>(name: &str, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Error> {
    CATCHES_PANICS.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(read)).unwrap_or(Err(ParquetError::General("damaged data".to_owned())));
    CATCHES_PANICS.set(false);
    outcome.map_err(|error| {
        Error::Input(format!(
            "{name} must be a whole Parquet file, plain or packed with Snappy, gzip, LZ4 or Zstandard: {error}"
        ))
    })
}

impl Parquet {
    pub fn open(found: &Found, progress: &Arc<AtomicU64>, schema: &Schema) -> Result<Self, Error> {
        let name = found.name.clone();
        let file = match found.location.path() {
            Some(path) if found.liveness == Liveness::Stored && !found.is_gzip() => File::open(path),
            // The index is at the end, so what cannot seek is copied first.
            _ => {
                let mut bytes = found.open(&Arc::default())?.bytes;
                tempfile::tempfile().and_then(|mut copy| std::io::copy(&mut bytes, &mut copy).map(|_| copy))
            }
        };
        let file = file.map_err(|error| found.cannot_open(error))?;
        let file = guarded(&name, || SerializedFileReader::new(file))?;
        let metadata = file.metadata().file_metadata();
        let leaves = metadata.schema_descr().columns();
        let names: Vec<_> = leaves.iter().map(|leaf| leaf.path().string()).collect();
        let refuse = |problem: String| Error::Input(format!("{name}: {problem}"));
        let places = locate(&schema.stream, &names).map_err(|mismatch| match mismatch {
            Mismatch::Twice(column) => refuse(format!("column {column} must appear only once")),
            Mismatch::Missing(missing) => {
                refuse(format!("the file lacks column {}; it has {}", missing.join(", "), names.join(", ")))
            }
        })?;
        let meaning = |at: usize| match Meaning::of(&leaves[at]) {
            Some(meaning) => Ok((at, meaning)),
            None => Err(refuse(format!("column {} must hold single numbers, text, dates or timestamps", names[at]))),
        };
        Ok(Self {
            places: places.into_iter().map(meaning).collect::<Result<_, _>>()?,
            bytes_a_row: found.size as f64 / metadata.num_rows().max(1) as f64,
            decoders: schema.decoders(Mark::Point),
            schema: schema.clone(),
            progress: Arc::clone(progress),
            columns: vec![],
            next_group: 0,
            left_in_group: 0,
            left_in_chunk: 0,
            row: 0,
            name,
            file,
        })
    }

    /// Leaves no rows in the chunk only at the end of the file.
    fn load_chunk(&mut self) -> Result<(), ParquetError> {
        while self.left_in_group == 0 && self.next_group < self.file.num_row_groups() {
            let group = self.file.get_row_group(self.next_group)?;
            let column = |&(at, meaning): &(usize, Meaning)| {
                let defined = group.metadata().column(at).column_descr().max_def_level();
                Ok(values(group.get_column_reader(at)?, defined, meaning))
            };
            self.columns = self.places.iter().map(column).collect::<Result<_, ParquetError>>()?;
            self.left_in_group = group.metadata().num_rows().try_into()?;
            self.next_group += 1;
        }
        let rows = self.left_in_group.min(CHUNK_ROWS);
        (self.left_in_group, self.left_in_chunk) = (self.left_in_group - rows, rows);
        self.progress.fetch_add((rows as f64 * self.bytes_a_row) as u64, Ordering::Relaxed);
        self.columns.iter_mut().try_for_each(|column| column.load(rows))
    }
}

impl Reader for Parquet {
    fn next(&mut self, row: &mut [Word]) -> Result<Step, Error> {
        if self.left_in_chunk == 0 {
            guarded(&self.name.clone(), || self.load_chunk())?;
            if self.left_in_chunk == 0 {
                return Ok(Step::End);
            }
        }
        self.left_in_chunk -= 1;
        self.row += 1;
        for (index, (column, decoder)) in self.columns.iter_mut().zip(&mut self.decoders).enumerate() {
            row[index] = column.next(decoder).map_err(|problem| {
                let column = self.schema.used_name(index);
                Error::Input(format!("{}, row {}: column {column} {problem}", self.name, self.row))
            })?;
        }
        Ok(Step::Ready)
    }

    fn line(&self) -> u64 {
        self.row
    }
}
