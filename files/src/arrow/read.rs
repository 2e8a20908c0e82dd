//! A record batch as rows. Values convert as those of a Parquet file do.

use std::fmt::Display;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayAccessor, ArrowPrimitiveType, OffsetSizeTrait, RecordBatch, types};
use arrow_schema::{DataType, TimeUnit};
use weir_sql::{Stream, Word};

use crate::cell::{Decoder, SECONDS_A_DAY};
use crate::{Error, RowParser};

/// Reads the value at an index, which is not NULL.
type Reader<'a> = Box<dyn Fn(usize, &mut Decoder) -> Result<Word, String> + 'a>;

impl RowParser {
    /// Each stored column is found by its name, and others are passed over. Errors count rows over all the batches.
    pub fn read_batches(&mut self, batches: &[RecordBatch]) -> Result<Vec<Vec<Word>>, Error> {
        let mut rows = vec![vec![None; self.decoders.len()]; batches.iter().map(RecordBatch::num_rows).sum()];
        let outcome = self.fill(&mut rows, batches).map_err(|Refusal { row, problem }| {
            Error::Input(row.map_or(problem.clone(), |row| format!("row {} of the batch: {problem}", row + 1)))
        });
        let columns = &self.completion.stored.columns;
        outcome.inspect_err(|_| rows.iter().for_each(|row| self.texts.release_rows(columns, &row[..columns.len()])))?;
        Ok(rows)
    }

    fn fill(&mut self, rows: &mut [Vec<Word>], batches: &[RecordBatch]) -> Result<(), Refusal> {
        let mut first = 0;
        for batch in batches {
            decode(batch, first, &self.completion.stored, &mut self.decoders, |row, at, word| {
                rows[first + row][at] = word
            })?;
            first += batch.num_rows();
        }
        rows.iter_mut().enumerate().try_for_each(|(index, row)| {
            self.completion
                .apply(row, || self.texts.dictionary())
                .map_err(|problem| Refusal { row: Some(index), problem })
        })
    }
}

pub(super) struct Refusal {
    /// Unless it is about a whole column.
    pub row: Option<usize>,
    pub problem: String,
}

/// Gives `put` each word of the stream's used columns that is not NULL, after its row and its place in that. An error
/// counts rows from `first`.
pub(super) fn decode(
    batch: &RecordBatch,
    first: usize,
    stream: &Stream,
    decoders: &mut [Decoder],
    mut put: impl FnMut(usize, usize, Word),
) -> Result<(), Refusal> {
    for (at, (&column, decoder)) in stream.used.iter().zip(decoders).enumerate() {
        let name = &stream.columns[column].name;
        let array = find(batch, name).map_err(|problem| Refusal { row: None, problem })?;
        let read = list_reader(array).ok_or_else(|| Refusal {
            row: None,
            problem: format!("column {name} must hold numbers, text, dates or times, not {}", array.data_type()),
        })?;
        let nulls = array.logical_nulls();
        for row in (0..array.len()).filter(|&row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))) {
            let refuse = |problem| Refusal { row: Some(first + row), problem: format!("column {name} {problem}") };
            put(row, at, read(row, decoder).map_err(refuse)?);
        }
    }
    Ok(())
}

/// A name in the column's own letter case wins over others.
fn find<'a>(batch: &'a RecordBatch, name: &str) -> Result<&'a dyn Array, String> {
    let named = |is_named: &dyn Fn(&str) -> bool| {
        let arrays = batch.schema_ref().fields().iter().zip(batch.columns());
        arrays.filter(|(field, _)| is_named(field.name())).map(|(_, array)| array.as_ref()).collect::<Vec<_>>()
    };
    let exact = Some(named(&|field| field == name)).filter(|found| !found.is_empty());
    match exact.unwrap_or_else(|| named(&|field| field.to_lowercase() == name.to_lowercase()))[..] {
        [array] => Ok(array),
        ref found => Err(format!("the batch must have one column {name}, not {}", found.len())),
    }
}

/// The same as [`reader`], for an array that may be of lists.
fn list_reader<'a>(array: &'a dyn Array) -> Option<Reader<'a>> {
    let (values, elements): (_, Box<dyn Fn(usize) -> Range<usize> + 'a>) = match *array.data_type() {
        DataType::List(_) => (array.as_list::<i32>().values(), between(array.as_list::<i32>().value_offsets())),
        DataType::LargeList(_) => (array.as_list::<i64>().values(), between(array.as_list::<i64>().value_offsets())),
        DataType::FixedSizeList(_, length) => (
            array.as_fixed_size_list().values(),
            Box::new(move |row| row * length as usize..(row + 1) * length as usize),
        ),
        _ => {
            let read = reader(array)?;
            return Some(Box::new(move |row, to| to.index_among(None).and_then(|_| read(row, to))));
        }
    };
    let (read, nulls) = (reader(values)?, values.logical_nulls());
    Some(Box::new(move |row, to| {
        let index = elements(row).start + to.index_among(Some(elements(row).len()))?;
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(index)) { Ok(None) } else { read(index, to) }
    }))
}

fn between<T: OffsetSizeTrait>(offsets: &[T]) -> Box<dyn Fn(usize) -> Range<usize> + '_> {
    Box::new(|row| offsets[row].as_usize()..offsets[row + 1].as_usize())
}

fn reader(array: &dyn Array) -> Option<Reader<'_>> {
    Some(match *array.data_type() {
        DataType::Null => Box::new(|_, _| Ok(None)),
        DataType::Boolean => {
            Box::new(|row, to| to.literal(if array.as_boolean().value(row) { b"true" } else { b"false" }))
        }
        DataType::Int8 => number::<types::Int8Type>(array, 0),
        DataType::Int16 => number::<types::Int16Type>(array, 0),
        DataType::Int32 => number::<types::Int32Type>(array, 0),
        DataType::Int64 => number::<types::Int64Type>(array, 0),
        DataType::UInt8 => number::<types::UInt8Type>(array, 0),
        DataType::UInt16 => number::<types::UInt16Type>(array, 0),
        DataType::UInt32 => number::<types::UInt32Type>(array, 0),
        DataType::UInt64 => number::<types::UInt64Type>(array, 0),
        DataType::Decimal32(_, scale) => number::<types::Decimal32Type>(array, scale.try_into().ok()?),
        DataType::Decimal64(_, scale) => number::<types::Decimal64Type>(array, scale.try_into().ok()?),
        DataType::Decimal128(_, scale) => number::<types::Decimal128Type>(array, scale.try_into().ok()?),
        DataType::Float32 => float::<types::Float32Type>(array),
        DataType::Float64 => float::<types::Float64Type>(array),
        DataType::Date32 => instant::<types::Date32Type>(array, SECONDS_A_DAY.into(), 0),
        DataType::Date64 => instant::<types::Date64Type>(array, 1, 3),
        DataType::Timestamp(TimeUnit::Second, _) => instant::<types::TimestampSecondType>(array, 1, 0),
        DataType::Timestamp(TimeUnit::Millisecond, _) => instant::<types::TimestampMillisecondType>(array, 1, 3),
        DataType::Timestamp(TimeUnit::Microsecond, _) => instant::<types::TimestampMicrosecondType>(array, 1, 6),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => instant::<types::TimestampNanosecondType>(array, 1, 9),
        DataType::Time32(TimeUnit::Second) => time_of_day::<types::Time32SecondType>(array, 0),
        DataType::Time32(TimeUnit::Millisecond) => time_of_day::<types::Time32MillisecondType>(array, 3),
        DataType::Time64(TimeUnit::Microsecond) => time_of_day::<types::Time64MicrosecondType>(array, 6),
        DataType::Time64(TimeUnit::Nanosecond) => time_of_day::<types::Time64NanosecondType>(array, 9),
        DataType::Utf8 => text(array.as_string::<i32>()),
        DataType::LargeUtf8 => text(array.as_string::<i64>()),
        DataType::Utf8View => text(array.as_string_view()),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            // With no values every row is NULL, and there are no keys to normalise.
            let keys = if dictionary.values().is_empty() { vec![] } else { dictionary.normalized_keys() };
            let read = reader(dictionary.values())?;
            Box::new(move |row, to| read(keys[row], to))
        }
        _ => return None,
    })
}

fn text<'a>(texts: impl ArrayAccessor<Item = &'a str> + 'a) -> Reader<'a> {
    Box::new(move |row, to| to.string(texts.value(row).as_bytes()))
}

fn number<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, scale: u32) -> Reader<'_> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |row, to| to.number(values[row].into(), scale))
}

fn float<T: ArrowPrimitiveType<Native: Display + Into<f64>>>(array: &dyn Array) -> Reader<'_> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |row, to| to.float(values[row]))
}

/// A value times `factor` counts ticks of 10^-`digits` seconds.
fn instant<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, factor: i128, digits: u32) -> Reader<'_> {
    let values = array.as_primitive::<T>().values();
    if let DataType::Timestamp(_, Some(_)) = array.data_type() {
        return Box::new(move |row, to| to.instant(values[row].into() * factor, digits));
    }
    Box::new(move |row, to| to.wall_clock(values[row].into() * factor, digits))
}

fn time_of_day<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, digits: u32) -> Reader<'_> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |row, to| to.time_of_day(values[row].into(), digits))
}
