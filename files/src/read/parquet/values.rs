//! The values of a Parquet column as words.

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
        if column.max_rep_level() > 1 {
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

/// What a column's definition levels mean.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    /// That of a value which is not NULL.
    defined: i16,
    /// In a list, the least of an element. An empty list has the one below.
    element: Option<i16>,
}

impl Levels {
    pub fn of(column: &ColumnDescriptor) -> Self {
        let defined = column.max_def_level();
        Levels {
            defined,
            element: (column.max_rep_level() > 0).then(|| defined - i16::from(column.self_type().is_optional())),
        }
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
    meaning: Levels,
    levels: Vec<i16>,
    repetitions: Vec<i16>,
    values: Vec<T::T>,
    row: usize,
    value: usize,
}

impl<T: DataType, F: FnMut(&T::T, &mut Decoder) -> Result<Word, String> + Send> Values for Typed<T, F> {
    fn load(&mut self, rows: usize) -> Result<(), ParquetError> {
        self.levels.clear();
        self.repetitions.clear();
        self.values.clear();
        (self.row, self.value) = (0, 0);
        let (read, ..) =
            self.reader.read_records(rows, Some(&mut self.levels), Some(&mut self.repetitions), &mut self.values)?;
        if read == rows { Ok(()) } else { Err(ParquetError::EOF("a column has too few rows".to_owned())) }
    }

    fn next(&mut self, decoder: &mut Decoder) -> Result<Word, String> {
        let (start, defined) = (self.row, self.meaning.defined);
        self.row += 1 + self.repetitions.iter().skip(start + 1).take_while(|&&level| level > 0).count();
        // A column that cannot be NULL has no levels.
        let levels = self.levels.get(start..self.row).unwrap_or(std::slice::from_ref(&defined));
        let count = |levels: &[i16]| levels.iter().filter(|&&level| level == defined).count();
        let first = self.value;
        self.value += count(levels);
        let index = match self.meaning.element {
            Some(element) if levels[0] < element - 1 => return Ok(None),
            Some(element) => decoder.index_among(Some(if levels[0] < element { 0 } else { levels.len() }))?,
            None => decoder.index_among(None)?,
        };
        if levels[index] != defined {
            return Ok(None);
        }
        (self.convert)(self.values.get(first + count(&levels[..index])).ok_or("is damaged")?, decoder)
    }
}

fn typed<T: DataType>(
    reader: ColumnReaderImpl<T>,
    meaning: Levels,
    convert: impl FnMut(&T::T, &mut Decoder) -> Result<Word, String> + Send + 'static,
) -> Box<dyn Values> {
    Box::new(Typed { reader, convert, meaning, levels: vec![], repetitions: vec![], values: vec![], row: 0, value: 0 })
}

pub(super) fn values(reader: ColumnReader, meaning: Levels, annotation: Annotation) -> Box<dyn Values> {
    use ColumnReader as R;
    match reader {
        R::BoolColumnReader(r) => typed(r, meaning, |&v, to| to.literal(if v { b"true" } else { b"false" })),
        R::Int32ColumnReader(r) => typed(r, meaning, move |&v, to| annotation.integer(v.into(), (v as u32).into(), to)),
        R::Int64ColumnReader(r) => typed(r, meaning, move |&v, to| annotation.integer(v, v as u64, to)),
        R::Int96ColumnReader(r) => typed(r, meaning, |v, to| {
            // `to_nanos` wraps outside the years 1677 to 2262.
            let seconds = v.to_seconds();
            let nanos = v.to_nanos().wrapping_sub(seconds.wrapping_mul(1_000_000_000));
            to.instant(i128::from(seconds) * 1_000_000_000 + i128::from(nanos), 9)
        }),
        R::FloatColumnReader(r) => typed(r, meaning, |&v, to| to.float(v)),
        R::DoubleColumnReader(r) => typed(r, meaning, |&v, to| to.float(v)),
        R::ByteArrayColumnReader(r) => typed(r, meaning, move |v, to| annotation.bytes(v.data(), to)),
        R::FixedLenByteArrayColumnReader(r) => typed(r, meaning, move |v, to| annotation.bytes(v.data(), to)),
    }
}
