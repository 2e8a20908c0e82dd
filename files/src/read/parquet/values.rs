//! The values of a Parquet column as words.

use std::fmt::{Display, Write};

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::schema::types::ColumnDescriptor;
use weir_sql::Word;

use crate::cell::{Decoder, SECONDS_A_DAY};

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
pub(super) enum Annotation {
    Plain,
    Unsigned,
    Decimal(u32),
    Date,
    /// These three have the digits of their fractions.
    Timestamp(u32),
    WallClock(u32),
    Time(u32),
}

impl Annotation {
    /// `None` if it is nothing that a stream can hold.
    pub fn of(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType as C;
        let digits = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 3,
            TimeUnit::MICROS => 6,
            TimeUnit::NANOS => 9,
        };
        if column.max_rep_level() > 0 {
            return None;
        }
        Some(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) if time.is_adjusted_to_u_t_c => Self::Timestamp(digits(&time.unit)),
            (Some(LogicalType::Timestamp(time)), _) => Self::WallClock(digits(&time.unit)),
            (Some(LogicalType::Time(time)), _) => Self::Time(digits(&time.unit)),
            (Some(LogicalType::Float16 | LogicalType::Uuid), _) | (_, C::INTERVAL | C::BSON) => return None,
            (_, C::TIME_MILLIS) => Self::Time(3),
            (_, C::TIME_MICROS) => Self::Time(6),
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
            Self::Date => decoder.wall_clock(i128::from(signed) * i128::from(SECONDS_A_DAY), 0),
            Self::Timestamp(digits) => decoder.instant(signed.into(), digits),
            Self::WallClock(digits) => decoder.wall_clock(signed.into(), digits),
            Self::Time(digits) => decoder.time_of_day(signed.into(), digits),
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
pub(super) trait Values: Send {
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

pub(super) fn values(reader: ColumnReader, defined: i16, annotation: Annotation) -> Box<dyn Values> {
    use ColumnReader as R;
    match reader {
        R::BoolColumnReader(r) => typed(r, defined, |&v, to| to.literal(if v { b"true" } else { b"false" })),
        R::Int32ColumnReader(r) => typed(r, defined, move |&v, to| annotation.integer(v.into(), (v as u32).into(), to)),
        R::Int64ColumnReader(r) => typed(r, defined, move |&v, to| annotation.integer(v, v as u64, to)),
        R::Int96ColumnReader(r) => typed(r, defined, |v, to| {
            // `to_nanos` wraps outside the years 1677 to 2262.
            let seconds = v.to_seconds();
            let nanos = v.to_nanos().wrapping_sub(seconds.wrapping_mul(1_000_000_000));
            to.instant(i128::from(seconds) * 1_000_000_000 + i128::from(nanos), 9)
        }),
        R::FloatColumnReader(r) => typed(r, defined, float()),
        R::DoubleColumnReader(r) => typed(r, defined, float()),
        R::ByteArrayColumnReader(r) => typed(r, defined, move |v, to| annotation.bytes(v.data(), to)),
        R::FixedLenByteArrayColumnReader(r) => typed(r, defined, move |v, to| annotation.bytes(v.data(), to)),
    }
}
